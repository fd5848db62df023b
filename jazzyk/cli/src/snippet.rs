//! Asks the real expander and parser what the language can write.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jazzyk_syntax::ast::{Call, Mst, Program};
use jazzyk_syntax::{Environment, File, Limits};

/// The call in `OPERATOR MODULE [vars] FORMULA`.
pub fn call(text: &str) -> Option<Call> {
    match parse(text)?.mst? {
        Mst::Update(call) => Some(*call),
        _ => None,
    }
}

pub fn is_type_name(name: &str) -> bool {
    let program = parse(&format!("declare module m as {name}\nskip"));
    program.is_some_and(|program| program.declarations.first().is_some_and(|it| it.type_name.text == name))
}

pub fn is_operator_name(name: &str) -> bool {
    call(&format!("{name} m [{{ }}]")).is_some_and(|call| call.operator.is_some_and(|it| it.text == name))
}

pub fn is_setting_name(name: &str) -> bool {
    let program = parse(&format!("declare module m as t ({name} = 1)\nskip")).unwrap_or_default();
    program.declarations.first().and_then(|it| it.settings.first()).is_some_and(|it| it.key.text == name)
}

fn parse(text: &str) -> Option<Program> {
    let file = File::decode(PathBuf::new(), text.as_bytes()).ok()?;
    let (source, early) = jazzyk_syntax::expand(file, &[], Limits::default(), &mut Sealed(Instant::now()));
    let (program, late) = jazzyk_syntax::parse(&source, Limits::default());
    (!early.iter().chain(&late).any(|diagnostic| diagnostic.is_error())).then_some(program)
}

/// A world with no files and no shell.
struct Sealed(Instant);

impl Environment for Sealed {
    fn include(&mut self, _: &str, _: &Path) -> Result<(PathBuf, Vec<u8>), String> {
        Err(String::new())
    }

    fn shell(&mut self, _: &str, _: &Path) -> Result<(String, i32), String> {
        Err(String::new())
    }

    fn message(&mut self, _: &str) {}

    fn elapsed(&self) -> Duration {
        self.0.elapsed()
    }
}
