//! Answers queries about a store, and keeps what it has worked out until the store changes.
//!
//! clingo grounds and solves the rules once for each state, and tells on demand which atoms of a
//! predicate are sure and which possible. Queries are joins over those. Only where they leave the
//! answer open does clingo get the query itself, as one more rule.

use jazzyk_sdk::Result;
use smallvec::SmallVec;

use crate::evaluate::Bindings;
use crate::limits::Limits;
use crate::query::{Conjunction, Form, Lookup, Plan, Query, Row, join};
use crate::relation::Relation;
use crate::solver::{Brake, Clause, Mode, Solved};
use crate::store::Store;
use crate::symbol::{Map, Predicate, Symbol};
use crate::term::Sign;
use crate::update::{Change, as_atom};

#[derive(Default)]
enum State {
    #[default]
    Unsolved,
    NoAnswerSet,
    Solved(Box<Solved>),
}

/// What clingo has said to one query, by the values of its inputs.
#[derive(Default)]
struct Replies {
    rows: Map<Vec<Symbol>, Vec<Row>>,
    /// Inputs that are not listed have no answers.
    is_complete: bool,
}

#[derive(Default)]
pub struct Reasoner {
    pub brake: Brake,
    state: State,
    /// By the query's id.
    replies: Map<usize, Replies>,
}

impl Reasoner {
    /// A query asked for so many inputs is probably the inner part of a join.
    const ASKED_OFTEN: usize = 4;
    const MOST_REPLIES: usize = 10_000;

    pub fn note(&mut self, change: Change) {
        if change >= Change::LoneFacts {
            self.replies.clear();
        }
        if change == Change::Program {
            self.state = State::Unsolved;
        }
    }

    /// `None` where there is no answer set.
    pub fn ask(
        &mut self,
        store: &mut Store,
        query: &Query,
        inputs: &[Symbol],
        limits: Limits<'_>,
    ) -> Result<Option<Vec<Row>>> {
        if !self.is_consistent(store, limits)? {
            return Ok(None);
        }
        let rows = self.answer(store, query, inputs, limits);
        if rows.is_err() {
            // clingo may have been stopped half way.
            self.note(Change::Program);
        }
        rows.map(Some)
    }

    fn is_consistent(&mut self, store: &Store, limits: Limits<'_>) -> Result<bool> {
        if store.has_contradictory_facts() {
            return Ok(false);
        }
        if matches!(self.state, State::Unsolved) && !store.rules().is_empty() {
            let solved = Solved::new(store, None, &self.brake, limits)?;
            self.state = solved.map_or(State::NoAnswerSet, |solved| State::Solved(Box::new(solved)));
        }
        Ok(!matches!(self.state, State::NoAnswerSet))
    }

    fn answer(
        &mut self,
        store: &mut Store,
        query: &Query,
        inputs: &[Symbol],
        limits: Limits<'_>,
    ) -> Result<Vec<Row>> {
        let truth = |holds: bool| if holds { vec![Row::new()] } else { Vec::new() };
        let conjunction = match &query.form {
            Form::Empty => return Ok(truth(true)),
            Form::Input => {
                return self
                    .holds(store, as_atom(&inputs[0], &query.inputs[0])?, query.mode, limits)
                    .map(truth);
            }
            Form::Conjunction(conjunction) => conjunction,
        };
        if let Some(plan) = &conjunction.plan {
            let mut varying = SmallVec::<[&Lookup; 4]>::new();
            for lookup in plan.lookups() {
                let predicate = &lookup.atom.predicate;
                if self
                    .solved_for(store, predicate)
                    .map_or(Ok(false), |solved| solved.may_vary(predicate, limits))?
                {
                    varying.push(lookup);
                }
            }
            let rows = self.estimate(store, plan, &conjunction.outputs, query.mode, inputs, limits)?;
            // The two estimates enclose the answers of either mode.
            if conjunction.follows_from_atoms(query.mode, &varying)
                || rows
                    == self.estimate(store, plan, &conjunction.outputs, query.mode.other(), inputs, limits)?
            {
                return Ok(rows);
            }
        }
        self.ask_clingo(store, query, conjunction, inputs, limits)
    }

