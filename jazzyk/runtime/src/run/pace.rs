//! When the next step may start: pace, rest, and bodies that hold the agent back.

use std::time::{Duration, Instant};

use jazzyk_engine::Program;
use jazzyk_sdk::Waiting;
use jazzyk_sdk::host::Agent;

use super::calls::{Calls, Fault, Phase, Subject};
use super::trace::Line;
use super::{Rate, RunOptions};

const BODY_PERIOD: Duration = Duration::from_millis(20);

pub(super) struct Pace {
    rate: Rate,
    bodies: Vec<usize>,
    /// There is nothing to wait for: all input is at hand.
    is_offline: bool,
    /// An edit may give it something to do, so it never rests for good.
    is_patient: bool,
    /// When the next step is due by the pace alone. `None` where there is no waiting.
    due: Option<Instant>,
}

#[derive(PartialEq, Eq)]
pub(super) enum Waited {
    LongEnough,
    /// Nothing can wake the agent.
    ForEver,
    /// There is a chore to do, after which the wait goes on.
    Called,
}

/// What all modules together are waiting for.
struct Prospect {
    can_wake: bool,
    earliest: Option<Instant>,
}

impl Pace {
    pub fn new(program: &Program, options: &RunOptions, is_patient: bool) -> Pace {
        let is_body = |index: &usize| program.modules[*index].configuration.module().is_body;
        let bodies: Vec<_> = (0..program.modules.len()).filter(is_body).collect();
        let rate = if options.rate == Rate::Natural && (bodies.is_empty() || options.is_offline) {
            Rate::Max
        } else {
            options.rate
        };
        Pace { rate, bodies, is_offline: options.is_offline, is_patient, due: None }
    }

    /// Returns early on a stop.
    #[inline]
    pub fn wait(&mut self, calls: &mut Calls<'_>, may_rest: bool) -> Result<Waited, Fault> {
        if !may_rest && self.rate == Rate::Max && self.bodies.is_empty() {
            return Ok(Waited::LongEnough);
        }
        let (control, may_rest) = (&calls.shared.control, may_rest && !self.is_offline);
        if may_rest {
            let Prospect { can_wake, earliest } = prospect(calls)?;
            if !can_wake && self.bodies.is_empty() && !self.is_patient && !control.is_woken() {
                return Ok(Waited::ForEver);
            }
            calls.shared.trace(&Line::Rest);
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
        if control.is_called() {
            return Ok(Waited::Called);
        }
        if !self.await_bodies(calls)? {
            // The step that was due still is.
            control.wake();
            return Ok(Waited::Called);
        }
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

    /// Returns `false` for a chore.
    fn await_bodies(&self, calls: &mut Calls<'_>) -> Result<bool, Fault> {
        let control = &calls.shared.control;
        for &body in &self.bodies {
            control.look_afresh();
            while !control.is_stopping() && waiting(calls, body)? == Waiting::Hold {
                control.sleep(None, true);
                if control.is_called() {
                    return Ok(false);
                }
                control.look_afresh();
            }
        }
        Ok(true)
    }
}

pub(super) fn waiting(calls: &mut Calls<'_>, module: usize) -> Result<Waiting, Fault> {
    if calls.shared.options.is_offline { Ok(Waiting::Nothing) } else { ask_waiting(calls, module) }
}

pub(super) fn ask_waiting(calls: &mut Calls<'_>, module: usize) -> Result<Waiting, Fault> {
    let (subject, mut waiting) = (Subject::Module(module, Phase::Waiting), Waiting::Nothing);
    if !calls.kept.is_self_contained[module] {
        calls.make(subject, |instance, services| instance.waiting(services).map(|what| waiting = what))?;
    }
    Ok(waiting)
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

/// The earliest time at which a module's answers change by themselves.
pub(super) fn next_alarm(calls: &mut Calls<'_>) -> Result<Option<f64>, Fault> {
    (0..calls.program.modules.len()).try_fold(None, |earliest: Option<f64>, index| {
        let Waiting::Time(time) = ask_waiting(calls, index)? else { return Ok(earliest) };
        Ok(Some(earliest.map_or(time, |other| other.min(time))))
    })
}
