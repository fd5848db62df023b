//! From a file to a checked program.

mod archive;
mod files;
mod library;
mod misuse;
mod preprocessor;
mod registry;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use jazzyk_engine::{Checked, Declared, Override, Program, Surroundings, check_again};
use jazzyk_sdk::host::{ModuleType, link};
use jazzyk_sdk::{Error, Host, Random};
use jazzyk_syntax::{
    Decode, Diagnostic, Environment, File, Notation, Place, Position, Source, Span, ast,
    expand_with_appendices,
};

use crate::control::Control;
use crate::watchdog::{Lost, Worker, supervise, time_limit_error};
use crate::{Console, Limits};
pub use archive::Archive;
use archive::{Outside, Question};
pub(crate) use archive::{Stamp, Stamps, stamp};
pub use files::Drafts;
pub(crate) use files::cause;
pub use files::read as read_file;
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
    /// What an earlier load read, and nothing else.
    Archived(Archive),
}

/// Reads a source's appendices, and changes the program's tree to suit. It returns what is wrong with them.
pub type Amend = Arc<dyn Fn(&Source, &mut ast::Program) -> Vec<Diagnostic> + Send + Sync>;

#[derive(Clone, Default)]
pub struct LoadOptions {
    /// Macros, by name.
    pub definitions: Vec<(String, String)>,
    pub include_folders: Vec<PathBuf>,
    /// What gives a notation's names their meaning.
    pub library: Option<PathBuf>,
    pub allow_shell: bool,
    pub overrides: Vec<Override>,
    pub limits: Limits,
    /// Keep what modules say for the trace.
    pub trace: bool,
    /// Texts to expand after the program, each with the path that stands for it in messages.
    pub appendices: Vec<(PathBuf, Vec<u8>)>,
    /// Without it each appendix is a query, and the aside of the same number.
    pub amend: Option<Amend>,
    pub drafts: Drafts,
}

/// A program that passed the check.
pub struct Loaded {
    pub source: Arc<Source>,
    pub program: Program,
    pub options: LoadOptions,
    pub(crate) remarks: Vec<Diagnostic>,
    pub(crate) archive: Archive,
    pub(crate) stamps: Stamps,
    fingerprint: OnceLock<u64>,
}

impl Loaded {
    /// The same program, whatever has become of its files.
    pub fn input(&self) -> Input {
        Input::Archived(self.archive.clone())
    }

    /// The files that it read, or looked for.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.stamps.keys().map(PathBuf::as_path).chain(self.archive.paths())
    }

    /// Equal for two programs that start alike and do the same.
    pub(crate) fn fingerprint(&self) -> u64 {
        *self.fingerprint.get_or_init(|| {
            let mut hash = Random::new(0);
            hash.absorb_value(&self.source.text()[..self.source.program().end as usize].into());
            let is_own = |module: &&Declared| module.span.start < self.source.program().end;
            self.program.modules.iter().filter(is_own).for_each(|module| hash.absorb(module.fingerprint));
            hash.bits()
        })
    }

    /// Whether a notation's front end wrote this, and no macro.
    pub(crate) fn is_translation(&self, span: Span) -> bool {
        self.source.is_translated()
            && self.source.position_in_notation(span) == Some(self.source.position(span))
    }

    /// Whether a translation asks this of its own state, which is in a module named as the file's extension.
    pub fn is_bookkeeping(&self, span: Span, module: usize) -> bool {
        let extension = || self.source.position(span).path.extension().unwrap_or_default();
        self.is_translation(span) && extension().eq_ignore_ascii_case(&self.program.modules[module].name)
    }

    /// Where the user wrote this: for text from a notation's library or the standard one, that is the call.
    pub fn place_of(&self, span: Span) -> Position<'_> {
        let own =
            || self.source.positions(span).into_iter().find(|it| !it.path.starts_with(preprocessor::LIBRARY));
        self.source.position_in_notation(span).or_else(own).unwrap_or_else(|| self.source.position(span))
    }
}

/// The text after macros; of a notation, a program that runs the same wherever it is saved. `None` once errors have gone to the console.
pub fn expand(input: &Input, options: &LoadOptions, console: &Arc<dyn Console>) -> Option<String> {
    let control = Control::new(Arc::clone(console));
    let (source, diagnostics) = expanded(input, options, None, &Outside::of(input), &control);
    let absolute = |folder: &Path| preprocessor::or_current(folder).canonicalize().ok();
    report(&**console, &source, diagnostics).then(|| source.standalone(absolute))
}

/// What `front_end` makes of the program, whatever its extension. `None` once errors have gone to the console.
pub fn export(
    input: &Input,
    options: &LoadOptions,
    front_end: Notation,
    console: &Arc<dyn Console>,
) -> Option<String> {
    let control = Control::new(Arc::clone(console));
    let (source, diagnostics) = expanded(input, options, Some(front_end), &Outside::of(input), &control);
    report(&**console, &source, diagnostics).then(|| source.text().to_owned())
}

/// Expands, parses and checks, running and connecting nothing. `None` once errors have gone to the console.
pub fn load(
    input: &Input,
    options: &LoadOptions,
    registry: &Registry,
    console: &Arc<dyn Console>,
) -> Option<Loaded> {
    load_again(input, options, registry, console, None).0
}

