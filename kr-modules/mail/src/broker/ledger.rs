//! What outlasts a connection: the letters that the broker has not confirmed, and those seen before.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, RandomState};

use async_nats::Subject;
use foldhash::HashMap;

use super::Outgoing;
use crate::letter::Ticket;

/// Starts the message ids that end in a serial number.
const OWN_ID: &str = "jazzyk/";

pub enum Entry {
    Letter {
        subject: Subject,
        id: String,
        json: String,
        is_confirmed: bool,
    },
    /// It waits for the letters before it, so that no crash can lose the answer to a removed letter.
    Receipt(Ticket),
}

pub struct Ledger {
    /// Tells this run from all others, also from one with the same seed.
    pub origin: String,
    pub unsettled: VecDeque<Entry>,
    /// How many entries have left `unsettled`.
    pub settled: usize,
    /// How many letters each subject has been sent.
    sent: BTreeMap<Subject, u64>,
    /// The letters that agents have not removed, and where to say so on this connection.
    pub held: HashMap<Ticket, Option<Subject>>,
    /// The broker may still have letters that agents have removed.
    pub owes_receipts: bool,
    /// For each filter, how far its letters have been seen.
    pub marks: Vec<Ticket>,
    /// For each series of ids, the first and last numbers of each run that has been seen.
    seen: HashMap<String, BTreeMap<u64, u64>>,
}

impl Ledger {
    pub fn new(filters: usize) -> Ledger {
        Ledger {
            origin: format!("{:016x}", RandomState::new().hash_one(std::process::id())),
            unsettled: VecDeque::new(),
            settled: 0,
            sent: BTreeMap::new(),
            held: HashMap::default(),
            owes_receipts: false,
            marks: vec![Ticket::default(); filters],
            seen: HashMap::default(),
        }
    }

    pub fn enter(&mut self, outgoing: Outgoing) {
        let entry = match outgoing {
            Outgoing::Receipt(ticket) => Entry::Receipt(ticket),
            Outgoing::Letter { subject, json } => {
                let count = self.sent.entry(subject.clone()).or_default();
                *count += 1;
                let id = format!("{OWN_ID}{}/{subject}/{count}", self.origin);
                Entry::Letter { subject, id, json, is_confirmed: false }
            }
        };
        self.unsettled.push_back(entry);
    }

    /// Whether the broker shows this letter for the first time. Either half of a ticket alone could
    /// mislead: a broker's clock may be set back, and one that has lost its store counts from 1 again.
    pub fn is_new_ticket(&mut self, filter: usize, ticket: Ticket) -> bool {
        let mark = self.marks[filter];
        self.marks[filter] =
            Ticket { sequence: mark.sequence.max(ticket.sequence), time: mark.time.max(ticket.time) };
        self.marks[filter] != mark
    }

    /// Whether its sender sends this letter for the first time. The broker drops most second copies itself,
    /// but a restart makes it forget the ids of the letters that it no longer has.
    pub fn is_new_id(&mut self, id: &str) -> bool {
        let parts = id.strip_prefix(OWN_ID).and_then(|id| id.rsplit_once('/'));
        let Some((series, Ok(number))) = parts.map(|(series, number)| (series, number.parse::<u64>())) else {
            return true;
        };
        let runs = self.seen.entry(series.to_owned()).or_default();
        match runs.range_mut(..=number).next_back() {
            Some((_, last)) if number <= *last => return false,
            Some((_, last)) if number - 1 == *last => *last = number,
            _ => _ = runs.insert(number, number),
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_second_copy_is_old_whatever_the_order() {
        let mut ledger = Ledger::new(0);
        let news =
            [5, 6, 5, 8, 7, 8, 6, 4, 9].map(|number| ledger.is_new_id(&format!("jazzyk/a/b/{number}")));
        assert_eq!(news, [true, true, false, true, true, false, false, true, true]);
        assert!(ledger.is_new_id("jazzyk/other/b/5"));
        assert!(ledger.is_new_id("order/1") && ledger.is_new_id("order/1"));
    }

    #[test]
    fn a_ticket_is_new_if_either_half_is() {
        let mut ledger = Ledger::new(1);
        let tickets = [(7, 70), (7, 70), (6, 60), (8, 10), (8, 10), (1, 90), (1, 90)];
        let news = tickets.map(|(sequence, time)| ledger.is_new_ticket(0, Ticket { sequence, time }));
        assert_eq!(news, [true, false, false, true, false, true, false]);
    }
}
