//! The one stored format, of a snapshot and of a step's input. An empty input changes nothing.

use jazzyk_sdk::Result;
use jazzyk_sdk::bytes::{Reader, Writer, damaged};

const FORMAT: u64 = 1;

#[derive(Debug, PartialEq, Eq)]
pub struct Stored<'a> {
    pub on_terminal: bool,
    /// Whole lines, each with its `\n`: all that are unread, or those that are new in this step.
    pub lines: &'a [u8],
}

impl Stored<'_> {
    pub fn write(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        writer.unsigned(FORMAT).byte(self.on_terminal.into()).block(self.lines);
        writer.finish()
    }

    pub fn read(bytes: &[u8]) -> Result<Stored<'_>> {
        let mut reader = Reader::new(bytes);
        reader.version(FORMAT)?;
        let (on_terminal @ (0 | 1), lines @ ([] | [.., b'\n'])) = (reader.byte()?, reader.block()?) else {
            return Err(damaged());
        };
        reader.finish()?;
        Ok(Stored { on_terminal: on_terminal == 1, lines })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_is_fixed_and_damage_is_refused() {
        let (stored, bytes) = (Stored { on_terminal: true, lines: b"a\n" }, b"\x01\x01\x02a\n");
        assert_eq!(stored.write(), bytes);
        assert_eq!(Stored::read(bytes).unwrap(), stored);
        assert!((0..bytes.len()).all(|size| Stored::read(&bytes[..size]).is_err()));
        for damaged in [&b"\x02\x01\x02a\n"[..], b"\x01\x02\x02a\n", b"\x01\x01\x02ab", b"\x01\x01\0\n"] {
            assert!(Stored::read(damaged).is_err(), "{damaged:?}");
        }
    }
}
