//! The `socket` module, with the test as its world.

mod failures;
mod listening;
mod lockstep;
mod protocol;
mod reconnecting;
mod transports;
mod websockets;
mod world;
