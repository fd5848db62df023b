//! `jazzyk generate` and `jazzyk evolve`.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use clap::{Args, value_parser};
use jazzyk_evolve::{Fitness, MOST_STATES, Population, Standing, Trials, Vocabulary};
use jazzyk_notations::biosim::{self, Controller, Document, Experiment};
use jazzyk_runtime::{Console, Limits, LoadOptions, Override, read_file};
use jazzyk_sdk::{Error, Random};
use jazzyk_syntax::Source;

use crate::arguments::{Libraries, setting};
use crate::commands::{FAILED, show};
use crate::registry::registry;
use crate::signals;
use crate::terminal::{Shown, complain, remark};

/// How many seeds the last comparison is made on.
const UNSEEN: usize = 10;

#[derive(Args)]
pub struct Generate {
    /// A configuration whose objects and agents it may sense, or a controller whose perceptual schemas it may use
    file: Option<PathBuf>,
    /// The same seed gives the same controller [default: a fresh seed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many states it has [default: 1 to 4]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=MOST_STATES as u64))]
    states: Option<u64>,
}

#[derive(Args)]
#[command(
    after_help = "The best controller goes to standard output. Ctrl-C ends early, with the best so far."
)]
pub struct Evolve {
    /// The configuration to run controllers in
    file: PathBuf,
    /// What to make large, over the measures of the arena's summary: 'delivered - 0.1 * bumps'
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    fitness: String,
    /// The type of agent whose controller is bred, if there are several
    #[arg(long, value_name = "TYPE")]
    kind: Option<String>,
    /// Start from this controller and its mutants, not from random ones
    #[arg(long, value_name = "CONTROLLER")]
    from: Option<PathBuf>,
    /// How many generations there are
    #[arg(long, value_name = "N", default_value = "30", value_parser = value_parser!(u32).range(1..))]
    generations: u32,
    /// The controllers in each
    #[arg(long, value_name = "N", default_value = "60", value_parser = value_parser!(u32).range(2..=100_000))]
    population: u32,
    /// The runs that each is judged on
    #[arg(long, value_name = "N", default_value = "2", value_parser = value_parser!(u32).range(1..=1000))]
    trials: u32,
    /// The ticks of one run [default: the configuration's duration]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    steps: Option<u64>,
    /// The same seed gives the same result, on any number of threads [default: a fresh seed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Save the best of each generation in DIR, as generation-N.xml
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Runs at a time [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Take the controllers' conditions and actions from this Jazzyk file
    #[arg(long, value_name = "FILE.jz")]
    library: Option<PathBuf>,
    /// Give a module's setting, over what the configuration says
    #[arg(long = "set", value_name = "MODULE.KEY=VALUE", value_parser = setting)]
    overrides: Vec<Override>,
    #[command(flatten)]
    libraries: Libraries,
}

/// `None` after errors have been shown.
fn read(path: &Path, console: &dyn Console) -> Option<Document> {
    let bytes = read_file(path, &Limits::default()).map_err(Error::new).shown()?;
    let (document, diagnostics) = biosim::read(path, &bytes);
    diagnostics.iter().for_each(|diagnostic| console.report(&Source::default(), diagnostic));
    document
}

fn seed_or_fresh(seed: Option<u64>) -> u64 {
    seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32)
}

/// The XML, with a line that says where it came from.
fn annotated(controller: &Controller, note: &str) -> String {
    controller.to_string().replacen('\n', &format!("\n<!-- {note} -->\n"), 1)
}

pub fn generate(arguments: &Generate, console: &Arc<dyn Console>) -> Option<i32> {
    let vocabulary = match &arguments.file {
        None => Vocabulary::default(),
        Some(path) => match read(path, &**console)? {
            Document::Controller(controller) => Vocabulary::of_controller(&controller),
            Document::Experiment(experiment) => Vocabulary::of_experiment(&experiment, &[]),
        },
    };
    let (seed, states) = (seed_or_fresh(arguments.seed), arguments.states.map(|count| count as usize));
    let controller = vocabulary.controller(states, &mut Random::new(seed));
    Some(show(&annotated(&controller, &format!("Generated from the seed {seed}."))))
}

impl Evolve {
    fn experiment(&self, console: &dyn Console) -> Option<Experiment> {
        let Document::Experiment(mut experiment) = read(&self.file, console)? else {
            let error = Error::new(format!(
                "`{}` is a controller, where a configuration is wanted",
                self.file.display()
            ));
            return Err(error.with_fix("name the file that has <config>, and give this one with --from"))
                .shown();
        };
        if self.steps.is_some() {
            (experiment.roster.steps, experiment.roster.duration) = (self.steps, None);
        }
        if experiment.roster.steps.is_none() {
            let fix = r#"add <simulation duration="60"/> to the configuration, or give --steps N"#;
            return Err(Error::new("a run of this configuration never ends").with_fix(fix)).shown();
        }
        Some(experiment)
    }

