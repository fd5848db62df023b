//! The order in which a choice tries its alternatives.
//!
//! The order is a fresh uniform shuffle at each visit, so every combination of picks keeps a chance.
//! But an alternative that has gone untried for 7n visits comes first. At most n - 1 others are
//! ahead of it then, so one that is always enabled is taken within 8n visits.

use jazzyk_sdk::Random;

const PATIENCE_PER_ALTERNATIVE: u64 = 7;

pub(super) struct Turns {
    visits: u64,
    /// No alternative is overdue before this visit.
    next_due: u64,
    last_tried: Box<[u64]>,
    /// Shuffled only as far as a visit gets.
    order: Box<[usize]>,
    shuffled: usize,
}

impl Turns {
    pub fn new(alternatives: usize) -> Turns {
        Turns {
            visits: 0,
            next_due: 0,
            last_tried: vec![0; alternatives].into(),
            order: (0..alternatives).collect(),
            shuffled: 0,
        }
    }

    pub fn begin_visit(&mut self) {
        self.visits += 1;
        self.shuffled = 0;
    }

    /// The next alternative to try in this visit. One that was overdue comes up a second time.
    pub fn next(&mut self, random: &mut Random) -> Option<usize> {
        let alternative = match self.overdue() {
            Some(alternative) => alternative,
            None => {
                let left = self.order.len() - self.shuffled;
                if left == 0 {
                    return None;
                }
                self.order.swap(self.shuffled, self.shuffled + random.below(left as u64) as usize);
                self.shuffled += 1;
                self.order[self.shuffled - 1]
            }
        };
        self.last_tried[alternative] = self.visits;
        Some(alternative)
    }

    fn overdue(&mut self) -> Option<usize> {
        if self.visits < self.next_due {
            return None;
        }
        let (oldest, &tried) = self.last_tried.iter().enumerate().min_by_key(|(_, tried)| **tried)?;
        self.next_due = tried + PATIENCE_PER_ALTERNATIVE * self.order.len() as u64;
        (self.visits >= self.next_due).then_some(oldest)
    }
}
