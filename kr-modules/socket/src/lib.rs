//! The `socket` module: a body in another process, spoken to in JSON lines.
//!
//! A task reads and checks the world's lines and gathers them in the `inbox`. Each step takes one batch
//! from there. Actions are written by the agent's own thread, and wait in the `outbox` only while the
//! world is behind. Together they make a `link`, of which a `connection` has one at a time.

mod address;
mod configuration;
mod connection;
mod door;
mod inbox;
mod link;
mod listener;
mod message;
mod origins;
mod outbox;
mod reader;
mod record;
mod senses;
mod transport;
mod websocket;
mod wire;

use jazzyk_sdk::bytes::damaged;
use jazzyk_sdk::pattern::{Form, Pattern, Purpose};
use jazzyk_sdk::{
    About, Answers, Call, Error, Formula, Host, Module, Operator, Result, Role, Scope, Settings, Value,
    Waiting,
};

pub use crate::configuration::Configuration;
use crate::connection::Connection;
use crate::record::Record;
use crate::senses::{Question, Senses};

/// How long after a step with events a resting agent sees that they are gone: one beat of a body's pace.
const EVENTS_FADE_SECONDS: f64 = 0.02;

/// The percept that says, with `reconnect`, that the world is there.
const CONNECTED: &str = "connected";

pub struct Socket {
    /// A replay has none.
    connection: Option<Connection>,
    address: String,
    senses: Senses,
    lockstep: bool,
    reconnect: bool,
    has_stepped: bool,
    owes_done: bool,
    events_fade_at: Option<f64>,
    line: Vec<u8>,
}

pub struct Handle(Operation);

enum Operation {
    Sense(Question),
    Act { action: Pattern, role: Role },
}

impl Module for Socket {
    const ABOUT: About = About::new("socket", "a body in another process, over JSON lines")
        .queries(&[Operator::new(
            "sense",
            "[{ see(Kind, Distance) }]: the percepts and events that match a term",
        )])
        .updates(&[Operator::new("act", "[{ turn(left) }]: sends a term to the world")])
        .settings(configuration::SETTINGS)
        .body()
        .replays()
        .with_snapshots();

    type Configuration = Configuration;
    type Handle = Handle;

    fn configure(settings: &Settings<'_>, _: &mut Call<'_>) -> Result<Configuration> {
        Configuration::new(settings)
    }

    fn prepare(
        configuration: &mut Configuration,
        formula: &Formula<'_>,
        scope: &mut Scope<'_>,
    ) -> Result<Handle> {
        Ok(Handle(if formula.role == Role::Query {
            let pattern = named_term(formula, Purpose::Query, scope)?;
            if !configuration.options.reconnect && pattern.form == Form::Constant(Value::symbol(CONNECTED)) {
                scope.warn(
                    Error::new("without `reconnect`, only the world itself can make `connected` true")
                        .at(pattern.range.clone())
                        .with_fix("declare the module with (reconnect = true)"),
                );
            }
            Operation::Sense(Question::new(pattern, &mut configuration.shapes))
        } else {
            let action = named_term(formula, Purpose::Build, scope)?;
            Operation::Act { action, role: formula.role }
        }))
    }

    fn initialize(configuration: &Configuration, call: &mut Call<'_>) -> Result<Socket> {
        let host = call.host();
        let connection = (!host.is_replaying()).then(|| Connection::open(configuration, host)).transpose()?;
        let written = configuration.address.as_ref().map_or("?", |address| &address.written);
        Ok(Socket {
            address: connection.as_ref().map_or(written, Connection::address).into(),
            connection,
            senses: Senses::default(),
            lockstep: configuration.options.lockstep,
            reconnect: configuration.options.reconnect,
            has_stepped: false,
            owes_done: false,
            events_fade_at: None,
            line: Vec::new(),
        })
    }

    fn receive(&mut self, call: &mut Call<'_>) -> Result<()> {
        self.pass_on_warnings(call);
        let records = self.connection.as_mut().map(Connection::take);
        if let Some(records) = records.filter(|records| !records.is_empty()) {
            call.deliver(&[record::FORMAT]);
            call.deliver(records.as_bytes());
        }
        Ok(())
    }

    fn cycle(&mut self, input: &[u8], call: &mut Call<'_>) -> Result<()> {
        self.has_stepped = true;
        self.senses.forget_events();
        self.events_fade_at = None;
        Record::read_all(input)?.into_iter().try_for_each(|record| self.take_in(record, call))
    }

    fn query(&mut self, handle: &Handle, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        let Operation::Sense(question) = &handle.0 else { unreachable!("`sense` is the only query") };
        self.senses.answer(question, arguments, answers);
        Ok(())
    }

