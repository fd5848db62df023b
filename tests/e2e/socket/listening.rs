//! Worlds that connect to the agent, and callers that are no worlds.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::unix::net::{UnixListener, UnixStream};

use jazzyk_tests::{Jazzyk, Running};

use super::world::{Port, World, agent, eventually, finalized, rest_of};

pub const ECHO: &str = "when each sense w [{ E }] then act w [{ E }]";

pub fn listening(program: &str, address: &str) -> Jazzyk {
    agent(program).args(&format!("--set w.listen=true --set w.address={address}"))
}

#[track_caller]
fn echoes(world: &mut World) {
    world.send(r#"{"events": [["e"]]}"#);
    world.expect(&[r#"{"act":["e"]}"#]);
}

fn listen(program: &str, arguments: &str) -> (Port, Running) {
    let port = Port::reserve();
    let agent = listening(program, &format!(":{}", port.number)).args(arguments).spawn();
    (port, agent)
}

#[test]
fn a_world_speaks_first_and_then_gets_the_greeting() {
    let (port, agent) = listen(&format!("notify w on initialize [{{ hello }}] {ECHO}"), "");
    let mut world = World::calling(&port, agent);
    world.send("\u{feff}\r\n {}\r");
    world.expect(&[r#"{"act":["hello"]}"#]);
    echoes(&mut world);
    world.end().says(&[&format!("waiting for a world to connect to `{port}`")]);
}

#[test]
fn only_loopback_is_listened_on() {
    let (port, _agent) = listen(ECHO, "");
    port.call();
    let tables = ["tcp", "tcp6"]
        .map(|name| std::fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default())
        .concat();
    let rows = tables.lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
    let suffix = format!(":{:04X}", port.number);
    let hosts: Vec<_> =
        rows.filter(|row| row[3] == "0A").filter_map(|row| row[1].strip_suffix(&suffix)).collect();
    assert!(
        matches!(hosts[..], ["0100007F"] | ["0100007F", "00000000000000000000000001000000"]),
        "{hosts:?}"
    );
}

#[test]
fn callers_that_are_no_worlds_neither_drive_the_agent_nor_keep_the_world_out() {
    let program =
        format!("notify w on initialize [{{ hello }}] when sense w [{{ posted }}] then exit 3, {ECHO}");
    let (port, agent) = listen(&program, "--keep-going");
    drop(port.call());
    let _silent: Vec<_> = (0..100).map(|_| port.call()).collect();
    let mut page = port.call();
    page.write_all(b"POST / HTTP/1.1\r\nContent-Type: text/plain\r\n\r\n{\"events\": [[\"posted\"]]}\n")
        .unwrap();
    assert_eq!(rest_of(page), "");
    let mut world = World::calling(&port, agent);
    world.send("{}");
    world.expect(&[r#"{"act":["hello"]}"#]);
    echoes(&mut world);
    world.end().says(&["turned away", "POST / HTTP/1.1"]);
}

#[test]
fn a_second_world_is_turned_away() {
    let (port, agent) = listen(ECHO, "");
    let mut world = World::calling(&port, agent);
    echoes(&mut world);
    let mut second = port.call();
    second.write_all(b"{\"end\": \"usurped\"}\n").unwrap();
    assert_eq!(rest_of(second), "");
    echoes(&mut world);
    world.end().says(&["another world is connected"]);
}

#[test]
fn an_address_in_use_is_an_error() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!(":{}", taken.local_addr().unwrap().port());
    listening(ECHO, &address).run().has_status(1).says(&["cannot listen on", &address, "another program"]);
}

#[test]
fn a_unix_socket_replaces_only_a_dead_one_and_is_removed() {
    let jazzyk = listening("when sense w [{ E }] then { act w [{ E }], exit }", "unix:door");
    let path = jazzyk.folder().join("door");
    drop(UnixListener::bind(&path).unwrap());
    eventually(|| UnixStream::connect(&path).err());
    let agent = jazzyk.spawn();
    let mut stream = eventually(|| UnixStream::connect(&path).ok());
    listening(ECHO, &format!("unix:{}", path.display())).run().has_status(1).says(&["another program"]);
    stream.write_all(b"{\"percepts\": [[\"a\"]]}\n").unwrap();
    let mut heard = String::new();
    stream.read_to_string(&mut heard).unwrap();
    drop(stream);
    assert_eq!(heard, "{\"act\":[\"a\"]}\n");
    assert!(!finalized(agent).has_status(0).folder().join("door").exists());

    let outcome =
        listening(ECHO, "unix:notes").file("notes", "mine").run().has_status(1).says(&["no socket"]);
    assert_eq!(std::fs::read_to_string(outcome.folder().join("notes")).unwrap(), "mine");
}
