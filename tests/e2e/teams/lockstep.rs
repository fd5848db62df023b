//! Rounds in virtual time.

use super::{cast, crowd, nodes, team};

#[test]
fn a_seed_gives_one_result_on_any_number_of_threads() {
    let run = |seed: u32, threads: u32| {
        crowd(true).args(&format!("--steps 200 --seed {seed} --threads {threads}")).run().has_status(0).stdout
    };
    for seed in 0..2 {
        let alone = run(seed, 1);
        assert!(alone.lines().count() > 100);
        assert!([2, 7].iter().all(|&threads| run(seed, threads) == alone));
    }
    assert_ne!(run(0, 1), run(1, 1));
}

#[test]
fn rounds_long_enough_to_be_shared_give_that_result_too() {
    let program = "when self mail [{ node(I) }] and query rhai [{ To = rand(0..300) }] then {
        send mail [{ node(To), I }],
        when each received mail [{ From, N }] then { remove mail [{ From, N }], print io [{ $I $N }] }
    }";
    let run =
        |threads| nodes(300, program).args("--lockstep --seed 3 --steps 8 --threads").arg(threads).run();
    let alone = run("1").has_status(0).stdout;
    assert_eq!(alone.lines().count(), 7 * 300);
    run("5").prints(&alone);
}

#[test]
fn mail_arrives_in_the_next_round_and_output_is_in_the_order_of_the_file() {
    let early = "when now clock [{ T }] then print io [{ sent at $T }], send mail [{ late, hi }], exit";
    let late = "when now clock [{ T }] then
        when received mail [{ early, hi }] then { print io [{ read at $T }], exit } else print io [{ none at $T }]";
    let run = cast(&[("early", early), ("late", late)]).arg("--lockstep").run();
    run.prints("sent at 0.0\nnone at 0.0\nread at 0.02\n").has_status(0);
}

#[test]
fn time_jumps_to_the_next_timer() {
    let sleeper = |seconds: &str| {
        format!(
            "notify clock on initialize [{{ t, {seconds} }}]
             when due clock [{{ t }}] then {{ print io [{{ {seconds} }}], exit }}"
        )
    };
    let run =
        cast(&[("long", &sleeper("2000000000")), ("short", &sleeper("1000000000"))]).arg("--lockstep").run();
    run.prints("1000000000\n2000000000\n").has_status(0);
}

#[test]
fn the_file_may_set_the_tick_and_the_rounds() {
    let file = "lockstep = true\ntick = 2\nsteps = 3\n[[agent]]\nname = 'a'\nprogram = 'a.jz'";
    let run = team(file).file("a.jz", "when now clock [{ T }] then print io [{ $T }]").run();
    run.prints("0.0\n2.0\n4.0\n").then().args("team.toml --steps 1").run().prints("0.0\n");
}

#[test]
fn an_agents_chance_is_its_own_whoever_else_is_in_the_team() {
    let draws = |count| {
        let program = "when query rhai [{ N = rand(0..1000000) }] then print io [{ $N }], exit";
        nodes(count, program).args("--lockstep --seed 1").run().has_status(0).stdout
    };
    let few = draws(2);
    assert!(draws(5).starts_with(&few));
    assert_ne!(few.lines().next(), few.lines().nth(1));
}
