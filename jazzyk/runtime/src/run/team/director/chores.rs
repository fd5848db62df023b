//! What needs the whole team to stand still: checkpoints and edits.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jazzyk_syntax::{Diagnostic, Place};

use super::{Director, Phase, Spell};
use crate::checkpoint::Scribe;
use crate::control::{Chore, lock};
use crate::run::calls::Fault;
use crate::run::team::Stage;
use crate::run::team::board::Status;
use crate::run::team::life::Life;
use crate::run::team::mind::{Clock, TeamMind};
use crate::run::team::pool::Caller;
use crate::run::unplaced;
use crate::{Checkpoints, Edits, Loaded};

/// How long the others wait for a slow agent to end its step. It doubles each time that it was too short.
const FIRST_PATIENCE: Duration = Duration::from_millis(50);

pub(super) struct Chores {
    checkpoints: Option<Checkpoints>,
    scribe: Option<Scribe>,
    /// The team's steps at the last checkpoint.
    saved_at: Option<u64>,
    last_mind: Option<Vec<u8>>,
    /// One for each program, or none.
    edits: Vec<Edits>,
    patience: Duration,
    is_pausing: bool,
}

impl Chores {
    pub fn new(checkpoints: Option<Checkpoints>, edits: Vec<Edits>) -> Chores {
        Chores {
            checkpoints,
            scribe: None,
            saved_at: None,
            last_mind: None,
            edits,
            patience: FIRST_PATIENCE,
            is_pausing: false,
        }
    }

    /// Last, so that a run that is killed while it finalizes does that again when it is resumed.
    pub fn write_last_mind(&mut self, stage: &Stage) {
        if let Some(Err(error)) =
            self.checkpoints.as_ref().zip(self.last_mind.take()).map(|(to, mind)| to.write(&mind))
        {
            stage.outlet.fail(&unplaced(&error));
        }
    }
}

/// Gives `None` for a member that is not alive.
pub(super) fn with_life<T>(spell: Spell<'_>, number: usize, work: impl FnOnce(&mut Life) -> T) -> Option<T> {
    let mut state = spell.stage.pool.lock();
    let mut life = state.board.slots[number].life.take()?;
    state.hands[spell.hand].calls_for = Caller::Member(number);
    drop(state);
    let outcome = work(&mut life);
    spell.stage.pool.lock().board.slots[number].life = Some(life);
    Some(outcome)
}

impl Director {
    /// The first checkpoint is written at once, so that a file that cannot be written stops the run before it starts.
    pub(super) fn start_chores(&mut self, spell: Spell<'_>) -> Result<(), Fault> {
        let stage = spell.stage;
        let fail = |error: Diagnostic| {
            stage.outlet.fail(&error);
            Fault
        };
        if let Some(checkpoints) = self.chores.checkpoints.clone() {
            let mut warned = vec![false; stage.cast.programs.len()];
            for (number, &program) in stage.dealt.iter().enumerate() {
                if let Some(program) = program.filter(|&program| !warned[program]) {
                    warned[program] =
                        with_life(spell, number, |life| life.core.warn_of_forgetful_modules()).is_some();
                }
            }
            let (mind, outlet) = (self.mind(spell)?, Arc::clone(&stage.outlet));
            let start = |()| {
                checkpoints.start(Arc::clone(&stage.control), move |error| outlet.fail(&unplaced(&error)))
            };
            self.chores.scribe =
                Some(checkpoints.write(&mind).and_then(start).map_err(|error| fail(unplaced(&error)))?);
        }
        let watching = self.chores.edits.iter().try_for_each(|edits| edits.start(Arc::clone(&stage.control)));
        watching.map_err(|error| {
            fail(Diagnostic::error(Place::Nowhere, format!("cannot start a thread: {error}")))
        })
    }

    pub(super) fn do_chores(&mut self, spell: Spell<'_>) -> Result<(), Fault> {
        let (stage, chores) = (spell.stage, &mut self.chores);
        if !stage.control.is_called() || stage.control.is_stopping() {
            return Ok(());
        }
        if !stage.is_lockstep {
            let mut state = stage.pool.lock();
            if std::mem::take(&mut chores.is_pausing) && !state.board.is_paused {
                // Both are asked for again.
                chores.patience *= 2;
                _ = (stage.control.take(Chore::Checkpoint), stage.control.take(Chore::Edit));
                return Ok(());
            }
            state.board.is_paused = true;
            if state.board.running > 0 {
                (chores.is_pausing, state.is_called) = (true, true);
                state.pause_until = Some(Instant::now() + chores.patience);
                return Ok(());
            }
            state.pause_until = None;
            drop(state);
            self.see_off(spell)?;
        }
        if stage.control.take(Chore::Edit) {
            (0..self.chores.edits.len()).for_each(|program| self.take_edit(spell, program));
        }
        if stage.control.take(Chore::Checkpoint) && self.has_changed(stage) {
            let mind = self.mind(spell)?;
            self.chores.scribe.iter().for_each(|scribe| scribe.hand(mind.clone()));
        }
        stage.pool.lock().board.is_paused = false;
        Ok(())
    }

