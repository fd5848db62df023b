//! Matches values against patterns.

use std::collections::HashSet;
use std::mem::MaybeUninit;

use super::{Form, Key, Pattern};
use crate::{Answers, Value};

/// So many variables need no allocation.
const FEW: usize = 6;

/// The matches of one call.
pub struct Matcher<'a> {
    arguments: &'a [&'a Value],
    outputs: Slots<'a>,
    locals: Slots<'a>,
    answered: Option<HashSet<Key>>,
}

/// What variables are bound to, by their index.
#[derive(Default)]
struct Slots<'a> {
    few: [Option<&'a Value>; FEW],
    more: Vec<Option<&'a Value>>,
}

impl<'a> Matcher<'a> {
    #[inline]
    pub fn new(arguments: &'a [&'a Value]) -> Matcher<'a> {
        Matcher { arguments, outputs: Slots::default(), locals: Slots::default(), answered: None }
    }

    /// Starts a new match.
    #[inline]
    pub fn matches(&mut self, pattern: &Pattern, value: &'a Value) -> bool {
        self.outputs.clear();
        self.locals.clear();
        self.also_matches(pattern, value)
    }

    /// Goes on with the match, for another term of the same formula.
    #[inline]
    pub fn also_matches(&mut self, pattern: &Pattern, value: &'a Value) -> bool {
        match &pattern.form {
            Form::Any => true,
            Form::Constant(constant) => alike(constant, value),
            Form::Input(index) => alike(self.arguments[*index], value),
            Form::Output(index) => self.outputs.bind(*index, value),
            Form::Local(index) => self.locals.bind(*index, value),
            compound => self.matches_parts(compound, value),
        }
    }

    fn matches_parts(&mut self, form: &Form, value: &'a Value) -> bool {
        match (form, value) {
            (Form::Term(name, parts), Value::Term(term)) => {
                *name == term.name && self.all_match(parts, &term.arguments)
            }
            (Form::List(parts), Value::List(items)) => self.all_match(parts, items),
            (Form::Map(parts), Value::Map(map)) => {
                parts.iter().all(|(key, part)| map.get(key).is_some_and(|item| self.also_matches(part, item)))
            }
            _ => false,
        }
    }

    /// What the match has bound.
    pub fn answer(&self) -> Vec<Value> {
        self.outputs.values().cloned().collect()
    }

    /// Gives that as an answer without copying it, and returns whether the host wants more.
    #[inline]
    pub fn give(&self, answers: &mut Answers<'_>) -> bool {
        if !self.outputs.more.is_empty() {
            return answers.give(&self.answer());
        }
        let (mut row, mut count) = ([const { MaybeUninit::<Value>::uninit() }; FEW], 0);
        for &value in self.outputs.few.iter().flatten() {
            // SAFETY: the copy is only read, while `value` is borrowed, and is never dropped.
            row[count].write(unsafe { std::ptr::read(value) });
            count += 1;
        }
        // SAFETY: that many have been written.
        answers.give(unsafe { std::slice::from_raw_parts(row.as_ptr().cast(), count) })
    }

    /// As [`Matcher::answer`], unless this method has given that answer before.
    pub fn new_answer(&mut self) -> Option<Vec<Value>> {
        self.answered.get_or_insert_default().insert(Key::of(self.outputs.values())).then(|| self.answer())
    }

    fn all_match(&mut self, parts: &[Pattern], items: &'a [Value]) -> bool {
        parts.len() == items.len()
            && parts.iter().zip(items).all(|(part, item)| self.also_matches(part, item))
    }
}

impl<'a> Slots<'a> {
    #[inline]
    fn clear(&mut self) {
        self.few = [None; FEW];
        self.more.clear();
    }

    fn values(&self) -> impl Iterator<Item = &'a Value> {
        self.few.iter().chain(&self.more).flatten().copied()
    }

    #[inline]
    fn bind(&mut self, index: usize, value: &'a Value) -> bool {
        let slot = match index.checked_sub(FEW) {
            None => &mut self.few[index],
            Some(later) => {
                self.more.resize(self.more.len().max(later + 1), None);
                &mut self.more[later]
            }
        };
        match slot {
            Some(earlier) => alike(earlier, value),
            None => {
                *slot = Some(value);
                true
            }
        }
    }
}

/// The integer that equals `number` exactly.
pub(super) fn whole(number: f64) -> Option<i64> {
    let range = i64::MIN as f64..-(i64::MIN as f64);
    (number.fract() == 0.0 && range.contains(&number)).then_some(number as i64)
}

pub(super) fn symbol_name(truth: bool) -> &'static str {
    if truth { "true" } else { "false" }
}

fn alike(a: &Value, b: &Value) -> bool {
    let all = |a: &[Value], b: &[Value]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b));
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => a == b,
        (Value::Int(int), Value::Float(float)) | (Value::Float(float), Value::Int(int)) => {
            whole(*float) == Some(*int)
        }
        (Value::Float(a), Value::Float(b)) => a == b || (a.is_nan() && b.is_nan()),
        (Value::Bool(truth), Value::Term(term)) | (Value::Term(term), Value::Bool(truth)) => {
            term.arguments.is_empty() && term.name.as_str() == symbol_name(*truth)
        }
        (Value::Term(a), Value::Term(b)) => a.name == b.name && all(&a.arguments, &b.arguments),
        (Value::List(a), Value::List(b)) => all(a, b),
        (Value::Map(a), Value::Map(b)) => {
            a.len() == b.len()
                && a.iter().zip(b.iter()).all(|(a, b)| a.key == b.key && alike(&a.value, &b.value))
        }
        _ => a == b,
    }
}
