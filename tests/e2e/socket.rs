//! The `socket` module.
