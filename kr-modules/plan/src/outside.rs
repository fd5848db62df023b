//! Hands a search to another planner. Its report is a step's input, so a replay does without the planner.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use jazzyk_planner::{Files, Request, read_plan};
use jazzyk_program::child::{Child, shell};
use jazzyk_sdk::bytes::{Reader, Writer};
use jazzyk_sdk::{Call, Error, Origin, Result, SettingValue};
use tempfile::TempDir;

use crate::frame::Ending;
use crate::searching::Verdict;

const VERSION: u64 = 1;
/// Fast Downward's statuses for a proof that there is no plan, by its translator and by its search.
const NO_PLAN: [i64; 2] = [10, 11];
/// The shell's, for a command that it cannot run or find.
const NOT_STARTED: [i64; 2] = [126, 127];
const LONGEST_PLAN: u64 = 16 << 20;
const LAST_WORDS: u64 = 400;

pub struct Planner {
    command: String,
    folder: PathBuf,
    origin: Origin,
}

/// The child is dropped first, so that nothing writes to the folder while it is removed.
pub struct Running {
    child: Child,
    folder: TempDir,
}

impl Planner {
    pub fn of(setting: SettingValue<'_>) -> Option<Planner> {
        let command = setting.string().filter(|command| !command.trim().is_empty())?.to_owned();
        let folder = std::path::absolute(Path::new(".").join(setting.directory)).unwrap_or_default();
        Some(Planner { command, folder, origin: setting.origin })
    }

    /// It runs in a folder of its own, since planners leave files with fixed names.
    pub fn start(&self, request: &Request) -> Result<Running> {
        let Files { domain, problem } = Files::of(request)?;
        let start = || -> io::Result<Running> {
            let folder = tempfile::Builder::new().prefix("jazzyk-plan-").tempdir()?;
            let paths =
                ["domain.pddl", "problem.pddl", "plan", "output"].map(|name| folder.path().join(name));
            fs::write(&paths[0], domain)?;
            fs::write(&paths[1], problem)?;
            let (mut command, output) = (shell(&self.command), File::create(&paths[3])?);
            command.current_dir(&folder).envs(["DOMAIN", "PROBLEM", "PLAN"].into_iter().zip(&paths));
            command.env("HERE", &self.folder).stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
            Ok(Running { child: Child::start(command)?, folder })
        };
        start().map_err(|error| Error::new(format!("cannot start the planner: {error}")).within(self.origin))
    }

    pub fn verdict(&self, report: &[u8], request: &Request, call: &mut Call<'_>) -> Result<Verdict> {
        let mut reader = Reader::new(report);
        reader.version(VERSION)?;
        let (status, plan, words) = (reader.signed()?, reader.text()?, reader.text()?);
        reader.finish()?;
        let error = |cause: String| Error::new(cause).within(self.origin);
        if plan.contains('(') {
            let wrong = |why: Error| error(format!("the planner's plan is wrong: {}", why.cause()));
            return read_plan(plan, request).map(Verdict::Plan).map_err(wrong);
        } else if NO_PLAN.contains(&status) {
            return Ok(Verdict::NoPlan(Vec::new()));
        } else if NOT_STARTED.contains(&status) {
            let fix = "it runs in a temporary folder; $HERE is the folder of this setting";
            return Err(error(format!("cannot start the planner: {words}")).with_fix(fix));
        }
        let ending = if status < 0 { "by a signal".to_owned() } else { format!("with status {status}") };
        let said = if words.is_empty() { String::new() } else { format!("; its last words: {words}") };
        let fix = "it must write one (action argument …) a line to $PLAN, or end with status 10 or 11 if there is none";
        call.warn(error(format!("the planner ended {ending} and no plan{said}")).with_fix(fix));
        Ok(Verdict::GaveUp(Ending::PlannerFailed))
    }
}

impl Running {
    /// `None` while it runs.
    pub fn report(&mut self) -> Option<Vec<u8>> {
        let status = self.child.status()?.code().unwrap_or(-1);
        // A planner that improves on its plans numbers them.
        let numbered = (1..).map(|number| self.folder.path().join(format!("plan.{number}")));
        let path =
            numbered.take_while(|path| path.exists()).last().unwrap_or(self.folder.path().join("plan"));
        let plan = tail(&path, LONGEST_PLAN).unwrap_or_default();
        let words = tail(&self.folder.path().join("output"), LAST_WORDS).unwrap_or_default();
        let words = Vec::from_iter(words.replace(char::is_control, " ").split_whitespace()).join(" ");
        let mut report = Writer::default();
        report.unsigned(VERSION).signed(status.into()).text(&plan).text(&words);
        Some(report.finish())
    }
}

fn tail(path: &Path, most: u64) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(most)))?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
