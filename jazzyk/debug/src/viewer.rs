//! A replay that can be taken to any step.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use jazzyk_runtime::{Console, Ending, Fault, Keyframe, Loaded, Machine, Recording, Stepped, Tape};
use jazzyk_sdk::Stream;
use jazzyk_syntax::{Diagnostic, Source};

/// About the longest that going back one step takes, beside restoring a keyframe.
const SPACING: Duration = Duration::from_millis(20);
/// Keyframes cost no more than one part in this many of a replay's time.
const THRIFT: u32 = 10;
/// Past this many bytes, every other keyframe is dropped.
const MOST_BYTES: usize = 256 << 20;

/// A console that can be switched off, while steps are taken that the user has seen or did not ask for.
pub struct Curtain {
    console: Arc<dyn Console>,
    is_open: AtomicBool,
    hidden_error: Mutex<Option<Diagnostic>>,
}

impl Console for Curtain {
    fn print(&self, stream: Stream, line: &str) -> io::Result<()> {
        if self.is_open.load(Relaxed) { self.console.print(stream, line) } else { Ok(()) }
    }

    fn report(&self, source: &Source, diagnostic: &Diagnostic) {
        if self.is_open.load(Relaxed) {
            self.console.report(source, diagnostic);
        } else if diagnostic.is_error() {
            *self.hidden_error.lock().unwrap_or_else(PoisonError::into_inner) = Some(diagnostic.clone());
        }
    }

    fn trace(&self, _: &str) -> io::Result<()> {
        Ok(())
    }
}

pub struct Viewer {
    pub machine: Machine,
    recording: Arc<Recording>,
    curtain: Arc<Curtain>,
    /// By step. There are none where a module cannot save its state, and then going back starts anew.
    keyframes: Vec<Keyframe>,
    spacing: Duration,
    /// The time spent on steps past the last keyframe.
    since_keyframe: Duration,
}

impl Viewer {
    /// If it `is_shown`, so is what the modules say as they start.
    pub fn new(
        recording: Arc<Recording>,
        loaded: Arc<Loaded>,
        console: &Arc<dyn Console>,
        is_shown: bool,
    ) -> Result<Viewer, Fault> {
        let curtain = Arc::new(Curtain {
            console: Arc::clone(console),
            is_open: is_shown.into(),
            hidden_error: Mutex::default(),
        });
        let machine = Machine::new(loaded, recording.run_options.clone(), Arc::clone(&curtain) as _);
        let mut viewer = Viewer {
            machine,
            recording,
            curtain,
            keyframes: Vec::new(),
            spacing: SPACING,
            since_keyframe: Duration::ZERO,
        };
        viewer.start()?;
        viewer.show(false);
        viewer.keep_keyframe();
        Ok(viewer)
    }

    fn start(&mut self) -> Result<(), Fault> {
        let tape = Tape::Replay(Arc::clone(&self.recording));
        self.machine
            .start(Some(tape), self.recording.wrapping.resumed.as_ref())
            .map_err(|Fault| self.reveal())
    }

    pub fn show(&self, is_shown: bool) {
        self.curtain.is_open.store(is_shown, Relaxed);
    }

    /// Shows the last error that was hidden, since it turns out to matter.
    fn reveal(&self) -> Fault {
        let error = self.curtain.hidden_error.lock().unwrap_or_else(PoisonError::into_inner).take();
        error.iter().for_each(|error| self.curtain.console.report(&self.machine.loaded().source, error));
        Fault
    }

    fn keep_keyframe(&mut self) {
        let began = Instant::now();
        self.keyframes.extend(self.machine.keyframe().ok().flatten());
        self.spacing = self.spacing.max(began.elapsed() * THRIFT);
        self.since_keyframe = Duration::ZERO;
        if self.keyframes.iter().map(|keyframe| keyframe.mind.size()).sum::<usize>() > MOST_BYTES {
            let mut is_kept = false;
            self.keyframes.retain(|_| {
                is_kept = !is_kept;
                is_kept
            });
            self.spacing *= 2;
        }
    }

    /// Takes a step by `step`, and keeps a keyframe if one is due.
    pub fn step_by(
        &mut self,
        step: impl FnOnce(&mut Machine) -> Result<Stepped, Fault>,
    ) -> Result<Stepped, Fault> {
        let began = Instant::now();
        let stepped = step(&mut self.machine);
        if self.keyframes.last().is_some_and(|last| last.mind.step < self.machine.steps()) {
            self.since_keyframe += began.elapsed();
            if self.since_keyframe >= self.spacing && matches!(stepped, Ok(Stepped::Busy | Stepped::Idle)) {
                self.keep_keyframe();
            }
        }
        stepped
    }

    /// The latest step up to this one that can be gone to at once.
    pub fn landmark(&self, step: u64) -> Option<u64> {
        self.keyframe_before(step).map(|index| self.keyframes[index].mind.step)
    }

    fn keyframe_before(&self, step: u64) -> Option<usize> {
        self.keyframes.partition_point(|keyframe| keyframe.mind.step <= step).checked_sub(1)
    }

    /// Goes, unseen, to the state after a step that the run is known to have taken.
    pub fn seek(&mut self, step: u64) -> Result<(), Fault> {
        self.show(false);
        let here = self.machine.steps();
        match self.keyframe_before(step).map(|index| &self.keyframes[index]) {
            Some(keyframe) if here > step || here < keyframe.mind.step => {
                self.machine.go_to(keyframe).map_err(|Fault| self.reveal())?;
            }
            None if here > step => {
                self.machine.finalize(&Ending::Done);
                let (loaded, options) =
                    (Arc::clone(self.machine.loaded()), self.recording.run_options.clone());
                self.machine = Machine::new(loaded, options, Arc::clone(&self.curtain) as _);
                self.start()?;
            }
            _ => {}
        }
        while self.machine.steps() < step {
            let stepped = self.step_by(|machine| machine.step(None, None));
            if self.machine.steps() < step && !matches!(stepped, Ok(Stepped::Busy | Stepped::Idle)) {
                return Err(self.reveal());
            }
        }
        Ok(())
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.show(false);
        self.machine.finalize(&Ending::Done);
    }
}
