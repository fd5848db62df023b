//! One agent's run, with a position in it that can be moved both ways.

mod film;
mod reels;
mod source;
mod view;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use jazzyk_debug::Viewer;
use jazzyk_engine::Verdict;
use jazzyk_runtime::{
    Cast, Console, Cue, Ending, Fault, Heard, Input, LoadOptions, Loaded, Machine, Recording, Registry,
    RunOptions, Spectacle, Standing, Stepped, Stopper,
};
use jazzyk_syntax::Span;

use self::film::Film;
use self::reels::Reels;
pub use self::source::Progress;
use self::source::{Alone, Source, Troupe};
use crate::Outcome;
use crate::journal::{Hushed, Journal};

/// How long other work than live steps may keep a request waiting.
pub const SLICE: Duration = Duration::from_millis(30);

pub struct Run {
    source: Source,
    pub loaded: Arc<Loaded>,
    journal: Arc<Journal>,
    registry: Registry,
    pub first: u64,
    /// The furthest step that it is known to have taken.
    pub last: u64,
    pub position: u64,
    pub ending: Option<Ending>,
    pub is_resting: bool,
    /// The last live step, if it was listened to.
    heard: Option<Heard>,
    film: Film,
}

/// A query's variables, and some of its answers.
pub type Answers = (Vec<String>, Vec<Vec<jazzyk_sdk::Value>>);

fn hushed(journal: &Arc<Journal>) -> Arc<dyn Console> {
    Arc::new(Hushed(Arc::clone(journal)))
}

impl Run {
    fn new(
        source: Source,
        loaded: Arc<Loaded>,
        journal: &Arc<Journal>,
        registry: &Registry,
        first: u64,
    ) -> Run {
        let (journal, registry) = (Arc::clone(journal), registry.clone());
        let (ending, heard, film) = Default::default();
        Run {
            source,
            loaded,
            journal,
            registry,
            first,
            last: first,
            position: first,
            ending,
            is_resting: false,
            heard,
            film,
        }
    }

    /// `None` once errors have gone to the journal, as with the next two.
    pub fn alone(
        loaded: Loaded,
        options: RunOptions,
        journal: &Arc<Journal>,
        registry: &Registry,
    ) -> Option<Run> {
        let loaded = Arc::new(loaded);
        let mut machine = Machine::new(Arc::clone(&loaded), options, journal.console());
        let cue = machine.start_watched().and_then(|()| machine.cue());
        let cue = cue.inspect_err(|_| machine.finalize(&Ending::Failed)).ok()?;
        let reels = Reels::new(cue, Arc::clone(&loaded), registry.clone(), hushed(journal));
        let alone = Alone { paused_at: Some(machine.clock()), machine, reels };
        Some(Run::new(Source::Alone(Box::new(alone)), loaded, journal, registry, 0))
    }

    /// It follows nobody yet.
    pub fn team(cast: Cast, options: RunOptions, journal: &Arc<Journal>, registry: &Registry) -> Option<Run> {
        let spectacle = Spectacle::start(cast, options, journal.console());
        let spectacle = spectacle.map_err(|error| journal.complain(error.cause())).ok()?;
        if spectacle.members().is_empty() {
            journal.complain("the team has no agents");
            return None;
        }
        // Each call in it has a time limit.
        while spectacle.standing(SLICE) == Standing::InRound {}
        let loaded = spectacle.program_of(0);
        let troupe = Troupe { spectacle, number: 0, reels: None, is_alive: false, began: None };
        Some(Run::new(Source::Team(Box::new(troupe)), loaded, journal, registry, 0))
    }

    pub fn recording(
        recording: Recording,
        loaded: Loaded,
        journal: &Arc<Journal>,
        registry: &Registry,
    ) -> Option<Run> {
        let (loaded, first) =
            (Arc::new(loaded), recording.wrapping.resumed.as_ref().map_or(0, |mind| mind.step));
        let viewer = Viewer::new(Arc::new(recording), Arc::clone(&loaded), &journal.console(), true).ok()?;
        Some(Run::new(Source::Recording(Box::new(viewer)), loaded, journal, registry, first))
    }

