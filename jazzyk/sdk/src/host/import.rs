//! Copies a value out of a module. It may come from C, so nothing in it is assumed to be well formed.

use crate::raw::{Slice, Text};
use crate::{Error, Result, Term, Value};

/// `jz_value`, with no invalid bit patterns.
#[repr(C)]
pub struct Foreign {
    kind: u32,
    payload: Payload,
}

#[repr(C)]
union Payload {
    boolean: u8,
    integer: i64,
    real: f64,
    bytes: Text,
    term: ForeignTerm,
    list: Slice<Foreign>,
    map: Slice<ForeignEntry>,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct ForeignTerm {
    name: Text,
    arguments: Slice<Foreign>,
}

#[repr(C)]
struct ForeignEntry {
    key: Text,
    value: Foreign,
}

const _: () = assert!(size_of::<Foreign>() == size_of::<Value>());

impl Foreign {
    /// The commonest kind, which needs no check.
    #[inline(always)]
    pub fn as_integer(&self) -> Option<i64> {
        if self.kind != 1 {
            return None;
        }
        // SAFETY: this kind selects that member, and any bits are an integer.
        Some(unsafe { self.payload.integer })
    }
}

/// # Safety
/// The pointers that `foreign.kind` selects must be valid, at every level.
pub unsafe fn import(foreign: &Foreign, depth: usize, limit: usize) -> Result<Value> {
    let inner = |item: &Foreign| {
        if depth >= limit {
            let cause = format!("a value nests more than {limit} levels deep");
            return Err(Error::new(cause).with_fix("raise the limit with --max-nesting"));
        }
        // SAFETY: the caller's promise covers every level.
        unsafe { import(item, depth + 1, limit) }
    };
    let all = |items: &[Foreign]| {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.push(inner(item)?);
        }
        Ok::<_, Error>(values.into())
    };
    let payload = &foreign.payload;
    // SAFETY: each arm reads the member that the kind selects.
    Ok(unsafe {
        match foreign.kind {
            0 => Value::Bool(payload.boolean != 0),
            1 => Value::Int(payload.integer),
            2 => Value::Float(payload.real),
            3 => Value::String(utf8(payload.bytes.items())?.into()),
            4 => Value::Bytes(payload.bytes.items().to_vec().into()),
            5 => Value::Term(Term {
                name: utf8(payload.term.name.items())?.into(),
                arguments: all(payload.term.arguments.items())?,
            }),
            6 => Value::List(all(payload.list.items())?),
            7 => {
                let entries = payload.map.items().iter();
                let entries = entries.map(|entry| Ok((utf8(entry.key.items())?, inner(&entry.value)?)));
                Value::Map(entries.collect::<Result<_>>()?)
            }
            kind => return Err(Error::new(format!("the module gave a value of unknown kind {kind}"))),
        }
    })
}

fn utf8(bytes: &[u8]) -> Result<&str> {
    std::str::from_utf8(bytes).map_err(|_| Error::new("the module gave text that is not UTF-8"))
}
