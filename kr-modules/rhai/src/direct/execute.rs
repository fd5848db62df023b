//! Runs a compiled formula. An update that meets something unusual takes back what it has done.

use jazzyk_sdk::Value;
use rhai::{Array, Dynamic, Map};
use smallvec::SmallVec;

use super::tree::{Node, Operator, Program, Statement, Step};
use super::{Arena, Reader, Val};
use crate::limits::{ENTRY, ITEM, Limits, is_large, is_scalar, own_size};
use crate::run::{Key, Keys, Machine, Slot, position_in};
use crate::values::{into_script, out_of_script};

pub enum Undo {
    Declared(u32, Slot),
    Assigned(u32, Dynamic),
    /// `None` for a field that was added.
    AssignedPart(u32, Keys, Option<Dynamic>),
}

/// How a block ended, and whether a query that ends so is true.
#[derive(Clone, Copy)]
enum Flow {
    Next(bool),
    Return(bool),
}

type Locals<'a> = SmallVec<[Option<Val<'a>>; 8]>;

struct Execution<'a, 'm> {
    machine: &'m mut Machine,
    arena: &'a Arena,
    locals: &'m mut [Option<Val<'a>>],
}

impl Program {
    #[inline]
    pub fn update(&self, machine: &mut Machine, arguments: &[&Value]) -> Option<()> {
        let (growth, arena, mut locals) = (machine.growth, Arena::default(), Locals::new());
        self.receive(arguments, &arena, &mut locals)?;
        let flow = Execution { machine, arena: &arena, locals: &mut locals }.block(&self.statements, true);
        if flow.is_none() {
            machine.growth = growth;
            take_back(machine);
        }
        machine.undo.clear();
        flow.map(drop)
    }

    /// Calls `give` if the query is true.
    #[inline]
    pub fn query(
        &self,
        machine: &mut Machine,
        arguments: &[&Value],
        give: impl FnOnce(&[Value]),
    ) -> Option<()> {
        let (arena, mut locals) = (Arena::default(), Locals::new());
        self.receive(arguments, &arena, &mut locals)?;
        let flow = Execution { machine, arena: &arena, locals: &mut locals }.block(&self.statements, true)?;
        if let Flow::Next(false) | Flow::Return(false) = flow {
            return Some(());
        } else if self.outputs == 0 {
            give(&[]);
            return Some(());
        }
        let mut answer = SmallVec::<[Value; 4]>::new();
        for output in &locals[arguments.len()..][..self.outputs] {
            answer.push(match (*output)? {
                Val::Unit => return None,
                Val::Bool(truth) => Value::Bool(truth),
                Val::Int(number) => Value::Int(number),
                Val::Float(number) => Value::Float(number),
                Val::Given(value) => value.clone(),
                Val::Held(value) => out_of_script(value, machine.limits.nesting).ok()?,
            });
        }
        give(&answer);
        Some(())
    }

    #[inline(always)]
    fn receive<'a>(&self, arguments: &[&'a Value], arena: &'a Arena, locals: &mut Locals<'a>) -> Option<()> {
        for index in 0..self.locals {
            locals.push(match arguments.get(index) {
                None => None,
                Some(Value::Bool(truth)) => Some(Val::Bool(*truth)),
                Some(Value::Int(number)) => Some(Val::Int(*number)),
                Some(Value::Float(number)) => Some(Val::Float(*number)),
                Some(given @ (Value::String(_) | Value::Term(_))) => Some(Val::Given(given)),
                Some(other) => Some(arena.hold(into_script(other))?),
            });
        }
        Some(())
    }
}

