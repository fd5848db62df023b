//! Byte strings, each kept once and whole, and numbered in the order of their arrival.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

#[derive(Default)]
pub(crate) struct Table {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// Each number with its string's hash, so that growing need not read the strings.
    index: HashTable<(u32, u32)>,
    hasher: RandomState,
}

/// The index looks at both ends of a hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Table {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, number: u32) -> &[u8] {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.bytes[start..self.ends[number as usize]]
    }

    pub fn find(&self, string: &[u8]) -> Option<u32> {
        let hash = self.hasher.hash_one(string) as u32;
        let found = self.index.find(widen(hash), |&(number, its)| its == hash && self.get(number) == string);
        found.map(|&(number, _)| number)
    }

    /// For a string that is not there yet.
    pub fn add(&mut self, string: &[u8]) -> u32 {
        let number = u32::try_from(self.len()).expect("the limit on states keeps numbers within 32 bits");
        let hash = self.hasher.hash_one(string) as u32;
        self.bytes.extend_from_slice(string);
        self.ends.push(self.bytes.len());
        self.index.insert_unique(widen(hash), (number, hash), |&(_, hash)| widen(hash));
        number
    }

    /// In bytes. Room that a vector has not yet used takes no memory.
    pub fn size(&self) -> usize {
        self.bytes.len() + size_of_val(&self.ends[..]) + self.index.allocation_size()
    }
}
