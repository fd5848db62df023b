//! Values as text.

use std::fmt::{self, Display, Formatter, Write};

use crate::{Term, Value};

/// A value as `print` writes it: a string without quotes, anything else as usual.
pub struct Plain<'a>(&'a Value);

impl Value {
    pub fn plain(&self) -> Plain<'_> {
        Plain(self)
    }

    /// The value as text, cut short if it would swamp a message.
    pub fn brief(&self) -> String {
        const MOST: usize = 200;
        let mut text = self.to_string();
        if let Some((end, _)) = text.char_indices().nth(MOST) {
            text.truncate(end);
            text.push('…');
        }
        text
    }
}

impl Display for Plain<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::String(text) => f.write_str(text),
            other => other.fmt(f),
        }
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Value::Bool(truth) => write!(f, "{truth}"),
            Value::Int(number) => write!(f, "{number}"),
            // Debug keeps the ".0" that tells a float from an integer.
            Value::Float(number) => write!(f, "{number:?}"),
            Value::String(text) => quoted(text, f),
            Value::Bytes(bytes) => write!(f, "b\"{}\"", bytes.escape_ascii()),
            Value::Term(term) => term.fmt(f),
            Value::List(items) if items.len() == 1 => write!(f, "({},)", items[0]),
            Value::List(items) => parenthesized(items, f),
            Value::Map(map) => {
                f.write_char('{')?;
                for (index, entry) in map.iter().enumerate() {
                    if index > 0 {
                        f.write_char(',')?;
                    }
                    quoted(&entry.key, f)?;
                    write!(f, ":{}", entry.value)?;
                }
                f.write_char('}')
            }
        }
    }
}

impl Display for Term {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        if self.arguments.is_empty() { Ok(()) } else { parenthesized(&self.arguments, f) }
    }
}

fn parenthesized(items: &[Value], f: &mut Formatter<'_>) -> fmt::Result {
    f.write_char('(')?;
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            f.write_char(',')?;
        }
        item.fmt(f)?;
    }
    f.write_char(')')
}

/// With clingo's three escapes.
fn quoted(text: &str, f: &mut Formatter<'_>) -> fmt::Result {
    f.write_char('"')?;
    for character in text.chars() {
        match character {
            '"' => f.write_str("\\\"")?,
            '\\' => f.write_str("\\\\")?,
            '\n' => f.write_str("\\n")?,
            _ => f.write_char(character)?,
        }
    }
    f.write_char('"')
}

#[cfg(test)]
mod tests {
    use crate::Value;

    #[test]
    fn values_are_written_as_clingo_writes_them() {
        let pair = Value::list([1.into(), Value::list([true.into()])]);
        let term = Value::term("box", [Value::symbol("-red"), pair, "a\"\\\n".into(), Value::list([])]);
        assert_eq!(term.to_string(), r#"box(-red,(1,(true,)),"a\"\\\n",())"#);
    }

    #[test]
    fn kinds_that_clingo_lacks_stay_apart() {
        let map =
            Value::Map([("y", 2.0.into()), ("x", Value::Bytes(vec![0, 65].into()))].into_iter().collect());
        assert_eq!(map.to_string(), r#"{"x":b"\x00A","y":2.0}"#);
    }

    #[test]
    fn plain_unquotes_only_the_outermost_string() {
        assert_eq!(Value::from("a\"b").plain().to_string(), "a\"b");
        assert_eq!(Value::list(["a".into(), "b".into()]).plain().to_string(), r#"("a","b")"#);
    }
}
