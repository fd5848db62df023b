//! The opened folder. The page names files by their paths in it, and gets no others.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use crate::Outcome;

const DEEPEST: usize = 3;
const MOST_ENTRIES: usize = 5000;

pub struct Folder {
    /// As the user wrote it, so that messages are short. It may be empty.
    given: PathBuf,
    canonical: PathBuf,
}

pub fn cause(error: &io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().to_owned()
}

pub fn has_extension(path: impl AsRef<Path>, wanted: &str) -> bool {
    path.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

impl Folder {
    /// The folder at `path`; or that of the file at `path`, with the file's name.
    pub fn around(path: &Path) -> Outcome<(Folder, Option<String>)> {
        let failed = |error| format!("cannot open `{}`: {}", path.display(), cause(&error));
        let canonical = path.canonicalize().map_err(failed)?;
        if canonical.is_dir() {
            let given = if path == Path::new(".") { PathBuf::new() } else { path.to_owned() };
            return Ok((Folder { given, canonical }, None));
        }
        let file = if path.is_symlink() { &canonical } else { path };
        let name = file.file_name().and_then(|name| name.to_str()).ok_or("the file's name is not UTF-8")?;
        let parent = |path: &Path| path.parent().unwrap_or(path).to_owned();
        Ok((Folder { given: parent(file), canonical: parent(&canonical) }, Some(name.to_owned())))
    }

    pub fn canonical(&self) -> &Path {
        &self.canonical
    }

    /// For the loader. The file need not exist.
    pub fn join(&self, name: &str) -> PathBuf {
        self.given.join(name)
    }

    /// The canonical path of a plain file that is in the folder, wherever links lead.
    pub fn find(&self, name: &str) -> Outcome<PathBuf> {
        let outside = || format!("`{name}` is outside the opened folder");
        if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(outside());
        }
        let path = self.canonical.join(name).canonicalize();
        match path.map_err(|error| format!("cannot read `{name}`: {}", cause(&error)))? {
            path if !path.starts_with(&self.canonical) => Err(outside()),
            path if !path.is_file() => Err(format!("`{name}` is not a plain file")),
            path => Ok(path),
        }
    }

    /// `None` unless it is in the folder.
    pub fn name_in(&self, path: &Path) -> Option<String> {
        Some(path.canonicalize().ok()?.strip_prefix(&self.canonical).ok()?.to_str()?.to_owned())
    }

    /// What the page calls any path.
    pub fn name_of(&self, path: &Path) -> String {
        self.name_in(path)
            .unwrap_or_else(|| path.strip_prefix(&self.given).unwrap_or(path).display().to_string())
    }

    /// The names of its files, the nearest first, as far as is quickly found.
    pub fn files(&self) -> Vec<String> {
        let (mut names, mut level, mut room) = (Vec::new(), vec![String::new()], MOST_ENTRIES);
        for _ in 0..DEEPEST {
            for prefix in std::mem::take(&mut level) {
                let entries = fs::read_dir(self.canonical.join(&prefix)).into_iter().flatten().flatten();
                let mut entries: Vec<_> = entries.take(room).collect();
                room -= entries.len();
                entries.sort_by_key(fs::DirEntry::file_name);
                for entry in entries {
                    let Ok(name) = entry.file_name().into_string() else { continue };
                    if name.starts_with('.') || matches!(name.as_str(), "target" | "node_modules") {
                        continue;
                    }
                    match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                        true => level.push(format!("{prefix}{name}/")),
                        false => names.push(format!("{prefix}{name}")),
                    }
                }
            }
        }
        names
    }
}

/// A reader sees the old content or the new, whatever befalls the writer. It gets the permissions of `model`.
pub fn replace(path: &Path, bytes: &[u8], model: &Path) -> io::Result<()> {
    let mut file = tempfile::Builder::new().prefix(".jazzyk-").tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    let permissions = model.metadata().map_or(fs::Permissions::from_mode(0o644), |known| known.permissions());
    file.as_file().set_permissions(permissions)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
