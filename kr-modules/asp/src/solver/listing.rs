//! The text that clingo parses. Each token has a line of its own, so a line number in one of clingo's
//! messages leads back to the source. Only numbers are written as text; other values go by `@value`.

use std::fmt::Write;
use std::ops::Range;

use jazzyk_sdk::{Error, Result};

use super::disarm::{Edit, disarm};
use super::raw_symbol::RawSymbol;
use crate::evaluate::Bindings;
use crate::limits::Limits;
use crate::store::Rule;
use crate::symbol::{Map, Name, Predicate, Set, Symbol};
use crate::syntax::{Kind, Statement, Token};

pub struct Listing<'a> {
    pub text: String,
    /// Where each line comes from, if from the source.
    places: Vec<Option<(&'a Statement, Range<usize>)>>,
    values: Vec<Symbol>,
    constants: &'a Map<Name, Symbol>,
    defined: Set<&'a str>,
    limits: Limits<'a>,
}

impl<'a> Listing<'a> {
    pub fn new(constants: &'a Map<Name, Symbol>, limits: Limits<'a>) -> Listing<'a> {
        // With nothing shown, clingo does not spend time on printing every atom.
        let (text, places) = ("#show.\n".to_owned(), vec![None]);
        Listing { text, places, values: Vec::new(), constants, defined: Set::default(), limits }
    }

    pub fn line(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
        self.places.push(None);
    }

    /// clingo forbids `p` beside `-p` only where it has parsed a head with `-p`.
    pub fn forbid_complements(&mut self, predicate: &Predicate) {
        let variables: Vec<_> = (0..predicate.arity).map(|index| format!("X{index}")).collect();
        let atom = format!("{}({})", predicate.name, variables.join(","));
        self.line(&format!(":- {atom}, -{atom}."));
    }

    /// Writes `head`, which may be empty, and then the rule. Without `inputs`, they stay variables.
    pub fn rule(&mut self, head: &str, rule: &'a Rule, inputs: Option<&[Symbol]>) {
        let statement = &rule.statement;
        for name in statement.identifiers() {
            self.define(name, statement.uses_theory);
        }
        if !head.is_empty() {
            self.line(head);
        }
        let edits = disarm(rule, &Bindings::new(self.limits, self.constants, inputs.unwrap_or_default()));
        let unedited = Edit::default();
        for (index, token) in statement.tokens.iter().enumerate() {
            let edit = edits.get(&index).unwrap_or(&unedited);
            self.text.push_str(&edit.before);
            match (token.kind, inputs) {
                _ if edit.instead.is_some() => self.text.extend(edit.instead.as_deref()),
                (Kind::Input(index), Some(inputs)) => self.value(&inputs[index as usize]),
                (Kind::Number(number), _) => _ = write!(self.text, "{number}"),
                _ => self.text.push_str(statement.spelling(token)),
            }
            self.text.push_str(&edit.after);
            // A theory's operator may be several of our marks.
            let touches = |next: &Token| next.range.start == token.range.end && !next.mark().is_empty();
            if !(statement.uses_theory && statement.tokens.get(index + 1).is_some_and(touches)) {
                self.text.push('\n');
                self.places.push(Some((statement, token.range.clone())));
            }
        }
    }

    fn define(&mut self, name: &str, for_theory: bool) {
        let Some((name, value)) = self.constants.get_key_value(name) else { return };
        // A theory term cannot call a function.
        if (for_theory && !matches!(value, Symbol::Number(_))) || !self.defined.insert(name) {
            return;
        }
        self.text.extend(["#const ", name, "="]);
        self.value(value);
        self.line(".");
    }

    fn value(&mut self, value: &Symbol) {
        if let Symbol::Number(number) = value {
            _ = write!(self.text, "({number})");
        } else {
            _ = write!(self.text, "@value({})", self.values.len());
            self.values.push(value.clone());
        }
    }

    /// Answers the calls that [`Listing::rule`] wrote. The source can hold no others.
    pub fn call(&self, name: &[u8], arguments: &[RawSymbol]) -> Result<Option<RawSymbol>> {
        self.limits.go_on()?;
        if let (b"same", [value]) = (name, arguments) {
            return Ok(Some(*value));
        }
        let number = |index: usize| arguments.get(index)?.number();
        let result = match (name, number(0), number(1)) {
            (b"value", Some(index), None) => self.values.get(index as usize).cloned(),
            (_, Some(_), Some(0)) => None,
            // Like all of clingo's arithmetic, it wraps.
            (b"divide", Some(dividend), Some(divisor)) => {
                Some(Symbol::Number(dividend.wrapping_div(divisor)))
            }
            (b"remainder", Some(dividend), Some(divisor)) => {
                Some(Symbol::Number(dividend.wrapping_rem(divisor)))
            }
            _ => None,
        };
        result.as_ref().map(RawSymbol::new).transpose()
    }

    /// Turns the first of clingo's messages into an error in the source.
    pub fn explain(&self, message: &str) -> Error {
        let mut lines = message.lines().filter_map(|line| {
            let (number, rest) = line.strip_prefix("<block>:")?.split_once(':')?;
            let text = rest.split_once(": error: ").or_else(|| rest.split_once(": note: "))?.1;
            Some((number.parse::<usize>().ok()?, text.trim_end_matches(':')))
        });
        let Some((mut line, cause)) = lines.next() else { return Error::new(message.trim()) };
        let mut error = Error::new(cause);
        let place = self.places.get(line.wrapping_sub(1)).unwrap_or(&None).as_ref();
        let is_supplied = place.is_some_and(|(_, range)| range.is_empty());
        if let Some(rest) = cause.strip_prefix("syntax error, unexpected .").filter(|_| is_supplied) {
            error = Error::new(format!("syntax error, the text ends too early{rest}"));
        }
        if cause.starts_with("unsafe variables") {
            // The notes name the variables. Those that start with `#` are clingo's own, or stand for `_`.
            let notes: Vec<_> = lines.collect();
            let mut named: Vec<_> = notes
                .iter()
                .filter(|(_, note)| !note.starts_with("'#") && !note.starts_with("''_"))
                .copied()
                .collect();
            if named.is_empty() {
                let anonymous = notes.iter().find(|(_, note)| note.starts_with("'#Anon"));
                named.extend(anonymous.map(|(line, _)| (*line, "'_' is unsafe")));
            }
            line = named.first().map_or(line, |(line, _)| *line);
            let notes: Vec<_> = named.iter().map(|(_, note)| *note).collect();
            error = Error::new(format!("unsafe variables: {}", notes.join(", "))).with_fix(
                "give each variable its values by a positive literal, such as `thing(X)`, or by `X = …`",
            );
        }
        // A line of our own, or the end of the text, is put down to the nearest token.
        let (before, after) = self.places.split_at(line.saturating_sub(1).min(self.places.len()));
        match after.iter().chain(before.iter().rev()).flatten().next() {
            Some((statement, range)) => statement.locate(error.at(range.clone())),
            None => error,
        }
    }
}
