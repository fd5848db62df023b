//! One test with one seed, on a virtual clock.

use std::collections::HashSet;

use jazzyk_engine::Event;
use jazzyk_runtime::{Ending, Fault, Machine, Stepped};
use jazzyk_sdk::Value;
use jazzyk_syntax::suite::{Claim, Statement, Stretch, Test};
use jazzyk_syntax::{Diagnostic, Span};

use crate::journal::SharedJournal;
use crate::{counted, lock};

/// A body's natural pace.
const STEP_SECONDS: f64 = 0.02;
/// Times that are closer than this differ only by rounding.
const INSTANT: f64 = 1e-9;
const UNSTATED: Stretch = Stretch::Steps(1000);

/// Where each update, `exit` and `skip` that has run starts.
pub(crate) type Reached = HashSet<u32>;

pub(crate) struct Trial<'a> {
    pub machine: Machine,
    pub journal: &'a SharedJournal,
    reached: &'a mut Reached,
    worlds: Vec<usize>,
    /// Of the latest step.
    time: f64,
    /// The latest step found nothing to do, and the test has changed nothing since.
    pub is_at_rest: bool,
    pub ending: Option<Ending>,
    /// The queries to bodies that had no answer in the latest step, by number, with their bindings.
    pub unanswered: Vec<(u32, Vec<Value>)>,
    /// The statement under way.
    pub span: Span,
}

pub(crate) enum Miss {
    Expectation(Diagnostic),
    /// Its error has gone to the console. With the statement under way, if there was one.
    Fault(Option<Span>),
}

impl From<Fault> for Miss {
    fn from(_: Fault) -> Miss {
        Miss::Fault(None)
    }
}

impl Miss {
    /// Returns whether it is an error in the run.
    pub fn add_to(self, errors: &mut Vec<Diagnostic>) -> bool {
        match (self, errors.first_mut()) {
            (Miss::Expectation(error), _) => {
                errors.insert(0, error);
                return false;
            }
            (Miss::Fault(span), Some(error)) => {
                error.notes.extend(span.map(|span| (span.into(), "the test had come this far".to_owned())));
            }
            (Miss::Fault(span), None) => {
                let place = span.map_or(jazzyk_syntax::Place::Nowhere, Into::into);
                errors.push(Diagnostic::error(place, "the run was interrupted"));
            }
        }
        true
    }
}

/// How a stretch of steps came to its end.
#[derive(PartialEq, Eq)]
enum Outcome {
    /// The claim turned out as was being watched for.
    Found,
    Whole,
    /// The run ended before the stretch did.
    Cut,
}

