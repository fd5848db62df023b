//! Modules that are programs: the plugin interface as JSON lines, which `doc/programs.md` describes.
//!
//! [`describe`] makes a module type of any such program. [`Program`] makes one of a [`Kind`] that is known
//! in advance, as `python` and `ruby` are.

pub mod child;
mod configuration;
mod descriptor;
mod instance;
mod launch;
mod process;
mod reply;
mod request;
mod shapes;
mod values;
mod watcher;

pub use configuration::{Configuration, MAX_LINE};
pub use descriptor::{Wants, describe};
pub use instance::{Kind, Program};
pub use launch::{Interpreter, Launch, PYTHON, RUBY};
pub use reply::parse_json;
pub use values::{read_value, write_value};

/// The version of the JSON-lines form.
const VERSION: u64 = 1;
