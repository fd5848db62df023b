//! The `socket` module: a body in another process, spoken to in JSON lines.
//!
//! A task reads and checks the world's lines and gathers them in the `inbox`. Each step takes one batch
//! from there. Actions are written by the agent's own thread, and wait in the `outbox` only while the
//! world is behind.

mod configuration;
mod connection;
mod inbox;
mod message;
mod outbox;
mod reader;
mod record;
mod senses;
mod transport;
mod wire;

use jazzyk_sdk::pattern::{Form, Pattern, Purpose};
use jazzyk_sdk::{
    About, Answers, Call, Error, Formula, Module, Operator, Result, Role, Scope, Settings, Value, Waiting,
};

pub use crate::configuration::Configuration;
use crate::connection::Connection;
use crate::record::{Fault, Record};
use crate::senses::{Question, Senses};

/// How long after a step with events a resting agent sees that they are gone: one beat of a body's pace.
const EVENTS_FADE_SECONDS: f64 = 0.02;

pub struct Socket {
    connection: Connection,
    senses: Senses,
    lockstep: bool,
    has_stepped: bool,
    owes_done: bool,
    events_fade_at: Option<f64>,
    line: Vec<u8>,
}

pub struct Handle(Operation);

enum Operation {
    Sense(Question),
    Act { action: Pattern, is_farewell: bool },
}

impl Module for Socket {
    const ABOUT: About = About::new("socket", "a body in another process, over JSON lines")
        .queries(&[Operator::new("sense", "the percepts and events that match a term")])
        .updates(&[Operator::new("act", "sends a term to the world")])
        .settings(configuration::SETTINGS)
        .body();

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
            Operation::Sense(Question::new(pattern, &mut configuration.shapes))
        } else {
            let action = named_term(formula, Purpose::Build, scope)?;
            Operation::Act { action, is_farewell: formula.role == Role::OnFinalize }
        }))
    }

    fn initialize(configuration: &Configuration, call: &mut Call<'_>) -> Result<Socket> {
        Ok(Socket {
            connection: Connection::open(configuration, call.host())?,
            senses: Senses::default(),
            lockstep: configuration.lockstep,
            has_stepped: false,
            owes_done: false,
            events_fade_at: None,
            line: Vec::new(),
        })
    }

    fn receive(&mut self, call: &mut Call<'_>) -> Result<()> {
        self.pass_on_warnings(call);
        call.deliver(self.connection.inbox.take().as_bytes());
        Ok(())
    }

    fn cycle(&mut self, input: &[u8], call: &mut Call<'_>) -> Result<()> {
        self.has_stepped = true;
        self.senses.forget_events();
        self.events_fade_at = None;
        for line in std::str::from_utf8(input)?.lines() {
            self.take_in(Record::read(line)?, call)?;
        }
        Ok(())
    }

    fn query(&mut self, handle: &Handle, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        let Operation::Sense(question) = &handle.0 else { unreachable!("`sense` is the only query") };
        self.senses.answer(question, arguments, answers);
        Ok(())
    }

    fn update(&mut self, handle: &Handle, arguments: &[&Value], call: &mut Call<'_>) -> Result<()> {
        let Operation::Act { action, is_farewell } = &handle.0 else {
            unreachable!("`act` is the only update")
        };
        self.line.clear();
        wire::write_act(&action.build(arguments), &mut self.line)
            .map_err(|error| error.at(action.range.clone()))?;
        // A run that is ending waits once, in `finalize`.
        if !is_farewell {
            self.wait_for_room(call)?;
        }
        self.connection.outbox.send(&self.line);
        Ok(())
    }

    fn end_step(&mut self, call: &mut Call<'_>) -> Result<()> {
        if std::mem::take(&mut self.owes_done) {
            self.wait_for_room(call)?;
            self.connection.outbox.send(b"{\"done\":true}\n");
        }
        Ok(())
    }

    fn waiting(&mut self, call: &mut Call<'_>) -> Result<Waiting> {
        self.pass_on_warnings(call);
        Ok(if self.connection.inbox.is_ready() {
            Waiting::Time(0.0)
        } else if self.lockstep || !self.has_stepped {
            Waiting::Hold
        } else {
            self.events_fade_at.map_or(Waiting::Input, Waiting::Time)
        })
    }

    fn finalize(&mut self, call: &mut Call<'_>) -> Result<()> {
        self.connection.close(call)
    }
}

impl Socket {
    fn take_in(&mut self, record: Record<'_>, call: &mut Call<'_>) -> Result<()> {
        match record {
            Record::Percepts(json) => self.senses.replace_percepts(wire::read_terms(json)?),
            Record::Events(json) => {
                self.senses.add_events(wire::read_terms(json)?);
                self.events_fade_at =
                    self.senses.has_events().then(|| call.host().now() + EVENTS_FADE_SECONDS);
            }
            Record::Turn => self.owes_done = true,
            Record::End(why) => call.end_run(&why),
            Record::BadLine(fault) => return Err(self.connection.explain(&fault)),
            Record::Lost(fault) => return Err(self.lose(&fault, call)),
        }
        Ok(())
    }

    fn wait_for_room(&mut self, call: &mut Call<'_>) -> Result<()> {
        match self.connection.wait_for_room(call.host())? {
            Some(fault) => Err(self.lose(&fault, call)),
            None => Ok(()),
        }
    }

    /// Ends the run, even with `--keep-going`.
    fn lose(&mut self, fault: &Fault, call: &mut Call<'_>) -> Error {
        call.end_run("the connection is lost");
        self.connection.explain_loss(fault, call.host())
    }

    fn pass_on_warnings(&self, call: &mut Call<'_>) {
        for fault in self.connection.inbox.take_warnings() {
            call.warn(self.connection.explain(&fault));
        }
    }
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
