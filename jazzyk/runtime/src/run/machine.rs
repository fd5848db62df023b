//! An agent that its host steps, on the host's own thread and by the host's own clock.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, Weak};
use std::{io, thread};

use corosensei::stack::DefaultStack;
use jazzyk_engine::Stepper;
use jazzyk_sdk::Waiting;
use jazzyk_syntax::{Diagnostic, Place};

use super::calls::{Calls, Fault, Kept};
use super::{Ending, RunOptions, Shared, life, pace};
use crate::control::lock;
use crate::watchdog::{Sighting, TICK};
use crate::{Console, Loaded};

/// Its errors go to its console.
pub(crate) struct Driven {
    shared: Arc<Shared>,
    kept: Kept,
    stepper: Stepper,
    is_finalized: bool,
}

impl Driven {
    /// After an error it is good only for `finalize`.
    pub fn start(loaded: Arc<Loaded>, options: RunOptions, console: Arc<dyn Console>) -> Driven {
        let shared = Shared::new(loaded, options, console);
        shared.control.set_time(0.0);
        let mut agent =
            Driven { kept: Kept::new(&shared), stepper: shared.stepper(), shared, is_finalized: false };
        match watch(&agent.shared) {
            Ok(()) => _ = agent.call(|calls, _| life::initialize(calls)),
            Err(error) => agent
                .shared
                .fail(Diagnostic::error(Place::Nowhere, format!("cannot start a thread: {error}"))),
        }
        agent
    }

    /// `None` where a body holds the agent back, or after an error.
    pub fn step(&mut self, seconds: f64) -> Option<ControlFlow<Ending, bool>> {
        self.shared.control.set_time(seconds);
        self.shared.control.look_afresh();
        self.call(|calls, stepper| {
            for (index, module) in calls.program.modules.iter().enumerate() {
                if module.configuration.module().is_body && pace::waiting(calls, index)? == Waiting::Hold {
                    return Ok(None);
                }
            }
            life::take_step(calls, stepper).map(Some)
        })?
    }

    /// A second call does nothing.
    pub fn finalize(&mut self) {
        if std::mem::replace(&mut self.is_finalized, true) {
            return;
        }
        self.call(|calls, _| {
            life::finalize(calls);
            Ok(())
        });
    }

    /// Modules are promised more stack than a host's thread may have, so calls run on one of ours.
    fn call<T>(&mut self, work: impl FnOnce(&mut Calls<'_>, &mut Stepper) -> Result<T, Fault>) -> Option<T> {
        thread_local!(static SPARE: Cell<Option<(usize, DefaultStack)>> = const { Cell::new(None) });
        let Driven { shared, kept, stepper, .. } = self;
        let bytes = shared.loaded.limits.stack_bytes();
        let spare = SPARE.try_with(Cell::take).ok().flatten().filter(|(size, _)| *size >= bytes);
        let stack = spare.map_or_else(|| DefaultStack::new(bytes).map(|stack| (bytes, stack)), Ok);
        let refuse =
            |error| shared.fail(Diagnostic::error(Place::Nowhere, format!("cannot make a stack: {error}")));
        let mut stack = stack.map_err(refuse).ok()?;
        let mut calls = Calls::new(shared, kept, shared.control.watch.worker());
        let outcome = corosensei::on_stack(&mut stack.1, || work(&mut calls, stepper));
        // While its thread ends, there is nowhere to keep it.
        let _ = SPARE.try_with(|spare| spare.set(Some(stack)));
        outcome.ok()
    }
}

/// One thread keeps the call limit for all driven agents, for as long as there are any. It can only
/// interrupt: the thread that is stuck is the host's.
fn watch(agent: &Arc<Shared>) -> io::Result<()> {
    static WATCHED: Mutex<Vec<(Weak<Shared>, Sighting)>> = Mutex::new(Vec::new());
    let patrol = || {
        loop {
            thread::sleep(TICK);
            let mut watched = lock(&WATCHED);
            watched.retain_mut(|(agent, seen)| {
                let Some(agent) = agent.upgrade() else { return false };
                seen.look(&agent.control.watch, &agent.loaded.limits, |module| agent.nudge(module));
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
