//! The rules and constants that a program spells out, by which a restored one gets its place in the source.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::clauses::Clauses;
use crate::constants::Definition;
use crate::store::Rule;
use crate::symbol::{Map, Name, Set, Symbol};
use crate::syntax::{Kind, Statement};

#[derive(Clone)]
pub enum Written {
    Rule(Arc<Rule>),
    Constant(Arc<Definition>),
}

impl Written {
    pub fn statement(&self) -> &Statement {
        match self {
            Written::Rule(rule) => &rule.statement,
            Written::Constant(definition) => &definition.statement,
        }
    }
}

/// A configuration shares it with its instances, since formulas may come after those are made.
#[derive(Clone, Default)]
pub struct Catalogue(Arc<Mutex<Entries>>);

#[derive(Default)]
struct Entries {
    constants: Set<Name>,
    /// Most runs restore nothing, so statements are sorted only on demand.
    unsorted: Vec<Written>,
    /// By canonical text.
    without_inputs: Map<String, Written>,
    with_inputs: Vec<Written>,
}

impl Catalogue {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note_constant(&self, name: Name) {
        self.entries().constants.insert(name);
    }

    /// Whether some formula has a `#const` of this name.
    pub fn defines(&self, name: &str) -> bool {
        self.entries().constants.contains(name)
    }

    pub fn note(&self, clauses: &Clauses) {
        let rules = clauses.rules.iter().cloned().map(Written::Rule);
        self.entries().unsorted.extend(rules.chain(clauses.constants.iter().cloned().map(Written::Constant)));
    }

    /// The statements that may read as this one, each with the inputs that it would need.
    pub fn candidates(&self, statement: &Statement, inputs: &[Symbol]) -> Vec<(Written, Vec<Symbol>)> {
        let entries = &mut *self.entries();
        for written in entries.unsorted.drain(..) {
            if written.statement().tokens.iter().any(|token| matches!(token.kind, Kind::Input(_))) {
                entries.with_inputs.push(written);
            } else {
                let text = written.statement().canonical(&[], &Map::default());
                entries.without_inputs.entry(text).or_insert(written);
            }
        }
        let same = entries.without_inputs.get(&statement.canonical(inputs, &Map::default()));
        let filled = entries.with_inputs.iter().filter_map(|written| {
            Some((written.clone(), written.statement().inputs_to_read_as(statement, inputs)?))
        });
        same.map(|written| (written.clone(), Vec::new())).into_iter().chain(filled).collect()
    }
}
