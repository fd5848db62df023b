//! Reads standard input without blocking. The descriptor is shared with other processes, so its mode
//! is left alone: each read follows a poll, and a thread does the waiting.

use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};

use jazzyk_sdk::Host;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{read, retry_on_intr};
use rustix::stdio::stdin;

use crate::splitter::Splitter;

const CHUNK: usize = 64 << 10;

struct Source {
    splitter: Splitter,
    has_ended: bool,
    has_watcher: bool,
    /// The watcher is waiting for input, so steps need not look for any.
    is_watched: bool,
    sleepers: Vec<Weak<Host>>,
}

static SOURCE: Mutex<Source> = Mutex::new(Source {
    splitter: Splitter::new(),
    has_ended: false,
    has_watcher: false,
    is_watched: false,
    sleepers: Vec::new(),
});
static WATCH: Condvar = Condvar::new();

fn source() -> MutexGuard<'static, Source> {
    SOURCE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// About `wanted` bytes of whole lines, or as many as are there now.
pub fn read_lines(wanted: usize, max_line: usize) -> io::Result<Vec<u8>> {
    let mut source = source();
    let mut lines = Vec::new();
    // An endless line must not hold up the step.
    let mut budget = wanted.saturating_add(max_line);
    while lines.len() < wanted && budget > 0 && !source.has_ended && !source.is_watched {
        let count = source.read_chunk(max_line, &mut lines).inspect_err(|_| source.has_ended = true)?;
        budget = budget.saturating_sub(count);
    }
    Ok(lines)
}

/// Has `host` woken when there is more to read. Returns false if there never will be.
pub fn wake_on_input(host: &Arc<Host>) -> io::Result<bool> {
    let mut source = source();
    if source.has_ended {
        return Ok(false);
    }
    let host = Arc::downgrade(host);
    if !source.sleepers.iter().any(|sleeper| sleeper.ptr_eq(&host)) {
        source.sleepers.push(host);
    }
    source.watch()?;
    Ok(true)
}

impl Source {
    fn read_chunk(&mut self, max_line: usize, lines: &mut Vec<u8>) -> io::Result<usize> {
        if !is_readable(Some(&Timespec::default()))? {
            self.watch()?;
            return Ok(0);
        }
        let mut chunk = Vec::with_capacity(CHUNK);
        retry_on_intr(|| read(stdin(), rustix::buffer::spare_capacity(&mut chunk)))?;
        self.splitter.feed(&chunk, max_line, lines);
        if chunk.is_empty() {
            self.has_ended = true;
            self.splitter.finish(max_line, lines);
        }
        Ok(chunk.len())
    }

    fn watch(&mut self) -> io::Result<()> {
        if !self.has_watcher {
            std::thread::Builder::new().name("jazzyk-stdin".into()).spawn(watch_for_good)?;
            self.has_watcher = true;
        }
        if !std::mem::replace(&mut self.is_watched, true) {
            WATCH.notify_one();
        }
        Ok(())
    }
}

fn watch_for_good() {
    loop {
        drop(WATCH.wait_while(source(), |source| !source.is_watched));
        // A failure comes up again in the step that this causes.
        let _ = is_readable(None);
        let mut source = source();
        source.is_watched = false;
        let sleepers = std::mem::take(&mut source.sleepers);
        drop(source);
        sleepers.iter().filter_map(Weak::upgrade).for_each(|host| host.wake());
    }
}

/// True at the end of input too.
fn is_readable(timeout: Option<&Timespec>) -> io::Result<bool> {
    Ok(retry_on_intr(|| poll(&mut [PollFd::from_borrowed_fd(stdin(), PollFlags::IN)], timeout))? > 0)
}
