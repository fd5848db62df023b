//! Many agents on a few threads.
//!
//! The [`board`] says whose turn it is, and the [`pool`]'s threads take those turns. What concerns the whole team,
//! such as the end of a round or a checkpoint, is the [`director`]'s, which runs on whichever of those threads finds
//! it due. The calling thread calls no module: it [oversees](overseer) the others.

mod board;
mod cast;
mod desk;
mod director;
mod follower;
mod life;
mod mind;
mod overseer;
mod pool;
mod register;
mod replay;
mod spectacle;
mod steward;

use std::collections::HashMap;
use std::fs::File;
use std::io::ErrorKind;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};

use jazzyk_sdk::Result;
use jazzyk_syntax::{Diagnostic, Place};

use super::{Commons, Ending, Mind, RunOptions, Seat};
use crate::control::{Control, lock};
use crate::tape::{Excerpt, TeamRecorder, header_of};
use crate::{Checkpoints, Console, Edits, Loaded, Recording, Registry, Stopper, Wrapping};
pub use cast::{Cast, read_roster};
pub(crate) use cast::{is_called, no_such_agent};
use desk::{Desk, Outlet};
use director::Director;
pub use follower::{Followed, Following};
pub(crate) use mind::NAME_NESTING;
pub use mind::TeamMind;
use pool::Pool;
pub use replay::TeamReplay;
use spectacle::Gallery;
pub use spectacle::{Spectacle, Standing, Trail};

#[derive(Clone, Debug, Default)]
pub struct TeamOptions {
    /// For each agent. In lockstep, `steps` and `rate` are of rounds.
    pub run: RunOptions,
    /// The roster or a module may ask for it too.
    pub is_lockstep: bool,
    /// By default, one for each core.
    pub threads: Option<NonZeroUsize>,
}

/// What goes along with a team's run.
#[derive(Default)]
pub struct TeamAids {
    pub record: Option<PathBuf>,
    /// Each `--module`, for a recording.
    pub libraries: Vec<(String, PathBuf)>,
    pub resume: Option<TeamMind>,
    pub checkpoints: Option<Checkpoints>,
    /// With this, saved edits of the programs take hold.
    pub watch: Option<Registry>,
}

pub struct Team {
    stage: Arc<Stage>,
}

/// What all of a team's threads share, beside the schedule.
struct Stage {
    cast: Cast,
    options: TeamOptions,
    is_lockstep: bool,
    /// For checkpoints or edits.
    keeps_minds: bool,
    /// The program of each member that runs here.
    dealt: Vec<Option<usize>>,
    /// They change with an edit.
    programs: Mutex<Vec<Arc<Loaded>>>,
    commons: OnceLock<Commons>,
    /// The minds that members are yet to take up, each with whether it is due in the next round.
    resumed: Mutex<HashMap<usize, (Mind, bool)>>,
    /// The team's own: its clock, its chores and its stop.
    control: Arc<Control>,
    outlet: Arc<Outlet>,
    /// Where a tool watches it.
    gallery: Option<Arc<Gallery>>,
    desks: Vec<Arc<Desk>>,
    pool: Arc<Pool>,
    /// The overseer counts them, and a turn ends at the next.
    ticks: AtomicU64,
}

impl Stage {
    fn program_of(&self, number: usize) -> Arc<Loaded> {
        Arc::clone(&lock(&self.programs)[self.dealt[number].expect("it runs here")])
    }
}

impl Cast {
    pub fn is_lockstep(&self, options: &TeamOptions) -> bool {
        options.is_lockstep || self.roster.is_lockstep || self.type_in_rounds().is_some()
    }
}

impl Team {
    /// Fails only where the recording cannot be made.
    pub fn new(cast: Cast, options: TeamOptions, aids: TeamAids, console: Arc<dyn Console>) -> Result<Team> {
        Team::with(cast, options, aids, console, None, None)
    }

