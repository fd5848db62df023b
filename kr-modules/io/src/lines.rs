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

pub struct Unread {
    /// Once it has been looked at.
    oldest: Option<Line>,
    /// Whole lines, each with its `\n`.
    later: VecDeque<u8>,
    given_up: bool,
}

pub fn unread() -> MutexGuard<'static, Unread> {
    static UNREAD: Mutex<Unread> =
        Mutex::new(Unread { oldest: None, later: VecDeque::new(), given_up: false });
    UNREAD.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Unread {
    /// How many more bytes to read ahead.
    pub fn room(&self) -> usize {
        READ_AHEAD.saturating_sub(self.later.len())
    }

    pub fn begin_step(&mut self, lines: &[u8]) {
        if self.given_up {
            self.drop_oldest();
        }
        self.later.extend(lines);
    }

    pub fn oldest(&mut self) -> Option<&Line> {
        if self.oldest.is_none() {
            let end = self.later.iter().position(|&byte| byte == b'\n')?;
            let bytes: Vec<u8> = self.later.drain(..end).collect();
            self.later.pop_front();
            self.oldest = Some(if bytes == TOO_LONG {
                Line::TooLong
            } else {
                let text = String::from_utf8_lossy(&bytes);
                Line::Text { is_mended: matches!(text, Cow::Owned(_)), value: text.into_owned().into() }
            });
        }
        self.oldest.as_ref()
    }

    /// Drops what [`Unread::oldest`] last gave.
    pub fn drop_oldest(&mut self) {
        self.oldest = None;
        self.given_up = false;
    }

    /// Drops it when the next step begins, so that `--keep-going` gets past a bad line.
    pub fn give_up_on_oldest(&mut self) {
        self.given_up = true;
    }
}
