//! `jazzyk verify`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use jazzyk_runtime::{Console, Input, LoadOptions, Loaded, Picking, Recording, Wrapping, load};
use jazzyk_sdk::Error;
use jazzyk_syntax::Diagnostic;
use jazzyk_verify::{Bounds, Claim, Progress, Stop, appendices, counted, doubts, explore, grouped};

use crate::arguments::Check;
use crate::commands::show;
use crate::registry::{libraries_in, registry_within};
use crate::terminal::{Shown, remark};

const REFUTED: i32 = 1;
const UNDECIDED: i32 = 3;
const AFTER_HELP: &str = "A QUERY is written as after `when`: --always 'query memory [{ trips < 9 }]'\n\n\
                          Status: 0 if all claims hold and no run fails; 1 for a counterexample; 2 for a wrong \
                          call or an agent that cannot be verified; 3 if a limit was reached first.";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Verify {
    /// Claim that QUERY is true in every state
    #[arg(long, value_name = "QUERY", value_parser = query)]
    always: Vec<String>,
    /// Claim that every fair run reaches a state in which QUERY is true
    #[arg(long, value_name = "QUERY", value_parser = query)]
    eventually: Vec<String>,
    /// Claim that in every fair run, whenever the first QUERY is true, the second is true then or later
    #[arg(long, value_names = ["QUERY", "QUERY"], num_args = 2, value_parser = query)]
    leads_to: Vec<String>,
    /// Record a counterexample in FILE [default: NAME.counterexample.jzr, in the current folder]
    #[arg(long, value_name = "FILE")]
    counterexample: Option<PathBuf>,
    /// Pick among all alternatives and answers, not only the enabled ones
    #[arg(long)]
    literal: bool,
    #[command(flatten)]
    check: Check,
    /// States to explore
    #[arg(long, help_heading = "Limits", value_name = "N", default_value = "5000000")]
    #[arg(value_parser = value_parser!(u32).range(1..=4_000_000_000))]
    max_states: u32,
    /// Memory for the states and the steps between them
    #[arg(long, help_heading = "Limits", value_name = "MIB", default_value = "2048")]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    max_memory: u32,
    /// Ways through the step from one state
    #[arg(long, help_heading = "Limits", value_name = "N", default_value = "100000")]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    max_ways: u32,
}

fn query(text: &str) -> Result<String, &'static str> {
    let expected = "expected a query, such as 'query memory [{ trips < 9 }]'";
    if text.trim().is_empty() { Err(expected) } else { Ok(text.to_owned()) }
}

impl Verify {
    fn claims(&self) -> Vec<Claim> {
        let always = self.always.iter().cloned().map(Claim::Always);
        let eventually = self.eventually.iter().cloned().map(Claim::Eventually);
        let leads_to = self.leads_to.chunks(2).map(|pair| Claim::LeadsTo(pair[0].clone(), pair[1].clone()));
        always.chain(eventually).chain(leads_to).collect()
    }

    fn recording_path(&self) -> PathBuf {
        self.counterexample.clone().unwrap_or_else(|| {
            let program = match self.check.program.input() {
                Input::File(path) => path,
                _ => PathBuf::new(),
            };
            Path::new(program.file_name().unwrap_or("agent".as_ref())).with_extension("counterexample.jzr")
        })
    }
}

