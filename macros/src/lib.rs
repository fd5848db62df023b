//! The standard macro library, carried inside the binary.

/// Each file's name for `include`, and its text.
pub const FILES: &[(&str, &str)] = &[
    ("arena.m4", include_str!("../arena.m4")),
    ("bdi.m4", include_str!("../bdi.m4")),
    ("mail.m4", include_str!("../mail.m4")),
    ("plan.m4", include_str!("../plan.m4")),
];
