//! One step: the program's mst, once, by the yields calculus.

mod answers;
mod candidates;
mod fairness;
mod memory;
mod probe;
mod reach;
mod run;
mod script;

use std::cmp::Reverse;

use jazzyk_sdk::bytes::{Reader, Writer};
use jazzyk_sdk::host::Sink;
use jazzyk_sdk::{Random, Value};
use jazzyk_syntax::Span;

use crate::{Call, Program, Sifter};
use fairness::Turns;
use memory::Memory;
use probe::Probe;
pub use probe::{Finding, Verdict};
use reach::Goal;
pub use script::Script;

/// The running modules.
pub trait Modules {
    type Error;

    fn query(&mut self, call: &Call, bindings: &[Value], sink: &mut Sink<'_>) -> Result<(), Self::Error>;
    fn update(&mut self, call: &Call, bindings: &[Value]) -> Result<(), Self::Error>;
    /// Appends the indexes of the guards that may have an answer.
    fn sift(&mut self, sifter: &Sifter, kept: &mut Vec<u32>) -> Result<(), Self::Error>;
    fn observe(&mut self, _event: Event<'_>) {}
}

/// What a step does, for whoever watches it.
pub enum Event<'a> {
    /// The query has been asked. `answers` holds `count` answers, one after another; the engine
    /// asked for no more if `is_cut`.
    Answered {
        call: &'a Call,
        bindings: &'a [Value],
        answers: &'a [Value],
        count: usize,
        is_cut: bool,
    },
    /// The update is about to run.
    Updating {
        call: &'a Call,
        bindings: &'a [Value],
    },
    Skip(Span),
    Exit(Span),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Picking {
    /// Among the alternatives and answers that are enabled.
    #[default]
    Enabled,
    /// Among all: Definition 3 to the letter.
    Literal,
}

/// Why a step ended early.
#[derive(Debug, PartialEq, Eq)]
pub enum Stop<E> {
    Exit(u8),
    Module(E),
    /// The query of the rule at this span passed the limit.
    TooManyAnswers(Span),
}

/// One agent's picks and working space.
pub struct Stepper {
    picking: Picking,
    max_answers: usize,
    random: Random,
    turns: Vec<Turns>,
    bindings: Vec<Value>,
    /// Emptied buffers, kept so that a step need not allocate.
    spare: Vec<Vec<Value>>,
    spare_orders: Vec<Vec<Reverse<u64>>>,
    kept: Vec<u32>,
    memory: Memory,
    has_updated: bool,
    /// While it is there, it makes the picks.
    script: Option<Script>,
    probes: Vec<Probe>,
}

/// A stepper at work on some modules.
struct Step<'a, M> {
    state: &'a mut Stepper,
    modules: &'a mut M,
}

type Outcome<T, M> = Result<T, Stop<<M as Modules>::Error>>;

impl Stepper {
    pub fn new(program: &Program, picking: Picking, seed: u64, max_answers: usize) -> Stepper {
        Stepper {
            picking,
            max_answers,
            random: Random::new(seed),
            turns: program.choices.iter().map(|&alternatives| Turns::new(alternatives)).collect(),
            bindings: Vec::new(),
            spare: Vec::new(),
            spare_orders: Vec::new(),
            kept: Vec::new(),
            memory: Memory::new(program),
            has_updated: false,
            script: None,
            probes: Vec::new(),
        }
    }

    /// Takes a step of the program that this stepper was made for. Returns whether the agent may rest:
    /// whether no way through the program reaches an update or an `exit`.
    pub fn step<M: Modules>(&mut self, program: &Program, modules: &mut M) -> Result<bool, Stop<M::Error>> {
        self.bindings.clear();
        self.has_updated = false;
        self.memory.begin_step();
        let mut step = Step { state: self, modules };
        let was_enabled = step.run(&program.mst)?;
        if step.state.has_updated || program.never_rests {
            return Ok(false);
        }
        // The picks may have led to a `skip`, or past a false guard, where other picks would have acted.
        Ok(!(was_enabled && step.reaches(&program.mst, Goal::Acts)?))
    }

    /// Whether the last step began an update.
    pub fn has_updated(&self) -> bool {
        self.has_updated
    }

    /// Runs an aside that is an mst.
    pub fn perform<M: Modules>(
        &mut self,
        program: &Program,
        aside: usize,
        modules: &mut M,
    ) -> Result<(), Stop<M::Error>> {
        self.bindings.clear();
        Step { state: self, modules }.run(&program.asides[aside]).map(drop)
    }

    /// The answers to an aside that is a query, each with a value for each of its variables.
    pub fn answers<M: Modules>(
        &mut self,
        program: &Program,
        aside: usize,
        wanted: usize,
        modules: &mut M,
    ) -> Result<Vec<Vec<Value>>, Stop<M::Error>> {
        self.bindings.clear();
        let arm = program.question(aside);
        Step { state: self, modules }.some_answers(&arm.query, wanted, arm.span)
    }

    /// A module's state has changed by other means than this stepper's updates.
    #[inline]
    pub fn forget(&mut self, module: usize) {
        self.memory.forget(module);
    }

    /// The generator and the fairness counters.
    pub fn save(&self, program: &Program, writer: &mut Writer) {
        writer.unsigned(self.random.state()).count(program.own_choices);
        self.turns[..program.own_choices].iter().for_each(|turns| turns.save(writer));
    }

    /// Counters that were saved for other choices than this program's start anew.
    pub fn restore(&mut self, program: &Program, reader: &mut Reader<'_>) -> jazzyk_sdk::Result<()> {
        self.random = Random::new(reader.unsigned()?);
        let saved = (0..reader.count()?).map(|_| Turns::read(reader)).collect::<Result<Vec<_>, _>>()?;
        self.turns = program.choices.iter().map(|&alternatives| Turns::new(alternatives)).collect();
        if saved.iter().map(Turns::alternatives).eq(program.choices[..program.own_choices].iter().copied()) {
            self.turns.splice(..saved.len(), saved);
        }
        Ok(())
    }
}
