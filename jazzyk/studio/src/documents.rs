//! The files that are open for editing. An unsaved edit is a draft: the agent runs it, and a hidden file beside
//! the real one keeps it through a restart.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jazzyk_runtime::Drafts;
use jazzyk_syntax::File;
use serde_json::{Value, json};

use crate::Outcome;
use crate::folder::{Folder, cause, replace};

pub const LARGEST_TEXT: usize = 16 << 20;
const DRAFT_VERSION: u64 = 1;

pub struct Document {
    /// Canonical when it was opened.
    path: PathBuf,
    /// With LF for every line end.
    pub text: String,
    /// The file's text when it was last read or saved.
    saved: String,
    /// The file's bytes then. They say how to encode it again.
    bytes: Vec<u8>,
    stamp: Option<[i64; 4]>,
    /// Counts the changes of `text`, so that a page cannot overwrite one that it has not seen.
    pub revision: u64,
    /// The file has changed under a draft.
    is_in_conflict: bool,
    /// It is in an encoding that we do not write.
    is_foreign: bool,
}

#[derive(Default)]
pub struct Documents(BTreeMap<String, Document>);

fn stamp(path: &Path) -> Option<[i64; 4]> {
    path.metadata().ok().map(|it| [it.ino() as i64, it.size() as i64, it.mtime(), it.mtime_nsec()])
}

pub fn draft_path(path: &Path) -> PathBuf {
    path.with_file_name(format!(".{}.draft", path.file_name().unwrap_or_default().display()))
}

/// `text` in the encoding and with the line ends of `model`.
fn encode(text: &str, model: &[u8]) -> Vec<u8> {
    let units =
        |bytes: fn([u8; 2]) -> u16| model.as_chunks().0.iter().map(|&pair| bytes(pair)).collect::<Vec<_>>();
    let old = match model {
        [0xFF, 0xFE, ..] => String::from_utf16_lossy(&units(u16::from_le_bytes)),
        [0xFE, 0xFF, ..] => String::from_utf16_lossy(&units(u16::from_be_bytes)),
        _ => String::from_utf8_lossy(model).into_owned(),
    };
    let first = old.find(['\r', '\n']).map_or("", |at| &old[at..]);
    let line_end = ["\r\n", "\r"].into_iter().find(|end| first.starts_with(end)).unwrap_or("\n");
    let text =
        if old.starts_with('\u{FEFF}') { "\u{FEFF}" } else { "" }.to_owned() + &text.replace('\n', line_end);
    match model {
        [0xFF, 0xFE, ..] => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xFE, 0xFF, ..] => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    }
}

