//! The nodes that `compile` puts into Rhai's tree. Rhai evaluates them as custom syntax.

use std::sync::{Arc, LazyLock};

use jazzyk_sdk::Error;
use rhai::{CustomExpr, Dynamic, Engine, EvalContext, Expr, Expression, FnPtr, ImmutableString, Position};

use super::access::{Access, Values};
use super::cell::{Cell, Held, Kind};
use super::machine::{self, fail, measure, placed};
use super::place::Variable;
use crate::{Outcome, explain, library, values};

/// The running engine parses only templates, so no script can write this.
static KEY: LazyLock<ImmutableString> = LazyLock::new(|| "hook".into());

#[derive(Clone)]
pub enum Hook {
    Read(Variable),
    Access(Box<Access>),
    /// A top-level `let` or `const`.
    Declare {
        slot: u32,
        kind: Kind,
    },
    /// Gives a local's first value a cell.
    NewCell(Kind),
    IsDefined(u32),
    /// Holds a value that was just made against the limits.
    Measure(Position),
    Closure {
        pointer: FnPtr,
        captures: Box<[Variable]>,
    },
    /// A function's body, within the limits on calls.
    Body {
        body: Arc<Expr>,
        stack: usize,
        site: Position,
    },
    OneOf(Position),
    Term(Position),
    TermAsText,
    /// Starts a `catch` block: takes sites, which mean nothing to a script, out of the error.
    Caught(ImmutableString),
}

pub fn register_hooks(engine: &mut Engine) {
    let run = |context: &mut EvalContext, operands: &[Expression], hook: &Dynamic| {
        hook.read_lock::<Hook>().expect("only `Hook::node` makes this syntax").run(context, operands)
    };
    engine.register_custom_syntax_with_state_raw(KEY.as_str(), |_, _, _| Ok(None), false, run);
}

impl Hook {
    pub fn key() -> &'static str {
        &KEY
    }

    pub fn node(self, operands: impl IntoIterator<Item = Expr>, site: Position) -> Expr {
        let custom = CustomExpr {
            inputs: operands.into_iter().collect(),
            tokens: std::iter::once(KEY.clone()).collect(),
            state: Dynamic::from(self),
            scope_may_be_changed: false,
            self_terminated: false,
        };
        Expr::Custom(custom.into(), site)
    }

    fn run(&self, context: &mut EvalContext, operands: &[Expression]) -> Outcome {
        match self {
            Hook::Read(variable) => variable.read(context),
            Hook::Access(access) => access.run(context, operands),
            Hook::Declare { slot, kind } => {
                declare(*slot, *kind, context.eval_expression_tree(&operands[0])?);
                Ok(Dynamic::UNIT)
            }
            Hook::NewCell(kind) => {
                Ok(Dynamic::from(new_cell(context.eval_expression_tree(&operands[0])?, *kind)))
            }
            Hook::IsDefined(slot) => {
                Ok(machine::with(|machine| !matches!(machine.slots[*slot as usize].lock().held, Held::Unset))
                    .into())
            }
            Hook::Measure(site) => measured(context.eval_expression_tree(&operands[0]), *site),
            Hook::Closure { pointer, captures } => closure(context, pointer, captures),
            Hook::Body { body, stack, site } => call(context, body, *stack, *site),
            Hook::OneOf(site) => {
                super::search::one_of(context, &operands[0]).map_err(|failure| placed(failure, *site))
            }
            Hook::Term(site) => term(context, operands, *site),
            Hook::TermAsText => context.eval_expression_tree(&operands[0]).map(values::term_as_text),
            Hook::Caught(name) => {
                context.scope_mut().get_mut(name).map(tidy);
                Ok(Dynamic::UNIT)
            }
        }
    }
}

pub fn new_cell(value: Dynamic, kind: Kind) -> Cell {
    Cell::new(Held::Value(value), kind, machine::with(|machine| machine.epoch))
}

/// As in plain Rhai, a closure that captured the old variable keeps it.
fn declare(slot: u32, kind: Kind, value: Dynamic) {
    machine::with(|machine| {
        let cell = &mut machine.slots[slot as usize];
        if matches!(cell.lock().held, Held::Unset) {
            let mut content = cell.lock();
            (content.held, content.kind) = (Held::Value(value), kind);
        } else {
            *cell = Cell::new(Held::Value(value), kind, 0);
        }
    });
}

fn measured(outcome: Outcome, site: Position) -> Outcome {
    outcome.and_then(|value| measure(&value).map(|_| value)).map_err(|failure| placed(failure, site))
}

#[inline(never)]
fn term(context: &mut EvalContext, operands: &[Expression], site: Position) -> Outcome {
    let parts =
        operands.iter().map(|operand| context.eval_expression_tree(operand)).collect::<Outcome<Values>>()?;
    measured(library::make_term(&parts), site)
}

#[inline(never)]
fn closure(context: &mut EvalContext, pointer: &FnPtr, captures: &[Variable]) -> Outcome {
    let mut pointer = pointer.clone();
    for variable in captures {
        let cell = variable.cell(context).unwrap_or_else(|| {
            let entry = context.scope_mut().get_mut(&variable.name).expect("`compile` has resolved the name");
            let cell = new_cell(entry.take(), Kind::Variable);
            *entry = Dynamic::from(cell.clone());
            cell
        });
        pointer.add_curry(Dynamic::from(cell));
    }
    measured(Ok(pointer.into()), captures[0].site)
}

fn call(context: &mut EvalContext, body: &Expr, own_stack: usize, site: Position) -> Outcome {
    let position = machine::stack_position();
    let (calls, stack, limits) =
        machine::with(|machine| (machine.calls, machine.stack_base.abs_diff(position), machine.limits));
    if calls >= limits.calls || stack + own_stack > limits.stack {
        return Err(fail(too_deep(calls, limits.calls), site));
    }
    machine::with(|machine| machine.calls = calls + 1);
    let outcome = context.eval_expression_tree(&body.into());
    let is_collected = machine::with(|machine| {
        machine.calls = calls;
        machine.collecting.is_some_and(|(depth, _)| depth == calls)
    });
    if is_collected { collect(outcome).map_err(|failure| placed(failure, site)) } else { outcome }
}

/// Adds a callback's result to what `map` has gathered, so that it stops before memory runs out.
#[inline(never)]
fn collect(outcome: Outcome) -> Outcome {
    let size = match outcome.as_ref().map_err(|failure| &**failure) {
        Ok(value) | Err(rhai::EvalAltResult::Return(value, _)) => measure(value)?,
        Err(_) => 0,
    };
    let total = machine::with(|machine| {
        machine.collecting.as_mut().map_or(0, |(_, total)| {
            *total += size;
            *total
        })
    });
    machine::allow(total).and(outcome)
}

#[cold]
fn too_deep(calls: usize, limit: usize) -> Error {
    if calls >= limit {
        Error::new(format!("function calls nest deeper than the limit of {limit}"))
            .with_fix("give the recursion an end, or raise the module's setting `max_calls`")
    } else {
        Error::new(format!("the stack is full after {calls} nested function calls"))
            .with_fix("give the recursion an end, or raise `--max-nesting`, which makes the stack larger")
    }
}

#[inline(never)]
fn tidy(caught: &mut Dynamic) {
    let Ok(mut map) = caught.as_map_mut() else { return };
    let made_by_rhai = map.get("error").is_some_and(|name| name.to_string().starts_with("Error"));
    if made_by_rhai && let Some(message) = map.get_mut("message") {
        *message = explain::sentence(&message.to_string()).into();
        map.retain(|key, _| !matches!(key.as_str(), "line" | "position"));
    }
}
