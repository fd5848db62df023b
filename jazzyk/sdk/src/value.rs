//! The values that variables hold.

use std::hash::{Hash, Hasher};
use std::ops::Deref;

use crate::{Seq, Text};

/// A value, laid out as `jz_value`. Equality is exact: `3` is not `3.0`, and floats compare by
/// their bits. `Display` writes it as clingo would; [`Value::plain`] leaves a string's quotes off.
#[derive(Clone, Debug)]
#[repr(C, u32)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Float(f64),
    String(Text),
    Bytes(Seq<u8>),
    Term(Term),
    /// A tuple in ASP, an array in scripts and JSON.
    List(Seq<Value>),
    Map(Map),
}

/// `at(1,2)`, or the symbol `box` where there are no arguments. A classically negated term's name
/// starts with `-`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Term {
    pub name: Text,
    pub arguments: Seq<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Entry {
    pub key: Text,
    pub value: Value,
}

/// Entries sorted by key, each key once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Map(Seq<Entry>);

impl Map {
    pub fn get(&self, key: &str) -> Option<&Value> {
        let index = self.0.binary_search_by(|entry| entry.key.as_str().cmp(key)).ok()?;
        Some(&self.0[index].value)
    }
}

impl Deref for Map {
    type Target = [Entry];

    fn deref(&self) -> &[Entry] {
        &self.0
    }
}

/// Of equal keys the last wins.
impl<K: Into<Text>> FromIterator<(K, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(pairs: I) -> Self {
        let mut entries: Vec<Entry> =
            pairs.into_iter().map(|(key, value)| Entry { key: key.into(), value }).collect();
        entries.reverse();
        entries.sort_by(|a, b| a.key.as_str().cmp(&b.key));
        entries.dedup_by(|a, b| a.key == b.key);
        Map(entries.into())
    }
}

impl Value {
    pub fn symbol(name: impl Into<Text>) -> Value {
        Value::Term(Term { name: name.into(), arguments: Seq::default() })
    }

    pub fn term(name: impl Into<Text>, arguments: impl IntoIterator<Item = Value>) -> Value {
        Value::Term(Term { name: name.into(), arguments: arguments.into_iter().collect() })
    }

    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Value::List(items.into_iter().collect())
    }

    /// An integer or a float, as a float.
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Value::Int(number) => Some(number as f64),
            Value::Float(number) => Some(number),
            _ => None,
        }
    }

    /// Its kind with an article, for messages: "an integer".
    pub fn kind(&self) -> &'static str {
        match self {
            Value::Bool(_) => "a boolean",
            Value::Int(_) => "an integer",
            Value::Float(_) => "a float",
            Value::String(_) => "a string",
            Value::Bytes(_) => "bytes",
            Value::Term(_) => "a term",
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
            (Value::String(a), Value::String(b)) => a == b,
            (Value::Bytes(a), Value::Bytes(b)) => a == b,
            (Value::Term(a), Value::Term(b)) => a == b,
            (Value::List(a), Value::List(b)) => a == b,
            (Value::Map(a), Value::Map(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Value::Bool(truth) => truth.hash(state),
            Value::Int(number) => number.hash(state),
            Value::Float(number) => number.to_bits().hash(state),
            Value::String(text) => text.hash(state),
            Value::Bytes(bytes) => bytes.hash(state),
            Value::Term(term) => term.hash(state),
            Value::List(items) => items.hash(state),
            Value::Map(map) => map.hash(state),
        }
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value::Bool(truth)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Value {
        Value::Int(number)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Value {
        Value::Float(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Value {
        Value::String(text.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_map_sorts_its_keys_and_keeps_the_last_of_equal_ones() {
        let map: Map = [("b", 1.into()), ("a", 2.into()), ("b", 3.into())].into_iter().collect();
        assert_eq!(map.iter().map(|entry| entry.key.as_str()).collect::<Vec<_>>(), ["a", "b"]);
        assert_eq!(map.get("b"), Some(&Value::Int(3)));
        assert_eq!(map.get("c"), None);
    }

    #[test]
    fn equality_is_exact() {
        assert_ne!(Value::Int(3), Value::Float(3.0));
        assert_ne!(Value::symbol("box"), Value::from("box"));
        assert_eq!(Value::Float(f64::NAN), Value::Float(f64::NAN));
    }
}
