//! Which variables are bound at a point of a conjunction, and what can be done with them.

use smallvec::SmallVec;

use super::Goal;
use crate::arithmetic::{Binary, Unary};
use crate::symbol::Symbol;
use crate::term::{Comparison, Sign, Term};

/// How far an equation such as `Y = 2*X+1` may be solved for `X`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Solving {
    Never,
    /// Through sums and signs, which have one solution.
    Sums,
    /// Through products with a number too, for all the solutions that wrapping gives.
    Products,
}

pub type Slots = SmallVec<[usize; 4]>;

/// An equation, turned so that its unknowns are on one side.
pub struct Solution<'a> {
    pub pattern: &'a Term,
    /// The value of `factor * pattern`, or an interval.
    pub value: Term,
    pub factor: i32,
}

#[derive(Clone)]
pub struct Known {
    slots: Vec<bool>,
    solving: Solving,
}

impl Known {
    /// A product with a number that ends in more zero bits has too many solutions to try.
    const MOST_ZERO_BITS: u32 = 12;

    pub fn new(solving: Solving) -> Known {
        Known { slots: Vec::new(), solving }
    }

    pub fn has(&self, slot: usize) -> bool {
        self.slots.get(slot) == Some(&true)
    }

    pub fn learn(&mut self, slot: usize) {
        if self.slots.len() <= slot {
            self.slots.resize(slot + 1, false);
        }
        self.slots[slot] = true;
    }

    fn is_closed(&self, term: &Term, bound_too: &[usize]) -> bool {
        !term.any(&|part| match part {
            Term::Variable(slot) => !self.has(*slot) && !bound_too.contains(slot),
            other => other.is_anonymous() || other.is_plural(),
        })
    }

    pub fn has_value(&self, term: &Term) -> bool {
        self.is_closed(term, &[])
    }

    /// Whether matching from left to right works. Notes what that binds.
    fn can_match(&self, term: &Term, binds: &mut Slots) -> bool {
        match term {
            Term::Anonymous => true,
            Term::Variable(slot) => {
                if !self.has(*slot) && !binds.contains(slot) {
                    binds.push(*slot);
                }
                true
            }
            Term::Function(function) => {
                !function.hides_anonymous()
                    && function.arguments.iter().all(|part| self.can_match(part, binds))
            }
            _ => self.is_closed(term, binds),
        }
    }

    /// The variables that the goal binds, if it can come next.
    pub fn binds(&self, goal: &Goal) -> Option<Slots> {
        let mut binds = Slots::new();
        let is_ready = match goal {
            Goal::Atom(sign, atom) => {
                atom.arguments.iter().all(|argument| self.can_match(argument, &mut binds))
                    && (*sign == Sign::Plain || binds.is_empty())
            }
            Goal::Comparison(left, _, right) if self.has_value(left) && self.has_value(right) => true,
            Goal::Comparison(left, Comparison::Equal, right) => {
                self.can_match(self.solve(left, right)?.pattern, &mut binds)
            }
            Goal::Comparison(..) => false,
        };
        is_ready.then_some(binds)
    }

    pub fn solve<'a>(&self, left: &'a Term, right: &'a Term) -> Option<Solution<'a>> {
        [(left, right), (right, left)].into_iter().find_map(|(pattern, value)| match value {
            Term::Interval(interval) => (interval.operands.iter().all(|end| self.has_value(end))
                && self.can_match(pattern, &mut Slots::new()))
            .then(|| Solution { pattern, value: value.clone(), factor: 1 }),
            _ => self.has_value(value).then(|| self.invert(pattern, value.clone())).flatten(),
        })
    }

    /// Solves `term = value`.
    pub fn invert<'a>(&self, term: &'a Term, value: Term) -> Option<Solution<'a>> {
        if self.can_match(term, &mut Slots::new()) {
            return Some(Solution { pattern: term, value, factor: 1 });
        }
        match term {
            _ if self.solving == Solving::Never => None,
            Term::Unary(unary) if unary.operator != Unary::Absolute => {
                self.invert(&unary.operands[0], Term::unary(unary.operator, value))
            }
            Term::Binary(binary) => {
                let [left, right] = &binary.operands;
                let seeks_left = self.has_value(right);
                let (sought, given) = if seeks_left { (left, right) } else { (right, left) };
                let given = self.has_value(given).then(|| given.clone())?;
                let value = match (binary.operator, &given) {
                    (Binary::Add, _) => Term::binary(value, Binary::Subtract, given),
                    (Binary::Subtract, _) if seeks_left => Term::binary(value, Binary::Add, given),
                    (Binary::Subtract, _) => Term::binary(given, Binary::Subtract, value),
                    (Binary::Multiply, &Term::Value(Symbol::Number(factor))) => {
                        let is_solvable = self.solving == Solving::Products
                            && matches!(sought, Term::Variable(_))
                            && factor.trailing_zeros() <= Known::MOST_ZERO_BITS
                            && factor != 1;
                        return is_solvable.then_some(Solution { pattern: sought, value, factor });
                    }
                    _ => return None,
                };
                self.invert(sought, value)
            }
            _ => None,
        }
    }

    /// Learns what the goals bind, and tells for each whether it can be reached.
    pub fn close(&mut self, goals: &[Goal]) -> Vec<bool> {
        let mut reached = vec![false; goals.len()];
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (goal, reached) in goals.iter().zip(&mut reached).filter(|(_, reached)| !**reached) {
                let Some(binds) = self.binds(goal) else { continue };
                *reached = true;
                has_grown |= !binds.is_empty();
                binds.into_iter().for_each(|slot| self.learn(slot));
            }
        }
        reached
    }
}
