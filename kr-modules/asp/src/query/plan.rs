//! Orders a conjunction so that each literal finds bound what it needs.

use crate::relation::Key;
use crate::term::{Comparison, Compound, Literal, Sign, Term};

/// Planning takes quadratic time and the join recurses, so longer conjunctions are left to clingo.
const MOST_LITERALS: usize = 64;

#[derive(Debug)]
pub struct Lookup {
    pub sign: Sign,
    pub atom: Compound,
    pub key: Key,
    /// All arguments are known, so it needs no index.
    pub is_ground: bool,
}

#[derive(Debug)]
pub enum Action {
    Lookup(Lookup),
    Compare(Term, Comparison, Term),
    /// Matches the value of the second term, or each number of an interval, against the first.
    Unify(Term, Term),
}

#[derive(Debug)]
pub struct Step {
    pub action: Action,
    /// The variables that it binds.
    pub binds: Vec<usize>,
}

#[derive(Debug)]
pub struct Plan {
    pub steps: Vec<Step>,
    pub variables: usize,
}

impl Plan {
    /// `None` where a variable is unsafe, or it takes clingo to bind it, as in `p(X+1)`.
    pub fn new(body: &[Literal], variables: usize) -> Option<Plan> {
        (body.len() <= MOST_LITERALS).then_some(())?;
        let mut known = Known(vec![false; variables]);
        let mut waiting: Vec<&Literal> = body.iter().collect();
        let mut steps = Vec::with_capacity(body.len());
        while !waiting.is_empty() {
            let ready =
                waiting.iter().enumerate().filter_map(|(index, literal)| Some((index, known.step(literal)?)));
            let (index, step) = ready.min_by_key(|(_, step)| step.cost())?;
            waiting.remove(index);
            step.binds.iter().for_each(|&slot| known.0[slot] = true);
            steps.push(step);
        }
        known.0.iter().all(|&is_known| is_known).then_some(Plan { steps, variables })
    }

    pub fn lookups(&self) -> impl Iterator<Item = &Lookup> {
        self.steps.iter().filter_map(Step::lookup)
    }
}

impl Step {
    pub fn lookup(&self) -> Option<&Lookup> {
        if let Action::Lookup(lookup) = &self.action { Some(lookup) } else { None }
    }

    /// Tests come first, and of equals the one written first.
    fn cost(&self) -> u8 {
        match &self.action {
            _ if self.binds.is_empty() => 0,
            Action::Lookup(lookup) if lookup.key.terms.iter().any(|term| term.any(&is_variable)) => 1,
            Action::Lookup(lookup) if !lookup.key.paths.is_empty() => 2,
            Action::Lookup(_) => 3,
            Action::Unify(_, Term::Interval(_)) => 4,
            _ => 0,
        }
    }
}

fn is_variable(term: &Term) -> bool {
    matches!(term, Term::Variable(_) | Term::Input(_))
}

/// Which variables are bound.
struct Known(Vec<bool>);

impl Known {
    fn is_closed(&self, term: &Term, bound_too: &[usize]) -> bool {
        !term.any(&|part| match part {
            Term::Variable(slot) => !self.0[*slot] && !bound_too.contains(slot),
            other => other.is_anonymous(),
        })
    }

    fn has_value(&self, term: &Term) -> bool {
        self.is_closed(term, &[]) && !term.any(&Term::is_plural)
    }

    /// Whether matching from left to right works. Notes what that binds.
    fn can_match(&self, term: &Term, binds: &mut Vec<usize>) -> bool {
        match term {
            Term::Anonymous => true,
            Term::Variable(slot) => {
                if !self.0[*slot] && !binds.contains(slot) {
                    binds.push(*slot);
                }
                true
            }
            // clingo cannot always look past a minus for `_`.
            Term::Function(function) if function.predicate.negated && function.any(&Term::is_anonymous) => {
                false
            }
            Term::Function(function) => {
                function.arguments.iter().all(|argument| self.can_match(argument, binds))
            }
            _ => self.is_closed(term, binds) && !term.any(&Term::is_plural),
        }
    }

    fn step(&self, literal: &Literal) -> Option<Step> {
        let mut binds = Vec::new();
        let action = match literal {
            Literal::Atom(sign, atom) => {
                atom.arguments.iter().all(|argument| self.can_match(argument, &mut binds)).then_some(())?;
                // To clingo the `_` in `not -p(_)` is unsafe.
                let hides_anonymous = atom.predicate.negated && atom.any(&Term::is_anonymous);
                (*sign == Sign::Plain || (binds.is_empty() && !hides_anonymous)).then_some(())?;
                let key = Key::new(&atom.arguments, &|term| self.has_value(term));
                let is_ground = atom.arguments.iter().all(|argument| self.has_value(argument));
                Action::Lookup(Lookup { sign: *sign, atom: atom.clone(), key, is_ground })
            }
            Literal::Comparison(left, comparison, right) if self.has_value(left) && self.has_value(right) => {
                Action::Compare(left.clone(), *comparison, right.clone())
            }
            Literal::Comparison(left, Comparison::Equal, right) => {
                let (pattern, value) =
                    [(left, right), (right, left)].into_iter().find(|(pattern, value)| {
                        binds.clear();
                        self.is_closed(value, &[]) && is_simple(value) && self.can_match(pattern, &mut binds)
                    })?;
                Action::Unify(pattern.clone(), value.clone())
            }
            Literal::Comparison(..) => return None,
        };
        Some(Step { action, binds })
    }
}

/// One value or one interval. In richer pools and intervals, some values may be undefined and others not.
fn is_simple(term: &Term) -> bool {
    let parts =
        if let Term::Interval(interval) = term { &interval.operands[..] } else { std::slice::from_ref(term) };
    !parts.iter().any(|part| part.any(&Term::is_plural))
}
