//! The post office: the one object of a team's, through which all its mail goes.

use std::mem::take;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use jazzyk_sdk::bytes::{Reader, Writer};
use jazzyk_sdk::pattern::Key;
use jazzyk_sdk::{Call, Commons, Error, Host, Result, Team, Value};

use crate::letter::{Kind, Letter, POSTMASTER, Reason, is_postmaster};
use crate::slot::{Parcel, Slot};

const FORMAT: u64 = 1;

/// A panic is an error in one agent's run, and must not take the team's mail with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Letters that nobody got: how many, and the first.
#[derive(Default)]
struct Tally {
    count: usize,
    first: String,
}

impl Tally {
    fn add(&mut self, describe: impl FnOnce() -> String) {
        if self.count == 0 {
            self.first = describe();
        }
        self.count += 1;
    }

    fn warn(self, fate: &str, call: &mut Call<'_>) {
        match self.count {
            0 => {}
            1 => call.warn(Error::new(format!("a letter {fate}: {}", self.first))),
            count => call.warn(Error::new(format!("{count} letters {fate}, the first: {}", self.first))),
        }
    }
}

/// The first losses are told at once, and the rest together at the end.
#[derive(Default)]
struct Losses {
    untold: Tally,
    has_told: bool,
}

const LOST: &str = "could be neither delivered nor returned";

pub struct Office {
    /// By number.
    pub names: Vec<Arc<Value>>,
    numbers: HashMap<Key, usize>,
    slots: Vec<Mutex<Slot>>,
    is_in_rounds: bool,
    /// In rounds: the agents whose outboxes hold something.
    senders: Mutex<Vec<usize>>,
    losses: Mutex<Losses>,
    host: Host,
}

impl Office {
    pub fn new(team: &Team<'_>, host: &Host) -> Result<Office> {
        let members = team.members.iter();
        if members.clone().any(|member| is_postmaster(member.name)) {
            return Err(Error::new(format!(
                "`{POSTMASTER}` is the sender of returned mail, so no agent can be"
            ))
            .with_fix("give that agent another name"));
        }
        Ok(Office {
            names: members.clone().map(|member| Arc::new(member.name.clone())).collect(),
            numbers: members.clone().map(|member| Key::of([member.name])).zip(0..).collect(),
            slots: members.map(|member| Mutex::new(Slot::new(member.takes_part))).collect(),
            is_in_rounds: team.is_in_rounds,
            senders: Mutex::default(),
            losses: Mutex::default(),
            host: host.clone(),
        })
    }

    pub fn number(&self, name: &Key) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    fn address(&self, name: Value) -> Result<usize, Value> {
        self.number(&Key::of([&name])).ok_or(name)
    }

    fn name(&self, to: &Result<usize, Value>) -> Value {
        to.as_ref().map_or_else(Value::clone, |&number| Value::clone(&self.names[number]))
    }

    pub fn slot(&self, number: usize) -> MutexGuard<'_, Slot> {
        lock(&self.slots[number])
    }

    /// Gives the agent its slot, for the first time or after a restart.
    pub fn enter(&self, host: &Host, declaration: usize, capacity: usize) -> Result<()> {
        let mut slot = self.slot(host.number());
        if slot.owner.as_ref().is_some_and(|(_, owner)| *owner != declaration) {
            return Err(Error::new("an agent has one mailbox, and this is a second module of type `mail`")
                .with_fix("use one module, and tell its messages apart by their names"));
        }
        let excess = slot.open(host.clone(), declaration, capacity);
        drop(slot);
        excess.into_iter().for_each(|letter| self.send_back(Ok(host.number()), letter, Reason::Full));
        Ok(())
    }

    pub fn post(&self, sender: usize, parcel: Parcel) {
        if !self.is_in_rounds {
            return self.deliver(parcel);
        }
        let mut slot = self.slot(sender);
        if slot.outbox.is_empty() {
            lock(&self.senders).push(sender);
        }
        slot.outbox.push(parcel);
    }

    fn deliver(&self, Parcel { to, letter }: Parcel) {
        let outcome = match to {
            Ok(number) => self.slot(number).accept(letter),
            Err(_) => Err((letter, Reason::Unknown)),
        };
        if let Err((letter, reason)) = outcome {
            self.send_back(to, letter, reason);
        }
    }

    fn send_back(&self, to: Result<usize, Value>, letter: Letter, reason: Reason) {
        if letter.kind == Kind::Broadcast && reason != Reason::Full {
            return;
        }
        let to = self.name(&to);
        if letter.kind != Kind::Returned && !is_postmaster(&to) && !letter.quotes_returned_mail() {
            let sender = self.address(Value::clone(&letter.from));
            self.deliver(Parcel { to: sender, letter: letter.returned(to, reason) });
        } else if !letter.was_delivered {
            let mut losses = lock(&self.losses);
            losses.untold.add(|| format!("{letter} to `{}` ({})", to.brief(), reason.symbol()));
            if !losses.has_told && !self.is_in_rounds {
                self.host.wake();
            }
        }
    }

    /// What the agents have sent in this round, in the order of their numbers.
    fn collect(&self) -> Vec<Parcel> {
        let mut senders = take(&mut *lock(&self.senders));
        senders.sort_unstable();
        let mut parcels = Vec::new();
        senders.into_iter().for_each(|sender| parcels.append(&mut self.slot(sender).outbox));
        parcels
    }
}

