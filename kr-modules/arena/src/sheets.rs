//! The two CSV files: tracks and the summary.

use std::borrow::Cow;
use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use jazzyk_sdk::{Error, Host, Result, Stream, Value};

use crate::settings::{Destination, Outputs};
use crate::space::{Point, angle};
use crate::world::{Body, Group, Object, World, seconds};

/// With no file it goes to the stream.
pub struct Sheet(Option<(BufWriter<File>, PathBuf)>, Stream);

pub fn unwritable(path: &Path, error: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot write {}: {error}", path.display()))
}

pub fn check_folders(outputs: &Outputs) -> Result<()> {
    for (path, origin) in &outputs.files {
        if path.parent().is_some_and(|folder| !Path::new(".").join(folder).is_dir()) {
            return Err(unwritable(path, "its folder does not exist").within(*origin));
        } else if path.is_dir() {
            return Err(unwritable(path, "it is a folder").within(*origin));
        }
    }
    Ok(())
}

/// Text that a spreadsheet reads as text, and as one field.
fn field(text: &str) -> Cow<'_, str> {
    let guard = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    if guard.is_empty() && !text.contains([',', '"', '\n', '\r', ';']) {
        return text.into();
    }
    format!("\"{guard}{}\"", text.replace('"', "\"\"")).into()
}

impl Sheet {
    /// A resumed run keeps the first `kept` bytes of a file, and writes on from there.
    fn open(destination: &Destination, header: &str, kept: u64, host: &Host) -> Result<Sheet> {
        let stream = if *destination == Destination::StandardError { Stream::Error } else { Stream::Output };
        let (mut sheet, mut is_new) = (Sheet(None, stream), true);
        if let Destination::File(path) = destination {
            let mut open = || {
                let mut file = OpenOptions::new().write(true).create(true).truncate(kept == 0).open(path)?;
                if kept > 0 && file.metadata()?.len() > 0 {
                    file.set_len(kept.min(file.metadata()?.len()))?;
                    file.seek(SeekFrom::End(0))?;
                    is_new = false;
                }
                io::Result::Ok(BufWriter::new(file))
            };
            sheet.0 = Some((open().map_err(|error| unwritable(path, error))?, path.clone()));
        }
        if is_new {
            sheet.row(format_args!("{header}"), host)?;
        }
        Ok(sheet)
    }

    pub fn for_tracks(destination: &Destination, kept: Option<u64>, host: &Host) -> Result<Sheet> {
        Sheet::open(destination, "time,agent,kind,x,y,heading,state,carrying", kept.unwrap_or(0), host)
    }

    fn row(&mut self, row: std::fmt::Arguments<'_>, host: &Host) -> Result<()> {
        match &mut self.0 {
            Some((file, path)) => writeln!(file, "{row}").map_err(|error| unwritable(path, error))?,
            None => host.print(self.1, &row.to_string()),
        }
        Ok(())
    }

    pub fn track(&mut self, world: &World, number: usize, state: Option<&Value>, host: &Host) -> Result<()> {
        let (object, time) = (&world.objects[number], seconds(world.ticks, world.tick));
        let (name, state) =
            (object.name.to_string(), state.map(|it| it.plain().to_string()).unwrap_or_default());
        let carrying = world.bodies[number].as_ref().and_then(|body| body.carrying);
        let [name, kind, state, carrying] = [
            name.as_str(),
            &world.groups[object.kind].kind,
            &state,
            carrying.map_or("", |it| &world.groups[it].kind),
        ]
        .map(field);
        let (Point { x, y }, heading) = (object.at, angle(object.heading));
        self.row(format_args!("{time},{name},{kind},{x},{y},{heading},{state},{carrying}"), host)
    }

    /// Gives the bytes written so far, or 0 where they cannot be counted, as in a pipe.
    pub fn flush(&mut self) -> Result<u64> {
        let Some((file, path)) = &mut self.0 else { return Ok(0) };
        file.flush().map_err(|error| unwritable(path, error))?;
        Ok(file.stream_position().unwrap_or(0))
    }
}

pub fn summarize(world: &World, destination: &Destination, host: &Host) -> Result<()> {
    let mut sheet = Sheet::open(destination, "kind,measure,value", 0, host)?;
    for group in &world.groups[1..] {
        for (measure, value) in measures(world, group) {
            sheet.row(format_args!("{},{},{value}", field(&group.kind), field(&measure)), host)?;
        }
    }
    sheet.flush().map(drop)
}

/// None for a group that has no agents.
fn measures(world: &World, group: &Group) -> Vec<(String, f64)> {
    let body = |number: u32| world.bodies.get(number as usize)?.as_ref();
    let members = group.members.iter().map(|&number| (number, &world.objects[number as usize]));
    let agents: Vec<(u32, &Object, &Body)> =
        members.filter_map(|(it, object)| Some((it, object, body(it)?))).collect();
    if agents.is_empty() {
        return Vec::new();
    }
    let count = agents.len() as f64;
    let total = |of: fn(&Body) -> f64| agents.iter().map(|(.., body)| of(body)).sum::<f64>();
    let mean_distance = |others: &Group| {
        let nearest = |(number, object, _): &(u32, &Object, _)| {
            world.index(others).nearest(object.at, f64::INFINITY, *number).map_or(0.0, |found| found.0)
        };
        agents.iter().map(nearest).sum::<f64>() / count
    };
    let own = [
        ("agents", count),
        ("time", seconds(world.ticks, world.tick)),
        ("travelled", total(|body| body.record.travelled)),
        ("bumps", total(|body| body.record.bumps as f64)),
        ("taken", total(|body| body.record.taken as f64)),
        ("delivered", total(|body| body.record.delivered as f64)),
        ("polarisation", agents.iter().map(|(_, object, _)| object.heading).sum::<Point>().length() / count),
    ];
    let distances =
        world.groups[1..].iter().map(|it| (format!("distance_to_{}", it.kind), mean_distance(it)));
    own.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(distances).collect()
}
