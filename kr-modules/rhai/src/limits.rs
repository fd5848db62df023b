//! How big and how deep things may get. Rhai's own size limits are off, since they walk a value at
//! every operation on it. Here a value is measured when it is made, which costs as much again.

use jazzyk_sdk::{Error, Host, Result, Settings};
use rhai::{Array, Dynamic, FnPtr, ImmutableString, Map};

use crate::run::Cell;
use crate::values::Term;

/// The bytes that an array's item and a map's entry count for, beside what they hold.
pub const ITEM: usize = 16;
pub const ENTRY: usize = 64;
/// What an array or map inside another takes, even when it is empty.
const HEADER: usize = 64;

/// The most stack that one level of an expression takes, in the parser or the evaluator.
const LEVEL: usize = 6 << 10;

#[derive(Clone, Copy)]
pub struct Limits {
    pub calls: usize,
    pub depth: usize,
    pub size: usize,
    pub nesting: usize,
    /// The bytes of stack that a script may take.
    pub stack: usize,
}

impl Limits {
    pub fn new(settings: &Settings<'_>, host: &Host) -> Result<Limits> {
        let positive = |name: &str| {
            let setting = settings.get(name);
            let number = setting.int().and_then(|number| usize::try_from(number).ok());
            let error = || Error::new(format!("`{name}` must be 1 or more")).within(setting.origin);
            number.filter(|&number| number > 0).ok_or_else(error)
        };
        let (depth, nesting) = (positive("max_depth")?, host.max_nesting());
        // The host promises 16 MiB and 16 KiB a level. The rest is for walking the deepest value.
        let stack = nesting.saturating_mul(12 << 10).saturating_add(15 << 20);
        if depth > stack / LEVEL {
            return Err(Error::new(format!("the stack has room for a `max_depth` of {}", stack / LEVEL))
                .with_fix("raise `--max-nesting`, which makes the stack larger")
                .within(settings.get("max_depth").origin));
        }
        Ok(Limits { calls: positive("max_calls")?, depth, size: positive("max_size")?, nesting, stack })
    }

    /// The most stack that a function of so many nodes takes, without the functions that it calls.
    pub fn stack_for(&self, nodes: usize) -> usize {
        nodes.min(self.depth) * LEVEL
    }

    /// The size of `value`, if it is within the limits.
    pub fn measure(&self, value: &Dynamic) -> Result<usize> {
        let mut size = 0;
        self.add(value, self.nesting, &mut size).map(|()| size)
    }

    fn add(&self, value: &Dynamic, room: usize, size: &mut usize) -> Result<()> {
        if is_scalar(value) {
            return Ok(());
        }
        let is_inner_container = room < self.nesting && (value.is_array() || value.is_map());
        *size += own_size(value) + if is_inner_container { HEADER } else { 0 };
        self.allow(*size)?;
        let inner = || room.checked_sub(1).ok_or_else(|| self.too_deep());
        if let Some(items) = value.read_lock::<Array>() {
            let room = inner()?;
            items.iter().try_for_each(|item| self.add(item, room, size))
        } else if let Some(map) = value.read_lock::<Map>() {
            let room = inner()?;
            map.iter().try_for_each(|(key, item)| {
                *size += key.len();
                self.add(item, room, size)
            })
        } else if let Some(pointer) = value.read_lock::<FnPtr>() {
            pointer.iter_curry().try_for_each(|item| self.add(item, inner()?, size))
        } else {
            let term = value.read_lock::<Term>().map(|term| term.depth());
            let depth = term.or_else(|| value.read_lock::<Cell>().map(|cell| cell.depth()));
            if depth.is_some_and(|depth| depth > room) { Err(self.too_deep()) } else { Ok(()) }
        }
    }

    pub fn allow(&self, size: usize) -> Result<()> {
        if size <= self.size {
            return Ok(());
        }
        Err(Error::new(format!("a value takes more than the limit of {} bytes", self.size))
            .with_fix("if it is meant to be so large, raise the module's setting `max_size`"))
    }

    /// Whether so many bytes were added in place that it is time to measure every variable.
    #[inline]
    pub fn is_due(&self, growth: usize) -> bool {
        growth > self.size / 4
    }

    pub fn too_deep(&self) -> Error {
        Error::new(format!("a value nests deeper than the limit of {} levels", self.nesting))
            .with_fix("if it is meant to be so deep, raise `--max-nesting`")
    }
}

/// Whether it is an array or a map that may cost more to copy than to refer to.
pub fn is_large(value: &Dynamic) -> bool {
    const FEW: usize = 8;
    let is_nested = |item: &Dynamic| item.is_array() || item.is_map() || item.is_blob();
    if let Some(items) = value.read_lock::<Array>() {
        items.len() > FEW || items.iter().any(is_nested)
    } else {
        value.read_lock::<Map>().is_some_and(|map| map.len() > FEW || map.values().any(is_nested))
    }
}

#[inline]
pub fn is_scalar(value: &Dynamic) -> bool {
    value.is_int() || value.is_bool() || value.is_float() || value.is_unit()
}

/// The size of `value` without what its items hold. It takes constant time.
pub fn own_size(value: &Dynamic) -> usize {
    if let Some(items) = value.read_lock::<Array>() {
        items.len() * ITEM
    } else if let Some(text) = value.read_lock::<ImmutableString>() {
        text.len()
    } else if let Some(map) = value.read_lock::<Map>() {
        map.len() * ENTRY
    } else if let Ok(bytes) = value.as_blob_ref() {
        bytes.len()
    } else if let Some(pointer) = value.read_lock::<FnPtr>() {
        pointer.curry().len() * ITEM
    } else {
        value.read_lock::<Term>().map_or(0, |term| term.size())
    }
}
