//! End-to-end tests, in one binary to keep link times short.

mod asp;
mod cases;
mod clock;
mod io;
mod rhai;
mod socket;
