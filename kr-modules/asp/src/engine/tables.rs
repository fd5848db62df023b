//! The relations of a knowledge base, and the changes to them that have not been propagated.

use jazzyk_sdk::Result;

use super::fold::Fold;
use super::watchers::Watchers;
use crate::limits::Limits;
use crate::relation::{Cells, DOUBTED, FACT, NEW, OLD, OLD_FACT, Relation, RelationId, RowId, TOUCHED};
use crate::snapshot::SavedGroup;
use crate::symbol::{Map, Predicate, Set, Symbol};

/// Work that waits for the turn of a head's stratum.
#[derive(Clone, Copy)]
pub enum Task {
    /// Finds all instances of a new rule.
    Start(u32),
    /// Follows one changed row, or all, through a goal of a rule.
    Follow { rule: u32, goal: u32, row: Option<RowId> },
    /// Takes the changes to an aggregate's elements into its values.
    Fold,
}

/// What the engine knows about a relation, other than its rows.
#[derive(Default)]
pub struct Table {
    /// `None` where it is private to a rule or a query.
    pub predicate: Option<Predicate>,
    /// How many rules need it to stay.
    pub users: u32,
    /// The same predicate with the other sign.
    pub complement: Option<RelationId>,
    /// The search reads it.
    pub is_watched: bool,
    pub is_queued: bool,
    pub touched: Vec<RowId>,
    pub tasks: Vec<Task>,
    pub readers: Watchers,
    pub definers: Watchers,
    /// It holds the values of an aggregate.
    pub fold: Option<Box<Fold>>,
    /// It holds the elements of an aggregate with these values.
    pub folded_into: Option<RelationId>,
    /// Its facts as of the last snapshot, until they change.
    pub saved: Option<SavedGroup>,
    /// Its place among the occupied relations.
    occupied_at: Option<u32>,
}

#[derive(Default)]
pub struct Tables {
    pub relations: Vec<Relation>,
    pub tables: Vec<Table>,
    pub named: Map<Predicate, RelationId>,
    free: Vec<RelationId>,
    /// The relations that have been queued, and are not on the agenda yet.
    pub waiting: Vec<RelationId>,
    /// The predicates that have atoms.
    pub occupied: Vec<RelationId>,
    /// The rows `-p` that hold beside a row `p`.
    pub clashes: Set<(RelationId, RowId)>,
    /// A watched relation or the clashes have changed since this was last reset.
    pub is_search_stale: bool,
    /// How many rows are no facts.
    derived: usize,
}

impl Tables {
    pub fn allocate(&mut self, arity: usize) -> RelationId {
        let id = self.free.pop().unwrap_or_else(|| {
            self.relations.push(Relation::default());
            self.tables.push(Table::default());
            self.tables.len() as RelationId - 1
        });
        self.relations[id as usize] = Relation::new(arity);
        id
    }

    pub fn name(&mut self, predicate: &Predicate) -> RelationId {
        if let Some(&id) = self.named.get(predicate) {
            return id;
        }
        let id = self.allocate(predicate.arity);
        let complement = self.named.get(&predicate.complement()).copied();
        if let Some(other) = complement {
            self.tables[other as usize].complement = Some(id);
        }
        let table = &mut self.tables[id as usize];
        (table.predicate, table.complement) = (Some(predicate.clone()), complement);
        self.named.insert(predicate.clone(), id);
        id
    }

    /// No rule mentions it any more, and if it has a name it is empty.
    pub fn release(&mut self, id: RelationId) {
        let relation = std::mem::take(&mut self.relations[id as usize]);
        self.derived -= relation.live().len() - relation.with(FACT).count();
        let table = std::mem::take(&mut self.tables[id as usize]);
        // It may still be listed as waiting.
        self.tables[id as usize].is_queued = table.is_queued;
        if let Some(predicate) = table.predicate {
            self.named.swap_remove(&predicate);
        }
        if let Some(other) = table.complement {
            self.tables[other as usize].complement = None;
        }
        self.free.push(id);
    }

    #[inline]
    pub fn queue(&mut self, id: RelationId) {
        if !std::mem::replace(&mut self.tables[id as usize].is_queued, true) {
            self.waiting.push(id);
        }
    }

    #[inline]
    pub fn assign(&mut self, id: RelationId, task: Task) {
        self.tables[id as usize].tasks.push(task);
        self.queue(id);
    }

