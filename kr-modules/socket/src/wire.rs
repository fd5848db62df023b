//! Values as JSON, and JSON as values.

use std::fmt;

use jazzyk_sdk::{Error, Result, Term, Value};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

/// Reads a JSON array of terms whose depth has been checked.
pub fn read_terms(json: &str) -> Result<Vec<Value>> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    deserializer.disable_recursion_limit();
    let terms = Vec::<Named>::deserialize(&mut deserializer)?;
    deserializer.end()?;
    Ok(terms.into_iter().map(|term| term.0).collect())
}

/// Writes the line that sends `action`.
pub fn write_act(action: &Value, line: &mut Vec<u8>) -> Result<()> {
    let Value::Term(term) = action else {
        return Err(Error::new(format!(
            "an action is a term, but this is {}: {}",
            action.kind(),
            action.brief()
        ))
        .with_fix("make it an argument, as in `say(X)`, or bind the variable to a term"));
    };
    line.extend_from_slice(b"{\"act\":");
    write_term(term, line)?;
    line.extend_from_slice(b"}\n");
    Ok(())
}

/// What an argument would be, had the world sent it: nothing else can match.
pub fn as_sensed(value: &Value) -> Value {
    match value {
        Value::Bool(_) | Value::Int(_) | Value::Float(_) => value.clone(),
        Value::String(text) => from_string(text),
        Value::Bytes(bytes) => Value::list(bytes.iter().map(|&byte| Value::Int(byte.into()))),
        Value::Term(term) if term.arguments.is_empty() => from_string(&term.name),
        Value::Term(term) => {
            Value::list([from_string(&term.name)].into_iter().chain(term.arguments.iter().map(as_sensed)))
        }
        Value::List(items) => Value::list(items.iter().map(as_sensed)),
        Value::Map(map) => {
            Value::Map(map.iter().map(|entry| (entry.key.clone(), as_sensed(&entry.value))).collect())
        }
    }
}

pub fn from_string(text: &str) -> Value {
    let is_constant = text.trim_start_matches('_').starts_with(|first: char| first.is_ascii_lowercase())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\''))
        && text != "not";
    if is_constant { Value::symbol(text) } else { text.into() }
}

fn write_term(term: &Term, line: &mut Vec<u8>) -> Result<()> {
    line.push(b'[');
    serde_json::to_writer(&mut *line, term.name.as_str())?;
    for argument in term.arguments.iter() {
        line.push(b',');
        write_value(argument, line)?;
    }
    line.push(b']');
    Ok(())
}

fn write_value(value: &Value, line: &mut Vec<u8>) -> Result<()> {
    match value {
        Value::Bool(truth) => serde_json::to_writer(line, truth)?,
        Value::Int(number) => serde_json::to_writer(line, number)?,
        Value::Float(number) if number.is_finite() => serde_json::to_writer(line, number)?,
        Value::Float(_) => {
            return Err(Error::new(format!("the action holds {value}, which JSON cannot carry"))
                .with_fix("send a finite number, or a symbol in its place"));
        }
        Value::String(text) => serde_json::to_writer(line, text.as_str())?,
        Value::Bytes(bytes) => serde_json::to_writer(line, &**bytes)?,
        Value::Term(term) if !term.arguments.is_empty() => write_term(term, line)?,
        Value::Term(symbol) if symbol.name.as_str() == "null" => line.extend_from_slice(b"null"),
        Value::Term(symbol) => serde_json::to_writer(line, symbol.name.as_str())?,
        Value::List(items) => write_all(*b"[]", items, line, write_value)?,
        Value::Map(map) => write_all(*b"{}", map, line, |entry, line| {
            serde_json::to_writer(&mut *line, entry.key.as_str())?;
            line.push(b':');
            write_value(&entry.value, line)
        })?,
    }
    Ok(())
}

fn write_all<T>(
    [open, close]: [u8; 2],
    items: &[T],
    line: &mut Vec<u8>,
    write: fn(&T, &mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    line.push(open);
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            line.push(b',');
        }
        write(item, line)?;
    }
    line.push(close);
    Ok(())
}

/// A percept or an event.
struct Named(Value);
struct NamedVisitor;

impl<'a> Deserialize<'a> for Named {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Named, D::Error> {
        deserializer.deserialize_seq(NamedVisitor).map(Named)
    }
}

impl<'a> Visitor<'a> for NamedVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array that starts with a name")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<Value, A::Error> {
        let name: String = items.next_element()?.ok_or_else(|| de::Error::invalid_length(0, &self))?;
        Ok(Value::term(name, arguments(items)?))
    }
}

fn arguments<'a, A: SeqAccess<'a>>(mut items: A) -> Result<Vec<Value>, A::Error> {
    let mut values = Vec::new();
    while let Some(Argument(value)) = items.next_element()? {
        values.push(value);
    }
    Ok(values)
}

struct Argument(Value);
struct ArgumentVisitor;

impl<'a> Deserialize<'a> for Argument {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Argument, D::Error> {
        deserializer.deserialize_any(ArgumentVisitor).map(Argument)
    }
}

impl<'a> Visitor<'a> for ArgumentVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::symbol("null"))
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
        Ok(truth.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(i64::try_from(number).map_or(Value::Float(number as f64), Value::Int))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(from_string(text))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, items: A) -> Result<Value, A::Error> {
        Ok(Value::List(arguments(items)?.into()))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, Argument(value))) = members.next_entry::<String, _>()? {
            entries.push((key, value));
        }
        Ok(Value::Map(entries.into_iter().collect()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn a_float_that_json_cannot_carry_is_an_error() {
        for number in [f64::NAN, f64::NEG_INFINITY] {
            let action = Value::term("go", [Value::list([number.into()])]);
            assert!(write_act(&action, &mut Vec::new()).unwrap_err().cause().contains("JSON cannot carry"));
        }
    }

    fn values() -> impl Strategy<Value = Value> {
        let text = || "null|not|[_a-bA' \"\\\\\né-]{0,3}";
        let leaves = prop_oneof![
            any::<bool>().prop_map(Value::Bool),
            any::<i64>().prop_map(Value::Int),
            prop::num::f64::NORMAL.prop_map(Value::Float),
            any::<[u8; 2]>().prop_map(|bytes| Value::Bytes(bytes.to_vec().into())),
            text().prop_map(Value::from),
            text().prop_map(Value::symbol),
        ];
        leaves.prop_recursive(3, 12, 3, move |inner| {
            let items = prop::collection::vec(inner.clone(), 0..3);
            prop_oneof![
                items.clone().prop_map(Value::list),
                (text(), items).prop_map(|(name, arguments)| Value::term(name, arguments)),
                prop::collection::vec((text(), inner), 0..3)
                    .prop_map(|pairs| Value::Map(pairs.into_iter().collect())),
            ]
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_value_that_is_sent_back_is_sensed_as_promised(value in values()) {
            let mut json = b"[".to_vec();
            write_term(&Term { name: "a".into(), arguments: vec![value.clone()].into() }, &mut json).unwrap();
            json.push(b']');
            let terms = read_terms(std::str::from_utf8(&json).unwrap()).unwrap();
            prop_assert_eq!(terms, [Value::term("a", [as_sensed(&value)])]);
        }
    }
}
