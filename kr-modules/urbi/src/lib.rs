//! The `urbi` module: a robot's body, through an URBI server.
//!
//! An update is sent and not waited for. A query is a round trip, so the module cannot replay by itself:
//! the host records its answers. All reading and writing happens on the agent's thread.

mod code;
mod configuration;
mod dial;
mod frames;
mod link;
mod literal;
mod remarks;
mod reply;
mod session;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::time::Duration;

use jazzyk_sdk::{
    About, Answers, Call, Formula, Module, Operator, Origin, Result, Role, Scope, Settings, Value, Waiting,
};

use crate::code::{Command, Expression, Statement};
pub use crate::configuration::Configuration;
use crate::link::Link;
use crate::session::Answer;

/// How often a blocked call looks whether it has been interrupted.
const GLANCE: Duration = Duration::from_millis(20);
/// How many bytes of the server's words a message shows.
const EXCERPT: usize = 300;

pub struct Urbi {
    link: Link,
    /// What each expression gave in this step; `None` where it had no value.
    readings: BTreeMap<String, Option<Value>>,
}

pub struct Handle(Operation);

enum Operation {
    Query(Vec<Statement>),
    Update { command: Command, origin: Origin, is_setup: bool },
}

impl Module for Urbi {
    const ABOUT: About = About::new("urbi", "a robot's body, through an URBI server")
        .queries(&[Operator::new("query", "[{ X = 1 + 2; X > 0 }]: has the server evaluate each expression")])
        .updates(&[Operator::new("update", "[{ wheelL.speed = 5 }]: sends commands, without waiting")])
        .settings(configuration::SETTINGS)
        .body();

    type Configuration = Configuration;
    type Handle = Handle;

    fn configure(settings: &Settings<'_>, _: &mut Call<'_>) -> Result<Configuration> {
        Configuration::new(settings)
    }

