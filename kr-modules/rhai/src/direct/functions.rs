//! The library's functions that have a compiled form.

use rhai::{Array, Dynamic, Map};

use super::tree::Comparison;
use super::{Reader, Val};
use crate::library::rounded;
use crate::limits::own_size;
use crate::run::position_in;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Function {
    Negate,
    Abs,
    Min,
    Max,
    Int,
    ToFloat,
    Sqrt,
    Sin,
    Cos,
    Floor,
    Ceiling,
    Round,
    Hypot,
    Len,
    IsEmpty,
    Contains,
    Get,
    StartsWith,
    EndsWith,
}

/// Each with its number of arguments, in the order of `Function`.
const NAMES: [(&str, usize, Function); 19] = [
    ("-", 1, Function::Negate),
    ("abs", 1, Function::Abs),
    ("min", 2, Function::Min),
    ("max", 2, Function::Max),
    ("int", 1, Function::Int),
    ("to_float", 1, Function::ToFloat),
    ("sqrt", 1, Function::Sqrt),
    ("sin", 1, Function::Sin),
    ("cos", 1, Function::Cos),
    ("floor", 1, Function::Floor),
    ("ceiling", 1, Function::Ceiling),
    ("round", 1, Function::Round),
    ("hypot", 2, Function::Hypot),
    ("len", 1, Function::Len),
    ("is_empty", 1, Function::IsEmpty),
    ("contains", 2, Function::Contains),
    ("get", 2, Function::Get),
    ("starts_with", 2, Function::StartsWith),
    ("ends_with", 2, Function::EndsWith),
];

impl Function {
    pub fn named(name: &str, arguments: usize) -> Option<Function> {
        NAMES.iter().find(|entry| entry.0 == name && entry.1 == arguments).map(|entry| entry.2)
    }

    /// None of them changes its first argument.
    pub fn exists(name: &str) -> bool {
        NAMES.iter().any(|entry| entry.0 == name)
    }

    /// `b` is `()` for a function of one argument.
    pub(super) fn apply<'a>(
        self,
        reader: &Reader<'a>,
        is_dotted: bool,
        a: Val<'_>,
        b: Val<'_>,
    ) -> Option<Val<'a>> {
        if a.scalar().is_some() {
            return self.on_numbers(a, b);
        }
        let limits = &reader.machine.limits;
        if a.is_string() {
            return a.with_string(|text| self.on_string(text, b).filter(|_| text.len() <= limits.size));
        }
        let Val::Held(held) = a else { return None };
        if own_size(held) > limits.size {
            return None;
        }
        let found = |item: Option<&Dynamic>| {
            let Some(item) = item else { return Some(Val::Unit) };
            limits.measure(item).ok()?;
            reader.keep(Val::of(item))
        };
        if let Some(items) = held.read_lock::<Array>() {
            return match (self, b) {
                (Function::Len, _) => Some(Val::Int(items.len() as i64)),
                (Function::IsEmpty, _) => Some(Val::Bool(items.is_empty())),
                // Unlike an index, `get` takes one before the start for the first.
                (Function::Get, Val::Int(index)) => match position_in(items.len(), index) {
                    None if index < 0 => found(items.first()),
                    position => found(position.map(|position| &items[position])),
                },
                (Function::Contains, _) => {
                    let mut verdicts = items.iter().map(|item| Comparison::Equal.apply(Val::of(item), b));
                    verdicts.find(|verdict| *verdict != Some(false)).unwrap_or(Some(false)).map(Val::Bool)
                }
                _ => None,
            };
        }
        let map = held.read_lock::<Map>()?;
        match self {
            _ if is_dotted && map.contains_key(NAMES[self as usize].0) => None,
            Function::Len => Some(Val::Int(map.len() as i64)),
            Function::IsEmpty => Some(Val::Bool(map.is_empty())),
            Function::Get => b.with_text(|key| found(map.get(key))),
            Function::Contains => b.with_text(|key| Some(Val::Bool(map.contains_key(key)))),
            _ => None,
        }
    }

    fn on_string(self, text: &str, b: Val<'_>) -> Option<Val<'static>> {
        match self {
            Function::Len => Some(Val::Int(text.chars().count() as i64)),
            Function::IsEmpty => Some(Val::Bool(text.is_empty())),
            Function::Contains => b.with_string(|part| Some(Val::Bool(text.contains(part)))),
            Function::StartsWith => b.with_string(|part| Some(Val::Bool(text.starts_with(part)))),
            Function::EndsWith => b.with_string(|part| Some(Val::Bool(text.ends_with(part)))),
            _ => None,
        }
    }

    fn on_numbers(self, a: Val<'_>, b: Val<'_>) -> Option<Val<'static>> {
        Some(Val::Int(match (self, a, b) {
            (Function::Negate, Val::Int(a), _) => a.checked_neg()?,
            (Function::Abs, Val::Int(a), _) => a.checked_abs()?,
            (Function::Min, Val::Int(a), Val::Int(b)) => a.min(b),
            (Function::Max, Val::Int(a), Val::Int(b)) => a.max(b),
            (Function::Int, Val::Int(a), _) => a,
            (Function::Int, Val::Float(a), _) => rounded(a)?,
            _ => return self.on_floats(a.number()?, b.number()).map(Val::Float),
        }))
    }

    fn on_floats(self, a: f64, b: Option<f64>) -> Option<f64> {
        Some(match self {
            Function::Negate => -a,
            Function::Abs => a.abs(),
            // Not `f64::min`, which treats NaN otherwise.
            Function::Min => b.map(|b| if a <= b { a } else { b })?,
            Function::Max => b.map(|b| if a >= b { a } else { b })?,
            Function::ToFloat => a,
            Function::Sqrt => a.sqrt(),
            Function::Sin => a.sin(),
            Function::Cos => a.cos(),
            Function::Floor => a.floor(),
            Function::Ceiling => a.ceil(),
            Function::Round => a.round(),
            Function::Hypot => a.hypot(b?),
            _ => return None,
        })
    }
}
