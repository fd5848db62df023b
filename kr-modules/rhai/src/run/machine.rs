//! What hooks and native functions can see of the instance whose call is under way. The engine is
//! shared, so the instance lends this to its thread for the length of a call.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;
use jazzyk_sdk::{Error, Host, Random, Stream};
use rhai::{Dynamic, EvalAltResult, ImmutableString, Position};

use super::cell::{Cell, Content, Held, Kind, Slot};
use super::place::Protected;
use super::search::Choices;
use crate::Outcome;
use crate::compile::Effects;
use crate::direct::Undo;
use crate::limits::{Limits, is_scalar};

pub struct Machine {
    pub host: Host,
    pub limits: Limits,
    /// The top-level variables, by slot number.
    pub slots: Vec<Slot>,
    /// The slots that got a cell in this call.
    captured: Vec<u32>,
    /// Counts up from 1 whenever a constant is declared.
    pub constants_version: u64,
    /// What the compiled update under way has changed.
    pub undo: Vec<Undo>,
    /// Of each function and closure defined so far.
    pub effects: HashMap<ImmutableString, Arc<Effects>>,
    /// The bytes added to values in place since they were last measured whole.
    pub growth: usize,
    pub random: Random,
    /// 0 in an update. In a query it counts up from 1, once for each point that it may go back to.
    pub epoch: u64,
    pub halt: Option<Halt>,
    pub calls: usize,
    /// While `map` or `zip` runs: the depth of its calls, and the bytes that they have given it.
    pub collecting: Option<(usize, usize)>,
    /// How deep in its variable the `this` of the method under way lies.
    pub this_depth: usize,
    pub stack_base: usize,
    pub protected: Option<Protected>,
    pub choices: Choices,
}

/// Why the script must stop. It stays set, so neither `try` nor a native function can swallow it.
pub enum Halt {
    Failed(Error, Position),
    Interrupted,
    /// `one_of` had nothing to give.
    DeadEnd,
}

thread_local! {
    static CURRENT: RefCell<Option<Box<Machine>>> = const { RefCell::new(None) };
}

impl Machine {
    pub fn new(host: Host, limits: Limits) -> Machine {
        Machine {
            host,
            limits,
            slots: Vec::new(),
            captured: Vec::new(),
            constants_version: 1,
            undo: Vec::new(),
            effects: HashMap::default(),
            growth: 0,
            random: Random::new(0),
            epoch: 0,
            halt: None,
            calls: 0,
            collecting: None,
            this_depth: 0,
            stack_base: 0,
            protected: None,
            choices: Choices::default(),
        }
    }

    pub fn in_query(&self) -> bool {
        self.epoch > 0
    }

    /// As in plain Rhai, a closure that captured the old variable keeps it.
    pub fn declare(&mut self, slot: u32, kind: Kind, value: Dynamic) {
        if let Slot::Shared(cell) = &self.slots[slot as usize]
            && let content @ Content { held: Held::Unset, .. } = &mut *cell.lock()
        {
            (content.held, content.kind) = (Held::Value(value), kind);
            self.constants_version += u64::from(kind == Kind::Constant);
            return;
        }
        self.redeclare(slot, kind, value);
    }

    /// Returns what the slot was.
    pub fn redeclare(&mut self, slot: u32, kind: Kind, value: Dynamic) -> Slot {
        self.constants_version += u64::from(kind == Kind::Constant);
        std::mem::replace(&mut self.slots[slot as usize], Slot::new(value, kind))
    }

    pub fn capture(&mut self, slot: u32) -> Cell {
        if !matches!(self.slots[slot as usize], Slot::Shared(_)) {
            self.captured.push(slot);
        }
        self.slots[slot as usize].share()
    }
}

/// Keeps a machine current, and takes it home again even after a panic.
pub struct Current<'a>(&'a mut Option<Box<Machine>>);

impl Current<'_> {
    pub fn enter(home: &mut Option<Box<Machine>>, is_query: bool) -> Current<'_> {
        CURRENT.with_borrow_mut(|current| std::mem::swap(current, home));
        with(|machine| {
            (machine.epoch, machine.calls, machine.this_depth) = (u64::from(is_query), 0, 0);
            (machine.halt, machine.protected, machine.collecting) = (None, None, None);
            machine.stack_base = stack_position();
        });
        Current(home)
    }
}

impl Drop for Current<'_> {
    fn drop(&mut self) {
        with(|machine| {
            machine.choices = Choices::default();
            machine.captured.drain(..).for_each(|slot| machine.slots[slot as usize].reclaim());
        });
        CURRENT.with_borrow_mut(|current| std::mem::swap(current, self.0));
    }
}

/// `action` must not run script.
#[inline]
pub fn with<T>(action: impl FnOnce(&mut Machine) -> T) -> T {
    CURRENT.with_borrow_mut(|current| action(current.as_mut().expect("script runs only within a call")))
}

#[inline(always)]
pub fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

pub fn must_stop() -> bool {
    with(|machine| {
        if machine.halt.is_none() && machine.host.interrupted() {
            machine.halt = Some(Halt::Interrupted);
        }
        machine.halt.is_some()
    })
}

#[cold]
pub fn halt(why: Halt) -> Box<EvalAltResult> {
    with(|machine| _ = machine.halt.get_or_insert(why));
    EvalAltResult::ErrorTerminated(Dynamic::UNIT, Position::NONE).into()
}

/// An error that no script can catch.
pub fn fail(error: Error, site: Position) -> Box<EvalAltResult> {
    halt(Halt::Failed(error, site))
}

/// Gives a failure that has no site yet this one.
#[cold]
pub fn placed(mut failure: Box<EvalAltResult>, site: Position) -> Box<EvalAltResult> {
    with(|machine| {
        if let Some(Halt::Failed(_, known)) = &mut machine.halt {
            *known = known.or_else(site);
        }
    });
    if failure.position().is_none() {
        failure.set_position(site);
    }
    failure
}

pub fn allow(size: usize) -> Outcome<()> {
    with(|machine| machine.limits.allow(size)).map_err(|error| fail(error, Position::NONE))
}

pub fn measure(value: &Dynamic) -> Outcome<usize> {
    if is_scalar(value) {
        return Ok(0);
    }
    with(|machine| machine.limits.measure(value)).map_err(|error| fail(error, Position::NONE))
}

pub fn random<T>(draw: impl FnOnce(&mut Random) -> T) -> T {
    with(|machine| draw(&mut machine.random))
}

pub fn print(text: &str) {
    write(Stream::Output, text);
}

pub fn debug(text: &str) {
    write(Stream::Error, text);
}

fn write(stream: Stream, text: &str) {
    with(|machine| {
        if !machine.in_query() {
            machine.host.print(stream, text);
        }
    });
}
