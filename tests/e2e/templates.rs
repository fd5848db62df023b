//! `jazzyk new`.
