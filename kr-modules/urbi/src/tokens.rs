//! Cuts URBI code into tokens. The server parses it; this finds only variables, statements, and what would
//! leave the server waiting for the end of a command.

use std::ops::Range;

use jazzyk_sdk::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// With its dots: `gps.val` is one.
    Name,
    Number,
    String,
    Sign,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub range: Range<usize>,
    /// How many brackets are open around it.
    pub depth: usize,
    pub follows_space: bool,
}

/// Longest first.
const SIGNS: &[&str] = &["=~=", "==", "!=", "<=", ">=", "~=", "%=", "+=", "-=", "++", "--", "->", "::", "$$"];

/// Comments are left out.
pub fn tokens(code: &str) -> Result<Vec<Token<'_>>> {
    let (mut tokens, mut open) = (Vec::new(), Vec::<(char, usize)>::new());
    let (mut start, mut follows_space) = (0, false);
    while let Some(first) = code[start..].chars().next() {
        let rest = &code[start..];
        if let Some(length) = space_length(rest, start)? {
            (start, follows_space) = (start + length, true);
            continue;
        }
        let (kind, length) = token_length(first, rest, start)?;
        let (text, range) = (&rest[..length], start..start + length);
        if matches!(first, ')' | ']' | '}') && open.pop().map(|(closer, _)| closer) != Some(first) {
            return Err(Error::new(format!("this `{first}` matches no open bracket")).at(range));
        }
        tokens.push(Token { kind, text, range: range.clone(), depth: open.len(), follows_space });
        match text {
            "(" => open.push((')', start)),
            "[" => open.push((']', start)),
            "{" => open.push(('}', start)),
            "$$" => return Err(Error::new("`$$` makes an URBI server drop what it has read").at(range)),
            "BIN" | "bin" => return Err(Error::new("binary data cannot be sent to the server").at(range)),
            _ => {}
        }
        (start, follows_space) = (range.end, false);
    }
    match open.pop() {
        Some((closer, at)) => {
            Err(Error::new("this bracket is never closed").at(at..at + 1).with_fix(format!("add `{closer}`")))
        }
        None => Ok(tokens),
    }
}

fn space_length(rest: &str, start: usize) -> Result<Option<usize>> {
    Ok(if rest.starts_with('#') || rest.starts_with("//") {
        Some(rest.find('\n').unwrap_or(rest.len()))
    } else if let Some(comment) = rest.strip_prefix("/*") {
        let never_closed = || Error::new("this comment is never closed").at(start..start + 2);
        Some(comment.find("*/").ok_or_else(never_closed)? + 4)
    } else {
        Some(rest.len() - rest.trim_start().len()).filter(|&length| length > 0)
    })
}

fn token_length(first: char, rest: &str, start: usize) -> Result<(Kind, usize)> {
    let word = || rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c)).unwrap_or(rest.len());
    Ok(match first {
        'a'..='z' | 'A'..='Z' | '_' => (Kind::Name, word()),
        // With its unit, as in `100ms`.
        '0'..='9' => (Kind::Number, word()),
        '"' => {
            let mut is_escaped = false;
            let end = rest[1..].find(|c| {
                let ends = c == '"' && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                ends
            });
            let never_closed = || Error::new("this string is never closed").at(start..start + 1);
            (Kind::String, end.ok_or_else(never_closed)? + 2)
        }
        _ if first.is_ascii_graphic() => {
            (Kind::Sign, SIGNS.iter().find(|sign| rest.starts_with(*sign)).map_or(1, |sign| sign.len()))
        }
        _ => {
            return Err(Error::new(format!("URBI takes {first:?} only in a string"))
                .at(start..start + first.len_utf8()));
        }
    })
}
