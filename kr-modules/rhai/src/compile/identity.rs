//! Names for functions and closures that hold in another process and another release.
//!
//! Snapshots keep these keys, so what goes into one must never change.

use std::collections::HashMap;
use std::sync::Arc;

use super::Function;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    /// Of its own text and its parameters, which is all that decides what it does.
    pub code: u64,
    /// Of the formula around it. It only tells copies apart, so that an error points at the right one.
    pub place: u64,
}

/// 64-bit FNV-1a, with a byte that UTF-8 never has after each part.
pub fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> u64 {
    let bytes = parts.into_iter().flat_map(|part| part.bytes().chain([0xff]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// A function, with all the others of its formula: it may make their closures.
#[derive(Clone)]
pub struct Known {
    pub formula: Arc<[Function]>,
    index: usize,
}

impl Known {
    pub fn function(&self) -> &Function {
        &self.formula[self.index]
    }
}

/// The functions and closures of the file, the notifications and the updates, by `Key::code`.
#[derive(Default)]
pub struct Catalogue(HashMap<u64, Vec<Known>>);

impl Catalogue {
    pub fn add(&mut self, formula: &Arc<[Function]>) {
        for (index, function) in formula.iter().enumerate() {
            self.0.entry(function.key.code).or_default().push(Known { formula: formula.clone(), index });
        }
    }

    pub fn find(&self, key: Key) -> Option<Known> {
        let copies = self.0.get(&key.code)?;
        copies.iter().find(|known| known.function().key == key).or(copies.first()).cloned()
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.0.values().flatten().map(Known::function)
    }
}

/// The closure, or the block, that `text` starts with: no comments, and one space for each gap.
/// Rhai's tree does not say where a closure ends. Taking too much would do no harm.
pub fn excerpt(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    // The brackets and interpolated strings that are open.
    let mut open = Vec::new();
    let mut in_parameters = false;
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if open.last() == Some(&'`') {
            if rest.starts_with("${") {
                open.push('{');
                length = 2;
            } else if first == '`' {
                open.pop();
            }
        } else if let Some(gap) = gap(rest) {
            kept.extend((!kept.ends_with(' ')).then_some(' '));
            rest = &rest[gap..];
            continue;
        } else {
            match first {
                '(' | '[' | '{' | '`' => open.push(first),
                ')' | ']' | '}' | ';' if open.is_empty() => break,
                ',' if open.is_empty() && !in_parameters => break,
                '}' if open.len() == 1 && text.starts_with('{') => return kept + "}",
                ')' | ']' | '}' => _ = open.pop(),
                '|' if open.is_empty() => in_parameters = !in_parameters,
                '"' | '\'' => length = quoted(rest, first),
                '#' => length = raw(rest),
                _ => {}
            }
        }
        kept += &rest[..length];
        rest = &rest[length..];
    }
    kept.trim_end().to_owned()
}

/// The length of the space or comment that `text` starts with.
fn gap(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        return Some(text.find('\n').unwrap_or(text.len()));
    } else if !text.starts_with("/*") {
        return text.chars().next().filter(|first| first.is_whitespace()).map(char::len_utf8);
    }
    let (mut depth, mut length) = (1, 2);
    while depth > 0 && length < text.len() {
        (depth, length) = match text.as_bytes()[length..] {
            [b'/', b'*', ..] => (depth + 1, length + 2),
            [b'*', b'/', ..] => (depth - 1, length + 2),
            _ => (depth, length + 1),
        };
    }
    Some(length)
}

fn quoted(text: &str, quote: char) -> usize {
    let mut is_escaped = true;
    let is_end = |character| {
        !std::mem::take(&mut is_escaped) && {
            is_escaped = character == '\\';
            character == quote
        }
    };
    text.find(is_end).map_or(text.len(), |end| end + 1)
}

/// The length of `#"…"#`, or of the signs alone where no string follows.
fn raw(text: &str) -> usize {
    let signs = &text[..text.len() - text.trim_start_matches('#').len()];
    let Some(inside) = text[signs.len()..].strip_prefix('"') else { return signs.len() };
    inside.find(&format!("\"{signs}")).map_or(text.len(), |end| end + 2 * signs.len() + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_ends_where_its_closure_or_block_does() {
        for code in [
            "|a, b| f(a, [b; 2])",
            "|| |a, b| a || b",
            r#"|| "\"),\\" + ')' + '\''"#,
            "|| `),${ #{ a: `;` }.a }  ;`",
            r###"|| ##"a"#),"## + 1"###,
            "|| if a { b; c } else { d }",
            "{ if a { b }; '}' }",
        ] {
            for rest in ["", " , || 2", "); x", " // ;\n; x"] {
                assert_eq!(excerpt(&format!("{code}{rest}")), code);
            }
        }
        assert_eq!(excerpt("{\r\n a /* } /* } */ } */ + // }\n b } fn g() {}"), "{ a + b }");
    }
}
