//! A console that drops the agent's output, and keeps messages for later.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jazzyk_runtime::Console;
use jazzyk_sdk::Stream;
use jazzyk_syntax::{Diagnostic, Place, Source};

/// One that is met in one state tends to be met in thousands.
const MOST_WARNINGS: usize = 5;

#[derive(Default)]
pub(crate) struct Hush {
    errors: Mutex<Vec<Diagnostic>>,
    warnings: Mutex<Vec<Diagnostic>>,
}

fn lock(list: &Mutex<Vec<Diagnostic>>) -> MutexGuard<'_, Vec<Diagnostic>> {
    list.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Hush {
    pub fn take_errors(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut lock(&self.errors))
    }

    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut lock(&self.warnings))
    }
}

impl Console for Hush {
    fn print(&self, _: Stream, _: &str) -> io::Result<()> {
        Ok(())
    }

    fn report(&self, _: &Source, diagnostic: &Diagnostic) {
        if diagnostic.is_error() {
            let mut error = diagnostic.clone();
            // The last note names a step and a seed, which mean nothing where picks are dictated.
            error.notes.pop_if(|(place, note)| matches!(place, Place::Nowhere) && note.contains("--seed"));
            lock(&self.errors).push(error);
            return;
        }
        let mut warnings = lock(&self.warnings);
        if warnings.len() < MOST_WARNINGS && warnings.iter().all(|it| it.message != diagnostic.message) {
            warnings.push(diagnostic.clone());
        }
    }

    fn trace(&self, _: &str) -> io::Result<()> {
        Ok(())
    }
}
