//! Terms with variables, for modules whose formulas look like `see(Kind, [X, _])`.
//!
//! | written | meaning |
//! |---|---|
//! | `3`, `-2.5e3`, `"text"`, `true` | themselves; a string takes JSON's escapes |
//! | `box`, `-box`, `at(1, 2)`, `"any name"(1)` | terms |
//! | `[1, 2]`, `(1, 2)`, `(1,)` | lists |
//! | `{x: 1, "any key": 2}` | a map; it matches any map that has at least these keys |
//! | `X` | a variable; where it is repeated, the values must match each other |
//! | `_` | anything |
//!
//! In a match `3` equals `3.0`, and a boolean equals the symbol of its name.
//!
//! ```
//! use jazzyk_sdk::pattern::{Matcher, Pattern, Purpose};
//! use jazzyk_sdk::{Answers, Formula, Result, Scope, Value};
//!
//! fn prepare(formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Pattern> {
//!     Pattern::parse(formula.text, Purpose::Query, scope)
//! }
//!
//! fn query(facts: &[Value], pattern: &Pattern, arguments: &[&Value], answers: &mut Answers<'_>) {
//!     let mut matcher = Matcher::new(arguments);
//!     for fact in facts {
//!         if matcher.matches(pattern, fact) && !matcher.give(answers) {
//!             break;
//!         }
//!     }
//! }
//! ```

mod key;
mod matcher;
mod parse;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

pub use key::Key;
pub use matcher::Matcher;

use crate::{Result, Scope, Text, Value};

/// What a pattern is for, which settles what its variables may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To match in a query: unbound variables become its outputs.
    Query,
    /// To match in an update: `_` is allowed, but an unbound variable fails `check`.
    Select,
    /// To make a value: `_` fails `check` too.
    Build,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    pub form: Form,
    /// Its bytes in the formula, for errors.
    pub range: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// `_`
    Any,
    /// A boolean, number, string or symbol.
    Constant(Value),
    /// A bound variable, by its index in a call's arguments.
    Input(usize),
    /// A free variable, by its index in an answer.
    Output(usize),
    /// A variable that the call's list leaves out. It has a value only during a match.
    Local(usize),
    /// A name and at least one argument.
    Term(Text, Vec<Pattern>),
    List(Vec<Pattern>),
    Map(Vec<(Text, Pattern)>),
}

impl Pattern {
    /// Reads a formula that is one term, and tells `scope` its inputs and outputs. It nests no deeper
    /// than [`Host::max_nesting`](crate::Host::max_nesting).
    pub fn parse(text: &str, purpose: Purpose, scope: &mut Scope<'_>) -> Result<Pattern> {
        parse::term(text, purpose, scope)
    }

    /// Reads any number of terms with commas between them. They share their variables.
    pub fn parse_list(text: &str, purpose: Purpose, scope: &mut Scope<'_>) -> Result<Vec<Pattern>> {
        parse::terms(text, purpose, scope)
    }

    /// The value that it stands for, given a call's arguments.
    ///
    /// # Panics
    /// If it holds `_` or a variable that is no input. One parsed for [`Purpose::Build`] never does.
    pub fn build<'a>(&'a self, arguments: &[&'a Value]) -> Cow<'a, Value> {
        let owned = |pattern: &'a Pattern| pattern.build(arguments).into_owned();
        Cow::Owned(match &self.form {
            Form::Constant(value) => return Cow::Borrowed(value),
            Form::Input(index) => return Cow::Borrowed(arguments[*index]),
            Form::Term(name, parts) => Value::term(name.clone(), parts.iter().map(owned)),
            Form::List(parts) => Value::list(parts.iter().map(owned)),
            Form::Map(parts) => {
                Value::Map(parts.iter().map(|(key, part)| (key.clone(), owned(part))).collect())
            }
            Form::Any | Form::Output(_) | Form::Local(_) => panic!("the pattern stands for no one value"),
        })
    }
}
