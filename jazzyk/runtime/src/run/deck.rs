//! A run's tape, scene by scene: written down, or held against what a replay does.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use jazzyk_sdk::host::{self, link};
use jazzyk_sdk::{Host, Random, Stream, Value};
use jazzyk_syntax::{Diagnostic, Place};

use super::calls::{Calls, Fault, Phase, Subject};
use super::{Tape, unplaced};
use crate::control::{Control, lock};
use crate::tape::{Class, Names, Part, Player};
use crate::{Loaded, Recorder};

type Prints = Arc<Mutex<Vec<(Stream, String)>>>;

pub(super) enum Direction {
    Recording(Recorder),
    Playing(Player),
}

/// A tape, and what it needs to know of the program.
pub(super) struct Deck {
    pub direction: Direction,
    names: Names,
    pub classes: Vec<Class>,
    /// What each module that is left out has printed since its last call.
    pub prints: Vec<Prints>,
    /// The updates of this scene so far. Between two of them, equal queries have equal answers.
    pub updates: u64,
    pub digest: Random,
    /// Whether a scene is under way. A debugger asks its queries outside them.
    pub is_rolling: bool,
    /// A query of this scene was not in the recording.
    pub has_missed: bool,
    /// It is only ever replayed by the program that made it, so it passes over the calls that a replay makes again.
    pub is_light: bool,
}

/// The host of a module whose output a replay cannot make again.
struct Overheard {
    control: Arc<Control>,
    prints: Prints,
}

impl host::Agent for Overheard {
    fn print(&self, stream: Stream, line: &str) {
        lock(&self.prints).push((stream, line.to_owned()));
        self.control.relay(stream, line);
    }

    fn wake(&self) {
        self.control.wake();
    }

    fn now(&self) -> f64 {
        self.control.now()
    }

    fn interrupted(&self) -> bool {
        self.control.interrupted()
    }

    fn identity(&self) -> (Value, usize) {
        host::Agent::identity(&*self.control)
    }
}

impl Deck {
    pub fn new(tape: Tape, loaded: &Loaded) -> Result<Deck, Diagnostic> {
        let direction = match tape {
            Tape::Record(recorder) => Direction::Recording(recorder),
            Tape::Fed(recording, scenes) => Direction::Playing(Player::fed(&recording, &scenes)),
            Tape::Cued => Direction::Playing(Player::empty_for(loaded.options.limits.syntax.nesting)),
            Tape::Replay(recording) => {
                Direction::Playing(Player::new(&recording).map_err(|error| unplaced(&error))?)
            }
        };
        let names = Names { modules: Vec::new(), calls: Vec::new() };
        let (classes, prints, digest) = (Vec::new(), Vec::new(), Random::new(0));
        let mut deck = Deck {
            direction,
            names,
            classes,
            prints,
            updates: 0,
            digest,
            is_rolling: false,
            has_missed: false,
            is_light: false,
        };
        deck.fit(loaded);
        for (module, &class) in loaded.program.modules.iter().zip(&deck.classes) {
            if Class::of(module.configuration.module()) == Class::LeftOut && class != Class::LeftOut {
                let cause =
                    format!("`{}` took part in the recording, but its type here cannot replay", module.name);
                return Err(Diagnostic::error(module.span, cause)
                    .with_help("use the module that it was recorded with"));
            }
        }
        Ok(deck)
    }

    /// For a program that starts with the same modules as the last one.
    pub fn fit(&mut self, loaded: &Loaded) {
        let class_of = |module| match &self.direction {
            Direction::Playing(player) => player.class_of(module),
            Direction::Recording(_) => Class::of(module.configuration.module()),
        };
        self.classes = loaded.program.modules.iter().map(class_of).collect();
        self.names = Names::new(loaded);
        self.prints.resize_with(self.classes.len(), Prints::default);
    }

    /// Recordings hold these keys.
    pub fn key(&self, subject: Subject<'_>, module: usize) -> u64 {
        let mut key = Random::new(self.names.modules[module]);
        key.absorb(self.updates);
        match subject {
            Subject::Sift(_) => key.absorb(0),
            Subject::Query(call, bindings) | Subject::Update(call, bindings) => {
                key.absorb(if matches!(subject, Subject::Query(..)) { 1 } else { 2 });
                key.absorb(self.names.calls[call.number as usize]);
                call.arguments(bindings).iter().for_each(|value| key.absorb_value(value));
            }
            Subject::Module(_, phase) => key.absorb(phase as u64),
        }
        key.bits()
    }

