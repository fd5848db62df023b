//! Jazzyk's `asp` module: a knowledge base in clingo's language.
//!
//! `syntax` reads formulas, `clauses` and `query` prepare them, and `update` changes the `store`. When a
//! query comes, the `reasoner` catches up: the `program` has rules `translate`d for the `engine`, which
//! keeps the stratified part up to date by `join`s, and leaves the rest to the `search`. Then `answer`
//! reads the results. Only `solver` knows clingo. `snapshot` and `inspect` write the store out.

mod answer;
mod arithmetic;
mod clauses;
mod configuration;
mod constants;
mod crossing;
#[cfg(test)]
mod differential;
mod engine;
mod evaluate;
mod graph;
mod inspect;
mod join;
mod limits;
mod program;
mod query;
mod reasoner;
mod relation;
mod search;
mod sieve;
mod slab;
mod snapshot;
mod solver;
mod store;
mod symbol;
mod syntax;
mod term;
mod translate;
mod update;
mod vocabulary;

use jazzyk_sdk::{
    About, Answers, Call, Error, Formula, Host, Interrupter, Module, Operator, Origin, Result, Role, Scope,
    Setting, SettingKind, Settings, Value,
};

use crate::answer::Row;
use crate::arithmetic::Fault;
use crate::clauses::{Clauses, Purpose, Reader};
use crate::configuration::Configuration;
use crate::limits::Limits;
use crate::query::Query;
use crate::reasoner::Reasoner;
use crate::sieve::Sieve;
use crate::snapshot::Archivist;
use crate::syntax::Source;

pub struct Asp {
    host: Host,
    max_size: usize,
    reasoner: Reasoner,
    archivist: Archivist,
    /// Room for a query's answers.
    rows: Vec<Row>,
    values: Vec<Value>,
    /// The last update that changed the store, unless a snapshot has since.
    last_update: Option<Origin>,
    /// The user has been told that there is no answer set, and no query has found one since.
    has_warned: bool,
}

/// A prepared formula.
pub struct Handle(Prepared);

enum Prepared {
    Query(Query),
    Update(Purpose, Clauses),
}

impl Module for Asp {
    const ABOUT: About = About::new("asp", "facts and rules in the language of clingo, an answer set solver")
        .queries(&[
            Operator::new("sure_believes", "[{ at(Place) }]: the answers that hold in every answer set"),
            Operator::new("believes", "[{ near(Place), not at(Place) }]: the same as sure_believes"),
            Operator::new("poss_believes", "[{ near(Place) }]: the answers that hold in some answer set"),
            Operator::new("consistent", "[{ }]: whether there is an answer set"),
        ])
        .updates(&[
            Operator::new(
                "add",
                "[{ at(hall). door(hall, yard). near(Y) :- at(X), door(X, Y). }]: adds facts and rules",
            ),
            Operator::new("del", "[{ at(_) }]: removes facts and rules; in a fact, _ matches anything"),
        ])
        .settings(&[
            Setting::new("file", SettingKind::String, "a file of clauses to start with"),
            Setting::new(
                "max_size",
                SettingKind::Int,
                "the most ground rules, facts in one update or answers to one query",
            )
            .with_default("10000000"),
            Setting::new(
                "engine",
                SettingKind::String,
                "auto, or clingo to have it ground all rules after each change",
            )
            .with_default("auto"),
        ])
        .self_contained()
        .with_rebase();

    type Configuration = Configuration;
    type Handle = Handle;

    fn configure(settings: &Settings<'_>, call: &mut Call<'_>) -> Result<Configuration> {
        Configuration::new(settings, call)
    }

    fn survey(configuration: &mut Configuration, formula: &Formula<'_>) {
        configuration.survey(formula);
    }

    fn prepare(
        configuration: &mut Configuration,
        formula: &Formula<'_>,
        scope: &mut Scope<'_>,
    ) -> Result<Handle> {
        let purpose = match formula.role {
            Role::Query => {
                return Ok(Handle(Prepared::Query(Query::prepare(configuration, formula, scope)?)));
            }
            Role::OnInitialize => Purpose::Initialize,
            _ if formula.operator == "del" => Purpose::Delete,
            _ => Purpose::Add,
        };
        let source = Source::new(formula.text, formula.origin);
        let clauses = Clauses::read(source, purpose, Reader::Formula(scope), configuration)?;
        Ok(Handle(Prepared::Update(purpose, clauses)))
    }

    fn sieve(_configuration: &mut Configuration, guards: &[&Handle]) -> Option<jazzyk_sdk::Sieve<Asp>> {
        let sieve = Sieve::new(guards.iter().map(|guard| guard.query()))?;
        Some(Box::new(move |asp, candidates| {
            let limits = Limits::new(&asp.host, asp.max_size);
            // An error, or the warning that there is no answer set, is left for a guard to give.
            if asp.reasoner.is_consistent(limits).or_else(|_| limits.go_on().map(|()| false))? {
                asp.has_warned = false;
                sieve.sift(&mut asp.reasoner, &mut |guards| candidates.keep(guards));
            } else {
                candidates.keep(sieve.all());
            }
            asp.trace(candidates);
            Ok(())
        }))
    }

