//! The variables of a join under way: the values of terms, and matching.

use std::cell::Cell;

use jazzyk_sdk::Error;

use super::plan::Pattern;
use crate::arithmetic::{Fault, Outcome};
use crate::limits::Limits;
use crate::symbol::{Arguments, Map, Name, Predicate, Symbol};
use crate::term::{Operation, Term};

/// What a join needs besides its relations.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub limits: Limits<'a>,
    /// A query's constants and inputs. In a query, overflow is an error; in a rule it wraps.
    pub query: Option<(&'a Map<Name, Symbol>, &'a [Symbol])>,
}

#[derive(Default)]
pub struct Frame {
    pub variables: Vec<Symbol>,
    /// The overflow that made a term of a query have no value.
    pub overflow: Cell<Option<Error>>,
}

impl Frame {
    /// `None` where its arithmetic is undefined.
    #[inline]
    pub fn value(&self, term: &Term, around: &Surroundings<'_>) -> Option<Symbol> {
        match term {
            Term::Variable(slot) => Some(self.variables[*slot].clone()),
            Term::Value(value) => Some(value.clone()),
            _ => self.compute(term, around),
        }
    }

    pub fn compute(&self, term: &Term, around: &Surroundings<'_>) -> Option<Symbol> {
        match term {
            Term::Identifier(symbol) => Some(symbol.or_constant(around.query?.0).clone()),
            Term::Input(index) => around.query?.1.get(*index).cloned(),
            Term::Function(function) => {
                let mut arguments = Arguments::with_capacity(function.arguments.len());
                for argument in &function.arguments {
                    arguments.push(self.value(argument, around)?);
                }
                Some(function.predicate.atom(arguments))
            }
            Term::Unary(unary) => {
                let operand = self.value(&unary.operands[0], around)?;
                self.accept(unary, unary.operator.compute(&operand), around, || {
                    unary.operator.apply(&operand)
                })
            }
            Term::Binary(binary) => {
                let [left, right] = &binary.operands;
                let (left, right) = (self.value(left, around)?, self.value(right, around)?);
                let outcome = binary.operator.compute(&left, &right);
                self.accept(binary, outcome, around, || binary.operator.apply(&left, &right))
            }
            _ => None,
        }
    }

    #[inline]
    fn accept<O, const N: usize>(
        &self,
        operation: &Operation<O, N>,
        outcome: Outcome,
        around: &Surroundings<'_>,
        checked: impl FnOnce() -> Result<Symbol, Fault>,
    ) -> Option<Symbol> {
        let (value, has_wrapped) = outcome?;
        if has_wrapped && around.query.is_some() {
            let error = operation.locate(checked()).err().map(Fault::into_error);
            self.overflow.set(self.overflow.take().or(error));
            return None;
        }
        Some(value)
    }

    #[inline(always)]
    pub fn matches(&mut self, pattern: &Pattern, symbol: &Symbol, around: &Surroundings<'_>) -> bool {
        match pattern {
            Pattern::Any => true,
            Pattern::Bind(slot) => {
                self.variables[*slot].assign(symbol);
                true
            }
            Pattern::Equal(Term::Variable(slot)) => self.variables[*slot] == *symbol,
            Pattern::Equal(Term::Value(value)) => value == symbol,
            Pattern::Equal(term) => self.compute(term, around).as_ref() == Some(symbol),
            Pattern::Function(function) => self.matches_function(function, symbol, around),
        }
    }

    #[inline(never)]
    fn matches_function(
        &mut self,
        (predicate, patterns): &(Predicate, Box<[Pattern]>),
        symbol: &Symbol,
        around: &Surroundings<'_>,
    ) -> bool {
        symbol.is_of(predicate) && self.all_match(patterns, symbol.arguments(), around)
    }

    #[inline(always)]
    pub fn all_match(&mut self, patterns: &[Pattern], symbols: &[Symbol], around: &Surroundings<'_>) -> bool {
        for (pattern, symbol) in patterns.iter().zip(symbols) {
            if !self.matches(pattern, symbol, around) {
                return false;
            }
        }
        true
    }
}
