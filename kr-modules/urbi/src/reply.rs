//! Reads the value in a message.

use jazzyk_sdk::{Map, Value};

/// Why a value cannot be read: the end of the sentence "it …".
type Flaw = &'static str;

const MALFORMED: Flaw = "is no URBI value";

pub fn read(text: &[u8], max_nesting: usize) -> Result<Value, Flaw> {
    let mut reader = Reader { rest: text };
    let value = reader.value(max_nesting)?;
    if reader.rest.trim_ascii().is_empty() { Ok(value) } else { Err(MALFORMED) }
}

struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    fn value(&mut self, nesting: usize) -> Result<Value, Flaw> {
        let inner = || nesting.checked_sub(1).ok_or("nests deeper than --max-nesting");
        if self.skip(b"\"") {
            self.string()
        } else if self.skip(b"[") {
            let nesting = inner()?;
            self.items(|reader| reader.value(nesting)).map(Value::list)
        } else if self.skip(b"OBJ [") {
            let nesting = inner()?;
            let fields = self.items(|reader| {
                let name = reader.until(b":")?.trim();
                if reader.skip(b":") { Ok((name, reader.value(nesting)?)) } else { Err(MALFORMED) }
            })?;
            Ok(Value::Map(fields.into_iter().collect()))
        } else if self.skip(b"BIN ") {
            self.binary()
        } else {
            let word = self.until(b",]")?.trim();
            match word {
                "true" | "false" => Ok(Value::Bool(word == "true")),
                "void" | "nil" => Ok(Value::symbol(word)),
                _ => number(word).ok_or(MALFORMED),
            }
        }
    }

    fn items<T>(&mut self, item: impl Fn(&mut Self) -> Result<T, Flaw>) -> Result<Vec<T>, Flaw> {
        let mut items = Vec::new();
        while !self.skip(b"]") {
            if !items.is_empty() && !self.skip(b",") {
                return Err(MALFORMED);
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn string(&mut self) -> Result<Value, Flaw> {
        let mut bytes = Vec::new();
        loop {
            bytes.push(match self.take(1)?[0] {
                b'"' => break,
                b'\\' => self.escape()?,
                byte => byte,
            });
        }
        Ok(String::from_utf8(bytes).map_or_else(|other| Value::Bytes(other.into_bytes().into()), Value::from))
    }

    fn escape(&mut self) -> Result<u8, Flaw> {
        let digits = |digits, radix| u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
        if self.rest.first().is_some_and(u8::is_ascii_digit) {
            return digits(self.take(3)?, 8).ok_or(MALFORMED);
        }
        Ok(match self.take(1)?[0] {
            b'x' => digits(self.take(2)?, 16).ok_or(MALFORMED)?,
            b'a' => 7,
            b'b' => 8,
            b't' => b'\t',
            b'n' => b'\n',
            b'v' => 11,
            b'f' => 12,
            b'r' => b'\r',
            other => other,
        })
    }

    fn binary(&mut self) -> Result<Value, Flaw> {
        let mut words = self.until(b"\n")?.split_whitespace();
        let size = words.next().and_then(|size| size.parse().ok()).ok_or(MALFORMED)?;
        let header = Value::list(words.map(|word| word.parse().map_or_else(|_| word.into(), Value::Int)));
        self.take(1)?;
        let data = Value::Bytes(self.take(size)?.to_vec().into());
        Ok(Value::Map(Map::from_iter([("header", header), ("data", data)])))
    }

    /// Passes over white space and `expected`, if that comes next.
    fn skip(&mut self, expected: &[u8]) -> bool {
        self.rest = self.rest.trim_ascii_start();
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, ends: &[u8]) -> Result<&'a str, Flaw> {
        let length = self.rest.iter().position(|byte| ends.contains(byte)).unwrap_or(self.rest.len());
        str::from_utf8(self.take(length)?).map_err(|_| MALFORMED)
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8], Flaw> {
        self.rest.split_off(..length).ok_or(MALFORMED)
    }
}

fn number(word: &str) -> Option<Value> {
    word.parse().map(Value::Int).or_else(|_| word.parse().map(Value::Float)).ok()
}
