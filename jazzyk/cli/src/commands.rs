//! What each command does, and its exit status.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Write};
use std::sync::Arc;

use jazzyk_runtime::{Agent, Console, Ending, LoadOptions, Loaded, Picking, RunOptions};

use crate::arguments::{Check, Command, Modules, Run};
use crate::listing::listing;
use crate::manual;
use crate::registry::{registry, registry_within};
use crate::terminal::{Terminal, complain, remark};
use crate::{conformance, new, signals};

pub const FAILED: i32 = 1;
pub const REFUSED: i32 = 2;

pub fn execute(command: Command) -> i32 {
    if let Err(error) = signals::listen() {
        complain(format!("cannot handle signals: {error}"), None);
        return FAILED;
    }
    let console: Arc<dyn Console> = Arc::new(Terminal::default());
    let status = match command {
        Command::Run(arguments) => run(&arguments, &console),
        Command::Check(arguments) => load(&arguments, false, &console).map(|loaded| {
            // Freeing a deep program would need a deep stack.
            std::mem::forget(loaded);
            0
        }),
        Command::Expand(program) => jazzyk_runtime::expand(&program.input(), &program.options(), &console)
            .map(|source| show(source.text())),
        Command::Modules(Modules { libraries, kit }) => match &kit.library {
            Some(library) => Some(conformance::test(&kit, library)),
            None => registry(&libraries).map(|registry| show(&listing(&registry))),
        },
        Command::New(project) => new::make(&project),
        Command::Completions { shell } => Some(show(&manual::completions(shell))),
        Command::Manual => Some(show(&manual::man_page())),
    };
    status.unwrap_or(REFUSED)
}

pub fn show(text: &str) -> i32 {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            complain(format!("cannot write the output: {error}"), None);
            FAILED
        }
        _ => 0,
    }
}

fn load(arguments: &Check, trace: bool, console: &Arc<dyn Console>) -> Option<Loaded> {
    let options = LoadOptions { trace, ..arguments.options() };
    let registry = registry_within(&arguments.libraries, options.limits.call_time)?;
    jazzyk_runtime::load(&arguments.program.input(), &options, &registry, console)
}

fn run(arguments: &Run, console: &Arc<dyn Console>) -> Option<i32> {
    let loaded = load(&arguments.check, arguments.trace.is_some(), console)?;
    let console = match &arguments.trace {
        Some(Some(path)) => Arc::new(Terminal::tracing_to(path, &arguments.check.program.input())?),
        _ => Arc::clone(console),
    };
    let options = RunOptions {
        // Short enough to type again.
        seed: arguments.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32),
        picking: if arguments.literal { Picking::Literal } else { Picking::Enabled },
        steps: arguments.steps,
        rate: arguments.rate.unwrap_or_default(),
        keep_going: arguments.keep_going,
        trace: arguments.trace.is_some(),
    };
    let agent = Agent::new(loaded, options, console);
    signals::direct_to(agent.stopper());
    Some(match agent.run() {
        Ending::Exit(status) => status.into(),
        Ending::Done => 0,
        Ending::Rest { steps } => {
            remark(&format!("the agent came to rest at step {steps}, and nothing can wake it"));
            0
        }
        Ending::Ended { module, why } => {
            remark(&format!("`{module}` ended the run: {why}"));
            0
        }
        Ending::Failed => FAILED,
        Ending::Stopped => signals::status().unwrap_or(FAILED),
    })
}
