//! Where a node of a tree came from.
//!
//! Rhai's line and column do not say which text they are in, and a function may fail long after its
//! formula ran. So all texts of a module are numbered end to end, and a rewritten node's `Position`
//! holds such a number, a *site*, in place of a line and a column.

use std::ops::Range;

use jazzyk_sdk::{Error, Origin};
use rhai::Position;

#[derive(Default)]
pub struct Sources(Vec<Source>);

struct Source {
    start: usize,
    origin: Origin,
    text: Box<str>,
}

impl Sources {
    /// Returns the site of the text's first byte.
    pub fn add(&mut self, text: &str, origin: Origin) -> usize {
        let start = self.0.last().map_or(0, |last| last.start + last.text.len() + 1);
        self.0.push(Source { start, origin, text: text.into() });
        start
    }

    /// The text that starts at this site.
    pub fn text(&self, start: usize) -> &str {
        &self.0[self.0.partition_point(|source| source.start < start)].text
    }

    pub fn locate(&self, error: Error, site: Position) -> Error {
        let Some(line) = site.line() else { return error };
        let site = (line - 1) << 16 | site.position().unwrap_or(0);
        let source = &self.0[self.0.partition_point(|source| source.start <= site) - 1];
        error.at(token(&source.text, site - source.start)).within(source.origin)
    }
}

/// Turns the positions that Rhai's parser gives into offsets and sites.
pub struct Layout<'a> {
    pub text: &'a str,
    start: usize,
    /// For each line, how many characters precede it.
    lines: Vec<usize>,
    /// Where each character starts; empty for ASCII.
    characters: Vec<usize>,
}

impl<'a> Layout<'a> {
    pub fn new(text: &'a str, start: usize) -> Layout<'a> {
        let breaks = text.chars().enumerate().filter(|&(_, character)| character == '\n');
        let lines = std::iter::once(0).chain(breaks.map(|(index, _)| index + 1)).collect();
        let characters =
            if text.is_ascii() { Vec::new() } else { text.char_indices().map(|at| at.0).collect() };
        Layout { text, start, lines, characters }
    }

    pub fn offset(&self, position: Position) -> usize {
        let line = self.lines.get(position.line().unwrap_or(1) - 1).copied().unwrap_or(self.text.len());
        let index = line + position.position().unwrap_or(1) - 1;
        if self.characters.is_empty() {
            index.min(self.text.len())
        } else {
            self.characters.get(index).copied().unwrap_or(self.text.len())
        }
    }

    pub fn range(&self, position: Position) -> Range<usize> {
        token(self.text, self.offset(position))
    }

    pub fn site(&self, position: Position) -> Position {
        let site = self.start + self.offset(position);
        match u16::try_from((site >> 16) + 1) {
            Ok(line) if !position.is_none() => Position::new(line, site as u16),
            _ => Position::NONE,
        }
    }
}

/// The word, string or operator that starts at `start`. At the end of the text, its last character.
fn token(text: &str, start: usize) -> Range<usize> {
    let trimmed = text.trim_end();
    let Some(first) = trimmed.get(start..).and_then(|rest| rest.chars().next()) else {
        return trimmed.char_indices().next_back().map_or(0, |last| last.0)..trimmed.len();
    };
    let rest = &trimmed[start..];
    let run = |belongs: fn(char) -> bool| rest.find(|character| !belongs(character)).unwrap_or(rest.len());
    let length = match first {
        '"' | '\'' | '`' => rest[1..].find([first, '\n']).map_or(1, |end| end + 2),
        _ => run(|c| c.is_alphanumeric() || c == '_').max(run(|c| "+-*/%=<>!&|^?.".contains(c))),
    };
    start..start + length.max(first.len_utf8())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_leads_back_to_the_bytes_of_its_token() {
        let mut sources = Sources::default();
        sources.add(&" ".repeat(70_000), Origin::HERE);
        let text = "\"é\";\n \"ü\" <= größe";
        let layout = Layout::new(text, sources.add(text, Origin::HERE));
        for (column, expected) in [(2, "\"ü\""), (6, "<="), (9, "größe"), (99, "e")] {
            let error = sources.locate(Error::new("?"), layout.site(Position::new(2, column)));
            assert_eq!(&text[error.range().unwrap()], expected);
        }
    }
}
