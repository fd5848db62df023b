//! The letters that an agent holds, filed so that a search looks at no others than its matches.

use std::collections::BTreeSet;
use std::sync::Arc;

use jazzyk_sdk::Value;
use jazzyk_sdk::pattern::{Form, Key, Matcher, Pattern};

use crate::letter::{Kind, Letter};
use crate::pile::Pile;

/// Up to this many letters, trying each is cheaper than an index.
const FEW: usize = 16;

/// A formula's patterns for the sender and the message.
pub struct Selector {
    exact: [Pattern; 2],
    /// The same with its inputs as outputs: a match tells under which arguments a letter is selected.
    inverse: [Pattern; 2],
}

impl Selector {
    pub fn new(exact: [Pattern; 2]) -> Arc<Selector> {
        let inverse = exact.clone().map(|mut pattern| {
            invert(&mut pattern);
            pattern
        });
        Arc::new(Selector { exact, inverse })
    }

    fn key_of(&self, letter: &Letter) -> Option<Key> {
        let mut matcher = Matcher::new(&[]);
        matches(&mut matcher, &self.inverse, letter).then(|| Key::of(&matcher.answer()))
    }
}

fn invert(pattern: &mut Pattern) {
    match &mut pattern.form {
        Form::Any | Form::Constant(_) => {}
        Form::Input(index) => pattern.form = Form::Output(*index),
        Form::Output(index) => pattern.form = Form::Local(2 * *index),
        Form::Local(index) => *index = 2 * *index + 1,
        Form::Term(_, parts) | Form::List(parts) => parts.iter_mut().for_each(invert),
        Form::Map(entries) => entries.iter_mut().for_each(|(_, part)| invert(part)),
    }
}

fn matches<'a>(matcher: &mut Matcher<'a>, [from, message]: &[Pattern; 2], letter: &'a Letter) -> bool {
    matcher.matches(message, &letter.message) && matcher.also_matches(from, &letter.from)
}

/// The serial numbers of the letters that one selector can match, under the arguments that it would need.
struct Index {
    selector: Arc<Selector>,
    entries: BTreeSet<(Key, u64)>,
}

#[derive(Default)]
pub struct Mailbox {
    letters: Pile,
    indexes: Vec<Index>,
    /// Whether a search has ever found returned mail.
    heeds_returns: bool,
}

impl Mailbox {
    pub fn push(&mut self, letter: Letter) {
        let serial = self.letters.next_serial();
        for index in &mut self.indexes {
            index.entries.extend(index.selector.key_of(&letter).map(|key| (key, serial)));
        }
        self.letters.push(letter);
    }

    pub fn count(&self) -> usize {
        self.letters.count()
    }

    /// Oldest first.
    pub fn letters(&self) -> impl Iterator<Item = &Letter> {
        self.letters.iter().map(|(_, letter)| letter)
    }

    /// What has come back for a fault, to an agent that never looks at returned mail.
    pub fn unnoticed(&self) -> impl Iterator<Item = &Letter> {
        self.letters().filter(|letter| !self.heeds_returns && letter.tells_of_a_fault())
    }

    pub fn into_letters(self) -> impl Iterator<Item = Letter> {
        self.letters.into_letters()
    }

    /// Shows each match to `found`, oldest first, until that returns false. Returns that letter's serial.
    pub fn search(
        &mut self,
        selector: &Arc<Selector>,
        arguments: &[&Value],
        mut found: impl FnMut(&Matcher<'_>) -> bool,
    ) -> Option<u64> {
        let place = match self.count() {
            0 => return None,
            1..=FEW => None,
            _ => Some(self.index_for(selector)),
        };
        let mut matcher = Matcher::new(arguments);
        let mut is_last = |letter| {
            let is_match = matches(&mut matcher, &selector.exact, letter);
            self.heeds_returns |= is_match && letter.kind == Kind::Returned;
            is_match && !found(&matcher)
        };
        let Some(place) = place else {
            return self.letters.iter().find(|&(_, letter)| is_last(letter)).map(|(serial, _)| serial);
        };
        let key = Key::of(arguments.iter().copied());
        let filed = self.indexes[place].entries.range((key.clone(), 0)..=(key, u64::MAX));
        filed.map(|(_, serial)| *serial).find(|serial| self.letters.get(*serial).is_some_and(&mut is_last))
    }

    pub fn remove_oldest(&mut self, selector: &Arc<Selector>, arguments: &[&Value]) -> Option<Letter> {
        let serial = self.search(selector, arguments, |_| false)?;
        let letter = self.letters.remove(serial)?;
        if self.count() == 0 {
            self.indexes.clear();
        }
        for index in &mut self.indexes {
            if let Some(key) = index.selector.key_of(&letter) {
                index.entries.remove(&(key, serial));
            }
        }
        Some(letter)
    }

    fn index_for(&mut self, selector: &Arc<Selector>) -> usize {
        // An edit of the program leaves indexes that nobody can ask for.
        self.indexes.retain(|index| Arc::strong_count(&index.selector) > 1);
        self.indexes.iter().position(|index| Arc::ptr_eq(&index.selector, selector)).unwrap_or_else(|| {
            let entry = |(serial, letter)| Some((selector.key_of(letter)?, serial));
            let entries = self.letters.iter().filter_map(entry).collect();
            self.indexes.push(Index { selector: Arc::clone(selector), entries });
            self.indexes.len() - 1
        })
    }
}

impl FromIterator<Letter> for Mailbox {
    fn from_iter<I: IntoIterator<Item = Letter>>(letters: I) -> Mailbox {
        let mut mailbox = Mailbox::default();
        letters.into_iter().for_each(|letter| mailbox.push(letter));
        mailbox
    }
}
