//! `jazzyk modules --test`: sound modules pass, and each check can fail.

use std::path::PathBuf;

use jazzyk_tests::{Jazzyk, Outcome, built, root};

/// Keeps the folder that the library is in.
struct Faulty(PathBuf, #[expect(dead_code)] Jazzyk);

impl Faulty {
    fn new() -> Faulty {
        let folder = Jazzyk::default();
        Faulty(folder.build_library("faulty", &[]), folder)
    }

    fn with(&self, fault: &str) -> Jazzyk {
        kit(&self.0).env("FAULT", fault)
    }
}

fn kit(library: impl AsRef<std::ffi::OsStr>) -> Jazzyk {
    Jazzyk::default().args("modules --test").arg(library)
}

/// The report has a line that starts with the verdict and the check, and holds the words.
#[track_caller]
fn assert_reports(outcome: &Outcome, verdict: &str, check: &str, words: &str) {
    let start = format!("{verdict:7}  {check}: ");
    let found = outcome.stdout.lines().any(|line| line.starts_with(&start) && line.contains(words));
    assert!(found, "no `{start}` with {words:?} in:\n{}{}", outcome.stdout, outcome.stderr);
    assert_eq!(outcome.stdout.lines().count(), 12, "{}", outcome.stdout);
}

#[test]
fn a_sound_module_passes_every_check_and_its_nonsense_is_never_run() {
    let outcome = Faulty::new().with("accepts nonsense").run().has_status(0);
    assert!(outcome.stdout.ends_with("10 passed, 0 failed, 1 could not be made\n"), "{}", outcome.stdout);
    assert_reports(&outcome, "ok", "life cycle", "for lack of a sample: `other`");
}

#[test]
fn a_commons_is_restored_with_its_instance() {
    let outcome = Faulty::new().with("commons").run().has_status(0);
    assert!(outcome.stdout.ends_with("10 passed, 0 failed, 1 could not be made\n"), "{}", outcome.stdout);
}

#[test]
#[ignore = "takes a while: make test-all"]
fn each_fault_fails_its_check_with_a_cause_and_a_fix() {
    let faulty = Faulty::new();
    for (fault, check, cause) in [
        ("type", "descriptor", "type `my-type`"),
        ("keyword", "descriptor", "operator `not`"),
        ("macro", "descriptor", "operator `dnl`"),
        ("twice", "descriptor", "`count` is listed twice"),
        ("setting", "descriptor", "setting `max size`"),
        ("default", "descriptor", "whole number, but its default is `3.5`"),
        ("once", "life cycle", "`initialize` failed: already started"),
        ("destroy", "life cycle", "crashed (SIGSEGV) in `destroy`"),
        ("static", "two instances", "after `move [{ up }]` on one instance"),
        ("counts", "pure queries", "asked again, `count [{ N }]`"),
        ("counts unseen", "pure queries", "the snapshot differs"),
        ("prints", "pure queries", "a query prints"),
        ("empty", "nonsense formulas", "(SIGSEGV) in `prepare` of `count` with the formula \"\""),
        ("binary", "nonsense formulas", "after writing `a NUL!`"),
        ("huge", "nonsense formulas", "ended the process"),
        ("silent", "nonsense formulas", "without saying why"),
        ("range", "nonsense formulas", "bytes 0..1, outside the formula's 0"),
        ("unequal", "snapshot round trip", "different snapshots"),
        ("unsaved", "snapshot round trip", "other answers"),
        ("merges", "snapshot round trip", "the snapshot of a new instance"),
        ("trusts", "damaged snapshots", "(SIGSEGV) in `restore` of a snapshot with a byte too many"),
        ("half", "damaged snapshots", "but changes the state"),
        ("commons forgets", "snapshot round trip", "`snapshot_commons` gives other bytes"),
        ("commons trusts", "damaged snapshots", "(SIGSEGV) in `restore_commons` of a snapshot"),
        ("refuses late", "late formulas", "`count [{ N }]` is refused: too late"),
        ("ignores late", "late formulas", "give other answers"),
        ("rebase restores", "rebase", "`move [{ up }]` to itself changes a new instance"),
        ("rebase forgets", "rebase", "does not give that state"),
        ("rebase trusts", "rebase", "(SIGSEGV) in `rebase` to a snapshot with a byte too many"),
        ("inspect prints", "inspection", "`inspect` prints"),
        ("inspect counts", "inspection", "the snapshot differs"),
        ("inspect counts unsaved", "inspection", "goes on otherwise"),
        ("inspect varies", "inspection", "another text"),
        ("inspect drifts", "inspection", "different texts"),
        ("latin-1", "inspection", "not UTF-8 at byte 1"),
        ("senses, connects", "replay", "`initialize` failed in a replay: no robot"),
        ("senses aside", "replay", "`count [{ N }]` gives other answers"),
    ] {
        let outcome = faulty.with(fault).run();
        assert_reports(&outcome, "FAILED", check, cause);
        assert_reports(&outcome.has_status(1), "FAILED", check, "; fix: ");
    }
}

#[test]
fn a_hang_fails_its_check_and_the_kit_goes_on() {
    let outcome = Faulty::new().with("deep").args("--max-call-time 1.5").run().has_status(1);
    assert_reports(&outcome, "FAILED", "nonsense formulas", "hung in `prepare` of `count` with `(` nested");
    assert_reports(&outcome, "ok", "damaged snapshots", "refused");
}

#[test]
fn a_check_without_samples_says_so_and_takes_them_from_flags() {
    let faulty = Faulty::new();
    let outcome = faulty.with("no examples").run().has_status(0);
    assert_reports(&outcome, "skipped", "two instances", "--sample");
    assert_reports(&outcome, "skipped", "snapshot round trip", "--sample");
    let with = |sample| faulty.with("no examples").arg("--sample").arg(sample).run();
    assert_reports(&with("move [{ up }]").has_status(0), "ok", "two instances", "");
    assert_reports(&with("move [{ down }]").has_status(1), "FAILED", "life cycle", "this is nonsense");
}

#[test]
fn the_examples_of_a_body_make_no_update() {
    let outcome = Faulty::new().with("body").run().has_status(0);
    assert_reports(&outcome, "ok", "life cycle", "`move`");
    assert_reports(&outcome, "skipped", "two instances", "a body");
}

#[test]
fn a_body_replays_with_or_without_a_world_and_is_restored_only_there() {
    let faulty = Faulty::new();
    let outcome = faulty.with("senses").run().has_status(0);
    assert_reports(&outcome, "ok", "replay", "1 step repeated");
    assert_reports(&outcome, "ok", "damaged snapshots", "");
    assert_reports(
        &faulty.with("senses no world").run().has_status(0),
        "ok",
        "replay",
        "no step was recorded",
    );
}

#[test]
#[ignore = "takes a while: make test-all"]
fn the_examples_of_asp_serve_every_check_that_applies() {
    let outcome = kit("asp").run().has_status(0);
    assert!(outcome.stdout.ends_with("10 passed, 0 failed, 1 could not be made\n"), "{}", outcome.stdout);
    assert_reports(&outcome, "ok", "life cycle", "with 6 samples");
}

#[test]
fn what_cannot_be_loaded_or_is_wrongly_called_has_status_2() {
    let faulty = Faulty::new();
    for (jazzyk, cause) in [
        (kit("libnone.so"), "cannot find the library `libnone.so`"),
        (kit("libx.so").file("libx.so", "text"), "as a shared library"),
        (faulty.with("entry"), "crashed (SIGSEGV) in loading"),
        (faulty.with("").args("--set m.sise=1"), "did you mean `size`?"),
        (faulty.with("").args("--set size=big"), "a whole number"),
        (faulty.with("").args("--sample move"), "is no sample"),
        (faulty.with("").args("--sample jump[{}]"), "no operator `jump`"),
    ] {
        jazzyk.run().prints("").says(&[cause]).has_status(2);
    }
}

#[test]
#[ignore = "takes a while: make test-all"]
fn a_caught_panic_and_a_dead_process_are_failures_and_no_refusals() {
    let outcome = kit(built().join("libjzpanicky.so")).args("--set during=prepare").run().has_status(1);
    assert_reports(&outcome, "FAILED", "nonsense formulas", "lost my head");

    let script = r#"import json, sys
for line in sys.stdin:
    call = json.loads(line)
    if call["call"] == "prepare":
        call["formula"][0]
    described = {"version": 1, "updates": [{"name": "do", "help": ""}]}
    print(json.dumps(described if call["call"] == "describe" else {}), flush=True)
"#;
    let outcome = kit("brittle.py").file("brittle.py", script).run().has_status(1);
    assert_reports(&outcome, "FAILED", "nonsense formulas", "the process of the module `brittle` ended");
    let chatty = script.replace(r#"call["formula"][0]"#, "print('hello')");
    let outcome = kit("chatty.py").file("chatty.py", chatty).run().has_status(1);
    assert_reports(&outcome, "FAILED", "nonsense formulas", "the module `chatty` wrote");
}

fn assert_standard_library_passes(name: &str) {
    let samples: &[&str] = match name {
        "asp" => &["add [{ at(1). near(X) :- at(X). }]", "believes [{ near(X) }]", "del [{ at(_) }]"],
        "rhai" => &["update [{ let n = 1; }]", "update [{ n += 1 }]", "query [{ N = n }]"],
        "python" => &["update [{ n = 1 }]", "query [{ N = n }]"],
        "ruby" => &["update [{ @n = 1 }]", "query [{ $N = @n }]"],
        _ => &[],
    };
    let jazzyk = kit(built().join(format!("libjz{name}.so")));
    let outcome = samples.iter().fold(jazzyk, |jazzyk, sample| jazzyk.arg("--sample").arg(sample)).run();
    assert_reports(&outcome, "ok", "nonsense formulas", "");
    if !samples.is_empty() {
        assert_reports(&outcome, "ok", "two instances", "");
        assert_reports(&outcome, "ok", "pure queries", "");
    }
    assert_eq!(outcome.status, 0, "{name}:\n{}", outcome.stdout);
}

#[test]
#[ignore = "takes a while: make test-all"]
fn the_standard_libraries_pass() {
    let folders = root().join("kr-modules").read_dir().unwrap().map(|entry| entry.unwrap());
    let names = folders.filter(|it| it.path().join("plugin").exists()).map(|it| it.file_name());
    let names: Vec<_> = names.filter(|name| name != "ruby" && name != "python").collect();
    assert!(names.len() >= 5);
    names.iter().for_each(|name| assert_standard_library_passes(name.to_str().unwrap()));
}

#[test]
#[ignore = "takes a while: make test-all"]
fn the_python_library_passes() {
    assert_standard_library_passes("python");
}

#[test]
#[ignore = "needs Ruby: make test-all"]
fn the_ruby_library_passes() {
    assert_standard_library_passes("ruby");
}

#[test]
fn a_body_is_tested_against_the_world_in_its_settings() {
    assert_reports(&kit("socket").run().has_status(0), "skipped", "life cycle", "--set");
    let outcome = kit("socket")
        .file("world.sh", r#"echo '{"percepts": [["see", 1]]}'; cat > /dev/null"#)
        .arg("--set=address=exec:sh world.sh")
        .arg("--sample=sense [{ see(X) }]")
        .run();
    assert_reports(&outcome.has_status(0), "ok", "pure queries", "");
}
