//! All that a load took from outside, so that it can be done again without the files.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use jazzyk_sdk::bytes::{Reader, Writer};

use crate::Input;
use crate::control::lock;

/// Each question, with a name and a content for its answer.
#[derive(Clone, Debug, Default)]
pub struct Archive(BTreeMap<Vec<u8>, (PathBuf, Arc<[u8]>)>);

pub(super) enum Question<'a> {
    Program,
    Include {
        name: &'a str,
        from: &'a Path,
    },
    /// The same command may give something else each time, so they are counted.
    Shell(u64),
    File(&'a Path),
    Identity(&'a Path),
    Library,
}

impl Question<'_> {
    /// Recordings hold these.
    fn key(&self) -> Vec<u8> {
        let mut key = Writer::default();
        match self {
            Question::Program => key.byte(0),
            Question::Include { name, from } => key.byte(1).text(name).block(from.as_os_str().as_bytes()),
            Question::Shell(count) => key.byte(2).unsigned(*count),
            Question::File(path) => key.byte(3).block(path.as_os_str().as_bytes()),
            Question::Identity(path) => key.byte(4).block(path.as_os_str().as_bytes()),
            Question::Library => key.byte(5),
        };
        key.finish()
    }
}

impl Archive {
    /// Among them, those of all files that were read.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.values().map(|(name, _)| name.as_path())
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        writer.count(self.0.len());
        for (key, (name, content)) in &self.0 {
            writer.block(key).block(name.as_os_str().as_bytes()).block(content);
        }
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> jazzyk_sdk::Result<Archive> {
        let entry = |reader: &mut Reader<'_>| {
            Ok((
                reader.block()?.to_vec(),
                (OsStr::from_bytes(reader.block()?).into(), reader.block()?.into()),
            ))
        };
        (0..reader.count()?).map(|_| entry(reader)).collect::<Result<_, _>>().map(Archive)
    }
}

/// What tells one saved version of a file from the next. `None`: it is missing.
pub(crate) type Stamp = Option<[i64; 4]>;

pub(crate) fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().map(|it| [it.ino() as i64, it.size() as i64, it.mtime(), it.mtime_nsec()])
}

/// Files, each as it was just before it was read.
pub(crate) type Stamps = BTreeMap<PathBuf, Stamp>;

/// The outside, as one load sees it.
#[derive(Default)]
pub(super) struct Outside {
    archive: Mutex<Archive>,
    /// Nothing is there but the archive.
    is_frozen: bool,
    stamps: Mutex<Stamps>,
}

impl Outside {
    pub fn of(input: &Input) -> Arc<Outside> {
        let Input::Archived(archive) = input else { return Arc::default() };
        Arc::new(Outside { archive: Mutex::new(archive.clone()), is_frozen: true, stamps: Mutex::default() })
    }

    /// `Err` is the cause, ready to show.
    pub fn ask(
        &self,
        question: &Question<'_>,
        fetch: impl FnOnce() -> Result<(PathBuf, Vec<u8>), String>,
    ) -> Result<(PathBuf, Vec<u8>), String> {
        if self.is_frozen {
            let found = lock(&self.archive).0.get(&question.key()).cloned();
            let (name, content) = found.ok_or("the recorded program did not read this")?;
            return Ok((name, content.to_vec()));
        }
        let (name, content) = fetch()?;
        lock(&self.archive).0.insert(question.key(), (name.clone(), content.as_slice().into()));
        Ok((name, content))
    }

    /// Whether a recorded load asked this.
    pub fn has_recorded(&self, question: &Question<'_>) -> bool {
        self.is_frozen && lock(&self.archive).0.contains_key(&question.key())
    }

    /// It is about to be read.
    pub fn note(&self, path: &Path) {
        lock(&self.stamps).entry(path.to_owned()).or_insert_with(|| stamp(path));
    }

    pub fn archive(&self) -> Archive {
        lock(&self.archive).clone()
    }

    pub fn stamps(&self) -> Stamps {
        lock(&self.stamps).clone()
    }
}
