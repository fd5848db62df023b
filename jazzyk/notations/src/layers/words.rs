//! Cuts text into words, and evens out what people vary: case, contractions, quotes and numbering.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Number,
    Quote,
    /// One of `, ; . ( )`, or a sign that no sentence may hold.
    Mark,
}

/// What lies between a token and the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    Space,
    Line,
    /// An empty line, or the start or end of the text.
    Paragraph,
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    /// A word in lower case, or what a quote holds.
    pub text: String,
    pub range: Range<usize>,
    pub gap: Gap,
    /// The bullet or number before it.
    pub marker: Option<Range<usize>>,
    /// Of its line, in columns.
    pub indent: usize,
    pub is_capitalised: bool,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        self.kind != Kind::Quote && self.text == text
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    pub fn is_article(&self) -> bool {
        self.is_any(&["a", "an", "the"])
    }

    pub fn is_wordlike(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Number)
    }

    pub fn closes_sentence(&self) -> bool {
        self.is(".") || (self.kind == Kind::Quote && self.text.ends_with(['.', '!', '?']))
    }
}

const APOSTROPHES: [char; 4] = ['\'', '’', '`', '´'];
pub(super) const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// The tokens, and after them an empty mark that stands for the end.
pub(super) fn tokens(text: &str) -> Vec<Token> {
    let mut scanner =
        Scanner { text, at: 0, tokens: Vec::new(), gap: Gap::Paragraph, marker: None, indent: 0 };
    scanner.start_line();
    while let Some(next) = scanner.rest().chars().next() {
        scanner.scan(next);
    }
    scanner.gap = Gap::Paragraph;
    scanner.push(Kind::Mark, String::new(), 0);
    scanner.tokens
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    tokens: Vec<Token>,
    gap: Gap,
    marker: Option<Range<usize>>,
    indent: usize,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn push(&mut self, kind: Kind, text: String, length: usize) {
        let is_capitalised = self.rest().starts_with(char::is_uppercase);
        let range = self.at..self.at + length;
        self.at = range.end;
        let (gap, marker) = (std::mem::replace(&mut self.gap, Gap::Space), self.marker.take());
        self.tokens.push(Token { kind, text, range, gap, marker, indent: self.indent, is_capitalised });
    }

    fn start_line(&mut self) {
        let blanks = &self.rest()[..span(self.rest(), is_blank)];
        self.indent =
            blanks.chars().map(|c| if c == '\t' { 4 } else { usize::from(c.is_whitespace()) }).sum();
        self.at += blanks.len();
        if self.rest().starts_with(LINE_ENDS) {
            self.gap = Gap::Paragraph;
        }
    }

    fn scan(&mut self, next: char) {
        let (rest, size) = (self.rest(), next.len_utf8());
        let follows_word = self.text[..self.at].ends_with(is_letter);
        match next {
            '\n' | '\r' => {
                self.at += if rest.starts_with("\r\n") { 2 } else { 1 };
                self.gap = self.gap.max(Gap::Line);
                self.marker = None;
                self.start_line();
            }
            _ if is_blank(next) => self.at += size,
            _ if next == '#' || rest.starts_with("//") => self.at += span(rest, |c| !LINE_ENDS.contains(&c)),
            _ if rest.starts_with("/*") => match rest[2..].find("*/") {
                Some(length) => {
                    let has_lines = rest[..length + 2].contains(LINE_ENDS);
                    self.gap = self.gap.max(if has_lines { Gap::Line } else { Gap::Space });
                    self.at += length + 4;
                }
                None => self.push(Kind::Mark, "/*".into(), rest.len()),
            },
            _ if self.take_marker() => {}
            '-' | '_' | '‑' | '\'' | '’' if follows_word => self.at += size,
            _ if number_length(rest) > 0 && !follows_word => {
                let length = number_length(rest);
                self.push(Kind::Number, rest[..length].replace('−', "-"), length);
            }
            _ if is_letter(next) => self.word(),
            '.' | '!' | '…' => self.push(Kind::Mark, ".".into(), span(rest, |c| ".!…".contains(c))),
            ',' | ':' | '?' | '-' | '–' | '—' => {
                self.push(Kind::Mark, ",".into(), span(rest, |c| c == next));
            }
            '&' => self.push(Kind::Word, "and".into(), span(rest, |c| c == next)),
            _ => match quote(rest, next) {
                Some((held, length)) => self.push(Kind::Quote, held, length),
                None => self.push(Kind::Mark, next.into(), size),
            },
        }
    }

    fn take_marker(&mut self) -> bool {
        let may_start = self.gap != Gap::Space || self.tokens.last().is_some_and(Token::closes_sentence);
        // The second half of a point such as (3, 4) may start a line.
        let is_in_point = matches!(&self.tokens[..], [.., open, _, comma] if open.is("(") && comma.is(","));
        let length =
            if may_start && !is_in_point && self.marker.is_none() { marker_length(self.rest()) } else { 0 };
        if length > 0 {
            self.marker = Some(self.at..self.at + length);
            self.at += length;
        }
        length > 0
    }

    fn word(&mut self) {
        let rest = self.rest();
        let mut length = span(rest, is_letter);
        if let Some(after) = rest[length..].strip_prefix(APOSTROPHES).filter(|it| it.starts_with(is_letter)) {
            length = rest.len() - after.len() + span(after, is_letter);
        }
        let word = rest[..length].to_lowercase().replace(APOSTROPHES, "'");
        let start = self.at;
        for part in spelt_out(&word) {
            self.at = start;
            self.push(Kind::Word, part, length);
        }
    }
}

