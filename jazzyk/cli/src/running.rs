//! `jazzyk run` and `jazzyk replay`.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use jazzyk_runtime::{
    Agent, Aids, Checkpoints, Console, Edits, Ending, Input, LoadOptions, Loaded, Mind, Picking, Rate,
    Recorder, Recording, Registry, RunOptions, Stopper, Tape, TeamMind, TeamRecording, Tracing, Wrapping,
    load,
};
use jazzyk_sdk::Error;

use crate::arguments::{Check, Libraries, rate, seconds};
use crate::commands::FAILED;
use crate::registry::{libraries_in, registry_for_replay, registry_within};
use crate::signals;
use crate::teams::{self, Pick, TeamFlags, not_a_team};
use crate::terminal::{Shown, Terminal, remark};

#[derive(Args)]
#[group(args = ["file"])]
pub struct Run {
    #[command(flatten)]
    pub start: Start,
    /// End after step N; in lockstep, after round N
    #[arg(long, value_name = "N")]
    pub steps: Option<u64>,
    #[command(flatten)]
    pub views: Views,
    /// Keep the agent's mind in FILE: every second, and at the end
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// The time between two checkpoints
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "1", requires = "checkpoint")]
    pub checkpoint_every: Duration,
    /// Swap in each saved edit of the program between two steps, keeping states and connections
    #[arg(long, conflicts_with_all = ["record", "profile"])]
    pub watch: bool,
}

/// What it takes to start a run.
#[derive(Args)]
pub struct Start {
    #[command(flatten)]
    pub check: Check,
    /// Seed the picks and chance, to repeat a run [default: a fresh seed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Pick among all alternatives and answers, not only the enabled ones
    #[arg(long)]
    literal: bool,
    /// Steps a second, or `max` [default: with a body, on input and else 50; without, max]
    #[arg(long, value_name = "HZ", value_parser = rate)]
    rate: Option<Rate>,
    /// Let an error end only its step
    #[arg(long)]
    keep_going: bool,
    /// Write the program and all that comes from outside to FILE, for `replay` and `debug`
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Go on from the checkpoint in FILE
    #[arg(long, value_name = "FILE")]
    pub resume: Option<PathBuf>,
    #[command(flatten)]
    pub team: TeamFlags,
}

#[derive(Args)]
pub struct Views {
    /// Show each step's queries, answers and updates, on standard error or in FILE; as JSON in a FILE.jsonl
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true)]
    trace: Option<Option<PathBuf>>,
    /// At the end, show counts and time for each line of the source
    #[arg(long)]
    pub profile: bool,
}

#[derive(Args)]
pub struct Replay {
    /// What `--record` wrote
    pub file: PathBuf,
    /// Hold this program against the recording, in place of the recorded one
    #[arg(long, value_name = "FILE")]
    pub program: Option<PathBuf>,
    #[command(flatten)]
    pub libraries: Libraries,
    /// End after step N
    #[arg(long, value_name = "N")]
    pub steps: Option<u64>,
    /// Steps a second [default: max]
    #[arg(long, value_name = "HZ", value_parser = rate)]
    pub rate: Option<Rate>,
    #[command(flatten)]
    pub views: Views,
    #[command(flatten)]
    pick: Pick,
}

/// A run that is ready to start.
pub struct Prepared {
    pub registry: Registry,
    pub loaded: Loaded,
    pub options: RunOptions,
    pub wrapping: Wrapping,
}

pub fn is_recording(path: &Path) -> bool {
    Recording::is_at(path) || TeamRecording::is_at(path)
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let whole = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    whole(one) == whole(other)
}

impl Start {
    /// Whether it says anything but the file and the libraries.
    pub fn shapes_the_run(&self) -> bool {
        let LoadOptions { definitions, overrides, .. } = self.check.options();
        let has_files = self.record.is_some() || self.resume.is_some();
        let has_pace = self.seed.is_some() || self.literal || self.rate.is_some() || self.keep_going;
        has_files || has_pace || self.team.any() || !definitions.is_empty() || !overrides.is_empty()
    }

