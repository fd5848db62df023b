//! One pass over the mst's tokens before the grammar sees them. It keeps the nesting limit, so that
//! no tree is ever built too deep to drop, and pairs the braces, so that recovery cannot lose its way.

use super::keywords::starts_statement;
use super::layout::Branch;
use super::lexer::{Kind, Token};
use crate::diagnostic::Report;
use crate::{Diagnostic, Source, Span};

pub(super) struct Outline {
    /// With every brace paired, and with `Gap` and `ListComma` marked.
    pub tokens: Vec<Token>,
    pub braces_were_paired: bool,
    /// The branches of `when`s that end at a `,` or `;`.
    pub branches: Vec<Branch>,
}

#[derive(Clone, Copy)]
enum Open {
    Block(Span),
    /// `keyword` is the index of the latest `then` or `else`.
    When {
        has_else: bool,
        keyword: Option<usize>,
    },
    Not,
    Parenthesis,
}

impl Open {
    const IN_WORDS: [&str; 4] = ["blocks", "`when`s", "`not`s", "parentheses"];

    fn sort(self) -> usize {
        match self {
            Open::Block(_) => 0,
            Open::When { .. } => 1,
            Open::Not => 2,
            Open::Parenthesis => 3,
        }
    }
}

#[derive(Default)]
struct Nesting {
    open: Vec<Open>,
    depths: [usize; 4],
}

impl Nesting {
    fn push(&mut self, open: Open) {
        self.depths[open.sort()] += 1;
        self.open.push(open);
    }

    fn pop_if(&mut self, is_over: impl Fn(Open) -> bool) -> Option<Open> {
        let open = self.open.pop_if(|open| is_over(*open))?;
        self.depths[open.sort()] -= 1;
        Some(open)
    }

    fn pop_while(&mut self, is_over: impl Fn(Open) -> bool) {
        while self.pop_if(&is_over).is_some() {}
    }

    fn end_statement(&mut self) {
        self.pop_while(|open| !matches!(open, Open::Block(_)));
    }

    fn end_query(&mut self) {
        self.pop_while(|open| matches!(open, Open::Not | Open::Parenthesis));
    }

    fn end_atom(&mut self) {
        self.pop_while(|open| matches!(open, Open::Not));
    }
}

