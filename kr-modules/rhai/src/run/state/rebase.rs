//! Merges three images: the old program's first state, its latest, and the new program's first.

use std::collections::{BTreeMap, HashMap, HashSet};

use jazzyk_sdk::bytes::{Writer, damaged};
use jazzyk_sdk::{Error, Result};
use rhai::{Dynamic, FnPtr, Map};

use super::image::{Capture, Closure, Image, Saved};
use crate::compile::{Catalogue, Declaration, Key};
use crate::run::{Instance, Kind};
use crate::values::identical;

impl Instance {
    pub fn rebase(&mut self, start: &[u8], now: &[u8]) -> Result<()> {
        let (fresh, room) = (self.snapshot()?, self.room());
        // The cells of all three are numbered in one row.
        let mut cells = Vec::new();
        let mut read = |snapshot| {
            let mut image = Image::read(snapshot, room, cells.len())?;
            cells.append(&mut image.cells);
            if image.variables.is_sorted_by(|a, b| a.0 < b.0) { Ok(image) } else { Err(damaged()) }
        };
        let images = Images { start: read(start)?, now: read(now)?, fresh: read(&fresh)? };
        let functions = self.module.with(|module| images.functions(&module.catalogue))?;

        // Closures that share a cell must all come from the same image.
        let mut merger = Merger { cells: &cells, kept: HashSet::new() };
        let variables = loop {
            let merged = self.variables.iter().filter_map(|variable| merger.variable(variable, &images));
            let (merged, before): (Vec<_>, _) = (merged.collect(), merger.kept.len());
            merger.keep_cells_of(merged.iter().map(|variable| &variable.1.value).collect());
            if merger.kept.len() == before {
                break merged;
            }
        };
        self.install(Image { functions: &functions, variables, cells, has_closures: true })
    }
}

struct Images<'a> {
    start: Image<'a>,
    now: Image<'a>,
    fresh: Image<'a>,
}

impl<'a> Images<'a> {
    /// The new program's first functions, and its version of each that an update has defined since.
    fn functions(&self, catalogue: &Catalogue) -> Result<Vec<u8>> {
        let start: HashMap<_, _> = self.start.named_functions()?.into_iter().collect();
        let mut merged: BTreeMap<_, _> = self.fresh.named_functions()?.into_iter().collect();
        for (signature, key) in self.now.named_functions()? {
            if start.get(signature).is_some_and(|first| first.code == key.code) {
                continue;
            }
            let first = merged.get(signature).copied();
            let key =
                if catalogue.find(key).is_some() { Some(key) } else { edited(signature, first, catalogue)? };
            merged.extend(key.map(|key| (signature, key)));
        }
        let mut writer = Writer::default();
        for (signature, key) in merged {
            writer.text(signature).unsigned(key.code).unsigned(key.place);
        }
        Ok(writer.finish())
    }

    fn name(&self, name: &[u8]) -> Option<&'a [u8]> {
        [&self.now, &self.fresh].into_iter().find_map(|image| {
            let index = image.variables.binary_search_by_key(&name, |variable| variable.0).ok()?;
            Some(image.variables[index].0)
        })
    }
}

/// What has become of a function that an update defined, and whose text is gone.
fn edited(signature: &str, first: Option<Key>, catalogue: &Catalogue) -> Result<Option<Key>> {
    let keys = catalogue.functions().filter(|function| function.signature == signature);
    let mut keys =
        keys.map(|function| function.key).filter(|key| first.is_none_or(|first| first.code != key.code));
    let Some(key) = keys.next() else { return Ok(None) };
    if keys.all(|other| other.code == key.code) {
        return Ok(Some(key));
    }
    let name = signature.split('/').next().unwrap_or_default();
    Err(Error::new(format!(
        "the function `{name}` that is in force was edited, and several updates define one"
    ))
    .with_fix("edit it while another of them is in force, or start afresh"))
}

struct Merger<'a> {
    cells: &'a [Saved],
    /// The cells that the merged state reaches.
    kept: HashSet<usize>,
}

