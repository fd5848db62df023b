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
    /// A query is a rule that does nothing.
    pub(crate) asides: Vec<Mst>,
    /// The number of alternatives of each choice, those of asides last.
    pub(crate) choices: Vec<usize>,
    /// How many of the choices are the mst's.
    pub(crate) own_choices: usize,
    pub(crate) calls: usize,
}

impl Program {
    /// The variables that an answer to this aside, a query, binds.
    pub fn variables_of(&self, aside: usize) -> Vec<&str> {
        self.question(aside).query.variables()
    }

    pub(crate) fn question(&self, aside: usize) -> &Arm {
        match &self.asides[aside] {
            Mst::When { arms, .. } => &arms[0],
            _ => panic!("this aside is no query"),
        }
    }
}

pub struct Declared {
    pub name: String,
    pub span: Span,
    /// The name under which its type was on offer, in lower case.
    pub type_name: String,
    pub configuration: Arc<Configuration>,
    /// Stands for its settings, and the files that they name.
    pub fingerprint: u64,
    pub on_initialize: Vec<Call>,
    pub on_cycle: Vec<Call>,
    pub on_finalize: Vec<Call>,
}

impl Declared {
    /// Whether its instance goes on through an edit of the program. Other modules start anew, and are
    /// handed their state.
    pub fn lives_on(&self) -> bool {
        let module = self.configuration.module();
        let can_start_anew =
            module.is_self_contained || module.can_replay && module.can_rebase && !module.is_body;
        !(can_start_anew && module.has_snapshots)
    }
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

impl Query {
    /// What an answer binds, in order.
    pub(crate) fn variables(&self) -> Vec<&str> {
        match &self.form {
            Form::Constant(_) | Form::Not(_) => Vec::new(),
            Form::Call(call) => call.output_names.iter().map(String::as_str).collect(),
            Form::And(parts) => parts.iter().flat_map(Query::variables).collect(),
            Form::Or(sides) => {
                let names = sides[0].query.variables();
                sides[0].shared.iter().map(|&column| names[column]).collect()
            }
        }
    }

    pub(crate) fn each_call<'q>(&'q self, visit: &mut dyn FnMut(&'q Call)) {
        match &self.form {
            Form::Constant(_) => {}
            Form::Call(call) => visit(call),
            Form::Not(inner) => inner.each_call(visit),
            Form::And(parts) => parts.iter().for_each(|part| part.each_call(visit)),
            Form::Or(sides) => sides.iter().for_each(|side| side.query.each_call(visit)),
        }
    }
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
