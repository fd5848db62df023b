//! Steps through a Jazzyk run in both directions, and explains it.
//!
//! The past is always a replay: a live run is recorded as it goes. This crate serves the `jazzyk` command, and
//! may change in any release.

mod breakpoints;
mod command;
mod explain;
mod lines;
mod session;
mod timeline;
mod viewer;

pub use lines::Line;
pub use session::Session;
pub use timeline::Timeline;
pub use viewer::Viewer;
