//! A compact encoding for snapshots and inputs. It never changes, since users keep these bytes.
//!
//! Whole numbers are LEB128, signed ones zigzagged first; floats are their bits, little-endian; texts and
//! blocks follow their length. A [`Reader`] refuses damaged bytes, and allocates no more than they hold.
//!
//! ```
//! use jazzyk_sdk::bytes::{Reader, Writer};
//!
//! let mut writer = Writer::default();
//! writer.unsigned(1).text("home").value(&2.5.into());
//! let bytes = writer.finish();
//!
//! let mut reader = Reader::new(&bytes);
//! reader.version(1)?;
//! assert_eq!((reader.text()?, reader.value(100)?), ("home", 2.5.into()));
//! reader.finish()?;
//! # Ok::<(), jazzyk_sdk::Error>(())
//! ```

use crate::{Error, Result, Value};

const FALSE: u8 = 0;
const TRUE: u8 = 1;
const INT: u8 = 2;
const FLOAT: u8 = 3;
const STRING: u8 = 4;
const BYTES: u8 = 5;
const TERM: u8 = 6;
const LIST: u8 = 7;
const MAP: u8 = 8;

#[derive(Clone, Debug, Default)]
pub struct Writer(Vec<u8>);

/// Goes on after the bytes that are there.
impl From<Vec<u8>> for Writer {
    fn from(bytes: Vec<u8>) -> Writer {
        Writer(bytes)
    }
}

impl Writer {
    #[inline]
    pub fn byte(&mut self, byte: u8) -> &mut Writer {
        self.0.push(byte);
        self
    }

    #[inline]
    pub fn unsigned(&mut self, mut number: u64) -> &mut Writer {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.byte(number as u8)
    }

    /// How many items follow, each of a byte or more.
    #[inline]
    pub fn count(&mut self, count: usize) -> &mut Writer {
        self.unsigned(count as u64)
    }

    #[inline]
    pub fn signed(&mut self, number: i64) -> &mut Writer {
        self.unsigned(((number << 1) ^ (number >> 63)) as u64)
    }

    #[inline]
    pub fn float(&mut self, number: f64) -> &mut Writer {
        self.0.extend_from_slice(&number.to_le_bytes());
        self
    }

    #[inline]
    pub fn block(&mut self, bytes: &[u8]) -> &mut Writer {
        self.count(bytes.len()).0.extend_from_slice(bytes);
        self
    }

    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Writer {
        self.block(text.as_bytes())
    }

    pub fn value(&mut self, value: &Value) -> &mut Writer {
        match value {
            Value::Bool(truth) => self.byte(if *truth { TRUE } else { FALSE }),
            Value::Int(number) => self.byte(INT).signed(*number),
            Value::Float(number) => self.byte(FLOAT).float(*number),
            Value::String(text) => self.byte(STRING).text(text),
            Value::Bytes(bytes) => self.byte(BYTES).block(bytes),
            Value::Term(term) => self.byte(TERM).text(&term.name).values(&term.arguments),
            Value::List(items) => self.byte(LIST).values(items),
            Value::Map(map) => map.iter().fold(self.byte(MAP).count(map.len()), |writer, entry| {
                writer.text(&entry.key).value(&entry.value)
            }),
        }
    }

    pub fn values(&mut self, values: &[Value]) -> &mut Writer {
        values.iter().fold(self.count(values.len()), Writer::value)
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn finish(self) -> Vec<u8> {
        self.0
    }
}

#[derive(Clone, Debug)]
pub struct Reader<'a>(&'a [u8]);

