//! Takes changes through the strata.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use jazzyk_sdk::Result;

use super::Engine;
use super::rule::{Entry, Planned};
use super::tables::{Tables, Task};
use crate::join::{Atom, Join, Sight, Surroundings};
use crate::limits::Limits;
use crate::relation::{DOUBTED, NEW, OLD, RelationId, Row, RowId};
use crate::term::Sign;

/// Lists that are empty between propagations, and kept only for their room.
#[derive(Default)]
pub struct Agenda {
    /// The relations that wait for their turn, by level and component.
    waiting: BinaryHeap<Reverse<(u32, RelationId, RelationId)>>,
    /// Those that have had it, stratum by stratum.
    done: Vec<RelationId>,
    tasks: Vec<(u32, Task)>,
}

/// One way into a rule, and what its instances do to their heads.
pub struct Firing<'a> {
    pub planned: &'a Planned,
    pub head: (RelationId, &'a Atom),
    pub sight: Sight,
    pub is_gained: bool,
}

impl Firing<'_> {
    /// Counts the instances that a join, which has been started, finds. `note` sees each head after that.
    #[inline]
    pub fn run(
        &self,
        join: &mut Join,
        tables: &mut Tables,
        around: &Surroundings<'_>,
        mut note: impl FnMut(RowId, &mut Row),
    ) -> Result<()> {
        let (id, head) = self.head;
        while join.next((&self.planned.plan, &self.planned.links), &tables.relations, &self.sight, around)? {
            let Some(cells) = join.values(&head.arguments, around) else { continue };
            let row = tables.derive(id, cells, &around.limits)?;
            tables.count(id, row, self.is_gained);
            note(row, tables.relations[id as usize].row_mut(row));
        }
        Ok(())
    }

    #[inline]
    fn run_and_doubt(&self, join: &mut Join, tables: &mut Tables, around: &Surroundings<'_>) -> Result<()> {
        let doubt = if self.is_gained { 0 } else { DOUBTED };
        self.run(join, tables, around, |_, head| head.flags |= doubt)
    }
}

impl Engine {
    pub fn is_settled(&self) -> bool {
        self.tables.waiting.is_empty()
    }

    pub fn propagate(&mut self, limits: Limits<'_>) -> Result<()> {
        for id in self.graph.analyse().newly_recursive {
            self.doubt_all(id);
        }
        let mut done = std::mem::take(&mut self.agenda.done);
        loop {
            for id in self.tables.waiting.drain(..) {
                let vertex = self.graph.vertex(id);
                self.agenda.waiting.push(Reverse((vertex.level, vertex.component, id)));
            }
            let Some(Reverse((_, component, first))) = self.agenda.waiting.pop() else { break };
            let start = done.len();
            done.push(first);
            while let Some(&Reverse((_, _, id))) =
                self.agenda.waiting.peek().filter(|next| next.0.1 == component)
            {
                self.agenda.waiting.pop();
                done.push(id);
            }
            for &id in &done[start..] {
                self.do_tasks(id, limits)?;
            }
            if self.graph.vertex(first).is_recursive {
                self.settle_recursion(&done[start..], limits)?;
                done.append(&mut self.tables.waiting);
            } else {
                let relation = &mut self.tables.relations[first as usize];
                for &row in &self.tables.tables[first as usize].touched {
                    let state = relation.row_mut(row);
                    state.set(NEW, state.derivations > 0);
                }
            }
            done[start..].iter().for_each(|&id| self.tell_readers(id, component));
        }
        for id in done.drain(..) {
            self.tables.commit(id);
            limits.go_on()?;
        }
        self.agenda.done = done;
        Ok(())
    }

    fn do_tasks(&mut self, id: RelationId, limits: Limits<'_>) -> Result<()> {
        let mut tasks = std::mem::take(&mut self.tables.tables[id as usize].tasks);
        for task in tasks.drain(..) {
            match task {
                Task::Start(rule) => self.start(rule, limits)?,
                Task::Follow { rule, goal, row } => self.follow(rule, goal as usize, row, limits)?,
                Task::Fold => {
                    let Some(mut fold) = self.tables.tables[id as usize].fold.take() else { continue };
                    fold.update(id, &mut self.tables, &limits)?;
                    self.tables.tables[id as usize].fold = Some(fold);
                }
            }
        }
        self.tables.tables[id as usize].tasks = tasks;
        Ok(())
    }

