//! A `.layers` file for an editor. It keeps every byte that an edit does not touch.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use jazzyk_syntax::{Diagnostic, File};

use super::sentences::{self, Sentence};
use super::vocabulary::Vocabulary;
use super::words::{LINE_ENDS, is_blank};
use super::{Problem, shadows};

/// Layers count from 0, the highest first. An index past the end panics, as in a `Vec`.
///
/// A layer owns the comment lines right above it and a comment after it. Bullets and numbers stay in their
/// places, and numbers that counted up or down go on doing so.
#[derive(Clone, Debug)]
pub struct Document {
    /// With its byte-order mark and its own line ends.
    text: String,
    encoding: &'static Encoding,
    vocabulary: Arc<Vocabulary>,
    sentences: Vec<Sentence>,
}

/// The text round one sentence, in order.
#[derive(Clone, Default)]
struct Block {
    /// What parts it from the layer before. It belongs to the place, not to the layer.
    gap: String,
    comments: String,
    indent: String,
    /// With the blanks after it. It belongs to the place too.
    marker: String,
    sentence: String,
    remark: String,
}

impl Document {
    /// Fails only if the bytes are no text. A sentence that cannot be read is kept, with its problem.
    pub fn read(path: PathBuf, bytes: &[u8], vocabulary: Arc<Vocabulary>) -> Result<Document, Diagnostic> {
        File::decode(path, bytes)?;
        let encoding = Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding);
        let text = encoding.decode_without_bom_handling(bytes).0.into_owned();
        Ok(Document { sentences: sentences::read(&text, &vocabulary), text, encoding, vocabulary })
    }

    /// In the encoding in which it was read.
    pub fn to_bytes(&self) -> Vec<u8> {
        match self.encoding {
            encoding if encoding == UTF_8 => self.text.clone().into_bytes(),
            encoding if encoding == UTF_16LE => self.text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => self.text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }

    /// What all ranges count in.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn sentences(&self) -> &[Sentence] {
        &self.sentences
    }

    pub fn warnings(&self) -> Vec<Problem> {
        shadows::warnings(&self.sentences, &self.vocabulary)
    }

    /// Fails, and changes nothing, unless `sentence` is one layer. So do the other edits, should they
    /// ever run two layers together.
    pub fn insert(&mut self, index: usize, sentence: &str) -> Result<(), Problem> {
        let (mut blocks, rest) = self.blocks();
        let line_end = self.line_end();
        let mut block = Block { sentence: self.in_own_line_ends(sentence), ..Block::default() };
        let Some(last) = blocks.last() else {
            // Comments in a file with no layers are its heading.
            let heading = rest.trim_end_matches(LINE_ENDS);
            let is_empty = heading.chars().all(is_blank);
            block.gap = if is_empty { heading.to_owned() } else { format!("{heading}{line_end}{line_end}") };
            blocks.insert(index, block);
            return self.rewrite(blocks, line_end);
        };
        block.indent = blocks.get(index).unwrap_or(last).indent.clone();
        let mut places = places(&blocks);
        let is_spaced = blocks.len() > 1 && last.gap.matches(line_end).count() > 1;
        places.push((line_end.repeat(1 + usize::from(is_spaced)), last.marker.clone()));
        // The new layer takes a gap of the usual kind, and the others keep theirs.
        let from = index.clamp(1, blocks.len());
        let mut gaps: Vec<String> = places.iter().map(|(gap, _)| gap.clone()).collect();
        gaps[from..].rotate_right(1);
        let markers = renumbered(&blocks, places.into_iter().map(|(_, marker)| marker).collect());
        blocks.insert(index, block);
        self.rewrite(put_in_places(blocks, gaps.into_iter().zip(markers)), &rest)
    }

    pub fn remove(&mut self, index: usize) -> Result<(), Problem> {
        let (mut blocks, mut rest) = self.blocks();
        let (mut gaps, markers): (Vec<String>, Vec<String>) = places(&blocks).into_iter().unzip();
        let markers = renumbered(&blocks, markers[..blocks.len() - 1].to_vec());
        blocks.remove(index);
        // Two gaps become one, which keeps the comments of both.
        gaps.push(rest);
        let (before, after) = (gaps.remove(index), &mut gaps[index]);
        let is_empty = |gap: &str| gap.trim().is_empty();
        if index == 0
            || !is_empty(&before)
            || (is_empty(after) && before.len() > after.len() && index < blocks.len())
        {
            *after = before + after.trim_start();
        }
        rest = gaps.pop().unwrap_or_default();
        self.rewrite(put_in_places(blocks, gaps.into_iter().zip(markers)), &rest)
    }

    /// Moves a layer so that it has the index `to`.
    pub fn shift(&mut self, from: usize, to: usize) -> Result<(), Problem> {
        let (mut blocks, rest) = self.blocks();
        let places = places(&blocks);
        let block = blocks.remove(from);
        blocks.insert(to, block);
        self.rewrite(put_in_places(blocks, places), &rest)
    }

    /// Comments inside the old sentence go with it.
    pub fn replace(&mut self, index: usize, sentence: &str) -> Result<(), Problem> {
        let (mut blocks, rest) = self.blocks();
        blocks[index].sentence = self.in_own_line_ends(sentence);
        self.rewrite(blocks, &rest)
    }

    fn line_end(&self) -> &'static str {
        let first = self.text.find(LINE_ENDS).map_or("", |at| &self.text[at..]);
        ["\r\n", "\r"].into_iter().find(|end| first.starts_with(end)).unwrap_or("\n")
    }

    fn in_own_line_ends(&self, sentence: &str) -> String {
        sentence.trim().lines().collect::<Vec<_>>().join(self.line_end())
    }

    /// The blocks, and the text after the last.
    fn blocks(&self) -> (Vec<Block>, String) {
        let (text, mut done) = (self.text.as_str(), 0);
        let start_of = |sentence: &Sentence| sentence.marker.as_ref().unwrap_or(&sentence.range).start;
        let mut blocks = Vec::new();
        for (index, sentence) in self.sentences.iter().enumerate() {
            let (start, Range { start: first, end }) = (start_of(sentence), sentence.range.clone());
            let line = done + text[done..start].trim_end_matches([' ', '\t']).len();
            let is_on_own_line =
                text[..line].ends_with(LINE_ENDS) || matches!(&text[..line], "" | "\u{feff}");
            let line = if is_on_own_line { line } else { start };
            let comments =
                if is_on_own_line { done + comments_start(&text[done..line], done == 0) } else { line };
            let after = &text[end..self.sentences.get(index + 1).map_or(text.len(), start_of)];
            let remark = &after[..after.find(LINE_ENDS).unwrap_or(after.len())];
            let remark = if is_line_comment(remark) { remark } else { "" };
            blocks.push(Block {
                gap: text[done..comments].into(),
                comments: text[comments..line].into(),
                indent: text[line..start].into(),
                marker: text[start..first].into(),
                sentence: text[first..end].into(),
                remark: remark.into(),
            });
            done = end + remark.len();
        }
        (blocks, text[done..].into())
    }

    fn rewrite(&mut self, mut blocks: Vec<Block>, rest: &str) -> Result<(), Problem> {
        let line_end = self.line_end();
        for index in 1..blocks.len() {
            let needs_line = !blocks[index - 1].remark.is_empty() || !blocks[index].comments.is_empty();
            if needs_line && !blocks[index].gap.contains(LINE_ENDS) {
                blocks[index].gap = format!("{}{line_end}", blocks[index].gap.trim_end());
            }
        }
        // Where a sentence with no full stop would run into the next, an empty line keeps them apart.
        let mut parted = 0;
        loop {
            let pieces = blocks
                .iter()
                .flat_map(|it| [&it.gap, &it.comments, &it.indent, &it.marker, &it.sentence, &it.remark]);
            let text = pieces.map(String::as_str).collect::<String>() + rest;
            let sentences = sentences::read(&text, &self.vocabulary);
            let found = |index: usize| sentences.get(index).map(|sentence| &text[sentence.range.clone()]);
            let wanted = |index: usize| blocks.get(index).map(|block| block.sentence.as_str());
            let Some(wrong) = (0..=blocks.len()).find(|&index| found(index) != wanted(index)) else {
                (self.text, self.sentences) = (text, sentences);
                return Ok(());
            };
            match blocks.get_mut(wrong + 1).filter(|_| wrong >= parted) {
                Some(next) => next.gap = format!("{}{line_end}{line_end}", next.gap.trim_end()),
                None => return Err(Problem::new(0..0, "this is not one sentence")),
            }
            parted = wrong + 1;
        }
    }
}

