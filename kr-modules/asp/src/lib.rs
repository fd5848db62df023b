//! Jazzyk's `asp` module: a knowledge base in clingo's language.
//!
//! `syntax` reads formulas, `clauses` and `query` prepare them, `update` changes the `store`, and the
//! `reasoner` answers queries about it. Only `solver` knows clingo.

mod arithmetic;
mod clauses;
mod configuration;
mod constants;
mod crossing;
mod evaluate;
mod limits;
mod query;
mod reasoner;
mod relation;
mod solver;
mod store;
mod symbol;
mod syntax;
mod term;
mod update;

use jazzyk_sdk::{
    About, Answers, Call, Error, Formula, Host, Interrupter, Module, Operator, Origin, Result, Role, Scope,
    Setting, SettingKind, Settings, Value,
};

use crate::arithmetic::Fault;
use crate::clauses::{Clauses, Purpose, Reader};
use crate::configuration::Configuration;
use crate::limits::Limits;
use crate::query::Query;
use crate::reasoner::Reasoner;
use crate::store::Store;
use crate::syntax::Source;
use crate::update::Change;

pub struct Asp {
    host: Host,
    max_size: usize,
    store: Store,
    reasoner: Reasoner,
    /// The last update that changed the store.
    last_update: Origin,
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
            Operator::new("sure_believes", "the answers that hold in every answer set"),
            Operator::new("believes", "the same as sure_believes"),
            Operator::new("poss_believes", "the answers that hold in some answer set"),
            Operator::new("consistent", "whether there is an answer set"),
        ])
        .updates(&[
            Operator::new("add", "adds facts and rules"),
            Operator::new("del", "removes facts and rules; in a fact, _ matches anything"),
        ])
        .settings(&[
            Setting::new("file", SettingKind::String, "a file of clauses to start with"),
            Setting::new(
                "max_size",
                SettingKind::Int,
                "the most ground rules, facts in one update or answers to one query",
            )
            .with_default("10000000"),
        ]);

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
        let source = Source { text: formula.text.into(), origin: formula.origin };
        let clauses = Clauses::read(source, purpose, Reader::Formula(scope), configuration)?;
        Ok(Handle(Prepared::Update(purpose, clauses)))
    }

    fn initialize(configuration: &Configuration, call: &mut Call<'_>) -> Result<Asp> {
        let mut asp = Asp {
            host: call.host().clone(),
            max_size: configuration.max_size,
            store: Store::default(),
            reasoner: Reasoner::default(),
            last_update: Origin::HERE,
            has_warned: false,
        };
        asp.store.constants = configuration.initial_constants.clone();
        asp.store.constants.resolve(Limits::new(&asp.host, asp.max_size)).map_err(Fault::into_error)?;
        if let Some(clauses) = &configuration.file {
            asp.apply(Purpose::Initialize, clauses, &[])?;
        }
        Ok(asp)
    }

    fn query(&mut self, handle: &Handle, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        let Prepared::Query(query) = &handle.0 else { return Err(Error::new("an update is no query")) };
        let inputs = crossing::to_symbols(arguments, &query.inputs)?;
        let limits = Limits::new(&self.host, self.max_size);
        let rows = self.reasoner.ask(&mut self.store, query, &inputs, limits)?;
        if rows.is_none() && !self.has_warned {
            let warning = Error::new("there is no answer set after this update, so every query is false");
            let fix = "look for a violated constraint, an atom beside its classical negation, or a loop through `not`";
            answers.warn(warning.within(self.last_update).with_fix(fix));
        }
        self.has_warned = rows.is_none();
        let mut values = Vec::new();
        for row in rows.unwrap_or_default() {
            limits.go_on()?;
            values.clear();
            values.extend(row.iter().map(crossing::to_value));
            if !answers.give(&values) {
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

    fn interrupter(&self) -> Option<Interrupter> {
        let (host, brake) = (self.host.clone(), self.reasoner.brake.clone());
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
        let change = update(&mut self.store, clauses, inputs, Limits::new(&self.host, self.max_size))?;
        self.reasoner.note(change);
        if change != Change::Nothing {
            self.last_update = clauses.origin;
        }
        Ok(())
    }
}
