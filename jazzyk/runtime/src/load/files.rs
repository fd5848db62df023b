//! Reading, within the limit on source. Errors are causes, ready to show.

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Limits;

/// An editor's unsaved contents, which stand in for the files at these canonical paths.
#[derive(Clone, Default)]
pub struct Drafts(pub Arc<HashMap<PathBuf, Vec<u8>>>);

impl Drafts {
    /// The draft, or else the file. `Err` is the cause, ready to show.
    pub fn read(&self, path: &Path, limits: &Limits) -> Result<Vec<u8>, String> {
        let draft = (!self.0.is_empty()).then(|| self.0.get(&path.canonicalize().ok()?)).flatten();
        draft.map_or_else(|| read(path, limits), |bytes| Ok(bytes.clone()))
    }
}

pub fn read(path: &Path, limits: &Limits) -> Result<Vec<u8>, String> {
    let bytes = std::fs::File::open(path).and_then(|file| read_bounded(file, limits));
    bytes.map_err(|error| format!("cannot read `{}`: {}", path.display(), cause(&error)))
}

pub(super) fn read_standard_input(limits: &Limits) -> Result<Vec<u8>, String> {
    read_bounded(io::stdin(), limits)
        .map_err(|error| format!("cannot read standard input: {}", cause(&error)))
}

/// The expander keeps the exact limit. This one leaves room for UTF-16 and CRLF, and stops what is endless.
pub(super) fn read_bounded(reader: impl Read, limits: &Limits) -> io::Result<Vec<u8>> {
    let most = (limits.syntax.source_bytes as u64).saturating_mul(4).saturating_add(2);
    let mut bytes = Vec::new();
    if reader.take(most.saturating_add(1)).read_to_end(&mut bytes)? as u64 > most {
        let limit = limits.syntax.source_bytes as f64 / f64::from(1 << 20);
        return Err(io::Error::other(format!(
            "it is past the limit of {limit} MiB; raise that with --max-source MIB"
        )));
    }
    Ok(bytes)
}

/// Without the "(os error 2)".
pub(crate) fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_owned()
}
