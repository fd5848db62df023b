//! What is known: objects, facts and the values of functions.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use crate::Names;
use crate::model::{Model, Variable};

type Tuples = BTreeSet<Box<[u32]>>;

/// Its contents come out in an order that does not depend on how they came in.
#[derive(Clone, Debug, Default)]
pub struct World {
    /// The types that each was declared with. One that has none is forgotten.
    objects: Names<Vec<u32>>,
    members: Vec<BTreeSet<u32>>,
    facts: Vec<Tuples>,
    /// By the function, followed by its arguments.
    values: BTreeMap<Box<[u32]>, f64>,
}

impl World {
    pub fn objects(&self) -> &Names<Vec<u32>> {
        &self.objects
    }

    /// Makes an object, or gives it more types.
    pub fn declare(&mut self, model: &Model, name: &str, kinds: &[u32]) -> u32 {
        let object = self.objects.find(name).unwrap_or_else(|| self.objects.add(name, Vec::new()));
        for &kind in kinds {
            if !self.is_a(object, kind) {
                self.objects[object].push(kind);
                self.enrol(model, object);
            }
        }
        object
    }

    fn enrol(&mut self, model: &Model, object: u32) {
        self.members.resize(model.types.count(), BTreeSet::new());
        for kind in model.ancestors(&self.objects[object]) {
            self.members[kind as usize].insert(object);
        }
    }

    /// For after the types have changed.
    pub(crate) fn enrol_all(&mut self, model: &Model) {
        (0..self.objects.count() as u32).for_each(|object| self.enrol(model, object));
    }

    /// Drops an object and all that is known of it. It keeps its number.
    pub fn forget(&mut self, object: u32) {
        self.objects[object].clear();
        self.members.iter_mut().for_each(|members| _ = members.remove(&object));
        self.facts.iter_mut().for_each(|facts| facts.retain(|fact| !fact.contains(&object)));
        self.values.retain(|key, _| !key[1..].contains(&object));
    }

    pub fn is_a(&self, object: u32, kind: u32) -> bool {
        self.members.get(kind as usize).is_some_and(|members| members.contains(&object))
    }

    pub fn members(&self, kind: u32) -> impl Iterator<Item = u32> {
        self.members.get(kind as usize).into_iter().flatten().copied()
    }

    pub fn holds(&self, predicate: u32, arguments: &[u32]) -> bool {
        self.facts.get(predicate as usize).is_some_and(|facts| facts.contains(arguments))
    }

    /// The arguments of the predicate's facts that start with `prefix`.
    pub fn facts<'a>(&'a self, predicate: u32, prefix: &'a [u32]) -> impl Iterator<Item = &'a [u32]> {
        let from =
            move |facts: &'a Tuples| facts.range::<[u32], _>((Bound::Included(prefix), Bound::Unbounded));
        let facts = self.facts.get(predicate as usize).into_iter().flat_map(from);
        facts.map(|fact| &**fact).take_while(move |fact| fact.starts_with(prefix))
    }

    pub fn set(&mut self, predicate: u32, arguments: &[u32], truth: bool) {
        self.facts.resize(self.facts.len().max(predicate as usize + 1), Tuples::new());
        let facts = &mut self.facts[predicate as usize];
        if truth {
            facts.insert(arguments.into());
        } else {
            facts.remove(arguments);
        }
    }

    /// `key` is a function, followed by its arguments.
    pub fn value(&self, key: &[u32]) -> Option<f64> {
        self.values.get(key).copied()
    }

    /// Those whose keys start with `prefix`.
    pub fn values<'a>(&'a self, prefix: &'a [u32]) -> impl Iterator<Item = (&'a [u32], f64)> {
        let values = self.values.range::<[u32], _>((Bound::Included(prefix), Bound::Unbounded));
        values.map(|(key, value)| (&**key, *value)).take_while(move |(key, _)| key.starts_with(prefix))
    }

    pub fn set_value(&mut self, key: &[u32], value: Option<f64>) {
        match value {
            Some(value) => self.values.insert(key.into(), value),
            None => self.values.remove(key),
        };
    }
}

/// Goes through every way to give some variables objects of their types.
pub(crate) struct Odometer<'a> {
    variables: &'a [Variable],
    /// `None` before the first turn.
    positions: Option<Vec<usize>>,
}

impl<'a> Odometer<'a> {
    pub fn new(variables: &'a [Variable]) -> Odometer<'a> {
        Odometer { variables, positions: None }
    }

    /// Binds the next combination, unless there is none left. `members` has the objects of each type.
    #[inline]
    pub fn turn(&mut self, members: &[Vec<u32>], bindings: &mut Vec<u32>) -> bool {
        let objects = |variable: &Variable| &members[variable.kind as usize];
        let Some(positions) = &mut self.positions else {
            self.positions = Some(vec![0; self.variables.len()]);
            return self
                .variables
                .iter()
                .all(|it| objects(it).first().map(|&first| it.bind(bindings, first)).is_some());
        };
        self.variables.iter().zip(positions).rev().any(|(variable, position)| {
            *position = (*position + 1) % objects(variable).len();
            variable.bind(bindings, objects(variable)[*position]);
            *position > 0
        })
    }
}
