//! `add` and `del`. Each works out all that can fail before it touches the store.

use std::cell::LazyCell;
use std::sync::{Arc, OnceLock};

use jazzyk_sdk::{Error, Result};
use smallvec::SmallVec;

use crate::arithmetic::Fault;
use crate::clauses::{Clauses, Fact};
use crate::constants::Constants;
use crate::engine::Engine;
use crate::evaluate::Bindings;
use crate::limits::Limits;
use crate::relation::{FACT, Key, Relation, RelationId, RowId};
use crate::solver::{self, Check, Clause};
use crate::store::{FilledRule, RuleText, Store};
use crate::symbol::{Map, Name, Set, Symbol};
use crate::syntax::Mention;
use crate::term::{Compound, Term};

/// Whether it changed anything.
pub fn add(store: &mut Store, clauses: &Clauses, inputs: &[Symbol], limits: Limits<'_>) -> Result<bool> {
    let shared = LazyCell::new(|| Arc::<[Symbol]>::from(inputs));
    let redefined = redefine(store, clauses, limits, |constants, index| {
        constants.insert(&clauses.constants[index], &shared)
    })?;
    let constants = redefined.as_ref().unwrap_or(store.constants()).values();

    let bindings = Bindings::new(limits, constants, inputs);
    let mut facts = input_facts(clauses, inputs)?;
    for fact in &clauses.facts {
        let known = facts.len();
        expand(fact, &bindings, &mut facts)?;
        let mut arguments = facts[known..].iter().flat_map(Symbol::arguments);
        arguments.try_for_each(|argument| limits.admit(argument)).map_err(|error| locate(fact, error))?;
    }

    let mut has_changed = false;
    if redefined.is_some() || !clauses.rules.is_empty() {
        let mut rules = Map::default();
        for rule in &clauses.rules {
            limits.go_on()?;
            let text = RuleText::from(rule.statement.canonical(inputs, constants));
            if !store.rules().contains_key(&text) {
                rules.insert(
                    text,
                    FilledRule { rule: rule.clone(), inputs: shared.clone(), saved: OnceLock::new() },
                );
            }
        }
        let bears_on_others = redefined.is_some() || rules.values().any(uses_theory);
        let others = bears_on_others.then(|| store.rules().values()).into_iter().flatten();
        check(others.chain(rules.values()), constants, limits)?;

        has_changed = redefined.is_some() || !rules.is_empty();
        redefined.into_iter().for_each(|constants| store.set_constants(constants));
        rules.into_iter().for_each(|(text, rule)| store.insert_rule(text, rule));
    }
    Ok(facts.iter().fold(has_changed, |has_changed, fact| store.insert_fact(fact) | has_changed))
}

/// Whether it changed anything.
pub fn delete(store: &mut Store, clauses: &Clauses, inputs: &[Symbol], limits: Limits<'_>) -> Result<bool> {
    let redefined = redefine(store, clauses, limits, |constants, index| {
        Ok(constants.remove(&clauses.constants[index], &inputs.into()))
    })?;

    let (engine, constants) = store.engine_and_constants();
    let bindings = Bindings::new(limits, constants, inputs);
    let (mut facts, mut found) = (input_facts(clauses, inputs)?, Found::new());
    for fact in &clauses.facts {
        let is_open = |term: &Term| !matches!(term, Term::Anonymous | Term::Value(_));
        if !fact.atom.any(&Term::is_anonymous) {
            expand(fact, &bindings, &mut facts)?;
        } else if !fact.atom.arguments.iter().any(is_open) {
            find(engine, &fact.atom, &mut found, limits)?;
        } else {
            let patterns = bindings.patterns(&fact.atom).map_err(|fault| locate(fact, fault.into_error()))?;
            patterns.iter().try_for_each(|pattern| find(engine, pattern, &mut found, limits))?;
        }
    }

    let mut has_changed = false;
    if redefined.is_some() || !clauses.rules.is_empty() {
        let texts =
            clauses.rules.iter().map(|rule| rule.statement.canonical(inputs, store.constants().values()));
        let rules: Set<String> = texts.filter(|text| store.rules().contains_key(&**text)).collect();
        if redefined.is_some() || rules.iter().any(|text| uses_theory(&store.rules()[&**text])) {
            let kept =
                store.rules().iter().filter(|(text, _)| !rules.contains(&***text)).map(|(_, rule)| rule);
            check(kept, redefined.as_ref().unwrap_or(store.constants()).values(), limits)?;
        }
        has_changed = redefined.is_some() || !rules.is_empty();
        redefined.into_iter().for_each(|constants| store.set_constants(constants));
        rules.iter().for_each(|text| store.remove_rule(text));
    }
    found.into_iter().for_each(|(id, row)| has_changed |= store.engine.remove_fact(id, row));
    Ok(facts.iter().fold(has_changed, |has_changed, fact| store.remove_fact(fact) | has_changed))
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
    let (mut constants, mut changed) = (store.constants().clone(), false);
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

/// Stored facts.
type Found = SmallVec<[(RelationId, RowId); 8]>;

/// Appends the stored facts that match a pattern of values, functions and `_`.
fn find(engine: &mut Engine, pattern: &Compound, found: &mut Found, limits: Limits<'_>) -> Result<()> {
    fn all_match(patterns: &[Term], symbols: &[Symbol]) -> bool {
        patterns.iter().zip(symbols).all(|(pattern, symbol)| match pattern {
            Term::Function(function) => {
                symbol.is_of(&function.predicate) && all_match(&function.arguments, symbol.arguments())
            }
            _ => pattern.as_value().is_none_or(|value| value == symbol),
        })
    }
    let Some(id) = engine.find(&pattern.predicate) else { return Ok(()) };
    let relation = &mut engine.relations_and_join().0[id as usize];
    let mut candidates = relation.candidates(None, 0);
    if relation.live().len() > Relation::FEW {
        let (paths, hash) = Key::of_values(&pattern.arguments);
        let index = relation.index(&paths);
        candidates = relation.candidates(index, hash);
    }
    while let Some(row) = relation.next(&mut candidates) {
        if relation.row(row).is(FACT) && all_match(&pattern.arguments, relation.cells(row)) {
            found.push((id, row));
        }
    }
    limits.go_on()
}

pub fn uses_theory(filled: &FilledRule) -> bool {
    filled.rule.statement.uses_theory
}

/// Has clingo check rules with the values and constants that they really get.
pub fn check<'a>(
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
