//! A team in lockstep that a tool watches: it takes the rounds that it is given, and between them it can be
//! looked at and edited.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use jazzyk_sdk::{Error, Result};

use super::director::Visit;
use super::pool::Pool;
use super::{Cast, Stage, Team, TeamAids, TeamOptions};
use crate::control::lock;
use crate::run::{Cue, Ending, Heard, Portrait, Rate, RunOptions};
use crate::{Console, Input, LoadOptions, Loaded, Registry};

type Errand = Box<dyn FnOnce(Visit<'_>) + Send>;

/// What the tool and the director say to each other.
#[derive(Default)]
pub(super) struct Gallery {
    orders: Mutex<Orders>,
    has_changed: Condvar,
}

#[derive(Default)]
struct Orders {
    rounds: u64,
    errand: Option<Errand>,
    is_still: bool,
    is_resting: bool,
    ending: Option<Ending>,
}

/// What the followed agent has done.
#[derive(Default)]
pub struct Trail {
    /// Since they were last taken.
    pub scenes: Vec<u8>,
    pub steps: u64,
    /// Its latest step, until that is taken.
    pub heard: Option<Heard>,
    pub has_ended: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    InRound,
    Still,
    /// Still, and no agent had anything to do in the last round that it was given.
    Resting,
    Ended(Ending),
}

/// Dropping it stops the team. All but [`Spectacle::standing`] is for a team that is not in a round.
pub struct Spectacle {
    stage: Arc<Stage>,
    gallery: Arc<Gallery>,
    followed: Option<(usize, Arc<Mutex<Trail>>)>,
    thread: Option<JoinHandle<()>>,
}

impl Gallery {
    /// Between two rounds. Returns whether to begin another.
    pub fn attend(&self, visit: Visit<'_>) -> bool {
        let errand = lock(&self.orders).errand.take();
        if let Some(errand) = errand {
            errand(visit);
        }
        let mut orders = lock(&self.orders);
        if orders.rounds > 0 {
            orders.rounds -= 1;
            return true;
        }
        orders.is_still = true;
        self.has_changed.notify_all();
        false
    }

    /// The round that was given had no takers.
    pub fn rest(&self) {
        let mut orders = lock(&self.orders);
        (orders.rounds, orders.is_still, orders.is_resting) = (0, true, true);
        self.has_changed.notify_all();
    }
}

impl Spectacle {
    /// The team is in a round until its agents are initialized.
    pub fn start(cast: Cast, run: RunOptions, console: Arc<dyn Console>) -> Result<Spectacle> {
        let options =
            TeamOptions { run: RunOptions { rate: Rate::Max, ..run }, is_lockstep: true, threads: None };
        let gallery = Arc::<Gallery>::default();
        let team = Team::with(cast, options, TeamAids::default(), console, None, Some(Arc::clone(&gallery)))?;
        let (stage, own) = (Arc::clone(&team.stage), Arc::clone(&gallery));
        let thread = thread::Builder::new().name("team".to_owned()).spawn(move || {
            let ending = team.run();
            let mut orders = lock(&own.orders);
            (orders.ending, orders.errand) = (Some(ending), None);
            own.has_changed.notify_all();
        });
        let thread = Some(thread.map_err(|error| Error::new(format!("cannot start a thread: {error}")))?);
        Ok(Spectacle { stage, gallery, followed: None, thread })
    }

    /// Each agent's name and program.
    pub fn members(&self) -> Vec<(String, PathBuf)> {
        let Stage { cast, dealt, .. } = &*self.stage;
        let path_of = |program: usize| match &cast.programs[program].0 {
            Input::File(path) | Input::Text(path, _) => path.clone(),
            Input::StandardInput | Input::Archived(_) => PathBuf::new(),
        };
        let members = cast.members.iter().zip(dealt);
        members
            .map(|(member, program)| (member.name.to_string(), program.map(path_of).unwrap_or_default()))
            .collect()
    }

    pub fn program_of(&self, number: usize) -> Arc<Loaded> {
        self.stage.program_of(number)
    }

    pub fn programs(&self) -> Vec<Arc<Loaded>> {
        lock(&self.stage.programs).clone()
    }

    /// It waits this long at most for the rounds that were given.
    pub fn standing(&self, patience: Duration) -> Standing {
        let is_busy = |orders: &mut Orders| !orders.is_still && orders.ending.is_none();
        let waited =
            self.gallery.has_changed.wait_timeout_while(lock(&self.gallery.orders), patience, is_busy);
        match &*waited.unwrap_or_else(PoisonError::into_inner).0 {
            Orders { ending: Some(ending), .. } => Standing::Ended(ending.clone()),
            Orders { is_still: false, .. } => Standing::InRound,
            Orders { is_resting: true, .. } => Standing::Resting,
            Orders { .. } => Standing::Still,
        }
    }

    /// Returns at once.
    pub fn give_rounds(&self, rounds: u64) {
        let mut orders = lock(&self.gallery.orders);
        (orders.rounds, orders.is_still, orders.is_resting) = (rounds, false, false);
        drop(orders);
        Pool::summoner(&self.stage.pool)();
    }

    /// Has `work` done where the watchdog sees it. `None` if the team ends first.
    fn visit<T: Send + 'static>(
        &self,
        work: impl FnOnce(Visit<'_>) -> Option<T> + Send + 'static,
    ) -> Option<T> {
        let (sender, receiver) = mpsc::channel();
        let mut orders = lock(&self.gallery.orders);
        if orders.ending.is_some() {
            return None;
        }
        orders.errand = Some(Box::new(move |visit| _ = sender.send(work(visit))));
        drop(orders);
        Pool::summoner(&self.stage.pool)();
        loop {
            match receiver.recv_timeout(Duration::from_millis(100)) {
                // A thread that is abandoned in a module never answers.
                Err(mpsc::RecvTimeoutError::Timeout) if lock(&self.gallery.orders).ending.is_none() => {}
                answer => return answer.ok().flatten(),
            }
        }
    }

    /// From now on this agent leaves a trail, and no other does. `None` if it is not alive.
    pub fn follow(&mut self, number: usize) -> Option<Cue> {
        let trail = Arc::<Mutex<Trail>>::default();
        let before = self.followed.replace((number, Arc::clone(&trail))).map(|(before, _)| before);
        self.visit(move |visit| {
            before.into_iter().for_each(|before| _ = visit.life(before, |life| life.leave_no_trail()));
            visit.life(number, |life| {
                let cue = life.core.cue().ok()?;
                lock(&trail).steps = cue.mind.step;
                life.trail = Some(trail);
                Some(cue)
            })?
        })
    }

    pub fn take_trail(&self) -> Trail {
        let Some((_, trail)) = &self.followed else { return Trail::default() };
        let mut trail = lock(trail);
        Trail { scenes: std::mem::take(&mut trail.scenes), heard: trail.heard.take(), ..*trail }
    }

    /// `None` if the agent is not alive.
    pub fn portraits(&self, number: usize) -> Option<Vec<Option<Portrait>>> {
        self.visit(move |visit| visit.life(number, |life| life.core.portraits().ok())?)
    }

    /// The first agent that is alive.
    pub fn survivor(&self) -> Option<usize> {
        self.stage.pool.lock().board.slots.iter().position(|slot| slot.life.is_some())
    }

    /// Loads each program that reads a changed file again, with the drafts in `options`, and has it take over.
    /// Returns whether all did.
    pub fn edit(
        &self,
        is_changed: impl Fn(&Path) -> bool,
        options: &LoadOptions,
        registry: &Registry,
    ) -> bool {
        let programs = self.programs().into_iter().enumerate();
        let stale: Vec<_> =
            programs.filter(|(_, it)| it.paths().any(&is_changed)).map(|(index, _)| index).collect();
        let (options, registry) = (options.clone(), registry.clone());
        let edit = move |mut visit: Visit<'_>| {
            Some(stale.into_iter().filter(|&program| !visit.edit(program, &options, &registry)).count() == 0)
        };
        self.visit(edit).unwrap_or(false)
    }
}

impl Drop for Spectacle {
    fn drop(&mut self) {
        self.stage.control.stop_after_step();
        // Its panic has been printed.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
