//! The macros that are defined: a stack of definitions for each name.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::builtins::{BUILTINS, Builtin};
use super::continues_word;
use crate::origin::Origin;
use crate::text::Text;

pub(super) struct Macro {
    pub name: Arc<str>,
    pub body: Text,
    /// Where it was defined.
    pub site: Origin,
}

#[derive(Clone)]
pub(super) enum Meaning {
    Macro(Rc<Macro>),
    Builtin(&'static Builtin),
}

#[derive(Clone)]
pub(super) struct Definition {
    pub meaning: Meaning,
    /// False only for the plain names of built-ins, which modules use for their own ends.
    pub works_in_formulas: bool,
}

impl Definition {
    pub fn of_text(name: &[u8], body: Text, site: Origin) -> Definition {
        let name = String::from_utf8_lossy(name).into();
        Definition { meaning: Meaning::Macro(Rc::new(Macro { name, body, site })), works_in_formulas: true }
    }

    pub fn of_builtin(builtin: &'static Builtin) -> Definition {
        Definition { meaning: Meaning::Builtin(builtin), works_in_formulas: true }
    }

    /// Whether the name with no `(` after it is plain text.
    pub fn needs_arguments(&self) -> bool {
        matches!(self.meaning, Meaning::Builtin(builtin) if builtin.fewest_arguments > 0)
    }

    /// What it counts as towards the size limit.
    fn bytes(&self, name: &[u8]) -> usize {
        const BOOKKEEPING: usize = 64;
        BOOKKEEPING
            + name.len()
            + if let Meaning::Macro(found) = &self.meaning { found.body.len() } else { 0 }
    }
}

/// A formula follows a module's name, where a list of maps, `[{"a": 1}]`, follows none.
fn calls_a_module(body: &[u8]) -> bool {
    (0..body.len()).any(|at| {
        (body[at..].starts_with(b"[{") || body[at..].starts_with(b"[={"))
            && body[..at].trim_ascii_end().last().is_some_and(|&byte| continues_word(byte))
    })
}

#[derive(Default)]
pub(super) struct Table {
    /// No stack is empty.
    stacks: HashMap<Box<[u8]>, Vec<Definition>>,
    bytes: usize,
    predefined_bytes: usize,
}

impl Table {
    const PLATFORM: [&str; 2] = ["__gnu__", "__unix__"];

    pub fn with_builtins() -> Table {
        let builtins = BUILTINS.iter().map(|builtin| (builtin.name, Definition::of_builtin(builtin)));
        let platform = Self::PLATFORM
            .map(|name| (name, Definition::of_text(name.as_bytes(), Text::default(), Origin::default())));
        let mut table = Table::default();
        for (name, definition) in builtins.chain(platform) {
            // One that GNU M4 lacks has no plain name, which could be a word of the user's.
            let plain = name.trim_start_matches("m4_");
            if plain == name {
                table.push(name.as_bytes(), Definition { works_in_formulas: false, ..definition.clone() });
            }
            table.push(format!("m4_{plain}").as_bytes(), definition);
        }
        table.predefined_bytes = table.bytes;
        table
    }

    pub fn get(&self, name: &[u8]) -> Option<&Definition> {
        self.stacks.get(name)?.last()
    }

    pub fn define(&mut self, name: &[u8], definition: Definition) {
        match self.stacks.get_mut(name).and_then(|stack| stack.last_mut()) {
            Some(top) => {
                self.bytes = self.bytes + definition.bytes(name) - top.bytes(name);
                *top = definition;
            }
            None => self.push(name, definition),
        }
    }

    pub fn push(&mut self, name: &[u8], definition: Definition) {
        self.bytes += definition.bytes(name);
        self.stacks.entry(name.into()).or_insert_with(|| Vec::with_capacity(1)).push(definition);
    }

    pub fn pop(&mut self, name: &[u8]) {
        let Some(stack) = self.stacks.get_mut(name) else { return };
        self.bytes -= stack.pop().map_or(0, |definition| definition.bytes(name));
        if stack.is_empty() {
            self.stacks.remove(name);
        }
    }

    pub fn undefine(&mut self, name: &[u8]) {
        for definition in self.stacks.remove(name).unwrap_or_default() {
            self.bytes -= definition.bytes(name);
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes.saturating_sub(self.predefined_bytes)
    }

    pub fn sorted_names(&self) -> Vec<Vec<u8>> {
        let mut names: Vec<_> = self.stacks.keys().map(|name| name.to_vec()).collect();
        names.sort_unstable();
        names
    }

    pub fn user_macro(&self, name: &str) -> Option<&Macro> {
        match &self.get(name.as_bytes())?.meaning {
            Meaning::Macro(found) if !Self::PLATFORM.contains(&name) => Some(found),
            _ => None,
        }
    }

    fn body_of(&self, name: &[u8]) -> Option<&[u8]> {
        match &self.get(name)?.meaning {
            Meaning::Macro(found) => Some(found.body.bytes()),
            Meaning::Builtin(_) => None,
        }
    }

    /// Whether the macro stands for a query or an mst, which could mean nothing inside a formula.
    pub fn is_condition_or_action(&self, name: &[u8]) -> bool {
        let Some(body) = self.body_of(name) else { return false };
        let is_helper = |before: &[u8]| {
            let name = before.rsplit(|&byte| !continues_word(byte)).next().unwrap_or_default();
            self.body_of(name).is_some_and(|body| body.contains(&b'$') && calls_a_module(body))
        };
        matches!(body.trim_ascii(), b"skip" | b"exit")
            || calls_a_module(body)
            || body.split(|&byte| byte == b'(').rev().skip(1).any(is_helper)
    }

    pub fn user_macros(&self) -> Vec<Arc<str>> {
        let mut names: Vec<_> = (self.stacks.values())
            .filter_map(|stack| match &stack.last()?.meaning {
                Meaning::Macro(found) if !Self::PLATFORM.contains(&&*found.name) => {
                    Some(Arc::clone(&found.name))
                }
                _ => None,
            })
            .collect();
        names.sort_unstable();
        names
    }
}
