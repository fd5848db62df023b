//! One layer's goal, its plan, and what it has learnt from failing.

use jazzyk_planner::model::{Formula, Model, Term};
use jazzyk_planner::{Ban, Change, Step};
use jazzyk_sdk::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The agent's goal.
    Goal,
    /// A goal that a stimulus has put before all else.
    Detour,
    /// The effects of the current step of the frame before it.
    Refinement,
}

/// How the work on a goal ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Achieved,
    Impossible,
    Aborted,
    OutOfTime,
    OutOfMemory,
    OutOfReplans,
    PlannerFailed,
}

impl Ending {
    /// In the order of their numbers in a snapshot.
    pub const ALL: [Ending; 7] = [
        Ending::Achieved,
        Ending::Impossible,
        Ending::Aborted,
        Ending::OutOfTime,
        Ending::OutOfMemory,
        Ending::OutOfReplans,
        Ending::PlannerFailed,
    ];

    pub fn value(self) -> Value {
        let gave_up = |why: &str| Value::term("gave_up", [Value::symbol(why)]);
        match self {
            Ending::Achieved => Value::symbol("achieved"),
            Ending::Impossible => Value::symbol("impossible"),
            Ending::Aborted => Value::symbol("aborted"),
            Ending::OutOfTime => gave_up("time"),
            Ending::OutOfMemory => gave_up("memory"),
            Ending::OutOfReplans => gave_up("replans"),
            Ending::PlannerFailed => gave_up("planner"),
        }
    }
}

pub struct Frame {
    pub purpose: Purpose,
    pub layer: usize,
    /// They may name the predicates of higher layers.
    pub goals: Vec<Formula>,
    pub plan: Option<Vec<Step>>,
    /// How many of its steps are done.
    pub taken: usize,
    /// The length of the shortest plan so far, and the searches begun since that one.
    pub shortest: Option<usize>,
    pub searches: u64,
    /// A step for each time that it failed for no known reason.
    pub failures: Vec<Step>,
    pub bans: Vec<Ban>,
    /// Something has been learnt since the first ban, so that the bans may be out of date.
    pub has_news: bool,
    /// A ban rests on this, and not on a proof.
    pub doubt: Option<Ending>,
}

impl Frame {
    pub fn new(purpose: Purpose, layer: usize, goals: Vec<Formula>) -> Frame {
        let (plan, taken, shortest, searches, failures, bans, has_news, doubt) = Default::default();
        Frame { purpose, layer, goals, plan, taken, shortest, searches, failures, bans, has_news, doubt }
    }

    /// The current step, and those after it.
    pub fn remaining(&self) -> &[Step] {
        self.plan.as_ref().and_then(|plan| plan.get(self.taken..)).unwrap_or_default()
    }

    /// In the words of its layer.
    pub fn lowered_goals(&self, model: &Model) -> Vec<Formula> {
        self.goals.iter().map(|goal| model.lowered(goal, &[], self.layer)).collect()
    }

    pub fn adopt(&mut self, plan: Vec<Step>) {
        if self.shortest.is_none_or(|shortest| plan.len() < shortest) {
            (self.shortest, self.searches) = (Some(plan.len()), 1);
        }
        (self.plan, self.taken) = (Some(plan), 0);
    }

    pub fn discard_plan(&mut self) {
        (self.plan, self.taken) = (None, 0);
    }

    pub fn ban(&mut self, ban: Ban) {
        self.has_news &= !self.bans.is_empty();
        self.bans.push(ban);
    }

    /// Returns whether that makes another search worthwhile.
    pub fn lift_old_bans(&mut self) -> bool {
        let is_worthwhile = self.has_news && !self.bans.is_empty();
        if is_worthwhile {
            (self.bans, self.failures, self.doubt) = Default::default();
        }
        is_worthwhile
    }

    /// The change that a goal of a refinement stands for.
    pub fn change(&self, goal: usize) -> Option<Change> {
        let Formula::Literal(truth, atom) = self.goals.get(goal)? else { return None };
        let object = |term: &Term| if let Term::Object(object) = *term { Some(object) } else { None };
        let arguments = atom.terms.iter().map(object).collect::<Option<_>>()?;
        Some(Change { truth: *truth, predicate: atom.predicate, arguments })
    }
}
