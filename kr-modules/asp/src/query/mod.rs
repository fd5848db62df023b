//! A prepared query.

mod join;
mod plan;

use jazzyk_sdk::{Error, Formula, Result, Scope, Variable};
use smallvec::SmallVec;

pub use self::join::join;
pub use self::plan::{Lookup, Plan};
use crate::clauses::Inputs;
use crate::configuration::Configuration;
use crate::limits::Limits;
use crate::solver::{self, Check, Clause, Mode};
use crate::store::Rule;
use crate::symbol::Symbol;
use crate::syntax::{Mention, Source, Splitter, Statement};
use crate::term::{Sign, Term};

/// One answer: a value for each output.
pub type Row = SmallVec<[Symbol; 2]>;

pub struct Query {
    /// Tells it from the configuration's other queries.
    pub id: usize,
    pub mode: Mode,
    pub inputs: Vec<Mention>,
    pub form: Form,
}

pub enum Form {
    /// It holds wherever there is an answer set.
    Empty,
    /// The atom that its one input holds.
    Input,
    Conjunction(Box<Conjunction>),
}

pub struct Conjunction {
    /// The body, for clingo.
    pub rule: Rule,
    /// `None` where only clingo can answer.
    pub plan: Option<Plan>,
    /// The slots of the shared variables.
    pub outputs: Vec<usize>,
}

impl Query {
    pub fn prepare(
        configuration: &mut Configuration,
        formula: &Formula<'_>,
        scope: &mut Scope<'_>,
    ) -> Result<Query> {
        let host = scope.host().clone();
        let limits = Limits::new(&host, configuration.max_size);
        let mode = if formula.operator == "poss_believes" { Mode::Possible } else { Mode::Sure };
        let id = configuration.next_query_id();

        let mut splitter = Splitter::new(Source { text: formula.text.into(), origin: formula.origin });
        let Some(tokens) = splitter.next_statement(limits)? else {
            return Ok(Query { id, mode, inputs: Vec::new(), form: Form::Empty });
        };
        if formula.operator == "consistent" {
            return Err(Error::new("`consistent` takes an empty formula")
                .with_fix("write `[{ }]`, or ask `poss_believes` whether this holds in some answer set"));
        }
        if let Some(neck) = tokens.iter().find(|token| token.mark() == ":-") {
            return Err(Error::new("syntax error, unexpected :- in a query")
                .at(neck.range.clone())
                .with_fix("a query is a conjunction, such as `at(X), not wall(X)`; `add` takes rules"));
        }
        if splitter.next_statement(limits)?.is_some() {
            return Err(Error::new("syntax error, a query goes on after its full stop")
                .at(tokens[tokens.len() - 1].range.clone())
                .with_fix("join the parts of a query with commas"));
        }

        let mut inputs = Inputs::default();
        let statement =
            Statement::new(&splitter.source, tokens, true, |name, range| inputs.find(scope, name, range));
        let inputs = inputs.into_mentions();
        if statement.parser().lone_input().is_some() {
            return Ok(Query { id, mode, inputs, form: Form::Input });
        }
        let mut outputs = Vec::new();
        for (slot, variable) in statement.variables.iter().enumerate() {
            let Mention { name, range } = &variable.mention;
            if !variable.is_local && scope.variable(name) == Variable::Free {
                scope.output(name, range.clone());
                outputs.push(slot);
            }
        }
        let plan = statement.parser().body().and_then(|body| Plan::new(&body, statement.variables.len()));
        let rule =
            Rule { divisions: statement.parser().divisions(), is_plainly_safe: plan.is_some(), statement };
        if plan.is_none() {
            let stand_ins = Configuration::stand_ins(inputs.len());
            let clause = Clause { head: ":-", rule: &rule, inputs: Some(&stand_ins) };
            solver::check([clause], configuration.constants_to_check_with(), Check::Safety, limits)?;
        }
        Ok(Query { id, mode, inputs, form: Form::Conjunction(Box::new(Conjunction { rule, plan, outputs })) })
    }
}

impl Conjunction {
    /// Whether the answers follow from which single atoms are sure and which possible. `varying` are
    /// the lookups whose atoms may differ between answer sets.
    pub fn follows_from_atoms(&self, mode: Mode, varying: &[&Lookup]) -> bool {
        let has_anonymous = |lookup: &Lookup| lookup.atom.any(&Term::is_anonymous);
        let is_unshared = |term: &Term| matches!(term, Term::Variable(slot) if !self.outputs.contains(slot));
        match (mode, varying) {
            // "In every answer set" passes through a conjunction, but not through "for some value".
            (Mode::Sure, _) => varying.iter().all(|lookup| {
                !lookup.atom.any(&is_unshared) && (lookup.sign == Sign::Not || !has_anonymous(lookup))
            }),
            // "In one answer set" passes through "for some value", but not through a conjunction.
            (Mode::Possible, []) => true,
            (Mode::Possible, [lookup]) => lookup.sign != Sign::Not || !has_anonymous(lookup),
            (Mode::Possible, _) => false,
        }
    }

    /// Whether one atom holds all inputs as plain arguments, so that clingo can answer for all their
    /// values at once, with no more work than for each in turn.
    pub fn ranges_over_inputs(&self, count: usize) -> bool {
        fn holds(terms: &[Term], index: usize) -> bool {
            terms.iter().any(|term| match term {
                Term::Function(function) => holds(&function.arguments, index),
                other => *other == Term::Input(index),
            })
        }
        let mut positive =
            self.plan.iter().flat_map(Plan::lookups).filter(|lookup| lookup.sign == Sign::Plain);
        positive.any(|lookup| (0..count).all(|index| holds(&lookup.atom.arguments, index)))
    }
}
