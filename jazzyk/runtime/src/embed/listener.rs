//! The console of an embedded agent: errors are kept for the host's call, and all else is passed on.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use jazzyk_sdk::Stream;
use jazzyk_syntax::{Diagnostic, Source};

use super::Error;
use crate::Console;
use crate::control::lock;

pub(super) type Printer = Arc<dyn Fn(Stream, &str) + Send + Sync>;

pub(super) struct Listener {
    printer: Option<Printer>,
    errors: Mutex<Vec<String>>,
}

impl Listener {
    pub fn new(printer: Option<Printer>) -> Arc<Listener> {
        Arc::new(Listener { printer, errors: Mutex::default() })
    }

    /// The errors since it was last asked.
    pub fn outcome(&self) -> Result<(), Error> {
        let errors = std::mem::take(&mut *lock(&self.errors));
        if errors.is_empty() { Ok(()) } else { Err(Error(errors.join("\n"))) }
    }
}

impl Console for Listener {
    fn print(&self, stream: Stream, line: &str) -> io::Result<()> {
        // A host may have no terminal, and that must not stop its agents.
        match (&self.printer, stream) {
            (Some(printer), _) => printer(stream, line),
            (None, Stream::Output) => _ = writeln!(io::stdout(), "{line}"),
            (None, Stream::Error) => _ = writeln!(io::stderr(), "{line}"),
        }
        Ok(())
    }

    fn report(&self, source: &Source, diagnostic: &Diagnostic) {
        let text = source.render(diagnostic, false);
        if diagnostic.is_error() {
            lock(&self.errors).push(text)
        } else {
            _ = self.print(Stream::Error, &text)
        }
    }

    fn trace(&self, line: &str) -> io::Result<()> {
        self.print(Stream::Error, line)
    }
}