/// The error for bytes that read well but make no sense.
#[cold]
pub fn damaged() -> Error {
    Error::new("the saved bytes are damaged")
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Reader<'a> {
        Reader(bytes)
    }

    /// Reads a format's version, written as `unsigned` and counted from 1.
    #[inline]
    pub fn version(&mut self, newest: u64) -> Result<u64> {
        match self.unsigned()? {
            0 => Err(damaged()),
            version if version > newest => Err(Error::new(format!(
                "the saved bytes are of format {version}, and this module reads up to {newest}"
            ))
            .with_fix("use the newer module that wrote them")),
            version => Ok(version),
        }
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        self.0.split_off_first().copied().ok_or_else(damaged)
    }

    #[inline]
    pub fn unsigned(&mut self) -> Result<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 && (shift < 63 || byte < 2) {
                return Ok(number);
            }
        }
        Err(damaged())
    }

    /// At most the bytes that are left, so it is safe to reserve that many items.
    #[inline]
    pub fn count(&mut self) -> Result<usize> {
        usize::try_from(self.unsigned()?).ok().filter(|&count| count <= self.0.len()).ok_or_else(damaged)
    }

    #[inline]
    pub fn signed(&mut self) -> Result<i64> {
        self.unsigned().map(|number| (number >> 1) as i64 ^ -((number & 1) as i64))
    }

    #[inline]
    pub fn float(&mut self) -> Result<f64> {
        let (bits, rest) = self.0.split_first_chunk().ok_or_else(damaged)?;
        self.0 = rest;
        Ok(f64::from_le_bytes(*bits))
    }

    #[inline]
    pub fn block(&mut self) -> Result<&'a [u8]> {
        let size = self.count()?;
        self.0.split_off(..size).ok_or_else(damaged)
    }

    #[inline]
    pub fn text(&mut self) -> Result<&'a str> {
        str::from_utf8(self.block()?).map_err(|_| damaged())
    }

    /// `nesting` is how deep it may nest: [`Host::max_nesting`](crate::Host::max_nesting).
    pub fn value(&mut self, nesting: usize) -> Result<Value> {
        let deeper = || {
            nesting.checked_sub(1).ok_or_else(|| {
                Error::new("a saved value nests past the limit").with_fix("raise it with --max-nesting N")
            })
        };
        Ok(match self.byte()? {
            FALSE => Value::Bool(false),
            TRUE => Value::Bool(true),
            INT => Value::Int(self.signed()?),
            FLOAT => Value::Float(self.float()?),
            STRING => self.text()?.into(),
            BYTES => Value::Bytes(self.block()?.to_vec().into()),
            TERM => {
                let (name, count) = (self.text()?, self.count()?);
                Value::term(name, (0..count).map(|_| self.value(deeper()?)).collect::<Result<Vec<_>>>()?)
            }
            LIST => Value::List((0..self.count()?).map(|_| self.value(deeper()?)).collect::<Result<_>>()?),
            MAP => Value::Map(
                (0..self.count()?)
                    .map(|_| Ok((self.text()?, self.value(deeper()?)?)))
                    .collect::<Result<_>>()?,
            ),
            _ => return Err(damaged()),
        })
    }

    pub fn values(&mut self, nesting: usize) -> Result<Vec<Value>> {
        (0..self.count()?).map(|_| self.value(nesting)).collect()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Fails if bytes are left over.
    #[inline]
    pub fn finish(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(damaged()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Value {
        let map = [("k", Value::Bytes(vec![0, 255].into()))].into_iter().collect();
        let numbers = [i64::MIN, -1, 0, 64, i64::MAX].map(Value::Int);
        Value::term("at", [Value::list(numbers), Value::Map(map), "é".into(), (-0.0).into(), true.into()])
    }

    fn bytes_of(value: &Value) -> Vec<u8> {
        Writer::default().value(value).as_bytes().to_vec()
    }

    #[test]
    fn a_value_comes_back_and_no_cut_of_it_reads() {
        let bytes = bytes_of(&sample());
        assert_eq!(Reader::new(&bytes).value(2).unwrap(), sample());
        assert!(Reader::new(&bytes).value(1).is_err());
        assert!((0..bytes.len()).all(|size| Reader::new(&bytes[..size]).value(2).is_err()));
    }

    #[test]
    fn the_encoding_is_fixed() {
        let value = Value::term("p", [Value::Int(-65), false.into()]);
        assert_eq!(bytes_of(&value), [6, 1, b'p', 2, 2, 0x81, 1, 0]);
    }

    #[test]
    fn numbers_and_counts_that_cannot_be_are_refused() {
        assert!(Reader::new(&[0xff; 11]).unsigned().is_err());
        assert!(Reader::new(&[0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 2]).unsigned().is_err());
        assert!(Reader::new(&[3, 0, 0]).count().is_err());
    }
}
