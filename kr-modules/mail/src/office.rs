//! The post office: the one object of a team's, through which all its mail goes.

use std::mem::take;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use async_nats::Subject;
use foldhash::HashMap;
use jazzyk_sdk::bytes::{Reader, Writer};
use jazzyk_sdk::pattern::Key;
use jazzyk_sdk::{Call, Commons, Error, Host, Result, Team, Value};

use crate::broker::{Broker, Link};
use crate::configuration::Configuration;
use crate::letter::{Kind, Letter, POSTMASTER, Reason, is_postmaster};
use crate::slot::{Parcel, Slot};
use crate::tally::Tally;

const FORMAT: u64 = 1;

/// A panic is an error in one agent's run, and must not take the team's mail with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

const LOST: &str = "could be neither delivered nor returned";

pub struct Office {
    /// By number: the team's members, and then its guests.
    names: Vec<Arc<Value>>,
    numbers: HashMap<Key, usize>,
    /// The same by how each is printed. Few teams need it.
    spellings: OnceLock<HashMap<String, usize>>,
    /// For the members alone.
    slots: Vec<Mutex<Slot>>,
    /// How many of them take mail.
    open_slots: AtomicUsize,
    is_in_rounds: bool,
    /// In rounds: the agents whose outboxes hold something.
    senders: Mutex<Vec<usize>>,
    lost: Mutex<Tally>,
    unreadable: Mutex<Tally>,
    unnoticed: Mutex<Tally>,
    remote: Option<Remote>,
    host: Host,
}

struct Remote {
    settings: Broker,
    link: Arc<Link>,
    /// By number, for those in other processes.
    subjects: Vec<Option<Subject>>,
}

impl Office {
    pub fn open(team: &Team<'_>, broker: Option<&Broker>, host: &Host) -> Result<Arc<Office>> {
        let members = team.members.iter();
        if members.clone().any(|member| is_postmaster(member.name)) {
            let cause =
                format!("no agent can be called `{POSTMASTER}`, which is the sender of returned mail");
            return Err(Error::new(cause).with_fix("give it another name"));
        }
        if broker.is_some() && team.is_in_rounds && members.len() > 1 {
            return Err(Error::new("a team that runs in lockstep cannot use a broker")
                .with_fix("leave out the setting `broker`, or run the team without rounds"));
        }
        let guests = broker.iter().flat_map(|broker| &broker.guests);
        if let Some(name) = guests.clone().find(|name| members.clone().any(|member| member.name == *name)) {
            return Err(Error::new(format!("`{name}` is in the team, so it cannot be among the `guests`")));
        }
        let everyone =
            members.clone().map(|it| (it.name, it.is_here)).chain(guests.map(|name| (name, false)));
        let remote = broker.map(|broker| {
            let link = Arc::new(Link::new(broker, team, host));
            let subjects =
                everyone.clone().map(|(name, is_here)| (!is_here).then(|| link.subject(name))).collect();
            Remote { settings: broker.clone(), link, subjects }
        });
        let office = Arc::new(Office {
            names: everyone.clone().map(|(name, _)| Arc::new(name.clone())).collect(),
            numbers: everyone.map(|(name, _)| Key::of([name])).zip(0..).collect(),
            spellings: OnceLock::new(),
            open_slots: members.clone().filter(|member| member.takes_part).count().into(),
            slots: members.map(|member| Mutex::new(Slot::new(member.takes_part))).collect(),
            is_in_rounds: team.is_in_rounds && remote.is_none(),
            senders: Mutex::default(),
            lost: Tally::new(LOST).into(),
            unreadable: Tally::new("from the broker cannot be read").into(),
            unnoticed: Tally::new("came back unnoticed").into(),
            remote,
            host: host.clone(),
        });
        office.link().map_or(Ok(()), |link| link.open(Arc::clone(&office)))?;
        Ok(office)
    }

    /// Their names, by number.
    pub fn members(&self) -> &[Arc<Value>] {
        &self.names[..self.slots.len()]
    }

    pub fn link(&self) -> Option<&Arc<Link>> {
        self.remote.as_ref().map(|remote| &remote.link)
    }

    /// For a receiver in another process.
    fn way_to(&self, to: &Result<usize, Value>) -> Option<(&Link, &Subject)> {
        let remote = self.remote.as_ref()?;
        Some((&remote.link, remote.subjects[*to.as_ref().ok()?].as_ref()?))
    }

    pub fn number(&self, name: &Key) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    /// Scripts and bodies give a name as a string: `"node(3)"`.
    pub fn address_spelt(&self, name: Value) -> Result<usize, Value> {
        let Value::String(text) = &name else { return Err(name) };
        let spell = || self.names.iter().map(ToString::to_string).zip(0..).collect();
        self.spellings.get_or_init(spell).get(&**text).copied().ok_or(name)
    }

    pub fn name_of(&self, number: usize) -> &Value {
        &self.names[number]
    }

    fn address(&self, name: Value) -> Result<usize, Value> {
        self.number(&Key::of([&name])).ok_or(name)
    }

    fn name(&self, to: &Result<usize, Value>) -> Value {
        to.as_ref().map_or_else(Value::clone, |&number| self.name_of(number).clone())
    }

