//! A formula of `add` or `del`, or a file, read and checked.

use std::ops::Range;
use std::sync::Arc;

use jazzyk_sdk::{Call, Error, Origin, Result, Scope, Variable};

use crate::arithmetic::Fault;
use crate::configuration::Configuration;
use crate::constants::Definition;
use crate::evaluate::Bindings;
use crate::limits::Limits;
use crate::solver::{self, Check, Clause};
use crate::store::Rule;
use crate::symbol::{Map, Set};
use crate::syntax::{Kind, Mention, Source, Splitter, Statement};
use crate::term::{Compound, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Initialize,
    Add,
    Delete,
}

pub struct Fact {
    pub atom: Compound,
    pub origin: Origin,
    pub range: Range<usize>,
}

#[derive(Default)]
pub struct Clauses {
    /// What a warning about this update points at.
    pub origin: Origin,
    pub inputs: Vec<Mention>,
    pub facts: Vec<Fact>,
    /// The inputs that are whole facts, as in `add beliefs [{ Percept }]`.
    pub input_facts: Vec<usize>,
    pub constants: Vec<Arc<Definition>>,
    pub rules: Vec<Arc<Rule>>,
}

/// The bound variables that a formula mentions.
#[derive(Default)]
pub struct Inputs(Vec<Mention>);

impl Inputs {
    /// The index of `name` among the call's arguments, if it is bound.
    pub fn find(&mut self, scope: &mut Scope<'_>, name: &str, range: Range<usize>) -> Option<usize> {
        (scope.variable(name) == Variable::Bound).then(|| self.require(scope, name, range, ""))
    }

    /// The host reports it if `name` is not bound.
    fn require(&mut self, scope: &mut Scope<'_>, name: &str, range: Range<usize>, fix: &str) -> usize {
        let index = scope.input_with_fix(name, range.clone(), fix);
        if index == self.0.len() {
            self.0.push(Mention { name: name.into(), range });
        }
        index
    }

    pub fn into_mentions(self) -> Vec<Mention> {
        self.0
    }
}

/// The call that reads a text. Only a formula shares variables with Jazzyk.
pub enum Reader<'a, 'b> {
    Formula(&'a mut Scope<'b>),
    File(&'a mut Call<'b>),
}

impl<'b> Reader<'_, 'b> {
    fn call(&mut self) -> &mut Call<'b> {
        match self {
            Reader::Formula(scope) => scope,
            Reader::File(call) => call,
        }
    }
}

impl Clauses {
    pub fn read(
        source: Source,
        purpose: Purpose,
        mut reader: Reader<'_, '_>,
        configuration: &mut Configuration,
    ) -> Result<Clauses> {
        let host = reader.call().host().clone();
        let limits = Limits::new(&host, configuration.max_size);
        let mut reading = Reading::new(source.origin, purpose, limits);

        let mut included = Set::from_iter([source.origin]);
        let mut open = vec![Splitter::new(source)];
        loop {
            let is_outermost = open.len() == 1;
            let Some(splitter) = open.last_mut() else { break };
            let Some(tokens) = splitter.next_statement(limits)? else {
                // As in clingo, the end of an included file returns to the base part.
                open.pop();
                reading.in_base = true;
                continue;
            };
            let mut scope = match &mut reader {
                Reader::Formula(scope) if is_outermost => Some(&mut **scope),
                _ => None,
            };
            let statement = Statement::new(&splitter.source, tokens, false, |name, range| {
                reading.inputs.find(scope.as_mut()?, name, range)
            });
            if statement.tokens[0].mark() != "#include" {
                reading.take(statement, scope)?;
                continue;
            }
            let Some(path) = statement.parser().include() else {
                let error = statement.error("`#include` takes the path of a file, in double quotes");
                return Err(error.with_fix("clingo's own includes, such as <incmode>, are not available"));
            };
            let (text, origin) = reader.call().read_file(&path, statement.source.origin)?;
            if included.insert(origin) {
                open.push(Splitter::new(Source::new(text, origin)));
            }
        }
        reading.finish(configuration)
    }

