//! What the server has said that answers no query, held until a call can report it.

use jazzyk_sdk::Origin;

/// So that a server that floods us cannot fill the memory. What does not fit is counted.
const MOST_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Banner,
    Warning,
    Error,
}

pub struct Remark {
    /// The update that caused it, if one did.
    pub origin: Option<Origin>,
    pub level: Level,
    pub text: String,
}

#[derive(Default)]
pub struct Remarks {
    pub held: Vec<Remark>,
    bytes: usize,
    pub left_out: u64,
    pub errors_left_out: u64,
}

impl Remarks {
    pub fn add(&mut self, origin: Option<Origin>, level: Level, text: String) {
        let level = if level == Level::Error && text.starts_with("Warning") { Level::Warning } else { level };
        let bytes = self.bytes + size_of::<Remark>() + text.len();
        if bytes <= MOST_BYTES {
            self.bytes = bytes;
            self.held.push(Remark { origin, level, text });
        } else {
            self.left_out += 1;
            self.errors_left_out += u64::from(level == Level::Error);
        }
    }
}
