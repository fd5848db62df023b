//! Files that say who is in a team.

mod roster;

pub use roster::{Program, Restart, Role, Roster, Setting};
