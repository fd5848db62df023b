//! Traces, recordings, checkpoints, edits and the debugger, for a team.

use std::fs;

use jazzyk_tests::{Jazzyk, Signal, root};
use serde_json::Value;

use super::{crowd, nodes, sorted, team};

#[test]
fn the_trace_says_whose_step_it_is() {
    let run = nodes(2, "print io [{ hi }], exit").args("--lockstep --trace").run().has_status(0);
    let run = run.says(&["node(0)", "node(1)", "node.jz:1"]).then().args("team.toml --trace=t.jsonl").run();
    let trace = fs::read_to_string(run.folder().join("t.jsonl")).unwrap();
    let events = trace.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let agents: String =
        events.filter(|it| it["event"] == "update").map(|it| format!("{}\n", it["agent"])).collect();
    assert_eq!(sorted(&agents), ["\"node(0)\"", "\"node(1)\""]);
}

#[test]
fn a_team_replays_byte_for_byte_in_lockstep_and_out_of_it() {
    for (is_lockstep, steps) in [(true, 60), (false, 10)] {
        let run = crowd(is_lockstep).args(&format!("--threads 4 --steps {steps} --record run.jzr")).run();
        let (printed, run) = (run.stdout.clone(), run.has_status(0));
        assert!(printed.lines().count() > 7);
        ["team.toml", "gossip.jz"].iter().for_each(|name| fs::remove_file(run.folder().join(name)).unwrap());
        let replay = run.then().args("replay run.jzr").run().prints(&printed).has_status(0);
        let own: String =
            printed.split_inclusive('\n').filter(|line| line.starts_with("gossip(3)")).collect();
        replay.then().args("replay run.jzr --agent gossip(3)").run().prints(&own).has_status(0);
    }
}

#[test]
fn errors_and_restarts_replay() {
    let program =
        "when query rhai [{ N = rand(0..1000000) }] then print io [{ $N }], update rhai [{ throw 1 }]";
    let file = "[[agent]]\nname = 'a'\nprogram = 'a.jz'\nrestart = 1";
    let run = team(file).file("a.jz", program).args("--seed 1 --record run.jzr").run().has_status(1);
    let printed = run.stdout.clone();
    let (first, second) = printed.split_once('\n').unwrap();
    assert_ne!(first, second.trim());
    let replay = run.then().args("replay run.jzr").run().prints(&printed).has_status(1);
    replay.then().args("replay run.jzr --agent a --restart 1").run().prints(second).has_status(1);
}

#[test]
fn a_team_that_runs_in_parts_prints_what_an_unbroken_one_does() {
    let whole = crowd(true).args("--seed 5 --steps 120").run().has_status(0).stdout;
    let mut part = crowd(true).args("--seed 5 --steps 1 --checkpoint minds").run().has_status(0);
    let mut printed = part.stdout.clone();
    for last in [2, 31, 32, 77, 120] {
        let flags = format!("team.toml --resume minds --checkpoint minds --steps {last}");
        part = part.then().args(&flags).run().has_status(0);
        printed += &part.stdout;
    }
    assert_eq!(printed, whole);
}

#[test]
fn kills_lose_no_mail_out_of_lockstep() {
    // One token goes round, so a lost letter ends the run early, and a repeated one ends it twice.
    let program = "notify rhai on initialize [{ let started = false; }]
        when self mail [{ node(I) }] and query rhai [{ Next = (I + 1) % 5 }] then {
            when query rhai [{ I == 0 && !started }] then { update rhai [{ started = true }], send mail [{ node(1), 0 }] } ;
            when oldest mail [{ From, N }] and query rhai [{ More = N + 1 }] then {
                remove mail [{ From, N }],
                when query rhai [{ N % 500 == 0 }] then print io [{ lap }],
                when query rhai [{ N < LAST }] then send mail [{ node(Next), More }] else print io [{ end }]
            }
        }";
    let flags = "team.toml --resume minds --checkpoint minds --checkpoint-every 0.002 --threads 3";
    let mut outcome = nodes(5, program).args("-D LAST=1e99 --steps 0 --checkpoint minds").run().has_status(0);
    for _ in 0..6 {
        let mut running = outcome.then().args(flags).args("-D LAST=1e99").spawn();
        (0..5).for_each(|_| _ = running.next_line());
        outcome = running.kill();
    }
    let end = outcome.then().args(flags).args("-D LAST=0").run().has_status(0);
    assert_eq!(end.stdout.matches("end").count(), 1, "{end:?}");
}

#[test]
fn one_agents_files_and_a_teams_are_told_apart() {
    let run = nodes(1, "exit").args("--checkpoint team.jzc --record team.jzr").run().has_status(0);
    let run = run.then().args("node.jz --resume team.jzc").run().has_status(2).says(&["team"]);
    let run = run.then().args("debug team.jzr").run().has_status(2).says(&["--agent NAME"]);
    let run = run.then().args("node.jz --checkpoint one.jzc").run().has_status(0);
    run.then().args("team.toml --resume one.jzc").run().has_status(2).says(&["one.jzc"]);
}

#[test]
fn an_edit_takes_hold_in_all_that_run_the_program() {
    let counter = |word: &str| {
        format!(
            "notify rhai on initialize [{{ let n = 0; }}] update rhai [{{ n += 1 }}],
             when query rhai [{{ N = n }}] then print io [{{ {word} $N }}]"
        )
    };
    for flags in ["", "--lockstep"] {
        let mut running = nodes(3, &counter("old")).args("--watch --rate 200").args(flags).spawn();
        (0..20).for_each(|_| _ = running.next_line());
        fs::write(running.folder().join("node.jz"), counter("new")).unwrap();
        let first =
            std::iter::repeat_with(|| running.next_line()).find(|line| line.starts_with("new")).unwrap();
        assert_ne!(first, "new 1");
        running.await_error(|said| said.contains("takes over in 3 of 3 agents"));
        running.signal(Signal::INT);
        running.wait().has_status(130);
    }
}

#[test]
fn the_debugger_follows_one_agent_live_as_in_a_recording() {
    let session = "step 12\nshow memory\nback 5\nshow memory\nquit\n";
    let run = crowd(true).args("--seed 2 --steps 60 --record run.jzr").run().has_status(0);
    let recorded = run.then().args("debug run.jzr --agent gossip(2)").input(session).run().has_status(0);
    let states =
        |text: &str| text.lines().filter(|line| line.contains("sum = ")).collect::<Vec<_>>().join("\n");
    let expected = states(&recorded.stdout);
    assert_eq!(expected.lines().count(), 2, "{recorded:?}");
    let live = recorded.then().args("debug team.toml --seed 2 --agent gossip(2)").input(session).run();
    assert_eq!(states(&live.has_status(0).stdout), expected);
}

#[test]
fn the_files_of_format_1_open() {
    let kept = root().join("tests/stored/format-1");
    let expected = |name: &str| fs::read_to_string(kept.join(name)).unwrap();
    Jazzyk::default()
        .arg("replay")
        .arg(kept.join("team.jzr"))
        .run()
        .prints(&expected("team.out"))
        .has_status(0);
    let resumed = crowd(true).args("--steps 60 --resume").arg(kept.join("team.jzc")).run();
    resumed.prints(&expected("team-resumed.out")).has_status(0);
}
