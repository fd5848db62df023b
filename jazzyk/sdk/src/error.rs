//! What a module says when something is wrong.

use std::ops::Range;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A text that an error can point into: a formula, a setting or a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Origin(pub(crate) u32);

impl Origin {
    /// The formula of the call under way; in a call that has none, the module's declaration.
    pub const HERE: Origin = Origin(0);
}

/// A cause, where it lies, and perhaps the fix. The host adds file, line and column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    cause: String,
    fix: Option<String>,
    origin: Origin,
    range: Option<Range<usize>>,
}

impl Error {
    #[cold]
    pub fn new(cause: impl Into<String>) -> Error {
        Error(Box::new(Details { cause: cause.into(), fix: None, origin: Origin::HERE, range: None }))
    }

    /// For a call that gives up because [`Host::interrupted`](crate::Host::interrupted) said so.
    /// The host explains why.
    pub fn interrupted() -> Error {
        Error::new("")
    }

    /// For a failure that has been reported already.
    pub(crate) fn reported() -> Error {
        Error::new("")
    }

    /// Points at these bytes of the origin's text, not at all of it.
    pub fn at(mut self, range: Range<usize>) -> Error {
        self.0.range = Some(range);
        self
    }

    /// Points into another text than the current formula.
    pub fn within(mut self, origin: Origin) -> Error {
        self.0.origin = origin;
        self
    }

    pub fn with_fix(mut self, fix: impl Into<String>) -> Error {
        self.0.fix = Some(fix.into());
        self
    }

    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    pub fn fix(&self) -> Option<&str> {
        self.0.fix.as_deref()
    }

    pub fn origin(&self) -> Origin {
        self.0.origin
    }

    pub fn range(&self) -> Option<Range<usize>> {
        self.0.range.clone()
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Error {
        Error::new(error.to_string())
    }
}
