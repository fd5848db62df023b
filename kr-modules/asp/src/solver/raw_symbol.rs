//! The other half of the binding: clingo's own ground terms, and its strings.

// Each block gives its reason.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char};
use std::ptr;

use clingo_sys as sys;
use jazzyk_sdk::{Error, Result};

use super::turn::Turn;
use crate::limits::Limits;
use crate::symbol::{Map, Name, Symbol};

/// The error of the call that has just returned `success`.
pub fn succeeded(success: bool) -> Result<()> {
    if success {
        return Ok(());
    }
    // SAFETY: the message is null, or a C string that lasts until this thread's next error.
    let message = unsafe { sys::clingo_error_message().as_ref().map(|first| CStr::from_ptr(first)) };
    Err(Error::new(format!("clingo failed: {}", message.unwrap_or(c"no reason given").to_string_lossy())))
}

/// C strings cannot hold NUL, so bytes 0 and 1 become `1 1` and `1 2`. That keeps the order of texts.
pub fn c_string(text: &str) -> CString {
    let mut bytes = Vec::with_capacity(text.len() + 1);
    for byte in text.bytes() {
        if byte <= 1 { bytes.extend([1, byte + 1]) } else { bytes.push(byte) }
    }
    CString::new(bytes).expect("no NUL is left")
}

fn from_c_string(text: &CStr) -> Cow<'_, str> {
    let text = text.to_string_lossy();
    if !text.contains('\x01') {
        return text;
    }
    let mut characters = text.chars();
    let unescaped = std::iter::from_fn(|| match characters.next()? {
        '\x01' if characters.next() == Some('\x01') => Some('\0'),
        other => Some(other),
    });
    Cow::Owned(unescaped.collect())
}

/// A symbol that clingo made. It never frees one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct RawSymbol(sys::clingo_symbol_t);

impl RawSymbol {
    /// # Safety
    /// clingo gave `bits` as a symbol.
    pub unsafe fn from_bits(bits: sys::clingo_symbol_t) -> RawSymbol {
        RawSymbol(bits)
    }

    /// # Safety
    /// clingo gave these as an array of symbols, which lasts for `'a`.
    pub unsafe fn slice<'a>(first: *const sys::clingo_symbol_t, count: usize) -> &'a [RawSymbol] {
        // SAFETY: by the caller's promise, and the wrapper is transparent. An empty array may be null.
        if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first.cast(), count) } }
    }

    pub fn bits(self) -> sys::clingo_symbol_t {
        self.0
    }

    pub fn new(symbol: &Symbol) -> Result<RawSymbol> {
        let _turn = Turn::take();
        let arguments = symbol.arguments().iter().map(RawSymbol::new).collect::<Result<Vec<_>>>()?;
        let mut bits = 0;
        // SAFETY: clingo copies the C strings and the arguments, which are its own symbols.
        unsafe {
            match symbol {
                Symbol::Infimum => sys::clingo_symbol_create_infimum(&mut bits),
                Symbol::Supremum => sys::clingo_symbol_create_supremum(&mut bits),
                Symbol::Number(number) => sys::clingo_symbol_create_number(*number, &mut bits),
                Symbol::String(text) => {
                    succeeded(sys::clingo_symbol_create_string(c_string(text).as_ptr(), &mut bits))?
                }
                Symbol::Function(function) => succeeded(sys::clingo_symbol_create_function(
                    c_string(&function.name).as_ptr(),
                    arguments.as_ptr().cast(),
                    arguments.len(),
                    !function.negated,
                    &mut bits,
                ))?,
            }
        }
        Ok(RawSymbol(bits))
    }

    fn kind(self) -> sys::clingo_symbol_type_e {
        // SAFETY: the symbol is clingo's own.
        unsafe { sys::clingo_symbol_type(self.0) as _ }
    }

    pub fn number(self) -> Option<i32> {
        let mut number = 0;
        let is_number = self.kind() == sys::clingo_symbol_type_e_clingo_symbol_type_number;
        // SAFETY: the symbol is clingo's own.
        (is_number && unsafe { sys::clingo_symbol_number(self.0, &mut number) }).then_some(number)
    }
}

/// Turns clingo's symbols into ours. What they share there, they share here.
#[derive(Default)]
pub struct Reader {
    parts: Map<RawSymbol, Symbol>,
    /// By the address of clingo's one copy.
    names: Map<usize, Name>,
}

impl Reader {
    pub fn atom(&mut self, atom: RawSymbol, limits: Limits<'_>) -> Result<Symbol> {
        self.read(atom, 0, limits)
    }

    fn part(&mut self, raw: RawSymbol, depth: usize, limits: Limits<'_>) -> Result<Symbol> {
        if let Some(known) = raw.number().map(Symbol::Number).or_else(|| self.parts.get(&raw).cloned()) {
            return Ok(known);
        }
        if depth > limits.nesting + 1 {
            return Err(limits.too_deep());
        }
        let symbol = self.read(raw, depth, limits)?;
        limits.admit(&symbol)?;
        self.parts.insert(raw, symbol.clone());
        Ok(symbol)
    }

    /// Anything but a number.
    fn read(&mut self, raw: RawSymbol, depth: usize, limits: Limits<'_>) -> Result<Symbol> {
        let mut text: *const c_char = ptr::null();
        match raw.kind() {
            sys::clingo_symbol_type_e_clingo_symbol_type_infimum => Ok(Symbol::Infimum),
            sys::clingo_symbol_type_e_clingo_symbol_type_supremum => Ok(Symbol::Supremum),
            // SAFETY: the symbol is clingo's own, and its text is never freed.
            sys::clingo_symbol_type_e_clingo_symbol_type_string => unsafe {
                succeeded(sys::clingo_symbol_string(raw.0, &mut text))?;
                Ok(Symbol::String(from_c_string(CStr::from_ptr(text)).into_owned().into()))
            },
            _ => {
                let (mut first, mut count, mut negated) = (ptr::null(), 0, false);
                // SAFETY: the symbol is clingo's own, and its name and arguments are never freed.
                let (name, parts) = unsafe {
                    succeeded(
                        sys::clingo_symbol_name(raw.0, &mut text)
                            && sys::clingo_symbol_is_negative(raw.0, &mut negated)
                            && sys::clingo_symbol_arguments(raw.0, &mut first, &mut count),
                    )?;
                    (CStr::from_ptr(text), RawSymbol::slice(first, count))
                };
                let name =
                    self.names.entry(text.addr()).or_insert_with(|| from_c_string(name).into()).clone();
                let mut arguments = Vec::with_capacity(count);
                for &part in parts {
                    arguments.push(self.part(part, depth + 1, limits)?);
                }
                Ok(Symbol::function(name, negated, arguments))
            }
        }
    }
}
