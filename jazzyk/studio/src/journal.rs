//! A console that keeps what a run says, for the page.

use std::collections::VecDeque;
use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use jazzyk_runtime::Console;
use jazzyk_sdk::Stream;
use jazzyk_syntax::{Diagnostic, Place, Source};
use serde_json::{Value, json};

use crate::folder::Folder;
use crate::lock;
use crate::rules::{is_standard, line_and_column};

const MOST_LINES: usize = 20_000;
const LINES_SHOWN: usize = 150;
const LONGEST_LINE: usize = 2000;
const MOST_PROBLEMS: usize = 100;

pub struct Journal {
    folder: Arc<Folder>,
    /// The step to which new lines belong.
    pub step: AtomicU64,
    lines: Mutex<VecDeque<(u64, Stream, String)>>,
    problems: Mutex<Vec<Value>>,
}

/// Passes on nothing but errors, for steps that are taken again.
pub struct Hushed(pub Arc<Journal>);

impl Journal {
    pub fn new(folder: Arc<Folder>) -> Arc<Journal> {
        Arc::new(Journal { folder, step: 0.into(), lines: Mutex::default(), problems: Mutex::default() })
    }

    pub fn console(self: &Arc<Self>) -> Arc<dyn Console> {
        Arc::clone(self) as _
    }

    pub fn clear(&self) {
        lock(&self.lines).clear();
        lock(&self.problems).clear();
        self.step.store(0, Relaxed);
    }

    /// Before an edit is loaded. Warnings about the other files still stand.
    pub fn forget_problems(&self, edited: &[String]) {
        let stands = |problem: &Value| {
            problem["isError"] == false
                && problem["file"].as_str().is_some_and(|file| !edited.iter().any(|it| it == file))
        };
        lock(&self.problems).retain(stands);
    }

    pub fn complain(&self, cause: &str) {
        self.report(&Source::default(), &Diagnostic::error(Place::Nowhere, cause));
    }

    pub fn problems(&self) -> Vec<Value> {
        lock(&self.problems).clone()
    }

    /// What `work` reports is not kept. Where it fails, its first error is given in words.
    pub fn aside<T, E>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
        let kept = std::mem::take(&mut *lock(&self.problems));
        let outcome = work();
        let new = std::mem::replace(&mut *lock(&self.problems), kept);
        outcome.map_err(|_| {
            let first = new.iter().find(|problem| problem["isError"] == true).unwrap_or(&Value::Null);
            let message = first["message"].as_str().unwrap_or("this step cannot be replayed");
            first["help"].as_str().map_or(message.to_owned(), |help| format!("{message}; {help}"))
        })
    }

    /// The last lines up to a step.
    pub fn output(&self, step: u64) -> Vec<Value> {
        let lines = lock(&self.lines);
        let end = lines.partition_point(|(at, ..)| *at <= step);
        let shown = lines.range(end.saturating_sub(LINES_SHOWN)..end);
        shown.map(|(step, stream, text)| json!([step, *stream == Stream::Error, text])).collect()
    }

    /// Its file, line, column, and its length in characters if that is known.
    fn locate(&self, source: &Source, place: &Place) -> Option<(String, usize, usize, usize)> {
        match place {
            Place::Nowhere => None,
            Place::File(file, range) => {
                let (line, column) = line_and_column(&file.text, range.start);
                let length = file.text.get(range.clone()).map_or(0, |text| text.chars().count());
                Some((self.folder.name_of(&file.path), line, column, length))
            }
            Place::Source(span) => {
                let own = || source.positions(*span).into_iter().find(|it| !is_standard(it.path));
                let at =
                    source.position_in_notation(*span).or_else(own).unwrap_or_else(|| source.position(*span));
                let is_as_written = !source.is_translated() && source.call_site(*span).is_none();
                let text =
                    source.text().get(span.start as usize..span.end as usize).filter(|_| is_as_written);
                Some((
                    self.folder.name_of(at.path),
                    at.line,
                    at.column,
                    text.map_or(0, |it| it.chars().count()),
                ))
            }
        }
    }
}

impl Console for Journal {
    fn print(&self, stream: Stream, line: &str) -> io::Result<()> {
        let end = (0..=line.len().min(LONGEST_LINE)).rfind(|&at| line.is_char_boundary(at)).unwrap_or(0);
        let mut lines = lock(&self.lines);
        if lines.len() == MOST_LINES {
            lines.pop_front();
        }
        lines.push_back((self.step.load(Relaxed), stream, line[..end].to_owned()));
        Ok(())
    }

    fn report(&self, source: &Source, diagnostic: &Diagnostic) {
        let note = |(place, note): &(Place, String)| match self.locate(source, place) {
            Some((file, line, ..)) => format!("{note} ({file}:{line})"),
            None => note.clone(),
        };
        let mut problem = json!({
            "isError": diagnostic.is_error(),
            "message": diagnostic.message,
            "help": diagnostic.help,
            "notes": diagnostic.notes.iter().map(note).collect::<Vec<_>>(),
        });
        if let Some((file, line, column, length)) = self.locate(source, &diagnostic.place) {
            (problem["file"], problem["line"]) = (file.into(), line.into());
            (problem["column"], problem["length"]) = (column.into(), length.into());
        }
        let mut problems = lock(&self.problems);
        if problems.len() < MOST_PROBLEMS && !problems.contains(&problem) {
            problems.push(problem);
        }
    }

    fn trace(&self, _: &str) -> io::Result<()> {
        Ok(())
    }
}

impl Console for Hushed {
    fn print(&self, _: Stream, _: &str) -> io::Result<()> {
        Ok(())
    }

    fn report(&self, source: &Source, diagnostic: &Diagnostic) {
        if diagnostic.is_error() {
            self.0.report(source, diagnostic);
        }
    }

    fn trace(&self, _: &str) -> io::Result<()> {
        Ok(())
    }
}
