//! The text that waits to be scanned: files, with expansions stacked on top of them.

use std::cell::Cell;

use crate::formula::{Bytes, scan_string};
use crate::origin::{FileId, Kind, Origin};
use crate::text::Text;

/// The place in a file that `__file__` and `__line__` give: for an expansion, the outermost call.
#[derive(Clone, Copy, Default)]
pub(super) struct Home {
    pub file: FileId,
    pub offset: u32,
}

impl Home {
    pub fn origin(self) -> Origin {
        Origin::start_of(self.file).advanced(self.offset as usize)
    }
}

struct Layer {
    text: Text,
    /// Always short of the end: a layer that is used up is gone, so a tail call adds no depth.
    read: usize,
    home: Home,
    is_file: bool,
    /// How many macro calls and includes are unfinished while this is read.
    depth: usize,
    serial: u64,
}

impl Layer {
    fn rest(&self) -> &[u8] {
        &self.text.bytes()[self.read..]
    }
}

pub(super) struct Input {
    layers: Vec<Layer>,
    waiting: usize,
    pushed: u64,
    /// How many more bytes may be read ahead in vain. See [`Ahead::attempt`].
    patience: Cell<usize>,
}

impl Input {
    pub fn new() -> Input {
        Input { layers: Vec::new(), waiting: 0, pushed: 0, patience: Cell::new(1 << 24) }
    }

    pub fn push_file(&mut self, text: Text, file: FileId, depth: usize) {
        const VAIN_SEARCHES_OF_A_FILE: usize = 16;
        let earned = text.len().saturating_mul(VAIN_SEARCHES_OF_A_FILE);
        self.patience.set(self.patience.get().saturating_add(earned));
        self.push_layer(text, Home { file, offset: 0 }, true, depth);
    }

    pub fn push(&mut self, text: Text, home: Home, depth: usize) {
        self.push_layer(text, home, false, depth);
    }

    fn push_layer(&mut self, text: Text, home: Home, is_file: bool, depth: usize) {
        const WORTH_FREEING: usize = 4096;
        if text.is_empty() {
            return;
        }
        // Only what waits counts towards the size limit, so what has been read must not pile up.
        if let Some(top) = self.layers.last_mut()
            && top.read > WORTH_FREEING.max(top.rest().len())
        {
            top.text = top.text.slice(top.read..top.text.len());
            top.home.offset += if top.is_file { top.read as u32 } else { 0 };
            top.read = 0;
        }
        self.waiting += text.len();
        self.pushed += 1;
        self.layers.push(Layer { text, read: 0, home, is_file, depth, serial: self.pushed });
    }

    pub fn waiting(&self) -> usize {
        self.waiting
    }

    /// The next bytes, as many as lie in one piece. Empty only at the end of the input.
    pub fn rest(&self) -> &[u8] {
        self.layers.last().map_or(&[], Layer::rest)
    }

    pub fn depth(&self) -> usize {
        self.layers.last().map_or(0, |top| top.depth)
    }

    pub fn layers(&self) -> usize {
        self.layers.len()
    }

    /// Equal at two moments only if the same text waits at both.
    pub fn mark(&self) -> (u64, usize) {
        (self.layers.last().map_or(0, |top| top.serial), self.waiting)
    }

    pub fn origin(&self) -> Origin {
        self.layers.last().and_then(|top| top.text.map().origin(top.read)).unwrap_or_default()
    }

    /// How many of the next bytes a notation's front end wrote.
    pub fn translated_run(&self) -> usize {
        let piece = self.layers.last().and_then(|top| top.text.map().pieces(top.read..top.text.len()).next());
        piece.filter(|(_, origin, _)| origin.kind.is_translated()).map_or(0, |(range, ..)| range.len())
    }

    pub fn home(&self) -> Home {
        self.layers.last().map_or(Home::default(), |top| Home {
            offset: top.home.offset + if top.is_file { top.read as u32 } else { 0 },
            ..top.home
        })
    }

    pub fn skip(&mut self, length: usize) {
        self.take(length, None);
    }

    pub fn take(&mut self, mut length: usize, mut into: Option<&mut Text>) {
        while length > 0
            && let Some(top) = self.layers.last_mut()
        {
            let part = length.min(top.rest().len());
            if let Some(into) = &mut into {
                into.append_range(&top.text, top.read..top.read + part);
            }
            top.read += part;
            self.waiting -= part;
            length -= part;
            if top.rest().is_empty() {
                self.layers.pop();
            }
        }
    }

    pub fn ahead(&self) -> Ahead<'_> {
        Ahead {
            input: self,
            layer: Cell::new((self.layers.len().saturating_sub(1), 0)),
            bytes: Cell::new(self.rest()),
            horizon: Cell::new(self.waiting),
            last_read: Cell::new(0),
        }
    }
}

/// The waiting text as one sequence, for a token may start in an expansion and end in the file.
pub(super) struct Ahead<'a> {
    input: &'a Input,
    /// The layer read last and the index of its first byte.
    layer: Cell<(usize, usize)>,
    bytes: Cell<&'a [u8]>,
    horizon: Cell<usize>,
    last_read: Cell<usize>,
}

impl Ahead<'_> {
    /// Looks for the end of something that may turn out not to be there. Many vain searches of a long
    /// text would take quadratic time, so once patience has run out they are kept short.
    pub fn attempt<T>(&self, from: usize, search: impl FnOnce() -> Option<T>) -> Option<T> {
        const ALWAYS_SEARCHED: usize = 512;
        let patience = &self.input.patience;
        let horizon = self.horizon.get();
        if patience.get() == 0 {
            self.horizon.set(horizon.min(from + ALWAYS_SEARCHED));
        }
        let found = search();
        self.horizon.set(horizon);
        if found.is_none() {
            patience.set(patience.get().saturating_sub(self.last_read.get().saturating_sub(from)));
        }
        found
    }

    pub fn kind(&self, index: usize) -> Option<Kind> {
        self.at(index)?;
        let (layer, start) = self.layer.get();
        let layer = &self.input.layers[layer];
        layer.text.map().kind(layer.read + index - start)
    }

    #[cold]
    fn move_to(&self, index: usize) -> u8 {
        let layers = &self.input.layers;
        let (mut layer, mut start) = self.layer.get();
        while index < start {
            layer += 1;
            start -= layers[layer].rest().len();
        }
        while index - start >= layers[layer].rest().len() {
            start += layers[layer].rest().len();
            layer -= 1;
        }
        self.layer.set((layer, start));
        self.bytes.set(layers[layer].rest());
        self.bytes.get()[index - start]
    }
}

impl Bytes for Ahead<'_> {
    #[inline]
    fn at(&self, index: usize) -> Option<u8> {
        if index >= self.horizon.get() {
            return None;
        }
        self.last_read.set(index);
        let near = self.bytes.get().get(index.wrapping_sub(self.layer.get().1));
        Some(near.copied().unwrap_or_else(|| self.move_to(index)))
    }

    fn string_end(&self, open: usize) -> Option<usize> {
        self.attempt(open, || scan_string(self, open).ok())
    }
}
