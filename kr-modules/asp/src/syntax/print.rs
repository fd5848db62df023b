//! Statements and values for people to read, each on one line.

use std::fmt::Write;

use super::{Kind, Statement, is_identifier};
use crate::symbol::{Predicate, Symbol};

impl Statement {
    /// With even spacing and no comments. An input that has no value among `inputs` keeps its name.
    pub fn printed(&self, inputs: &[Symbol]) -> String {
        let mut text = String::new();
        let (mut parentheses, mut bars, mut clings) = (0, 0, true);
        for (index, token) in self.tokens.iter().enumerate() {
            let mark = token.mark();
            let is_prefix = !token.after_operand && matches!(mark, "-" | "~" | "&" | "|");
            let closes_bar = mark == "|" && !is_prefix && bars > 0;
            let is_call = mark == "(" && index > 0 && self.tokens[index - 1].kind == Kind::Identifier;
            let is_tight = !self.uses_theory && (closes_bar || matches!(mark, ".." | "@"));
            if !(clings || is_call || is_tight || matches!(mark, "," | ";" | ")" | "]" | ".")) {
                text.push(' ');
            }
            match token.kind {
                Kind::Input(input) if (input as usize) < inputs.len() => {
                    print_value(&inputs[input as usize], &mut text)
                }
                _ => text.push_str(self.spelling(token)),
            }
            parentheses += i32::from(mark == "(") - i32::from(mark == ")");
            bars += i32::from(mark == "|" && is_prefix) - i32::from(closes_bar);
            clings = match mark {
                "(" | "[" => true,
                "," | ";" if !self.uses_theory => parentheses > 0,
                _ if self.uses_theory => self.is_glued(index) || (is_prefix && mark == "&"),
                _ => is_prefix || matches!(mark, ".." | "@"),
            };
        }
        text
    }
}

/// A name that clingo could not read is put in quotes, with parentheses to tell it from a string.
pub fn print_atom(predicate: &Predicate, arguments: &[Symbol], text: &mut String) {
    let name = &*predicate.name;
    text.push_str(if predicate.negated { "-" } else { "" });
    if name.is_empty() || is_identifier(name) {
        text.push_str(name);
    } else {
        _ = write!(text, "{name:?}");
    }
    if !arguments.is_empty() || !is_identifier(name) {
        text.push('(');
        for (index, argument) in arguments.iter().enumerate() {
            text.push_str(if index > 0 { "," } else { "" });
            print_value(argument, text);
        }
        text.push_str(if name.is_empty() && arguments.len() == 1 { ",)" } else { ")" });
    }
}

fn print_value(value: &Symbol, text: &mut String) {
    match value {
        Symbol::Function(function) => print_atom(&function.predicate(), &function.arguments, text),
        _ => _ = write!(text, "{value}"),
    }
}
