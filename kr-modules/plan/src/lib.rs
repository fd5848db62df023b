//! Jazzyk module: layered planning, interleaved with execution.
