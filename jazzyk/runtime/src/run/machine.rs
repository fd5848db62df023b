//! An agent that its host steps on the host's own thread: a game, the debugger, the model checker or a test.

mod watched;

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jazzyk_engine::{Declared, Event, Script, Verdict};
use jazzyk_sdk::{Value, host};
use jazzyk_syntax::{Diagnostic, Span};

use super::calls::Fault;
use super::mind::Bodies;
use super::pace::{self, Pace, Waited};
use super::steps::{status_of, take_any_step};
use super::{Core, Ending, Mind, RunOptions, Shared, Tape, unplaced};
use crate::control::{Chore, lock};
use crate::load::load_again;
use crate::tape::{Bookmark, Class};
use crate::{Console, LoadOptions, Loaded, Registry, Stopper};

/// Its errors go to its console. Whoever starts it must finalize it.
pub struct Machine {
    core: Core,
    pace: Pace,
    is_finalized: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stepped {
    Busy,
    /// No way through the program reaches an update or an `exit`.
    Idle,
    /// By this step; or, in a replay, before it.
    Ended(Ending),
}

/// A moment of a replay, to come back to.
pub struct Keyframe {
    pub mind: Mind,
    bookmark: Bookmark,
}

impl Machine {
    pub fn new(loaded: Arc<Loaded>, options: RunOptions, console: Arc<dyn Console>) -> Machine {
        let pace = Pace::new(&loaded.program, &options, false);
        let shared = Shared::new(loaded, options, console);
        Machine { core: Core::new(&shared, shared.control.watch.worker()), pace, is_finalized: false }
    }

    /// Initializes the modules. After an error it is good only for `finalize`.
    pub fn start(&mut self, tape: Option<Tape>, resume: Option<&Mind>) -> Result<(), Fault> {
        self.core.keep_watch()?;
        self.call(|core| core.start(tape, resume, false, false))
    }

    pub fn loaded(&self) -> &Arc<Loaded> {
        &self.core.loaded
    }

    pub fn stopper(&self) -> Stopper {
        Stopper(Arc::clone(&self.core.shared.control))
    }

    pub fn steps(&self) -> u64 {
        self.core.shared.step.load(Relaxed)
    }

    /// From now on the time is what the host says.
    pub fn set_time(&mut self, seconds: f64) {
        self.core.shared.control.set_time(seconds);
    }

    pub fn clock(&self) -> f64 {
        self.core.shared.control.clock()
    }

    /// The clock runs on from this time.
    pub fn set_clock(&mut self, seconds: f64) {
        self.core.shared.control.set_clock(seconds);
    }

    /// Whether a body holds the agent back.
    pub fn is_held(&mut self) -> Result<bool, Fault> {
        let Machine { core, pace, .. } = self;
        core.on_own_stack(|core| pace.is_held(&mut core.calls()))
    }

    /// The earliest time at which a module's answers change by themselves.
    pub fn next_alarm(&mut self) -> Result<Option<f64>, Fault> {
        self.call(|core| pace::next_alarm(&mut core.calls()))
    }

    /// Sleeps until the next step is due, as a run does. `Ok(None)`: it was paused. `Ok(Some(false))`: it
    /// rests, and nothing can wake it.
    pub fn wait(&mut self) -> Result<Option<bool>, Fault> {
        let Machine { core, pace, .. } = self;
        let may_rest = core.may_rest;
        let waited = core.on_own_stack(|core| pace.wait(&mut core.calls(), may_rest))?;
        core.shared.control.take(Chore::Pause);
        Ok((waited != Waited::Called).then_some(waited == Waited::LongEnough))
    }

