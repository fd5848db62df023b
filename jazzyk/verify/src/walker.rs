//! The real engine and modules, put in any state and stepped in any way.
//!
//! A state's key is a byte that says whether the run has ended, then a part for each module. A short
//! snapshot stands in its part after its length. A long one is kept once, and its number stands there.

use std::sync::Arc;

use jazzyk_engine::{Event, Script};
use jazzyk_runtime::{Ending, Fault, Loaded, Machine, Picking, RunOptions, Stepped};
use jazzyk_syntax::{Diagnostic, Span};

use crate::Refusal;
use crate::admission::MODEL_IT;
use crate::hush::Hush;
use crate::table::Table;

const LONGEST_IN_PLACE: usize = 128;
const NUMBERED: u8 = u8::MAX;
const DECLINE_THEM: &str = "\na module that is a program is handed the time and a random number with each call, \
                            unless its descriptor has \"wants\": [\"no_time_or_chance\"]";

pub(crate) struct Walker {
    machine: Machine,
    hush: Arc<Hush>,
    long_snapshots: Table,
    modules: Vec<Held>,
    has_ended: bool,
}

/// What is known of the state that a module is in.
struct Held {
    part: Vec<u8>,
    /// It may have changed since `part` was made.
    is_stale: bool,
    /// It gets calls around each step, so it may change with no update.
    is_restless: bool,
}

/// `Err` holds the errors of the agent's own run.
pub(crate) type Outcome<T> = Result<T, Vec<Diagnostic>>;

pub(crate) fn run_options(picking: Picking) -> RunOptions {
    RunOptions { picking, is_offline: true, ..RunOptions::default() }
}

/// A machine that is yet to be started, and for which time stands still.
pub(crate) fn quiet_machine(loaded: &Arc<Loaded>, picking: Picking) -> (Machine, Arc<Hush>) {
    let hush = Arc::new(Hush::default());
    let mut machine = Machine::new(Arc::clone(loaded), run_options(picking), hush.clone());
    machine.set_time(0.0);
    (machine, hush)
}

pub(crate) fn has_ended(key: &[u8]) -> bool {
    key[0] == 1
}

fn parts(key: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = &key[1..];
    std::iter::from_fn(move || {
        let length = *rest.first()?;
        rest.split_off(..1 + if length == NUMBERED { size_of::<u32>() } else { length.into() })
    })
}

fn snapshot_in<'a>(part: &'a [u8], long_snapshots: &'a Table) -> &'a [u8] {
    match *part {
        [NUMBERED, a, b, c, d] => long_snapshots.get(u32::from_le_bytes([a, b, c, d])),
        _ => &part[1..],
    }
}

impl Walker {
    pub fn new(loaded: &Arc<Loaded>, picking: Picking) -> Walker {
        let (machine, hush) = quiet_machine(loaded, picking);
        let modules = loaded.program.modules.iter().map(|module| Held {
            part: Vec::new(),
            is_stale: true,
            is_restless: !module.configuration.module().is_self_contained,
        });
        Walker {
            machine,
            hush,
            long_snapshots: Table::default(),
            modules: modules.collect(),
            has_ended: false,
        }
    }

    pub fn start(&mut self) -> Result<Outcome<()>, Refusal> {
        let started = self.machine.start(None, None);
        self.settle(started)
    }

    pub fn step(&mut self, script: &mut Script) -> Result<Outcome<Stepped>, Refusal> {
        let modules = &mut self.modules;
        modules.iter_mut().for_each(|held| held.is_stale |= held.is_restless);
        let mut note_update = |event: &Event<'_>| {
            if let Event::Updating { call, .. } = event {
                modules[call.module].is_stale = true;
            }
        };
        let stepped = self.machine.step(Some(script), Some(&mut note_update));
        self.has_ended = matches!(stepped, Ok(Stepped::Ended(_)));
        self.settle(stepped)
    }

    /// Whether a claim's query has an answer.
    pub fn is_true(&mut self, aside: usize) -> Result<Outcome<bool>, Refusal> {
        let answers = self.machine.answers(aside, 1);
        self.settle(answers.map(|answers| !answers.is_empty()))
    }

    /// Refuses the result of calls that could have come out otherwise.
    fn settle<T>(&mut self, result: Result<T, Fault>) -> Result<Outcome<T>, Refusal> {
        if let Some(span) = self.machine.take_gambler() {
            let fix = "model it as a choice: `{ a ; b }`, or a query with an answer for each outcome, such as \
                       `N = one_of(1..=6)` in Rhai";
            // A module that is a program is handed both, unless it declines them.
            let more = if self.machine.time_reader().is_some() { DECLINE_THEM } else { "" };
            return Err(self.refuse(span, "takes a random number", &format!("{fix}{more}")));
        }
        if self.machine.has_read_time()
            && let Some(span) = self.machine.time_reader()
        {
            return Err(self.refuse(span, "reads the time", MODEL_IT));
        }
        Ok(result.map_err(|Fault| self.hush.take_errors()))
    }

    #[cold]
    fn refuse(&self, span: Span, deed: &str, fix: &str) -> Refusal {
        let is_module = self.machine.loaded().program.modules.iter().any(|module| module.span == span);
        let culprit = if is_module { "this module" } else { "this" };
        vec![Diagnostic::error(span, format!("cannot verify this agent: {culprit} {deed}")).with_help(fix)]
    }

    /// Writes the key of the state that it is in.
    pub fn write_key(&mut self, key: &mut Vec<u8>) -> Result<(), Refusal> {
        key.clear();
        key.push(self.has_ended.into());
        for (module, held) in self.modules.iter_mut().enumerate() {
            if std::mem::take(&mut held.is_stale) {
                let snapshot = self.machine.snapshot(module).map_err(|Fault| self.hush.take_errors())?;
                held.part.clear();
                if snapshot.len() <= LONGEST_IN_PLACE {
                    held.part.push(snapshot.len() as u8);
                    held.part.extend_from_slice(snapshot);
                } else {
                    let table = &mut self.long_snapshots;
                    let number = table.find(snapshot).unwrap_or_else(|| table.add(snapshot));
                    held.part.push(NUMBERED);
                    held.part.extend(number.to_le_bytes());
                }
            }
            key.extend_from_slice(&held.part);
        }
        Ok(())
    }

    /// Restores the modules that are in another state.
    pub fn go_to(&mut self, key: &[u8]) -> Result<(), Refusal> {
        for (module, (held, part)) in self.modules.iter_mut().zip(parts(key)).enumerate() {
            if std::mem::take(&mut held.is_stale) || held.part != part {
                let restored = self.machine.restore(module, snapshot_in(part, &self.long_snapshots));
                restored.map_err(|Fault| self.hush.take_errors())?;
                part.clone_into(&mut held.part);
            }
        }
        Ok(())
    }

    /// Each module's, in the state with this key.
    pub fn snapshots<'a>(&'a self, key: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        parts(key).map(|part| snapshot_in(part, &self.long_snapshots))
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.long_snapshots.size()
    }

    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        self.hush.take_warnings()
    }

    /// It can take no step after this.
    pub fn finalize(&mut self) {
        self.machine.finalize(&Ending::Done);
    }
}

impl Drop for Walker {
    fn drop(&mut self) {
        self.finalize();
    }
}
