//! A step's input as the host sees it, and may record it: the format's version, then lines of a letter
//! and some JSON. A step with nothing new gets no bytes at all.

use jazzyk_sdk::bytes::{Reader, damaged};
use jazzyk_sdk::{Error, Result};

pub const FORMAT: u8 = 1;

/// Something that the world did wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Follows "the world at ADDRESS".
    pub deed: String,
    pub fix: String,
}

impl Fault {
    pub fn new(deed: impl Into<String>, fix: impl Into<String>) -> Fault {
        Fault { deed: deed.into(), fix: fix.into() }
    }

    pub fn explain(&self, address: &str) -> Error {
        Error::new(format!("the world at `{address}` {}", self.deed)).with_fix(&self.fix)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Record<'a> {
    /// A JSON array of terms.
    Percepts(&'a str),
    Events(&'a str),
    /// The world waits for `done`.
    Turn,
    End(String),
    /// An error that ends the step.
    BadLine(Fault),
    /// An error that ends the run.
    Lost(Fault),
    /// With `reconnect`: a world has spoken.
    Connected,
    /// With `reconnect`, in place of `Lost`.
    Away(Fault),
}

impl<'a> Record<'a> {
    pub fn write(&self, block: &mut String) {
        let json = |fault: &Fault| serde_json::json!([fault.deed, fault.fix]).to_string();
        match self {
            Record::Percepts(terms) => block.extend(["P", terms]),
            Record::Events(terms) => block.extend(["E", terms]),
            Record::Turn => block.push('T'),
            Record::End(why) => block.extend(["Z", &serde_json::json!(why).to_string()]),
            Record::BadLine(fault) => block.extend(["B", &json(fault)]),
            Record::Lost(fault) => block.extend(["L", &json(fault)]),
            Record::Connected => block.push('C'),
            Record::Away(fault) => block.extend(["A", &json(fault)]),
        }
        block.push('\n');
    }

    pub fn read_all(block: &'a [u8]) -> Result<Vec<Record<'a>>> {
        let Some((_, lines)) = block.split_first() else { return Ok(Vec::new()) };
        Reader::new(&block[..1]).version(FORMAT.into())?;
        let lines = str::from_utf8(lines).map_err(|_| damaged())?.split_inclusive('\n');
        lines.map(|line| line.strip_suffix('\n').and_then(Record::read).ok_or_else(damaged)).collect()
    }

    fn read(line: &'a str) -> Option<Record<'a>> {
        let fault = |json| serde_json::from_str(json).ok().map(|(deed, fix)| Fault { deed, fix });
        Some(match line.split_at_checked(1)? {
            ("P", terms) => Record::Percepts(terms),
            ("E", terms) => Record::Events(terms),
            ("T", "") => Record::Turn,
            ("Z", json) => Record::End(serde_json::from_str(json).ok()?),
            ("B", json) => Record::BadLine(fault(json)?),
            ("L", json) => Record::Lost(fault(json)?),
            ("C", "") => Record::Connected,
            ("A", json) => Record::Away(fault(json)?),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_is_fixed() {
        let block = "\x01P[[\"a\"]]\nE[]\nT\nZ\"won\"\nB[\"b\",\"\"]\nL[\"l\",\"f\"]\nC\nA[\"a\",\"\"]\n";
        let records = [
            Record::Percepts("[[\"a\"]]"),
            Record::Events("[]"),
            Record::Turn,
            Record::End("won".into()),
            Record::BadLine(Fault::new("b", "")),
            Record::Lost(Fault::new("l", "f")),
            Record::Connected,
            Record::Away(Fault::new("a", "")),
        ];
        assert_eq!(Record::read_all(block.as_bytes()).unwrap(), records);
        let mut written = char::from(FORMAT).to_string();
        records.iter().for_each(|record| record.write(&mut written));
        assert_eq!(written, block);
    }

    #[test]
    fn damage_and_newer_formats_are_refused() {
        for block in [&b"\0T\n"[..], b"\x01T", b"\x01Q\n", b"\x01Z3\n", b"\x01P\xff\n", b"\x01\n"] {
            assert_eq!(Record::read_all(block), Err(damaged()), "{block:?}");
        }
        assert!(Record::read_all(b"\x02T\n").unwrap_err().cause().contains("format 2"));
    }
}
