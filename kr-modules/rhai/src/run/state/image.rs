//! A snapshot that has been read, but is not yet tied to an instance.

use jazzyk_sdk::bytes::{Reader, damaged};
use jazzyk_sdk::{Error, Result};
use rhai::{Array, Dynamic, FnPtr, ImmutableString};

use super::{KINDS, VERSION, tag};
use crate::compile::Key;
use crate::run::Kind;
use crate::values::Term;

pub struct Image<'a> {
    /// See `Functions::listing`.
    pub functions: &'a [u8],
    /// In the order of their names.
    pub variables: Vec<(&'a [u8], Saved)>,
    pub cells: Vec<Saved>,
    /// Whether any value holds a `Closure`.
    pub has_closures: bool,
}

#[derive(Clone)]
pub struct Saved {
    pub kind: Kind,
    pub value: Dynamic,
}

/// In an image's values, it stands for a closure.
#[derive(Clone)]
pub struct Closure {
    pub key: Key,
    pub curry: Array,
}

/// In the curried values of a `Closure`, it stands for a captured variable.
#[derive(Clone)]
pub enum Capture {
    Variable(ImmutableString),
    Cell(usize),
}

pub struct Loader<'a> {
    pub reader: Reader<'a>,
    first_cell: usize,
    /// How many cells have been mentioned.
    cells: usize,
    pub has_closures: bool,
}

impl<'a> Image<'a> {
    /// Values may have `room` levels, and cells are numbered from `first_cell`.
    #[inline]
    pub fn read(snapshot: &'a [u8], room: usize, first_cell: usize) -> Result<Image<'a>> {
        let mut loader = Loader::new(snapshot, first_cell);
        loader.reader.version(VERSION)?;
        let functions = loader.reader.block()?;
        let (mut variables, mut cells) = (Vec::with_capacity(24), Vec::new());
        while let name @ [_, ..] = loader.reader.block()? {
            variables.push((name, loader.saved(room)?));
        }
        while cells.len() < loader.cells {
            cells.push(loader.saved(room)?);
        }
        loader.reader.finish()?;
        Ok(Image { functions, variables, cells, has_closures: loader.has_closures })
    }

    pub fn variable(&self, name: &[u8]) -> Option<&Saved> {
        let index = self.variables.binary_search_by_key(&name, |variable| variable.0).ok()?;
        Some(&self.variables[index].1)
    }

    /// The signature and the key of each named function.
    pub fn named_functions(&self) -> Result<Vec<(&'a str, Key)>> {
        let (mut reader, mut functions) = (Reader::new(self.functions), Vec::new());
        while !reader.is_empty() {
            functions.push((reader.text()?, key(&mut reader)?));
        }
        Ok(functions)
    }
}

fn key(reader: &mut Reader<'_>) -> Result<Key> {
    Ok(Key { code: reader.unsigned()?, place: reader.unsigned()? })
}

fn deeper(room: usize) -> Result<usize> {
    room.checked_sub(1).ok_or_else(|| {
        Error::new("a saved value nests past the limit").with_fix("raise it with --max-nesting N")
    })
}

impl<'a> Loader<'a> {
    #[inline]
    pub fn new(snapshot: &'a [u8], first_cell: usize) -> Loader<'a> {
        Loader { reader: Reader::new(snapshot), first_cell, cells: 0, has_closures: false }
    }

    #[inline(always)]
    pub fn saved(&mut self, room: usize) -> Result<Saved> {
        let kind = *KINDS.get(usize::from(self.reader.byte()?)).ok_or_else(damaged)?;
        Ok(Saved { kind, value: self.value(room)? })
    }

    #[inline(always)]
    fn value(&mut self, room: usize) -> Result<Dynamic> {
        match self.reader.byte()? {
            tag::INT => self.reader.signed().map(Dynamic::from_int),
            tag::FALSE => Ok(Dynamic::FALSE),
            tag::TRUE => Ok(Dynamic::TRUE),
            other => self.rest_of(other, room),
        }
    }

    fn rest_of(&mut self, first: u8, room: usize) -> Result<Dynamic> {
        let reader = &mut self.reader;
        Ok(match first {
            tag::UNIT => Dynamic::UNIT,
            tag::FLOAT => Dynamic::from_float(reader.float()?),
            tag::CHAR => {
                u32::try_from(reader.unsigned()?).ok().and_then(char::from_u32).ok_or_else(damaged)?.into()
            }
            tag::STRING => reader.text()?.into(),
            tag::BLOB => Dynamic::from_blob(reader.block()?.to_vec()),
            tag::ARRAY => Dynamic::from_array(self.values(room, Loader::value)?),
            tag::MAP => {
                let mut map = rhai::Map::new();
                for _ in 0..reader.count()? {
                    map.insert(self.reader.text()?.into(), self.value(deeper(room)?)?);
                }
                Dynamic::from_map(map)
            }
            tag::TERM => {
                let (name, arguments) = (reader.text()?.into(), reader.values(room)?.into_iter().collect());
                Dynamic::from(Term::new(jazzyk_sdk::Term { name, arguments }))
            }
            tag::RANGE => Dynamic::from(reader.signed()?..reader.signed()?),
            tag::INCLUSIVE_RANGE => Dynamic::from(reader.signed()?..=reader.signed()?),
            tag::POINTER => {
                let mut pointer = FnPtr::new(reader.text()?).map_err(|_| damaged())?;
                pointer.set_curry(self.values(room, Loader::value)?);
                pointer.into()
            }
            tag::CLOSURE => {
                self.has_closures = true;
                Dynamic::from(Closure { key: key(reader)?, curry: self.values(room, Loader::curried)? })
            }
            tag::TAGGED => {
                let own = reader.signed()?.try_into().map_err(|_| damaged())?;
                if reader.clone().byte()? == tag::TAGGED {
                    return Err(damaged());
                }
                let mut value = self.value(room)?;
                value.set_tag(own);
                value
            }
            _ => return Err(damaged()),
        })
    }

    fn curried(&mut self, room: usize) -> Result<Dynamic> {
        let mut ahead = self.reader.clone();
        let capture = match ahead.byte()? {
            tag::VARIABLE => Capture::Variable(ahead.text()?.into()),
            tag::CELL => {
                let number = usize::try_from(ahead.unsigned()?).ok().filter(|&number| number <= self.cells);
                let number = number.ok_or_else(damaged)?;
                self.cells = self.cells.max(number + 1);
                Capture::Cell(self.first_cell + number)
            }
            _ => return self.value(room),
        };
        self.reader = ahead;
        Ok(Dynamic::from(capture))
    }

    fn values(&mut self, room: usize, item: impl Fn(&mut Self, usize) -> Result<Dynamic>) -> Result<Array> {
        let count = self.reader.count()?;
        // Damaged counts at every level must not each reserve room for all the bytes.
        let mut items = Vec::with_capacity(count.min(256));
        for _ in 0..count {
            items.push(item(self, deeper(room)?)?);
        }
        Ok(items)
    }
}
