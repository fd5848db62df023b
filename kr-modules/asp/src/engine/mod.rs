//! Keeps the one model of a stratified program up to date as facts and rules come and go.
//!
//! Each row counts its derivations. Updates only mark rows; `propagate` then takes the strata that are
//! affected in order, and finds just the instances of rules that have begun or ceased to hold.
//! `recursion` sees to rows whose remaining derivations may be circular, and `fold` to aggregates.

mod fold;
mod propagate;
mod recursion;
mod rule;
mod tables;
mod watchers;

use std::sync::Arc;

use jazzyk_sdk::Result;

use self::fold::Fold;
use self::propagate::Agenda;
use self::rule::Rule;
use self::tables::{Tables, Task};
use crate::graph::Graph;
use crate::join::Join;
use crate::limits::Limits;
use crate::relation::{FACT, NEW, OLD, Relation, RelationId, RowId};
use crate::slab::Slab;
use crate::snapshot::SavedGroup;
use crate::symbol::{Predicate, Symbol};
use crate::translate::{Horn, Source, Translation};

/// A translation whose rules are at work.
pub struct Installed {
    pub translation: Arc<Translation>,
    /// The relation of each source.
    pub ids: Arc<[RelationId]>,
    rules: Box<[u32]>,
}

/// After an error it is good for nothing but [`Engine::facts_alone`].
#[derive(Default)]
pub struct Engine {
    tables: Tables,
    rules: Slab<Rule>,
    graph: Graph,
    agenda: Agenda,
    join: Join,
    /// The greatest rank so far.
    last_rank: u64,
    /// Unused predicates are looked for when there are more than this many.
    sweep_above: usize,
}

impl Engine {
    pub fn facts_alone(&self) -> Engine {
        let mut fresh = Engine::default();
        for (predicate, &id) in &self.tables.named {
            let (relation, copy) = (self.relation(id), fresh.tables.name(predicate));
            relation.with(FACT).for_each(|row| _ = fresh.tables.insert_fact(copy, relation.cells(row)));
        }
        fresh
    }

    pub fn predicates(&self) -> impl Iterator<Item = (&Predicate, &Relation)> {
        self.tables.named.iter().map(|(predicate, &id)| (predicate, self.relation(id)))
    }

    /// The facts of each predicate. Only those that have changed since the last time go through `save`.
    pub fn saved_facts(
        &mut self,
        save: fn(&Predicate, &Relation) -> SavedGroup,
    ) -> impl Iterator<Item = &SavedGroup> {
        let Tables { tables, relations, .. } = &mut self.tables;
        tables.iter_mut().zip(relations).filter_map(move |(table, relation)| {
            let predicate = table.predicate.as_ref()?;
            Some(&*table.saved.get_or_insert_with(|| save(predicate, relation)))
        })
    }

    pub fn find(&self, predicate: &Predicate) -> Option<RelationId> {
        self.tables.named.get(predicate).copied()
    }

    /// Its relation, which lasts until the next fact is added unless it is retained.
    pub fn name(&mut self, predicate: &Predicate) -> RelationId {
        self.tables.name(predicate)
    }

    pub fn retain(&mut self, predicate: &Predicate) -> RelationId {
        let id = self.tables.name(predicate);
        self.tables.tables[id as usize].users += 1;
        id
    }

    pub fn let_go(&mut self, id: RelationId) {
        self.tables.tables[id as usize].users -= 1;
    }

    pub fn predicate(&self, id: RelationId) -> Option<&Predicate> {
        self.tables.tables[id as usize].predicate.as_ref()
    }

    pub fn complement(&self, id: RelationId) -> Option<RelationId> {
        self.tables.tables[id as usize].complement
    }

    pub fn relation(&self, id: RelationId) -> &Relation {
        &self.tables.relations[id as usize]
    }

    /// For indexing and joining.
    pub fn relations_and_join(&mut self) -> (&mut [Relation], &mut Join) {
        (&mut self.tables.relations, &mut self.join)
    }

    /// The predicates that have atoms.
    pub fn occupied(&self) -> &[RelationId] {
        &self.tables.occupied
    }

    /// The rows `-p` that hold beside a row `p`.
    pub fn clashes(&self) -> impl Iterator<Item = (RelationId, RowId)> {
        self.tables.clashes.iter().copied()
    }

    pub fn watch(&mut self, id: RelationId, is_watched: bool) {
        self.tables.tables[id as usize].is_watched = is_watched;
    }

    /// Whether a watched relation or the clashes have changed since the last time.
    pub fn take_staleness(&mut self) -> bool {
        std::mem::take(&mut self.tables.is_search_stale)
    }

