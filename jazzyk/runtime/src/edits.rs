//! `--watch`: notices that a program's files were saved, and loads them again.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use std::{io, thread};

use jazzyk_syntax::{Diagnostic, Place};

use crate::control::{Chore, Control, lock};
use crate::load::{Stamp, Stamps, load_again, stamp};
use crate::{Console, Input, Loaded, Registry};

/// Looking works on any file system, and however an editor saves. A change must last from one look to the
/// next, so that half a save is not taken for a program.
const LOOK_EVERY: Duration = Duration::from_millis(100);

pub struct Edits {
    input: Input,
    registry: Registry,
    stamps: Arc<Mutex<Stamps>>,
}

/// `None` if no file has changed.
fn changed(stamps: &Mutex<Stamps>) -> Option<Vec<Stamp>> {
    let stamps = lock(stamps);
    let now: Vec<_> = stamps.keys().map(|path| stamp(path)).collect();
    (!stamps.values().eq(&now)).then_some(now)
}

impl Edits {
    /// `loaded` came from `input`.
    pub fn new(input: Input, registry: Registry, loaded: &Loaded) -> Edits {
        Edits { input, registry, stamps: Arc::new(Mutex::new(loaded.stamps.clone())) }
    }

    pub(crate) fn start(&self, control: Arc<Control>) -> io::Result<()> {
        let stamps: Weak<_> = Arc::downgrade(&self.stamps);
        let look = move || {
            let mut before = None;
            while let Some(now) = stamps.upgrade().map(|stamps| changed(&stamps)) {
                if now.is_some() && now == before {
                    control.call(Chore::Edit);
                }
                before = now;
                thread::sleep(LOOK_EVERY);
            }
        };
        thread::Builder::new().name("edits".to_owned()).spawn(look).map(drop)
    }

    pub(crate) fn are_pending(&self) -> bool {
        changed(&self.stamps).is_some()
    }

    /// `None` once errors have gone to the console.
    pub(crate) fn load(&self, running: &Arc<Loaded>, console: &Arc<dyn Console>) -> Option<Arc<Loaded>> {
        let mut stamps = lock(&self.stamps).clone();
        // A broken edit may not get as far as the file that will mend it, so none is dropped.
        stamps.iter_mut().for_each(|(path, known)| *known = stamp(path));
        let (loaded, read) =
            load_again(&self.input, &running.options, &self.registry, console, Some(running));
        stamps.extend(read);
        *lock(&self.stamps) = stamps;
        let (loaded, mut has_rules) = (loaded?, false);
        loaded.program.each_deed(|_| has_rules = true);
        // As an editor may leave the file for a moment, and it would hang up on every body.
        if !has_rules && loaded.program.modules.is_empty() {
            console.report(&loaded.source, &Diagnostic::error(Place::Nowhere, "the program is empty"));
            return None;
        }
        Some(Arc::new(loaded))
    }
}
