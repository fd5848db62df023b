//! The host's side of the interface: safe calls into a module, whatever language it is written in.
//! A module's author needs none of this.

mod commons;
mod frame;
mod import;
mod instance;
mod library;
mod link;

pub use commons::{Occasion, OpenCommons};
pub use frame::{Failed, Level, Services, Sink};
pub use instance::{Configuration, Event, Handle, Instance, Sieve};
pub use library::{BadTable, Description, ModuleType, OperatorInfo, SettingInfo};
pub use link::{Agent, LONE_NAME, link};

use crate::Origin;

/// The origin with this number. A host numbers its texts from 1.
pub fn origin(number: u32) -> Origin {
    Origin(number)
}

pub fn origin_number(origin: Origin) -> u32 {
    origin.0
}
