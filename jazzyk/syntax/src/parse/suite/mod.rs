//! Test files: a program, which is mostly an `include`, and `test` blocks.

mod statements;
mod tree;

use foldhash::HashMap;

use self::statements::Reader;
pub use self::tree::{Claim, Statement, Stretch, Suite, Test};
use super::build::Builder;
use super::keywords::kind_at;
use super::lexer::{self, Kind, Token};
use super::{once_each, parse_program};
use crate::ast::{Literal, Name};
use crate::diagnostic::{Report, quoted};
use crate::{Diagnostic, Limits, Source, Span};

const SHAPE: &str = "a test is written `test \"what it shows\" { … }`";

/// Parses a part of the text that is a test file. A broken statement is left out.
pub fn parse_suite(source: &Source, part: Span, limits: Limits) -> (Suite, Vec<Diagnostic>) {
    let mut report = Report::default();
    let tokens = if source.failed { None } else { lexer::tokens(&source.text, part, &mut report) };
    let tokens = tokens.unwrap_or_default();
    let mut reader = Reader { source, limits, report: &mut report, asides: Vec::new(), scripted: Vec::new() };
    let (mut tests, mut outside, mut index) = (Vec::new(), Vec::new(), 0);
    while index < tokens.len() {
        if starts_test(&source.text, &tokens, index) {
            let (test, length) = reader.test(&tokens[index..]);
            tests.extend(test);
            index += length;
        } else {
            outside.push(tokens[index]);
            index += 1;
        }
    }
    let Reader { asides, scripted, .. } = reader;
    let mut names = HashMap::default();
    for Test { name, .. } in &tests {
        if let Some(earlier) = names.insert(&name.text, name.span) {
            let error = Diagnostic::error(name.span, "two tests have this name");
            report.add(error.with_note(earlier, "the other is here"));
        }
    }
    let mut program = parse_program(source, outside, limits, &mut report);
    // Without the program's declarations, the tests would raise false errors.
    if program.mst.is_some() {
        program.asides = asides;
    }
    (Suite { program, tests, scripted }, once_each(source, report.finish()))
}

/// No program has these tokens. A test whose first word is misspelt is known by the rest of it.
pub(super) fn starts_test(text: &str, tokens: &[Token], index: usize) -> bool {
    use Kind::{Name, OpenBrace, String, UnclosedString};
    match std::array::from_fn(|ahead| kind_at(tokens, index + ahead)) {
        [Some(Name), Some(String | UnclosedString | OpenBrace), _]
        | [Some(Name), Some(Name), Some(OpenBrace)]
            if &text[tokens[index].span.range()] == "test" =>
        {
            true
        }
        kinds => kinds == [Some(Name), Some(String), Some(OpenBrace)],
    }
}

impl Reader<'_> {
    /// Reads the test that the tokens start with, and says how many it took.
    fn test(&mut self, tokens: &[Token]) -> (Option<Test>, usize) {
        let text = &self.source.text;
        let next = (1..tokens.len()).find(|&index| starts_test(text, tokens, index));
        let tokens = &tokens[..next.unwrap_or(tokens.len())];
        let Some(open) = tokens.iter().position(|token| token.kind == Kind::OpenBrace) else {
            self.refuse::<()>(tokens[0].span, "this test has no `{`", SHAPE);
            return (None, tokens.len());
        };
        let mut depth = 0;
        let close = (open..tokens.len()).find(|&index| {
            depth += i64::from(tokens[index].kind == Kind::OpenBrace);
            depth -= i64::from(tokens[index].kind == Kind::CloseBrace);
            depth == 0
        });
        let Some(close) = close else {
            self.refuse::<()>(
                tokens[open].span,
                "this `{` is never closed",
                "add the `}` that ends the test",
            );
            return (None, tokens.len());
        };
        let heading = self.heading(&tokens[..=open]);
        if close == open + 1 {
            self.refuse::<()>(tokens[open].span, "this test is empty", "write `step, expect QUERY`, say");
        }
        let statements = self.statements(&tokens[open + 1..close]);
        let separator = tokens.get(close + 1).filter(|it| matches!(it.kind, Kind::Comma | Kind::Semicolon));
        if let Some(separator) = separator {
            let message = format!("a test has no `{}` after it", self.text(separator));
            self.refuse::<()>(separator.span, message, "remove it");
        }
        let test = heading.map(|(name, seeds)| Test { name, seeds, statements });
        (test, close + 1 + usize::from(separator.is_some()))
    }

    /// The name and the number of seeds, from the tokens up to and with the `{`.
    fn heading(&mut self, tokens: &[Token]) -> Option<(Name, Option<u64>)> {
        let first = self.text(&tokens[0]);
        if first != "test" {
            return self.refuse(tokens[0].span, format!("expected `test`, found {}", quoted(first)), SHAPE);
        } else if tokens[1].kind != Kind::String {
            return self.refuse(tokens[1].span, "a test needs a name in double quotes, on one line", SHAPE);
        }
        let Literal::String(text) = Builder::new(self.source, tokens, self.report).string(1) else {
            return None;
        };
        let seeds = match &tokens[2..] {
            [_] => None,
            [word, count, _] if self.text(word) == "seeds" => Some(self.count(count, "seeds")?),
            _ => return self.refuse(tokens[2].span, "expected `{`, or `seeds N` and then `{`", SHAPE),
        };
        Some((Name { text, span: tokens[1].span }, seeds))
    }
}
