//! An agent that takes turns with its world.

use super::world::{World, agent};

const DONE: &str = r#"{"done":true}"#;

fn world(arguments: &str) -> World {
    World::of(
        agent("when each sense w [{ n(N) }] then act w [{ m(N) }]")
            .args("--set w.lockstep=true")
            .args(arguments),
    )
}

fn percepts(number: usize) -> String {
    format!(r#"{{"percepts": [["n", {number}]]}}"#)
}

fn action(number: usize) -> String {
    format!(r#"{{"act":["m",{number}]}}"#)
}

#[test]
fn each_line_of_percepts_gets_one_step_as_a_library_too() {
    for arguments in ["", "--module socket=libjzsocket.so"] {
        let mut world = world(arguments);
        for number in 0..500 {
            world.send(&percepts(number));
            world.expect(&[&action(number), DONE]);
        }
        world.send(r#"{"percepts": []}"#);
        world.expect(&[DONE]);
        world.end();
    }
}

#[test]
fn lines_sent_ahead_wait_their_turn() {
    let mut world = world("");
    world.flood((0..30_000).map(|number| percepts(number) + "\n").collect(), 1);
    for number in 0..30_000 {
        world.expect(&[&action(number), DONE]);
    }
    world.end();
}

#[test]
fn events_wait_for_percepts_and_end_gets_a_step() {
    let mut world = world("");
    world.send(r#"{"events": [["n", 1]]}"#);
    std::thread::sleep(std::time::Duration::from_millis(60));
    world.send(&percepts(2));
    world.expect(&[&action(1), &action(2), DONE]);
    world.send(r#"{"events": [["n", 3]], "end": "over"}"#);
    world.expect(&[&action(2), &action(3), DONE, ""]);
    world.hang_up().has_status(0);
}

#[test]
fn keep_going_keeps_the_turns_in_step() {
    let mut world = world("--keep-going");
    world.send("a stray line");
    world.send(&percepts(1));
    world.expect(&[&action(1), DONE]);
    world.send(r#"{"percepts": [["n", NaN]]}"#);
    world.expect(&[DONE]);
    world.send(&percepts(2));
    world.expect(&[&action(2), DONE]);
    world.hang_up().has_status(1).says(&["a stray line", "NaN", "no `end`"]);
}

#[test]
fn a_step_that_fails_ends_with_done_too() {
    let program = "act w [{ a }], when sense w [{ n(NoTerm) }] then act w [{ NoTerm }]";
    let mut world = World::of(agent(program).args("--set w.lockstep=true --keep-going"));
    for number in 0..3 {
        world.send(&percepts(number));
        world.expect(&[r#"{"act":["a"]}"#, DONE]);
    }
    world.hang_up().has_status(1);
}
