//! A prepared query.

use jazzyk_sdk::{Error, Formula, Result, Scope, Variable};

use crate::clauses::Inputs;
use crate::configuration::Configuration;
use crate::join::{Atom, Goal, Lookup, MOST_GOALS, Plan, Solving};
use crate::limits::Limits;
use crate::solver::{self, Check, Clause, Mode};
use crate::store::Rule;
use crate::symbol::{Map, Name, Predicate, Set, Symbol};
use crate::syntax::{Mention, Source, Splitter, Statement};
use crate::term::{Body, Compound, Head, Literal, Sign, Term, Tree};
use crate::translate::{self, Context, Translation, translate};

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
    pub rule: Rule,
    /// `None` where it takes more than a join, and so becomes a rule.
    pub join: Option<PlainJoin>,
    /// The slots of the shared variables.
    pub outputs: Vec<usize>,
}

/// A query of nothing but literals and comparisons.
pub struct PlainJoin {
    pub goals: Vec<Goal>,
    /// By source.
    pub predicates: Set<Predicate>,
    pub plan: Plan,
    /// From this step on all outputs are bound, so one solution is enough.
    pub answered_from: usize,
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

        let mut splitter = Splitter::new(Source::new(formula.text, formula.origin));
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
        let conjunction = Conjunction::new(statement, inputs.len(), outputs);
        if !conjunction.rule.is_plainly_safe {
            let stand_ins = Configuration::stand_ins(inputs.len());
            let clause = Clause { head: ":-", rule: &conjunction.rule, inputs: Some(&stand_ins) };
            solver::check([clause], configuration.constants_to_check_with(), Check::Safety, limits)?;
        }
        configuration
            .vocabulary
            .slips(&conjunction.rule.statement)
            .into_iter()
            .for_each(|slip| scope.warn(slip));
        Ok(Query { id, mode, inputs, form: Form::Conjunction(Box::new(conjunction)) })
    }
}

impl PlainJoin {
    fn new(body: Body, variables: usize, outputs: &[usize]) -> Option<PlainJoin> {
        (body.aggregates.is_empty() && body.literals.len() <= MOST_GOALS).then_some(())?;
        let mut predicates = Set::default();
        let goal = |literal| match literal {
            Literal::Atom(sign, atom) if sign == Sign::Plain || !atom.hides_anonymous() => {
                let source = predicates.insert_full(atom.predicate).0;
                Some(Goal::Atom(sign, Atom { source, arguments: atom.arguments }))
            }
            Literal::Comparison(left, comparison, right) => Some(Goal::Comparison(left, comparison, right)),
            _ => None,
        };
        let goals: Vec<Goal> = body.literals.into_iter().map(goal).collect::<Option<_>>()?;
        let plan = Plan::new(&goals, variables, (&[], None), Solving::Never, |_| 1000)?;
        let last_output =
            plan.steps.iter().rposition(|step| step.binds.iter().any(|slot| outputs.contains(slot)));
        Some(PlainJoin { goals, predicates, plan, answered_from: last_output.map_or(0, |index| index + 1) })
    }

    pub fn arguments(&self, lookup: &Lookup) -> &[Term] {
        self.goals[lookup.goal].atom().map_or(&[], |(_, atom)| &atom.arguments)
    }

    /// Whether the answers follow from which single atoms are sure and which possible. `varying` are
    /// the lookups whose atoms may differ between answer sets.
    pub fn follows_from_atoms(&self, mode: Mode, varying: &[&Lookup], outputs: &[usize]) -> bool {
        let has = |lookup: &Lookup, test: &dyn Fn(&Term) -> bool| {
            self.arguments(lookup).iter().any(|term| term.any(&test))
        };
        let has_anonymous = |lookup: &Lookup| has(lookup, &Term::is_anonymous);
        let is_unshared = |term: &Term| matches!(term, Term::Variable(slot) if !outputs.contains(slot));
        match (mode, varying) {
            // "In every answer set" passes through a conjunction, but not through "for some value".
            (Mode::Sure, _) => varying.iter().all(|lookup| {
                !has(lookup, &is_unshared) && (lookup.sign == Sign::Not || !has_anonymous(lookup))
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
        let mut positive = self.plan.lookups().filter(|lookup| lookup.sign == Sign::Plain);
        positive.any(|lookup| (0..count).all(|index| holds(self.arguments(lookup), index)))
    }
}

impl Conjunction {
    pub fn new(statement: Statement, inputs: usize, outputs: Vec<usize>) -> Conjunction {
        let join = statement
            .parser()
            .query()
            .and_then(|body| PlainJoin::new(body, statement.variables.len(), &outputs));
        let rule = Rule { statement, is_plainly_safe: false, translation: None, is_query: true };
        let mut conjunction = Conjunction { rule, join, outputs };
        conjunction.rule.is_plainly_safe = conjunction.join.is_some()
            || conjunction.translate(inputs, &Map::default(), Solving::Never, None).is_some();
        conjunction
    }

    /// The query as a rule that reads its inputs from one relation and derives its answers in another.
    pub fn translate(
        &self,
        inputs: usize,
        constants: &Map<Name, Symbol>,
        solving: Solving,
        is_open: Option<&dyn Fn(&Predicate) -> bool>,
    ) -> Option<Translation> {
        let statement = &self.rule.statement;
        let head = Head::Answer(Compound::tuple(self.outputs.iter().copied().map(Term::Variable).collect()));
        let inputs = translate::Inputs::OfQuery(inputs, self.outputs.len());
        let context = Context { constants, inputs, solving, is_open };
        translate(vec![Tree { head, body: statement.parser().query()? }], statement.variables.len(), context)
    }
}
