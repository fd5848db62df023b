//! The order of things in a team's run.

mod chores;
mod rounds;
mod visit;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jazzyk_sdk::host::Occasion;

use super::Stage;
use super::board::Status;
use super::mind::{Clock, TeamMind};
use super::pool::Caller;
use super::register::Register;
use super::steward::Steward;
use crate::run::Ending;
use crate::run::calls::Fault;
use crate::{Checkpoints, Edits};
use chores::Chores;
use rounds::Rounds;
pub(super) use visit::Visit;

pub(super) struct Director {
    phase: Phase,
    stewards: Vec<Steward>,
    register: Register,
    rounds: Rounds,
    chores: Chores,
    /// Until the commons have been restored from it.
    resume: Option<TeamMind>,
    /// Set where the team is to end.
    ending: Option<Ending>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Founding,
    /// Agents are initialized, and none takes a step until all are.
    Opening,
    Running,
    Closing,
}

/// One spell of work, on one of the pool's threads.
#[derive(Clone, Copy)]
struct Spell<'a> {
    stage: &'a Arc<Stage>,
    hand: usize,
}

impl Spell<'_> {
    /// Tells the watchdog whose calls follow.
    fn call_for(self, caller: Caller) {
        self.stage.pool.lock().hands[self.hand].calls_for = caller;
    }
}

impl Director {
    pub fn new(
        stage: &Arc<Stage>,
        resume: Option<TeamMind>,
        checkpoints: Option<Checkpoints>,
        edits: Vec<Edits>,
    ) -> Box<Director> {
        Box::new(Director {
            phase: Phase::Founding,
            stewards: Steward::all(stage),
            register: Register::new(stage),
            rounds: Rounds::new(stage, resume.as_ref().map_or_else(Clock::default, |mind| mind.clock)),
            chores: Chores::new(checkpoints, edits),
            resume,
            ending: None,
        })
    }

    /// For one that was abandoned in a module. It only has the agents finalized.
    pub fn successor(stage: &Arc<Stage>) -> Box<Director> {
        let mut director = Director::new(stage, None, None, Vec::new());
        (director.phase, director.stewards) = (Phase::Running, Vec::new());
        director
    }

    /// Does what is due. It gives the team's ending once all is over.
    pub fn attend(&mut self, stage: &Arc<Stage>, hand: usize) -> Option<Ending> {
        let spell = Spell { stage, hand };
        let outcome = match self.phase {
            Phase::Founding => self.found(spell),
            Phase::Opening => self.open(spell),
            Phase::Running if stage.is_lockstep => self.go_round(spell),
            Phase::Running => self.look_in(spell),
            Phase::Closing => return Some(self.finish(spell)),
        };
        if outcome.is_err() {
            stage.outlet.has_failed.store(true, Relaxed);
            self.ending.get_or_insert(Ending::Failed);
        }
        if self.ending.is_some() || stage.control.is_stopping() {
            self.wind_up(spell);
        }
        None
    }

    fn found(&mut self, spell: Spell<'_>) -> Result<(), Fault> {
        let stage = spell.stage;
        stage.control.set_clock(self.rounds.time());
        if let Some(mind) = &mut self.resume {
            self.register.resume(stage, std::mem::take(&mut mind.members));
        }
        self.for_each_steward(spell, |steward| steward.open(stage))?;
        let opened =
            self.stewards.iter().filter_map(|it| Some((it.type_name().to_owned(), it.commons.clone()?)));
        stage.commons.get_or_init(|| opened.collect());

        // Otherwise an agent that is slow to start holds up no other.
        let waits = stage.is_lockstep || self.resume.is_some() || stage.keeps_minds;
        self.phase = if waits { Phase::Opening } else { Phase::Running };
        let mut state = stage.pool.lock();
        (state.board.is_in_rounds, state.board.time, state.is_called) = (waits, self.rounds.time(), true);
        for number in 0..state.board.slots.len() {
            if state.board.slots[number].status != Status::Ended {
                state.board.enqueue(number);
            }
        }
        Ok(())
    }

    fn open(&mut self, spell: Spell<'_>) -> Result<(), Fault> {
        let stage = spell.stage;
        if stage.control.is_stopping() {
            return Ok(());
        }
        match self.resume.take() {
            Some(mind) => {
                self.for_each_steward(spell, |steward| {
                    let saved = mind.commons.iter().find(|(type_name, _)| type_name == steward.type_name());
                    match saved {
                        Some((_, state)) => steward.restore(state),
                        None if stage.is_lockstep => steward.tell(Occasion::EndRound),
                        None => Ok(()),
                    }
                })?;
                let standings = self.register.standings.iter().enumerate();
                let ended: Vec<_> = standings.filter_map(|(number, it)| it.exit.map(|_| number)).collect();
                self.dismiss(spell, &ended)?;
                self.see_off(spell)?;
            }
            None if stage.is_lockstep => self.end_round(spell)?,
            None => self.see_off(spell)?,
        }
        self.phase = Phase::Running;
        self.start_chores(spell)?;
        let mut state = stage.pool.lock();
        state.is_called = true;
        if !stage.is_lockstep {
            state.board.is_in_rounds = false;
            state.board.begin_round();
        }
        Ok(())
    }

