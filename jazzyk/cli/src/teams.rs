//! What `run`, `check`, `replay` and `debug` do with a team.

use std::fs::File;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use jazzyk_debug::Timeline;
use jazzyk_notations::biosim;
use jazzyk_notations::team::Roster;
use jazzyk_runtime::{
    Cast, Checkpoints, Console, Input, LoadOptions, Loaded, Override, Recording, Registry, Team, TeamAids,
    TeamMind, TeamOptions, TeamRecording, TeamReplay, load, read_file,
};
use jazzyk_sdk::Error;
use jazzyk_syntax::{Diagnostic, Source};

use crate::arguments::Check;
use crate::registry::{libraries_in, registry_for_replay, registry_within};
use crate::running::{Replay, Run, Start, see_through};
use crate::terminal::{Shown, remark};

#[derive(Args)]
pub struct TeamFlags {
    /// Run in rounds of virtual time, with the same result from a seed on any number of threads
    #[arg(long, help_heading = "Teams")]
    lockstep: bool,
    /// How many agents run at once [default: one for each core]
    #[arg(long, help_heading = "Teams", value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Send mail through this NATS server, such as nats://127.0.0.1:4222
    #[arg(long, help_heading = "Teams", value_name = "URL", conflicts_with = "lockstep")]
    broker: Option<String>,
    /// With --broker: run only this agent, or all of this name, here
    #[arg(long, help_heading = "Teams", value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
}

/// One agent of a team.
#[derive(Args)]
pub struct Pick {
    /// Take this agent of the team alone
    #[arg(long, help_heading = "Teams", value_name = "NAME")]
    pub agent: Option<String>,
    /// With a recording: the agent's run after it was restarted N times
    #[arg(long, help_heading = "Teams", value_name = "N", requires = "agent", default_value = "0")]
    restart: u32,
}

impl TeamFlags {
    pub fn any(&self) -> bool {
        self.lockstep || self.threads.is_some() || self.broker.is_some() || !self.only.is_empty()
    }
}

pub fn not_a_team<T>(flags: &str) -> Option<T> {
    let error = Error::new(format!("{flags} for a team, and this is one agent"));
    Err(error.with_fix("a team's file ends in .toml, and has an [[agent]] with a `name` and a `program`"))
        .shown()
}

fn shown<T>(outcome: Result<T, Diagnostic>, console: &Arc<dyn Console>) -> Option<T> {
    outcome.map_err(|error| console.report(&Source::default(), &error)).ok()
}

pub fn check(roster: Roster, arguments: &Check, console: &Arc<dyn Console>) -> Option<i32> {
    let options = arguments.options();
    let registry = registry_within(&arguments.libraries, options.limits.call_time)?;
    // Freeing a deep program would need a deep stack.
    std::mem::forget(Cast::load(roster, &options, &[], &registry, console)?);
    // With `--set` the world may be another than the file's.
    if let (Input::File(path), []) = (arguments.program.input(), &options.overrides[..]) {
        let warnings = biosim::mismatches(&path, &|path| read_file(path, &options.limits));
        warnings.iter().for_each(|warning| console.report(&Source::default(), warning));
    }
    Some(0)
}

/// A team that is ready to start.
struct Prepared {
    cast: Cast,
    registry: Registry,
    options: TeamOptions,
    aids: TeamAids,
    has_broker: bool,
}

fn has_broker(loaded: &Loaded) -> bool {
    let mut post = loaded.program.modules.iter().filter(|module| module.type_name == "mail");
    let brokers =
        || loaded.options.overrides.iter().filter(|set| set.key == "broker" && !set.value.is_empty());
    post.any(|module| brokers().any(|set| set.is_for(&module.name, &module.type_name)))
}

fn prepare(
    roster: Roster,
    start: &Start,
    resume: Option<&Path>,
    trace: bool,
    console: &Arc<dyn Console>,
) -> Option<Prepared> {
    let (flags, mut load_options) = (&start.team, LoadOptions { trace, ..start.check.options() });
    let broker =
        flags.broker.iter().map(|url| Override { is_general: true, ..Override::flag("mail", "broker", url) });
    load_options.overrides.extend(broker);
    let resume = resume.map(TeamMind::open).transpose().shown()?;
    let run = start.options(resume.as_ref().map(|mind| (mind.seed, mind.picking)))?;
    let registry = registry_within(&start.check.libraries, load_options.limits.call_time)?;
    let cast = Cast::load(roster, &load_options, &flags.only, &registry, console)?;
    let has_broker = cast.loaded().any(has_broker);
    if !flags.only.is_empty() && !has_broker && flags.broker.is_none() {
        let error = Error::new("with --only the other agents run elsewhere, and mail to them needs a broker");
        return Err(error.with_fix("add --broker nats://HOST:PORT")).shown();
    }
    let options = TeamOptions { run, is_lockstep: flags.lockstep, threads: flags.threads };
    if has_broker && (cast.is_lockstep(&options) || resume.is_some()) {
        let cause = match cast.type_in_rounds() {
            Some(type_name) => format!("a team with `{type_name}` runs in lockstep, and so in one process"),
            None if resume.is_some() => "a checkpoint is of a team in one process".to_owned(),
            None => "a team in lockstep runs in one process".to_owned(),
        };
        return Err(Error::new(cause).with_fix("leave out the broker")).shown();
    }
    let aids = TeamAids {
        record: start.record.clone(),
        libraries: libraries_in(&registry),
        resume,
        ..TeamAids::default()
    };
    Some(Prepared { cast, registry, options, aids, has_broker })
}

