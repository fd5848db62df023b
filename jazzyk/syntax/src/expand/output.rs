//! The expanded text, and the diversions that will join it.

use std::collections::BTreeMap;

use crate::text::Text;

#[derive(Default)]
pub(super) struct Output {
    /// The diversion being written: 0 is the output itself, and a negative one is thrown away.
    number: i32,
    current: Text,
    others: BTreeMap<i32, Text>,
    bytes_in_others: usize,
}

impl Output {
    pub fn number(&self) -> i32 {
        self.number
    }

    pub fn is_discarding(&self) -> bool {
        self.number < 0
    }

    pub fn bytes(&self) -> usize {
        self.current.len() + self.bytes_in_others
    }

    pub fn current(&mut self) -> Option<&mut Text> {
        (!self.is_discarding()).then_some(&mut self.current)
    }

    pub fn divert(&mut self, number: i32) {
        let left = std::mem::take(&mut self.current);
        if !left.is_empty() {
            self.bytes_in_others += left.len();
            self.others.insert(self.number, left);
        }
        self.current = self.remove(number);
        self.number = number;
    }

    fn remove(&mut self, number: i32) -> Text {
        let text = self.others.remove(&number).unwrap_or_default();
        self.bytes_in_others -= text.len();
        text
    }

    pub fn append(&mut self, text: &Text) {
        if let Some(current) = self.current() {
            current.append(text);
        }
    }

    /// Writes past any diversion, as a command's own output would.
    pub fn append_undiverted(&mut self, text: &Text) {
        let number = self.number;
        self.divert(0);
        self.append(text);
        self.divert(number);
    }

    pub fn undivert(&mut self, number: i32) {
        if number > 0 {
            let text = self.remove(number);
            self.append(&text);
        }
    }

    pub fn undivert_all(&mut self) {
        for text in self.others.split_off(&1).into_values() {
            self.bytes_in_others -= text.len();
            self.append(&text);
        }
    }

    pub fn undivert_all_at_the_end(&mut self) {
        self.divert(0);
        self.undivert_all();
    }

    pub fn into_text(mut self) -> Text {
        self.divert(0);
        self.current
    }
}
