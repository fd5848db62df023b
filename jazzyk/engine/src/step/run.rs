//! Running an mst.
//!
//! An mst that is not enabled changes nothing when it is run. So the default way of picking needs no
//! look ahead: it runs alternatives in random order until one turns out to be enabled.

use super::candidates::Order;
use super::fairness::Waiter;
use super::reach::Goal;
use super::{Event, Modules, Outcome, Picking, Step, Stop};
use crate::program::{Arm, Call, Form, Index, Mst, Query};

impl<M: Modules> Step<'_, M> {
    /// Returns `false` only if `mst` was not enabled. With literal picking, a pick counts as enabled
    /// wherever it leads.
    #[inline]
    pub(super) fn run(&mut self, mst: &Mst) -> Outcome<bool, M> {
        if !self.state.probes.is_empty() {
            self.probe(mst);
        }
        match mst {
            Mst::Skip(span) => {
                self.modules.observe(Event::Skip(*span));
                Ok(true)
            }
            Mst::Exit { status, span } => {
                self.modules.observe(Event::Exit(*span));
                Err(Stop::Exit(*status))
            }
            Mst::Update(call) => self.update(call),
            Mst::Sequence(parts) => self.sequence(parts),
            Mst::Choice { number, alternatives, index } => self.choose(*number, alternatives, index),
            Mst::First { alternatives, index } => self.first(alternatives, index),
            Mst::When { arms, otherwise, index } => self.when(arms, otherwise.as_deref(), index),
        }
    }

    // Each kind has a function of its own, so that a small one does not pay for the frame of a large one.
    #[inline(never)]
    fn update(&mut self, call: &Call) -> Outcome<bool, M> {
        self.state.has_updated = true;
        self.state.memory.forget(call.module);
        self.modules.observe(Event::Updating { call, bindings: &self.state.bindings });
        self.modules.update(call, &self.state.bindings).map_err(Stop::Module)?;
        Ok(true)
    }

    #[inline(never)]
    fn sequence(&mut self, parts: &[Mst]) -> Outcome<bool, M> {
        parts.iter().try_fold(false, |any, part| Ok(self.run(part)? || any))
    }

    #[inline(never)]
    fn first(&mut self, alternatives: &[Mst], index: &Index) -> Outcome<bool, M> {
        let taken = self.find(index, alternatives.len(), Order::Written, |step, alternative| {
            let alternative = &alternatives[alternative];
            let is_out = step.is_literal() && !step.reaches(alternative, Goal::Enabled)?;
            Ok((!is_out && step.run(alternative)?).then_some(()))
        })?;
        Ok(taken.is_some())
    }

    #[inline(never)]
    fn when(&mut self, arms: &[Arm], otherwise: Option<&Mst>, index: &Index) -> Outcome<bool, M> {
        let fired = match arms {
            [arm] => self.fire(arm)?,
            _ => self.find(index, arms.len(), Order::Written, |step, arm| step.fire(&arms[arm]))?,
        };
        match (fired, otherwise) {
            (Some(was_enabled), _) => Ok(was_enabled),
            (None, Some(otherwise)) => self.run(otherwise),
            (None, None) => Ok(false),
        }
    }

    pub(super) fn is_literal(&self) -> bool {
        self.state.picking == Picking::Literal
    }

    #[inline(never)]
    fn choose(&mut self, number: usize, alternatives: &[Mst], index: &Index) -> Outcome<bool, M> {
        if self.state.script.is_some() {
            return self.choose_by_script(number, alternatives, index);
        }
        let take = |step: &mut Self, alternative: usize| {
            let outcome =
                step.run(&alternatives[alternative]).map(|was_enabled| was_enabled || step.is_literal());
            if !matches!(outcome, Ok(false)) {
                step.state.turns[number].end_wait(alternative);
            }
            outcome
        };
        let order = Order::Shuffled(self.state.random.bits());
        if let Some(Waiter { alternative, is_overdue }) = self.state.turns[number].visit() {
            let is_enabled = if self.is_literal() {
                Ok(true)
            } else {
                self.reaches(&alternatives[alternative], Goal::Enabled)
            };
            if !matches!(is_enabled, Ok(true)) {
                self.state.turns[number].end_wait(alternative);
            }
            if is_enabled? && is_overdue {
                return take(self, alternative);
            }
        }
        let index = if self.is_literal() { &None } else { index };
        let taken = self.find(index, alternatives.len(), order, |step, alternative| {
            Ok(take(step, alternative)?.then_some(()))
        })?;
        Ok(taken.is_some())
    }

    /// `None` if the query has no answer.
    #[inline]
    fn fire(&mut self, arm: &Arm) -> Outcome<Option<bool>, M> {
        match &arm.query {
            Query { width: 0, form: Form::Call(call) } if !arm.each => {
                if self.ask(call, 1, &mut Vec::new()).map_err(Stop::Module)? == 0 {
                    return Ok(None);
                }
                Ok(Some(self.run(&arm.then)? || self.is_literal()))
            }
            _ => self.fire_with_answers(arm),
        }
    }

    #[inline(never)]
    fn fire_with_answers(&mut self, arm: &Arm) -> Outcome<Option<bool>, M> {
        let mut rows = self.rows(arm)?;
        let count = rows.count;
        if self.state.script.is_some() && !arm.each && count > 1 {
            return self.fire_by_script(arm, rows).map(Some);
        }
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
