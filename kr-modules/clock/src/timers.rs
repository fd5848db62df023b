//! Timers, sorted by name and by deadline, so that no call looks at ones that do not concern it.

use std::collections::BTreeMap;

use jazzyk_sdk::bytes::{Reader, Writer, damaged};
use jazzyk_sdk::pattern::{Key, Matcher, Pattern};
use jazzyk_sdk::{Result, Value};

const FORMAT: u64 = 1;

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

    /// The due timers and then the pending ones, in the order they fall due. Nothing else can be told of
    /// the past, so it is left out, and equal timers give equal bytes however they came about.
    pub fn save(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        writer.unsigned(FORMAT).count(self.due.len());
        self.all_due().fold(&mut writer, Writer::value).count(self.pending.len());
        for (name, deadline) in self.all_pending() {
            writer.value(name).float(deadline);
        }
        writer.finish()
    }

    pub fn load(bytes: &[u8], nesting: usize) -> Result<Timers> {
        let (mut reader, mut timers) = (Reader::new(bytes), Timers::default());
        reader.version(FORMAT)?;
        for name in reader.values(nesting)? {
            timers.start(name, 0.0);
        }
        timers.advance(0.0);
        for _ in 0..reader.count()? {
            match (reader.value(nesting)?, reader.float()?) {
                (name, deadline) if deadline > 0.0 && deadline.is_finite() => timers.start(name, deadline),
                _ => return Err(damaged()),
            }
        }
        reader.finish()?;
        let has_each_once = (timers.due.len() + timers.pending.len()) as u64 == timers.started;
        if has_each_once { Ok(timers) } else { Err(damaged()) }
    }

    /// `now`, with the timers that `self` has and `start` lacked, and without those that `start` had and `self`
    /// lacks. Those two were started at different times, so their deadlines say nothing about the edit.
    pub fn rebased(&self, start: &Timers, mut now: Timers) -> Timers {
        start
            .due
            .keys()
            .chain(start.pending.keys())
            .filter(|key| !self.has(key))
            .for_each(|key| now.remove(key));
        let is_new = |name: &Value| [start, &now].iter().all(|timers| !timers.has(&Key::of([name])));
        let all = self.all_due().map(|name| (name, 0.0)).chain(self.all_pending());
        let added: Vec<_> = all.filter(|(name, _)| is_new(name)).collect();
        added.into_iter().for_each(|(name, deadline)| now.start(name.clone(), deadline));
        now.advance(0.0);
        now
    }

    fn has(&self, key: &Key) -> bool {
        self.due.contains_key(key) || self.pending.contains_key(key)
    }

    pub fn describe(&self) -> String {
        let due = self.all_due().map(|name| format!("{name} is due\n"));
        let pending = self.all_pending().map(|(name, time)| format!("{name} falls due at {time:?} s\n"));
        due.chain(pending).collect()
    }

    fn all_due(&self) -> impl Iterator<Item = &Value> {
        let mut timers: Vec<&Timer> = self.due.values().collect();
        timers.sort_unstable_by_key(|timer| timer.turn);
        timers.into_iter().map(|timer| &timer.name)
    }

    fn all_pending(&self) -> impl Iterator<Item = (&Value, f64)> {
        self.schedule.iter().map(|(turn, key)| (&self.pending[key].name, f64::from_bits(turn.deadline_bits)))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn timers(starts: &[(&str, f64)], now: f64) -> Timers {
        let mut timers = Timers::default();
        starts.iter().for_each(|&(name, deadline)| timers.start(Value::symbol(name), deadline));
        timers.advance(now);
        timers
    }

    #[test]
    fn equal_timers_give_equal_bytes_whatever_their_past() {
        let plain = timers(&[("a", 0.0), ("b", 5.0), ("c", 9.0)], 0.0).save();
        assert_eq!(timers(&[("c", 9.0), ("b", 7.0), ("a", 1.0), ("b", 5.0)], 2.0).save(), plain);
        assert_ne!(timers(&[("a", 0.0), ("b", 5.0), ("c", 8.0)], 0.0).save(), plain);
    }

    #[test]
    fn timers_come_back_in_their_order() {
        let saved = timers(&[("z", 1.0), ("y", 2.0), ("x", 5.0), ("w", 5.0)], 3.0).save();
        let mut loaded = Timers::load(&saved, 9).unwrap();
        assert_eq!(loaded.describe(), "z is due\ny is due\nx falls due at 5.0 s\nw falls due at 5.0 s\n");
        loaded.start(Value::symbol("v"), 5.0);
        loaded.advance(5.0);
        assert_eq!(loaded.describe(), "z is due\ny is due\nx is due\nw is due\nv is due\n");
    }

    #[test]
    fn an_edit_adds_and_removes_timers_and_leaves_the_others() {
        let start = timers(&[("kept", 5.0), ("cancelled", 5.0), ("removed", 5.0)], 0.0);
        let now = timers(&[("kept", 5.0), ("removed", 5.0), ("learnt", 1.0)], 2.0);
        let edited = timers(&[("kept", 7.0), ("cancelled", 7.0), ("added", 7.0), ("instant", 2.0)], 2.0);
        assert_eq!(
            edited.rebased(&start, Timers::load(&now.save(), 9).unwrap()).describe(),
            "learnt is due\ninstant is due\nkept falls due at 5.0 s\nadded falls due at 7.0 s\n"
        );
    }

    #[test]
    fn format_1_is_fixed_and_damage_is_refused() {
        let saved = b"\x01\x01\x06\x01a\0\x01\x06\x01b\0\0\0\0\0\0\0\0\x40";
        assert_eq!(timers(&[("a", 0.0), ("b", 2.0)], 0.0).save(), saved);
        assert!((0..saved.len()).all(|size| Timers::load(&saved[..size], 9).is_err()));
        for (place, byte) in [(0, 2), (9, b'a'), (18, 0xc0)] {
            let mut bytes = *saved;
            bytes[place] = byte;
            assert!(Timers::load(&bytes, 9).is_err(), "byte {place}");
        }
    }
}