    /// Out of lockstep, where agents may run meanwhile.
    fn look_in(&mut self, spell: Spell<'_>) -> Result<(), Fault> {
        self.see_off(spell)?;
        if self.stewards.iter().any(Steward::is_woken) {
            let tell = |steward: &mut Steward| {
                if steward.take_wake() { steward.tell(Occasion::EndRound) } else { Ok(()) }
            };
            self.for_each_steward(spell, tell)?;
        }
        self.do_chores(spell)?;
        let mut state = spell.stage.pool.lock();
        if state.board.is_quiet() && state.departures.is_empty() && state.has_run_out() {
            state.board.is_paused = true;
            self.ending.get_or_insert(if state.board.living == 0 {
                Ending::Done
            } else {
                Ending::Rest { steps: 0 }
            });
        }
        Ok(())
    }

    fn for_each_steward(
        &mut self,
        spell: Spell<'_>,
        mut tell: impl FnMut(&mut Steward) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let stage = spell.stage;
        let time = if stage.is_lockstep { self.rounds.time() } else { stage.control.clock() };
        for steward in &mut self.stewards {
            steward.set_moment(self.rounds.clock.rounds, time);
            steward.shared().control.go_on_after(&stage.control);
            spell.call_for(Caller::Commons(Arc::clone(steward.shared())));
            tell(steward)?;
            self.ending = self.ending.take().or(steward.take_ending());
        }
        Ok(())
    }

    fn dismiss(&mut self, spell: Spell<'_>, numbers: &[usize]) -> Result<(), Fault> {
        if numbers.is_empty() {
            return Ok(());
        }
        self.for_each_steward(spell, |steward| {
            numbers.iter().try_for_each(|&it| steward.tell(Occasion::Dismiss(it)))
        })
    }

    /// Lets out what agents have said, and takes note of those that have ended, all in the roster's order.
    fn see_off(&mut self, spell: Spell<'_>) -> Result<(), Fault> {
        let stage = spell.stage;
        let (mut talkers, mut departures) = {
            let mut state = stage.pool.lock();
            let talkers = if stage.is_lockstep { std::mem::take(&mut state.talkers) } else { Vec::new() };
            state.talkers.clear();
            (talkers, std::mem::take(&mut state.departures))
        };
        talkers.sort_unstable();
        talkers.iter().for_each(|&number| stage.desks[number].flush(&stage.program_of(number).source));
        departures.sort_by_key(|departure| departure.number);
        // One that a stop has cut short may be resumed.
        let is_going_on = self.phase != Phase::Closing && !stage.control.is_stopping();
        let gone =
            departures.iter().filter(|it| it.is_for_good && (is_going_on || it.ending != Ending::Failed));
        let gone: Vec<_> = gone.map(|it| it.number).filter(|_| self.phase != Phase::Closing).collect();
        departures.into_iter().for_each(|departure| self.register.note(stage, departure));
        self.dismiss(spell, &gone)
    }

    /// Has the agents finalized, as soon as none runs.
    fn wind_up(&mut self, spell: Spell<'_>) {
        let stage = spell.stage;
        let mut state = stage.pool.lock();
        (state.board.is_paused, state.is_called, state.pause_until) = (true, true, None);
        let is_still = state.board.running == 0;
        drop(state);
        if !is_still {
            return stage.control.stop_after_step();
        }
        let saved = self.see_off(spell).and_then(|()| self.take_last_mind(spell));
        stage.outlet.has_failed.fetch_or(saved.is_err(), Relaxed);
        self.phase = Phase::Closing;
        let mut state = stage.pool.lock();
        state.board.close();
        (state.is_called, state.is_thrifty) = (true, false);
    }

    fn finish(&mut self, spell: Spell<'_>) -> Ending {
        let stage = spell.stage;
        let mut has_failed = self.see_off(spell).is_err();
        for (number, desk) in stage.desks.iter().enumerate().filter(|(_, desk)| desk.has_held()) {
            desk.flush(&stage.program_of(number).source);
        }
        // One's error must not keep another from its turn.
        let _ = self.for_each_steward(spell, |steward| {
            has_failed |= steward.tell(Occasion::Close).is_err();
            Ok(())
        });
        stage.outlet.has_failed.fetch_or(has_failed, Relaxed);
        self.chores.write_last_mind(stage);

        match self.ending.take().filter(|_| !stage.control.was_stopped()) {
            Some(Ending::Rest { .. }) => {
                self.register.remark("the team came to rest, and nothing can wake it")
            }
            Some(ending @ Ending::Ended { .. }) => self.register.remark(&ending.to_string()),
            _ => {}
        }
        self.register.verdict(stage).unwrap_or(Ending::Done)
    }
}
