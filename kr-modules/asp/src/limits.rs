//! What bounds the work of one call.

use jazzyk_sdk::{Error, Host, Result};

use crate::symbol::Symbol;

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// `--max-nesting`
    pub nesting: usize,
    /// The setting `max_size`.
    pub size: usize,
    host: Option<&'a Host>,
}

impl<'a> Limits<'a> {
    pub fn new(host: &'a Host, size: usize) -> Limits<'a> {
        Limits { nesting: host.max_nesting(), size, host: Some(host) }
    }

    /// For work outside any call, which nothing interrupts.
    pub const fn fixed(nesting: usize, size: usize) -> Limits<'static> {
        Limits { nesting, size, host: None }
    }

    #[inline]
    pub fn go_on(&self) -> Result<()> {
        if self.host.is_some_and(Host::interrupted) { Err(Error::interrupted()) } else { Ok(()) }
    }

    /// For the rounds of a loop that each do very little.
    #[inline]
    pub fn go_on_now_and_then(&self, round: usize) -> Result<()> {
        if round % 256 == 255 { self.go_on() } else { Ok(()) }
    }

    /// Refuses more than `size` of `what`, a plural.
    pub fn count(&self, count: usize, what: &str) -> Result<()> {
        if count <= self.size {
            return self.go_on();
        }
        Err(Error::new(format!("more {what} than the limit of {}", self.size))
            .with_fix("if so many are meant, raise the asp module's setting `max_size`"))
    }

    /// Refuses a value that is too deep or too large to compare, print or hand over.
    pub fn admit(&self, symbol: &Symbol) -> Result<()> {
        if symbol.depth() > self.nesting {
            return Err(self.too_deep());
        }
        self.count(symbol.size(), "parts in one term")
    }

    pub fn too_deep(&self) -> Error {
        Error::new(format!("a term nests deeper than the limit of {}", self.nesting))
            .with_fix("each bracket and each operator in a row is a level; `--max-nesting` raises the limit")
    }
}
