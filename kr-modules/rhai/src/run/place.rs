//! Reaching a variable, and a part of its value, without copying either.

use std::sync::LazyLock;

use jazzyk_sdk::Error;
use rhai::{AST, Dynamic, EvalAltResult, EvalContext, Expr, ImmutableString, Position, StmtBlock};

use super::cell::{Cell, Content, Held, Kind};
use super::hook::new_cell;
use super::machine::{self, fail, placed};
use super::view::View;
use crate::explain::{self, complaint, kind, suggest};
use crate::{Outcome, library};

#[derive(Clone)]
pub struct Variable {
    pub root: Root,
    pub name: ImmutableString,
    /// Its number in `Effects`, if a function or closure can reach it by name.
    pub id: Option<u32>,
    pub site: Position,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    Slot(u32),
    /// An entry of Rhai's scope: a value, or a cell.
    Local,
    This,
    /// No variable, but the value of an expression.
    Temporary,
}

#[derive(Clone)]
pub struct Step {
    /// `None` for an index, whose key is an operand.
    pub field: Option<ImmutableString>,
    /// `?.` or `?[`
    pub is_optional: bool,
    pub site: Position,
}

/// Why a place may not simply be changed.
#[derive(Clone, Copy, PartialEq)]
pub enum Guard {
    Open,
    /// It may, once its value is saved for backtracking.
    Unsaved,
    State,
    Constant,
    Input,
    /// It was computed from a value, as a string's character is, and is no part of it.
    Computed,
}

/// A guarded value that is lent to a function as its `this`.
pub struct Protected {
    pub address: usize,
    pub guard: Guard,
    pub name: ImmutableString,
}

impl Guard {
    fn of(content: &Content, epoch: u64) -> Guard {
        match content.kind {
            Kind::Input => Guard::Input,
            Kind::Constant => Guard::Constant,
            _ if content.epoch == epoch => Guard::Open,
            _ if content.epoch == 0 => Guard::State,
            _ => Guard::Unsaved,
        }
    }

    pub fn permit_change(self, variable: &Variable, site: Position) -> Outcome<()> {
        let explain = match self {
            Guard::Open | Guard::Unsaved => return Ok(()),
            Guard::State => explain::impure,
            Guard::Constant => explain::constant,
            Guard::Input => explain::bound,
            Guard::Computed => |name: &str| {
                Error::new(format!("this part of `{name}` cannot be changed in place"))
                    .with_fix("make a new value, and assign it whole")
            },
        };
        Err(fail(explain(&variable.known_as()), site))
    }
}

impl Variable {
    /// For a guarded `this`, the variable that it is part of.
    pub fn known_as(&self) -> ImmutableString {
        let lent = machine::with(|machine| machine.protected.as_ref().map(|lent| lent.name.clone()));
        lent.filter(|_| self.root == Root::This).unwrap_or_else(|| self.name.clone())
    }

    /// The cell through which a closure shares it.
    pub fn capture(&self, context: &mut EvalContext) -> Cell {
        if let Root::Slot(slot) = self.root {
            return machine::with(|machine| machine.capture(slot));
        }
        let entry = context.scope_mut().get_mut(&self.name).expect("`compile` has resolved the name");
        Cell::behind(entry).unwrap_or_else(|| {
            let cell = new_cell(View::settle(entry).take(), Kind::Variable);
            *entry = Dynamic::from(cell.clone());
            cell
        })
    }

    pub fn read(&self, context: &EvalContext) -> Outcome {
        let copy = |content: &Content| match &content.held {
            Held::Value(value) => Ok(value.clone()),
            _ => Err(self.absent(content)),
        };
        if let Root::Slot(slot) = self.root {
            return machine::with(|machine| machine.slots[slot as usize].look(copy));
        }
        let entry = context.scope().get(&self.name).expect("`compile` has resolved the name");
        match entry.is_variant().then(|| entry.read_lock::<Cell>()).flatten() {
            Some(cell) => copy(&cell.lock()),
            None => Ok(View::copy_behind(entry).unwrap_or_else(|| entry.clone())),
        }
    }

    #[cold]
    fn absent(&self, content: &Content) -> Box<EvalAltResult> {
        let name = &self.name;
        let mut failure = match (&content.held, content.kind) {
            (Held::Lent, _) => complaint(
                format!("`{name}` is in use by a method that is still running"),
                "reach it as `this`",
            ),
            (_, Kind::Output) => complaint(
                format!("`{name}` is read, but its assignment was skipped"),
                "assign it on every path",
            ),
            _ => complaint(
                format!("`{name}` has no value yet, because its `let` has not run"),
                "declare it earlier, in `initialize`",
            ),
        };
        failure.set_position(self.site);
        failure
    }

