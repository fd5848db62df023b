//! The example plugin on SQLite.
