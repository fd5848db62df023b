//! From the state to a snapshot.

use foldhash::HashMap;
use jazzyk_sdk::bytes::Writer;
use jazzyk_sdk::{Error, Result};
use rhai::{Dynamic, FnPtr};

use super::{KINDS, VERSION, tag};
use crate::limits::Limits;
use crate::run::cell::Content;
use crate::run::functions::Functions;
use crate::run::{Cell, Held, Instance, Kind, Slot};
use crate::values::Term;

struct Saver<'a> {
    writer: Writer,
    instance: &'a Instance,
    limits: &'a Limits,
    /// The top-level variable that is being saved, or that leads to the cell that is.
    variable: &'a str,
    /// By the cell's address. Filled when the first closure needs it.
    homes: Option<HashMap<usize, Home<'a>>>,
    cells: Vec<(Cell, &'a str)>,
}

#[derive(Clone, Copy)]
enum Home<'a> {
    Variable(&'a str),
    Cell(usize),
}

impl Instance {
    pub fn snapshot(&mut self) -> Result<Vec<u8>> {
        self.keep_up();
        let (room, mut writer) = (self.room(), Writer::from(Vec::with_capacity(256)));
        writer.unsigned(VERSION).block(self.functions.as_deref_mut().map_or(&[], Functions::listing));
        let machine = self.resting();
        let limits = &machine.limits;
        let mut saver =
            Saver { writer, instance: self, limits, variable: "", homes: None, cells: Vec::new() };
        for variable in self.variables.iter() {
            let name = &*variable.name;
            match &machine.slots[variable.number as usize] {
                Slot::Int(kind, number) => {
                    saver.writer.text(name).byte(code(*kind)).byte(tag::INT).signed(*number);
                }
                slot => slot.look(|content| {
                    let Content { held: Held::Value(value), kind, .. } = content else { return Ok(()) };
                    saver.variable = name;
                    saver.writer.text(name).byte(code(*kind));
                    saver.value(value, room)
                })?,
            }
        }
        saver.writer.text("");
        // A queue, since closures can link cells into a chain of any length.
        let mut done = 0;
        while let Some((cell, variable)) = saver.cells.get(done).cloned() {
            (saver.variable, done) = (variable, done + 1);
            let content = cell.lock();
            // Only a top-level variable or a query's output is ever without a value.
            let Held::Value(value) = &content.held else { unreachable!("a cell of the state is empty") };
            saver.writer.byte(code(content.kind));
            saver.value(value, room)?;
        }
        Ok(saver.writer.finish())
    }
}

#[inline]
fn code(kind: Kind) -> u8 {
    KINDS.iter().position(|&listed| listed == kind).expect("all kinds are listed") as u8
}

impl<'a> Saver<'a> {
    #[inline]
    fn value(&mut self, value: &Dynamic, room: usize) -> Result<()> {
        let writer = &mut self.writer;
        if value.tag() != 0 {
            writer.byte(tag::TAGGED).signed(value.tag().into());
        }
        if value.is_int() {
            writer.byte(tag::INT).signed(value.as_int().unwrap_or_default());
        } else if value.is_bool() {
            writer.byte(if value.as_bool() == Ok(true) { tag::TRUE } else { tag::FALSE });
        } else if value.is_float() {
            writer.byte(tag::FLOAT).float(value.as_float().unwrap_or_default());
        } else {
            return self.other(value, room);
        }
        Ok(())
    }

    fn other(&mut self, value: &Dynamic, room: usize) -> Result<()> {
        let writer = &mut self.writer;
        if let Ok(text) = value.as_immutable_string_ref() {
            writer.byte(tag::STRING).text(&text);
        } else if let Ok(items) = value.as_array_ref() {
            writer.byte(tag::ARRAY);
            return self.values(&items, room);
        } else if let Ok(map) = value.as_map_ref() {
            writer.byte(tag::MAP).count(map.len());
            for (key, item) in map.iter() {
                self.writer.text(key);
                self.value(item, self.deeper(room, 1)?)?;
            }
        } else if let Some(term) = value.read_lock::<Term>() {
            writer.byte(tag::TERM).text(&term.parts().name).values(&term.parts().arguments);
            self.deeper(room, term.depth())?;
        } else if value.is_unit() {
            writer.byte(tag::UNIT);
        } else if let Ok(character) = value.as_char() {
            writer.byte(tag::CHAR).unsigned(character.into());
        } else if let Ok(bytes) = value.as_blob_ref() {
            writer.byte(tag::BLOB).block(&bytes);
        } else if let Some(range) = value.read_lock::<std::ops::Range<i64>>() {
            writer.byte(tag::RANGE).signed(range.start).signed(range.end);
        } else if let Some(range) = value.read_lock::<std::ops::RangeInclusive<i64>>() {
            writer.byte(tag::INCLUSIVE_RANGE).signed(*range.start()).signed(*range.end());
        } else if let Some(pointer) = value.read_lock::<FnPtr>() {
            match self.instance.closure(&pointer).map(|closure| closure.key) {
                Some(key) => writer.byte(tag::CLOSURE).unsigned(key.code).unsigned(key.place),
                None => writer.byte(tag::POINTER).text(pointer.fn_name()),
            };
            return self.values(pointer.curry(), room);
        } else if let Some(cell) = value.read_lock::<Cell>() {
            match self.home(&cell) {
                Home::Variable(name) => self.writer.byte(tag::VARIABLE).text(name),
                Home::Cell(number) => self.writer.byte(tag::CELL).count(number),
            };
        } else {
            let cause = "it holds an iterator, such as `range(a, b, step)`, `chars()` or `bits()` gives";
            return Err(self
                .cannot(cause)
                .with_fix("keep an array, or make the iterator in the `for` that uses it"));
        }
        Ok(())
    }

    fn values(&mut self, values: &[Dynamic], room: usize) -> Result<()> {
        self.writer.count(values.len());
        values.iter().try_for_each(|value| self.value(value, self.deeper(room, 1)?))
    }

    fn home(&mut self, cell: &Cell) -> Home<'a> {
        let instance = self.instance;
        let homes = self.homes.get_or_insert_with(|| {
            instance.shared_variables().map(|(address, name)| (address, Home::Variable(name))).collect()
        });
        *homes.entry(cell.address()).or_insert_with(|| {
            self.cells.push((cell.clone(), self.variable));
            Home::Cell(self.cells.len() - 1)
        })
    }

    #[inline]
    fn deeper(&self, room: usize, levels: usize) -> Result<usize> {
        room.checked_sub(levels).ok_or_else(|| {
            let error = self.limits.too_deep();
            self.cannot(error.cause()).with_fix(error.fix().unwrap_or_default())
        })
    }

    #[cold]
    fn cannot(&self, why: &str) -> Error {
        Error::new(format!("the variable `{}` cannot be saved: {why}", self.variable))
    }
}
