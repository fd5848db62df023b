//! What a library and its macros hold, told from their tokens alone.

use std::ops::Range;

use super::headers;
use super::keywords::{self, kind_at, starts_call};
use super::lexer::{self, Kind, Token};
use crate::diagnostic::Report;
use crate::{Diagnostic, Place, Span};

pub(crate) enum Shape {
    Empty,
    Call {
        operator: String,
        module: String,
    },
    Query,
    /// An mst in braces.
    Block,
    Mst,
    /// The parser will say what is wrong with it.
    Unknown,
}

fn tokens(text: &str, report: &mut Report) -> Option<Vec<Token>> {
    let mut tokens = lexer::tokens(text, Span::new(0, text.len()), report)?;
    keywords::mark(text, &mut tokens);
    Some(tokens)
}

fn extent(tokens: &[Token]) -> Range<usize> {
    tokens
        .first()
        .zip(tokens.last())
        .map_or(0..0, |(first, last)| first.span.range().start..last.span.range().end)
}

/// With the bytes that matter: no comment at either end, and no braces that only quote a query or a call.
pub(crate) fn of_macro(text: &str, is_condition: bool) -> (Shape, Range<usize>) {
    let Some(all) = tokens(text, &mut Report::default()) else { return (Shape::Unknown, 0..text.len()) };
    let tokens = if is_block(&all) { &all[1..all.len() - 1] } else { &all };
    let word = |index: usize| text[tokens[index].span.range()].to_owned();
    let has = |kinds: &[Kind]| tokens.iter().any(|token| kinds.contains(&token.kind));
    let formula = tokens.iter().position(|token| token.kind == Kind::Formula);
    let after_call = formula.and_then(|formula| kind_at(tokens, formula + 1));
    use Kind::*;
    let shape = if tokens.is_empty() {
        Shape::Empty
    } else if starts_call(tokens, 0) && formula == Some(tokens.len() - 1) {
        Shape::Call { operator: word(0), module: word(1) }
    } else if has(&[When, First, Skip, Exit, OpenBrace]) {
        Shape::Mst
    } else if has(&[And, Or, Not, True, False, Entails]) || tokens[0].kind == OpenParen {
        Shape::Query
    } else if matches!(after_call, Some(Comma | Semicolon)) {
        Shape::Mst
    } else {
        Shape::Unknown
    };
    match shape {
        Shape::Mst | Shape::Unknown if !is_condition && is_block(&all) => (Shape::Block, extent(&all)),
        shape => (shape, extent(tokens)),
    }
}

fn is_block(tokens: &[Token]) -> bool {
    let mut depth = 0;
    let closing = tokens.iter().position(|token| {
        depth += i64::from(token.kind == Kind::OpenBrace) - i64::from(token.kind == Kind::CloseBrace);
        depth <= 0
    });
    tokens.len() > 1 && tokens[0].kind == Kind::OpenBrace && closing == Some(tokens.len() - 1)
}

/// The bytes of each header, or else the first mistake and its offset.
pub(crate) fn of_library(text: &str) -> Result<Vec<Range<usize>>, (usize, Diagnostic)> {
    let mut report = Report::default();
    let mut tokens = tokens(text, &mut report).unwrap_or_default();
    let headers = headers::take(text, &mut tokens, &mut report);
    if let Some(stray) = tokens.first() {
        let error =
            Diagnostic::error(stray.span, "this is neither a declaration, a notification nor a macro");
        report.add(
            error.with_help("a library has no rules of its own: put them in a macro, define(`NAME', `…')"),
        );
    }
    match report.finish().into_iter().find(Diagnostic::is_error) {
        None => Ok(headers.iter().map(|header| extent(header)).collect()),
        Some(error) => {
            let offset = if let Place::Source(span) = error.place { span.range().start } else { 0 };
            Err((offset, Diagnostic { notes: Vec::new(), ..error }))
        }
    }
}

/// The start of each header, and whether it has a setting that is a string.
pub(crate) fn header_starts(text: &str) -> Vec<(u32, bool)> {
    let mut report = Report::default();
    let headers = headers::take(text, &mut tokens(text, &mut report).unwrap_or_default(), &mut report);
    headers
        .iter()
        .map(|header| (header[0].span.start, header.iter().any(|it| it.kind == Kind::String)))
        .collect()
}
