//! Makes an image the state. All that can fail comes before the first change that a script could see.

use jazzyk_sdk::bytes::damaged;
use jazzyk_sdk::{Error, Result};
use rhai::{Dynamic, FnPtr};
use smallvec::SmallVec;

use super::image::{Capture, Closure, Image, Saved};
use crate::compile::Known;
use crate::run::functions::Functions;
use crate::run::{Cell, Held, Instance, Kind, Slot};
use crate::values::identical;

const EDITED: &str = "use the program that saved the state";

impl Instance {
    #[inline]
    pub(super) fn install(&mut self, mut image: Image<'_>) -> Result<()> {
        // For each of `self.variables`, whether the image has it.
        let mut present = SmallVec::<[bool; 64]>::new();
        let mut names = image.variables.iter().map(|variable| variable.0).peekable();
        for variable in self.variables.iter() {
            present.push(names.next_if(|name| is_same_name(name, variable.name.as_bytes())).is_some());
        }
        if let Some(name) = names.next() {
            return Err(self.undeclared(name));
        }
        let listing = self.functions.as_deref_mut().map_or(&[][..], Functions::listing);
        let is_listed =
            listing.len() == image.functions.len() && (listing.is_empty() || listing == image.functions);
        let named = if is_listed { None } else { Some(self.find_named(&image)?) };
        if image.has_closures {
            Linker::link(self, &mut image)?;
        }

        let machine = self.machine.as_deref_mut().expect("no call is under way");
        if let Some(named) = named {
            let functions = self.functions.get_or_insert_with(|| Functions::new().into());
            functions.replace_named(&named, machine, &self.module);
        }
        let (mut saved, mut has_cells) = (image.variables.into_iter(), false);
        for (variable, &is_present) in self.variables.iter().zip(&present) {
            let slot = &mut machine.slots[variable.number as usize];
            let new = if is_present { saved.next().map(|variable| variable.1) } else { None };
            // Sieves are fitted to the constants, and need not look again while those stay as they are.
            if variable.is_always_constant && !holds(slot, new.as_ref()) {
                machine.constants_version += 1;
            }
            has_cells |= matches!(slot, Slot::Shared(_));
            fill(slot, new);
        }
        if has_cells {
            machine.slots.iter_mut().for_each(Slot::reclaim);
        }
        Ok(())
    }

    fn find_named(&self, image: &Image<'_>) -> Result<Vec<Known>> {
        let find = |(signature, key): (&str, _)| {
            let known = self.module.with(|module| module.catalogue.find(key));
            known.filter(|known| known.function().signature == signature).ok_or_else(|| {
                let name = signature.split('/').next().unwrap_or_default().escape_debug();
                Error::new(format!("the saved state has a function `{name}` whose text this program lacks"))
                    .with_fix(EDITED)
            })
        };
        image.named_functions()?.into_iter().map(find).collect()
    }

    #[cold]
    fn undeclared(&self, name: &[u8]) -> Error {
        match str::from_utf8(name) {
            Ok(name) if self.declared(name.as_bytes()).is_none() => {
                let name = name.escape_debug();
                Error::new(format!(
                    "the saved state has a variable `{name}` that this program does not declare"
                ))
                .with_fix(EDITED)
            }
            _ => damaged(),
        }
    }
}

/// Names are too short for a call of `memcmp` to pay.
#[inline(always)]
pub fn is_same_name(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b)
}

pub fn holds(slot: &Slot, saved: Option<&Saved>) -> bool {
    slot.look(|content| match (&content.held, saved) {
        (Held::Value(value), Some(saved)) => identical(value, &saved.value),
        (held, saved) => matches!(held, Held::Unset) && saved.is_none(),
    })
}

/// A slot that has a cell keeps it, since the image's closures may have been linked to it.
#[inline(always)]
pub fn fill(slot: &mut Slot, saved: Option<Saved>) {
    let (held, kind) = match (&mut *slot, saved) {
        (Slot::Int(kind, number), Some(saved)) if saved.value.is_int() && saved.value.tag() == 0 => {
            return (*kind, *number) = (saved.kind, saved.value.as_int().unwrap_or_default());
        }
        (_, Some(saved)) => (Held::Value(saved.value), saved.kind),
        (_, None) => (Held::Unset, Kind::Variable),
    };
    slot.change(|content| (content.held, content.kind) = (held, kind));
}

