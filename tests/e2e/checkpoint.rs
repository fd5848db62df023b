//! Checkpoints and resumed runs.