    fn update(&mut self, handle: &Handle, arguments: &[&Value], _: &mut Call<'_>) -> Result<()> {
        let Operation::Act { action, role } = &handle.0 else { unreachable!("`act` is the only update") };
        self.line.clear();
        wire::write_act(&action.build(arguments), &mut self.line)
            .map_err(|error| error.at(action.range.clone()))?;
        let Some(connection) = &mut self.connection else { return Ok(()) };
        // A run that is ending waits once, in `finalize`.
        if *role != Role::OnFinalize {
            connection.wait_for_room()?;
        }
        if *role == Role::OnInitialize && !self.has_stepped {
            connection.greet(&self.line);
        } else {
            connection.send(&self.line);
        }
        Ok(())
    }

    fn end_step(&mut self, _: &mut Call<'_>) -> Result<()> {
        if std::mem::take(&mut self.owes_done)
            && let Some(connection) = &mut self.connection
        {
            connection.wait_for_room()?;
            connection.send(b"{\"done\":true}\n");
        }
        Ok(())
    }

    fn waiting(&mut self, call: &mut Call<'_>) -> Result<Waiting> {
        self.pass_on_warnings(call);
        Ok(if self.connection.as_mut().is_some_and(Connection::is_ready) {
            Waiting::Time(0.0)
        } else if self.lockstep || !self.has_stepped {
            Waiting::Hold
        } else {
            self.events_fade_at.map_or(Waiting::Input, Waiting::Time)
        })
    }

    fn finalize(&mut self, call: &mut Call<'_>) -> Result<()> {
        self.connection.as_mut().map_or(Ok(()), |connection| connection.close(call))
    }

    fn snapshot(&mut self, _: &mut Call<'_>) -> Result<Vec<u8>> {
        Ok(self.senses.save())
    }

    fn restore(&mut self, snapshot: &[u8], call: &mut Call<'_>) -> Result<()> {
        self.senses = Senses::load(snapshot, call.host().max_nesting())?;
        Ok(())
    }

    fn inspect(&mut self, _: &mut Call<'_>) -> Result<String> {
        Ok(self.senses.describe())
    }
}

impl Socket {
    fn take_in(&mut self, record: Record<'_>, call: &mut Call<'_>) -> Result<()> {
        match record {
            Record::Percepts(json) => {
                let mut percepts = read_terms(json, call.host())?;
                percepts.extend(self.reconnect.then(|| Value::symbol(CONNECTED)));
                self.senses.replace_percepts(percepts);
            }
            Record::Connected => self.senses.replace_percepts(vec![Value::symbol(CONNECTED)]),
            Record::Away(fault) => {
                self.senses.replace_percepts(Vec::new());
                call.warn(fault.explain(&self.address).with_fix("until it is back, actions are dropped"));
            }
            Record::Events(json) => {
                self.senses.add_events(read_terms(json, call.host())?);
                self.events_fade_at =
                    self.senses.has_events().then(|| call.host().now() + EVENTS_FADE_SECONDS);
            }
            Record::Turn => self.owes_done = true,
            Record::End(why) => call.end_run(&why),
            Record::BadLine(fault) => return Err(fault.explain(&self.address)),
            Record::Lost(fault) => {
                // Even with `--keep-going`.
                call.end_run("the connection is lost");
                return Err(fault.explain(&self.address));
            }
        }
        Ok(())
    }

    fn pass_on_warnings(&self, call: &mut Call<'_>) {
        for fault in self.connection.iter().flat_map(Connection::take_warnings) {
            call.warn(fault.explain(&self.address));
        }
    }
}

/// What comes from a world has been checked on arrival, but a recording may be damaged.
fn read_terms(json: &str, host: &Host) -> Result<Vec<Value>> {
    if host.is_replaying() {
        message::terms("percepts", json, host.max_nesting()).map_err(|_| damaged())?;
    }
    wire::read_terms(json)
}

fn named_term(formula: &Formula<'_>, purpose: Purpose, scope: &mut Scope<'_>) -> Result<Pattern> {
    let pattern = Pattern::parse(formula.text, purpose, scope)?;
    match pattern.form {
        Form::Constant(Value::Term(_)) | Form::Term(..) => Ok(pattern),
        Form::Constant(_) | Form::List(_) | Form::Map(_) => {
            Err(Error::new("a percept or an action is a term that starts with its name")
                .at(pattern.range)
                .with_fix("write `see(pole, 3)` for the world's [\"see\", \"pole\", 3]"))
        }
        Form::Any | Form::Input(_) | Form::Output(_) | Form::Local(_) => Ok(pattern),
    }
}
