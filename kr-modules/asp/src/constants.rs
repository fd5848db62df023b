//! The `#const` definitions of a program, and their values.

use std::sync::Arc;

use jazzyk_sdk::{Error, Result};

use crate::arithmetic::Fault;
use crate::evaluate::Bindings;
use crate::limits::Limits;
use crate::symbol::{Map, Name, Set, Symbol};
use crate::syntax::Statement;
use crate::term::Term;

#[derive(Debug)]
pub struct Definition {
    pub name: Name,
    pub term: Term,
    pub overrides: bool,
    pub statement: Statement,
}

/// A definition with its inputs filled in.
#[derive(Clone)]
struct Filled {
    definition: Arc<Definition>,
    inputs: Arc<[Symbol]>,
}

impl Filled {
    /// Its text from the name to the full stop.
    fn canonical(&self) -> String {
        let text = self.definition.statement.canonical(&self.inputs, &Map::default());
        text.strip_suffix("[ default ] ").unwrap_or(&text).to_owned()
    }
}

#[derive(Clone, Default)]
pub struct Constants {
    /// By name, and whether it overrides.
    definitions: Map<(Name, bool), Filled>,
    values: Map<Name, Symbol>,
}

impl Constants {
    /// As of the last [`Constants::resolve`].
    pub fn values(&self) -> &Map<Name, Symbol> {
        &self.values
    }

    /// Each with its inputs.
    pub fn definitions(&self) -> impl Iterator<Item = (&Definition, &[Symbol])> {
        self.definitions.values().map(|filled| (&*filled.definition, &*filled.inputs))
    }

    /// Drops the definition that this one would clash with.
    pub fn make_way_for(&mut self, definition: &Definition) {
        self.definitions.swap_remove(&(definition.name.clone(), definition.overrides));
    }

    /// Whether it is new.
    pub fn insert(&mut self, definition: &Arc<Definition>, inputs: &Arc<[Symbol]>) -> Result<bool> {
        let new = Filled { definition: definition.clone(), inputs: inputs.clone() };
        let key = (definition.name.clone(), definition.overrides);
        match self.definitions.get(&key) {
            None => Ok(self.definitions.insert(key, new).is_none()),
            Some(old) if old.canonical() == new.canonical() => Ok(false),
            Some(_) => Err(definition
                .statement
                .error(format!("redefinition of constant `{}`", definition.name))
                .with_fix(
                    "delete the other definition first, or put `[override]` after this one's full stop",
                )),
        }
    }

    /// Whether it was there.
    pub fn remove(&mut self, definition: &Arc<Definition>, inputs: &Arc<[Symbol]>) -> bool {
        let text = Filled { definition: definition.clone(), inputs: inputs.clone() }.canonical();
        let key = (definition.name.clone(), definition.overrides);
        self.definitions.get(&key).is_some_and(|old| old.canonical() == text)
            && self.definitions.swap_remove(&key).is_some()
    }

    pub fn resolve(&mut self, limits: Limits<'_>) -> Result<(), Fault> {
        let mut values = Map::default();
        for (name, _) in self.definitions.keys() {
            self.evaluate(name, &mut values, &mut Set::default(), limits)?;
        }
        self.values = values;
        Ok(())
    }

    /// Gives `name` its value, after those that it rests on. `open` holds those that wait for it.
    fn evaluate(
        &self,
        name: &Name,
        values: &mut Map<Name, Symbol>,
        open: &mut Set<Name>,
        limits: Limits<'_>,
    ) -> Result<(), Fault> {
        let find = |overrides| self.definitions.get(&(name.clone(), overrides));
        let Some(filled) = find(true).or_else(|| find(false)).filter(|_| !values.contains_key(name)) else {
            return Ok(());
        };
        let statement = &filled.definition.statement;
        let locate = |error: Error| statement.locate(error.at(statement.range()));
        if !open.insert(name.clone()) {
            return Err(locate(Error::new(format!("cyclic constant definition of `{name}`"))).into());
        }
        if open.len() > limits.nesting {
            return Err(locate(limits.too_deep()).into());
        }
        let mut parts = vec![&filled.definition.term];
        while let Some(part) = parts.pop() {
            if let Term::Identifier(Symbol::Function(other)) = part {
                self.evaluate(&other.name, values, open, limits)?;
            }
            parts.extend(part.parts());
        }
        open.pop();
        let value = Bindings::new(limits, values, &filled.inputs).value(&filled.definition.term);
        let value = value.map_err(|fault| fault.map(|error| statement.locate(error)))?;
        limits.admit(&value).map_err(locate)?;
        values.insert(name.clone(), value);
        Ok(())
    }
}