fn is_line_comment(line: &str) -> bool {
    let line = line.trim_start_matches(is_blank);
    (line.starts_with('#') || line.starts_with("//")) && !line.contains("*/")
}

/// Where the comment lines at the end of `gap` start. Those that open the file are its heading, and stay.
fn comments_start(gap: &str, opens_file: bool) -> usize {
    let mut start = gap.len();
    while start > 0 {
        let body = gap[..start].strip_suffix("\r\n").or(gap[..start].strip_suffix(LINE_ENDS)).unwrap_or("");
        match body.rfind(LINE_ENDS).map(|at| at + 1) {
            Some(line) if is_line_comment(&body[line..]) => start = line,
            None if opens_file && is_line_comment(body) => return gap.len(),
            _ => break,
        }
    }
    start
}

fn places(blocks: &[Block]) -> Vec<(String, String)> {
    blocks.iter().map(|block| (block.gap.clone(), block.marker.clone())).collect()
}

fn put_in_places(blocks: Vec<Block>, places: impl IntoIterator<Item = (String, String)>) -> Vec<Block> {
    blocks.into_iter().zip(places).map(|(block, (gap, marker))| Block { gap, marker, ..block }).collect()
}

/// `markers`, counting as those of `old` did.
fn renumbered(old: &[Block], markers: Vec<String>) -> Vec<String> {
    let digits = |marker: &str| marker.trim_matches(|c: char| !c.is_ascii_digit()).to_owned();
    let numbers: Option<Vec<u32>> = old.iter().map(|block| digits(&block.marker).parse().ok()).collect();
    let Some(numbers) = numbers.filter(|numbers| !numbers.is_empty()) else { return markers };
    let step = |pair: &[u32]| i64::from(pair[1]) - i64::from(pair[0]);
    let (lowest, count) = (numbers.iter().copied().min().unwrap_or(1) as usize, markers.len());
    let [counts_up, counts_down] = [1, -1].map(|by| numbers.windows(2).all(|pair| step(pair) == by));
    if !counts_up && !counts_down {
        return markers;
    }
    let number = |index: usize| lowest + if counts_up { index } else { count - 1 - index };
    let markers = markers.iter().enumerate();
    markers.map(|(index, marker)| marker.replacen(&digits(marker), &number(index).to_string(), 1)).collect()
}
