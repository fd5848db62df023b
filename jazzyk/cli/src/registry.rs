//! The module types on offer: those built in, and those that `--module` names.

use jazzyk_runtime::Registry;
use jazzyk_sdk::{Table, table};

use crate::arguments::Libraries;
use crate::terminal::complain;

const BUILT_IN: &[&Table] = &[
    table::<jazzyk_asp::Asp>(),
    table::<jazzyk_clock::Clock>(),
    table::<jazzyk_io::Io>(),
    table::<jazzyk_rhai::Rhai>(),
    table::<jazzyk_socket::Socket>(),
];

/// `None` after an error has been shown.
pub fn registry(libraries: &Libraries) -> Option<Registry> {
    let mut registry = Registry::default();
    for table in BUILT_IN {
        registry.link(table).expect("the SDK makes sound tables");
    }
    for (name, library) in &libraries.modules {
        registry.load(name, library).map_err(|error| complain(error.to_string(), error.fix())).ok()?;
    }
    Some(registry)
}
