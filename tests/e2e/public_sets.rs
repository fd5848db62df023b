//! Other people's test sets, from the folder that `JAZZYK_DATA` names. `make test-all` runs these.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jazzyk_tests::{Jazzyk, root};
use serde_json::Value;

pub fn data(name: &str) -> PathBuf {
    let folder =
        std::env::var_os("JAZZYK_DATA").expect("JAZZYK_DATA must name the folder of the public test sets");
    root().join(folder).join(name)
}

fn read(name: &str) -> String {
    std::fs::read_to_string(data(name)).unwrap_or_else(|error| panic!("{}: {error}", data(name).display()))
}

#[test]
#[ignore = "needs the public test sets: make test-all"]
fn the_m4_manuals_examples_expand_as_printed() {
    let examples = read("m4/manual.jsonl");
    assert!(!examples.is_empty());
    for line in examples.lines() {
        let example: Value = serde_json::from_str(line).unwrap();
        let outcome = Jazzyk::subcommand("expand", example["input"].as_str().unwrap()).run();
        assert_eq!(
            (outcome.status, outcome.stdout.as_str()),
            (0, example["output"].as_str().unwrap()),
            "{line}"
        );
    }
}

/// Prints `sure ATOM` and `possible ATOM` for each atom of each predicate.
fn questions(predicates: &Value) -> String {
    let mut program = "when consistent b [{ }] then { print io [{ consistent }] },\n".to_owned();
    for predicate in predicates.as_array().unwrap() {
        let (name, arity) = (predicate[0].as_str().unwrap(), predicate[1].as_u64().unwrap());
        let arguments = Vec::from_iter((0..arity).map(|index| format!("A{index}"))).join(",");
        let atom = if arity == 0 { name.to_owned() } else { format!("{name}({arguments})") };
        for (operator, label) in [("sure_believes", "sure"), ("poss_believes", "possible")] {
            // The atom goes to a script as one term, which prints strings in it with their quotes.
            let whole =
                if arity == 0 { format!("term({name:?})") } else { format!("term({name:?},{arguments})") };
            program += &format!(
                "when each {operator} b [{{ {atom} }}] and query rhai [{{ T = {whole} }}] then {{ print io [{{ {label} $T }}] }},\n"
            );
        }
    }
    program + "exit"
}

#[test]
#[ignore = "needs the public test sets: make test-all"]
fn asp_programs_have_their_expected_consequences() {
    let programs: serde_json::Map<String, Value> = serde_json::from_str(&read("asp/expected.json")).unwrap();
    assert!(!programs.is_empty());
    for (name, result) in &programs {
        let mut expected =
            BTreeSet::from_iter((result["consistent"] == true).then(|| "consistent".to_owned()));
        for label in ["sure", "possible"] {
            expected.extend(
                result[label]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|atom| format!("{label} {}", atom.as_str().unwrap())),
            );
        }
        let (text, questions) = (read(&format!("asp/{name}")), questions(&result["predicates"]));
        let from_file = format!("declare module b as asp (file = \"p.lp\")\n{questions}");
        let inline =
            format!("declare module b as asp\nnotify b on initialize [={{ {text}\n}}=]\n{questions}");
        for (program, flags) in [(&from_file, ""), (&inline, "--module asp=libjzasp.so")] {
            let outcome = Jazzyk::agent(program).file("p.lp", &text).args(flags).run().has_status(0);
            assert_eq!(
                BTreeSet::from_iter(outcome.stdout.lines().map(str::to_owned)),
                expected,
                "{name} {flags}"
            );
        }
    }
}
