//! A recording's first block: what it takes to start the run again.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jazzyk_engine::{Override, Picking};
use jazzyk_sdk::Result;
use jazzyk_sdk::bytes::{Reader, Writer, damaged};

use super::Class;
use super::blocks::{Blocks, Bookmark, RECORDING};
use crate::load::Archive;
use crate::{Input, Limits, LoadOptions, Loaded, Mind, RunOptions};

/// What a recording says beside the program and its options.
#[derive(Clone, Default)]
pub struct Wrapping {
    /// Each `--module`.
    pub libraries: Vec<(String, PathBuf)>,
    /// For whoever opens it. May be empty.
    pub note: String,
    /// What the run was resumed from.
    pub resumed: Option<Mind>,
}

pub struct Recording {
    pub path: PathBuf,
    pub input: Input,
    pub load_options: LoadOptions,
    pub run_options: RunOptions,
    pub wrapping: Wrapping,
    pub(super) classes: Vec<(String, Class)>,
    pub(super) file: Arc<File>,
    pub(super) first_scene: Bookmark,
}

pub(crate) fn write(loaded: &Loaded, options: &RunOptions, wrapping: &Wrapping) -> Vec<u8> {
    let mut writer = Writer::default();
    let LoadOptions { definitions, overrides, limits, library, .. } = &loaded.options;
    writer.text(env!("CARGO_PKG_VERSION")).text(&wrapping.note);
    writer
        .unsigned(options.seed)
        .byte((options.picking == Picking::Literal).into())
        .byte(options.keep_going.into());
    for limit in [limits.syntax.source_bytes, limits.syntax.nesting, limits.answers] {
        writer.unsigned(limit as u64);
    }
    writer.float(limits.syntax.macro_time.as_secs_f64()).float(limits.call_time.as_secs_f64());
    writer.count(definitions.len());
    for (name, body) in definitions {
        writer.text(name).text(body);
    }
    writer.count(overrides.len());
    for Override { module, key, value, .. } in overrides {
        // Recordings get passed around, and a replay needs no broker.
        let has_credentials = key == "broker" && value.contains('@');
        writer.text(module).text(key).text(if has_credentials { "" } else { value });
    }
    writer.count(wrapping.libraries.len());
    for (name, path) in &wrapping.libraries {
        writer.text(name).block(path.as_os_str().as_bytes());
    }
    writer.count(loaded.program.modules.len());
    for module in &loaded.program.modules {
        writer.text(&module.name).byte(Class::of(module.configuration.module()) as u8);
    }
    loaded.archive.write(&mut writer);
    writer.block(&wrapping.resumed.as_ref().map(Mind::to_bytes).unwrap_or_default());
    writer.block(library.as_ref().map_or(&[], |path| path.as_os_str().as_bytes()));
    for Override { directory, is_general, .. } in overrides {
        writer.block(directory.as_os_str().as_bytes()).byte((*is_general).into());
    }
    writer.finish()
}

fn list<'a, T>(reader: &mut Reader<'a>, item: impl Fn(&mut Reader<'a>) -> Result<T>) -> Result<Vec<T>> {
    (0..reader.count()?).map(|_| item(reader)).collect()
}

fn limits(reader: &mut Reader<'_>) -> Result<Limits> {
    let mut size = |most: u64| reader.unsigned().map(|number| number.min(most) as usize);
    let (source_bytes, nesting, answers) = (size(4095 << 20)?, size(100_000)?, size(u64::MAX)?);
    let mut time = || std::time::Duration::try_from_secs_f64(reader.float()?.min(1e9)).map_err(|_| damaged());
    let syntax = jazzyk_syntax::Limits { source_bytes, nesting, macro_time: time()? };
    Ok(Limits { syntax, call_time: time()?, answers, ..Limits::default() })
}

impl Recording {
    pub fn is_at(path: &Path) -> bool {
        RECORDING.is_at(path)
    }

    pub fn open(path: &Path) -> Result<Recording> {
        Recording::in_file(path, RECORDING.open(path)?)
    }

    /// `path` stands in messages.
    pub(super) fn in_file(path: &Path, file: File) -> Result<Recording> {
        let file = Arc::new(file);
        let (header, first_scene) = Blocks::first(&file).map_err(|why| RECORDING.unreadable(path, &why))?;
        Recording::read(path, file, first_scene, &mut Reader::new(&header))
            .map_err(|_| RECORDING.unreadable(path, "it is damaged"))
    }

    pub(super) fn read(
        path: &Path,
        file: Arc<File>,
        first_scene: Bookmark,
        reader: &mut Reader<'_>,
    ) -> Result<Recording> {
        let (_writer_version, note) = (reader.text()?, reader.text()?.to_owned());
        let run_options = RunOptions {
            seed: reader.unsigned()?,
            picking: if reader.byte()? == 0 { Picking::Enabled } else { Picking::Literal },
            keep_going: reader.byte()? != 0,
            is_offline: true,
            ..RunOptions::default()
        };
        let text = |reader: &mut Reader<'_>| reader.text().map(str::to_owned);
        let mut load_options = LoadOptions {
            limits: limits(reader)?,
            definitions: list(reader, |it| Ok((text(it)?, text(it)?)))?,
            overrides: list(reader, |it| Ok(Override::flag(it.text()?, it.text()?, it.text()?)))?,
            ..LoadOptions::default()
        };
        let libraries = list(reader, |it| Ok((text(it)?, OsStr::from_bytes(it.block()?).into())))?;
        let classes = list(reader, |it| {
            const CLASSES: [Class; 3] = [Class::SelfContained, Class::Replays, Class::LeftOut];
            Ok((text(it)?, *CLASSES.get(usize::from(it.byte()?)).ok_or_else(damaged)?))
        })?;
        let input = Input::Archived(Archive::read(reader)?);
        let resumed =
            Some(reader.block()?).filter(|mind| !mind.is_empty()).map(Mind::from_bytes).transpose()?;
        // A header may end here.
        if !reader.is_empty() {
            let path =
                |reader: &mut Reader<'_>| reader.block().map(|bytes| PathBuf::from(OsStr::from_bytes(bytes)));
            load_options.library = Some(path(reader)?).filter(|library| !library.as_os_str().is_empty());
            for set in &mut load_options.overrides {
                (set.directory, set.is_general) = (path(reader)?, reader.byte()? != 0);
            }
        }
        let wrapping = Wrapping { libraries, note, resumed };
        Ok(Recording {
            path: path.to_owned(),
            input,
            load_options,
            run_options,
            wrapping,
            classes,
            file,
            first_scene,
        })
    }
}
