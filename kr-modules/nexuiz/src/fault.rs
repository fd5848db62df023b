//! An error as plain data, so that it can travel in a step's input and come back in a replay.

use jazzyk_sdk::Error;

#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub cause: String,
    pub fix: String,
}

impl Fault {
    pub fn new(cause: impl Into<String>, fix: impl Into<String>) -> Fault {
        Fault { cause: cause.into(), fix: fix.into() }
    }

    pub fn into_error(self) -> Error {
        Error::new(self.cause).with_fix(self.fix)
    }
}
