//! Where everything that a person reads goes.

use std::io;

use jazzyk_sdk::Stream;
use jazzyk_syntax::{Diagnostic, Source};

pub trait Console: Send + Sync + 'static {
    /// Writes `line` and a line end.
    fn print(&self, stream: Stream, line: &str) -> io::Result<()>;
    fn report(&self, source: &Source, diagnostic: &Diagnostic);
    fn trace(&self, line: &str) -> io::Result<()>;
}
