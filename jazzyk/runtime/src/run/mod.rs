//! An agent's run: `initialize`, steps, and `finalize` however it ends.

mod calls;
mod deck;
mod life;
mod machine;
mod mind;
mod pace;
mod profile;
mod steps;
mod succession;
mod taps;
mod trace;
mod trace_json;

use std::fmt;
use std::io::ErrorKind;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jazzyk_engine::{Picking, Stepper};
use jazzyk_sdk::Error;
use jazzyk_sdk::host::Instance;
use jazzyk_syntax::{Diagnostic, Place};

use crate::control::{Control, lock};
use crate::load::lost_error;
use crate::watchdog::{Interruption, Lost, Worker, supervise};
use crate::{Checkpoints, Console, Edits, Limits, Loaded, Recorder, Recording, Stopper};
pub use calls::Fault;
use calls::{Calls, Kept};
pub use machine::{Keyframe, Machine, Stepped};
pub use mind::Mind;
pub use trace::describe;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Rate {
    /// As fast as it can without a body; with one, on input and otherwise 50 times a second.
    #[default]
    Natural,
    /// Steps this far apart, whatever arrives.
    Every(Duration),
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracing {
    Text,
    JsonLines,
}

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    pub seed: u64,
    pub picking: Picking,
    /// The number of the last step.
    pub steps: Option<u64>,
    pub rate: Rate,
    /// An error ends only its step.
    pub keep_going: bool,
    pub trace: Option<Tracing>,
    /// Modules are told that the run is a replay, and are not asked for input or what they wait for.
    pub is_offline: bool,
}

/// What goes along with a run.
#[derive(Default)]
pub struct Aids {
    pub tape: Option<Tape>,
    pub resume: Option<Mind>,
    pub checkpoints: Option<Checkpoints>,
    pub edits: Option<Edits>,
    pub profile: bool,
}

pub enum Tape {
    Record(Recorder),
    Replay(Arc<Recording>),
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
    /// The recording that it replays goes no further, though its run had not ended.
    Cut {
        steps: u64,
    },
    /// Errors have gone to the console.
    Failed,
    Stopped,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ending::Exit(status) => write!(f, "the agent exited with status {status}"),
            Ending::Done => write!(f, "the run ended here"),
            Ending::Rest { steps } => {
                write!(f, "the agent came to rest at step {steps}, and nothing can wake it")
            }
            Ending::Ended { module, why } => write!(f, "`{module}` ended the run: {why}"),
            Ending::Cut { steps } => write!(f, "the recording is cut off after step {steps}"),
            Ending::Failed => write!(f, "the run ended with an error"),
            Ending::Stopped => write!(f, "the recorded run was stopped by a signal"),
        }
    }
}

pub struct Agent {
    shared: Arc<Shared>,
    aids: Aids,
}

/// What must outlive an abandoned thread.
struct Shared {
    /// It changes with an edit.
    loaded: Mutex<Arc<Loaded>>,
    limits: Limits,
    options: RunOptions,
    control: Arc<Control>,
    /// By index. `None` before `initialize`, and after `finalize` or being abandoned.
    running: Mutex<Vec<Option<Running>>>,
    /// The step under way, counting from 1.
    step: AtomicU64,
    has_failed: AtomicBool,
}

#[derive(Clone)]
struct Running {
    /// `None` where a replay leaves the module out.
    instance: Option<Arc<Instance>>,
    /// Its notifications on initialize have all run, so those on finalize are due.
    is_ready: bool,
}

/// One program at work on its modules.
struct Core {
    shared: Arc<Shared>,
    loaded: Arc<Loaded>,
    kept: Kept,
    stepper: Stepper,
    worker: Worker,
    /// As the last step found.
    may_rest: bool,
}

impl Core {
    /// Of the program and modules that `shared` has now.
    fn new(shared: &Arc<Shared>, worker: Worker) -> Core {
        let (loaded, options) = (shared.loaded(), &shared.options);
        let stepper = Stepper::new(&loaded.program, options.picking, options.seed, shared.limits.answers);
        Core {
            kept: Kept::new(shared, &loaded),
            shared: Arc::clone(shared),
            loaded,
            stepper,
            worker,
            may_rest: false,
        }
    }

    fn split(&mut self) -> (Calls<'_>, &mut Stepper) {
        (Calls::new(&self.shared, &self.loaded, &mut self.kept, self.worker), &mut self.stepper)
    }

    fn calls(&mut self) -> Calls<'_> {
        self.split().0
    }
}

impl Agent {
    pub fn new(loaded: Loaded, options: RunOptions, aids: Aids, console: Arc<dyn Console>) -> Agent {
        Agent { shared: Shared::new(Arc::new(loaded), options, console), aids }
    }

    pub fn stopper(&self) -> Stopper {
        Stopper(Arc::clone(&self.shared.control))
    }

    pub fn run(&mut self) -> Ending {
        let (shared, aids) = (&self.shared, std::mem::take(&mut self.aids));
        let mut ending = self.on_worker(|core| core.live(aids));
        while ending.is_none() {
            ending = self.on_worker(|core| {
                core.finalize();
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
    fn on_worker(&self, work: impl FnOnce(&mut Core) -> Ending + Send + 'static) -> Option<Ending> {
        let (shared, for_worker) = (&self.shared, Arc::clone(&self.shared));
        let nudge = |module| shared.nudge(module);
        let limits = &shared.limits;
        let work = move |worker| work(&mut Core::new(&for_worker, worker));
        let lost = match supervise(&shared.control, limits, nudge, work) {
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
        let name = &shared.loaded().program.modules[module].name;
        let abandoned =
            format!("`{name}` did not give up when told to, so it is abandoned without `finalize`");
        match why {
            Interruption::TimeLimit => {
                shared.fail(lost_error(lost, limits).with_note(Place::Nowhere, abandoned));
            }
            Interruption::Stop => shared.report(&Diagnostic::warning(span, abandoned)),
        }
        None
    }
}

/// An error that has no place in a program.
fn unplaced(error: &Error) -> Diagnostic {
    Diagnostic { help: error.fix().map(str::to_owned), ..Diagnostic::error(Place::Nowhere, error.cause()) }
}

impl Shared {
    fn new(loaded: Arc<Loaded>, options: RunOptions, console: Arc<dyn Console>) -> Arc<Shared> {
        let control = Control::new(console);
        control.is_offline.store(options.is_offline, Relaxed);
        Arc::new(Shared {
            running: Mutex::new(vec![None; loaded.program.modules.len()]),
            limits: loaded.options.limits,
            loaded: Mutex::new(loaded),
            options,
            control,
            step: AtomicU64::new(0),
            has_failed: AtomicBool::new(false),
        })
    }

    fn loaded(&self) -> Arc<Loaded> {
        Arc::clone(&lock(&self.loaded))
    }

    fn nudge(&self, module: usize) {
        if let Some(Some(Running { instance: Some(instance), .. })) = lock(&self.running).get(module) {
            instance.interrupt();
        }
    }

    fn report(&self, diagnostic: &Diagnostic) {
        self.control.console.report(&self.loaded().source, diagnostic);
    }

    /// Reports an error in the run, with what it takes to repeat it.
    fn fail(&self, error: Diagnostic) -> Fault {
        self.has_failed.store(true, Relaxed);
        self.trace(&trace::Line::Error(&error));
        let when = match self.step.load(Relaxed) {
            0 => "before the first step".to_owned(),
            step => format!("at step {step}"),
        };
        self.report(
            &error.with_note(Place::Nowhere, format!("{when} of the run with --seed {}", self.options.seed)),
        );
        Fault
    }
}
