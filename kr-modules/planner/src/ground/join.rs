//! The order in which an action's parameters get their values, and the indexes that this needs.

use foldhash::HashMap;

use super::atoms::Atoms;
use crate::lists::hash;
use crate::model::{Action, Atom, Formula, Term};

/// A set of parameters, or of an atom's positions.
type Mask = u64;

/// An atom that a precondition needs.
#[derive(Clone, Copy)]
pub struct Need<'a> {
    pub atom: &'a Atom,
    /// It is written before the join's trigger, so it must be older. Each instance is then found once.
    pub is_older: bool,
}

#[derive(Clone, Copy)]
pub enum Test<'a> {
    Reached(Need<'a>),
    MayHold(&'a Formula),
}

pub enum Source<'a> {
    /// One turn that binds nothing.
    Start,
    /// The atom that has just been reached.
    Trigger(Need<'a>),
    Index(Need<'a>, usize),
    /// All that the parameter may be.
    Objects(usize),
}

pub struct Stage<'a> {
    pub source: Source<'a>,
    /// The positions of the source's atom that give a parameter its value.
    pub binding: Mask,
    /// Those that have all their values after this stage.
    pub tests: Vec<Test<'a>>,
}

pub struct Join<'a> {
    pub action: u32,
    pub stages: Vec<Stage<'a>>,
    /// From this stage on, none depends on another, and their only tests are that two objects differ.
    pub independent_from: usize,
}

/// The atoms of a predicate, by their arguments at some positions. It may offer others too.
pub struct Index {
    positions: Mask,
    atoms: HashMap<u32, Vec<u32>>,
}

pub struct Indexes {
    /// By predicate.
    pub of: Vec<Vec<Index>>,
}

impl Index {
    fn key(&self, arguments: impl Iterator<Item = u32>) -> u32 {
        hash(arguments.enumerate().filter(|(at, _)| self.positions >> at & 1 == 1).map(|(_, object)| object))
    }

    pub fn add(&mut self, number: u32, arguments: &[u32]) {
        self.atoms.entry(self.key(arguments.iter().copied())).or_default().push(number);
    }

    pub fn like(&self, atom: &Atom, bindings: &[u32]) -> &[u32] {
        self.atoms
            .get(&self.key(atom.terms.iter().map(|term| term.value(bindings))))
            .map_or(&[], Vec::as_slice)
    }
}

impl Indexes {
    fn on(&mut self, predicate: u32, positions: Mask) -> usize {
        let indexes = &mut self.of[predicate as usize];
        indexes.iter().position(|index| index.positions == positions).unwrap_or_else(|| {
            indexes.push(Index { positions, atoms: HashMap::default() });
            indexes.len() - 1
        })
    }
}

fn parameters_in(terms: &[Term], parameters: usize) -> Mask {
    terms.iter().fold(0, |mask, term| match *term {
        Term::Slot(slot) if slot < parameters => mask | 1 << slot,
        _ => mask,
    })
}

/// A precondition's conjuncts, each with the parameters in it.
pub struct Body<'a> {
    pub needs: Vec<(&'a Atom, Mask)>,
    others: Vec<(&'a Formula, Mask)>,
    parameters: usize,
}

impl<'a> Body<'a> {
    pub fn of(action: &'a Action, atoms: &Atoms<'_>) -> Body<'a> {
        let parameters = action.parameters.len();
        let (mut needs, mut others) = (Vec::new(), Vec::new());
        for conjunct in action.precondition.conjuncts() {
            let mut mask = 0;
            conjunct.walk(&mut |part| match part {
                Formula::Literal(_, atom) => mask |= parameters_in(&atom.terms, parameters),
                Formula::Equal(_, a, b) => mask |= parameters_in(&[*a, *b], parameters),
                _ => {}
            });
            match conjunct {
                Formula::Literal(true, atom) => needs.push((atom, mask)),
                Formula::Literal(false, atom) if atoms.is_fluent[atom.predicate as usize] => {}
                _ => others.push((conjunct, mask)),
            }
        }
        Body { needs, others, parameters }
    }

    /// Starts with the need at `trigger`, and goes on with whichever promises the fewest matches.
    pub fn join(
        &self,
        action: u32,
        trigger: Option<usize>,
        atoms: &Atoms<'_>,
        indexes: &mut Indexes,
    ) -> Join<'a> {
        let need = |(at, &(atom, mask))| (Need { atom, is_older: trigger.is_some_and(|it| at < it) }, mask);
        let mut needs: Vec<_> = self.needs.iter().enumerate().map(need).collect();
        let mut others = self.others.clone();
        let mut source = trigger.map_or(Source::Start, |at| Source::Trigger(needs.remove(at).0));
        let (mut join, mut bound) = (Join { action, stages: Vec::new(), independent_from: 1 }, 0);
        let mut bound_by_stage: Vec<Mask> = Vec::new();
        loop {
            let (before, mut binding, mut read) = (bound, 0, 0);
            match source {
                Source::Start => {}
                Source::Objects(parameter) => bound |= 1 << parameter,
                Source::Trigger(need) | Source::Index(need, _) => {
                    for (at, term) in need.atom.terms.iter().enumerate() {
                        let mask = parameters_in(&[*term], self.parameters);
                        binding |= Mask::from(mask & !bound != 0) << at;
                        read |= mask & bound;
                        bound |= mask;
                    }
                }
            }
            let reached = needs.extract_if(.., |(_, mask)| *mask & !bound == 0).map(|it| Test::Reached(it.0));
            let rest = others.extract_if(.., |(_, mask)| *mask & !bound == 0).map(|it| Test::MayHold(it.0));
            let tests: Vec<_> = reached.chain(rest).collect();
            bound_by_stage.push(bound & !before);
            let is_simple = tests.iter().all(|test| matches!(test, Test::MayHold(Formula::Equal(false, ..))));
            let latest_read = bound_by_stage.iter().rposition(|mask| mask & read != 0).unwrap_or(0);
            let depends_on = if is_simple { latest_read } else { join.stages.len() };
            join.independent_from = join.independent_from.max(depends_on + 1);
            join.stages.push(Stage { source, binding, tests });

            let promise = |(need, mask): &(Need<'_>, Mask)| {
                (mask & bound == 0, (mask & !bound).count_ones(), atoms.sizes[need.atom.predicate as usize])
            };
            source = if let Some(best) = (0..needs.len()).min_by_key(|&at| promise(&needs[at])) {
                let (need, _) = needs.remove(best);
                let is_given = |term: &Term| parameters_in(&[*term], self.parameters) & !bound == 0;
                let positions =
                    need.atom.terms.iter().rev().fold(0, |mask, it| mask << 1 | Mask::from(is_given(it)));
                Source::Index(need, indexes.on(need.atom.predicate, positions))
            } else if let Some(free) = (0..self.parameters).find(|parameter| bound >> parameter & 1 == 0) {
                Source::Objects(free)
            } else {
                return join;
            };
        }
    }
}