    /// With no host, so with no files. The variable `I` is an input.
    #[cfg(test)]
    pub fn from_text(
        text: &str,
        purpose: Purpose,
        configuration: &mut Configuration,
        limits: Limits<'_>,
    ) -> Result<Clauses> {
        let mut reading = Reading::new(Origin::HERE, purpose, limits);
        let mut splitter = Splitter::new(Source::new(text, Origin::HERE));
        while let Some(tokens) = splitter.next_statement(limits)? {
            let statement = Statement::new(&splitter.source, tokens, false, |name, range| {
                (name == "I")
                    .then(|| reading.inputs.0 = vec![Mention { name: name.into(), range }])
                    .map(|()| 0)
            });
            reading.take(statement, None)?;
        }
        reading.finish(configuration)
    }
}

/// In `p, q.` with no body. Users write that for two facts, since a comma in a query means "and".
fn comma_between_facts(statement: &Statement) -> Option<Range<usize>> {
    let (mut depth, mut comma) = (0, None);
    for token in &statement.tokens {
        match statement.text(token) {
            "(" => depth += 1,
            ")" => depth -= 1,
            "," if depth == 0 => comma = comma.or(Some(token.range.clone())),
            ":-" | ":~" | ":" | "{" | "[" => return None,
            _ => {}
        }
    }
    comma
}

struct Reading<'a> {
    clauses: Clauses,
    purpose: Purpose,
    limits: Limits<'a>,
    inputs: Inputs,
    /// Statements that have no bearing on the answer sets, to be checked and dropped.
    inert: Vec<(Rule, Check)>,
    /// Whether the last `#program` was `base`, the only part that is grounded.
    in_base: bool,
}

