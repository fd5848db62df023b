//! The unread lines that a step can see. A process has one standard input, so all instances share them.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jazzyk_sdk::Value;

use crate::splitter::TOO_LONG;

/// Input is read until this many bytes wait.
const READ_AHEAD: usize = 256 << 10;

pub enum Line {
    Text { value: Value, is_mended: bool },
    TooLong,
}

#[derive(Default)]
pub struct Unread {
    /// Whole lines, each with its `\n`.
    bytes: VecDeque<u8>,
    /// The first of them and its size there, once it has been looked at.
    oldest: Option<(Line, usize)>,
    given_up: bool,
}

/// A debugger has a replay beside the live run, with lines of its own.
pub fn unread(in_replay: bool) -> MutexGuard<'static, Unread> {
    static UNREAD: [Mutex<Unread>; 2] =
        [const { Mutex::new(Unread { bytes: VecDeque::new(), oldest: None, given_up: false }) }; 2];
    UNREAD[usize::from(in_replay)].lock().unwrap_or_else(PoisonError::into_inner)
}

impl Line {
    pub fn new(bytes: &[u8]) -> Line {
        if bytes == TOO_LONG {
            return Line::TooLong;
        }
        let text = String::from_utf8_lossy(bytes);
        Line::Text { is_mended: matches!(text, Cow::Owned(_)), value: text.into_owned().into() }
    }
}

impl Unread {
    /// How many more bytes to read ahead.
    pub fn room(&self) -> usize {
        READ_AHEAD.saturating_sub(self.bytes.len() - self.oldest_size())
    }

    pub fn begin_step(&mut self, lines: &[u8]) {
        if self.given_up {
            self.drop_oldest();
        }
        self.bytes.extend(lines);
    }

    pub fn oldest(&mut self) -> Option<&Line> {
        if self.oldest.is_none() {
            let end = self.bytes.iter().position(|&byte| byte == b'\n')?;
            let line = match self.bytes.as_slices().0.get(..end) {
                Some(bytes) => Line::new(bytes),
                None => Line::new(&self.bytes.range(..end).copied().collect::<Vec<u8>>()),
            };
            self.oldest = Some((line, end + 1));
        }
        self.oldest.as_ref().map(|(line, _)| line)
    }

    /// Drops what [`Unread::oldest`] last gave.
    pub fn drop_oldest(&mut self) {
        self.bytes.drain(..self.oldest_size());
        self.oldest = None;
        self.given_up = false;
    }

    /// Drops it when the next step begins, so that `--keep-going` gets past a bad line.
    pub fn give_up_on_oldest(&mut self) {
        self.given_up = true;
    }

    /// The lines that the next step starts with.
    pub fn remaining(&mut self) -> &[u8] {
        let start = if self.given_up { self.oldest_size() } else { 0 };
        &self.bytes.make_contiguous()[start..]
    }

    pub fn replace(&mut self, lines: &[u8]) {
        *self = Unread { bytes: lines.to_vec().into(), ..Unread::default() };
    }

    fn oldest_size(&self) -> usize {
        self.oldest.as_ref().map_or(0, |&(_, size)| size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_look_leaves_the_lines_as_they_were() {
        let mut unread = Unread::default();
        unread.begin_step(b"caf\xe9\n\r\nb\n");
        assert!(matches!(unread.oldest(), Some(Line::Text { is_mended: true, .. })));
        assert_eq!(unread.remaining(), b"caf\xe9\n\r\nb\n");
        unread.drop_oldest();
        assert!(matches!(unread.oldest(), Some(Line::TooLong)));
        unread.give_up_on_oldest();
        assert_eq!(unread.remaining(), b"b\n");
    }
}
