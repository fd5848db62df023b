//! The `rhai` module.
