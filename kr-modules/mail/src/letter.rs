//! One message with its sender, and the form in which it comes back.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use jazzyk_sdk::bytes::{Reader, Writer, damaged};
use jazzyk_sdk::{Result, Value};

/// The sender of all returned mail.
pub const POSTMASTER: &str = "postmaster";
const UNDELIVERED: &str = "undelivered";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Addressed,
    /// It is meant for the agents that run, so it does not come back from the others.
    Broadcast,
    Returned,
}

/// Why a letter comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Unknown,
    NoMailbox,
    Full,
    TooLarge,
    Ended,
    /// It was delivered, but the agent ended without removing it.
    Left,
}

impl Reason {
    pub fn symbol(self) -> Value {
        Value::symbol(match self {
            Reason::Unknown => "unknown",
            Reason::NoMailbox => "no_mailbox",
            Reason::Full => "full",
            Reason::TooLarge => "too_large",
            Reason::Ended => "ended",
            Reason::Left => "left",
        })
    }
}

/// Which of the broker's letters it is: its number in the stream, and when it was stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ticket {
    pub sequence: u64,
    pub time: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Letter {
    pub from: Arc<Value>,
    pub message: Value,
    pub kind: Kind,
    /// Whether the agent has had it already, before a restart.
    pub was_delivered: bool,
    /// Whether a checkpoint holds it, so that the end of the run does not lose it.
    pub is_saved: bool,
    /// Where it came from the broker, which keeps it until it is removed.
    pub ticket: Option<Ticket>,
}

impl Letter {
    pub fn new(from: Arc<Value>, message: Value, kind: Kind) -> Letter {
        Letter { from, message, kind, was_delivered: false, is_saved: false, ticket: None }
    }

    /// What its sender gets in its place.
    pub fn returned(self, to: Value, reason: Reason) -> Letter {
        let message = Value::term(UNDELIVERED, [to, self.message, reason.symbol()]);
        Letter::new(Value::symbol(POSTMASTER).into(), message, Kind::Returned)
    }

    /// Whether its message has never reached the agent that it was for.
    pub fn is_undelivered(&self) -> bool {
        let was_left = matches!(&self.message, Value::Term(term) if term.arguments.last() == Some(&Reason::Left.symbol()));
        !(self.was_delivered || (self.kind == Kind::Returned && was_left))
    }

    /// Whether it is returned mail, for another reason than that its receiver has ended, as agents do.
    pub fn tells_of_a_fault(&self) -> bool {
        let Value::Term(term) = &self.message else { return false };
        let has_reason = |reason: Reason| term.arguments.last() == Some(&reason.symbol());
        self.kind == Kind::Returned && !has_reason(Reason::Ended) && !has_reason(Reason::Left)
    }

    /// Returning such a letter could go on for ever, with an agent that passes on all that it gets.
    pub fn quotes_returned_mail(&self) -> bool {
        fn quotes(value: &Value) -> bool {
            matches!(value, Value::Term(term) if &*term.name == UNDELIVERED && term.arguments.len() == 3)
                || any_part(value, quotes)
        }
        quotes(&self.message)
    }

    pub fn write(&self, writer: &mut Writer) {
        writer.byte(self.kind as u8).value(&self.from).value(&self.message);
    }

    pub fn read(reader: &mut Reader<'_>, nesting: usize) -> Result<Letter> {
        let kinds = [Kind::Addressed, Kind::Broadcast, Kind::Returned];
        let kind = *kinds.get(usize::from(reader.byte()?)).ok_or_else(damaged)?;
        // Returning a message wraps it once more.
        Ok(Letter::new(reader.value(nesting)?.into(), reader.value(nesting.saturating_add(1))?, kind))
    }
}

impl Display for Letter {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` from `{}`", self.message.brief(), self.from.brief())
    }
}

pub fn is_postmaster(name: &Value) -> bool {
    matches!(name, Value::Term(term) if &*term.name == POSTMASTER && term.arguments.is_empty())
}

pub fn nests_past(value: &Value, levels: usize) -> bool {
    any_part(value, |part| levels == 0 || nests_past(part, levels - 1))
}

fn any_part(value: &Value, test: impl Fn(&Value) -> bool) -> bool {
    match value {
        Value::Term(term) => term.arguments.iter().any(test),
        Value::List(items) => items.iter().any(test),
        Value::Map(map) => map.iter().any(|entry| test(&entry.value)),
        _ => false,
    }
}
