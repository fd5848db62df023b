//! A line that a test expects, written as for `print`. `$_` and an unbound `$X` match any text.

use jazzyk_sdk::{Scope, Value, Variable};

use super::search::Bindings;

pub struct Line(Vec<Piece>);

enum Piece {
    Text(String),
    Input(usize),
    /// With its output, unless it is `$_`.
    Gap(Option<usize>),
}

/// A line whose bound variables have been filled in.
pub struct Wanted {
    start: String,
    /// Each gap, and the text after it.
    rest: Vec<(Option<usize>, String)>,
}

/// One for each line of the formula. `outputs` gains the variables that they bind.
pub fn parse(formula: &str, scope: &mut Scope<'_>, outputs: &mut Vec<String>) -> Vec<Line> {
    let mut parse_line = |line: &str| {
        let (mut pieces, mut rest) = (Vec::new(), line.trim());
        let offset = |part: &str| part.as_ptr().addr() - formula.as_ptr().addr();
        while let Some((before, after)) = rest.split_once('$') {
            pieces.push(Piece::Text(before.to_owned()));
            let (name, beyond) = mention(after).unwrap_or(("", after));
            let range = offset(after) - 1..offset(beyond);
            let (piece, next) = match scope.variable(name) {
                _ if name == "_" => (Piece::Gap(None), beyond),
                Variable::Bound => (Piece::Input(scope.input(name, range)), beyond),
                Variable::Free => {
                    let output = scope.output(name, range);
                    outputs.extend((output == outputs.len()).then(|| name.to_owned()));
                    (Piece::Gap(Some(output)), beyond)
                }
                Variable::Private => (Piece::Text("$".to_owned()), after.strip_prefix('$').unwrap_or(after)),
            };
            pieces.push(piece);
            rest = next;
        }
        pieces.push(Piece::Text(rest.to_owned()));
        Line(pieces)
    };
    formula.trim().split('\n').map(&mut parse_line).collect()
}

/// Splits the text after a `$` into the name that it starts with, in braces or not, and the rest.
fn mention(text: &str) -> Option<(&str, &str)> {
    if let Some(braced) = text.strip_prefix('{') {
        return braced.split_once('}').filter(|(name, _)| name.chars().all(is_in_name));
    }
    Some(text.split_at(text.find(|character| !is_in_name(character)).unwrap_or(text.len())))
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

impl Line {
    pub fn filled(&self, arguments: &[&Value]) -> Wanted {
        let mut wanted = Wanted { start: String::new(), rest: Vec::new() };
        for piece in &self.0 {
            let last = wanted.rest.last_mut().map_or(&mut wanted.start, |(_, text)| text);
            match piece {
                Piece::Text(text) => last.push_str(text),
                Piece::Input(index) => last.push_str(&arguments[*index].plain().to_string()),
                Piece::Gap(output) => wanted.rest.push((*output, String::new())),
            }
        }
        wanted
    }
}

impl Wanted {
    /// Each gap but the last takes as little as it can.
    pub fn matches(&self, line: &str, bindings: &mut Bindings) -> bool {
        let Some(mut rest) = line.trim().strip_prefix(&self.start) else { return false };
        for (index, (output, text)) in self.rest.iter().enumerate() {
            let is_last = index + 1 == self.rest.len();
            let split = if is_last { rest.strip_suffix(text).zip(Some("")) } else { rest.split_once(text) };
            let Some((gap, after)) = split else { return false };
            let gap = Value::from(gap);
            if output.is_some_and(|slot| *bindings[slot].get_or_insert_with(|| gap.clone()) != gap) {
                return false;
            }
            rest = after;
        }
        rest.is_empty()
    }
}
