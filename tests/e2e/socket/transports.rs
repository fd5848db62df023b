//! Unix sockets and child processes.

use std::io::{Read, Write};
use std::os::unix::net::UnixListener;
use std::time::{Duration, Instant};

use jazzyk_tests::{Jazzyk, Running, Signal};
use rustix::process::{Pid, kill_process_group};

/// An agent in a folder below the current one, with this shell script as its world.
fn with_script(script: &str, program: &str) -> Jazzyk {
    let program = format!("declare module w as socket (address = \"exec:. ./world.sh\")\n{program}");
    Jazzyk::default().file("sub/world.sh", script).file("sub/agent.jz", program).arg("sub/agent.jz")
}

/// An agent whose world has started a process that never ends by itself, and that process's id.
fn with_stubborn_world(then: &str) -> (Running, String) {
    let script = r#"trap '' TERM; sleep 600 2>&- & echo "{\"events\": [[\"pid\", $!]]}"; wait"#;
    let program = format!("when sense w [{{ pid(P) }}] then {{ print io [{{ $P }}], {then} }}");
    let mut agent = with_script(script, &program).args("--set w.linger=0.1").spawn();
    let pid = agent.next_line();
    (agent, pid)
}

#[track_caller]
fn dies(pid: &str) {
    let began = Instant::now();
    while std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z ")) {
        assert!(began.elapsed() < Duration::from_secs(30), "process {pid} is left as an orphan");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_unix_socket_lies_beside_the_program() {
    let program = r#"declare module w as socket (address = "unix:world") when sense w [{ E }] then { act w [{ E }], exit }"#;
    let jazzyk = Jazzyk::default().file("sub/agent.jz", program).arg("sub/agent.jz");
    let listener = UnixListener::bind(jazzyk.folder().join("sub/world")).unwrap();
    let world = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        stream.write_all(b"{\"percepts\": [[\"a\", 1]]}\n").unwrap();
        let mut heard = String::new();
        stream.read_to_string(&mut heard).unwrap();
        heard
    });
    jazzyk.run().has_status(0);
    assert_eq!(world.join().unwrap(), "{\"act\":[\"a\",1]}\n");
}

#[test]
fn a_child_gets_every_action_and_the_time_to_end() {
    let script = "echo '{}'; sleep 0.1; cat >&2; sleep 0.1; echo saved > result";
    let outcome = with_script(script, "act w [{ a }], act w [{ b }], exit").run().has_status(0);
    assert_eq!(outcome.stderr, "{\"act\":[\"a\"]}\n{\"act\":[\"b\"]}\n");
    assert!(outcome.folder().join("sub/result").exists());
}

#[test]
fn a_world_can_be_a_jazzyk_program() {
    let world = r#"notify io on initialize [{ {"percepts": [["ping"]]} }]
        when line io [{ L }] then { log io [{ heard $L }], print io [{ {"end": "heard"} }], exit }"#;
    let program = r#"declare module w as socket (address = "exec:$JAZZYK world.jz") when sense w [{ ping }] then act w [{ pong }]"#;
    Jazzyk::agent(program).file("world.jz", world).run().has_status(0).says(&[r#"heard {"act":["pong"]}"#]);
}

#[test]
fn a_child_that_dies_is_named_with_its_status() {
    with_script("exit 3", "exit").run().has_status(1).says(&[
        "exec:. ./world.sh",
        "no `end`",
        "exit status: 3",
    ]);
}

#[test]
fn a_child_that_closes_its_input_has_stopped_reading() {
    let jazzyk = with_script("exec <&-; echo '{}'; exec sleep 600", "act w [{ a }]");
    jazzyk.args("--set w.timeout=0.2 --set w.linger=0").run().has_status(1).says(&["stopped reading"]);
}

#[test]
fn the_terminals_ctrl_c_does_not_reach_the_child() {
    let program = "notify w on finalize [{ bye }] when sense w [{ up }] then print io [{ up }]";
    let mut agent =
        with_script(r#"echo '{"events": [["up"]]}'; read -r line; echo "$line" >&2"#, program).spawn();
    agent.next_line();
    kill_process_group(Pid::from_raw(agent.id() as i32).unwrap(), Signal::INT).unwrap();
    agent.wait().has_status(130).says(&[r#"{"act":["bye"]}"#]);
}

#[test]
fn a_child_that_will_not_end_is_stopped() {
    let (agent, pid) = with_stubborn_world("exit");
    agent.wait().has_status(0).says(&["`linger`"]);
    dies(&pid);
}

#[test]
fn a_child_gets_the_time_to_heed_sigterm() {
    let script = r#"sh -c 'trap "sleep 0.05; echo heeded >&2; exit" TERM; echo {}; sleep 600 & wait'"#;
    with_script(script, "exit").args("--set w.linger=0").run().has_status(0).says(&["heeded"]);
}

#[test]
fn a_child_does_not_outlive_an_agent_that_is_killed() {
    let (agent, pid) = with_stubborn_world("skip");
    agent.signal(Signal::KILL);
    dies(&pid);
}
