//! How much a program may ask for.

use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub syntax: jazzyk_syntax::Limits,
    /// Of one call into a module.
    pub call_time: Duration,
    /// Of one query.
    pub answers: usize,
    /// Of one team.
    pub agents: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            syntax: jazzyk_syntax::Limits::default(),
            call_time: Duration::from_secs(30),
            answers: 10_000_000,
            agents: 1_000_000,
        }
    }
}

impl Limits {
    /// Enough for the deepest program, with the deepest value at its bottom. Unused stack is never touched.
    pub fn stack_bytes(&self) -> usize {
        self.syntax.nesting.saturating_mul(2 * (16 << 10)).saturating_add(16 << 20)
    }
}
