//! The command line.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::error::{ContextKind, ErrorKind};
use clap::{Args, CommandFactory, Parser, Subcommand};
use jazzyk_notations::team::Roster;
use jazzyk_runtime::{Console, Input, Limits, LoadOptions, Override, Rate, read_roster};
use jazzyk_syntax::closest;

use crate::conformance::Kit;
use crate::debugging::Debug;
use crate::evolving::{Evolve, Generate};
use crate::exporting::Export;
use crate::gym::Gym;
use crate::new::New;
use crate::planning::Plan;
use crate::running::{Replay, Run};
use crate::studio::Studio;
use crate::terminal::complain;
use crate::testing::Test;
use crate::verifying::Verify;

const STATUSES: &str = "Status: the agent's own `exit N`; 0 for a normal end; 1 for an error in the run; \
                        2 for a wrong call or a program that fails `check`; 130 after Ctrl-C.";

/// Runs agents written as Behavioural State Machines
#[derive(Parser)]
#[command(name = "jazzyk", version, after_help = STATUSES)]
#[command(args_conflicts_with_subcommands = true, arg_required_else_help = true, args_override_self = true)]
#[command(override_usage = "jazzyk [run] <FILE> [OPTIONS]\n       jazzyk <COMMAND>")]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    // Only here for `--help` to show its flags.
    #[command(flatten)]
    run: Option<Run>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run an agent or a team (the default)
    Run(Run),
    /// Show every error and warning, formulas included; runs and connects nothing
    Check(Check),
    /// Print the text after macros, not parsed; of a notation, its Jazzyk
    Expand(Program),
    /// Print a hierarchy of behaviours as C++
    Export(Export),
    /// Run a recording again, with no world, and name the first step that differs
    Replay(Replay),
    /// Step through a program or a recording in both directions, and ask why
    Debug(Debug),
    /// Build an agent from sentences, or watch any agent think, in a browser
    Studio(Studio),
    /// Run an agent's tests, over many seeds
    Test(Test),
    /// Explore every pick of an agent, and prove or refute a claim about its states
    Verify(Verify),
    /// Print a random BioSim controller
    Generate(Generate),
    /// Breed BioSim controllers against a fitness formula
    Evolve(Evolve),
    /// Print a plan for a PDDL problem
    Plan(Plan),
    /// List each module type with its origin, operators and settings, or test one
    Modules(Modules),
    /// Make a small working project: an agent or a module
    #[command(subcommand)]
    New(New),
    /// Serve a Gymnasium environment as a `socket` body
    Gym(Gym),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Manual,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub program: Program,
    #[command(flatten)]
    pub libraries: Libraries,
    /// Give a module's setting, over what the program says
    #[arg(long = "set", value_name = "MODULE.KEY=VALUE", value_parser = setting)]
    overrides: Vec<Override>,
}

#[derive(Args)]
pub struct Modules {
    #[command(flatten)]
    pub libraries: Libraries,
    #[command(flatten)]
    pub kit: Kit,
}

#[derive(Args)]
pub struct Libraries {
    /// Take the module type TYPE from a shared library
    #[arg(long = "module", value_name = "TYPE=LIBRARY", value_parser = library)]
    pub modules: Vec<(String, PathBuf)>,
}

#[derive(Args)]
pub struct Program {
    /// The program, or `-` for standard input; to run, check or debug, also a team
    file: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

/// How a program is read.
#[derive(Args)]
pub struct Reading {
    /// Take a notation's conditions and actions from this Jazzyk file
    #[arg(long, value_name = "FILE.jz")]
    library: Option<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME=TEXT", value_parser = definition)]
    definitions: Vec<(String, String)>,
    /// Look for included files in DIR too
    #[arg(short = 'I', value_name = "DIR")]
    include_folders: Vec<PathBuf>,
    /// Let the macros `syscmd` and `esyscmd` run commands
    #[arg(long)]
    allow_shell: bool,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(Args)]
struct LimitFlags {
    /// Source after macros [default: 64]
    #[arg(long, help_heading = "Limits", value_name = "MIB", value_parser = clap::value_parser!(u16).range(1..=4095))]
    max_source: Option<u16>,
    /// Nesting of blocks, queries, values and macro calls [default: 1000]
    #[arg(long, help_heading = "Limits", value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    max_nesting: Option<u32>,
    /// Macro expansion [default: 10]
    #[arg(long, help_heading = "Limits", value_name = "SECONDS", value_parser = seconds)]
    max_macro_time: Option<Duration>,
    /// One call into a module [default: 30]
    #[arg(long, help_heading = "Limits", value_name = "SECONDS", value_parser = seconds)]
    max_call_time: Option<Duration>,
    /// Answers to one query [default: 10000000]
    #[arg(long, help_heading = "Limits", value_name = "N")]
    max_answers: Option<std::num::NonZeroUsize>,
    /// Agents in one team [default: 1000000]
    #[arg(long, help_heading = "Limits", value_name = "N")]
    max_agents: Option<std::num::NonZeroUsize>,
}

/// Puts in the `run` that may be left out, so that a mistake is explained in terms of that command.
pub fn parse() -> Command {
    let mut words: Vec<_> = std::env::args_os().collect();
    let mut definition = Arguments::command();
    definition.build();
    let commands = || definition.get_subcommands().map(clap::Command::get_name);
    if let Some(first) = words.get(1).map(|word| word.to_string_lossy().into_owned()) {
        let is_own_flag = ["-h", "--help", "-V", "--version"].contains(&first.as_str());
        if !is_own_flag && !commands().any(|name| name == first) {
            let is_word = first.chars().all(char::is_alphabetic) && !Path::new(&first).exists();
            if let Some(meant) = closest(&first, commands()).filter(|_| is_word) {
                refuse(format!("there is no command or file `{first}`"), format!("did you mean `{meant}`?"));
            }
            words.insert(1, "run".into());
        }
    }
    let Arguments { command, .. } = Arguments::try_parse_from(&words).unwrap_or_else(|error| {
        let stray = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
        if error.kind() == ErrorKind::UnknownArgument && !stray.starts_with('-') {
            let cause = format!("`{stray}` is one file too many");
            if words.iter().any(|word| word == "--trace") {
                refuse(cause, "a file for the trace is written --trace=FILE".to_owned());
            } else if words.iter().skip(2).any(|word| commands().any(|name| word == name)) {
                refuse(cause, "the command comes before any flag".to_owned());
            }
        }
        error.exit()
    });
    command.expect("there is a command by now")
}

fn refuse(cause: String, fix: String) -> ! {
    complain(cause, Some(fix));
    std::process::exit(crate::commands::REFUSED)
}

impl Program {
    pub fn input(&self) -> Input {
        if self.file.as_os_str() == "-" { Input::StandardInput } else { Input::File(self.file.clone()) }
    }

