//! A line from a program.

use std::ops::Range;

use jazzyk_sdk::{Call, Error, Origin, Result, Stream};
use serde_json::{Deserializer, Map, Value as Json};

use crate::values::brief;

pub struct Reply {
    fields: Map<String, Json>,
    /// The call was given up, so what the program said does not count.
    is_interrupted: bool,
}

/// One of a reply's parts is not what the protocol has there.
pub fn misshapen(module: &str, what: &str, expected: &str, found: &Json) -> Error {
    Error::new(format!("the module `{module}` gave {} as {what}, which must be {expected}", brief(found)))
}

/// JSON of any depth up to what values of `max_nesting` need, with every integer exact. An error completes
/// "a line that".
pub fn parse_json(text: &[u8], max_nesting: usize) -> Result<Json, String> {
    let (mut depth, mut index) = (0_usize, 0);
    while let Some(&byte) = text.get(index) {
        let start = index;
        index += 1;
        match byte {
            b'"' => {
                while text.get(index).is_some_and(|&byte| byte != b'"') {
                    index += 1 + usize::from(text[index] == b'\\');
                }
                index += 1;
            }
            b'[' | b'{' if depth > max_nesting.saturating_mul(2).saturating_add(8) => {
                return Err(format!("nests more than {max_nesting} levels deep (--max-nesting)"));
            }
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'-' | b'0'..=b'9' => {
                index += text[index..].iter().take_while(|byte| b"0123456789.eE+-".contains(byte)).count();
                // The parser would round it to a float.
                let number = std::str::from_utf8(&text[start..index]).unwrap_or_default();
                let is_long = number.len() > 18 && number[1..].bytes().all(|byte| byte.is_ascii_digit());
                if is_long && number.parse::<i64>().is_err() && number.parse::<u64>().is_err() {
                    return Err("holds an integer past 64 bits".to_owned());
                }
            }
            _ => {}
        }
    }
    let mut parser = Deserializer::from_slice(text);
    parser.disable_recursion_limit();
    let mut values = parser.into_iter();
    match (values.next(), values.next()) {
        (Some(Ok(json)), None) => Ok(json),
        _ => Err("is not JSON".to_owned()),
    }
}

/// The bytes from `start` to `end`, where an object has them.
pub fn range(json: &Json) -> Option<Range<usize>> {
    let offset = |key| json.get(key)?.as_u64().map(|offset| offset as usize);
    let start = offset("start")?;
    Some(start..offset("end").unwrap_or(start))
}

impl Reply {
    pub fn parse(line: &[u8], max_nesting: usize) -> Result<Reply, String> {
        match parse_json(line, max_nesting)? {
            Json::Object(fields) => Ok(Reply { fields, is_interrupted: false }),
            _ => Err("is not a JSON object".to_owned()),
        }
    }

    pub fn interrupted() -> Reply {
        Reply { fields: Map::new(), is_interrupted: true }
    }

    /// A null counts as left out.
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.fields.get(key).filter(|json| !json.is_null())
    }

    /// One thing, or an array of them.
    pub fn all(&self, key: &str) -> &[Json] {
        match self.get(key) {
            Some(Json::Array(items)) => items,
            Some(one) => std::slice::from_ref(one),
            None => &[],
        }
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key) == Some(&Json::Bool(true))
    }

    pub fn wakes(&self) -> bool {
        self.is_true("wake")
    }

    /// Such a line may come at any time, and is no reply.
    pub fn only_wakes(&self) -> bool {
        self.wakes() && self.fields.len() == 1
    }

    /// Does what any reply may ask of the host. `origin` finds the text that has a number.
    pub fn heed(
        self,
        module: &str,
        origin: impl Fn(usize) -> Option<Origin>,
        call: &mut Call<'_>,
    ) -> Result<Reply> {
        if self.is_interrupted {
            return Err(Error::interrupted());
        }
        for (key, stream) in [("print", Stream::Output), ("log", Stream::Error)] {
            for line in self.all(key) {
                let line =
                    line.as_str().ok_or_else(|| misshapen(module, "a line to print", "a string", line))?;
                call.host().print(stream, line);
            }
        }
        if let Some(why) = self.get("end") {
            call.end_run(why.as_str().ok_or_else(|| misshapen(module, "`end`", "a string", why))?);
        }
        let message = |json: &Json| {
            let Some(cause) = json.get("cause").unwrap_or(json).as_str().filter(|cause| !cause.is_empty())
            else {
                return misshapen(module, "a message", "some text, or an object with a `cause`", json);
            };
            let within = json["origin"].as_u64().and_then(|number| origin(number as usize));
            let mut error = Error::new(cause).within(within.unwrap_or(Origin::HERE));
            if let Some(range) = range(json) {
                error = error.at(range);
            }
            match json["fix"].as_str() {
                Some(fix) => error.with_fix(fix),
                None => error,
            }
        };
        self.all("trace").iter().for_each(|json| call.trace(message(json)));
        self.all("warning").iter().for_each(|json| call.warn(message(json)));
        let Some((last, others)) = self.all("error").split_last() else { return Ok(self) };
        others.iter().for_each(|json| call.error(message(json)));
        Err(message(last))
    }
}