    fn initialize(configuration: &Configuration, call: &mut Call<'_>) -> Result<Asp> {
        configuration.has_started.set(true);
        let mut asp = Asp {
            host: call.host().clone(),
            max_size: configuration.max_size,
            reasoner: Reasoner::new(configuration.method, call.host().is_tracing()),
            archivist: Archivist::new(configuration.catalogue.clone()),
            rows: Vec::new(),
            values: Vec::new(),
            last_update: None,
            has_warned: false,
        };
        let mut constants = configuration.initial_constants.clone();
        constants.resolve(Limits::new(&asp.host, asp.max_size)).map_err(Fault::into_error)?;
        asp.reasoner.store.set_constants(constants);
        if let Some(clauses) = &configuration.file {
            asp.apply(Purpose::Initialize, clauses, &[])?;
        }
        Ok(asp)
    }

    fn query(&mut self, handle: &Handle, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        let Some(query) = handle.query() else { return Err(Error::new("an update is no query")) };
        let inputs = crossing::to_symbols(arguments, &query.inputs)?;
        let asked = self.reasoner.ask(query, &inputs, &mut self.rows, Limits::new(&self.host, self.max_size));
        self.trace(answers);
        let is_consistent = asked?;
        if !is_consistent && !self.has_warned {
            let warning = match self.last_update {
                Some(update) => {
                    Error::new("there is no answer set after this update, so every query is false")
                        .within(update)
                }
                None => Error::new("the restored clauses have no answer set, so every query is false"),
            };
            let fix = "look for a violated constraint, an atom beside its classical negation, or a loop through `not`";
            answers.warn(warning.with_fix(fix));
        }
        self.has_warned = !is_consistent;
        for row in self.rows.drain(..) {
            Limits::new(&self.host, self.max_size).go_on()?;
            self.values.clear();
            self.values.extend(row.iter().map(crossing::to_value));
            if !answers.give(&self.values) {
                break;
            }
        }
        Ok(())
    }

    fn update(&mut self, handle: &Handle, arguments: &[&Value], _call: &mut Call<'_>) -> Result<()> {
        let Prepared::Update(purpose, clauses) = &handle.0 else {
            return Err(Error::new("a query is no update"));
        };
        self.apply(*purpose, clauses, arguments)
    }

    fn snapshot(&mut self, _call: &mut Call<'_>) -> Result<Vec<u8>> {
        Ok(self.archivist.snapshot(&mut self.reasoner.store))
    }

    fn restore(&mut self, snapshot: &[u8], _call: &mut Call<'_>) -> Result<()> {
        let limits = Limits::new(&self.host, self.max_size);
        if self.archivist.restore(&mut self.reasoner.store, snapshot, limits)? {
            self.note_change(None);
        }
        Ok(())
    }

    fn rebase(&mut self, start: &[u8], now: &[u8], _call: &mut Call<'_>) -> Result<()> {
        let limits = Limits::new(&self.host, self.max_size);
        if self.archivist.rebase(&mut self.reasoner.store, start, now, limits)? {
            self.note_change(None);
        }
        Ok(())
    }

    fn inspect(&mut self, _call: &mut Call<'_>) -> Result<String> {
        inspect::inspect(&self.reasoner.store, Limits::new(&self.host, self.max_size))
    }

    fn interrupter(&self) -> Option<Interrupter> {
        let (host, brake) = (self.host.clone(), self.reasoner.search.brake.clone());
        // A late nudge must not cut short the search of the next call.
        Some(Box::new(move || {
            if host.interrupted() {
                brake.pull();
            }
        }))
    }
}

impl Asp {
    fn apply(&mut self, purpose: Purpose, clauses: &Clauses, arguments: &[&Value]) -> Result<()> {
        let inputs = crossing::to_symbols(arguments, &clauses.inputs)?;
        let update = if purpose == Purpose::Delete { update::delete } else { update::add };
        if update(&mut self.reasoner.store, clauses, &inputs, Limits::new(&self.host, self.max_size))? {
            self.note_change(Some(clauses.origin));
        }
        Ok(())
    }

    fn note_change(&mut self, update: Option<Origin>) {
        self.reasoner.note_change();
        self.last_update = update;
    }

    fn trace(&mut self, call: &mut Call<'_>) {
        self.reasoner.take_remarks().into_iter().for_each(|remark| call.trace(remark));
    }
}

impl Handle {
    fn query(&self) -> Option<&Query> {
        if let Prepared::Query(query) = &self.0 { Some(query) } else { None }
    }
}
