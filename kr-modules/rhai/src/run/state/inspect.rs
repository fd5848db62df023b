//! The state for people to read.

use std::collections::HashSet;
use std::fmt::{Result, Write};

use jazzyk_sdk::Value;
use rhai::{Dynamic, FnPtr};

use crate::run::{Cell, Held, Instance};
use crate::values::Term;

impl Instance {
    /// A line `name = value` for each variable that has one, in the order of their names.
    pub fn inspect(&mut self) -> String {
        self.keep_up();
        let shared = self.shared_variables().map(|(address, _)| address).collect();
        let mut page = Page { text: String::new(), instance: self, shared, in_cell: false };
        for variable in self.variables.iter() {
            let line = self.resting().slots[variable.number as usize].look(|content| {
                let Held::Value(value) = &content.held else { return Ok(()) };
                write!(page.text, "{} = ", variable.name)?;
                page.value(value)?;
                writeln!(page.text)
            });
            line.expect("a string takes any text");
        }
        page.text
    }
}

struct Page<'a> {
    text: String,
    instance: &'a Instance,
    /// The cells of top-level variables, which have lines of their own.
    shared: HashSet<usize>,
    /// Cells can form a ring, so only the first level is shown.
    in_cell: bool,
}

impl Page<'_> {
    fn value(&mut self, value: &Dynamic) -> Result {
        if let Ok(text) = value.as_immutable_string_ref() {
            write!(self.text, "{}", Value::from(text.as_str()))
        } else if let Ok(number) = value.as_float() {
            write!(self.text, "{number:?}")
        } else if let Some(term) = value.read_lock::<Term>() {
            self.text.write_str(term.text())
        } else if let Ok(items) = value.as_array_ref() {
            self.list("[", items.iter(), Page::value, "]")
        } else if let Ok(map) = value.as_map_ref() {
            let entry = |page: &mut Self, (key, item): (&rhai::Identifier, _)| {
                if rhai::is_valid_identifier(key) {
                    write!(page.text, "{key}: ")?;
                } else {
                    write!(page.text, "{}: ", Value::from(key.as_str()))?;
                }
                page.value(item)
            };
            self.list("#{", map.iter(), entry, "}")
        } else if let Ok(bytes) = value.as_blob_ref() {
            write!(self.text, "{}", Value::Bytes(bytes.clone().into()))
        } else if let Some(pointer) = value.read_lock::<FnPtr>() {
            self.pointer(&pointer)
        } else if let Some(range) = value.read_lock::<std::ops::Range<i64>>() {
            write!(self.text, "{:?}", *range)
        } else if let Some(range) = value.read_lock::<std::ops::RangeInclusive<i64>>() {
            write!(self.text, "{:?}", *range)
        } else if value.is_variant() {
            self.text.write_str("<iterator>")
        } else {
            write!(self.text, "{value:?}")
        }
    }

    fn pointer(&mut self, pointer: &FnPtr) -> Result {
        let closure = self.instance.closure(pointer);
        let captures = closure.map_or(0, |closure| closure.captures.min(pointer.curry().len()));
        let (captured, curried) = pointer.curry().split_at(captures);
        match closure.map(|closure| closure.text.replace('\n', "\\n").replace('\r', "\\r")) {
            Some(text) if curried.is_empty() => self.text.write_str(&text)?,
            Some(text) => write!(self.text, "({text})")?,
            None => write!(self.text, "Fn({:?})", pointer.fn_name())?,
        }
        for (name, item) in closure.iter().flat_map(|closure| &closure.definition.params).zip(captured) {
            let cell =
                Cell::behind(item).filter(|cell| !self.in_cell && !self.shared.contains(&cell.address()));
            if let Some(cell) = cell
                && let Held::Value(value) = &cell.lock().held
            {
                write!(self.text, " /* {name} = ")?;
                self.in_cell = true;
                self.value(value)?;
                self.in_cell = false;
                self.text += " */";
            }
        }
        if curried.is_empty() { Ok(()) } else { self.list(".curry(", curried.iter(), Page::value, ")") }
    }

    fn list<T>(
        &mut self,
        open: &str,
        items: impl Iterator<Item = T>,
        show: impl Fn(&mut Self, T) -> Result,
        close: &str,
    ) -> Result {
        self.text += open;
        for (index, item) in items.enumerate() {
            self.text += if index > 0 { ", " } else { "" };
            show(self, item)?;
        }
        self.text.write_str(close)
    }
}
