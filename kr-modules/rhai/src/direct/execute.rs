//! Runs a compiled formula. An update that meets something unusual takes back what it has done.

use jazzyk_sdk::Value;
use rhai::{Array, Dynamic, Map};
use smallvec::SmallVec;

use super::tree::{Node, Operator, Program, Statement, Step};
use super::{Arena, Reader, Val};
use crate::limits::{ENTRY, ITEM, Limits, is_large, is_scalar, own_size};
use crate::run::{Held, Key, Keys, Kind, Machine, Slot, position_in};
use crate::values::{into_script, out_of_script};

#[repr(u8)]
pub enum Undo {
    Declared(u32, Slot),
    Counted(u32, i64),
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

struct Execution<'a, 'm> {
    machine: &'m mut Machine,
    arena: &'a Arena,
    locals: &'m mut [Option<Val<'a>>],
}

/// So many locals need no allocation.
const FEW: usize = 8;

impl Program {
    #[inline]
    pub fn update(&self, machine: &mut Machine, arguments: &[&Value]) -> Option<()> {
        let growth = machine.growth;
        let flow = if self.locals == 0 {
            Execution { machine, arena: &Arena::default(), locals: &mut [] }.block(&self.statements, true)
        } else {
            self.with_locals(machine, arguments, |flow, _| Some(flow))
        };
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
        if let ([Statement::Value(node @ (Node::All(_) | Node::Compare(..)))], 0) =
            (&*self.statements, self.locals)
        {
            if Reader::new(machine, &Arena::default()).test(node)? {
                give(&[]);
            }
            return Some(());
        }
        let nesting = machine.limits.nesting;
        self.with_locals(machine, arguments, |flow, locals| {
            match (flow, &locals[arguments.len()..][..self.outputs]) {
                (Flow::Next(false) | Flow::Return(false), _) => {}
                (_, []) => give(&[]),
                (_, [only]) => give(&[leaving((*only)?, nesting)?]),
                (_, [one, other]) => give(&[leaving((*one)?, nesting)?, leaving((*other)?, nesting)?]),
                (_, outputs) => {
                    let values = outputs.iter().map(|output| leaving((*output)?, nesting));
                    give(&values.collect::<Option<SmallVec<[Value; FEW]>>>()?);
                }
            }
            Some(())
        })
    }

