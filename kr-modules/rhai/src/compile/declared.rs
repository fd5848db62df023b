//! The names that the file, notifications and updates declare at their top level.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rhai::{AST, ASTFlags, Stmt};

use super::{Name, functions};
use crate::library;

#[derive(Default)]
pub struct Declared {
    pub variables: HashMap<Name, Declaration>,
    pub functions: HashSet<Name>,
    /// Formulas or instances rely on it, so it may only grow.
    pub is_in_use: bool,
    /// Functions that no update may define any more, since prepared formulas would not see the change.
    pub too_late: HashSet<Name>,
    /// `variables` in the order of their names, until one changes.
    sorted: Option<Arc<[Declaration]>>,
}

#[derive(Clone)]
pub struct Declaration {
    pub name: Box<str>,
    /// Of its slot.
    pub number: u32,
    pub is_always_constant: bool,
    pub is_ever_constant: bool,
}

impl Declared {
    pub fn add(&mut self, tree: &AST) {
        for name in functions::named(tree).map(|definition| &definition.name) {
            if self.is_in_use && library::is_native(name) && !self.functions.contains(name) {
                self.too_late.insert(name.clone());
            } else {
                self.functions.insert(name.clone());
            }
        }
        let settled = if self.is_in_use { self.variables.len() as u32 } else { 0 };
        for statement in tree.statements() {
            let Stmt::Var(declaration, flags, _) = statement else { continue };
            let (name, number) = (declaration.0.name.clone(), self.variables.len() as u32);
            let new = Declaration {
                name: name.as_str().into(),
                number,
                is_always_constant: true,
                is_ever_constant: false,
            };
            let (variable, is_constant) =
                (self.variables.entry(name).or_insert(new), flags.contains(ASTFlags::CONSTANT));
            variable.is_always_constant &= is_constant || variable.number < settled;
            variable.is_ever_constant |= is_constant;
            self.sorted = None;
        }
    }

    pub fn in_order(&mut self) -> Arc<[Declaration]> {
        let sort = || {
            let mut variables: Vec<_> = self.variables.values().cloned().collect();
            variables.sort_by(|a, b| a.name.cmp(&b.name));
            variables.into()
        };
        self.sorted.get_or_insert_with(sort).clone()
    }
}