    pub fn is_recording(&self) -> bool {
        matches!(self.source, Source::Recording(_))
    }

    pub fn is_in_round(&self) -> bool {
        self.source.is_in_round()
    }

    /// Its team may go on without it.
    pub fn has_left(&self) -> bool {
        matches!(&self.source, Source::Team(troupe) if !troupe.is_alive)
    }

    pub fn stopper(&self) -> Option<Stopper> {
        if let Source::Alone(alone) = &self.source { Some(alone.machine.stopper()) } else { None }
    }

    /// Of a live team: each agent's name and program.
    pub fn members(&self) -> Vec<(String, PathBuf)> {
        if let Source::Team(troupe) = &self.source { troupe.spectacle.members() } else { Vec::new() }
    }

    pub fn programs(&self) -> Vec<Arc<Loaded>> {
        if let Source::Team(troupe) = &self.source {
            troupe.spectacle.programs()
        } else {
            vec![Arc::clone(&self.loaded)]
        }
    }

    /// The past starts here.
    fn begin_anew(&mut self, loaded: Arc<Loaded>, cue: Option<Cue>) -> Option<Reels> {
        let step = cue.as_ref().map_or(0, |cue| cue.mind.step);
        (self.first, self.last, self.position, self.is_resting) = (step, step, step, false);
        (self.heard, self.film, self.loaded) = (None, Film::default(), loaded);
        Some(Reels::new(cue?, Arc::clone(&self.loaded), self.registry.clone(), hushed(&self.journal)))
    }

    pub fn follow(&mut self, number: usize) {
        let Source::Team(troupe) = &mut self.source else { return };
        let (cue, loaded) = (troupe.spectacle.follow(number), troupe.spectacle.program_of(number));
        let reels = self.begin_anew(loaded, cue);
        if let Source::Team(troupe) = &mut self.source {
            (troupe.number, troupe.is_alive, troupe.reels) = (number, reels.is_some(), reels);
        }
    }

    /// Has the edited program take over, if it can. `input` is a lone agent's.
    pub fn edit(&mut self, input: &Input, options: &LoadOptions, is_changed: impl Fn(&Path) -> bool) -> bool {
        match &mut self.source {
            Source::Alone(alone) => {
                let edited =
                    alone.machine.edit(input, options, &self.registry).and_then(|()| alone.machine.cue());
                let Ok(cue) = edited else { return false };
                let loaded = Arc::clone(alone.machine.loaded());
                if let (Some(reels), Source::Alone(alone)) =
                    (self.begin_anew(loaded, Some(cue)), &mut self.source)
                {
                    alone.reels = reels;
                }
                true
            }
            Source::Team(troupe) => {
                let (has_taken_hold, number) =
                    (troupe.spectacle.edit(is_changed, options, &self.registry), troupe.number);
                if !Arc::ptr_eq(&troupe.spectacle.program_of(number), &self.loaded) {
                    self.follow(number);
                }
                self.is_resting = false;
                has_taken_hold
            }
            Source::Recording(_) => false,
        }
    }

    pub fn pause_clock(&mut self) {
        if let Source::Alone(alone) = &mut self.source {
            alone.paused_at.get_or_insert(alone.machine.clock());
        }
    }

