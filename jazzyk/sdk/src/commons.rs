//! What all agents of a team have of one module type: a post office, a world.

use std::any::Any;

use crate::{Call, Result, Value};

/// One agent of a team.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Member<'a> {
    pub name: &'a Value,
    /// Whether it runs in this process.
    pub is_here: bool,
    /// Whether it runs here, and its program has a module of this type.
    pub takes_part: bool,
}

/// An agent that runs alone is a team of one, and each of its steps is a round.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Team<'a> {
    pub name: &'a str,
    /// By [`Host::number`](crate::Host::number).
    pub members: &'a [Member<'a>],
    pub is_in_rounds: bool,
}

impl<'a> Team<'a> {
    pub fn new(name: &'a str, members: &'a [Member<'a>], is_in_rounds: bool) -> Team<'a> {
        Team { name, members, is_in_rounds }
    }
}

/// Made by [`Module::open_commons`](crate::Module::open_commons). Instances reach it from any thread, so
/// it guards its own state. The host makes one of these calls at a time.
pub trait Commons: Any + Send + Sync {
    /// In rounds: once all agents are initialized, and after each round, while no agent runs. What steps
    /// have left here must take effect now, in an order that does not depend on their threads. Waking this
    /// call's host asks for another round though all rest. Out of rounds, such a wake is all that brings
    /// this call, and agents run meanwhile.
    fn end_round(&self, _call: &mut Call<'_>) -> Result<()> {
        Ok(())
    }

    /// The agent with this number has been finalized and will not start again, though its team goes on.
    /// In rounds it comes just before `end_round`.
    fn dismiss(&self, _number: usize, _call: &mut Call<'_>) -> Result<()> {
        Ok(())
    }

    /// After all agents are finalized, however the run ends.
    fn close(&self, _call: &mut Call<'_>) -> Result<()> {
        Ok(())
    }

    /// While no agent runs: all that the instances' snapshots lack. Start it with a version.
    fn snapshot(&self, _call: &mut Call<'_>) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    /// In a resumed run, once all agents are initialized and restored, in place of the first `end_round`.
    /// `dismiss` then comes again for those that had ended. The bytes may be damaged.
    fn restore(&self, _snapshot: &[u8], _call: &mut Call<'_>) -> Result<()> {
        Ok(())
    }
}
