//! Loads programs and modules, and runs an agent from `initialize` to `finalize`.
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
    load::{Amend, Input, LibraryError, LoadOptions, Loaded, Registry, expand, export, load},
    run::{
        Agent, Aids, Ending, Fault, Keyframe, Machine, Mind, Rate, RunOptions, Stepped, Tape, Tracing,
        describe,
    },
    tape::{Recorder, Recording, Wrapping},
    watchdog::has_abandoned_a_call,
};
