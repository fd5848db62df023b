//! The state as a whole: saved, restored, carried over an edit, and shown.
//!
//! Format 1, in the terms of `jazzyk_sdk::bytes`:
//!
//! ```text
//! snapshot  = version, block of (signature, key), (name, kind, value)…, empty name, (kind, value)…
//! ```
//!
//! Functions and variables are in the order of their names. What follows them are the *cells*: variables
//! that only closures can still reach, numbered in the order in which the bytes before mention them.

mod image;
mod inspect;
mod install;
mod quick;
mod rebase;
mod write;

use jazzyk_sdk::Result;

use super::{Instance, Kind};
use image::Image;

const VERSION: u64 = 1;

/// The first byte of a value.
mod tag {
    pub const UNIT: u8 = 0;
    pub const FALSE: u8 = 1;
    pub const TRUE: u8 = 2;
    pub const INT: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const CHAR: u8 = 5;
    pub const STRING: u8 = 6;
    pub const BLOB: u8 = 7;
    pub const ARRAY: u8 = 8;
    pub const MAP: u8 = 9;
    pub const TERM: u8 = 10;
    pub const RANGE: u8 = 11;
    pub const INCLUSIVE_RANGE: u8 = 12;
    /// A name, and the curried values.
    pub const POINTER: u8 = 13;
    /// A key, and the captured and curried values.
    pub const CLOSURE: u8 = 14;
    /// The name of a top-level variable that a closure shares.
    pub const VARIABLE: u8 = 15;
    /// The number of a cell.
    pub const CELL: u8 = 16;
    /// The script's own `tag`, and then the value.
    pub const TAGGED: u8 = 17;
}

/// Each is saved as its index.
const KINDS: [Kind; 4] = [Kind::Variable, Kind::Constant, Kind::Input, Kind::Output];

impl Instance {
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<()> {
        self.keep_up();
        if self.restore_quickly(snapshot).is_some() {
            return Ok(());
        }
        let image = Image::read(snapshot, self.room(), 0)?;
        self.install(image)
    }

    /// How deep a saved value may nest. A value within the limit may be stored at the end of a path that is.
    fn room(&mut self) -> usize {
        self.machine().limits.nesting.saturating_mul(2).saturating_add(1)
    }
}
