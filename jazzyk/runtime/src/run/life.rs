//! The order of things in a run.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jazzyk_sdk::Stream;
use jazzyk_sdk::host::{Event, Services};
use jazzyk_syntax::{Diagnostic, Place};

use super::calls::{Fault, Phase, Subject};
use super::deck::Deck;
use super::mind::Bodies;
use super::pace::{self, Pace, Waited};
use super::profile::Profile;
use super::steps::{take_any_step, take_step};
use super::taps::Taps;
use super::trace::Line;
use super::{Aids, Core, Ending, Mind, Running, Tape, unplaced};
use crate::checkpoint::Scribe;
use crate::control::{Chore, lock};
use crate::tape::{Next, Part, Player};
use crate::{Checkpoints, Edits};

impl Core {
    pub(super) fn live(&mut self, aids: Aids) -> Ending {
        let Aids { tape, resume, checkpoints, edits, profile } = aids;
        let keeps_starts = checkpoints.is_some() || edits.is_some();
        if checkpoints.is_some() || resume.is_some() {
            self.warn_of_forgetful_modules();
        }
        let mut scribe = None;
        let started = self.start(tape, resume.as_ref(), profile, keeps_starts).and_then(|()| {
            scribe =
                checkpoints.as_ref().map(|checkpoints| self.start_checkpoints(checkpoints)).transpose()?;
            let no_thread =
                |error| Diagnostic::error(Place::Nowhere, format!("cannot start a thread: {error}"));
            let watching = edits.iter().try_for_each(|edits| edits.start(Arc::clone(&self.shared.control)));
            watching.map_err(|error| self.shared.fail(no_thread(error)))
        });
        let ending =
            started.and_then(|()| self.take_steps(scribe.as_ref(), edits.as_ref())).unwrap_or(Ending::Failed);

        self.shared.control.watch.allow_finalizing(false);
        let is_whole = scribe.map(Scribe::finish).is_some() && !self.kept.is_torn;
        let last_mind = is_whole.then(|| self.mind(Bodies::LeftOut).ok()).flatten();
        self.end_tape(&ending);
        self.finalize();
        // Last, so that a run that is killed while it finalizes does that again when it is resumed.
        if let Some(Err(error)) =
            checkpoints.zip(last_mind).map(|(checkpoints, mind)| checkpoints.write(&mind.to_bytes()))
        {
            self.shared.fail(unplaced(&error));
        }
        if let Some(profile) = self.kept.taps.take().and_then(|taps| taps.profile) {
            let control = &self.shared.control;
            control.check_written(control.console.print(Stream::Error, &profile.table(&self.loaded)));
        }
        ending
    }

    /// Initializes the modules.
    pub(super) fn start(
        &mut self,
        tape: Option<Tape>,
        resume: Option<&Mind>,
        profile: bool,
        keeps_starts: bool,
    ) -> Result<(), Fault> {
        let shared = Arc::clone(&self.shared);
        let deck =
            tape.map(|tape| Deck::new(tape, &self.loaded)).transpose().map_err(|error| shared.fail(error))?;
        shared.control.is_taped.store(deck.is_some(), Relaxed);
        if deck.is_some() || profile {
            let profile = profile.then(|| Profile::new(&self.loaded.program));
            self.kept.taps = Some(Box::new(Taps { deck, profile }));
        }
        if self.calls().player().is_some() {
            shared.control.set_time(resume.map_or(0.0, |mind| mind.time));
        }
        shared.trace(&Line::Seed);
        self.loaded.remarks.iter().for_each(|remark| shared.trace(&Line::Remark(remark)));
        shared.trace(&Line::Initialize);
        resume.iter().for_each(|mind| shared.control.set_clock(mind.time));
        for index in 0..self.loaded.program.modules.len() {
            self.initialize(index, resume, keeps_starts)?;
        }
        resume.map_or(Ok(()), |mind| self.resume(mind))
    }

