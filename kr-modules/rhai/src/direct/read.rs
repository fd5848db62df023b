//! Evaluates nodes.
//!
//! Rhai lends the inside of a value only through a guard, so a part of the state cannot be returned
//! without a copy. `peek` hands it to a closure instead.

use std::cell::OnceCell;
use std::fmt::Write;

use rhai::{Array, Dynamic, Map, Scope};

use super::tree::{Node, Shape, Step};
use super::{Function, Val};
use crate::run::{Cell, Key, Machine, Slot, View, position_in};

/// Owns the strings and containers that one run makes or copies.
#[derive(Default)]
pub struct Arena(OnceCell<Box<(Dynamic, Arena)>>);

impl Arena {
    const MOST: usize = 64;

    pub(super) fn hold(&self, value: Dynamic) -> Option<Val<'_>> {
        if let Some(scalar) = Val::of(&value).scalar() {
            return Some(scalar);
        }
        let links = std::iter::successors(Some(self), |link| link.0.get().map(|next| &next.1));
        let free = links.take(Arena::MOST).find(|link| link.0.get().is_none())?;
        Some(Val::Held(&free.0.get_or_init(|| Box::new((value, Arena::default()))).0))
    }
}

pub struct Reader<'a> {
    pub machine: &'a Machine,
    pub arena: &'a Arena,
    pub locals: &'a [Option<Val<'a>>],
    pub scope: Option<&'a Scope<'a>>,
    pub this: Option<&'a Dynamic>,
}

