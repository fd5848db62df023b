//! The `urbi` module.
