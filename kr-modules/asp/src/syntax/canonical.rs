//! The text by which a rule is known, whatever its spacing, comments and variable names.

use std::fmt::Write;

use super::{Kind, Statement, is_identifier};
use crate::evaluate::Bindings;
use crate::limits::Limits;
use crate::symbol::{Map, Name, Symbol};

impl Statement {
    /// An input reads as if its value were written there, unless writing it would mean something else.
    pub fn canonical(&self, inputs: &[Symbol], constants: &Map<Name, Symbol>) -> String {
        let mut text = String::new();
        for token in &self.tokens {
            match token.kind {
                Kind::Number(number) => _ = write!(text, "{number} "),
                Kind::Variable(slot) => _ = write!(text, "V{slot} "),
                Kind::Input(index) => write_value(&inputs[index as usize], constants, &mut text),
                Kind::Mark(mark) => text.extend([mark, " "]),
                Kind::String | Kind::Identifier | Kind::Anonymous => text.extend([self.text(token), " "]),
            }
        }
        text
    }

    /// The inputs with which it has the tokens of `other`, whose own inputs are `values`.
    pub fn inputs_to_read_as(&self, other: &Statement, values: &[Symbol]) -> Option<Vec<Symbol>> {
        let (mut parser, mut inputs, no_constants) = (other.parser(), Vec::new(), Map::default());
        let bindings = Bindings::new(Limits::fixed(usize::MAX, usize::MAX), &no_constants, values);
        for token in &self.tokens {
            if let Kind::Input(index) = token.kind {
                inputs.resize(inputs.len().max(index as usize + 1), Symbol::Infimum);
                inputs[index as usize] = bindings.value(&parser.operand()?).ok()?;
                continue;
            }
            let twin = other.tokens.get(parser.next).filter(|twin| twin.kind == token.kind)?;
            (token.kind != Kind::Identifier || self.text(token) == other.text(twin)).then_some(())?;
            parser.next += 1;
        }
        parser.peek().is_none().then_some(inputs)
    }
}

/// Whether a canonical text holds the identifier `name` as a value that had to be told from a constant.
pub fn was_constant(canonical: &str, name: &str) -> bool {
    canonical.contains(&format!("${name:?} "))
}

fn write_value(symbol: &Symbol, constants: &Map<Name, Symbol>, text: &mut String) {
    let function = match symbol {
        Symbol::Function(function) => function,
        Symbol::Number(number @ ..0) => return text.push_str(&format!("- {} ", number.unsigned_abs())),
        _ => return text.push_str(&format!("{symbol} ")),
    };
    let (name, arguments) = (&*function.name, &function.arguments);
    if function.negated {
        text.push_str("- ");
    }
    if is_identifier(name) && !(arguments.is_empty() && constants.contains_key(name)) {
        text.extend([name, " "]);
    } else if !name.is_empty() {
        _ = write!(text, "${name:?} ");
    }
    if name.is_empty() || !arguments.is_empty() {
        text.push_str("( ");
        for (index, argument) in arguments.iter().enumerate() {
            text.push_str(if index > 0 { ", " } else { "" });
            write_value(argument, constants, text);
        }
        text.push_str(if name.is_empty() && arguments.len() == 1 { ", ) " } else { ") " });
    }
}