type Visitor<'v> = &'v mut dyn FnMut(Val<'_>) -> Option<()>;

impl<'a> Reader<'a> {
    /// It sees only the state.
    #[inline]
    pub fn new(machine: &'a Machine, arena: &'a Arena) -> Reader<'a> {
        Reader { machine, arena, locals: &[], scope: None, this: None }
    }

    /// Shows the value to `then` without copying it.
    #[inline(always)]
    pub fn peek<T>(&self, node: &'a Node, then: impl FnOnce(Val<'_>) -> Option<T>) -> Option<T> {
        if let Some(value) = self.near(node) {
            return then(value);
        }
        let (mut then, mut result) = (Some(then), None);
        self.visit(node, &mut |value| {
            result = then.take()?(value);
            Some(())
        });
        result
    }

    /// The commonest leaves.
    #[inline(always)]
    fn near(&self, node: &'a Node) -> Option<Val<'a>> {
        match *node {
            Node::Int(number) => Some(Val::Int(number)),
            Node::Slot(slot) => match &self.machine.slots[slot as usize] {
                Slot::Int(_, number) => Some(Val::Int(*number)),
                other => other.own_value().map(Val::of),
            },
            Node::Local(local) => self.locals[local as usize],
            Node::This => self.this.map(Val::of),
            Node::Constant(ref literal) => Some(Val::of(&literal.0)),
            _ => None,
        }
    }

    /// The commonest of all: an integer leaf.
    #[inline(always)]
    pub fn near_int(&self, node: &Node) -> Option<i64> {
        if let Node::Int(number) = *node {
            Some(number)
        } else if let Node::Slot(slot) = *node {
            if let Slot::Int(_, number) = self.machine.slots[slot as usize] { Some(number) } else { None }
        } else if let Node::Local(local) = *node {
            if let Some(Val::Int(number)) = self.locals[local as usize] { Some(number) } else { None }
        } else {
            None
        }
    }

    /// Or one operation on two of them. `None` says nothing about the node's value.
    #[inline(always)]
    pub(super) fn simple_int(&self, node: &Node) -> Option<i64> {
        let Node::Arithmetic(operator, operands) = node else { return self.near_int(node) };
        operator.integers(self.near_int(&operands[0])?, self.near_int(&operands[1])?)
    }

    fn visit(&self, node: &'a Node, then: Visitor<'_>) -> Option<()> {
        match node {
            Node::Part(part) => match self.near(&part.0) {
                Some(whole) => self.descend(whole, &part.1, then),
                None => self.visit(&part.0, &mut |whole| self.descend(whole, &part.1, then)),
            },
            Node::Slot(slot) => self.visit_slot(*slot, &[], then),
            Node::Named(name) => {
                let entry = self.scope?.get(name)?;
                if !entry.is_variant() {
                    then(Val::of(entry))
                } else if let Some(cell) = entry.read_lock::<Cell>() {
                    cell.peek(|value| then(Val::of(value)))
                } else if let Some(view) = entry.read_lock::<View>() {
                    self.visit_slot(view.slot, &view.keys, then)
                } else {
                    then(Val::Held(entry))
                }
            }
            _ => then(self.value(node)?),
        }
    }

    fn visit_slot(&self, slot: u32, keys: &[Key], then: Visitor<'_>) -> Option<()> {
        let mut enter = |whole: &Dynamic| Key::follow(whole, keys, |part| then(Val::of(part)));
        match &self.machine.slots[slot as usize] {
            Slot::Int(_, number) => enter(&Dynamic::from_int(*number)),
            Slot::Shared(cell) => cell.peek(enter),
            own => enter(own.own_value()?),
        }
    }

    fn descend(&self, value: Val<'_>, path: &'a [Step], then: Visitor<'_>) -> Option<()> {
        let Some((step, rest)) = path.split_first() else { return then(value) };
        match (value, step) {
            (Val::Held(map), _) if map.is_map() => {
                let map = map.read_lock::<Map>()?;
                let part = match step {
                    Step::Field(name) => map.get(name.as_str()),
                    Step::Index(key) => self.value(key)?.with_text(|name| map.get(name)),
                };
                self.descend(Val::of(part?), rest, then)
            }
            (Val::Held(items), Step::Index(key)) => {
                let (items, Val::Int(index)) = (items.read_lock::<Array>()?, self.value(key)?) else {
                    return None;
                };
                self.descend(Val::of(&items[position_in(items.len(), index)?]), rest, then)
            }
            (_, Step::Field(name)) => self.descend(self.property(value, name)?, rest, then),
            _ => None,
        }
    }

    fn property(&self, value: Val<'_>, name: &str) -> Option<Val<'a>> {
        match name {
            "len" => Function::Len.apply(self, false, value, Val::Unit),
            "is_empty" => Function::IsEmpty.apply(self, false, value, Val::Unit),
            "name" => value.with_term(|term| self.arena.hold(term.name.as_str().into())),
            "args" => value.with_term(|term| self.arena.hold(crate::values::arguments_of(term).into())),
            _ => None,
        }
    }

    /// Makes a value outlive what it was read from.
    #[inline]
    pub(super) fn keep(&self, value: Val<'_>) -> Option<Val<'a>> {
        value.scalar().or_else(|| self.arena.hold(value.to_dynamic()))
    }

    #[inline(always)]
    pub fn value(&self, node: &'a Node) -> Option<Val<'a>> {
        self.near(node).or_else(|| self.compute(node))
    }

    fn compute(&self, node: &'a Node) -> Option<Val<'a>> {
        match node {
            Node::Int(_) | Node::Constant(_) | Node::Local(_) | Node::This => self.near(node),
            Node::Slot(_) | Node::Named(_) | Node::Part(_) => {
                if let Node::Named(name) = node
                    && let entry = self.scope?.get(name)?
                    && !entry.is_variant()
                {
                    return Some(Val::of(entry));
                }
                self.peek(node, |value| self.keep(value))
            }
            Node::Arithmetic(operator, operands) => {
                let (a, b) = (self.value(&operands[0])?, self.value(&operands[1])?);
                operator.apply(a, b).or_else(|| self.arena.hold(operator.join(a, b, &self.machine.limits)?))
            }
            Node::Compare(..) | Node::Not(_) | Node::All(_) | Node::Any(_) => self.test(node).map(Val::Bool),
            Node::Coalesce(operands) => {
                for operand in operands {
                    match self.value(operand)? {
                        Val::Unit => {}
                        Val::Held(tagged) if tagged.is_unit() => return None,
                        value => return Some(value),
                    }
                }
                Some(Val::Unit)
            }
            Node::If(parts) => self.value(&parts[if self.test(&parts[0])? { 1 } else { 2 }]),
            Node::Within(parts, is_inclusive) => match parts.each_ref().map(|part| self.value(part)) {
                [Some(Val::Int(number)), Some(Val::Int(low)), Some(Val::Int(high))] => {
                    Some(Val::Bool(low <= number && (number < high || *is_inclusive && number == high)))
                }
                _ => None,
            },
            Node::Call(function, is_dotted, arguments) => {
                let second = arguments.get(1).map_or(Some(Val::Unit), |second| self.value(second))?;
                self.peek(&arguments[0], |first| function.apply(self, *is_dotted, first, second))
            }
            Node::Build(shape, parts) => self.arena.hold(self.build(*shape, parts)?),
        }
    }

    /// `None` also if it is no boolean.
    #[inline(always)]
    pub fn test(&self, node: &'a Node) -> Option<bool> {
        match node {
            Node::All(operands) => self.until(false, operands),
            _ => self.conjunct(node),
        }
    }

    #[inline(always)]
    fn conjunct(&self, node: &'a Node) -> Option<bool> {
        if let Node::Compare(comparison, operands) = node
            && let Some(a) = self.near_int(&operands[0])
            && let Some(b) = self.near_int(&operands[1])
        {
            return Some(comparison.ordered(a, b));
        }
        self.decide(node)
    }

    #[inline]
    fn until(&self, decisive: bool, operands: &'a [Node]) -> Option<bool> {
        for operand in operands {
            if self.conjunct(operand)? == decisive {
                return Some(decisive);
            }
        }
        Some(!decisive)
    }

    #[inline(never)]
    fn decide(&self, node: &'a Node) -> Option<bool> {
        match node {
            Node::Compare(comparison, operands) => {
                self.peek(&operands[0], |a| self.peek(&operands[1], |b| comparison.apply(a, b)))
            }
            Node::Not(operand) => self.test(operand).map(|truth| !truth),
            Node::All(operands) => self.until(false, operands),
            Node::Any(operands) => self.until(true, operands),
            _ => match self.value(node)? {
                Val::Bool(truth) => Some(truth),
                _ => None,
            },
        }
    }

    /// A value of the caller's own.
    #[inline(always)]
    pub fn make(&self, node: &'a Node) -> Option<Dynamic> {
        match node {
            Node::Int(number) => Some(Dynamic::from_int(*number)),
            Node::Build(shape, parts) => self.build(*shape, parts),
            Node::Slot(_) | Node::Named(_) | Node::Part(_) => {
                self.peek(node, |value| Some(value.to_dynamic()))
            }
            _ => self.value(node).map(Val::to_dynamic),
        }
    }

    fn build(&self, shape: Shape, parts: &'a [Node]) -> Option<Dynamic> {
        let items = || parts.iter().map(|part| self.make(part)).collect::<Option<Array>>();
        let built = match shape {
            Shape::Array => Dynamic::from_array(items()?),
            Shape::Term => crate::library::make_term(&items()?).ok()?,
            Shape::Map => {
                let entry = |pair: &'a [Node]| {
                    Some((self.value(&pair[0])?.with_string(|key| Some(key.into()))?, self.make(&pair[1])?))
                };
                Dynamic::from_map(parts.chunks(2).map(entry).collect::<Option<_>>()?)
            }
            Shape::Text => {
                let mut text = String::new();
                for part in parts {
                    self.peek(part, |value| match value {
                        Val::Int(number) => write!(text, "{number}").ok(),
                        Val::Bool(truth) => write!(text, "{truth}").ok(),
                        _ => value.with_text(|part| text.write_str(part).ok()),
                    })?;
                    self.machine.limits.allow(text.len()).ok()?;
                }
                text.into()
            }
        };
        self.machine.limits.measure(&built).ok().map(|_| built)
    }

    /// The keys that `path` stands for. An index is not yet counted from the start.
    pub(super) fn keys(&self, path: &'a [Step]) -> impl Iterator<Item = Option<Key>> {
        path.iter().map(|step| match step {
            Step::Field(name) => Some(Key::Name(name.clone())),
            Step::Index(key) => Key::of(self.value(key)?),
        })
    }

    /// Where in the state `node` lies, if it names a place there.
    pub fn locate(&self, node: &'a Node) -> Option<View> {
        match node {
            Node::Slot(slot) => Some(View { slot: *slot, keys: Default::default() }),
            Node::Named(name) => self.scope?.get(name)?.read_lock::<View>().map(|view| view.clone()),
            Node::Part(part) => {
                let mut view = self.locate(&part.0)?;
                self.keys(&part.1).try_for_each(|key| key.map(|key| view.keys.push(key)))?;
                Some(view)
            }
            _ => None,
        }
    }
}
