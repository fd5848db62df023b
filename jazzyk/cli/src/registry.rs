//! The module types on offer: those built in, and those that `--module` names.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jazzyk_program::{Launch, describe};
use jazzyk_runtime::{LibraryError, Limits, Registry};
use jazzyk_sdk::{Error, Table, table};

use crate::arguments::Libraries;
use crate::terminal::{Shown, remark};

const BUILT_IN: &[&Table] = &[
    table::<jazzyk_arena::Arena>(),
    table::<jazzyk_asp::Asp>(),
    table::<jazzyk_clock::Clock>(),
    table::<jazzyk_grid::Grid>(),
    table::<jazzyk_io::Io>(),
    table::<jazzyk_mail::Mail>(),
    table::<jazzyk_nexuiz::Nexuiz>(),
    table::<jazzyk_plan::Plan>(),
    table::<jazzyk_python::Python>(),
    table::<jazzyk_rhai::Rhai>(),
    table::<jazzyk_ruby::Ruby>(),
    table::<jazzyk_socket::Socket>(),
    table::<jazzyk_urbi::Urbi>(),
    table::<jazzyk_waypoints::Waypoints>(),
];

/// `None` after an error has been shown.
pub fn registry(libraries: &Libraries) -> Option<Registry> {
    registry_within(libraries, Limits::default().call_time)
}

/// As [`registry`], with the time that a program has to describe itself.
pub fn registry_within(libraries: &Libraries, patience: Duration) -> Option<Registry> {
    let mut registry = Registry::default();
    for table in BUILT_IN {
        registry.link(table).expect("the SDK makes sound tables");
    }
    for (name, library) in &libraries.modules {
        load(&mut registry, name, library, patience).shown()?;
    }
    Some(registry)
}

/// Each type that is not built in, and how to find it from any folder.
pub fn libraries_in(registry: &Registry) -> Vec<(String, PathBuf)> {
    let whole = |place: &Path| match (
        place.to_str().and_then(|it| it.strip_prefix("exec:")),
        std::env::current_dir(),
    ) {
        (Some(command), Ok(folder)) => {
            let quoted = folder.to_string_lossy().replace('\'', r"'\''");
            format!("exec:cd '{quoted}' 2>/dev/null; {command}").into()
        }
        _ => place.canonicalize().unwrap_or_else(|_| place.to_owned()),
    };
    registry.iter().filter_map(|(name, _, place)| Some((name.to_owned(), whole(place?)))).collect()
}

/// With the `recorded` libraries, unless others are `given`. A built-in type stands in for one that is gone.
pub fn registry_for_replay(
    recorded: &[(String, PathBuf)],
    given: &Libraries,
    patience: Duration,
) -> Option<Registry> {
    let mut registry = registry_within(given, patience)?;
    for (name, place) in recorded {
        if given.modules.iter().any(|(other, _)| other.eq_ignore_ascii_case(name)) {
            continue;
        }
        let Err(error) = load(&mut registry, name, place, patience) else { continue };
        if !registry.iter().any(|(offered, ..)| offered == name) {
            let fix = format!("the recording needs it; say where it is now with --module {name}=LIBRARY");
            return Err(error.with_fix(fix)).shown();
        }
        remark(&format!("{}, so the built-in `{name}` takes its place", error.cause()));
    }
    Some(registry)
}

/// `place` is a library, a script or `exec:COMMAND`.
fn load(registry: &mut Registry, name: &str, place: &Path, patience: Duration) -> Result<(), Error> {
    let (launch, place) = match place.to_str().and_then(|text| text.strip_prefix("exec:")) {
        Some(command) => (Launch::shell(command), place.to_owned()),
        None => {
            // A script is looked for as a library is.
            let Err(error) = registry.load(name, place) else { return Ok(()) };
            let script = match &error {
                LibraryError::Unloadable { path, .. } => Launch::script(path).zip(Some(path.clone())),
                _ => None,
            };
            script
                .ok_or_else(|| error.fix().into_iter().fold(Error::new(error.to_string()), Error::with_fix))?
        }
    };
    registry.offer(name, describe(name, launch, patience)?, Some(place));
    Ok(())
}
