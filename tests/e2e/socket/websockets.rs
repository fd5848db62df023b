//! WebSockets, with frames as RFC 6455 lays them out. `reconnecting` has a test against Python's library.

use std::io::{Read, Write};
use std::net::TcpStream;

use jazzyk_tests::{Jazzyk, Running};

use super::listening::{ECHO, listening};
use super::world::{MOST_KIB, Port, World, agent, finalized, rest_of};

const TEXT: u8 = 1;
const BINARY: u8 = 2;
const CLOSE: u8 = 8;
const PING: u8 = 9;
const PONG: u8 = 10;

struct Client(TcpStream);

impl Client {
    /// Also gives the status of the answer.
    fn open(port: &Port, path: &str, origin: Option<&str>) -> (Client, String) {
        let mut stream = port.call();
        let origin = origin.map_or(String::new(), |origin| format!("Origin: {origin}\r\n"));
        let request = format!(
            "GET {path} HTTP/1.1\r\nHost: {port}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n{origin}\
             Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
        );
        stream.write_all(request.as_bytes()).unwrap();
        let (mut client, mut answer) = (Client(stream), Vec::new());
        while !answer.ends_with(b"\r\n\r\n") {
            answer.extend(client.bytes(1));
        }
        (client, String::from_utf8_lossy(&answer[9..12]).into())
    }

    fn bytes(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = vec![0; count];
        self.0.read_exact(&mut bytes).unwrap();
        bytes
    }

    /// With a mask of zeros.
    fn send(&mut self, kind: u8, payload: impl AsRef<[u8]>) {
        let payload = payload.as_ref();
        let size = u16::try_from(payload.len()).unwrap().to_be_bytes();
        let size: &[u8] =
            if payload.len() < 126 { &[0x80 | size[1]] } else { &[0x80 | 126, size[0], size[1]] };
        self.0.write_all(&[&[0x80 | kind], size, &[0; 4], payload].concat()).unwrap();
    }

    fn frame(&mut self) -> (u8, Vec<u8>) {
        let head = self.bytes(2);
        let size = if head[1] == 126 { self.bytes(2) } else { vec![0, head[1]] };
        (head[0] - 0x80, self.bytes(u16::from_be_bytes([size[0], size[1]]).into()))
    }

    #[track_caller]
    fn expect(&mut self, text: &str) {
        let (kind, payload) = self.frame();
        assert_eq!((kind, &*String::from_utf8_lossy(&payload)), (TEXT, text));
    }

    #[track_caller]
    fn expect_close(mut self, code: u16) {
        let (kind, payload) = self.frame();
        assert_eq!((kind, &payload[..2]), (CLOSE, &code.to_be_bytes()[..]));
    }
}

fn connected(program: &str, arguments: &str) -> (Client, Running, Port) {
    let port = Port::reserve();
    let agent = listening(program, &format!("ws://:{}", port.number)).args(arguments).spawn();
    (Client::open(&port, "/any", None).0, agent, port)
}

