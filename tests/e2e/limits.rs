//! Each limit at and past its value, and chains, which have none.

use jazzyk_tests::Jazzyk;

fn nested(open: &str, core: &str, close: &str, depth: usize) -> String {
    format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
}

/// `program` nests as deep as it is told, and prints `deep`.
#[track_caller]
fn assert_nesting_limit(program: impl Fn(usize) -> String) {
    let run = |depth, flags| Jazzyk::agent(program(depth)).args("--steps 1").args(flags).run();
    run(1000, "").prints("deep\n").has_status(0);
    run(1000, "--literal").prints("deep\n").has_status(0);
    run(1001, "").says(&["agent.jz:", "1000", "--max-nesting"]).has_status(2);
    run(200_000, "").says(&["--max-nesting"]).has_status(2);
    run(5000, "--max-nesting 5000").prints("deep\n").has_status(0);
}

const DEEP: &str = "print io [{ deep }]";

#[test]
fn blocks_nest_to_the_limit() {
    assert_nesting_limit(|depth| nested("{ skip, ", DEEP, " }", depth));
}

#[test]
fn rules_nest_to_the_limit() {
    assert_nesting_limit(|depth| nested("when true then ", DEEP, "", depth));
}

#[test]
fn queries_nest_to_the_limit() {
    assert_nesting_limit(|depth| format!("when {} then {DEEP}", nested("(true and ", "true", ")", depth)));
}

#[test]
fn macro_calls_nest_to_the_limit() {
    assert_nesting_limit(|depth| format!("define(`SAME', `$1'){}", nested("SAME(", DEEP, ")", depth)));
}

#[test]
fn values_nest_to_the_limit() {
    let run = |depth: usize| {
        let build = format!("let v = 1; for i in 0..{depth} {{ v = [take(v)] }}");
        Jazzyk::agent(format!(
            "update rhai [{{ {build} }}], when query rhai [{{ V = v }}] then print io [{{ $V }}], exit"
        ))
        .run()
    };
    run(1000).prints(&format!("{}\n", nested("(", "1", ",)", 1000))).has_status(0);
    run(1001).says(&["agent.jz:1:", "1000", "--max-nesting"]).has_status(1);
}

#[test]
fn chains_are_not_nesting() {
    const LONG: usize = 100_000;
    for program in [
        format!("{}{DEEP}", "when false then exit 9 ;\n".repeat(LONG)),
        format!("{}{DEEP}", "skip,\n".repeat(LONG)),
        format!("when {}true then {DEEP}", "true and\n".repeat(LONG)),
        format!("when {}true then {DEEP}", "false or\n".repeat(LONG)),
        format!("{}{DEEP}", "when false then exit 9 else\n".repeat(LONG)),
        format!("define(`DOWN', `ifelse($1, 0, `{DEEP}', `DOWN(decr($1))')')DOWN({LONG})"),
    ] {
        Jazzyk::agent(program).args("--steps 1").run().prints("deep\n").has_status(0);
    }
}

#[test]
fn source_may_be_as_large_as_the_limit() {
    let run =
        |bytes: usize, flags| Jazzyk::agent(format!("exit 5{}", " ".repeat(bytes - 6))).args(flags).run();
    run(64 << 20, "").has_status(5);
    run((64 << 20) + 1, "").says(&["64 MiB", "--max-source"]).has_status(2);
    run(1 << 20, "--max-source 1").has_status(5);
    run((1 << 20) + 1, "--max-source 1").says(&["1 MiB", "--max-source"]).has_status(2);
}

#[test]
fn endless_input_is_refused() {
    Jazzyk::default().args("/dev/zero --max-source 1").run().says(&["--max-source"]).has_status(2);
    Jazzyk::agent("include(`/dev/zero')").args("--max-source 1").run().says(&["--max-source"]).has_status(2);
    Jazzyk::agent("include(`agent.jz') skip").run().says(&["agent.jz:1:"]).has_status(2);
}

#[test]
fn macro_expansion_has_a_time_limit() {
    for program in ["define(`AGAIN', `AGAIN')AGAIN", "esyscmd(`exec sleep 60')"] {
        let outcome = Jazzyk::agent(program).args("--max-macro-time 0.2 --allow-shell").run();
        outcome.says(&["agent.jz:1:", "0.2 s", "--max-macro-time"]).has_status(2);
    }
}

#[test]
fn a_query_may_have_as_many_answers_as_the_limit() {
    let program =
        "notify asp on initialize [{ n(1..10). }] when |=asp [{ n(A) }] and |=asp [{ n(B) }] then exit 5";
    Jazzyk::agent(program).args("--max-answers 100").run().has_status(5);
    Jazzyk::agent(program)
        .args("--max-answers 99")
        .run()
        .says(&["agent.jz:1:42", "99", "--max-answers"])
        .has_status(1);
}
