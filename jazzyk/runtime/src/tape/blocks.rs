//! A recording's file: a signature, a version, and then blocks with checksums, each written in one go.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use crc32fast::hash;
use jazzyk_sdk::bytes::Reader;

use crate::control::lock;
use crate::load::cause;
use crate::stored::{Format, PREAMBLE};

pub(super) const RECORDING: Format = Format { signature: *b"JZRECORD", name: "recording", version: 1 };

/// Its size, the checksum of that, and the checksum of its content.
const FRAME: usize = 12;
const FULL: usize = 64 << 10;
/// The longest that a step stays in memory.
const DELAY: Duration = Duration::from_millis(20);

/// Writes a block when it is told to, or full, or has waited. So a kill loses only steps that did nothing
/// that anyone saw, and a quick agent does not pay a system call for each step.
pub(super) struct Spool(Arc<Spooled>);

struct Spooled {
    state: Mutex<State>,
    has_work: Condvar,
}

struct State {
    file: File,
    /// Room for the frame, and then content.
    block: Vec<u8>,
    /// Nothing is written after an error, since there would be a hole.
    error: Option<io::Error>,
    is_closed: bool,
}

impl State {
    fn flush(&mut self) {
        let (frame, content) = self.block.split_at_mut(FRAME);
        if !content.is_empty() && self.error.is_none() {
            let written = u32::try_from(content.len()).map_err(|_| io::Error::other("one step took 4 GiB"));
            let written = written.map(|size| {
                let words = [size, hash(&size.to_le_bytes()), hash(content)];
                frame.copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
            });
            self.error = written.and_then(|()| self.file.write_all(&self.block)).err();
        }
        self.block.truncate(FRAME);
    }

    fn outcome(&self) -> io::Result<()> {
        self.error.as_ref().map_or(Ok(()), |error| Err(io::Error::new(error.kind(), error.to_string())))
    }
}

impl Spool {
    pub fn new(mut file: File, format: &Format) -> io::Result<Spool> {
        file.write_all(&format.preamble())?;
        let state = State { file, block: vec![0; FRAME], error: None, is_closed: false };
        let spooled = Arc::new(Spooled { state: Mutex::new(state), has_work: Condvar::new() });
        let own = Arc::clone(&spooled);
        thread::Builder::new().name("recorder".to_owned()).spawn(move || {
            let is_idle = |state: &mut State| state.block.len() == FRAME && !state.is_closed;
            while !own
                .has_work
                .wait_while(lock(&own.state), is_idle)
                .unwrap_or_else(PoisonError::into_inner)
                .is_closed
            {
                thread::sleep(DELAY);
                lock(&own.state).flush();
            }
        })?;
        Ok(Spool(spooled))
    }

    pub fn append(&self, bytes: &[u8], is_urgent: bool) -> io::Result<()> {
        let mut state = lock(&self.0.state);
        let was_empty = state.block.len() == FRAME;
        state.block.extend_from_slice(bytes);
        if is_urgent || state.block.len() >= FULL {
            state.flush();
        } else if was_empty {
            self.0.has_work.notify_one();
        }
        state.outcome()
    }
}

impl Drop for Spool {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.flush();
        state.is_closed = true;
        self.0.has_work.notify_one();
    }
}

/// A place between two scenes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bookmark {
    block: u64,
    within: usize,
}

fn damaged() -> io::Error {
    io::Error::other("it is damaged")
}

/// Reads a file that may still be growing.
pub(super) struct Blocks {
    /// Without one it has only what it is fed.
    file: Option<Arc<File>>,
    /// Where the block in `content` starts, and where the next does.
    start: u64,
    end: u64,
    content: Vec<u8>,
    read: usize,
}

impl Blocks {
    pub fn new(file: Arc<File>) -> Blocks {
        Blocks { file: Some(file), ..Blocks::fed() }
    }

    pub fn fed() -> Blocks {
        Blocks { file: None, start: PREAMBLE as u64, end: PREAMBLE as u64, content: Vec::new(), read: 0 }
    }

    /// A file's first block, and the place after it. `Err` is the cause, ready to show.
    pub fn first(file: &Arc<File>) -> Result<(Vec<u8>, Bookmark), String> {
        let mut blocks = Blocks::new(Arc::clone(file));
        let header = blocks.rest().map_err(|error| cause(&error))?.to_vec();
        if header.is_empty() {
            return Err("it is cut off before the end of its program".to_owned());
        }
        blocks.skip(header.len());
        Ok((header, blocks.bookmark()))
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.content.drain(..std::mem::take(&mut self.read));
        self.content.extend_from_slice(bytes);
    }

    /// The bytes that stand next after their length, and how many to [skip](Blocks::skip) to get past them.
    pub fn next_piece(&mut self) -> io::Result<Option<(&[u8], usize)>> {
        let rest = self.rest()?;
        if rest.is_empty() {
            return Ok(None);
        }
        let bytes = Reader::new(rest).block().map_err(|_| damaged())?;
        Ok(Some((bytes, bytes.as_ptr_range().end.addr() - rest.as_ptr().addr())))
    }

    /// The unread bytes of a block. Empty at the end of the file, or where it was cut.
    fn rest(&mut self) -> io::Result<&[u8]> {
        if self.read == self.content.len() {
            self.load(self.end)?;
        }
        Ok(&self.content[self.read..])
    }

    pub fn skip(&mut self, size: usize) {
        self.read += size;
    }

    pub fn bookmark(&self) -> Bookmark {
        Bookmark { block: self.start, within: self.read }
    }

    pub fn go_to(&mut self, bookmark: Bookmark) -> io::Result<()> {
        self.load(bookmark.block)?;
        self.read = bookmark.within.min(self.content.len());
        Ok(())
    }

    fn load(&mut self, start: u64) -> io::Result<()> {
        (self.start, self.end, self.read) = (start, start, 0);
        self.content.clear();
        let Some(file) = &self.file else { return Ok(()) };
        let Some(left) = file.metadata()?.len().checked_sub(start + FRAME as u64) else { return Ok(()) };
        let mut frame = [[0; 4]; 3];
        file.read_exact_at(frame.as_flattened_mut(), start)?;
        let [size, size_sum, content_sum] = frame.map(u32::from_le_bytes);
        if hash(&frame[0]) != size_sum {
            return Err(damaged());
        }
        if u64::from(size) <= left {
            let mut content = std::mem::take(&mut self.content);
            content.resize(size as usize, 0);
            file.read_exact_at(&mut content, start + FRAME as u64)?;
            if hash(&content) != content_sum {
                return Err(damaged());
            }
            (self.content, self.end) = (content, start + FRAME as u64 + u64::from(size));
        }
        Ok(())
    }
}
