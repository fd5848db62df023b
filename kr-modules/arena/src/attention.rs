//! What a program's formulas ask about. An agent senses just that, so a colony whose ants look only for
//! their nearest neighbour costs no more than its size.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use jazzyk_sdk::Origin;

use crate::map::{ANYONE, EDGE};

/// The nearest of a kind is always sensed. A radius asks for all that are within it too.
#[derive(Default)]
pub struct Attention {
    /// The radius for every kind, where a formula's kind is a variable.
    pub all: Option<f64>,
    pub watches: Vec<Watch>,
    /// Whether a formula asks what others say.
    pub listens: bool,
}

pub struct Watch {
    pub kind: String,
    pub radius: f64,
    /// Where a formula names the kind.
    pub mention: Option<(Origin, Range<usize>)>,
    /// Whether a warning has said that the world has no such kind.
    pub is_reported: AtomicBool,
}

/// A radius that nothing is within.
pub const NEAREST_ONLY: f64 = -1.0;

impl Attention {
    pub fn watch(&mut self, kind: &str, radius: f64, mention: Option<(Origin, Range<usize>)>) {
        match self.watches.binary_search_by(|watch| watch.kind.as_str().cmp(kind)) {
            Ok(found) => self.watches[found].radius = self.watches[found].radius.max(radius),
            Err(gap) => {
                let watch = Watch { kind: kind.to_owned(), radius, mention, is_reported: false.into() };
                self.watches.insert(gap, watch);
            }
        }
    }

    /// For a kind that a query is to tell.
    pub fn watch_all(&mut self, radius: f64) {
        self.all = Some(self.all.map_or(radius, |earlier| earlier.max(radius)));
    }

    /// For a kind that a variable will give.
    pub fn watch_any(&mut self, radius: f64) {
        self.watch_all(radius);
        self.watch(ANYONE, radius, None);
        self.watch(EDGE, radius, None);
    }

    pub fn names(&self, kind: &str) -> bool {
        self.watches.binary_search_by(|watch| watch.kind.as_str().cmp(kind)).is_ok()
    }
}
