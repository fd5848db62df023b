//! A program, and the agents that run it.

use std::sync::Arc;
use std::time::Duration;

use super::Error;
use super::listener::{Listener, Printer};
use crate::{Ending, Fault, Loaded, Machine, RunOptions, Stepped, Tracing};

/// A checked program. Any number of agents can run it, and they share its prepared formulas.
#[derive(Clone)]
pub struct Program {
    pub(super) loaded: Arc<Loaded>,
    pub(super) printer: Option<Printer>,
    pub(super) trace: bool,
}

/// One run of a program, with modules of its own. It may move between threads. Dropping it finalizes them.
pub struct Agent {
    machine: Machine,
    listener: Arc<Listener>,
    status: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// It took a step, and may have more to do.
    Busy,
    /// It took a step, and has nothing to do until time passes or its world changes.
    Idle,
    /// It took no step, because a body is waiting for its world.
    Held,
    /// The run is over, by `exit` or by a module's wish, and the modules are finalized. This is its status.
    Ended(u8),
}

impl Program {
    /// Initializes an agent's modules, at time zero. The same seed, times and percepts give the same run.
    pub fn start(&self, seed: u64) -> Result<Agent, Error> {
        let listener = Listener::new(self.printer.clone());
        let options = RunOptions {
            seed,
            keep_going: true,
            trace: self.trace.then_some(Tracing::Text),
            ..RunOptions::default()
        };
        let mut machine = Machine::new(Arc::clone(&self.loaded), options, Arc::clone(&listener) as _);
        machine.set_time(0.0);
        // The listener has any error.
        let _ = machine.start(None, None);
        let agent = Agent { machine, listener, status: None };
        agent.listener.outcome().map(|()| agent)
    }
}

impl Agent {
    /// Takes one step on the calling thread, and never sleeps. `time` is what the agent's clock reads: the
    /// time since it started, which should not go back. An error ends only its step.
    pub fn step(&mut self, time: Duration) -> Result<Step, Error> {
        let step = match self.status {
            Some(status) => Step::Ended(status),
            None => match self.try_step(time) {
                Ok(None) | Err(Fault) => Step::Held,
                Ok(Some(Stepped::Idle)) => Step::Idle,
                Ok(Some(Stepped::Busy)) => Step::Busy,
                Ok(Some(Stepped::Ended(ending))) => {
                    self.machine.finalize(&ending);
                    Step::Ended(*self.status.insert(if let Ending::Exit(status) = ending {
                        status
                    } else {
                        0
                    }))
                }
            },
        };
        self.listener.outcome().map(|()| step)
    }

    fn try_step(&mut self, time: Duration) -> Result<Option<Stepped>, Fault> {
        self.machine.set_time(time.as_secs_f64());
        if self.machine.is_held()? { Ok(None) } else { self.machine.step(None, None).map(Some) }
    }

    /// Finalizes the modules, as dropping does, and gives any error from that.
    pub fn finish(mut self) -> Result<(), Error> {
        self.machine.finalize(&Ending::Done);
        self.listener.outcome()
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.machine.finalize(&Ending::Done);
    }
}
