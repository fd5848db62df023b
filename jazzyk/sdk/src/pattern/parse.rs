//! Reads patterns from a formula.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::{Form, Pattern, Purpose};
use crate::{Error, Result, Scope, Text, Value, Variable};

/// What the parser asks of a [`Scope`].
pub(super) trait Place {
    fn max_nesting(&self) -> usize;
    fn variable(&self, name: &str) -> Variable;
    fn input(&mut self, name: &str, mention: Range<usize>) -> usize;
    fn output(&mut self, name: &str, mention: Range<usize>) -> usize;
}

impl Place for Scope<'_> {
    fn max_nesting(&self) -> usize {
        self.host().max_nesting()
    }

    fn variable(&self, name: &str) -> Variable {
        Scope::variable(self, name)
    }

    fn input(&mut self, name: &str, mention: Range<usize>) -> usize {
        Scope::input(self, name, mention)
    }

    fn output(&mut self, name: &str, mention: Range<usize>) -> usize {
        Scope::output(self, name, mention)
    }
}

pub(super) fn term(text: &str, purpose: Purpose, scope: &mut dyn Place) -> Result<Pattern> {
    let mut patterns = terms(text, purpose, scope)?.into_iter();
    match (patterns.next(), patterns.next()) {
        (Some(pattern), None) => Ok(pattern),
        (None, _) => Err(Error::new("the formula is empty, but a term is needed")),
        (_, Some(second)) => Err(Error::new("the formula takes one term, and this is a second")
            .at(second.range)
            .with_fix("give each term a call of its own")),
    }
}