#[test]
fn a_message_is_an_object_or_several_lines() {
    let (mut client, agent, _port) = connected(ECHO, "");
    client.send(TEXT, "{\r\n  \"events\": [[\"a\"]]\r\n}\r\n");
    client.send(TEXT, "");
    client.send(TEXT, "\u{feff}{\n}");
    client.send(BINARY, "{\"events\": [[\"b\"]]}\n{\"events\": [[\"é\"]]}");
    client.send(TEXT, r#"{"end": "enough"}"#);
    [r#"{"act":["a"]}"#, r#"{"act":["b"]}"#, r#"{"act":["é"]}"#].iter().for_each(|text| client.expect(text));
    client.expect_close(1000);
    finalized(agent).has_status(0);
}

#[test]
fn a_close_with_no_end_is_an_error_with_its_reason() {
    let (mut client, agent, _port) = connected(ECHO, "");
    client.send(CLOSE, b"\x03\xe9the tab was closed");
    client.expect_close(1001);
    finalized(agent).has_status(1).says(&["code 1001 the tab was closed", "no `end`"]);
}

#[test]
fn a_message_past_max_line_is_refused_before_it_is_read() {
    let (mut client, agent, _port) = connected(ECHO, "--set w.max_line=19");
    client.send(TEXT, r#"{"events": [["a"]]}"#);
    client.expect(r#"{"act":["a"]}"#);
    client.0.write_all(&[&[0x80 | TEXT, 0xff], &(1u64 << 40).to_be_bytes()[..], &[0; 4]].concat()).unwrap();
    finalized(agent).has_status(1).says(&["more than 19 bytes", "max_line"]);
}

#[test]
fn answers_to_pings_do_not_pile_up() {
    let (mut client, agent, _port) = connected(ECHO, "");
    client.send(PING, "anyone?");
    assert_eq!(client.frame(), (PONG, b"anyone?".into()));
    let pings = [&[0x80 | PING, 0x80 | 125], &[0; 4 + 125][..]].concat().repeat(8000);
    // Far more than the system's buffers hold. A write fails once the agent has gone.
    let _ = (0..64).try_for_each(|_| client.0.write_all(&pings));
    drop(client);
    finalized(agent).has_status(1).says(&["does not read the answers"]);
}

#[test]
fn a_slow_reader_gets_each_action_as_one_message() {
    let filler = "é".repeat(500);
    let program = format!(r#"when each sense w [{{ n(N) }}] then act w [{{ n(N, "{filler}") }}], exit"#);
    let (mut client, agent, _port) = connected(&program, "");
    let percepts: Vec<_> = (0..4000).map(|number| format!(r#"["n",{number}]"#)).collect();
    client.send(TEXT, format!(r#"{{"percepts": [{}]}}"#, percepts.join(",")));
    for number in 0..4000 {
        client.expect(&format!(r#"{{"act":["n",{number},"{filler}"]}}"#));
        if number % 1000 == 0 {
            std::thread::sleep(std::time::Duration::from_millis(30));
        }
    }
    client.expect_close(1000);
    finalized(agent).has_status(0);
}

#[test]
fn a_world_that_takes_no_messages_has_stopped_reading() {
    let program = format!("print io [{{ . }}], act w [{{ say(\"{}\") }}]", "X".repeat(10_000));
    let (mut client, mut agent, _port) = connected(&program, "--rate max --set w.timeout=0.3");
    client.send(TEXT, "{}");
    agent.next_line();
    assert!(agent.process_status("VmHWM") < MOST_KIB);
    finalized(agent).has_status(1).says(&["stopped reading"]);
}

#[test]
fn only_the_listed_pages_and_the_right_path_are_let_in() {
    let port = Port::reserve();
    let jazzyk = listening(ECHO, &format!("ws://{port}/bot")).args("--set w.origins=http://localhost:8000");
    let agent = jazzyk.spawn();
    let listed = Some("http://localhost:8000");
    for (path, origin, status) in [
        ("/bot", Some("https://page.example"), "403"),
        ("/bot", Some("null"), "403"),
        ("/top", listed, "404"),
    ] {
        let (client, answer) = Client::open(&port, path, origin);
        assert_eq!((&*answer, &*rest_of(client.0)), (status, ""));
    }
    let (mut client, _) = Client::open(&port, "/bot", listed);
    client.send(TEXT, r#"{"events": [["a"]]}"#);
    client.expect(r#"{"act":["a"]}"#);
    Client::open(&port, "/bot", None).0.expect_close(1013);
    client.send(TEXT, r#"{"end": "enough"}"#);
    client.expect_close(1000);
    finalized(agent).has_status(0).says(&["`https://page.example`", "`origins`", "`/top`", "another world"]);
}

#[test]
fn by_default_no_page_is_let_in() {
    let (_world, _agent, port) = connected(ECHO, "");
    assert_eq!(Client::open(&port, "/", Some("http://localhost:8000")).1, "403");
    let program = r#"declare module w as socket (origins = "*") act w [{ a }]"#;
    Jazzyk::subcommand("check", program).run().has_status(2).says(&["agent.jz:1:", "one site"]);
}

#[test]
fn a_server_that_is_no_websocket_is_named_so() {
    for (answer, cause) in [("HTTP/1.1 404 Not Found\r\n\r", "HTTP 404"), ("{}", "as a WebSocket")] {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("ws://{}/a?b", listener.local_addr().unwrap());
        let mut world =
            World::accept(listener, agent(ECHO).arg(format!("--set=w.address={address}")).spawn());
        world.expect(&["GET /a?b HTTP/1.1"]);
        world.send(answer);
        finalized(world.agent).has_status(1).says(&[&address, cause]);
    }
}
