//! Explores every pick of a Jazzyk agent, and judges its states.
//!
//! It serves the `jazzyk` command, and may change in any release.

mod admission;
mod claims;
mod cycles;
mod explore;
mod findings;
mod graph;
mod hush;
mod story;
mod table;
mod walker;

pub use admission::doubts;
pub use claims::{Claim, appendices};
pub use explore::{Bounds, Progress, explore};
pub use findings::{Findings, Stop, Verdict, counted, grouped};
pub use story::Story;

/// Why an agent cannot be verified: errors that are yet to be shown.
pub type Refusal = Vec<jazzyk_syntax::Diagnostic>;
