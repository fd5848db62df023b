//! What replays, edits and a debugger ask of a program's living instance, through the plugin interface.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use jazzyk_program::{Launch, describe};
use jazzyk_sdk::host::{Agent, Configuration, Event, Handle, Instance, Level, ModuleType, Services, Sink};
use jazzyk_sdk::host::{link, origin};
use jazzyk_sdk::{Error, Formula, Host, Module, Origin, Role, SettingValue, Stream, Value, Variable};

struct Replay;

impl Agent for Replay {
    fn print(&self, _: Stream, _: &str) {}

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

/// `X` and `Y` are free, and no variable is bound.
#[derive(Default)]
struct Record {
    errors: Vec<String>,
    delivered: Vec<u8>,
}

impl Services for Record {
    fn report(&mut self, _: Level, error: Error) {
        self.errors.push(error.cause().to_owned());
    }

    fn variable(&mut self, name: &str) -> Variable {
        if matches!(name, "X" | "Y") { Variable::Free } else { Variable::Private }
    }

    fn input(&mut self, name: &str, _: Range<usize>, _: &str) {
        self.errors.push(format!("`{name}` is not bound"));
    }

    fn deliver(&mut self, bytes: &[u8]) {
        self.delivered.extend(bytes);
    }
}

/// Gives what the call delivered, or its first error.
fn call<T, E>(action: impl FnOnce(&mut Record) -> Result<T, E>) -> Result<(T, String), String> {
    let mut record = Record::default();
    match action(&mut record) {
        Ok(made) if record.errors.is_empty() => Ok((made, String::from_utf8(record.delivered).unwrap())),
        _ => Err(record.errors.remove(0)),
    }
}

struct Living {
    instance: Instance,
    configuration: Arc<Configuration>,
    host: Host,
    formulas: u32,
}

fn prepare(configuration: &Arc<Configuration>, host: &Host, formula: &Formula<'_>) -> Result<Handle, String> {
    call(|record| configuration.survey(formula, host, record))?;
    call(|record| configuration.prepare(formula, host, record)).map(|made| made.0)
}

impl Living {
    fn new(module: ModuleType, start: &str) -> Living {
        let (host, max_line) = (link(Arc::new(Replay), 100, false), Value::Int(100_000));
        let setting = |name: &str| SettingValue {
            value: (name == "max_line").then_some(&max_line),
            directory: Path::new(""),
            origin: Origin::HERE,
        };
        let settings: Vec<_> = module.settings.iter().map(|it| setting(&it.name)).collect();
        let configuration =
            call(|record| Configuration::new(Arc::new(module), &settings, &host, record)).unwrap().0;
        let formula = Formula {
            text: start,
            role: Role::OnInitialize,
            operator: "update",
            origin: origin(1),
            listed: None,
        };
        let handle = prepare(&configuration, &host, &formula).unwrap();
        let instance = call(|record| configuration.initialize(&host, record)).unwrap().0;
        call(|record| instance.update(&handle, &[], record)).unwrap();
        Living { instance, configuration, host, formulas: 1 }
    }

    fn of<M: Module>(start: &str) -> Living {
        Living::new(ModuleType::hosted::<M>(None, M::configure).unwrap(), start)
    }

    /// Prepares a formula and runs it.
    fn late(&mut self, role: Role, text: &str) -> Result<Vec<Value>, String> {
        self.formulas += 1;
        let operator = if role == Role::Query { "query" } else { "update" };
        let formula = Formula { text, role, operator, origin: origin(self.formulas), listed: None };
        let (handle, mut values) = (prepare(&self.configuration, &self.host, &formula)?, Vec::new());
        let mut sink = Sink { values: &mut values, count: 0, wanted: usize::MAX };
        call(|record| match role {
            Role::Query => self.instance.query(&handle, &[], &mut sink, record),
            _ => self.instance.update(&handle, &[], record),
        })?;
        Ok(values)
    }

