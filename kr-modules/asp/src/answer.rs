//! Answers a query, once the reasoner has found that there is an answer set.
//!
//! A plain query is a join over the engine's relations, and over the sure and the possible atoms of the
//! predicates that need search. Any other, and one that those leave open, becomes one more rule.

use std::sync::Arc;

use jazzyk_sdk::Result;
use smallvec::SmallVec;

use crate::engine::Installed;
use crate::join::{Link, Lookup, Sight, Solving, Surroundings};
use crate::limits::Limits;
use crate::program::Method;
use crate::query::{Conjunction, Form, PlainJoin, Query};
use crate::reasoner::Reasoner;
use crate::relation::RelationId;
use crate::solver::{Clause, Mode};
use crate::symbol::{Arguments, Map, Predicate, Symbol};
use crate::term::Sign;
use crate::translate::{ANSWERS, INPUTS};
use crate::update::as_atom;

/// One answer: a value for each output.
pub type Row = Arguments;

/// A query that the engine keeps up to date as a rule, for the inputs that it was last asked with.
pub struct View {
    pub installed: Installed,
    needs_search: bool,
}

/// What clingo has said to one query, by the values of its inputs.
#[derive(Default)]
pub struct Replies {
    rows: Map<Vec<Symbol>, Vec<Row>>,
    /// Inputs that are not listed have no answers.
    is_complete: bool,
}

/// A query asked for so many inputs is probably the inner part of a join.
const ASKED_OFTEN: usize = 4;
const MOST_REPLIES: usize = 10_000;

/// One asking of a conjunction.
#[derive(Clone, Copy)]
struct Asking<'a> {
    query: &'a Query,
    conjunction: &'a Conjunction,
    inputs: &'a [Symbol],
    limits: Limits<'a>,
}

impl Reasoner {
    /// Puts the answers in `rows`, in term order and each once. `false` where there is no answer set.
    pub fn ask(
        &mut self,
        query: &Query,
        inputs: &[Symbol],
        rows: &mut Vec<Row>,
        limits: Limits<'_>,
    ) -> Result<bool> {
        rows.clear();
        if !self.is_consistent(limits)? {
            return Ok(false);
        }
        let answered = self.answer(query, inputs, rows, limits);
        if answered.is_err() {
            // clingo may have been stopped half way.
            self.search.forget(&mut self.store.engine);
        }
        answered.map(|()| true)
    }

    fn answer(
        &mut self,
        query: &Query,
        inputs: &[Symbol],
        rows: &mut Vec<Row>,
        limits: Limits<'_>,
    ) -> Result<()> {
        let holds = match &query.form {
            Form::Empty => true,
            Form::Input => self.holds(as_atom(&inputs[0], &query.inputs[0])?, query.mode, limits)?,
            Form::Conjunction(conjunction) => {
                let asking = Asking { query, conjunction, inputs, limits };
                if !conjunction
                    .join
                    .as_ref()
                    .map_or(Ok(false), |join| self.ask_by_join(join, asking, rows))?
                {
                    *rows = self.ask_by_rule(asking)?;
                }
                return Ok(());
            }
        };
        rows.extend(holds.then(Row::new));
        Ok(())
    }

    /// The relation of the atoms of a predicate that hold in this mode.
    #[inline]
    fn atoms(&mut self, id: RelationId, mode: Mode, limits: Limits<'_>) -> Result<RelationId> {
        if self.program.open().contains(&id) {
            self.search.consequences(id, mode, &mut self.store.engine, limits)
        } else {
            Ok(id)
        }
    }

    fn holds(&mut self, atom: &Symbol, mode: Mode, limits: Limits<'_>) -> Result<bool> {
        let Some(id) = atom.as_function().and_then(|atom| self.store.engine.find(&atom.predicate())) else {
            return Ok(false);
        };
        let atoms = self.atoms(id, mode, limits)?;
        Ok(self.store.engine.relation(atoms).holds(atom.arguments()))
    }

    /// Whether joins have settled the answers.
    fn ask_by_join(&mut self, join: &PlainJoin, asking: Asking<'_>, rows: &mut Vec<Row>) -> Result<bool> {
        let mode = asking.query.mode;
        self.estimate(join, asking, mode, rows)?;
        if self.program.open().is_empty() {
            return Ok(true);
        }
        let mut varying = SmallVec::<[&Lookup; 4]>::new();
        for lookup in join.plan.lookups() {
            let id = self.store.engine.name(&join.predicates[lookup.source]);
            if self.program.open().contains(&id)
                && self.search.may_vary(id, &self.store.engine, asking.limits)?
            {
                varying.push(lookup);
            }
        }
        if join.follows_from_atoms(mode, &varying, &asking.conjunction.outputs) {
            return Ok(true);
        }
        // The two estimates enclose the answers of either mode.
        let mut other = Vec::new();
        self.estimate(join, asking, mode.other(), &mut other)?;
        Ok(*rows == other)
    }

