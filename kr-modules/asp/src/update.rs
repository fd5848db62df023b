//! `add` and `del`. Each works out all that can fail before it touches the store.

use std::sync::Arc;

use jazzyk_sdk::{Error, Result};

use crate::arithmetic::Fault;
use crate::clauses::{Clauses, Fact};
use crate::constants::Constants;
use crate::evaluate::Bindings;
use crate::limits::Limits;
use crate::relation::Key;
use crate::solver::{self, Check, Clause};
use crate::store::{FilledRule, Store};
use crate::symbol::{Map, Name, Set, Symbol};
use crate::syntax::Mention;
use crate::term::{Compound, Term};

/// How far an update reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Nothing,
    /// Only facts that no rule mentions.
    LoneFacts,
    Program,
}

pub fn add(store: &mut Store, clauses: &Clauses, inputs: Vec<Symbol>, limits: Limits<'_>) -> Result<Change> {
    let inputs: Arc<[Symbol]> = inputs.into();
    let redefined = redefine(store, clauses, limits, |constants, index| {
        constants.insert(&clauses.constants[index], &inputs)
    })?;
    let constants = redefined.as_ref().unwrap_or(&store.constants).values();

    let bindings = Bindings::new(limits, constants, &inputs);
    let mut facts = input_facts(clauses, &inputs)?;
    for fact in &clauses.facts {
        let known = facts.len();
        expand(fact, &bindings, &mut facts)?;
        let mut arguments = facts[known..].iter().flat_map(Symbol::arguments);
        arguments.try_for_each(|argument| limits.admit(argument)).map_err(|error| locate(fact, error))?;
    }

    let mut rules = Map::default();
    for rule in &clauses.rules {
        limits.go_on()?;
        let canonical = rule.statement.canonical(&inputs, constants);
        if !store.rules().contains_key(&canonical) {
            rules.insert(canonical, FilledRule { rule: rule.clone(), inputs: inputs.clone() });
        }
    }
    let bears_on_others = redefined.is_some() || rules.values().any(uses_theory);
    let others = bears_on_others.then(|| store.rules().values()).into_iter().flatten();
    check(others.chain(rules.values()), constants, limits)?;

    let mut change = if redefined.is_some() || !rules.is_empty() { Change::Program } else { Change::Nothing };
    if let Some(constants) = redefined {
        store.constants = constants;
    }
    rules.into_iter().for_each(|(canonical, rule)| store.insert_rule(canonical, rule));
    for fact in &facts {
        if store.insert_fact(fact) {
            change = change.max(reach(store, fact));
        }
    }
    Ok(change)
}

pub fn delete(
    store: &mut Store,
    clauses: &Clauses,
    inputs: Vec<Symbol>,
    limits: Limits<'_>,
) -> Result<Change> {
    let inputs: Arc<[Symbol]> = inputs.into();
    let redefined = redefine(store, clauses, limits, |constants, index| {
        Ok(constants.remove(&clauses.constants[index], &inputs))
    })?;

    let bindings = Bindings::new(limits, store.constants.values(), &inputs);
    let (mut facts, mut patterns) = (input_facts(clauses, &inputs)?, Vec::new());
    for fact in &clauses.facts {
        if fact.atom.any(&Term::is_anonymous) {
            patterns.append(
                &mut bindings.patterns(&fact.atom).map_err(|fault| locate(fact, fault.into_error()))?,
            );
            limits.count(patterns.len(), "patterns in one update")?;
        } else {
            expand(fact, &bindings, &mut facts)?;
        }
    }
    let canonical =
        clauses.rules.iter().map(|rule| rule.statement.canonical(&inputs, store.constants.values()));
    let rules: Set<String> = canonical.filter(|text| store.rules().contains_key(text)).collect();
    for pattern in &patterns {
        find(store, pattern, limits, &mut facts)?;
    }
    if redefined.is_some() || rules.iter().any(|text| uses_theory(&store.rules()[text])) {
        let kept = store.rules().iter().filter(|(text, _)| !rules.contains(*text)).map(|(_, rule)| rule);
        check(kept, redefined.as_ref().unwrap_or(&store.constants).values(), limits)?;
    }

    let mut change = if redefined.is_some() || !rules.is_empty() { Change::Program } else { Change::Nothing };
    if let Some(constants) = redefined {
        store.constants = constants;
    }
    rules.iter().for_each(|canonical| store.remove_rule(canonical));
    for fact in &facts {
        if store.remove_fact(fact) {
            change = change.max(reach(store, fact));
        }
    }
    Ok(change)
}

