//! The files that `jazzyk test` reads and writes.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use jazzyk_sdk::{Error, Result};

const ENDING: &str = ".test.jz";

/// Each test file once, those of a folder in the order of their names.
pub fn find(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        let (before, beside) = (found.len(), path.with_extension(&ENDING[1..]));
        if path.is_dir() {
            look_through(path, &mut found)?;
        } else if path.extension().is_some_and(|it| ["toml", "scenario"].iter().any(|team| it == *team)) {
            let cause = format!("`{}` is a team, and a test is of one agent", path.display());
            return Err(Error::new(cause).with_fix(format!("name a file NAME{ENDING}, or its folder")));
        } else {
            found.push(if !is_test_file(path) && beside.is_file() { beside } else { path.clone() });
        }
        if found.len() == before {
            return Err(Error::new(format!(
                "there is no file NAME{ENDING} in or under `{}`",
                path.display()
            ))
            .with_fix("`jazzyk new agent FOLDER` makes an agent with one"));
        }
    }
    let mut seen = HashSet::new();
    found.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    Ok(found)
}

fn is_test_file(path: &Path) -> bool {
    path.to_string_lossy().ends_with(ENDING)
}

/// It passes over what is hidden, and follows no link to a folder.
fn look_through(folder: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = entries.map_err(|error| refusal("read", folder, &error))?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let path = if folder == Path::new(".") { entry.file_name().into() } else { entry.path() };
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            look_through(&path, found)?;
        } else if is_test_file(&path) {
            found.push(path);
        }
    }
    Ok(())
}

/// Before any test runs. A report may replace only an earlier one, since `--junit a.test.jz` is an easy slip.
pub fn check_report(path: &Path) -> Result<()> {
    let mut start = Vec::new();
    if path.is_file() {
        let read = File::open(path).and_then(|file| file.take(256).read_to_end(&mut start));
        read.map_err(|error| refusal("read", path, &error))?;
    }
    if !start.is_empty() && !starts_report(&String::from_utf8_lossy(&start)) {
        let cause = format!("cannot write `{}`: it is there already, and is no report", path.display());
        return Err(Error::new(cause).with_fix("name a file for the report: --junit results.xml"));
    }
    try_writing(path).map_err(|error| refusal("write", path, &error))
}

fn starts_report(text: &str) -> bool {
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let root =
        text.strip_prefix("<?xml").and_then(|rest| rest.split_once("?>")).map_or(text, |(_, rest)| rest);
    let tag = root.trim_start().split(|it: char| it.is_whitespace() || matches!(it, '>' | '/')).next();
    matches!(tag, Some("<testsuites" | "<testsuite"))
}

/// It changes nothing. A pipe is left alone, since its reader would take the closing for the end.
fn try_writing(path: &Path) -> io::Result<()> {
    if path.is_file() || path.is_dir() {
        File::options().append(true).open(path).map(drop)
    } else if path.symlink_metadata().is_err() {
        File::create_new(path).map(drop).and_then(|()| fs::remove_file(path))
    } else {
        Ok(())
    }
}

pub fn write_report(path: &Path, xml: &str) -> Result<()> {
    fs::write(path, xml).map_err(|error| refusal("write", path, &error))
}

fn refusal(verb: &str, path: &Path, error: &io::Error) -> Error {
    let cause = error.to_string();
    Error::new(format!(
        "cannot {verb} `{}`: {}",
        path.display(),
        cause.split(" (os error").next().unwrap_or(&cause)
    ))
}
