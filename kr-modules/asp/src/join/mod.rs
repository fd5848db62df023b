//! Joins, for rules and queries alike: `plan` orders a conjunction, and `run` finds its solutions.

mod frame;
mod known;
mod plan;
mod run;

pub use self::frame::Surroundings;
pub use self::known::{Known, Solving};
pub use self::plan::{Lookup, Plan};
pub use self::run::{Join, Link, Sight};
use crate::term::{Comparison, Sign, Term};

/// Planning takes quadratic time, so longer conjunctions are left to clingo.
pub const MOST_GOALS: usize = 128;

#[derive(Clone, Debug)]
pub struct Atom {
    /// Which relation it is about, in a list that the conjunction's owner keeps.
    pub source: usize,
    pub arguments: Box<[Term]>,
}

/// One part of a conjunction.
#[derive(Clone, Debug)]
pub enum Goal {
    Atom(Sign, Atom),
    Comparison(Term, Comparison, Term),
}

impl Goal {
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let (arguments, sides) = match self {
            Goal::Atom(_, atom) => (&atom.arguments[..], None),
            Goal::Comparison(left, _, right) => (&[][..], Some([left, right])),
        };
        arguments.iter().chain(sides.into_iter().flatten())
    }

    pub fn atom(&self) -> Option<(Sign, &Atom)> {
        if let Goal::Atom(sign, atom) = self { Some((*sign, atom)) } else { None }
    }
}
