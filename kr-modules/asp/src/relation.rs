//! The ground atoms of one predicate, with indexes made on demand and then kept up to date.

use std::hash::{BuildHasher, Hash, Hasher};

use crate::symbol::{Hashing, Map, Set, Symbol};
use crate::term::Term;

/// Which argument to take, at each level, to reach a part of an atom.
pub type Path = Box<[usize]>;

/// The parts of a pattern whose values are known before it is matched.
#[derive(Clone, Debug, Default)]
pub struct Key {
    pub paths: Vec<Path>,
    pub terms: Vec<Term>,
}

impl Key {
    pub fn new(arguments: &[Term], is_known: &impl Fn(&Term) -> bool) -> Key {
        let mut key = Key::default();
        key.collect(arguments, &mut Vec::new(), is_known);
        key
    }

    fn collect(&mut self, arguments: &[Term], path: &mut Vec<usize>, is_known: &impl Fn(&Term) -> bool) {
        for (index, argument) in arguments.iter().enumerate() {
            path.push(index);
            if is_known(argument) {
                self.paths.push(path.as_slice().into());
                self.terms.push(argument.clone());
            } else if let Term::Function(function) = argument {
                self.collect(&function.arguments, path, is_known);
            }
            path.pop();
        }
    }
}

#[derive(Clone)]
struct Index {
    paths: Vec<Path>,
    /// By the hash of the parts at `paths`.
    buckets: Map<u64, Set<Symbol>>,
}

impl Index {
    fn hash(&self, atom: &Symbol) -> Option<u64> {
        let mut hasher = Hashing::default().build_hasher();
        for path in &self.paths {
            path.iter().try_fold(atom, |part, &index| part.arguments().get(index))?.hash(&mut hasher);
        }
        Some(hasher.finish())
    }

    fn insert(&mut self, atom: &Symbol) {
        if let Some(hash) = self.hash(atom) {
            self.buckets.entry(hash).or_default().insert(atom.clone());
        }
    }

    fn remove(&mut self, atom: &Symbol) {
        let Some(hash) = self.hash(atom) else { return };
        let Some(bucket) = self.buckets.get_mut(&hash) else { return };
        bucket.swap_remove(atom);
        if bucket.is_empty() {
            self.buckets.swap_remove(&hash);
        }
    }
}

#[derive(Clone, Default)]
pub struct Relation {
    atoms: Set<Symbol>,
    indexes: Vec<Index>,
}

impl Relation {
    /// Up to this many atoms are searched faster without an index.
    const FEW: usize = 8;

    pub fn atoms(&self) -> &Set<Symbol> {
        &self.atoms
    }

    /// Whether it is new.
    pub fn insert(&mut self, atom: &Symbol) -> bool {
        let is_new = self.atoms.insert(atom.clone());
        if is_new {
            self.indexes.iter_mut().for_each(|index| index.insert(atom));
        }
        is_new
    }

    /// Whether it was there.
    pub fn remove(&mut self, atom: &Symbol) -> bool {
        let was_there = self.atoms.swap_remove(atom);
        if was_there {
            self.indexes.iter_mut().for_each(|index| index.remove(atom));
        }
        was_there
    }

    /// Makes [`Relation::candidates`] quick for this key.
    pub fn index(&mut self, key: &Key) {
        let is_indexed = self.indexes.iter().any(|index| index.paths == key.paths);
        if !is_indexed && !key.paths.is_empty() && self.atoms.len() > Relation::FEW {
            let mut index = Index { paths: key.paths.clone(), buckets: Map::default() };
            self.atoms.iter().for_each(|atom| index.insert(atom));
            self.indexes.push(index);
        }
    }

    /// The atoms that have `values` at the key's paths, and perhaps others.
    pub fn candidates(&self, key: &Key, values: &[Symbol]) -> &indexmap::set::Slice<Symbol> {
        let Some(index) = self.indexes.iter().find(|index| index.paths == key.paths) else {
            return self.atoms.as_slice();
        };
        let mut hasher = Hashing::default().build_hasher();
        values.iter().for_each(|value| value.hash(&mut hasher));
        index.buckets.get(&hasher.finish()).map_or(indexmap::set::Slice::new(), Set::as_slice)
    }
}

impl FromIterator<Symbol> for Relation {
    fn from_iter<I: IntoIterator<Item = Symbol>>(atoms: I) -> Relation {
        Relation { atoms: atoms.into_iter().collect(), indexes: Vec::new() }
    }
}
