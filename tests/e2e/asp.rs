//! The `asp` module.
