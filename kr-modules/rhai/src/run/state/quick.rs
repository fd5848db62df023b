//! Restores a state that is close to the present one, as a model checker does for every transition.

use jazzyk_sdk::bytes::Reader;
use smallvec::SmallVec;

use super::image::Loader;
use super::install::{fill, holds, is_same_name};
use super::{KINDS, VERSION, tag};
use crate::run::cell::Content;
use crate::run::functions::Functions;
use crate::run::{Held, Instance, Kind, Slot};

impl Instance {
    /// For a snapshot without closures, that has the functions and variables that the state has. Anything
    /// else gives `None`, with nothing changed.
    #[inline]
    pub(super) fn restore_quickly(&mut self, snapshot: &[u8]) -> Option<()> {
        let (room, mut loader) = (self.room(), Loader::new(snapshot, 0));
        let listing = self.functions.as_deref_mut().map_or(&[][..], Functions::listing);
        if u64::from(loader.reader.byte().ok()?) != VERSION {
            return None;
        }
        let functions = loader.reader.block().ok()?;
        if functions.len() != listing.len() || !listing.is_empty() && functions != listing {
            return None;
        }
        let machine = self.machine.as_deref_mut()?;
        let mut changes = SmallVec::<[_; 8]>::new();
        for variable in self.variables.iter() {
            let slot = &machine.slots[variable.number as usize];
            let kind = match slot {
                Slot::Int(kind, _) | Slot::Own(Content { held: Held::Value(_), kind, .. }) => *kind,
                Slot::Own(_) => continue,
                Slot::Shared(_) => return None,
            };
            if !is_same_name(loader.reader.block().ok()?, variable.name.as_bytes()) {
                return None;
            }
            if let Some(rest) = past_same_scalar(loader.reader.clone(), kind, slot) {
                loader.reader = rest;
                continue;
            }
            let saved = loader.saved(room).ok()?;
            if !variable.is_always_constant {
                changes.push((variable.number, saved));
            } else if !holds(slot, Some(&saved)) || saved.kind != kind {
                return None;
            }
        }
        if loader.reader.byte().ok()? != 0 || !loader.reader.is_empty() || loader.has_closures {
            return None;
        }
        for (number, saved) in changes {
            fill(&mut machine.slots[number as usize], Some(saved));
        }
        Some(())
    }
}

/// What follows the saved kind and value, if they are those of the slot and the value has no parts.
#[inline(always)]
fn past_same_scalar<'a>(mut reader: Reader<'a>, kind: Kind, slot: &Slot) -> Option<Reader<'a>> {
    KINDS.get(usize::from(reader.byte().ok()?)).filter(|&&saved| saved == kind)?;
    let first = reader.byte().ok()?;
    let is_same = if let Slot::Int(_, number) = slot {
        first == tag::INT && reader.signed().ok()? == *number
    } else {
        let value = slot.own_value().filter(|value| value.tag() == 0)?;
        match first {
            tag::FALSE | tag::TRUE => value.as_bool().ok()? == (first == tag::TRUE),
            tag::FLOAT => value.as_float().ok()?.to_bits() == reader.float().ok()?.to_bits(),
            tag::STRING => value.as_immutable_string_ref().ok()?.as_bytes() == reader.block().ok()?,
            _ => false,
        }
    };
    is_same.then_some(reader)
}
