//! Calls as a tape or a profile sees them: timed, written down, or answered from a recording.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use jazzyk_sdk::host::{self, Failed, Instance, Level, Services, Sink, link};
use jazzyk_sdk::{Error, Host, Random, Stream};
use jazzyk_syntax::{Diagnostic, Place};

use super::calls::{Calls, Failure, Fault, Phase, Servant, Subject};
use super::profile::Profile;
use super::{Tape, unplaced};
use crate::control::{Control, lock};
use crate::tape::{Class, Names, Outcome, Part, Player};
use crate::{Loaded, Recorder};

type Prints = Arc<Mutex<Vec<(Stream, String)>>>;
type TappedCall<'c> =
    &'c mut dyn FnMut(Option<&Instance>, &mut dyn Services, Option<&mut Sink<'_>>) -> Result<(), Failed>;

pub(super) struct Taps {
    pub deck: Option<Deck>,
    pub profile: Option<Profile>,
}

pub(super) enum Direction {
    Recording(Recorder),
    Playing(Player),
}

/// A tape, and what it needs to know of the program.
pub(super) struct Deck {
    pub direction: Direction,
    names: Names,
    classes: Vec<Class>,
    /// What each module that is left out has printed since its last call.
    prints: Vec<Prints>,
    /// The updates of this scene so far. Between two of them, equal queries have equal answers.
    updates: u64,
    digest: Random,
    /// Whether a scene is under way. A debugger asks its queries outside them.
    is_rolling: bool,
    /// A query of this scene was not in the recording.
    has_missed: bool,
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
}

impl Taps {
    pub fn leaves_out(&self, module: usize) -> bool {
        self.deck.as_ref().is_some_and(|deck| deck.classes[module] == Class::LeftOut)
    }
}

