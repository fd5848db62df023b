//! Verdicts, fairness and limits.

use super::{on_rhai, shows, verify};

#[track_caller]
fn status(variables: &str, rules: &str, arguments: &[&str]) -> i32 {
    verify(&on_rhai(variables, rules), arguments).run().status
}

const DONE: [&str; 2] = ["--eventually", "|=m [{ done }]"];
const FINISH: &str = "update m [{ done = true }]";

#[test]
fn with_no_claim_it_reports_states_errors_rest_and_exits() {
    let rules =
        "when |=m [{ n < 3 }] then { update m [{ n += 1 }], print io [{ noise }], log io [{ noise }] } ;
                 when |=m [{ n == 1 }] then { exit ; exit 7 }";
    let outcome = verify(&on_rhai("let n = 0; print(`noise`);", rules), &[]).run().has_status(0).prints(
        "states: 5, all explored\nerrors: none\nrest: possible, after 3 steps at the soonest\n\
         exit: possible, with status 0 or 7\n",
    );
    assert!(!outcome.stderr.contains("noise"));
    assert_eq!(outcome.says(&["explored 5 states and 6 steps"]).folder().read_dir().unwrap().count(), 1);
}

#[test]
fn states_are_judged_between_steps_from_the_first_on() {
    let dip = "update m [{ n -= 1 }], update m [{ n += 1 }]";
    assert_eq!(status("let n = 0;", dip, &["--always", "|=m [{ n == 0 }]"]), 0);
    assert_eq!(status("let n = 0;", dip, &["--eventually", "|=m [{ n == -1 }]"]), 1);
    assert_eq!(status("let n = 0;", "update m [{ n = 1 }]", &["--always", "|=m [{ n == 1 }]"]), 1);
    assert_eq!(status("let n = 0;", "update m [{ n = 1 }]", &["--eventually", "|=m [{ n == 0 }]"]), 0);
    assert_eq!(status("let n = 0;", "update m [{ n = 1 }], exit", &["--always", "|=m [{ n == 0 }]"]), 1);
}

#[test]
fn each_of_several_claims_gets_a_verdict() {
    let program = on_rhai("let n = 0;", "update m [{ n = (n + 1) % 5 }]");
    let arguments = [
        ["--always", "|=m [{ n < 5 }]", "--always", "|=m [{ n < 2 }]"].as_slice(),
        &["--leads-to", "|=m [{ n == 3 }]", "|=m [{ n == 1 }]", "--leads-to", "|=m [{ n == 9 }]", "false"],
        &["--eventually", "|=m [{ n == 5 }]", "--leads-to", "|=m [{ n == 2 }]", "|=m [{ n == 2 }]"],
    ];
    let verdicts = "holds: always |=m [{ n < 5 }]\n\
                    refuted: always |=m [{ n < 2 }]\n\
                    refuted: eventually |=m [{ n == 5 }]\n\
                    holds: |=m [{ n == 3 }] leads to |=m [{ n == 1 }]\n\
                    holds, but only as its first query is never true: |=m [{ n == 9 }] leads to false\n\
                    holds: |=m [{ n == 2 }] leads to |=m [{ n == 2 }]\n";
    shows(verify(&program, &arguments.concat()).run().has_status(1), &[verdicts]);
}

#[test]
fn claims_may_use_the_same_macro() {
    let claims = "--always YES --always YES --eventually YES --leads-to YES YES";
    verify("define(`YES', `true')", &[]).args(claims).run().has_status(0);
}

#[test]
fn every_combination_of_picks_and_answers_is_explored() {
    let rules = "{ update m [{ n = 0 }] ; update m [{ n = 100 }] },
        when each |=m [{ Bit = one_of([1, 2, 4]) }] then { skip ; when false then exit ; update m [{ n += Bit }] },
        when |=m [{ Ten = one_of(1..=4) }] then when |=m [{ Ten * 10 + n != 40 }] then update m [{ n += Ten * 10 }]";
    let outcome = verify(&on_rhai("let n = -1;", rules), &[]).run().has_status(0);
    shows(outcome, &["states: 64, all explored"]).says(&["and 4,032 steps"]);
}

#[test]
fn fairness_is_for_alternatives_at_any_depth() {
    let flip = "update m [{ on = !on }]";
    for rules in [
        format!("{flip} ; {FINISH}"),
        format!("skip ; {FINISH}"),
        format!("{flip} ; {{ skip ; when true then {{ skip ; {FINISH} }} }}"),
        format!("{flip}, {{ skip ; {FINISH} }}"),
        format!("first {{ when false then skip ; {{ {flip} ; {FINISH} }} }}"),
    ] {
        assert_eq!(status("let on = true; let done = false;", &rules, &DONE), 0, "{rules}");
    }
}

#[test]
fn fairness_is_not_for_answers_fallbacks_combinations_or_what_is_enabled_now_and_then() {
    let flip = "update m [{ on = !on }]";
    for rules in [
        "when |=m [{ X = one_of([false, true]) }] then update m [{ done = X }]".to_owned(),
        format!("first {{ {flip} ; {FINISH} }}"),
        "{ update m [{ on = true }] ; update m [{ on = false }] }, { skip ; update m [{ done = on }] }"
            .to_owned(),
        format!("{flip} ; when |=m [{{ on }}] then {FINISH}"),
        format!("exit ; {FINISH}"),
    ] {
        assert_eq!(status("let on = true; let done = false;", &rules, &DONE), 1, "{rules}");
    }
}

