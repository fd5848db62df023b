//! End-to-end tests, in one binary to keep link times short.

mod agents;
mod asp;
mod cases;
mod check;
mod clock;
mod command_line;
mod conformance;
mod docs;
mod io;
mod limits;
mod plugins;
mod programs;
mod public_sets;
mod rhai;
mod scripts;
mod shortcuts;
mod socket;
mod sqlite;
mod stopping;
mod templates;
