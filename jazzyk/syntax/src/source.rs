//! The text after macros, and the way back from it to the files as they were written.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::diagnostic::quoted;
use crate::file::LineIndex;
use crate::origin::{Call, FileId, Kind, Origin};
use crate::text::SourceMap;
use crate::{Diagnostic, File, LoneCall, Place, render};

/// Bytes of the expanded text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub(crate) fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    pub(crate) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Lines and columns count from 1, columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position<'a> {
    pub path: &'a Path,
    pub line: usize,
    pub column: usize,
}

impl fmt::Display for Position<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.path.display(), self.line, self.column)
    }
}

/// A program after macros. The default is empty, and renders diagnostics that carry their own file.
#[derive(Default)]
pub struct Source {
    pub(crate) text: String,
    /// They follow the program in `text`.
    pub(crate) appendices: Vec<Span>,
    pub(crate) map: SourceMap,
    pub(crate) files: Files,
    /// The user's macros at the end of expansion, for "did you mean".
    pub(crate) macros: Vec<Arc<str>>,
    /// Expansion met an error, so the text is not what the user meant.
    pub(crate) failed: bool,
    pub(crate) translated: Translated,
}

/// What the translation of notations has left for later.
#[derive(Default)]
pub(crate) struct Translated {
    pub is_present: bool,
    /// The first of each macro as a condition, and as an action.
    pub lone_calls: Vec<LoneCall>,
    pub called: HashSet<(String, bool)>,
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("text", &self.text).finish_non_exhaustive()
    }
}

impl Source {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The program, without its appendices.
    pub fn program(&self) -> Span {
        Span { start: 0, end: self.appendices.first().map_or(self.text.len() as u32, |first| first.start) }
    }

    pub fn appendices(&self) -> &[Span] {
        &self.appendices
    }

    /// The span's text on one line, cut at about `longest` characters.
    pub fn excerpt(&self, span: Span, longest: usize) -> String {
        let words = self.text[span.range()].split_whitespace();
        let mut characters = words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
        let mut text: String = characters.by_ref().take(longest).collect();
        text.extend(characters.next().map(|_| '…'));
        text
    }

    /// The program's file first, then all others that it read.
    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.files.files.iter().map(|(file, _)| &**file)
    }

    /// Where the span's first byte was written, then each macro call that led there, from the inside out.
    pub fn positions(&self, span: Span) -> Vec<Position<'_>> {
        let origin = self.origin(span.start);
        let sites = origin.calls().filter(|call| call.name.is_some()).map(|call| &call.site);
        std::iter::once(&origin).chain(sites).map(|site| self.files.position(site)).collect()
    }

    /// The cause, `FILE:LINE:COLUMN`, the line as written, the macro calls that led there and the
    /// fix, with no line end after it.
    pub fn render(&self, diagnostic: &Diagnostic, colour: bool) -> String {
        render::render(self, diagnostic, colour)
    }

    /// Where the span's first byte was written.
    pub fn position(&self, span: Span) -> Position<'_> {
        self.files.position(&self.origin(span.start))
    }

    /// The place in a notation's file that the span stands for, or that called the macro which holds it.
    pub fn position_in_notation(&self, span: Span) -> Option<Position<'_>> {
        let origin = self.origin(span.start);
        let mut sites = std::iter::once(&origin).chain(origin.calls().map(|call| &call.site));
        sites.find(|site| site.kind.is_translated()).map(|site| self.files.position(site))
    }

    /// Whether any of it was written in a notation.
    pub fn is_translated(&self) -> bool {
        self.translated.is_present
    }

    pub fn lone_calls(&self) -> &[LoneCall] {
        &self.translated.lone_calls
    }

    /// What a path that is written at the span is relative to.
    pub fn folder(&self, span: Span) -> &Path {
        let Origin { file, offset, .. } = self.origin(span.start);
        match self.files.folders.range((file, 0)..=(file, offset)).next_back() {
            Some((_, folder)) => folder,
            None => self.position(span).path.parent().unwrap_or(Path::new("")),
        }
    }

    /// Where the outermost macro call that led to the span was written, if any did.
    pub fn call_site(&self, span: Span) -> Option<Position<'_>> {
        let origin = self.origin(span.start);
        let outermost = origin.calls().filter(|call| call.name.is_some()).last()?;
        Some(self.files.position(&outermost.site))
    }

    /// The name of the macro whose body holds `mention`, unless `binder` was written in the same
    /// expansion of that body or in the body of a macro that it called.
    pub fn macro_capturing(&self, mention: Span, binder: Span) -> Option<&str> {
        let start = mention.start as usize;
        let (_, origin, _) = self.map.pieces(start..start + 1).next()?;
        let call = origin.call.as_deref()?;
        let is_own = self.origin(binder.start).calls().any(|outer| outer.may_be(call.id));
        if is_own { None } else { call.name.as_deref() }
    }

    pub(crate) fn origin(&self, offset: u32) -> Origin {
        self.map.origin((offset as usize).min(self.text.len())).unwrap_or_default()
    }

    /// As much of the span as was written in one place.
    pub(crate) fn as_written(&self, span: Span) -> Place {
        // Only one line is shown, and more pieces than this do not fit on it.
        const PIECES: usize = 100;
        let first = self.origin(span.start);
        let mut end = first.offset;
        for (piece, origin, skipped) in self.map.pieces(span.range()).take(PIECES) {
            if origin.kind.is_written() && origin.is_beside(&first) {
                let length = piece.end.min(self.text.len()).saturating_sub(piece.start);
                end = end.max(origin.offset.saturating_add((skipped + length) as u32));
            }
        }
        match self.files.place(&first) {
            Place::File(file, range) if first.kind.is_written() => {
                Place::File(file, range.start..end as usize)
            }
            word => word,
        }
    }
}

