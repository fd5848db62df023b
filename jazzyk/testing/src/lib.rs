//! Runs users' tests of their Jazzyk agents.