    pub fn slot(&self, number: usize) -> MutexGuard<'_, Slot> {
        lock(&self.slots[number])
    }

    /// Gives the agent its slot, for the first time or after a restart.
    pub fn enter(&self, host: &Host, configuration: &Configuration) -> Result<()> {
        let common = self.remote.as_ref().map(|remote| &remote.settings);
        if configuration.broker.as_ref().is_some_and(|own| Some(own) != common) {
            return Err(Error::new(
                "this agent's settings for the broker differ from those of the first agent",
            )
            .with_fix("a process has one connection: give them once, for the whole team"));
        }
        let declaration = Arc::as_ptr(&configuration.identity).addr();
        let mut slot = self.slot(host.number());
        if slot.owner.as_ref().is_some_and(|(_, owner)| *owner != declaration) {
            return Err(Error::new("an agent has one mailbox, and this is a second module of type `mail`")
                .with_fix("use one module, and tell its messages apart by their names"));
        }
        let excess = slot.open(host.clone(), declaration, configuration.capacity);
        drop(slot);
        excess.into_iter().for_each(|letter| self.send_back(Ok(host.number()), letter, Reason::Full));
        Ok(())
    }

    pub fn post(&self, sender: &Host, to: Result<usize, Value>, message: Value, kind: Kind) -> Result<()> {
        self.way_to(&to).map_or(Ok(()), |(link, _)| link.wait_for_room(sender))?;
        let number = sender.number();
        let parcel = Parcel { to, letter: Letter::new(Arc::clone(&self.names[number]), message, kind) };
        if self.is_in_rounds {
            let mut slot = self.slot(number);
            if slot.outbox.is_empty() {
                lock(&self.senders).push(number);
            }
            slot.outbox.push(parcel);
        } else {
            self.deliver(parcel);
        }
        Ok(())
    }

    /// From the broker.
    pub fn arrive(&self, to: Value, letter: Letter) {
        self.deliver(Parcel { to: self.address(to), letter });
    }

    pub fn unreadable(&self, describe: impl FnOnce() -> String) {
        if lock(&self.unreadable).add(describe) {
            self.host.wake();
        }
    }

    /// Returned mail that this member has had, and never asked about.
    pub fn unnoticed(&self, number: usize, letter: &Letter) {
        lock(&self.unnoticed).add(|| format!("{letter} to `{}`", self.name_of(number)));
    }

    fn deliver(&self, Parcel { to, letter }: Parcel) {
        let outcome = match (self.way_to(&to), &to) {
            (Some((link, subject)), _) if link.send(subject, &letter) => Ok(()),
            (Some(_), _) => Err((letter, Reason::TooLarge)),
            (None, Ok(number)) => self.slot(*number).accept(letter),
            (None, Err(_)) => Err((letter, Reason::Unknown)),
        };
        if let Err((letter, reason)) = outcome {
            self.send_back(to, letter, reason);
        }
    }

    fn send_back(&self, to: Result<usize, Value>, letter: Letter, reason: Reason) {
        let (to, ticket) = (self.name(&to), letter.ticket);
        if ticket.is_some() && self.open_slots.load(Relaxed) == 0 {
            // This process is as good as down, so the letter waits at the broker.
            return;
        }
        if letter.kind == Kind::Broadcast && !matches!(reason, Reason::Full | Reason::TooLarge) {
            // It was not meant for this one.
        } else if letter.kind != Kind::Returned && !is_postmaster(&to) && !letter.quotes_returned_mail() {
            let sender = self.address(Value::clone(&letter.from));
            self.deliver(Parcel { to: sender, letter: letter.returned(to, reason) });
        } else if letter.is_undelivered() {
            let describe = || format!("{letter} to `{}` ({})", to.brief(), reason.symbol());
            if lock(&self.lost).add(describe) && !self.is_in_rounds {
                self.host.wake();
            }
        }
        if let (Some(link), Some(ticket)) = (self.link(), ticket) {
            link.release([ticket]);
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
        lock(&self.lost).warn_once(call);
        let Some(link) = self.link() else { return Ok(()) };
        lock(&self.unreadable).warn_once(call);
        link.report(call)
    }

    fn dismiss(&self, number: usize, _: &mut Call<'_>) -> Result<()> {
        let mut slot = self.slot(number);
        if slot.closed.is_none() {
            slot.closed = Some(Reason::Ended);
            self.open_slots.fetch_sub(1, Relaxed);
        }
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
        self.open_slots.store(0, Relaxed);
        let flushed = self.link().map_or(Ok(()), |link| link.close(call));
        lock(&self.lost).warn(call);
        lock(&self.unreadable).warn(call);
        lock(&self.unnoticed).warn(call);
        let mut under_way = Tally::new("had not been delivered when the run ended");
        for (number, name) in self.members().iter().enumerate() {
            let letters = self.slot(number).empty();
            let unkept = letters.iter().filter(|letter| letter.ticket.is_none() && !letter.is_saved);
            for letter in unkept.filter(|letter| letter.is_undelivered()) {
                under_way.add(|| format!("{letter} to `{name}`"));
            }
        }
        under_way.warn(call);
        flushed
    }

    /// Agents go by name, so that the bytes mean the same whatever their order in the team.
    fn snapshot(&self, _: &mut Call<'_>) -> Result<Vec<u8>> {
        let mut writer = Writer::default();
        writer.unsigned(FORMAT);
        for (number, name) in self.members().iter().enumerate() {
            let mut slot = self.slot(number);
            slot.mark_as_saved();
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
                Ok(number) if !is_posted && number < inboxes.len() => inboxes[number].push(letter),
                _ => posted.push(Parcel { to, letter }),
            }
        }
        // What the agents have sent while they were initialized again, they had sent before.
        self.collect();
        *lock(&self.lost) = Tally::new(LOST);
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
