//! The limits on a program's source, and the words that name them in errors.

use std::time::Duration;

const MIB: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The text after macros, with the text that waits to be scanned again.
    pub source_bytes: usize,
    /// The depth of blocks, of conditions, of queries and of macro calls, each counted by itself.
    pub nesting: usize,
    pub macro_time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { source_bytes: 64 * MIB, nesting: 1000, macro_time: Duration::from_secs(10) }
    }
}

impl Limits {
    /// Spans are 32 bits wide, and a text may pass the limit by one step before that is noticed.
    pub(crate) fn usable_bytes(&self) -> usize {
        self.source_bytes.min(2047 * MIB)
    }

    pub(crate) fn size_in_words(&self) -> String {
        match self.usable_bytes() {
            bytes if bytes.is_multiple_of(MIB) => format!("{} MiB", bytes / MIB),
            bytes => format!("{bytes} bytes"),
        }
    }

    pub(crate) fn time_in_words(&self) -> String {
        format!("{} s", self.macro_time.as_secs_f64())
    }
}
