//! Recordings: a program, and all that reached its run from outside. `doc/formats.md` describes the file.

mod blocks;
mod header;
mod player;
mod recorder;
mod scene;
mod team;

use jazzyk_engine::{Call, Program};
use jazzyk_sdk::host::Description;
use jazzyk_sdk::{Random, Value};

use crate::Loaded;
pub(crate) use blocks::Bookmark;
pub(crate) use header::write as header_of;
pub use header::{Recording, Wrapping};
pub(crate) use player::{Next, Player};
pub use recorder::Recorder;
pub(crate) use scene::{Outcome, Part};
pub use team::TeamRecording;
pub(crate) use team::{Act, Entry, Excerpt, TeamRecorder};

/// How a module takes part in a replay. Recordings hold these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    /// It runs again.
    SelfContained = 0,
    /// It runs again, on its recorded input.
    Replays = 1,
    /// What it said stands in for it.
    LeftOut = 2,
}

impl Class {
    pub fn of(module: &Description) -> Class {
        match module {
            Description { is_self_contained: true, .. } => Class::SelfContained,
            Description { can_replay: true, .. } => Class::Replays,
            _ => Class::LeftOut,
        }
    }
}

/// Names modules and calls by what they are, not by where they stand, so that a recording can be held
/// against an edited program, and does not depend on the order in which an engine asks its queries.
pub(crate) struct Names {
    pub modules: Vec<u64>,
    /// By their numbers.
    pub calls: Vec<u64>,
}

impl Names {
    pub fn new(loaded: &Loaded) -> Names {
        let program: &Program = &loaded.program;
        let name = |text: String| {
            let mut hash = Random::new(0);
            hash.absorb_value(&Value::from(text.as_str()));
            hash.bits()
        };
        let call = |call: &Call| name(loaded.source.excerpt(call.span, usize::MAX));
        Names {
            modules: program.modules.iter().map(|module| name(module.name.clone())).collect(),
            calls: program.calls().into_iter().map(call).collect(),
        }
    }
}
