//! Letters in their order of arrival, each with a serial number that it keeps.

use crate::letter::Letter;

/// A removed letter leaves a gap, and the gaps are closed once they outnumber the letters.
#[derive(Default)]
pub struct Pile {
    places: Vec<(u64, Option<Letter>)>,
    count: usize,
    next_serial: u64,
}

impl Pile {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn next_serial(&self) -> u64 {
        self.next_serial
    }

    pub fn push(&mut self, letter: Letter) {
        self.places.push((self.next_serial, Some(letter)));
        self.next_serial += 1;
        self.count += 1;
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &Letter)> {
        self.places.iter().filter_map(|(serial, letter)| Some((*serial, letter.as_ref()?)))
    }

    pub fn into_letters(self) -> impl Iterator<Item = Letter> {
        self.places.into_iter().filter_map(|(_, letter)| letter)
    }

    pub fn get(&self, serial: u64) -> Option<&Letter> {
        self.places[self.place_of(serial)?].1.as_ref()
    }

    pub fn remove(&mut self, serial: u64) -> Option<Letter> {
        let place = self.place_of(serial)?;
        let letter = self.places[place].1.take()?;
        self.count -= 1;
        if self.places.len() > 2 * self.count {
            self.places.retain(|(_, letter)| letter.is_some());
        }
        Some(letter)
    }

    fn place_of(&self, serial: u64) -> Option<usize> {
        self.places.binary_search_by_key(&serial, |(serial, _)| *serial).ok()
    }
}
