//! Reading, assigning to, or calling a method on `variable.field[index]…`.

use jazzyk_sdk::Error;
use rhai::{Dynamic, EvalAltResult, EvalContext, Expression, Position};
use smallvec::SmallVec;

use super::cell::{Cell, Content, Held};
use super::machine::{self, allow, fail, measure, placed};
use super::method::{Method, Progress};
use super::place::{Guard, Intent, Root, Step, Variable, follow};
use super::view::{Key, View};
use crate::Outcome;
use crate::direct::Val;
use crate::limits::{ITEM, is_scalar, own_size};
use crate::values::identical;

pub type Values = SmallVec<[Dynamic; 4]>;

/// Its operands are the value assigned or the temporary, then the indexes, then a method's arguments.
#[derive(Clone)]
pub struct Access {
    pub variable: Variable,
    pub path: Box<[Step]>,
    pub action: Action,
}

#[derive(Clone)]
pub enum Action {
    Read,
    Assign(Assignment),
    Call(Method),
}

#[derive(Clone)]
pub struct Assignment {
    /// Such as `+=`.
    pub operator: Option<&'static str>,
    /// It is to a Jazzyk variable, so a query that ends in it is true.
    pub binds: bool,
    pub site: Position,
}

impl Access {
    pub fn run(&self, context: &mut EvalContext, operands: &[Expression]) -> Outcome {
        let mut operands = operands.iter().map(|operand| context.eval_expression_tree(operand));
        let mut next = || operands.next().expect("`compile` has counted the operands");
        let has_head = self.variable.root == Root::Temporary || matches!(self.action, Action::Assign(_));
        let mut head = if has_head { next()? } else { Dynamic::UNIT };
        let mut keys = Values::new();
        for step in &self.path {
            keys.push(step.field.clone().map_or_else(&mut next, |field| Ok(field.into()))?);
        }
        let mut arguments = Values::new();
        for argument in operands {
            arguments.push(argument?);
        }
        match &self.action {
            Action::Read => {
                if let Some(part) = self.read_view(context, &keys) {
                    return Ok(part);
                }
                let copy =
                    self.reach(context, &mut head, &keys, Intent::Look, |_, value, _| Ok(value.clone()));
                copy.map(Option::unwrap_or_default)
            }
            Action::Assign(assignment) => self
                .assign(context, assignment, &keys, head)
                .map_err(|failure| placed(failure, assignment.site)),
            Action::Call(method) => {
                let outer = self.descend().map_err(|error| fail(error, method.site))?;
                let outcome = self.call(context, method, head, &keys, arguments);
                machine::with(|machine| machine.this_depth = outer);
                outcome.map_err(|failure| placed(failure, method.site))
            }
        }
    }

    /// Spares a view from becoming a copy where an index has no compiled form.
    fn read_view(&self, context: &EvalContext, keys: &[Dynamic]) -> Option<Dynamic> {
        let entry =
            (self.variable.root == Root::Local).then(|| context.scope().get(&self.variable.name))??;
        let mut view = entry.read_lock::<View>()?.clone();
        for key in keys {
            view.keys.push(Key::of(Val::of(key))?);
        }
        view.copy()
    }

    /// Methods that call each other on parts of `this` could deepen a value that is never measured
    /// whole. Returns the depth to go back to.
    fn descend(&self) -> Result<usize, Error> {
        machine::with(|machine| {
            let above = if self.variable.root == Root::This { machine.this_depth } else { 0 };
            let depth = above + self.path.len();
            if depth > machine.limits.nesting {
                return Err(machine.limits.too_deep());
            }
            Ok(std::mem::replace(&mut machine.this_depth, depth))
        })
    }

    /// Runs `action` on the place that the first `keys.len()` steps lead to.
    fn reach<T>(
        &self,
        context: &mut EvalContext,
        temporary: &mut Dynamic,
        keys: &[Dynamic],
        intent: Intent,
        action: impl FnOnce(&mut EvalContext, &mut Dynamic, Guard) -> Outcome<T>,
    ) -> Outcome<Option<T>> {
        let route = (&self.path[..keys.len()], keys);
        if self.variable.root == Root::Temporary {
            return follow(context, temporary, Guard::Open, route, intent, action);
        }
        self.variable.lend(context, intent, |context, value, guard| {
            follow(context, value, guard, route, intent, action)
        })
    }

    fn assign(
        &self,
        context: &mut EvalContext,
        assignment: &Assignment,
        keys: &[Dynamic],
        new: Dynamic,
    ) -> Outcome {
        let is_whole = keys.is_empty() && assignment.operator.is_none();
        let mut growth = if is_whole { 0 } else { ITEM + measure(&new)? };
        let intent = if is_whole { Intent::Replace } else { Intent::Change };
        let (last, parents) = keys.split_last().map_or((None, keys), |(key, parents)| (Some(key), parents));
        self.reach(context, &mut Dynamic::default(), parents, intent, |context, parent, guard| {
            guard.permit_change(&self.variable, self.variable.site)?;
            match self.path.last().zip(last) {
                Some((step, key)) => assignment.store_within(context, parent, step, key, new),
                None => assignment.store(context, parent, new).inspect(|()| {
                    if is_scalar(parent) {
                        growth = 0;
                    }
                }),
            }
        })?;
        grow(context, growth)?;
        Ok(if assignment.binds { Dynamic::TRUE } else { Dynamic::UNIT })
    }

