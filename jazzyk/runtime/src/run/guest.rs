//! Lets an agent run on a thread that is not ours: with a stack of its own, and under a common watchdog.

use std::cell::Cell;
use std::sync::{Arc, Mutex, Weak};
use std::{io, thread};

use corosensei::stack::DefaultStack;
use jazzyk_syntax::{Diagnostic, Place};

use super::calls::Fault;
use super::{Core, Shared};
use crate::control::lock;
use crate::watchdog::{Sighting, TICK};

impl Core {
    /// Modules are promised more stack than a host's thread may have.
    #[inline]
    pub(super) fn on_own_stack<T>(
        &mut self,
        work: impl FnOnce(&mut Core) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        thread_local!(static SPARE: Cell<Option<(usize, DefaultStack)>> = const { Cell::new(None) });
        let bytes = self.shared.limits.stack_bytes();
        let spare = SPARE.try_with(Cell::take).ok().flatten().filter(|(size, _)| *size >= bytes);
        let stack = spare.map_or_else(|| DefaultStack::new(bytes).map(|stack| (bytes, stack)), Ok);
        let refuse = |error| {
            self.shared.fail(Diagnostic::error(Place::Nowhere, format!("cannot make a stack: {error}")))
        };
        let mut stack = stack.map_err(refuse)?;
        let outcome = corosensei::on_stack(&mut stack.1, || work(self));
        // While its thread ends, there is nowhere to keep it.
        let _ = SPARE.try_with(|spare| spare.set(Some(stack)));
        outcome
    }

    pub(super) fn keep_watch(&self) -> Result<(), Fault> {
        let no_thread = |error| Diagnostic::error(Place::Nowhere, format!("cannot start a thread: {error}"));
        watch(&self.shared).map_err(|error| self.shared.fail(no_thread(error)))
    }
}

/// One thread keeps the call limit for all such agents, for as long as there are any. It can only
/// interrupt: the thread that is stuck is the host's.
fn watch(agent: &Arc<Shared>) -> io::Result<()> {
    static WATCHED: Mutex<Vec<(Weak<Shared>, Sighting)>> = Mutex::new(Vec::new());
    let patrol = || {
        loop {
            thread::sleep(TICK);
            let mut watched = lock(&WATCHED);
            watched.retain_mut(|(agent, seen)| {
                let Some(agent) = agent.upgrade() else { return false };
                seen.look(&agent.control.watch, &agent.limits, |module| agent.nudge(module));
                true
            });
            if watched.is_empty() {
                return;
            }
        }
    };
    let mut watched = lock(&WATCHED);
    if watched.is_empty() {
        thread::Builder::new().name("jazzyk watchdog".to_owned()).spawn(patrol)?;
    }
    watched.push((Arc::downgrade(agent), Sighting::new()));
    Ok(())
}