impl<'a> Reading<'a> {
    fn new(origin: Origin, purpose: Purpose, limits: Limits<'a>) -> Reading<'a> {
        let clauses = Clauses { origin, ..Clauses::default() };
        Reading { clauses, purpose, limits, inputs: Inputs::default(), inert: Vec::new(), in_base: true }
    }

    fn take(&mut self, statement: Statement, scope: Option<&mut Scope<'_>>) -> Result<()> {
        let first = statement.tokens[0].mark();
        if first == "#program" {
            let name = statement.tokens[1..].iter().map(|token| statement.text(token)).collect::<String>();
            self.in_base = matches!(name.trim_end_matches('.'), "base" | "base()");
            self.inert.push((Rule::new(statement), Check::Syntax));
        } else if let Some((name, term, overrides)) = statement.parser().constant() {
            self.clauses.constants.push(Arc::new(Definition { name, term, overrides, statement }));
        } else if matches!(first, "#show" | "#project" | "#defined") {
            let check = if self.in_base { Check::Safety } else { Check::Syntax };
            self.inert.push((Rule::new(statement), check));
        } else if !self.in_base && first != "#theory" {
            self.inert.push((Rule::new(statement), Check::Syntax));
        } else if let Some(atoms) = statement.parser().fact() {
            self.check_variables(&statement, scope)?;
            for atom in atoms {
                let origin = statement.source.origin;
                atom.arguments
                    .iter()
                    .try_for_each(|term| self.check_term(term))
                    .map_err(|error| error.within(origin))?;
                self.clauses.facts.push(Fact { atom, origin, range: statement.range() });
            }
        } else if let Some(index) = statement.parser().lone_input() {
            self.clauses.input_facts.push(index);
        } else if statement.tokens.len() == 2 && !statement.variables.is_empty() {
            self.check_variables(&statement, scope)?;
        } else {
            if let (Some(scope), Some(comma)) = (scope, comma_between_facts(&statement)) {
                let warning =
                    statement.error("a comma between facts means \"or\", so this is one disjunction");
                scope.warn(
                    warning
                        .at(comma)
                        .with_fix("end each fact with a full stop, or write `;` if \"or\" is meant"),
                );
            }
            self.clauses.rules.push(Arc::new(Rule::new(statement)));
        }
        Ok(())
    }

    /// A fact has no variables of its own, but for `_` in `del`.
    fn check_variables(&mut self, fact: &Statement, mut scope: Option<&mut Scope<'_>>) -> Result<()> {
        let deletes = self.purpose == Purpose::Delete;
        let fix = if deletes {
            "bind it with a query first, or write `_` to match anything"
        } else {
            "a variable in a fact is unsafe unless a query has bound it; a symbol starts with a small letter"
        };
        for token in &fact.tokens {
            let name = fact.text(token);
            let cause = match (token.kind, &mut scope) {
                (Kind::Variable(_), Some(scope))
                    if self.purpose != Purpose::Initialize && scope.variable(name) == Variable::Free =>
                {
                    self.inputs.require(scope, name, token.range.clone(), fix);
                    continue;
                }
                (Kind::Variable(_), _) if deletes => format!("the variable `{name}` is not bound here"),
                (Kind::Variable(_) | Kind::Anonymous, _) if !deletes => {
                    format!("unsafe variables: '{name}' is unsafe")
                }
                _ => continue,
            };
            return Err(fact.error(cause).at(token.range.clone()).with_fix(fix));
        }
        Ok(())
    }

    /// Finds arithmetic in a fact that must fail whatever the variables and constants stand for.
    fn check_term(&self, term: &Term) -> Result<()> {
        let range = match term {
            Term::Unary(operation) => &operation.range,
            Term::Binary(operation) => &operation.range,
            Term::Interval(interval) => &interval.range,
            _ => return term.parts().iter().try_for_each(|part| self.check_term(part)),
        };
        if term.any(&Term::is_anonymous) {
            let error = Error::new("`_` cannot take part in arithmetic").at(range.clone());
            return Err(error.with_fix("find the values with a query, and delete them by `when each`"));
        }
        let is_open = |part: &Term| {
            part.is_plural() || matches!(part, Term::Identifier(_) | Term::Input(_) | Term::Variable(_))
        };
        if term.any(&is_open) {
            return term.parts().iter().try_for_each(|part| self.check_term(part));
        }
        Bindings::new(self.limits, &Map::default(), &[]).value(term).map(drop).map_err(Fault::into_error)
    }

    fn finish(mut self, configuration: &mut Configuration) -> Result<Clauses> {
        self.clauses.inputs = self.inputs.into_mentions();
        configuration.define(&self.clauses, self.purpose, self.limits)?;
        let stand_ins = Configuration::stand_ins(self.clauses.inputs.len());
        let doubtful = self.clauses.rules.iter().filter(|rule| !rule.is_plainly_safe).map(|rule| {
            // A theory may be defined elsewhere, so its atoms are checked when they are added.
            let parse_only = self.purpose == Purpose::Delete || rule.statement.uses_theory;
            (&**rule, if parse_only { Check::Syntax } else { Check::Safety })
        });
        let all = doubtful.chain(self.inert.iter().map(|(rule, check)| (rule, *check)));
        for check in [Check::Syntax, Check::Safety] {
            let due =
                all.clone().filter(|(_, due)| *due == check).map(|(rule, _)| Clause::new(rule, &stand_ins));
            solver::check(due, configuration.constants_to_check_with(), check, self.limits)?;
        }
        if self.purpose == Purpose::Initialize {
            let rules =
                self.clauses.rules.iter().map(|rule| &**rule).chain(self.inert.iter().map(|(rule, _)| rule));
            configuration.vocabulary.note_initial(&self.clauses.facts, rules.map(|rule| &rule.statement));
        }
        Ok(self.clauses)
    }
}
