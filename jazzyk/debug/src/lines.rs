//! From a line that a user names to the updates that it stands for.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use jazzyk_runtime::Loaded;
use jazzyk_sdk::{Error, Result};
use jazzyk_syntax::{File, Span};

/// How many lines `list` shows on each side.
const CONTEXT: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    /// The end of a path. `None`: the program's own file.
    pub file: Option<PathBuf>,
    pub number: usize,
}

impl Line {
    /// `LINE`, `FILE:LINE`, or `FILE:LINE:COLUMN` as messages have it.
    pub fn parse(text: &str) -> Option<Line> {
        let split = |text: &'_ str| {
            let (file, number) = text.rsplit_once(':')?;
            Some(Line { file: Some(file.into()), number: number.parse().ok()? })
        };
        let alone = || Some(Line { file: None, number: text.parse().ok()? });
        let line = split(text).or_else(alone)?;
        Some(line.file.as_deref().and_then(Path::to_str).and_then(split).unwrap_or(line))
    }

    fn file<'l>(&self, loaded: &'l Loaded) -> Result<&'l File> {
        let files = || {
            loaded.source.files().filter(|file| !file.text.is_empty() && file.path != Path::new("<query>"))
        };
        let exact = files().find(|file| self.file.as_ref().is_none_or(|wanted| file.path == *wanted));
        let wanted = self.file.as_deref().unwrap_or(Path::new(""));
        let file = exact.or_else(|| files().find(|file| file.path.ends_with(wanted))).ok_or_else(|| {
            let names: Vec<_> = files().map(|file| format!("`{}`", file.path.display())).collect();
            Error::new(format!("the program has no rules in a file `{}`", wanted.display()))
                .with_fix(format!("its files are {}", names.join(", ")))
        })?;
        let count = file.text.lines().count();
        if !(1..=count).contains(&self.number) {
            return Err(Error::new(format!("`{}` has lines 1 to {count}", file.path.display())));
        }
        Ok(file)
    }

    pub fn name(&self, loaded: &Loaded) -> Result<String> {
        Ok(format!("{}:{}", self.file(loaded)?.path.display(), self.number))
    }

    /// The updates, exits and skips that are written on it or that a macro call on it makes; or, if there are
    /// none, those under a guard on it. They are in the order of the text.
    pub fn deeds(&self, loaded: &Loaded) -> Result<Vec<Span>> {
        let (source, path) = (&loaded.source, &self.file(loaded)?.path);
        let lines_of =
            |span| source.positions(span).into_iter().filter(|it| it.path == path).map(|it| it.line);
        let is_here = |span| lines_of(span).any(|line| line == self.number);
        let (mut own, mut guarded, mut lines) = (Vec::new(), Vec::new(), BTreeSet::new());
        loaded.program.each_deed(|deed| {
            lines.extend(lines_of(deed.span));
            if is_here(deed.span) {
                own.push(deed.span);
            } else if deed
                .conditions()
                .filter(|rule| rule.holds)
                .any(|rule| is_here(rule.span()) || rule.calls().iter().any(|call| is_here(call.span)))
            {
                guarded.push(deed.span);
            }
        });
        [own, guarded].into_iter().find(|deeds| !deeds.is_empty()).ok_or_else(|| {
            let error = Error::new(format!(
                "there is no rule or update on line {} of `{}`",
                self.number,
                path.display()
            ));
            match lines.into_iter().min_by_key(|line| line.abs_diff(self.number)) {
                Some(nearest) => error.with_fix(format!("the nearest is on line {nearest}")),
                None => error,
            }
        })
    }

    /// The lines around it, with a mark on each that has one of `done`.
    pub fn listing(&self, loaded: &Loaded, done: &[Span]) -> Result<String> {
        let file = self.file(loaded)?;
        let places = done.iter().flat_map(|&span| loaded.source.positions(span));
        let marked: BTreeSet<_> = places.filter(|it| it.path == file.path).map(|it| it.line).collect();
        let mut listing = file.path.display().to_string();
        for (number, text) in
            (1..).zip(file.text.lines()).filter(|(number, _)| self.number.abs_diff(*number) <= CONTEXT)
        {
            let mark = if marked.contains(&number) { '>' } else { ' ' };
            let _ = write!(listing, "\n{}", format!("{mark}{number:>4} | {text}").trim_end());
        }
        Ok(listing)
    }
}
