//! Standard output, standard error and the trace file.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use jazzyk_runtime::Console;
use jazzyk_sdk::{Error, Stream};
use jazzyk_syntax::{Diagnostic, Place, Source};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, write};

use crate::secrets::masked;
use crate::signals;

#[derive(Default)]
pub struct Terminal {
    trace: Option<File>,
}

impl Terminal {
    /// `None` after an error has been shown.
    pub fn tracing_to(path: &Path) -> Option<Terminal> {
        let refuse =
            |error| complain(format!("cannot write the trace to `{}`: {error}", path.display()), None);
        Some(Terminal { trace: Some(File::create(path).map_err(refuse).ok()?) })
    }
}

/// Unbuffered: lines from several writers stay whole, and a kill loses none. It never blocks for long
/// without looking up, so that a reader who has stopped cannot keep a signal from ending the run.
fn write_line(to: impl AsFd, line: &str) -> io::Result<()> {
    /// What a pipe that has room takes without blocking.
    const PIPE_BUF: usize = 4096;
    const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };
    static HAS_STALLED: AtomicBool = AtomicBool::new(false);
    let line = [line, "\n"].concat();
    let mut rest = line.as_bytes();
    while !rest.is_empty() {
        let is_ending = signals::status().is_some();
        let patience = if HAS_STALLED.load(Relaxed) { Timespec::default() } else { PATIENCE };
        let written = match poll(&mut [PollFd::new(&to, PollFlags::OUT)], Some(&patience)) {
            Ok(0) if is_ending => {
                HAS_STALLED.store(true, Relaxed);
                return Ok(());
            }
            Ok(0) => Ok(0),
            ready => ready.and_then(|_| write(&to, &rest[..rest.len().min(PIPE_BUF)])),
        };
        match written {
            Ok(count) => rest = &rest[count..],
            Err(Errno::INTR | Errno::AGAIN) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

impl Console for Terminal {
    fn print(&self, stream: Stream, line: &str) -> io::Result<()> {
        match stream {
            Stream::Output => write_line(io::stdout().lock(), line),
            Stream::Error => write_line(io::stderr().lock(), line),
        }
    }

    fn report(&self, source: &Source, diagnostic: &Diagnostic) {
        let colour =
            io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        // With standard error gone there is nowhere to complain.
        let _ = write_line(io::stderr().lock(), &masked(&source.render(diagnostic, colour)));
    }

    fn trace(&self, line: &str) -> io::Result<()> {
        match &self.trace {
            Some(file) => write_line(file, line),
            None => self.print(Stream::Error, line),
        }
    }
}

/// An error that has no place in a program.
pub fn complain(cause: String, fix: Option<String>) {
    let error = Diagnostic { help: fix, ..Diagnostic::error(Place::Nowhere, cause) };
    Terminal::default().report(&Source::default(), &error);
}

pub trait Shown<T> {
    /// `None` after the error has been shown.
    fn shown(self) -> Option<T>;
}

impl<T> Shown<T> for Result<T, Error> {
    fn shown(self) -> Option<T> {
        self.map_err(|error| complain(error.cause().to_owned(), error.fix().map(str::to_owned))).ok()
    }
}

/// Says why a run ended. The text may come from a remote world, so it may not steer the terminal.
pub fn remark(text: &str) {
    let _ = write_line(io::stderr().lock(), &format!("jazzyk: {}", text.replace(char::is_control, " ")));
}
