//! What an exploration has shown, and its summary.

use std::collections::BTreeSet;
use std::fmt;

use jazzyk_syntax::Diagnostic;

use crate::cycles::Lasso;
use crate::explore::Space;
use crate::graph::Move;
use crate::{Claim, Progress};

/// Why an exploration ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Complete,
    /// A claim is refuted or a step fails, so it left the rest.
    Refuted,
    StateLimit,
    MemoryLimit,
    WayLimit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    /// Nothing calls for it, since its first query is never true.
    HoldsVacuously,
    Refuted,
    Undecided,
}

pub(crate) enum Counterexample {
    /// One in which a query is false.
    State(u32),
    Lasso(Lasso),
    /// Of this step, or else of `initialize`.
    Failure(Option<Move>),
}

/// It is shown as a verdict on each claim, and what is known of all runs.
pub struct Findings {
    pub stop: Stop,
    pub progress: Progress,
    pub verdicts: Vec<(Claim, Verdict)>,
    /// The modules' warnings, and the errors of a step that fails.
    pub messages: Vec<Diagnostic>,
    pub(crate) has_failed: bool,
    pub(crate) steps_to_rest: Option<usize>,
    pub(crate) exits: BTreeSet<u8>,
    /// To the first claim that is refuted, or else of a failure.
    pub(crate) counterexample: Option<(Option<Claim>, Counterexample)>,
    pub(crate) space: Space,
}

/// With commas between its thousands.
pub fn grouped(number: usize) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (claim, verdict) in &self.verdicts {
            match verdict {
                Verdict::Holds => writeln!(f, "holds: {claim}"),
                Verdict::HoldsVacuously => {
                    writeln!(f, "holds, but only as its first query is never true: {claim}")
                }
                Verdict::Refuted => writeln!(f, "refuted: {claim}"),
                Verdict::Undecided => writeln!(f, "undecided: {claim}"),
            }?;
        }
        let extent = match self.stop {
            Stop::Complete => "all explored",
            Stop::Refuted => "when the search stopped at a counterexample",
            Stop::StateLimit => "when the search reached the limit on states",
            Stop::MemoryLimit => "when the search reached the limit on memory",
            Stop::WayLimit => "when the search reached the limit on ways through one step",
        };
        writeln!(f, "states: {}, {extent}", grouped(self.progress.states))?;
        let or_unknown = |word| if self.stop == Stop::Complete { word } else { "none found" };
        writeln!(f, "errors: {}", if self.has_failed { "a run can fail" } else { or_unknown("none") })?;
        match self.steps_to_rest {
            Some(steps) => writeln!(f, "rest: possible, after {} at the soonest", counted(steps, "step")),
            None => writeln!(f, "rest: {}", or_unknown("never")),
        }?;
        let statuses: Vec<_> = self.exits.iter().map(u8::to_string).collect();
        if statuses.is_empty() {
            writeln!(f, "exit: {}", or_unknown("never"))
        } else {
            writeln!(f, "exit: possible, with status {}", statuses.join(" or "))
        }
    }
}