impl Deck {
    pub fn new(tape: Tape, loaded: &Loaded) -> Result<Deck, Diagnostic> {
        let direction = match tape {
            Tape::Record(recorder) => Direction::Recording(recorder),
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
    fn key(&self, subject: Subject<'_>, module: usize) -> u64 {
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
    fn stands_in(&self, subject: Subject<'_>, module: usize) -> bool {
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

    #[inline(never)]
    pub fn make_tapped(
        &mut self,
        subject: Subject<'_>,
        mut sink: Option<&mut Sink<'_>>,
        call: TappedCall<'_>,
    ) -> Result<(), Fault> {
        let mut taps = self.kept.taps.take().expect("the run is tapped");
        let Taps { deck, profile } = &mut *taps;
        let mut attempt = |calls: &mut Self, mut sink: Option<&mut Sink<'_>>| {
            let began = profile.is_some().then(Instant::now);
            let outcome =
                calls.attempt(subject, |instance, services| call(instance, services, sink.as_deref_mut()));
            if let Some((profile, began)) = profile.as_mut().zip(began) {
                profile.count(
                    subject,
                    calls.program,
                    began.elapsed(),
                    sink.is_some_and(|sink| sink.count > 0),
                );
            }
            outcome.map_err(|interruption| calls.failure(interruption))
        };
        let (module, ..) = subject.place(self.program);
        let outcome = match deck {
            None => attempt(self, sink),
            Some(deck) => {
                if matches!(subject, Subject::Update(..)) {
                    deck.updates += 1;
                    let key = deck.key(subject, module);
                    deck.digest.absorb(key);
                }
                match deck.direction {
                    Direction::Recording(_) => self.record(deck, subject, &mut sink, attempt),
                    Direction::Playing(_) => self.play(deck, subject, sink, attempt),
                }
            }
        };
        self.kept.taps = Some(taps);
        outcome.map_err(|failure| self.report(subject, &failure.errors))
    }

    fn record(
        &mut self,
        deck: &mut Deck,
        subject: Subject<'_>,
        sink: &mut Option<&mut Sink<'_>>,
        attempt: impl FnOnce(&mut Self, Option<&mut Sink<'_>>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let (module, ..) = subject.place(self.program);
        let (stands_in, mailbox) = (deck.stands_in(subject, module), &mut self.kept.mailbox);
        let (draws, had_end, start) =
            (mailbox.draws, mailbox.end.is_some(), sink.as_ref().map_or(0, |sink| sink.values.len()));
        mailbox.warnings = stands_in.then(Vec::new);
        let result = attempt(self, sink.as_deref_mut());
        // A module that needs no world fails again by itself.
        let is_news =
            |failure: &&Failure| failure.was_interrupted || deck.classes[module] != Class::SelfContained;
        let failure = result.as_ref().err().filter(is_news);
        let is_wait = matches!(subject, Subject::Module(_, Phase::Waiting));
        if failure.is_none() && (!stands_in || is_wait) || !(deck.is_rolling || is_wait) {
            return result;
        }

        let (mut outcome, mailbox) = (Outcome::default(), &mut self.kept.mailbox);
        if let Some(Failure { errors, was_interrupted }) = failure {
            (outcome.errors, outcome.has_failed, outcome.was_interrupted) =
                (errors.clone(), true, *was_interrupted);
        }
        if stands_in {
            outcome.prints = std::mem::take(&mut *lock(&deck.prints[module]));
            outcome.warnings = mailbox.warnings.take().unwrap_or_default();
            outcome.draws = mailbox.draws - draws;
            outcome.end = mailbox.end.as_ref().filter(|_| !had_end).map(|(_, why)| why.clone());
            if matches!(subject, Subject::Module(_, Phase::Receive)) && deck.classes[module] == Class::Replays
            {
                outcome.input.clone_from(&mailbox.input);
            }
            if let Some(sink) = sink.as_ref().filter(|_| result.is_ok()) {
                (outcome.values, outcome.answers, outcome.is_cut) =
                    (sink.values[start..].to_vec(), sink.count, sink.count == sink.wanted);
            }
        }
        if sink.is_some() || !outcome.is_empty() {
            let key = deck.key(subject, module);
            if let Direction::Recording(recorder) = &mut deck.direction {
                recorder.note(key, outcome);
            }
        }
        result
    }

    fn play(
        &mut self,
        deck: &mut Deck,
        subject: Subject<'_>,
        sink: Option<&mut Sink<'_>>,
        attempt: impl FnOnce(&mut Self, Option<&mut Sink<'_>>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let (module, ..) = subject.place(self.program);
        let Direction::Playing(player) = &deck.direction else { unreachable!("the tape is playing") };
        let recorded = (deck.is_rolling && player.has_outcomes())
            .then(|| player.outcome(deck.key(subject, module)))
            .flatten();
        let failure = recorded.filter(|outcome| outcome.has_failed).map(|outcome| Failure {
            errors: outcome.errors.clone(),
            was_interrupted: outcome.was_interrupted,
        });
        if !deck.stands_in(subject, module) {
            return match failure {
                None => attempt(self, sink),
                Some(failure) if failure.was_interrupted => Err(failure),
                Some(failure) => attempt(self, sink).or(Ok(())).and(Err(failure)),
            };
        }

        if let (Some(sink), Subject::Query(call, _), None) = (sink, subject, &failure) {
            let width = call.output_names.len();
            let serves = |outcome: &&Outcome| {
                (!outcome.is_cut || outcome.answers >= sink.wanted)
                    && outcome.answers.checked_mul(width) == Some(outcome.values.len())
            };
            let Some(outcome) = recorded.filter(serves) else {
                deck.has_missed = true;
                let name = &self.program.modules[module].name;
                let cause = format!(
                    "a replay leaves `{name}` out, and the recording has no answer to this query here"
                );
                return Err(Failure { errors: vec![Error::new(cause)], was_interrupted: false });
            };
            sink.count = outcome.answers.min(sink.wanted);
            sink.values.extend_from_slice(&outcome.values[..sink.count * width]);
        }
        if let Some(outcome) = recorded {
            outcome.prints.iter().for_each(|(stream, line)| self.shared.control.relay(*stream, line));
            let mut servant = Servant { shared: self.shared, mailbox: &mut self.kept.mailbox, subject };
            outcome.warnings.iter().for_each(|warning| servant.report(Level::Warning, warning.clone()));
            (0..outcome.draws).for_each(|_| _ = servant.chance());
            servant.deliver(&outcome.input);
            outcome.end.iter().for_each(|why| servant.end_run(why));
        }
        failure.map_or(Ok(()), Err)
    }
}