pub(super) fn terms(text: &str, purpose: Purpose, scope: &mut dyn Place) -> Result<Vec<Pattern>> {
    let mut parser = Parser { text, at: 0, depth: 0, purpose, scope, locals: HashMap::new() };
    let mut patterns = Vec::new();
    while parser.peek().is_some() {
        patterns.push(parser.term()?);
        if !parser.eat(',') && parser.peek().is_some() {
            return Err(parser.expected("the end of the term"));
        }
    }
    Ok(patterns)
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    purpose: Purpose,
    scope: &'a mut dyn Place,
    locals: HashMap<&'a str, usize>,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Skips white space first.
    fn peek(&mut self) -> Option<char> {
        self.at = self.text.len() - self.rest().trim_start().len();
        self.rest().chars().next()
    }

    fn eat(&mut self, wanted: char) -> bool {
        let found = self.peek() == Some(wanted);
        self.at += usize::from(found);
        found
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|character| !belongs(character)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn word(&mut self) -> &'a str {
        self.take_while(|character| character.is_ascii_alphanumeric() || matches!(character, '_' | '\''))
    }

    fn expected(&mut self, what: &str) -> Error {
        let Some(found) = self.peek() else {
            let end = self.text.trim_end().len();
            return Error::new(format!("expected {what}, but the formula ends")).at(end..end);
        };
        let error = Error::new(format!("expected {what}, but found `{found}`"))
            .at(self.at..self.at + found.len_utf8());
        match found {
            '+' | '-' | '*' | '/' | '<' | '>' | '=' => {
                error.with_fix("a term computes nothing; bind a variable to the result in a query first")
            }
            '$' => error.with_fix("write a variable without `$` here"),
            '.' => error
                .with_fix("a term takes no full stop, and a number has digits on both sides of its point"),
            '\'' => error.with_fix("write a string in double quotes"),
            _ if found.is_alphabetic() && !found.is_ascii() => {
                error.with_fix("names are ASCII; write other text in double quotes")
            }
            _ => error,
        }
    }

    fn term(&mut self) -> Result<Pattern> {
        let first = self.peek();
        let start = self.at;
        let unsigned = self.rest().strip_prefix('-').unwrap_or(self.rest());
        let form = match first {
            Some('[') => Form::List(self.bracketed(']', Self::term)?),
            Some('(') => self.parenthesized()?,
            Some('{') => self.map()?,
            Some('"') => {
                let text = self.string()?;
                if self.rest().starts_with('(') { self.named(&text)? } else { Form::Constant(text.into()) }
            }
            _ if unsigned.starts_with(|first: char| first.is_ascii_digit()) => Form::Constant(self.number()?),
            _ if unsigned.trim_start_matches('_').starts_with(|first: char| first.is_ascii_lowercase()) => {
                self.eat('-');
                self.word();
                match &self.text[start..self.at] {
                    name @ ("true" | "false") if !self.rest().starts_with('(') => {
                        Form::Constant(Value::Bool(name == "true"))
                    }
                    name => self.named(name)?,
                }
            }
            Some('_' | 'A'..='Z') => self.variable()?,
            _ => return Err(self.expected("a term")),
        };
        Ok(Pattern { form, range: start..start + self.text[start..self.at].trim_end().len() })
    }

    fn named(&mut self, name: &str) -> Result<Form> {
        let parts = if self.peek() == Some('(') { self.bracketed(')', Self::term)? } else { Vec::new() };
        Ok(if parts.is_empty() {
            Form::Constant(Value::symbol(name))
        } else {
            Form::Term(name.into(), parts)
        })
    }

    /// `(a)` is `a`, and `(a,)` is a list, as in ASP.
    fn parenthesized(&mut self) -> Result<Form> {
        let mut parts = self.bracketed(')', Self::term)?;
        let has_last_comma = self.text[..self.at - 1].trim_end().ends_with(',');
        Ok(if parts.len() == 1 && !has_last_comma { parts.remove(0).form } else { Form::List(parts) })
    }

    fn map(&mut self) -> Result<Form> {
        let mut keys = HashSet::new();
        let entries = self.bracketed('}', |parser| {
            let first = parser.peek();
            let start = parser.at;
            let key: Text = match first {
                Some('"') => parser.string()?.into(),
                Some('_' | 'a'..='z') => parser.word().into(),
                _ => return Err(parser.expected("a key, in lower case or in double quotes")),
            };
            if !keys.insert(key.clone()) {
                return Err(Error::new(format!("the map has the key `{key}` twice")).at(start..parser.at));
            }
            if !parser.eat(':') {
                return Err(parser.expected("`:` after the key"));
            }
            Ok((key, parser.term()?))
        })?;
        Ok(Form::Map(entries))
    }

    /// From an opening bracket to `close`.
    fn bracketed<T>(&mut self, close: char, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let open = self.at..self.at + 1;
        let most = self.scope.max_nesting();
        if self.depth >= most {
            return Err(Error::new(format!("the term nests more than {most} deep"))
                .at(open)
                .with_fix("raise the limit with --max-nesting"));
        }
        self.at += 1;
        self.depth += 1;
        let mut items = Vec::new();
        while !self.eat(close) {
            if self.peek().is_none() {
                let cause = format!("this `{}` is never closed", &self.text[open.clone()]);
                return Err(Error::new(cause).at(open).with_fix(format!("add `{close}`")));
            }
            items.push(item(self)?);
            if !self.eat(',') && self.peek().is_some_and(|next| next != close) {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        self.depth -= 1;
        Ok(items)
    }

    fn variable(&mut self) -> Result<Form> {
        let start = self.at;
        let name = self.word();
        let range = start..self.at;
        let refuse = |cause: String, fix: &str| Err(Error::new(cause).at(range.clone()).with_fix(fix));
        if self.rest().starts_with('(') {
            let cause = format!("`{name}` is a variable, so it takes no arguments");
            return refuse(cause, "start a term's name with a small letter, or put it in double quotes");
        }
        Ok(match (self.scope.variable(name), self.purpose) {
            (Variable::Free, Purpose::Query) => Form::Output(self.scope.output(name, range)),
            (Variable::Free | Variable::Bound, _) => Form::Input(self.scope.input(name, range)),
            (Variable::Private, Purpose::Build) if name.starts_with('_') => {
                return refuse(
                    format!("`{name}` has no value, but one is needed here"),
                    "write a value, or a bound variable",
                );
            }
            (Variable::Private, Purpose::Build) => {
                let cause =
                    format!("`{name}` has no value, because the call's list of variables leaves it out");
                return refuse(cause, "add it to the list");
            }
            (Variable::Private, _) if name == "_" => Form::Any,
            (Variable::Private, _) => {
                let next = self.locals.len();
                Form::Local(*self.locals.entry(name).or_insert(next))
            }
        })
    }

    fn number(&mut self) -> Result<Value> {
        let start = self.at;
        self.eat('-');
        self.digits_after("");
        let fraction = self.digits_after(".");
        let exponent = ["e", "E", "e-", "E-", "e+", "E+"].iter().any(|mark| self.digits_after(mark));
        let text = &self.text[start..self.at];
        let (value, kind) = if fraction || exponent {
            (text.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Float), "a float")
        } else {
            (text.parse().ok().map(Value::Int), "a 64-bit integer")
        };
        value.ok_or_else(|| Error::new(format!("the number is too large for {kind}")).at(start..self.at))
    }

    /// Takes `mark` and the digits after it, if there are any.
    fn digits_after(&mut self, mark: &str) -> bool {
        let is_digit = |character: char| character.is_ascii_digit();
        let found = self.rest().strip_prefix(mark).is_some_and(|rest| rest.starts_with(is_digit));
        if found {
            self.at += mark.len();
            self.take_while(is_digit);
        }
        found
    }

    fn string(&mut self) -> Result<String> {
        let open = self.at;
        self.at += 1;
        let mut text = String::new();
        loop {
            text.push_str(self.take_while(|character| !matches!(character, '"' | '\\' | '\n')));
            match self.rest().chars().next() {
                Some('"') => break,
                Some('\\') => text.push(self.escape()?),
                _ => {
                    return Err(Error::new("this string does not close on its line")
                        .at(open..self.at)
                        .with_fix("add `\"`; write a line end in a string as `\\n`"));
                }
            }
        }
        self.at += 1;
        Ok(text)
    }

    fn escape(&mut self) -> Result<char> {
        let letter = self.rest()[1..].chars().next();
        let range = self.at..self.at + 1 + letter.map_or(0, char::len_utf8);
        let character = match letter {
            Some(same @ ('"' | '\\' | '/')) => same,
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('b') => '\u{8}',
            Some('f') => '\u{c}',
            Some('u') => return self.unicode_escape(range),
            _ => return Err(Error::new("no such escape").at(range).with_fix("write a backslash as `\\\\`")),
        };
        self.at = range.end;
        Ok(character)
    }

    fn unicode_escape(&mut self, mark: Range<usize>) -> Result<char> {
        let rest = self.rest();
        let units = [0, 6].into_iter().map_while(|offset| {
            let digits = rest.get(offset..offset + 6)?.strip_prefix("\\u")?;
            u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
        });
        let Some(Ok(character)) = char::decode_utf16(units).next() else {
            return Err(Error::new("`\\u` needs four hexadecimal digits that name a character").at(mark));
        };
        self.at += 6 * character.len_utf16();
        Ok(character)
    }
}
