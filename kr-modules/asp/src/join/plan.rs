//! Orders a conjunction so that each goal finds bound what it needs, and few solutions are tried.

use super::known::{Known, Slots, Solution, Solving};
use super::{Atom, Goal};
use crate::relation::Key;
use crate::symbol::{Predicate, Symbol};
use crate::term::{Comparison, Sign, Term};

#[derive(Debug)]
pub enum Pattern {
    Any,
    Bind(usize),
    Equal(Term),
    Function(Box<(Predicate, Box<[Pattern]>)>),
}

#[derive(Debug)]
pub struct Lookup {
    /// Its place in the conjunction as written.
    pub goal: usize,
    pub sign: Sign,
    pub source: usize,
    /// Where it is ground, the terms are the atom's arguments.
    pub key: Key,
    /// All arguments are known, so it needs no index.
    pub is_ground: bool,
    pub(super) patterns: Box<[Pattern]>,
}

#[derive(Debug)]
pub enum Action {
    Lookup(Lookup),
    Compare(Term, Comparison, Term),
    /// Matches the value of the term, or each number of an interval.
    Unify(Pattern, Term),
    /// Matches each number that, times the factor, gives the value of the term.
    Divide(Pattern, Term, i32),
}

#[derive(Debug)]
pub struct Step {
    pub(super) action: Action,
    /// The variables that it binds.
    pub binds: Slots,
}

#[derive(Debug)]
pub struct Plan {
    /// Matches the row that the join starts from, if any.
    pub(super) seed: Box<[Pattern]>,
    pub steps: Box<[Step]>,
    pub(super) variables: usize,
}

impl Plan {
    /// `None` where a variable is unsafe. `seed` is matched first, and stands for the goal `skipped`.
    /// `size` tells the number of rows of a source.
    pub fn new(
        goals: &[Goal],
        variables: usize,
        (seed, skipped): (&[Term], Option<usize>),
        solving: Solving,
        size: impl Fn(usize) -> usize,
    ) -> Option<Plan> {
        let mut known = Known::new(solving);
        let seed = patterns(seed, &mut known);
        let mut waiting: Vec<usize> = (0..goals.len()).filter(|&goal| Some(goal) != skipped).collect();
        let mut steps = Vec::with_capacity(waiting.len());
        while !waiting.is_empty() {
            let mut best: Option<(f32, usize, Slots)> = None;
            for (place, &goal) in waiting.iter().enumerate() {
                let Some(binds) = known.binds(&goals[goal]) else { continue };
                let cost = match &goals[goal] {
                    _ if binds.is_empty() => 0.0,
                    Goal::Atom(_, atom) => {
                        let is_early = waiting.iter().any(|&other| computes(&goals[other], &binds, &known));
                        matches(atom, &known, size(atom.source)) * if is_early { 1e6 } else { 1.0 }
                    }
                    Goal::Comparison(left, _, right) => solutions(&known.solve(left, right)?),
                };
                if best.as_ref().is_none_or(|(least, ..)| cost < *least) {
                    best = Some((cost, place, binds));
                }
                if cost == 0.0 {
                    break;
                }
            }
            let (_, place, binds) = best?;
            let goal = waiting.remove(place);
            steps.push(Step { action: action(&goals[goal], goal, &mut known)?, binds });
        }
        Some(Plan { seed, steps: steps.into(), variables })
    }

    pub fn lookups(&self) -> impl Iterator<Item = &Lookup> {
        self.steps.iter().filter_map(Step::lookup)
    }
}

impl Step {
    pub fn lookup(&self) -> Option<&Lookup> {
        if let Action::Lookup(lookup) = &self.action { Some(lookup) } else { None }
    }
}

/// A guess at how many rows match. A variable narrows them down more than a constant does.
fn matches(atom: &Atom, known: &Known, size: usize) -> f32 {
    fn openness(term: &Term, known: &Known) -> f32 {
        match term {
            _ if known.has_value(term) => {
                if term.any(&|part| matches!(part, Term::Variable(_) | Term::Input(_))) { 0.0 } else { 0.5 }
            }
            Term::Function(function) => mean(&function.arguments, known),
            _ => 1.0,
        }
    }
    fn mean(terms: &[Term], known: &Known) -> f32 {
        terms.iter().map(|term| openness(term, known)).sum::<f32>() / terms.len() as f32
    }
    // A key of few values is rare, so a relation that is joined by one counts for much less than its size.
    let openness = mean(&atom.arguments, known);
    (size as f32 + 2.0).powf(openness * openness)
}

fn solutions(solution: &Solution<'_>) -> f32 {
    match solution.value.parts() {
        _ if solution.factor != 1 => (1u32 << solution.factor.trailing_zeros()) as f32,
        _ if !solution.value.is_plural() => 0.0,
        [Term::Value(Symbol::Number(low)), Term::Value(Symbol::Number(high))] => {
            (*high as f32 - *low as f32 + 1.0).max(1.0)
        }
        _ => 1e5,
    }
}

/// Whether the goal will compute one of these variables, and could not be solved the other way round.
fn computes(goal: &Goal, slots: &[usize], known: &Known) -> bool {
    let Goal::Comparison(Term::Variable(slot), Comparison::Equal, term) = goal else { return false };
    slots.contains(slot)
        && matches!(term, Term::Unary(_) | Term::Binary(_))
        && term.any(
            &|part| matches!(part, Term::Variable(other) if !known.has(*other) && !slots.contains(other)),
        )
        && known.invert(term, Term::Variable(*slot)).is_none()
}

fn action(goal: &Goal, place: usize, known: &mut Known) -> Option<Action> {
    Some(match goal {
        Goal::Atom(sign, atom) => {
            let key = Key::new(&atom.arguments, &|term| known.has_value(term));
            let is_ground = atom.arguments.iter().all(|argument| known.has_value(argument));
            let patterns = if is_ground { Box::default() } else { patterns(&atom.arguments, known) };
            Action::Lookup(Lookup { goal: place, sign: *sign, source: atom.source, key, is_ground, patterns })
        }
        Goal::Comparison(left, comparison, right) if known.has_value(left) && known.has_value(right) => {
            Action::Compare(left.clone(), *comparison, right.clone())
        }
        Goal::Comparison(left, _, right) => match known.solve(left, right)? {
            Solution { pattern: term, value, factor: 1 } => Action::Unify(pattern(term, known), value),
            Solution { pattern: term, value, factor } => Action::Divide(pattern(term, known), value, factor),
        },
    })
}

fn patterns(terms: &[Term], known: &mut Known) -> Box<[Pattern]> {
    terms.iter().map(|term| pattern(term, known)).collect()
}

fn pattern(term: &Term, known: &mut Known) -> Pattern {
    match term {
        Term::Anonymous => Pattern::Any,
        Term::Variable(slot) if !known.has(*slot) => {
            known.learn(*slot);
            Pattern::Bind(*slot)
        }
        Term::Function(function) => {
            Pattern::Function(Box::new((function.predicate.clone(), patterns(&function.arguments, known))))
        }
        _ => Pattern::Equal(term.clone()),
    }
}