    /// Takes one step at once. If there is a script, it makes the picks.
    pub fn step(
        &mut self,
        script: Option<&mut Script>,
        listener: Option<&mut dyn FnMut(&Event<'_>)>,
    ) -> Result<Stepped, Fault> {
        self.call(|core| {
            let (mut calls, stepper) = core.split();
            if let Some(listener) = listener {
                calls.listen(listener);
            }
            let progress = take_any_step(&mut calls, stepper, script);
            core.may_rest = matches!(progress, Ok(Continue(true)));
            Ok(match progress? {
                Continue(false) => Stepped::Busy,
                Continue(true) => Stepped::Idle,
                Break(ending) => Stepped::Ended(ending),
            })
        })
    }

    /// Takes a step, and explains the deeds at these spans, which are in the order of the text.
    pub fn probe(&mut self, deeds: &[Span]) -> Vec<Verdict> {
        let _ = self.call(|core| {
            core.stepper.probe(&core.loaded.program, deeds);
            Ok(())
        });
        // A step that fails has its reasons too.
        let has_failed = self.step(None, None).is_err();
        self.core.stepper.verdicts(has_failed)
    }

    /// Up to `wanted` answers to an aside that is a query.
    pub fn answers(&mut self, aside: usize, wanted: usize) -> Result<Vec<Vec<Value>>, Fault> {
        self.answers_overheard(aside, wanted, None)
    }

    /// As [`Machine::answers`], with a listener to each call that it asks.
    pub fn answers_overheard(
        &mut self,
        aside: usize,
        wanted: usize,
        listener: Option<&mut dyn FnMut(&Event<'_>)>,
    ) -> Result<Vec<Vec<Value>>, Fault> {
        self.call(|core| {
            let (mut calls, stepper) = core.split();
            if let Some(listener) = listener {
                calls.listen(listener);
            }
            let answers = stepper.answers(calls.program, aside, wanted, &mut calls);
            answers.map_err(|stop| status_of(&calls, stop).err().unwrap_or(Fault))
        })
    }

    /// Runs an aside that is an mst. Gives the status of an `exit` in it.
    pub fn perform(&mut self, aside: usize) -> Result<Option<u8>, Fault> {
        self.call(|core| {
            let (mut calls, stepper) = core.split();
            let stop = stepper.perform(calls.program, aside, &mut calls).err();
            stop.map(|stop| status_of(&calls, stop)).transpose()
        })
    }

    /// The last call that took a random number, since this was last asked.
    pub fn take_gambler(&mut self) -> Option<Span> {
        self.core.kept.mailbox.gambler.take()
    }

    /// Whether a module has read the time, since this was last asked.
    pub fn has_read_time(&mut self) -> bool {
        self.core.shared.control.take_time_told().is_some()
    }

    /// The first call that did so.
    pub fn time_reader(&self) -> Option<Span> {
        *lock(&self.core.shared.control.time_reader)
    }

    /// Whether the module runs here. A replay leaves some out.
    pub fn has_instance(&self, module: usize) -> bool {
        self.core.kept.instances[module].is_some()
    }

    pub fn snapshot(&mut self, module: usize) -> Result<&[u8], Fault> {
        self.call(|core| core.fetch(module, host::Event::Snapshot).map(drop))?;
        Ok(&self.core.kept.mailbox.input)
    }

    pub fn restore(&mut self, module: usize, snapshot: &[u8]) -> Result<(), Fault> {
        self.call(|core| core.restore(module, snapshot))
    }

    /// The module's state, for people to read.
    pub fn inspect(&mut self, module: usize) -> Result<String, Fault> {
        self.call(|core| Ok(String::from_utf8_lossy(core.fetch(module, host::Event::Inspect)?).into_owned()))
    }

    /// The module's map, as the lines of JSON that `jazzyk.h` describes. Empty if it has none.
    pub fn draw(&mut self, module: usize) -> Result<String, Fault> {
        self.call(|core| Ok(String::from_utf8_lossy(core.fetch(module, host::Event::Draw)?).into_owned()))
    }

    /// `None` unless this is a replay in which all modules have snapshots.
    pub fn keyframe(&mut self) -> Result<Option<Keyframe>, Fault> {
        self.call(|core| {
            let is_lost = |index: usize| {
                core.kept.instances[index].is_some() && !core.is_saved(index, Bodies::Included)
            };
            let is_whole = !(0..core.kept.instances.len()).any(is_lost);
            let bookmark = core.calls().player().map(|player| player.bookmark()).filter(|_| is_whole);
            bookmark.map(|bookmark| Ok(Keyframe { mind: core.mind(Bodies::Included)?, bookmark })).transpose()
        })
    }

    pub fn go_to(&mut self, keyframe: &Keyframe) -> Result<(), Fault> {
        self.call(|core| {
            core.wind_to(&keyframe.mind)?;
            let moved = core.calls().player().map_or(Ok(()), |player| player.go_to(keyframe.bookmark));
            moved.map_err(|error| core.shared.fail(unplaced(&error)))
        })
    }

    /// Puts what has been recorded in the file.
    pub fn flush(&mut self) -> Result<(), Fault> {
        let flushed = self.core.calls().recorder().map_or(Ok(()), |recorder| recorder.flush());
        flushed.map_err(|error| self.core.shared.fail(unplaced(&error)))
    }

    /// Goes on with the same program, loaded with other appendices. Errors in those go to `console`.
    pub fn reload(
        &mut self,
        options: &LoadOptions,
        registry: &Registry,
        console: &Arc<dyn Console>,
    ) -> Result<(), Fault> {
        let running = &self.core.loaded;
        let next = load_again(&running.input(), options, registry, console, Some(running)).0.ok_or(Fault)?;
        let is_harmless = |module: &&Declared| {
            let about = module.configuration.module();
            let is_known = running.program.modules.iter().any(|known| known.name == module.name);
            is_known || !about.is_body && Class::of(about) != Class::LeftOut
        };
        // It would start a program or open a connection.
        if let Some(module) = next.program.modules.iter().find(|module| !is_harmless(module)) {
            let error =
                Diagnostic::error(module.span, format!("the program has no module `{}`", module.name));
            console.report(&next.source, &error);
            return Err(Fault);
        }
        self.call(|core| core.hand_over(Arc::new(next)))
    }

    /// Runs the notifications on finalize ahead of `finalize`, so that the modules can still be asked.
    pub fn take_leave(&mut self) -> Result<(), Fault> {
        self.call(|core| {
            let (mut calls, stepper) = core.split();
            for (index, module) in calls.program.modules.iter().enumerate().rev() {
                let is_due = lock(&calls.shared.running)[index]
                    .as_mut()
                    .is_some_and(|running| std::mem::take(&mut running.is_ready));
                if is_due {
                    stepper.forget(index);
                    calls.notify(&module.on_finalize)?;
                }
            }
            Ok(())
        })
    }

    /// A recording says that the run ended so. A second call does nothing.
    pub fn finalize(&mut self, ending: &Ending) {
        if std::mem::replace(&mut self.is_finalized, true) {
            return;
        }
        let _ = self.call(|core| {
            core.end_tape(ending);
            core.finalize();
            core.kept.taps = None;
            Ok(())
        });
    }

    #[inline]
    fn call<T>(&mut self, work: impl FnOnce(&mut Core) -> Result<T, Fault>) -> Result<T, Fault> {
        self.core.on_own_stack(work)
    }
}
