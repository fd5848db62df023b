//! The text of `print` and `log`, with places for values.

use std::fmt::Write;

use jazzyk_sdk::{Scope, Value, Variable};

pub struct Template {
    /// Each value's index among the arguments, and the text before it.
    values: Vec<(String, usize)>,
    last: String,
}

impl Template {
    pub fn parse(formula: &str, scope: &mut Scope<'_>) -> Template {
        let end = formula.trim_end().len();
        let mut rest = formula.trim();
        let (mut values, mut text) = (Vec::new(), String::new());
        while let Some((before, after)) = rest.split_once('$') {
            text.push_str(before);
            match mention(after).filter(|(name, _)| scope.variable(name) != Variable::Private) {
                Some((name, beyond)) => {
                    let range = end - after.len() - 1..end - beyond.len();
                    values.push((std::mem::take(&mut text), scope.input(name, range)));
                    rest = beyond;
                }
                None => {
                    text.push('$');
                    rest = after.strip_prefix('$').unwrap_or(after);
                }
            }
        }
        Template { values, last: text + rest }
    }

    pub fn fill<'a>(&'a self, arguments: &[&Value], buffer: &'a mut String) -> &'a str {
        if self.values.is_empty() {
            return &self.last;
        }
        buffer.clear();
        for (before, index) in &self.values {
            write!(buffer, "{before}{}", arguments[*index].plain()).expect("a String takes any text");
        }
        buffer.push_str(&self.last);
        buffer
    }
}

/// Splits the text after a `$` into the name that it starts with, in braces or not, and the rest.
fn mention(text: &str) -> Option<(&str, &str)> {
    let braced = text.strip_prefix('{');
    let inner = braced.unwrap_or(text);
    let rest =
        inner.trim_start_matches(|character: char| character.is_ascii_alphanumeric() || character == '_');
    let name = &inner[..inner.len() - rest.len()];
    Some((name, if braced.is_some() { rest.strip_prefix('}')? } else { rest }))
}
