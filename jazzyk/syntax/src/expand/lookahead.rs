//! Finds the ends of comments, quoted text and quoted arguments in the waiting input.
//! Every end is an index just past the closing delimiter.

use super::delimiters::Delimiters;
use super::input::Ahead;
use super::{continues_word, is_space};
use crate::formula::{Brackets, Bytes};
use crate::origin::Kind;

pub(super) struct Lookahead<'a> {
    pub text: Ahead<'a>,
    pub delimiters: &'a Delimiters,
}

/// A comment that starts but never ends.
pub(super) struct Unclosed;

impl Lookahead<'_> {
    pub fn run_end(&self, from: usize, belongs: impl Fn(u8) -> bool) -> usize {
        (from..).find(|&index| !self.text.at(index).is_some_and(&belongs)).unwrap_or(from)
    }

    fn opens(&self, index: usize, opener: &[u8]) -> bool {
        !opener.is_empty() && self.text.has(index, opener)
    }

    pub fn opens_quote(&self, index: usize) -> bool {
        self.opens(index, &self.delimiters.quotes.open)
    }

    fn ends_argument(&self, index: usize) -> bool {
        matches!(self.text.at(self.run_end(index, is_space)), Some(b',' | b')'))
    }

    pub fn comment_end(&self, start: usize) -> Option<Result<usize, Unclosed>> {
        let (open, close): (&[u8], &[u8]) = match &self.delimiters.comments {
            Some(pair) => (&pair.open, &pair.close),
            None if self.text.has(start, b"//") => (b"//", b"\n"),
            None => (b"/*", b"*/"),
        };
        if !self.opens(start, open) {
            return None;
        }
        let mut index = start + open.len();
        while self.text.at(index).is_some() {
            if self.text.has(index, close) {
                return Some(Ok(index + close.len()));
            }
            index += 1;
        }
        Some(if close == b"\n" { Ok(index) } else { Err(Unclosed) })
    }

    pub fn formula_end(&self, start: usize) -> Option<usize> {
        let brackets = Brackets::opening_at(&self.text, start)?;
        // The opener by itself, as in `define(`OPEN', `[{')`, but not the character in `[{')' == c }]`.
        let (inside, close) = (start + brackets.opener().len(), &self.delimiters.quotes.close);
        let after = inside + close.len();
        if self.opens(inside, close) && self.ends_argument(after) && !self.opens(after + 1, close) {
            return None;
        }
        self.text.attempt(start, || brackets.end(&self.text, start, |_, _| {}))
    }

    /// The end of the quoted text that opens at `start`.
    pub fn quote_end(&self, start: usize) -> Option<usize> {
        let quotes = &self.delimiters.quotes;
        let (&open, &close) = (quotes.open.first()?, quotes.close.first()?);
        let is_inert = |index| self.text.kind(index).is_some_and(Kind::is_inert);
        let all_count = is_inert(start);
        let mut index = start + quotes.open.len();
        let mut depth = 1usize;
        let mut previous = 0;
        loop {
            let byte = self.text.at(index)?;
            let skipped = match byte {
                b'[' => self.formula_end(index),
                b'\'' if matches!(previous, b'(' | b',') => self.short_argument_end(index),
                _ => None,
            };
            let counts = (byte == close || byte == open) && (all_count || !is_inert(index));
            index = if let Some(end) = skipped {
                end
            } else if counts && self.text.has(index, &quotes.close) {
                depth -= 1;
                if depth == 0 {
                    return Some(index + quotes.close.len());
                }
                index + quotes.close.len()
            } else if counts && self.text.has(index, &quotes.open) {
                depth += 1;
                index + quotes.open.len()
            } else {
                index + 1
            };
            if !is_space(byte) {
                previous = byte;
            }
        }
    }

    /// `'X'` or `'$1'` as an argument inside quoted text, where it would otherwise end that text.
    fn short_argument_end(&self, start: usize) -> Option<usize> {
        let close = self.run_end(start + 1, |byte| continues_word(byte) || byte == b'$');
        (close > start + 1 && self.text.at(close) == Some(b'\'') && self.ends_argument(close + 1))
            .then_some(close + 1)
    }

    /// Quoted text that is a whole argument: the only kind that a call inside a formula has.
    pub fn whole_quoted_argument_end(&self) -> Option<usize> {
        self.text.attempt(0, || {
            // A backtick string of the module's own, whatever apostrophes come after it.
            let next = self.run_end(1, |byte| !matches!(byte, b'`' | b'\''));
            let is_backtick_string = self.text.at(0) == Some(b'`')
                && self.text.at(next) == Some(b'`')
                && self.ends_argument(next + 1)
                && self.text.at(next + 2) != Some(b'\'');
            self.quote_end(0).filter(|&end| !is_backtick_string && self.ends_argument(end))
        })
    }

    /// An argument written `'X'`. It may hold calls with such arguments of their own, and words like `it's`.
    pub fn apostrophe_argument_end(&self) -> Option<usize> {
        self.text.attempt(0, || {
            let in_word = |index| self.text.at(index).is_some_and(continues_word);
            let mut index = 1;
            let mut open_parentheses = 0usize;
            loop {
                index = match self.text.at(index)? {
                    b'\'' if open_parentheses == 0 && self.ends_argument(index + 1) => {
                        return Some(index + 1);
                    }
                    b'\'' if open_parentheses > 0 || (in_word(index - 1) && in_word(index + 1)) => index + 1,
                    b'\'' if !self.text.kind(index).is_some_and(Kind::is_inert) => return None,
                    b'(' if open_parentheses > 0 || in_word(index - 1) => {
                        open_parentheses += 1;
                        index + 1
                    }
                    b')' => {
                        open_parentheses = open_parentheses.saturating_sub(1);
                        index + 1
                    }
                    _ => self.formula_or_quote_end(index).unwrap_or(index + 1),
                };
            }
        })
    }

    fn formula_or_quote_end(&self, index: usize) -> Option<usize> {
        self.formula_end(index).or_else(|| {
            self.opens_quote(index).then(|| self.text.attempt(index, || self.quote_end(index))).flatten()
        })
    }

    /// An argument written `{ ... }`, and where it has quote characters that pair with no other.
    pub fn block_argument_end(&self, in_formula: bool) -> Option<(usize, Vec<usize>)> {
        self.text.attempt(0, || {
            let mut lone_quotes = Vec::new();
            let mut index = 1;
            let mut depth = 1usize;
            while depth > 0 {
                let byte = self.text.at(index)?;
                let comment = if in_formula { None } else { self.comment_end(index) };
                let plain_end = match (comment, byte) {
                    (Some(end), _) => end.ok()?,
                    (_, b'"') => self.text.string_end(index).unwrap_or(index + 1),
                    _ => {
                        if !in_formula && let Some(end) = self.formula_or_quote_end(index) {
                            index = end;
                            continue;
                        }
                        depth = depth + usize::from(byte == b'{') - usize::from(byte == b'}');
                        index + 1
                    }
                };
                lone_quotes.extend(self.quote_characters(index, plain_end));
                index = plain_end;
            }
            Some((index, lone_quotes))
        })
    }

    pub fn quote_characters(&self, start: usize, end: usize) -> impl Iterator<Item = usize> {
        (start..end).filter(|&index| matches!(self.text.at(index), Some(b'`' | b'\'')))
    }
}