/// Turns an image's stand-ins into closures and cells of an instance.
struct Linker<'a> {
    instance: &'a mut Instance,
    /// The top-level variable that leads to the value at hand.
    variable: &'a [u8],
    cells: Vec<Option<Cell>>,
    /// The cells that have been made, and await their values.
    pending: Vec<(usize, Cell)>,
}

impl<'a> Linker<'a> {
    fn link<'b: 'a>(instance: &'a mut Instance, image: &mut Image<'b>) -> Result<()> {
        let cells = vec![None; image.cells.len()];
        let mut linker = Linker { instance, variable: &[], cells, pending: Vec::new() };
        for (name, saved) in &mut image.variables {
            linker.variable = *name;
            linker.value(&mut saved.value)?;
            while let Some((number, cell)) = linker.pending.pop() {
                let saved = &mut image.cells[number];
                linker.value(&mut saved.value)?;
                let mut content = cell.lock();
                (content.held, content.kind) = (Held::Value(saved.value.take()), saved.kind);
            }
        }
        Ok(())
    }

    fn value(&mut self, value: &mut Dynamic) -> Result<()> {
        if let Ok(mut items) = value.as_array_mut() {
            return items.iter_mut().try_for_each(|item| self.value(item));
        }
        if let Ok(mut map) = value.as_map_mut() {
            return map.values_mut().try_for_each(|item| self.value(item));
        }
        if let Some(mut pointer) = value.write_lock::<FnPtr>() {
            return pointer.iter_curry_mut().try_for_each(|item| self.value(item));
        }
        let own_tag = value.tag();
        if value.is::<Closure>() {
            *value = self.closure(value.take().cast())?.into();
        } else if value.is::<Capture>() {
            *value = Dynamic::from(self.cell(value.take().cast())?);
        }
        value.set_tag(own_tag);
        Ok(())
    }

    fn closure(&mut self, Closure { key, mut curry }: Closure) -> Result<FnPtr> {
        let Instance { machine, functions, module, .. } = &mut *self.instance;
        let Some(known) = module.with(|module| module.catalogue.find(key)) else {
            let name = String::from_utf8_lossy(self.variable);
            return Err(Error::new(format!(
                "the variable `{name}` holds a closure whose text this program lacks"
            ))
            .with_fix(
                "put that closure back as it was, or start afresh; a named function can be edited freely",
            ));
        };
        let (function, captured) =
            (known.function(), curry.iter().filter(|item| item.is::<Capture>()).count());
        if !crate::compile::is_closure(&function.signature)
            || captured != function.captures
            || !curry[..captured].iter().all(Dynamic::is::<Capture>)
        {
            return Err(damaged());
        }
        let machine = machine.as_deref_mut().expect("no call is under way");
        functions.get_or_insert_with(|| Functions::new().into()).bring(&known, machine, module);
        curry.iter_mut().try_for_each(|item| self.value(item))?;
        let mut pointer = FnPtr::new(function.definition.name.clone()).expect("the name is an identifier");
        pointer.set_curry(curry);
        Ok(pointer)
    }

    fn cell(&mut self, capture: Capture) -> Result<Cell> {
        match capture {
            Capture::Variable(name) => {
                let name = name.as_bytes();
                let number =
                    self.instance.declared(name).ok_or_else(|| self.instance.undeclared(name))?.number;
                Ok(self.instance.machine().slots[number as usize].share())
            }
            Capture::Cell(number) => {
                let cell = self.cells[number].get_or_insert_with(|| {
                    let cell = Cell::new(Held::Unset, Kind::Variable, 0);
                    self.pending.push((number, cell.clone()));
                    cell
                });
                Ok(cell.clone())
            }
        }
    }
}
