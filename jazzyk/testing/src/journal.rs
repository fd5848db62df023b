//! What the agent has done to the outside, in the steps of the test's latest statement that took any.

use std::sync::{Arc, Mutex};

use jazzyk_sdk::{Stream, Value};

use crate::stand_in::{Action, Phrase};

pub(crate) type SharedJournal = Arc<Mutex<Journal>>;

#[derive(Default)]
pub(crate) struct Journal {
    entries: Vec<Entry>,
    step: u64,
    /// The first entry of that step.
    latest: usize,
    /// Whether `did` sees all entries, or only those of the latest step.
    pub shows_all: bool,
    /// What the test itself does is left out.
    pub is_closed: bool,
}

pub(crate) struct Entry {
    pub step: u64,
    pub deed: Deed,
}

pub(crate) enum Deed {
    Line(Stream, String),
    Action { action: Arc<Action>, arguments: Vec<Value>, phrase: Phrase, is_first: bool },
}

impl Journal {
    pub fn begin_step(&mut self, step: u64, is_first_of_statement: bool) {
        if is_first_of_statement {
            self.entries.clear();
        }
        (self.step, self.latest) = (step, self.entries.len());
    }

    pub fn add(&mut self, deed: Deed) {
        if !self.is_closed {
            self.entries.push(Entry { step: self.step, deed });
        }
    }

    pub fn all(&self) -> &[Entry] {
        &self.entries
    }

    pub fn shown(&self) -> &[Entry] {
        &self.entries[if self.shows_all { 0 } else { self.latest }..]
    }
}
