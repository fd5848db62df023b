//! The page and server behind `jazzyk studio`.
