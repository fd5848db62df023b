//! The nodes that `compile` puts into Rhai's tree. Rhai evaluates them as custom syntax.

use std::sync::{Arc, LazyLock};

use jazzyk_sdk::Error;
use rhai::{
    CustomExpr, Dynamic, DynamicReadLock, Engine, EvalContext, Expr, Expression, FnPtr, ImmutableString,
    Position,
};

use super::access::{Access, Values};
use super::cell::{Cell, Content, Held, Kind};
use super::machine::{self, fail, measure, placed};
use super::place::Variable;
use super::view::{Direct, View};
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
    /// With the variables that it captures.
    Closure(Box<(FnPtr, Box<[Variable]>)>),
    /// Its operand is the same expression for the interpreter.
    Direct(Direct),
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
    engine.register_iterator::<View>();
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

    pub fn of(custom: &CustomExpr) -> DynamicReadLock<'_, Hook> {
        custom.state.read_lock().expect("only `Hook::node` makes this syntax")
    }

    /// The first operand of `expression`, if that is such a hook.
    pub fn operand_if(expression: &Expr, is_wanted: impl FnOnce(&Hook) -> bool) -> Option<&Expr> {
        let Expr::Custom(custom, _) = expression else { return None };
        custom.inputs.first().filter(|_| is_wanted(&Hook::of(custom)))
    }

    fn run(&self, context: &mut EvalContext, operands: &[Expression]) -> Outcome {
        match self {
            Hook::Read(variable) => variable.read(context),
            Hook::Access(access) => access.run(context, operands),
            Hook::Declare { slot, kind } => {
                let value = context.eval_expression_tree(&operands[0])?;
                machine::with(|machine| machine.declare(*slot, *kind, value));
                Ok(Dynamic::UNIT)
            }
            Hook::NewCell(kind) => {
                Ok(Dynamic::from(new_cell(context.eval_expression_tree(&operands[0])?, *kind)))
            }
            Hook::IsDefined(slot) => {
                let is_set = |content: &Content| !matches!(content.held, Held::Unset);
                Ok(machine::with(|machine| machine.slots[*slot as usize].look(is_set)).into())
            }
            Hook::Measure(site) => measured(context.eval_expression_tree(&operands[0]), *site),
            Hook::Closure(parts) => closure(context, &parts.0, &parts.1),
            Hook::Direct(direct) => {
                direct.run(context).map_or_else(|| context.eval_expression_tree(&operands[0]), Ok)
            }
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
        pointer.add_curry(Dynamic::from(variable.capture(context)));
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
