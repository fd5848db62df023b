//! The Gymnasium bridge and its agents.