    #[inline(always)]
    pub fn touch(&mut self, id: RelationId, row: RowId) {
        let state = self.relations[id as usize].row_mut(row);
        if !state.is(TOUCHED) {
            state.set(TOUCHED, true);
            self.tables[id as usize].touched.push(row);
            self.queue(id);
        }
    }

    /// Counts one derivation more or less.
    #[inline]
    pub fn count(&mut self, id: RelationId, row: RowId, is_gained: bool) {
        let state = self.relations[id as usize].row_mut(row);
        state.derivations = if is_gained { state.derivations + 1 } else { state.derivations - 1 };
        self.touch(id, row);
    }

    /// The row for a head that a rule derives.
    #[inline]
    pub fn derive<'a>(
        &mut self,
        id: RelationId,
        cells: impl Cells<'a>,
        limits: &Limits<'_>,
    ) -> Result<RowId> {
        let (row, is_new) = self.relations[id as usize].insert(cells);
        if is_new {
            self.derived += 1;
            if self.derived > limits.size {
                limits.count(self.derived, "ground rules")?;
            }
            let cells = self.relations[id as usize].cells(row);
            cells.iter().filter(|cell| cell.depth() > 0).try_for_each(|cell| limits.admit(cell))?;
        }
        Ok(row)
    }

    /// Whether it is new.
    pub fn insert_fact(&mut self, id: RelationId, cells: &[Symbol]) -> bool {
        let (row, is_new) = self.relations[id as usize].insert(cells);
        let state = self.relations[id as usize].row_mut(row);
        if state.is(FACT) {
            return false;
        }
        state.set(FACT, true);
        self.tables[id as usize].saved = None;
        self.derived -= usize::from(!is_new);
        self.count(id, row, true);
        true
    }

    /// Whether it was there.
    pub fn remove_fact(&mut self, id: RelationId, row: RowId) -> bool {
        let relation = &mut self.relations[id as usize];
        if !relation.row(row).is(FACT) {
            return false;
        }
        self.tables[id as usize].saved = None;
        // One that no query has seen goes at once, so that updates alone cannot fill the memory.
        if !relation.row(row).is(OLD) && relation.row(row).derivations == 1 {
            relation.remove(row);
            return true;
        }
        relation.row_mut(row).set(FACT, false);
        relation.row_mut(row).set(DOUBTED, true);
        self.derived += 1;
        self.count(id, row, false);
        true
    }

    /// Makes the new state of a relation its old one, once all that read it have seen the difference.
    pub fn commit(&mut self, id: RelationId) {
        let mut touched = std::mem::take(&mut self.tables[id as usize].touched);
        let Table { complement, is_watched, .. } = self.tables[id as usize];
        for row in touched.drain(..) {
            let state = *self.relations[id as usize].row(row);
            if is_watched {
                self.is_search_stale |= state.has_changed() || state.is(FACT) != state.is(OLD_FACT);
            }
            if let Some(other) = complement.filter(|_| state.has_changed()) {
                self.note_clash((id, row), other);
            }
            let relation = &mut self.relations[id as usize];
            let flag = |from, to| if state.is(from) { from | to } else { 0 };
            relation.row_mut(row).flags = flag(NEW, OLD) | flag(FACT, OLD_FACT);
            if !state.is(NEW) && relation.is_live(row) {
                relation.remove(row);
                self.derived -= 1;
            }
        }
        let table = &mut self.tables[id as usize];
        (table.touched, table.is_queued) = (touched, false);
        match (table.occupied_at, self.relations[id as usize].live().is_empty()) {
            (None, false) if table.predicate.is_some() => {
                table.occupied_at = Some(self.occupied.len() as u32);
                self.occupied.push(id);
            }
            (Some(place), true) => {
                table.occupied_at = None;
                self.occupied.swap_remove(place as usize);
                if let Some(&moved) = self.occupied.get(place as usize) {
                    self.tables[moved as usize].occupied_at = Some(place);
                }
            }
            _ => {}
        }
    }

    fn note_clash(&mut self, (id, row): (RelationId, RowId), other: RelationId) {
        let (relation, opposite) = (&self.relations[id as usize], &self.relations[other as usize]);
        let Some(twin) = opposite.find(relation.cells(row)) else { return };
        let is_negated =
            self.tables[id as usize].predicate.as_ref().is_some_and(|predicate| predicate.negated);
        let clash = if is_negated { (id, row) } else { (other, twin) };
        self.is_search_stale |= if relation.row(row).is(NEW) && opposite.row(twin).is(NEW) {
            self.clashes.insert(clash)
        } else {
            self.clashes.swap_remove(&clash)
        };
    }
}
