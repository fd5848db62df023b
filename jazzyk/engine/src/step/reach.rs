//! Where an mst can lead, found without running it.

use super::candidates::Order;
use super::{Modules, Outcome, Step};
use crate::program::{Arm, Index, Mst};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    /// An update, an `exit` or a written `skip`.
    Enabled,
    /// An update or an `exit`.
    Acts,
}

impl<M: Modules> Step<'_, M> {
    /// Up to the first update the state stays as it is, so every part of a sequence is judged in it.
    pub(super) fn reaches(&mut self, mst: &Mst, goal: Goal) -> Outcome<bool, M> {
        match mst {
            Mst::Skip(_) => Ok(goal == Goal::Enabled),
            Mst::Exit { .. } | Mst::Update(_) => Ok(true),
            Mst::Sequence(parts) => self.any_reaches(parts, &None, goal),
            Mst::Choice { alternatives, index, .. } => self.any_reaches(alternatives, index, goal),
            Mst::First { alternatives, index } => {
                match self.first_to_reach(alternatives, index, Goal::Enabled)? {
                    Some(first) => Ok(goal == Goal::Enabled || self.reaches(first, goal)?),
                    None => Ok(false),
                }
            }
            Mst::When { arms, otherwise, index } => {
                let found = self.find(index, arms.len(), Order::Written, |step, arm| {
                    step.arm_reaches(&arms[arm], goal)
                })?;
                match (found, otherwise) {
                    (Some(found), _) => Ok(found),
                    (None, Some(otherwise)) => self.reaches(otherwise, goal),
                    (None, None) => Ok(false),
                }
            }
        }
    }

    fn any_reaches(&mut self, parts: &[Mst], index: &Index, goal: Goal) -> Outcome<bool, M> {
        Ok(self.first_to_reach(parts, index, goal)?.is_some())
    }

    fn first_to_reach<'p>(
        &mut self,
        parts: &'p [Mst],
        index: &Index,
        goal: Goal,
    ) -> Outcome<Option<&'p Mst>, M> {
        self.find(index, parts.len(), Order::Written, |step, part| {
            Ok(step.reaches(&parts[part], goal)?.then_some(&parts[part]))
        })
    }

    /// `None` if the query has no answer.
    fn arm_reaches(&mut self, arm: &Arm, goal: Goal) -> Outcome<Option<bool>, M> {
        let mut rows = self.rows(arm)?;
        let (count, mut found) = (rows.count, false);
        for row in 0..count {
            found = found || self.with_answer(&mut rows, row, |step| step.reaches(&arm.then, goal))?;
        }
        self.release(rows);
        Ok((count > 0).then_some(found))
    }
}