    /// The answers in which each literal, taken by itself, holds in this mode.
    fn estimate(
        &mut self,
        plain: &PlainJoin,
        asking: Asking<'_>,
        mode: Mode,
        rows: &mut Vec<Row>,
    ) -> Result<()> {
        let Asking { conjunction, inputs, limits, .. } = asking;
        let mut links = SmallVec::<[Link; 8]>::new();
        for step in &plain.plan.steps {
            let Some(lookup) = step.lookup() else {
                links.push(Link::default());
                continue;
            };
            let id = self.store.engine.name(&plain.predicates[lookup.source]);
            let atoms = self.atoms(id, if lookup.sign == Sign::Not { mode.other() } else { mode }, limits)?;
            links.push(Link::new(lookup, atoms, self.store.engine.relations_and_join().0));
        }
        let (engine, constants) = self.store.engine_and_constants();
        let (relations, join) = engine.relations_and_join();
        let around = Surroundings { limits, query: Some((constants, inputs)) };
        let tidy = |rows: &mut Vec<Row>| {
            rows.sort_unstable();
            rows.dedup();
            limits.count(rows.len(), "answers")
        };
        let mut tidy_at = limits.size.min(1 << 16);
        join.start_query(&plain.plan, plain.answered_from, &around);
        while join.next((&plain.plan, &links), relations, &Sight::NOW, &around)? {
            let row: Row = conjunction.outputs.iter().map(|&slot| join.variable(slot).clone()).collect();
            row.iter().filter(|value| value.depth() > 0).try_for_each(|value| limits.admit(value))?;
            rows.push(row);
            if rows.len() > tidy_at {
                tidy(rows)?;
                tidy_at = tidy_at.max(2 * rows.len());
            }
            join.cut();
        }
        join.finish_query()?;
        if rows.len() > 1 { tidy(rows) } else { Ok(()) }
    }

    fn ask_by_rule(&mut self, asking: Asking<'_>) -> Result<Vec<Row>> {
        let Asking { query, conjunction, inputs, limits } = asking;
        let replies = self.replies.get(&query.id);
        if let Some(replies) =
            replies.filter(|replies| replies.is_complete || replies.rows.contains_key(inputs))
        {
            return Ok(replies.rows.get(inputs).cloned().unwrap_or_default());
        }
        let for_all_inputs = replies.is_some_and(|replies| replies.rows.len() >= ASKED_OFTEN)
            && conjunction.join.as_ref().is_some_and(|join| join.ranges_over_inputs(inputs.len()));
        if !for_all_inputs {
            self.set_view(asking)?;
        }
        let engine = &self.store.engine;
        let mut found = match self.views.get(&query.id).and_then(Option::as_ref).filter(|_| !for_all_inputs) {
            Some(View { installed, needs_search: false }) => {
                let answers = engine.relation(installed.ids[ANSWERS]);
                let mut rows: Vec<Row> =
                    answers.live().iter().map(|&row| answers.cells(row).into()).collect();
                rows.sort_unstable();
                return Ok(rows);
            }
            Some(view) => {
                self.search.ask_grounded(&view.installed, query.mode, (engine, &self.program), limits)?
            }
            None => self.ask_by_text(asking, for_all_inputs)?,
        };
        found.sort_unstable();

        let replies = self.replies.entry(query.id).or_default();
        if for_all_inputs || replies.rows.len() >= MOST_REPLIES {
            *replies = Replies { rows: Map::default(), is_complete: for_all_inputs };
        }
        replies.rows.insert(inputs.to_vec(), Vec::new());
        for cells in &found {
            let (key, row) = if for_all_inputs { cells.split_at(inputs.len()) } else { (inputs, &cells[..]) };
            replies.rows.entry(key.to_vec()).or_default().push(row.into());
        }
        Ok(replies.rows[inputs].clone())
    }

    /// Brings the query's view up to date with these inputs, if it can have one.
    fn set_view(&mut self, asking: Asking<'_>) -> Result<()> {
        if !self.views.contains_key(&asking.query.id) {
            let view = self.new_view(asking);
            self.views.insert(asking.query.id, view);
        }
        let Some(view) = &self.views[&asking.query.id] else { return Ok(()) };
        self.store.engine.set_only_row(view.installed.ids[INPUTS], asking.inputs);
        if self.store.engine.is_settled() { Ok(()) } else { self.propagate(asking.limits) }
    }

    fn new_view(&mut self, Asking { conjunction, inputs, .. }: Asking<'_>) -> Option<View> {
        let is_open = |predicate: &Predicate| self.program.is_open(predicate, &self.store.engine);
        let needs_search = conjunction.rule.statement.outline().mentioned.iter().any(is_open);
        (self.program.method != Method::Clingo && (!needs_search || self.program.grounding().is_some()))
            .then_some(())?;
        let (constants, is_open) = (self.store.constants().values(), needs_search.then_some(&is_open as _));
        let translation = conjunction.translate(inputs.len(), constants, Solving::Sums, is_open)?;
        Some(View { installed: self.store.engine.install(Arc::new(translation)), needs_search })
    }

    /// For all inputs, each answer starts with their values.
    fn ask_by_text(&mut self, asking: Asking<'_>, for_all_inputs: bool) -> Result<Vec<Row>> {
        let Asking { query, conjunction, inputs, limits } = asking;
        // Nothing else mentions the new rule's head, so the answer sets stay as they are but for it.
        let statement = &conjunction.rule.statement;
        let statements = self.program.searching().map(|filled| &filled.rule.statement).chain([statement]);
        let longest =
            statements.flat_map(|other| other.identifiers()).filter_map(|name| name.strip_prefix("_answer"));
        let name = format!("_answer{}", "'".repeat(longest.map(|rest| rest.len() + 1).max().unwrap_or(0)));

        let leading = if for_all_inputs { &query.inputs[..] } else { &[] };
        let outputs = conjunction.outputs.iter().map(|&slot| &statement.variables[slot].mention);
        let arguments: Vec<&str> = leading.iter().chain(outputs).map(|mention| &*mention.name).collect();
        let head = format!("{name}({}) :-", arguments.join(","));
        let clause =
            Clause { head: &head, rule: &conjunction.rule, inputs: (!for_all_inputs).then_some(inputs) };
        let predicate = Predicate { name: name.into(), arity: arguments.len(), negated: false };
        self.search.ask_by_text((clause, &predicate), query.mode, (&self.store, &self.program), limits)
    }
}
