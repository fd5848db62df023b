//! Finds the atoms in rules that a row may match, without looking at the others.

use std::collections::BTreeSet;

use crate::relation::{Key, Path, hash_at};
use crate::symbol::Symbol;
use crate::term::Term;

/// A rule, and the place of a goal in its body.
pub type Watcher = (u32, u32);

/// The atoms that have values at the same paths, by the hash of those values.
struct Group {
    paths: Vec<Path>,
    watchers: BTreeSet<(u64, Watcher)>,
}

#[derive(Default)]
pub struct Watchers {
    /// The atoms in which no value is written.
    pub general: BTreeSet<Watcher>,
    groups: Vec<Group>,
}

impl Watchers {
    pub fn insert(&mut self, arguments: &[Term], watcher: Watcher) {
        let (paths, hash) = Key::of_values(arguments);
        if paths.is_empty() {
            self.general.insert(watcher);
        } else if let Some(group) = self.groups.iter_mut().find(|group| group.paths == paths) {
            group.watchers.insert((hash, watcher));
        } else {
            self.groups.push(Group { paths, watchers: BTreeSet::from([(hash, watcher)]) });
        }
    }

    pub fn remove(&mut self, arguments: &[Term], watcher: Watcher) {
        let (paths, hash) = Key::of_values(arguments);
        self.general.remove(&watcher);
        self.groups.retain_mut(|group| {
            if group.paths == paths {
                group.watchers.remove(&(hash, watcher));
            }
            !group.watchers.is_empty()
        });
    }

    pub fn has_special(&self) -> bool {
        !self.groups.is_empty()
    }

    /// Visits the atoms with values that the row seems to have too.
    #[inline]
    pub fn special(&self, cells: &[Symbol], mut visit: impl FnMut(Watcher)) {
        for group in &self.groups {
            let Some(hash) = hash_at(&group.paths, cells) else { continue };
            let from_there = group.watchers.range((hash, (0, 0))..);
            from_there.take_while(|(other, _)| *other == hash).for_each(|(_, watcher)| visit(*watcher));
        }
    }

    pub fn all(&self, cells: &[Symbol], found: &mut Vec<Watcher>) {
        found.clear();
        found.extend(&self.general);
        self.special(cells, |watcher| found.push(watcher));
    }
}
