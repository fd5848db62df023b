//! Where an mst can lead, found without running it.

use super::{Modules, Outcome, Step};
use crate::program::Mst;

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
            Mst::Sequence(parts) | Mst::Choice { alternatives: parts, .. } => {
                for part in parts {
                    if self.reaches(part, goal)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            Mst::First(alternatives) => {
                for alternative in alternatives {
                    if self.reaches(alternative, Goal::Enabled)? {
                        return Ok(goal == Goal::Enabled || self.reaches(alternative, goal)?);
                    }
                }
                Ok(false)
            }
            Mst::When { arms, otherwise } => {
                for arm in arms {
                    let mut rows = self.rows(arm)?;
                    let (count, mut found) = (rows.count, false);
                    for row in 0..count {
                        found = found
                            || self.with_answer(&mut rows, row, |step| step.reaches(&arm.then, goal))?;
                    }
                    self.release(rows);
                    if count > 0 {
                        return Ok(found);
                    }
                }
                otherwise.as_ref().map_or(Ok(false), |otherwise| self.reaches(otherwise, goal))
            }
        }
    }
}
