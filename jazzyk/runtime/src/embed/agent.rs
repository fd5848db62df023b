//! A program, and the agents that run it.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::time::Duration;

use super::Error;
use super::listener::{Listener, Printer};
use crate::run::Driven;
use crate::{Ending, Loaded, RunOptions};

/// A checked program. Any number of agents can run it, and they share its prepared formulas.
#[derive(Clone)]
pub struct Program {
    pub(super) loaded: Arc<Loaded>,
    pub(super) printer: Option<Printer>,
    pub(super) trace: bool,
}

/// One run of a program, with modules of its own. It may move between threads. Dropping it finalizes them.
pub struct Agent {
    driven: Driven,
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
        let options = RunOptions { seed, keep_going: true, trace: self.trace, ..RunOptions::default() };
        let driven = Driven::start(Arc::clone(&self.loaded), options, Arc::clone(&listener) as _);
        let agent = Agent { driven, listener, status: None };
        agent.listener.outcome().map(|()| agent)
    }
}

impl Agent {
    /// Takes one step on the calling thread, and never sleeps. `time` is what the agent's clock reads: the
    /// time since it started, which should not go back. An error ends only its step.
    pub fn step(&mut self, time: Duration) -> Result<Step, Error> {
        let step = match self.status {
            Some(status) => Step::Ended(status),
            None => match self.driven.step(time.as_secs_f64()) {
                None => Step::Held,
                Some(Continue(true)) => Step::Idle,
                Some(Continue(false)) => Step::Busy,
                Some(Break(ending)) => {
                    self.driven.finalize();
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

    /// Finalizes the modules, as dropping does, and gives any error from that.
    pub fn finish(mut self) -> Result<(), Error> {
        self.driven.finalize();
        self.listener.outcome()
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.driven.finalize();
    }
}
