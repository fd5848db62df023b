//! Other ways to write agents and teams. The crate does no I/O, and knows nothing of how programs run.
//!
//! # A front end
//!
//! A notation is a [`Notation`] in the list `NOTATIONS`, under its extension. The expander hands it a file
//! that is run, checked or included, so every command has it. Its `decode` gets the raw bytes, and its
//! `translate` writes Jazzyk through a [`Translator`](jazzyk_syntax::Translator):
//!
//! ```text
//! let has_library = out.load_library();            // --library; its headers join the text
//! out.load_library_named("walking.m4", &place);    // beside the file, in -I, or in `macros/`
//! out.at(&rule.place).comment(&rule.text).write("when ");
//! out.at(&trigger.place).condition("is_near", &["nest", "3"]);
//! out.at(&rule.place).write(" then ");
//! out.at(&action.place).action("stop", &[]);
//! ```
//!
//! - A place is a `Place::File` in the given file, or in one from `Translator::read`. Errors, traces,
//!   profiles and `why` show the place of the last `at`.
//! - What `write` adds is never scanned for macros, and neither is an argument. Both are still code to the
//!   parser and the modules, so a user's own text goes through [`rhai_string`] or `comment`.
//! - `condition` gives one atom of a query, and `action` one simple mst. They report a name that the library
//!   lacks, with a suggestion, and a macro of the wrong sort. The variables that a `condition` binds reach
//!   what follows it; `truth` is the same with none bound. Give your own variables unlikely names.
//! - `macro_names` and `find_macro` tell what the library defines: where, its body, and the comment above it.
//! - Other errors go to `report`. After one, the text is not run and need not be whole.
//! - Write headers before the mst, and end the text with a line end. `jazzyk expand` prints it, so indent it.
//!
//! A notation keeps its state in a `rhai` module named after it, with the active state in plain variables.
//! Checkpoints, `verify` and the debugger then need nothing more, and the text trace leaves out the translation's
//! queries of it. An agent rests only where a step reaches no update, so do not update that module with what it
//! holds already.

pub mod biosim;
pub mod hlbl;
pub mod layers;
pub mod team;

use std::fmt::Write;
use std::path::Path;

pub use jazzyk_syntax::Notation;

const NOTATIONS: &[(&str, Notation)] =
    &[("hlbl", hlbl::NOTATION), ("layers", layers::NOTATION), ("xml", biosim::NOTATION)];

/// The notation that a file's extension names, in any letter case.
pub fn of_path(path: &Path) -> Option<Notation> {
    let extension = path.extension()?;
    NOTATIONS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|&(_, notation)| notation)
}

/// Any text as a string literal of Rhai's, which nothing in it can end, nor the formula around it.
pub fn rhai_string(text: &str) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => literal.extend(['\\', character]),
            _ if character.is_control() || character == '}' => {
                _ = write!(literal, "\\x{:02x}", character as u32)
            }
            _ => literal.push(character),
        }
    }
    literal + "\""
}
