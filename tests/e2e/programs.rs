//! Modules that are programs.