impl<'a> Trial<'a> {
    pub fn new(machine: Machine, journal: &'a SharedJournal, reached: &'a mut Reached) -> Trial<'a> {
        Trial {
            machine,
            journal,
            reached,
            worlds: Vec::new(),
            time: 0.0,
            is_at_rest: false,
            ending: None,
            unanswered: Vec::new(),
            span: Span::default(),
        }
    }

    pub fn run(mut self, test: &Test) -> Result<(), Miss> {
        self.machine.set_time(0.0);
        let outcome = self.machine.start(None, None).map_err(Miss::from).and_then(|()| {
            test.statements.iter().try_for_each(|&(statement, span)| {
                self.span = span;
                self.statement(statement).map_err(|miss| match miss {
                    Miss::Fault(_) => Miss::Fault(Some(span)),
                    other => other,
                })
            })
        });
        self.machine.finalize(self.ending.as_ref().unwrap_or(&Ending::Done));
        outcome
    }

    fn statement(&mut self, statement: Statement) -> Result<(), Miss> {
        match statement {
            Statement::Given(mst) => self.perform(mst),
            Statement::World(mst) => {
                self.worlds.push(mst);
                Ok(())
            }
            Statement::Run(stretch) => match self.watch(stretch, None)? {
                Outcome::Cut => {
                    Err(self.miss(format!("the run does not last another {}", length(stretch)), None))
                }
                _ => Ok(()),
            },
            Statement::Expect(claim) => {
                lock(self.journal).shows_all = true;
                if self.holds(claim)? {
                    return Ok(());
                }
                Err(self.miss(format!("this does not hold {}", self.moment()), Some(claim)))
            }
            Statement::Eventually(claim, stretch) => {
                let stretch = stretch.unwrap_or(UNSTATED);
                let message = match self.watch(stretch, Some((claim, true)))? {
                    Outcome::Found => return Ok(()),
                    Outcome::Whole => format!("this does not come true within {}", length(stretch)),
                    Outcome::Cut => "this does not come true before the run ends".to_owned(),
                };
                Err(self.miss(message, Some(claim)))
            }
            Statement::Always { query, holds, stretch } => {
                let (claim, has_ended) = (Claim::Query(query), self.ending.is_some());
                match (self.watch(stretch.unwrap_or(UNSTATED), Some((claim, !holds)))?, stretch) {
                    (Outcome::Found, _) => {
                        let verb = if holds { "does not hold" } else { "holds" };
                        Err(self.miss(format!("this query {verb} {}", self.moment()), Some(claim)))
                    }
                    (Outcome::Cut, Some(stretch)) => {
                        Err(self.miss(format!("the run does not last another {}", length(stretch)), None))
                    }
                    (Outcome::Cut, None) if has_ended => {
                        Err(self.miss("no step is left to judge".to_owned(), None))
                    }
                    _ => Ok(()),
                }
            }
        }
    }

    fn perform(&mut self, mst: usize) -> Result<(), Miss> {
        self.is_at_rest = false;
        lock(self.journal).shows_all = false;
        lock(self.journal).is_closed = true;
        let exit = self.machine.perform(mst);
        lock(self.journal).is_closed = false;
        match exit? {
            None => Ok(()),
            Some(_) => Err(self.miss(format!("the test itself reached an `exit` {}", self.moment()), None)),
        }
    }

    fn holds(&mut self, claim: Claim) -> Result<bool, Fault> {
        match claim {
            Claim::Query(query) => Ok(!self.machine.answers(query, 1)?.is_empty()),
            Claim::Exit(status) => Ok(self.ending == Some(Ending::Exit(status))),
        }
    }

    /// Takes steps until the stretch is over, or the claim has this truth after one of them.
    fn watch(&mut self, stretch: Stretch, watched: Option<(Claim, bool)>) -> Result<Outcome, Miss> {
        let (steps, end) = match stretch {
            Stretch::Steps(steps) => (steps, None),
            Stretch::Seconds(seconds) => (u64::MAX, Some(self.time + seconds)),
        };
        for taken in 0..steps {
            if taken > 0 && end.is_some_and(|end| self.time + INSTANT >= end) {
                break;
            } else if self.ending.is_some() {
                return Ok(Outcome::Cut);
            }
            // What was done on `initialize` is judged with the first step.
            let is_opening = watched.is_some() && self.machine.steps() == 0;
            self.step(taken == 0 && !is_opening, end)?;
            lock(self.journal).shows_all = is_opening;
            if let Some((claim, truth)) = watched
                && self.holds(claim)? == truth
            {
                return Ok(Outcome::Found);
            }
        }
        Ok(Outcome::Whole)
    }

    /// An agent at rest sleeps until its next timer, or to the `end` of the stretch.
    fn next_time(&mut self, end: Option<f64>) -> Result<f64, Fault> {
        if self.machine.steps() == 0 {
            return Ok(0.0);
        }
        let alarm = self.machine.next_alarm()?;
        let beat = ((self.time + STEP_SECONDS) * 1e9).round() / 1e9;
        let waking = alarm.or(end).filter(|_| self.is_at_rest && self.worlds.is_empty());
        let time = waking.map_or(beat, |waking| waking.max(beat)).min(end.unwrap_or(f64::INFINITY));
        Ok(alarm.filter(|alarm| (time..=time + INSTANT).contains(alarm)).unwrap_or(time))
    }

    fn step(&mut self, is_first_of_statement: bool, end: Option<f64>) -> Result<(), Miss> {
        self.time = self.next_time(end)?;
        self.machine.set_time(self.time);
        (0..self.worlds.len()).try_for_each(|index| self.perform(self.worlds[index]))?;
        let mut journal = lock(self.journal);
        journal.begin_step(self.machine.steps() + 1, is_first_of_statement);
        journal.shows_all = false;
        drop(journal);

        self.unanswered.clear();
        let loaded = self.machine.loaded().clone();
        let is_body = |module: usize| loaded.program.modules[module].configuration.module().is_body;
        let mut listener = |event: &Event<'_>| match *event {
            Event::Updating { call, .. } => _ = self.reached.insert(call.span.start),
            Event::Skip(span) | Event::Exit(span) => _ = self.reached.insert(span.start),
            Event::Answered { call, bindings, count: 0, .. } if is_body(call.module) => {
                self.unanswered.push((call.number, bindings.to_vec()));
            }
            Event::Answered { .. } => {}
        };
        let stepped = self.machine.step(None, Some(&mut listener))?;
        self.is_at_rest = stepped == Stepped::Idle;
        if let Stepped::Ended(ending) = stepped {
            self.ending = Some(ending);
            self.machine.take_leave()?;
        }
        Ok(())
    }

    fn moment(&self) -> String {
        match self.machine.steps() {
            0 => "before the first step".to_owned(),
            step => format!("after step {step}"),
        }
    }

    pub fn seconds(&self) -> f64 {
        (self.time * 1e6).round() / 1e6
    }
}

fn length(stretch: Stretch) -> String {
    match stretch {
        Stretch::Steps(steps) => counted(steps, "step"),
        Stretch::Seconds(seconds) => counted(seconds, "second"),
    }
}
