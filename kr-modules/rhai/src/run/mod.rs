//! Runs prepared formulas on one instance's state.

mod access;
mod cell;
mod functions;
mod hook;
mod machine;
mod method;
mod place;
mod search;
mod state;
mod view;

use std::collections::HashMap;
use std::sync::Arc;

use jazzyk_sdk::{Answers, Call, Candidates, Error, Host, Random, Result, Value};
use rhai::{Caches, Dynamic, EvalAltResult, EvalContext, Expr, FnPtr, ImmutableString, Position, Scope};

pub use access::{Access, Action, Assignment};
pub use cell::{Cell, Held, Kind, Slot};
pub use hook::{Hook, register_hooks};
pub use machine::{Machine, allow, debug, measure, must_stop, print, random};
pub use method::Method;
pub use place::{Root, Step, Variable, position_in};
pub use view::{Destination, Direct, Key, Keys, View};

use crate::compile::{Configuration, Declaration, Function, Handle, Shared};
use crate::explain;
use crate::library::ENGINE;
use crate::sieve::{Fit, Sieve};
use crate::values::{into_script, is_true, out_of_script};
use functions::Functions;
use machine::{Current, Halt};

pub struct Instance {
    /// Away during an interpreted call.
    machine: Option<Box<Machine>>,
    /// Made for the first interpreted call.
    functions: Option<Box<Functions>>,
    fits: Vec<Fit>,
    module: Shared,
    /// In the order of their names.
    variables: Arc<[Declaration]>,
    /// The `Shared::edition` that it has caught up with.
    edition: u32,
}

/// How one run through some statements ended.
enum Finish {
    Last(Dynamic),
    Return(Dynamic),
    DeadEnd,
}

impl Instance {
    pub fn new(configuration: &Configuration, host: &Host) -> Instance {
        let module = configuration.shared.clone();
        let machine = Some(module.with(|module| Machine::new(host.clone(), module.limits)).into());
        let mut instance = Instance {
            machine,
            functions: None,
            fits: Vec::new(),
            module,
            variables: Arc::default(),
            edition: 0,
        };
        instance.catch_up();
        instance
    }

    #[inline(always)]
    fn keep_up(&mut self) {
        if self.edition != self.module.edition() {
            self.catch_up();
        }
    }

    /// Takes in what formulas that came late have declared, and what their functions may do.
    #[cold]
    fn catch_up(&mut self) {
        self.edition = self.module.edition();
        self.variables = self.module.with(|module| module.declarations());
        let machine = self.machine.as_deref_mut().expect("no call is under way");
        machine.slots.resize_with(self.variables.len(), Slot::default);
        for function in self.functions.iter().flat_map(|functions| functions.defined.values()) {
            machine.effects.insert(function.definition.name.clone(), self.module.effects_of(function));
        }
    }

    fn declared(&self, name: &[u8]) -> Option<&Declaration> {
        let index = self.variables.binary_search_by_key(&name, |variable| variable.name.as_bytes()).ok()?;
        Some(&self.variables[index])
    }

    /// The address of the cell, and the name, of each top-level variable that has a cell.
    fn shared_variables(&self) -> impl Iterator<Item = (usize, &str)> {
        self.variables.iter().filter_map(|variable| match &self.resting().slots[variable.number as usize] {
            Slot::Shared(cell) => Some((cell.address(), &*variable.name)),
            _ => None,
        })
    }

    /// `None` for a pointer to a named function.
    fn closure(&self, pointer: &FnPtr) -> Option<&Function> {
        self.functions.as_ref()?.defined.get(pointer.fn_name())
    }

    #[inline]
    fn resting(&self) -> &Machine {
        self.machine.as_ref().expect("no call is under way")
    }

    #[inline]
    fn machine(&mut self) -> &mut Machine {
        self.machine.as_mut().expect("no call is under way")
    }

    #[inline]
    pub fn update(&mut self, handle: &Handle, arguments: &[&Value], call: &mut Call<'_>) -> Result<()> {
        self.keep_up();
        // Even if it is compiled: each draw moves the run's generator on.
        self.seed(handle, call);
        if handle.program.as_ref().and_then(|program| program.update(self.machine(), arguments)).is_some() {
            return Ok(());
        }
        self.interpret(handle, arguments, |run| run.evaluate(&run.stages[0]).map(drop))
    }

    #[inline]
    pub fn query(&mut self, handle: &Handle, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        self.keep_up();
        if let Some(program) = &handle.program
            && program.query(self.machine(), arguments, |answer| _ = answers.give(answer)).is_some()
        {
            return Ok(());
        }
        self.seed(handle, answers);
        self.interpret(handle, arguments, |run| run.search(handle, answers))
    }

    #[inline]
    pub fn sift(&mut self, sieve: &Sieve, candidates: &mut Candidates<'_>) {
        self.keep_up();
        sieve.sift(self.machine.as_ref().expect("no call is under way"), &mut self.fits, candidates);
    }

    #[inline]
    fn seed(&mut self, handle: &Handle, call: &mut Call<'_>) {
        if handle.needs_seed {
            self.machine().random = Random::new(call.chance());
        }
    }

    #[inline(never)]
    fn interpret(
        &mut self,
        handle: &Handle,
        arguments: &[&Value],
        action: impl FnOnce(&mut Run<'_, '_>) -> Result<()>,
    ) -> Result<()> {
        #[cfg(test)]
        crate::tests::INTERPRETED.set(true);
        let stages = handle.stages(&self.module);
        let functions = &mut **self.functions.get_or_insert_with(|| Functions::new().into());
        for function in handle.functions.iter() {
            functions.define(function, self.machine.as_mut().expect("no call is under way"), &self.module);
        }
        let _current = Current::enter(&mut self.machine, handle.is_query);
        let mut scope = Scope::new();
        for (name, value) in handle.inputs.iter().zip(arguments) {
            scope.push(name.as_str(), hook::new_cell(into_script(value), Kind::Input));
        }
        let mut global = ENGINE.new_global_runtime_state();
        if !functions.defined.is_empty() {
            global.lib.push(functions.library.clone());
        }
        // A query's own functions must not be found by later calls.
        let mut own_caches = None;
        if let Some(helpers) = &handle.helpers {
            global.lib.push(helpers.clone());
            own_caches = Some(Box::new(Caches::new()));
        }
        let caches = own_caches.as_deref_mut().unwrap_or(&mut functions.caches);
        let context = EvalContext::new(&ENGINE, &mut global, caches, &mut scope, None);
        action(&mut Run {
            context,
            stages,
            module: &self.module,
            kept: &functions.defined,
            own: &handle.functions,
        })
    }
}

struct Run<'a, 'b> {
    context: EvalContext<'a, 'a, 'b, 'a, 'a, 'a>,
    stages: &'a [Expr],
    module: &'a Shared,
    /// The functions of the state, and of the formula.
    kept: &'a HashMap<ImmutableString, Function>,
    own: &'a [Function],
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
                (None, Err(failure)) => {
                    let functions = self.kept.values().chain(self.own);
                    let defined: Vec<_> =
                        functions.map(|function| function.definition.name.as_str()).collect();
                    explain::failure(failure, &defined)
                }
            };
        Err(self.locate(error, site))
    }

    fn locate(&self, error: Error, site: Position) -> Error {
        self.module.with(|module| module.sources.locate(error, site))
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
            match self.evaluate(&self.stages[marks.len()])? {
                Finish::Last(_) if marks.len() + 1 < self.stages.len() => {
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
