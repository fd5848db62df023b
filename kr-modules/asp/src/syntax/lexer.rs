//! clingo's tokens.

use std::ops::Range;

use jazzyk_sdk::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Without a sign. One past 32 bits is held as `u32::MAX`.
    Number(u32),
    String,
    Identifier,
    /// The lexer gives every variable slot 0; [`Statement`](super::Statement) numbers them.
    Variable(u32),
    /// A variable that Jazzyk binds, by its place in the call's arguments.
    Input(u32),
    Anonymous,
    /// Punctuation, `not` or a `#` word. Of two spellings, always the same one.
    Mark(&'static str),
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    /// It follows a whole operand, so a `-`, `&` or `@` here is no prefix, and a `|` opens nothing.
    pub after_operand: bool,
    pub range: Range<usize>,
}

impl Token {
    /// Empty for other kinds.
    pub fn mark(&self) -> &'static str {
        if let Kind::Mark(mark) = self.kind { mark } else { "" }
    }
}

/// A mark comes before those that it starts with.
const PUNCTUATION: [&str; 32] = [
    "(", ")", ",", "..", ".", ":-", ":~", ":", ";", "**", "*", "!=", "!", "<=", "<", ">=", ">", "=", "[",
    "]", "{", "}", "|", "+", "-", "/", "\\", "@", "&", "^", "~", "?",
];
const WORDS: [&str; 20] = [
    "#const",
    "#count",
    "#defined",
    "#edge",
    "#external",
    "#false",
    "#heuristic",
    "#include",
    "#inf",
    "#max",
    "#maximize",
    "#min",
    "#minimize",
    "#program",
    "#project",
    "#show",
    "#sum",
    "#sup",
    "#theory",
    "#true",
];
const SYNONYMS: [(&str, &str); 4] =
    [("#infimum", "#inf"), ("#supremum", "#sup"), ("#maximise", "#maximize"), ("#minimise", "#minimize")];

