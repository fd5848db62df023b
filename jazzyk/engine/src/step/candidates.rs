//! Which parts of a choice or chain to try, and in what order.
//!
//! A shuffle gives each part a priority that depends only on the shuffle's key and the part. So the
//! enabled parts come in the same order whatever a sieve rules out, and sifting never changes a run.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use jazzyk_sdk::Random;

use super::{Modules, Outcome, Step, Stop};
use crate::program::Index;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Written,
    Shuffled(u64),
}

impl Order {
    /// The part's priority, then the part in the low 32 bits.
    #[inline]
    fn rank(self, part: u32) -> Reverse<u64> {
        let priority = match self {
            Order::Written => 0,
            Order::Shuffled(key) => Random::new(key.wrapping_add(part.into())).bits() << 32,
        };
        Reverse(priority | u64::from(part))
    }
}

impl<M: Modules> Step<'_, M> {
    /// Tries those of `count` parts that the index does not rule out, until an attempt gives something.
    /// An attempt that gives nothing must leave the state as it was.
    #[inline]
    pub(super) fn find<T>(
        &mut self,
        index: &Index,
        count: usize,
        order: Order,
        mut attempt: impl FnMut(&mut Self, usize) -> Outcome<Option<T>, M>,
    ) -> Outcome<Option<T>, M> {
        if index.is_none() && order == Order::Written {
            return (0..count).find_map(|part| attempt(self, part).transpose()).transpose();
        }
        self.gather(index, count)?;
        match self.state.kept[..] {
            [] => Ok(None),
            [only] => attempt(self, only as usize),
            _ => self.find_among_kept(order, attempt),
        }
    }

    /// Leaves the parts that are worth trying in `kept`, until the next attempt.
    #[inline]
    fn gather(&mut self, index: &Index, count: usize) -> Outcome<(), M> {
        let kept = &mut self.state.kept;
        kept.clear();
        let Some(index) = index else {
            kept.extend(0..count as u32);
            return Ok(());
        };
        for sifter in &index.sifters {
            let start = kept.len();
            self.modules.sift(sifter, kept).map_err(Stop::Module)?;
            kept[start..].iter_mut().for_each(|guard| *guard = sifter.parts[*guard as usize]);
        }
        if !index.others.is_empty() {
            kept.extend_from_slice(&index.others);
        }
        Ok(())
    }

    #[inline(never)]
    fn find_among_kept<T>(
        &mut self,
        order: Order,
        mut attempt: impl FnMut(&mut Self, usize) -> Outcome<Option<T>, M>,
    ) -> Outcome<Option<T>, M> {
        let mut ranks = self.state.spare_orders.pop().unwrap_or_default();
        ranks.clear();
        ranks.extend(self.state.kept.iter().map(|&part| order.rank(part)));
        let (mut ranks, mut found) = (BinaryHeap::from(ranks), None);
        while found.is_none()
            && let Some(Reverse(rank)) = ranks.pop()
        {
            found = attempt(self, rank as u32 as usize)?;
        }
        self.state.spare_orders.push(ranks.into_vec());
        Ok(found)
    }
}
