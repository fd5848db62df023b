//! `one_of`, by backtracking.
//!
//! A query is cut into stages, one before each top-level statement that holds a `one_of`. For the next
//! answer, the last choice that has an item left moves on, and the query runs again from that choice's
//! stage. Lists are kept from the first time, and changes to variables are undone.

use std::ops::{Range, RangeInclusive};
use std::sync::LazyLock;

use jazzyk_sdk::Random;
use rhai::{Array, Dynamic, EvalContext, Expr, Expression};

use super::cell::{Cell, Content, Held};
use super::machine::{self, Halt, Machine};
use super::view::View;
use crate::Outcome;
use crate::explain::{complaint, kind};
use crate::limits::ITEM;

#[derive(Default)]
pub struct Choices {
    made: Vec<Choice>,
    /// How many of them this run has passed.
    passed: usize,
    /// What changed cells held before, and their epochs then.
    trail: Vec<(Cell, Held, u64)>,
}

struct Choice {
    /// The address of the list's expression, unless evaluating it did more than give the list.
    skips: Option<usize>,
    items: Items,
    index: u64,
    random: Random,
}

enum Items {
    List(Array),
    Numbers(RangeInclusive<i64>),
    /// An array of the state, and its length.
    Viewed(View, usize),
}

/// How things stood at the start of a stage.
pub struct Mark {
    pub variables: usize,
    choices: usize,
    trail: usize,
    random: Random,
}

impl Choices {
    pub fn save(&mut self, cell: &Cell, content: &mut Content, epoch: u64) {
        self.trail.push((cell.clone(), content.held.clone(), content.epoch));
        content.epoch = epoch;
    }
}

impl Machine {
    pub fn mark(&mut self, variables: usize) -> Mark {
        self.epoch += 1;
        let Choices { made, trail, .. } = &self.choices;
        Mark { variables, choices: made.len(), trail: trail.len(), random: self.random.clone() }
    }

    /// Moves to the next item, and leaves last in `marks` the stage to run again. If there is no
    /// item left, it leaves `marks` empty.
    pub fn backtrack(&mut self, marks: &mut Vec<Mark>) {
        let Choices { made, passed, trail } = &mut self.choices;
        while made.pop_if(|choice| !choice.items.has(choice.index + 1)).is_some() {}
        while marks.pop_if(|mark| mark.choices >= made.len()).is_some() {}
        let (Some(choice), Some(mark)) = (made.last_mut(), marks.last()) else { return };
        choice.index += 1;
        for (cell, held, epoch) in trail.drain(mark.trail..).rev() {
            let mut content = cell.lock();
            (content.held, content.epoch) = (held, epoch);
        }
        *passed = mark.choices;
        self.random = mark.random.clone();
        self.epoch += 1;
    }

    fn pass_choice(&mut self) -> Option<Dynamic> {
        self.choices.passed += 1;
        let choice = &self.choices.made[self.choices.passed - 1];
        // Each item gets chance of its own, and the same whenever it is passed.
        self.random = choice.random.clone();
        self.random.absorb(choice.index);
        choice.items.get(choice.index, self)
    }
}

#[inline(never)]
pub fn one_of(context: &mut EvalContext, list: &Expression) -> Outcome {
    let address = Some(std::ptr::from_ref::<Expr>(list.as_ref()).addr());
    let progress = |machine: &mut Machine| (machine.choices.passed, machine.choices.trail.len());
    let is_known =
        |Choices { made, passed, .. }: &Choices| made.get(*passed).is_some_and(|next| next.skips == address);
    if !machine::with(|machine| is_known(&machine.choices)) {
        // In a new epoch, any change that the expression makes to older variables shows in the trail.
        let before = machine::with(|machine| {
            machine.epoch += 1;
            progress(machine)
        });
        let value = context.eval_expression_tree(list)?;
        let items = Items::of(context, value)?;
        machine::with(|machine| {
            if machine.choices.passed == machine.choices.made.len() {
                let skips = address.filter(|_| progress(machine) == before);
                machine.choices.made.push(Choice { skips, items, index: 0, random: machine.random.clone() });
            }
        });
    }
    machine::with(Machine::pass_choice).ok_or_else(|| machine::halt(Halt::DeadEnd))
}

impl Items {
    fn of(context: &mut EvalContext, value: Dynamic) -> Outcome<Items> {
        if let Some(view) = value.read_lock::<View>() {
            return Ok(Items::Viewed(view.clone(), machine::with(|machine| view.length(machine))));
        }
        if let Some(range) = value.read_lock::<RangeInclusive<i64>>() {
            return Ok(Items::Numbers(range.clone()));
        }
        if let Some(range) = value.read_lock::<Range<i64>>() {
            return Ok(if range.is_empty() {
                Items::List(Array::new())
            } else {
                Items::Numbers(range.start..=range.end - 1)
            });
        }
        let value = if value.type_name().contains("StepRange") { listed(context, value)? } else { value };
        let fix = if value.is_map() {
            "give it the map's `keys()` or `values()`"
        } else {
            "write `one_of([a, b])`"
        };
        let wrong =
            |found| complaint(format!("`one_of` needs an array or a range, not {}", kind(found)), fix);
        value.into_array().map(Items::List).map_err(wrong)
    }

    fn has(&self, index: u64) -> bool {
        match self {
            Items::List(items) => index < items.len() as u64,
            Items::Viewed(_, length) => index < *length as u64,
            Items::Numbers(range) => {
                range.start().checked_add_unsigned(index).is_some_and(|it| it <= *range.end())
            }
        }
    }

    fn get(&self, index: u64, machine: &Machine) -> Option<Dynamic> {
        match self {
            Items::List(items) => items.get(index as usize).cloned(),
            Items::Viewed(view, _) => view.item(machine, index as usize, false),
            Items::Numbers(range) => {
                self.has(index).then(|| range.start().wrapping_add_unsigned(index).into())
            }
        }
    }
}

/// The numbers of `range(from, to, step)`, whose type Rhai keeps to itself.
fn listed(context: &mut EvalContext, range: Dynamic) -> Outcome {
    static LIST: LazyLock<Expr> = LazyLock::new(|| {
        super::place::template(
            "let all = []; for n in range { all.push(n); if all.len() > most { break } } take(all)",
        )
    });
    let (length, most) = (context.scope().len(), machine::with(|machine| machine.limits.size / ITEM));
    context.scope_mut().push_dynamic("range", range).push("most", most as i64);
    let outcome = context.eval_expression_tree(&(&*LIST).into());
    context.scope_mut().rewind(length);
    outcome.and_then(|list| machine::measure(&list).map(|_| list))
}
