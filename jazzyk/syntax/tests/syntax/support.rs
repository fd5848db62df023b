//! Loads programs in a world made of a few files, a pretend shell and a clock that ticks when read.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jazzyk_syntax::ast::Program;
use jazzyk_syntax::{Diagnostic, Environment, File, Limits, Source, Span, expand, parse};

const FILES: [(&str, &[u8]); 6] = [
    ("lib/moves.m4", b"include(`speed.m4')define(`WALK', `act body [{ walk(SPEED) }]')dnl\n"),
    ("lib/speed.m4", b"define(`SPEED', `3')"),
    ("lib/load.m4", b"define(`LOAD', `include(`$1')')"),
    ("where.m4", b"\n__file__:__line__"),
    ("itself.m4", b"include(`itself.m4')"),
    ("latin1.m4", b"// caf\xE9\n"),
];

#[derive(Default)]
pub struct World {
    pub allows_shell: bool,
    pub messages: String,
    readings: Cell<u32>,
}

impl Environment for World {
    fn include(&mut self, name: &str, from: &Path) -> Result<(PathBuf, Vec<u8>), String> {
        let path = from.with_file_name(name);
        let found = FILES.iter().find(|(known, _)| Path::new(known) == path);
        found.map(|(_, bytes)| (path, bytes.to_vec())).ok_or(format!("there is no file `{name}`"))
    }

    fn shell(&mut self, command: &str, _: &Path) -> Result<(String, i32), String> {
        if self.allows_shell {
            Ok((command.to_lowercase(), 7))
        } else {
            Err("this needs --allow-shell".into())
        }
    }

    fn message(&mut self, text: &str) {
        self.messages += text;
    }

    fn elapsed(&self) -> Duration {
        self.readings.set(self.readings.get() + 1);
        Duration::from_micros(100) * self.readings.get()
    }
}

pub fn expand_in(world: &mut World, text: &str, limits: Limits) -> (Source, Vec<Diagnostic>) {
    let definitions = [("HOST".to_owned(), "ws://arena:9".to_owned())];
    expand(File { path: "agent.jz".into(), text: text.into() }, &definitions, limits, world)
}

/// The text after macros, which must raise no diagnostic.
#[track_caller]
pub fn expanded(text: &str) -> String {
    let (source, diagnostics) = expand_in(&mut World::default(), text, Limits::default());
    assert!(diagnostics.is_empty(), "{text}\n{}", source.render(&diagnostics[0], false));
    source.text().to_owned()
}

#[track_caller]
pub fn assert_expansions(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(expanded(text), *expected, "in {text}");
    }
}

pub struct Loaded {
    pub source: Source,
    pub program: Program,
    pub diagnostics: Vec<Diagnostic>,
}

impl Loaded {
    pub fn rendered(&self) -> String {
        self.diagnostics.iter().map(|diagnostic| self.source.render(diagnostic, false) + "\n").collect()
    }

    /// Where `wanted` stands for the `nth` time in the expanded text.
    pub fn span(&self, wanted: &str, nth: usize) -> Span {
        let (start, _) = self.source.text().match_indices(wanted).nth(nth).expect("the text is there");
        Span { start: start as u32, end: (start + wanted.len()) as u32 }
    }
}

pub fn load_with(text: &str, limits: Limits) -> Loaded {
    let (source, mut diagnostics) = expand_in(&mut World::default(), text, limits);
    let (program, more) = parse(&source, limits);
    diagnostics.extend(more);
    Loaded { source, program, diagnostics }
}

pub fn load(text: &str) -> Loaded {
    load_with(text, Limits::default())
}
