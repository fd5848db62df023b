//! Timers, sorted by name and by deadline, so that no call looks at ones that do not concern it.

use std::collections::BTreeMap;

use jazzyk_sdk::Value;
use jazzyk_sdk::pattern::{Key, Matcher, Pattern};

/// Orders timers by deadline, then by when they were started.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    /// Floats that are not negative sort as their bits do.
    deadline_bits: u64,
    serial: u64,
}

struct Timer {
    name: Value,
    turn: Turn,
}

#[derive(Default)]
pub struct Timers {
    pending: BTreeMap<Key, Timer>,
    /// The keys of `pending`.
    schedule: BTreeMap<Turn, Key>,
    due: BTreeMap<Key, Timer>,
    started: u64,
}

impl Timers {
    pub fn start(&mut self, name: Value, deadline: f64) {
        let key = Key::of([&name]);
        self.remove(&key);
        self.started += 1;
        let turn = Turn { deadline_bits: deadline.to_bits(), serial: self.started };
        self.schedule.insert(turn, key.clone());
        self.pending.insert(key, Timer { name, turn });
    }

    pub fn cancel(&mut self, pattern: &Pattern, arguments: &[&Value]) {
        let prefix = Key::prefix(pattern, arguments);
        let mut matcher = Matcher::new(arguments);
        let candidates = with_prefix(&self.pending, &prefix).chain(with_prefix(&self.due, &prefix));
        let matching = candidates.filter(|(_, timer)| matcher.matches(pattern, &timer.name));
        let keys: Vec<Key> = matching.map(|(key, _)| key.clone()).collect();
        keys.iter().for_each(|key| self.remove(key));
    }

    /// Of the timers that are not yet due.
    pub fn next_deadline(&self) -> Option<f64> {
        self.schedule.keys().next().map(|turn| f64::from_bits(turn.deadline_bits))
    }

    pub fn advance(&mut self, now: f64) {
        while self.next_deadline().is_some_and(|deadline| deadline <= now) {
            let timer = self.schedule.pop_first().and_then(|(_, key)| self.pending.remove_entry(&key));
            self.due.extend(timer);
        }
    }

    /// The names of the due timers that may match `pattern`, in the order they fell due.
    pub fn due_like(&self, pattern: &Pattern, arguments: &[&Value]) -> impl Iterator<Item = &Value> {
        let mut timers = Vec::new();
        if !self.due.is_empty() {
            timers.extend(with_prefix(&self.due, &Key::prefix(pattern, arguments)).map(|(_, timer)| timer));
            timers.sort_unstable_by_key(|timer| timer.turn);
        }
        timers.into_iter().map(|timer| &timer.name)
    }

    fn remove(&mut self, key: &Key) {
        self.due.remove(key);
        if let Some(timer) = self.pending.remove(key) {
            self.schedule.remove(&timer.turn);
        }
    }
}

fn with_prefix<'a>(
    timers: &'a BTreeMap<Key, Timer>,
    prefix: &Key,
) -> impl Iterator<Item = (&'a Key, &'a Timer)> {
    timers.range(prefix..).take_while(move |(key, _)| key.starts_with(prefix))
}
