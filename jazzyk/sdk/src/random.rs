//! The one generator behind picks and chance. It is ours, not a library's, because a seed must give
//! the same run on every machine and in every release.

use crate::Value;

/// SplitMix64.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(seed)
    }

    /// The seed of a generator that goes on from here.
    pub fn state(&self) -> u64 {
        self.0
    }

    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Uniform in `0..bound`, to within `bound` parts in 2^64.
    #[inline]
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.bits()) * u128::from(bound)) >> 64) as u64
    }

    /// Uniform in `0.0..1.0`.
    pub fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Makes all later numbers depend on `word`.
    pub fn absorb(&mut self, word: u64) {
        self.0 = self.bits() ^ word;
        self.0 = self.bits();
    }

    /// Makes all later numbers depend on `value`.
    pub fn absorb_value(&mut self, value: &Value) {
        match value {
            Value::Bool(truth) => self.absorb_tagged(0, u64::from(*truth)),
            Value::Int(number) => self.absorb_tagged(1, *number as u64),
            // The bits of a NaN differ between processors.
            Value::Float(number) => self.absorb_tagged(2, if number.is_nan() { 1 } else { number.to_bits() }),
            Value::String(text) => self.absorb_bytes(3, text.as_bytes()),
            Value::Bytes(bytes) => self.absorb_bytes(4, bytes),
            Value::Term(term) => {
                self.absorb_bytes(5, term.name.as_bytes());
                self.absorb_list(&term.arguments);
            }
            Value::List(items) => self.absorb_list(items),
            Value::Map(map) => {
                self.absorb_tagged(7, map.len() as u64);
                for entry in map.iter() {
                    self.absorb_bytes(3, entry.key.as_bytes());
                    self.absorb_value(&entry.value);
                }
            }
        }
    }

    fn absorb_tagged(&mut self, tag: u64, word: u64) {
        self.absorb(tag);
        self.absorb(word);
    }

    fn absorb_list(&mut self, items: &[Value]) {
        self.absorb_tagged(6, items.len() as u64);
        items.iter().for_each(|item| self.absorb_value(item));
    }

    fn absorb_bytes(&mut self, tag: u64, bytes: &[u8]) {
        self.absorb_tagged(tag, bytes.len() as u64);
        for chunk in bytes.chunks(8) {
            self.absorb(chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_the_published_splitmix64_sequence() {
        let mut random = Random::new(0);
        assert_eq!([random.bits(), random.bits()], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }
}
