//! Random scripts, run with `engine = "auto"` and with `engine = "rhai"`.
//!
//! `JAZZYK_CASES` is how many cases each test makes, and `JAZZYK_FIRST_CASE` is the seed of the first.

mod edges;
mod formulas;
mod generate;
mod guards;
mod late;
mod rebase;
mod rig;
mod snapshots;

use std::cell::Cell;
use std::ops::Range;

thread_local! {
    /// Set by each call that enters Rhai's evaluator.
    pub static INTERPRETED: Cell<bool> = const { Cell::new(false) };
}

/// The cases' seeds, in runs that share a configuration and a first state, since making those costs more
/// than a case does. Each run comes with the seed of that state.
fn batches() -> impl Iterator<Item = (u64, Range<u64>)> {
    const SIZE: u64 = 16;
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().expect(name));
    let first = number("JAZZYK_FIRST_CASE", 0);
    let end = first + number("JAZZYK_CASES", 4000);
    (first / SIZE..end.div_ceil(SIZE))
        .map(move |batch| (!batch, first.max(batch * SIZE)..end.min((batch + 1) * SIZE)))
}
