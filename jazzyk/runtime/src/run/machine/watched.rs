//! A machine that a tool watches while it runs, and the replay of what it did.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jazzyk_engine::Event;

use super::{Machine, Stepped};
use crate::control::Chore;
use crate::load::load_again;
use crate::run::pace::{Pace, Waited};
use crate::run::steps::{take_any_step, take_step};
use crate::run::{Cue, Ending, Fault, Heard, Portrait, Tape};
use crate::{Console, Input, LoadOptions, Loaded, Recorder, Registry};

impl Machine {
    /// As [`Machine::start`], for one that may be edited and cued.
    pub fn start_watched(&mut self) -> Result<(), Fault> {
        self.core.keep_watch()?;
        self.call(|core| core.start(Some(Tape::Record(Recorder::in_memory())), None, false, true))
    }

    /// Takes up to `count` steps at their own pace, and listens to the last. `None`: it was paused before that.
    pub fn take_steps(&mut self, count: u64, heard: &mut Heard) -> Result<Option<Stepped>, Fault> {
        let Machine { core, pace, .. } = self;
        let mut listener = |event: &Event<'_>| heard.hear(event);
        let outcome = core.on_own_stack(|core| {
            let (mut may_rest, before) = (core.may_rest, core.shared.step.load(Relaxed));
            let (mut calls, stepper) = core.split();
            let (mut listener, mut outcome) = (Some(&mut listener), Ok(None));
            for taken in 0..count {
                match pace.wait(&mut calls, may_rest)? {
                    Waited::LongEnough => {}
                    Waited::Called => break,
                    Waited::ForEver => {
                        return Ok(Some(Stepped::Ended(Ending::Rest { steps: before + taken })));
                    }
                }
                let is_last = taken + 1 == count;
                if let Some(listener) = listener.take_if(|_| is_last) {
                    calls.listen(listener);
                }
                let progress = if calls.kept.taps.is_some() {
                    take_any_step(&mut calls, stepper, None)
                } else {
                    calls.shared.control.look_afresh();
                    take_step(&mut calls, stepper)
                };
                match progress? {
                    Break(ending) => return Ok(Some(Stepped::Ended(ending))),
                    Continue(is_idle) => may_rest = is_idle,
                }
                outcome = Ok(is_last.then_some(if may_rest { Stepped::Idle } else { Stepped::Busy }));
            }
            core.may_rest = may_rest;
            outcome
        });
        core.shared.control.take(Chore::Pause);
        outcome
    }

    /// Has the program in `input` take over. Where that fails, the old one runs on.
    pub fn edit(&mut self, input: &Input, options: &LoadOptions, registry: &Registry) -> Result<(), Fault> {
        let (old, console) = (Arc::clone(&self.core.loaded), &self.core.shared.control.console);
        let next = load_again(input, options, registry, console, Some(&old)).0.ok_or(Fault)?;
        self.call(|core| core.hand_over(Arc::new(next)))?;
        self.core.warn_of_idle_edits(&old);
        self.core.may_rest = false;
        self.pace = Pace::new(&self.core.loaded.program, &self.core.shared.options, false);
        Ok(())
    }

    /// One for each module; `None` where a replay leaves it out.
    pub fn portraits(&mut self) -> Result<Vec<Option<Portrait>>, Fault> {
        self.call(|core| core.portraits())
    }

    /// The scenes so far should have been taken.
    pub fn cue(&mut self) -> Result<Cue, Fault> {
        self.call(|core| core.cue())
    }

    /// Those since the last cue, or since this was last asked.
    pub fn take_scenes(&mut self) -> Vec<u8> {
        self.core.take_scenes()
    }

    /// A replay of the program that gave `cue`, loaded anew. It is yet to be [wound](Machine::wind).
    pub fn for_cues(loaded: Arc<Loaded>, cue: &Cue, console: Arc<dyn Console>) -> Result<Machine, Fault> {
        let mut machine = Machine::new(loaded, cue.options.clone(), console);
        let started = machine.start(Some(Tape::Cued), None);
        started.inspect_err(|_| machine.finalize(&Ending::Failed))?;
        Ok(machine)
    }

    /// Goes to the cue, with no scenes ahead.
    pub fn wind(&mut self, cue: &Cue) -> Result<(), Fault> {
        self.core.kept.taps = None;
        if cue.is_taped {
            self.core.put_on(Tape::Cued)?;
        }
        self.call(|core| core.wind_to(&cue.mind))
    }

    pub fn feed(&mut self, scenes: &[u8]) {
        self.core.calls().player().into_iter().for_each(|player| player.feed(scenes));
    }
}
