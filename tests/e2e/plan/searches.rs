//! Long searches, their limits, their snapshots, and outside planners.

use jazzyk_tests::{Jazzyk, root};

use super::{HOUSE, OBEY, ROOMS, SWITCHES, agent, all_on};

/// Prints how many steps it has had when planning ends.
const COUNT: &str = "notify rhai on initialize [{ let steps = 0; }]
    update rhai [{ steps += 1 }],
    when not status plan [{ planning }] and status plan [{ S }] and query rhai [{ N = steps }]
    then { print io [{ $S after $N }], exit }";

fn outside(command: &str) -> Jazzyk {
    agent(ROOMS, HOUSE, "", OBEY).arg("--set").arg(format!("plan.planner={command}"))
}

#[test]
fn a_long_search_goes_on_across_steps_and_ends_at_the_same_step_when_replayed_or_resumed() {
    let searcher = || agent(SWITCHES, &all_on(9, "even"), ", slice = 10000", COUNT);
    let whole = searcher().args("--record run.jzr").run().has_status(0);
    let (story, steps) = (whole.stdout.clone(), whole.stdout.strip_prefix("impossible after ").unwrap());
    assert!(steps.trim().parse::<u32>().unwrap() > 50, "{story}");
    whole.then().args("replay run.jzr").run().has_status(0).prints(&story);
    let half = searcher().args("--steps 30 --checkpoint mind.jzc").run().has_status(0).prints("");
    half.then().args("agent.jz --resume mind.jzc").run().has_status(0).prints(&story);
}

#[test]
fn a_proof_on_old_facts_is_not_believed() {
    let program = "when status plan [{ planning }] and holds plan [{ object(s8) }] then del plan [{ object(s8), object(s7), object(s6) }],
        when not status plan [{ planning }] and status plan [{ S }] then { print io [{ $S }], exit }";
    agent(SWITCHES, &all_on(9, "even"), ", slice = 5000", program).run().has_status(0).prints("ready\n");
}

#[test]
fn limits_make_it_give_up() {
    let hard = |settings| agent(SWITCHES, &all_on(40, "odd"), settings, OBEY).run().has_status(0);
    hard(", max_time = 0.01").prints("gave_up(time)\n");
    hard(", max_memory = 1").prints("gave_up(memory)\n").says(&["warning", "`max_memory`"]);
}

#[test]
fn an_outside_planner_does_the_search_and_a_replay_does_without_it() {
    let command = r#"$JAZZYK plan "$DOMAIN" "$PROBLEM" > "$PLAN" && echo ran >> "$HERE/runs""#;
    let recorded = outside(command).args("--record run.jzr").run().has_status(0);
    let story = recorded.stdout.clone();
    assert!(story.ends_with("pick_up(brass,back_room)\nachieved\n"), "{story}");
    let replayed = recorded.then().args("replay run.jzr").run().has_status(0).prints(&story);
    assert_eq!(std::fs::read_to_string(replayed.folder().join("runs")).unwrap(), "ran\n");
}

#[test]
fn an_outside_planner_is_not_taken_on_trust() {
    outside("exit 11").run().has_status(0).prints("impossible\n");
    outside("echo out of luck; exit 12")
        .run()
        .prints("gave_up(planner)\n")
        .says(&["status 12", "out of luck"]);
    outside("sleep 100").args("--set plan.max_time=0.02").run().has_status(0).prints("gave_up(time)\n");
    outside("./no-such-planner").run().has_status(1).says(&["cannot start the planner", "$HERE"]);
    outside("echo '(a0-go o1-den o0-hall)' > $PLAN").run().has_status(1).says(&["do not lead to the goal"]);
    outside("echo '(fly away)' > $PLAN").run().has_status(1).says(&["`(fly away)` is no action"]);
}

#[test]
#[ignore = "needs Fast Downward: make test-all"]
fn fast_downward_plans_for_the_avatars_layers() {
    let tools = root().join("target/tools/planners");
    let driver = tools.join("up_fast_downward/downward/fast-downward.py");
    let command =
        format!("python3 '{}' --alias lama-first --plan-file $PLAN $DOMAIN $PROBLEM", driver.display());
    for (flags, status, ending) in [("-D CALM", 0, "achieved"), ("-D CALM -D LOCKED", 1, "impossible")] {
        let avatar = Jazzyk::default().arg(root().join("agents/avatar/avatar.jz")).env("PYTHONPATH", &tools);
        let outcome =
            avatar.args(flags).arg(format!("--set=plan.planner={command}")).run().has_status(status);
        assert!(
            outcome.stdout.contains(&format!("ended(goal,{ending})")) && outcome.stderr.is_empty(),
            "{outcome:?}"
        );
    }
}
