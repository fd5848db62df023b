//! Slips that would let a test pass whatever the agent does, and that only the whole program shows.

use jazzyk_engine::Call;
use jazzyk_runtime::Loaded;
use jazzyk_syntax::{Diagnostic, Span};

/// What the checked program no longer says.
#[derive(Clone, Copy, Default)]
pub(crate) struct Layout {
    pub asides: usize,
    /// A module other than `asp` has a `file`, which may be a script that prints.
    pub has_script_file: bool,
}

/// A test may use these undeclared: `rhai` for its sums and its world, and `io`, whose instances share their
/// streams.
const FOR_TESTS: [&str; 2] = ["rhai", "io"];
/// How Rhai, Python and Ruby write a line.
const PRINTERS: [&str; 8] = ["print", "pprint", "debug", "puts", "pp", "warn", "stdout", "stderr"];

pub(crate) fn slips(loaded: &Loaded, layout: Layout) -> Vec<Diagnostic> {
    let of_tests: Vec<_> = (0..layout.asides).flat_map(|aside| loaded.program.calls_of(aside)).collect();
    let mut found = stray_modules(loaded, &of_tests);
    if !layout.has_script_file {
        found.extend(unprintable_lines(loaded, &of_tests));
    }
    found
}

/// Modules that a test has made by writing a type's name, where the program has named its own.
fn stray_modules(loaded: &Loaded, of_tests: &[&Call]) -> Vec<Diagnostic> {
    let (strays, others): (Vec<_>, Vec<_>) = loaded.program.modules.iter().partition(|module| {
        of_tests.iter().any(|call| (call.span.start..call.span.end).contains(&module.span.start))
    });
    let mut errors = Vec::new();
    for stray in strays.iter().filter(|stray| !FOR_TESTS.contains(&stray.type_name.as_str())) {
        if let Some(meant) = others.iter().find(|other| other.type_name == stray.type_name) {
            let message = format!("the agent has no module `{}`, so this would be an empty one", stray.name);
            let help =
                format!("did you mean `{}`? A module of the test's own needs a declaration", meant.name);
            errors.push(Diagnostic::error(stray.span, message).with_help(help));
        }
    }
    errors
}

/// Warnings for each `did print` and `did log` that asks for a line that the program cannot write.
fn unprintable_lines(loaded: &Loaded, of_tests: &[&Call]) -> Vec<Diagnostic> {
    let text = |span: Span| &loaded.source.text()[span.start as usize..span.end as usize];
    let is_io = |call: &Call| loaded.program.modules[call.module].configuration.module().name == "io";
    let mut of_agent = loaded.program.calls();
    of_agent.truncate(of_agent.len() - of_tests.len());
    let (mut printed, mut logged) = (Vec::new(), Vec::new());
    for call in of_agent {
        let formula = text(call.formula);
        if !is_io(call) {
            if formula.split(|it: char| !it.is_alphanumeric()).any(|word| PRINTERS.contains(&word)) {
                return Vec::new();
            }
            continue;
        }
        match text(call.span).split_whitespace().next() {
            Some("log") => logged.extend(outlines(formula)),
            Some("line" | "next" | "terminal") => {}
            _ => printed.extend(outlines(formula)),
        }
    }
    let doubt = |call: &&Call| {
        let mut words = text(call.span).split_whitespace();
        let operator = words.next().filter(|&first| first == "did" && is_io(call)).and(words.next())?;
        let known = if operator == "log" { &logged } else { &printed };
        outlines(text(call.formula)).find(|wanted| !known.iter().any(|line| may_be_equal(wanted, line)))?;
        let warning =
            Diagnostic::warning(call.formula, format!("no `{operator}` of the program can match this"));
        Some(warning.with_help("write the whole line, with `$_` for any text that does not matter"))
    };
    of_tests.iter().filter_map(doubt).collect()
}

/// For each line, the texts between the places where anything may stand.
fn outlines(formula: &str) -> impl Iterator<Item = Vec<&str>> {
    fn after_name(piece: &str) -> &str {
        match piece.strip_prefix('{').and_then(|braced| braced.split_once('}')) {
            Some((_, rest)) => rest,
            None => piece.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || it == '_'),
        }
    }
    formula.trim().split('\n').map(|line| {
        let mut pieces = line.split('$');
        pieces.next().into_iter().chain(pieces.map(after_name)).map(str::trim).collect()
    })
}

fn may_be_equal(one: &[&str], other: &[&str]) -> bool {
    match (one, other) {
        ([line], [other]) => line == other,
        ([line], [start, middle @ .., end]) | ([start, middle @ .., end], [line]) => {
            let inner = line.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
            inner
                .and_then(|it| middle.iter().try_fold(it, |rest, piece| Some(rest.split_once(piece)?.1)))
                .is_some()
        }
        ([start, .., end], [other_start, .., other_end]) => {
            (start.starts_with(other_start) || other_start.starts_with(start))
                && (end.ends_with(other_end) || other_end.ends_with(end))
        }
        ([], _) | (_, []) => false,
    }
}
