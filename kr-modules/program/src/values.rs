//! Values as JSON. What JSON has no exact form for is an object with one telling key.

use std::fmt::Write;

use jazzyk_sdk::{Error, Result, Value};
use serde_json::Value as Json;

pub fn write_string(text: &str, line: &mut String) {
    if text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
        line.push_str(&Json::from(text).to_string());
    } else {
        line.extend(["\"", text, "\""]);
    }
}

pub fn write_map<'a>(entries: impl IntoIterator<Item = (&'a str, &'a Value)>, line: &mut String) {
    line.push('{');
    for (index, (key, value)) in entries.into_iter().enumerate() {
        line.extend((index > 0).then_some(','));
        write_string(key, line);
        line.push(':');
        write_value(value, line);
    }
    line.push('}');
}

fn write_list(items: &[Value], line: &mut String) {
    line.push('[');
    for (index, item) in items.iter().enumerate() {
        line.extend((index > 0).then_some(','));
        write_value(item, line);
    }
    line.push(']');
}

pub fn write_value(value: &Value, line: &mut String) {
    match value {
        Value::Float(number) if !number.is_finite() => {
            let sign = if number.is_sign_negative() { "-" } else { "" };
            line.extend([r#"{"float":""#, sign, if number.is_nan() { "nan" } else { "inf" }, "\"}"]);
        }
        // These are shown as JSON has them, a float with a point or an exponent.
        Value::Bool(_) | Value::Int(_) | Value::Float(_) => _ = write!(line, "{value}"),
        Value::String(text) => write_string(text, line),
        Value::Bytes(bytes) => {
            line.push_str(r#"{"bytes":""#);
            let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
            line.extend(digits.filter_map(|digit| char::from_digit(digit.into(), 16)));
            line.push_str("\"}");
        }
        Value::Term(term) => {
            line.push_str(r#"{"term":"#);
            write_string(&term.name, line);
            line.push_str(r#","args":"#);
            write_list(&term.arguments, line);
            line.push('}');
        }
        Value::List(items) => write_list(items, line),
        Value::Map(map) => {
            line.push_str(r#"{"map":"#);
            write_map(map.iter().map(|entry| (entry.key.as_str(), &entry.value)), line);
            line.push('}');
        }
    }
}

/// An error's cause is the part that is no value.
pub fn read_value(json: &Json) -> Result<Value> {
    let list = |items: &[Json]| items.iter().map(read_value).collect::<Result<Vec<_>>>();
    let refuse = |fix: &str| Error::new(brief(json)).with_fix(fix);
    let object = match json {
        Json::Null => return Err(refuse("there is no null among the values")),
        Json::Bool(truth) => return Ok(Value::Bool(*truth)),
        Json::Number(number) => {
            let value = if number.is_f64() {
                number.as_f64().map(Value::Float)
            } else {
                number.as_i64().map(Value::Int)
            };
            return value.ok_or_else(|| refuse("an integer has 64 bits, with its sign"));
        }
        Json::String(text) => return Ok(text.as_str().into()),
        Json::Array(items) => return Ok(Value::list(list(items)?)),
        Json::Object(object) => object,
    };
    let mut entries = object.iter().map(|(key, json)| (key.as_str(), json));
    let term = |name: &str, arguments| Ok(Value::term(name, list(arguments)?));
    match (entries.next(), entries.next(), entries.next()) {
        (Some(("term", Json::String(name))), None, _) => term(name, &[]),
        (Some(("args", Json::Array(arguments))), Some(("term", Json::String(name))), None) => {
            term(name, arguments)
        }
        (Some(("float", Json::String(text))), None, _) => {
            text.parse().map(Value::Float).map_err(|_| refuse("a float is a number, `inf`, `-inf` or `nan`"))
        }
        (Some(("bytes", Json::String(text))), None, _) => {
            let digit = |byte: Option<&u8>| char::from(*byte?).to_digit(16);
            let bytes = text
                .as_bytes()
                .chunks(2)
                .map(|pair| Some((digit(pair.first())? << 4 | digit(pair.get(1))?) as u8));
            bytes
                .collect::<Option<_>>()
                .map(Value::Bytes)
                .ok_or_else(|| refuse("a byte is two hexadecimal digits"))
        }
        (Some(("map", Json::Object(map))), None, _) => {
            let entries = map.iter().map(|(key, json)| Ok((key.as_str(), read_value(json)?)));
            entries.collect::<Result<_>>().map(Value::Map)
        }
        _ => Err(refuse(r#"write a map as {"map": {…}}, and a term as {"term": NAME, "args": […]}"#)),
    }
}

pub fn brief(json: &Json) -> String {
    Value::symbol(json.to_string()).brief()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn any_value() -> impl Strategy<Value = Value> {
        let special = [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 1e16, 5e-324];
        let leaf = prop_oneof![
            any::<bool>().prop_map(Value::Bool),
            any::<i64>().prop_map(Value::Int),
            any::<f64>().prop_map(Value::Float),
            prop::sample::select(special.to_vec()).prop_map(Value::Float),
            any::<Vec<char>>().prop_map(|text| String::from_iter(text).into()),
            any::<Vec<u8>>().prop_map(|bytes| Value::Bytes(bytes.into())),
        ];
        leaf.prop_recursive(4, 32, 4, |inner| {
            let items = prop::collection::vec(inner.clone(), 0..4);
            let key = prop::sample::select(vec!["term", "args", "map", "bytes", "float", "", "\"\n"]);
            prop_oneof![
                items.clone().prop_map(Value::list),
                items.prop_map(|arguments| Value::term("-f'", arguments)),
                prop::collection::vec((key, inner), 0..4).prop_map(|it| Value::Map(it.into_iter().collect())),
            ]
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn every_value_comes_back_from_json(value in any_value()) {
            let mut line = String::new();
            write_value(&value, &mut line);
            prop_assert_eq!(read_value(&serde_json::from_str(&line).unwrap()), Ok(value));
        }
    }

    #[test]
    fn what_is_no_value_is_refused() {
        let lines =
            ["null", "{}", "9223372036854775808", r#"{"bytes":"abc"}"#, r#"{"term":1}"#, r#"{"x":1}"#];
        for line in lines {
            assert_eq!(read_value(&serde_json::from_str(line).unwrap()).unwrap_err().cause(), line);
        }
    }
}
