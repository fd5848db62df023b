//! `jazzyk test`.

mod examples;
mod messages;
mod stand_ins;

use std::fs;
use std::process::Command;

use jazzyk_tests::{Jazzyk, Outcome, built};

/// `jazzyk test`, where `agent.test.jz` includes the program and then has these tests.
fn testing(program: &str, tests: &str) -> Jazzyk {
    let file = format!("include(`agent.jz')\n{tests}");
    Jazzyk::default().file("agent.jz", program).file("agent.test.jz", file).arg("test")
}

/// Each case is a test's statements, and whether it passes.
#[track_caller]
fn judge(program: &str, cases: &[(&str, bool)]) {
    judge_with(program, cases, |jazzyk| jazzyk);
}

#[track_caller]
fn judge_with(program: &str, cases: &[(&str, bool)], change: impl FnOnce(Jazzyk) -> Jazzyk) {
    let test =
        |(index, (statements, _)): (usize, &(&str, bool))| format!("test \"{index}\" {{ {statements} }}\n");
    let tests: String = cases.iter().enumerate().map(test).collect();
    let Outcome { stdout, stderr, .. } = change(testing(program, &tests).args("--seeds 3")).run();
    for (index, (statements, passes)) in cases.iter().enumerate() {
        let line = format!("  {:8}{index} (", if *passes { "ok" } else { "FAILED" });
        assert!(stdout.contains(&line), "{statements}\n{stdout}{stderr}");
    }
}

const COUNTER: &str = "notify rhai on initialize [{ let n = 0; }]
    when query rhai [{ n < 5 }] then update rhai [{ n += 1 }] else exit 3";

#[test]
fn each_statement_takes_its_steps_and_can_fail() {
    judge(
        COUNTER,
        &[
            ("expect |=rhai [{ n == 0 }], step, step 2, expect |=rhai [{ n == 3 }]", true),
            ("given update rhai [{ n = 4 }], step, expect |=rhai [{ n == 1 }]", false),
            ("step 6, expect exit 3, expect |=rhai [{ n == 5 }]", true),
            ("step 6, expect exit", false),
            ("step 5, expect exit 3", false),
            ("step 7", false),
            ("expect eventually |=rhai [{ n == 3 }] within 3 steps, expect |=rhai [{ n == 3 }]", true),
            ("expect eventually |=rhai [{ n == 3 }] within 2 steps", false),
            ("expect eventually |=rhai [{ n == 0 }]", false),
            ("expect eventually exit 3", true),
            ("expect eventually exit", false),
            ("expect always |=rhai [{ n < 4 }] for 3 steps", true),
            ("expect always |=rhai [{ n < 4 }] for 4 steps", false),
            ("expect never |=rhai [{ n == 2 }]", false),
            ("expect never |=rhai [{ n > 5 }], expect exit 3", true),
            ("expect never |=rhai [{ n > 5 }] for 7 steps", false),
            ("step 6, expect never false", false),
            ("world update rhai [{ n = 0 }], step 50, expect |=rhai [{ n == 1 }]", true),
            ("given exit", false),
            ("given update rhai [{ n = \"x\" + [].nothing }]", false),
        ],
    );
}

