//! The game's side: a client of the DarkPlaces protocol DP7, as Nexuiz 2.5.2 speaks it.
//!
//! Only `link` does any I/O. It hands packets to a `session`, which passes them through the `channel`
//! and reads their `messages` into the `world`. `perception`, `hearing` and `chat` take from that what a
//! player could know.

mod channel;
mod chat;
mod controls;
mod effects;
mod entities;
mod hearing;
mod link;
mod messages;
mod perception;
mod script;
mod session;
mod shared;
#[cfg(test)]
mod tests;
mod wire;
mod world;

pub use controls::{Button, Order, Press};
pub use link::Link;
