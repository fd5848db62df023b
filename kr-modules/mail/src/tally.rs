//! Warnings about letters that nobody got, which must neither be missed nor flood the terminal.

use std::mem::take;

use jazzyk_sdk::{Call, Error};

pub struct Tally {
    /// Follows "3 letters".
    fate: &'static str,
    /// Since the last warning: how many, and the first.
    count: usize,
    first: String,
    has_warned: bool,
}

impl Tally {
    pub fn new(fate: &'static str) -> Tally {
        Tally { fate, count: 0, first: String::new(), has_warned: false }
    }

    /// Returns whether this is the very first.
    pub fn add(&mut self, describe: impl FnOnce() -> String) -> bool {
        self.count += 1;
        if self.count == 1 {
            self.first = describe();
        }
        self.count == 1 && !self.has_warned
    }

    /// The first are told at once, and the rest together at the end.
    pub fn warn_once(&mut self, call: &mut Call<'_>) {
        if !self.has_warned {
            self.warn(call);
        }
    }

    pub fn warn(&mut self, call: &mut Call<'_>) {
        let (more, fate, first) = (if self.has_warned { " more" } else { "" }, self.fate, &self.first);
        call.warn(Error::new(match take(&mut self.count) {
            0 => return,
            1 => format!("1{more} letter {fate}: {first}"),
            count => format!("{count}{more} letters {fate}; the first: {first}"),
        }));
        self.has_warned = true;
    }
}
