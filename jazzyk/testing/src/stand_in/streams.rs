//! The stand-in for `io`: its input is what the test assumes. The real module prints, to the test's console.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use jazzyk_sdk::host::{self, Instance};
use jazzyk_sdk::pattern::{Form, Matcher, Pattern, Purpose};
use jazzyk_sdk::{
    About, Answers, Call, Error, Formula, Module, Result, Role, Scope, Settings, Stream, Value,
};

use super::Prefix;
use super::line::{self, Line};
use super::real::Real;
use super::search::{Order, give, search};
use crate::journal::{Deed, SharedJournal};
use crate::lock;

/// All instances share the one input.
pub type Unread = Arc<Mutex<VecDeque<Value>>>;

pub struct Streams {
    real: Instance,
    journal: SharedJournal,
    unread: Unread,
    on_terminal: bool,
}

pub struct Configuration {
    pub real: Real,
    pub journal: SharedJournal,
    pub unread: Unread,
}

pub enum Handle {
    Write(host::Handle),
    Line(Pattern),
    Next(Pattern),
    Terminal,
    AssumeLines(Vec<Pattern>),
    AssumeTerminal,
    Did { stream: Stream, lines: Vec<Line>, outputs: Vec<String> },
}

fn as_line(value: &Value) -> Result<Value> {
    match value {
        Value::String(text) if !text.contains(['\n', '\r']) => Ok(value.clone()),
        _ => Err(Error::new(format!("{} is not a line", value.brief()))
            .with_fix("write each line as a string: `assume line io [{ \"one\", \"two\" }]`")),
    }
}

impl Module for Streams {
    const ABOUT: About = About::new("io", "stands in for standard input and output");

    type Configuration = Configuration;
    type Handle = Handle;

    fn configure(_: &Settings<'_>, _: &mut Call<'_>) -> Result<Configuration> {
        unreachable!("its host configures it")
    }

    fn prepare(
        configuration: &mut Configuration,
        formula: &Formula<'_>,
        scope: &mut Scope<'_>,
    ) -> Result<Handle> {
        let pattern = |purpose, scope: &mut Scope<'_>| match formula.text.trim() {
            "" => Ok(Pattern { form: Form::Any, range: 0..0 }),
            _ => Pattern::parse(formula.text, purpose, scope),
        };
        Ok(match Prefix::of(formula.operator) {
            (Some(Prefix::Did), operator) => {
                let stream = if operator == "log" { Stream::Error } else { Stream::Output };
                let mut outputs = Vec::new();
                Handle::Did { stream, lines: line::parse(formula.text, scope, &mut outputs), outputs }
            }
            (Some(_), "line") => {
                let lines = Pattern::parse_list(formula.text, Purpose::Build, scope)?;
                for line in &lines {
                    let Form::Constant(value) = &line.form else { continue };
                    as_line(value).map_err(|error| error.at(line.range.clone()))?;
                }
                Handle::AssumeLines(lines)
            }
            (Some(_), operator) => {
                let role = Role::Query;
                configuration.real.check(&Formula { operator, role, ..formula.clone() })?;
                Handle::AssumeTerminal
            }
            (None, operator) => {
                let (real, _) = configuration.real.prepare(formula, scope)?;
                match operator {
                    "line" => Handle::Line(pattern(Purpose::Query, scope)?),
                    "next" => Handle::Next(pattern(Purpose::Select, scope)?),
                    "terminal" => Handle::Terminal,
                    _ => Handle::Write(real),
                }
            }
        })
    }

    fn initialize(configuration: &Configuration, call: &mut Call<'_>) -> Result<Streams> {
        let (journal, unread) = (Arc::clone(&configuration.journal), Arc::clone(&configuration.unread));
        lock(&unread).clear();
        Ok(Streams { real: configuration.real.initialize(call)?, journal, unread, on_terminal: false })
    }

    fn query(&mut self, handle: &Handle, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        match handle {
            Handle::Line(pattern) => {
                let unread = lock(&self.unread);
                let mut matcher = Matcher::new(arguments);
                if unread.front().is_some_and(|line| matcher.matches(pattern, line)) {
                    matcher.give(answers);
                }
            }
            Handle::Terminal if self.on_terminal => _ = answers.give(&[]),
            Handle::Did { stream, lines, outputs } => {
                let wanted: Vec<_> = lines.iter().map(|line| line.filled(arguments)).collect();
                let journal = lock(&self.journal);
                let entries = journal.shown();
                let ways =
                    search(&wanted, entries.len(), outputs.len(), Order::AsWritten, |wanted, index, way| {
                        let Deed::Line(to, line) = &entries[index].deed else { return false };
                        to == stream && wanted.matches(line, &mut way.bindings)
                    });
                give(ways, outputs, answers)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn update(&mut self, handle: &Handle, arguments: &[&Value], call: &mut Call<'_>) -> Result<()> {
        match handle {
            Handle::Write(real) => Real::update(&self.real, real, arguments, call)?,
            Handle::Next(pattern) => {
                let mut unread = lock(&self.unread);
                if unread.front().is_some_and(|line| Matcher::new(arguments).matches(pattern, line)) {
                    unread.pop_front();
                }
            }
            Handle::AssumeLines(lines) => {
                for line in lines {
                    let value =
                        as_line(&line.build(arguments)).map_err(|error| error.at(line.range.clone()))?;
                    lock(&self.unread).push_back(value);
                }
            }
            Handle::AssumeTerminal => self.on_terminal = true,
            Handle::Line(_) | Handle::Terminal | Handle::Did { .. } => unreachable!("these are queries"),
        }
        Ok(())
    }
}