    /// The solved program, unless the store's facts are all there is to this predicate.
    fn solved_for(&mut self, store: &Store, predicate: &Predicate) -> Option<&mut Solved> {
        match &mut self.state {
            State::Solved(solved) if store.rules_mention(&predicate.name) => Some(solved),
            _ => None,
        }
    }

    fn holds(&mut self, store: &Store, atom: &Symbol, mode: Mode, limits: Limits<'_>) -> Result<bool> {
        let Some(predicate) = atom.as_function().map(|function| function.predicate()) else {
            return Ok(false);
        };
        match self.solved_for(store, &predicate) {
            Some(solved) => Ok(solved.compute(&predicate, mode, limits)?.atoms().contains(atom)),
            None => Ok(store.holds_fact(atom)),
        }
    }

    /// The answers in which each literal, taken by itself, holds in this mode.
    fn estimate(
        &mut self,
        store: &mut Store,
        plan: &Plan,
        outputs: &[usize],
        mode: Mode,
        inputs: &[Symbol],
        limits: Limits<'_>,
    ) -> Result<Vec<Row>> {
        let mode_of = |lookup: &Lookup| if lookup.sign == Sign::Not { mode.other() } else { mode };
        for lookup in plan.lookups() {
            let predicate = &lookup.atom.predicate;
            let relation = match self.solved_for(store, predicate) {
                Some(solved) => Some(solved.compute(predicate, mode_of(lookup), limits)?),
                None => store.relation(predicate),
            };
            if let Some(relation) = relation.filter(|_| !lookup.is_ground) {
                relation.index(&lookup.key);
            }
        }
        let relation = |lookup: &Lookup| match (&self.state, &lookup.atom.predicate) {
            (State::Solved(solved), predicate) if store.rules_mention(&predicate.name) => {
                solved.computed(predicate, mode_of(lookup))
            }
            (_, predicate) => store.facts().get(predicate),
        };
        let relations: SmallVec<[Option<&Relation>; 4]> =
            plan.steps.iter().map(|step| relation(step.lookup()?)).collect();
        join(plan, &relations, outputs, Bindings::new(limits, store.constants.values(), inputs))
    }

    fn ask_clingo(
        &mut self,
        store: &Store,
        query: &Query,
        conjunction: &Conjunction,
        inputs: &[Symbol],
        limits: Limits<'_>,
    ) -> Result<Vec<Row>> {
        let replies = self.replies.entry(query.id).or_default();
        if replies.is_complete || replies.rows.contains_key(inputs) {
            return Ok(replies.rows.get(inputs).cloned().unwrap_or_default());
        }
        let for_all_inputs =
            replies.rows.len() >= Self::ASKED_OFTEN && conjunction.ranges_over_inputs(inputs.len());
        let leading = if for_all_inputs { &query.inputs[..] } else { &[] };

        // Nothing else mentions the new rule's head, so the answer sets stay as they are but for it.
        let statement = &conjunction.rule.statement;
        let mut name = "_answer".to_owned();
        while store.rules_mention(&name) || statement.identifiers().any(|other| other == name) {
            name.push('\'');
        }
        let outputs = conjunction.outputs.iter().map(|&slot| &statement.variables[slot].mention);
        let arguments: Vec<&str> = leading.iter().chain(outputs).map(|mention| &*mention.name).collect();
        let head = format!("{name}({}) :-", arguments.join(","));
        let clause =
            Clause { head: &head, rule: &conjunction.rule, inputs: (!for_all_inputs).then_some(inputs) };
        let mut atoms = Vec::new();
        if let Some(mut solved) = Solved::new(store, Some(clause), &self.brake, limits)? {
            let predicate = Predicate { name: name.into(), arity: arguments.len(), negated: false };
            atoms.extend(solved.compute(&predicate, query.mode, limits)?.atoms().iter().cloned());
        }
        atoms.sort_unstable();

        if for_all_inputs || replies.rows.len() >= Self::MOST_REPLIES {
            *replies = Replies { rows: Map::default(), is_complete: for_all_inputs };
        }
        replies.rows.insert(inputs.to_vec(), Vec::new());
        for atom in &atoms {
            let (key, row) = atom.arguments().split_at(leading.len());
            let key = if for_all_inputs { key } else { inputs };
            replies.rows.entry(key.to_vec()).or_default().push(row.into());
        }
        Ok(replies.rows[inputs].clone())
    }
}