pub fn run(
    roster: Roster,
    arguments: &Run,
    resume: Option<&Path>,
    console: &Arc<dyn Console>,
) -> Option<i32> {
    let Run { start, views, checkpoint, .. } = arguments;
    if views.profile {
        return Err(profile_error()).shown();
    }
    let Prepared { cast, registry, mut options, mut aids, has_broker } =
        prepare(roster, start, resume, views.tracing().is_some(), console)?;
    if has_broker && checkpoint.is_some() {
        let error =
            Error::new("a checkpoint is of a team in one process, since it cannot hold the mail at a broker");
        return Err(error.with_fix("leave out --checkpoint or the broker")).shown();
    }
    (options.run.steps, options.run.trace) = (arguments.steps, views.tracing());
    let of_team = |path: &PathBuf| Checkpoints::of_team(path, arguments.checkpoint_every);
    aids.checkpoints = checkpoint.as_ref().map(of_team).transpose().shown()?;
    aids.watch = arguments.watch.then_some(registry);
    let Input::File(own) = start.check.program.input() else { unreachable!("a roster is in a file") };
    let read: Vec<_> = cast.loaded().flat_map(|loaded| loaded.paths()).chain([&*own]).collect();
    let console = views.console(console, &read, &[checkpoint.as_deref(), start.record.as_deref(), resume])?;
    arguments.set_aside(aids.checkpoints.as_ref(), resume)?;
    let team = Team::new(cast, options, aids, console).shown()?;
    Some(see_through(team.stopper(), || team.run()))
}

fn profile_error() -> Error {
    Error::new("--profile is for one agent")
        .with_fix("--record the team, and then `jazzyk replay FILE --agent NAME --profile`")
}

pub fn replay(arguments: &Replay, console: &Arc<dyn Console>) -> Option<i32> {
    let Replay { file, program, libraries, steps, rate, views, .. } = arguments;
    if views.profile {
        return Err(profile_error()).shown();
    } else if program.is_some() || steps.is_some() || rate.is_some() {
        let error = Error::new("--program, --steps and --rate are for the replay of one agent");
        return Err(error.with_fix("say which with --agent NAME")).shown();
    }
    let recording = TeamRecording::open(file).shown()?;
    let mut programs = Vec::new();
    if let Some(first) = recording.programs.first() {
        let registry =
            registry_for_replay(&first.wrapping.libraries, libraries, first.load_options.limits.call_time)?;
        for recorded in &recording.programs {
            let options = LoadOptions { trace: views.tracing().is_some(), ..recorded.load_options.clone() };
            programs.push(load(&recorded.input, &options, &registry, console)?);
        }
    }
    let read: Vec<_> = programs.iter().flat_map(|loaded| loaded.paths()).collect();
    let console = views.console(console, &read, &[Some(file)])?;
    let replay = TeamReplay::new(recording, programs, views.tracing(), console);
    Some(see_through(replay.stopper(), || replay.run()))
}

/// A file that is gone when it is closed, and the folder that stands for it in messages.
pub fn scratch_file() -> Option<(PathBuf, File)> {
    let folder = std::env::temp_dir();
    let failed = |error| Error::new(format!("cannot keep the run's past in `{}`: {error}", folder.display()));
    let file = tempfile::tempfile_in(&folder).map_err(failed).shown()?;
    Some((folder, file))
}

impl Pick {
    fn name(&self) -> Option<&str> {
        let error = Error::new("this is a team, and the debugger follows one agent");
        self.agent.as_deref().ok_or_else(|| error.with_fix("say which with --agent NAME")).shown()
    }

    /// One agent's recording, which may be a part of a team's.
    pub fn open(&self, path: &Path, console: &Arc<dyn Console>) -> Option<Recording> {
        if !TeamRecording::is_at(path) {
            let recording = Recording::open(path).shown()?;
            return if self.agent.is_some() { not_a_team("--agent is") } else { Some(recording) };
        }
        let (team, name) = (TeamRecording::open(path).shown()?, self.name()?);
        let number = shown(team.find(name), console)?;
        let (recording, lives) = team.excerpt(number, self.restart, scratch_file()?.1).shown()?;
        match lives.checked_sub(1) {
            None => return Err(Error::new(format!("the recording ends before {name} starts"))).shown(),
            Some(restarts) if restarts < self.restart => {
                let error = Error::new(format!("{name} was not restarted that often"));
                return Err(error.with_fix(format!("--restart goes up to {restarts} here"))).shown();
            }
            Some(restarts) if restarts > 0 && self.restart == 0 => {
                remark(&format!(
                    "this is the first run of {name}; --restart N, up to {restarts}, shows a later one"
                ));
            }
            Some(_) => {}
        }
        Some(recording)
    }

    /// The outer `None` is for a wrong call, and the inner for an error in the run. Both have been shown.
    pub fn follow(
        &self,
        roster: Roster,
        start: &Start,
        console: &Arc<dyn Console>,
    ) -> Option<Option<Timeline>> {
        let name = self.name()?;
        let Prepared { cast, registry, options, aids, has_broker } =
            prepare(roster, start, start.resume.as_deref(), false, console)?;
        if has_broker || self.restart > 0 {
            let error = Error::new("a live team is debugged in lockstep, in one process and from its start");
            return Err(error.with_fix("--record the run, and debug the recording")).shown();
        }
        let (number, (path, file)) = (shown(cast.find(name), console)?, scratch_file()?);
        let (team, recording) =
            Team::follow(cast, options, aids, Arc::clone(console), (number, &path, file)).shown()?;
        let loaded = load(&recording.input, &recording.load_options, &registry, console)?;
        let timeline = Timeline::of_recording(recording, loaded, registry, Arc::clone(console));
        Some(timeline.ok().map(|timeline| timeline.in_team(team)))
    }
}
