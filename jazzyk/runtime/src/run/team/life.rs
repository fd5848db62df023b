//! One agent of a team, from `initialize` to `finalize`, in turns that never wait.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use jazzyk_engine::Event;

use super::Stage;
use super::pool::Pool;
use super::spectacle::Trail;
use crate::control::{Control, lock};
use crate::run::calls::Fault;
use crate::run::mind::Bodies;
use crate::run::pace::{Nap, Pace};
use crate::run::steps::{Progress, take_any_step, take_step};
use crate::run::{Core, Ending, Heard, Mind, Rate, RunOptions, Seat, Shared, Tape};
use crate::tape::{Act, Class};
use crate::{Loaded, Recorder};

/// Enough to make a turn's cost in the queue small, and few enough to keep a long queue moving.
const STEPS_A_TURN: u32 = 256;

pub(super) struct Life {
    pub core: Core,
    pace: Pace,
    number: usize,
    /// While a tool follows it.
    pub trail: Option<Arc<Mutex<Trail>>>,
}

/// What an agent does after its turn.
pub(super) enum After {
    Ready,
    Nap(Nap),
    Held,
    Spent,
    /// It has been finalized. It leaves its mind if it may be resumed.
    Ended(Ending, Option<Box<Mind>>),
}

impl Life {
    /// Calls no module yet.
    pub fn new(stage: &Arc<Stage>, number: usize, restarts: u32) -> Box<Life> {
        let member = &stage.cast.members[number];
        let seat = Seat { name: member.name.clone(), number: Some(number), restarts };
        let rate = match (stage.options.run.rate, stage.cast.roster.roles[member.role].period) {
            _ if stage.is_lockstep => Rate::Max,
            (Rate::Natural, Some(period)) if period.is_zero() => Rate::Max,
            (Rate::Natural, Some(period)) => Rate::Every(period),
            (rate, _) => rate,
        };
        let options = RunOptions { seat: Some(seat), rate, ..stage.options.run.clone() };
        let loaded = stage.program_of(number);
        let pace = Pace::new(&loaded.program, &options, false);
        let control =
            Control::in_team(Arc::clone(&stage.desks[number]) as _, Pool::waker(&stage.pool, number));
        let shared = Shared::with(loaded, options, control, stage.commons.get().cloned());
        Box::new(Life { core: Core::new(&shared, shared.control.watch.worker()), pace, number, trail: None })
    }

    /// `time` is the round's, in lockstep.
    pub fn start(&mut self, stage: &Stage, time: Option<f64>) -> After {
        let control = Arc::clone(&self.core.shared.control);
        let set_time =
            || time.map_or_else(|| control.set_clock(stage.control.clock()), |it| control.set_time(it));
        let resumed = lock(&stage.resumed).remove(&self.number);
        let is_taped =
            stage.desks[self.number].is_taped() || stage.gallery.is_some() && self.must_be_overheard();
        let tape = is_taped.then(|| Tape::Record(Recorder::in_memory()));
        set_time();
        let mind = resumed.as_ref().map(|(mind, _)| mind);
        let started = self.core.start(tape, mind, false, stage.keeps_minds);
        set_time();
        self.note(stage, Act::Start);
        let after = started.and_then(|()| match resumed {
            Some((_, false)) if time.is_some() => self.rest(true),
            _ => Ok(After::Ready),
        });
        after.unwrap_or_else(|Fault| self.end(stage, Ending::Failed, false))
    }

    #[inline]
    pub fn take_turn(&mut self, stage: &Stage, time: Option<f64>) -> After {
        match self.take_steps(stage, time) {
            Ok(After::Ended(ending, _)) => self.end(stage, ending, false),
            Ok(after) => after,
            Err(Fault) => self.end(stage, Ending::Failed, stage.keeps_minds),
        }
    }