    fn tell(&self, event: Event) -> Result<String, String> {
        call(|record| self.instance.notify(event, record)).map(|made| made.1)
    }
}

/// `sign` starts a Jazzyk variable, and `flood` makes more variables than a reply has room for.
fn check_late(living: &mut Living, sign: &str, flood: &str) {
    let mut late = |role, text: &str| living.late(role, &text.replace('$', sign));
    assert_eq!(late(Role::Query, "$X = n + 1"), Ok(vec![2.into()]));
    assert!(late(Role::Update, "n = (").is_err());
    assert_eq!(late(Role::Query, "$Y == 1"), Err("`Y` is not bound".to_owned()));
    late(Role::Update, "$Y = n + 4").unwrap();
    assert_eq!(late(Role::Query, "$X = $Y + n"), Ok(vec![6.into()]));
    living.late(Role::Update, flood).unwrap();
    let shown = living.tell(Event::Inspect).unwrap();
    assert!(shown.contains("…\n") && shown.ends_with(" more\n"), "{shown}");
}

#[test]
fn python_shows_its_variables_and_takes_late_formulas() {
    let start = r#"
import math
class Robot:
    def __init__(self): self.at = term("at", 1); self.me = self
class Shy:
    def __repr__(self): raise ValueError
def f(): pass
n, robot, odd = 1, Robot(), [Shy(), f, object(), ("a\n at 0x1",), {10, 9}, {"k": None}]"#;
    let mut living = Living::of::<jazzyk_python::Python>(start);
    let expected = r"n = 1
odd = [<Shy whose repr raises ValueError>, <function f>, <object object>, ('a\n at 0x1',), {9, 10}, {'k': None}]
robot = Robot(at=at(1), me=...)
";
    assert_eq!(living.tell(Event::Inspect).unwrap(), expected);
    check_late(&mut living, "", r#"globals().update({f"v{i}": '"' * 20000 for i in range(30)})"#);
}

#[test]
#[ignore = "needs ruby: make test-all"]
fn ruby_shows_its_variables_and_takes_late_formulas() {
    let start = r#"require "set"; class Robot; def initialize = @at = term("at", 1); end
        n = 1; @robot = Robot.new; $seen = ["a\n"]; TOP = 3; shy = BasicObject.new"#;
    let mut living = Living::of::<jazzyk_ruby::Ruby>(start);
    living.late(Role::Query, "own = 1; $X = own").unwrap();
    let expected = r#"$seen = ["a\n"]
@robot = #<Robot @at=at(1)>
TOP = 3
n = 1
shy = #<a value whose inspect raises NoMethodError>
"#;
    assert_eq!(living.tell(Event::Inspect).unwrap(), expected);
    check_late(&mut living, "$", r#"30.times { |i| instance_variable_set("@v#{i}", '"' * 20000) }"#);
}

/// Its state is the calls that it has had, and a handle is the surveys that its checker has had.
const WITNESS: &str = r#"
import json, sys
about = {"version": 1, "queries": ["query"], "updates": ["update"], "wants": ["survey"],
         "replays": True, "snapshots": True, "rebase": True}
seen, surveys = [], []
for line in sys.stdin:
    call = json.loads(line)
    name = call["call"]
    if name == "survey": surveys.append([it["formula"] + "!" * it["late"] for it in call["formulas"]])
    if name == "initialize": seen.append(f"replaying {call['replaying']}")
    if name == "rebase": seen.append(f"from {call['start']} to {call['state']}")
    if name == "update": seen.append(call["handle"])
    replies = {"describe": about, "prepare": {"handle": str(surveys)}, "inspect": {"lines": seen}}
    print(json.dumps(replies.get(name, {})), flush=True)
"#;

#[test]
fn a_program_hears_of_replays_edits_and_late_formulas() {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("witness.py");
    std::fs::write(&script, WITNESS).unwrap();
    let module = describe("witness", Launch::script(&script).unwrap(), Duration::from_secs(60)).unwrap();
    assert!(module.can_replay && module.can_rebase);
    let mut living = Living::new(module, "a");
    for text in ["b", "c"] {
        living.late(Role::Update, text).unwrap();
    }
    call(|record| living.instance.rebase(b"1", b"[2]", record)).unwrap();
    assert!(call(|record| living.instance.rebase(b"1", b"[2", record)).unwrap_err().contains("damaged"));
    let expected = "replaying True\n[['a']]\n[['a', 'b!']]\n[['a', 'b!'], ['c!']]\nfrom 1 to [2]\n";
    assert_eq!(living.tell(Event::Inspect).unwrap(), expected);
}
