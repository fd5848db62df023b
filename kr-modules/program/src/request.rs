//! A line to a program.

use std::fmt::{Display, Write};

use jazzyk_sdk::{Call, Value};

use crate::values::{write_map, write_string};

#[derive(Clone)]
pub struct Request {
    pub name: &'static str,
    line: String,
}

impl Request {
    pub fn new(name: &'static str) -> Request {
        let mut line = String::with_capacity(256);
        line.extend([r#"{"call":""#, name, "\""]);
        Request { name, line }
    }

    /// A call in a run, with the time and chance.
    pub fn in_run(name: &'static str, call: &mut Call<'_>) -> Request {
        // Every JSON reader keeps 53 bits.
        Request::new(name).at_time(call).with("chance", call.chance() >> 11)
    }

    pub fn at_time(self, call: &Call<'_>) -> Request {
        self.with("now", Value::Float(call.host().now()))
    }

    /// `json` is shown as JSON.
    pub fn with(mut self, key: &str, json: impl Display) -> Request {
        let _ = write!(self.line, ",\"{key}\":{json}");
        self
    }

    pub fn with_text(self, key: &str, text: &str) -> Request {
        let mut request = self.with(key, "");
        write_string(text, &mut request.line);
        request
    }

    pub fn with_values<'a>(
        self,
        key: &str,
        values: impl IntoIterator<Item = (&'a str, &'a Value)>,
    ) -> Request {
        let mut request = self.with(key, "");
        write_map(values, &mut request.line);
        request
    }

    pub fn into_line(self) -> Vec<u8> {
        (self.line + "}\n").into_bytes()
    }
}
