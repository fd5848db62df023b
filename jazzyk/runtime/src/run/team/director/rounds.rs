//! Lockstep: each agent that does not rest takes one step, and then virtual time moves on.

use std::time::{Duration, Instant};

use jazzyk_sdk::host::Occasion;

use super::{Director, Spell, Visit};
use crate::run::calls::Fault;
use crate::run::pace::{BODY_PERIOD, next_due};
use crate::run::team::Stage;
use crate::run::team::mind::Clock;
use crate::run::team::steward::Steward;
use crate::run::{Ending, Rate};

/// A shorter round is over before another thread has woken.
const WORTH_SHARING: Duration = Duration::from_micros(200);

pub(super) struct Rounds {
    pub clock: Clock,
    tick: f64,
    /// The real time between two rounds.
    period: Option<Duration>,
    due: Option<Instant>,
    /// When the round under way began.
    began: Option<Instant>,
}

impl Rounds {
    pub fn new(stage: &Stage, clock: Clock) -> Rounds {
        let mut types =
            stage.cast.loaded().flat_map(|it| &it.program.modules).map(|it| it.configuration.module());
        let period = match stage.options.run.rate {
            Rate::Every(period) => Some(period),
            // So that it never floods a world outside.
            Rate::Natural if types.any(|module| module.is_body && !module.needs_rounds()) => {
                Some(BODY_PERIOD)
            }
            Rate::Natural | Rate::Max => None,
        };
        let tick = stage.cast.roster.tick.unwrap_or(BODY_PERIOD.as_secs_f64());
        Rounds { clock, tick, period, due: None, began: None }
    }

    pub fn time(&self) -> f64 {
        self.clock.time(self.tick)
    }
}

impl Director {
    pub(super) fn end_round(&mut self, spell: Spell<'_>) -> Result<(), Fault> {
        self.see_off(spell)?;
        self.for_each_steward(spell, |steward| {
            steward.take_wake();
            steward.tell(Occasion::EndRound)
        })
    }

    pub(super) fn go_round(&mut self, spell: Spell<'_>) -> Result<(), Fault> {
        let stage = spell.stage;
        if let Some(began) = self.rounds.began.take() {
            let mut state = stage.pool.lock();
            state.is_thrifty = began.elapsed() < WORTH_SHARING;
            drop(state);
            self.end_round(spell)?;
            self.rounds.clock.ticks += 1;
        }
        self.do_chores(spell)?;
        if stage.options.run.steps.is_some_and(|last| self.rounds.clock.rounds >= last) {
            self.ending.get_or_insert(Ending::Done);
        }
        if self.ending.is_none() {
            stage.outlet.follower.iter().for_each(|follower| follower.await_demand());
        }
        if self.ending.is_none() && !stage.control.is_stopping() {
            if stage.gallery.as_ref().is_some_and(|it| !it.attend(Visit { director: self, spell })) {
                return Ok(());
            }
            self.begin_round(stage);
            let is_resting = self.rounds.began.is_none() && self.ending.is_none();
            stage.gallery.iter().filter(|_| is_resting).for_each(|gallery| gallery.rest());
        }
        Ok(())
    }

    fn begin_round(&mut self, stage: &Stage) {
        let (mut state, rounds, now) = (stage.pool.lock(), &mut self.rounds, Instant::now());
        state.board.ring_alarms(rounds.time());
        let is_wanted = state.board.has_next_round() || self.stewards.iter().any(Steward::is_woken);
        if state.board.living == 0 {
            self.ending = Some(Ending::Done);
        } else if !is_wanted && state.board.next_alarm().is_none() {
            self.ending = state.has_run_out().then_some(Ending::Rest { steps: rounds.clock.rounds });
        } else if rounds.due.is_some_and(|due| now < due) {
            state.call_at = rounds.due;
            stage.pool.has_news.notify_one();
        } else {
            if let Some(alarm) = state.board.next_alarm().filter(|_| !is_wanted) {
                (rounds.clock.base, rounds.clock.ticks) = (alarm, 0);
                state.board.ring_alarms(alarm);
            }
            rounds.clock.rounds += 1;
            (rounds.began, rounds.due) =
                (Some(now), rounds.period.map(|period| next_due(rounds.due, period)));
            (state.board.time, state.is_called) = (rounds.time(), true);
            state.board.begin_round();
        }
    }
}
