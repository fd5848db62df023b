//! A classical planner: [`Reader`] reads PDDL, and a [`Job`] grounds and searches it, a slice at a time.
//!
//! It does no I/O and reads no clock. Effort is a count of work, so a job goes the same way on any machine.
//! This crate serves the `plan` module and `jazzyk plan`, and promises no stable interface to others.

mod evaluate;
mod ground;
mod job;
mod lists;
mod meter;
pub mod model;
mod names;
mod read;
mod request;
mod search;
mod task;
#[cfg(test)]
mod tests;
mod world;
mod write;

pub use evaluate::{Change, View};
pub use job::{Job, MOST_MEBIBYTES, Options, Outcome, Search};
pub use meter::{Effort, Excess};
pub use names::{Names, did_you_mean};
pub use read::Reader;
pub use request::{Ban, Request, Step};
pub use world::World;
pub use write::{Files, read_plan};