impl Merger<'_> {
    fn variable<'a>(&self, declaration: &Declaration, images: &Images<'a>) -> Option<(&'a [u8], Saved)> {
        let name = images.name(declaration.name.as_bytes())?;
        let [start, now, fresh] =
            [&images.start, &images.now, &images.fresh].map(|image| image.variable(name));
        let is_as_at_start = |saved: &Saved, unless_kept| {
            start.is_some_and(|start| {
                start.kind == saved.kind && self.same(&start.value, &saved.value, unless_kept)
            })
        };
        let is_new_constant =
            fresh.is_some_and(|fresh| fresh.kind == Kind::Constant && !is_as_at_start(fresh, false));
        let changed = now.filter(|now| !is_new_constant && !is_as_at_start(now, true));
        let Some(now) = changed else { return Some((name, fresh?.clone())) };
        let kind = match declaration {
            Declaration { is_always_constant: true, .. } if now.kind != Kind::Constant => {
                return Some((name, fresh?.clone()));
            }
            Declaration { is_ever_constant: false, .. } => Kind::Variable,
            _ => now.kind,
        };
        let [start, fresh] = [start, fresh].map(|saved| saved.map(|saved| &saved.value));
        Some((name, Saved { kind, value: self.value(start, Some(&now.value), fresh)? }))
    }

    /// A map is merged field by field. `None` is a field that is not there.
    fn value(
        &self,
        start: Option<&Dynamic>,
        now: Option<&Dynamic>,
        fresh: Option<&Dynamic>,
    ) -> Option<Dynamic> {
        let (old, new) = match (start, now) {
            (None, None) => return fresh.cloned(),
            (Some(start), Some(now)) if self.same(start, now, true) => return fresh.cloned(),
            (Some(start), Some(now)) => (start, now),
            _ => return now.cloned(),
        };
        let [Some(start), Some(now), Some(fresh)] =
            [Some(old), Some(new), fresh].map(|map| map?.read_lock::<Map>())
        else {
            return Some(new.clone());
        };
        let field = |key: &rhai::Identifier| {
            Some((key.clone(), self.value(start.get(key), now.get(key), fresh.get(key))?))
        };
        let keys = now.keys().chain(fresh.keys().filter(|key| !now.contains_key(*key)));
        let mut merged = Dynamic::from_map(keys.filter_map(field).collect());
        merged.set_tag(new.tag());
        Some(merged)
    }

    /// Whether the values, and the cells that they reach, are alike. With `unless_kept`, `b` counts as
    /// changed if it shares a cell with the merged state.
    fn same(&self, a: &Dynamic, b: &Dynamic, unless_kept: bool) -> bool {
        let (mut pending, mut seen) = (Vec::new(), HashSet::new());
        let mut is_same = alike(a, b, &mut pending);
        while is_same && let Some((a, b)) = pending.pop() {
            is_same = !(unless_kept && self.kept.contains(&b))
                && (!seen.insert((a, b)) || alike(&self.cells[a].value, &self.cells[b].value, &mut pending));
        }
        is_same
    }

    fn keep_cells_of(&mut self, values: Vec<&Dynamic>) {
        let mut pending = Vec::new();
        values.into_iter().for_each(|value| _ = alike(value, value, &mut pending));
        while let Some((cell, _)) = pending.pop() {
            if self.kept.insert(cell) {
                alike(&self.cells[cell].value, &self.cells[cell].value, &mut pending);
            }
        }
    }
}

/// Whether the values are the same, given that the pairs that it adds to `cells` are.
fn alike(a: &Dynamic, b: &Dynamic, cells: &mut Vec<(usize, usize)>) -> bool {
    let mut all =
        |a: &[Dynamic], b: &[Dynamic]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b, cells));
    if a.tag() != b.tag() {
        false
    } else if let (Ok(a), Ok(b)) = (a.as_array_ref(), b.as_array_ref()) {
        all(&a, &b)
    } else if let (Some(a), Some(b)) = (a.read_lock::<FnPtr>(), b.read_lock::<FnPtr>()) {
        a.fn_name() == b.fn_name() && all(a.curry(), b.curry())
    } else if let (Some(a), Some(b)) = (a.read_lock::<Closure>(), b.read_lock::<Closure>()) {
        a.key.code == b.key.code && all(&a.curry, &b.curry)
    } else if let (Ok(a), Ok(b)) = (a.as_map_ref(), b.as_map_ref()) {
        a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.0 == b.0 && alike(a.1, b.1, cells))
    } else if let (Some(a), Some(b)) = (a.read_lock::<Capture>(), b.read_lock::<Capture>()) {
        match (&*a, &*b) {
            (Capture::Variable(a), Capture::Variable(b)) => a == b,
            (Capture::Cell(a), Capture::Cell(b)) => {
                cells.push((*a, *b));
                true
            }
            _ => false,
        }
    } else {
        identical(a, b)
    }
}