    #[inline]
    fn take_steps(&mut self, stage: &Stage, time: Option<f64>) -> Result<After, Fault> {
        let (last, tick) = (stage.options.run.steps.filter(|_| time.is_none()), stage.ticks.load(Relaxed));
        time.into_iter().for_each(|time| self.core.shared.control.set_time(time));
        for _ in 0..STEPS_A_TURN {
            let (mut calls, stepper) = self.core.split();
            if last.is_some_and(|last| calls.shared.step.load(Relaxed) >= last) {
                return Ok(After::Spent);
            } else if let Some(nap) = self.pace.nap_until_due(&calls.shared.control) {
                return Ok(After::Nap(nap));
            } else if self.pace.is_held(&mut calls)? {
                return Ok(After::Held);
            }
            self.pace.begin_step();
            let progress = if calls.kept.taps.is_some() || self.trail.is_some() {
                self.take_taped_step(stage)
            } else {
                calls.shared.control.look_afresh();
                take_step(&mut calls, stepper)
            };
            self.core.may_rest = match progress? {
                Break(ending) => return Ok(After::Ended(ending, None)),
                Continue(is_idle) => is_idle,
            };
            if last.is_some_and(|last| self.core.shared.step.load(Relaxed) >= last) {
                return Ok(After::Spent);
            }
            match self.rest(self.core.may_rest)? {
                After::Ready if time.is_none() && stage.ticks.load(Relaxed) == tick => {}
                after => return Ok(after),
            }
        }
        Ok(After::Ready)
    }

    fn take_taped_step(&mut self, stage: &Stage) -> Progress {
        let mut heard = Heard::default();
        let mut listener = |event: &Event<'_>| heard.hear(event);
        let (mut calls, stepper) = self.core.split();
        if self.trail.is_some() {
            calls.listen(&mut listener);
        }
        let progress = take_any_step(&mut calls, stepper, None);
        self.note(stage, Act::Step);
        if let Some(trail) = &self.trail {
            lock(trail).heard = Some(heard);
        }
        progress
    }

    /// A tape hears what a module that replays leave out prints only if it was there from the start.
    fn must_be_overheard(&self) -> bool {
        let modules = &self.core.loaded.program.modules;
        modules.iter().any(|module| Class::of(module.configuration.module()) == Class::LeftOut)
    }

    pub fn leave_no_trail(&mut self) {
        self.trail = None;
        if !self.must_be_overheard() {
            self.core.kept.taps = None;
            self.core.shared.control.is_taped.store(false, Relaxed);
        }
    }

    #[inline]
    fn rest(&mut self, may_rest: bool) -> Result<After, Fault> {
        Ok(self.pace.nap(&mut self.core.calls(), may_rest)?.map_or(After::Ready, After::Nap))
    }

    /// Hands the scenes since the last act to the recording.
    fn note(&mut self, stage: &Stage, act: Act) {
        if stage.gallery.is_some() {
            let mut scenes = self.core.take_scenes();
            if let Some(mut trail) = self.trail.as_deref().map(lock) {
                trail.scenes.append(&mut scenes);
                (trail.steps, trail.has_ended) = (self.core.shared.step.load(Relaxed), act == Act::End);
            }
        } else if let Some(recorder) = self.core.calls().recorder() {
            let desk = &stage.desks[self.number];
            desk.note(act, recorder.take_scenes());
            if !stage.is_lockstep {
                desk.flush(&self.core.loaded.source);
            }
        }
    }

    /// `None` if an error or a stop has left it in mid-step.
    pub fn mind(&mut self, stage: &Stage) -> Result<Option<Mind>, Fault> {
        self.core.shared.control.go_on_after(&stage.control);
        (!self.core.kept.is_torn).then(|| self.core.mind(Bodies::LeftOut)).transpose()
    }

    pub fn end(&mut self, stage: &Stage, ending: Ending, leaves_mind: bool) -> After {
        self.core.shared.control.go_on_after(&stage.control);
        let mind = leaves_mind.then(|| self.mind(stage).ok().flatten()).flatten();
        self.core.end_tape(&ending);
        self.core.finalize();
        self.note(stage, Act::End);
        After::Ended(ending, mind.map(Box::new))
    }

    /// Finalizes the other modules of an agent whose thread was abandoned in one.
    pub fn salvage(shared: &Arc<Shared>) -> After {
        Core::new(shared, shared.control.watch.worker()).finalize();
        After::Ended(Ending::Failed, None)
    }

    pub fn take_over(&mut self, next: &Arc<Loaded>) -> Result<(), Fault> {
        self.core.hand_over(Arc::clone(next))?;
        self.pace = Pace::new(&next.program, &self.core.shared.options, false);
        Ok(())
    }
}