impl Document {
    fn open(path: PathBuf) -> Outcome<Document> {
        let (text, saved, bytes) = Default::default();
        let mut document = Document {
            path,
            text,
            saved,
            bytes,
            stamp: None,
            revision: 0,
            is_in_conflict: false,
            is_foreign: false,
        };
        document.read()?;
        let kept = Some(draft_path(&document.path)).filter(|path| !path.is_symlink() && path.is_file());
        let Some(kept) = kept.and_then(|path| fs::read(path).ok()) else { return Ok(document) };
        let draft: Value = serde_json::from_slice(&kept).unwrap_or_default();
        match (draft["version"].as_u64(), draft["text"].as_str(), draft["saved"].as_str()) {
            (Some(DRAFT_VERSION), Some(text), _) if text == document.saved => {}
            (Some(DRAFT_VERSION), Some(text), Some(saved)) => {
                document.is_in_conflict = saved != document.saved;
                (document.text, document.saved) = (text.to_owned(), saved.to_owned());
            }
            _ => {
                let path = draft_path(&document.path);
                return Err(format!(
                    "the draft `{}` is damaged, or from a later version: move it away",
                    path.display()
                ));
            }
        }
        Ok(document)
    }

    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().display().to_string()
    }

    /// A link that has since replaced the file, or a folder above it, may lead out of the opened folder.
    fn check_place(&self) -> Outcome {
        let folder = self.path.parent().unwrap_or(&self.path);
        let is_diverted = folder.canonicalize().is_ok_and(|now| now != folder);
        if is_diverted || self.path.symlink_metadata().is_ok_and(|known| !known.is_file()) {
            return Err(format!("`{}` is no longer a plain file where it was opened", self.name()));
        }
        Ok(())
    }

    /// Takes the file's text in place of any draft.
    fn read(&mut self) -> Outcome {
        self.check_place()?;
        self.stamp = stamp(&self.path);
        if self.stamp.is_some_and(|[_, size, ..]| size as usize > LARGEST_TEXT) {
            return Err(format!(
                "`{}` is past the {} MiB that the studio edits",
                self.name(),
                LARGEST_TEXT >> 20
            ));
        }
        self.bytes = fs::read(&self.path)
            .map_err(|error| format!("cannot read `{}`: {}", self.name(), cause(&error)))?;
        let decoded = File::decode(self.path.clone(), &self.bytes).map(|file| file.text);
        self.is_foreign = decoded.is_err();
        self.saved = decoded.unwrap_or_else(|_| String::from_utf8_lossy(&self.bytes).replace("\r\n", "\n"));
        (self.text, self.is_in_conflict) = (self.saved.clone(), false);
        self.revision += 1;
        Ok(())
    }

    pub fn is_dirty(&self) -> bool {
        self.text != self.saved || self.is_in_conflict
    }

    pub fn edit(&mut self, text: &str) -> Outcome {
        if self.is_foreign {
            return Err(format!(
                "`{}` is neither UTF-8 nor UTF-16, so the studio does not change it",
                self.name()
            ));
        } else if text.len() > LARGEST_TEXT {
            return Err(format!("that is past the {} MiB that the studio edits", LARGEST_TEXT >> 20));
        }
        self.text = text.replace("\r\n", "\n").replace('\r', "\n");
        self.revision += 1;
        Ok(())
    }

    pub fn keep_draft(&self) -> Outcome {
        self.check_place()?;
        let path = draft_path(&self.path);
        let kept = if self.is_dirty() {
            let draft = json!({ "version": DRAFT_VERSION, "text": self.text, "saved": self.saved });
            replace(&path, draft.to_string().as_bytes(), &self.path)
        } else if path.exists() {
            fs::remove_file(&path)
        } else {
            Ok(())
        };
        kept.map_err(|error| {
            format!("cannot keep the unsaved edit of `{}` on disk: {}", self.name(), cause(&error))
        })
    }

    fn differs_on_disk(&self) -> bool {
        let bytes = self.check_place().ok().and_then(|()| fs::read(&self.path).ok());
        let text = bytes.and_then(|bytes| File::decode(PathBuf::new(), &bytes).ok());
        text.is_none_or(|file| file.text != self.saved)
    }

    /// Unless it `is_forced`, a file that has changed meanwhile is left alone.
    pub fn save(&mut self, is_forced: bool) -> Outcome {
        if !self.is_dirty() {
            return Ok(());
        }
        self.check_place()?;
        self.is_in_conflict = self.differs_on_disk();
        if self.is_in_conflict && !is_forced {
            return Err(format!("`{}` has changed on disk, so it was not saved", self.name()));
        } else if self.path.metadata().is_ok_and(|known| known.permissions().readonly()) {
            return Err(format!("`{}` is read-only", self.name()));
        }
        let bytes = encode(&self.text, &self.bytes);
        replace(&self.path, &bytes, &self.path)
            .map_err(|error| format!("cannot save `{}`: {}", self.name(), cause(&error)))?;
        (self.saved, self.bytes, self.stamp, self.is_in_conflict) =
            (self.text.clone(), bytes, stamp(&self.path), false);
        self.keep_draft()
    }

    pub fn revert(&mut self) -> Outcome {
        self.read()?;
        self.keep_draft()
    }

    /// Returns whether the file has changed.
    fn look(&mut self) -> bool {
        let now = stamp(&self.path);
        if std::mem::replace(&mut self.stamp, now) == now {
            return false;
        }
        self.is_in_conflict = self.differs_on_disk() && self.text != self.saved;
        // One that is missing for a moment, as an editor saves it, keeps its text.
        self.is_in_conflict || self.text != self.saved || !self.differs_on_disk() || self.read().is_ok()
    }

    pub fn to_json(&self) -> Value {
        json!({
            "revision": self.revision,
            "isDirty": self.is_dirty(),
            "isInConflict": self.is_in_conflict,
            "isReadOnly": self.is_foreign,
        })
    }
}

