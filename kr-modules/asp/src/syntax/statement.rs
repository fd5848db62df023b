//! One statement: its tokens and its variables.

use std::ops::Range;
use std::sync::Arc;

use jazzyk_sdk::{Error, Origin};

use super::split::uses_theory;
use super::{Kind, Parser, Token};
use crate::symbol::{Map, Set};

/// The text of a formula or a file.
#[derive(Debug)]
pub struct Source {
    pub text: String,
    pub origin: Origin,
    /// It comes from a snapshot, so no message can point into it.
    pub is_restored: bool,
}

impl Source {
    pub fn new(text: impl Into<String>, origin: Origin) -> Source {
        Source { text: text.into(), origin, is_restored: false }
    }
}

/// A variable where it is first written.
#[derive(Clone, Debug)]
pub struct Mention {
    pub name: Box<str>,
    pub range: Range<usize>,
}

#[derive(Debug)]
pub struct Variable {
    pub mention: Mention,
    /// It belongs to one element of an aggregate or to one conditional literal.
    pub is_local: bool,
}

#[derive(Debug)]
pub struct Statement {
    pub source: Arc<Source>,
    /// Never empty.
    pub tokens: Vec<Token>,
    /// By slot, in order of first mention. Inputs are not among them.
    pub variables: Vec<Variable>,
    pub uses_theory: bool,
}

impl Statement {
    /// `input` gives the index of a variable that Jazzyk binds. `is_body` says that it is a query.
    pub fn new(
        source: &Arc<Source>,
        mut tokens: Vec<Token>,
        is_body: bool,
        mut input: impl FnMut(&str, Range<usize>) -> Option<usize>,
    ) -> Statement {
        let mut variables = Vec::new();
        if tokens.iter().any(|token| matches!(token.kind, Kind::Variable(_))) {
            let name = |token: &Token| &source.text[token.range.clone()];
            let scopes = scopes(&tokens, is_body);
            let outside = tokens.iter().zip(&scopes).filter(|(_, scope)| **scope == 0);
            let globals: Set<&str> = outside.map(|(token, _)| name(token)).collect();
            let mut slots = Map::default();
            for (token, scope) in tokens.iter_mut().zip(scopes) {
                let (Kind::Variable(_), name) = (token.kind, name(token)) else { continue };
                let scope = if globals.contains(name) { 0 } else { scope };
                token.kind = *slots.entry((name, scope)).or_insert_with(|| {
                    if let Some(index) = input(name, token.range.clone()) {
                        return Kind::Input(index as u32);
                    }
                    let mention = Mention { name: name.into(), range: token.range.clone() };
                    variables.push(Variable { mention, is_local: scope != 0 });
                    Kind::Variable(variables.len() as u32 - 1)
                });
            }
        }
        tokens.shrink_to_fit();
        variables.shrink_to_fit();
        Statement { source: source.clone(), uses_theory: uses_theory(&tokens), tokens, variables }
    }

    pub fn parser(&self) -> Parser<'_> {
        Parser::new(self)
    }

    pub fn text(&self, token: &Token) -> &str {
        &self.source.text[token.range.clone()]
    }

    pub fn range(&self) -> Range<usize> {
        self.tokens[0].range.start..self.tokens[self.tokens.len() - 1].range.end
    }

    pub fn error(&self, cause: impl Into<String>) -> Error {
        self.locate(Error::new(cause).at(self.range()))
    }

    /// Takes an error whose range lies in this statement. One that has no place in the program is quoted.
    pub fn locate(&self, error: Error) -> Error {
        if !self.source.is_restored {
            return error.within(self.source.origin);
        }
        // An interruption has no cause.
        if error.cause().is_empty() {
            return error;
        }
        let text: String = self.printed(&[]).chars().take(200).collect();
        let quoting = Error::new(format!("{}, in the restored clause `{text}`", error.cause()));
        error.fix().into_iter().fold(quoting, Error::with_fix)
    }

    /// As written, but for a mark that has two spellings outside a theory.
    pub fn spelling(&self, token: &Token) -> &str {
        match token.kind {
            Kind::Mark(mark) if !self.uses_theory || token.range.is_empty() => mark,
            _ => self.text(token),
        }
    }

    /// Whether this token and the next may be one operator of a theory.
    pub fn is_glued(&self, index: usize) -> bool {
        let is_operator =
            |token: &Token| token.mark().starts_with(|first| "/!<=>+-*\\?&@|:;~^.".contains(first));
        let (token, next) = (&self.tokens[index], self.tokens.get(index + 1));
        self.uses_theory
            && is_operator(token)
            && next.is_some_and(|next| is_operator(next) && next.range.start == token.range.end)
    }

    /// The names of all its predicates, among others.
    pub fn identifiers(&self) -> impl Iterator<Item = &str> {
        self.tokens.iter().filter(|token| token.kind == Kind::Identifier).map(|token| self.text(token))
    }
}

/// For each token, a number for the aggregate element or conditional literal around it, or else 0.
fn scopes(tokens: &[Token], is_body: bool) -> Vec<usize> {
    // In a directive, the first colon starts the body.
    let is_directive =
        matches!(tokens[0].mark(), "#show" | "#external" | "#project" | "#heuristic" | "#edge");
    let mut awaits_body = is_directive && !is_body;
    let mut scopes = vec![0; tokens.len()];
    let (mut parentheses, mut braces, mut scope, mut literal_start) = (0, 0, 0, 0);
    for (index, token) in tokens.iter().enumerate() {
        match token.mark() {
            "(" => parentheses += 1,
            ")" => parentheses -= 1,
            _ if parentheses > 0 => {}
            "{" => (braces, scope) = (braces + 1, index + 1),
            "}" => (braces, scope) = (braces - 1, if braces > 1 { scope } else { 0 }),
            ";" if braces > 0 => scope = index + 1,
            _ if braces > 0 => {}
            ":" if awaits_body => (awaits_body, literal_start) = (false, index),
            ":" if scope == 0 => {
                scope = index + 1;
                scopes[literal_start..index].fill(scope);
            }
            "," if scope == 0 => literal_start = index,
            ";" | ":-" | "." => (scope, literal_start) = (0, index),
            _ => {}
        }
        scopes[index] = scope;
    }
    scopes
}
