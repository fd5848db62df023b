//! Random scripts, run with `engine = "auto"` and with `engine = "rhai"`.
//!
//! `JAZZYK_CASES` is how many cases each test makes, and `JAZZYK_FIRST_CASE` is the seed of the first.

mod formulas;
mod generate;
mod guards;
mod rig;

use std::cell::Cell;
use std::ops::Range;

thread_local! {
    /// Set by each call that enters Rhai's evaluator.
    pub static INTERPRETED: Cell<bool> = const { Cell::new(false) };
}

fn seeds() -> Range<u64> {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().expect(name));
    let first = number("JAZZYK_FIRST_CASE", 0);
    first..first + number("JAZZYK_CASES", 1500)
}