#[test]
fn notifications_on_finalize_run_once_with_the_exit() {
    judge(
        "declare module body as socket declare module m as rhai
         notify m on initialize [{ let ends = 0; }]
         notify m on finalize [{ ends += 1; if ends > 1 { throw \"again\" } }]
         notify body on finalize [{ halt }]
         when sense body [{ done }] then exit",
        &[
            (
                "assume sense body [{ done }], step, expect did act body [{ halt }] and |=m [{ ends == 1 }]",
                true,
            ),
            ("step, expect did act body [{ halt }]", false),
            ("given update m [{ ends = 1 }]", false),
        ],
    );
}

#[test]
fn time_is_virtual() {
    judge(
        "notify clock on initialize [{ tea, 3600 }]
         when due clock [{ tea }] then { print io [{ ready }], start clock [{ tea, 0.1 }] }",
        &[
            (
                "step 2, expect did print io [{ ready }] and now clock [{ T }] and |=rhai [{ T == 3600 }]",
                true,
            ),
            ("expect never did print io [{ ready }] for 3599.9 seconds", true),
            ("expect never did print io [{ ready }] for 3600 seconds", false),
            ("expect eventually did print io [{ ready }] within 3599 seconds", false),
            (
                "wait 0.2 seconds, given start clock [{ tea, 0.1 }], wait 0.1 seconds,
                 expect did print io [{ ready }]",
                true,
            ),
            ("step, given skip, step, expect now clock [{ T }] and |=rhai [{ T == 0.02 }]", true),
            ("world skip, step 51, expect now clock [{ T }] and |=rhai [{ T == 1 }]", true),
        ],
    );
}

#[test]
fn a_rare_pick_is_found_and_the_printed_command_repeats_it() {
    let program = "{ skip ; skip ; skip ; print io [{ WORD }] }, { skip ; skip ; skip ; print io [{ two }] }";
    let tests = "test \"it's $(not) both\" { step, expect not did print io [{ a b\n two }] }
        test \"it's $(not) both, either\" { expect false }";
    let found = testing(program, tests).arg("-DWORD=a b").args("--max-nesting 50").run().has_status(1);
    let command = found.stderr.split("to repeat it: ").nth(1).unwrap().lines().next().unwrap();
    assert!(command.contains("--max-nesting 50") && !command.contains("--seed 1 "), "{command}");

    let path = format!("{}:/usr/bin:/bin", built().display());
    let again =
        Command::new("sh").args(["-c", command]).env("PATH", path).current_dir(found.folder()).output();
    let again = again.unwrap();
    let (stdout, stderr) = (String::from_utf8_lossy(&again.stdout), String::from_utf8_lossy(&again.stderr));
    assert_eq!(stdout.lines().nth(1), found.stdout.lines().nth(1));
    assert!(stdout.contains("0 passed, 1 failed") && stderr.contains(": do print io [{ two }]"), "{stderr}");
}

#[test]
fn a_test_file_changes_macros_settings_and_modules() {
    let program = "declare module m as asp (file = \"a.lp\") declare module body as socket
        when |=m [{ p(X) }] and |=body [{ true }] then print io [{ WORD $X }]";
    let tests = "define(`WORD', `got') include(`../agent.jz')
        declare module m as asp (file = \"b.lp\") declare module body as rhai
        test \"t\" seeds 2 { step, expect did print io [{ got b }] }";
    let jazzyk = || {
        let jazzyk = Jazzyk::default().file("agent.jz", program).file("a.lp", "p(a).");
        jazzyk.file("tests/b.lp", "p(b).").file("tests/one.test.jz", tests).file(".old/x.test.jz", "?")
    };
    let passed = "tests/one.test.jz\n  ok      t (2 seeds)\n1 passed, 0 failed; reached 1 of 1 rule and 1 of 1 update\n";
    jazzyk().arg("test").run().prints(passed).has_status(0);
    jazzyk().args("test tests/one.test.jz tests ./tests").run().prints(passed);
    jazzyk().args("test --set m.file=a.lp").run().says(&["print [{ got a }]"]).has_status(1);
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let clean = "include(`agent.jz')\ntest \"é\" {\n  step 2,\n  expect did print io [{\n a\n a\n }]\n}\n";
    let utf16 = [0xFEFF].into_iter().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n")).into_bytes();
    for saved in [clean.into(), utf16, windows] {
        let jazzyk = testing("print io [{ a }] // no line end", "").file("agent.test.jz", saved);
        assert!(jazzyk.args("agent.jz --seed 5").run().has_status(0).stdout.contains("ok      é (1 seed)"));
    }
}

#[test]
fn coverage_is_by_the_users_lines_and_adds_up_over_files() {
    let program = "include(`bdi.m4') declare module goals as asp
define(`SAY', { when |=goals [{ $1 }] then { print io [{ $1 }], when false then skip } })
SAY(a),
SAY(b),
SAY(c),
when false then SAY(a) else SAY(a),
ADOPT(d, |=goals [{ e }]),
when true then skip else exit 1";
    let tests = "test \"a\" { given { add goals [{ a. e. }], ADOPT(d, true), SAY(c) }, step }";
    let more = "include(`../agent.jz') test \"b\" { given add goals [{ b }], step }";
    let outcome = testing(program, tests).file("more/b.test.jz", more).args("--coverage --seed 1").run();
    insta::assert_snapshot!(outcome.has_status(0).stdout);
}

#[test]
fn junit_holds_each_result_and_users_text_stays_text() {
    let tests = "test \"<a> & \\\"b\\\"\\n\u{1b}\" { step }
        test \"fails\" { step, expect did print io [{ ]]> }] }
        test \"errs\" { given update rhai [{ throw \"<x>\" }] }";
    let jazzyk = testing("print io [{ </failure>\u{7} }]", tests).file("b.test.jz", "test \"t\" { stop }");
    let outcome = jazzyk.args("--junit out.xml").run().has_status(2);
    assert!(!outcome.stdout.contains('\u{1b}') && !outcome.stderr.contains('\u{7}'));
    let xml = fs::read_to_string(outcome.folder().join("out.xml")).unwrap();
    let mut pieces = xml.split(" time=\"");
    let first = pieces.next().into_iter();
    insta::assert_snapshot!(
        first.chain(pieces.map(|rest| rest.split_once('"').unwrap().1)).collect::<String>()
    );
}

#[test]
fn a_report_replaces_only_a_report_and_only_with_a_new_one() {
    let jazzyk = || testing("skip", "test \"t\" { step }").args("--junit out.xml");
    let report = |outcome: &Outcome| fs::read_to_string(outcome.folder().join("out.xml")).ok();
    for other in ["Notes on <testsuite>", "<?xml version=\"1.0\"?><a><testsuite/></a>", "<testsuiteer>"] {
        let refused = jazzyk().file("out.xml", other).run().says(&["is no report"]).has_status(2);
        assert_eq!(report(&refused).unwrap(), other);
    }
    assert_eq!(report(&jazzyk().args("--only other").run().has_status(2)), None);
    let first = jazzyk().file("out.xml", "\u{feff}<testsuite/>").run().has_status(0);
    let written = report(&first).unwrap();
    assert!(written.contains("<testcase"));
    let aborted = first.then().args("test --junit out.xml --only other").run().has_status(2);
    assert_eq!(report(&aborted).unwrap(), written);
    aborted.then().args("test --junit out.xml").run().has_status(0);
}

#[test]
fn a_wrong_call_is_refused_and_loses_nothing() {
    let jazzyk = || testing("skip", "test \"t\" { step }");
    let refused =
        jazzyk().args("--junit agent.test.jz").run().says(&["is no report"]).prints("").has_status(2);
    assert!(fs::read_to_string(refused.folder().join("agent.test.jz")).unwrap().contains("step"));
    jazzyk().args("--junit no/out.xml").run().says(&["cannot write `no/out.xml`"]).prints("").has_status(2);
    jazzyk().args("--only other").run().says(&["no test has `other`"]).has_status(2);
    jazzyk().args("--trace").run().says(&["--seed"]).has_status(2);
    jazzyk().args("gone.test.jz").run().says(&["cannot read `gone.test.jz`"]).has_status(2);
    Jazzyk::default().arg("test").run().says(&["there is no file NAME.test.jz"]).has_status(2);
    Jazzyk::subcommand("test", "skip").run().says(&["`agent.jz` has no tests"]).has_status(2);
    Jazzyk::agent("skip test \"t\" { step }").run().says(&["`jazzyk test` runs"]).has_status(2);
}
