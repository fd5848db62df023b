//! From the expanded text to the syntax tree.

mod build;
mod explain;
mod headers;
mod keywords;
mod layout;
mod lexer;
mod outline;
pub(crate) mod shape;
pub mod suite;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/parse/grammar.rs"
);

use foldhash::HashSet;

use self::build::{Builder, Header};
use self::lexer::{Kind, Token};
use crate::ast::{Mst, Program, Query};
use crate::diagnostic::Report;
use crate::{Diagnostic, Limits, Place, Source, Span};

/// Parses the text after macros. With errors, the program holds only what can be checked without
/// raising false ones:
///
/// - A broken rule is left out whole: the alternative, from `;` to `;`, of the innermost block around
///   the error. A block that loses all its alternatives becomes `{}`.
/// - Where braces do not pair up or the nesting is too deep, there is no mst.
/// - A broken header is left out, and with it the mst and the notifications, which may rely on it.
/// - After an error in expansion, or a formula or comment that never ends, the program is empty.
pub fn parse(source: &Source, limits: Limits) -> (Program, Vec<Diagnostic>) {
    let mut report = Report::default();
    let tokens =
        if source.failed { None } else { lexer::tokens(&source.text, source.program(), &mut report) };
    let tokens = tokens.unwrap_or_default();
    let is_test = |&index: &usize| {
        suite::starts_test(&source.text, &tokens, index) && &source.text[tokens[index].span.range()] == "test"
    };
    let program = match (0..tokens.len()).find(is_test) {
        None => parse_program(source, tokens, limits, &mut report),
        Some(index) => {
            let error =
                Diagnostic::error(tokens[index].span, "this is a test, which is no part of a program");
            report.add(error.with_help("tests stand in a file NAME.test.jz, which `jazzyk test` runs"));
            Program::default()
        }
    };
    (program, once_each(source, report.finish()))
}

/// Parses a part of the text that is one query. `None` after an error.
pub fn parse_query(source: &Source, part: Span, limits: Limits) -> (Option<Query>, Vec<Diagnostic>) {
    let mut report = Report::default();
    let tokens = if source.failed { None } else { lexer::tokens(&source.text, part, &mut report) };
    let query = tokens.and_then(|tokens| query_of(source, tokens, part, limits, &mut report));
    let query = query.filter(|_| report.errors() == 0);
    (query, once_each(source, report.finish()))
}

fn parse_program(source: &Source, mut tokens: Vec<Token>, limits: Limits, report: &mut Report) -> Program {
    let mut program = Program::default();
    keywords::mark(&source.text, &mut tokens);
    let mut headers_are_whole = true;
    for tokens in headers::take(&source.text, &mut tokens, report) {
        match parse_header(source, &tokens, report) {
            Some(Header::Declaration(declaration)) => program.declarations.push(declaration),
            Some(Header::Notification(notification)) => program.notifications.push(notification),
            None => headers_are_whole = false,
        }
    }
    program.mst = parse_mst(source, tokens, limits, report);
    if headers_are_whole {
        program
    } else {
        Program { declarations: program.declarations, ..Program::default() }
    }
}

/// `None` after an error.
fn query_of(
    source: &Source,
    mut tokens: Vec<Token>,
    part: Span,
    limits: Limits,
    report: &mut Report,
) -> Option<Query> {
    let errors = report.errors();
    // As the guard of a rule, so that its mistakes are explained as they are there.
    let unwritten = |kind, at| Token { kind, span: Span { start: at, end: at } };
    tokens.insert(0, unwritten(Kind::When, part.start));
    tokens.extend([unwritten(Kind::Then, part.end), unwritten(Kind::Skip, part.end)]);
    keywords::mark(&source.text, &mut tokens);
    let last = tokens.len() - 2;
    let is_foreign = |token: &&Token| matches!(token.kind, Kind::When | Kind::Each | Kind::Then);
    if let Some(word) = tokens[1..last].iter().find(is_foreign) {
        report.add(Diagnostic::error(word.span, "only a query is wanted here, not a rule"));
        return None;
    }
    match parse_mst(source, tokens, limits, report) {
        _ if report.errors() > errors => None,
        Some(Mst::When { mut arms, .. }) => Some(arms.remove(0).query),
        _ => {
            report.add(Diagnostic::error(part, "this is not a query"));
            None
        }
    }
}

fn parse_header(source: &Source, tokens: &[Token], report: &mut Report) -> Option<Header> {
    let mut builder = Builder::new(source, tokens, report);
    let input = builder.input();
    match grammar::HeaderParser::new().parse(&mut builder, input) {
        Ok(header) => builder.unless_spoilt(0, header),
        Err(error) => builder.recover(error).ok().and(None),
    }
}

fn parse_mst(source: &Source, tokens: Vec<Token>, limits: Limits, report: &mut Report) -> Option<Mst> {
    let outline = outline::outline(source, &tokens, limits.nesting, report)?;
    drop(tokens);
    if outline.tokens.is_empty() {
        return None;
    }
    let mut builder = Builder::new(source, &outline.tokens, report);
    let input = builder.input();
    let mst = match grammar::MstParser::new().parse(&mut builder, input) {
        Ok(mst) => mst,
        Err(error) => return builder.recover(error).ok().and(None),
    };
    if report.errors() == 0 {
        layout::check(source, &outline.tokens, &outline.branches, report);
    }
    outline.braces_were_paired.then_some(mst)
}

/// A mistake in a macro's body is one mistake, however often the macro is called.
fn once_each(source: &Source, mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = HashSet::default();
    diagnostics.retain(|diagnostic| match diagnostic.place {
        Place::Source(span) => {
            let origin = source.origin(span.start);
            seen.insert((origin.file, origin.offset, diagnostic.message.clone()))
        }
        _ => true,
    });
    diagnostics
}
