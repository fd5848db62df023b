//! Files that say who is in a team.

mod roster;
pub(crate) mod table;
pub(crate) mod team_file;

use std::path::Path;

use jazzyk_syntax::Diagnostic;
pub use roster::{Program, Restart, Role, Roster, Setting};

/// A roster unless there is an error, and all that there is to say about its file.
pub type Reading = (Option<Roster>, Vec<Diagnostic>);

/// Reads a file that a team's file names. `Err` is the cause, ready to show.
pub type Open<'a> = &'a dyn Fn(&Path) -> Result<Vec<u8>, String>;

fn extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_str()?.to_ascii_lowercase())
}

/// Whether a file of this name is worth giving to [`read`].
pub fn may_be_in(path: &Path) -> bool {
    matches!(extension(path).as_deref(), Some("toml" | "xml" | "scenario"))
}

/// `None` if the file turns out to hold one agent's program.
pub fn read(path: &Path, bytes: &[u8], open: Open<'_>) -> Option<Reading> {
    match extension(path)?.as_str() {
        "toml" => Some(table::read(path, bytes, team_file::roster)),
        "xml" => crate::biosim::read_team(path, bytes),
        "scenario" => Some(crate::layers::scenario::read(path, bytes, open)),
        _ => None,
    }
}
