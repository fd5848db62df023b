//! Picks that are dictated, not drawn: to follow one way through a step, or each way in turn.

use std::ops::Range;

use super::answers::Rows;
use super::candidates::Order;
use super::reach::Goal;
use super::{Modules, Outcome, Step, Stepper};
use crate::program::{Arm, Index, Mst};

/// The picks of one step. Each is an index among the options, in written order, at a place that has several.
/// Past its end, a step takes the first option and the script grows.
#[derive(Clone, Debug, Default)]
pub struct Script {
    /// Each with the number of options, once a step has met it.
    picks: Vec<(u32, u32)>,
    next: usize,
    taken: Vec<(u32, u32)>,
    /// The places that the last step passed, those with one option or none too.
    forks: Vec<Fork>,
    next_fork: usize,
    /// How many of them the next step is known to pass again, so that their guards need not be asked.
    known_forks: usize,
    options: Vec<u32>,
}

#[derive(Clone, Debug)]
struct Fork {
    /// Its part of [`Script::options`].
    options: Range<usize>,
    /// How many picks were made before it.
    picks: usize,
}

impl Script {
    pub fn new(picks: impl IntoIterator<Item = u32>) -> Script {
        Script { picks: picks.into_iter().map(|pick| (pick, 0)).collect(), ..Script::default() }
    }

    pub fn picks(&self) -> impl ExactSizeIterator<Item = u32> {
        self.picks.iter().map(|&(pick, _)| pick)
    }

    /// The choices that the last step passed, each by its number and with the alternative that it took.
    pub fn taken(&self) -> &[(u32, u32)] {
        &self.taken
    }

    /// After a step, moves on to the next way through it from the same state. If that was the last, it
    /// returns `false` and is empty again.
    pub fn advance(&mut self) -> bool {
        while let Some((pick, options)) = self.picks.pop() {
            if pick + 1 < options {
                self.picks.push((pick + 1, options));
                self.known_forks = self.forks.partition_point(|fork| fork.picks < self.picks.len());
                return true;
            }
        }
        self.known_forks = 0;
        false
    }

    /// Takes one of the next fork's options.
    fn pick(&mut self) -> Option<usize> {
        let options = &self.options[self.forks[self.next_fork].options.clone()];
        self.next_fork += 1;
        let count = options.len() as u32;
        if count < 2 {
            return options.first().map(|&only| only as usize);
        }
        if self.next == self.picks.len() {
            self.picks.push((0, count));
        }
        // A script for another program may ask for what is not there.
        let pick = self.picks[self.next].0.min(count - 1);
        self.picks[self.next] = (pick, count);
        self.next += 1;
        Some(options[pick as usize] as usize)
    }
}

impl Stepper {
    /// Lets `script` make the picks of the next step.
    pub fn follow(&mut self, script: &mut Script) {
        (script.next, script.next_fork) = (0, 0);
        script.forks.truncate(std::mem::take(&mut script.known_forks));
        script.options.truncate(script.forks.last().map_or(0, |fork| fork.options.end));
        script.taken.clear();
        self.script = Some(std::mem::take(script));
    }

    /// Gives the script back. Picks are drawn again.
    pub fn stop_following(&mut self, script: &mut Script) {
        *script = self.script.take().unwrap_or_default();
    }
}

impl<M: Modules> Step<'_, M> {
    fn script(&mut self) -> &mut Script {
        self.state.script.as_mut().expect("the step follows a script")
    }

    /// Picks one of the options that `gather` appends.
    fn pick(
        &mut self,
        gather: impl FnOnce(&mut Self, &mut Vec<u32>) -> Outcome<(), M>,
    ) -> Outcome<Option<usize>, M> {
        let script = self.script();
        if script.next_fork == script.forks.len() {
            let mut options = std::mem::take(&mut script.options);
            let start = options.len();
            let gathered = gather(self, &mut options);
            let script = self.script();
            script.options = options;
            gathered?;
            script.forks.push(Fork { options: start..script.options.len(), picks: script.next });
        }
        Ok(self.script().pick())
    }

    #[inline(never)]
    pub(super) fn choose_by_script(
        &mut self,
        number: usize,
        alternatives: &[Mst],
        index: &Index,
    ) -> Outcome<bool, M> {
        let index = if self.is_literal() { &None } else { index };
        let picked = self.pick(|step, options| {
            let look = |step: &mut Self, alternative: usize| {
                if step.is_literal() || step.reaches(&alternatives[alternative], Goal::Enabled)? {
                    options.push(alternative as u32);
                }
                Ok(None::<()>)
            };
            step.find(index, alternatives.len(), Order::Written, look).map(drop)
        })?;
        let Some(alternative) = picked else { return Ok(false) };
        self.script().taken.push((number as u32, alternative as u32));
        self.run(&alternatives[alternative])?;
        Ok(true)
    }

    #[inline(never)]
    pub(super) fn fire_by_script(&mut self, arm: &Arm, mut rows: Rows) -> Outcome<bool, M> {
        let picked = self.pick(|step, options| {
            for row in 0..rows.count {
                if step.is_literal()
                    || step.with_bound(rows.get(row), |step| step.reaches(&arm.then, Goal::Enabled))?
                {
                    options.push(row as u32);
                }
            }
            Ok(())
        })?;
        if let Some(row) = picked {
            self.with_answer(&mut rows, row, |step| step.run(&arm.then))?;
        }
        self.release(rows);
        Ok(picked.is_some())
    }
}
