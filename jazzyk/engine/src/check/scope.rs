//! The variables that are bound at a place.

use foldhash::HashMap;
use jazzyk_syntax::{Diagnostic, Span, closest};

#[derive(Clone)]
pub(super) struct Binding {
    pub name: String,
    /// Where a query first mentions it.
    pub span: Span,
}

/// Why a variable that was bound no longer is.
#[derive(Clone, Copy)]
pub(super) enum Loss {
    Not,
    Or,
    Then,
}

#[derive(Default)]
pub(super) struct Scope {
    stack: Vec<Binding>,
    slots: HashMap<String, usize>,
    /// The latest loss of each name, to explain a use that comes after it.
    lost: HashMap<String, (Span, Loss)>,
}

impl Scope {
    pub fn depth(&self) -> usize {
        self.stack.len()
    }

    pub fn slot(&self, name: &str) -> Option<usize> {
        self.slots.get(name).copied()
    }

    pub fn binding(&self, slot: usize) -> &Binding {
        &self.stack[slot]
    }

    pub fn bind(&mut self, binding: Binding) {
        self.slots.insert(binding.name.clone(), self.stack.len());
        self.stack.push(binding);
    }

    /// Takes off all that was bound since the stack had this depth.
    pub fn unbind(&mut self, depth: usize, why: Loss) -> Vec<Binding> {
        let bindings = self.stack.split_off(depth);
        for binding in &bindings {
            self.slots.remove(&binding.name);
            self.lost.insert(binding.name.clone(), (binding.span, why));
        }
        bindings
    }

    pub fn unbound_error(&self, name: &str, mention: Span, fix: &str) -> Diagnostic {
        // The innermost names are the likely ones, and a bound keeps many errors from costing their square.
        let nearby = self.stack.iter().rev().take(100).map(|binding| binding.name.as_str());
        let mut error = Diagnostic::error(mention, format!("the variable `{name}` is not bound here"));
        let mut advice = Vec::new();
        if let Some(&(span, why)) = self.lost.get(name) {
            let note = match why {
                Loss::Not => "`not` binds nothing",
                Loss::Or => "`or` binds only what all its sides bind",
                Loss::Then => "this binding reaches only the `then` part of its rule",
            };
            error = error.with_note(span, note);
        } else if let Some(close) = closest(name, nearby) {
            advice.push(format!("did you mean `{close}`?"));
        }
        if !fix.is_empty() {
            advice.push(fix.to_owned());
        } else if advice.is_empty() && error.notes.is_empty() {
            advice.push(format!("bind `{name}` in the query of an enclosing `when`"));
        }
        if advice.is_empty() { error } else { error.with_help(advice.join("\n")) }
    }
}

pub(super) fn is_variable(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}
