//! When the next step may start: pace, rest, and bodies that hold the agent back.

use std::time::{Duration, Instant};

use jazzyk_engine::Program;
use jazzyk_sdk::Waiting;

use super::Rate;
use super::calls::{Calls, Fault, Subject};

const BODY_PERIOD: Duration = Duration::from_millis(20);

pub(super) struct Pace {
    rate: Rate,
    bodies: Vec<usize>,
    /// When the next step is due by the pace alone. `None` where there is no waiting.
    due: Option<Instant>,
}

#[derive(PartialEq, Eq)]
pub(super) enum Waited {
    LongEnough,
    /// Nothing can wake the agent.
    ForEver,
}

/// What all modules together are waiting for.
struct Prospect {
    can_wake: bool,
    earliest: Option<Instant>,
}

impl Pace {
    pub fn new(program: &Program, rate: Rate) -> Pace {
        let is_body = |index: &usize| program.modules[*index].configuration.module().is_body;
        let bodies: Vec<_> = (0..program.modules.len()).filter(is_body).collect();
        let rate = if rate == Rate::Natural && bodies.is_empty() { Rate::Max } else { rate };
        Pace { rate, bodies, due: None }
    }

    /// Returns early on a stop.
    #[inline]
    pub fn wait(&mut self, calls: &mut Calls<'_>, may_rest: bool) -> Result<Waited, Fault> {
        if !may_rest && self.rate == Rate::Max && self.bodies.is_empty() {
            return Ok(Waited::LongEnough);
        }
        let control = &calls.shared.control;
        if may_rest {
            let Prospect { can_wake, earliest } = prospect(calls)?;
            if !can_wake && self.bodies.is_empty() && !control.is_woken() {
                return Ok(Waited::ForEver);
            }
            calls.shared.trace(format_args!("rest"));
            control.sleep(earliest, true);
        }
        match (self.rate, self.due) {
            (Rate::Natural, Some(due)) if !may_rest => {
                control
                    .sleep(Some(prospect(calls)?.earliest.map_or(due, |earliest| earliest.min(due))), true);
            }
            (Rate::Every(_), Some(due)) => control.sleep(Some(due), false),
            _ => {}
        }
        self.await_bodies(calls)?;
        self.due = match self.rate {
            Rate::Max => None,
            Rate::Natural => Some(self.next_due(BODY_PERIOD)),
            Rate::Every(period) => Some(self.next_due(period)),
        };
        Ok(Waited::LongEnough)
    }

    /// A step that starts a little late does not delay the next, and one that is early or far too late
    /// starts the beat anew.
    fn next_due(&self, period: Duration) -> Instant {
        let now = Instant::now();
        self.due.filter(|&due| due <= now && now < due + period / 2).unwrap_or(now) + period
    }

    fn await_bodies(&self, calls: &mut Calls<'_>) -> Result<(), Fault> {
        let control = &calls.shared.control;
        for &body in &self.bodies {
            control.look_afresh();
            while !control.is_stopping() && waiting(calls, body)? == Waiting::Hold {
                control.sleep(None, true);
                control.look_afresh();
            }
        }
        Ok(())
    }
}

pub(super) fn waiting(calls: &mut Calls<'_>, module: usize) -> Result<Waiting, Fault> {
    if calls.kept.is_self_contained[module] {
        return Ok(Waiting::Nothing);
    }
    calls.make(Subject::Module(module), |instances, services| instances[module].waiting(services))
}

fn prospect(calls: &mut Calls<'_>) -> Result<Prospect, Fault> {
    let mut prospect = Prospect { can_wake: false, earliest: None };
    for module in 0..calls.kept.instances.len() {
        let waiting = waiting(calls, module)?;
        prospect.can_wake |= waiting != Waiting::Nothing;
        if let Waiting::Time(time) = waiting {
            prospect.earliest = prospect.earliest.into_iter().chain(calls.shared.control.instant(time)).min();
        }
    }
    Ok(prospect)
}
