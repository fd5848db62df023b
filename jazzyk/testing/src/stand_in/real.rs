//! The module that is stood in for. What it says goes on to the host.

use std::ops::Range;
use std::sync::Arc;

use jazzyk_sdk::host::{Configuration, Failed, Handle, Instance, Level, ModuleType, Services};
use jazzyk_sdk::{Call, Error, Formula, Host, Origin, Result, Scope, Settings, Value, Variable};

pub struct Real {
    configuration: Arc<Configuration>,
    /// That of the check.
    host: Host,
}

/// A formula's variables, by their indexes.
#[derive(Default)]
pub struct Variables {
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
}

/// The host has had the cause.
fn reported(_: Failed) -> Error {
    Error::new("")
}

impl Real {
    pub fn new(module: &Arc<ModuleType>, settings: &Settings<'_>, call: &mut Call<'_>) -> Result<Real> {
        let values: Vec<_> = settings.iter().map(|(_, value)| value).collect();
        let host = call.host().clone();
        let configuration = Configuration::new(Arc::clone(module), &values, &host, &mut Relay::to(call));
        Ok(Real { configuration: configuration.map_err(reported)?, host })
    }

    /// What is wrong with a formula is left for `prepare` to say.
    pub fn survey(&self, formula: &Formula<'_>) {
        let _ = self.configuration.survey(formula, &self.host, &mut Trial { listed: None, error: None });
    }

    /// For one of the agent's formulas.
    pub fn prepare(&self, formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<(Handle, Variables)> {
        let mut relay = ScopeRelay { scope, variables: Variables::default(), file: String::new() };
        let handle = self.configuration.prepare(formula, &self.host, &mut relay).map_err(reported)?;
        Ok((handle, relay.variables))
    }

    /// Whether the module would take a formula if all its variables were bound.
    pub fn check(&self, formula: &Formula<'_>) -> Result<()> {
        let mut trial = Trial { listed: formula.listed.as_deref(), error: None };
        match self.configuration.prepare(formula, &self.host, &mut trial) {
            Ok(_) => Ok(()),
            Err(Failed) => Err(trial.error.unwrap_or_else(|| reported(Failed))),
        }
    }

    pub fn initialize(&self, call: &mut Call<'_>) -> Result<Instance> {
        let host = call.host().clone();
        self.configuration.initialize(&host, &mut Relay::to(call)).map_err(reported)
    }

    pub fn update(
        instance: &Instance,
        handle: &Handle,
        arguments: &[&Value],
        call: &mut Call<'_>,
    ) -> Result<()> {
        instance.update(handle, arguments, &mut Relay::to(call)).map_err(reported)
    }
}

fn pass_on(call: &mut Call<'_>, level: Level, error: Error) {
    match level {
        Level::Error => call.error(error),
        Level::Warning => call.warn(error),
        Level::Trace => call.trace(error),
    }
}

fn read<'f>(
    call: &mut Call<'_>,
    path: &str,
    beside: Origin,
    file: &'f mut String,
) -> Option<(&'f str, Origin)> {
    let (text, origin) = call.read_file(path, beside).ok()?;
    *file = text;
    Some((file, origin))
}

struct Relay<'r, 'c> {
    call: &'r mut Call<'c>,
    file: String,
}

impl<'r, 'c> Relay<'r, 'c> {
    fn to(call: &'r mut Call<'c>) -> Self {
        Relay { call, file: String::new() }
    }
}

impl Services for Relay<'_, '_> {
    fn report(&mut self, level: Level, error: Error) {
        pass_on(self.call, level, error);
    }

    fn read_file(&mut self, path: &str, beside: Origin) -> Option<(&str, Origin)> {
        read(self.call, path, beside, &mut self.file)
    }
}

struct ScopeRelay<'r, 'c> {
    scope: &'r mut Scope<'c>,
    variables: Variables,
    file: String,
}

impl Services for ScopeRelay<'_, '_> {
    fn report(&mut self, level: Level, error: Error) {
        pass_on(self.scope, level, error);
    }

    fn read_file(&mut self, path: &str, beside: Origin) -> Option<(&str, Origin)> {
        read(self.scope, path, beside, &mut self.file)
    }

    fn variable(&mut self, name: &str) -> Variable {
        self.scope.variable(name)
    }

    fn input(&mut self, name: &str, mention: Range<usize>, fix: &str) {
        self.scope.input_with_fix(name, mention, fix);
        self.variables.inputs.push(name.to_owned());
    }

    fn output(&mut self, name: &str, mention: Range<usize>) {
        self.scope.output(name, mention);
        self.variables.outputs.push(name.to_owned());
    }

    fn mark_volatile(&mut self) {
        self.scope.mark_volatile();
    }
}

/// Stands for `_` where the module is shown a test's formula, and is as long.
pub const ANYTHING: &str = "X";
/// The one variable that is free there.
pub const UNKNOWN: &str = "Unknown_";

struct Trial<'f> {
    listed: Option<&'f [&'f str]>,
    error: Option<Error>,
}

impl Services for Trial<'_> {
    fn report(&mut self, level: Level, error: Error) {
        if level == Level::Error {
            self.error.get_or_insert(error);
        }
    }

    fn variable(&mut self, name: &str) -> Variable {
        let is_shared = name == ANYTHING || self.listed.is_none_or(|listed| listed.contains(&name));
        match name {
            UNKNOWN => Variable::Free,
            _ if name.starts_with(char::is_uppercase) && is_shared => Variable::Bound,
            _ => Variable::Private,
        }
    }
}
