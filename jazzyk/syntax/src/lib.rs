//! From the bytes of a Jazzyk program to its syntax tree: [`File::decode`], [`expand`], [`parse`].
//!
//! Problems come back as [`Diagnostic`]s, which [`Source::render`] shows at the line as it was
//! written. The crate does no I/O and reads no clock: both come through an [`Environment`].

pub mod ast;
mod diagnostic;
mod expand;
mod file;
mod formula;
mod limits;
mod origin;
mod parse;
mod render;
mod source;
mod text;

pub use diagnostic::{Diagnostic, Place, Severity, closest, quoted};
pub use expand::{
    Decode, Environment, LibraryMacro, LoneCall, Notation, Translator, expand, expand_with_appendices,
};
pub use file::File;
pub use limits::Limits;
pub use parse::{parse, parse_query, suite};
pub use source::{Position, Source, Span};
