//! From a file to a checked program.

mod files;
mod library;
mod preprocessor;
mod registry;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jazzyk_engine::{Checked, Override, Program, Surroundings};
use jazzyk_sdk::host::{ModuleType, link};
use jazzyk_sdk::{Error, Host};
use jazzyk_syntax::{Diagnostic, File, Place, Source, Span};

use crate::control::Control;
use crate::watchdog::{Lost, Worker, supervise, time_limit_error};
use crate::{Console, Limits};
pub use library::LibraryError;
use preprocessor::Preprocessor;
pub use registry::Registry;

/// More than this many messages bury the first, which is the one to read.
const MOST_DIAGNOSTICS: usize = 50;

#[derive(Clone, Debug)]
pub enum Input {
    File(PathBuf),
    StandardInput,
    /// The path stands in messages, and says where files beside the program are.
    Text(PathBuf, String),
}

#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// Macros, by name.
    pub definitions: Vec<(String, String)>,
    pub include_folders: Vec<PathBuf>,
    pub allow_shell: bool,
    pub overrides: Vec<Override>,
    pub limits: Limits,
    /// Keep what modules say for the trace.
    pub trace: bool,
}

/// A program that passed the check.
pub struct Loaded {
    pub(crate) source: Arc<Source>,
    pub(crate) program: Program,
    pub(crate) remarks: Vec<Diagnostic>,
    pub(crate) limits: Limits,
}

/// The text after macros. `None` once errors have gone to the console.
pub fn expand(input: &Input, options: &LoadOptions, console: &Arc<dyn Console>) -> Option<Source> {
    let (source, diagnostics) = expanded(input, options, &Control::new(Arc::clone(console)));
    report(&**console, &source, diagnostics).then_some(source)
}

/// Expands, parses and checks, running and connecting nothing. `None` once errors have gone to the console.
pub fn load(
    input: &Input,
    options: &LoadOptions,
    registry: &Registry,
    console: &Arc<dyn Console>,
) -> Option<Loaded> {
    let (control, limits) = (Control::new(Arc::clone(console)), options.limits);
    let (source, mut diagnostics) = expanded(input, options, &control);
    if diagnostics.iter().any(Diagnostic::is_error) {
        report(&**console, &source, diagnostics);
        return None;
    }
    let source = Arc::new(source);
    let work = {
        let (source, control) = (Arc::clone(&source), Arc::clone(&control));
        let (overrides, types, trace) = (options.overrides.clone(), registry.types(), options.trace);
        move |worker| {
            let (tree, mut diagnostics) = jazzyk_syntax::parse(&source, limits.syntax);
            let host = link(Arc::clone(&control), limits.syntax.nesting, trace);
            let mut checking = Checking { types, host, control, worker, limits };
            let mut checked = jazzyk_engine::check(&source, &tree, &overrides, &mut checking);
            diagnostics.append(&mut checked.diagnostics);
            Checked { diagnostics, ..checked }
        }
    };
    let mut checked = supervise(&control, &limits, |_| {}, work).unwrap_or_else(|lost| Checked {
        program: None,
        diagnostics: vec![lost_error(lost, &limits)],
        remarks: Vec::new(),
    });
    diagnostics.append(&mut checked.diagnostics);
    let is_sound = report(&**console, &source, diagnostics);
    Some(Loaded { program: checked.program.filter(|_| is_sound)?, source, remarks: checked.remarks, limits })
}

fn expanded(input: &Input, options: &LoadOptions, control: &Arc<Control>) -> (Source, Vec<Diagnostic>) {
    let limits = options.limits;
    let (input, options, console) = (input.clone(), options.clone(), Arc::clone(&control.console));
    let work = move |_| {
        let (path, bytes) = match input {
            Input::File(path) => (path.clone(), files::read(&path, &limits)),
            Input::Text(path, text) => (path, Ok(text.into_bytes())),
            Input::StandardInput => ("<stdin>".into(), files::read_standard_input(&limits)),
        };
        let file = File::decode(path, &bytes.map_err(|cause| Diagnostic::error(Place::Nowhere, cause))?)?;
        let mut preprocessor = Preprocessor::new(&options, &*console);
        Ok(jazzyk_syntax::expand(file, &options.definitions, limits.syntax, &mut preprocessor))
    };
    let outcome =
        supervise(control, &limits, |_| {}, work).unwrap_or_else(|lost| Err(lost_error(lost, &limits)));
    outcome.unwrap_or_else(|error| (Source::default(), vec![error]))
}

pub(crate) fn lost_error(lost: Lost, limits: &Limits) -> Diagnostic {
    match lost {
        Lost::Stuck { span, .. } => {
            let error = time_limit_error(limits);
            Diagnostic { help: error.fix().map(str::to_owned), ..Diagnostic::error(span, error.cause()) }
        }
        Lost::NoThread(error) => Diagnostic::error(Place::Nowhere, format!("cannot start a thread: {error}"))
            .with_help("its stack grows with --max-nesting"),
    }
}

/// Shows each message once, in source order, and returns whether none was an error.
fn report(console: &dyn Console, source: &Source, mut diagnostics: Vec<Diagnostic>) -> bool {
    let is_sound = !diagnostics.iter().any(Diagnostic::is_error);
    diagnostics
        .sort_by_key(|diagnostic| if let Place::Source(span) = diagnostic.place { span.start } else { 0 });
    // A mistake in a macro comes up at each of its calls.
    let mut seen = HashSet::new();
    diagnostics.retain(|diagnostic| match diagnostic.place {
        Place::Source(span) => seen.insert((source.position(span).to_string(), diagnostic.message.clone())),
        _ => true,
    });
    let count = diagnostics.len();
    if count > MOST_DIAGNOSTICS {
        diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error());
        diagnostics.truncate(MOST_DIAGNOSTICS);
        let message = format!("{} more errors and warnings are not shown", count - MOST_DIAGNOSTICS);
        diagnostics.push(Diagnostic::warning(Place::Nowhere, message));
    }
    diagnostics.iter().for_each(|diagnostic| console.report(source, diagnostic));
    is_sound
}

struct Checking {
    types: Vec<(String, Arc<ModuleType>)>,
    host: Host,
    control: Arc<Control>,
    worker: Worker,
    limits: Limits,
}

impl Surroundings for Checking {
    fn types(&self) -> &[(String, Arc<ModuleType>)] {
        &self.types
    }

    fn host(&self) -> &Host {
        &self.host
    }

    fn read(&mut self, path: &Path) -> Result<Vec<u8>, String> {
        files::read(path, &self.limits)
    }

    fn identify(&mut self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| path.to_owned())
    }

    fn enter(&mut self, span: Span) {
        self.control.watch.enter(0, span);
    }

    fn leave(&mut self) -> Option<Error> {
        self.control.watch.leave(self.worker).map(|_| time_limit_error(&self.limits))
    }
}
