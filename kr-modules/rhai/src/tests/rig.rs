//! A host for one instance, through the plugin interface.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};

use jazzyk_sdk::host::{
    Agent, Configuration, Event, Handle, Instance, Level, ModuleType, Services, Sink, link, origin,
};
use jazzyk_sdk::{Error, Formula, Host, Origin, Role, SettingValue, Stream, Value, Variable, table};

#[derive(Default)]
struct Console(Mutex<Vec<String>>);

impl Agent for Console {
    fn print(&self, _: Stream, line: &str) {
        self.0.lock().unwrap().push(line.to_owned());
    }

    fn wake(&self) {}

    fn now(&self) -> f64 {
        0.0
    }

    fn interrupted(&self) -> bool {
        false
    }
}

/// `A` and `B` are bound, and `X` and `Y` are free.
#[derive(Default)]
struct Record {
    errors: Vec<Error>,
    inputs: Vec<usize>,
    draws: u64,
    delivered: Vec<u8>,
}

impl Services for Record {
    fn report(&mut self, level: Level, error: Error) {
        if level == Level::Error {
            self.errors.push(error);
        }
    }

    fn deliver(&mut self, bytes: &[u8]) {
        self.delivered.extend(bytes);
    }

    fn chance(&mut self) -> u64 {
        self.draws += 1;
        self.draws
    }

    fn variable(&mut self, name: &str) -> Variable {
        match name {
            "A" | "B" => Variable::Bound,
            "X" | "Y" => Variable::Free,
            _ => Variable::Private,
        }
    }

    fn input(&mut self, name: &str, _: Range<usize>, _: &str) {
        match ["A", "B"].iter().position(|bound| *bound == name) {
            Some(index) => self.inputs.push(index),
            None => self.errors.push(Error::new(format!("`{name}` is not bound"))),
        }
    }
}

struct Prepared {
    handle: Handle,
    inputs: Vec<usize>,
    role: Role,
}

#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub answers: usize,
    /// As text, since the bits of a NaN may differ.
    pub values: String,
    pub printed: Vec<String>,
    pub errors: Vec<Error>,
}

pub struct Rig {
    instance: Instance,
    formulas: Vec<Result<Prepared, Vec<Error>>>,
    configuration: Arc<Configuration>,
    console: Arc<Console>,
    host: Host,
    pub draws: u64,
}

fn prepare(
    configuration: &Arc<Configuration>,
    host: &Host,
    texts: &[(Role, String)],
    first_origin: u32,
) -> Vec<Result<Prepared, Vec<Error>>> {
    let formulas = texts.iter().zip(first_origin..).map(|((role, text), number)| {
        let operator = if *role == Role::Query { "query" } else { "update" };
        Formula { text, role: *role, operator, origin: origin(number), listed: None }
    });
    for formula in formulas.clone() {
        configuration.survey(&formula, host, &mut Record::default()).unwrap();
    }
    let prepare = |formula: Formula<'_>| {
        let mut record = Record::default();
        match configuration.prepare(&formula, host, &mut record) {
            Ok(handle) if record.errors.is_empty() => {
                Ok(Prepared { handle, inputs: record.inputs, role: formula.role })
            }
            _ => Err(record.errors),
        }
    };
    formulas.map(prepare).collect()
}

impl Rig {
    pub fn new(engine: &str, max_size: i64, texts: &[(Role, String)]) -> Rig {
        static TABLE: &jazzyk_sdk::Table = table::<crate::Rhai>();
        let (module, console) = (Arc::new(ModuleType::linked(TABLE).unwrap()), Arc::new(Console::default()));
        let host = link(console.clone(), 100, false);
        let value = |name: &str| match name {
            "file" => None,
            "engine" => Some(engine.into()),
            "max_size" => Some(Value::Int(max_size)),
            _ => Some(Value::Int(100)),
        };
        let values: Vec<_> = module.settings.iter().map(|setting| value(&setting.name)).collect();
        let setting = |value| SettingValue { value, directory: Path::new(""), origin: Origin::HERE };
        let settings: Vec<_> = values.iter().map(Option::as_ref).map(setting).collect();
        let configuration = Configuration::new(module, &settings, &host, &mut Record::default()).unwrap();
        let formulas = prepare(&configuration, &host, texts, 1);
        let instance = configuration.initialize(&host, &mut Record::default()).unwrap();
        Rig { instance, formulas, configuration, console, host, draws: 0 }
    }

