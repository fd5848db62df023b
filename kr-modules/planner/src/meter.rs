//! Counts a job's work and memory. The job is a future that pauses when it has done the work allowed so far,
//! so its phases are plain loops, and how it is sliced changes nothing that it does.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;

use jazzyk_sdk::Error;

use crate::evaluate::too_many_looks;
use crate::model::Layer;

/// One thread at a time uses it, so an addition need not be atomic.
#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn set(&self, count: u64) {
        self.0.store(count, Relaxed);
    }

    #[inline]
    pub fn add(&self, count: usize) {
        self.set(self.get() + count as u64);
    }
}

#[derive(Default)]
pub struct Meter {
    pub work: Counter,
    pub allowed: Counter,
    pub bytes: Counter,
    pub most_bytes: u64,
    pub operators: Counter,
    pub states: Counter,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effort {
    /// A unit takes a few nanoseconds.
    pub work: u64,
    /// The ground actions that were made.
    pub operators: u64,
    /// The states whose distance to the goal was estimated.
    pub states: u64,
}

/// Why a job gave up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Excess {
    /// Memory ran out while this action was being grounded.
    Grounding(u32),
    Memory,
    /// One condition is too large to spell out.
    Quantifiers,
}

impl Excess {
    /// `limit` is the memory limit's flag or setting. A place is in the layer's file.
    pub fn explain(self, layer: &Layer, mebibytes: u64, limit: &str) -> Error {
        match self {
            Excess::Grounding(action) => {
                let name = layer.actions.name(action);
                Error::new(format!("the instances of `{name}` would take more than {mebibytes} MiB"))
                    .at(layer.actions[action].place.clone())
                    .with_fix(format!("give it fewer parameters or narrower types, or raise {limit}"))
            }
            Excess::Memory => Error::new(format!("planning would take more than {mebibytes} MiB"))
                .with_fix(format!("raise {limit}")),
            Excess::Quantifiers => too_many_looks(),
        }
    }
}

impl Meter {
    #[inline]
    pub fn spend(&self, work: usize) -> impl Future<Output = ()> {
        self.work.add(work);
        std::future::poll_fn(|_| {
            if self.work.get() < self.allowed.get() { Poll::Ready(()) } else { Poll::Pending }
        })
    }

    #[inline]
    pub fn reserve(&self, bytes: usize) -> Result<(), Excess> {
        self.bytes.add(bytes);
        if self.has_room_for(0) { Ok(()) } else { Err(Excess::Memory) }
    }

    #[inline]
    pub fn has_room_for(&self, bytes: u64) -> bool {
        self.bytes.get().saturating_add(bytes) <= self.most_bytes
    }
}
