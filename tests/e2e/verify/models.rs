//! The models in `tests/models`, each written for Jazzyk and for Spin.
//!
//! A comment `// VERDICT: FLAG MACRO…` in a `.jz` file states a claim, by macros that both files define. The
//! verdict is `holds`, `fails`, or `fair` for one that holds only under fairness.

use std::path::{Path, PathBuf};
use std::process::Command;

use jazzyk_tests::{Outcome, root};
use tempfile::TempDir;

use super::{replay, verify};

struct Model {
    path: PathBuf,
    program: String,
}

struct Claim<'a> {
    verdict: &'a str,
    arguments: Vec<&'a str>,
}

fn models() -> Vec<Model> {
    let paths = root().join("tests/models").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "jz"));
    let models: Vec<_> =
        paths.map(|path| Model { program: std::fs::read_to_string(&path).unwrap(), path }).collect();
    assert!(models.len() >= 10);
    models
}

impl Model {
    fn claims(&self) -> Vec<Claim<'_>> {
        let comments = self.program.lines().filter_map(|line| line.strip_prefix("// ")?.split_once(": "));
        let claims: Vec<_> = comments
            .filter(|(_, claim)| claim.starts_with("--"))
            .map(|(verdict, claim)| Claim { verdict, arguments: claim.split(' ').collect() })
            .collect();
        assert!(!claims.is_empty(), "{}", self.path.display());
        assert!(claims.iter().all(|claim| ["holds", "fails", "fair"].contains(&claim.verdict)));
        claims
    }

    fn verify(&self, arguments: &[&str]) -> Outcome {
        verify(&self.program, arguments).run()
    }
}

#[test]
fn models_get_their_verdicts_and_each_counterexample_replays() {
    for model in models() {
        for Claim { verdict, arguments } in model.claims() {
            let outcome = model.verify(&arguments);
            let context = format!("{} {arguments:?}: {outcome:#?}", model.path.display());
            assert_eq!(outcome.status, i32::from(verdict == "fails"), "{context}");
            if verdict == "fails" {
                let exit =
                    outcome.stdout.split_once(": do exit ").map(|(_, rest)| rest[..1].parse().unwrap());
                let traced = replay(&outcome).arg("--trace").run().has_status(exit.unwrap_or(0)).stderr;
                assert_eq!(deeds(&traced), deeds(&outcome.stdout), "{context}");
            }
        }
    }
}

/// The updates from the first step on, as a trace and a counterexample both show them.
fn deeds(text: &str) -> Vec<&str> {
    text.lines().skip_while(|line| *line != "step 1").filter(|line| line.contains(": do ")).collect()
}

fn output(folder: &Path, program: impl AsRef<std::ffi::OsStr>, arguments: &str) -> String {
    let output = Command::new(program).args(arguments.split(' ')).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{arguments}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Spin's verifier for a model, with the claims `claim0`, `claim1`, …, and `watch`, which only watches.
struct Pan(TempDir);

impl Pan {
    fn build(model: &Model) -> Pan {
        let mut text = format!("#include {:?}\n", model.path.with_extension("pml"));
        for (number, claim) in model.claims().iter().enumerate() {
            let formula = match claim.arguments[..] {
                ["--always", query] => format!("[] {query}"),
                ["--eventually", query] => format!("<> {query}"),
                ["--leads-to", trigger, goal] => format!("[] ({trigger} -> <> {goal})"),
                ref other => panic!("no such claim: {other:?}"),
            };
            text += &format!("ltl claim{number} {{ {formula} }}\n");
        }
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("model.pml"), text + "never watch { do :: true od }\n").unwrap();
        // With no variable hidden or reset, so that its states are ours.
        output(folder.path(), "spin", "-a -o1 -o2 model.pml");
        output(folder.path(), "cc", "-w -DNOREDUCE -DNFAIR=8 -o pan pan.c");
        Pan(folder)
    }

    fn run(&self, arguments: &str) -> String {
        let report = output(self.0.path(), self.0.path().join("pan"), &format!("-w16 {arguments}"));
        assert!(!report.contains("too small") && report.contains("errors: "), "{report}");
        report
    }

    fn proves(&self, arguments: &str) -> bool {
        let report = self.run(arguments);
        let is_refuted = report.contains("acceptance cycle (at") || report.contains("assertion violated");
        assert_eq!(is_refuted, !report.contains("errors: 0"), "{report}");
        !is_refuted
    }
}

#[test]
#[ignore = "needs spin: make test-all"]
fn spin_gives_the_same_verdicts_and_counts_the_same_states() {
    for model in models() {
        let (pan, name) = (Pan::build(&model), model.path.display());
        for (number, Claim { verdict, arguments }) in model.claims().into_iter().enumerate() {
            let fairly = pan.proves(&format!("-a -f -N claim{number}"));
            let unfairly = pan.proves(&format!("-a -N claim{number}"));
            assert_eq!(model.verify(&arguments).status, i32::from(!fairly), "{name} {arguments:?}");
            assert_eq!((fairly, unfairly), (verdict != "fails", verdict == "holds"), "{name} {arguments:?}");
        }
        let report = pan.run("-N watch");
        let stored = report.split_once(" states, stored").unwrap().0.split_whitespace().last().unwrap();
        let ours = model.verify(&[]).has_status(0).stdout;
        assert!(ours.starts_with(&format!("states: {stored}, all explored")), "{name}: {stored}, {ours}");
    }
}