    /// If `mind` is given, the module has been through this before, and has said what it had to.
    pub(super) fn initialize(
        &mut self,
        index: usize,
        mind: Option<&Mind>,
        keeps_start: bool,
    ) -> Result<(), Fault> {
        let mut calls = self.calls();
        let (shared, module) = (calls.shared, &calls.program.modules[index]);
        let part = Part::Initialize(module.name.clone());
        let is_judged = calls.read_tape(|player| player.begin(&part))?.unwrap_or(true);
        if !is_judged && calls.player().is_some_and(|player| player.knows(&module.name)) {
            calls.stop_tape();
            let error = Diagnostic::error(Place::Nowhere, "the recording is cut off before its first step");
            return Err(shared.fail(error));
        }
        calls.begin_scene();
        shared.control.is_muted.store(mind.is_some(), Relaxed);
        let (host, subject, mut made) =
            (calls.host_of(index), Subject::Module(index, Phase::Initialize), None);
        let commons =
            shared.commons.iter().flat_map(|all| all.iter()).find(|(name, _)| *name == module.type_name);
        let mut make = |services: &mut dyn Services| {
            let instance = match commons {
                Some((_, commons)) => module.configuration.initialize_in_team(Some(commons), &host, services),
                None => module.configuration.initialize(&host, services),
            };
            instance.map(|it| made = Some(Arc::new(it)))
        };
        let outcome = match calls.kept.taps {
            None => calls
                .attempt(subject, |_, services| make(services))
                .map_err(|why| calls.explain(subject, why)),
            Some(_) => calls.make_tapped(subject, None, &mut |_, services, _| make(services)),
        };
        let outcome = outcome.and_then(|()| {
            calls.kept.instances[index].clone_from(&made);
            lock(&shared.running)[index] = Some(Running { instance: made.clone(), is_ready: false });
            calls.notify(&module.on_initialize)?;
            lock(&shared.running)[index] = Some(Running { instance: made, is_ready: true });
            Ok(())
        });
        shared.control.is_muted.store(false, Relaxed);
        if is_judged {
            calls.end_scene(part, outcome.is_err().into())?;
        }
        outcome?;
        if keeps_start
            && self.is_saved(index, Bodies::LeftOut)
            && !self.loaded.program.modules[index].lives_on()
        {
            self.kept.starts[index] = Some(self.snapshot(index)?.into());
        }
        Ok(())
    }

    /// The first is written at once, so that a file that cannot be written stops the run before it starts.
    fn start_checkpoints(&mut self, checkpoints: &Checkpoints) -> Result<Scribe, Fault> {
        let (mind, shared) = (self.mind(Bodies::LeftOut)?, Arc::clone(&self.shared));
        let on_error = move |error| {
            shared.fail(unplaced(&error));
            if !shared.options.keep_going {
                shared.control.stop_after_step();
            }
        };
        let scribe = checkpoints
            .write(&mind.to_bytes())
            .and_then(|()| checkpoints.start(Arc::clone(&self.shared.control), on_error));
        scribe.map_err(|error| self.shared.fail(unplaced(&error)))
    }

    fn take_steps(&mut self, scribe: Option<&Scribe>, edits: Option<&Edits>) -> Result<Ending, Fault> {
        let shared = Arc::clone(&self.shared);
        let mut pace = Pace::new(&self.loaded.program, &shared.options, edits.is_some());
        let mut saved = None;
        loop {
            if let Some(ending) = self.take_steps_until_called(&mut pace)? {
                return Ok(ending);
            }
            if let (true, Some(scribe)) = (shared.control.take(Chore::Checkpoint), scribe)
                // At rest nothing changes, unless a timer is running down.
                && (saved.replace(shared.step.load(Relaxed)) != Some(shared.step.load(Relaxed))
                    || pace::next_alarm(&mut self.calls())?.is_some())
            {
                match self.mind(Bodies::LeftOut) {
                    Ok(mind) => scribe.hand(mind.to_bytes()),
                    Err(Fault) if shared.options.keep_going => {}
                    Err(fault) => return Err(fault),
                }
            }
            if let (true, Some(edits)) = (shared.control.take(Chore::Edit), edits)
                && edits.are_pending()
            {
                self.take_edit(edits);
                pace = Pace::new(&self.loaded.program, &shared.options, true);
            }
        }
    }

