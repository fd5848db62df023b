//! Jazzyk module: a 2D world that a team shares.
