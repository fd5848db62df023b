//! One agent's place at the post office.

use std::mem::take;

use jazzyk_sdk::{Host, Value};

use crate::letter::{Kind, Letter, Reason};

/// Returned mail has room of its own, so that a full mailbox still hears what became of its letters.
const ROOM_FOR_RETURNED: usize = 1_000_000;

/// A letter and where it goes.
pub struct Parcel {
    /// A member's number, or a name that is no member's.
    pub to: Result<usize, Value>,
    pub letter: Letter,
}

/// How many letters an agent has.
#[derive(Clone, Copy, Default)]
pub struct Load {
    sent: usize,
    returned: usize,
}

impl Load {
    pub fn of<'a>(letters: impl IntoIterator<Item = &'a Letter>) -> Load {
        let mut load = Load::default();
        letters.into_iter().for_each(|letter| *load.count(letter.kind) += 1);
        load
    }

    pub fn count(&mut self, kind: Kind) -> &mut usize {
        if kind == Kind::Returned { &mut self.returned } else { &mut self.sent }
    }
}

#[derive(Default)]
pub struct Slot {
    /// From `initialize` to `finalize`: the agent's host, and which declaration's instance it is.
    pub owner: Option<(Host, usize)>,
    /// Not known before the agent's first `initialize`.
    capacity: Option<usize>,
    /// Why it takes no mail.
    pub closed: Option<Reason>,
    /// The letters that the agent's next step will get, and their number.
    inbox: Vec<Letter>,
    waiting: Load,
    /// The letters that the instance has.
    pub held: Load,
    /// In rounds: what the agent has sent in this one.
    pub outbox: Vec<Parcel>,
}

impl Slot {
    pub fn new(has_mailbox: bool) -> Slot {
        Slot { closed: (!has_mailbox).then_some(Reason::NoMailbox), ..Slot::default() }
    }

    pub fn accept(&mut self, letter: Letter) -> Result<(), (Letter, Reason)> {
        if let Some(reason) = self.closed {
            return Err((letter, reason));
        }
        let room = match letter.kind {
            Kind::Returned => ROOM_FOR_RETURNED,
            _ => self.capacity.unwrap_or(usize::MAX),
        };
        if *self.waiting.count(letter.kind) + *self.held.count(letter.kind) >= room {
            return Err((letter, Reason::Full));
        }
        *self.waiting.count(letter.kind) += 1;
        self.inbox.push(letter);
        if let Some((host, _)) = &self.owner {
            host.wake();
        }
        Ok(())
    }

    /// Gives back the letters that came early and do not fit.
    pub fn open(&mut self, host: Host, declaration: usize, capacity: usize) -> Vec<Letter> {
        self.held = Load::default();
        let was_known = self.capacity.replace(capacity).is_some();
        let early = if was_known { Vec::new() } else { self.empty() };
        let excess = early.into_iter().filter_map(|letter| Some(self.accept(letter).err()?.0)).collect();
        self.owner = Some((host, declaration));
        excess
    }

    /// Moves the inbox to the end of `letters`.
    pub fn hand_over(&mut self, letters: &mut Vec<Letter>) {
        let Load { sent, returned } = take(&mut self.waiting);
        self.held.sent += sent;
        self.held.returned += returned;
        letters.append(&mut self.inbox);
    }

    pub fn inbox(&self) -> &[Letter] {
        &self.inbox
    }

    pub fn mark_as_saved(&mut self) {
        let posted = self.outbox.iter_mut().map(|parcel| &mut parcel.letter);
        self.inbox.iter_mut().chain(posted).for_each(|letter| letter.is_saved = true);
    }

    pub fn empty(&mut self) -> Vec<Letter> {
        self.waiting = Load::default();
        take(&mut self.inbox)
    }

    /// Puts letters before those of the inbox, whether they fit or not.
    pub fn put_back(&mut self, mut letters: Vec<Letter>) {
        letters.append(&mut self.inbox);
        self.waiting = Load::of(&letters);
        self.inbox = letters;
    }
}
