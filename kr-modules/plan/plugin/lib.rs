//! The `plan` module as a library of its own. Modules that are linked into one binary cannot each
//! export the entry point, so it stands here.

jazzyk_sdk::export_module!(jazzyk_plan::Plan);
