//! Loads programs and modules, and runs an agent from `initialize` to `finalize`.

mod console;
mod control;
mod limits;
mod load;
mod run;
mod watchdog;

pub use console::Console;
pub use control::Stopper;
pub use jazzyk_engine::{Override, Picking};
pub use limits::Limits;
pub use load::{Input, LibraryError, LoadOptions, Loaded, Registry, expand, load};
pub use run::{Agent, Ending, Rate, RunOptions};
pub use watchdog::has_abandoned_a_call;
