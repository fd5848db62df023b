//! What cannot be verified gets a located error, and no verdict.

use std::process::Command;

use jazzyk_tests::{Jazzyk, root};

use super::{on_rhai, verify};

#[track_caller]
fn is_refused(jazzyk: Jazzyk, parts: &[&str]) {
    jazzyk.run().has_status(2).prints("").says(parts);
}

#[test]
fn a_body_is_refused() {
    let program = "declare module body as socket(address = \"exec:false\")\nact body [{ go }]";
    is_refused(verify(program, &[]), &["agent.jz:1:", "`body` is a body", "model it as choices"]);
}

#[test]
fn a_module_without_snapshots_is_refused() {
    is_refused(verify("update python [{ n = 1 }]", &[]), &["agent.jz:1:", "has no snapshots"]);
}

#[test]
fn queries_of_the_outside_and_of_time_are_refused_even_where_they_are_never_asked() {
    for query in ["line io [{ L }]", "terminal io [{ }]", "due clock [{ tea }]", "now clock [{ T }]"] {
        let program = format!("when false then\nwhen {query} then exit");
        is_refused(verify(&program, &[]), &["agent.jz:2:6", "depend on the outside", "model it as choices"]);
    }
    is_refused(verify("skip", &["--always", "chance clock [{ 1 }]"]), &["<--always>:1:1"]);
}

#[test]
fn an_update_that_reads_the_time_is_refused() {
    let program = "print io [{ a }],\nstart clock [{ tea, 1 }],\nprint io [{ b }]";
    is_refused(verify(program, &[]), &["agent.jz:2:1", "reads the time"]);
}

#[test]
fn a_draw_of_chance_is_refused_wherever_it_is() {
    let said = |place| [place, "takes a random number", "one_of"];
    let late = "when |=m [{ n < 5 }] then update m [{ n += 1 }] else\nupdate m [{ n = rand(0, 0) }]";
    is_refused(verify(&on_rhai("let n = 0;", late), &[]), &said("agent.jz:4:1"));
    is_refused(verify(&on_rhai("", "when |=m [{ rand() == 1 }] then exit"), &[]), &said("agent.jz:3:6"));
    is_refused(verify(&on_rhai("let n = rand();", ""), &[]), &said("agent.jz:2:"));
    is_refused(verify(&on_rhai("", ""), &["--always", "|=m [{ rand() != 1 }]"]), &said("<--always>:1:1"));
    let from_file = verify("declare module m as rhai(file = \"m.rhai\")", &[]);
    is_refused(from_file.file("m.rhai", "let n = rand();"), &said("agent.jz:1:"));
}

#[test]
fn a_state_that_cannot_be_saved_is_no_counterexample() {
    let program = on_rhai("let walk = 0;", "update m [{ walk = range(0, 9, 2) }]");
    is_refused(verify(&program, &[]), &["walk"]);
}

#[test]
fn a_wrong_claim_is_no_counterexample() {
    let program = on_rhai("let n = 2;", "update m [{ n -= 1 }]");
    is_refused(verify(&program, &["--eventually", "n == 0"]), &["<--eventually>:1:", "[{"]);
    is_refused(verify(&program, &["--always", "|=m [{ k > 0 }]"]), &["<--always>:1:8"]);
    is_refused(verify(&program, &["--always", "|=m [{ 4 / n > 0 }]"]), &["<--always>:1:", "in 2 steps"]);
    is_refused(verify(&program, &["--always", " "]), &["--always", "expected a query"]);
    is_refused(verify(&program, &["--leads-to", "true"]), &["--leads-to"]);
}

/// With the module of `forgetful.c`, which has these flags.
fn with_forgetful(flags: &str, program: &str, arguments: &[&str]) -> Jazzyk {
    let jazzyk = verify(program, arguments).args("--module tally=libtally.so");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", &format!("-DFLAGS={flags}"), "-I"]).arg(root().join("jazzyk/sdk/include"));
    cc.arg(root().join("tests/e2e/verify/forgetful.c")).arg("-o").arg(jazzyk.folder().join("libtally.so"));
    assert!(cc.status().unwrap().success());
    jazzyk
}

#[test]
fn a_module_that_may_act_on_the_outside_is_refused() {
    is_refused(with_forgetful("0", "bump tally [{ }]", &[]), &["agent.jz:1:", "may act on the outside"]);
}

#[test]
fn a_counterexample_that_a_fresh_run_does_not_confirm_is_not_shown() {
    // The search takes the second way with the first one's bump still there.
    let program = "bump tally [{ }] ; bump tally [{ }], when twice tally [{ }] then add asp [{ bad }]";
    let jazzyk = with_forgetful("JZ_SELF_CONTAINED", program, &["--always", "not |=asp [{ bad }]"]);
    is_refused(jazzyk, &["came out otherwise", "whole state"]);
}

#[test]
fn a_module_that_is_a_program_must_decline_time_and_chance() {
    let made = Jazzyk::default().args("new module --lang python tally").run().has_status(0);
    let path = made.folder().join("tally/tally.py");
    let jazzyk = || {
        let program = "when not counted tally [{ pear, N }] then count tally [{ pear }]";
        verify(program, &["--module", &format!("tally={}", path.display())])
    };
    super::shows(jazzyk().run().has_status(0), &["states: 2, all explored"]);
    let source = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, source.replace("\"no_time_or_chance\"", "")).unwrap();
    is_refused(jazzyk(), &["agent.jz:1:", "no_time_or_chance"]);
}
