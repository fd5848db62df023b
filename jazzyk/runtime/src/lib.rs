//! Loads programs and modules, and runs an agent from `initialize` to `finalize`.
//!
//! To run agents inside your own program, use [`embed`]. All else here serves the `jazzyk` command, and
//! may change in any release.

mod console;
mod control;
pub mod embed;
mod limits;
mod load;
mod run;
mod watchdog;

#[doc(hidden)]
pub use console::Console;
#[doc(hidden)]
pub use control::Stopper;
#[doc(hidden)]
pub use jazzyk_engine::{Override, Picking};
#[doc(hidden)]
pub use limits::Limits;
#[doc(hidden)]
pub use load::{Input, LibraryError, LoadOptions, Loaded, Registry, expand, load};
#[doc(hidden)]
pub use run::{Agent, Ending, Rate, RunOptions};
#[doc(hidden)]
pub use watchdog::has_abandoned_a_call;
