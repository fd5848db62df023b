//! From modules and text to a program.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jazzyk_sdk::host::{BadTable, ModuleType};
use jazzyk_sdk::{Module, Stream};

use super::listener::{Listener, Printer};
use super::{Error, Program};
use crate::{Console, Input, LoadOptions, Override, Registry};

/// Collects module types and options, then loads programs. It starts with no types at all.
#[derive(Default)]
#[must_use]
pub struct Loader {
    registry: Registry,
    options: LoadOptions,
    printer: Option<Printer>,
    /// Reported by the next load, so that calls can be chained.
    fault: Option<Error>,
}

impl Loader {
    pub fn new() -> Loader {
        Loader::default()
    }

    /// Offers a module type under its own name: a standard one such as `jazzyk_asp::Asp`, or yours.
    pub fn module<M: Module>(self) -> Loader {
        self.offer(ModuleType::linked(jazzyk_sdk::table::<M>()))
    }

    /// Offers a module type whose configuration is a clone of this one, in place of what
    /// [`Module::configure`] would make. That is how a module gets at the host's world.
    pub fn module_with<M: Module>(self, configuration: M::Configuration) -> Loader
    where
        M::Configuration: Clone + Sync,
    {
        self.offer(ModuleType::hosted::<M>(None, move |_, _| Ok(configuration.clone())))
    }

    fn offer(mut self, module: Result<ModuleType, BadTable>) -> Loader {
        match module {
            Ok(module) => self.registry.offer(&module.name.clone(), module, None),
            Err(fault) => self.fault = Some(Error(format!("error: cannot use a module: {fault}"))),
        }
        self
    }

    /// Offers the module in a shared library, as `--module TYPE=LIBRARY` does.
    pub fn library(mut self, type_name: &str, library: impl AsRef<Path>) -> Loader {
        if let Err(fault) = self.registry.load(type_name, library.as_ref()) {
            self.fault = Some(Error(format!("error: {fault}")));
        }
        self
    }

    /// As `-D NAME=TEXT`.
    pub fn define(mut self, name: &str, text: &str) -> Loader {
        self.options.definitions.push((name.to_owned(), text.to_owned()));
        self
    }

    /// As `--set MODULE.KEY=VALUE`.
    pub fn set(mut self, module: &str, key: &str, value: &str) -> Loader {
        self.options.overrides.push(Override::flag(module, key, value));
        self
    }

    /// As `--max-call-time`. It is kept to within about a tenth of a second.
    pub fn max_call_time(mut self, limit: Duration) -> Loader {
        self.options.limits.call_time = limit;
        self
    }

    /// As `--trace`. The lines are printed to [`Stream::Error`].
    pub fn trace(mut self) -> Loader {
        self.options.trace = true;
        self
    }

    /// Gets each line that agents print, and each warning, in place of standard output and error.
    /// It must not panic.
    pub fn on_print(mut self, printer: impl Fn(Stream, &str) + Send + Sync + 'static) -> Loader {
        self.printer = Some(Arc::new(printer));
        self
    }

    /// Expands, parses and checks a program, and runs nothing.
    pub fn load_file(&self, path: impl Into<PathBuf>) -> Result<Program, Error> {
        self.load(&Input::File(path.into()))
    }

    /// As [`Loader::load_file`], as if `path` held `text`.
    pub fn load_text(&self, path: impl Into<PathBuf>, text: impl Into<String>) -> Result<Program, Error> {
        self.load(&Input::Text(path.into(), text.into()))
    }

    fn load(&self, input: &Input) -> Result<Program, Error> {
        self.fault.clone().map_or(Ok(()), Err)?;
        let listener = Listener::new(self.printer.clone());
        let loaded =
            crate::load(input, &self.options, &self.registry, &(Arc::clone(&listener) as Arc<dyn Console>));
        listener.outcome()?;
        let loaded = Arc::new(loaded.expect("a load fails only with an error"));
        Ok(Program { loaded, printer: self.printer.clone(), trace: self.options.trace })
    }
}
