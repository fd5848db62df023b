//! Write a knowledge module for Jazzyk: implement [`terms::TermModule`] or [`Module`], then
//! [`export_module!`] it from a `cdylib`. The contract underneath is the C header `include/jazzyk.h`.

// This crate is the boundary between Rust and C. Each block gives its reason.
#![allow(unsafe_code)]

pub mod bytes;
mod call;
mod commons;
mod drawing;
mod error;
mod export;
mod formula;
pub mod host;
mod module;
pub mod pattern;
mod random;
mod raw;
mod sequence;
mod settings;
mod show;
pub mod terms;
mod value;

pub use call::{Answers, Call, Candidates, Host, Stream};
pub use commons::{Commons, Member, Team};
pub use drawing::{Drawing, Form, Shape};
pub use error::{Error, Origin, Result};
pub use export::{Table, table};
pub use formula::{Formula, Role, Scope, Variable};
pub use module::{About, Interrupter, Module, Operator, Sieve, Waiting};
pub use random::Random;
pub use sequence::{Seq, Text};
pub use settings::{Setting, SettingKind, SettingValue, Settings};
pub use show::Plain;
pub use value::{Entry, Map, Term, Value};

/// The version of the C interface that this crate speaks.
pub const INTERFACE_VERSION: u32 = 1;