impl Commons for Office {
    fn end_round(&self, call: &mut Call<'_>) -> Result<()> {
        self.collect().into_iter().for_each(|parcel| self.deliver(parcel));
        let mut losses = lock(&self.losses);
        if !losses.has_told && losses.untold.count > 0 {
            losses.has_told = true;
            take(&mut losses.untold).warn(LOST, call);
        }
        Ok(())
    }

    fn dismiss(&self, number: usize, _: &mut Call<'_>) -> Result<()> {
        let mut slot = self.slot(number);
        slot.closed.get_or_insert(Reason::Ended);
        let letters = slot.empty();
        drop(slot);
        for letter in letters {
            let reason = if letter.was_delivered { Reason::Left } else { Reason::Ended };
            self.send_back(Ok(number), letter, reason);
        }
        Ok(())
    }

    fn close(&self, call: &mut Call<'_>) -> Result<()> {
        self.collect().into_iter().for_each(|parcel| self.deliver(parcel));
        take(&mut lock(&self.losses).untold).warn(LOST, call);
        let mut under_way = Tally::default();
        for (number, name) in self.names.iter().enumerate() {
            for letter in self.slot(number).empty().iter().filter(|letter| !letter.was_delivered) {
                under_way.add(|| format!("{letter} to `{name}`"));
            }
        }
        under_way.warn("had not been delivered when the run ended", call);
        Ok(())
    }

    /// Agents go by name, so that the bytes mean the same whatever their order in the team.
    fn snapshot(&self, _: &mut Call<'_>) -> Result<Vec<u8>> {
        let mut writer = Writer::default();
        writer.unsigned(FORMAT);
        for (number, name) in self.names.iter().enumerate() {
            let slot = self.slot(number);
            let waiting = slot.inbox().iter().map(|letter| (false, Value::clone(name), letter));
            let posted = slot.outbox.iter().map(|parcel| (true, self.name(&parcel.to), &parcel.letter));
            for (is_posted, to, letter) in waiting.chain(posted) {
                letter.write(writer.byte(is_posted.into()).byte(letter.was_delivered.into()).value(&to));
            }
        }
        Ok(writer.finish())
    }

    fn restore(&self, snapshot: &[u8], call: &mut Call<'_>) -> Result<()> {
        let (mut reader, nesting) = (Reader::new(snapshot), call.host().max_nesting());
        reader.version(FORMAT)?;
        let mut inboxes = vec![Vec::new(); self.slots.len()];
        let mut posted = Vec::new();
        while !reader.is_empty() {
            let (is_posted, was_delivered) = (reader.byte()? != 0, reader.byte()? != 0);
            let to = self.address(reader.value(nesting)?);
            let letter = Letter { was_delivered, ..Letter::read(&mut reader, nesting)? };
            match to {
                Ok(number) if !is_posted => inboxes[number].push(letter),
                _ => posted.push(Parcel { to, letter }),
            }
        }
        // What the agents have sent while they were initialized again, they had sent before.
        self.collect();
        *lock(&self.losses) = Losses::default();
        for (number, letters) in inboxes.into_iter().enumerate() {
            let mut slot = self.slot(number);
            slot.empty();
            slot.put_back(letters);
            if let (Some((host, _)), [_, ..]) = (&slot.owner, slot.inbox()) {
                host.wake();
            }
        }
        posted.into_iter().for_each(|parcel| self.deliver(parcel));
        Ok(())
    }
}
