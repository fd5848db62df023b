//! The tests of a test file. Their msts and queries are the program's asides, by number.

use crate::Span;
use crate::ast::{Name, Program};

#[derive(Clone, Debug, Default)]
pub struct Suite {
    /// All that stands outside the tests.
    pub program: Program,
    pub tests: Vec<Test>,
    /// The module of each `assume` and `did`.
    pub scripted: Vec<Name>,
}

#[derive(Clone, Debug)]
pub struct Test {
    pub name: Name,
    pub seeds: Option<u64>,
    pub statements: Vec<(Statement, Span)>,
}

#[derive(Clone, Copy, Debug)]
pub enum Statement {
    /// `given` or `assume`.
    Given(usize),
    World(usize),
    /// `step` or `wait`.
    Run(Stretch),
    Expect(Claim),
    Eventually(Claim, Option<Stretch>),
    /// `always`, or `never` where the query is not to hold.
    Always {
        query: usize,
        holds: bool,
        stretch: Option<Stretch>,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Claim {
    Query(usize),
    Exit(u8),
}

#[derive(Clone, Copy, Debug)]
pub enum Stretch {
    Steps(u64),
    Seconds(f64),
}