    /// At rest nothing changes, unless a timer is running down.
    fn has_changed(&mut self, stage: &Stage) -> bool {
        let state = stage.pool.lock();
        let jobs = state.hands.iter().map(|hand| hand.turns).sum::<u64>() + self.rounds.clock.rounds;
        self.chores.saved_at.replace(jobs) != Some(jobs) || state.board.next_alarm().is_some()
    }

    pub(super) fn take_last_mind(&mut self, spell: Spell<'_>) -> Result<(), Fault> {
        if self.chores.scribe.take().map(Scribe::finish).is_some() && self.phase == Phase::Running {
            self.chores.last_mind = Some(self.mind(spell)?);
        }
        Ok(())
    }

    fn mind(&mut self, spell: Spell<'_>) -> Result<Vec<u8>, Fault> {
        let stage = spell.stage;
        for (number, standing) in self.register.standings.iter_mut().enumerate() {
            let mind = with_life(spell, number, |life| life.mind(stage)).transpose()?;
            let state = stage.pool.lock();
            let slot = &state.board.slots[number];
            standing.restarts = slot.restarts;
            if let Some(mind) = mind.flatten() {
                (standing.mind, standing.is_due) = (Some(mind), !matches!(slot.status, Status::Parked(_)));
            }
        }
        let mut commons = Vec::new();
        self.for_each_steward(spell, |steward| {
            steward.save().map(|it| commons.push((steward.type_name().into(), it)))
        })?;
        let (seed, picking, is_lockstep) =
            (stage.options.run.seed, stage.options.run.picking, stage.is_lockstep);
        let clock = if is_lockstep {
            self.rounds.clock
        } else {
            Clock { base: stage.control.clock(), ..Clock::default() }
        };
        Ok(TeamMind { seed, picking, is_lockstep, clock, commons, members: self.register.members(stage) }
            .to_bytes())
    }

    /// Whatever is wrong with the edit, the run goes on.
    fn take_edit(&mut self, spell: Spell<'_>, program: usize) {
        let (stage, edits) = (spell.stage, &self.chores.edits[program]);
        if !edits.are_pending() {
            return;
        }
        spell.call_for(Caller::Nobody);
        let old = Arc::clone(&lock(&stage.programs)[program]);
        let next = edits.load(&old, &stage.control.console);
        self.hand_out(spell, program, next);
    }

    /// Has `next` take over from a program, unless it did not load. Returns whether it did.
    pub(super) fn hand_out(&mut self, spell: Spell<'_>, program: usize, next: Option<Arc<Loaded>>) -> bool {
        let stage = spell.stage;
        let old = Arc::clone(&lock(&stage.programs)[program]);
        let next = next.filter(|next| self.can_serve(stage, next));
        let (mut taken, mut left) = (0, 0);
        for number in (0..stage.dealt.len()).filter(|&number| stage.dealt[number] == Some(program)) {
            // Where the first cannot take it, the others would only say so again.
            let Some(next) = next.as_ref().filter(|_| taken > 0 || left == 0) else { break };
            stage.desks[number].hold(false);
            let outcome = with_life(spell, number, |life| {
                life.take_over(next)?;
                if taken == 0 {
                    life.core.warn_of_idle_edits(&old);
                }
                Ok(())
            });
            stage.desks[number].hold(stage.is_lockstep);
            taken += usize::from(matches!(outcome, Some(Ok(()))));
            left += usize::from(matches!(outcome, Some(Err(Fault))));
            stage.pool.lock().board.wake(number);
        }
        let path = old.source.files().next().map(|file| file.path.display().to_string()).unwrap_or_default();
        let next = next.filter(|_| taken > 0 || left == 0);
        let has_taken_over = next.is_some();
        self.register.remark(&match next {
            None => format!("the old `{path}` runs on"),
            Some(next) => {
                lock(&stage.programs)[program] = next;
                format!("the edited `{path}` takes over in {taken} of {} agents", taken + left)
            }
        });
        has_taken_over
    }

    /// A commons is opened for those that have its type at the start.
    fn can_serve(&self, stage: &Stage, next: &Loaded) -> bool {
        let is_open = |type_name: &str| self.stewards.iter().any(|steward| steward.type_name() == type_name);
        let mut shared =
            next.program.modules.iter().filter(|module| module.configuration.module().has_commons());
        let Some(module) = shared.find(|module| !is_open(&module.type_name)) else { return true };
        let message = format!("a team cannot take on `{}` in mid-run", module.type_name);
        stage
            .control
            .console
            .report(&next.source, &Diagnostic::error(module.span, message).with_help("start it again"));
        false
    }
}
