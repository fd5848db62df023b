//! The syntax tree. Chains (`;`, `,`, `and`, `or`, `else when`) are flat lists, so that their
//! length costs no stack.

use crate::Span;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub declarations: Vec<Declaration>,
    pub notifications: Vec<Notification>,
    pub mst: Option<Mst>,
    pub asides: Vec<Aside>,
}

/// What a tool asks or does between steps. It is checked with the program, and no step runs it.
#[derive(Clone, Debug, PartialEq)]
pub enum Aside {
    Query(Query, Span),
    Mst(Mst),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// `declare module NAME as TYPE (settings)`
#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    pub name: Name,
    pub type_name: Name,
    pub settings: Vec<Setting>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub key: Name,
    pub value: Literal,
    pub value_span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Bool(bool),
    Int(i64),
    Float(f64),
    String(String),
}

/// `notify MODULE on EVENT FORMULA`
#[derive(Clone, Debug, PartialEq)]
pub struct Notification {
    pub module: Name,
    pub event: Event,
    pub formula: Formula,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Initialize,
    Cycle,
    Finalize,
}

/// The text between the delimiters, untrimmed. Its byte `i` is byte `span.start + i` of the source.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    pub text: String,
    pub span: Span,
}

/// A query or an update, as its place decides.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// `None` for `|=`, the module's default query operator.
    pub operator: Option<Name>,
    pub module: Name,
    pub variables: Option<Vec<Name>>,
    pub formula: Formula,
    pub span: Span,
}

/// A mental state transformer.
#[derive(Clone, Debug, PartialEq)]
pub enum Mst {
    Skip(Span),
    Exit {
        status: u8,
        span: Span,
    },
    Update(Box<Call>),
    /// `a, b`. With no parts it is `{}`, which does nothing and is never enabled.
    Sequence(Vec<Mst>),
    /// `a ; b`, with two or more alternatives.
    Choice(Vec<Mst>),
    First(Vec<Mst>),
    /// `when q then a else when r then b else c`: one arm for each `when` of the chain.
    When {
        arms: Vec<Arm>,
        otherwise: Option<Box<Mst>>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    pub each: bool,
    pub query: Query,
    pub then: Mst,
    /// From `when` to the end of the query.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    Constant(bool),
    Call(Box<Call>),
    Not(Box<Query>),
    And(Vec<Query>),
    Or(Vec<Query>),
}
