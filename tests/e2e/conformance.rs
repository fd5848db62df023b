//! `jazzyk modules --test`.
