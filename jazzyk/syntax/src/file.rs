//! Source files: their encodings, lines and columns.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use crate::{Diagnostic, Place};

pub struct File {
    /// As shown to users, and as used to find files beside this one.
    pub path: PathBuf,
    pub text: String,
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("File").field("path", &self.path).finish_non_exhaustive()
    }
}

impl File {
    /// Reads UTF-8, with or without a byte-order mark, or UTF-16 with one. Every line end becomes LF.
    pub fn decode(path: PathBuf, bytes: &[u8]) -> Result<File, Diagnostic> {
        let decoded = match bytes {
            [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
                Err(Undecodable::from_the_start("this file is UTF-32, which Jazzyk does not read"))
            }
            [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
            [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
            [0, 1..=127, ..] | [1..=127, 0, ..] => {
                Err(Undecodable::from_the_start("this file looks like UTF-16 with no byte-order mark"))
            }
            [0xEF, 0xBB, 0xBF, rest @ ..] => utf8(rest),
            _ => utf8(bytes),
        };
        match decoded {
            Ok(text) => Ok(File { path, text: with_lf(text) }),
            Err(Undecodable { before, after, cause }) => {
                let before = with_lf(before);
                let range = before.len()..before.len() + 1;
                let file = File { path, text: before + &with_lf(after) };
                Err(Diagnostic::error(Place::File(Arc::new(file), range), cause)
                    .with_help("save the file as UTF-8"))
            }
        }
    }
}

struct Undecodable {
    before: String,
    /// Enough of the rest to show the line.
    after: String,
    cause: String,
}

impl Undecodable {
    const SHOWN: usize = 400;

    fn from_the_start(cause: &str) -> Self {
        Undecodable { before: String::new(), after: char::REPLACEMENT_CHARACTER.into(), cause: cause.into() }
    }
}

fn utf8(bytes: &[u8]) -> Result<String, Undecodable> {
    str::from_utf8(bytes).map(str::to_owned).map_err(|error| {
        let (before, after) = bytes.split_at(error.valid_up_to());
        Undecodable {
            before: String::from_utf8_lossy(before).into_owned(),
            after: String::from_utf8_lossy(&after[..after.len().min(Undecodable::SHOWN)]).into_owned(),
            cause: format!("the byte 0x{:02X} is not valid UTF-8", after[0]),
        }
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Undecodable> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let mut characters = char::decode_utf16(pairs.iter().map(|&pair| unit(pair)));
    let mut before = String::with_capacity(pairs.len());
    let cause = loop {
        match characters.next() {
            Some(Ok(character)) => before.push(character),
            Some(Err(error)) => break format!("0x{:04X} is not valid UTF-16", error.unpaired_surrogate()),
            None if odd_byte.is_empty() => return Ok(before),
            None => break "this UTF-16 file ends in the middle of a character".to_owned(),
        }
    };
    let mut after = String::from(char::REPLACEMENT_CHARACTER);
    after.extend(characters.take(Undecodable::SHOWN).flatten());
    Err(Undecodable { before, after, cause })
}

fn with_lf(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// Finds lines and columns in logarithmic time, however long a line is.
pub(crate) struct LineIndex {
    line_starts: Vec<usize>,
    /// The number of characters before each block of bytes.
    characters: Vec<usize>,
}

impl LineIndex {
    const BLOCK: usize = 128;

    pub fn new(text: &str) -> Self {
        let mut line_starts = vec![0];
        line_starts.extend(text.match_indices('\n').map(|(at, _)| at + 1));
        let mut characters = vec![0];
        let mut total = 0;
        for block in text.as_bytes().chunks(Self::BLOCK) {
            total += count_characters(block);
            characters.push(total);
        }
        LineIndex { line_starts, characters }
    }

    /// Both count from 1, the column in characters.
    pub fn line_and_column(&self, text: &str, offset: usize) -> (usize, usize) {
        let offset = boundary(text, offset);
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let before = |at: usize| {
            let block = at / Self::BLOCK;
            self.characters[block] + count_characters(&text.as_bytes()[block * Self::BLOCK..at])
        };
        (line, before(offset) - before(self.line_starts[line - 1]) + 1)
    }

    /// The bytes of a line, without its line end.
    pub fn line(&self, text: &str, line: usize) -> Range<usize> {
        self.line_starts[line - 1]..self.line_starts.get(line).map_or(text.len(), |next| next - 1)
    }
}

fn count_characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

/// The start of the character that holds `offset`, or the end of the text.
pub(crate) fn boundary(text: &str, offset: usize) -> usize {
    (0..=offset.min(text.len())).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0)
}
