//! Values on their way between Jazzyk and Rhai.

use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, OnceLock};

use jazzyk_sdk::Value;
use rhai::{Dynamic, FnPtr, ImmutableString};

use crate::limits::ITEM;
use crate::run::Cell;

/// A term inside a script.
#[derive(Clone)]
pub struct Term(Arc<Kept>);

struct Kept {
    term: jazzyk_sdk::Term,
    depth: usize,
    size: usize,
    text: OnceLock<ImmutableString>,
}

impl Term {
    pub fn new(term: jazzyk_sdk::Term) -> Term {
        let (depth, size) = extent(&mut term.arguments.iter());
        let depth = if term.arguments.is_empty() { 0 } else { depth };
        Term(Arc::new(Kept { depth, size: size + term.name.len(), term, text: OnceLock::new() }))
    }

    pub fn parts(&self) -> &jazzyk_sdk::Term {
        &self.0.term
    }

    pub fn text(&self) -> &ImmutableString {
        self.0.text.get_or_init(|| self.0.term.to_string().into())
    }

    pub fn depth(&self) -> usize {
        self.0.depth
    }

    pub fn size(&self) -> usize {
        self.0.size
    }
}

/// The depth and the size of a container of these values.
fn extent(values: &mut dyn Iterator<Item = &Value>) -> (usize, usize) {
    values.fold((1, 0), |(depth, size), value| {
        let (inner_depth, inner_size) = match value {
            Value::String(text) => (0, text.len()),
            Value::Bytes(bytes) => (0, bytes.len()),
            Value::Term(term) if term.arguments.is_empty() => (0, term.name.len()),
            Value::Term(term) => extent(&mut term.arguments.iter()),
            Value::List(items) => extent(&mut items.iter()),
            Value::Map(map) => extent(&mut map.iter().map(|entry| &entry.value)),
            Value::Bool(_) | Value::Int(_) | Value::Float(_) => (0, 0),
        };
        (depth.max(inner_depth + 1), size + inner_size + size_of::<Value>().max(ITEM))
    })
}

/// A term's text in place of the term, where Rhai wants a string: a map's key, a `switch`.
pub fn term_as_text(value: Dynamic) -> Dynamic {
    let text = value.read_lock::<Term>().map(|term| term.text().clone());
    text.map_or(value, Dynamic::from)
}

pub fn arguments_of(term: &jazzyk_sdk::Term) -> rhai::Array {
    term.arguments.iter().map(into_script).collect()
}

/// Whether a query that ends in this value is true.
pub fn is_true(value: &Dynamic) -> bool {
    !(value.as_bool() == Ok(false)
        || value.as_int() == Ok(0)
        || value.as_float() == Ok(0.0)
        || value.is_unit())
}

pub fn into_script(value: &Value) -> Dynamic {
    match value {
        Value::Bool(truth) => (*truth).into(),
        Value::Int(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::String(text) => text.as_str().into(),
        Value::Bytes(bytes) => Dynamic::from_blob(bytes.to_vec()),
        Value::Term(term) => Dynamic::from(Term::new(term.clone())),
        Value::List(items) => Dynamic::from_array(items.iter().map(into_script).collect()),
        Value::Map(map) => Dynamic::from_map(
            map.iter().map(|entry| (entry.key.as_str().into(), into_script(&entry.value))).collect(),
        ),
    }
}

/// What a value holds that cannot leave a script.
#[derive(Clone, Copy)]
pub enum Stuck {
    Unit,
    Function,
    Range,
    Other,
    TooDeep,
}

impl Stuck {
    pub fn what(self) -> &'static str {
        match self {
            Stuck::Unit => "`()`",
            Stuck::Function => "a function pointer",
            Stuck::Range => "a range",
            Stuck::Other => "a kind of value that only Rhai has",
            Stuck::TooDeep => "more levels than the limit on nesting",
        }
    }

    pub fn fix(self) -> &'static str {
        match self {
            Stuck::Unit => "`()` stands for no value: test for it, or give a default with `??`",
            Stuck::Range => "use `one_of(range)` for each number in turn, or an array for all",
            Stuck::Function | Stuck::Other => "use a boolean, number, string, blob, term, array or map",
            Stuck::TooDeep => "if it is meant to be so deep, raise `--max-nesting`",
        }
    }
}

