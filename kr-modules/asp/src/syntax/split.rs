//! Cuts a text into statements, and refuses what would harm a parser, ours or clingo's.

use std::sync::Arc;

use jazzyk_sdk::{Error, Result};

use super::lexer::{Lexer, no_scripts};
use super::{Kind, Source, Token};
use crate::limits::Limits;

pub struct Splitter {
    pub source: Arc<Source>,
    position: usize,
}

impl Splitter {
    pub fn new(source: Source) -> Splitter {
        Splitter { source: Arc::new(source), position: 0 }
    }

    /// The tokens of the next statement. A last full stop that was left out is supplied.
    pub fn next_statement(&mut self, limits: Limits<'_>) -> Result<Option<Vec<Token>>> {
        limits.go_on()?;
        self.read(limits).map_err(|error| error.within(self.source.origin))
    }

    fn read(&mut self, limits: Limits<'_>) -> Result<Option<Vec<Token>>> {
        let mut lexer = Lexer::new(&self.source.text, self.position);
        let mut tokens: Vec<Token> = Vec::new();
        let mut end = ".";
        loop {
            let Some(token) = lexer.next_token()? else {
                let Some(last) = tokens.last() else { return Ok(None) };
                let range = last.range.end..last.range.end;
                tokens.push(Token { kind: Kind::Mark("."), after_operand: true, range });
                break;
            };
            let mark = token.mark();
            tokens.push(token);
            if mark == "." && lexer.sees("[")? {
                end = "]";
            } else if mark == end {
                break;
            }
        }
        self.position = lexer.position;
        check_operands(&tokens, &self.source.text)?;
        check_depth(&tokens, limits)?;
        Ok(Some(tokens))
    }
}

/// Whether the statement defines or uses theory atoms, whose operators follow rules of their own.
pub fn uses_theory(tokens: &[Token]) -> bool {
    tokens[0].mark() == "#theory" || tokens.iter().any(|token| token.mark() == "&" && !token.after_operand)
}

fn check_operands(tokens: &[Token], text: &str) -> Result<()> {
    let in_theory = uses_theory(tokens);
    let mut open = 0usize;
    for (index, token) in tokens.iter().enumerate() {
        match token.kind {
            Kind::Number(0x8000_0000)
                if index > 0 && tokens[index - 1].mark() == "-" && !tokens[index - 1].after_operand => {}
            Kind::Number(0x8000_0000..) => return Err(too_large(token, text)),
            Kind::Mark("@") if !token.after_operand && !in_theory => {
                return Err(no_scripts("`@` calls a script's function").at(token.range.clone()));
            }
            Kind::Mark("(" | "{") => open += 1,
            Kind::Mark(")" | "}") => open = open.saturating_sub(1),
            Kind::Mark(".") if index > 0 && matches!(tokens[index - 1].kind, Kind::Number(_)) => {
                let after = &text[token.range.end..];
                let digits = after.bytes().take_while(u8::is_ascii_digit).count();
                // Outside brackets `1.2 { a }` may be the end of one statement and the start of another.
                let ends = after[digits..].trim_start().chars().next().is_none_or(|next| ",.".contains(next));
                if digits > 0 && (open > 0 || ends) {
                    let range = tokens[index - 1].range.start..token.range.end + digits;
                    let cause =
                        format!("syntax error, {} is a float, which ASP cannot hold", &text[range.clone()]);
                    return Err(Error::new(cause).at(range).with_fix("scale it to an integer"));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn too_large(token: &Token, text: &str) -> Error {
    let digits: String = text[token.range.clone()].chars().take(60).collect();
    Error::new(format!("integer overflow: {digits} does not fit in ASP's 32 bits"))
        .at(token.range.clone())
        .with_fix("keep numbers within -2147483648..2147483647")
}

/// What lies between one pair of brackets.
#[derive(Default)]
struct Level {
    /// The operators in the term under way, and the depth of its deepest operand.
    operators: usize,
    operand: usize,
    deepest: usize,
    in_bars: bool,
}

/// Bounds the depth of every term's tree without building it. An atom's own parentheses are free.
fn check_depth(tokens: &[Token], limits: Limits<'_>) -> Result<()> {
    let (mut outer, mut level) = (Vec::new(), Level::default());
    let mut after_bar = false;
    for token in tokens {
        // A bar before an operand opens `|X|`. One after it closes that, or else parts a disjunction.
        let mark = match token.mark() {
            "|" if !token.after_operand || after_bar => "|(",
            "|" if level.in_bars => ")",
            "|" => ";",
            mark => mark,
        };
        after_bar = token.mark() == "|" && mark != ")";
        match mark {
            "(" | "{" | "[" | "|(" => {
                outer
                    .push(std::mem::replace(&mut level, Level { in_bars: mark == "|(", ..Level::default() }));
            }
            ")" | "}" | "]" => {
                let Some(around) = outer.pop() else { continue };
                level = Level { operand: around.operand.max(level.deepest + 1), ..around };
            }
            "," | ";" | ":" | ":-" | "." => (level.operators, level.operand) = (0, 0),
            "" | "not" => {}
            mark if mark.starts_with('#') => {}
            _ => level.operators += 1,
        }
        let depth = level.operators + level.operand;
        level.deepest = level.deepest.max(depth);
        if outer.len() + depth > limits.nesting.saturating_add(1) {
            return Err(limits.too_deep().at(token.range.clone()));
        }
    }
    Ok(())
}