    fn call(
        &self,
        context: &mut EvalContext,
        method: &Method,
        mut temporary: Dynamic,
        keys: &[Dynamic],
        arguments: Values,
    ) -> Outcome {
        let mut growth = 0;
        if !method.only_reads {
            growth = arguments.iter().map(|argument| Ok(ITEM + measure(argument)?)).sum::<Outcome<_>>()?;
        }
        let progress =
            self.reach(context, &mut temporary, keys, Intent::Look, |context, receiver, guard| {
                method.start(context, &self.variable, receiver, guard, arguments)
            })?;
        let result = match progress {
            None => Dynamic::UNIT,
            Some(Progress::Done(result)) => result,
            Some(Progress::Apart(callee)) => callee.invoke(context, None)?,
            Some(Progress::OnCopy { callee, original, guard }) => {
                let mut copy = original.clone();
                let outcome = callee.invoke(context, Some(&mut copy));
                if !identical(&copy, &original) {
                    guard.permit_change(&self.variable, method.site)?;
                    self.reach(context, &mut temporary, keys, Intent::Change, |_, place, _| {
                        if !identical(place, &original) {
                            return Err(fail(self.changed_twice(), method.site));
                        }
                        *place = copy;
                        Ok(())
                    })?;
                }
                outcome?
            }
        };
        if method.is_native {
            measure(&result)?;
        }
        grow(context, growth)?;
        Ok(result)
    }

    fn changed_twice(&self) -> Error {
        let name = &self.variable.name;
        Error::new(format!(
            "this call changed one value both as `this` and as `{name}`; the change to `this` is lost"
        ))
        .with_fix("use only one of the two")
    }
}

impl Assignment {
    fn store(&self, context: &mut EvalContext, place: &mut Dynamic, mut new: Dynamic) -> Outcome<()> {
        let Some(operator) = self.operator else {
            *place = new;
            return Ok(());
        };
        // Counting is so common that it is worth skipping Rhai's search for the operator.
        if let ("+=", Ok(old), Ok(more)) = (operator, place.as_int(), new.as_int())
            && let Some(sum) = old.checked_add(more)
        {
            *place = sum.into();
            return Ok(());
        }
        let operands = &mut [place, &mut new];
        if let Err(failure) = context.call_native_fn_raw(operator, true, operands) {
            if !matches!(*failure, EvalAltResult::ErrorFunctionNotFound(..)) {
                return Err(failure);
            }
            *operands[0] = context.call_native_fn_raw(operator.trim_end_matches('='), true, operands)?;
        }
        if is_scalar(operands[0]) { Ok(()) } else { allow(own_size(operands[0])) }
    }

    fn store_within(
        &self,
        context: &mut EvalContext,
        parent: &mut Dynamic,
        step: &Step,
        key: &Dynamic,
        new: Dynamic,
    ) -> Outcome<()> {
        if parent.is_map() && self.operator.is_none() {
            let name = step.name(key)?;
            parent.as_map_mut().expect("it is a map").insert(name.as_str().into(), new);
        } else if parent.is_map()
            || parent.is_array() && step.field.is_none()
            || parent.is_unit() && step.is_optional
        {
            let route = (std::slice::from_ref(step), std::slice::from_ref(key));
            follow(context, parent, Guard::Open, route, Intent::Change, |context, place, _| {
                self.store(context, place, new)
            })?;
        } else {
            let mut part =
                if self.operator.is_some() { step.get(context, parent, key)? } else { Dynamic::UNIT };
            self.store(context, &mut part, new)?;
            step.set(context, parent, key, part).map(drop)?;
        }
        allow(own_size(parent))
    }
}

/// Counts bytes added in place. Now and then it measures every variable in sight, rarely enough that
/// the cost for each byte stays constant.
fn grow(context: &EvalContext, bytes: usize) -> Outcome<()> {
    if bytes == 0 {
        return Ok(());
    }
    let is_due = machine::with(|machine| {
        machine.growth += bytes;
        machine.limits.is_due(machine.growth)
    });
    if is_due { measure_all(context) } else { Ok(()) }
}

#[cold]
fn measure_all(context: &EvalContext) -> Outcome<()> {
    let entries = context.scope().iter_raw().map(|(_, _, entry)| entry).chain(context.this_ptr());
    let outcome = machine::with(|machine| {
        machine.growth = 0;
        let limits = machine.limits;
        let held = |content: &Content| {
            if let Held::Value(value) = &content.held { limits.measure(value) } else { Ok(0) }
        };
        let state = machine.slots.iter().map(|slot| slot.look(held));
        let locals = entries.map(|entry| {
            Cell::behind(entry).map_or_else(|| limits.measure(entry), |cell| held(&cell.lock()))
        });
        state.chain(locals).try_for_each(|outcome| outcome.map(drop))
    });
    outcome.map_err(|error| fail(error, Position::NONE))
}
