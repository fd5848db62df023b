//! The tree of the part of clingo's language that this module reads itself.

use std::cmp::Ordering;
use std::ops::Range;

use crate::arithmetic::{Binary, Unary};
use crate::symbol::{Name, Predicate, Symbol};

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Value(Symbol),
    /// Stands for itself, unless a `#const` defines it.
    Identifier(Symbol),
    /// A Jazzyk variable that is bound here, by its place in the call's arguments.
    Input(usize),
    /// An ASP variable, by its place among those of its statement.
    Variable(usize),
    Anonymous,
    Function(Box<Compound>),
    Unary(Box<Operation<Unary, 1>>),
    Binary(Box<Operation<Binary, 2>>),
    Interval(Box<Operation<(), 2>>),
    Pool(Box<[Term]>),
}

/// An atom, a function or a tuple.
#[derive(Clone, Debug, PartialEq)]
pub struct Compound {
    pub predicate: Predicate,
    pub arguments: Box<[Term]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Operation<O, const N: usize> {
    pub operator: O,
    pub operands: [Term; N],
    pub range: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Plain,
    Not,
    NotNot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Debug)]
pub enum Literal {
    Atom(Sign, Compound),
    Comparison(Term, Comparison, Term),
}

/// A rule with one atom for a head, or a constraint, whose body holds only literals.
#[derive(Debug)]
pub struct NormalRule {
    pub head: Option<Compound>,
    pub body: Vec<Literal>,
}

impl Compound {
    pub fn new(name: Name, negated: bool, arguments: Vec<Term>) -> Compound {
        Compound {
            predicate: Predicate { name, arity: arguments.len(), negated },
            arguments: arguments.into(),
        }
    }

    pub fn any(&self, test: &impl Fn(&Term) -> bool) -> bool {
        self.arguments.iter().any(|argument| argument.any(test))
    }
}

impl Term {
    pub fn parts(&self) -> &[Term] {
        match self {
            Term::Function(function) => &function.arguments,
            Term::Unary(operation) => &operation.operands,
            Term::Binary(operation) => &operation.operands,
            Term::Interval(interval) => &interval.operands,
            Term::Pool(alternatives) => alternatives,
            _ => &[],
        }
    }

    /// Whether it, or a part at any depth, passes `test`.
    pub fn any(&self, test: &impl Fn(&Term) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.any(test))
    }

    pub fn is_anonymous(&self) -> bool {
        matches!(self, Term::Anonymous)
    }

    /// Whether it may have several values, or none.
    pub fn is_plural(&self) -> bool {
        matches!(self, Term::Interval(_) | Term::Pool(_))
    }
}

impl Comparison {
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Comparison::Equal => order.is_eq(),
            Comparison::Unequal => order.is_ne(),
            Comparison::Less => order.is_lt(),
            Comparison::AtMost => order.is_le(),
            Comparison::Greater => order.is_gt(),
            Comparison::AtLeast => order.is_ge(),
        }
    }

    pub fn opposite(self) -> Comparison {
        match self {
            Comparison::Equal => Comparison::Unequal,
            Comparison::Unequal => Comparison::Equal,
            Comparison::Less => Comparison::AtLeast,
            Comparison::AtMost => Comparison::Greater,
            Comparison::Greater => Comparison::AtMost,
            Comparison::AtLeast => Comparison::Less,
        }
    }
}
