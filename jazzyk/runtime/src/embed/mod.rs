//! Run agents inside your own program, such as a game. You call [`Agent::step`] from your own loop, with
//! your own time; no async runtime is involved.
//!
//! ```
//! use std::time::Duration;
//!
//! use jazzyk_runtime::embed::{Loader, Step};
//!
//! let program = Loader::new()
//!     .module::<jazzyk_clock::Clock>()
//!     .load_text("egg.jz", "notify clock on initialize [{ egg, 180 }] when due clock [{ egg }] then exit 1")?;
//! let mut agent = program.start(7)?;
//! assert_eq!(agent.step(Duration::from_secs(179))?, Step::Idle);
//! assert_eq!(agent.step(Duration::from_secs(180))?, Step::Ended(1));
//! # Ok::<(), jazzyk_runtime::embed::Error>(())
//! ```

mod agent;
mod listener;
mod loader;

pub use agent::{Agent, Program, Step};
pub use loader::Loader;

/// One or more errors, each with its file, line and column, as the command line would show them.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// As `Display`, since that is how `main` and `unwrap` show an error.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