    fn prepare(_: &mut Configuration, formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Handle> {
        Ok(Handle(if formula.role == Role::Query {
            // The server never says that an answer has changed, so the agent must keep asking.
            scope.mark_volatile();
            Operation::Query(code::statements(formula.text, scope)?)
        } else {
            let command = Command::new(formula.text, scope)?;
            Operation::Update {
                command,
                origin: formula.origin,
                is_setup: formula.role == Role::OnInitialize,
            }
        }))
    }

    fn initialize(configuration: &Configuration, call: &mut Call<'_>) -> Result<Urbi> {
        Ok(Urbi { link: Link::open(configuration, call)?, readings: BTreeMap::new() })
    }

    fn cycle(&mut self, _: &[u8], call: &mut Call<'_>) -> Result<()> {
        self.readings.clear();
        self.link.start_step(call)
    }

    fn query(&mut self, handle: &Handle, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        let Operation::Query(statements) = &handle.0 else { unreachable!("only queries are asked") };
        let mut outputs = Vec::new();
        // A test may guard what follows it, and a variable must come back before it can be sent.
        for batch in statements.chunk_by(|before, after| before.binds && !after.uses_outputs) {
            if !self.evaluate(batch, arguments, &mut outputs, answers)? {
                return Ok(());
            }
        }
        answers.give(&outputs);
        Ok(())
    }

    fn update(&mut self, handle: &Handle, arguments: &[&Value], call: &mut Call<'_>) -> Result<()> {
        let Operation::Update { command, origin, is_setup } = &handle.0 else {
            unreachable!("only updates are made")
        };
        let code = command.code.fill(arguments, &[])?;
        self.link.tell(&code, command.is_background, *origin, call)?;
        if *is_setup {
            self.link.tell_each_connection(code, command.is_background, *origin);
        }
        Ok(())
    }

    fn end_step(&mut self, call: &mut Call<'_>) -> Result<()> {
        self.link.pass_on_remarks(call);
        Ok(())
    }

    fn waiting(&mut self, call: &mut Call<'_>) -> Result<Waiting> {
        Ok(self.link.waiting(call.host().now()))
    }

    fn finalize(&mut self, call: &mut Call<'_>) -> Result<()> {
        self.link.close(call);
        Ok(())
    }

    fn inspect(&mut self, _: &mut Call<'_>) -> Result<String> {
        let mut lines = format!("connected = {}\n", self.link.is_connected);
        for (expression, value) in &self.readings {
            writeln!(lines, "{expression} = {}", value.as_ref().map_or("void".into(), Value::brief))?;
        }
        Ok(lines)
    }
}

impl Urbi {
    /// Runs statements that one round trip can answer, and says whether the query still holds.
    fn evaluate(
        &mut self,
        batch: &[Statement],
        arguments: &[&Value],
        outputs: &mut Vec<Value>,
        call: &mut Call<'_>,
    ) -> Result<bool> {
        let fill = |statement: &Statement| match &statement.expression {
            Expression::Connected => Ok(None),
            Expression::Urbi(code) => Ok(Some((code.fill(arguments, outputs)?, code.range.clone()))),
        };
        let expressions = batch.iter().map(fill).collect::<Result<Vec<_>>>()?;
        if !self.read(expressions.iter().flatten(), call)? {
            return Ok(false);
        }
        for (statement, expression) in batch.iter().zip(expressions) {
            let value = match expression {
                None => Value::Bool(self.link.is_connected),
                Some((code, range)) => match &self.readings[&code] {
                    Some(value) => value.clone(),
                    None if !statement.binds => return Ok(false),
                    None => {
                        return Err(self
                            .link
                            .explain(&Fault::broken("gave no value for this", ""))
                            .at(range));
                    }
                },
            };
            if statement.binds {
                outputs.push(value);
            } else if value == Value::Bool(false) || value.as_number() == Some(0.0) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Fetches what this step has not read yet. False while the server is away.
    fn read<'a>(
        &mut self,
        expressions: impl Iterator<Item = &'a (String, Range<usize>)>,
        call: &mut Call<'_>,
    ) -> Result<bool> {
        let unread: Vec<_> = expressions.filter(|(code, _)| !self.readings.contains_key(code)).collect();
        if unread.is_empty() {
            return Ok(true);
        }
        let codes: Vec<&str> = unread.iter().map(|(code, _)| code.as_str()).collect();
        let Some(answers) = self.link.ask(&codes, call)? else { return Ok(false) };
        for ((code, range), answer) in unread.into_iter().zip(answers) {
            let value = self.value_of(answer, call).map_err(|error| {
                // An update that failed before may be the cause.
                self.link.pass_on_remarks(call);
                error.at(range.clone())
            })?;
            self.readings.entry(code.clone()).or_insert(value);
        }
        Ok(true)
    }

    fn value_of(&self, answer: Answer, call: &Call<'_>) -> Result<Option<Value>> {
        match answer {
            Answer::Silence => Ok(None),
            Answer::Value(text) if matches!(text.trim_ascii(), b"" | b"void") => Ok(None),
            Answer::Value(text) => reply::read(&text, call.host().max_nesting()).map(Some).map_err(|flaw| {
                self.link.explain(&Fault::broken(format!("answered `{}`, which {flaw}", excerpt(&text)), ""))
            }),
            Answer::Error(text) => Err(self.link.says(&text)),
        }
    }
}

/// What a server did wrong.
#[derive(Debug)]
struct Fault {
    /// The end of the sentence "the server …".
    deed: String,
    fix: &'static str,
    /// A new connection would not help.
    would_recur: bool,
}

impl Fault {
    fn broken(deed: impl Into<String>, fix: &'static str) -> Fault {
        Fault { deed: deed.into(), fix, would_recur: true }
    }

    fn away(deed: String, fix: &'static str) -> Fault {
        Fault { deed, fix, would_recur: false }
    }

    fn gone(error: Option<std::io::Error>) -> Fault {
        let why = error.map_or(String::new(), |error| format!(" ({})", error.kind()));
        Fault::away(format!("closed the connection{why}"), "set `reconnect = true` to go on until it is back")
    }
}

/// The server's words, fit for one line of a terminal.
fn excerpt(text: &[u8]) -> String {
    let start = String::from_utf8_lossy(&text[..text.len().min(EXCERPT)]);
    start.trim().replace(char::is_control, "\u{fffd}") + if text.len() > EXCERPT { "…" } else { "" }
}
