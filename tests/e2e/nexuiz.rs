//! The `nexuiz` module, against the real server.
