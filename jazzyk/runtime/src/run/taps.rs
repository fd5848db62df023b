//! Calls as a tape or a profile sees them: timed, written down, or answered from a recording.

use std::time::Instant;

use jazzyk_sdk::Error;
use jazzyk_sdk::host::{Failed, Instance, Level, Services, Sink};

use super::calls::{Calls, Failure, Fault, Phase, Servant, Subject};
use super::deck::{Deck, Direction};
use super::profile::Profile;
use crate::control::lock;
use crate::tape::{Class, Outcome};

type TappedCall<'c> =
    &'c mut dyn FnMut(Option<&Instance>, &mut dyn Services, Option<&mut Sink<'_>>) -> Result<(), Failed>;

pub(super) struct Taps {
    pub deck: Option<Deck>,
    pub profile: Option<Profile>,
}

impl Taps {
    pub fn leaves_out(&self, module: usize) -> bool {
        self.deck.as_ref().is_some_and(|deck| deck.classes[module] == Class::LeftOut)
    }
}

impl Calls<'_> {
    #[inline(never)]
    pub fn make_tapped(
        &mut self,
        subject: Subject<'_>,
        mut sink: Option<&mut Sink<'_>>,
        call: TappedCall<'_>,
    ) -> Result<(), Fault> {
        let (module, ..) = subject.place(self.program);
        if self.deck().is_some_and(|deck| deck.is_light && !deck.stands_in(subject, module)) {
            return self.make_untapped(subject, |instance, services| {
                call(Some(instance), services, sink.as_deref_mut())
            });
        }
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