/// `room` is how many levels the value may have.
pub fn out_of_script(value: &Dynamic, room: usize) -> Result<Value, Stuck> {
    let inner = || room.checked_sub(1).ok_or(Stuck::TooDeep);
    Ok(if let Ok(number) = value.as_int() {
        Value::Int(number)
    } else if let Ok(truth) = value.as_bool() {
        Value::Bool(truth)
    } else if let Ok(number) = value.as_float() {
        Value::Float(number)
    } else if let Ok(text) = value.as_immutable_string_ref() {
        text.as_str().into()
    } else if let Ok(character) = value.as_char() {
        character.to_string().into()
    } else if let Ok(bytes) = value.as_blob_ref() {
        Value::Bytes(bytes.clone().into())
    } else if let Ok(items) = value.as_array_ref() {
        let room = inner()?;
        Value::List(items.iter().map(|item| out_of_script(item, room)).collect::<Result<_, _>>()?)
    } else if let Ok(map) = value.as_map_ref() {
        let room = inner()?;
        let entries = map.iter().map(|(key, item)| Ok((key.as_str(), out_of_script(item, room)?)));
        Value::Map(entries.collect::<Result<_, _>>()?)
    } else if let Some(term) = value.read_lock::<Term>() {
        room.checked_sub(term.depth()).ok_or(Stuck::TooDeep)?;
        Value::Term(term.parts().clone())
    } else if value.is_unit() {
        return Err(Stuck::Unit);
    } else if value.is_fnptr() {
        return Err(Stuck::Function);
    } else if value.is::<Range<i64>>() || value.is::<RangeInclusive<i64>>() {
        return Err(Stuck::Range);
    } else {
        return Err(Stuck::Other);
    })
}

/// Whether a script could not tell the two apart. It is stricter than `==`, and NaN is itself.
pub fn identical(a: &Dynamic, b: &Dynamic) -> bool {
    fn both<T: Clone + 'static>(a: &Dynamic, b: &Dynamic, same: impl Fn(&T, &T) -> bool) -> Option<bool> {
        Some(same(&*a.read_lock::<T>()?, &*b.read_lock::<T>()?))
    }
    fn all(a: &[Dynamic], b: &[Dynamic]) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| identical(a, b))
    }
    let maps = |a: &rhai::Map, b: &rhai::Map| {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && identical(a.1, b.1))
    };
    let same = both(a, b, i64::eq)
        .or_else(|| both::<f64>(a, b, |a, b| a.to_bits() == b.to_bits()))
        .or_else(|| both::<ImmutableString>(a, b, |a, b| a.ptr_eq(b) || a == b))
        .or_else(|| both::<rhai::Array>(a, b, |a, b| all(a, b)))
        .or_else(|| both(a, b, maps))
        .or_else(|| both(a, b, bool::eq))
        .or_else(|| both(a, b, char::eq))
        .or_else(|| both(a, b, rhai::Blob::eq))
        .or_else(|| both::<Term>(a, b, |a, b| Arc::ptr_eq(&a.0, &b.0) || a.parts() == b.parts()))
        .or_else(|| both::<FnPtr>(a, b, |a, b| a.fn_name() == b.fn_name() && all(a.curry(), b.curry())))
        .or_else(|| both(a, b, Cell::is))
        .or_else(|| both::<Range<i64>>(a, b, PartialEq::eq))
        .or_else(|| both::<RangeInclusive<i64>>(a, b, PartialEq::eq));
    a.tag() == b.tag() && same.unwrap_or_else(|| a.type_id() == b.type_id())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples() -> Vec<Value> {
        let leaves = [
            true.into(),
            1.into(),
            1.0.into(),
            f64::NAN.into(),
            "a".into(),
            Value::symbol("a"),
            Value::Bytes(vec![1].into()),
        ];
        let wrap = |value: &Value| {
            let map = Value::Map([("key", value.clone())].into_iter().collect());
            [value.clone(), Value::list([value.clone()]), Value::term("f", [value.clone()]), map]
        };
        leaves.iter().flat_map(wrap).collect()
    }

    #[test]
    fn every_kind_of_value_comes_back_unchanged() {
        for value in samples() {
            assert_eq!(out_of_script(&into_script(&value), 1).ok(), Some(value));
        }
    }

    #[test]
    fn values_are_identical_only_to_themselves() {
        for a in samples() {
            for b in samples() {
                assert_eq!(identical(&into_script(&a), &into_script(&b)), a == b, "{a} and {b}");
            }
        }
    }
}
