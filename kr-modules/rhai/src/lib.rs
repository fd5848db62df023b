//! The `rhai` module: a script's top-level variables and functions as an agent's state.
//!
//! Rhai parses and evaluates. In between, `compile` rewrites the tree so that every use of the state
//! goes through a hook in `run`, which is where a query is kept from changing it without copying it.
//! `direct` compiles the common formulas and expressions further, and `sieve` indexes guards.

mod compile;
mod direct;
mod explain;
mod library;
mod limits;
mod run;
mod sieve;
mod sources;
#[cfg(test)]
mod tests;
mod values;

use jazzyk_sdk::{About, Answers, Call, Formula, Module, Operator, Result, Scope, Setting, Sieve};
use jazzyk_sdk::{SettingKind, Settings, Value};

pub use compile::{Configuration, Handle};

type Outcome<T = rhai::Dynamic> = Result<T, Box<rhai::EvalAltResult>>;

pub struct Rhai(run::Instance);

impl Module for Rhai {
    const ABOUT: About = About::new("rhai", "Variables and functions in the Rhai scripting language")
        .queries(&[Operator::new(
            "query",
            "[{ X = 6 * 7 }]: runs a script that changes nothing, and binds what it assigns",
        )])
        .updates(&[Operator::new(
            "update",
            "[{ let visits = 1; }]: runs a script, and keeps its top-level variables and functions",
        )])
        .self_contained()
        .with_rebase()
        .settings(&[
            Setting::new("file", SettingKind::String, "a script to run before the first notification"),
            Setting::new(
                "engine",
                SettingKind::String,
                "`auto` compiles what it can; `rhai` only interprets",
            )
            .with_default("auto"),
            Setting::new("max_calls", SettingKind::Int, "how deep function calls may nest")
                .with_default("2000"),
            Setting::new("max_depth", SettingKind::Int, "how deep expressions and blocks may nest")
                .with_default("2000"),
            Setting::new("max_size", SettingKind::Int, "how many bytes one value may take")
                .with_default("134217728"),
        ]);

    type Configuration = Configuration;
    type Handle = Handle;

    fn configure(settings: &Settings<'_>, call: &mut Call<'_>) -> Result<Configuration> {
        Configuration::new(settings, call)
    }

    fn survey(configuration: &mut Configuration, formula: &Formula<'_>) {
        configuration.survey(formula);
    }

    fn prepare(
        configuration: &mut Configuration,
        formula: &Formula<'_>,
        scope: &mut Scope<'_>,
    ) -> Result<Handle> {
        configuration.prepare(formula, scope)
    }

    fn sieve(configuration: &mut Configuration, guards: &[&Handle]) -> Option<Sieve<Rhai>> {
        let sieve = sieve::Sieve::new(configuration.sieves, guards)?;
        configuration.sieves += 1;
        Some(Box::new(move |module, candidates| {
            module.0.sift(&sieve, candidates);
            Ok(())
        }))
    }

    fn initialize(configuration: &Configuration, call: &mut Call<'_>) -> Result<Rhai> {
        let mut instance = run::Instance::new(configuration, call.host());
        if let Some(file) = configuration.file()? {
            instance.update(file, &[], call)?;
        }
        Ok(Rhai(instance))
    }

    #[inline]
    fn query(&mut self, handle: &Handle, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        self.0.query(handle, arguments, answers)
    }

    #[inline]
    fn update(&mut self, handle: &Handle, arguments: &[&Value], call: &mut Call<'_>) -> Result<()> {
        self.0.update(handle, arguments, call)
    }

    fn snapshot(&mut self, _: &mut Call<'_>) -> Result<Vec<u8>> {
        self.0.snapshot()
    }

    fn restore(&mut self, snapshot: &[u8], _: &mut Call<'_>) -> Result<()> {
        self.0.restore(snapshot)
    }

    fn rebase(&mut self, start: &[u8], now: &[u8], _: &mut Call<'_>) -> Result<()> {
        self.0.rebase(start, now)
    }

    fn inspect(&mut self, _: &mut Call<'_>) -> Result<String> {
        Ok(self.0.inspect())
    }
}
