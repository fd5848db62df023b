//! The clauses of a store as bytes, and back. Users keep these bytes, so format 1 must stay readable.
//!
//! In the terms of `jazzyk_sdk::bytes`, a snapshot is its version, a count, and so many groups. A group
//! is two blocks, a heading and its items, and each item is a block. The rules and constants have the
//! empty heading ([`statements`]); the facts of a predicate have its name ([`facts`]). Groups and items
//! are in the order of their bytes and no group is empty, so equal states give equal bytes, and the
//! difference of two states is found without decoding what they share.

mod catalogue;
mod facts;
mod statements;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;

use jazzyk_sdk::Result;
use jazzyk_sdk::bytes::{Reader, Writer};
use smallvec::SmallVec;

pub use self::catalogue::Catalogue;
use self::facts::Facts;
use self::statements::Statements;
use crate::limits::Limits;
use crate::store::Store;

const VERSION: u64 = 1;

/// A heading and its items.
type Group<'a> = (&'a [u8], &'a [u8]);
type Groups<'a> = SmallVec<[Group<'a>; 32]>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Remove,
    Add,
}

/// Takes and restores the snapshots of one store.
pub struct Archivist {
    statements: Statements,
}

impl Archivist {
    pub fn new(catalogue: Catalogue) -> Archivist {
        Archivist { statements: Statements::new(catalogue) }
    }

    /// It encodes only the groups that have changed since the last time.
    pub fn snapshot(&self, store: &mut Store) -> Vec<u8> {
        if store.saved.is_none() {
            store.saved = Some(self.statements.group(store));
        }
        let all = store.engine.saved_facts(facts::group).chain(&store.saved);
        let mut groups: SmallVec<[&SavedGroup; 32]> = all.filter(|group| !group.items().is_empty()).collect();
        groups.sort_unstable_by_key(|group| group.heading());

        let size = groups.iter().map(|group| group.bytes.len() + 8).sum::<usize>();
        let mut writer = Writer::from(Vec::with_capacity(size + 8));
        writer.unsigned(VERSION).count(groups.len());
        groups.iter().for_each(|group| _ = writer.block(group.heading()).block(group.items()));
        writer.finish()
    }

    /// Whether it changed anything.
    pub fn restore(&mut self, store: &mut Store, snapshot: &[u8], limits: Limits<'_>) -> Result<bool> {
        let present = self.snapshot(store);
        self.rebase(store, &present, snapshot, limits)
    }

    /// Makes the changes that led from `start` to `now`, all or none. Whether there were any.
    pub fn rebase(
        &mut self,
        store: &mut Store,
        start: &[u8],
        now: &[u8],
        limits: Limits<'_>,
    ) -> Result<bool> {
        let (mut facts, mut statements) = (Facts::default(), Vec::new());
        let (start, now) = (groups(start)?, groups(now)?);
        let (old, new) = (start.iter().copied().map(Ok), now.iter().copied().map(Ok));
        merge(
            old,
            new,
            |group| group.0,
            |heading, old, new| {
                let [old, new] = [old, new].map(|group| group.map_or(&[][..], |group| group.1));
                if old == new {
                    return Ok(());
                }
                if heading.is_empty() {
                    return difference(old, new, |change, item| {
                        statements.push((change, item));
                        Ok(())
                    });
                }
                facts.open(heading)?;
                difference(old, new, |change, item| facts.note(change, item, limits))
            },
        )?;
        let has_changed = !statements.is_empty() && self.statements.change(store, &statements, limits)?;
        Ok(facts.apply(&mut store.engine) | has_changed)
    }
}

/// A group as it is kept until its clauses change.
pub struct SavedGroup {
    bytes: Vec<u8>,
    heading_size: usize,
}

impl SavedGroup {
    fn new<'a>(mut heading: Writer, items: impl Iterator<Item = &'a [u8]>) -> SavedGroup {
        // Most pairs differ in their first bytes, which are compared faster as a number.
        let start =
            |item: &[u8]| (0..8).fold(0, |start, at| start << 8 | u64::from(*item.get(at).unwrap_or(&0)));
        let mut items: SmallVec<[(u64, &[u8]); 16]> = items.map(|item| (start(item), item)).collect();
        items.sort_unstable();
        let heading_size = heading.as_bytes().len();
        items.iter().for_each(|(_, item)| _ = heading.block(item));
        SavedGroup { bytes: heading.finish(), heading_size }
    }

    fn heading(&self) -> &[u8] {
        &self.bytes[..self.heading_size]
    }

    fn items(&self) -> &[u8] {
        &self.bytes[self.heading_size..]
    }
}

fn groups(snapshot: &[u8]) -> Result<Groups<'_>> {
    let (mut reader, mut groups) = (Reader::new(snapshot), Groups::new());
    reader.version(VERSION)?;
    for _ in 0..reader.count()? {
        groups.push((reader.block()?, reader.block()?));
    }
    reader.finish().map(|()| groups)
}

/// Visits the items that only one side has.
fn difference<'a>(
    old: &'a [u8],
    new: &'a [u8],
    mut visit: impl FnMut(Change, &'a [u8]) -> Result<()>,
) -> Result<()> {
    let items = |bytes| {
        let mut reader = Reader::new(bytes);
        std::iter::from_fn(move || (!reader.is_empty()).then(|| reader.block()))
    };
    merge(
        items(old),
        items(new),
        |item| item,
        |item, old, new| match (old, new) {
            (Some(_), Some(_)) => Ok(()),
            (Some(_), None) => visit(Change::Remove, item),
            (None, _) => visit(Change::Add, item),
        },
    )
}

/// Visits each key of two sorted lists, with what either has for it. Lists that damage has put out of
/// order do no harm, since all removals come before all additions.
fn merge<'a, T: Copy>(
    mut olds: impl Iterator<Item = Result<T>>,
    mut news: impl Iterator<Item = Result<T>>,
    key: impl Fn(T) -> &'a [u8],
    mut visit: impl FnMut(&'a [u8], Option<T>, Option<T>) -> Result<()>,
) -> Result<()> {
    let (mut old, mut new) = (olds.next().transpose()?, news.next().transpose()?);
    loop {
        let (order, least) = match (old.map(&key), new.map(&key)) {
            (None, None) => return Ok(()),
            (Some(old), None) => (Ordering::Less, old),
            (None, Some(new)) => (Ordering::Greater, new),
            (Some(old), Some(new)) => {
                let order = old.cmp(new);
                (order, if order.is_le() { old } else { new })
            }
        };
        visit(least, old.filter(|_| order.is_le()), new.filter(|_| order.is_ge()))?;
        if order.is_le() {
            old = olds.next().transpose()?;
        }
        if order.is_ge() {
            new = news.next().transpose()?;
        }
    }
}