    /// Whether a replay does without this call.
    pub fn stands_in(&self, subject: Subject<'_>, module: usize) -> bool {
        self.classes[module] == Class::LeftOut
            || matches!(subject, Subject::Module(_, Phase::Receive | Phase::Waiting))
    }
}

impl Calls<'_> {
    pub fn deck(&mut self) -> Option<&mut Deck> {
        self.kept.taps.as_mut()?.deck.as_mut()
    }

    pub fn player(&mut self) -> Option<&mut Player> {
        if let Direction::Playing(player) = &mut self.deck()?.direction { Some(player) } else { None }
    }

    pub fn recorder(&mut self) -> Option<&mut Recorder> {
        if let Direction::Recording(recorder) = &mut self.deck()?.direction { Some(recorder) } else { None }
    }

    /// `None` unless this is a replay that still follows its recording.
    pub fn read_tape<T>(
        &mut self,
        read: impl FnOnce(&mut Player) -> jazzyk_sdk::Result<T>,
    ) -> Result<Option<T>, Fault> {
        self.player().filter(|player| !player.is_stopped).map(read).transpose().map_err(|error| {
            self.stop_tape();
            self.shared.fail(unplaced(&error))
        })
    }

    pub fn stop_tape(&mut self) {
        self.player().into_iter().for_each(|player| player.is_stopped = true);
    }

    pub fn warn_of_cut(&mut self) {
        self.stop_tape();
        self.shared
            .report(&Diagnostic::warning(Place::Nowhere, "the recording is cut off after its last step"));
    }

    pub fn host_of(&mut self, module: usize) -> Host {
        let (control, nesting) = (Arc::clone(&self.shared.control), self.shared.limits.syntax.nesting);
        let is_tracing = self.shared.options.trace.is_some();
        match self.deck().filter(|deck| deck.classes[module] == Class::LeftOut) {
            Some(deck) => link(
                Arc::new(Overheard { control, prints: Arc::clone(&deck.prints[module]) }),
                nesting,
                is_tracing,
            ),
            None => link(control, nesting, is_tracing),
        }
    }

    /// Lets the time move on. In a replay, the player has moved to the scene.
    pub fn begin_scene(&mut self) {
        let control = &self.shared.control;
        if let Some(time) = self.player().and_then(|player| player.time()) {
            control.set_time(time);
        }
        control.look_afresh();
        if let Some(deck) = self.deck() {
            (deck.updates, deck.digest, deck.is_rolling, deck.has_missed) = (0, Random::new(0), true, false);
            control.take_time_told();
            control.take_printed();
        }
    }

    /// Writes the scene down, or holds it against the recording. `result` stands for how it ended.
    pub fn end_scene(&mut self, part: Part, result: u64) -> Result<(), Fault> {
        let shared = self.shared;
        let Some(deck) = self.deck() else { return Ok(()) };
        let printed = shared.control.take_printed();
        deck.is_rolling = false;
        // Only steps are judged by their updates, so that an edit of the agent's knowledge shows where it matters.
        let mut digest = if part == Part::Step { deck.digest.clone() } else { Random::new(0) };
        digest.absorb(printed.unwrap_or(0));
        digest.absorb(result);
        let digest = digest.bits() as u32;
        match &mut deck.direction {
            Direction::Recording(recorder) => {
                let written =
                    recorder.end_scene(part, shared.control.take_time_told(), digest, printed.is_some());
                written.map_err(|error| {
                    // One error is enough.
                    self.kept.taps.iter_mut().for_each(|taps| taps.deck = None);
                    shared.fail(unplaced(&error))
                })
            }
            Direction::Playing(player) if player.digest() == digest || matches!(part, Part::End(_)) => Ok(()),
            Direction::Playing(player) => {
                player.is_stopped = true;
                let place = match part {
                    Part::Initialize(module) => format!("as `{module}` is initialized"),
                    Part::Finalize(module) => format!("as `{module}` is finalized"),
                    _ => format!("at step {}", shared.step.load(Relaxed)),
                };
                let how = match deck.has_missed {
                    true => "it asks what the recorded run did not",
                    false => "its updates, its output or its end differ",
                };
                shared.has_failed.store(true, Relaxed);
                let error = Diagnostic::error(
                    Place::Nowhere,
                    format!("the replay diverges from the recording {place}: {how}"),
                );
                shared.report(
                    &error.with_help("`jazzyk debug` with the same arguments shows what it does there"),
                );
                Err(Fault)
            }
        }
    }
}