#[derive(Default)]
pub(crate) struct Files {
    files: Vec<(Arc<File>, OnceLock<LineIndex>)>,
    /// What `m4_folder` has set, by the file and offset of its call.
    folders: BTreeMap<(FileId, u32), PathBuf>,
}

impl Files {
    /// `None` where there is no id left.
    pub fn add(&mut self, file: File) -> Option<FileId> {
        let id = FileId::try_from(self.files.len()).ok()?;
        self.files.push((Arc::new(file), OnceLock::new()));
        Some(id)
    }

    pub fn get(&self, id: FileId) -> &File {
        &self.files[usize::from(id)].0
    }

    pub fn shared(&self, id: FileId) -> Arc<File> {
        Arc::clone(&self.files[usize::from(id)].0)
    }

    pub fn id_of(&self, wanted: &Arc<File>) -> Option<FileId> {
        self.files.iter().position(|(file, _)| Arc::ptr_eq(file, wanted)).map(|index| index as FileId)
    }

    pub fn set_folder(&mut self, from: &Origin, name: &str) {
        let folder = self.get(from.file).path.parent().unwrap_or(Path::new("")).join(name);
        self.folders.insert((from.file, from.offset), folder);
    }

    pub fn index_of(&self, wanted: &Arc<File>) -> Option<&LineIndex> {
        let (file, index) = self.files.iter().find(|(file, _)| Arc::ptr_eq(file, wanted))?;
        Some(index.get_or_init(|| LineIndex::new(&file.text)))
    }

    pub fn position(&self, origin: &Origin) -> Position<'_> {
        let Some((file, index)) = self.files.get(usize::from(origin.file)) else {
            return Position { path: Path::new(""), line: 1, column: 1 };
        };
        let index = index.get_or_init(|| LineIndex::new(&file.text));
        let (line, column) = index.line_and_column(&file.text, origin.offset as usize);
        Position { path: &file.path, line, column }
    }

    /// What a translation stands for; otherwise the word, or else the one character, that starts at `origin`.
    pub fn place(&self, origin: &Origin) -> Place {
        let Some((file, _)) = self.files.get(usize::from(origin.file)) else { return Place::Nowhere };
        let start = origin.offset as usize;
        if let Kind::Translated(length) = origin.kind {
            return Place::File(Arc::clone(file), start..start + usize::from(length));
        }
        let rest = file.text.bytes().skip(start);
        let word = rest.take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
        Place::File(Arc::clone(file), start..start + word.max(1))
    }

    /// A note for each call that led to `origin`, with repeats folded and a long middle left out.
    pub fn chain(&self, origin: &Origin) -> Vec<(Place, String)> {
        const INNER: usize = 5;
        const OUTER: usize = 2;
        let mut sites: Vec<(&Call, u64)> = Vec::new();
        let mut left_out = 0;
        for call in origin.calls() {
            left_out += u64::from(call.forgotten);
            match sites.last_mut() {
                Some((last, times))
                    if (last.site.file, last.site.offset, &last.name)
                        == (call.site.file, call.site.offset, &call.name) =>
                {
                    *times += 1 + std::mem::take(&mut left_out);
                }
                _ => sites.push((call, 1)),
            }
        }
        if sites.len() > INNER + OUTER + 1 {
            left_out += sites.drain(INNER..sites.len() - OUTER).map(|(_, times)| times).sum::<u64>();
        }
        let mut notes: Vec<_> = sites
            .iter()
            .map(|&(call, times)| {
                let mut note = match &call.name {
                    Some(name) => format!("in the macro {}, called here", quoted(name)),
                    None => "in the file included here".to_owned(),
                };
                if times > 1 {
                    note += &format!(" {times} times");
                }
                (self.place(&call.site), note)
            })
            .collect();
        if left_out > 0 {
            notes.insert(
                INNER.min(notes.len()),
                (Place::Nowhere, format!("{left_out} more calls are not shown")),
            );
        }
        notes
    }
}
