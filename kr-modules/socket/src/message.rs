//! Checks one line from the world. It builds no values and does not recurse, so percepts that newer
//! ones replace cost little, and a bad line is found whether or not a step would have seen it.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::record::Fault;

const SHAPE: &str = r#"a line looks like {"percepts": [["see", "pole", 3]], "events": [["bump"]]}"#;

/// What one key of a line says.
#[derive(Debug, PartialEq, Eq)]
pub enum Part {
    /// A JSON array of terms, which `wire::read_terms` will accept.
    Percepts(String),
    Events(String),
    End(String),
    Unknown(String),
}

pub fn parse(line: &[u8], max_nesting: usize) -> Result<Vec<Part>, Fault> {
    let not_json = |cause: &str| {
        let deed = format!("sent a line that is not JSON ({cause}): {}", excerpt(line));
        Fault::new(deed, "write one JSON object a line, in UTF-8, and anything else to standard error")
    };
    let text = std::str::from_utf8(line).map_err(|_| not_json("it is not UTF-8"))?;
    let Members(members) =
        serde_json::from_str(text).map_err(|_| match serde_json::from_str::<&RawValue>(text) {
            Ok(_) if !text.trim_start().starts_with('{') => {
                misshapen("a line that is not a JSON object", text)
            }
            Ok(_) => not_json("a key is not Unicode"),
            Err(error) => not_json(&error.to_string().replace("line 1 column", "column")),
        })?;
    let parts = members.into_iter().map(|(key, value)| match (key.as_str(), value.get()) {
        ("percepts", json) => terms(&key, json, max_nesting).map(Part::Percepts),
        ("events", json) => terms(&key, json, max_nesting).map(Part::Events),
        ("end", json) => serde_json::from_str(json).map(Part::End).map_err(|_| {
            Fault::new(
                format!("sent an `end` that is not a string: {}", excerpt(json.as_bytes())),
                r#"send {"end": "why"}"#,
            )
        }),
        _ => Ok(Part::Unknown(key)),
    });
    parts.collect()
}

/// The start of the world's text, made safe for a terminal.
pub fn excerpt(bytes: &[u8]) -> String {
    const MOST: usize = 100;
    let mut shown = String::new();
    for character in String::from_utf8_lossy(&bytes[..bytes.len().min(MOST)]).trim().chars() {
        if character.is_control() { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    if bytes.len() > MOST { shown + "…" } else { shown }
}

fn misshapen(what: &str, json: &str) -> Fault {
    Fault::new(format!("sent {what}: {}", excerpt(json.as_bytes())), SHAPE)
}

/// Gives `json` back if it is an array of terms.
pub fn terms(key: &str, json: &str, max_nesting: usize) -> Result<String, Fault> {
    let terms: Vec<&RawValue> =
        serde_json::from_str(json).map_err(|_| misshapen(&format!("`{key}` that are not an array"), json))?;
    for term in terms.into_iter().map(RawValue::get) {
        if !term.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('"')) {
            return Err(misshapen(
                &format!("a term in `{key}` that is not an array that starts with its name"),
                term,
            ));
        }
        check_contents(term, max_nesting)?;
    }
    Ok(json.to_owned())
}

/// Finds what well-formed JSON can hold and a value cannot.
fn check_contents(json: &str, max_nesting: usize) -> Result<(), Fault> {
    let bytes = json.as_bytes();
    let (mut at, mut depth) = (0, 0);
    while let Some(&first) = bytes.get(at) {
        let start = at;
        at += 1;
        match first {
            b'[' | b'{' if depth == max_nesting => {
                let deed = format!("sent a term that nests more than {max_nesting} deep");
                return Err(Fault::new(deed, "raise the limit with --max-nesting"));
            }
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            b'"' => {
                while bytes[at] != b'"' {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                at += 1;
                let string = &json[start..at];
                if string.contains('\\') && serde_json::from_str::<String>(string).is_err() {
                    let deed = format!("sent a string that is not Unicode: {}", excerpt(string.as_bytes()));
                    return Err(Fault::new(deed, "send both halves of a surrogate pair"));
                }
            }
            b'0'..=b'9' => {
                at += bytes[at..]
                    .iter()
                    .take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-'))
                    .count();
                let number = &json[start..at];
                let may_overflow = number.len() > f64::MAX_10_EXP as usize || number.contains(['e', 'E']);
                if may_overflow && serde_json::from_str::<f64>(number).is_err() {
                    let deed = format!("sent a number too large for a float: {}", excerpt(number.as_bytes()));
                    return Err(Fault::new(deed, "send it as a string"));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// An object's members in order, repeated keys included.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn bad_lines_are_told_apart() {
        for (line, deed) in [
            ("hello\x1b", "not JSON (expected value at column 1): hello\\u{1b}"),
            ("{} {}", "not JSON"),
            (r#"{"percepts": [["a", NaN]]}"#, "not JSON"),
            ("[1]", "not a JSON object"),
            (r#"{"events": {}}"#, "`events` that are not an array"),
            (r#"{"percepts": ["see", 3]}"#, "starts with its name: \"see\""),
            (r#"{"percepts": [[]]}"#, "starts with its name"),
            (r#"{"end": true}"#, "not a string"),
            (r#"{"events": [["a", -1e999]]}"#, "too large"),
            (r#"{"events": [["a", "\ud800"]]}"#, "not Unicode"),
            (r#"{"events": [["a", [{"b": []}]]]}"#, "more than 3 deep"),
        ] {
            let fault = parse(line.as_bytes(), 3).unwrap_err();
            assert!(fault.deed.contains(deed), "{line}: {fault:?}");
        }
        assert!(parse(br#"{"events": [["a\"[[[", [{"b": "\\"}]]]}"#, 3).is_ok());
    }

    #[test]
    fn any_depth_is_refused_without_recursion() {
        let line = format!(r#"{{"events": [["a", {}{}]]}}"#, "[".repeat(1 << 20), "]".repeat(1 << 20));
        assert!(parse(line.as_bytes(), 1000).unwrap_err().deed.contains("deep"));
    }

    proptest! {
        #![proptest_config(Config {
            cases: 5000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn it_accepts_just_the_terms_that_can_be_read(
            arguments in r#"(,(\[|\{"k":)?(-?[0-9](\.5)?(e-?[34]0[89])?|null|"(é|\\"|\\\\|\\ud83d|\\ude00|\]){0,3}")[\]}]?){0,3}"#
        ) {
            let terms = format!(r#"[["a"{arguments}]]"#);
            let is_accepted = parse(format!(r#"{{"events":{terms}}}"#).as_bytes(), 10).is_ok();
            prop_assert_eq!(is_accepted, crate::wire::read_terms(&terms).is_ok());
        }
    }
}
