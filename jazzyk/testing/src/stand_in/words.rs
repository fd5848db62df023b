//! Reads a formula of any language as words: values, names, signs, and brackets around more words.

use std::ops::Range;

use jazzyk_sdk::{Error, Result, Text, Value};

use super::phrase::{Phrase, Word};

/// Says what a name is if it is a variable. It is told whether the name starts its phrase.
pub type Resolver<'r> = dyn FnMut(&str, Range<usize>, bool) -> Result<Option<Word>> + 'r;

/// What stands between two `;`.
pub struct Part {
    pub phrase: Phrase,
    pub range: Range<usize>,
    /// Where its first `=` is.
    pub equals: Option<usize>,
}

pub struct Parsed {
    pub parts: Vec<Part>,
    /// Where each `_` is.
    pub blanks: Vec<usize>,
}

pub fn parse(text: &str, max_nesting: usize, resolve: &mut Resolver<'_>) -> Result<Parsed> {
    let mut parser =
        Parser { text, at: 0, depth: 0, max_nesting, is_first: true, blanks: Vec::new(), resolve };
    let mut parts = Vec::new();
    while parser.peek().is_some() {
        let (start, mut words, mut equals) = (parser.at, Vec::new(), None);
        let mut end = start;
        while parser.peek().is_some() && !parser.eat(";") {
            parser.is_first = words.is_empty() || (words.len() == 2 && equals.is_some());
            let (at, word) = (parser.at, parser.word()?);
            equals = equals.or(word.is_sign("=").then_some(at));
            words.push(word);
            end = parser.at;
        }
        words.pop_if(|last| last.is_sign(","));
        if !words.is_empty() {
            parts.push(Part { phrase: Phrase::new(words), range: start..end, equals });
        }
    }
    if parts.is_empty() {
        parts.push(Part { phrase: Phrase::new(Vec::new()), range: 0..text.len(), equals: None });
    }
    Ok(Parsed { parts, blanks: parser.blanks })
}

struct Parser<'t, 'r> {
    text: &'t str,
    at: usize,
    depth: usize,
    max_nesting: usize,
    is_first: bool,
    blanks: Vec<usize>,
    resolve: &'t mut Resolver<'r>,
}

fn starts_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

fn starts_number(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}

