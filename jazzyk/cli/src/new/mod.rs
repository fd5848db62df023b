//! `jazzyk new`

mod projects;

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use clap::{Subcommand, ValueEnum};

use self::projects::{Names, Project};
use crate::commands::{FAILED, show};
use crate::snippet;
use crate::terminal::complain;

#[derive(Subcommand)]
pub enum New {
    /// A small agent with a test
    Agent {
        /// The folder to make
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Copy this example instead
        #[arg(long, value_name = "EXAMPLE", value_parser = ["hello", "courier"])]
        from: Option<String>,
    },
    /// A small knowledge module with an agent and a test
    Module {
        /// The folder to make; its name is the module's
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The language to write it in
        #[arg(long, value_enum, default_value = "rust", ignore_case = true)]
        lang: Language,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Rust,
    C,
    #[value(alias = "c++")]
    Cpp,
    Python,
}

/// The files of an example agent, fit to be copied anywhere.
pub fn example_files(name: &str) -> Vec<(String, Vec<u8>)> {
    projects::example(name).files
}

/// `None` after a refusal has been shown.
pub fn make(new: &New) -> Option<i32> {
    let (New::Agent { folder, .. } | New::Module { folder, .. }) = new;
    let names = Names::of(&own_name(folder));
    let project = match new {
        New::Agent { from: Some(example), .. } => projects::example(example),
        New::Agent { from: None, .. } => projects::agent(&names),
        New::Module { lang, .. } => {
            if let Some(why) = unfit(&names, *lang) {
                let fix = "choose another, of ASCII letters, digits, `_` and `-`, such as `my-module`";
                complain(format!("`{}` cannot name a module: {why}", names.folder), Some(fix.to_owned()));
                return None;
            }
            projects::module(*lang, &names)
        }
    };
    if let Some(path) = project.files.iter().find_map(|(name, _)| obstacle(&folder.join(name))) {
        let fix = "nothing was written; choose another folder, or move that away";
        complain(format!("`{}` is already there", path.display()), Some(fix.to_owned()));
        return None;
    }
    for (name, content) in &project.files {
        let path = folder.join(name);
        if let Err(error) = write_new(&path, content) {
            complain(format!("cannot write `{}`: {error}", path.display()), None);
            return Some(FAILED);
        }
    }
    Some(show(&advice(folder, &project)))
}

/// The last part of the path, also where that is `.`.
fn own_name(folder: &Path) -> String {
    let resolved = folder.canonicalize().unwrap_or_default();
    folder.file_name().or(resolved.file_name()).unwrap_or_default().to_string_lossy().into_owned()
}

fn unfit(names: &Names, language: Language) -> Option<&'static str> {
    /// Leaves room in a file's name for what goes around it.
    const LONGEST: usize = 200;
    /// What the Python template imports, directly or not.
    const IMPORTED: &str = "collections contextlib copyreg enum functools json keyword operator re reprlib \
                            sre_compile sre_constants sre_parse types typing warnings";
    let name = &names.in_programs;
    Some(if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        "it does not start with an ASCII letter"
    } else if !name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_') {
        "a program could not write one of its characters"
    } else if name.len() > LONGEST {
        "it is too long for a library's name"
    } else if !snippet::is_type_name(name) {
        "the language reserves that word"
    } else if name.eq_ignore_ascii_case("io") {
        "it would hide the standard module that agents print with"
    } else if matches!(language, Language::Python) && IMPORTED.split(' ').any(|it| it == name) {
        "its file would hide a part of Python's library that it needs"
    } else {
        return None;
    })
}

/// What stands where this file, or a folder above it, has to go.
fn obstacle(path: &Path) -> Option<PathBuf> {
    let nearest = path.ancestors().find(|path| path.symlink_metadata().is_ok())?;
    (nearest == path || !nearest.is_dir()).then(|| nearest.to_owned())
}

fn write_new(path: &Path, content: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mode = if content.starts_with(b"#!/") { 0o777 } else { 0o666 };
    OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?.write_all(content)
}

fn advice(folder: &Path, project: &Project) -> String {
    let path = folder.to_string_lossy();
    let is_plain = path.chars().all(|character| character.is_alphanumeric() || "/._-".contains(character));
    let quoted = if is_plain { path.to_string() } else { format!("'{}'", path.replace('\'', r"'\''")) };
    let dashes = if path.starts_with('-') { "-- " } else { "" };
    format!("Made {} in `{path}`. Next:\n\n    cd {dashes}{quoted}\n    {}\n", project.what, project.next)
}
