//! The debugger, the JSON trace and the profile.

use std::fs;

use jazzyk_tests::{Jazzyk, Outcome, Signal, root};
use serde_json::{Value, json};

use crate::replay::RESTLESS;

const GATHERER: &str = "declare module b as asp
notify b on initialize [{ item(gem; key; rock). heavy(rock). }]
notify rhai on initialize [{ let trips = 0; }]
first {
    when |=b [{ item(X) }] and not |=b [{ hold(X) }] and not |=b [{ heavy(X) }] then {
        add b [{ hold(X) }],
        update rhai [{ trips += 1 }],
        when query rhai [{ trips == 2 }] then
            print io [{ both }]
        else
            print io [{ got $X }]
    } ;
    exit 3
}
";

const COUNTER: &str = "notify rhai on initialize [{ let n = 0; let odd = 0; }]
update rhai [{ n += 1 }],
{ update rhai [{ odd += 1 }] ;
  update rhai [{ odd *= 3; odd %= 1001 }] },
when query rhai [{ n % 40000 == 0 }] then print io [{ lap }]
";

fn debug(program: &str, commands: &str) -> Outcome {
    Jazzyk::subcommand("debug", program)
        .args("--seed 1")
        .input(commands.replace("; ", "\n"))
        .run()
        .has_status(0)
}

/// What each command gave.
fn replies(outcome: &Outcome) -> Vec<String> {
    let mut replies: Vec<String> = Vec::new();
    for line in outcome.stdout.lines() {
        if line.starts_with('(') {
            replies.push(String::new());
        } else if let Some(reply) = replies.last_mut() {
            *reply += &format!("{}{line}", if reply.is_empty() { "" } else { "\n" });
        }
    }
    replies
}

#[test]
fn a_session_reads_well() {
    let commands = "step; why; why not 9; why not 13; show; ask |=b [{ item(X), not hold(X) }]; trace; list; \
                    break 9; continue; why not 11; continue; why not 6; why 11; step; reverse; back 9; quit";
    let outcome = debug(GATHERER, commands);
    assert_eq!(outcome.stderr, "");
    insta::assert_snapshot!(outcome.stdout);
}

#[test]
fn mistakes_are_explained_and_the_session_goes_on() {
    let commands = "why; stpe; step x; why not; break 1; break 99; break lost.jz:3; delete 4; show c; ask |=b [{ p( }]; \
                    ask |=c [{ p }]; ask add b [{ p }]; ask true then skip; ask query urbi [{ 1 }]; step; ask true";
    let outcome = debug(GATHERER, commands);
    assert_eq!(replies(&outcome).last().unwrap(), "yes");
    insta::assert_snapshot!(outcome.stderr);
}

#[test]
fn why_not_tells_each_way_of_losing() {
    let why_not =
        |program: &str, line: u32| replies(&debug(program, &format!("step; why not {line}"))).pop().unwrap();
    let either = "print io [{ a }] ;\nprint io [{ b }]";
    let mut fates =
        [why_not(either, 1), why_not(either, 2)].map(|reply| reply.lines().last().unwrap().trim().to_owned());
    fates.sort();
    assert_eq!(fates, ["did run", "was enabled, and passed over: its choice picked another alternative"]);

    let facts = "notify asp on initialize [{ p(1; 2). q(2). }] ";
    let answers =
        format!("{facts}when |=asp [{{ p(X) }}] then when |=asp [{{ q(X) }}] then\nskip else\nskip");
    assert!((why_not(&answers, 2) + &why_not(&answers, 3)).contains("another answer was picked"));
    assert!(why_not("exit,\nskip", 2).contains("the step ended before it got there"));
    // The guard held when the step began, but not when its turn came.
    let late = why_not(&format!("{facts}del asp [{{ q(2) }}],\nwhen |=asp [{{ q(2) }}] then skip"), 2);
    assert!(late.contains("|=asp [{ q(2) }] has no answer"), "{late}");
    let unpicked = why_not(
        "notify rhai on initialize [{ let x = 0; }] first { skip ; update rhai [{ x = 1 }],\nwhen query rhai [{ x == 1 }] then skip }",
        2,
    );
    assert!(
        unpicked.contains("was passed over: a pick went another way before its guard was due"),
        "{unpicked}"
    );
    let broken = why_not(
        "notify rhai on initialize [{ let x = 0; }] first { when query rhai [{ 1 / x }] then skip ;\nskip }",
        2,
    );
    assert!(broken.contains("the step ended before it got there"), "{broken}");
    // A sieve kept this one from being asked.
    let rules: String = (0..9)
        .map(|n| format!("when query rhai [{{ n == {n} }}] then update rhai [{{ n = 7 }}] ;\n"))
        .collect();
    let sifted = why_not(&format!("notify rhai on initialize [{{ let n = 0; }}] {rules}"), 8);
    assert!(sifted.contains("query rhai [{ n == 7 }] has no answer"), "{sifted}");
}

