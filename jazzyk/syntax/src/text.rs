//! Text that knows where each of its bytes was written.

use std::ops::Range;
use std::sync::Arc;

use crate::origin::{Call, Kind, Origin};

/// The origin of the bytes from `start` to the next run.
#[derive(Clone, Debug)]
struct Run {
    start: u32,
    origin: Origin,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct SourceMap {
    runs: Vec<Run>,
}

impl SourceMap {
    fn run_index(&self, offset: usize) -> usize {
        self.runs.partition_point(|run| run.start as usize <= offset).saturating_sub(1)
    }

    pub fn origin(&self, offset: usize) -> Option<Origin> {
        let run = self.runs.get(self.run_index(offset))?;
        Some(run.origin.advanced(offset - run.start as usize))
    }

    pub fn kind(&self, offset: usize) -> Option<Kind> {
        self.runs.get(self.run_index(offset)).map(|run| run.origin.kind)
    }

    /// The parts of `range` that each lie in one run: the part, the run's origin and how far into it.
    pub fn pieces(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, &Origin, usize)> {
        (self.run_index(range.start)..self.runs.len()).map_while(move |index| {
            let run = &self.runs[index];
            let start = range.start.max(run.start as usize);
            let end = self.runs.get(index + 1).map_or(range.end, |next| range.end.min(next.start as usize));
            (start < end).then(|| (start..end, &run.origin, start - run.start as usize))
        })
    }
}

/// Bytes, as in GNU M4: `substr` may cut a character in two, and another call put it together.
#[derive(Clone, Debug, Default)]
pub(crate) struct Text {
    bytes: Vec<u8>,
    map: SourceMap,
}

impl Text {
    /// Past this many runs, short pieces share one, so that a runaway macro's map stays in proportion.
    const EXACT_RUNS: usize = 1 << 22;
    const SHORT_PIECE: usize = 128;

    pub fn new(bytes: &[u8], origin: &Origin) -> Text {
        let mut text = Text::default();
        text.push(bytes, origin);
        text
    }

    pub fn with_capacity(bytes: usize, runs: usize) -> Text {
        Text { bytes: Vec::with_capacity(bytes), map: SourceMap { runs: Vec::with_capacity(runs) } }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn map(&self) -> &SourceMap {
        &self.map
    }

    pub fn into_parts(self) -> (Vec<u8>, SourceMap) {
        (self.bytes, self.map)
    }

    pub fn push(&mut self, bytes: &[u8], origin: &Origin) {
        self.push_piece(bytes, origin, 0, &origin.call);
    }

    pub fn append(&mut self, other: &Text) {
        self.append_range(other, 0..other.len());
    }

    pub fn append_range(&mut self, other: &Text, range: Range<usize>) {
        for (piece, origin, skipped) in other.map.pieces(range) {
            self.push_piece(&other.bytes[piece], origin, skipped, &origin.call);
        }
    }

    /// Appends part of a macro's body, as brought here by `call`.
    pub fn append_body(&mut self, body: &Text, range: Range<usize>, call: &Option<Arc<Call>>) {
        for (piece, origin, skipped) in body.map.pieces(range) {
            self.push_piece(&body.bytes[piece], origin, skipped, call);
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Text {
        let mut slice = Text::default();
        slice.append_range(self, range);
        slice
    }

    fn push_piece(&mut self, bytes: &[u8], origin: &Origin, skipped: usize, call: &Option<Arc<Call>>) {
        if bytes.is_empty() {
            return;
        }
        let start = self.bytes.len();
        self.bytes.extend_from_slice(bytes);
        let offset = origin.offset_after(skipped);
        let crowded = self.map.runs.len() >= Self::EXACT_RUNS;
        if let Some(last) = self.map.runs.last_mut() {
            let length = start - last.start as usize;
            let continues = last.origin.offset_after(length) == offset
                && (last.origin.file, last.origin.kind) == (origin.file, origin.kind)
                && last.origin.call.as_ref().map(Arc::as_ptr) == call.as_ref().map(Arc::as_ptr);
            if continues {
                return;
            }
            if crowded && length < Self::SHORT_PIECE && bytes.len() < Self::SHORT_PIECE {
                last.origin.kind = Kind::Computed;
                return;
            }
        }
        let origin = Origin { file: origin.file, offset, kind: origin.kind, call: call.clone() };
        self.map.runs.push(Run { start: start as u32, origin });
    }
}
