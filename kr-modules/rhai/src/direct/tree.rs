//! The compiled form.

use std::hash::{Hash, Hasher};

use rhai::{Dynamic, ImmutableString};

use super::Function;
use crate::run::Kind;
use crate::values::identical;

/// An expression that changes nothing.
#[derive(Clone, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Node {
    Int(i64),
    Constant(Literal),
    Slot(u32),
    /// A compiled formula's inputs, outputs and `let`s are numbered in that order.
    Local(u32),
    /// An entry of Rhai's scope, for an expression within interpreted code.
    Named(ImmutableString),
    This,
    Part(Box<(Node, Box<[Step]>)>),
    Compare(Comparison, Box<[Node; 2]>),
    Arithmetic(Operator, Box<[Node; 2]>),
    Not(Box<Node>),
    All(Box<[Node]>),
    Any(Box<[Node]>),
    Coalesce(Box<[Node]>),
    If(Box<[Node; 3]>),
    /// `x in low..high`, or `..=` if true.
    Within(Box<[Node; 3]>, bool),
    /// True for `x.f()`, where a map's field `f` would be called instead.
    Call(Function, bool, Box<[Node]>),
    Build(Shape, Box<[Node]>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    Array,
    /// Keys and values in turn.
    Map,
    Text,
    Term,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Step {
    Field(ImmutableString),
    Index(Node),
}

#[derive(Clone)]
pub struct Literal(pub Dynamic);

impl PartialEq for Literal {
    fn eq(&self, other: &Literal) -> bool {
        identical(&self.0, &other.0)
    }
}

impl Eq for Literal {}

impl Hash for Literal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl Node {
    pub fn constant(value: impl Into<Dynamic>) -> Node {
        Node::Constant(Literal(value.into()))
    }
}

/// From the lowest, its bits say whether it holds for less, equal and greater.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal = 0b010,
    Unequal = 0b101,
    Less = 0b001,
    AtMost = 0b011,
    Greater = 0b100,
    AtLeast = 0b110,
}

impl Comparison {
    pub fn named(symbol: &str) -> Option<Comparison> {
        Some(match symbol {
            "==" => Comparison::Equal,
            "!=" => Comparison::Unequal,
            "<" => Comparison::Less,
            "<=" => Comparison::AtMost,
            ">" => Comparison::Greater,
            ">=" => Comparison::AtLeast,
            _ => return None,
        })
    }

    /// The same test with its operands exchanged.
    pub fn mirrored(self) -> Comparison {
        match self {
            Comparison::Less => Comparison::Greater,
            Comparison::AtMost => Comparison::AtLeast,
            Comparison::Greater => Comparison::Less,
            Comparison::AtLeast => Comparison::AtMost,
            symmetric => symmetric,
        }
    }

    pub fn is_order(self) -> bool {
        !matches!(self, Comparison::Equal | Comparison::Unequal)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    And,
    Or,
    Xor,
}

impl Operator {
    pub fn named(symbol: &str) -> Option<Operator> {
        Some(match symbol {
            "+" => Operator::Add,
            "-" => Operator::Subtract,
            "*" => Operator::Multiply,
            "/" => Operator::Divide,
            "%" => Operator::Remainder,
            "**" => Operator::Power,
            "&" => Operator::And,
            "|" => Operator::Or,
            "^" => Operator::Xor,
            _ => return None,
        })
    }
}

/// A whole formula.
pub struct Program {
    pub statements: Box<[Statement]>,
    pub locals: usize,
    pub outputs: usize,
}

#[repr(u8)]
pub enum Statement {
    Value(Node),
    Return(Node),
    /// To a local. If it `binds` an output, a query that ends in it is true.
    Set {
        local: u32,
        operator: Option<Operator>,
        binds: bool,
        value: Node,
    },
    Declare {
        slot: u32,
        kind: Kind,
        value: Node,
    },
    Assign {
        slot: u32,
        operator: Option<Operator>,
        path: Box<[Step]>,
        value: Node,
    },
    If(Node, Box<[Box<[Statement]>; 2]>),
}

/// One of the things that a query starts with. Each reads only the state, and the query goes on to the
/// next only if it holds.
pub enum Condition {
    /// The second operand reads only constants.
    Compare(Comparison, Box<[Node; 2]>),
    /// It is this boolean. Any other kind of value may be an error.
    Is(Node, bool),
    /// Its value does not matter, but it may fail.
    Evaluates(Node),
}
