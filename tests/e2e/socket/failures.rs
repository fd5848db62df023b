//! Worlds that go wrong, and agents that are stopped.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::time::Duration;

use jazzyk_tests::{Jazzyk, Signal};

use super::world::{MOST_KIB, World, agent, finalized};

const SHOW: &str = "when each sense w [{ E }] then print io [{ $E }]";

/// The run fails for this cause, having printed `output`.
#[track_caller]
fn fails(world: World, output: &str, causes: &[&str]) {
    finalized(world.agent).has_status(1).prints(output).says(&["agent.jz:", &world.address]).says(causes);
}

fn chatterbox() -> Jazzyk {
    agent(&format!("act w [{{ say(\"{}\") }}]", "X".repeat(10_000))).args("--rate max")
}

#[test]
fn check_judges_the_address_and_connects_to_nothing() {
    let check = |settings: &str| {
        Jazzyk::subcommand("check", format!("declare module w as socket {settings} act w [{{ a }}]")).run()
    };
    check("").has_status(0);
    assert!(!check(r#"(address = "exec:touch ran")"#).has_status(0).folder().join("ran").exists());
    check(r#"(address = "localhost")"#).has_status(2).says(&["agent.jz:1:", "HOST:PORT"]);
    check(r#"(address = "wss://localhost:1")"#).has_status(2).says(&["TLS", "not supported", "tunnel"]);
    check(r#"(address = "exec:a", listen = true)"#).has_status(2).says(&["nothing to `listen` for"]);
    check("(timeout = 0)").has_status(2).says(&["`timeout` must be"]);
    agent("exit").run().has_status(1).says(&["no `address`", "--set"]);
}

#[test]
fn a_refused_connection() {
    // The calling end of a connection: a port that is ours, and does not listen.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let caller = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let address = caller.local_addr().unwrap().to_string();
    let jazzyk = agent("exit").args(&format!("--set w.address={address}"));
    jazzyk.run().has_status(1).prints("finalized\n").says(&[&address, "refused"]);
}

#[test]
fn a_close_with_no_end_even_with_keep_going() {
    for arguments in ["", "--keep-going"] {
        let mut world = World::of(agent(SHOW).args(arguments));
        world.send(r#"{"events": [["before"]]}"#);
        world.stream.shutdown(Shutdown::Both).unwrap();
        fails(world, "before\n", &["closed the connection with no `end`"]);
    }
}

#[test]
fn a_world_may_close_right_after_end() {
    let mut world = World::of(chatterbox());
    world.send("{}");
    world.line();
    world.send(r#"{"end": "bye"}"#);
    world.hang_up().has_status(0);
}

#[test]
fn a_bad_line_comes_after_what_was_before_it() {
    for (line, cause) in [("oops", "not JSON"), (r#"{"percepts": [3]}"#, "starts with its name")] {
        let mut world = World::of(agent(SHOW));
        world.send(&format!("{{\"events\": [[\"before\"]]}}\n{line}\n{{\"events\": [[\"after\"]]}}"));
        fails(world, "before\n", &[cause]);
    }
}

#[test]
fn a_line_may_have_16_mib_and_no_more() {
    let mut world = World::of(agent("when sense w [{ e(_) }] then print io [{ ok }]"));
    let line = |length: usize| format!(r#"{{"events":[["e","{}"]]}}"#, "X".repeat(length - 21));
    assert_eq!(line(30).len(), 30);
    world.send(&line(16 << 20));
    world.flood(line((16 << 20) + 1), 1);
    fails(world, "ok\n", &["too long", "16777216", "max_line"]);
}

#[test]
fn an_endless_line_fills_no_memory() {
    let world = World::of(agent(SHOW).args("--keep-going"));
    world.flood("X".repeat(1 << 20), 200).join().unwrap();
    assert!(world.agent.process_status("VmHWM") < MOST_KIB);
    world.hang_up().has_status(1).says(&["too long"]);
}

#[test]
fn a_term_may_nest_1000_deep_and_no_more() {
    let mut world = World::of(agent("when sense w [{ E }] and sense w [{ E }] then act w [{ E }]"));
    let term = |depth: usize| format!(r#"["e",{}1{}]"#, "[".repeat(depth - 1), "]".repeat(depth - 1));
    world.send(&format!(r#"{{"events": [{}]}}"#, term(1000)));
    world.expect(&[&format!(r#"{{"act":{}}}"#, term(1000))]);
    world.send(&format!(r#"{{"events": [{}]}}"#, term(1001)));
    fails(world, "", &["more than 1000 deep", "--max-nesting"]);
}

#[test]
fn a_world_that_stops_reading_even_with_keep_going() {
    for arguments in ["", "--keep-going"] {
        let mut world = World::of(chatterbox().args("--set w.timeout=0.3").args(arguments));
        world.send("{}");
        fails(world, "", &["stopped reading", "`timeout`"]);
    }
}

#[test]
fn a_world_that_does_not_take_the_last_actions() {
    let mut world = World::of(chatterbox().args("--set w.timeout=0.3 --steps 80"));
    world.send("{}");
    fails(world, "", &["stopped reading"]);
}

#[test]
fn ctrl_c_ends_an_agent_that_waits_rests_or_is_blocked() {
    for (jazzyk, first_line) in [(agent(SHOW), ""), (agent(SHOW), "{}"), (chatterbox(), "{}")] {
        let mut world = World::of(jazzyk);
        world.send(first_line);
        std::thread::sleep(Duration::from_millis(300));
        assert!(world.agent.process_status("VmHWM") < MOST_KIB);
        world.agent.signal(Signal::INT);
        let outcome = finalized(world.agent).has_status(130);
        assert!(!outcome.stderr.contains("abandoned"), "{}", outcome.stderr);
    }
}