pub fn verify(arguments: &Verify, console: &Arc<dyn Console>) -> Option<i32> {
    let (input, claims) = (arguments.check.program.alone(&**console)?, arguments.claims());
    if let Input::File(path) = &input
        && Recording::is_at(path)
    {
        let cause = format!("`{}` is a recording, not a program", path.display());
        return Err(Error::new(cause).with_fix("`jazzyk replay` and `jazzyk debug` open it")).shown();
    }
    let options = LoadOptions { appendices: appendices(&claims), ..arguments.check.options() };
    let registry = registry_within(&arguments.check.libraries, options.limits.call_time)?;
    let loaded = Arc::new(load(&input, &options, &registry, console)?);
    let wrapping = Wrapping { libraries: libraries_in(&registry), ..Wrapping::default() };
    // Walking a deep program, and freeing it, needs a deep stack.
    let deep = thread::Builder::new().stack_size((8 << 20) + options.limits.syntax.nesting * (4 << 10));
    thread::scope(|scope| {
        let judging = deep.spawn_scoped(scope, move || judge(arguments, &claims, &loaded, wrapping, console));
        let judging =
            judging.map_err(|error| Error::new(format!("cannot start a thread: {error}"))).shown()?;
        judging.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn judge(
    arguments: &Verify,
    claims: &[Claim],
    loaded: &Arc<Loaded>,
    wrapping: Wrapping,
    console: &Arc<dyn Console>,
) -> Option<i32> {
    let report = |messages: &[Diagnostic]| messages.iter().for_each(|it| console.report(&loaded.source, it));
    report(&doubts(loaded, claims));
    let picking = if arguments.literal { Picking::Literal } else { Picking::Enabled };
    let bytes = (arguments.max_memory as usize).saturating_mul(1 << 20);
    let bounds = Bounds { states: arguments.max_states as usize, bytes, ways: arguments.max_ways };

    let mut meter = Meter::new();
    let findings = explore(loaded, claims, picking, bounds, &mut |progress| meter.show(progress));
    meter.clear();
    let findings = findings.map_err(|refusal| report(&refusal)).ok()?;
    meter.finish(findings.progress);
    report(&findings.messages);

    let (mut text, stop, path) = (findings.to_string(), findings.stop, arguments.recording_path());
    let story = findings.into_story(&path, wrapping).map_err(|refusal| report(&refusal)).ok()?;
    text.extend(story.iter().flat_map(|story| ["\n", &story.text]));
    // Status 1 would pass for a refutation.
    (show(&text) == 0).then_some(())?;
    let raise = |flag: &str, limit: u32| {
        let other = match stop {
            Stop::WayLimit => "spread the agent's picks over more steps",
            _ => "bound what grows in the agent's state",
        };
        remark(&format!("nothing is proved: raise {flag} from {limit}, or {other}"));
        UNDECIDED
    };
    Some(match (story, stop) {
        (Some(story), _) => {
            if story.unrecorded.map_or(Ok(()), Err).shown().is_some() {
                remark(&format!("to step through the counterexample: jazzyk debug {}", path.display()));
            }
            REFUTED
        }
        (None, Stop::Complete) => 0,
        (None, Stop::MemoryLimit) => raise("--max-memory", arguments.max_memory),
        (None, Stop::WayLimit) => raise("--max-ways", arguments.max_ways),
        (None, _) => raise("--max-states", arguments.max_states),
    })
}

/// Progress on standard error: one line that changes on a terminal, and elsewhere a line now and then.
struct Meter {
    began: Instant,
    due: Duration,
    is_terminal: bool,
    is_showing: bool,
}

impl Meter {
    fn new() -> Meter {
        let is_terminal =
            io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|it| it != "dumb");
        let due = Duration::from_millis(if is_terminal { 200 } else { 1000 });
        Meter { began: Instant::now(), due, is_terminal, is_showing: false }
    }

    fn show(&mut self, Progress { states, explored, steps, bytes }: Progress) {
        let elapsed = self.began.elapsed();
        if elapsed < self.due {
            return;
        }
        let (waiting, size) = (grouped(states - explored), grouped(bytes >> 20));
        let line = format!(
            "{}, {waiting} to explore, {}, {size} MiB, {} s",
            counted(states, "state"),
            counted(steps as usize, "step"),
            elapsed.as_secs()
        );
        if self.is_terminal {
            // Progress that cannot be shown is no reason to stop.
            let _ = write!(io::stderr(), "\rjazzyk: {line}\x1b[K");
            (self.due, self.is_showing) = (elapsed + Duration::from_millis(200), true);
        } else {
            remark(&line);
            self.due = elapsed + elapsed.min(Duration::from_secs(10));
        }
    }

    fn clear(&self) {
        if self.is_showing {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }

    fn finish(&self, Progress { states, steps, .. }: Progress) {
        let (states, steps) = (counted(states, "state"), counted(steps as usize, "step"));
        remark(&format!("explored {states} and {steps} in {:.2} s", self.began.elapsed().as_secs_f64()));
    }
}
