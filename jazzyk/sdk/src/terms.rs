//! The short way to a module whose formulas are [terms](crate::pattern): it parses, matches and builds
//! them, and the author writes only state and operators.
//!
//! ```
//! use jazzyk_sdk::terms::{Query, TermModule, Update};
//! use jazzyk_sdk::{About, Operator, Result, Value};
//!
//! #[derive(Clone, Default)]
//! struct Log(Vec<Value>);
//!
//! impl TermModule for Log {
//!     const ABOUT: About = About::new("log", "what has happened")
//!         .queries(&[Operator::new("happened", "[{ met(Who) }]: the entries that match")])
//!         .updates(&[Operator::new("note", "[{ met(ada) }]: adds an entry")]);
//!
//!     fn query(&self, query: &mut Query) -> Result<()> {
//!         query.offer(&self.0)
//!     }
//!
//!     fn update(&mut self, update: &mut Update) -> Result<()> {
//!         self.0.push(update.value()?);
//!         Ok(())
//!     }
//! }
//!
//! jazzyk_sdk::export_module!(Log);
//! ```

use std::borrow::Borrow;
use std::collections::HashSet;

use crate::pattern::{Form, Key, Matcher, Pattern, Purpose};
use crate::{About, Answers, Call, Error, Formula, Host, Module, Result, Role, Scope, Settings, Value};

/// A module whose every formula is one term. Implement [`Module`] instead for another language, for
/// input from outside, or for queries that read the time or chance.
pub trait TermModule: Clone + Default + Send + 'static {
    const ABOUT: About;

    /// The updates that select with a pattern, which may hold `_`. The others take a whole value.
    const SELECTING: &'static [&'static str] = &[];

    /// The state that each instance starts as a clone of. `jazzyk check` calls it too.
    fn new(_settings: &Settings<'_>) -> Result<Self> {
        Ok(Self::default())
    }

    fn query(&self, query: &mut Query<'_, '_>) -> Result<()>;

    fn update(&mut self, update: &mut Update<'_>) -> Result<()>;

    /// As [`Module::snapshot`].
    fn snapshot(&self) -> Result<Vec<u8>> {
        Err(Error::new("the module says that it has snapshots, but does not implement `snapshot`"))
    }

    /// As [`Module::restore`].
    fn restore(&mut self, _snapshot: &[u8]) -> Result<()> {
        Err(Error::new("the module says that it has snapshots, but does not implement `restore`"))
    }

    /// As [`Module::inspect`].
    fn inspect(&self) -> String {
        String::new()
    }

    /// As [`Module::draw`].
    fn draw(&self, _drawing: &mut crate::Drawing) {}
}

/// The [`Module::Handle`] of a [`TermModule`].
pub struct Prepared {
    operator: String,
    pattern: Pattern,
}

/// A query under way.
pub struct Query<'a, 'call> {
    prepared: &'a Prepared,
    arguments: &'a [&'a Value],
    answers: &'a mut Answers<'call>,
    given: HashSet<Key>,
    is_satisfied: bool,
}

impl<'a> Query<'a, '_> {
    pub fn operator(&self) -> &'a str {
        &self.prepared.operator
    }

    /// The value of the term's argument at `index`, for a query that computes, as `square(3, X)` does.
    /// It is an error if the formula leaves that argument open.
    pub fn argument(&self, index: usize) -> Result<Value> {
        let pattern = &self.prepared.pattern;
        let found = match &pattern.form {
            Form::Term(_, parts) => parts.get(index).map(|part| value_of(part, self.arguments)),
            Form::Input(input) => match self.arguments[*input] {
                Value::Term(term) => term.arguments.get(index).cloned().map(Ok),
                _ => None,
            },
            _ => None,
        };
        found.unwrap_or_else(|| {
            Err(Error::new(format!("this term lacks argument {}", index + 1)).at(pattern.range.clone()))
        })
    }

    /// Each value that matches the formula gives an answer, unless an earlier one gave the same. It stops
    /// early when the host has enough, and fails only if the call is interrupted.
    pub fn offer(&mut self, values: impl IntoIterator<Item = impl Borrow<Value>>) -> Result<()> {
        let mut values = values.into_iter();
        while !self.is_satisfied
            && let Some(value) = values.next()
        {
            if self.answers.host().interrupted() {
                return Err(Error::interrupted());
            }
            let mut matcher = Matcher::new(self.arguments);
            if matcher.matches(&self.prepared.pattern, value.borrow()) {
                let answer = matcher.answer();
                if self.given.insert(Key::of(&answer)) {
                    self.is_satisfied = !self.answers.give(&answer) || answer.is_empty();
                }
            }
        }
        Ok(())
    }
}

