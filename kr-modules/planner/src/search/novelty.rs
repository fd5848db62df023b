//! How new a state is among those of its group. Going to new ones first gets a search off a plateau.

use foldhash::HashMap;

use crate::Excess;
use crate::lists::{no_bits, ones};
use crate::meter::Meter;

/// Past this many words of pairs, only single facts count.
const MOST_WORDS: usize = 16 << 20;

#[derive(Default)]
pub struct Novelty {
    groups: HashMap<usize, Group>,
    /// Rows of bits: the facts that have held together with one fact, in one group.
    pairs: Vec<u32>,
}

struct Group {
    seen: Vec<u32>,
    /// By fact: where its row starts.
    rows: HashMap<u32, usize>,
}

impl Novelty {
    /// 0 if the state has a fact that is new to the group, 1 if it has a new pair, and otherwise 2.
    pub fn of(&mut self, state: &[u32], group: usize, meter: &Meter) -> Result<usize, Excess> {
        let mut bytes = 0;
        let group = self.groups.entry(group).or_insert_with(|| {
            bytes += 100 + 4 * state.len();
            Group { seen: no_bits(32 * state.len()), rows: HashMap::default() }
        });
        let (has_new_fact, mut has_new_pair) = (merge(&mut group.seen, state), false);
        if self.pairs.len() < MOST_WORDS {
            for fact in ones(state) {
                let row = *group.rows.entry(fact).or_insert_with(|| {
                    bytes += 32 + 4 * state.len();
                    self.pairs.resize(self.pairs.len() + state.len(), 0);
                    self.pairs.len() - state.len()
                });
                has_new_pair |= merge(&mut self.pairs[row..][..state.len()], state);
                meter.work.add(4 + state.len() / 8);
                meter.reserve(std::mem::take(&mut bytes))?;
            }
        }
        meter.reserve(bytes)?;
        Ok(if has_new_fact { 0 } else { 2 - usize::from(has_new_pair) })
    }
}

/// Returns whether the state had more.
fn merge(seen: &mut [u32], state: &[u32]) -> bool {
    let mut new = 0;
    for (seen, word) in seen.iter_mut().zip(state) {
        new |= word & !*seen;
        *seen |= word;
    }
    new != 0
}
