//! A local variable that stands for a large part of the state, in place of a copy of it.
//!
//! A view is made only of what cannot change while the local lives: the state in a query, or a constant.
//! Compiled expressions read through it. Anything else that touches the local first turns it into a copy,
//! so a view never gets into another value, a cell or a method.

use rhai::{Array, Dynamic, EvalContext, ImmutableString, Map};
use smallvec::SmallVec;

use super::cell::{Held, Kind};
use super::machine::{self, Machine};
use super::place::position_in;
use crate::direct::{Arena, MOST_DEPTH, Node, Reader, Val};
use crate::limits::is_large;

#[derive(Clone)]
pub enum Key {
    Index(i64),
    Name(ImmutableString),
}

pub type Keys = SmallVec<[Key; 3]>;

impl Key {
    pub fn of(value: Val<'_>) -> Option<Key> {
        match value {
            Val::Int(index) => Some(Key::Index(index)),
            Val::Held(name) if name.is_string() => name.clone().try_cast().map(Key::Name),
            other => other.with_text(|name| Some(Key::Name(name.into()))),
        }
    }

    pub fn follow<T>(value: &Dynamic, keys: &[Key], then: impl FnOnce(&Dynamic) -> Option<T>) -> Option<T> {
        match keys {
            [] => then(value),
            [Key::Name(name), rest @ ..] => {
                Key::follow(value.read_lock::<Map>()?.get(name.as_str())?, rest, then)
            }
            [Key::Index(index), rest @ ..] => {
                let items = value.read_lock::<Array>()?;
                Key::follow(&items[position_in(items.len(), *index)?], rest, then)
            }
        }
    }

    pub fn follow_mut<T>(
        value: &mut Dynamic,
        keys: &[Key],
        then: impl FnOnce(&mut Dynamic) -> Option<T>,
    ) -> Option<T> {
        match keys {
            [] => then(value),
            [Key::Name(name), rest @ ..] => {
                Key::follow_mut(value.write_lock::<Map>()?.get_mut(name.as_str())?, rest, then)
            }
            [Key::Index(index), rest @ ..] => {
                let mut items = value.write_lock::<Array>()?;
                let position = position_in(items.len(), *index)?;
                Key::follow_mut(&mut items[position], rest, then)
            }
        }
    }
}

#[derive(Clone)]
pub struct View {
    pub slot: u32,
    pub keys: Keys,
}

impl View {
    fn look<T>(&self, machine: &Machine, then: impl FnOnce(&Dynamic) -> Option<T>) -> Option<T> {
        machine.slots[self.slot as usize].look(|content| match &content.held {
            Held::Value(whole) => Key::follow(whole, &self.keys, then),
            _ => None,
        })
    }

    pub fn copy(&self) -> Option<Dynamic> {
        machine::with(|machine| self.look(machine, |value| Some(value.clone())))
    }

    /// A copy of what `entry` stands for, if it is a view.
    #[inline]
    pub fn copy_behind(entry: &Dynamic) -> Option<Dynamic> {
        let view = entry.is_variant().then(|| entry.read_lock::<View>())??;
        Some(view.copy().expect("what a view stands for stays in place"))
    }

    /// Leaves a copy in `entry` if it is a view.
    #[inline]
    pub fn settle(entry: &mut Dynamic) -> &mut Dynamic {
        if let Some(copy) = View::copy_behind(entry) {
            *entry = copy;
        }
        entry
    }

    pub fn length(&self, machine: &Machine) -> usize {
        self.look(machine, |items| Some(items.read_lock::<Array>()?.len())).unwrap_or(0)
    }

    /// A copy of an item of the array, or with `may_view` a view of it if it is large.
    pub fn item(&self, machine: &Machine, index: usize, may_view: bool) -> Option<Dynamic> {
        self.look(machine, |items| {
            let items = items.read_lock::<Array>()?;
            let item = items.get(index)?;
            if !may_view || !is_large(item) {
                return Some(item.clone());
            }
            let mut view = self.clone();
            view.keys.push(Key::Index(index as i64));
            Some(Dynamic::from(view))
        })
    }
}

/// For `for`.
impl IntoIterator for View {
    type Item = Dynamic;
    type IntoIter = Box<dyn Iterator<Item = Dynamic>>;

    fn into_iter(self) -> Self::IntoIter {
        Box::new((0..).map_while(move |index| machine::with(|machine| self.item(machine, index, true))))
    }
}

/// A compiled expression within interpreted code.
#[derive(Clone)]
pub struct Direct {
    pub node: Node,
    pub destination: Destination,
}

/// What takes an expression's value, which decides whether a view will do.
#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    Other,
    Local,
    /// `for` or `one_of`
    Items,
    /// A parameter of the script function with this hash.
    Argument(u64),
}

impl Direct {
    /// `None` leaves it to the interpreter.
    #[inline]
    pub fn run(&self, context: &EvalContext) -> Option<Dynamic> {
        machine::with(|machine| {
            // So deep within `this`, calling a method may be an error.
            if machine.this_depth > 0 && machine.this_depth + MOST_DEPTH > machine.limits.nesting {
                return None;
            }
            let arena = Arena::default();
            let reader = Reader {
                scope: Some(context.scope()),
                this: context.this_ptr(),
                ..Reader::new(machine, &arena)
            };
            if self.destination == Destination::Other {
                return reader.make(&self.node);
            }
            let small = reader.peek(&self.node, |value| match value {
                Val::Held(held) if is_large(held) && self.takes_view(context, held) => Some(None),
                _ => Some(Some(value.to_dynamic())),
            })?;
            small.or_else(|| self.view(&reader)).or_else(|| reader.make(&self.node))
        })
    }

    fn takes_view(&self, context: &EvalContext, value: &Dynamic) -> bool {
        match self.destination {
            Destination::Items => value.is_array(),
            // The error for a missing function names the kinds of its arguments.
            Destination::Argument(hash) => context.iter_namespaces().any(|module| module.contains_fn(hash)),
            other => other == Destination::Local,
        }
    }

    fn view<'a>(&'a self, reader: &Reader<'a>) -> Option<Dynamic> {
        let (view, machine) = (reader.locate(&self.node)?, reader.machine);
        let is_fixed = machine.in_query()
            || machine.slots[view.slot as usize].look(|content| content.kind == Kind::Constant);
        // A property, such as a term's `args`, is no place.
        view.look(machine, |_| is_fixed.then_some(()))?;
        Some(Dynamic::from(view))
    }
}
