//! A checked program: names resolved, formulas prepared, variables numbered.
//!
//! Bindings form a stack. A query pushes one answer's values, and a variable is its index there.

use std::sync::Arc;

use jazzyk_sdk::Value;
use jazzyk_sdk::host::{Configuration, Handle, Sieve};
use jazzyk_syntax::Span;
use smallvec::SmallVec;

use crate::Origins;

pub struct Program {
    /// In the order of initialization: the declared ones, then those named by their type.
    pub modules: Vec<Declared>,
    pub origins: Origins,
    /// It has a notification on cycle, or a guard that reads the time or chance.
    pub never_rests: bool,
    pub(crate) mst: Mst,
    /// The number of alternatives of each choice.
    pub(crate) choices: Vec<usize>,
    pub(crate) calls: usize,
}

pub struct Declared {
    pub name: String,
    pub span: Span,
    pub configuration: Arc<Configuration>,
    pub on_initialize: Vec<Call>,
    pub on_cycle: Vec<Call>,
    pub on_finalize: Vec<Call>,
}

/// A query or an update of one module.
pub struct Call {
    /// Its index in [`Program::modules`].
    pub module: usize,
    pub handle: Handle,
    /// Counts the program's calls in source order. Unlike a span, it does not depend on layout.
    pub number: u32,
    pub span: Span,
    pub formula: Span,
    pub input_names: Box<[String]>,
    pub output_names: Box<[String]>,
    pub(crate) inputs: Box<[usize]>,
    /// Its answers depend on nothing but the updates that its module has had.
    pub(crate) is_steady: bool,
}

impl Call {
    /// The values of its inputs.
    #[inline(always)]
    pub fn arguments<'a>(&self, bindings: &'a [Value]) -> SmallVec<[&'a Value; 8]> {
        let mut arguments = SmallVec::new();
        for &slot in &self.inputs {
            arguments.push(&bindings[slot]);
        }
        arguments
    }
}

pub(crate) enum Mst {
    Skip(Span),
    Exit { status: u8, span: Span },
    Update(Box<Call>),
    Sequence(Box<[Mst]>),
    Choice { number: usize, alternatives: Box<[Mst]>, index: Index },
    First { alternatives: Box<[Mst]>, index: Index },
    When { arms: Box<[Arm]>, otherwise: Option<Box<Mst>>, index: Index },
}

impl Mst {
    pub(crate) fn nothing() -> Mst {
        Mst::Sequence(Box::default())
    }
}

/// Finds the few parts of a choice or chain that are worth trying. `None`: try them all.
pub(crate) type Index = Option<Box<Sifters>>;

pub(crate) struct Sifters {
    pub sifters: Vec<Sifter>,
    /// The parts that no sieve covers.
    pub others: Vec<u32>,
}

/// One module's sieve for the guards that some parts start with.
pub struct Sifter {
    pub module: usize,
    pub sieve: Sieve,
    /// Of the first guard.
    pub span: Span,
    /// The part that each guard belongs to.
    pub(crate) parts: Box<[u32]>,
}

impl Sifter {
    pub fn guards(&self) -> usize {
        self.parts.len()
    }
}

pub(crate) struct Arm {
    pub each: bool,
    pub query: Query,
    pub then: Mst,
    pub span: Span,
}

pub(crate) struct Query {
    /// How many variables an answer binds.
    pub width: usize,
    pub form: Form,
}

pub(crate) enum Form {
    Constant(bool),
    Call(Box<Call>),
    Not(Box<Query>),
    And(Box<[Query]>),
    Or(Box<[Side]>),
}

pub(crate) struct Side {
    pub query: Query,
    /// Where the variables that all sides bind stand in this side's answers.
    pub shared: Box<[usize]>,
}
