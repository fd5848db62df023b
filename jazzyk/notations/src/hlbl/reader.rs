//! A cursor over tokens, which reads names and conditions.

use std::collections::HashSet;
use std::sync::Arc;

use jazzyk_syntax::{Diagnostic, File, Place, closest, quoted};

use super::lexer::{KEYWORDS, Keyword, Kind, Token, keyword, tokens};
use super::tree::{Condition, Name};

pub(super) type Parsed<T> = Result<T, Box<Diagnostic>>;

pub(super) struct Reader<'f> {
    file: &'f Arc<File>,
    tokens: Vec<Token>,
    next: usize,
    nesting: usize,
    /// Behaviours whose names are spelt like keywords, such as `End`.
    lookalikes: HashSet<&'f str>,
}

/// The fix for a word that may be a slip for a keyword.
pub(super) fn keyword_meant(word: &str) -> Option<String> {
    closest(word, KEYWORDS.iter().map(|(spelling, _)| *spelling))
        .map(|meant| format!("did you mean `{meant}`?"))
}

impl<'f> Reader<'f> {
    pub fn new(file: &'f Arc<File>, nesting: usize) -> Self {
        let tokens = tokens(&file.text);
        let text = |token: &Token| &file.text[token.range.clone()];
        let headings = tokens.windows(2).filter(|pair| keyword(text(&pair[0])) == Some(Keyword::Behavior));
        let names = headings.filter(|pair| !pair[1].starts_line).map(|pair| text(&pair[1]));
        let lookalikes = names.filter(|name| keyword(name).is_some()).collect();
        Reader { file, tokens, next: 0, nesting, lookalikes }
    }

    pub fn is_at_the_end(&self) -> bool {
        self.next == self.tokens.len()
    }

    fn kind(&self) -> Option<Kind> {
        self.tokens.get(self.next).map(|token| token.kind)
    }

    pub fn starts_line(&self) -> bool {
        self.tokens.get(self.next).is_none_or(|token| token.starts_line)
    }

