//! Pictures of a shared world. A replay has one agent's senses and not the world, so its past is filmed.

use std::sync::Arc;

const MOST_BYTES: usize = 64 << 20;

/// For each module, its drawing.
pub type Picture = Vec<Option<Arc<str>>>;

#[derive(Default)]
pub struct Film {
    /// By step.
    pictures: Vec<(u64, Picture)>,
    bytes: usize,
}

fn size(picture: &Picture) -> usize {
    picture.iter().flatten().map(|drawing| drawing.len()).sum()
}

impl Film {
    pub fn add(&mut self, step: u64, picture: Picture) {
        if size(&picture) == 0 || self.pictures.last().is_some_and(|(last, _)| *last >= step) {
            return;
        }
        self.bytes += size(&picture);
        self.pictures.push((step, picture));
        if self.bytes > MOST_BYTES {
            // The further back, the sparser.
            let (half, mut index) = (self.pictures.len() / 2, 0);
            self.pictures.retain(|_| {
                index += 1;
                index > half || index % 2 == 1
            });
            self.bytes = self.pictures.iter().map(|(_, picture)| size(picture)).sum();
        }
    }

    /// The nearest up to `step`, with its own step.
    pub fn at(&self, step: u64) -> Option<&(u64, Picture)> {
        self.pictures.get(self.pictures.partition_point(|(at, _)| *at <= step).saturating_sub(1))
    }
}
