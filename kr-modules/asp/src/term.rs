//! The tree of the part of clingo's language that this module reads itself.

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
    /// An atom whose arguments are a pool.
    Pool(Sign, Vec<Compound>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Count,
    Sum,
    SumPlus,
    Min,
    Max,
}

/// How the value of an aggregate, on the left, must compare with a term.
pub type Guard = (Comparison, Term);

#[derive(Clone, Debug)]
pub struct Aggregate {
    pub function: Function,
    pub guards: Vec<Guard>,
    /// Each tuple, as a term, and its condition.
    pub elements: Vec<(Compound, Vec<Literal>)>,
}

#[derive(Clone, Debug)]
pub enum Head {
    /// One of the atoms holds. A constraint has none.
    Atoms(Vec<Compound>),
    /// The guards on their number, and the atoms with their conditions.
    Choice(Vec<Guard>, Vec<(Compound, Vec<Literal>)>),
    /// A tuple of weight, priority and terms.
    Cost(Compound),
    /// The values of a query's shared variables.
    Answer(Compound),
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    pub literals: Vec<Literal>,
    pub aggregates: Vec<Aggregate>,
}

#[derive(Clone, Debug)]
pub struct Tree {
    pub head: Head,
    pub body: Body,
}

impl Compound {
    pub fn new(name: Name, negated: bool, arguments: Vec<Term>) -> Compound {
        Compound {
            predicate: Predicate { name, arity: arguments.len(), negated },
            arguments: arguments.into(),
        }
    }

    pub fn tuple(arguments: Vec<Term>) -> Compound {
        Compound::new(Name::default(), false, arguments)
    }

    /// clingo cannot always look past a minus for `_`.
    pub fn hides_anonymous(&self) -> bool {
        self.predicate.negated && self.any(&Term::is_anonymous)
    }

    pub fn any(&self, test: &impl Fn(&Term) -> bool) -> bool {
        self.arguments.iter().any(|argument| argument.any(test))
    }
}

impl Term {
    pub fn number(number: i32) -> Term {
        Term::Value(Symbol::Number(number))
    }

    /// An operation that is not in the source.
    pub fn unary(operator: Unary, operand: Term) -> Term {
        Term::Unary(Box::new(Operation { operator, operands: [operand], range: 0..0 }))
    }

    pub fn binary(left: Term, operator: Binary, right: Term) -> Term {
        Term::Binary(Box::new(Operation { operator, operands: [left, right], range: 0..0 }))
    }

    pub fn as_value(&self) -> Option<&Symbol> {
        if let Term::Value(value) = self { Some(value) } else { None }
    }

    pub fn parts_mut(&mut self) -> &mut [Term] {
        match self {
            Term::Function(function) => &mut function.arguments,
            Term::Unary(operation) => &mut operation.operands,
            Term::Binary(operation) => &mut operation.operands,
            Term::Interval(interval) => &mut interval.operands,
            Term::Pool(alternatives) => alternatives,
            _ => &mut [],
        }
    }

    /// Visits each mention of a variable.
    pub fn each_variable(&self, visit: &mut impl FnMut(usize)) {
        match self {
            Term::Variable(slot) => visit(*slot),
            _ => self.parts().iter().for_each(|part| part.each_variable(visit)),
        }
    }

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
    #[inline]
    pub fn holds(self, left: &Symbol, right: &Symbol) -> bool {
        match self {
            Comparison::Equal => left == right,
            Comparison::Unequal => left != right,
            Comparison::Less => left < right,
            Comparison::AtMost => left <= right,
            Comparison::Greater => left > right,
            Comparison::AtLeast => left >= right,
        }
    }

    /// The same with its sides swapped.
    pub fn mirrored(self) -> Comparison {
        match self {
            Comparison::Less => Comparison::Greater,
            Comparison::AtMost => Comparison::AtLeast,
            Comparison::Greater => Comparison::Less,
            Comparison::AtLeast => Comparison::AtMost,
            symmetric => symmetric,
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
