//! Whose turn it is: the whole state of a team's schedule, which one lock guards.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use super::life::Life;
use crate::run::Shared;
use crate::run::pace::Nap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Status {
    /// In the queue, or on the list for the next round.
    Due,
    Running,
    Parked(Nap),
    /// Its body keeps it, and with it the round, waiting.
    Held,
    /// It has taken its last step, and waits to be finalized with the others.
    Spent,
    /// Or it runs in another process.
    Ended,
}

pub(super) struct Slot {
    pub status: Status,
    /// Not there before it starts, while it runs, and after it has ended.
    pub life: Option<Box<Life>>,
    /// Of that life, wherever it is.
    pub shared: Option<Arc<Shared>>,
    pub restarts: u32,
    /// Its entry in the alarms.
    alarm: Option<u64>,
}

pub(super) struct Board {
    /// By the member's number.
    pub slots: Vec<Slot>,
    pub queue: VecDeque<usize>,
    /// Those due in the next round.
    next: Vec<usize>,
    /// The bits of a time, which for these floats are in its order, and a member.
    alarms: BTreeSet<(u64, usize)>,
    pub running: usize,
    held: usize,
    /// The parked ones that something outside the team can wake.
    open: usize,
    /// Those that may take another step.
    pub living: usize,
    /// An agent gets one turn, and then waits for the others.
    pub is_in_rounds: bool,
    /// The time of the round under way.
    pub time: f64,
    /// No turn may start.
    pub is_paused: bool,
    /// Each turn finalizes its agent.
    pub is_closing: bool,
}

impl Board {
    /// All that are here start parked.
    pub fn new(are_here: impl Iterator<Item = bool>) -> Board {
        let slot = |is_here| Slot {
            status: if is_here { Status::Parked(Nap::DEAF) } else { Status::Ended },
            life: None,
            shared: None,
            restarts: 0,
            alarm: None,
        };
        let slots: Vec<_> = are_here.map(slot).collect();
        Board {
            living: slots.iter().filter(|slot| slot.status != Status::Ended).count(),
            slots,
            queue: VecDeque::new(),
            next: Vec::new(),
            alarms: BTreeSet::new(),
            running: 0,
            held: 0,
            open: 0,
            is_in_rounds: true,
            time: 0.0,
            is_paused: false,
            is_closing: false,
        }
    }

    /// The one place where a status changes, so that the counts follow it.
    #[inline]
    pub fn set(&mut self, number: usize, status: Status) {
        let old = std::mem::replace(&mut self.slots[number].status, status);
        for (status, change) in [(old, -1), (status, 1)] {
            let count = match status {
                Status::Running => &mut self.running,
                Status::Held => &mut self.held,
                Status::Parked(Nap { is_open: true, .. }) => &mut self.open,
                Status::Spent | Status::Ended => {
                    self.living = self.living.wrapping_add_signed(-change);
                    continue;
                }
                Status::Parked(_) | Status::Due => continue,
            };
            *count = count.wrapping_add_signed(change);
        }
        match status {
            Status::Parked(nap) => self.set_alarm(number, nap.until),
            Status::Held | Status::Spent | Status::Ended => self.set_alarm(number, None),
            // An agent that mail keeps waking has the same timer each time that it parks.
            Status::Due | Status::Running => {}
        }
    }

    #[inline]
    fn set_alarm(&mut self, number: usize, time: Option<f64>) {
        let alarm =
            time.filter(|time| time.is_finite()).map(|time| if time > 0.0 { time.to_bits() } else { 0 });
        let old = std::mem::replace(&mut self.slots[number].alarm, alarm);
        if old != alarm {
            old.into_iter().for_each(|old| _ = self.alarms.remove(&(old, number)));
            self.alarms.extend(alarm.map(|alarm| (alarm, number)));
        }
    }

    /// In rounds, it is due in the next.
    #[inline]
    pub fn make_due(&mut self, number: usize) {
        self.set(number, Status::Due);
        if self.is_in_rounds { self.next.push(number) } else { self.queue.push_back(number) }
    }

    /// It is due in the round under way.
    pub fn enqueue(&mut self, number: usize) {
        self.set(number, Status::Due);
        self.queue.push_back(number);
    }

    #[inline]
    pub fn wake(&mut self, number: usize) {
        match self.slots[number].status {
            _ if self.is_closing => {}
            Status::Parked(Nap { heeds_wakes: true, .. }) => self.make_due(number),
            Status::Held => self.enqueue(number),
            _ => {}
        }
    }

    pub fn next_alarm(&self) -> Option<f64> {
        self.alarms.first().map(|&(bits, _)| f64::from_bits(bits))
    }

    pub fn ring_alarms(&mut self, now: f64) {
        while let Some(&(_, number)) = self.alarms.first().filter(|(bits, _)| f64::from_bits(*bits) <= now) {
            self.set_alarm(number, None);
            if matches!(self.slots[number].status, Status::Parked(_)) {
                self.make_due(number);
            }
        }
    }

    pub fn has_next_round(&self) -> bool {
        !self.next.is_empty()
    }

    pub fn begin_round(&mut self) {
        self.next.sort_unstable();
        self.queue.extend(self.next.drain(..));
    }

    /// Threads work through a round from both its ends, so that an agent tends to stay in one core's cache.
    #[inline]
    pub fn take_due(&mut self, hand: usize) -> Option<usize> {
        let is_from_back = self.is_in_rounds && !self.is_closing && hand % 2 == 1;
        if is_from_back { self.queue.pop_back() } else { self.queue.pop_front() }
    }

    /// No agent runs, or is about to.
    #[inline]
    pub fn is_quiet(&self) -> bool {
        self.running == 0 && (self.is_paused || self.queue.is_empty() && self.held == 0)
    }

    /// Nothing that the board knows of will make an agent due.
    #[inline]
    pub fn is_exhausted(&self) -> bool {
        self.is_quiet()
            && self.queue.is_empty()
            && self.next.is_empty()
            && self.alarms.is_empty()
            && self.open == 0
    }

    /// Queues all that have something to finalize, in their order.
    pub fn close(&mut self) {
        self.queue.clear();
        self.next.clear();
        (self.is_closing, self.is_paused) = (true, false);
        for number in 0..self.slots.len() {
            self.set(number, Status::Ended);
            if self.slots[number].shared.is_some() {
                self.enqueue(number);
            }
        }
    }
}
