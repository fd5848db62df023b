//! Other ways to write agents and teams. The crate does no I/O, and knows nothing of how programs run.

pub mod team;
