//! What the world has sent and no step has seen, gathered into one batch for each step.

use std::collections::{HashSet, VecDeque};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jazzyk_sdk::Host;
use tokio::sync::Notify;

use crate::message::{Part, excerpt};
use crate::record::{Fault, Record};

/// Past this many waiting bytes the world is not read until a step has taken some.
const BACKLOG: usize = 256 << 10;
const MOST_WARNINGS: usize = 8;

pub enum Arrival {
    Line(Vec<Part>),
    /// `had_percepts`: the world seems to have meant it to start a step.
    BadLine {
        fault: Fault,
        had_percepts: bool,
    },
    Lost(Fault),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    Open,
    /// The world has sent `end`.
    Ended,
    Lost,
}

pub struct Inbox {
    queue: Mutex<Queue>,
    taken: Notify,
    host: Host,
}

impl Inbox {
    pub fn new(lockstep: bool, max_line: usize, host: Host) -> Inbox {
        Inbox {
            queue: Mutex::new(Queue { lockstep, max_line, ..Queue::default() }),
            taken: Notify::new(),
            host,
        }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn put(&self, arrivals: impl IntoIterator<Item = Arrival>) {
        let mut queue = self.queue();
        let was_ready = queue.is_ready();
        for arrival in arrivals {
            queue.has_heard = true;
            queue.put(arrival);
        }
        let has_news = (queue.is_ready() && !was_ready) || !queue.warnings.is_empty();
        drop(queue);
        if has_news {
            self.host.wake();
        }
    }

    /// The records for one step; none if it has nothing new to see.
    pub fn take(&self) -> String {
        let Some(records) = self.queue().take() else { return String::new() };
        self.taken.notify_one();
        records
    }

    /// Why the connection is lost, once the steps have seen all that came before.
    pub fn take_loss(&self) -> Option<Fault> {
        let mut queue = self.queue();
        if queue.sealed.is_empty() { queue.loss.take() } else { None }
    }

    pub fn take_warnings(&self) -> Vec<Fault> {
        std::mem::take(&mut self.queue().warnings)
    }

    pub fn is_ready(&self) -> bool {
        self.queue().is_ready()
    }

    pub fn has_heard(&self) -> bool {
        self.queue().has_heard
    }

    pub fn status(&self) -> Status {
        self.queue().status
    }

    /// From now on the world's lines are read only to be dropped.
    pub fn stop_listening(&self) {
        self.queue().is_deaf = true;
        self.taken.notify_one();
    }

    pub async fn room(&self) {
        while self.queue().is_full() {
            self.taken.notified().await;
        }
    }
}

#[derive(Default)]
struct Queue {
    lockstep: bool,
    max_line: usize,
    /// Batches that take no more lines.
    sealed: VecDeque<String>,
    sealed_bytes: usize,
    open: Option<Batch>,
    loss: Option<Fault>,
    status: Status,
    is_deaf: bool,
    has_heard: bool,
    unknown_keys: HashSet<String>,
    warnings: Vec<Fault>,
}

#[derive(Default)]
struct Batch {
    records: String,
    /// Where its newest percepts are, which newer ones replace.
    percepts: Range<usize>,
}

impl Queue {
    fn is_ready(&self) -> bool {
        !self.sealed.is_empty() || self.loss.is_some() || (self.open.is_some() && !self.lockstep)
    }

    fn is_full(&self) -> bool {
        self.status == Status::Open
            && !self.is_deaf
            && self.is_ready()
            && self.sealed_bytes + self.event_bytes() > BACKLOG
    }

    fn event_bytes(&self) -> usize {
        self.open.as_ref().map_or(0, |batch| batch.records.len() - batch.percepts.len())
    }

    fn take(&mut self) -> Option<String> {
        if self.sealed.is_empty() && !self.lockstep {
            self.seal();
        }
        self.sealed.pop_front().inspect(|records| self.sealed_bytes -= records.len())
    }

