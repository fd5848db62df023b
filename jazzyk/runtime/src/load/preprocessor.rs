//! The files, shell and clock that the macro expander may not touch itself.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use jazzyk_sdk::Stream;
use jazzyk_syntax::{Environment, Notation, closest};

use super::archive::{Outside, Question};
use super::{LoadOptions, files};
use crate::Console;

/// Stands for the folder of the standard macro library in messages.
pub const LIBRARY: &str = "<macros>";

pub(super) struct Preprocessor<'a> {
    options: &'a LoadOptions,
    console: &'a dyn Console,
    outside: &'a Outside,
    began: Instant,
    commands: u64,
    /// A file, and the notation that it is in whatever its extension.
    pub forced: Option<(PathBuf, Notation)>,
}

impl<'a> Preprocessor<'a> {
    pub fn new(options: &'a LoadOptions, console: &'a dyn Console, outside: &'a Outside) -> Self {
        Preprocessor { options, console, outside, began: Instant::now(), commands: 0, forced: None }
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

pub(super) fn or_current(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

impl Preprocessor<'_> {
    fn find(&self, name: &str, from: &Path) -> Result<(PathBuf, Vec<u8>), String> {
        let standard = jazzyk_macros::FILES.iter().find(|(file, _)| *file == name);
        let standard = standard.map(|(file, text)| (Path::new(LIBRARY).join(file), text.as_bytes().to_vec()));
        let beside = folder_of(from);
        let folders =
            std::iter::once(beside).chain(self.options.include_folders.iter().map(PathBuf::as_path));
        let places = folders.clone().map(|folder| folder.join(name));
        let found =
            places.inspect(|path| self.outside.note(path)).find(|path| path.exists() && !path.is_dir());
        match (found, standard) {
            (_, Some(standard)) if beside == Path::new(LIBRARY) => Ok(standard),
            (Some(path), _) => {
                self.options.drafts.read(&path, &self.options.limits).map(|bytes| (path, bytes))
            }
            (None, Some(standard)) => Ok(standard),
            (None, None) => {
                let folders: Vec<_> =
                    folders.map(|folder| format!("`{}`", or_current(folder).display())).collect();
                let close = closest(name, jazzyk_macros::FILES.iter().map(|(file, _)| *file));
                let hint = match close {
                    _ if name.starts_with('"') => {
                        "; a macro's quotes are ` and ', not double ones".to_owned()
                    }
                    Some(close) => format!(" (which has `{close}`)"),
                    None => String::new(),
                };
                Err(format!(
                    "cannot find `{name}` in {} or the standard macro library{hint}",
                    folders.join(", ")
                ))
            }
        }
    }

    fn run(&self, command: &str, from: &Path) -> Result<(String, i32), String> {
        if !self.options.allow_shell {
            return Err("a macro may run a shell command only with --allow-shell".to_owned());
        }
        let failed = |error| format!("cannot run `{command}`: {}", files::cause(&error));
        let folder = Some(folder_of(from)).filter(|folder| folder.is_dir()).unwrap_or(Path::new("."));
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).current_dir(folder).stdin(Stdio::null()).stdout(Stdio::piped());
        let mut child = shell.spawn().map_err(failed)?;

        let (limits, stdout) = (self.options.limits, child.stdout.take().expect("it is piped"));
        let (sender, receiver) = channel();
        std::thread::spawn(move || sender.send(files::read_bounded(stdout, &limits)));
        let time_left = || limits.syntax.macro_time.checked_sub(self.elapsed());
        if let Ok(output) = receiver.recv_timeout(time_left().unwrap_or_default()) {
            let output = String::from_utf8_lossy(&output.map_err(failed)?).into_owned();
            while time_left().is_some() {
                match child.try_wait().map_err(failed)? {
                    Some(status) => return Ok((output, status.code().unwrap_or(127))),
                    None => std::thread::sleep(Duration::from_millis(1)),
                }
            }
        }
        child.kill().and_then(|()| child.wait()).map_err(failed)?;
        let seconds = limits.syntax.macro_time.as_secs_f64();
        Err(format!(
            "`{command}` ran past the limit of {seconds} s; raise that with --max-macro-time SECONDS"
        ))
    }
}

impl Environment for Preprocessor<'_> {
    fn include(&mut self, name: &str, from: &Path) -> Result<(PathBuf, Vec<u8>), String> {
        self.outside.ask(&Question::Include { name, from }, || self.find(name, from))
    }

    fn shell(&mut self, command: &str, from: &Path) -> Result<(String, i32), String> {
        self.commands += 1;
        let run = || {
            self.run(command, from).map(|(output, status)| (status.to_string().into(), output.into_bytes()))
        };
        let (status, output) = self.outside.ask(&Question::Shell(self.commands), run)?;
        Ok((String::from_utf8_lossy(&output).into_owned(), status.to_string_lossy().parse().unwrap_or(127)))
    }

    fn message(&mut self, text: &str) {
        // With standard error gone there is nowhere to complain.
        let _ = self.console.print(Stream::Error, text.strip_suffix('\n').unwrap_or(text));
    }

    fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    fn notation(&self, path: &Path) -> Option<Notation> {
        let forced = self.forced.as_ref().filter(|(file, _)| file == path);
        forced.map(|&(_, notation)| notation).or_else(|| jazzyk_notations::of_path(path))
    }

    fn library(&mut self) -> Option<Result<(PathBuf, Vec<u8>), String>> {
        let recorded = self.outside.has_recorded(&Question::Library).then(PathBuf::new);
        let path = self.options.library.clone().or(recorded)?;
        Some(self.outside.ask(&Question::Library, || {
            self.outside.note(&path);
            self.options.drafts.read(&path, &self.options.limits).map(|bytes| (path, bytes))
        }))
    }
}