    /// Moves the value out for the length of `action`, so that `action` may run script.
    pub fn lend<T>(
        &self,
        context: &mut EvalContext,
        intent: Intent,
        action: impl FnOnce(&mut EvalContext, &mut Dynamic, Guard) -> Outcome<T>,
    ) -> Outcome<T> {
        if let Root::Slot(slot) = self.root {
            let (value, guard) = machine::with(|machine| {
                let epoch = machine.epoch;
                machine.slots[slot as usize].change(|content| {
                    self.take(content, intent).map(|value| (value, Guard::of(content, epoch)))
                })
            })?;
            return action(context, &mut Loan { lender: Lender::Slot(slot), value }.value, guard);
        }
        let home = self.home(context)?;
        if let Some(cell) = Cell::behind(home) {
            let (mut loan, guard) = self.borrow(&cell, intent)?;
            return action(context, &mut loan.value, guard);
        }
        if intent != Intent::Replace {
            View::settle(home);
        }
        let address = std::ptr::from_ref(home).addr();
        let mut value = home.take();
        let guard = machine::with(|machine| {
            machine
                .protected
                .as_ref()
                .filter(|lent| lent.address == address)
                .map_or(Guard::Open, |lent| lent.guard)
        });
        let outcome = action(context, &mut value, guard);
        *self.home(context)? = value;
        outcome
    }

    fn home<'a>(&self, context: &'a mut EvalContext) -> Outcome<&'a mut Dynamic> {
        if self.root == Root::This {
            context.this_ptr_mut().ok_or_else(|| EvalAltResult::ErrorUnboundThis(self.site).into())
        } else {
            Ok(context.scope_mut().get_mut(&self.name).expect("`compile` has resolved the name"))
        }
    }

    fn borrow<'a>(&self, cell: &'a Cell, intent: Intent) -> Outcome<(Loan<'a>, Guard)> {
        let mut content = cell.lock();
        let guard = machine::with(|machine| {
            let guard = Guard::of(&content, machine.epoch);
            if guard != Guard::Unsaved || intent == Intent::Look {
                return guard;
            }
            machine.choices.save(cell, &mut content, machine.epoch);
            Guard::Open
        });
        Ok((Loan { value: self.take(&mut content, intent)?, lender: Lender::Cell(cell) }, guard))
    }

    #[inline]
    fn take(&self, content: &mut Content, intent: Intent) -> Outcome {
        let value = match &mut content.held {
            Held::Value(value) => value.take(),
            Held::Unset if intent == Intent::Replace && content.kind == Kind::Output => Dynamic::UNIT,
            _ => return Err(self.absent(content)),
        };
        content.held = Held::Lent;
        Ok(value)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    Look,
    Change,
    Replace,
}

struct Loan<'a> {
    lender: Lender<'a>,
    value: Dynamic,
}

enum Lender<'a> {
    Slot(u32),
    Cell(&'a Cell),
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut give_back = |content: &mut Content| content.held = Held::Value(self.value.take());
        match self.lender {
            Lender::Slot(slot) => machine::with(|machine| machine.slots[slot as usize].change(give_back)),
            Lender::Cell(cell) => give_back(&mut cell.lock()),
        }
    }
}

/// A negative index counts from the end.
#[inline]
pub fn position_in(length: usize, index: i64) -> Option<usize> {
    let from_start = if index < 0 { index + length as i64 } else { index };
    usize::try_from(from_start).ok().filter(|&position| position < length)
}

/// Follows `path` from `value`, and runs `action` at its end. `keys` has one key for each step. Gives
/// `None` where an optional step met `()`.
pub fn follow<T>(
    context: &mut EvalContext,
    value: &mut Dynamic,
    guard: Guard,
    (path, keys): (&[Step], &[Dynamic]),
    intent: Intent,
    action: impl FnOnce(&mut EvalContext, &mut Dynamic, Guard) -> Outcome<T>,
) -> Outcome<Option<T>> {
    let ([step, path @ ..], [key, keys @ ..]) = (path, keys) else {
        return action(context, value, guard).map(Some);
    };
    if step.is_optional && value.is_unit() {
        return Ok(None);
    }
    if step.field.is_none()
        && let Some(mut items) = value.write_lock::<rhai::Array>()
    {
        let index = step.index(key, items.len())?;
        return follow(context, &mut items[index], guard, (path, keys), intent, action);
    }
    if let Some(mut map) = value.write_lock::<rhai::Map>() {
        let name = step.name(key)?;
        return match map.get_mut(name.as_str()) {
            Some(item) => follow(context, item, guard, (path, keys), intent, action),
            None => Err(step.missing(&name, &map)),
        };
    }
    // A property's value is a copy, which methods are free to use up: `T.args.pop()`.
    let guard = if step.field.is_some() && intent == Intent::Look { Guard::Open } else { Guard::Computed };
    let mut part = step.get(context, value, key)?;
    follow(context, &mut part, guard, (path, keys), intent, action)
}

