//! Rules out, at once, the guards of a choice whose first atom cannot be found.

use smallvec::SmallVec;

use crate::engine::Engine;
use crate::evaluate::Bindings;
use crate::limits::Limits;
use crate::query::{Form, Query};
use crate::reasoner::Reasoner;
use crate::relation::{Key, Path, Relation, RelationId, hash_at};
use crate::symbol::{Map, Name, Predicate, Set, Symbol, hash_all};
use crate::term::{Sign, Term};

/// The guards that start with an atom of one predicate.
#[derive(Default)]
struct Group {
    all: Vec<u32>,
    /// By where the atom has values, and the hash of those.
    by_values: Map<Vec<Path>, Map<u64, Vec<u32>>>,
}

#[derive(Default)]
pub struct Sieve {
    all: Vec<u32>,
    /// The guards that nothing is known about.
    others: Vec<u32>,
    groups: Map<Predicate, Group>,
    /// The identifiers that were taken to stand for themselves.
    identifiers: Set<Name>,
}

impl Sieve {
    /// `None` where it would rule out few.
    pub fn new<'a>(guards: impl Iterator<Item = Option<&'a Query>>) -> Option<Sieve> {
        let mut sieve = Sieve::default();
        for (index, guard) in (0..).zip(guards) {
            sieve.all.push(index);
            if guard.and_then(|guard| sieve.file(index, guard)).is_none() {
                sieve.others.push(index);
            }
        }
        (2 * sieve.others.len() < sieve.all.len()).then_some(sieve)
    }

    /// A guard is filed only if nothing in it can fail before its first atom is looked up. An input can.
    fn file(&mut self, index: u32, guard: &Query) -> Option<()> {
        let Form::Conjunction(conjunction) = &guard.form else { return None };
        let join = conjunction.join.as_ref().filter(|_| guard.inputs.is_empty())?;
        let lookup = join.plan.steps.first()?.lookup().filter(|lookup| lookup.sign == Sign::Plain)?;
        let Key { paths, terms } = &lookup.key;
        let (no_constants, mut parts) = (Map::default(), Vec::from_iter(terms));
        let bindings = Bindings::new(Limits::fixed(usize::MAX, usize::MAX), &no_constants, &[]);
        let values: Vec<Symbol> =
            terms.iter().map(|term| bindings.value(term).ok()).collect::<Option<_>>()?;
        while let Some(part) = parts.pop() {
            if let Term::Identifier(Symbol::Function(identifier)) = part {
                self.identifiers.insert(identifier.name.clone());
            }
            parts.extend(part.parts());
        }
        let group = self.groups.entry(join.predicates[lookup.source].clone()).or_default();
        group.all.push(index);
        group.by_values.entry(paths.clone()).or_default().entry(hash_all(&values)).or_default().push(index);
        Some(())
    }

    pub fn all(&self) -> &[u32] {
        &self.all
    }

    /// Keeps the guards that may have an answer. The reasoner is up to date.
    pub fn sift(&self, reasoner: &mut Reasoner, keep: &mut impl FnMut(&[u32])) {
        if reasoner.store.constants().values().keys().any(|name| self.identifiers.contains(name)) {
            return keep(&self.all);
        }
        keep(&self.others);
        let (engine, open) = (&mut reasoner.store.engine, reasoner.program.open());
        let mut visit = |id, group: &Group, engine: &mut Engine| {
            if open.contains(&id) && reasoner.program.grounding().is_none() {
                keep(&group.all);
            } else {
                group.sift(id, engine, keep);
            }
        };
        // Whichever are fewer are gone through: the predicates that may have atoms, or those of the guards.
        if engine.occupied().len() + open.len() < self.groups.len() {
            let settled = engine.occupied().iter().filter(|&id| !open.contains(id));
            let ids: SmallVec<[RelationId; 16]> = settled.chain(open).copied().collect();
            for id in ids {
                if let Some(group) = engine.predicate(id).and_then(|predicate| self.groups.get(predicate)) {
                    visit(id, group, engine);
                }
            }
        } else {
            for (predicate, group) in &self.groups {
                if let Some(id) = engine.find(predicate) {
                    visit(id, group, engine);
                }
            }
        }
    }
}

impl Group {
    /// The relation holds all atoms that are possible.
    fn sift(&self, id: RelationId, engine: &mut Engine, keep: &mut impl FnMut(&[u32])) {
        let relation = &mut engine.relations_and_join().0[id as usize];
        if relation.live().is_empty() {
            return;
        }
        for (paths, guards) in &self.by_values {
            if relation.live().len() <= guards.len().max(Relation::FEW) {
                let matching = relation
                    .live()
                    .iter()
                    .filter_map(|&row| guards.get_index_of(&hash_at(paths, relation.cells(row))?));
                let mut matching: SmallVec<[usize; 16]> = matching.collect();
                matching.sort_unstable();
                matching.dedup();
                matching.into_iter().for_each(|index| keep(&guards[index]));
            } else {
                let index = relation.index(paths);
                let present = guards
                    .iter()
                    .filter(|(hash, _)| relation.next(&mut relation.candidates(index, **hash)).is_some());
                present.for_each(|(_, guards)| keep(guards));
            }
        }
    }
}
