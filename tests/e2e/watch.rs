//! Swapping the program in mid-run.
