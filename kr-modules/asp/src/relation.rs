//! The rows of one predicate, with indexes made on demand and then kept up to date.

use hashbrown::HashTable;

use crate::symbol::{Symbol, hash_all, mix};
use crate::term::Term;

/// A relation's number in the engine.
pub type RelationId = u32;
/// A row keeps its number until it is removed.
pub type RowId = u32;
pub const NO_ROW: RowId = RowId::MAX;

/// The row held when the last propagation ended.
pub const OLD: u8 = 1;
/// It holds now. Between propagations this is the same as [`OLD`].
pub const NEW: u8 = 2;
/// It was added as a fact.
pub const FACT: u8 = 4;
/// It was a fact when the last propagation ended.
pub const OLD_FACT: u8 = 8;
/// It is listed for the next propagation.
pub const TOUCHED: u8 = 16;
/// It has lost a derivation, and those that are left may rest on itself.
pub const DOUBTED: u8 = 32;

#[derive(Clone, Copy, Default)]
pub struct Row {
    /// How many instances of rules derive it. Being a fact counts as one.
    pub derivations: u64,
    /// In recursion, a row that holds has a derivation from rows of lower rank.
    pub rank: u64,
    hash: u32,
    /// Its place among the live rows.
    place: u32,
    pub flags: u8,
}

impl Row {
    #[inline]
    pub fn is(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    #[inline]
    pub fn set(&mut self, flag: u8, on: bool) {
        self.flags = if on { self.flags | flag } else { self.flags & !flag };
    }

    #[inline]
    pub fn has_changed(&self) -> bool {
        self.is(OLD) != self.is(NEW)
    }
}

/// The values of a row, wherever they lie. They are copied only into a new row.
pub trait Cells<'a>: IntoIterator<Item = &'a Symbol> + Clone {}

impl<'a, T: IntoIterator<Item = &'a Symbol> + Clone> Cells<'a> for T {}

/// A column, and then which argument to take at each level below it.
pub type Path = Box<[usize]>;

/// The parts of a pattern whose values are known before it is matched.
#[derive(Clone, Debug, Default)]
pub struct Key {
    pub paths: Vec<Path>,
    pub terms: Vec<Term>,
}

impl Key {
    pub fn new(arguments: &[Term], is_known: &impl Fn(&Term) -> bool) -> Key {
        let mut key = Key::default();
        key.collect(arguments, &mut Vec::new(), is_known);
        key
    }

    /// The paths to the values that are written in a pattern, and the hash of those values.
    pub fn of_values(arguments: &[Term]) -> (Vec<Path>, u64) {
        let key = Key::new(arguments, &|term| term.as_value().is_some());
        (key.paths, hash_all(key.terms.iter().filter_map(Term::as_value)))
    }

    fn collect(&mut self, arguments: &[Term], path: &mut Vec<usize>, is_known: &impl Fn(&Term) -> bool) {
        for (index, argument) in arguments.iter().enumerate() {
            path.push(index);
            if is_known(argument) {
                self.paths.push(path.as_slice().into());
                self.terms.push(argument.clone());
            } else if let Term::Function(function) = argument {
                self.collect(&function.arguments, path, is_known);
            }
            path.pop();
        }
    }
}

/// The hash of the parts of a row that `paths` lead to, if it has them all.
#[inline]
pub fn hash_at(paths: &[Path], cells: &[Symbol]) -> Option<u64> {
    let mut hash = 0;
    for path in paths {
        let mut part = &cells[path[0]];
        for &index in &path[1..] {
            part = part.arguments().get(index)?;
        }
        hash = mix(hash, part);
    }
    Some(hash)
}

/// Chains the rows that have the same hash at `paths`.
struct Index {
    paths: Vec<Path>,
    firsts: HashTable<(u64, RowId)>,
    /// By row: the one before it and the one after it.
    links: Vec<[RowId; 2]>,
}

impl Index {
    fn insert(&mut self, row: RowId, cells: &[Symbol]) {
        let Some(hash) = hash_at(&self.paths, cells) else { return };
        if self.links.len() <= row as usize {
            self.links.resize(row as usize + 1, [NO_ROW; 2]);
        }
        let entry = self.firsts.entry(hash, |first| first.0 == hash, |first| first.0);
        let next = std::mem::replace(&mut entry.or_insert((hash, NO_ROW)).into_mut().1, row);
        self.links[row as usize] = [NO_ROW, next];
        if next != NO_ROW {
            self.links[next as usize][0] = row;
        }
    }

    fn remove(&mut self, row: RowId, cells: &[Symbol]) {
        let Some(hash) = hash_at(&self.paths, cells) else { return };
        let [before, next] = self.links[row as usize];
        if next != NO_ROW {
            self.links[next as usize][0] = before;
        }
        if before != NO_ROW {
            self.links[before as usize][1] = next;
        } else if let Ok(mut first) = self.firsts.find_entry(hash, |first| first.0 == hash) {
            if next == NO_ROW { _ = first.remove() } else { first.get_mut().1 = next }
        }
    }
}

/// A place among the rows that may have a key. Rows may be inserted while it is in use.
#[derive(Clone, Copy)]
pub enum Candidates {
    /// So many of the live rows are left.
    All(u32),
    Chain {
        index: u32,
        next: RowId,
    },
}

#[derive(Default)]
pub struct Relation {
    arity: usize,
    cells: Vec<Symbol>,
    rows: Vec<Row>,
    live: Vec<RowId>,
    free: Vec<RowId>,
    table: HashTable<RowId>,
    indexes: Vec<Index>,
}

/// The table takes its tags from the high bits.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_0000_0001)
}

