//! The functions and closures that an instance has met.

use std::collections::HashMap;
use std::sync::Arc;

use jazzyk_sdk::bytes::Writer;
use rhai::{Caches, ImmutableString, Module};

use super::Machine;
use crate::compile::{Function, Known, Shared, is_closure};

pub struct Functions {
    pub library: Arc<Module>,
    /// What `library` holds, by signature.
    pub defined: HashMap<ImmutableString, Function>,
    /// Which function each call resolved to.
    pub caches: Caches,
    /// The named ones as a snapshot has them, until one changes.
    listing: Option<Vec<u8>>,
}

impl Functions {
    pub fn new() -> Functions {
        Functions { library: Arc::default(), defined: HashMap::new(), caches: Caches::new(), listing: None }
    }

    pub fn define(&mut self, function: &Function, machine: &mut Machine, module: &Shared) {
        let definition = &function.definition;
        if self.defined.get(&function.signature).is_some_and(|old| Arc::ptr_eq(&old.definition, definition)) {
            return;
        }
        machine.effects.insert(definition.name.clone(), module.effects_of(function));
        if function.is_kept {
            self.defined.insert(function.signature.clone(), function.clone());
            Arc::make_mut(&mut self.library).set_script_fn(definition.clone());
            self.caches = Caches::new();
            self.listing.take_if(|_| !is_closure(&definition.name));
        }
    }

    /// Defines it, and the closures that it may make.
    pub fn bring(&mut self, known: &Known, machine: &mut Machine, module: &Shared) {
        let function = known.function();
        if !self.defined.contains_key(&function.signature) {
            let closures = known.formula.iter().filter(|other| is_closure(&other.signature));
            closures.chain([function]).for_each(|function| self.define(function, machine, module));
        }
    }

    /// Makes these the only named functions. Closures stay: only a pointer to one can reach it.
    pub fn replace_named(&mut self, named: &[Known], machine: &mut Machine, module: &Shared) {
        let old = std::mem::replace(self, Functions::new());
        machine.effects.clear();
        for closure in old.defined.values().filter(|function| is_closure(&function.signature)) {
            self.define(closure, machine, module);
        }
        // Once for each formula, however many functions it has.
        let mut formulas = std::collections::HashSet::new();
        for known in named {
            if formulas.insert(known.formula.as_ptr()) {
                self.bring(known, machine, module);
            } else {
                self.define(known.function(), machine, module);
            }
        }
    }

    /// The signature and the key of each named function, in order.
    #[inline]
    pub fn listing(&mut self) -> &[u8] {
        self.listing.get_or_insert_with(|| {
            let mut named: Vec<_> =
                self.defined.values().filter(|function| !is_closure(&function.signature)).collect();
            named.sort_by_key(|function| &function.signature);
            let mut writer = Writer::default();
            for function in named {
                writer.text(&function.signature).unsigned(function.key.code).unsigned(function.key.place);
            }
            writer.finish()
        })
    }
}
