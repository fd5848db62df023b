//! From text to tokens, and from words to keywords.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    String,
    Or,
    And,
    Not,
    Open,
    Close,
    Comma,
    UnclosedComment,
    Stray,
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub range: Range<usize>,
    pub starts_line: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Keyword {
    Behavior,
    Resolution,
    Include,
    End,
    StartsWhen,
    EndsWhen,
    Children,
    Following,
    ChildResolution,
    FollowingResolution,
    Action,
    Initialize,
    Finalize,
    Cond,
    Choice,
}

pub(super) const KEYWORDS: &[(&str, Keyword)] = &[
    ("behavior", Keyword::Behavior),
    ("behaviour", Keyword::Behavior),
    ("resolution", Keyword::Resolution),
    ("include", Keyword::Include),
    ("end", Keyword::End),
    ("startswhen", Keyword::StartsWhen),
    ("endswhen", Keyword::EndsWhen),
    ("children", Keyword::Children),
    ("following", Keyword::Following),
    ("child_resolution", Keyword::ChildResolution),
    ("children_resolution", Keyword::ChildResolution),
    ("following_resolution", Keyword::FollowingResolution),
    ("action", Keyword::Action),
    ("execution", Keyword::Action),
    ("initialize", Keyword::Initialize),
    ("initialise", Keyword::Initialize),
    ("finalize", Keyword::Finalize),
    ("finalise", Keyword::Finalize),
    ("cond", Keyword::Cond),
    ("choice", Keyword::Choice),
];

/// In print, the `_` of `child_resolution` is a dash.
const DASHES: [char; 4] = ['-', '‐', '–', '—'];

pub(super) fn keyword(word: &str) -> Option<Keyword> {
    let plain = || word.chars().map(|it| if DASHES.contains(&it) { '_' } else { it.to_ascii_lowercase() });
    KEYWORDS.iter().find(|(spelling, _)| plain().eq(spelling.chars())).map(|&(_, keyword)| keyword)
}

fn is_in_word(character: char) -> bool {
    const COMBINING_ACCENTS: Range<char> = '\u{300}'..'\u{370}';
    character.is_alphanumeric() || character == '_' || COMBINING_ACCENTS.contains(&character)
}

/// A dash between two letters is part of the word.
fn word_length(text: &str) -> usize {
    let ends_word = |&(at, character): &(usize, char)| {
        let joins = DASHES.contains(&character) && text[at + character.len_utf8()..].starts_with(is_in_word);
        !is_in_word(character) && !joins
    };
    text.char_indices().find(ends_word).map_or(text.len(), |(at, _)| at)
}

/// The length of a keyword that is written as two words, such as `ends when`.
fn split_keyword_length(text: &str) -> Option<usize> {
    let (first, after) = text.split_at(word_length(text));
    let rest = after.trim_start_matches([' ', '\t']);
    let second = &rest[..word_length(rest)];
    let joint =
        [("when", ""), ("resolution", "_")].iter().find(|(word, _)| second.eq_ignore_ascii_case(word))?.1;
    keyword(&format!("{first}{joint}{second}")).map(|_| text.len() - rest.len() + second.len())
}

pub(super) fn tokens(text: &str) -> Vec<Token> {
    // A byte-order mark in mid-text is left by joining files, and 0x1A ends one from DOS.
    const INVISIBLE: [char; 3] = ['\u{FEFF}', '\u{200B}', '\x1A'];
    let (mut tokens, mut start, mut starts_line) = (Vec::new(), 0, true);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let (kind, length) = match first {
            _ if first.is_whitespace() || INVISIBLE.contains(&first) => (None, first.len_utf8()),
            _ if first == '#' || rest.starts_with("//") => (None, rest.find('\n').unwrap_or(rest.len())),
            _ if rest.starts_with("/*") => match rest[2..].find("*/") {
                Some(inside) => (None, inside + 4),
                None => (Some(Kind::UnclosedComment), rest.len()),
            },
            _ if is_in_word(first) => match split_keyword_length(rest) {
                Some(length) => (Some(Kind::Stray), length),
                None => (Some(Kind::Word), word_length(rest)),
            },
            _ if rest.starts_with("||") => (Some(Kind::Or), 2),
            _ if rest.starts_with("&&") => (Some(Kind::And), 2),
            '"' => match rest[1..].find(['"', '\n']).filter(|&inside| rest[1 + inside..].starts_with('"')) {
                Some(inside) => (Some(Kind::String), inside + 2),
                None => (Some(Kind::Stray), 1),
            },
            '!' => (Some(Kind::Not), 1),
            '(' => (Some(Kind::Open), 1),
            ')' => (Some(Kind::Close), 1),
            ',' => (Some(Kind::Comma), 1),
            _ => (Some(Kind::Stray), first.len_utf8()),
        };
        match kind {
            Some(kind) => {
                tokens.push(Token { kind, range: start..start + length, starts_line });
                starts_line = false;
            }
            None => starts_line |= rest[..length].contains('\n'),
        }
        start += length;
    }
    tokens
}