/// As [`load`], for a program that is to take over from `running`, between two of its steps. It also gives
/// the files that it tried to read.
pub(crate) fn load_again(
    input: &Input,
    options: &LoadOptions,
    registry: &Registry,
    console: &Arc<dyn Console>,
    running: Option<&Arc<Loaded>>,
) -> (Option<Loaded>, Stamps) {
    let (control, limits) = (Control::new(Arc::clone(console)), options.limits);
    let outside = Outside::of(input);
    let (source, mut diagnostics) = expanded(input, options, None, &outside, &control);
    if diagnostics.iter().any(Diagnostic::is_error) {
        report(&**console, &source, diagnostics);
        return (None, outside.stamps());
    }
    let source = Arc::new(source);
    let work = {
        let (source, control, outside) = (Arc::clone(&source), Arc::clone(&control), Arc::clone(&outside));
        let (options, types, running) = (options.clone(), registry.types(), running.cloned());
        move |worker| {
            let (tree, mut diagnostics) = parse(&source, &options);
            let mut misuses = misuse::misuses(&source, &tree, &types);
            if !misuses.is_empty() {
                diagnostics.append(&mut misuses);
                return Checked { program: None, diagnostics, remarks: Vec::new() };
            }
            let host = link(Arc::clone(&control), limits.syntax.nesting, options.trace);
            let mut checking =
                Checking { types, host, control, outside, worker, limits, drafts: options.drafts };
            let running = running.as_ref().map(|loaded| &loaded.program);
            let mut checked = check_again(&source, &tree, &options.overrides, &mut checking, running);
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
    let loaded = checked.program.filter(|_| is_sound).map(|program| Loaded {
        source,
        program,
        options: options.clone(),
        remarks: checked.remarks,
        archive: outside.archive(),
        stamps: outside.stamps(),
        fingerprint: OnceLock::new(),
    });
    (loaded, outside.stamps())
}

fn parse(source: &Source, options: &LoadOptions) -> (ast::Program, Vec<Diagnostic>) {
    let (mut tree, mut diagnostics) = jazzyk_syntax::parse(source, options.limits.syntax);
    if let Some(amend) = &options.amend {
        diagnostics.append(&mut amend(source, &mut tree));
        return (tree, diagnostics);
    }
    for &appendix in source.appendices() {
        let (query, mut more) = jazzyk_syntax::parse_query(source, appendix, options.limits.syntax);
        tree.asides.extend(query.map(|query| ast::Aside::Query(query, appendix)));
        diagnostics.append(&mut more);
    }
    (tree, diagnostics)
}

fn expanded(
    input: &Input,
    options: &LoadOptions,
    front_end: Option<Notation>,
    outside: &Arc<Outside>,
    control: &Arc<Control>,
) -> (Source, Vec<Diagnostic>) {
    let (limits, outside) = (options.limits, Arc::clone(outside));
    let (input, options, console) = (input.clone(), options.clone(), Arc::clone(&control.console));
    let work = move |_| {
        let program = outside.ask(&Question::Program, || match input {
            Input::File(path) => {
                outside.note(&path);
                options.drafts.read(&path, &limits).map(|bytes| (path, bytes))
            }
            Input::Text(path, text) => Ok((path, text.into_bytes())),
            Input::StandardInput => {
                files::read_standard_input(&limits).map(|bytes| ("<stdin>".into(), bytes))
            }
            Input::Archived(_) => unreachable!("an archive fetches nothing"),
        });
        let (path, bytes) = program.map_err(|cause| Diagnostic::error(Place::Nowhere, cause))?;
        let mut preprocessor = Preprocessor::new(&options, &*console, &outside);
        preprocessor.forced = front_end.map(|front_end| (path.clone(), front_end));
        let decode = preprocessor.notation(&path).map_or(File::decode as Decode, |it| it.decode);
        let file = decode(path, &bytes)?;
        let appendices = options.appendices.iter().map(|(path, bytes)| File::decode(path.clone(), bytes));
        let appendices = appendices.collect::<Result<_, _>>()?;
        let (source, mut diagnostics) =
            expand_with_appendices(file, appendices, &options.definitions, limits.syntax, &mut preprocessor);
        if let Some(library) =
            options.library.as_ref().filter(|_| !source.is_translated() && diagnostics.is_empty())
        {
            let message = format!("the library `{}` is not used: only a notation has one", library.display());
            let help = format!("in Jazzyk, write include(`{}')", library.display());
            diagnostics.push(Diagnostic::warning(Place::Nowhere, message).with_help(help));
        }
        Ok((source, diagnostics))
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
pub(crate) fn report(console: &dyn Console, source: &Source, mut diagnostics: Vec<Diagnostic>) -> bool {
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
    outside: Arc<Outside>,
    worker: Worker,
    limits: Limits,
    drafts: Drafts,
}

impl Surroundings for Checking {
    fn types(&self) -> &[(String, Arc<ModuleType>)] {
        &self.types
    }

    fn host(&self) -> &Host {
        &self.host
    }

    fn read(&mut self, path: &Path) -> Result<Vec<u8>, String> {
        let read = || {
            self.outside.note(path);
            Ok((PathBuf::new(), self.drafts.read(path, &self.limits)?))
        };
        self.outside.ask(&Question::File(path), read).map(|(_, bytes)| bytes)
    }

    fn identify(&mut self, path: &Path) -> PathBuf {
        let find = || Ok((path.canonicalize().map_err(|error| cause(&error))?, Vec::new()));
        self.outside.ask(&Question::Identity(path), find).map_or_else(|_| path.to_owned(), |(found, _)| found)
    }

    fn enter(&mut self, span: Span) {
        self.control.watch.enter(0, span);
    }

    fn leave(&mut self) -> Option<Error> {
        self.control.watch.leave(self.worker).map(|_| time_limit_error(&self.limits))
    }
}
