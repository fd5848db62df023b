//! Modules: the declared ones, and those named by their type.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use jazzyk_sdk::host::{Configuration, ModuleType};
use jazzyk_sdk::{Random, Value};
use jazzyk_syntax::{Diagnostic, ast};

use super::calls::Use;
use super::services::Asking;
use super::{Checker, Override, suggestion};
use crate::Declared;

impl Checker<'_> {
    pub(super) fn declare_all(&mut self, tree: &ast::Program, uses: &[Use<'_>], overrides: &[Override]) {
        let mut first_declared = HashMap::default();
        for declaration in &tree.declarations {
            let name = &declaration.name;
            if let Some(&first) = first_declared.get(&name.text) {
                let error =
                    Diagnostic::error(name.span, format!("the module `{}` is declared twice", name.text));
                self.diagnostics.push(error.with_note(first, "first declared here"));
                continue;
            }
            first_declared.insert(&name.text, name.span);
            let index = match self.module_type(&declaration.type_name.text) {
                Some(module) => {
                    self.declare(name, &declaration.type_name, module, &declaration.settings, overrides)
                }
                None => self.unknown_type(&declaration.type_name),
            };
            self.by_name.insert(name.text.clone(), index);
        }

        // Types are matched in any case, so `io` and `IO` are one instance.
        let mut implied = HashMap::default();
        for name in uses.iter().map(|used| used.module) {
            if self.by_name.contains_key(&name.text) {
                continue;
            }
            let Some(module) = self.module_type(&name.text) else { continue };
            let lower_case = name.text.to_lowercase();
            let index = *implied
                .entry(lower_case)
                .or_insert_with(|| self.declare(name, name, module, &[], overrides));
            self.by_name.insert(name.text.clone(), index);
        }

        for set in overrides.iter().filter(|set| !set.is_general && !self.by_name.contains_key(&set.module)) {
            let error = Diagnostic::error(
                set.place.clone(),
                format!("{}the program has no module `{}`", set.prefix(), set.module),
            );
            let names: BTreeSet<_> = self.by_name.keys().map(String::as_str).collect();
            self.diagnostics.push(error.with_help(suggestion(&set.module, "modules", names.iter().copied())));
        }
    }

    fn module_type(&self, name: &str) -> Option<Arc<ModuleType>> {
        let name = name.to_lowercase();
        let (_, module) = self.surroundings.types().iter().find(|(offered, _)| *offered == name)?;
        Some(Arc::clone(module))
    }

    fn unknown_type(&mut self, name: &ast::Name) -> Option<usize> {
        let types = self.surroundings.types().iter().map(|(name, _)| name.as_str());
        let help = format!(
            "{}\nto load another, pass --module {}=LIBRARY",
            suggestion(&name.text, "types", types),
            name.text
        );
        let error = Diagnostic::error(name.span, format!("there is no module type `{}`", name.text));
        self.diagnostics.push(error.with_help(help));
        None
    }

    fn declare(
        &mut self,
        name: &ast::Name,
        type_name: &ast::Name,
        module: Arc<ModuleType>,
        written: &[ast::Setting],
        overrides: &[Override],
    ) -> Option<usize> {
        let overrides = overrides.iter().filter(|set| set.is_for(&name.text, &type_name.text));
        let settings = self.settings(name, &module, written, overrides)?;
        let values: Vec<_> = settings.iter().map(|setting| setting.borrowed()).collect();
        self.fingerprint = Random::new(0);
        for setting in &values {
            self.fingerprint.absorb_value(&Value::list(setting.value.cloned()));
        }
        let (configuration, _) = self.ask(Asking::about(name.span), |host, services| {
            Configuration::new(module, &values, host, services)
        })?;
        let type_name = type_name.text.to_lowercase();
        let living = self.living.iter().find(|old| old.name == name.text && old.type_name == type_name);
        self.modules.push(Declared {
            name: name.text.clone(),
            span: name.span,
            type_name,
            configuration: living.map_or(configuration, |old| Arc::clone(&old.configuration)),
            fingerprint: self.fingerprint.state(),
            on_initialize: Vec::new(),
            on_cycle: Vec::new(),
            on_finalize: Vec::new(),
        });
        Some(self.modules.len() - 1)
    }

    /// The index of the module with this name. `None` once there is an error that explains why not.
    pub(super) fn resolve_module(&mut self, name: &ast::Name) -> Option<usize> {
        if let Some(&index) = self.by_name.get(&name.text) {
            return index;
        }
        let declared = self.modules.iter().map(|module| module.name.as_str());
        let types = self.surroundings.types().iter().map(|(name, _)| name.as_str());
        let help = match jazzyk_syntax::closest(&name.text, declared.chain(types)) {
            Some(close) => format!("did you mean `{close}`?"),
            None => format!("declare it: `declare module {} as TYPE`", name.text),
        };
        let error = Diagnostic::error(name.span, format!("there is no module `{}`", name.text));
        self.diagnostics.push(error.with_help(help));
        None
    }
}
