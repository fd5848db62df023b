//! Calling a function on a place.
//!
//! The function gets the value itself where that is safe. Where it might change a guarded value
//! unseen, or reach the same variable by name, it gets a copy, and `Access` looks at the copy afterwards.

use rhai::{Dynamic, EvalContext, FnPtr, ImmutableString, Position};
use smallvec::SmallVec;

use super::access::Values;
use super::machine::{self, allow};
use super::place::{Guard, Protected, Variable};
use crate::explain::{complaint, kind};
use crate::limits::own_size;
use crate::{Outcome, library};

#[derive(Clone)]
pub struct Method {
    pub name: ImmutableString,
    /// `x.f()`, not `f(x)`.
    pub is_dotted: bool,
    pub is_optional: bool,
    pub is_native: bool,
    pub only_reads: bool,
    pub site: Position,
}

pub enum Progress {
    Done(Dynamic),
    /// The call has no more need of the place.
    Apart(Callee),
    OnCopy {
        callee: Callee,
        original: Dynamic,
        guard: Guard,
    },
}

pub struct Callee {
    name: ImmutableString,
    is_dotted: bool,
    is_native: bool,
    arguments: Values,
}

impl Method {
    pub fn start(
        &self,
        context: &mut EvalContext,
        variable: &Variable,
        receiver: &mut Dynamic,
        guard: Guard,
        mut arguments: Values,
    ) -> Outcome<Progress> {
        if self.is_optional && receiver.is_unit() {
            return Ok(Progress::Done(Dynamic::UNIT));
        }
        let callee = match (self.name.as_str(), self.is_dotted) {
            ("curry", _) => {
                let mut pointer = pointer(receiver)?;
                pointer.extend(arguments);
                return Ok(Progress::Done(pointer.into()));
            }
            ("call", true) if receiver.is_fnptr() || arguments.is_empty() => {
                return Ok(Progress::Apart(Callee::through(&pointer(receiver)?, false, arguments)));
            }
            ("call", is_dotted) => {
                let pointer = pointer(&arguments.remove(0))?;
                if !is_dotted && pointer.is_curried() {
                    arguments.insert(0, receiver.clone());
                    return Ok(Progress::Apart(Callee::through(&pointer, false, arguments)));
                }
                Callee::through(&pointer, is_dotted, arguments)
            }
            (name, is_dotted) => match field_pointer(receiver, name).filter(|_| is_dotted) {
                Some(pointer) => Callee::through(&pointer, true, arguments),
                None => Callee { name: self.name.clone(), is_dotted, is_native: self.is_native, arguments },
            },
        };
        if !callee.may_borrow(variable, guard) {
            return Ok(Progress::OnCopy { callee, original: receiver.clone(), guard });
        }
        if guard == Guard::Open {
            return callee.invoke(context, Some(receiver)).map(Progress::Done);
        }
        let lent =
            Protected { address: std::ptr::from_ref(receiver).addr(), guard, name: variable.known_as() };
        let outer = machine::with(|machine| machine.protected.replace(lent));
        let outcome = callee.invoke(context, Some(receiver));
        machine::with(|machine| machine.protected = outer);
        outcome.map(Progress::Done)
    }
}

fn pointer(value: &Dynamic) -> Outcome<FnPtr> {
    let wrong = || complaint(format!("this needs a function pointer, not {}", kind(value.type_name())), "");
    value.read_lock::<FnPtr>().map(|pointer| pointer.clone()).ok_or_else(wrong)
}

/// A map's field that holds a function pointer is its method.
fn field_pointer(receiver: &Dynamic, name: &str) -> Option<FnPtr> {
    Some(receiver.as_map_ref().ok()?.get(name)?.read_lock::<FnPtr>()?.clone())
}

impl Callee {
    fn through(pointer: &FnPtr, is_dotted: bool, arguments: Values) -> Callee {
        let arguments = pointer.iter_curry().cloned().chain(arguments).collect();
        let name = pointer.fn_name();
        Callee { name: name.into(), is_dotted, is_native: library::is_native(name), arguments }
    }

    fn may_borrow(&self, variable: &Variable, guard: Guard) -> bool {
        machine::with(|machine| {
            let own = machine.effects.get(&self.name);
            let mut reaches = own.is_some_and(|effects| effects.reaches(variable.id));
            // A script function's own changes to `this` are caught as it makes them.
            let mut changes_unseen = self.is_native && !library::only_reads(&self.name);
            if self.is_native && library::calls_back(&self.name) {
                if library::calls_by_name(&self.name)
                    && self.arguments.first().is_some_and(Dynamic::is_string)
                {
                    return false;
                }
                for pointer in self.arguments.iter().filter_map(Dynamic::read_lock::<FnPtr>) {
                    let effects = machine.effects.get(pointer.fn_name());
                    reaches |= effects.is_some_and(|effects| effects.reaches(variable.id));
                    changes_unseen |= effects.is_some_and(|effects| effects.uses_this);
                    changes_unseen |= library::is_native(pointer.fn_name());
                }
            }
            match guard {
                _ if reaches => false,
                Guard::Open => true,
                Guard::Unsaved => !changes_unseen && own.is_none(),
                _ => !changes_unseen,
            }
        })
    }

    pub fn invoke(mut self, context: &mut EvalContext, receiver: Option<&mut Dynamic>) -> Outcome {
        let has_receiver = receiver.is_some();
        let mut arguments: SmallVec<[_; 4]> = receiver.into_iter().chain(&mut self.arguments).collect();
        let outer = matches!(self.name.as_str(), "map" | "zip")
            .then(|| machine::with(|machine| machine.collecting.replace((machine.calls, 0))));
        let outcome = context.call_fn_raw(&self.name, has_receiver, self.is_dotted, &mut arguments);
        if let Some(outer) = outer {
            machine::with(|machine| machine.collecting = outer);
        }
        let result = outcome?;
        if has_receiver && self.is_native {
            allow(own_size(arguments[0]))?;
        }
        Ok(result)
    }
}