    fn start(&mut self, id: u32, limits: Limits<'_>) -> Result<()> {
        let rule = &self.rules[id];
        self.tables.tables[rule.head as usize].definers.insert(&rule.horn.head.arguments, (id, 0));
        for (place, goal) in rule.horn.body.iter().enumerate() {
            let Some((_, atom)) = goal.atom() else { continue };
            let readers = &mut self.tables.tables[rule.ids[atom.source] as usize].readers;
            readers.insert(&atom.arguments, (id, place as u32));
        }
        self.evaluate(id, true, limits)
    }

    /// Counts all instances of a rule that comes or goes.
    pub(super) fn evaluate(&mut self, rule: u32, is_gained: bool, limits: Limits<'_>) -> Result<()> {
        let (rule, around) = (&self.rules[rule], Surroundings { limits, query: None });
        let is_empty = |atom: &Atom| self.relation(rule.ids[atom.source]).live().is_empty();
        if rule
            .horn
            .body
            .iter()
            .any(|goal| matches!(goal.atom(), Some((Sign::Plain, atom)) if is_empty(atom)))
        {
            return limits.go_on();
        }
        let planned = &rule.plan(Entry::Nothing, &mut self.tables.relations);
        self.join.start(&planned.plan, &[], &around);
        let firing = Firing { planned, head: (rule.head, &rule.horn.head), sight: Sight::NOW, is_gained };
        firing.run_and_doubt(&mut self.join, &mut self.tables, &around)
    }

    /// Counts the instances in which this goal is the first whose truth has changed.
    fn follow(&mut self, rule: u32, goal: usize, only: Option<RowId>, limits: Limits<'_>) -> Result<()> {
        let (rule, around) = (&mut self.rules[rule], Surroundings { limits, query: None });
        let Some((sign, atom)) = rule.horn.body[goal].atom() else { return Ok(()) };
        let (source, head) = (rule.ids[atom.source] as usize, rule.head);
        let (planned, horn) = rule.planned(Entry::Goal(goal), &mut self.tables.relations);
        let count = if only.is_some() { 1 } else { self.tables.tables[source].touched.len() };
        for index in 0..count {
            let row = only.unwrap_or_else(|| self.tables.tables[source].touched[index]);
            let relation = &self.tables.relations[source];
            let state = relation.row(row);
            limits.go_on_now_and_then(index)?;
            if state.has_changed() && self.join.start(&planned.plan, relation.cells(row), &around) {
                let is_gained = state.is(NEW) == (sign == Sign::Plain);
                let sight =
                    Sight { pivot: goal, before: OLD | NEW, ..Sight::of(if is_gained { NEW } else { OLD }) };
                let firing = Firing { planned, head: (head, &horn.head), sight, is_gained };
                firing.run_and_doubt(&mut self.join, &mut self.tables, &around)?;
            }
        }
        Ok(())
    }

    /// Gives the changes of a relation to the rules of later strata.
    fn tell_readers(&mut self, id: RelationId, component: RelationId) {
        let (table, relation) = (&self.tables.tables[id as usize], &self.tables.relations[id as usize]);
        let mut changed = table.touched.iter().filter(|&&row| relation.row(row).has_changed()).peekable();
        if changed.peek().is_none() {
            return;
        }
        let tasks = &mut self.agenda.tasks;
        tasks.extend(table.folded_into.map(|values| (values, Task::Fold)));
        let mut tell = |(rule, goal), row| {
            let head = self.rules[rule].head;
            if self.graph.vertex(head).component != component {
                tasks.push((head, Task::Follow { rule, goal, row }));
            }
        };
        table.readers.general.iter().for_each(|&watcher| tell(watcher, None));
        if table.readers.has_special() {
            changed.for_each(|&row| {
                table.readers.special(relation.cells(row), |watcher| tell(watcher, Some(row)))
            });
        }
        tasks.drain(..).for_each(|(head, task)| self.tables.assign(head, task));
    }
}
