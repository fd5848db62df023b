//! Keys under which a module can file values, to find those that match without trying them all.

use super::matcher::{symbol_name, whole};
use super::{Form, Pattern};
use crate::Value;

/// Room for one at once.
const SMALL_TERM: usize = 56;

/// Two keys are equal just where their values match each other. Their order is fixed but means nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(Vec<u8>);

impl Key {
    pub fn of<'a>(values: impl IntoIterator<Item = &'a Value>) -> Key {
        let mut key = Key(Vec::with_capacity(SMALL_TERM));
        values.into_iter().for_each(|value| key.push(value));
        key
    }

    /// What the key of each value that matches `pattern` starts with. In a sorted map those keys
    /// follow it directly.
    pub fn prefix(pattern: &Pattern, arguments: &[&Value]) -> Key {
        let mut key = Key(Vec::with_capacity(SMALL_TERM));
        key.push_known(pattern, arguments);
        key
    }

    pub fn starts_with(&self, prefix: &Key) -> bool {
        self.0.starts_with(&prefix.0)
    }

    /// Returns whether all of `pattern` was known.
    fn push_known(&mut self, pattern: &Pattern, arguments: &[&Value]) -> bool {
        let parts: &[Pattern] = match &pattern.form {
            Form::Any | Form::Output(_) | Form::Local(_) | Form::Map(_) => return false,
            Form::Constant(value) => {
                self.push(value);
                &[]
            }
            Form::Input(index) => {
                self.push(arguments[*index]);
                &[]
            }
            Form::Term(name, parts) => {
                self.push_functor(name, parts.len());
                parts
            }
            Form::List(parts) => {
                self.push_word(b'l', parts.len() as u64);
                parts
            }
        };
        parts.iter().all(|part| self.push_known(part, arguments))
    }

    fn push(&mut self, value: &Value) {
        match value {
            Value::Bool(truth) => self.push_functor(symbol_name(*truth), 0),
            Value::Int(number) => self.push_word(b'i', *number as u64),
            Value::Float(number) => match whole(*number) {
                Some(number) => self.push_word(b'i', number as u64),
                None if number.is_nan() => self.push_word(b'n', 0),
                None => self.push_word(b'f', number.to_bits()),
            },
            Value::String(text) => self.push_bytes(b's', text.as_bytes()),
            Value::Bytes(bytes) => self.push_bytes(b'b', bytes),
            Value::Term(term) => {
                self.push_functor(&term.name, term.arguments.len());
                term.arguments.iter().for_each(|argument| self.push(argument));
            }
            Value::List(items) => {
                self.push_word(b'l', items.len() as u64);
                items.iter().for_each(|item| self.push(item));
            }
            Value::Map(map) => {
                self.push_word(b'm', map.len() as u64);
                for entry in map.iter() {
                    self.push_bytes(b's', entry.key.as_bytes());
                    self.push(&entry.value);
                }
            }
        }
    }

    fn push_functor(&mut self, name: &str, arity: usize) {
        self.push_bytes(b't', name.as_bytes());
        self.push_word(b'/', arity as u64);
    }

    fn push_bytes(&mut self, tag: u8, bytes: &[u8]) {
        self.push_word(tag, bytes.len() as u64);
        self.0.extend_from_slice(bytes);
    }

    #[inline]
    fn push_word(&mut self, tag: u8, word: u64) {
        let mut bytes = [tag; 9];
        bytes[1..].copy_from_slice(&word.to_be_bytes());
        self.0.extend_from_slice(&bytes);
    }
}
