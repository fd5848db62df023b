//! What a tool needs to watch a running agent: its modules' portraits, and a tape that can start between any two steps.

use std::sync::atomic::Ordering::Relaxed;

use jazzyk_engine::Event;
use jazzyk_sdk::{Value, host};
use jazzyk_syntax::Span;

use super::calls::Fault;
use super::deck::Deck;
use super::mind::Bodies;
use super::taps::Taps;
use super::{Core, Mind, RunOptions, Tape};
use crate::Recorder;
use crate::control::lock;

/// Of one step. A `when each` may make millions.
const MOST_DETAILS: usize = 500;

/// A moment from which the scenes that follow can be replayed.
pub struct Cue {
    pub mind: Mind,
    /// Every module that a replay runs has saved its state in it.
    pub is_whole: bool,
    pub(super) is_taped: bool,
    pub(super) options: RunOptions,
}

/// A module as people see it.
#[derive(Clone)]
pub struct Portrait {
    pub state: String,
    /// As `draw` in `jazzyk.h` gives it.
    pub drawing: String,
}

/// What one step did.
#[derive(Clone, Default)]
pub struct Heard {
    /// Each update, `exit` and `skip`.
    pub deeds: Vec<Span>,
    /// Those of the first deeds' conditions, from the outermost.
    pub bindings: Vec<Vec<Value>>,
    /// The first queries, each with whether it had an answer.
    pub queries: Vec<(Span, bool)>,
}

impl Heard {
    pub fn hear(&mut self, event: &Event<'_>) {
        let (span, bindings) = match *event {
            Event::Updating { call, bindings } => (call.span, bindings),
            Event::Skip(span) | Event::Exit(span) => (span, &[][..]),
            Event::Answered { call, count, .. } => {
                return self
                    .queries
                    .extend((self.queries.len() < MOST_DETAILS).then_some((call.span, count > 0)));
            }
        };
        self.deeds.push(span);
        self.bindings.extend((self.bindings.len() < MOST_DETAILS).then(|| bindings.to_vec()));
    }
}

impl Core {
    /// `None` for a module that a replay leaves out.
    pub(super) fn portraits(&mut self) -> Result<Vec<Option<Portrait>>, Fault> {
        let count = self.kept.instances.len();
        let portrait = |index: usize| {
            if self.kept.instances[index].is_none() {
                return Ok(None);
            }
            let mut text = |event| Ok(String::from_utf8_lossy(self.fetch(index, event)?).into_owned());
            Ok(Some(Portrait { state: text(host::Event::Inspect)?, drawing: text(host::Event::Draw)? }))
        };
        (0..count).map(portrait).collect()
    }

    /// If not, its steps follow from its mind alone. A query's own modules do not count.
    fn needs_tape(&self) -> bool {
        let mut modules = self.loaded.program.modules.iter().zip(&self.kept.is_self_contained);
        modules.any(|(module, is_closed)| !is_closed && module.span.start < self.loaded.source.program().end)
            || self.loaded.program.never_rests
            || lock(&self.shared.control.time_reader).is_some()
    }

    /// From now on its scenes are kept in memory. Any that were not taken are dropped.
    pub(super) fn cue(&mut self) -> Result<Cue, Fault> {
        if !self.needs_tape() {
            self.kept.taps = None;
        } else if self.kept.taps.is_none() {
            self.put_on(Tape::Record(Recorder::in_memory()))?;
        }
        self.take_scenes();
        self.calls().deck().into_iter().for_each(|deck| deck.is_light = true);
        let is_kept = |index: usize| {
            self.is_saved(index, Bodies::Included)
                || self.kept.taps.as_ref().is_some_and(|it| it.leaves_out(index))
        };
        let is_whole = (0..self.kept.instances.len()).all(is_kept);
        let options = RunOptions { is_offline: true, ..self.shared.options.clone() };
        Ok(Cue { mind: self.mind(Bodies::Included)?, is_whole, is_taped: self.kept.taps.is_some(), options })
    }

    pub(super) fn put_on(&mut self, tape: Tape) -> Result<(), Fault> {
        let mut deck = Deck::new(tape, &self.loaded).map_err(|error| self.shared.fail(error))?;
        deck.is_light = true;
        self.kept.taps = Some(Box::new(Taps { deck: Some(deck), profile: None }));
        self.shared.control.is_taped.store(true, Relaxed);
        Ok(())
    }

    pub(super) fn take_scenes(&mut self) -> Vec<u8> {
        self.calls().recorder().map(Recorder::take_scenes).unwrap_or_default()
    }

    /// Puts a replay in the state of `mind`, whatever its tape.
    pub(super) fn wind_to(&mut self, mind: &Mind) -> Result<(), Fault> {
        self.take_mind(mind, |core, index| core.is_saved(index, Bodies::Included))?;
        self.shared.control.set_time(mind.time);
        self.shared.control.look_afresh();
        Ok(())
    }
}
