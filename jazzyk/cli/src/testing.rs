//! `jazzyk test`.

mod files;
mod report;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use clap::Args;
use jazzyk_runtime::{Console, LoadOptions, Override, Picking, Registry};
use jazzyk_sdk::Error;
use jazzyk_testing::{Options, TestFile};

use self::report::{Keeper, Report};
use crate::arguments::{Libraries, Reading, setting};
use crate::registry::registry_within;
use crate::terminal::Shown;

const SEEDS: u64 = 100;

#[derive(Args)]
#[command(
    after_help = "Status: 0 if all tests pass; 1 if one fails; 2 for a wrong call, a file that fails its \
                        check, or no tests."
)]
pub struct Test {
    /// Test files, programs with a NAME.test.jz beside them, or folders to look through
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Run the test of this name, or else those whose names hold it
    #[arg(long, value_name = "NAME")]
    only: Option<String>,
    /// Run each test with the seeds 1 to N [default: what the test says, or 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    seeds: Option<u64>,
    /// Run each test with this seed alone
    #[arg(long, value_name = "N", conflicts_with = "seeds")]
    seed: Option<u64>,
    /// Show each step's queries, answers and updates on standard error
    #[arg(long, requires = "seed")]
    trace: bool,
    /// List the rules and updates that no test reached
    #[arg(long)]
    coverage: bool,
    /// Write the results to FILE as JUnit's XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Pick among all alternatives and answers, not only the enabled ones
    #[arg(long)]
    literal: bool,
    #[command(flatten)]
    libraries: Libraries,
    /// Give a module's setting, over what the program says
    #[arg(long = "set", value_name = "MODULE.KEY=VALUE", value_parser = setting)]
    overrides: Vec<Override>,
    #[command(flatten)]
    reading: Reading,
}

pub fn test(arguments: &Test, console: &Arc<dyn Console>) -> Option<i32> {
    let overrides = arguments.overrides.clone();
    let options = Options {
        load: LoadOptions { trace: arguments.trace, overrides, ..arguments.reading.options() },
        picking: if arguments.literal { Picking::Literal } else { Picking::Enabled },
    };
    let paths = files::find(&arguments.paths).shown()?;
    arguments.junit.as_deref().map(files::check_report).transpose().shown()?;
    let registry = registry_within(&arguments.libraries, options.load.limits.call_time)?;
    // Walking or freeing a deep program takes a deep stack.
    let thread = std::thread::Builder::new().stack_size(options.load.limits.stack_bytes());
    std::thread::scope(|scope| {
        let running = thread.spawn_scoped(scope, || arguments.run(&paths, &options, &registry, console));
        let running =
            running.map_err(|error| Error::new(format!("cannot start a thread: {error}"))).shown()?;
        running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

impl Test {
    fn run(
        &self,
        paths: &[PathBuf],
        options: &Options,
        registry: &Registry,
        console: &Arc<dyn Console>,
    ) -> Option<i32> {
        let mut report = Report::new(console);
        for path in paths {
            let keeper = Arc::new(Keeper::new(console));
            let Some(file) = TestFile::load(path, options, registry, &(Arc::clone(&keeper) as _)) else {
                report.broken(path, &keeper);
                continue;
            };
            let tests = self.chosen(file.tests());
            for test in &tests {
                let (began, seeds) = (Instant::now(), self.seeds_of(test));
                let mut outcome = file.run(test, seeds.clone());
                if let Err(failure) = &mut outcome {
                    let command = self.repetition(path, &test.name.text, failure.seed, &options.load);
                    let error = &mut failure.errors[0];
                    let lines = error.help.take().into_iter().chain([format!("to repeat it: {command}")]);
                    error.help = Some(lines.collect::<Vec<_>>().join("\n"));
                }
                report.result(path, &file, test, seeds, began.elapsed(), outcome);
            }
            if !tests.is_empty() {
                file.add_to(&mut report.coverage);
            }
        }
        if let Some(name) = self.only.as_ref().filter(|_| report.is_empty()) {
            return Err(Error::new(format!("no test has `{name}` in its name"))).shown();
        }
        report.finish(self.coverage, self.junit.as_deref())
    }

    fn chosen<'t>(&self, tests: &'t [jazzyk_testing::Test]) -> Vec<&'t jazzyk_testing::Test> {
        let wanted = self.only.as_deref();
        match tests.iter().find(|test| Some(&*test.name.text) == wanted) {
            Some(test) => vec![test],
            None => tests.iter().filter(|test| test.name.text.contains(wanted.unwrap_or_default())).collect(),
        }
    }

    fn seeds_of(&self, test: &jazzyk_testing::Test) -> RangeInclusive<u64> {
        self.seed.map_or_else(|| 1..=self.seeds.or(test.seeds).unwrap_or(SEEDS), |seed| seed..=seed)
    }

    /// The command that runs one test with one seed, and all else as now.
    fn repetition(&self, path: &Path, name: &str, seed: u64, options: &LoadOptions) -> String {
        let start = if path.to_string_lossy().starts_with('-') { "./" } else { "" };
        let mut words = vec![format!("jazzyk test {}", quoted(&format!("{start}{}", path.display())))];
        let mut add = |flag: &str, value: String| {
            words.push(format!("{flag}{}{}", if value.starts_with('-') { "=" } else { " " }, quoted(&value)));
        };
        options.definitions.iter().for_each(|(name, text)| add("-D", format!("{name}={text}")));
        options.library.iter().for_each(|library| add("--library", library.display().to_string()));
        options.include_folders.iter().for_each(|folder| add("-I", folder.display().to_string()));
        self.overrides
            .iter()
            .for_each(|set| add("--set", format!("{}.{}={}", set.module, set.key, set.value)));
        for (name, library) in &self.libraries.modules {
            add("--module", format!("{name}={}", library.display()));
        }
        let mut given = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
        while let Some(limit) = given.find(|word| word.starts_with("--max-")) {
            match limit.split_once('=') {
                Some((flag, value)) => add(flag, value.to_owned()),
                None => add(&limit, given.next().unwrap_or_default()),
            }
        }
        add("--only", name.to_owned());
        add("--seed", seed.to_string());
        words.extend(options.allow_shell.then(|| "--allow-shell".to_owned()));
        words.extend(self.literal.then(|| "--literal".to_owned()));
        words.join(" ") + " --trace"
    }
}

/// As one word for a shell.
fn quoted(text: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "_-./=:,+".contains(character);
    match text {
        _ if !text.is_empty() && text.chars().all(is_plain) => text.to_owned(),
        _ => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
