//! Many short lists of numbers in one allocation, and sets of bits.

use std::ops::Index;

use hashbrown::HashTable;

use crate::meter::Meter;

#[derive(Clone)]
pub struct Lists {
    bounds: Vec<u32>,
    items: Vec<u32>,
}

impl Default for Lists {
    fn default() -> Lists {
        Lists { bounds: vec![0], items: Vec::new() }
    }
}

impl Lists {
    pub fn push(&mut self, items: impl IntoIterator<Item = u32>) -> u32 {
        self.items.extend(items);
        self.bounds.push(self.items.len() as u32);
        self.count() - 1
    }

    pub fn count(&self) -> u32 {
        self.bounds.len() as u32 - 1
    }

    /// For each number below `numbers`, the lists that hold it.
    pub async fn inverted(&self, numbers: usize, meter: &Meter) -> Lists {
        let mut bounds = vec![0; numbers + 2];
        for chunk in self.items.chunks(1024) {
            chunk.iter().for_each(|&item| bounds[item as usize + 2] += 1);
            meter.spend(chunk.len()).await;
        }
        (1..bounds.len()).for_each(|index| bounds[index] += bounds[index - 1]);
        let mut items = vec![0; self.items.len()];
        for list in 0..self.count() {
            for &item in &self[list] {
                let next = &mut bounds[item as usize + 1];
                items[*next as usize] = list;
                *next += 1;
            }
            meter.spend(1 + 2 * self[list].len()).await;
        }
        bounds.pop();
        Lists { bounds, items }
    }
}

impl Index<u32> for Lists {
    type Output = [u32];

    #[inline]
    fn index(&self, list: u32) -> &[u32] {
        &self.items[self.bounds[list as usize] as usize..self.bounds[list as usize + 1] as usize]
    }
}

/// Distinct lists, numbered in the order of their arrival.
#[derive(Default)]
pub struct Distinct {
    pub lists: Lists,
    /// Each with a part of its hash, so that the table grows without reading the lists.
    numbers: HashTable<(u32, u32)>,
}

impl Distinct {
    /// What a list takes beyond its items.
    pub const OVERHEAD: usize = 32;

    #[inline]
    pub fn find(&self, list: &[u32]) -> Option<u32> {
        self.find_hashed(list, hash(list.iter().copied()))
    }

    #[inline]
    fn find_hashed(&self, list: &[u32], hash: u32) -> Option<u32> {
        let is_it = |&(number, other): &(u32, u32)| other == hash && self.lists[number] == *list;
        self.numbers.find(widened(hash), is_it).map(|&(number, _)| number)
    }

    /// Its number, and whether it is new.
    #[inline]
    pub fn insert(&mut self, list: &[u32]) -> (u32, bool) {
        let hash = hash(list.iter().copied());
        if let Some(number) = self.find_hashed(list, hash) {
            return (number, false);
        }
        let number = self.lists.push(list.iter().copied());
        self.numbers.insert_unique(widened(hash), (number, hash), |&(_, hash)| widened(hash));
        (number, true)
    }
}

const ODD: u64 = 0x9e37_79b9_7f4a_7c15;

/// The same on every machine, since its collisions count as work.
#[inline]
pub fn hash(items: impl Iterator<Item = u32>) -> u32 {
    let mixed = items.fold(1, |sum: u64, item| (sum ^ u64::from(item)).wrapping_mul(ODD).rotate_left(29));
    (mixed.wrapping_mul(ODD) >> 32) as u32
}

#[inline]
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

pub fn no_bits(count: usize) -> Vec<u32> {
    vec![0; count.div_ceil(32)]
}

#[inline]
pub fn has(bits: &[u32], bit: u32) -> bool {
    bits[bit as usize / 32] >> (bit % 32) & 1 == 1
}

#[inline]
pub fn has_all(bits: &[u32], wanted: &[u32]) -> bool {
    wanted.iter().all(|&bit| has(bits, bit))
}

#[inline]
pub fn set(bits: &mut [u32], bit: u32, truth: bool) {
    let word = &mut bits[bit as usize / 32];
    *word = *word & !(1 << (bit % 32)) | u32::from(truth) << (bit % 32);
}

#[inline]
pub fn ones(bits: &[u32]) -> impl Iterator<Item = u32> {
    (0..).step_by(32).zip(bits).flat_map(|(base, &word)| {
        let mut rest = word;
        std::iter::from_fn(move || {
            let lowest = (rest != 0).then(|| base + rest.trailing_zeros());
            rest &= rest.wrapping_sub(1);
            lowest
        })
    })
}