#[test]
fn a_state_is_the_same_however_it_is_reached() {
    let ask = "ask query rhai [{ N = n; O = odd }]".replace("; ", ";");
    let commands = format!("goto 70000; {ask}; goto 90000; back 20000; {ask}; goto 3; step 69997; {ask}");
    let replies = replies(&debug(COUNTER, &commands));
    assert!(replies[1].starts_with("N = 70000, O = "), "{replies:?}");
    assert_eq!([&replies[4], &replies[7]], [&replies[1]; 2]);
}

#[test]
fn breakpoints_stop_moves_in_both_directions() {
    let commands = "break 5; continue; continue; break query rhai [{ n > 60000 }]; reverse; reverse; reverse; continue; \
                    delete 1; continue; step 30000; why 5";
    let outcome = debug(COUNTER, commands);
    let stops: Vec<_> = outcome
        .stdout
        .lines()
        .filter(|line| line.contains("step ") && !line.starts_with('('))
        .skip(1)
        .collect();
    let wanted = [
        "step 40000",
        "step 80000",
        "step 60001",
        "step 40000",
        "before step 1",
        "step 40000",
        "step 60001",
        "step 90001",
        "in step 80000:",
    ];
    assert_eq!(stops, wanted);
}

#[test]
fn debugging_does_not_change_a_run() {
    let courier = root().join("agents/courier/courier.jz");
    let plain = Jazzyk::default().arg(&courier).args("--seed 4").run().stdout;
    let commands = "step 20\nask |=goals [{ task(T) }]\nwhy\nwhy not 41\nback 7\nshow\ngoto 20\nbreak |=beliefs [{ false }]\ncontinue";
    let session =
        Jazzyk::default().arg("debug").arg(&courier).args("--seed 4 --record run.jzr").input(commands).run();
    assert!(
        session.stdout.contains("T = ") && session.stdout.contains("exited with status 0"),
        "{session:?}"
    );
    session.then().args("replay run.jzr").run().prints(&plain).has_status(0);
}

#[test]
fn any_query_can_be_asked_of_a_recorded_world() {
    let program = r#"declare module body as socket (address = "exec:sh world.sh", lockstep = true)  skip"#;
    let world = r#"for n in 1 2 3; do echo "{\"percepts\": [[\"see\", $n]]}"; read done; done; echo '{"end": "bye"}'; cat >/dev/null"#;
    let run = Jazzyk::agent(program).file("world.sh", world).args("--record run.jzr").run().has_status(0);
    fs::remove_file(run.folder().join("world.sh")).unwrap();
    let commands =
        "goto 3\nask sense body [{ see(X) }]\nback 2\nask sense body [{ see(X) }]\nshow body\ncontinue";
    let replies = replies(&run.then().args("debug run.jzr").input(commands).run().has_status(0));
    assert_eq!([&replies[1], &replies[3]], ["X = 3", "X = 1"]);
    assert!(
        replies[4].contains("see(1)") && replies[5].ends_with("`body` ended the run: bye"),
        "{replies:?}"
    );
}

#[test]
fn a_live_agent_has_its_own_input_and_its_timers() {
    let jazzyk = Jazzyk::subcommand("debug", RESTLESS).file("lines", "one\ntwo\n").args("--input lines");
    let outcome = jazzyk.input("step\nback\nstep\ncontinue\nback 3\ncontinue").run().has_status(0);
    let replies = replies(&outcome);
    assert_eq!(replies[0], replies[2]);
    assert!(outcome.stdout.contains("read two") && replies[3].ends_with("status 4"), "{outcome:?}");
    assert!(replies[5].ends_with("status 4\nticks: 6"), "{outcome:?}");
}

