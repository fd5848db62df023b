//! The clauses of a knowledge base: facts in the engine's relations, and rules by canonical text.

use std::sync::{Arc, OnceLock};

use crate::constants::Constants;
use crate::engine::Engine;
use crate::join::Solving;
use crate::snapshot::SavedGroup;
use crate::symbol::{Map, Name, Set, Symbol};
use crate::syntax::{Hazard, Kind, Statement};
use crate::translate::{Context, Inputs, Translation, translate};

/// Any statement that is neither a fact nor a `#const`.
#[derive(Debug)]
pub struct Rule {
    pub statement: Statement,
    /// It is safe whatever its inputs and the constants, so clingo need not check it.
    pub is_plainly_safe: bool,
    /// Where it has no inputs: what it is without constants, for all instances to share.
    pub translation: Option<Arc<Translation>>,
    pub is_query: bool,
}

impl Rule {
    pub fn new(statement: Statement) -> Rule {
        let input = |kind| if let Kind::Input(index) = kind { Some(index as usize + 1) } else { None };
        let count = statement.tokens.iter().filter_map(|token| input(token.kind)).max();
        let inputs = count.map_or(Inputs::Values(&[]), Inputs::Unknown);
        let context = Context { constants: &Map::default(), inputs, solving: Solving::Never, is_open: None };
        let translation =
            statement.parser().rules().and_then(|trees| translate(trees, statement.variables.len(), context));
        let is_plainly_safe = translation.is_some();
        let translation = translation.filter(|_| count.is_none()).map(Arc::new);
        Rule { statement, is_plainly_safe, translation, is_query: false }
    }

    pub fn hazards(&self) -> Vec<Hazard> {
        self.statement.hazards(self.is_query)
    }
}

/// A rule with the values of its formula's inputs.
#[derive(Clone)]
pub struct FilledRule {
    pub rule: Arc<Rule>,
    pub inputs: Arc<[Symbol]>,
    /// Its bytes in a snapshot.
    pub saved: OnceLock<Arc<[u8]>>,
}

/// The canonical text of a rule.
pub type RuleText = Arc<str>;

/// What the reasoner has not heard of yet.
#[derive(Default)]
pub struct News {
    /// The rules that have come or gone, and whether each was there before.
    pub rules: Map<RuleText, bool>,
    pub constants: Set<Name>,
}

#[derive(Default)]
pub struct Store {
    pub engine: Engine,
    pub news: News,
    /// The rules and constants as of the last snapshot, until they change.
    pub saved: Option<SavedGroup>,
    constants: Constants,
    rules: Map<RuleText, FilledRule>,
}

impl Store {
    pub fn rules(&self) -> &Map<RuleText, FilledRule> {
        &self.rules
    }

    pub fn constants(&self) -> &Constants {
        &self.constants
    }

    pub fn engine_and_constants(&mut self) -> (&mut Engine, &Map<Name, Symbol>) {
        (&mut self.engine, self.constants.values())
    }

    pub fn set_constants(&mut self, constants: Constants) {
        let (old, new) = (self.constants.values(), constants.values());
        let changed = old.keys().chain(new.keys()).filter(|&name| old.get(name) != new.get(name));
        self.news.constants.extend(changed.cloned());
        (self.constants, self.saved) = (constants, None);
    }

    /// Whether it is new.
    pub fn insert_fact(&mut self, atom: &Symbol) -> bool {
        atom.as_function().is_some_and(|atom| self.engine.insert_fact(&atom.predicate(), &atom.arguments))
    }

    /// Whether it was there.
    pub fn remove_fact(&mut self, atom: &Symbol) -> bool {
        atom.as_function().is_some_and(|atom| self.engine.remove_atom(&atom.predicate(), &atom.arguments))
    }

    /// It must not be there.
    pub fn insert_rule(&mut self, text: RuleText, filled: FilledRule) {
        self.news.rules.entry(text.clone()).or_insert(false);
        self.rules.insert(text, filled);
        self.saved = None;
    }

    pub fn remove_rule(&mut self, text: &str) {
        let Some((text, _)) = self.rules.swap_remove_entry(text) else { return };
        self.saved = None;
        if !*self.news.rules.entry(text.clone()).or_insert(true) {
            self.news.rules.swap_remove(&text);
        }
    }

    /// A copy without all that was derived, in which every rule is news.
    pub fn clauses_alone(&self) -> Store {
        let rules = self.rules.keys().map(|text| (text.clone(), false)).collect();
        Store {
            engine: self.engine.facts_alone(),
            news: News { rules, ..News::default() },
            saved: None,
            constants: self.constants.clone(),
            rules: self.rules.clone(),
        }
    }
}
