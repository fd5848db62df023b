//! The results: a line for each test as it ends, and the sum.

use std::io;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jazzyk_runtime::Console;
use jazzyk_sdk::{Error, Stream};
use jazzyk_syntax::{Diagnostic, Source};
use jazzyk_testing::{Case, Coverage, Failure, Test, TestFile, Verdict, counted, junit};

use super::files::write_report;
use crate::commands::{FAILED, REFUSED};
use crate::terminal::Shown;

pub struct Report<'c> {
    console: &'c Arc<dyn Console>,
    cases: Vec<Case>,
    broken_files: usize,
    pub coverage: Coverage,
    output_error: Option<io::Error>,
}

impl<'c> Report<'c> {
    pub fn new(console: &'c Arc<dyn Console>) -> Report<'c> {
        Report {
            console,
            cases: Vec::new(),
            broken_files: 0,
            coverage: Coverage::default(),
            output_error: None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.cases.is_empty()
    }

    /// Names are the user's text, so they may not steer the terminal.
    fn say(&mut self, line: &str) {
        let written = self.console.print(Stream::Output, &line.replace(char::is_control, " "));
        self.output_error = self.output_error.take().or(written.err());
    }

    /// A file that failed its check.
    pub fn broken(&mut self, path: &Path, keeper: &Keeper) {
        let file = path.display().to_string();
        self.say(&format!("{file}: not run"));
        self.broken_files += 1;
        let details = keeper.messages.lock().unwrap_or_else(PoisonError::into_inner).join("\n");
        let verdict = Verdict::Error("the file fails its check".to_owned(), details);
        self.cases.push(Case { name: file.clone(), file, line: 1, time: Duration::ZERO, verdict });
    }

    pub fn result(
        &mut self,
        path: &Path,
        tested: &TestFile,
        test: &Test,
        seeds: RangeInclusive<u64>,
        time: Duration,
        outcome: Result<(), Failure>,
    ) {
        let (file, name, source) = (path.display().to_string(), test.name.text.clone(), tested.source());
        if self.cases.last().is_none_or(|last| last.file != file) {
            self.say(&file);
        }
        let verdict = match outcome {
            Ok(()) => {
                self.say(&format!("  ok      {name} ({})", counted(seeds.end() - seeds.start() + 1, "seed")));
                Verdict::Passed
            }
            Err(Failure { seed, errors, is_error }) => {
                self.say(&format!("  FAILED  {name} (seed {seed})"));
                errors.iter().for_each(|error| self.console.report(source, error));
                let message = format!("seed {seed}: {}", errors[0].message);
                let details =
                    errors.iter().map(|error| source.render(error, false)).collect::<Vec<_>>().join("\n");
                if is_error { Verdict::Error(message, details) } else { Verdict::Failed(message, details) }
            }
        };
        let line = source.call_site(test.name.span).unwrap_or_else(|| source.position(test.name.span)).line;
        self.cases.push(Case { file, name, line, time, verdict });
    }

    /// Gives the status. `None` after an error has been shown.
    pub fn finish(mut self, lists_gaps: bool, xml: Option<&Path>) -> Option<i32> {
        let passed = self.cases.iter().filter(|case| matches!(case.verdict, Verdict::Passed)).count();
        let failed = self.cases.len() - passed - self.broken_files;
        let gaps: Vec<_> = self.coverage.gaps().iter().map(|gap| format!("  {gap}")).collect();
        if lists_gaps && !gaps.is_empty() {
            self.say("no test reached");
            gaps.iter().for_each(|gap| self.say(gap));
        }
        let mut sum = format!("{passed} passed, {failed} failed");
        if self.broken_files > 0 {
            sum += &format!(", {} not run", counted(self.broken_files, "file"));
        }
        if passed + failed > 0 {
            let hint = if lists_gaps || gaps.is_empty() { "" } else { " (--coverage lists the rest)" };
            sum += &format!("; reached {}{hint}", self.coverage.summary());
        }
        self.say(&sum);
        xml.map(|path| write_report(path, &junit(&self.cases))).transpose().shown()?;
        if let Some(error) = self.output_error.filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            return Err(Error::new(format!("cannot write the output: {error}"))).shown();
        }
        Some(match (self.broken_files, failed) {
            (0, 0) => 0,
            (0, _) => FAILED,
            _ => REFUSED,
        })
    }
}

/// Shows messages, and keeps them for the XML.
pub struct Keeper {
    console: Arc<dyn Console>,
    messages: Mutex<Vec<String>>,
}

impl Keeper {
    pub fn new(console: &Arc<dyn Console>) -> Keeper {
        Keeper { console: Arc::clone(console), messages: Mutex::default() }
    }
}

impl Console for Keeper {
    fn print(&self, stream: Stream, line: &str) -> io::Result<()> {
        self.console.print(stream, line)
    }

    fn report(&self, source: &Source, diagnostic: &Diagnostic) {
        self.messages.lock().unwrap_or_else(PoisonError::into_inner).push(source.render(diagnostic, false));
        self.console.report(source, diagnostic);
    }

    fn trace(&self, line: &str) -> io::Result<()> {
        self.console.trace(line)
    }
}
