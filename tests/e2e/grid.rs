//! The `grid` module.
