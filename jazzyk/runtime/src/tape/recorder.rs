//! Writes a run's scenes.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use jazzyk_sdk::Result;
use jazzyk_sdk::bytes::Writer;

use super::blocks::{RECORDING, Spool};
use super::header::{self, Recording, Wrapping};
use super::scene::{Outcome, Part, Scene};
use crate::stored::Format;
use crate::{Loaded, RunOptions};

pub struct Recorder {
    /// Without one, scenes are kept until they are taken.
    reel: Option<Reel>,
    scene: Scene,
    /// The scene's bytes, and those after their length.
    writers: [Writer; 2],
}

struct Reel {
    path: PathBuf,
    file: File,
    spool: Spool,
}

/// Replaces an earlier file of this format, but no other.
pub(super) fn create_file(format: &Format, path: &Path) -> Result<File> {
    let is_device = path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
    if !is_device {
        format.check_replaceable(path, |path| format.open(path))?;
    }
    let file = File::options().read(!is_device).write(true).create(true).truncate(true).open(path);
    file.map_err(|error| format.unwritable(path, &error))
}

impl Recorder {
    pub(crate) fn in_memory() -> Recorder {
        Recorder { reel: None, scene: Scene::default(), writers: Default::default() }
    }

    pub(crate) fn take_scenes(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.writers[1]).finish()
    }

    /// Replaces an earlier recording, but no other file.
    pub fn create(
        path: &Path,
        loaded: &Loaded,
        options: &RunOptions,
        wrapping: &Wrapping,
    ) -> Result<Recorder> {
        Recorder::in_file(path, create_file(&RECORDING, path)?, loaded, options, wrapping)
    }

    /// `file` is empty, and `path` stands for it in messages.
    pub fn in_file(
        path: &Path,
        file: File,
        loaded: &Loaded,
        options: &RunOptions,
        wrapping: &Wrapping,
    ) -> Result<Recorder> {
        let start = || -> io::Result<Spool> {
            let spool = Spool::new(file.try_clone()?, &RECORDING)?;
            spool.append(&header::write(loaded, options, wrapping), true)?;
            Ok(spool)
        };
        let spool = start().map_err(|error| RECORDING.unwritable(path, &error))?;
        Ok(Recorder { reel: Some(Reel { path: path.to_owned(), file, spool }), ..Recorder::in_memory() })
    }

    /// The recording, which can be played while it grows.
    pub fn recording(&self) -> Result<Recording> {
        let Reel { path, file, .. } = self.reel.as_ref().expect("only a team records to memory");
        Recording::in_file(path, file.try_clone().map_err(|error| RECORDING.unwritable(path, &error))?)
    }

    pub(crate) fn note(&mut self, key: u64, outcome: Outcome) {
        self.scene.outcomes.push((key, outcome));
    }

    pub(crate) fn note_picks(&mut self, picks: Vec<u32>) {
        self.scene.picks = Some(picks);
    }

    /// A scene that `was_seen` from outside is in the file when this returns.
    pub(crate) fn end_scene(
        &mut self,
        part: Part,
        time: Option<f64>,
        digest: u32,
        was_seen: bool,
    ) -> Result<()> {
        let is_urgent = was_seen || part != Part::Step || !self.scene.outcomes.is_empty();
        (self.scene.part, self.scene.time, self.scene.digest) = (part, time, digest);
        let [scene, framed] = &mut self.writers;
        scene.clear();
        self.scene.write(scene);
        framed.block(scene.as_bytes());
        self.scene.outcomes.clear();
        self.scene.picks = None;
        self.pass_on(is_urgent)
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        self.pass_on(true)
    }

    fn pass_on(&mut self, is_urgent: bool) -> Result<()> {
        let (Some(Reel { path, spool, .. }), [_, framed]) = (&self.reel, &mut self.writers) else {
            return Ok(());
        };
        let written = spool.append(framed.as_bytes(), is_urgent);
        framed.clear();
        written.map_err(|error| RECORDING.unwritable(path, &error))
    }
}
