//! Reads terms, facts and directives. `None` means only that a statement is of another form.
//! The splitter has bounded the depth of the recursion.

use std::ops::Range;

use super::{Kind, Statement, unquote};
use crate::arithmetic::{Binary, Unary};
use crate::symbol::{Name, Symbol};
use crate::term::{Compound, Operation, Term};

pub struct Parser<'a> {
    pub(super) statement: &'a Statement,
    pub(super) next: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn new(statement: &'a Statement) -> Parser<'a> {
        Parser { statement, next: 0 }
    }

    /// The atoms of a fact: several where its arguments are a pool.
    pub fn fact(mut self) -> Option<Vec<Compound>> {
        let atoms = self.atoms()?;
        self.eat(":-");
        self.end(atoms)
    }

    /// The input that is all of the statement.
    pub fn lone_input(mut self) -> Option<usize> {
        let Kind::Input(index) = self.take()? else { return None };
        self.end(index as usize)
    }

    /// The name and value of a `#const`, and whether it overrides.
    pub fn constant(mut self) -> Option<(Name, Term, bool)> {
        self.expect("#const")?;
        let name = self.identifier()?;
        self.expect("=")?;
        let term = self.term()?;
        self.expect(".")?;
        let mut overrides = false;
        if self.eat("[") {
            let word = self.identifier().filter(|word| matches!(&**word, "default" | "override"))?;
            overrides = &*word == "override";
            self.expect("]")?;
        }
        let is_open = |term: &Term| term.is_plural() || matches!(term, Term::Variable(_) | Term::Anonymous);
        (self.peek().is_none() && !term.any(&is_open)).then_some((name, term, overrides))
    }

    /// The path of an `#include`.
    pub fn include(mut self) -> Option<String> {
        self.expect("#include")?;
        (self.take()? == Kind::String).then_some(())?;
        let path = unquote(self.taken());
        self.end(path)
    }

    pub(super) fn peek(&self) -> Option<Kind> {
        self.statement.tokens.get(self.next).map(|token| token.kind)
    }

    pub(super) fn mark(&self) -> &'static str {
        self.statement.tokens.get(self.next).map_or("", |token| token.mark())
    }

    fn take(&mut self) -> Option<Kind> {
        self.peek().inspect(|_| self.next += 1)
    }

    fn taken(&self) -> &'a str {
        self.statement.text(&self.statement.tokens[self.next - 1])
    }

    pub(super) fn eat(&mut self, mark: &str) -> bool {
        let found = self.mark() == mark;
        self.next += usize::from(found);
        found
    }

    pub(super) fn expect(&mut self, mark: &str) -> Option<()> {
        self.eat(mark).then_some(())
    }

    pub(super) fn end<T>(&mut self, read: T) -> Option<T> {
        (self.eat(".") && self.peek().is_none()).then_some(read)
    }

    fn bytes_since(&self, start: usize) -> Range<usize> {
        self.statement.tokens[start].range.start..self.statement.tokens[self.next - 1].range.end
    }

    fn identifier(&mut self) -> Option<Name> {
        (self.take()? == Kind::Identifier).then(|| self.taken().into())
    }

    pub(super) fn atom(&mut self) -> Option<Compound> {
        let [atom] = self.atoms()?.try_into().ok()?;
        Some(atom)
    }

    pub(super) fn atoms(&mut self) -> Option<Vec<Compound>> {
        let negated = self.eat("-");
        let name = self.identifier()?;
        if !self.eat("(") {
            return Some(vec![Compound::new(name, negated, Vec::new())]);
        }
        self.arguments(&name, negated)
    }

    /// After `name(`.
    fn arguments(&mut self, name: &Name, negated: bool) -> Option<Vec<Compound>> {
        let mut pool = Vec::with_capacity(1);
        loop {
            let (terms, ends_in_comma) = self.terms()?;
            (!ends_in_comma).then_some(())?;
            pool.push(Compound::new(name.clone(), negated, terms));
            if !self.eat(";") {
                return self.eat(")").then_some(pool);
            }
        }
    }

    /// Terms parted by commas, up to `;` or `)`, and whether a comma comes last.
    fn terms(&mut self) -> Option<(Vec<Term>, bool)> {
        let mut terms = Vec::new();
        if self.eat(",") {
            return Some((terms, true));
        }
        while !matches!(self.mark(), ";" | ")") {
            terms.push(self.term()?);
            if !self.eat(",") {
                return Some((terms, false));
            }
        }
        let ends_in_comma = !terms.is_empty();
        Some((terms, ends_in_comma))
    }

    pub(super) fn term(&mut self) -> Option<Term> {
        let start = self.next;
        let mut term = self.operation(0)?;
        while self.eat("..") {
            let operands = [term, self.operation(0)?];
            term = Term::Interval(Box::new(Operation {
                operator: (),
                operands,
                range: self.bytes_since(start),
            }));
        }
        Some(term)
    }

    fn operation(&mut self, weakest: u8) -> Option<Term> {
        let start = self.next;
        let mut left = self.operand()?;
        while let Some(&(_, operator)) = Binary::SPELLINGS.iter().find(|(mark, _)| *mark == self.mark()) {
            let strength = match operator {
                Binary::Xor => 0,
                Binary::Or => 1,
                Binary::And => 2,
                Binary::Add | Binary::Subtract => 3,
                Binary::Multiply | Binary::Divide | Binary::Remainder => 4,
                Binary::Power => 5,
            };
            if strength < weakest {
                break;
            }
            self.next += 1;
            let right = self.operation(strength + u8::from(operator != Binary::Power))?;
            let range = self.bytes_since(start);
            left = Term::Binary(Box::new(Operation { operator, operands: [left, right], range }));
        }
        Some(left)
    }

    fn unary(&self, operator: Unary, operand: Term, start: usize) -> Term {
        match (operator, operand) {
            (Unary::Minus, Term::Function(mut function)) => {
                function.predicate.negated ^= true;
                Term::Function(function)
            }
            (_, operand) => Term::Unary(Box::new(Operation {
                operator,
                operands: [operand],
                range: self.bytes_since(start),
            })),
        }
    }

    pub(super) fn operand(&mut self) -> Option<Term> {
        let start = self.next;
        Some(match self.take()? {
            Kind::Number(number) => Term::Value(Symbol::Number(i32::try_from(number).ok()?)),
            Kind::String => Term::Value(Symbol::String(unquote(self.taken()).into())),
            Kind::Mark("#inf") => Term::Value(Symbol::Infimum),
            Kind::Mark("#sup") => Term::Value(Symbol::Supremum),
            Kind::Variable(slot) => Term::Variable(slot as usize),
            Kind::Input(index) => Term::Input(index as usize),
            Kind::Anonymous => Term::Anonymous,
            Kind::Identifier => {
                let name: Name = self.taken().into();
                if !self.eat("(") {
                    return Some(Term::Identifier(Symbol::named(name)));
                }
                pool(
                    self.arguments(&name, false)?
                        .into_iter()
                        .map(|each| Term::Function(each.into()))
                        .collect(),
                )
            }
            Kind::Mark("-") if as_number(self.peek()).is_some() => {
                Term::Value(Symbol::Number(0i32.checked_sub_unsigned(as_number(self.take())?)?))
            }
            Kind::Mark(mark @ ("-" | "~")) => {
                let operand = self.operand()?;
                self.unary(if mark == "-" { Unary::Minus } else { Unary::Complement }, operand, start)
            }
            Kind::Mark("|") => {
                let mut alternatives = vec![self.term()?];
                while self.eat(";") {
                    alternatives.push(self.term()?);
                }
                self.expect("|")?;
                self.unary(Unary::Absolute, pool(alternatives), start)
            }
            Kind::Mark("(") => {
                let mut alternatives = vec![self.tuple()?];
                while self.eat(";") {
                    alternatives.push(self.tuple()?);
                }
                self.expect(")")?;
                pool(alternatives)
            }
            Kind::Mark(_) => return None,
        })
    }

    fn tuple(&mut self) -> Option<Term> {
        match self.terms()? {
            (mut terms, false) if terms.len() == 1 => terms.pop(),
            (terms, _) => Some(Term::Function(Compound::tuple(terms).into())),
        }
    }
}

fn as_number(kind: Option<Kind>) -> Option<u32> {
    if let Kind::Number(number) = kind? { Some(number) } else { None }
}

fn pool(mut alternatives: Vec<Term>) -> Term {
    if alternatives.len() == 1 { alternatives.remove(0) } else { Term::Pool(alternatives.into()) }
}