    /// A run that is `resumed` goes on with its own seed and picking. `None` after an error has been shown.
    pub fn options(&self, resumed: Option<(u64, Picking)>) -> Option<RunOptions> {
        // Short enough to type again.
        let seed = self.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32);
        let (seed, picking) =
            resumed.unwrap_or((seed, if self.literal { Picking::Literal } else { Picking::Enabled }));
        if let Some(given) = self.seed.filter(|given| *given != seed) {
            let cause = format!("the checkpoint is of a run with --seed {seed}, not {given}");
            return Err(Error::new(cause).with_fix("leave out --seed: a resumed run goes on with its own"))
                .shown();
        }
        if self.literal && picking != Picking::Literal {
            let error = Error::new("the checkpoint is of a run without --literal");
            return Err(error.with_fix("leave it out: a resumed run picks as it did")).shown();
        }
        let (rate, keep_going) = (self.rate.unwrap_or_default(), self.keep_going);
        Some(RunOptions { seed, picking, rate, keep_going, ..RunOptions::default() })
    }

    /// `None` after an error has been shown.
    pub fn prepare(
        &self,
        resume: Option<&Path>,
        trace: bool,
        console: &Arc<dyn Console>,
    ) -> Option<Prepared> {
        let input = self.check.program.input();
        if let Input::File(path) = &input
            && is_recording(path)
        {
            let cause = format!("`{}` is a recording, not a program", path.display());
            return Err(Error::new(cause).with_fix("`jazzyk replay` and `jazzyk debug` open it")).shown();
        }
        if self.team.any() {
            return not_a_team("--lockstep, --threads, --broker and --only are");
        }
        let resumed = resume.map(Mind::open).transpose().shown()?;
        let options = self.options(resumed.as_ref().map(|mind| (mind.seed, mind.picking)))?;
        let load_options = LoadOptions { trace, ..self.check.options() };
        let registry = registry_within(&self.check.libraries, load_options.limits.call_time)?;
        let loaded = load(&input, &load_options, &registry, console)?;
        let wrapping = Wrapping { libraries: libraries_in(&registry), note: String::new(), resumed };
        Some(Prepared { registry, loaded, options, wrapping })
    }
}

/// For a replay of the recorded program, or of `program`. `None` after an error has been shown.
pub fn prepare_replay(
    recording: &Recording,
    program: Option<&Path>,
    libraries: &Libraries,
    trace: bool,
    console: &Arc<dyn Console>,
) -> Option<Prepared> {
    let load_options = LoadOptions { trace, ..recording.load_options.clone() };
    let registry =
        registry_for_replay(&recording.wrapping.libraries, libraries, load_options.limits.call_time)?;
    let input = program.map_or_else(|| recording.input.clone(), |path| Input::File(path.to_owned()));
    let loaded = load(&input, &load_options, &registry, console)?;
    recording.wrapping.note.lines().for_each(remark);
    Some(Prepared {
        registry,
        loaded,
        options: recording.run_options.clone(),
        wrapping: recording.wrapping.clone(),
    })
}

impl Views {
    pub fn tracing(&self) -> Option<Tracing> {
        let is_json = |path: &PathBuf| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("jsonl"));
        self.trace
            .as_ref()
            .map(|path| if path.as_ref().is_some_and(is_json) { Tracing::JsonLines } else { Tracing::Text })
    }

    /// The trace may not replace a file that was `read`, or is `in_use`.
    pub fn console(
        &self,
        console: &Arc<dyn Console>,
        read: &[&Path],
        in_use: &[Option<&Path>],
    ) -> Option<Arc<dyn Console>> {
        let Some(Some(path)) = &self.trace else { return Some(Arc::clone(console)) };
        let refuse =
            |why| Err(Error::new(format!("cannot write the trace to `{}`: {why}", path.display()))).shown();
        if read.iter().any(|own| own.is_file() && is_same_file(own, path)) {
            return refuse("it is the program");
        } else if in_use.iter().flatten().any(|other| is_same_file(other, path)) {
            return refuse("the run has another use for it");
        } else if is_recording(path) || Mind::is_at(path) || TeamMind::is_at(path) {
            return refuse("it is a recording or a checkpoint");
        }
        Some(Arc::new(Terminal::tracing_to(path)?))
    }
}

impl Run {
    /// Keeps a copy of a checkpoint that this run is about to replace without having resumed it.
    pub fn set_aside(&self, checkpoints: Option<&Checkpoints>, resume: Option<&Path>) -> Option<()> {
        if let Some((checkpoints, path)) = checkpoints.zip(self.checkpoint.as_deref())
            && !resume.is_some_and(|resumed| is_same_file(resumed, path))
            && let Some(copy) = checkpoints.set_aside().shown()?
        {
            remark(&format!(
                "this run does not --resume `{}`, so that is kept as `{}`",
                path.display(),
                copy.display()
            ));
        }
        Some(())
    }
}