    fn kind(&self, experiment: &Experiment) -> Result<String, Error> {
        let present =
            experiment.agents.iter().zip(&experiment.roster.roles).filter(|(_, it)| it.count != Some(0));
        let mut kinds: Vec<_> = present.map(|(species, _)| species.kind.as_str()).collect();
        kinds.sort_unstable();
        kinds.dedup();
        let cause = match (self.kind.as_ref().map(|kind| kind.to_lowercase()), &kinds[..]) {
            (_, []) => return Err(Error::new("the configuration has no agents: each `<count>` is 0")),
            (Some(kind), _) if kinds.contains(&&*kind) => return Ok(kind),
            (None, [only]) => return Ok((*only).to_owned()),
            (Some(kind), _) => format!("the configuration has no agents of the type `{kind}`"),
            (None, _) => "the configuration has several types of agent".to_owned(),
        };
        Err(Error::new(cause).with_fix(format!("give --kind and one of `{}`", kinds.join("`, `"))))
    }

    fn ancestor(&self, console: &dyn Console) -> Option<Option<Controller>> {
        let Some(path) = &self.from else { return Some(None) };
        match read(path, console)? {
            Document::Controller(controller) => Some(Some(controller)),
            Document::Experiment(_) => {
                Err(Error::new("--from takes a controller, not a configuration")).shown()
            }
        }
    }

    fn keep(&self, generation: u32, xml: &str) -> Result<(), Error> {
        let Some(folder) = &self.keep else { return Ok(()) };
        let path = folder.join(format!("generation-{generation}.xml"));
        let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, xml));
        written.map_err(|error| Error::new(format!("cannot write `{}`: {error}", path.display())))
    }
}

pub fn evolve(arguments: &Evolve, console: &Arc<dyn Console>) -> Option<i32> {
    let fitness =
        Fitness::new(&arguments.fitness).map_err(|error| console.report(&Source::default(), &error)).ok()?;
    let (experiment, ancestor) = (arguments.experiment(&**console)?, arguments.ancestor(&**console)?);
    let vocabulary = Vocabulary::of_experiment(&experiment, ancestor.as_ref().map_or(&[], |it| &it.percepts));
    let has_stopped = Arc::new(AtomicBool::new(false));
    let trials = Trials {
        kind: arguments.kind(&experiment).shown()?,
        experiment,
        fitness,
        options: LoadOptions {
            library: arguments.library.clone(),
            overrides: arguments.overrides.clone(),
            ..LoadOptions::default()
        },
        registry: registry(&arguments.libraries)?,
        console: Arc::clone(console),
        threads: arguments.threads.or(std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN),
        has_stopped: Arc::clone(&has_stopped),
    };
    let (seed, size, last) = (seed_or_fresh(arguments.seed), arguments.population, arguments.generations);
    let mut population = Population::new(vocabulary, ancestor, size as usize, seed);
    let written = |generation: u32, standing: &Standing| {
        let note =
            format!("The best of generation {generation}, from the seed {seed}: {}.", standing.best_fitness);
        annotated(&standing.best, &note)
    };

    let (mut first, mut latest, mut status) = (None, None, 0);
    for generation in 1..=last {
        let progress =
            |done| show_progress(&format!("generation {generation} of {last}: {done} of {size} judged"));
        let standing = population.advance(&trials, arguments.trials as usize, &progress);
        show_progress("");
        let Some(standing) = standing else {
            status = FAILED;
            break;
        };
        let Standing { best_fitness: best, median_fitness: median, .. } = standing;
        remark(&format!("generation {generation} of {last}: best {best:.3}, median {median:.3}"));
        let xml = latest.insert((written(generation, &standing), standing.best.clone()));
        if first.is_none() {
            if !best.is_finite() {
                remark("the formula gave no controller a finite number: does it divide by 0, or take ln(0)?");
            }
            first = Some(standing.best);
            // From here on there is something to lose.
            let has_stopped = Arc::clone(&has_stopped);
            signals::direct_to(move || has_stopped.store(true, Relaxed));
        }
        if let Err(error) = arguments.keep(generation, &xml.0) {
            complain(error.cause().to_owned(), None);
            status = FAILED;
            break;
        }
    }
    let (first, (xml, best)) = first.zip(latest)?;
    if status == 0
        && let Some([before, after]) =
            trials.judge(&[first, best], &population.fresh_seeds(UNSEEN), &|_| {}).as_deref()
    {
        remark(&format!(
            "on {UNSEEN} unseen seeds the best scores {after:.3}, and the first generation's best {before:.3}"
        ));
    }
    let shown = show(&xml);
    Some(signals::status().unwrap_or(status.max(shown)))
}

/// Over the last such line, and only on a terminal.
fn show_progress(line: &str) {
    if io::stderr().is_terminal() {
        let _ = write!(io::stderr().lock(), "\x1b[K{line}\r");
    }
}
