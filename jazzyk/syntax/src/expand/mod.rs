//! The M4 expander.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::origin::Origin;
use crate::text::Text;
use crate::{Diagnostic, File, Limits, Source};

/// What the expander needs from the world.
pub trait Environment {
    /// The file that `include(name)` means when written in `from`; `Err` is the cause, ready to show.
    fn include(&mut self, name: &str, from: &Path) -> Result<(PathBuf, Vec<u8>), String>;
    /// Runs a command for `syscmd` or `esyscmd`: its standard output and status. `Err` is the cause.
    fn shell(&mut self, command: &str, from: &Path) -> Result<(String, i32), String>;
    /// Output of `errprint`, `dumpdef` and tracing, with its own line ends.
    fn message(&mut self, text: &str);
    /// Time since expansion began.
    fn elapsed(&self) -> Duration;
}

pub fn expand(
    file: File,
    _definitions: &[(String, String)],
    _limits: Limits,
    _environment: &mut dyn Environment,
) -> (Source, Vec<Diagnostic>) {
    let (_, map) = Text::new(file.text.as_bytes(), &Origin::start_of(0)).into_parts();
    let mut source = Source { text: file.text.clone(), map, ..Source::default() };
    source.files.add(file);
    (source, Vec::new())
}
