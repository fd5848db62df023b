//! Loads programs and modules, and runs an agent or a team from `initialize` to `finalize`.
//!
//! To run agents inside your own program, use [`embed`]. All else here serves the `jazzyk` command, and
//! may change in any release.

mod checkpoint;
mod console;
mod control;
mod edits;
pub mod embed;
mod limits;
mod load;
mod run;
mod stored;
mod tape;
mod watchdog;

#[doc(hidden)]
pub use {
    checkpoint::Checkpoints,
    console::Console,
    control::Stopper,
    edits::Edits,
    jazzyk_engine::{Override, Picking},
    limits::Limits,
    load::{
        Amend, Drafts, Input, LibraryError, LoadOptions, Loaded, Registry, expand, export, load, read_file,
    },
    run::{
        Agent, Aids, Cast, Cue, Ending, Fault, Followed, Following, Heard, Keyframe, Machine, Mind, Portrait,
        Rate, RunOptions, Seat, Spectacle, Standing, Stepped, Tape, Team, TeamAids, TeamMind, TeamOptions,
        TeamReplay, Tracing, Trail, describe, read_roster,
    },
    tape::{Recorder, Recording, TeamRecording, Wrapping},
    watchdog::has_abandoned_a_call,
};