    /// Whether it is new.
    pub fn insert_fact(&mut self, predicate: &Predicate, cells: &[Symbol]) -> bool {
        if self.tables.named.len() > self.sweep_above {
            self.sweep();
        }
        let id = self.tables.name(predicate);
        self.tables.insert_fact(id, cells)
    }

    /// Whether it was there.
    pub fn remove_fact(&mut self, id: RelationId, row: RowId) -> bool {
        self.tables.remove_fact(id, row)
    }

    /// Whether it was a fact.
    pub fn remove_atom(&mut self, predicate: &Predicate, cells: &[Symbol]) -> bool {
        let id = self.find(predicate);
        let row = id.and_then(|id| self.relation(id).find(cells));
        id.zip(row).is_some_and(|(id, row)| self.remove_fact(id, row))
    }

    /// Makes `cells` the one row of a private relation that no rule derives.
    pub fn set_only_row(&mut self, id: RelationId, cells: &[Symbol]) {
        let relation = self.relation(id);
        let old = relation.with(FACT).next();
        if old.is_none_or(|row| relation.cells(row) != cells) {
            old.inspect(|&row| _ = self.tables.remove_fact(id, row));
            self.tables.insert_fact(id, cells);
        }
    }

    /// A private relation that holds these rows, for joins to read.
    pub fn scratch<'a>(&mut self, arity: usize, rows: impl Iterator<Item = &'a [Symbol]>) -> RelationId {
        let id = self.tables.allocate(arity);
        let relation = &mut self.tables.relations[id as usize];
        for cells in rows {
            let (row, _) = relation.insert(cells);
            relation.row_mut(row).flags = OLD | NEW | FACT;
        }
        id
    }

    pub fn release(&mut self, id: RelationId) {
        self.tables.release(id);
        self.graph.reset(id);
    }

    /// Frees the predicates that have neither rows nor rules, since names too may be ever new.
    fn sweep(&mut self) {
        let is_unused = |&id: &RelationId| {
            let table = &self.tables.tables[id as usize];
            table.users == 0 && !table.is_watched && self.relation(id).live().is_empty()
        };
        let unused: Vec<_> = self.tables.named.values().copied().filter(is_unused).collect();
        unused.into_iter().for_each(|id| self.release(id));
        self.sweep_above = 2 * self.tables.named.len() + 64;
    }

    /// The rules take effect in the next propagation, which must come before any is uninstalled.
    pub fn install(&mut self, translation: Arc<Translation>) -> Installed {
        let relation = |source: &Source| match source {
            Source::Named(predicate) => self.retain(predicate),
            Source::Private(arity) => self.tables.allocate(*arity),
        };
        let ids: Arc<[RelationId]> = translation.sources.iter().map(relation).collect();
        for &(function, elements, values) in &translation.folds {
            let (elements, values) = (ids[elements], ids[values]);
            self.tables.tables[values as usize].fold = Some(Box::new(Fold::new(function, elements)));
            self.tables.tables[elements as usize].folded_into = Some(values);
            self.graph.connect(elements, values, false);
        }
        let start = |horn: &Arc<Horn>| {
            let rule = Rule::new(horn.clone(), ids.clone());
            let head = rule.head;
            for (_, atom) in rule.horn.body.iter().filter_map(|goal| goal.atom()) {
                self.graph.connect(ids[atom.source], head, false);
            }
            let rule = self.rules.insert(rule);
            self.tables.assign(head, Task::Start(rule));
            rule
        };
        let rules = translation.horns.iter().map(start).collect();
        Installed { translation, ids, rules }
    }

    pub fn uninstall(&mut self, installed: Installed, limits: Limits<'_>) -> Result<()> {
        let Installed { translation, ids, rules } = installed;
        for id in rules {
            if self.predicate(self.rules[id].head).is_some() {
                self.evaluate(id, false, limits)?;
            }
            let Rule { horn, head, .. } = self.rules.remove(id);
            self.tables.tables[head as usize].definers.remove(&horn.head.arguments, (id, 0));
            for (place, goal) in horn.body.iter().enumerate() {
                let Some((_, atom)) = goal.atom() else { continue };
                let readers = &mut self.tables.tables[ids[atom.source] as usize].readers;
                readers.remove(&atom.arguments, (id, place as u32));
                self.graph.disconnect(ids[atom.source], head, false);
            }
        }
        for &(_, elements, values) in &translation.folds {
            self.graph.disconnect(ids[elements], ids[values], false);
        }
        for (source, &id) in translation.sources.iter().zip(ids.iter()) {
            if matches!(source, Source::Named(_)) { self.let_go(id) } else { self.release(id) }
        }
        Ok(())
    }
}