/// `None` where the nesting is too deep.
pub(super) fn outline(
    source: &Source,
    tokens: &[Token],
    limit: usize,
    report: &mut Report,
) -> Option<Outline> {
    let mut outline =
        Outline { tokens: Vec::with_capacity(tokens.len()), braces_were_paired: true, branches: Vec::new() };
    let mut nesting = Nesting::default();
    let mut blocks = Vec::new();
    let (mut in_query, mut in_variables, mut after_statement) = (false, false, false);
    let mut remaining = tokens.iter().copied().enumerate();
    while let Some((index, mut token)) = remaining.next() {
        if after_statement && starts_statement(tokens, index) {
            report.add(missing_separator(token.span));
            outline.tokens.push(Token { kind: Kind::Gap, span: token.span });
            nesting.end_statement();
        }
        let previous = outline.tokens.last().map(|token| token.kind);
        let here = outline.tokens.len();
        match token.kind {
            Kind::When => match nesting.open.last_mut() {
                Some(Open::When { has_else, .. }) if previous == Some(Kind::Else) => *has_else = false,
                _ => nesting.push(Open::When { has_else: false, keyword: None }),
            },
            Kind::Then | Kind::Else => {
                nesting.end_query();
                nesting.pop_while(|open| matches!(open, Open::When { has_else: true, .. }));
                if let Some(when @ Open::When { .. }) = nesting.open.last_mut() {
                    *when = Open::When { has_else: token.kind == Kind::Else, keyword: Some(here) };
                }
            }
            Kind::Not => nesting.push(Open::Not),
            Kind::OpenParen if previous == Some(Kind::Name) => in_variables = true,
            Kind::OpenParen => nesting.push(Open::Parenthesis),
            Kind::CloseParen if in_variables => {}
            Kind::CloseParen => {
                nesting.pop_if(|open| matches!(open, Open::Parenthesis));
                nesting.end_atom();
            }
            Kind::Formula | Kind::True | Kind::False => nesting.end_atom(),
            Kind::Comma if in_query || in_variables => token.kind = Kind::ListComma,
            Kind::Comma | Kind::Semicolon => {
                if let Some(&Open::When { keyword: Some(keyword), .. }) = nesting.open.last() {
                    outline.branches.push(Branch { keyword, separator: here });
                }
                nesting.end_statement();
            }
            // Most likely a formula with the wrong brackets, whose text would only raise more errors.
            Kind::OpenBrace if matches!(previous, Some(Kind::Name | Kind::Stray)) => {
                token.kind = Kind::Stray;
                let mut depth = 1;
                outline.braces_were_paired &= remaining.any(|(_, inner)| {
                    depth = depth + usize::from(inner.kind == Kind::OpenBrace)
                        - usize::from(inner.kind == Kind::CloseBrace);
                    depth == 0
                });
            }
            Kind::OpenBrace => nesting.push(Open::Block(token.span)),
            Kind::CloseBrace => {
                nesting.end_statement();
                let Some(Open::Block(opener)) = nesting.pop_if(|_| true) else {
                    report.add(unopened(source, token.span));
                    outline.braces_were_paired = false;
                    continue;
                };
                blocks.push((opener, token.span));
            }
            _ => {}
        }
        if let Some(sort) = nesting.depths.iter().position(|&depth| depth > limit) {
            let message = format!("{} are nested more than {limit} deep", Open::IN_WORDS[sort]);
            let help = format!("flatten the program, or raise the limit of {limit} with --max-nesting N");
            report.add(Diagnostic::error(token.span, message).with_help(help));
            return None;
        }
        let is_boundary =
            matches!(token.kind, Kind::Then | Kind::Semicolon | Kind::OpenBrace | Kind::CloseBrace);
        in_query = token.kind == Kind::When || (in_query && !is_boundary);
        in_variables &= !is_boundary && !matches!(token.kind, Kind::CloseParen | Kind::Formula);
        after_statement = match token.kind {
            Kind::Formula | Kind::CloseBrace | Kind::Skip | Kind::Exit => !in_query,
            Kind::Number => previous == Some(Kind::Exit),
            _ => false,
        };
        outline.tokens.push(token);
    }

    let end = tokens.last().map_or(0, |token| token.span.end);
    for open in nesting.open.iter().rev() {
        if let Open::Block(opener) = *open {
            if std::mem::take(&mut outline.braces_were_paired) {
                report.add(unclosed(source, opener, &blocks));
            }
            outline.tokens.push(Token { kind: Kind::CloseBrace, span: Span { start: end, end } });
        }
    }
    Some(outline)
}

fn missing_separator(next: Span) -> Diagnostic {
    Diagnostic::error(next, "expected `;` or `,` before this")
        .with_help("write `,` to run one after the other, or `;` to choose between them")
}

fn unopened(source: &Source, closer: Span) -> Diagnostic {
    let help = if source.text[closer.end as usize..].starts_with(']') {
        "a formula starts with `[{`, with no space between the two"
    } else {
        "remove it, or add the `{` that is missing before it"
    };
    Diagnostic::error(closer, "this `}` closes no block").with_help(help)
}

/// A missing `}` leaves the outermost block open, so the indentation is asked which one lacks it.
fn unclosed(source: &Source, opener: Span, blocks: &[(Span, Span)]) -> Diagnostic {
    let error =
        Diagnostic::error(opener, "this `{` is never closed").with_help("add the `}` that ends the block");
    let indentation = |span: Span| {
        let column = source.position(span).column;
        let origin = source.origin(span.start);
        let text = source.files.get(origin.file).text.as_bytes();
        // Code that is laid out for people has no longer lines.
        let line =
            text.get(..origin.offset as usize).filter(|_| column < 200)?.rsplit(|&b| b == b'\n').next()?;
        let blanks = line.iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        Some((blanks, blanks == line.len()))
    };
    let suspect = blocks.iter().find(|&&(inner, closer)| {
        inner.start > opener.start
            && source.origin(inner.start).is_beside(&source.origin(closer.start))
            && matches!((indentation(inner), indentation(closer)), (Some((opens, _)), Some((closes, true))) if closes < opens)
    });
    match suspect {
        Some(&(inner, _)) => {
            error.with_note(inner, "by the indentation, this is the block that lacks its `}`")
        }
        None => error,
    }
}
