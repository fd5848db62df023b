//! Checkpoints: an agent's mind in a file that is always whole. `doc/formats.md` describes it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use jazzyk_sdk::{Error, Result};
use rustix::fs::{FlockOperation, flock};

use crate::Mind;
use crate::control::{Chore, Control};
use crate::load::cause;
use crate::stored::Format;

const CHECKPOINT: Format = Format { signature: *b"JZCHECKP", name: "checkpoint", version: 1 };
pub(crate) const TEAM_CHECKPOINT: Format =
    Format { signature: *b"JZTEAMCP", name: "team's checkpoint", version: 1 };

impl Format {
    /// What `read` makes of all that follows the checksum.
    pub fn read_checked<T>(&self, path: &Path, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let mut bytes = Vec::new();
        self.open(path)?.read_to_end(&mut bytes).map_err(|error| self.unreadable(path, &cause(&error)))?;
        let whole = bytes
            .split_first_chunk()
            .filter(|(sum, mind)| u32::from_le_bytes(**sum) == crc32fast::hash(mind));
        whole
            .and_then(|(_, mind)| read(mind).ok())
            .ok_or_else(|| self.unreadable(path, "it is damaged or cut short"))
    }
}

impl Mind {
    pub fn is_at(path: &Path) -> bool {
        CHECKPOINT.is_at(path)
    }

    pub fn open(path: &Path) -> Result<Mind> {
        CHECKPOINT.read_checked(path, Mind::from_bytes)
    }
}

/// Where a run keeps its checkpoint, and how often.
#[derive(Clone)]
pub struct Checkpoints {
    path: PathBuf,
    interval: Duration,
    format: &'static Format,
}

impl Checkpoints {
    /// Refuses to replace anything but a sound checkpoint.
    pub fn new(path: &Path, interval: Duration) -> Result<Checkpoints> {
        Checkpoints::of(&CHECKPOINT, path, interval)
    }

    pub fn of_team(path: &Path, interval: Duration) -> Result<Checkpoints> {
        Checkpoints::of(&TEAM_CHECKPOINT, path, interval)
    }

    fn of(format: &'static Format, path: &Path, interval: Duration) -> Result<Checkpoints> {
        format.check_replaceable(path, |path| format.read_checked(path, |_| Ok(())))?;
        Ok(Checkpoints { path: path.to_owned(), interval, format })
    }

    /// Copies a checkpoint that is there to a file beside it, and gives that file's path.
    pub fn set_aside(&self) -> Result<Option<PathBuf>> {
        if !self.format.is_at(&self.path) {
            return Ok(None);
        }
        let mut copy = self.path.clone().into_os_string();
        copy.push(".old");
        let mind = self.format.read_checked(&self.path, |mind| Ok(mind.to_vec()))?;
        Checkpoints::of(self.format, copy.as_ref(), self.interval)?.write(&mind)?;
        Ok(Some(copy.into()))
    }

    pub(crate) fn write(&self, mind: &[u8]) -> Result<()> {
        let parts = [&self.format.preamble()[..], &crc32fast::hash(mind).to_le_bytes(), mind];
        replace(&self.path, &parts).map_err(|error| self.format.unwritable(&self.path, &error))
    }

    /// Asks the agent for its mind each time that the interval has passed, and writes it on another thread.
    pub(crate) fn start(
        &self,
        control: Arc<Control>,
        on_error: impl Fn(Error) + Send + 'static,
    ) -> Result<Scribe> {
        let (checkpoints, (sender, minds)) = (self.clone(), channel::<Vec<u8>>());
        let thread = thread::Builder::new().name("checkpoints".to_owned()).spawn(move || {
            loop {
                match minds.recv_timeout(checkpoints.interval) {
                    Ok(mind) => checkpoints.write(&mind).unwrap_or_else(&on_error),
                    Err(RecvTimeoutError::Timeout) => control.call(Chore::Checkpoint),
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        });
        Ok(Scribe { sender, thread: thread.map_err(|error| self.format.unwritable(&self.path, &error))? })
    }
}

pub(crate) struct Scribe {
    sender: Sender<Vec<u8>>,
    thread: JoinHandle<()>,
}

impl Scribe {
    pub fn hand(&self, mind: Vec<u8>) {
        // The thread lasts as long as the sender.
        let _ = self.sender.send(mind);
    }

    /// Waits for what is being written.
    pub fn finish(self) {
        drop(self.sender);
        let _ = self.thread.join();
    }
}

/// Whatever happens, `path` holds either all that it held or all of `parts`.
fn replace(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    // A link stays a link.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
        return Err(io::ErrorKind::IsADirectory.into());
    };
    // One name, so that kills leave no more than one file behind.
    let draft = folder.join(format!(".{}.partial", name.display()));
    let mut file = claim(&draft)?;
    let mut write = || {
        file.set_len(0)?;
        if let Ok(old) = path.metadata() {
            // Some file systems have no permissions to keep.
            let _ = file.set_permissions(old.permissions());
        }
        parts.iter().try_for_each(|part| file.write_all(part))?;
        file.sync_all()?;
        std::fs::rename(&draft, &path)
    };
    write().inspect_err(|_| _ = std::fs::remove_file(&draft))?;
    File::open(folder)?.sync_all()
}

/// Opens the draft for this process alone. Another may have renamed it while this one waited.
fn claim(draft: &Path) -> io::Result<File> {
    loop {
        let file = File::options().write(true).create(true).truncate(false).open(draft)?;
        flock(&file, FlockOperation::LockExclusive)?;
        let inode = file.metadata()?.ino();
        if draft.metadata().is_ok_and(|named| named.ino() == inode) {
            return Ok(file);
        }
    }
}