impl Documents {
    /// Opens it if need be.
    pub fn get(&mut self, folder: &Folder, name: &str) -> Outcome<&mut Document> {
        let path = folder.find(name);
        if !self.0.contains_key(name) {
            self.0.insert(name.to_owned(), Document::open(path?)?);
        }
        Ok(self.0.get_mut(name).expect("it is open by now"))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Document)> {
        self.0.iter()
    }

    /// It goes on after an error, and gives the last.
    pub fn save_all(&mut self) -> Outcome {
        let errors: Vec<_> = self.0.values_mut().filter_map(|document| document.save(false).err()).collect();
        errors.into_iter().next_back().map_or(Ok(()), Err)
    }

    pub fn drafts(&self) -> Drafts {
        let drafts = self.0.values().filter(|document| document.is_dirty());
        Drafts(Arc::new(drafts.map(|it| (it.path.clone(), encode(&it.text, &it.bytes))).collect()))
    }

    /// Whether any file has changed on disk, and the names of those whose text has changed with it.
    pub fn look(&mut self) -> (bool, Vec<String>) {
        let (mut has_news, mut changed) = (false, Vec::new());
        for (name, document) in &mut self.0 {
            let revision = document.revision;
            has_news |= document.look();
            changed.extend((document.revision != revision).then(|| name.clone()));
        }
        (has_news, changed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn document_of(bytes: &[u8]) -> (tempfile::TempDir, Document) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.jz"), bytes).unwrap();
        let document = Document::open(folder.path().join("a.jz").canonicalize().unwrap()).unwrap();
        (folder, document)
    }

    #[test]
    fn a_file_is_saved_in_its_own_encoding_and_line_ends() {
        let encodings: [fn(&str) -> Vec<u8>; 5] = [
            |text| text.into(),
            |text| text.replace('\n', "\r").into(),
            |text| format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into(),
            |text| {
                format!("\u{FEFF}{}", text.replace('\n', "\r\n"))
                    .encode_utf16()
                    .flat_map(u16::to_le_bytes)
                    .collect()
            },
            |text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for encoded in encodings {
            let (_folder, mut document) = document_of(&encoded("é\n\tb\n"));
            assert_eq!(document.text, "é\n\tb\n");
            document.edit("é\n\t🐜\nb\n").unwrap();
            document.save(false).unwrap();
            assert_eq!(fs::read(&document.path).unwrap(), encoded("é\n\t🐜\nb\n"));
        }
    }

    #[test]
    fn a_file_that_changed_meanwhile_is_not_overwritten_even_after_a_restart() {
        let (_folder, mut document) = document_of(b"old");
        document.edit("mine").and_then(|()| document.keep_draft()).unwrap();
        fs::write(&document.path, "theirs").unwrap();
        assert!(document.save(false).unwrap_err().contains("changed on disk"));

        let mut again = Document::open(document.path.clone()).unwrap();
        assert!(again.is_in_conflict && again.text == "mine" && again.save(false).is_err());
        assert_eq!(fs::read(&again.path).unwrap(), b"theirs");
        again.save(true).unwrap();
        assert_eq!(fs::read(&again.path).unwrap(), b"mine");
        assert!(!draft_path(&again.path).exists());
    }

    #[test]
    fn another_encoding_is_shown_but_never_written() {
        let (_folder, mut document) = document_of(b"caf\xE9");
        assert!(document.text.starts_with("caf") && document.edit("x").is_err());
    }
}