/// The constants after `edit` has had each of the update's definitions, if that changed any.
fn redefine(
    store: &Store,
    clauses: &Clauses,
    limits: Limits<'_>,
    mut edit: impl FnMut(&mut Constants, usize) -> Result<bool>,
) -> Result<Option<Constants>> {
    if clauses.constants.is_empty() {
        return Ok(None);
    }
    let (mut constants, mut changed) = (store.constants.clone(), false);
    for index in 0..clauses.constants.len() {
        changed |= edit(&mut constants, index)?;
    }
    if changed {
        constants.resolve(limits).map_err(Fault::into_error)?;
    }
    Ok(changed.then_some(constants))
}

fn input_facts(clauses: &Clauses, inputs: &[Symbol]) -> Result<Vec<Symbol>> {
    clauses
        .input_facts
        .iter()
        .map(|&index| as_atom(&inputs[index], &clauses.inputs[index]).cloned())
        .collect()
}

/// The value of a variable that stands for a whole atom.
pub fn as_atom<'a>(value: &'a Symbol, variable: &Mention) -> Result<&'a Symbol> {
    if value.as_function().is_some_and(|function| !function.name.is_empty()) {
        return Ok(value);
    }
    let name = &variable.name;
    Err(Error::new(format!("`{name}` is {}, which is no atom", value.brief()))
        .at(variable.range.clone())
        .with_fix(format!("make it an argument, as in `holds({name})`")))
}

fn expand(fact: &Fact, bindings: &Bindings<'_>, atoms: &mut Vec<Symbol>) -> Result<()> {
    let expanded = if fact.atom.any(&Term::is_plural) {
        bindings.compounds(&fact.atom, atoms)
    } else {
        bindings.compound(&fact.atom).map(|atom| atoms.push(atom))
    };
    let counted = expanded
        .map_err(Fault::into_error)
        .and_then(|()| bindings.limits.count(atoms.len(), "facts in one update"));
    counted.map_err(|error| locate(fact, error))
}

fn locate(fact: &Fact, error: Error) -> Error {
    let range = error.range().unwrap_or(fact.range.clone());
    error.within(fact.origin).at(range)
}

/// Appends the stored facts that match a pattern of values, functions and `_`.
fn find(store: &mut Store, pattern: &Compound, limits: Limits<'_>, found: &mut Vec<Symbol>) -> Result<()> {
    let Some(relation) = store.relation(&pattern.predicate) else { return Ok(()) };
    let no_constants = Map::default();
    let mut bindings = Bindings::new(limits, &no_constants, &[]);
    let key = Key::new(&pattern.arguments, &|term| matches!(term, Term::Value(_)));
    let values: Vec<_> = key.terms.iter().filter_map(|term| bindings.value(term).ok()).collect();
    relation.index(&key);
    for atom in relation.candidates(&key, &values) {
        if bindings.all_match(&pattern.arguments, atom.arguments())? {
            found.push(atom.clone());
        }
    }
    limits.go_on()
}

fn uses_theory(filled: &FilledRule) -> bool {
    filled.rule.statement.uses_theory
}

/// Has clingo check rules with the values and constants that they really get.
fn check<'a>(
    rules: impl Iterator<Item = &'a FilledRule>,
    constants: &Map<Name, Symbol>,
    limits: Limits<'_>,
) -> Result<()> {
    let doubtful = rules.filter(|filled| !filled.rule.is_plainly_safe);
    solver::check(
        doubtful.map(|filled| Clause::new(&filled.rule, &filled.inputs)),
        constants,
        Check::Safety,
        limits,
    )
}

fn reach(store: &Store, fact: &Symbol) -> Change {
    let is_mentioned = fact.as_function().is_some_and(|function| store.rules_mention(&function.name));
    if is_mentioned { Change::Program } else { Change::LoneFacts }
}
