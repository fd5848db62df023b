//! The `clock` module.

use std::time::Duration;

use jazzyk_tests::{Jazzyk, Signal};

#[test]
fn a_timer_is_never_early() {
    let program = "notify clock on initialize [{ tea, 0.1 }]
        when due clock [{ tea }] and now clock [{ T }] then { print io [{ $T }], exit }";
    let seconds: f64 = Jazzyk::agent(program).run().has_status(0).stdout.trim().parse().unwrap();
    assert!(seconds >= 0.1, "due after {seconds} s");
}

#[test]
fn a_timer_in_the_far_future_lets_the_agent_sleep() {
    let program = "notify clock on initialize [{ never, 1e308 }] notify io on initialize [{ ready }]
        when due clock [{ _ }] then exit 3";
    let mut agent = Jazzyk::agent(program).spawn();
    agent.next_line();
    std::thread::sleep(Duration::from_millis(50));
    agent.signal(Signal::INT);
    agent.wait().has_status(130);
}

#[test]
fn chance_has_its_probability_and_follows_the_seed() {
    let program = "when chance clock [{ 0.3 }] then print io [{ y }] else print io [{ n }]";
    let run = |seed| Jazzyk::agent(program).args("--steps 10000 --seed").arg(seed).run().has_status(0).stdout;
    let picks = run("1");
    assert!((2800..3200).contains(&picks.matches('y').count()));
    assert!(picks == run("1") && picks != run("2"));
}

/// Were the cost to grow with them, this would take hours.
#[test]
fn idle_timers_are_not_looked_at() {
    let program = "when line io [{ L }] then {
        start clock [{ idle(L, 1), 1000 }], start clock [{ idle(other, L), 1000 }], cancel clock [{ idle(other, _) }],
        when due clock [{ _ }] then exit 3,
        when line io [{ \"99999\" }] then exit,
        next io [{ }]
    }";
    let input: String = (0..100_000).map(|number| format!("{number}\n")).collect();
    Jazzyk::agent(program).input(input).run().has_status(0);
}
