//! Runs prepared formulas on one instance's state.

mod access;
mod cell;
mod hook;
mod machine;
mod method;
mod place;
mod search;

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

use jazzyk_sdk::{Answers, Call, Error, Host, Random, Result, Value};
use rhai::{Caches, Dynamic, EvalAltResult, EvalContext, Expr, ImmutableString, Module, Position};
use rhai::{Scope, ScriptFuncDef};

pub use access::{Access, Action, Assignment};
pub use cell::{Cell, Kind};
pub use hook::{Hook, register_hooks};
pub use machine::{allow, debug, measure, must_stop, print, random};
pub use method::Method;
pub use place::{Root, Step, Variable};

use crate::compile::{Configuration, Handle};
use crate::explain;
use crate::library::ENGINE;
use crate::sources::Sources;
use crate::values::{into_script, out_of_script};
use cell::Held;
use machine::{Current, Halt, Machine};

pub struct Instance {
    /// Away during a call.
    machine: Option<Box<Machine>>,
    functions: Arc<Module>,
    /// What `functions` holds, by signature.
    defined: HashMap<ImmutableString, Arc<ScriptFuncDef>>,
    /// Which function each call resolved to.
    caches: Box<Caches>,
    sources: Arc<RwLock<Sources>>,
}

/// How one run through some statements ended.
enum Finish {
    Last(Dynamic),
    Return(Dynamic),
    DeadEnd,
}

impl Instance {
    pub fn new(configuration: &Configuration, host: &Host) -> Instance {
        let machine = Machine::new(host.clone(), configuration.limits, configuration.slot_count());
        Instance {
            machine: Some(machine.into()),
            functions: Arc::default(),
            defined: HashMap::new(),
            caches: Caches::new().into(),
            sources: configuration.sources.clone(),
        }
    }

    pub fn update(&mut self, handle: &Handle, arguments: &[&Value], call: &mut Call<'_>) -> Result<()> {
        self.start(handle, call);
        self.run(handle, arguments, false, |run| run.evaluate(&handle.stages[0]).map(drop))
    }

    pub fn query(&mut self, handle: &Handle, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        self.start(handle, answers);
        self.run(handle, arguments, true, |run| run.search(handle, answers))
    }

    /// Defines the formula's functions, and seeds its chance.
    fn start(&mut self, handle: &Handle, call: &mut Call<'_>) {
        let machine = self.machine.as_mut().expect("no call is under way");
        if handle.needs_seed {
            machine.random = Random::new(call.chance());
        }
        for function in &handle.functions {
            let definition = &function.definition;
            if self.defined.get(&function.signature).is_some_and(|old| Arc::ptr_eq(old, definition)) {
                continue;
            }
            machine.effects.insert(definition.name.clone(), function.effects.clone());
            if function.is_kept {
                self.defined.insert(function.signature.clone(), definition.clone());
                Arc::make_mut(&mut self.functions).set_script_fn(definition.clone());
                *self.caches = Caches::new();
            }
        }
    }

    fn run(
        &mut self,
        handle: &Handle,
        arguments: &[&Value],
        is_query: bool,
        action: impl FnOnce(&mut Run<'_, '_>) -> Result<()>,
    ) -> Result<()> {
        let _current = Current::enter(&mut self.machine, is_query);
        let mut scope = Scope::new();
        for (name, value) in handle.inputs.iter().zip(arguments) {
            scope.push(name.as_str(), hook::new_cell(into_script(value), Kind::Input));
        }
        let mut global = ENGINE.new_global_runtime_state();
        if !self.defined.is_empty() {
            global.lib.push(self.functions.clone());
        }
        // A query's own functions must not be found by later calls.
        let mut own_caches = None;
        if let Some(helpers) = &handle.helpers {
            global.lib.push(helpers.clone());
            own_caches = Some(Box::new(Caches::new()));
        }
        let caches = own_caches.as_mut().unwrap_or(&mut self.caches);
        let context = EvalContext::new(&ENGINE, &mut global, caches, &mut scope, None);
        action(&mut Run { context, sources: &self.sources })
    }
}