    fn put(&mut self, arrival: Arrival) {
        if self.status != Status::Open {
            return;
        }
        match arrival {
            Arrival::Line(parts) => self.put_line(parts),
            Arrival::BadLine { fault, had_percepts } => {
                self.seal();
                if had_percepts && self.lockstep {
                    self.write(&Record::Turn);
                }
                self.write(&Record::BadLine(fault));
                self.seal();
            }
            Arrival::Lost(fault) => {
                self.seal();
                self.loss = Some(fault);
                self.status = Status::Lost;
            }
        }
        if self.is_deaf {
            while self.take().is_some() {}
        }
    }

    fn put_line(&mut self, parts: Vec<Part>) {
        // Even `{}` is a first line.
        self.open.get_or_insert_default();
        let starts_step = parts.iter().any(|part| matches!(part, Part::Percepts(_) | Part::End(_)));
        for part in parts {
            match part {
                Part::Percepts(terms) => {
                    let Batch { records, percepts } = self.open.get_or_insert_default();
                    records.drain(percepts.clone());
                    let start = records.len();
                    Record::Percepts(&terms).write(records);
                    *percepts = start..records.len();
                }
                Part::Events(terms) => self.write(&Record::Events(&terms)),
                Part::End(why) => {
                    self.write(&Record::End(why));
                    self.status = Status::Ended;
                }
                Part::Unknown(key) => self.warn_of(&key),
            }
        }
        if self.lockstep && starts_step {
            self.write(&Record::Turn);
            self.seal();
        } else if self.lockstep && self.event_bytes() > self.max_line.max(BACKLOG) {
            // Holding the world back would keep out the very percepts that the next step waits for.
            let deed =
                format!("sent more than {} bytes of events and no percepts", self.max_line.max(BACKLOG));
            self.open = None;
            self.put(Arrival::Lost(Fault::new(
                deed,
                "in lockstep only `percepts` start a step; send some, or raise the setting `max_line`",
            )));
        }
    }

    fn write(&mut self, record: &Record<'_>) {
        record.write(&mut self.open.get_or_insert_default().records);
    }

    fn seal(&mut self) {
        if let Some(Batch { records, .. }) = self.open.take()
            && !(self.lockstep && records.is_empty())
        {
            self.sealed_bytes += records.len();
            self.sealed.push_back(records);
        }
    }

    fn warn_of(&mut self, key: &str) {
        let key = excerpt(key.as_bytes());
        if self.unknown_keys.len() < MOST_WARNINGS && self.unknown_keys.insert(key.clone()) {
            let deed = format!("sent the key `{key}`, which is ignored");
            self.warnings.push(Fault::new(deed, "the keys are `percepts`, `events` and `end`"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn queue(lockstep: bool, lines: &[&str]) -> Queue {
        let mut queue = Queue { lockstep, ..Queue::default() };
        for line in lines {
            queue.put(Arrival::Line(crate::message::parse(line.as_bytes(), 9).unwrap()));
        }
        queue
    }

    const LINES: [&str; 4] = [
        r#"{"percepts": [["a"]]}"#,
        r#"{"events": [["e"]]}"#,
        r#"{"percepts": [["b"]]}"#,
        r#"{"events": [["f"]]}"#,
    ];

    #[test]
    fn a_free_step_gets_the_newest_percepts_and_every_event() {
        let mut queue = queue(false, &LINES);
        assert_eq!(queue.take().unwrap(), "E[[\"e\"]]\nP[[\"b\"]]\nE[[\"f\"]]\n");
        assert_eq!(queue.take(), None);
    }

    #[test]
    fn in_lockstep_each_line_of_percepts_gets_its_step() {
        let mut queue = queue(true, &LINES);
        assert_eq!(queue.take().unwrap(), "P[[\"a\"]]\nT\n");
        assert_eq!(queue.take().unwrap(), "E[[\"e\"]]\nP[[\"b\"]]\nT\n");
        assert!(!queue.is_ready());
    }

    #[test]
    fn only_what_must_be_kept_holds_the_world_back() {
        assert!(!queue(false, &[LINES[0]; 50_000]).is_full());
        assert!(queue(false, &[LINES[1]; 50_000]).is_full());
        assert!(queue(true, &[LINES[0]; 50_000]).is_full());
        assert_eq!(queue(true, &[LINES[1]; 50_000]).status, Status::Lost);
    }
}