pub fn run(arguments: &Run, console: &Arc<dyn Console>) -> Option<i32> {
    let Run { start, views, checkpoint, .. } = arguments;
    let (checkpoint, record, input) =
        (checkpoint.as_deref(), start.record.as_deref(), start.check.program.input());
    if arguments.watch && !matches!(input, Input::File(_)) {
        return Err(Error::new("--watch needs the program in a file")).shown();
    }
    if checkpoint.zip(record).is_some_and(|(one, other)| is_same_file(one, other)) {
        return Err(Error::new("--checkpoint and --record name the same file")).shown();
    }
    let mut resume = start.resume.as_deref();
    let is_blank =
        |path: &Path| !path.exists() || path.metadata().is_ok_and(|it| it.is_file() && it.len() == 0);
    // So that one command line serves for a service's first start too.
    if let Some(path) =
        resume.take_if(|path| is_blank(path) && checkpoint.is_some_and(|it| is_same_file(it, path)))
    {
        remark(&format!("there is no checkpoint in `{}` yet, so the run starts afresh", path.display()));
    }
    if let Some(roster) = start.check.program.roster(&**console)? {
        return teams::run(roster, arguments, resume, console);
    }
    let Prepared { registry, loaded, options, wrapping } =
        start.prepare(resume, views.trace.is_some(), console)?;
    let options = RunOptions { steps: arguments.steps, trace: views.tracing(), ..options };
    if let Some((mind, last)) =
        wrapping.resumed.as_ref().zip(options.steps).filter(|(mind, last)| mind.step >= *last)
    {
        remark(&format!("the checkpoint is at step {}, so --steps {last} leaves none to take", mind.step));
    }
    let checkpoints =
        checkpoint.map(|path| Checkpoints::new(path, arguments.checkpoint_every)).transpose().shown()?;
    let console =
        views.console(console, &loaded.paths().collect::<Vec<_>>(), &[checkpoint, record, resume])?;
    let recorder =
        record.map(|path| Recorder::create(path, &loaded, &options, &wrapping)).transpose().shown()?;
    arguments.set_aside(checkpoints.as_ref(), resume)?;
    let aids = Aids {
        tape: recorder.map(Tape::Record),
        resume: wrapping.resumed,
        checkpoints,
        edits: arguments.watch.then(|| Edits::new(input, registry, &loaded)),
        profile: views.profile,
    };
    Some(see_agent_through(Agent::new(loaded, options, aids, console)))
}

pub fn replay(arguments: &Replay, console: &Arc<dyn Console>) -> Option<i32> {
    let Replay { file, program, libraries, steps, rate, views, pick } = arguments;
    if TeamRecording::is_at(file) && pick.agent.is_none() {
        return teams::replay(arguments, console);
    }
    let recording = Arc::new(pick.open(file, console)?);
    let Prepared { loaded, options, wrapping, .. } =
        prepare_replay(&recording, program.as_deref(), libraries, views.trace.is_some(), console)?;
    let options =
        RunOptions { steps: *steps, rate: rate.unwrap_or_default(), trace: views.tracing(), ..options };
    let console = views.console(console, &loaded.paths().collect::<Vec<_>>(), &[Some(file)])?;
    let aids = Aids {
        tape: Some(Tape::Replay(recording)),
        resume: wrapping.resumed,
        profile: views.profile,
        ..Aids::default()
    };
    Some(see_agent_through(Agent::new(loaded, options, aids, console)))
}

fn see_agent_through(mut agent: Agent) -> i32 {
    see_through(agent.stopper(), || agent.run())
}

/// Gives the status.
pub fn see_through(stopper: Stopper, run: impl FnOnce() -> Ending) -> i32 {
    signals::direct_to(move || stopper.stop());
    let ending = run();
    if let Some(status) = signals::status().filter(|_| ending == Ending::Stopped) {
        return status;
    }
    match ending {
        Ending::Exit(status) => status.into(),
        Ending::Done => 0,
        Ending::Failed => FAILED,
        other => {
            remark(&other.to_string());
            0
        }
    }
}