    pub fn options(&self) -> LoadOptions {
        self.reading.options()
    }

    /// `Some(None)` if it is one agent's. `None` after an error has been shown.
    pub fn roster(&self, console: &dyn Console) -> Option<Option<Roster>> {
        read_roster(&self.input(), &self.options().limits, console)
    }

    /// For a command that takes no team. `None` after an error has been shown.
    pub fn alone(&self, console: &dyn Console) -> Option<Input> {
        let Some(roster) = self.roster(console)? else { return Some(self.input()) };
        let example = roster.roles.iter().flat_map(|role| &role.programs).next();
        let fix =
            example.map(|program| format!("name one of its programs, such as `{}`", program.path.display()));
        complain("this is a team, and this command takes one agent's program".to_owned(), fix);
        None
    }
}

impl Reading {
    pub fn options(&self) -> LoadOptions {
        let (flags, default) = (&self.limits, Limits::default());
        let syntax = jazzyk_syntax::Limits {
            source_bytes: flags
                .max_source
                .map_or(default.syntax.source_bytes, |size| usize::from(size) << 20),
            nesting: flags.max_nesting.map_or(default.syntax.nesting, |depth| depth as usize),
            macro_time: flags.max_macro_time.unwrap_or(default.syntax.macro_time),
        };
        LoadOptions {
            definitions: self.definitions.clone(),
            include_folders: self.include_folders.clone(),
            library: self.library.clone(),
            allow_shell: self.allow_shell,
            limits: Limits {
                syntax,
                call_time: flags.max_call_time.unwrap_or(default.call_time),
                answers: flags.max_answers.map_or(default.answers, usize::from),
                agents: flags.max_agents.map_or(default.agents, usize::from),
            },
            ..LoadOptions::default()
        }
    }
}

impl Check {
    pub fn options(&self) -> LoadOptions {
        LoadOptions { overrides: self.overrides.clone(), ..self.program.options() }
    }
}

/// Past any real use, and short of what overflows a clock.
const LONGEST_SECONDS: f64 = 1e9;

fn positive(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0)
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = positive(text).ok_or("expected a number of seconds above 0")?;
    Ok(Duration::from_secs_f64(seconds.min(LONGEST_SECONDS)))
}

pub fn rate(text: &str) -> Result<Rate, &'static str> {
    if text == "max" {
        return Ok(Rate::Max);
    }
    let hertz = positive(text).ok_or("expected a number of steps a second above 0, or `max`")?;
    Ok(Rate::Every(Duration::from_secs_f64(hertz.recip().min(LONGEST_SECONDS))))
}

fn library(text: &str) -> Result<(String, PathBuf), &'static str> {
    let parts = text.split_once('=').filter(|(name, path)| !name.is_empty() && !path.is_empty());
    let (name, path) = parts.ok_or("expected TYPE=LIBRARY, such as asp=libjzasp.so")?;
    Ok((name.to_owned(), path.into()))
}

pub fn setting(text: &str) -> Result<Override, &'static str> {
    let parts = text.split_once('=').and_then(|(name, value)| Some((name.split_once('.')?, value)));
    let ((module, key), value) =
        parts.ok_or("expected MODULE.KEY=VALUE, such as body.address=127.0.0.1:4000")?;
    Ok(Override::flag(module, key, value))
}

/// As in M4, a name alone is defined as empty.
fn definition(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=').unwrap_or((text, "")) {
        ("", _) => Err("expected NAME=TEXT"),
        (name, body) => Ok((name.to_owned(), body.to_owned())),
    }
}
