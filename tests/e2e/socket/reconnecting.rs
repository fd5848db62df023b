//! Worlds that are killed and started again.

use std::io::{BufRead, BufReader};
use std::net::{Shutdown, TcpListener};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use jazzyk_tests::{Jazzyk, Outcome, Running, Signal, root};
use rustix::process::{Pid, kill_process};

use super::world::{Port, World, agent, finalized};

/// Believes each number that it is told. At 3 it prints the world's process id and waits.
const COLLECTOR: &str =
    "declare module b as asp notify b on initialize [{ total(S) :- S = #sum { N : seen(N) }. }]
    when each sense w [{ number(N, Pid) }] then {
        add b [{ seen(N) }],
        when sense w [{ number(3, _) }] then print io [{ $Pid }] else act w [{ next }],
        when sense w [{ number(6, _) }] and believes b [{ total(S) }] then print io [{ $S }]
    }";

/// Says in each step with an event `look` what it senses, and acts on it.
const LOOKER: &str = "notify w on initialize [{ hello }]
    when sense w [{ look }] then when each sense w [{ P }] then act w [{ P }],
    when not sense w [{ connected }] and not due clock [{ told }] then {
        when each sense w [{ P }] then print io [{ stale $P }],
        act w [{ unheard }], act w [{ unheard }], start clock [{ told, 0 }], print io [{ away }]
    }";

fn counter() -> PathBuf {
    root().join("tests/e2e/socket/counter.py")
}

struct Simulator(Child);

impl Simulator {
    fn start(way: &str, port: &Port, first: u32) -> Simulator {
        // Debian's packages are for its own Python.
        let mut python = Command::new(if way.starts_with("ws") { "/usr/bin/python3" } else { "python3" });
        python.arg(counter()).arg(way).args([port.number.into(), first, 6].map(|number| number.to_string()));
        let mut simulator = Simulator(python.stdout(Stdio::piped()).spawn().unwrap());
        if way.ends_with("serve") {
            assert_eq!(simulator.next_line(), "ready\n");
        }
        simulator
    }

    fn next_line(&mut self) -> String {
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        line
    }
}

