//! Errors and warnings as data.

use std::ops::Range;
use std::sync::Arc;

use crate::{File, Span};

#[derive(Clone, Debug)]
pub enum Place {
    Nowhere,
    /// Bytes of the text after macros.
    Source(Span),
    /// Bytes of a file as it was written.
    File(Arc<File>, Range<usize>),
}

impl From<Span> for Place {
    fn from(span: Span) -> Self {
        Place::Source(span)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub place: Place,
    pub notes: Vec<(Place, String)>,
    /// The likely fix.
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(place: impl Into<Place>, message: impl Into<String>) -> Self {
        Diagnostic {
            severity: Severity::Error,
            message: message.into(),
            place: place.into(),
            notes: Vec::new(),
            help: None,
        }
    }

    pub fn warning(place: impl Into<Place>, message: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(place, message) }
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn with_note(mut self, place: impl Into<Place>, note: impl Into<String>) -> Self {
        self.notes.push((place.into(), note.into()));
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Collects diagnostics, and no more of them than a person would read.
#[derive(Default)]
pub(crate) struct Report {
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
}

impl Report {
    const MOST: usize = 50;

    pub fn add(&mut self, diagnostic: Diagnostic) {
        let count = if diagnostic.is_error() { &mut self.errors } else { &mut self.warnings };
        *count += 1;
        if *count <= Self::MOST {
            self.diagnostics.push(diagnostic);
        }
    }

    pub fn errors(&self) -> usize {
        self.errors
    }

    pub fn has_too_many_errors(&self) -> bool {
        self.errors > Self::MOST
    }

    pub fn has_too_many_warnings(&self) -> bool {
        self.warnings > Self::MOST
    }

    /// Places in the expanded text come out in its order; others stay in the order they were added.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.diagnostics.sort_by_key(|diagnostic| match diagnostic.place {
            Place::Source(span) => span.start,
            _ => 0,
        });
        if self.has_too_many_warnings() {
            let message = format!("there are more warnings than these {}", Self::MOST);
            self.diagnostics.push(Diagnostic::warning(Place::Nowhere, message));
        }
        if self.has_too_many_errors() {
            let message = format!("there are more errors than these {}", Self::MOST);
            self.diagnostics.push(Diagnostic::error(Place::Nowhere, message));
        }
        self.diagnostics
    }
}

/// The candidate that `word` is most likely a slip for, if any is near enough.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // The distance costs the product of the lengths, and nobody types a longer name.
    const LONGEST: usize = 200;
    if word.len() > LONGEST {
        return None;
    }
    let lower = word.to_lowercase();
    let length = lower.chars().count();
    candidates
        .into_iter()
        .filter(|candidate| *candidate != word && candidate.len() <= LONGEST)
        .filter_map(|candidate| {
            let distance = strsim::osa_distance(&lower, &candidate.to_lowercase());
            let allowed = (length.max(candidate.chars().count()) + 1) / 4;
            (distance <= allowed).then_some((distance, candidate))
        })
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// The user's text between backticks, cut short where it would drown the message.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let kept: String = text.chars().take(LONGEST).take_while(|&c| c != '\n').collect();
    format!("`{kept}{}`", if kept.len() < text.len() { "..." } else { "" })
}
