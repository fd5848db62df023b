//! Brings terms into the form that the engine's rules have.

use super::Translator;
use crate::arithmetic::{Binary, Unary};
use crate::join::Goal;
use crate::symbol::{Arguments, Symbol};
use crate::term::{Comparison, Term};

/// `factor * variable + offset`, as clingo folds it. A number has no variable.
#[derive(Clone, Copy)]
pub struct Linear<'a> {
    pub variable: Option<&'a Term>,
    pub factor: i32,
    pub offset: i32,
}

impl<'a> Linear<'a> {
    /// `value` gives that of a term without variables.
    pub fn of(term: &'a Term, value: &impl Fn(&Term) -> Option<Symbol>) -> Option<Linear<'a>> {
        let number = |symbol: Symbol| Some(Linear { variable: None, factor: 0, offset: symbol.number()? });
        match term {
            Term::Unary(unary) => match Linear::of(&unary.operands[0], value)? {
                Linear { variable: None, offset, .. } => {
                    number(unary.operator.compute(&Symbol::Number(offset))?.0)
                }
                linear => (unary.operator == Unary::Minus).then(|| linear.times(-1)),
            },
            Term::Binary(binary) => {
                let (left, right) =
                    (Linear::of(&binary.operands[0], value)?, Linear::of(&binary.operands[1], value)?);
                match (left.variable, binary.operator, right.variable) {
                    (None, operator, None) => number(
                        operator.compute(&Symbol::Number(left.offset), &Symbol::Number(right.offset))?.0,
                    ),
                    (_, Binary::Add, None) => Some(left.plus(right.offset)),
                    (None, Binary::Add, _) => Some(right.plus(left.offset)),
                    (_, Binary::Subtract, None) => Some(left.plus(right.offset.wrapping_neg())),
                    (None, Binary::Subtract, _) => Some(right.times(-1).plus(left.offset)),
                    (_, Binary::Multiply, None) => (right.offset != 0).then(|| left.times(right.offset)),
                    (None, Binary::Multiply, _) => (left.offset != 0).then(|| right.times(left.offset)),
                    _ => None,
                }
            }
            Term::Function(_) | Term::Interval(_) | Term::Pool(_) => None,
            _ => value(term).map_or(Some(Linear { variable: Some(term), factor: 1, offset: 0 }), number),
        }
    }

    fn plus(self, number: i32) -> Linear<'a> {
        Linear { offset: self.offset.wrapping_add(number), ..self }
    }

    fn times(self, number: i32) -> Linear<'a> {
        Linear { factor: self.factor.wrapping_mul(number), offset: self.offset.wrapping_mul(number), ..self }
    }
}

impl Translator<'_> {
    pub(super) fn fresh_variable(&mut self) -> Term {
        self.variables += 1;
        Term::Variable(self.variables - 1)
    }

    /// Fills in constants and inputs and computes what has no variables. Each interval, and each `_`
    /// unless it is kept, becomes a variable.
    pub(super) fn simplify(&mut self, term: &mut Term, keeps_anonymous: bool, goals: &mut Vec<Goal>) {
        let keeps_anonymous = keeps_anonymous && matches!(term, Term::Anonymous | Term::Function(_));
        term.parts_mut().iter_mut().for_each(|part| self.simplify(part, keeps_anonymous, goals));
        let values =
            || term.parts().iter().map(|part| part.as_value().cloned()).collect::<Option<Arguments>>();
        let simpler = match &*term {
            Term::Identifier(symbol) => Some(Term::Value(symbol.or_constant(self.context.constants).clone())),
            Term::Input(index) => Some(self.inputs[*index].clone()),
            Term::Anonymous if !keeps_anonymous => Some(self.fresh_variable()),
            Term::Interval(_) => Some(self.name(term.clone(), goals)),
            Term::Function(function) => values().map(|values| Term::Value(function.predicate.atom(values))),
            Term::Unary(unary) => {
                values().and_then(|values| Some(Term::Value(unary.operator.compute(&values[0])?.0)))
            }
            Term::Binary(binary) => values()
                .and_then(|values| Some(Term::Value(binary.operator.compute(&values[0], &values[1])?.0))),
            _ => None,
        };
        if let Some(simpler) = simpler {
            *term = simpler;
        }
    }

    /// The terms as patterns, which any row can be matched against: arithmetic moves into equations.
    pub(super) fn patterns(
        &mut self,
        terms: &[Term],
        keeps_anonymous: bool,
        goals: &mut Vec<Goal>,
    ) -> Box<[Term]> {
        let mut terms: Box<[Term]> = terms.into();
        for term in &mut terms {
            self.simplify(term, keeps_anonymous, goals);
            self.flatten(term, goals);
        }
        terms
    }

    fn flatten(&mut self, term: &mut Term, goals: &mut Vec<Goal>) {
        if matches!(term, Term::Unary(_) | Term::Binary(_)) {
            let operation = std::mem::replace(term, Term::Anonymous);
            *term = self.name(operation, goals);
        } else {
            term.parts_mut().iter_mut().for_each(|part| self.flatten(part, goals));
        }
    }

    /// A new variable that equals the term.
    fn name(&mut self, term: Term, goals: &mut Vec<Goal>) -> Term {
        let variable = self.fresh_variable();
        goals.push(Goal::Comparison(variable.clone(), Comparison::Equal, term));
        variable
    }
}