    /// A program of these updates, the first of which has run.
    pub fn started(texts: &[&str]) -> Rig {
        let texts: Vec<_> = texts.iter().map(|text| (Role::Update, (*text).to_owned())).collect();
        let mut rig = Rig::new("auto", 1 << 20, &texts);
        rig.update(0);
        rig
    }

    /// Runs an update that must succeed, and gives what it prints.
    pub fn update(&mut self, formula: usize) -> String {
        let outcome = self.run(formula, &[1.into(), "b".into()]);
        assert_eq!(outcome.errors, []);
        outcome.printed.join("\n")
    }

    /// Surveys and prepares one more formula, and gives its number.
    pub fn add(&mut self, role: Role, text: &str) -> usize {
        let number = self.formulas.len();
        self.formulas.extend(prepare(
            &self.configuration,
            &self.host,
            &[(role, text.to_owned())],
            number as u32 + 1,
        ));
        number
    }

    fn ask(&self, call: impl FnOnce(&Instance, &mut Record) -> bool) -> Result<Vec<u8>, String> {
        let mut record = Record::default();
        if call(&self.instance, &mut record) {
            Ok(record.delivered)
        } else {
            Err(record.errors[0].cause().to_owned())
        }
    }

    pub fn snapshot(&self) -> Result<Vec<u8>, String> {
        self.ask(|instance, record| instance.notify(Event::Snapshot, record).is_ok())
    }

    pub fn restore(&self, snapshot: &[u8]) -> Result<(), String> {
        self.ask(|instance, record| instance.restore(snapshot, record).is_ok()).map(drop)
    }

    pub fn rebase(&self, start: &[u8], now: &[u8]) -> Result<(), String> {
        self.ask(|instance, record| instance.rebase(start, now, record).is_ok()).map(drop)
    }

    pub fn inspect(&self) -> String {
        let text = self.ask(|instance, record| instance.notify(Event::Inspect, record).is_ok());
        String::from_utf8(text.unwrap()).unwrap()
    }

    pub fn is_valid(&self, formula: usize) -> bool {
        self.formulas[formula].is_ok()
    }

    /// Goes on with a new instance of the same configuration.
    pub fn restart(&mut self) {
        self.instance = self.configuration.initialize(&self.host, &mut Record::default()).unwrap();
    }

    pub fn run(&mut self, formula: usize, bound: &[Value; 2]) -> Outcome {
        let Prepared { handle, inputs, role } = match &self.formulas[formula] {
            Ok(prepared) => prepared,
            Err(errors) => return Outcome { errors: errors.clone(), ..Outcome::default() },
        };
        let arguments: Vec<_> = inputs.iter().map(|&index| &bound[index]).collect();
        let (mut values, mut record) = (Vec::new(), Record { draws: self.draws, ..Record::default() });
        let mut sink = Sink { values: &mut values, count: 0, wanted: usize::MAX };
        let result = if *role == Role::Query {
            self.instance.query(handle, &arguments, &mut sink, &mut record)
        } else {
            let result = self.instance.update(handle, &arguments, &mut record);
            self.draws = record.draws;
            result
        };
        assert_eq!(result.is_ok(), record.errors.is_empty());
        let (answers, printed) = (sink.count, std::mem::take(&mut *self.console.0.lock().unwrap()));
        Outcome { answers, values: format!("{values:?}"), printed, errors: record.errors }
    }

    /// A function that gives the formulas that the sieve keeps, if the module makes one.
    pub fn sieve(&self, guards: Vec<usize>) -> Option<impl Fn(&Rig) -> Vec<usize> + use<>> {
        let handles: Vec<_> =
            guards.iter().map(|&guard| &self.formulas[guard].as_ref().unwrap().handle).collect();
        let sieve =
            self.configuration.prepare_sieve(&handles, &self.host, &mut Record::default()).unwrap()?;
        Some(move |rig: &Rig| {
            let mut kept = Vec::new();
            rig.instance.sift(&sieve, &mut kept, &mut Record::default()).unwrap();
            kept.into_iter().map(|index| guards[index as usize]).collect()
        })
    }
}
