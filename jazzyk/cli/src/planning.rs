//! `jazzyk plan`.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};
use jazzyk_planner::{Effort, Job, MOST_MEBIBYTES, Options, Outcome, Reader, Request, Search, Step, View};
use jazzyk_runtime::Console;
use jazzyk_sdk::Error;
use jazzyk_syntax::{Diagnostic, File, Limits, Place, Source};

use crate::arguments::seconds;
use crate::commands::show;
use crate::terminal::{Terminal, complain, remark};

const NO_PLAN: i32 = 1;
const GAVE_UP: i32 = 3;
/// The work between two looks at the clock.
const SLICE: u64 = 1_000_000;

#[derive(Args)]
#[command(
    after_help = "Status: 0 for a plan; 1 where there is none; 2 for a wrong call or file; 3 where it gave up."
)]
pub struct Plan {
    /// The actions, in PDDL
    domain: PathBuf,
    /// The objects, facts and goal, in PDDL
    problem: PathBuf,
    /// How to search
    #[arg(long, value_name = "KIND", default_value = "alternating")]
    search: Kind,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = seconds)]
    max_time: Duration,
    /// Give up rather than take more
    #[arg(long, value_name = "MIB", default_value = "2048", value_parser = clap::value_parser!(u64).range(1..=MOST_MEBIBYTES))]
    max_memory: u64,
    /// Say on standard error what the plan costs, and what it took to find
    #[arg(long)]
    statistics: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// Lazy best-first on FF, landmarks and novelty, with preferred operators
    Alternating,
    /// Plain greedy best-first on FF, for comparison
    Greedy,
}

pub fn plan(arguments: &Plan) -> Option<i32> {
    let start = Instant::now();
    let (domain, problem, mut reader) =
        (read(&arguments.domain)?, read(&arguments.problem)?, Reader::default());
    reader.domains(&domain.text).map_err(|error| report(&error, &domain)).ok()?;
    reader.problem(&problem.text).map_err(|error| report(&error, &problem)).ok()?;
    let (model, world, goal) = reader.finish();
    let goals = Vec::from_iter(goal.map(|goal| model.lowered(&goal, &[], 0)));
    let request = Request { model: model.into(), world: world.into(), layer: 0, goals, bans: Vec::new() };

    let search = match arguments.search {
        Kind::Alternating => Search::Alternating,
        Kind::Greedy => Search::Greedy,
    };
    let mut job = Job::new(request.clone(), Options { search, mebibytes: arguments.max_memory });
    let mut slices = (1..).take_while(|_| start.elapsed() < arguments.max_time);
    let status = match slices.find_map(|slice| job.advance_to(slice * SLICE)) {
        Some(Outcome::Plan(steps)) => {
            if arguments.statistics {
                let cost = View::new(&request.model, &request.world).cost(0, &steps);
                remark(&format!("steps: {}, cost: {cost}", steps.len()));
            }
            show(&String::from_iter(steps.iter().map(|step| line(step, &request))))
        }
        Some(Outcome::NoPlan { .. }) => {
            remark("no plan exists");
            NO_PLAN
        }
        Some(Outcome::GaveUp(excess)) => {
            let error = excess.explain(&request.model.layers[0], arguments.max_memory, "--max-memory");
            report(&error, &domain);
            remark("gave up; a plan may exist");
            GAVE_UP
        }
        None => {
            let seconds = arguments.max_time.as_secs_f64();
            remark(&format!("gave up after {seconds} s; a plan may exist, so try a longer --max-time"));
            GAVE_UP
        }
    };
    if arguments.statistics {
        let Effort { operators, states, .. } = job.effort();
        remark(&format!("ground actions: {operators}, states estimated: {states}"));
    }
    Some(status)
}

fn line(step: &Step, request: &Request) -> String {
    let name = request.model.layers[0].actions.name(step.action);
    let arguments = step.arguments.iter().map(|&object| request.world.objects().name(object));
    format!("({})\n", Vec::from_iter([name].into_iter().chain(arguments)).join(" "))
}

/// `None` after an error has been shown.
fn read(path: &Path) -> Option<Arc<File>> {
    let (most, mut bytes) = (Limits::default().source_bytes, Vec::new());
    let result =
        std::fs::File::open(path).and_then(|file| file.take(most as u64 + 1).read_to_end(&mut bytes));
    let cause = match result {
        Ok(size) if size <= most => {
            let file = File::decode(path.to_owned(), &bytes);
            return file
                .map(Arc::new)
                .map_err(|error| Terminal::default().report(&Source::default(), &error))
                .ok();
        }
        Ok(_) => format!("it is larger than {} MiB", most >> 20),
        Err(error) => error.to_string(),
    };
    complain(format!("cannot read `{}`: {cause}", path.display()), None);
    None
}

fn report(error: &Error, file: &Arc<File>) {
    let place = error.range().map_or(Place::Nowhere, |range| Place::File(Arc::clone(file), range));
    let diagnostic =
        Diagnostic { help: error.fix().map(str::to_owned), ..Diagnostic::error(place, error.cause()) };
    Terminal::default().report(&Source::default(), &diagnostic);
}
