//! How a counterexample is told, and its recording.

use jazzyk_tests::Jazzyk;

use super::{on_rhai, replay, shows, verify};

#[test]
fn a_false_query_is_reached_by_a_shortest_run() {
    let rules = "update m [{ n += 1 }] ;\n{ update m [{ n *= 3 }], print io [{ tripled }] }";
    let outcome =
        verify(&on_rhai("let n = 1;", rules), &["--always", "|=m [{ n != 19 }]"]).run().has_status(1);
    insta::assert_snapshot!(outcome.stdout);
    let outcome = outcome.says(&["jazzyk debug agent.counterexample.jzr"]);
    replay(&outcome).run().has_status(0).prints("tripled\ntripled\n").says(&["false after step 4"]);
}

#[test]
fn a_loop_is_marked_with_what_it_passes_over() {
    let program = "declare module b as asp
when not |=b [{ asked }] then add b [{ asked }] ;
when |=b [{ open }] then del b [{ open }] else add b [{ open }] ;
when |=b [{ asked, open }] then add b [{ served }]";
    let outcome = verify(program, &["--leads-to", "|=b [{ asked }]", "|=b [{ served }]"]).run().has_status(1);
    insta::assert_snapshot!(outcome.stdout);
    replay(&outcome).run().has_status(0);
}

#[test]
fn rest_and_exit_last_for_ever() {
    let claim = ["--eventually", "|=m [{ n == 2 }]"];
    let resting = verify(&on_rhai("let n = 0;", "when |=m [{ n < 1 }] then update m [{ n += 1 }]"), &claim);
    let outcome = shows(resting.run().has_status(1), &["the agent is at rest after step 1"]);
    replay(&outcome).run().has_status(0).says(&["came to rest at step 2"]);

    let exiting = verify(&on_rhai("let n = 0;", "update m [{ n += 1 }], { skip ; exit 9 }"), &claim);
    let outcome = shows(exiting.run().has_status(1), &["the run ends with step 1"]);
    replay(&outcome).run().has_status(9);
}

#[test]
fn an_error_is_a_counterexample_whatever_is_claimed() {
    let in_update = "when |=m [{ n < 2 }] then update m [{ n += 1 }] ;\nupdate m [{ 1 / (n - 2) }]";
    let in_guard =
        "when |=m [{ n < 2 }] then update m [{ n += 1 }] ;\nwhen |=m [{ 1 / (n - 2) > 5 }] then skip";
    for (rules, claim) in [(in_update, &[][..]), (in_guard, &["--always", "true"])] {
        let outcome = verify(&on_rhai("let n = 0;", rules), claim).run().has_status(1).says(&["agent.jz:4:"]);
        assert!(!outcome.stderr.contains("--seed") && !outcome.stdout.contains("holds"), "{outcome:?}");
        let outcome = shows(outcome, &["errors: a run can fail", "the run fails at step 3", "m: n = 2"]);
        replay(&outcome).run().has_status(1).says(&["agent.jz:4:", "at step 3 of"]);
    }
    let outcome = verify(&on_rhai("let n = 0; 1 / n", ""), &[]).run().has_status(1);
    let outcome = shows(outcome, &["fails before its first step"]);
    replay(&outcome).run().has_status(1).says(&["agent.jz:2:"]);
}

#[test]
fn literal_picks_definitions_and_a_module_of_the_claims_own_replay() {
    let program = "{ when false then exit ; add asp [{ ready }] }, add asp [{ WORD }], print io [{ WORD }]";
    let claim = "|=asp [{ ready }] or not (|=asp [{ n(N) }] and |=rhai [{ N > 1 }])";
    let outcome = verify(program, &["--literal", "-DWORD=n(2)", "--always", claim]).run().has_status(1);
    assert!(!outcome.stderr.contains("warning"), "{outcome:?}");
    replay(&outcome).run().has_status(0).prints("n(2)\n");
}

#[test]
fn a_long_run_is_told_in_part_and_recorded_whole() {
    let program = on_rhai("let n = 0;", "update m [{ n += 1; print(n) }]");
    let outcome = verify(&program, &["--always", "|=m [{ n < 2000 }]"]).run().has_status(1);
    let outcome = shows(outcome, &["step 10\n", "… 1,980 steps …\nstep 1991\n", "m: n = 2000"]);
    assert_eq!(replay(&outcome).run().has_status(0).stdout.lines().count(), 2000);
}

#[test]
fn the_recording_goes_where_it_is_told_but_replaces_no_other_file() {
    let outcome =
        verify("exit 5", &["--eventually", "false", "--counterexample", "found"]).run().has_status(1);
    Jazzyk::default().arg("replay").arg(outcome.folder().join("found")).run().has_status(5);

    let outcome = verify("exit 5", &["--eventually", "false", "--counterexample", "agent.jz"]).run();
    let outcome = shows(outcome.has_status(1), &["step 1"]).says(&["not written over"]);
    assert_eq!(std::fs::read_to_string(outcome.folder().join("agent.jz")).unwrap(), "exit 5");

    let outcome = Jazzyk::default().args("verify - --eventually false").input("exit 5").run().has_status(1);
    replay(&outcome).run().has_status(5);
}

#[test]
fn the_debugger_follows_the_picks_in_both_directions() {
    let program = on_rhai("let n = 1;", "update m [{ n += 1 }] ; update m [{ n *= 3 }]");
    let refuted = verify(&program, &["--always", "|=m [{ n != 19 }]"]).run().has_status(1);
    let debugger = Jazzyk::default().arg("debug").arg(refuted.folder().join("agent.counterexample.jzr"));
    let session = debugger.input("continue\nshow\nback 2\nshow\nstep\nshow\n").run().has_status(0).stdout;
    let values: Vec<_> = session.lines().filter_map(|line| line.trim().strip_prefix("n = ")).collect();
    assert_eq!(values, ["19", "6", "18"], "{session}");
}
