//! Runs an experiment with a candidate in the place of one kind's controller.

use std::io;
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jazzyk_notations::biosim::{Controller, Experiment};
use jazzyk_notations::team::Program;
use jazzyk_runtime::{
    Cast, Console, Ending, LoadOptions, Override, Rate, Registry, RunOptions, Team, TeamAids, TeamOptions,
};
use jazzyk_sdk::Stream;
use jazzyk_syntax::{Diagnostic, Place, Source};

use crate::fitness::{Fitness, Measures, as_variable};

pub struct Trials {
    pub experiment: Experiment,
    /// Whose controller is bred.
    pub kind: String,
    pub fitness: Fitness,
    /// Its settings of the arena's outputs are passed over.
    pub options: LoadOptions,
    pub registry: Registry,
    /// For errors.
    pub console: Arc<dyn Console>,
    pub threads: NonZeroUsize,
    /// Once it is set, trials end as if they had failed. An error sets it too, so that only one is shown.
    pub has_stopped: Arc<AtomicBool>,
}

/// Keeps the summary of one run, and passes on its errors.
struct Listener {
    console: Arc<dyn Console>,
    has_stopped: Arc<AtomicBool>,
    is_the_first_to_fail: OnceLock<bool>,
    measures: Mutex<Measures>,
}

impl Console for Listener {
    fn print(&self, stream: Stream, line: &str) -> io::Result<()> {
        if let (Stream::Output, [kind, name, value]) = (stream, &fields(line)[..])
            && let Ok(value) = value.parse()
        {
            let mut measures = self.measures.lock().unwrap_or_else(PoisonError::into_inner);
            measures.entry(as_variable(kind)).or_default().insert(as_variable(name), value);
        }
        Ok(())
    }

    fn report(&self, source: &Source, diagnostic: &Diagnostic) {
        if diagnostic.is_error()
            && *self.is_the_first_to_fail.get_or_init(|| !self.has_stopped.swap(true, Relaxed))
        {
            self.console.report(source, diagnostic);
        }
    }

    fn trace(&self, _: &str) -> io::Result<()> {
        Ok(())
    }
}

/// Of a row of the arena's summary.
fn fields(row: &str) -> Vec<String> {
    let mut is_quoted = false;
    let fields = row.split(|character| {
        is_quoted ^= character == '"';
        character == ',' && !is_quoted
    });
    let unquoted = |field: &str| match field.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
        Some(inner) => inner.strip_prefix('\'').unwrap_or(inner).replace("\"\"", "\""),
        None => field.to_owned(),
    };
    fields.map(unquoted).collect()
}

impl Trials {
    /// Each controller's mean fitness over the seeds. `progress` hears how many of them are done.
    /// `None` after an error or a stop.
    pub fn judge(
        &self,
        controllers: &[Controller],
        seeds: &[u64],
        progress: &(dyn Fn(usize) + Sync),
    ) -> Option<Vec<f64>> {
        let texts: Vec<_> = controllers.iter().map(Controller::to_string).collect();
        let scores: Vec<_> = (0..texts.len() * seeds.len()).map(|_| OnceLock::new()).collect();
        let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let work = || {
            while !self.has_stopped.load(Relaxed) {
                let job = next.fetch_add(1, Relaxed);
                let score = scores.get(job)?;
                score.set(self.run(&texts[job / seeds.len()], seeds[job % seeds.len()])?).ok()?;
                progress((done.fetch_add(1, Relaxed) + 1) / seeds.len());
            }
            Some(())
        };
        std::thread::scope(|scope| {
            (0..self.threads.get().min(scores.len())).for_each(|_| drop(scope.spawn(work)))
        });
        let mean =
            |scores: &[OnceLock<f64>]| scores.iter().map(|it| Some(it.get()? / seeds.len() as f64)).sum();
        scores.chunks(seeds.len()).map(mean).collect()
    }

    fn run(&self, controller: &str, seed: u64) -> Option<f64> {
        let mut roster = self.experiment.roster.clone();
        for (role, _) in
            roster.roles.iter_mut().zip(&self.experiment.agents).filter(|(_, it)| it.kind == self.kind)
        {
            role.programs = vec![Program {
                text: Some(controller.to_owned()),
                ..Program::at("evolved.xml", role.place.clone())
            }];
        }
        let listener = Arc::new(Listener {
            console: Arc::clone(&self.console),
            has_stopped: Arc::clone(&self.has_stopped),
            is_the_first_to_fail: OnceLock::new(),
            measures: Mutex::default(),
        });
        let console: Arc<dyn Console> = listener.clone();
        let refuse = |error: Diagnostic| console.report(&Source::default(), &error);

        let outputs = [("summary", "-"), ("tracks", ""), ("picture", "")];
        let mut options = self.options.clone();
        options.overrides.extend(outputs.map(|(key, value)| Override::flag("arena", key, value)));
        let cast = Cast::load(roster, &options, &[], &self.registry, &console)?;
        let run = RunOptions { seed, rate: Rate::Max, ..RunOptions::default() };
        let options = TeamOptions { run, threads: Some(NonZeroUsize::MIN), ..TeamOptions::default() };
        let team = Team::new(cast, options, TeamAids::default(), Arc::clone(&console));
        let ending =
            team.map_err(|error| refuse(Diagnostic::error(Place::Nowhere, error.cause()))).ok()?.run();
        if matches!(ending, Ending::Failed | Ending::Stopped) {
            return None;
        }
        let measures = std::mem::take(&mut *listener.measures.lock().unwrap_or_else(PoisonError::into_inner));
        self.fitness.of(&measures, &self.kind).map_err(refuse).ok()
    }
}
