//! What there is to open: the built-in scenarios, and the folder's own files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use jazzyk_notations::team::{self, Roster};
use jazzyk_runtime::{
    Cast, Drafts, Input, Limits, LoadOptions, Recording, RunOptions, Spectacle, Standing, TeamRecording,
    read_roster,
};
use serde_json::{Value, json};

use crate::documents::draft_path;
use crate::folder::{Folder, cause, has_extension};
use crate::journal::Journal;
use crate::workshop::Setting;
use crate::{Files, Outcome};

/// A larger file is no roster that someone wrote, and the list should come at once.
const LARGEST_ROSTER: u64 = 1 << 20;
const ROUNDS_TO_SPREAD_OUT: u64 = 40;

pub fn is_recording(path: &Path) -> bool {
    Recording::is_at(path) || TeamRecording::is_at(path)
}

/// Its paths are relative to the folder.
fn roster_in(folder: &Folder, name: &str) -> Option<Roster> {
    let path = folder.find(name).ok().filter(|path| team::may_be_in(path))?;
    let bytes =
        path.metadata().ok().filter(|it| it.len() <= LARGEST_ROSTER).and_then(|_| fs::read(path).ok())?;
    // A map may lie outside. Nothing of it is listed.
    let open = |path: &Path| Drafts::default().read(&folder.canonical().join(path), &Limits::default());
    team::read(Path::new(name), &bytes, &open)?.0
}

/// The scenario beside a `.layers` file that gives it a role, and so a world.
pub fn scenario_for(folder: &Folder, name: &str) -> Option<String> {
    let casts = |roster: Roster| {
        roster.roles.iter().flat_map(|role| &role.programs).any(|it| it.path == Path::new(name))
    };
    let mut beside =
        folder.files().into_iter().filter(|other| Path::new(other).parent() == Path::new(name).parent());
    beside.find(|other| has_extension(other, "scenario") && roster_in(folder, other).is_some_and(casts))
}

/// `None` unless one of its roles is written in layers.
fn card(
    name: &str,
    roster: &Roster,
    read: &dyn Fn(&Path) -> Option<Vec<u8>>,
    example: Option<&str>,
) -> Option<Value> {
    let role = |role: &team::Role| {
        let programs = role.programs.iter().map(|it| &it.path).filter(|path| has_extension(path, "layers"));
        let programs: Vec<_> = programs.map(|path| path.display().to_string()).collect();
        (!programs.is_empty())
            .then(|| json!({ "name": role.name, "count": role.count.unwrap_or(1), "programs": programs }))
    };
    let roles: Vec<_> = roster.roles.iter().filter_map(role).collect();
    let page =
        read(&Path::new(name).with_file_name("README.md")).and_then(|bytes| String::from_utf8(bytes).ok());
    let opening =
        page.as_deref().and_then(|page| page.split("\n\n").find(|it| it.starts_with(char::is_alphabetic)));
    let about = opening.map(|text| text.replace('\n', " "));
    let about = about.as_deref().and_then(|text| text.split_inclusive(". ").next());
    let title = Path::new(name).file_stem()?.to_str()?;
    (!roles.is_empty())
        .then(|| json!({ "file": name, "title": title, "about": about, "roles": roles, "example": example }))
}

pub fn list(setting: &Setting) -> Value {
    let (folder, mut scenarios, mut files) = (&*setting.folder, Vec::new(), Vec::new());
    let read = |path: &Path| fs::read(folder.find(path.to_str()?).ok()?).ok();
    for name in folder.files() {
        let Ok(path) = folder.find(&name) else { continue };
        let roster = roster_in(folder, &name);
        scenarios.extend(roster.as_ref().and_then(|roster| card(&name, roster, &read, None)));
        let kind = match path.extension().and_then(|it| it.to_str()).map(str::to_lowercase).as_deref() {
            _ if roster.is_some() => "team",
            Some("jz") if !name.ends_with(".test.jz") => "program",
            Some("hlbl") => "hierarchy",
            Some("layers") => "layers",
            Some("xml") => "controller",
            Some("scenario") => "team",
            _ if is_recording(&path) => "recording",
            _ => continue,
        };
        files.push(json!({ "file": name, "kind": kind, "hasDraft": draft_path(&path).exists() }));
    }
    for (example, contents) in &setting.options.examples {
        let read = |path: &Path| {
            contents
                .iter()
                .find(|(name, _)| Path::new(example).join(name) == path)
                .map(|(_, bytes)| bytes.clone())
        };
        for (name, bytes) in contents.iter().filter(|(name, _)| has_extension(name, "scenario")) {
            let file = format!("{example}/{name}");
            let is_here = scenarios.iter().any(|it| it["file"] == *name || it["file"] == file);
            let roster = team::read(Path::new(&file), bytes, &|path| read(path).ok_or_else(String::new))
                .and_then(|(roster, _)| roster)
                .filter(|_| !is_here);
            scenarios.extend(roster.and_then(|roster| card(&file, &roster, &read, Some(example))));
        }
    }
    let thumbnails = setting.thumbnails.get_or_init(|| {
        setting.options.examples.iter().map(|(name, files)| thumbnail(setting, name, files)).collect()
    });
    for ((name, _), drawing) in setting.options.examples.iter().zip(thumbnails) {
        let copies = scenarios.iter_mut().filter(|scenario| scenario["title"] == *name);
        copies.for_each(|scenario| scenario["drawing"] = drawing.clone().into());
    }
    json!({ "folder": folder.canonical().display().to_string(), "scenarios": scenarios, "files": files })
}

/// A built-in scenario's map, a moment after its start. The folder's own are not run until they are opened.
fn thumbnail(setting: &Setting, name: &str, files: &Files) -> Option<String> {
    let (folder, console) = (tempfile::tempdir().ok()?, Journal::new(Arc::clone(&setting.folder)).console());
    write_all(folder.path(), files).ok()?;
    let (input, options) =
        (Input::File(folder.path().join(format!("{name}.scenario"))), LoadOptions::default());
    let roster = read_roster(&input, &options.limits, &*console)??;
    let cast = Cast::load(roster, &options, &[], &setting.options.registry, &console)?;
    let team = Spectacle::start(cast, RunOptions { seed: 1, ..RunOptions::default() }, console).ok()?;
    team.give_rounds(ROUNDS_TO_SPREAD_OUT);
    while team.standing(Duration::from_secs(1)) == Standing::InRound {}
    team.portraits(team.survivor()?)?.into_iter().flatten().map(|it| it.drawing).find(|it| !it.is_empty())
}

fn write_all(target: &Path, files: &Files) -> io::Result<()> {
    files.iter().try_for_each(|(name, content)| {
        let path = target.join(name);
        fs::create_dir_all(path.parent().unwrap_or(target)).and_then(|()| fs::write(path, content))
    })
}

/// Writes a built-in scenario into a new folder of its name.
pub fn copy(setting: &Setting, example: &str) -> Outcome {
    let found = setting.options.examples.iter().find(|(name, _)| name == example);
    let (_, files) = found.ok_or_else(|| format!("there is no scenario `{example}`"))?;
    let target: PathBuf = setting.folder.canonical().join(example);
    if target.symlink_metadata().is_ok() {
        return Err(format!(
            "`{example}` is here already, and is not that scenario: rename it, or open another folder"
        ));
    }
    write_all(&target, files)
        .map_err(|error| format!("cannot make the folder `{example}`: {}", cause(&error)))
}