/// With SIGKILL.
impl Drop for Simulator {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn collector(way: &str, port: &Port) -> Jazzyk {
    let address = if way.starts_with("ws") { format!("ws://{port}/count?by=1") } else { port.to_string() };
    agent(COLLECTOR).args(&format!("--set w.address={address} --set w.listen={}", way.ends_with("call")))
}

/// The sum of 1 to 6, of which each world told half.
#[track_caller]
fn has_kept_its_beliefs(mut agent: Running) -> Outcome {
    assert_eq!(agent.next_line(), "21");
    finalized(agent).has_status(0).says(&["warning", "closed the connection", "is back", "counted"])
}

/// Gives the second simulator.
fn outlives_a_kill(way: &str) -> Simulator {
    let port = Port::reserve();
    let mut agent = collector(way, &port).args("--set w.reconnect=true").spawn();
    let first = Simulator::start(way, &port, 1);
    assert_eq!(agent.next_line(), first.0.id().to_string());
    drop(first);
    let second = Simulator::start(way, &port, 4);
    has_kept_its_beliefs(agent);
    second
}

fn fails_at_a_kill(way: &str) {
    let port = Port::reserve();
    let simulator = Simulator::start(way, &port, 1);
    let mut agent = collector(way, &port).spawn();
    agent.next_line();
    drop(simulator);
    finalized(agent).has_status(1).says(&[
        "agent.jz:1:",
        &port.to_string(),
        "closed the connection",
        "`reconnect`",
    ]);
}

#[test]
fn a_killed_simulator_is_a_clear_error() {
    ["serve", "call"].into_iter().for_each(fails_at_a_kill);
}

#[test]
fn with_reconnect_beliefs_outlive_a_killed_simulator() {
    outlives_a_kill("serve");
    outlives_a_kill("call");
}

#[test]
#[ignore = "needs python3-websockets: make test-all"]
fn pythons_websockets_as_a_server_and_as_a_client() {
    assert!(Command::new(root().join("tests/need")).arg("python3-websockets").status().unwrap().success());
    for way in ["ws-serve", "ws-call"] {
        fails_at_a_kill(way);
        assert_eq!(outlives_a_kill(way).next_line(), "closed with 1000\n");
    }
}

#[test]
fn a_killed_child_is_started_again() {
    let script = r#"test -e ran && first=4; touch ran; exec python3 "$COUNTER" stdio 0 ${first:-1} 6"#;
    let jazzyk = agent(COLLECTOR).env("COUNTER", counter()).arg(format!("--set=w.address=exec:{script}"));
    let mut agent = jazzyk.args("--set w.reconnect=true").spawn();
    kill_process(Pid::from_raw(agent.next_line().parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    has_kept_its_beliefs(agent).says(&["SIGKILL"]);
}

#[test]
fn a_command_that_has_never_worked_is_not_tried_again() {
    let jazzyk = agent("exit").args("--set w.reconnect=true --set w.address=exec:./mistyped");
    jazzyk.run().has_status(1).says(&["exit status: 127"]);
}

#[test]
fn while_away_nothing_is_sensed_and_actions_are_dropped() {
    let mut world = World::of(agent(LOOKER).args("--set w.reconnect=true"));
    world.send(r#"{"percepts": [["old"]], "events": [["look"]]}"#);
    world.expect(&[
        r#"{"act":["hello"]}"#,
        r#"{"act":["old"]}"#,
        r#"{"act":["connected"]}"#,
        r#"{"act":["look"]}"#,
    ]);
    world.flood(r#"{"percepts": [["cut"#.into(), 1).join().unwrap();
    world.stream.shutdown(Shutdown::Both).unwrap();
    assert_eq!(world.agent.next_line(), "away");
    let mut world = world.again();
    world.expect(&[r#"{"act":["hello"]}"#]);
    world.send(r#"{"events": [["look"]]}"#);
    world.expect(&[r#"{"act":["connected"]}"#, r#"{"act":["look"]}"#]);
    world.end().prints("away\n").says(&["in the middle of a line", "is back; 2 actions were dropped"]);
}

#[test]
fn in_lockstep_a_loss_gets_one_step_and_no_done() {
    let program = "when sense w [{ connected }] then act w [{ here }] else { act w [{ unheard }], print io [{ away }] }";
    let mut world = World::of(agent(program).args("--set w.reconnect=true --set w.lockstep=true"));
    for _ in 0..2 {
        world.send(r#"{"percepts": []}"#);
        world.expect(&[r#"{"act":["here"]}"#, r#"{"done":true}"#]);
        world.stream.shutdown(Shutdown::Both).unwrap();
        world = world.again();
    }
    world.send(r#"{"end": "enough"}"#);
    world.expect(&[r#"{"act":["here"]}"#, r#"{"done":true}"#, ""]);
    world.hang_up().has_status(0).prints("away\naway\n");
}

#[test]
fn the_first_step_waits_for_a_world_that_speaks() {
    let port = Port::reserve();
    let program = "notify io on initialize [{ ready }] when sense w [{ connected }] then exit 5 else exit 6";
    let mut agent = agent(program).args(&format!("--set w.reconnect=true --set w.address={port}")).spawn();
    agent.next_line();
    // As a proxy does whose world is not up.
    let mute = World::accept(TcpListener::bind(port.to_string()).unwrap(), agent);
    mute.stream.shutdown(Shutdown::Both).unwrap();
    let mut world = mute.again();
    world.send("{}");
    world.expect(&[""]);
    world.hang_up().has_status(5).says(&["waiting for the world at", "closed the connection"]);
}

#[test]
fn a_world_that_stops_reading_is_called_again() {
    let program = format!("when sense w [{{ talk }}] then act w [{{ say(\"{}\") }}]", "X".repeat(10_000));
    let mut world = World::of(agent(&program).args("--rate max --set w.reconnect=true --set w.timeout=0.3"));
    world.send(r#"{"percepts": [["talk"]]}"#);
    let _kept_open = world.stream.try_clone().unwrap();
    world.again().end().says(&["stopped reading", "is back"]);
}

#[test]
fn ctrl_c_ends_the_wait_for_a_world() {
    for setting in ["reconnect", "listen"] {
        let port = Port::reserve();
        let jazzyk = agent("notify io on initialize [{ ready }] exit");
        let mut agent = jazzyk.args(&format!("--set w.{setting}=true --set w.address={port}")).spawn();
        agent.next_line();
        agent.signal(Signal::INT);
        finalized(agent).has_status(130);
    }
}

#[test]
fn connected_without_reconnect_gets_a_warning() {
    let program = "declare module w as socket when sense w [{ connected }] then exit";
    Jazzyk::subcommand("check", program).run().has_status(0).says(&["warning", "reconnect = true"]);
}
