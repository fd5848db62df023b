//! What each command does, and its exit status.

use std::io::{self, ErrorKind, Write};
use std::sync::Arc;

use jazzyk_runtime::Console;

use crate::arguments::{Check, Command, Modules};
use crate::listing::listing;
use crate::manual;
use crate::registry::{registry, registry_within};
use crate::terminal::{Terminal, complain};
use crate::{
    conformance, debugging, evolving, exporting, gym, new, planning, running, signals, studio, teams,
    testing, verifying,
};

pub const FAILED: i32 = 1;
pub const REFUSED: i32 = 2;

pub fn execute(command: Command) -> i32 {
    if let Err(error) = signals::listen() {
        complain(format!("cannot handle signals: {error}"), None);
        return FAILED;
    }
    let console: Arc<dyn Console> = Arc::new(Terminal::default());
    let status = match command {
        Command::Run(arguments) => running::run(&arguments, &console),
        Command::Replay(arguments) => running::replay(&arguments, &console),
        Command::Debug(arguments) => debugging::debug(&arguments, &console),
        Command::Studio(arguments) => studio::serve(arguments),
        Command::Test(arguments) => testing::test(&arguments, &console),
        Command::Verify(arguments) => verifying::verify(&arguments, &console),
        Command::Check(arguments) => check(&arguments, &console),
        Command::Expand(program) => program
            .alone(&*console)
            .and_then(|input| jazzyk_runtime::expand(&input, &program.options(), &console))
            .map(|text| show(&text)),
        Command::Export(arguments) => exporting::export(&arguments, &console),
        Command::Generate(arguments) => evolving::generate(&arguments, &console),
        Command::Evolve(arguments) => evolving::evolve(&arguments, &console),
        Command::Modules(Modules { libraries, kit }) => match &kit.library {
            Some(library) => Some(conformance::test(&kit, library)),
            None => registry(&libraries).map(|registry| show(&listing(&registry))),
        },
        Command::Gym(arguments) => {
            gym::serve(&arguments);
            None
        }
        Command::Plan(arguments) => planning::plan(&arguments),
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

fn check(arguments: &Check, console: &Arc<dyn Console>) -> Option<i32> {
    if let Some(roster) = arguments.program.roster(&**console)? {
        return teams::check(roster, arguments, console);
    }
    let options = arguments.options();
    let registry = registry_within(&arguments.libraries, options.limits.call_time)?;
    // Freeing a deep program would need a deep stack.
    std::mem::forget(jazzyk_runtime::load(&arguments.program.input(), &options, &registry, console)?);
    Some(0)
}