    /// `None`: there is a chore to do.
    fn take_steps_until_called(&mut self, pace: &mut Pace) -> Result<Option<Ending>, Fault> {
        let mut may_rest = self.may_rest;
        let (mut calls, stepper) = self.split();
        let (shared, is_tapped) = (calls.shared, calls.kept.taps.is_some());
        let (control, last) = (&*shared.control, shared.options.steps.unwrap_or(u64::MAX));
        let mut steps = || loop {
            let taken = shared.step.load(Relaxed);
            if taken >= last {
                return Ok(Some(Ending::Done));
            }
            let waited = pace.wait(&mut calls, may_rest)?;
            if waited == Waited::ForEver {
                return Ok(Some(Ending::Rest { steps: taken }));
            } else if control.is_stopping() {
                return Ok(Some(Ending::Done));
            } else if waited == Waited::Called {
                return Ok(None);
            }
            may_rest = false;
            let progress = if is_tapped {
                take_any_step(&mut calls, stepper, None)
            } else {
                control.look_afresh();
                take_step(&mut calls, stepper)
            };
            match progress? {
                Break(ending) => return Ok(Some(ending)),
                Continue(is_idle) => may_rest = is_idle,
            }
            if control.is_called() {
                return Ok(None);
            }
        };
        let outcome = steps();
        self.may_rest = may_rest;
        outcome
    }

    /// Records how the run ended. A replay gets to where its recording says so.
    pub(super) fn end_tape(&mut self, ending: &Ending) {
        let mut calls = self.calls();
        let ending = if calls.shared.control.was_stopped() { Ending::Stopped } else { ending.clone() };
        if calls.player().is_some() {
            // A replay that stopped early has not done what `finalize` would report.
            match calls.read_tape(Player::next) {
                Ok(Some(Next::End(_))) => {}
                Ok(Some(Next::Cut)) => return calls.warn_of_cut(),
                _ => return calls.stop_tape(),
            }
            calls.begin_scene();
            for module in 0..calls.program.modules.len() {
                let _ = pace::ask_waiting(&mut calls, module);
            }
        }
        let _ = calls.end_scene(Part::End(ending), 0);
    }

    /// An error here has been reported, and must not keep the other modules from their turn.
    pub(super) fn finalize(&mut self) {
        self.shared.trace(&Line::Finalize);
        (0..self.loaded.program.modules.len()).rev().for_each(|index| self.finalize_one(index));
    }

    pub(super) fn finalize_one(&mut self, index: usize) {
        let mut calls = self.calls();
        let (shared, module) = (calls.shared, &calls.program.modules[index]);
        let (control, watch) = (&shared.control, &shared.control.watch);
        let Some(Running { instance, is_ready }) = lock(&shared.running)[index].clone() else { return };
        let part = Part::Finalize(module.name.clone());
        // A replay does no more than its recording shows.
        let is_recorded = calls.read_tape(|player| player.begin(&part)).unwrap_or(None);
        if is_recorded == Some(false) && calls.player().is_some_and(|player| player.knows(&module.name)) {
            calls.warn_of_cut();
        }
        let is_due = calls.player().is_none() || is_recorded == Some(true);
        let mut has_failed = false;
        calls.begin_scene();
        for notification in module.on_finalize.chunks(1).filter(|_| is_ready && is_due) {
            watch.allow_finalizing(false);
            has_failed |= calls.notify(notification).is_err();
        }
        watch.allow_finalizing(control.was_stopped());
        let finalized = calls.make(Subject::Module(index, Phase::Finalize), |instance, services| {
            instance.notify(Event::Finalize, services)
        });
        if is_due {
            let _ = calls.end_scene(part, (has_failed || finalized.is_err()).into());
        }
        lock(&shared.running)[index] = None;
        watch.allow_finalizing(false);
        let _ = calls.attempt(Subject::Module(index, Phase::Aside), |_, _| {
            instance.iter().for_each(|instance| instance.destroy());
            Ok(())
        });
    }
}