    /// Starts the team in lockstep on a thread of its own. It goes only as far as the agent with this number is asked
    /// to. That agent's run goes to `file`, which is empty, and for which `path` stands in messages.
    pub fn follow(
        cast: Cast,
        options: TeamOptions,
        aids: TeamAids,
        console: Arc<dyn Console>,
        (number, path, file): (usize, &Path, File),
    ) -> Result<(Following, Recording)> {
        let options = TeamOptions { is_lockstep: true, ..options };
        let name = cast.members[number].name.clone();
        let (_, loaded) = &cast.programs[cast.deal(options.run.seed)[number].expect("all run here")];
        let standing =
            aids.resume.as_ref().and_then(|mind| mind.standing_of(&name)).cloned().unwrap_or_default();
        let wrapping = Wrapping { libraries: aids.libraries.clone(), ..Wrapping::default() };
        let seat = Seat { name, number: Some(number), restarts: standing.restarts };
        let header = header_of(loaded, &options.run, &wrapping);
        let (excerpt, recording) = Excerpt::new(path, file, &header, seat, standing.mind)?;
        let follower = follower::Follower::new(number, excerpt);
        let team = Team::with(cast, options, aids, console, Some(Arc::clone(&follower)), None)?;
        Ok((Following::start(team, follower)?, recording))
    }

    fn with(
        cast: Cast,
        mut options: TeamOptions,
        aids: TeamAids,
        console: Arc<dyn Console>,
        follower: Option<Arc<follower::Follower>>,
        gallery: Option<Arc<Gallery>>,
    ) -> Result<Team> {
        options.run.steps = options.run.steps.or(cast.roster.steps);
        let is_lockstep =
            cast.is_lockstep(&options) || aids.resume.as_ref().is_some_and(|mind| mind.is_lockstep);
        let dealt = cast.deal(options.run.seed);
        let programs: Vec<_> = cast.programs.iter().map(|(_, loaded)| Arc::clone(loaded)).collect();
        let record = |path: &PathBuf| {
            let wrapping = Wrapping { libraries: aids.libraries.clone(), ..Wrapping::default() };
            let headers: Vec<_> =
                programs.iter().map(|loaded| header_of(loaded, &options.run, &wrapping)).collect();
            let members: Vec<_> =
                cast.members.iter().map(|member| &member.name).zip(dealt.iter().copied()).collect();
            TeamRecorder::create(path, &headers, &members, aids.resume.as_ref())
        };
        let recorder = aids.record.as_ref().map(record).transpose()?;
        let is_held = is_lockstep || recorder.is_some();

        let threads =
            options.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from);
        let may_be_edited = aids.watch.is_some() || gallery.is_some();
        let pool = Pool::new(dealt.iter().map(Option::is_some), threads, may_be_edited);
        let control = Control::in_team(console, Pool::summoner(&pool));
        let outlet = Arc::new(Outlet::new(Arc::clone(&control), recorder, follower));
        let desks: Vec<_> = (0..dealt.len()).map(|number| Desk::new(&outlet, Some(number))).collect();
        desks.iter().for_each(|desk| desk.hold(is_held));
        let edits_of = |registry: &Registry| {
            cast.programs
                .iter()
                .map(|(input, loaded)| Edits::new(input.clone(), registry.clone(), loaded))
                .collect()
        };
        let edits = aids.watch.as_ref().map(edits_of).unwrap_or_default();
        let stage = Arc::new(Stage {
            keeps_minds: aids.checkpoints.is_some() || may_be_edited,
            programs: Mutex::new(programs),
            commons: OnceLock::new(),
            resumed: Mutex::default(),
            ticks: AtomicU64::new(0),
            cast,
            options,
            is_lockstep,
            dealt,
            control,
            outlet,
            gallery,
            desks,
            pool,
        });
        stage.pool.lock().director = Some(Director::new(&stage, aids.resume, aids.checkpoints, edits));
        Ok(Team { stage })
    }

    pub fn stopper(&self) -> Stopper {
        Stopper(Arc::clone(&self.stage.control))
    }

    pub fn run(self) -> Ending {
        let Stage { control, outlet, .. } = &*self.stage;
        let ending = overseer::oversee(&self.stage);
        if let Some(error) = control.take_output_error().filter(|error| error.kind() != ErrorKind::BrokenPipe)
        {
            outlet.fail(&Diagnostic::error(Place::Nowhere, format!("cannot write the output: {error}")));
        }
        let ending = match ending {
            _ if control.was_stopped() => Ending::Stopped,
            _ if outlet.has_failed.load(Relaxed) => Ending::Failed,
            ending => ending,
        };
        let mut recorder = lock(&outlet.recorder);
        outlet.record(&mut recorder, &crate::tape::Entry::Over(ending.clone()), true);
        *recorder = None;
        ending
    }
}