#[test]
fn a_script_can_be_asked_anything_in_the_present_and_says_so_of_the_past() {
    let program = "notify python on initialize [{ n = 0 }]\nwhen query python [{ n < 9 }] then update python [{ n += 1 }]";
    let outcome = debug(
        program,
        "step 3; ask query python [{ N = n }]; back; why; ask query python [{ N = n }]; step 2; show",
    );
    let replies = replies(&outcome);
    assert_eq!(replies[1], "N = 3");
    assert!(replies[3].contains("held") && replies[6].contains("n = 4"), "{replies:?}");
    outcome.says(&["a replay leaves `python` out"]);
    let outcome = debug(program, "break query python [{ n == 4 }]; step 3; back 2; continue");
    assert!(self::replies(&outcome)[3].contains("step 4") && outcome.stderr.is_empty(), "{outcome:?}");
}

#[test]
fn the_step_that_failed_can_be_looked_into() {
    let program =
        "notify rhai on initialize [{ let n = 3; }]\nupdate rhai [{ n -= 1 }], update rhai [{ 6 / n }]";
    let outcome = debug(program, "continue; back; ask query rhai [{ N = n }]").says(&["at step 3"]);
    let replies = replies(&outcome);
    assert!(replies[0].ends_with("the run ended with an error"));
    assert_eq!(replies[2], "N = 1");
}

#[test]
fn ctrl_c_pauses_a_move() {
    for program in [
        "print io [{ busy }], when true then start clock [{ t, 999 }]",
        "when not due clock [{ t }] then { print io [{ busy }], start clock [{ t, 0 }], start clock [{ u, 999 }] }",
    ] {
        let mut running = Jazzyk::subcommand("debug", program).interactive().spawn();
        running.type_in("continue\n");
        while running.next_line().trim() != "busy" {}
        running.signal(Signal::INT);
        running.type_in("ask true\n");
        running.close_input();
        assert!(running.wait().has_status(0).stdout.ends_with("ask true\nyes\n"));
    }
}

#[test]
fn the_json_trace_has_every_query_and_update_with_its_values() {
    let program = "define(`SAY', `print io [{ $$1 }]')notify asp on initialize [{ p(at(1), \"a\\\"b\"). }]
when |=asp [{ p(X, Y) }] then { SAY(Y), update rhai [{ throw 1 }] }";
    let run = Jazzyk::agent(program).args("--seed 3 --trace=trace.jsonl").run().has_status(1);
    let text = fs::read_to_string(run.folder().join("trace.jsonl")).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let lines: Vec<_> = lines.into_iter().filter(|line| line["event"] != "note").collect();
    let events: Vec<_> = lines.iter().map(|line| line["event"].as_str().unwrap()).collect();
    assert_eq!(
        events,
        ["start", "initialize", "update", "step", "query", "update", "update", "error", "finalize"]
    );
    assert_eq!(lines[0], json!({"event": "start", "step": 0, "seed": 3, "version": 1}));
    assert_eq!(lines[4]["answers"], json!([{"X": {"term": "at", "args": [1]}, "Y": "a\"b"}]));
    assert_eq!(
        (&lines[5]["inputs"], &lines[5]["module"], &lines[5]["step"]),
        (&json!({"Y": "a\"b"}), &json!("io"), &json!(1))
    );
    assert_eq!(
        (&lines[5]["at"]["line"], &lines[5]["from"]),
        (&json!(1), &json!([{"file": "agent.jz", "line": 2, "column": 33}]))
    );
}

#[test]
fn the_profile_counts_each_lines_calls() {
    let run = Jazzyk::agent(COUNTER)
        .args("--steps 1000 --profile")
        .run()
        .has_status(0)
        .says(&["steps: 1000; median"]);
    let counts = |line: u32| {
        let row = run.stderr.lines().find(|row| row.contains(&format!("agent.jz:{line}:"))).unwrap();
        row.split_whitespace().skip(2).take(3).map(|count| count.parse().unwrap()).collect::<Vec<u32>>()
    };
    assert_eq!((counts(2), counts(5)), (vec![0, 0, 1000], vec![1000, 0, 0]));
    assert_eq!(counts(3)[2] + counts(4)[2], 1000);
}
