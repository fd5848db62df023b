//! A test file, loaded with stand-ins, and its tests over their seeds.

use std::collections::HashSet;
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use jazzyk_runtime::{
    Amend, Console, Input, LoadOptions, Loaded, Machine, Picking, Registry, RunOptions, Tracing, load,
};
use jazzyk_sdk::Stream;
use jazzyk_syntax::suite::{Suite, Test, parse_suite};
use jazzyk_syntax::{Diagnostic, Place, Source, ast};

use crate::journal::{Deed, Journal, SharedJournal};
use crate::slips::{Layout, slips};
use crate::stand_in::{has_stand_in, with_stand_ins};
use crate::trial::{Reached, Trial};
use crate::{Coverage, lock};

pub struct TestFile {
    loaded: Arc<Loaded>,
    tests: Vec<Test>,
    picking: Picking,
    console: Arc<Capture>,
    reached: Mutex<Reached>,
}

#[derive(Clone, Default)]
pub struct Options {
    pub load: LoadOptions,
    pub picking: Picking,
}

pub struct Failure {
    pub seed: u64,
    /// There is at least one.
    pub errors: Vec<Diagnostic>,
    /// An error in the run, and not an expectation that failed.
    pub is_error: bool,
}

impl TestFile {
    /// `None` once errors have gone to the console.
    pub fn load(
        path: &Path,
        options: &Options,
        registry: &Registry,
        console: &Arc<dyn Console>,
    ) -> Option<TestFile> {
        let refuse = |error| console.report(&Source::default(), &error);
        let bytes = read(path, &options.load).map_err(refuse).ok()?;
        let (journal, found) = (SharedJournal::default(), Arc::default());
        let amend =
            amendment(path.to_owned(), options.load.limits.syntax, registry.clone(), Arc::clone(&found));
        let load_options = LoadOptions {
            appendices: vec![(path.to_owned(), bytes)],
            amend: Some(amend),
            ..options.load.clone()
        };
        // The program's own grammar refuses tests, so the whole file comes as an appendix to nothing.
        let nothing = Input::Text(path.to_owned(), String::new());
        let loaded = load(&nothing, &load_options, &with_stand_ins(registry, &journal), console)?;
        let (tests, layout) = std::mem::take(&mut *lock(&found));
        let slips = slips(&loaded, layout);
        slips.iter().for_each(|slip| console.report(&loaded.source, slip));
        if slips.iter().any(Diagnostic::is_error) {
            return None;
        }
        let console = Arc::new(Capture {
            outer: Arc::clone(console),
            is_tracing: options.load.trace,
            journal,
            errors: Mutex::default(),
            warned: Mutex::default(),
        });
        Some(TestFile {
            loaded: Arc::new(loaded),
            tests,
            picking: options.picking,
            console,
            reached: Mutex::default(),
        })
    }

    pub fn tests(&self) -> &[Test] {
        &self.tests
    }

    pub fn source(&self) -> &Source {
        &self.loaded.source
    }

    /// Stops at the first seed that fails.
    pub fn run(&self, test: &Test, mut seeds: RangeInclusive<u64>) -> Result<(), Failure> {
        seeds.try_for_each(|seed| {
            let trace = self.console.is_tracing.then_some(Tracing::Text);
            let options =
                RunOptions { seed, picking: self.picking, trace, is_offline: true, ..RunOptions::default() };
            *lock(&self.console.journal) = Journal::default();
            let machine = Machine::new(Arc::clone(&self.loaded), options, Arc::clone(&self.console) as _);
            let miss = Trial::new(machine, &self.console.journal, &mut lock(&self.reached)).run(test).err();
            let mut errors = std::mem::take(&mut *lock(&self.console.errors));
            let is_error = match miss {
                None if errors.is_empty() => return Ok(()),
                None => true,
                Some(miss) => miss.add_to(&mut errors),
            };
            Err(Failure { seed, errors, is_error })
        })
    }

    pub fn add_to(&self, coverage: &mut Coverage) {
        coverage.add(&self.loaded, &lock(&self.reached));
    }
}

/// The expander keeps the exact limit on source. This one stops what is endless.
fn read(path: &Path, options: &LoadOptions) -> Result<Vec<u8>, Diagnostic> {
    let (most, mut bytes) = (options.limits.syntax.source_bytes as u64 * 4 + 2, Vec::new());
    let cause = match std::fs::File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes)) {
        Ok(size) if (size as u64) < most => return Ok(bytes),
        Ok(_) => "it is past the limit on source; raise that with --max-source MIB".to_owned(),
        Err(error) => error.to_string().split(" (os error").next().unwrap_or_default().to_owned(),
    };
    Err(Diagnostic::error(Place::Nowhere, format!("cannot read `{}`: {cause}", path.display())))
}

