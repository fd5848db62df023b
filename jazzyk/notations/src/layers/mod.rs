//! Subsumption layers: an agent as plain sentences, the most urgent first.
//!
//! A library gives a [`Vocabulary`]. A [`Document`] reads sentences in it, and edits them in place.

mod blanks;
mod document;
mod grammar;
mod layer;
mod meaning;
mod nearest;
mod phrases;
pub(crate) mod scenario;
mod sentences;
mod shadows;
mod tags;
#[cfg(test)]
mod tests;
mod translate;
mod vocabulary;
mod words;

use std::ops::Range;
use std::sync::Arc;

pub use document::Document;
use jazzyk_syntax::{Diagnostic, File, LibraryMacro, Notation, Place, Severity, Translator};
pub use layer::{Action, Condition, Filling, Layer, Limit, Saying};
pub use sentences::Sentence;
pub use vocabulary::{Blank, Phrase, Vocabulary};

pub(crate) const NOTATION: Notation = Notation { decode: File::decode, translate };

/// A front end that ignores its file, and writes what [`Vocabulary::from_listing`] reads. So an editor finds a
/// library as a run does.
pub const LISTING: Notation = Notation { decode: File::decode, translate: list };

/// The vocabulary of a file that is given no other.
const STANDARD_LIBRARY: &str = "arena.m4";

/// What is wrong with some bytes of a document.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub range: Range<usize>,
    pub cause: String,
    pub help: Option<String>,
    pub notes: Vec<(Range<usize>, String)>,
}

impl Problem {
    fn new(range: Range<usize>, cause: impl Into<String>) -> Problem {
        Problem { range, cause: cause.into(), help: None, notes: Vec::new() }
    }

    fn with_help(self, help: impl Into<String>) -> Problem {
        Problem { help: Some(help.into()), ..self }
    }

    fn in_file(self, file: &Arc<File>, severity: Severity) -> Diagnostic {
        let place = |range| Place::File(Arc::clone(file), range);
        let notes = self.notes.into_iter().map(|(range, note)| (place(range), note)).collect();
        Diagnostic { severity, message: self.cause, place: place(self.range), notes, help: self.help }
    }
}

/// Those defined so far, in the order of their definitions.
fn macros(out: &Translator<'_, '_>) -> Vec<LibraryMacro> {
    let mut macros: Vec<_> = out.macro_names().iter().filter_map(|name| out.find_macro(name)).collect();
    macros.sort_by_cached_key(|defined| match &defined.place {
        Place::File(file, range) => Some((file.path.clone(), range.start)),
        _ => None,
    });
    macros
}

fn load_library(start: &Place, out: &mut Translator<'_, '_>) -> (Vocabulary, Vec<LibraryMacro>) {
    // A program that includes the file may have defined phrases itself.
    if !out.load_library() && Vocabulary::read(&macros(out)).0.phrases().is_empty() {
        out.load_library_named(STANDARD_LIBRARY, start);
    }
    let mut macros = macros(out);
    tags::imply(&mut macros);
    let (vocabulary, errors) = Vocabulary::read(&macros);
    tags::strays(&macros).into_iter().chain(errors).for_each(|problem| out.report(problem));
    (vocabulary, macros)
}

fn list(file: &Arc<File>, out: &mut Translator<'_, '_>) {
    let listing = vocabulary::listing(&load_library(&Place::File(Arc::clone(file), 0..0), out).1);
    out.clear();
    out.write(&listing);
}

fn translate(file: &Arc<File>, out: &mut Translator<'_, '_>) {
    let start = Place::File(Arc::clone(file), 0..0);
    let vocabulary = load_library(&start, out).0;
    if out.has_failed() {
        return;
    }
    if !vocabulary.phrases().iter().any(|phrase| phrase.is_action) {
        let help = "put a comment such as `// @action go to {place}` right above the `define` of each";
        return out.report(Diagnostic::error(start, "the library offers no actions").with_help(help));
    }
    let sentences = sentences::read(&file.text, &vocabulary);
    if sentences.is_empty() {
        out.report(Diagnostic::warning(start, "this file has no layers, so the agent does nothing"));
    }
    for error in sentences.iter().filter_map(|sentence| sentence.meaning.clone().err()) {
        out.report(error.in_file(file, Severity::Error));
    }
    if !out.has_failed() {
        for warning in shadows::warnings(&sentences, &vocabulary) {
            out.report(warning.in_file(file, Severity::Warning));
        }
        translate::write(file, &sentences, &vocabulary, out);
    }
}