pub struct Lexer<'a> {
    after_operand: bool,
    text: &'a str,
    pub position: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, position: usize) -> Lexer<'a> {
        Lexer { after_operand: false, text, position }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn skip_while(&mut self, test: impl Fn(u8) -> bool) {
        self.position += self.rest().bytes().take_while(|&byte| test(byte)).count();
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.position += if found { text.len() } else { 0 };
        found
    }

    /// Whether the next token starts with `text`.
    pub fn sees(&mut self, text: &str) -> Result<bool> {
        self.skip_space()?;
        Ok(self.rest().starts_with(text))
    }

    /// Block comments nest, and a `%` in one hides the rest of its line, as in clingo.
    fn skip_space(&mut self) -> Result<()> {
        let (mut depth, mut opened) = (0, 0);
        loop {
            self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n'));
            if self.eat("%*") {
                opened = if depth == 0 { self.position - 2 } else { opened };
                depth += 1;
            } else if depth > 0 && self.eat("*%") {
                depth -= 1;
            } else if self.eat("%") || (depth == 0 && self.eat("#!")) {
                self.skip_while(|byte| byte != b'\n');
            } else if depth == 0 {
                return Ok(());
            } else if let Some(character) = self.rest().chars().next() {
                self.position += character.len_utf8();
            } else {
                let error = Error::new("syntax error, this comment is never closed");
                return Err(error.at(opened..opened + 2).with_fix("end it with `*%`"));
            }
        }
    }

    pub fn next_token(&mut self) -> Result<Option<Token>> {
        self.skip_space()?;
        let start = self.position;
        let Some(first) = self.rest().chars().next() else { return Ok(None) };
        let kind = match first {
            '0'..='9' => Ok(self.number()),
            '"' => self.string(),
            'a'..='z' | 'A'..='Z' | '_' | '\'' => self.name(),
            '#' => self.word(),
            _ => self.punctuation(first),
        };
        let range = start..self.position;
        let kind = kind.map_err(|error| error.at(range.clone()))?;
        let token = Token { kind, after_operand: self.after_operand, range };
        self.after_operand = match token.mark() {
            "|" => token.after_operand,
            mark => matches!(mark, "" | ")" | "#inf" | "#sup" | "#true" | "#false"),
        };
        Ok(Some(token))
    }

    fn number(&mut self) -> Kind {
        let radix = match self.rest().as_bytes() {
            [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit() => 16,
            [b'0', b'o', b'0'..=b'7', ..] => 8,
            [b'0', b'b', b'0' | b'1', ..] => 2,
            [b'0', ..] => {
                self.position += 1;
                return Kind::Number(0);
            }
            _ => 10,
        };
        self.position += if radix == 10 { 0 } else { 2 };
        let start = self.position;
        self.skip_while(|byte| char::from(byte).is_digit(radix));
        Kind::Number(u32::from_str_radix(&self.text[start..self.position], radix).unwrap_or(u32::MAX))
    }

    fn string(&mut self) -> Result<Kind> {
        self.position += 1;
        loop {
            self.skip_while(|byte| !matches!(byte, b'"' | b'\\' | b'\n'));
            if self.eat("\"") {
                return Ok(Kind::String);
            }
            if !self.eat("\\") {
                return Err(Error::new("syntax error, this string does not close on its line"));
            }
            if !(self.eat("\"") || self.eat("\\") || self.eat("n")) {
                return Err(Error::new("syntax error, unknown escape in a string")
                    .with_fix(r#"ASP has only \", \\ and \n"#));
            }
        }
    }

    fn name(&mut self) -> Result<Kind> {
        let start = self.position;
        self.skip_while(|byte| matches!(byte, b'_' | b'\''));
        let initial = self.rest().bytes().next().filter(u8::is_ascii_alphabetic);
        if initial.is_some() {
            self.skip_while(is_name_byte);
        }
        match (&self.text[start..self.position], initial) {
            ("_", _) => Ok(Kind::Anonymous),
            ("not", _) => Ok(Kind::Mark("not")),
            (_, Some(b'a'..=b'z')) => Ok(Kind::Identifier),
            (_, Some(_)) => Ok(Kind::Variable(0)),
            (text, None) => Err(Error::new(format!("syntax error, unexpected {text}"))),
        }
    }

    fn word(&mut self) -> Result<Kind> {
        let start = self.position;
        self.position += 1;
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let written = &self.text[start..self.position];
        let word = SYNONYMS.iter().find(|(synonym, _)| *synonym == written).map_or(written, |(_, word)| word);
        match WORDS.iter().find(|known| **known == word) {
            Some(&"#sum") if self.eat("+") => Ok(Kind::Mark("#sum+")),
            Some(word) => Ok(Kind::Mark(word)),
            None if word == "#script" => Err(no_scripts("`#script` is not supported")),
            None => Err(Error::new(format!("syntax error, unexpected {word}"))),
        }
    }

    fn punctuation(&mut self, first: char) -> Result<Kind> {
        if self.rest().starts_with("//") || self.rest().starts_with("/*") {
            self.position += 2;
            let error = Error::new("syntax error, unexpected /");
            return Err(error.with_fix("a comment in ASP starts with `%`"));
        }
        let synonym = [("==", "="), ("<>", "!=")].into_iter().find(|(written, _)| self.eat(written));
        let mark =
            synonym.map(|(_, mark)| mark).or_else(|| PUNCTUATION.into_iter().find(|mark| self.eat(mark)));
        mark.map(Kind::Mark).ok_or_else(|| {
            self.position += first.len_utf8();
            let error = Error::new(format!("syntax error, unexpected {}", first.escape_debug()));
            if first == '$' { error.with_fix("write a variable without `$`") } else { error }
        })
    }
}

pub fn no_scripts(cause: &str) -> Error {
    Error::new(format!("{cause}: the asp module runs no scripts"))
        .with_fix("compute the value in a script module such as rhai, and pass it in a variable")
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\'')
}

pub fn is_identifier(name: &str) -> bool {
    let starts_well =
        name.trim_start_matches(['_', '\'']).starts_with(|first: char| first.is_ascii_lowercase());
    starts_well && name != "not" && name.bytes().all(is_name_byte)
}

/// The content of a string token.
pub fn unquote(token: &str) -> String {
    let mut characters = token[1..token.len() - 1].chars();
    let mut content = String::with_capacity(token.len());
    while let Some(character) = characters.next() {
        let escaped = if character == '\\' { characters.next() } else { None };
        content.push(if escaped == Some('n') { '\n' } else { escaped.unwrap_or(character) });
    }
    content
}