    fn text(&self) -> &'f str {
        self.tokens.get(self.next).map_or("", |token| &self.file.text[token.range.clone()])
    }

    pub fn keyword(&self) -> Option<Keyword> {
        keyword(self.text())
    }

    /// Whether `resolution NAME` comes next with no case, as where it is meant as a behaviour's field.
    pub fn is_at_a_bare_resolution(&self) -> bool {
        self.keyword() == Some(Keyword::Resolution)
            && keyword(&self.token(self.next + 2).text).is_some_and(|after| after != Keyword::Cond)
    }

    /// The next token, or the last at the end.
    pub fn peek(&self) -> Name {
        self.token(self.next.min(self.tokens.len().saturating_sub(1)))
    }

    fn token(&self, index: usize) -> Name {
        let range = self.tokens.get(index).map_or(0..0, |token| token.range.clone());
        Name {
            text: self.file.text[range.clone()].to_owned(),
            place: Place::File(Arc::clone(self.file), range),
        }
    }

    pub fn take(&mut self) -> Name {
        let token = self.peek();
        self.next = self.tokens.len().min(self.next + 1);
        token
    }

    fn accept(&mut self, kind: Kind) -> bool {
        let is_there = self.kind() == Some(kind);
        self.next += usize::from(is_there);
        is_there
    }

    /// After an error: on to the next line that starts with a keyword, or to an `end` that finishes a line.
    pub fn skip_to_a_keyword(&mut self) {
        while !self.is_at_the_end() {
            let ends_line = self.tokens.get(self.next + 1).is_none_or(|token| token.starts_line);
            if self
                .keyword()
                .is_some_and(|keyword| self.starts_line() || keyword == Keyword::End && ends_line)
            {
                return;
            }
            self.next += 1;
        }
    }

    /// The error for the next token, which is not what is `wanted`.
    pub fn unexpected(&self, wanted: &str) -> Box<Diagnostic> {
        let Name { text, place } = self.peek();
        if self.kind() == Some(Kind::UnclosedComment) {
            return Diagnostic::error(place, "this comment never ends").with_help("end it with `*/`").into();
        }
        let help = match text.to_lowercase().as_str() {
            "|" | "or" | "—" | "–" | "‖" | "∨" => Some("write `||` for \"or\"".to_owned()),
            "&" | "and" | "∧" => Some("write `&&` for \"and\"".to_owned()),
            "~" | "¬" => Some("write `!` for \"not\"".to_owned()),
            ";" | ":" | "{" | "}" | "=" => Some(format!("remove it: HLBL has no `{text}`")),
            _ => keyword_meant(&text).filter(|_| self.keyword().is_none()),
        };
        Diagnostic { help, ..Diagnostic::error(place, format!("expected {wanted}, found {}", quoted(&text))) }
            .into()
    }

    /// As [`Reader::unexpected`], but where a line has ended too early, the error is there.
    fn missing(&self, wanted: &str) -> Box<Diagnostic> {
        let has_ended = self.is_at_the_end() || self.starts_line() && self.keyword().is_some();
        if !has_ended {
            return self.unexpected(wanted);
        }
        let Name { text, place } = self.token(self.next - 1);
        Diagnostic::error(place, format!("expected {wanted} after {}", quoted(&text))).into()
    }

    /// Where one name is due, any word on the same line is a name.
    pub fn name(&mut self, wanted: &str) -> Parsed<Name> {
        if self.kind() != Some(Kind::Word) || self.starts_line() && self.keyword().is_some() {
            return Err(self.missing(wanted));
        }
        Ok(self.take())
    }

    pub fn names(&mut self) -> Parsed<Vec<Name>> {
        let mut names = vec![self.name("the name of a behaviour")?];
        let mut last_line = None;
        loop {
            self.accept(Kind::Comma);
            let is_lookalike = !self.starts_line() && self.lookalikes.contains(self.text());
            if self.kind() != Some(Kind::Word) || self.keyword().is_some() && !is_lookalike {
                break;
            }
            if self.starts_line() {
                last_line = Some(self.next);
            }
            names.push(self.take());
        }
        // A list may run over lines, so it takes in a misspelt keyword, as in `endwhen a || b`.
        let is_slip = |&start: &usize| keyword_meant(&self.token(start).text).is_some();
        if let Some(start) = last_line.filter(|_| self.keyword().is_none()).filter(is_slip) {
            self.next = start;
        }
        Ok(names)
    }

    pub fn path(&mut self) -> Parsed<Name> {
        if self.kind() != Some(Kind::String) {
            return Err(self.missing("a file's name in double quotes"));
        }
        let Name { text, place } = self.take();
        Ok(Name { text: text.trim_matches('"').to_owned(), place })
    }

    pub fn condition(&mut self) -> Parsed<Condition> {
        let condition = self.any(0)?;
        if self.starts_line() || self.keyword().is_some() {
            return Ok(condition);
        }
        let mut error = self.unexpected("`||`, `&&` or the end of the condition");
        if matches!(&condition, Condition::Name(name) if name.text.eq_ignore_ascii_case("not")) {
            error.help = Some("write `!` for \"not\"".to_owned());
        }
        Err(error)
    }

    fn any(&mut self, depth: usize) -> Parsed<Condition> {
        self.joined(Kind::Or, Condition::Any, |reader| {
            reader.joined(Kind::And, Condition::All, |it| it.atom(depth))
        })
    }

    fn joined(
        &mut self,
        separator: Kind,
        join: fn(Vec<Condition>) -> Condition,
        part: impl Fn(&mut Self) -> Parsed<Condition>,
    ) -> Parsed<Condition> {
        let mut parts = vec![part(self)?];
        while self.accept(separator) {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    fn atom(&mut self, depth: usize) -> Parsed<Condition> {
        let start = self.peek().place;
        if depth > self.nesting {
            let error =
                Diagnostic::error(start, format!("this condition is nested more than {} deep", self.nesting));
            return Err(error.with_help("raise the limit with --max-nesting N").into());
        }
        if self.accept(Kind::Not) {
            return Ok(Condition::Not(Box::new(self.atom(depth + 1)?)));
        }
        if self.accept(Kind::Open) {
            let inner = self.any(depth + 1)?;
            if !self.accept(Kind::Close) {
                return Err(self.missing("`)`").with_note(start, "to close this").into());
            }
            return Ok(inner);
        }
        let name = self.function("a condition")?;
        Ok(name.text.to_ascii_lowercase().parse().map_or(Condition::Name(name), Condition::Constant))
    }

    /// A name from the library, which may be written as in C++: `is_hungry()`.
    pub fn function(&mut self, wanted: &str) -> Parsed<Name> {
        let name = self.name(wanted)?;
        if self.accept(Kind::Open) && !self.accept(Kind::Close) {
            let error = Diagnostic::error(name.place, format!("{wanted} takes no arguments"));
            return Err(error.with_help("define a name for each case in the library").into());
        }
        Ok(name)
    }
}
