//! The module in a replay, where its input may be damaged.

use std::path::Path;
use std::sync::Arc;

use jazzyk_sdk::host::{Agent, Configuration, Event, Instance, Level, ModuleType, Services, link};
use jazzyk_sdk::{Error, Origin, SettingValue, Stream, Table, Value, table};

static SOCKET: &Table = table::<jazzyk_socket::Socket>();

struct Replay;

impl Agent for Replay {
    fn print(&self, _: Stream, line: &str) {
        panic!("a replay printed {line}");
    }

    fn wake(&self) {}

    fn now(&self) -> f64 {
        0.0
    }

    fn interrupted(&self) -> bool {
        false
    }

    fn is_replaying(&self) -> bool {
        true
    }
}

#[derive(Default)]
struct Heard {
    reports: String,
    bytes: Vec<u8>,
}

impl Services for Heard {
    fn report(&mut self, _: Level, error: Error) {
        self.reports += error.cause();
    }

    fn deliver(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
    }
}

/// A live run would fail to listen there.
fn instance() -> Instance {
    let module = Arc::new(ModuleType::linked(SOCKET).unwrap());
    let values = module.settings.iter().map(|setting| match setting.name.as_str() {
        "address" => Some("unix:no/such/folder".into()),
        "listen" | "reconnect" => Some(true.into()),
        "max_line" => Some(Value::Int(100)),
        "timeout" | "linger" => Some(1.0.into()),
        _ => None,
    });
    let values: Vec<_> = values.collect();
    let settings = values.iter().map(|value| SettingValue {
        value: value.as_ref(),
        directory: Path::new(""),
        origin: Origin::HERE,
    });
    let (host, mut heard) = (link(Arc::new(Replay), 100, false), Heard::default());
    let configuration = Configuration::new(module, &settings.collect::<Vec<_>>(), &host, &mut heard).unwrap();
    configuration.initialize(&host, &mut heard).unwrap()
}

fn ask(instance: &Instance, event: Event) -> Vec<u8> {
    let mut heard = Heard::default();
    instance.notify(event, &mut heard).unwrap();
    heard.bytes
}

#[test]
fn recorded_input_is_sensed_and_a_snapshot_brings_it_back() {
    let (body, mut heard) = (instance(), Heard::default());
    body.cycle(b"\x01C\nE[[\"bump\"]]\nP[[\"see\",3]]\nT\n", &mut heard).unwrap();
    let sensed = b"event bump\npercept see(3)\npercept connected\n";
    assert_eq!(ask(&body, Event::Inspect), sensed);
    ask(&body, Event::EndStep);
    let snapshot = ask(&body, Event::Snapshot);

    body.cycle(b"\x01A[\"died\",\"\"]\n", &mut heard).unwrap();
    assert_eq!(heard.reports, "the world at `unix:no/such/folder` died");
    assert_eq!(ask(&body, Event::Inspect), b"");
    body.restore(&snapshot, &mut heard).unwrap();
    assert_eq!(ask(&body, Event::Inspect), sensed);
    ask(&body, Event::Finalize);
}

#[test]
fn damaged_terms_are_an_error_however_deep() {
    let deep = format!("[[\"a\",{}{}]]", "[".repeat(1 << 20), "]".repeat(1 << 20));
    for terms in ["[3]", "[[\"a", "", &deep] {
        let mut heard = Heard::default();
        assert!(instance().cycle(format!("\x01P{terms}\n").as_bytes(), &mut heard).is_err());
        assert!(heard.reports.contains("damaged"), "{}", heard.reports);
    }
}
