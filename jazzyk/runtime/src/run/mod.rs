//! An agent's run: `initialize`, steps, and `finalize` however it ends.

mod calls;
mod driven;
mod life;
mod pace;
mod trace;

use std::io::ErrorKind;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jazzyk_engine::{Picking, Stepper};
use jazzyk_sdk::host::Instance;
use jazzyk_syntax::{Diagnostic, Place};

use crate::control::{Control, lock};
use crate::load::lost_error;
use crate::watchdog::{Interruption, Lost, supervise};
use crate::{Console, Loaded, Stopper};
use calls::{Calls, Kept};
pub(crate) use driven::Driven;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Rate {
    /// As fast as it can without a body; with one, on input and otherwise 50 times a second.
    #[default]
    Natural,
    /// Steps this far apart, whatever arrives.
    Every(Duration),
    Max,
}

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    pub seed: u64,
    pub picking: Picking,
    pub steps: Option<u64>,
    pub rate: Rate,
    /// An error ends only its step.
    pub keep_going: bool,
    pub trace: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Exit(u8),
    /// It took the steps that it was given, or nobody reads its output any more.
    Done,
    /// It has nothing to do, and nothing can wake it.
    Rest {
        steps: u64,
    },
    /// A module ended the run.
    Ended {
        module: String,
        why: String,
    },
    /// Errors have gone to the console.
    Failed,
    Stopped,
}

pub struct Agent(Arc<Shared>);

/// What must outlive an abandoned thread.
struct Shared {
    loaded: Arc<Loaded>,
    options: RunOptions,
    control: Arc<Control>,
    /// The modules yet to be finalized, by index. An abandoned one is `None`.
    running: Mutex<Vec<Option<Running>>>,
    /// The step under way, counting from 1.
    step: AtomicU64,
    has_failed: AtomicBool,
}

#[derive(Clone)]
struct Running {
    instance: Arc<Instance>,
    /// Its notifications on initialize have all run, so those on finalize are due.
    is_ready: bool,
}

impl Agent {
    pub fn new(loaded: Loaded, options: RunOptions, console: Arc<dyn Console>) -> Agent {
        Agent(Shared::new(Arc::new(loaded), options, console))
    }

    pub fn stopper(&self) -> Stopper {
        Stopper(Arc::clone(&self.0.control))
    }

    pub fn run(&self) -> Ending {
        let shared = &self.0;
        let mut ending = self.on_worker(life::live);
        while ending.is_none() {
            ending = self.on_worker(|calls| {
                life::finalize(calls);
                Ending::Failed
            });
        }
        if let Some(error) =
            shared.control.take_output_error().filter(|error| error.kind() != ErrorKind::BrokenPipe)
        {
            shared.fail(Diagnostic::error(Place::Nowhere, format!("cannot write the output: {error}")));
        }
        match ending {
            _ if shared.control.was_stopped() => Ending::Stopped,
            Some(ending) if !shared.has_failed.load(Relaxed) => ending,
            _ => Ending::Failed,
        }
    }

    /// `None` if the worker had to be abandoned, with other modules perhaps yet to finalize.
    fn on_worker(&self, work: fn(&mut Calls<'_>) -> Ending) -> Option<Ending> {
        let (shared, for_worker) = (&self.0, Arc::clone(&self.0));
        let nudge = |module| shared.nudge(module);
        let limits = &shared.loaded.limits;
        let lost = match supervise(&shared.control, limits, nudge, move |worker| {
            work(&mut Calls::new(&for_worker, &mut Kept::new(&for_worker), worker))
        }) {
            Ok(ending) => return Some(ending),
            Err(lost) => lost,
        };
        let Lost::Stuck { module, span, why } = lost else {
            shared.fail(lost_error(lost, limits));
            return Some(Ending::Failed);
        };
        if let Some(running) = lock(&shared.running).get_mut(module) {
            *running = None;
        }
        let name = &shared.loaded.program.modules[module].name;
        let abandoned =
            format!("`{name}` did not give up when told to, so it is abandoned without `finalize`");
        match why {
            Interruption::TimeLimit => {
                shared.fail(lost_error(lost, limits).with_note(Place::Nowhere, abandoned))
            }
            Interruption::Stop => shared.report(&Diagnostic::warning(span, abandoned)),
        }
        None
    }
}

impl Shared {
    fn new(loaded: Arc<Loaded>, options: RunOptions, console: Arc<dyn Console>) -> Arc<Shared> {
        Arc::new(Shared {
            loaded,
            options,
            control: Control::new(console),
            running: Mutex::default(),
            step: AtomicU64::new(0),
            has_failed: AtomicBool::new(false),
        })
    }

    fn stepper(&self) -> Stepper {
        Stepper::new(
            &self.loaded.program,
            self.options.picking,
            self.options.seed,
            self.loaded.limits.answers,
        )
    }

    fn nudge(&self, module: usize) {
        if let Some(Some(running)) = lock(&self.running).get(module) {
            running.instance.interrupt();
        }
    }

    fn report(&self, diagnostic: &Diagnostic) {
        self.control.console.report(&self.loaded.source, diagnostic);
    }

    /// Reports an error in the run, with what it takes to repeat it.
    fn fail(&self, error: Diagnostic) {
        self.has_failed.store(true, Relaxed);
        let when = match self.step.load(Relaxed) {
            0 => "before the first step".to_owned(),
            step => format!("at step {step}"),
        };
        self.report(
            &error.with_note(Place::Nowhere, format!("{when} of the run with --seed {}", self.options.seed)),
        );
    }
}
