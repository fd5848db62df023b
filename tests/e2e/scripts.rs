//! The `python` and `ruby` modules.