struct Run<'a, 'b> {
    context: EvalContext<'a, 'a, 'b, 'a, 'a, 'a>,
    sources: &'a RwLock<Sources>,
}

impl Run<'_, '_> {
    fn evaluate(&mut self, statements: &Expr) -> Result<Finish> {
        // Rhai marks this as liable to change. It alone keeps a stage's variables for the next stage.
        #[allow(deprecated)]
        let outcome = self.context.eval_expression_tree_raw(&statements.into(), false);
        let (error, site) =
            match (machine::with(|machine| machine.halt.take()), outcome.map_err(|failure| *failure)) {
                (None, Ok(value)) => return Ok(Finish::Last(value)),
                (None, Err(EvalAltResult::Return(value, _) | EvalAltResult::Exit(value, _))) => {
                    return Ok(Finish::Return(value));
                }
                (Some(Halt::DeadEnd), _) => return Ok(Finish::DeadEnd),
                (Some(Halt::Interrupted), _) => return Err(Error::interrupted()),
                (Some(Halt::Failed(error, site)), _) => (error, site),
                (None, Err(failure)) => machine::with(|machine| {
                    let defined: Vec<_> = machine.effects.keys().map(ImmutableString::as_str).collect();
                    explain::failure(failure, &defined)
                }),
            };
        Err(self.locate(error, site))
    }

    fn locate(&self, error: Error, site: Position) -> Error {
        self.sources.read().unwrap_or_else(PoisonError::into_inner).locate(error, site)
    }

    fn search(&mut self, handle: &Handle, answers: &mut Answers<'_>) -> Result<()> {
        let outputs: Vec<_> =
            handle.outputs.iter().map(|_| Cell::new(Held::Unset, Kind::Output, 1)).collect();
        for ((name, _), cell) in handle.outputs.iter().zip(&outputs) {
            self.context.scope_mut().push(name.as_str(), cell.clone());
        }
        // One for each stage under way but the first, which never runs again.
        let mut marks = Vec::new();
        loop {
            match self.evaluate(&handle.stages[marks.len()])? {
                Finish::Last(_) if marks.len() + 1 < handle.stages.len() => {
                    marks.push(machine::with(|machine| machine.mark(self.context.scope().len())));
                    continue;
                }
                Finish::Last(value) | Finish::Return(value) if is_true(&value) => {
                    let values = self.answer(handle, &outputs, answers.host().max_nesting())?;
                    if !answers.give(&values) || values.is_empty() {
                        return Ok(());
                    }
                }
                _ => {}
            }
            machine::with(|machine| machine.backtrack(&mut marks));
            let Some(mark) = marks.last() else { return Ok(()) };
            self.context.scope_mut().rewind(mark.variables);
        }
    }

    fn answer(&self, handle: &Handle, outputs: &[Cell], nesting: usize) -> Result<Vec<Value>> {
        let value = |name: &str, cell: &Cell| match &cell.lock().held {
            Held::Value(value) => out_of_script(value, nesting).map_err(|stuck| {
                Error::new(format!("`{name}` cannot leave the script, because it holds {}", stuck.what()))
                    .with_fix(stuck.fix())
            }),
            _ => Err(Error::new(format!("the query is true, but it skipped its assignment to `{name}`"))
                .with_fix(format!("assign `{name}` on every path, or let the other paths end in `false`"))),
        };
        let values = handle.outputs.iter().zip(outputs);
        values
            .map(|((name, site), cell)| value(name, cell).map_err(|error| self.locate(error, *site)))
            .collect()
    }
}

fn is_true(value: &Dynamic) -> bool {
    !(value.as_bool() == Ok(false)
        || value.as_int() == Ok(0)
        || value.as_float() == Ok(0.0)
        || value.is_unit())
}