    #[inline(never)]
    fn with_locals<T>(
        &self,
        machine: &mut Machine,
        arguments: &[&Value],
        finish: impl FnOnce(Flow, &[Option<Val<'_>>]) -> Option<T>,
    ) -> Option<T> {
        let (arena, mut few, mut many) = (Arena::default(), [None; FEW], Vec::new());
        let locals = few.get_mut(..self.locals).unwrap_or_else(|| {
            many.resize(self.locals, None);
            &mut many
        });
        for (local, argument) in locals.iter_mut().zip(arguments) {
            *local = Some(match argument {
                Value::Bool(truth) => Val::Bool(*truth),
                Value::Int(number) => Val::Int(*number),
                Value::Float(number) => Val::Float(*number),
                Value::String(_) | Value::Term(_) => Val::Given(argument),
                other => arena.hold(into_script(other))?,
            });
        }
        let flow = Execution { machine, arena: &arena, locals }.block(&self.statements, true)?;
        finish(flow, locals)
    }
}

#[inline(always)]
fn leaving(output: Val<'_>, nesting: usize) -> Option<Value> {
    match output {
        Val::Unit => None,
        Val::Bool(truth) => Some(Value::Bool(truth)),
        Val::Int(number) => Some(Value::Int(number)),
        Val::Float(number) => Some(Value::Float(number)),
        Val::Given(value) => Some(value.clone()),
        Val::Held(value) => out_of_script(value, nesting).ok(),
    }
}

impl Execution<'_, '_> {
    #[inline(always)]
    fn reader(&self) -> Reader<'_> {
        Reader { locals: self.locals, ..Reader::new(self.machine, self.arena) }
    }

    /// `is_final` says that nothing follows the block, so that its last change needs no record.
    #[inline(always)]
    fn block(&mut self, statements: &[Statement], is_final: bool) -> Option<Flow> {
        let mut flow = Flow::Next(false);
        for (index, statement) in statements.iter().enumerate() {
            let is_final = is_final && index + 1 == statements.len();
            flow = match self.on_integers(statement, is_final) {
                Some(truth) => Flow::Next(truth),
                None => self.statement(statement, is_final)?,
            };
            if let Flow::Return(_) = flow {
                break;
            }
        }
        Some(flow)
    }

    /// Counting and the like, which most steps do. `None` leaves it to `statement`.
    #[inline(always)]
    fn on_integers(&mut self, statement: &Statement, is_final: bool) -> Option<bool> {
        match statement {
            Statement::Assign { slot, operator, path, value } if path.is_empty() => {
                let new = self.reader().simple_int(value)?;
                let Slot::Int(Kind::Variable, number) = &mut self.machine.slots[*slot as usize] else {
                    return None;
                };
                let old = *number;
                *number = operator.map_or(Some(new), |operator| operator.integers(old, new))?;
                if !is_final {
                    self.machine.undo.push(Undo::Counted(*slot, old));
                }
                Some(false)
            }
            Statement::Set { local, operator: None, binds, value } => {
                self.locals[*local as usize] = Some(Val::Int(self.reader().simple_int(value)?));
                Some(*binds)
            }
            Statement::Value(node @ Node::Compare(..)) => self.reader().test(node),
            _ => None,
        }
    }

    #[inline(never)]
    fn statement(&mut self, statement: &Statement, is_final: bool) -> Option<Flow> {
        match statement {
            Statement::Value(node) => return self.truth(node).map(Flow::Next),
            Statement::Return(node) => return self.truth(node).map(Flow::Return),
            Statement::Set { local, operator, binds, value } => {
                return self.set(*local as usize, *operator, *binds, value).map(|()| Flow::Next(*binds));
            }
            Statement::If(condition, branches) => {
                return self.block(&branches[usize::from(!self.reader().test(condition)?)], is_final);
            }
            Statement::Assign { slot, operator, path, value } if path.is_empty() => {
                self.assign(*slot, *operator, value, is_final)?;
            }
            Statement::Assign { slot, operator, path, value } => {
                self.assign_part(*slot, *operator, path, value, is_final)?;
            }
            Statement::Declare { slot, kind, value } => {
                let value = self.reader().make(value)?;
                if let Slot::Shared(_) = self.machine.slots[*slot as usize] {
                    return None;
                }
                let old = self.machine.redeclare(*slot, *kind, value);
                self.machine.undo.push(Undo::Declared(*slot, old));
            }
        }
        Some(Flow::Next(false))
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
        let old = slots[slot as usize].change_own(|place| {
            if let Some(operator) = operator {
                new = match operator.apply(Val::of(place), Val::of(&new)) {
                    Some(scalar) => scalar.to_dynamic(),
                    None => {
                        grow(growth, &new, limits)?;
                        operator.join(Val::of(place), Val::of(&new), limits)?
                    }
                };
            }
            Some(std::mem::replace(place, new))
        })?;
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
        let store = |parent: &mut Dynamic| {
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
        };
        let old = slots[slot as usize].change_own(|whole| Key::follow_mut(whole, parents, store))?;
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
        match undo {
            Undo::Declared(slot, old) => machine.slots[slot as usize] = old,
            Undo::Counted(slot, old) => machine.slots[slot as usize] = Slot::Int(Kind::Variable, old),
            Undo::Assigned(slot, old) => {
                machine.slots[slot as usize].change(|content| content.held = Held::Value(old));
            }
            Undo::AssignedPart(slot, keys, old) => machine.slots[slot as usize]
                .change_own(|whole| restore(whole, &keys, old))
                .expect("the place is as the change left it"),
        }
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