impl Execution<'_, '_> {
    #[inline(always)]
    fn reader(&self) -> Reader<'_> {
        Reader { locals: self.locals, ..Reader::new(self.machine, self.arena) }
    }

    /// `is_final` says that nothing follows the block, so that its last change needs no record.
    fn block(&mut self, statements: &[Statement], is_final: bool) -> Option<Flow> {
        let mut truth = false;
        for (index, statement) in statements.iter().enumerate() {
            let is_final = is_final && index + 1 == statements.len();
            truth = match statement {
                Statement::Value(node) => self.truth(node)?,
                Statement::Return(node) => return self.truth(node).map(Flow::Return),
                Statement::Set { local, operator, binds, value } => {
                    self.set(*local as usize, *operator, *binds, value)?;
                    *binds
                }
                Statement::Assign { slot, operator, path, value } => {
                    if path.is_empty() {
                        self.assign(*slot, *operator, value, is_final)?;
                    } else {
                        self.assign_part(*slot, *operator, path, value, is_final)?;
                    }
                    false
                }
                Statement::Declare { slot, kind, value } => {
                    let value = self.reader().make(value)?;
                    let Slot::Own(_) = self.machine.slots[*slot as usize] else { return None };
                    let old = self.machine.redeclare(*slot, *kind, value);
                    self.machine.undo.push(Undo::Declared(*slot, old));
                    false
                }
                Statement::If(condition, branches) => {
                    let branch = &branches[usize::from(!self.reader().test(condition)?)];
                    match self.block(branch, is_final)? {
                        Flow::Next(truth) => truth,
                        returned => return Some(returned),
                    }
                }
            };
        }
        Some(Flow::Next(truth))
    }

    #[inline(always)]
    fn truth(&self, node: &Node) -> Option<bool> {
        match node {
            Node::Compare(..) | Node::All(_) => self.reader().test(node),
            _ => self.reader().peek(node, |value| Some(value.is_true())),
        }
    }

    fn set(&mut self, local: usize, operator: Option<Operator>, binds: bool, node: &Node) -> Option<()> {
        let (reader, arena) = (self.reader(), self.arena);
        let keep = |value: Val<'_>| match (operator, value) {
            (Some(operator), _) => operator.apply(self.locals[local]?, value),
            // The interpreter can name it without a copy.
            (None, Val::Held(held)) if !binds && is_large(held) => None,
            (None, _) => value.scalar().or_else(|| arena.hold(value.to_dynamic())),
        };
        let is_place = matches!(node, Node::Part(_) | Node::Slot(_));
        self.locals[local] =
            Some(if is_place { reader.peek(node, keep) } else { keep(reader.value(node)?) }?);
        Some(())
    }

    #[inline(always)]
    fn assign(&mut self, slot: u32, operator: Option<Operator>, node: &Node, is_final: bool) -> Option<()> {
        let mut new = self.reader().make(node)?;
        let Machine { slots, limits, growth, undo, .. } = &mut *self.machine;
        let place = slots[slot as usize].own_variable()?;
        if let Some(operator) = operator {
            new = match operator.apply(Val::of(place), Val::of(&new)) {
                Some(scalar) => scalar.to_dynamic(),
                None => {
                    grow(growth, &new, limits)?;
                    operator.join(Val::of(place), Val::of(&new), limits)?
                }
            };
        }
        let old = std::mem::replace(place, new);
        if !is_final {
            undo.push(Undo::Assigned(slot, old));
        }
        Some(())
    }

    #[inline(never)]
    fn assign_part(
        &mut self,
        slot: u32,
        operator: Option<Operator>,
        path: &[Step],
        node: &Node,
        is_final: bool,
    ) -> Option<()> {
        let (new, mut keys) = (self.reader().make(node)?, Keys::new());
        self.reader().keys(path).try_for_each(|key| key.map(|key| keys.push(key)))?;
        let Machine { slots, limits, growth, undo, .. } = &mut *self.machine;
        grow(growth, &new, limits)?;
        let (last, parents) = keys.split_last()?;
        let old = Key::follow_mut(slots[slot as usize].own_variable()?, parents, |parent| {
            if own_size(parent) + ENTRY > limits.size {
                return None;
            }
            if let (Key::Name(name), None) = (last, operator) {
                return Some(parent.write_lock::<Map>()?.insert(name.as_str().into(), new));
            }
            Key::follow_mut(parent, std::slice::from_ref(last), |place| {
                let Some(operator) = operator else { return Some(Some(std::mem::replace(place, new))) };
                let (a, b) = (Val::of(place), Val::of(&new));
                let result =
                    operator.apply(a, b).map(Val::to_dynamic).or_else(|| operator.join(a, b, limits))?;
                Some(Some(std::mem::replace(place, result)))
            })
        })?;
        if !is_final {
            undo.push(Undo::AssignedPart(slot, keys, old));
        }
        Some(())
    }
}

/// Counts as the interpreter does, and leaves it the change after which all variables are measured.
#[inline]
fn grow(growth: &mut usize, added: &Dynamic, limits: &Limits) -> Option<()> {
    *growth += ITEM + if is_scalar(added) { 0 } else { limits.measure(added).ok()? };
    (!limits.is_due(*growth)).then_some(())
}

#[cold]
fn take_back(machine: &mut Machine) {
    while let Some(undo) = machine.undo.pop() {
        let restored = match undo {
            Undo::Declared(slot, old) => {
                machine.slots[slot as usize] = old;
                Some(())
            }
            Undo::Assigned(slot, old) => {
                machine.slots[slot as usize].own_variable().map(|place| *place = old)
            }
            Undo::AssignedPart(slot, keys, old) => {
                machine.slots[slot as usize].own_variable().and_then(|whole| restore(whole, &keys, old))
            }
        };
        restored.expect("the place is as the change left it");
    }
}

fn restore(whole: &mut Dynamic, keys: &[Key], old: Option<Dynamic>) -> Option<()> {
    let (last, parents) = keys.split_last()?;
    Key::follow_mut(whole, parents, |parent| {
        match (last, old) {
            (Key::Name(name), None) => _ = parent.write_lock::<Map>()?.remove(name.as_str()),
            (Key::Name(name), Some(old)) => *parent.write_lock::<Map>()?.get_mut(name.as_str())? = old,
            (Key::Index(index), old) => {
                let mut items = parent.write_lock::<Array>()?;
                let position = position_in(items.len(), *index)?;
                items[position] = old?;
            }
        }
        Some(())
    })
}
