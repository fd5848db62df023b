//! Running an mst.
//!
//! An mst that is not enabled changes nothing when it is run. So the default way of picking needs no
//! look ahead: it runs alternatives in random order until one turns out to be enabled.

use super::reach::Goal;
use super::{Event, Modules, Outcome, Picking, Step, Stop};
use crate::program::{Arm, Mst};

impl<M: Modules> Step<'_, M> {
    /// Returns `false` only if `mst` was not enabled. With literal picking, a pick counts as enabled
    /// wherever it leads.
    pub(super) fn run(&mut self, mst: &Mst) -> Outcome<bool, M> {
        match mst {
            Mst::Skip(span) => {
                self.modules.observe(Event::Skip(*span));
                Ok(true)
            }
            Mst::Exit { status, span } => {
                self.modules.observe(Event::Exit(*span));
                Err(Stop::Exit(*status))
            }
            Mst::Update(call) => {
                self.state.has_updated = true;
                self.modules.observe(Event::Updating { call, bindings: &self.state.bindings });
                self.modules.update(call, &self.state.bindings).map_err(Stop::Module)?;
                Ok(true)
            }
            Mst::Sequence(parts) => parts.iter().try_fold(false, |any, part| Ok(self.run(part)? || any)),
            Mst::Choice { number, alternatives } => self.choose(*number, alternatives),
            Mst::First(alternatives) => self.first(alternatives),
            Mst::When { arms, otherwise } => {
                for arm in arms {
                    if let Some(was_enabled) = self.fire(arm)? {
                        return Ok(was_enabled);
                    }
                }
                otherwise.as_ref().map_or(Ok(false), |otherwise| self.run(otherwise))
            }
        }
    }

    fn is_literal(&self) -> bool {
        self.state.picking == Picking::Literal
    }

    fn choose(&mut self, number: usize, alternatives: &[Mst]) -> Outcome<bool, M> {
        self.state.turns[number].begin_visit();
        while let Some(index) = self.state.turns[number].next(&mut self.state.random) {
            if self.run(&alternatives[index])? || self.is_literal() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn first(&mut self, alternatives: &[Mst]) -> Outcome<bool, M> {
        for alternative in alternatives {
            if self.is_literal() && !self.reaches(alternative, Goal::Enabled)? {
                continue;
            }
            if self.run(alternative)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `None` if the query has no answer.
    fn fire(&mut self, arm: &Arm) -> Outcome<Option<bool>, M> {
        let mut rows = self.rows(arm)?;
        let count = rows.count;
        let mut was_enabled = false;
        for row in 0..count {
            let left = count - row;
            if !arm.each && left > 1 {
                rows.swap(row, row + self.state.random.below(left as u64) as usize);
            }
            was_enabled |= self.with_answer(&mut rows, row, |step| step.run(&arm.then))? || self.is_literal();
            if was_enabled && !arm.each {
                break;
            }
        }
        self.release(rows);
        Ok((count > 0).then_some(was_enabled))
    }
}
