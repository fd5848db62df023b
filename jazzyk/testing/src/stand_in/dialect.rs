//! What a body makes of values on their way to its world and back.

use jazzyk_sdk::{Error, Result, Text, Value};

use super::phrase::{Phrase, Word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Nothing is known of the body.
    Plain,
    /// That of `socket`, which has fewer kinds of value than Jazzyk.
    Json,
}

impl Dialect {
    pub fn of(type_name: &str) -> Dialect {
        if type_name == "socket" { Dialect::Json } else { Dialect::Plain }
    }

    /// As the world has it, with the values of its bound variables. Those that `arguments` lacks become `_`.
    pub fn read(self, phrase: &Phrase, arguments: &[&Value]) -> Phrase {
        let filled = phrase.filled(arguments);
        match self {
            Dialect::Plain => filled.map(plain),
            Dialect::Json => filled.map(|word| match word {
                Word::Term(..) => word.map_parts(on_wire),
                Word::Value(Value::String(name)) => Word::Term(name.clone(), Vec::new()),
                _ => on_wire(word),
            }),
        }
    }

    /// Refuses an action or a percept that could not be sent.
    pub fn check(self, phrases: &[Phrase], arguments: &[&Value]) -> Result<()> {
        if self == Dialect::Plain {
            return Ok(());
        }
        let mut wholes = phrases.iter().filter_map(Phrase::sole_input).map(|index| arguments[index]);
        if let Some(whole) = wholes.find(|whole| !matches!(whole, Value::Term(_))) {
            let cause =
                format!("an action or a percept is a term, but this is {}: {}", whole.kind(), whole.brief());
            return Err(Error::new(cause).with_fix("make it an argument, as in `say(X)`"));
        }
        match arguments.iter().copied().find_map(unsendable) {
            Some(number) => Err(Error::new(format!("this holds {number}, which JSON cannot carry"))
                .with_fix("send a finite number, or a symbol in its place")),
            None => Ok(()),
        }
    }
}

fn unsendable(value: &Value) -> Option<&Value> {
    match value {
        Value::Float(number) if !number.is_finite() => Some(value),
        Value::Term(term) => term.arguments.iter().find_map(unsendable),
        Value::List(items) => items.iter().find_map(unsendable),
        Value::Map(map) => map.iter().find_map(|entry| unsendable(&entry.value)),
        _ => None,
    }
}

/// The symbol `true` is spelled as the boolean is.
fn plain(word: &Word) -> Word {
    match word {
        Word::Term(name, parts) if parts.is_empty() => Word::term(name.clone(), Vec::new()),
        _ => word.map_parts(plain),
    }
}

fn on_wire(word: &Word) -> Word {
    match word {
        Word::Value(Value::String(text)) => spelled(text),
        Word::Value(Value::Bytes(bytes)) => {
            Word::List(bytes.iter().map(|&byte| Word::Value(Value::Int(byte.into()))).collect())
        }
        Word::Term(name, parts) if parts.is_empty() => spelled(name),
        Word::Term(name, parts) => {
            Word::List([spelled(name)].into_iter().chain(parts.iter().map(on_wire)).collect())
        }
        _ => word.map_parts(on_wire),
    }
}

/// A symbol if it is an ASP constant, and otherwise a string.
fn spelled(text: &Text) -> Word {
    let mut letters = text.trim_start_matches('_').chars();
    let is_constant = letters.next().is_some_and(|first| first.is_ascii_lowercase())
        && letters.all(|letter| letter.is_ascii_alphanumeric() || "_'".contains(letter))
        && text.as_str() != "not";
    if is_constant { Word::Term(text.clone(), Vec::new()) } else { Word::Value(Value::String(text.clone())) }
}
