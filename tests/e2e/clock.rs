//! The `clock` module.
