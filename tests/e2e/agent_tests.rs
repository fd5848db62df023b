//! `jazzyk test`.
