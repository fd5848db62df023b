//! The values of terms without variables, as in facts.

use std::ops::RangeInclusive;

use crate::arithmetic::Fault;
use crate::limits::Limits;
use crate::symbol::{Arguments, Map, Name, Symbol};
use crate::term::{Compound, Operation, Term};

/// What the names in a term stand for.
pub struct Bindings<'a> {
    pub limits: Limits<'a>,
    pub constants: &'a Map<Name, Symbol>,
    pub inputs: &'a [Symbol],
}

impl<'a> Bindings<'a> {
    pub fn new(limits: Limits<'a>, constants: &'a Map<Name, Symbol>, inputs: &'a [Symbol]) -> Bindings<'a> {
        Bindings { limits, constants, inputs }
    }

    /// The one value of a term without pools and intervals.
    pub fn value(&self, term: &Term) -> Result<Symbol, Fault> {
        let open = || Fault::undefined("a term with no single value");
        match term {
            Term::Value(symbol) => Ok(symbol.clone()),
            Term::Identifier(symbol) => Ok(symbol.or_constant(self.constants).clone()),
            Term::Input(index) => self.inputs.get(*index).cloned().ok_or_else(open),
            Term::Function(function) => self.compound(function),
            Term::Unary(unary) => unary.locate(unary.operator.apply(&self.value(&unary.operands[0])?)),
            Term::Binary(binary) => {
                let [left, right] = &binary.operands;
                binary.locate(binary.operator.apply(&self.value(left)?, &self.value(right)?))
            }
            Term::Variable(_) | Term::Anonymous | Term::Interval(_) | Term::Pool(_) => Err(open()),
        }
    }

    pub fn compound(&self, compound: &Compound) -> Result<Symbol, Fault> {
        let mut arguments = Arguments::with_capacity(compound.arguments.len());
        for argument in &compound.arguments {
            arguments.push(self.value(argument)?);
        }
        Ok(compound.predicate.atom(arguments))
    }

    /// All values of a term.
    pub fn values(&self, term: &Term) -> Result<Vec<Symbol>, Fault> {
        let mut values = Vec::new();
        match term {
            Term::Function(function) => self.compounds(function, &mut values)?,
            Term::Unary(unary) => {
                for operand in self.values(&unary.operands[0])? {
                    values.push(unary.locate(unary.operator.apply(&operand))?);
                }
            }
            Term::Binary(binary) => combine(self.limits, &self.each(&binary.operands)?, |pair| {
                values.push(binary.locate(binary.operator.apply(&pair[0], &pair[1]))?);
                Ok(())
            })?,
            Term::Interval(interval) => combine(self.limits, &self.each(&interval.operands)?, |ends| {
                let numbers = interval.between(&ends[0], &ends[1])?;
                let count = values.len().saturating_add(numbers.size_hint().0);
                interval.locate(self.limits.count(count, "values in one interval").map_err(Fault::Fatal))?;
                values.extend(numbers.map(Symbol::Number));
                Ok(())
            })?,
            Term::Pool(alternatives) => {
                for alternative in alternatives {
                    values.append(&mut self.values(alternative)?);
                    self.limits.count(values.len(), "values in one pool")?;
                }
            }
            _ => values.push(self.value(term)?),
        }
        Ok(values)
    }

    /// Appends all values of a compound.
    pub fn compounds(&self, compound: &Compound, values: &mut Vec<Symbol>) -> Result<(), Fault> {
        combine(self.limits, &self.each(&compound.arguments)?, |arguments| {
            values.push(compound.predicate.atom(arguments));
            Ok(())
        })
    }

    fn each(&self, terms: &[Term]) -> Result<Vec<Vec<Symbol>>, Fault> {
        let (mut lists, mut count) = (Vec::with_capacity(terms.len()), 1usize);
        for term in terms {
            let values = self.values(term)?;
            count = count.saturating_mul(values.len().max(1));
            self.limits.count(count, "values of one term")?;
            lists.push(values);
        }
        Ok(lists)
    }

    /// What a compound with `_` stands for: compounds of nothing but values, functions and `_`.
    pub fn patterns(&self, compound: &Compound) -> Result<Vec<Compound>, Fault> {
        let columns: Result<Vec<_>, _> =
            compound.arguments.iter().map(|term| self.pattern_terms(term)).collect();
        let mut patterns = Vec::new();
        combine(self.limits, &columns?, |arguments| {
            patterns.push(Compound { predicate: compound.predicate.clone(), arguments: arguments.into() });
            Ok(())
        })?;
        Ok(patterns)
    }

    fn pattern_terms(&self, term: &Term) -> Result<Vec<Term>, Fault> {
        Ok(match term {
            Term::Anonymous => vec![Term::Anonymous],
            Term::Function(function) if function.any(&Term::is_anonymous) => {
                self.patterns(function)?.into_iter().map(|pattern| Term::Function(pattern.into())).collect()
            }
            Term::Pool(alternatives) => {
                let mut terms = Vec::new();
                for alternative in alternatives {
                    terms.append(&mut self.pattern_terms(alternative)?);
                    self.limits.count(terms.len(), "values in one pool")?;
                }
                terms
            }
            _ => self.values(term)?.into_iter().map(Term::Value).collect(),
        })
    }
}

impl<O, const N: usize> Operation<O, N> {
    pub fn locate<T>(&self, result: Result<T, Fault>) -> Result<T, Fault> {
        result.map_err(|fault| fault.map(|error| error.at(self.range.clone())))
    }
}

impl Operation<(), 2> {
    fn between(&self, low: &Symbol, high: &Symbol) -> Result<RangeInclusive<i32>, Fault> {
        match (low, high) {
            (Symbol::Number(low), Symbol::Number(high)) => Ok(*low..=*high),
            _ => self.locate(Err(Fault::undefined(&format!("{}..{}", low.brief(), high.brief())))),
        }
    }
}

/// Visits each way to take one item from every column.
fn combine<T: Clone>(
    limits: Limits<'_>,
    columns: &[Vec<T>],
    mut visit: impl FnMut(&[T]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let count = columns.iter().fold(1usize, |count, column| count.saturating_mul(column.len()));
    limits.count(count, "values of one term")?;
    let mut row = Vec::with_capacity(columns.len());
    for mut number in 0..count {
        limits.go_on()?;
        row.clear();
        for column in columns.iter().rev() {
            row.push(column[number % column.len()].clone());
            number /= column.len();
        }
        row.reverse();
        visit(&row)?;
    }
    Ok(())
}
