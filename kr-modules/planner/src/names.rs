//! Things that are found by name, and numbered in the order of their declaration.

use std::ops::{Index, IndexMut};

use foldhash::HashMap;
use jazzyk_sdk::Error;

#[derive(Clone, Debug)]
pub struct Names<T> {
    entries: Vec<(String, T)>,
    numbers: HashMap<String, u32>,
}

impl<T> Default for Names<T> {
    fn default() -> Self {
        Names { entries: Vec::new(), numbers: HashMap::default() }
    }
}

impl<T> Names<T> {
    pub fn find(&self, name: &str) -> Option<u32> {
        self.numbers.get(name).copied()
    }

    /// The name must be new.
    pub(crate) fn add(&mut self, name: &str, item: T) -> u32 {
        let number = self.entries.len() as u32;
        self.entries.push((name.to_owned(), item));
        self.numbers.insert(name.to_owned(), number);
        number
    }

    pub fn name(&self, number: u32) -> &str {
        &self.entries[number as usize].0
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|(name, _)| name.as_str())
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        (0..).zip(self.entries.iter().map(|(_, item)| item))
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }
}

impl<T> Index<u32> for Names<T> {
    type Output = T;

    fn index(&self, number: u32) -> &T {
        &self.entries[number as usize].1
    }
}

impl<T> IndexMut<u32> for Names<T> {
    fn index_mut(&mut self, number: u32) -> &mut T {
        &mut self.entries[number as usize].1
    }
}

/// The candidate that `word` is most likely a slip for.
pub(crate) fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // The distance costs the product of the lengths, and nobody types a longer name.
    const LONGEST: usize = 200;
    let candidates = candidates.into_iter().filter(|it| it.len().max(word.len()) <= LONGEST);
    let rated = candidates.map(|candidate| (strsim::osa_distance(word, candidate), candidate));
    let near = rated.filter(|(distance, it)| *distance <= (word.len().max(it.len()) + 1) / 4);
    near.min_by_key(|(distance, _)| *distance).map(|(_, candidate)| candidate)
}

/// Gives `error` a fix: the candidate that `word` may be a slip for, or else `otherwise`.
pub fn did_you_mean<'a>(
    error: Error,
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    otherwise: &str,
) -> Error {
    match closest(word, candidates) {
        Some(meant) => error.with_fix(format!("did you mean `{meant}`?")),
        None => error.with_fix(otherwise),
    }
}
