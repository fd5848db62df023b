//! The grammar's actions: from tokens to the nodes of the tree.

use lalrpop_util::ParseError;

use super::explain::Mistake;
use super::lexer::{Kind, Token};
use crate::ast::{Declaration, Event, Formula, Literal, Mst, Name, Notification};
use crate::diagnostic::{Report, quoted};
use crate::formula::Brackets;
use crate::{Diagnostic, Source, Span, closest};

pub enum Header {
    Declaration(Declaration),
    Notification(Notification),
}

/// There are too many errors to go on.
pub struct GiveUp;

pub struct Builder<'a> {
    source: &'a Source,
    tokens: &'a [Token],
    report: &'a mut Report,
    /// The tokens that fit the grammar but were rejected, and whose statement is still to be dropped.
    spoilt: Vec<usize>,
}

impl<'a> Builder<'a> {
    pub(super) fn new(source: &'a Source, tokens: &'a [Token], report: &'a mut Report) -> Self {
        Builder { source, tokens, report, spoilt: Vec::new() }
    }

    pub fn input(&self) -> impl Iterator<Item = Result<(usize, Kind, usize), GiveUp>> + use<'a> {
        self.tokens.iter().enumerate().map(|(index, token)| Ok((index, token.kind, index + 1)))
    }

    pub fn recover(&mut self, error: ParseError<usize, Kind, GiveUp>) -> Result<(), GiveUp> {
        let (index, expected) = match error {
            ParseError::UnrecognizedToken { token: (index, ..), expected } => (index, expected),
            ParseError::UnrecognizedEof { expected, .. } => (self.tokens.len(), expected),
            ParseError::ExtraToken { token: (index, ..) } | ParseError::InvalidToken { location: index } => {
                (index, Vec::new())
            }
            ParseError::User { error } => return Err(error),
        };
        self.report.add(Mistake { source: self.source, tokens: self.tokens, index, expected }.explain());
        if self.report.has_too_many_errors() { Err(GiveUp) } else { Ok(()) }
    }

    fn reject(&mut self, index: usize, message: String, help: impl Into<String>) {
        self.report.add(Diagnostic::error(self.tokens[index].span, message).with_help(help));
        self.spoilt.push(index);
    }

    pub fn unless_spoilt<T>(&mut self, start: usize, node: T) -> Option<T> {
        let earlier = self.spoilt.partition_point(|&index| index < start);
        (self.spoilt.drain(earlier..).len() == 0).then_some(node)
    }

    fn text(&self, index: usize) -> &'a str {
        &self.source.text[self.tokens[index].span.range()]
    }

    pub fn span(&self, start: usize, end: usize) -> Span {
        Span { start: self.tokens[start].span.start, end: self.tokens[end - 1].span.end }
    }

    pub fn name(&self, index: usize) -> Name {
        // A test's operators, such as `did act`, have several words.
        let words: Vec<_> = self.text(index).split_whitespace().collect();
        Name { text: words.join(" "), span: self.tokens[index].span }
    }

    pub fn variable(&mut self, index: usize) -> Name {
        let name = self.name(index);
        if !name.text.starts_with(char::is_uppercase) {
            let message = format!("{} is not a variable", quoted(&name.text));
            self.reject(index, message, "a variable starts with a capital letter");
        }
        name
    }

    pub fn formula(&self, index: usize) -> Formula {
        let brackets = if self.text(index).starts_with("[{") { Brackets::Plain } else { Brackets::Raw };
        let whole = self.tokens[index].span.range();
        let span = Span::new(whole.start + brackets.opener().len(), whole.end - brackets.closer().len());
        Formula { text: self.source.text[span.range()].to_owned(), span }
    }

    pub fn event(&mut self, index: usize) -> Event {
        match self.text(index) {
            "initialize" => Event::Initialize,
            "cycle" => Event::Cycle,
            "finalize" => Event::Finalize,
            other => {
                let help = match closest(other, ["initialize", "cycle", "finalize"]) {
                    Some(event) => format!("did you mean `{event}`?"),
                    None => "the events are `initialize`, `cycle` and `finalize`".to_owned(),
                };
                self.reject(index, format!("{} is not an event", quoted(other)), help);
                Event::Initialize
            }
        }
    }

    /// A backslash before anything else stays, so that paths and patterns need no doubling.
    pub fn string(&self, index: usize) -> Literal {
        let text = self.text(index);
        let mut characters = text[1..text.len() - 1].chars();
        let mut value = String::new();
        while let Some(character) = characters.next() {
            if character != '\\' {
                value.push(character);
                continue;
            }
            match characters.next() {
                Some('n') => value.push('\n'),
                Some('t') => value.push('\t'),
                Some(escaped @ ('"' | '\\')) => value.push(escaped),
                other => value.extend(std::iter::once('\\').chain(other)),
            }
        }
        Literal::String(value)
    }

    pub fn number(&mut self, index: usize) -> Literal {
        let text = self.text(index);
        let value = if text.contains(['.', 'e', 'E']) {
            text.parse().ok().filter(|float: &f64| float.is_finite()).map(Literal::Float)
        } else {
            text.parse().ok().map(Literal::Int)
        };
        value.unwrap_or_else(|| {
            self.reject(index, format!("the number {} is too large", quoted(text)), "a number has 64 bits");
            Literal::Int(0)
        })
    }

    pub fn exit(&mut self, start: usize, end: usize) -> Mst {
        let written = if end > start + 1 { self.text(start + 1) } else { "0" };
        let status = written.parse().unwrap_or_else(|_| {
            let message = format!("{} is not an exit status", quoted(written));
            self.reject(start + 1, message, "a status is a whole number from 0 to 255");
            0
        });
        Mst::Exit { status, span: self.span(start, end) }
    }
}

pub fn pushed<T>(mut list: Vec<T>, item: T) -> Vec<T> {
    list.push(item);
    list
}

pub fn one_or<T>(items: Vec<T>, several: fn(Vec<T>) -> T) -> T {
    match <[T; 1]>::try_from(items) {
        Ok([only]) => only,
        Err(items) => several(items),
    }
}

pub fn sequence(parts: Vec<Mst>) -> Mst {
    one_or(parts, Mst::Sequence)
}

pub fn choice(alternatives: Vec<Mst>) -> Mst {
    if alternatives.is_empty() { Mst::Sequence(alternatives) } else { one_or(alternatives, Mst::Choice) }
}

pub fn first(alternatives: Vec<Mst>) -> Mst {
    if alternatives.is_empty() { Mst::Sequence(alternatives) } else { Mst::First(alternatives) }
}