impl<'t> Parser<'t, '_> {
    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    /// Skips white space and comments first.
    fn peek(&mut self) -> Option<char> {
        loop {
            self.at = self.text.len() - self.rest().trim_start().len();
            let rest = self.rest();
            let is_in_address = self.text[..self.at].ends_with(':');
            let closer = match rest.as_bytes() {
                [b'/', b'/', ..] if !is_in_address => "\n",
                [b'/', b'*', ..] => "*/",
                _ => return rest.chars().next(),
            };
            self.at += rest[2..].find(closer).map_or(rest.len(), |length| 2 + length + closer.len());
        }
    }

    fn eat(&mut self, wanted: &str) -> bool {
        let found = self.rest().starts_with(wanted);
        self.at += if found { wanted.len() } else { 0 };
        found
    }

    fn skip_while(&mut self, belongs: impl Fn(char) -> bool) {
        self.at = self.text.len() - self.rest().trim_start_matches(belongs).len();
    }

    /// After `peek` has found something.
    fn word(&mut self) -> Result<Word> {
        let (rest, start) = (self.rest(), self.at);
        let unsigned = rest.strip_prefix('-').unwrap_or(rest);
        let sigil = rest.strip_prefix('$').is_some_and(|name| name.starts_with(char::is_uppercase));
        if starts_number(unsigned) {
            return Ok(self.number());
        } else if sigil || starts_name(rest) || unsigned.starts_with(char::is_lowercase) {
            self.at += usize::from(sigil);
            return self.name();
        } else if self.eat("\"") {
            let text = self.string();
            let is_name = self.rest().starts_with('(');
            return if is_name { self.named(text.into()) } else { Ok(Word::Value(text.into())) };
        } else if self.eat("[") {
            return self.items("]").map(Word::List);
        } else if self.eat("{") {
            return self.items("}").map(Word::braced);
        } else if self.eat("(") {
            let mut items = self.items(")")?;
            let is_list = self.text[..self.at].trim_end_matches(')').trim_end().ends_with(',');
            return Ok(if items.len() == 1 && !is_list { items.remove(0) } else { Word::List(items) });
        }
        if !["==", "!=", "<=", ">=", "+=", "-="].into_iter().any(|sign| self.eat(sign)) {
            self.at += rest.chars().next().map_or(0, char::len_utf8);
        }
        Ok(Word::Sign(self.text[start..self.at].into()))
    }

    /// A name may have dots in it, as in `gps.val`.
    fn name(&mut self) -> Result<Word> {
        let start = self.at;
        self.eat("-");
        loop {
            self.skip_while(|character| character.is_alphanumeric() || matches!(character, '_' | '\''));
            if !(self.rest().strip_prefix('.').is_some_and(starts_name) && self.eat(".")) {
                break;
            }
        }
        let name = &self.text[start..self.at];
        if name == "_" {
            self.blanks.push(start);
            return Ok(Word::Any);
        }
        let is_first = self.is_first && self.depth == 0;
        let variable =
            if name.contains('.') { None } else { (self.resolve)(name, start..self.at, is_first)? };
        variable.map_or_else(|| self.named(name.into()), Ok)
    }

    fn named(&mut self, name: Text) -> Result<Word> {
        let end = self.at;
        if self.peek() == Some('(') && self.eat("(") {
            return Ok(Word::term(name, self.items(")")?));
        }
        self.at = end;
        Ok(Word::term(name, Vec::new()))
    }

    /// What stands between commas, from after an opening bracket to `close` or the end.
    fn items(&mut self, close: &str) -> Result<Vec<Word>> {
        if self.depth >= self.max_nesting {
            let cause = format!("the formula nests more than {} deep", self.max_nesting);
            return Err(Error::new(cause)
                .at(self.at - 1..self.at)
                .with_fix("raise the limit with --max-nesting"));
        }
        self.depth += 1;
        let (mut items, mut words) = (Vec::new(), Vec::new());
        while self.peek().is_some() && !self.eat(close) {
            if self.eat(",") {
                items.push(Word::row(std::mem::take(&mut words)));
            } else {
                words.push(self.word()?);
            }
        }
        self.depth -= 1;
        items.extend((!words.is_empty()).then(|| Word::row(words)));
        Ok(items)
    }

    fn number(&mut self) -> Word {
        let start = self.at;
        self.eat("-");
        for marks in [&[""][..], &["."], &["e", "E", "e-", "E-", "e+", "E+"]] {
            if let Some(mark) =
                marks.iter().find(|&mark| self.rest().strip_prefix(mark).is_some_and(starts_number))
            {
                self.at += mark.len();
                self.skip_while(|character| character.is_ascii_digit());
            }
        }
        let text = &self.text[start..self.at];
        Word::Value(text.parse().map_or_else(|_| Value::Float(text.parse().unwrap_or(f64::NAN)), Value::Int))
    }

    /// From after the opening quote, with JSON's escapes.
    fn string(&mut self) -> String {
        let mut units: Vec<u16> = Vec::new();
        let mut is_escaped = false;
        while let Some(character) = self.rest().chars().next() {
            self.at += character.len_utf8();
            let code = self.rest().get(..4).and_then(|digits| u16::from_str_radix(digits, 16).ok());
            match (std::mem::take(&mut is_escaped), character, code) {
                (false, '"', _) => break,
                (false, '\\', _) => is_escaped = true,
                (true, 'u', Some(code)) => {
                    units.push(code);
                    self.at += 4;
                }
                (true, 'b', _) => units.push(8),
                (true, 't', _) => units.push(9),
                (true, 'n', _) => units.push(10),
                (true, 'f', _) => units.push(12),
                (true, 'r', _) => units.push(13),
                _ => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            }
        }
        String::from_utf16_lossy(&units)
    }
}
