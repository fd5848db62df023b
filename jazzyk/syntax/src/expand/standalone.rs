//! A translation as a program of its own, which may be saved anywhere.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::table::Table;
use super::{Environment, expand};
use crate::parse::shape::header_starts;
use crate::{File, Limits, Source, Span};

impl Source {
    /// Text that runs as this source does. Where no notation was translated, that is [`Source::text`].
    ///
    /// `absolute` spells a folder so that it is found from anywhere, or gives `None` where it is not a real one.
    pub fn standalone(&self, absolute: impl Fn(&Path) -> Option<PathBuf>) -> String {
        if !self.translated.is_present {
            return self.text.clone();
        }
        let (mut text, mut copied, mut current) = (protection(&self.text), 0, None);
        for (start, has_string) in header_starts(&self.text) {
            let is_ours = self.origin(start).kind.is_translated() && !has_string;
            let folder = absolute(self.folder(Span { start, end: start })).filter(|_| !is_ours);
            if let Some(folder) = folder.filter(|folder| current.as_ref() != Some(folder)) {
                text += &self.text[copied..start as usize];
                let _ = writeln!(text, "m4_folder('{}')  // where the paths below start", escaped(&folder));
                (copied, current) = (start as usize, Some(folder));
            }
        }
        text + &self.text[copied..]
    }
}

/// What keeps the expander from changing `text`, where it would.
fn protection(text: &str) -> String {
    let file = File { path: PathBuf::new(), text: text.to_owned() };
    let limits = Limits { source_bytes: text.len() * 2 + 1024, ..Limits::default() };
    if expand(file, &[], limits, &mut Sealed(0.into())).0.text == text {
        return String::new();
    }
    let table = Table::with_builtins();
    let words = text.split(|character: char| !character.is_ascii_alphanumeric() && character != '_');
    let names: BTreeSet<_> = words.filter(|word| table.get(word.as_bytes()).is_some()).collect();
    let names: Vec<_> = names.iter().map(|name| format!("'{name}'")).collect();
    let undefine =
        if names.is_empty() { String::new() } else { format!("m4_undefine({})", names.join(", ")) };
    format!("m4_changequote(,){undefine}  // the text below has no macros or quotes\n")
}

/// As `m4_folder` reads it.
fn escaped(folder: &Path) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "/._- ".contains(character);
    let mut text = String::new();
    for character in folder.to_string_lossy().chars() {
        if is_plain(character) {
            text.push(character);
        } else {
            text.extend(character.to_string().bytes().map(|byte| format!("%{byte:02X}")));
        }
    }
    text
}

/// A world with nothing in it. Its time passes by being asked for, so that no expansion is endless.
struct Sealed(std::cell::Cell<u64>);

impl Environment for Sealed {
    fn include(&mut self, _: &str, _: &Path) -> Result<(PathBuf, Vec<u8>), String> {
        Err(String::new())
    }

    fn shell(&mut self, _: &str, _: &Path) -> Result<(String, i32), String> {
        Err(String::new())
    }

    fn message(&mut self, _: &str) {}

    fn elapsed(&self) -> Duration {
        Duration::from_micros(self.0.replace(self.0.get() + 100))
    }
}
