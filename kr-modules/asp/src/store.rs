//! The clauses of a knowledge base: facts in the engine's relations, and rules by canonical text.

use std::sync::Arc;

use crate::constants::Constants;
use crate::engine::Engine;
use crate::join::Solving;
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
        self.constants = constants;
    }

    /// Whether it is new.
    pub fn insert_fact(&mut self, atom: &Symbol) -> bool {
        atom.as_function().is_some_and(|atom| self.engine.insert_fact(&atom.predicate(), &atom.arguments))
    }

    /// Whether it was there.
    pub fn remove_fact(&mut self, atom: &Symbol) -> bool {
        let id = atom.as_function().and_then(|atom| self.engine.find(&atom.predicate()));
        let row = id.and_then(|id| self.engine.relation(id).find(atom.arguments()));
        id.zip(row).is_some_and(|(id, row)| self.engine.remove_fact(id, row))
    }

    /// It must not be there.
    pub fn insert_rule(&mut self, text: RuleText, filled: FilledRule) {
        self.news.rules.entry(text.clone()).or_insert(false);
        self.rules.insert(text, filled);
    }

    pub fn remove_rule(&mut self, text: &str) {
        let Some((text, _)) = self.rules.swap_remove_entry(text) else { return };
        if !*self.news.rules.entry(text.clone()).or_insert(true) {
            self.news.rules.swap_remove(&text);
        }
    }

    /// Drops all that was derived, and makes every rule news.
    pub fn start_afresh(&mut self) {
        self.engine = self.engine.facts_alone();
        self.news =
            News { rules: self.rules.keys().map(|text| (text.clone(), false)).collect(), ..News::default() };
    }
}
