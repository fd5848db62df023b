//! Where variables are kept. A cell holds one that more than one piece of script can reach: one that
//! a closure captured, or that backtracking must restore.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rhai::{Dynamic, FnPtr};

#[derive(Clone)]
pub struct Cell(Arc<Inner>);

struct Inner {
    content: Mutex<Content>,
    /// Outside the lock, since a value that is measured under it may be a closure that captured this cell.
    depth: usize,
}

pub struct Content {
    pub held: Held,
    pub kind: Kind,
    /// When it was made or last saved for backtracking. The state's cells have epoch 0.
    pub epoch: u64,
    depth: usize,
}

#[derive(Clone)]
pub enum Held {
    Unset,
    /// An access has moved the value out, and will put it back.
    Lent,
    Value(Dynamic),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Variable,
    Constant,
    /// A bound Jazzyk variable.
    Input,
    /// A Jazzyk variable that the query binds.
    Output,
}

/// A top-level variable. It needs a cell, and so a lock, only while a closure has captured it.
#[repr(u8)]
pub enum Slot {
    /// The commonest value, kept where compiled code reaches it quickest.
    Int(Kind, i64),
    Own(Content),
    Shared(Cell),
}

impl Content {
    #[inline]
    fn of_int(kind: Kind, number: i64) -> Content {
        Content { held: Held::Value(Dynamic::from_int(number)), kind, epoch: 0, depth: 0 }
    }

    pub fn new(held: Held, kind: Kind, epoch: u64) -> Content {
        let pointer = if let Held::Value(value) = &held { value.read_lock::<FnPtr>() } else { None };
        let depth = pointer.and_then(|pointer| {
            pointer.iter_curry().filter_map(|item| Some(item.read_lock::<Cell>()?.depth() + 1)).max()
        });
        Content { held, kind, epoch, depth: depth.unwrap_or(0) }
    }
}

impl Default for Slot {
    fn default() -> Slot {
        Slot::Own(Content::new(Held::Unset, Kind::Variable, 0))
    }
}

impl Slot {
    pub fn new(value: Dynamic, kind: Kind) -> Slot {
        let mut slot = Slot::Own(Content::new(Held::Value(value), kind, 0));
        slot.pack();
        slot
    }

    #[inline]
    fn pack(&mut self) {
        if let Slot::Own(Content { held: Held::Value(value), kind, .. }) = self
            && value.is_int()
            && let (Ok(number), 0) = (value.as_int(), value.tag())
        {
            *self = Slot::Int(*kind, number);
        }
    }

    #[inline(always)]
    pub fn own_value(&self) -> Option<&Dynamic> {
        if let Slot::Own(Content { held: Held::Value(value), .. }) = self { Some(value) } else { None }
    }

    /// Runs `action` on its value, unless that is missing, a constant or in a cell.
    #[inline]
    pub fn change_own<T>(&mut self, action: impl FnOnce(&mut Dynamic) -> Option<T>) -> Option<T> {
        if let Slot::Shared(_) = self {
            return None;
        }
        self.change(|content| match content {
            Content { held: Held::Value(value), kind: Kind::Variable, .. } => action(value),
            _ => None,
        })
    }

    #[inline]
    pub fn look<T>(&self, action: impl FnOnce(&Content) -> T) -> T {
        match self {
            Slot::Int(kind, number) => action(&Content::of_int(*kind, *number)),
            Slot::Own(content) => action(content),
            Slot::Shared(cell) => action(&cell.lock()),
        }
    }

    #[inline]
    pub fn change<T>(&mut self, action: impl FnOnce(&mut Content) -> T) -> T {
        let result = match self {
            Slot::Int(kind, number) => {
                let mut content = Content::of_int(*kind, *number);
                let result = action(&mut content);
                *self = Slot::Own(content);
                result
            }
            Slot::Own(content) => action(content),
            Slot::Shared(cell) => action(&mut cell.lock()),
        };
        self.pack();
        result
    }

    pub fn share(&mut self) -> Cell {
        let cell = match std::mem::take(self) {
            Slot::Int(kind, number) => Cell::of(Content::of_int(kind, number)),
            Slot::Own(content) => Cell::of(content),
            Slot::Shared(cell) => cell,
        };
        *self = Slot::Shared(cell.clone());
        cell
    }

    /// Does away with the cell if no closure holds it any more.
    pub fn reclaim(&mut self) {
        *self = match std::mem::take(self) {
            Slot::Shared(Cell(cell)) => match Arc::try_unwrap(cell) {
                Ok(inner) => Slot::Own(inner.content.into_inner().unwrap_or_else(PoisonError::into_inner)),
                Err(cell) => Slot::Shared(Cell(cell)),
            },
            own => own,
        };
        self.pack();
    }
}

impl Cell {
    pub fn new(held: Held, kind: Kind, epoch: u64) -> Cell {
        Cell::of(Content::new(held, kind, epoch))
    }

    fn of(content: Content) -> Cell {
        Cell(Arc::new(Inner { depth: content.depth, content: Mutex::new(content) }))
    }

    /// `None` if it has no value, or if the caller is looking at it already.
    pub fn peek<T>(&self, then: impl FnOnce(&Dynamic) -> Option<T>) -> Option<T> {
        if let Held::Value(value) = &self.0.content.try_lock().ok()?.held { then(value) } else { None }
    }

    /// The cell that a scope's entry holds in place of its value, if any.
    pub fn behind(entry: &Dynamic) -> Option<Cell> {
        entry.is_variant().then(|| entry.read_lock::<Cell>().map(|cell| cell.clone()))?
    }

    /// Never held while script runs, so never contended.
    pub fn lock(&self) -> MutexGuard<'_, Content> {
        self.0.content.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is(&self, other: &Cell) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Tells it from every other cell that lives.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// How long a chain of closures, each capturing the next, it held when it was made.
    pub fn depth(&self) -> usize {
        self.0.depth
    }
}

thread_local! {
    /// While a cell is being dropped, the values of other cells that died with it.
    static DOOMED: RefCell<Option<Vec<Dynamic>>> = const { RefCell::new(None) };
}

/// Closures can link cells into a chain of any length, so dropping one must not recurse.
impl Drop for Content {
    fn drop(&mut self) {
        let Held::Value(value) = &mut self.held else { return };
        if !(value.is_array() || value.is_map() || value.is_fnptr()) {
            return;
        }
        let _ = DOOMED.try_with(|doomed| {
            if let Some(queue) = doomed.borrow_mut().as_mut() {
                return queue.push(value.take());
            }
            doomed.replace(Some(Vec::new()));
            drop(value.take());
            let next = || doomed.borrow_mut().as_mut()?.pop();
            while let Some(value) = next() {
                drop(value);
            }
            doomed.replace(None);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_chain_of_cells_is_freed_to_its_end() {
        let link = |next: Cell| Cell::new(Held::Value(vec![Dynamic::from(next)].into()), Kind::Variable, 0);
        let last = Cell::new(Held::Unset, Kind::Variable, 0);
        drop((0..200_000).fold(last.clone(), |next, _| link(next)));
        assert_eq!(Arc::strong_count(&last.0), 1);
    }
}
