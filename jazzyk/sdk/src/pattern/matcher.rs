//! Matches values against patterns.

use std::collections::HashSet;

use super::{Form, Key, Pattern};
use crate::Value;

/// The matches of one call.
pub struct Matcher<'a> {
    arguments: &'a [&'a Value],
    outputs: Vec<Option<&'a Value>>,
    locals: Vec<Option<&'a Value>>,
    answered: HashSet<Key>,
}

impl<'a> Matcher<'a> {
    pub fn new(arguments: &'a [&'a Value]) -> Matcher<'a> {
        Matcher { arguments, outputs: Vec::new(), locals: Vec::new(), answered: HashSet::new() }
    }

    /// Starts a new match.
    pub fn matches(&mut self, pattern: &Pattern, value: &'a Value) -> bool {
        self.outputs.clear();
        self.locals.clear();
        self.also_matches(pattern, value)
    }

    /// Goes on with the match, for another term of the same formula.
    pub fn also_matches(&mut self, pattern: &Pattern, value: &'a Value) -> bool {
        match (&pattern.form, value) {
            (Form::Any, _) => true,
            (Form::Constant(constant), _) => alike(constant, value),
            (Form::Input(index), _) => alike(self.arguments[*index], value),
            (Form::Output(index), _) => bind(&mut self.outputs, *index, value),
            (Form::Local(index), _) => bind(&mut self.locals, *index, value),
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

    /// What the match has bound, for [`Answers::give`](crate::Answers::give).
    pub fn answer(&self) -> Vec<Value> {
        self.outputs.iter().flatten().map(|&value| value.clone()).collect()
    }

    /// As [`Matcher::answer`], unless this method has given that answer before.
    pub fn new_answer(&mut self) -> Option<Vec<Value>> {
        self.answered.insert(Key::of(self.outputs.iter().flatten().copied())).then(|| self.answer())
    }

    fn all_match(&mut self, parts: &[Pattern], items: &'a [Value]) -> bool {
        parts.len() == items.len()
            && parts.iter().zip(items).all(|(part, item)| self.also_matches(part, item))
    }
}

fn bind<'a>(slots: &mut Vec<Option<&'a Value>>, index: usize, value: &'a Value) -> bool {
    if slots.len() <= index {
        slots.resize(index + 1, None);
    }
    match slots[index] {
        Some(earlier) => alike(earlier, value),
        None => {
            slots[index] = Some(value);
            true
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