impl Relation {
    /// Up to this many rows are searched faster without an index.
    pub const FEW: usize = 8;

    pub fn new(arity: usize) -> Relation {
        Relation { arity, ..Relation::default() }
    }

    pub fn arity(&self) -> usize {
        self.arity
    }

    /// All rows, whether they hold or not.
    pub fn live(&self) -> &[RowId] {
        &self.live
    }

    /// The rows that have this flag.
    pub fn with(&self, flag: u8) -> impl Iterator<Item = RowId> {
        self.live.iter().copied().filter(move |&row| self.row(row).is(flag))
    }

    #[inline]
    pub fn cells(&self, row: RowId) -> &[Symbol] {
        &self.cells[row as usize * self.arity..][..self.arity]
    }

    #[inline]
    pub fn row(&self, row: RowId) -> &Row {
        &self.rows[row as usize]
    }

    #[inline]
    pub fn row_mut(&mut self, row: RowId) -> &mut Row {
        &mut self.rows[row as usize]
    }

    #[inline(always)]
    pub fn find<'a>(&self, cells: impl Cells<'a>) -> Option<RowId> {
        if self.live.is_empty() { None } else { self.find_hashed(hash_all(cells.clone()) as u32, cells) }
    }

    #[inline(always)]
    fn find_hashed<'a>(&self, hash: u32, cells: impl Cells<'a>) -> Option<RowId> {
        'rows: for &row in self.table.iter_hash(widen(hash)) {
            for (cell, value) in self.cells(row).iter().zip(cells.clone()) {
                if cell != value {
                    continue 'rows;
                }
            }
            return Some(row);
        }
        None
    }

    pub fn holds(&self, cells: &[Symbol]) -> bool {
        self.find(cells).is_some_and(|row| self.row(row).is(NEW))
    }

    /// The row with these cells, and whether it is new. A new row does not hold yet.
    #[inline]
    pub fn insert<'a>(&mut self, cells: impl Cells<'a>) -> (RowId, bool) {
        let hash = hash_all(cells.clone()) as u32;
        if let Some(row) = self.find_hashed(hash, cells.clone()) {
            return (row, false);
        }
        let new = Row { hash, place: self.live.len() as u32, ..Row::default() };
        let row = if let Some(row) = self.free.pop() {
            let old = self.cells[row as usize * self.arity..].iter_mut();
            old.zip(cells).for_each(|(cell, value)| cell.assign(value));
            // The list of touched rows may still name the one that had this number.
            self.rows[row as usize] = Row { flags: self.row(row).flags, ..new };
            row
        } else {
            self.cells.extend(cells.into_iter().cloned());
            self.rows.push(new);
            self.rows.len() as RowId - 1
        };
        self.live.push(row);
        self.table.insert_unique(widen(hash), row, |&row| widen(self.rows[row as usize].hash));
        let cells = &self.cells[row as usize * self.arity..];
        self.indexes.iter_mut().for_each(|index| index.insert(row, cells));
        (row, true)
    }

    #[inline]
    pub fn is_live(&self, row: RowId) -> bool {
        self.row(row).place != NO_ROW
    }

    pub fn remove(&mut self, row: RowId) {
        let Row { hash, place, flags, .. } = *self.row(row);
        if let Ok(entry) = self.table.find_entry(widen(hash), |&other| other == row) {
            entry.remove();
        }
        let cells = &mut self.cells[row as usize * self.arity..][..self.arity];
        self.indexes.iter_mut().for_each(|index| index.remove(row, cells));
        // An identifier is small, and often the next row's too.
        cells.iter_mut().filter(|cell| !cell.is_small()).for_each(|cell| *cell = Symbol::Infimum);
        self.live.swap_remove(place as usize);
        if let Some(&moved) = self.live.get(place as usize) {
            self.rows[moved as usize].place = place;
        }
        self.rows[row as usize] = Row { place: NO_ROW, flags: flags & TOUCHED, ..Row::default() };
        self.free.push(row);
    }

    /// The number of an index on these paths, unless a scan does as well.
    pub fn index(&mut self, paths: &[Path]) -> Option<u32> {
        if let Some(known) = self.indexes.iter().position(|index| index.paths == paths) {
            return Some(known as u32);
        }
        if paths.is_empty() || self.live.len() <= Relation::FEW {
            return None;
        }
        let mut index = Index { paths: paths.to_vec(), firsts: HashTable::new(), links: Vec::new() };
        self.live.iter().for_each(|&row| index.insert(row, self.cells(row)));
        self.indexes.push(index);
        Some(self.indexes.len() as u32 - 1)
    }

    /// The rows whose parts at the index's paths have this hash; with no index, all rows.
    #[inline]
    pub fn candidates(&self, index: Option<u32>, hash: u64) -> Candidates {
        let Some(index) = index else { return Candidates::All(self.live.len() as u32) };
        let first = self.indexes[index as usize].firsts.find(hash, |first| first.0 == hash);
        Candidates::Chain { index, next: first.map_or(NO_ROW, |first| first.1) }
    }

    #[inline]
    pub fn next(&self, candidates: &mut Candidates) -> Option<RowId> {
        match candidates {
            Candidates::All(left) => {
                *left = left.checked_sub(1)?;
                Some(self.live[*left as usize])
            }
            Candidates::Chain { next: NO_ROW, .. } => None,
            Candidates::Chain { index, next } => {
                Some(std::mem::replace(next, self.indexes[*index as usize].links[*next as usize][1]))
            }
        }
    }
}
