//! Runs users' tests of their Jazzyk agents.
//!
//! A test file is loaded as one program, with the tests' msts and queries as its asides. Stand-ins take
//! the place of its bodies and of `io`, so `assume` is an ordinary update and `did` an ordinary query.

mod coverage;
mod explain;
mod file;
mod journal;
mod junit;
mod slips;
mod stand_in;
mod trial;

pub use coverage::Coverage;
pub use file::{Failure, Options, TestFile};
pub use jazzyk_syntax::suite::Test;
pub use junit::{Case, Verdict, junit};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No state behind these locks can be left half changed by a panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// "1 step", "2 steps"
pub fn counted(count: impl ToString, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}
