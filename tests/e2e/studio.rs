//! The studio's server, asked as its page asks it. `jazzyk/studio/page/tests` drives the page itself.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use jazzyk_tests::{Jazzyk, Running, Signal};
use serde_json::{Value, json};

const COUNTER: &str = "declare module m as rhai
notify m on initialize [{ let n = 0; }]
// Even, then odd.
when query m [{ N = n; N % 2 == 0 }] then update m [{ n = N + 1 }] ;
when query m [{ n % 2 == 1 }] then update m [{ n += 1 }]
";

struct Studio {
    running: Running,
    host: String,
    token: String,
}

impl Studio {
    fn start(jazzyk: Jazzyk) -> Studio {
        let mut running = jazzyk.spawn();
        let url = running.next_line();
        let (host, token) = url.trim().strip_prefix("http://").unwrap().split_once('/').unwrap();
        assert!(host.starts_with("127.0.0.1:"), "{url}");
        Studio { host: host.into(), token: token.trim_end_matches('/').into(), running }
    }

    fn of(program: &str) -> Studio {
        Studio::start(Jazzyk::subcommand("studio", program))
    }

    /// Gives the status and the body.
    fn send(&self, start: &str, headers: &str, body: &str) -> (u16, String) {
        let (mut stream, mut answer) = (TcpStream::connect(&self.host).unwrap(), String::new());
        let rest =
            format!("Content-Type: application/json\r\nContent-Length: {}\r\nConnection: close", body.len());
        stream
            .write_all(format!("{start} HTTP/1.1\r\n{headers}\r\n{rest}\r\n\r\n{body}").as_bytes())
            .unwrap();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    fn ask(&self, request: Value) -> Value {
        let headers = format!("Host: {0}\r\nOrigin: http://{0}", self.host);
        let (status, body) = self.send(&format!("POST /{}/api", self.token), &headers, &request.to_string());
        assert_eq!(status, 200, "{body}");
        serde_json::from_str(&body).unwrap()
    }

    #[track_caller]
    fn order(&self, request: Value) -> Value {
        let answer = self.ask(request);
        assert!(answer["refused"].is_null(), "{answer}");
        answer
    }

    /// The first project that is as wanted.
    #[track_caller]
    fn until(&self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut seen = json!(0);
        loop {
            let mut frame = self.ask(json!({ "do": "frame", "after": seen }));
            if is_wanted(&frame["project"]) {
                return frame["project"].take();
            }
            assert_ne!(frame["version"], seen, "nothing more happens after {frame}");
            seen = frame["version"].take();
        }
    }

    /// Runs at full speed to this step at least, and goes back to it.
    fn go_to(&self, step: u64) -> Value {
        self.order(json!({ "do": "speed" }));
        self.order(json!({ "do": "play" }));
        self.until(|project| project["moment"]["last"].as_u64() >= Some(step));
        self.order(json!({ "do": "goto", "step": step }));
        self.until(|_| true)["moment"].take()
    }

    fn edit(&self, file: &str, text: &str) {
        let revision = self.order(json!({ "do": "read", "file": file }))["revision"].take();
        self.order(json!({ "do": "edit", "file": file, "revision": revision, "text": text }));
    }
}

#[test]
fn only_its_own_page_is_served() {
    let studio = Studio::of(COUNTER);
    let Studio { host, token, .. } = &studio;
    let (page, api, own) = (format!("GET /{token}/"), format!("POST /{token}/api"), format!("Host: {host}"));
    assert_eq!(studio.send(&page, &own, "").0, 200);
    let port = host.split_once(':').unwrap().1;
    for (start, headers) in [
        ("GET /", own.clone()),
        (&format!("GET /{}/", &token[1..]), own.clone()),
        (&format!("GET /{}/", "0".repeat(token.len())), own.clone()),
        (&page, format!("Host: rebound.example:{port}")),
        (&api, own.clone()),
        (&api, format!("{own}\r\nOrigin: http://other.example")),
        (&api, format!("{own}\r\nOrigin: http://127.0.0.1:1")),
        (&api, format!("{own}\r\nOrigin: null")),
    ] {
        assert_eq!(studio.send(start, &headers, r#"{"do":"close"}"#).0, 403, "{start} {headers}");
    }
    assert!(studio.until(|_| true).is_object(), "a refused request was carried out");
}

#[test]
fn no_file_outside_the_folder_is_served() {
    let jazzyk = Jazzyk::default()
        .file("secret.jz", "skip // secret")
        .file("open/agent.jz", "include(`../secret.jz')");
    let secret = jazzyk.folder().join("secret.jz");
    std::os::unix::fs::symlink(&secret, jazzyk.folder().join("open/link.jz")).unwrap();
    let studio = Studio::start(jazzyk.args("studio open/agent.jz"));
    for file in ["../secret.jz", secret.to_str().unwrap(), "link.jz", "<macros>/../../secret.jz"] {
        for verb in ["read", "edit", "revert"] {
            let answer = studio.ask(json!({ "do": verb, "file": file, "revision": 1, "text": "" }));
            assert!(answer["refused"].is_string(), "{verb} {file}: {answer}");
        }
    }
    assert!(studio.ask(json!({ "do": "open", "file": "link.jz" }))["refused"].is_string());
    assert_eq!(studio.order(json!({ "do": "catalogue" }))["files"].as_array().unwrap().len(), 1);
}

#[test]
fn a_link_that_replaces_an_open_file_or_its_folder_is_not_followed() {
    for (replaced, target) in [("open/sub/a.jz", "beside/a.jz"), ("open/sub", "beside")] {
        let jazzyk = Jazzyk::default()
            .file("beside/a.jz", "skip // secret")
            .file("open/sub/a.jz", "skip")
            .file("open/agent.jz", COUNTER);
        let root = jazzyk.folder().to_owned();
        let studio = Studio::start(jazzyk.args("studio open/agent.jz"));
        studio.order(json!({ "do": "read", "file": "sub/a.jz" }));
        fs::rename(root.join(replaced), root.join("old")).unwrap();
        std::os::unix::fs::symlink(root.join(target), root.join(replaced)).unwrap();
        studio.order(json!({ "do": "look" }));
        assert_eq!(studio.order(json!({ "do": "read", "file": "sub/a.jz" }))["text"], "skip");

        studio.edit("sub/a.jz", "skip // mine");
        assert!(studio.ask(json!({ "do": "save", "overwrite": "sub/a.jz" }))["refused"].is_string());
        assert!(studio.ask(json!({ "do": "revert", "file": "sub/a.jz" }))["refused"].is_string());
        assert_eq!(fs::read_to_string(root.join("beside/a.jz")).unwrap(), "skip // secret");
        assert_eq!(fs::read_dir(root.join("beside")).unwrap().count(), 1);
    }
}

#[test]
fn a_file_opened_through_a_link_is_one_document() {
    let studio = Studio::of(COUNTER);
    std::os::unix::fs::symlink("agent.jz", studio.running.folder().join("link.jz")).unwrap();
    studio.order(json!({ "do": "open", "file": "link.jz" }));
    let project = studio.until(|_| true);
    assert_eq!(project["outline"]["entry"], "agent.jz");
    assert!(project["documents"]["link.jz"].is_null(), "{project}");
}

#[test]
fn any_past_step_is_shown_as_it_was_and_explained() {
    let studio = Studio::of(COUNTER);
    let moment = studio.go_to(40_001);
    assert_eq!(
        [&moment["modules"][0]["before"], &moment["modules"][0]["state"]],
        ["n = 40000\n", "n = 40001\n"]
    );
    assert_eq!(
        moment["marks"],
        json!([{ "file": "agent.jz", "line": 4, "hasRun": true, "notes": ["N = 40000"] }])
    );
    assert_eq!(
        studio.order(json!({ "do": "ask", "query": "query m [{ X = n }]" }))["rows"],
        json!([["40001"]])
    );

    studio.order(json!({ "do": "goto", "step": 7 }));
    studio.order(json!({ "do": "select", "file": "agent.jz", "line": 5 }));
    let reason = studio.until(|_| true)["moment"]["why"]["reasons"][0].take();
    assert_eq!(
        [&reason["kind"], &reason["clues"][0]["cite"]["text"]],
        ["failed", "query m [{ n % 2 == 1 }]"]
    );
}

#[test]
fn breakpoints_stop_at_a_line_and_where_a_query_turns_true() {
    let studio = Studio::of(COUNTER);
    studio.go_to(3);
    for (breakpoint, step) in
        [(json!({ "file": "agent.jz", "line": 4 }), 5), (json!({ "query": "query m [{ n > 20 }]" }), 21)]
    {
        studio.order(json!({ "do": "breakpoints", "list": [breakpoint] }));
        studio.order(json!({ "do": "play" }));
        assert_eq!(studio.until(|project| project["moment"]["hit"] == 0)["moment"]["position"], step);
    }
}

#[test]
fn an_edit_takes_hold_with_the_state_kept_and_a_broken_one_does_not() {
    let studio = Studio::of(COUNTER);
    studio.go_to(2);
    studio.edit("agent.jz", &COUNTER.replace("update m [{ n +=", "update nobody [{ n +="));
    let project = studio.until(|_| true);
    assert_eq!([&project["problems"][0]["line"], &project["edited"]], [&json!(5), &json!(["agent.jz"])]);

    studio.edit("agent.jz", &COUNTER.replace("+ 1 ", "+ 1001 ").replace("+= 1", "+= 1001"));
    let first = studio.until(|project| project["problems"] == json!([]))["moment"]["first"].as_u64().unwrap();
    assert!(first >= 2);
    assert_eq!(studio.go_to(first + 2)["modules"][0]["state"], format!("n = {}\n", first + 2002));
    assert_eq!(fs::read_to_string(studio.running.folder().join("agent.jz")).unwrap(), COUNTER);
}

#[test]
fn each_agent_of_a_team_can_be_followed_live_and_in_its_recording() {
    let team =
        "[[agent]]\nname = \"one\"\nprogram = \"a.jz\"\n[[agent]]\nname = \"ten\"\nprogram = \"b.jz\"\n";
    let tens = "declare module m as rhai\nnotify m on initialize [{ let n = 0; }]\nupdate m [{ n += 10 }]";
    let jazzyk = Jazzyk::default().file("team.toml", team).file("a.jz", COUNTER).file("b.jz", tens);
    let recorded = jazzyk.args("team.toml --lockstep --steps 9 --record run.jzr").run().has_status(0);
    let studio = Studio::start(recorded.then().args("studio team.toml"));
    assert_eq!(studio.go_to(5)["modules"][0]["state"], "n = 5\n");
    studio.order(json!({ "do": "follow", "agent": "ten" }));
    let step = studio.until(|_| true)["moment"]["first"].as_u64().unwrap() + 3;
    assert_eq!(studio.go_to(step)["modules"][0]["state"], format!("n = {}\n", 10 * step));

    studio.order(json!({ "do": "open", "file": "run.jzr" }));
    studio.order(json!({ "do": "follow", "agent": "ten" }));
    assert_eq!(studio.go_to(4)["modules"][0]["state"], "n = 40\n");
}

#[test]
fn a_signal_ends_it_after_finalize() {
    let program = "declare module m as python\nnotify m on finalize [{ open('over', 'w').close() }]\nskip";
    let studio = Studio::of(program);
    studio.running.signal(Signal::INT);
    assert!(studio.running.wait().has_status(130).folder().join("over").exists());
}

#[test]
fn a_missing_file_and_a_taken_port_are_refused() {
    Jazzyk::default().args("studio gone.jz").run().has_status(2).says(&["cannot open `gone.jz`"]);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    Jazzyk::default()
        .args(&format!("studio --port {port}"))
        .run()
        .has_status(2)
        .says(&["cannot listen on port"]);
}
