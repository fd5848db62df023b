//! clingo 5.6.2 is not safe on two threads at once, even with a control for each. It reads a symbol out of
//! its one table after letting go of the lock, and all its programs write to one atom that stands for facts.
//! So threads take turns at making symbols and programs. Searches, which do neither, run side by side.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

static CLINGO: Mutex<()> = Mutex::new(());

thread_local! {
    /// The grounder calls back for symbols, so a thread may ask for the turn that it has.
    static HAS_TURN: Cell<bool> = const { Cell::new(false) };
}

pub struct Turn(Option<MutexGuard<'static, ()>>);

impl Turn {
    pub fn take() -> Turn {
        Turn((!HAS_TURN.replace(true)).then(|| CLINGO.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if self.0.is_some() {
            HAS_TURN.set(false);
        }
    }
}