fn span(text: &str, is_in: impl Fn(char) -> bool) -> usize {
    text.find(|c| !is_in(c)).unwrap_or(text.len())
}

pub(super) fn is_blank(c: char) -> bool {
    (c.is_whitespace() && !LINE_ENDS.contains(&c)) || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || ('\u{300}'..='\u{36f}').contains(&c)
}

fn number_length(text: &str) -> usize {
    let digits = |text: &str| span(text, |c| c.is_ascii_digit());
    let unsigned = text.strip_prefix(['-', '−']).unwrap_or(text);
    let whole = digits(unsigned);
    let fraction = unsigned[whole..].strip_prefix('.').map_or(0, digits);
    match (whole, fraction) {
        (0, 0) => 0,
        _ => text.len() - unsigned.len() + whole + fraction + usize::from(fraction > 0),
    }
}

/// The length of a bullet or a number such as `1.`, `(a)` or `Layer 2:`, where words follow on its line.
fn marker_length(text: &str) -> usize {
    let after = |length: usize| text[length..].trim_start_matches(is_blank);
    if let Some(bullet) = text.chars().next().filter(|&c| "-*+•–—·◦▪‣".contains(c)) {
        let length = bullet.len_utf8();
        return if number_length(text) == 0 && !after(length).starts_with(LINE_ENDS) { length } else { 0 };
    }
    let label = ["layer", "rule", "priority", "l", "(", "["]
        .into_iter()
        .find(|label| text.get(..label.len()).is_some_and(|start| start.eq_ignore_ascii_case(label)));
    let counter = after(label.map_or(0, str::len));
    let digits = span(counter, |c| c.is_ascii_digit());
    let is_lettered =
        matches!(counter.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z', b'.' | b')', b' ' | b'\t', ..]);
    if digits == 0 && !is_lettered {
        return 0;
    }
    let counted = text.len() - counter.len() + digits.max(1);
    let signs = span(after(counted), |c| ".):]-–".contains(c));
    let length = if signs > 0 { text.len() - after(counted).len() + signs } else { counted };
    let is_followed = match signs {
        0 => after(length).len() < text.len() - length && after(length).starts_with(char::is_uppercase),
        _ => after(length).starts_with(|c: char| c.is_alphabetic() || c == '('),
    };
    if is_followed { length } else { 0 }
}

/// What the quote at the start of `text` holds, and its length. It ends within its paragraph.
fn quote(text: &str, opener: char) -> Option<(String, usize)> {
    const LONGEST: usize = 2000;
    let closers = match opener {
        '"' | '“' | '”' | '„' => "\"“”",
        '\'' | '‘' | '’' | '`' => "'’`",
        '«' => "»",
        _ => return None,
    };
    let inside = &text[opener.len_utf8()..];
    let (at, closer) = inside
        .char_indices()
        .take(LONGEST)
        .find(|&(at, c)| closers.contains(c) && !inside[at + c.len_utf8()..].starts_with(is_letter))?;
    let held = inside[..at].replace("\r\n", "\n").replace('\r', "\n");
    let lines: Vec<&str> = held.split('\n').map(str::trim).collect();
    if lines.len() > 1 && lines.contains(&"") {
        return None;
    }
    // A comma just inside the closing quote belongs to the sentence.
    let held = lines.join(" ").trim_end_matches(',').to_owned();
    Some((held, opener.len_utf8() + at + closer.len_utf8()))
}

fn spelt_out(word: &str) -> Vec<String> {
    const AUXILIARIES: [&str; 9] = ["do", "does", "did", "is", "are", "was", "were", "has", "have"];
    let pair = |first: &str, second: &str| vec![first.to_owned(), second.to_owned()];
    let bare = word.replace('\'', "");
    match (bare.as_str(), word.split_once('\'')) {
        ("cannot" | "cant", _) => pair("can", "not"),
        ("wont", _) => pair("will", "not"),
        ("im", _) => pair("i", "am"),
        ("ive", _) => pair("i", "have"),
        (_, Some((subject @ ("it" | "there" | "he" | "she" | "that"), "s"))) => pair(subject, "is"),
        (_, Some((subject, "re"))) => pair(subject, "are"),
        (_, Some((subject, "ve"))) => pair(subject, "have"),
        (_, Some((subject, "ll"))) => pair(subject, "will"),
        _ => match bare.strip_suffix("nt").filter(|stem| AUXILIARIES.contains(stem)) {
            Some(stem) => pair(stem, "not"),
            None => vec![bare],
        },
    }
}

/// The position after whichever of these ways of saying a thing is the longest to stand at `at`.
pub(super) fn said(tokens: &[Token], at: usize, ways: &[&str]) -> Option<usize> {
    let end_of = |way: &&str| way.split(' ').try_fold(at, |at, word| tokens[at].is(word).then_some(at + 1));
    ways.iter().filter_map(end_of).max()
}
