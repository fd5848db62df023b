//! From the expanded text to tokens.

use std::cell::Cell;

use logos::Logos;

use crate::diagnostic::Report;
use crate::formula::{Brackets, Bytes, scan_string};
use crate::{Diagnostic, Span};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\n\r\x0B\x0C]+")]
pub enum Kind {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Name,
    #[regex(r"-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")]
    Number,
    #[token("\"")]
    String,
    #[token("[{")]
    #[token("[={")]
    Formula,
    #[token("|=")]
    #[token("⊨")]
    Entails,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token(";")]
    Semicolon,
    #[token(",")]
    Comma,
    #[token("=")]
    Equals,
    #[token("//")]
    #[token("/*")]
    #[token("#")]
    Comment,
    /// A character that starts no token.
    Stray,
    UnclosedString,

    // Keywords are names until `keywords::mark` has seen where they stand.
    Declare,
    Module,
    As,
    Notify,
    On,
    When,
    Each,
    Then,
    Else,
    First,
    Skip,
    Exit,
    And,
    Or,
    Not,
    True,
    False,

    // These two come from `outline`, and tell the grammar where it can pick up after an error.
    /// A comma that does not end a statement: in parentheses or in a query.
    ListComma,
    /// Where a `;` or `,` is missing.
    Gap,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
}

/// `None` after a formula or comment that never ends, for what follows its start could be anything.
pub(super) fn tokens(text: &str, part: Span, report: &mut Report) -> Option<Vec<Token>> {
    let text = &text[..part.end as usize];
    let bytes = Contiguous { text, no_string_before: Cell::new(0) };
    let mut tokens = Vec::new();
    let mut lexer = Kind::lexer(text);
    lexer.bump(part.start as usize);
    while let Some(kind) = lexer.next() {
        let opener = lexer.span();
        let start = opener.start;
        let line_end = || text[start..].find('\n').map_or(text.len(), |length| start + length);
        let (kind, end) = match kind {
            Ok(Kind::Name) => (Kind::Name, name_end(text, opener.end)),
            Ok(Kind::String) => match scan_string(&bytes, start) {
                Ok(end) => (Kind::String, end),
                Err(end) => (Kind::UnclosedString, end),
            },
            Ok(Kind::Formula) => (Kind::Formula, formula_end(&bytes, start, report)?),
            Ok(Kind::Comment) if lexer.slice() == "/*" => (Kind::Comment, comment_end(text, start, report)?),
            Ok(Kind::Comment) => {
                if lexer.slice() == "#" {
                    report.add(
                        Diagnostic::error(Span::new(start, opener.end), "`#` does not start a comment here")
                            .with_help("comments are `// to the end of the line` and `/* between these */`"),
                    );
                }
                (Kind::Comment, line_end())
            }
            Ok(kind) => (kind, opener.end),
            Err(()) if text[start..].starts_with(char::is_alphabetic) => (Kind::Name, name_end(text, start)),
            Err(()) => (Kind::Stray, opener.end),
        };
        lexer.bump(end.saturating_sub(opener.end));
        if kind != Kind::Comment {
            tokens.push(Token { kind, span: Span::new(start, end) });
        }
    }
    Some(tokens)
}

/// Names may hold the letters of any script, which would make the lexer's tables huge.
fn name_end(text: &str, from: usize) -> usize {
    text[from..].find(|c: char| !c.is_alphanumeric() && c != '_').map_or(text.len(), |length| from + length)
}

fn comment_end(text: &str, start: usize, report: &mut Report) -> Option<usize> {
    let end = text[start + 2..].find("*/").map(|length| start + length + 4);
    if end.is_none() {
        let error = Diagnostic::error(Span::new(start, start + 2), "this comment never ends");
        report.add(error.with_help("end it with `*/`"));
    }
    end
}

fn formula_end(bytes: &Contiguous, start: usize, report: &mut Report) -> Option<usize> {
    let brackets = Brackets::opening_at(bytes, start)?;
    let end = brackets.end(bytes, start, |open, end| {
        if bytes.text[open..end].split_once("}]").is_some_and(|(_, rest)| rest.contains("[{")) {
            let message = "this string holds `}]` and then `[{`, so what looks like two formulas is one";
            let help = "write a formula with a lone `\"` in it, or with such a string, as `[={ ... }=]`";
            report.add(Diagnostic::warning(Span::new(open, end), message).with_help(help));
        }
    });
    if end.is_none() {
        let opener = Span::new(start, start + brackets.opener().len());
        report.add(
            Diagnostic::error(opener, "this formula never closes").with_help(brackets.help_when_unclosed()),
        );
    }
    end
}

struct Contiguous<'a> {
    text: &'a str,
    /// Once a quote has failed to close, so will the rest on its line, and none need be tried.
    no_string_before: Cell<usize>,
}

impl Bytes for Contiguous<'_> {
    fn at(&self, index: usize) -> Option<u8> {
        self.text.as_bytes().get(index).copied()
    }

    fn string_end(&self, open: usize) -> Option<usize> {
        if open < self.no_string_before.get() {
            return None;
        }
        scan_string(self, open).inspect_err(|&line_end| self.no_string_before.set(line_end)).ok()
    }
}
