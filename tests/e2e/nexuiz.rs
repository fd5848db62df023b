//! The `nexuiz` module. The tests that need the game judge by what its server says over rcon.

mod connection;
mod formulas;
mod playing;
mod puppet;
mod recording;
pub mod server;
mod sonar;
