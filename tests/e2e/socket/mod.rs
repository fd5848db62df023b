//! The `socket` module, with the test as its world.

mod failures;
mod lockstep;
mod protocol;
mod transports;
mod world;
