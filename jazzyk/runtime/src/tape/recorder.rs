//! Writes a run's scenes.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use jazzyk_sdk::Result;
use jazzyk_sdk::bytes::Writer;

use super::blocks::{RECORDING, Spool};
use super::header::{self, Recording, Wrapping};
use super::scene::{Outcome, Part, Scene};
use crate::{Loaded, RunOptions};

pub struct Recorder {
    path: PathBuf,
    file: File,
    spool: Spool,
    scene: Scene,
    /// The scene's bytes, and those after their length.
    writers: [Writer; 2],
}

impl Recorder {
    /// Replaces an earlier recording, but no other file.
    pub fn create(
        path: &Path,
        loaded: &Loaded,
        options: &RunOptions,
        wrapping: &Wrapping,
    ) -> Result<Recorder> {
        let is_device = path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
        if !is_device {
            RECORDING.check_replaceable(path, |path| RECORDING.open(path))?;
        }
        let file = File::options().read(!is_device).write(true).create(true).truncate(true).open(path);
        Recorder::in_file(
            path,
            file.map_err(|error| RECORDING.unwritable(path, &error))?,
            loaded,
            options,
            wrapping,
        )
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
            let spool = Spool::new(file.try_clone()?)?;
            spool.append(&header::write(loaded, options, wrapping), true)?;
            Ok(spool)
        };
        let spool = start().map_err(|error| RECORDING.unwritable(path, &error))?;
        Ok(Recorder {
            path: path.to_owned(),
            file,
            spool,
            scene: Scene::default(),
            writers: Default::default(),
        })
    }

    /// The recording, which can be played while it grows.
    pub fn recording(&self) -> Result<Recording> {
        let file = self.file.try_clone().map_err(|error| RECORDING.unwritable(&self.path, &error))?;
        Recording::in_file(&self.path, file)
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
        self.writers.iter_mut().for_each(Writer::clear);
        let [scene, framed] = &mut self.writers;
        self.scene.write(scene);
        framed.block(scene.as_bytes());
        self.scene.outcomes.clear();
        self.scene.picks = None;
        self.spool
            .append(framed.as_bytes(), is_urgent)
            .map_err(|error| RECORDING.unwritable(&self.path, &error))
    }

    pub(crate) fn flush(&self) -> Result<()> {
        self.spool.append(&[], true).map_err(|error| RECORDING.unwritable(&self.path, &error))
    }
}