/// An update under way.
pub struct Update<'a> {
    prepared: &'a Prepared,
    arguments: &'a [&'a Value],
    host: &'a Host,
}

impl<'a> Update<'a> {
    pub fn operator(&self) -> &'a str {
        &self.prepared.operator
    }

    /// The formula, with its variables filled in. Only in a selecting update can it be an error.
    pub fn value(&self) -> Result<Value> {
        value_of(&self.prepared.pattern, self.arguments)
    }

    pub fn matches(&self, value: &Value) -> bool {
        Matcher::new(self.arguments).matches(&self.prepared.pattern, value)
    }

    pub fn host(&self) -> &'a Host {
        self.host
    }
}

fn value_of(pattern: &Pattern, arguments: &[&Value]) -> Result<Value> {
    match first_open(pattern) {
        None => Ok(pattern.build(arguments).into_owned()),
        Some(open) => Err(Error::new("this has no value, but one is needed here")
            .at(open.range.clone())
            .with_fix("write a value, or a bound variable")),
    }
}

fn first_open(pattern: &Pattern) -> Option<&Pattern> {
    match &pattern.form {
        Form::Any | Form::Output(_) | Form::Local(_) => Some(pattern),
        Form::Constant(_) | Form::Input(_) => None,
        Form::Term(_, parts) | Form::List(parts) => parts.iter().find_map(first_open),
        Form::Map(parts) => parts.iter().find_map(|(_, part)| first_open(part)),
    }
}

#[diagnostic::do_not_recommend]
impl<T: TermModule> Module for T {
    const ABOUT: About = <T as TermModule>::ABOUT;

    type Configuration = T;
    type Handle = Prepared;

    fn configure(settings: &Settings<'_>, _: &mut Call<'_>) -> Result<T> {
        let updates = <T as TermModule>::ABOUT.updates;
        // SAFETY: an operator's name is a static string.
        let is_update = |name: &str| updates.iter().any(|update| unsafe { update.name.trusted() } == name);
        match T::SELECTING.iter().find(|name| !is_update(name)) {
            Some(name) => {
                Err(Error::new(format!("the module's `SELECTING` names `{name}`, which is no update")))
            }
            None => T::new(settings),
        }
    }

    fn prepare(_: &mut T, formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Prepared> {
        let purpose = match formula.role {
            Role::Query => Purpose::Query,
            _ if T::SELECTING.contains(&formula.operator) => Purpose::Select,
            _ => Purpose::Build,
        };
        let pattern = Pattern::parse(formula.text, purpose, scope)?;
        Ok(Prepared { operator: formula.operator.to_owned(), pattern })
    }

    fn initialize(first: &T, _: &mut Call<'_>) -> Result<T> {
        Ok(first.clone())
    }

    fn query(&mut self, prepared: &Prepared, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        let mut query = Query { prepared, arguments, answers, given: HashSet::new(), is_satisfied: false };
        TermModule::query(self, &mut query)
    }

    fn update(&mut self, prepared: &Prepared, arguments: &[&Value], call: &mut Call<'_>) -> Result<()> {
        TermModule::update(self, &mut Update { prepared, arguments, host: call.host() })
    }

    fn snapshot(&mut self, _: &mut Call<'_>) -> Result<Vec<u8>> {
        TermModule::snapshot(self)
    }

    fn restore(&mut self, snapshot: &[u8], _: &mut Call<'_>) -> Result<()> {
        TermModule::restore(self, snapshot)
    }

    fn inspect(&mut self, _: &mut Call<'_>) -> Result<String> {
        Ok(TermModule::inspect(self))
    }

    fn draw(&mut self, drawing: &mut crate::Drawing, _: &mut Call<'_>) -> Result<()> {
        TermModule::draw(self, drawing);
        Ok(())
    }
}
