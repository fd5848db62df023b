//! When the next step may start: pace, rest, and bodies that hold the agent back.

use std::time::{Duration, Instant};

use jazzyk_engine::Program;
use jazzyk_sdk::Waiting;
use jazzyk_sdk::host::Agent;

use super::calls::{Calls, Fault, Phase, Subject};
use super::trace::Line;
use super::{Rate, RunOptions};
use crate::control::Control;

pub(super) const BODY_PERIOD: Duration = Duration::from_millis(20);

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

/// How a member of a team waits, with no thread of its own to put to sleep.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Nap {
    /// By the agent's clock.
    pub until: Option<f64>,
    pub heeds_wakes: bool,
    /// Something outside the team may wake it.
    pub is_open: bool,
}

impl Nap {
    pub const DEAF: Nap = Nap { until: None, heeds_wakes: false, is_open: false };
}

/// What all modules together are waiting for.
struct Prospect {
    /// One has a body or awaits input, other than from a world in the team.
    is_open: bool,
    can_wake: bool,
    earliest: Option<f64>,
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
            let Prospect { can_wake, earliest, .. } = prospect(calls)?;
            if !can_wake && self.bodies.is_empty() && !self.is_patient && !control.is_woken() {
                return Ok(Waited::ForEver);
            }
            calls.shared.trace(&Line::Rest);
            control.sleep(earliest.and_then(|time| control.instant(time)), true);
        }
        match (self.rate, self.due) {
            (Rate::Natural, Some(due)) if !may_rest => {
                let earliest = prospect(calls)?.earliest.and_then(|time| control.instant(time));
                control.sleep(Some(earliest.map_or(due, |earliest| earliest.min(due))), true);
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
        self.begin_step();
        Ok(Waited::LongEnough)
    }

    #[inline]
    pub fn begin_step(&mut self) {
        self.due = match self.rate {
            Rate::Max => None,
            Rate::Natural => Some(next_due(self.due, BODY_PERIOD)),
            Rate::Every(period) => Some(next_due(self.due, period)),
        };
    }

    /// For a member of a team, after a step. `None` if it goes on at once.
    #[inline]
    pub fn nap(&self, calls: &mut Calls<'_>, may_rest: bool) -> Result<Option<Nap>, Fault> {
        let due = self.due.filter(|_| self.rate == Rate::Natural && !may_rest);
        if !may_rest && due.is_none() {
            return Ok(None);
        }
        let (Prospect { is_open, earliest, .. }, shared) = (prospect(calls)?, calls.shared);
        if may_rest && shared.options.trace.is_some() {
            shared.trace(&Line::Rest);
        }
        let until = earliest.into_iter().chain(due.map(|due| time_of(&shared.control, due))).reduce(f64::min);
        Ok(Some(Nap { until, heeds_wakes: true, is_open }))
    }

    /// For a member of a team, before a step: the rest of a fixed period.
    #[inline]
    pub fn nap_until_due(&self, control: &Control) -> Option<Nap> {
        let due = self.due.filter(|due| self.rate != Rate::Natural && *due > Instant::now())?;
        Some(Nap { until: Some(time_of(control, due)), ..Nap::DEAF })
    }

    /// Whether a body holds the agent back.
    #[inline]
    pub fn is_held(&self, calls: &mut Calls<'_>) -> Result<bool, Fault> {
        calls.shared.control.look_afresh();
        for &body in &self.bodies {
            if waiting(calls, body)? == Waiting::Hold {
                return Ok(true);
            }
        }
        Ok(false)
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

/// A step that starts a little late does not delay the next, and one that is early or far too late starts the
/// beat anew.
pub(super) fn next_due(due: Option<Instant>, period: Duration) -> Instant {
    let now = Instant::now();
    due.filter(|&due| due <= now && now < due + period / 2).unwrap_or(now) + period
}

fn time_of(control: &Control, instant: Instant) -> f64 {
    control.clock() + instant.saturating_duration_since(Instant::now()).as_secs_f64()
}

fn waiting(calls: &mut Calls<'_>, module: usize) -> Result<Waiting, Fault> {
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
    let mut prospect = Prospect { is_open: false, can_wake: false, earliest: None };
    for module in 0..calls.kept.instances.len() {
        let waiting = waiting(calls, module)?;
        prospect.can_wake |= waiting != Waiting::Nothing;
        let about = calls.program.modules[module].configuration.module();
        prospect.is_open |=
            (about.is_body || matches!(waiting, Waiting::Input | Waiting::Hold)) && !about.needs_rounds();
        if let Waiting::Time(time) = waiting {
            prospect.earliest = Some(prospect.earliest.map_or(time, |other| other.min(time)));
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
