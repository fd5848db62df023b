//! `jazzyk debug`: the prompt.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use jazzyk_debug::{Session, Timeline};
use jazzyk_runtime::{Console, Input, Recorder};
use jazzyk_sdk::{Error, Stream};

use crate::commands::FAILED;
use crate::running::{Prepared, Start, is_recording, prepare_replay};
use crate::signals;
use crate::teams::{Pick, not_a_team, scratch_file};
use crate::terminal::Shown;

#[derive(Args)]
pub struct Debug {
    #[command(flatten)]
    start: Start,
    /// With a recording: hold this program against it, in place of the recorded one
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
    /// With a program: the agent's standard input, which is otherwise empty
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    #[command(flatten)]
    pick: Pick,
}

pub fn debug(arguments: &Debug, console: &Arc<dyn Console>) -> Option<i32> {
    let Input::File(path) = arguments.start.check.program.input() else {
        return Err(Error::new(
            "`debug` reads its commands from standard input, so the program must be in a file",
        ))
        .shown();
    };
    let commands = take_standard_input(arguments.input.as_deref()).shown()?;
    let timeline =
        if is_recording(&path) { open(&path, arguments, console)? } else { start(arguments, console)? };
    let Some(timeline) = timeline else { return Some(FAILED) };
    let mut session = Session::new(timeline);
    signals::direct_interrupts_to(session.pauser());
    let is_terminal = commands.is_terminal();
    let mut lines = BufReader::new(commands).split(b'\n');
    loop {
        if is_terminal {
            print_prompt(&session.prompt());
        }
        let Some(Ok(line)) = lines.next() else { break };
        let line = String::from_utf8_lossy(&line);
        let line = line.trim_start_matches('\u{FEFF}').trim();
        if !is_terminal {
            if line.is_empty() || line.starts_with("//") {
                continue;
            }
            // So that the output reads as it would at a terminal.
            if console.print(Stream::Output, &(session.prompt() + line)).is_err() {
                break;
            }
        }
        if !session.obey(line) {
            break;
        }
    }
    Some(0)
}

fn print_prompt(prompt: &str) {
    let mut output = io::stdout().lock();
    // The next read will find that the terminal has gone.
    let _ = output.write_all(prompt.as_bytes()).and_then(|()| output.flush());
}

/// Keeps it for commands, and gives the agent `input` in its place.
fn take_standard_input(input: Option<&Path>) -> Result<File, Error> {
    let path = input.unwrap_or(Path::new("/dev/null"));
    let swap = || -> io::Result<File> {
        let commands = io::stdin().as_fd().try_clone_to_owned()?;
        rustix::stdio::dup2_stdin(File::open(path)?)?;
        Ok(commands.into())
    };
    swap().map_err(|error| Error::new(format!("cannot read `{}`: {error}", path.display())))
}

/// The outer `None` is for a wrong call, and the inner for an error in the run. Both have been shown.
fn open(path: &Path, arguments: &Debug, console: &Arc<dyn Console>) -> Option<Option<Timeline>> {
    if arguments.input.is_some() || arguments.start.shapes_the_run() {
        let error = Error::new("a recording says how its run went, so flags cannot change that");
        return Err(error.with_fix("only --program, --module and --agent go with a recording")).shown();
    }
    let recording = arguments.pick.open(path, console)?;
    let Prepared { registry, loaded, .. } = prepare_replay(
        &recording,
        arguments.program.as_deref(),
        &arguments.start.check.libraries,
        false,
        console,
    )?;
    Some(Timeline::of_recording(recording, loaded, registry, Arc::clone(console)).ok())
}

/// As [`open`].
fn start(arguments: &Debug, console: &Arc<dyn Console>) -> Option<Option<Timeline>> {
    let Debug { start, program, pick, .. } = arguments;
    if program.is_some() {
        return Err(Error::new("--program goes with a recording, and this is a program")).shown();
    } else if let Some(roster) = start.check.program.roster(&**console)? {
        return pick.follow(roster, start, console);
    } else if pick.agent.is_some() {
        return not_a_team("--agent is");
    }
    let Prepared { registry, loaded, options, wrapping } =
        start.prepare(start.resume.as_deref(), false, console)?;
    let recorder = match &start.record {
        Some(path) => Recorder::create(path, &loaded, &options, &wrapping),
        None => {
            let (folder, file) = scratch_file()?;
            Recorder::in_file(&folder, file, &loaded, &options, &wrapping)
        }
    };
    let recorder = recorder.shown()?;
    let recording = recorder.recording().shown()?;
    Some(Timeline::live((recorder, recording), loaded, options, registry, Arc::clone(console)).ok())
}