fn amendment(
    path: PathBuf,
    limits: jazzyk_syntax::Limits,
    registry: Registry,
    found: Arc<Mutex<(Vec<Test>, Layout)>>,
) -> Amend {
    Arc::new(move |source, tree| {
        let (Suite { mut program, tests, scripted }, mut errors) =
            parse_suite(source, source.appendices()[0], limits);
        redeclare(source, &path, &mut program.declarations);
        let is_sound = !errors.iter().any(Diagnostic::is_error);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if is_sound && tests.is_empty() {
            let error = Diagnostic::error(Place::Nowhere, format!("`{}` has no tests", path.display()));
            errors.push(error.with_help(
                "in a file NAME.test.jz, write include(`NAME.jz') and then `test \"what it shows\" { … }`",
            ));
        } else if is_sound && program.mst.is_none() {
            let help = format!("start the file with include(`{}')", name.replace(".test.jz", ".jz"));
            errors.push(Diagnostic::error(tests[0].name.span, "there is no program to test").with_help(help));
        }
        let unscriptable: Vec<_> = scripted.iter().filter(|it| is_real(it, &program, &registry)).collect();
        for module in &unscriptable {
            let error = Diagnostic::error(
                module.span,
                format!("`{}` is not a body, so it has no stand-in", module.text),
            );
            errors.push(error.with_help("set its state with `given` and an update, and ask it with a query"));
        }
        if !unscriptable.is_empty() || tests.is_empty() {
            program.asides.clear();
        }
        let has_script_file = program.declarations.iter().any(|it| {
            !it.type_name.text.eq_ignore_ascii_case("asp")
                && it.settings.iter().any(|it| it.key.text == "file")
        });
        let layout = Layout { asides: program.asides.len(), has_script_file };
        (*tree, *lock(&found)) = (program, (tests, layout));
        errors
    })
}

fn is_real(module: &ast::Name, program: &ast::Program, registry: &Registry) -> bool {
    let declared = program.declarations.iter().find(|declaration| declaration.name.text == module.text);
    let type_name = declared.map_or(module, |declaration| &declaration.type_name).text.to_lowercase();
    registry.iter().any(|(name, module, _)| name == type_name && !has_stand_in(module))
}

/// A declaration in the test file itself changes the program's: its settings, or its type.
fn redeclare(source: &Source, path: &Path, declarations: &mut Vec<ast::Declaration>) {
    let is_own = |declaration: &ast::Declaration| source.position(declaration.name.span).path == path;
    let (own, mut all): (Vec<_>, Vec<_>) = std::mem::take(declarations).into_iter().partition(is_own);
    let included = all.len();
    for change in own {
        match all[..included].iter_mut().find(|old| old.name.text == change.name.text) {
            Some(old) if old.type_name.text.eq_ignore_ascii_case(&change.type_name.text) => {
                old.settings.retain(|old| change.settings.iter().all(|new| new.key.text != old.key.text));
                old.settings.extend(change.settings);
            }
            Some(old) => *old = change,
            None => all.push(change),
        }
    }
    *declarations = all;
}

/// The console of the runs. It keeps their lines and errors, and shows each warning once.
struct Capture {
    outer: Arc<dyn Console>,
    is_tracing: bool,
    journal: SharedJournal,
    errors: Mutex<Vec<Diagnostic>>,
    warned: Mutex<HashSet<String>>,
}

impl Console for Capture {
    fn print(&self, stream: Stream, text: &str) -> io::Result<()> {
        let mut journal = lock(&self.journal);
        text.split('\n').for_each(|line| journal.add(Deed::Line(stream, line.to_owned())));
        drop(journal);
        if self.is_tracing { self.outer.trace(text) } else { Ok(()) }
    }

    fn report(&self, source: &Source, diagnostic: &Diagnostic) {
        if diagnostic.is_error() {
            lock(&self.errors).push(diagnostic.clone());
        } else if lock(&self.warned).insert(source.render(diagnostic, false)) {
            self.outer.report(source, diagnostic);
        }
    }

    fn trace(&self, line: &str) -> io::Result<()> {
        self.outer.trace(line)
    }
}
