//! An agent's run: `initialize`, steps, and `finalize` however it ends.

mod calls;
mod deck;
mod guest;
mod life;
mod machine;
mod mind;
mod pace;
mod profile;
mod steps;
mod succession;
mod taps;
mod team;
mod trace;
mod trace_json;
mod watching;

use std::fmt;
use std::io::ErrorKind;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jazzyk_engine::{Picking, Stepper};
use jazzyk_sdk::host::{Instance, OpenCommons};
use jazzyk_sdk::{Error, Random, Value};
use jazzyk_syntax::{Diagnostic, Place};

use crate::control::{Control, lock};
use crate::load::lost_error;
use crate::watchdog::{Interruption, Lost, Worker, supervise};
use crate::{Checkpoints, Console, Edits, Limits, Loaded, Recorder, Recording, Stopper};
pub use calls::Fault;
use calls::{Calls, Kept};
pub use machine::{Keyframe, Machine, Stepped};
pub use mind::Mind;
pub use team::{
    Cast, Followed, Following, Spectacle, Standing, Team, TeamAids, TeamMind, TeamOptions, TeamReplay, Trail,
    read_roster,
};
pub(crate) use team::{NAME_NESTING, is_called, no_such_agent};
pub use trace::describe;
pub use watching::{Cue, Heard, Portrait};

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
    /// In a team, whose seed `seed` is.
    pub seat: Option<Seat>,
}

/// Who an agent is in its team.
#[derive(Clone, Debug)]
pub struct Seat {
    pub name: Value,
    /// `None` for the team itself, on whose behalf its commons are called.
    pub number: Option<usize>,
    pub restarts: u32,
}

/// A team's, each with its type's name.
type Commons = Arc<[(String, Arc<OpenCommons>)]>;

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
    /// A replay that is handed its scenes as it goes, starting with these.
    Fed(Arc<Recording>, Vec<u8>),
    /// A replay that starts from a [`Cue`], and is handed its scenes as it goes.
    Cued,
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
    /// The agent's own.
    seed: u64,
    control: Arc<Control>,
    commons: Option<Commons>,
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
        let stepper = Stepper::new(&loaded.program, options.picking, shared.seed, shared.limits.answers);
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
        supervise(&shared.control, limits, nudge, work).map(Some).unwrap_or_else(|lost| {
            let is_final = matches!(lost, Lost::NoThread(_));
            shared.lose(lost);
            is_final.then_some(Ending::Failed)
        })
    }
}

/// An error that has no place in a program.
fn unplaced(error: &Error) -> Diagnostic {
    Diagnostic { help: error.fix().map(str::to_owned), ..Diagnostic::error(Place::Nowhere, error.cause()) }
}

impl Shared {
    fn new(loaded: Arc<Loaded>, options: RunOptions, console: Arc<dyn Console>) -> Arc<Shared> {
        Shared::with(loaded, options, Control::new(console), None)
    }

    fn with(
        loaded: Arc<Loaded>,
        options: RunOptions,
        control: Arc<Control>,
        commons: Option<Commons>,
    ) -> Arc<Shared> {
        control.is_offline.store(options.is_offline, Relaxed);
        // By its name, so that it does not matter who else is in the team, or in this process.
        let seed = options.seat.as_ref().map_or(options.seed, |seat| {
            control.identity.get_or_init(|| (seat.name.clone(), seat.number.unwrap_or(0)));
            let mut random = Random::new(options.seed);
            random.absorb_value(&seat.name);
            random.absorb(seat.restarts.into());
            random.bits()
        });
        Arc::new(Shared {
            seed,
            commons,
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

    /// Says why a thread is lost, and gives up the module that it is stuck in.
    fn lose(&self, lost: Lost) {
        let Lost::Stuck { module, span, why } = lost else {
            self.fail(lost_error(lost, &self.limits));
            return;
        };
        if let Some(running) = lock(&self.running).get_mut(module) {
            *running = None;
        }
        let name = &self.loaded().program.modules[module].name;
        let abandoned =
            format!("`{name}` did not give up when told to, so it is abandoned without `finalize`");
        match why {
            Interruption::TimeLimit => {
                _ = self.fail(lost_error(lost, &self.limits).with_note(Place::Nowhere, abandoned))
            }
            Interruption::Stop => self.report(&Diagnostic::warning(span, abandoned)),
        }
    }

    fn report(&self, diagnostic: &Diagnostic) {
        let named = self.whereabouts().map(|agent| diagnostic.clone().with_note(Place::Nowhere, agent));
        self.control.console.report(&self.loaded().source, named.as_ref().unwrap_or(diagnostic));
    }

    fn whereabouts(&self) -> Option<String> {
        let seat = self.options.seat.as_ref().filter(|seat| seat.number.is_some())?;
        Some(format!("in the agent {}", seat.name))
    }

    /// Reports an error in the run, with what it takes to repeat it.
    fn fail(&self, error: Diagnostic) -> Fault {
        self.has_failed.store(true, Relaxed);
        self.trace(&trace::Line::Error(&error));
        let is_team = self.options.seat.as_ref().is_some_and(|seat| seat.number.is_none());
        let when = match self.step.load(Relaxed) {
            0 if is_team => "outside the steps".to_owned(),
            0 => "before the first step".to_owned(),
            round if is_team => format!("at round {round}"),
            step => format!("at step {step}"),
        };
        let who = self.whereabouts().map(|agent| agent + ", ").unwrap_or_default();
        let note = format!("{who}{when} of the run with --seed {}", self.options.seed);
        self.control.console.report(&self.loaded().source, &error.with_note(Place::Nowhere, note));
        Fault
    }
}