#[test]
fn literal_picking_reaches_what_a_false_guard_lets_through() {
    let rules = "{ when false then exit ; update m [{ a = 1 }] }, update m [{ b = 1 }]";
    let claim = ["--always", "|=m [{ a == b }]", "--literal"];
    assert_eq!(status("let a = 0; let b = 0;", rules, &claim[..2]), 0);
    assert_eq!(status("let a = 0; let b = 0;", rules, &claim), 1);
    let rules = format!("when false then exit ; when |=m [{{ !done }}] then {FINISH}");
    assert_eq!(status("let done = false;", &rules, &[DONE[0], DONE[1], "--literal"]), 0);
}

#[test]
fn a_notification_on_cycle_is_part_of_each_step() {
    let program = on_rhai("let n = 0;", "notify m on cycle [{ n = (n + 1) % 7 }] when false then exit");
    let outcome = verify(&program, &["--eventually", "|=m [{ n == 6 }]"]).run().has_status(0);
    shows(outcome, &["states: 7,", "rest: never"]);
}

#[test]
fn a_limit_proves_nothing() {
    let program = on_rhai("let n = 0;", "when |=m [{ n < 99 }] then update m [{ n += 1 }]");
    for claim in [&["--always", "true"][..], &["--eventually", "|=m [{ n == 99 }]"], &[]] {
        verify(&program, claim).args("--max-states 100").run().has_status(0);
        let outcome = verify(&program, claim).args("--max-states 99").run().has_status(3);
        assert!(!outcome.stdout.contains("holds") && !outcome.stdout.contains("never"), "{outcome:?}");
        outcome.says(&["raise --max-states from 99"]);
    }
    let growing = on_rhai("let text = ``;", "update m [{ text += `0123456789` }]");
    let outcome = verify(&growing, &["--always", "true", "--max-memory", "1"]).run().has_status(3);
    shows(outcome, &["undecided: always true"]).says(&["raise --max-memory from 1"]);
}

#[test]
fn one_step_with_endless_ways_meets_the_limit_on_memory() {
    let rules = "when each |=m [{ X = one_of(0..40) }] then { skip ; skip }, update m [{ n = 0 }]";
    assert_eq!(status("let n = 0;", rules, &["--eventually", "false", "--max-memory", "1"]), 3);
}

#[test]
fn the_ways_through_one_step_have_a_limit() {
    let rules = |picks| format!("when each |=m [{{ X = one_of(0..{picks}) }}] then {{ skip ; skip }}, exit");
    assert_eq!(status("", &rules(3), &["--max-ways", "8"]), 0);
    assert_eq!(status("", &rules(3), &["--max-ways", "7"]), 3);
    let outcome = verify(&on_rhai("", &rules(30)), &["--always", "true"]).run().has_status(3);
    shows(outcome, &["undecided: always true", "limit on ways"]).says(&["raise --max-ways from 100000"]);
}

#[test]
fn an_agent_with_endless_states_can_be_refuted() {
    let count = "update m [{ n += 1 }]";
    assert_eq!(status("let n = 0;", count, &["--always", "|=m [{ n < 49 }]", "--max-states", "50"]), 1);
    let rules = format!("{count} ; update m [{{ n = 0 }}]");
    for limit in ["50", "4000000000"] {
        assert_eq!(
            status("let n = 0;", &rules, &["--eventually", "|=m [{ n == 9 }]", "--max-states", limit]),
            1
        );
    }
    let outcome = verify(&on_rhai("let n = 0;", count), &["--always", "true", "--always", "false"]).run();
    shows(outcome.has_status(1), &["undecided: always true\nrefuted: always false"]);
}

#[test]
fn long_snapshots_are_told_apart_and_modules_may_come_from_libraries() {
    let program = "declare module b as asp\nnotify b on initialize [{ room(1..200). at(1). }]
        when |=b [{ at(R), room(S), S = R + 1 }] then { del b [{ at(R) }], add b [{ at(S) }] }";
    let outcome =
        verify(program, &["--eventually", "|=b [{ at(200) }]", "--module", "asp=libjzasp.so"]).run();
    shows(outcome.has_status(0), &["states: 200,"]);
}

#[test]
fn claims_that_may_mislead_get_a_warning() {
    let program = "declare module b as asp\nnotify b on initialize [{ wants(a). has(b). }]";
    let claim = ["--leads-to", "|=b [{ wants(X) }]", "|=b [{ has(X) }]"];
    verify(program, &claim).run().has_status(0).says(&["this `X` may have any value"]);
    verify(program, &["--always", "not |=asp [{ has(b) }]"]).run().says(&["asks an empty one", "mean `b`?"]);
}

#[test]
fn a_module_that_is_a_program_can_be_explored() {
    let template = jazzyk_tests::root().join("jazzyk/cli/templates/python/__NAME__.py");
    let program =
        "when not (counted tally [{ pear, N }] and query rhai [{ N == 3 }]) then count tally [{ pear }]";
    let module = format!("--module=tally={}", template.display());
    let outcome = verify(
        program,
        &[&module, "--eventually", "counted tally [{ pear, N }] and query rhai [{ N == 3 }]"],
    )
    .run();
    shows(outcome.has_status(0), &["states: 4, all explored"]);
}