    /// Takes new steps or rounds: up to `count`, or of a recording, a slice's worth.
    pub fn advance(&mut self, count: u64) -> Progress {
        self.journal.step.store(self.last + 1, Relaxed);
        let mut progress = match &mut self.source {
            Source::Alone(alone) => alone.advance(count),
            Source::Team(troupe) => troupe.advance(count),
            Source::Recording(viewer) => scan(viewer, self.last, &self.journal),
        };
        if let Some(steps) = progress.steps {
            if self.position == self.last && !self.is_recording() {
                self.position = steps;
            }
            (self.last, self.heard) = (steps, progress.heard.take());
        }
        if let (Some(ending), Source::Alone(alone)) = (&progress.ending, &mut self.source) {
            alone.machine.finalize(ending);
        }
        (self.ending, self.is_resting) = (progress.ending.clone(), progress.is_resting);
        self.first = self.source.first().unwrap_or(self.first);
        self.position = self.position.max(self.first);
        progress
    }

    /// What a step did. It is replayed, unless it is the last and was listened to.
    pub fn heard(&mut self, step: u64) -> Outcome<Heard> {
        if let Some(heard) = self.heard.as_ref().filter(|_| step == self.last) {
            return Ok(heard.clone());
        }
        let mut heard = Heard::default();
        if step > self.first {
            // Its error, if it had one, was shown when it was first taken.
            self.replay(
                step - 1,
                |machine| Ok(_ = machine.step(None, Some(&mut |event| heard.hear(event)))),
            )?;
        }
        Ok(heard)
    }

    fn replay<T>(&mut self, step: u64, work: impl FnOnce(&mut Machine) -> Result<T, Fault>) -> Outcome<T> {
        self.journal.aside(|| work(self.source.machine_at(step)?))
    }

    /// What became of these deeds in the step at the position.
    pub fn probe(&mut self, deeds: &[Span]) -> Outcome<Vec<Verdict>> {
        let before = self.position.checked_sub(1).filter(|before| *before >= self.first);
        self.replay(before.ok_or("there is no step before this point yet")?, |machine| {
            Ok(machine.probe(deeds))
        })
    }

    /// Up to `wanted` answers to each query, in the state at the position.
    pub fn ask(&mut self, queries: &[&str], wanted: usize) -> Outcome<Vec<Answers>> {
        let is_live = self.position == self.last && self.ending.is_none();
        let Run { source, journal, registry, position, .. } = self;
        journal.aside(|| {
            // The live agent also has the modules that a replay leaves out.
            let machine = match source {
                Source::Alone(alone) if is_live => &mut alone.machine,
                Source::Recording(viewer) => {
                    viewer.seek(*position)?;
                    viewer.show(true);
                    &mut viewer.machine
                }
                source => source.machine_at(*position)?,
            };
            let known = machine.loaded().options.appendices.iter().map(|(_, text)| &text[..]);
            if !known.eq(queries.iter().map(|query| query.as_bytes())) {
                let appendices =
                    queries.iter().map(|&query| (PathBuf::from("<query>"), query.into())).collect();
                let options = LoadOptions { appendices, ..machine.loaded().options.clone() };
                machine.reload(&options, registry, &hushed(journal))?;
            }
            let answers = |aside| {
                let rows = machine.answers(aside, wanted)?;
                Ok((machine.loaded().program.variables_of(aside).into_iter().map(Into::into).collect(), rows))
            };
            (0..queries.len()).map(answers).collect::<Result<_, Fault>>()
        })
    }
}

/// Replays a recording on from `step`, to learn its length and its output.
fn scan(viewer: &mut Viewer, step: u64, journal: &Journal) -> Progress {
    let mut ending = viewer.seek(step).err().map(|Fault| Ending::Failed);
    let began = Instant::now();
    viewer.show(true);
    while ending.is_none() && began.elapsed() < SLICE {
        journal.step.store(viewer.machine.steps() + 1, Relaxed);
        ending = match viewer.step_by(|machine| machine.step(None, None)) {
            Ok(Stepped::Busy | Stepped::Idle) => None,
            Ok(Stepped::Ended(ending)) => Some(ending),
            Err(Fault) => Some(Ending::Failed),
        };
    }
    viewer.show(false);
    Progress { steps: Some(viewer.machine.steps().max(step)), ending, ..Progress::default() }
}
