//! Divides a text into its layers. Full stops may be missing and lines may be wrapped, so the grammar decides.

use std::ops::Range;

use super::grammar::{Search, opens_layer};
use super::layer::Layer;
use super::phrases::Finder;
use super::vocabulary::Vocabulary;
use super::words::{Gap, Token, tokens};
use super::{Problem, meaning, nearest};

/// One layer as it is written.
#[derive(Clone, Debug)]
pub struct Sentence {
    /// Its bytes in the text, from its first word to its full stop.
    pub range: Range<usize>,
    pub meaning: Result<Layer, Problem>,
    /// The bullet or number before it.
    pub(super) marker: Option<Range<usize>>,
    /// What its writer may have meant otherwise.
    pub(super) doubts: Vec<Problem>,
}

pub(super) const MOST_LAYERS: usize = 1000;

pub(super) fn read(text: &str, vocabulary: &Vocabulary) -> Vec<Sentence> {
    let words = tokens(text);
    let last = words.len() - 1;
    let search_from = |start| Search::from(start, Finder::new(&words, vocabulary));
    let (mut sentences, mut start) = (Vec::new(), 0);
    while start < last {
        let (mut search, mut doubts) = (search_from(start), Vec::new());
        // The shortest reading that leaves a sentence after it, or else the longest.
        let mut ends = search.readings.keys().copied();
        let longest = ends.next_back();
        let end = ends.find(|&end| !search_from(end).readings.is_empty()).or(longest);
        let (end, meaning) = match end.and_then(|end| search.readings.remove_entry(&end)) {
            _ if sentences.len() == MOST_LAYERS => {
                let cause = format!("a file may have at most {MOST_LAYERS} layers");
                (last, Err(Problem::new(words[start].range.clone(), cause)))
            }
            Some((end, items)) => (end, Ok(meaning::layer(items, &words, &mut doubts))),
            None => {
                let from = search.expected.0.max(start + 1);
                let end =
                    (from..last).find(|&at| starts_afresh(&words, start, at, &search_from)).unwrap_or(last);
                (end, Err(nearest::explain(text, &search, start, end)))
            }
        };
        let range = words[start].range.start..words[end - 1].range.end;
        sentences.push(Sentence { range, meaning, marker: words[start].marker.clone(), doubts });
        start = end;
    }
    sentences
}

/// Whether a sentence that started at `start` and cannot be read is over at `at`.
fn starts_afresh<'a>(
    words: &[Token],
    start: usize,
    at: usize,
    search_from: &impl Fn(usize) -> Search<'a>,
) -> bool {
    let (before, word) = (&words[at - 1], &words[at]);
    let is_flush = word.gap == Gap::Line && word.indent <= words[start].indent;
    word.gap == Gap::Paragraph
        || before.is(".")
        || (word.gap == Gap::Line && opens_layer(words, at))
        || (is_flush && word.marker.is_some())
        || (is_flush && word.is_capitalised && !search_from(at).readings.is_empty())
}
