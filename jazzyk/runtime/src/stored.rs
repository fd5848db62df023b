//! What the files that users keep have in common: a signature and a version at their start.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use jazzyk_sdk::{Error, Result};

use crate::load::cause;

pub(crate) const PREAMBLE: usize = 12;

const KINDS: [(&[u8; 8], &str); 4] = [
    (b"JZCHECKP", "one agent's checkpoint"),
    (b"JZTEAMCP", "a team's checkpoint"),
    (b"JZRECORD", "one agent's recording"),
    (b"JZTEAMRC", "a team's recording"),
];

fn kind_of(signature: &[u8; 8]) -> &'static str {
    KINDS.iter().find(|(known, _)| *known == signature).map_or("", |(_, kind)| kind)
}

pub(crate) struct Format {
    pub signature: [u8; 8],
    pub name: &'static str,
    /// The one that is written, and the newest that can be read.
    pub version: u32,
}

impl Format {
    pub fn preamble(&self) -> Vec<u8> {
        [&self.signature[..], &self.version.to_le_bytes()].concat()
    }

    pub fn unreadable(&self, path: &Path, why: &str) -> Error {
        Error::new(format!("cannot read the {} `{}`: {why}", self.name, path.display()))
    }

    pub fn unwritable(&self, path: &Path, error: &io::Error) -> Error {
        Error::new(format!("cannot write the {} `{}`: {}", self.name, path.display(), cause(error)))
    }

    /// Whether a plain file starts as one of this kind does.
    pub fn is_at(&self, path: &Path) -> bool {
        let mut signature = [0; 8];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut signature)).is_ok()
            && signature == self.signature
    }

    /// The file, read up to the end of its preamble.
    pub fn open(&self, path: &Path) -> Result<File> {
        let failed = |error: io::Error| self.unreadable(path, &cause(&error));
        if !path.metadata().map_err(failed)?.is_file() {
            return Err(self.unreadable(path, "it is not a plain file"));
        }
        let (file, mut start) = (File::open(path).map_err(failed)?, Vec::new());
        (&file).take(PREAMBLE as u64).read_to_end(&mut start).map_err(failed)?;
        let (signature, version) = start.split_at(start.len().min(8));
        if let Some(other) =
            KINDS.iter().find(|(known, _)| known[..] == *signature && **known != self.signature)
        {
            return Err(Error::new(format!(
                "`{}` is {}, not {}",
                path.display(),
                other.1,
                kind_of(&self.signature)
            )));
        } else if !self.signature.starts_with(signature) {
            return Err(Error::new(format!("`{}` is not a Jazzyk {}", path.display(), self.name)));
        }
        match version.try_into().map(u32::from_le_bytes) {
            Err(_) => Err(self.unreadable(path, "it is cut short")),
            Ok(0) => Err(self.unreadable(path, "it is damaged")),
            Ok(version) if version > self.version => {
                let why = format!("it is of format {version}, and this jazzyk reads up to {}", self.version);
                Err(self.unreadable(path, &why).with_fix("use the newer jazzyk that wrote it"))
            }
            Ok(_) => Ok(file),
        }
    }

    /// Refuses to let a file be replaced unless it is empty, or `open` reads it.
    pub fn check_replaceable<T>(&self, path: &Path, open: impl FnOnce(&Path) -> Result<T>) -> Result<()> {
        match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            Err(error) => Err(self.unwritable(path, &error)),
            Ok(file) if file.is_file() && file.len() == 0 => Ok(()),
            Ok(_) => open(path).map(drop).map_err(|error| {
                Error::new(format!("{}, so it is not written over", error.cause()))
                    .with_fix("name another file, or remove this one")
            }),
        }
    }
}
