//! Sets declarations and notifications apart from the mst, so that an error in one of them, or one
//! in the wrong place, spoils nothing around it.

use super::keywords::{kind_at, starts_statement};
use super::lexer::{Kind, Token};
use crate::Diagnostic;
use crate::diagnostic::Report;

/// Takes the headers out of `tokens`, which leaves the mst.
pub(super) fn take(text: &str, tokens: &mut Vec<Token>, report: &mut Report) -> Vec<Vec<Token>> {
    let mut headers: Vec<Vec<Token>> = Vec::new();
    // The headers since the last token of the mst: in its middle if another token follows.
    let mut trailing = 0;
    let (mut index, mut kept) = (0, 0);
    while index < tokens.len() {
        if let Some(kind) = starts_header(text, tokens, index) {
            let end = header_end(text, tokens, index, kind);
            headers.push(tokens[index..end].to_vec());
            trailing += usize::from(kept > 0);
            index = end;
            if let Some(Kind::Semicolon | Kind::Comma) = kind_at(tokens, index) {
                let separator = &text[tokens[index].span.range()];
                let message = format!("a {} has no `{separator}` after it", in_words(kind));
                report.add(Diagnostic::error(tokens[index].span, message).with_help("remove it"));
                index += 1;
            }
            continue;
        }
        for header in &headers[headers.len() - std::mem::take(&mut trailing)..] {
            if let kind @ (Kind::Declare | Kind::Notify) = header[0].kind {
                let message =
                    format!("a {} cannot stand in the middle of the program's rules", in_words(kind));
                report.add(
                    Diagnostic::error(header[0].span, message)
                        .with_help("move it before the first rule or after the last")
                        .with_note(tokens[0].span, "the rules start here"),
                );
            }
        }
        tokens[kept] = tokens[index];
        kept += 1;
        index += 1;
    }
    tokens.truncate(kept);
    headers
}

fn in_words(kind: Kind) -> &'static str {
    if kind == Kind::Declare { "declaration" } else { "notification" }
}

/// A header whose first word is misspelt is known by the rest of it.
fn starts_header(text: &str, tokens: &[Token], index: usize) -> Option<Kind> {
    let word = |ahead: usize| {
        tokens
            .get(index + ahead)
            .filter(|token| token.kind == Kind::Name)
            .map(|token| &text[token.span.range()])
    };
    match tokens[index].kind {
        kind @ (Kind::Declare | Kind::Notify) => Some(kind),
        Kind::Name => match [word(1), word(2), word(3)] {
            [Some("module"), Some(_), Some("as")] => Some(Kind::Declare),
            [Some(_), Some("on"), Some("initialize" | "cycle" | "finalize")] => Some(Kind::Notify),
            _ => None,
        }
        .filter(|_| !(1..4).any(|ahead| ahead != 2 && starts_statement(tokens, index + ahead))),
        _ => None,
    }
}

fn header_end(text: &str, tokens: &[Token], start: usize, header: Kind) -> usize {
    let mut in_parentheses = false;
    for index in start + 1..tokens.len() {
        match tokens[index].kind {
            Kind::Formula => return index + 1,
            Kind::Declare | Kind::Notify => return index,
            Kind::OpenParen => in_parentheses = true,
            Kind::CloseParen if header == Kind::Declare => return index + 1,
            // The word after these is meant as a name, whatever it is.
            Kind::When if matches!(tokens[index - 1].kind, Kind::Module | Kind::Notify) => {}
            Kind::Semicolon | Kind::Comma | Kind::CloseBrace if !in_parentheses => return index,
            Kind::Name if header == Kind::Notify => {}
            _ if starts_statement(tokens, index) || starts_header(text, tokens, index).is_some() => {
                return index;
            }
            Kind::Name if index >= start + 2 && tokens[index - 2].kind == Kind::As && !in_parentheses => {
                return index;
            }
            _ => {}
        }
    }
    tokens.len()
}
