//! The clauses of a knowledge base: facts by predicate, and rules by canonical text.

use std::sync::Arc;

use crate::constants::Constants;
use crate::relation::Relation;
use crate::symbol::{Map, Name, Predicate, Symbol};
use crate::syntax::{Division, Statement};

/// Any statement that is neither a fact nor a `#const`.
#[derive(Debug)]
pub struct Rule {
    pub statement: Statement,
    pub divisions: Vec<Division>,
    /// It is a normal rule that is safe whatever its inputs and the constants, so clingo need not check it.
    pub is_plainly_safe: bool,
}

/// A rule with the values of its formula's inputs.
#[derive(Clone)]
pub struct FilledRule {
    pub rule: Arc<Rule>,
    pub inputs: Arc<[Symbol]>,
}

#[derive(Default)]
pub struct Store {
    pub constants: Constants,
    facts: Map<Predicate, Relation>,
    rules: Map<String, FilledRule>,
    /// How often the rules mention each name.
    mentions: Map<Name, usize>,
    negated_facts: usize,
    /// How many facts `p` stand beside a fact `-p`.
    contradictions: usize,
}

impl Store {
    pub fn facts(&self) -> &Map<Predicate, Relation> {
        &self.facts
    }

    /// For indexing.
    pub fn relation(&mut self, predicate: &Predicate) -> Option<&mut Relation> {
        self.facts.get_mut(predicate)
    }

    pub fn rules(&self) -> &Map<String, FilledRule> {
        &self.rules
    }

    /// Facts of a name that no rule mentions bear on nothing else, and are all the atoms of that name.
    pub fn rules_mention(&self, name: &str) -> bool {
        self.mentions.contains_key(name)
    }

    pub fn has_contradictory_facts(&self) -> bool {
        self.contradictions > 0
    }

    /// Whether it is new.
    pub fn insert_fact(&mut self, atom: &Symbol) -> bool {
        let Some(function) = atom.as_function() else { return false };
        let is_new = self.facts.entry(function.predicate()).or_default().insert(atom);
        if is_new {
            self.negated_facts += usize::from(function.negated);
            self.contradictions += usize::from(self.holds_complement(atom));
        }
        is_new
    }

    /// Whether it was there.
    pub fn remove_fact(&mut self, atom: &Symbol) -> bool {
        let Some(function) = atom.as_function() else { return false };
        let predicate = function.predicate();
        let Some(relation) = self.facts.get_mut(&predicate) else { return false };
        if !relation.remove(atom) {
            return false;
        }
        if relation.atoms().is_empty() {
            self.facts.swap_remove(&predicate);
        }
        self.contradictions -= usize::from(self.holds_complement(atom));
        self.negated_facts -= usize::from(function.negated);
        true
    }

    pub fn holds_fact(&self, atom: &Symbol) -> bool {
        let relation = atom.as_function().and_then(|function| self.facts.get(&function.predicate()));
        relation.is_some_and(|relation| relation.atoms().contains(atom))
    }

    fn holds_complement(&self, atom: &Symbol) -> bool {
        self.negated_facts > 0 && atom.as_function().is_some_and(|atom| self.holds_fact(&atom.complement()))
    }

    pub fn insert_rule(&mut self, canonical: String, filled: FilledRule) {
        if let indexmap::map::Entry::Vacant(entry) = self.rules.entry(canonical) {
            for name in filled.rule.statement.identifiers() {
                match self.mentions.get_mut(name) {
                    Some(count) => *count += 1,
                    None => _ = self.mentions.insert(name.into(), 1),
                }
            }
            entry.insert(filled);
        }
    }

    pub fn remove_rule(&mut self, canonical: &str) {
        let Some(filled) = self.rules.swap_remove(canonical) else { return };
        for name in filled.rule.statement.identifiers() {
            self.mentions[name] -= 1;
            if self.mentions[name] == 0 {
                self.mentions.swap_remove(name);
            }
        }
    }
}
