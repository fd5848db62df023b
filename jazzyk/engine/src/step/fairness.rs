//! The bound on how long an enabled alternative waits.
//!
//! Each visit to a choice of n looks at one alternative, in rotation. One that has waited 6n visits is
//! asked whether it is enabled; if not, its wait starts anew. If it is enabled and still waiting at its
//! next turn, it is taken: after 7n visits at least, and 8n at most. So only an alternative that has lost
//! a fair pick is ever forced, and every combination of picks keeps its chance.

use jazzyk_sdk::Result;
use jazzyk_sdk::bytes::{Reader, Writer, damaged};

const ROUNDS_TO_ASK: u64 = 6;
const ROUNDS_TO_FORCE: u64 = 7;

pub(super) struct Turns {
    visits: u64,
    next: usize,
    waiting_since: Box<[u64]>,
}

pub(super) struct Waiter {
    pub alternative: usize,
    pub is_overdue: bool,
}

impl Turns {
    pub fn new(alternatives: usize) -> Turns {
        Turns { visits: 0, next: 0, waiting_since: vec![0; alternatives].into() }
    }

    pub fn alternatives(&self) -> usize {
        self.waiting_since.len()
    }

    /// As how long each has waited, which is a small number.
    pub fn save(&self, writer: &mut Writer) {
        writer.unsigned(self.next as u64).count(self.alternatives());
        for since in &self.waiting_since {
            writer.unsigned(self.visits - since);
        }
    }

    pub fn read(reader: &mut Reader<'_>) -> Result<Turns> {
        let next = reader.unsigned()? as usize;
        let waits = (0..reader.count()?).map(|_| reader.unsigned()).collect::<Result<Vec<_>>>()?;
        let visits = waits.iter().copied().max().unwrap_or(0);
        if next >= waits.len() || visits > u64::MAX / 2 {
            return Err(damaged());
        }
        Ok(Turns { visits, next, waiting_since: waits.iter().map(|waited| visits - waited).collect() })
    }

    /// Counts a visit. Gives the alternative whose turn it is, if that has waited long.
    #[inline]
    pub fn visit(&mut self) -> Option<Waiter> {
        let (alternative, count) = (self.next, self.waiting_since.len());
        self.next = if alternative + 1 == count { 0 } else { alternative + 1 };
        self.visits += 1;
        let waited = self.visits - self.waiting_since[alternative];
        let is_overdue = waited >= ROUNDS_TO_FORCE * count as u64;
        (waited >= ROUNDS_TO_ASK * count as u64).then_some(Waiter { alternative, is_overdue })
    }

    /// It was taken, or found not to be enabled.
    #[inline]
    pub fn end_wait(&mut self, alternative: usize) {
        self.waiting_since[alternative] = self.visits;
    }
}