impl Step {
    fn index(&self, key: &Dynamic, length: usize) -> Outcome<usize> {
        let wrong = |cause: String, fix| placed(complaint(cause, fix), self.site);
        let index = key.as_int().map_err(|found| {
            let fix = if key.is_float() { "round it with `int(…)`" } else { "" };
            wrong(format!("an array's index must be an integer, not {}", kind(found)), fix)
        })?;
        position_in(length, index).ok_or_else(|| {
            wrong(format!("index {index} is out of bounds for an array of length {length}"), "")
        })
    }

    pub fn name(&self, key: &Dynamic) -> Outcome<ImmutableString> {
        crate::values::term_as_text(key.clone()).into_immutable_string().map_err(|found| {
            let cause = format!("a map's key must be a string or a term, not {}", kind(found));
            placed(complaint(cause, "make a string of it with `.to_string()`"), self.site)
        })
    }

    #[cold]
    fn missing(&self, name: &str, map: &rhai::Map) -> Box<EvalAltResult> {
        // A script may catch this error in a loop, so it must not cost as much as the map is large.
        const MOST_COMPARED: usize = 100;
        let quoted = jazzyk_sdk::Value::from(name).brief();
        let fix = suggest(name, map.keys().take(MOST_COMPARED).map(|key| key.as_str()));
        let fix = fix.unwrap_or_else(|| {
            format!("test with `{quoted} in map`, or write `map.get({quoted}) ?? default`")
        });
        placed(complaint(format!("the map has no field {quoted}"), fix), self.site)
    }

    /// A property, or an index into what is neither array nor map.
    pub fn get(&self, context: &mut EvalContext, value: &mut Dynamic, key: &Dynamic) -> Outcome {
        static GET: LazyLock<Expr> = LazyLock::new(|| template("target[key]"));
        match &self.field {
            Some(field) => self.property(context, "get$", field, &mut [value]),
            None => self.indexed(context, &GET, value, key, Dynamic::UNIT),
        }
    }

    pub fn set(
        &self,
        context: &mut EvalContext,
        value: &mut Dynamic,
        key: &Dynamic,
        mut new: Dynamic,
    ) -> Outcome {
        static SET: LazyLock<Expr> = LazyLock::new(|| template("target[key] = given"));
        match &self.field {
            Some(field) => self.property(context, "set$", field, &mut [value, &mut new]),
            None => self.indexed(context, &SET, value, key, new),
        }
    }

    fn property(
        &self,
        context: &mut EvalContext,
        prefix: &str,
        field: &str,
        arguments: &mut [&mut Dynamic],
    ) -> Outcome {
        context.call_native_fn_raw([prefix, field].concat(), true, arguments).map_err(|failure| {
            if !matches!(*failure, EvalAltResult::ErrorDotExpr(..)) {
                return placed(failure, self.site);
            }
            let (owner, what) =
                (kind(arguments[0].type_name()), if arguments.len() > 1 { "that can be set" } else { "" });
            let fix = match library::is_native(field) {
                _ if owner == "a term" => {
                    "a term has `.name` and `.args`; make another with `term(…)`".to_owned()
                }
                true if what.is_empty() => format!("if the method is meant, write `.{field}()`"),
                _ => String::new(),
            };
            placed(complaint(format!("{owner} has no field `{field}` {what}").trim_end(), fix), self.site)
        })
    }

    fn indexed(
        &self,
        context: &mut EvalContext,
        code: &Expr,
        value: &mut Dynamic,
        key: &Dynamic,
        new: Dynamic,
    ) -> Outcome {
        let length = context.scope().len();
        let scope = context.scope_mut();
        scope
            .push_dynamic("target", Dynamic::UNIT)
            .push_dynamic("key", key.clone())
            .push_dynamic("given", new);
        // Pushing the value itself would walk it.
        let mut exchange = |context: &mut EvalContext| {
            std::mem::swap(value, context.scope_mut().get_mut("target").expect("it was just pushed"));
        };
        exchange(context);
        let outcome = context.eval_expression_tree(&code.into());
        exchange(context);
        context.scope_mut().rewind(length);
        outcome.map_err(|mut failure| {
            if matches!(*failure, EvalAltResult::ErrorIndexingType(..)) {
                let (owner, key) = (kind(value.type_name()), kind(key.type_name()));
                failure = complaint(format!("{owner} cannot be indexed by {key}"), "");
            }
            failure.clear_position();
            placed(failure, self.site)
        })
    }
}

/// A fixed piece of Rhai, to be evaluated as it is.
pub fn template(code: &str) -> Expr {
    let tree: AST = library::ENGINE.compile(code).expect("the template is valid");
    Expr::Stmt(StmtBlock::new(tree.statements().to_vec(), Position::NONE, Position::NONE).into())
}
