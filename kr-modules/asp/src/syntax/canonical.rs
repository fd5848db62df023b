//! The text by which a rule is known, whatever its spacing, comments and variable names.

use std::fmt::Write;

use super::{Kind, Statement, is_identifier};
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
