//! Formulas: URBI code with gaps for Jazzyk's variables.

use std::ops::Range;

use jazzyk_sdk::{Error, Result, Scope, Value, Variable};

use crate::literal;
use crate::tokens::{Kind, Token, tokens};

const OWN_NAME: &str =
    "if the name is URBI's own, list the variables that the call shares: `MODULE (X) [{ … }]`";

pub struct Template {
    pieces: Vec<Piece>,
    pub range: Range<usize>,
}

enum Piece {
    Code(String),
    Gap { source: Source, name: String, range: Range<usize> },
}

#[derive(Clone, Copy)]
enum Source {
    Argument(usize),
    /// Bound by an earlier statement of the same query.
    Output(usize),
}

pub struct Command {
    pub code: Template,
    /// It ends in a comma.
    pub is_background: bool,
}

/// A part of a query. One that binds nothing is a test.
pub struct Statement {
    pub expression: Expression,
    /// Outputs are bound in the order of their indexes.
    pub binds: bool,
    /// It must wait for the answers to the statements before it.
    pub uses_outputs: bool,
}

pub enum Expression {
    Connected,
    Urbi(Template),
}

impl Template {
    fn new(tokens: &[Token<'_>], outputs: &[&str], scope: &mut Scope<'_>) -> Result<Template> {
        let (mut pieces, mut code) = (Vec::new(), String::new());
        for (index, token) in tokens.iter().enumerate() {
            code.push_str(if token.follows_space && index > 0 { " " } else { "" });
            let is_field = index > 0 && matches!(tokens[index - 1].text, "." | "->" | "::" | "'");
            if token.kind == Kind::String {
                // As in `literal`.
                code.push_str(&token.text.replace(r"\\", r"\x5c"));
            } else if is_field || variable(token, scope) == Variable::Private {
                code.push_str(token.text);
            } else if tokens.get(index + 1).is_some_and(changes_state) {
                return Err(Error::new(format!("an update cannot assign to the variable `{}`", token.text))
                    .at(token.range.clone())
                    .with_fix(OWN_NAME));
            } else {
                let source = match outputs.iter().position(|name| *name == token.text) {
                    Some(output) => Source::Output(output),
                    None => Source::Argument(scope.input_with_fix(token.text, token.range.clone(), OWN_NAME)),
                };
                pieces.push(Piece::Code(std::mem::take(&mut code)));
                pieces.push(Piece::Gap { source, name: token.text.into(), range: token.range.clone() });
            }
        }
        pieces.push(Piece::Code(code));
        let ends = tokens.first().zip(tokens.last());
        Ok(Template { pieces, range: ends.map_or(0..0, |(first, last)| first.range.start..last.range.end) })
    }

    pub fn fill(&self, arguments: &[&Value], outputs: &[Value]) -> Result<String> {
        let mut code = String::new();
        for piece in &self.pieces {
            match piece {
                Piece::Code(text) => code.push_str(text),
                Piece::Gap { source, name, range } => {
                    let value = match *source {
                        Source::Argument(index) => arguments[index],
                        Source::Output(index) => &outputs[index],
                    };
                    literal::write(value, &mut code).map_err(|unfit| {
                        let (value, what) = (value.brief(), unfit.what);
                        Error::new(format!("`{name}` is {value}, and URBI has no literal for {what}"))
                            .at(range.clone())
                            .with_fix(unfit.fix)
                    })?;
                }
            }
        }
        Ok(code)
    }
}

impl Command {
    pub fn new(text: &str, scope: &mut Scope<'_>) -> Result<Command> {
        let mut tokens = tokens(text)?;
        let is_background = tokens.pop_if(|last| ends_statement(last)).is_some_and(|last| last.text == ",");
        if tokens.is_empty() {
            return Err(Error::new("this update holds no command").with_fix("write `wheelL.speed = 5`, say"));
        }
        Ok(Command { code: Template::new(&tokens, &[], scope)?, is_background })
    }
}

pub fn statements(text: &str, scope: &mut Scope<'_>) -> Result<Vec<Statement>> {
    let tokens = tokens(text)?;
    let (mut statements, mut outputs) = (Vec::new(), Vec::new());
    for tokens in tokens.split(ends_statement).filter(|tokens| !tokens.is_empty()) {
        let (target, tokens) = match tokens {
            [name, sign] if sign.text == "=" => {
                return Err(Error::new(format!("`{} =` lacks its value", name.text)).at(sign.range.clone()));
            }
            [name, sign, rest @ ..] if sign.text == "=" && variable(name, scope) != Variable::Private => {
                (Some(name), rest)
            }
            _ => (None, tokens),
        };
        let expression = expression(tokens, &outputs, scope)?;
        let is_output = |piece: &Piece| matches!(piece, Piece::Gap { source: Source::Output(_), .. });
        let uses_outputs = matches!(&expression, Expression::Urbi(code) if code.pieces.iter().any(is_output));
        if let Some(name) = target {
            if scope.variable(name.text) == Variable::Bound || outputs.contains(&name.text) {
                return Err(Error::new(format!("`{}` is bound already", name.text))
                    .at(name.range.clone())
                    .with_fix("compare with `==`, or choose another name"));
            }
            scope.output(name.text, name.range.clone());
            outputs.push(name.text);
        }
        statements.push(Statement { expression, binds: target.is_some(), uses_outputs });
    }
    if statements.is_empty() {
        return Err(Error::new("this query asks nothing").with_fix("write `X = gps.val`, say"));
    }
    Ok(statements)
}

fn expression(tokens: &[Token<'_>], outputs: &[&str], scope: &mut Scope<'_>) -> Result<Expression> {
    if let Some(sign) = tokens.iter().find(|token| changes_state(token)) {
        return Err(Error::new("a query must not change the robot's state").at(sign.range.clone()).with_fix(
            "compare with `==`, bind a variable with `X = …` as a statement of its own, or use `update`",
        ));
    }
    match tokens.iter().find(|token| token.text == "connected") {
        Some(_) if tokens.len() == 1 => Ok(Expression::Connected),
        Some(word) => {
            Err(Error::new("`connected` is not the server's, so it cannot be part of an expression")
                .at(word.range.clone())
                .with_fix("ask `[{ connected }]` by itself, and join it with `not`, `and` or `or`"))
        }
        None => Template::new(tokens, outputs, scope).map(Expression::Urbi),
    }
}

fn variable(token: &Token<'_>, scope: &Scope<'_>) -> Variable {
    if token.kind == Kind::Name && !token.text.contains('.') {
        scope.variable(token.text)
    } else {
        Variable::Private
    }
}

fn ends_statement(token: &Token<'_>) -> bool {
    token.depth == 0 && matches!(token.text, ";" | ",")
}

fn changes_state(token: &Token<'_>) -> bool {
    matches!(token.text, "=" | "+=" | "-=" | "++" | "--")
}
