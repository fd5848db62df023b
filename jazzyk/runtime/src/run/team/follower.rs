//! Lets a debugger follow one agent: its run goes to a recording of its own, and its team waits between rounds.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use jazzyk_sdk::{Error, Result};

use super::Team;
use crate::Stopper;
use crate::control::lock;
use crate::tape::{Act, Excerpt};

pub(super) struct Follower {
    pub number: usize,
    excerpt: Excerpt,
    progress: Mutex<Progress>,
    has_changed: Condvar,
}

#[derive(Default)]
struct Progress {
    followed: Followed,
    /// The team may go on.
    is_wanted: bool,
    /// The agent has acted in the round under way.
    has_acted: bool,
    is_paused: bool,
    is_released: bool,
}

/// How far the agent has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Followed {
    /// In this run, not counting any before a checkpoint.
    pub steps: u64,
    pub has_ended: bool,
}

/// Dropping it stops the team.
pub struct Following {
    follower: Arc<Follower>,
    stopper: Stopper,
    thread: Option<JoinHandle<()>>,
}

impl Follower {
    pub fn new(number: usize, excerpt: Excerpt) -> Arc<Follower> {
        let progress = Mutex::new(Progress { is_wanted: true, ..Progress::default() });
        Arc::new(Follower { number, excerpt, progress, has_changed: Condvar::new() })
    }

    fn change(&self, change: impl FnOnce(&mut Progress)) {
        change(&mut lock(&self.progress));
        self.has_changed.notify_all();
    }

    fn wait_while(&self, mut condition: impl FnMut(&Progress) -> bool) -> MutexGuard<'_, Progress> {
        self.has_changed
            .wait_while(lock(&self.progress), |it| condition(it))
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// After that, a restarted agent is one like the others.
    pub fn has_ended(&self) -> bool {
        lock(&self.progress).followed.has_ended
    }

    pub fn hear(&self, act: Act, scenes: &[u8]) -> Result<()> {
        if self.has_ended() {
            return Ok(());
        }
        self.excerpt.append(scenes, true)?;
        let mut progress = lock(&self.progress);
        progress.followed.steps += u64::from(act == Act::Step);
        progress.followed.has_ended = matches!(act, Act::End | Act::Lost);
        progress.has_acted = true;
        Ok(())
    }

    /// Between two rounds.
    pub fn await_demand(&self) {
        self.change(|progress| progress.is_wanted &= !std::mem::take(&mut progress.has_acted));
        drop(self.wait_while(|progress| !progress.is_wanted && !progress.is_released));
    }
}

impl Following {
    /// Returns once the agent is initialized.
    pub(super) fn start(team: Team, follower: Arc<Follower>) -> Result<Following> {
        let (stopper, own) = (team.stopper(), Arc::clone(&follower));
        let thread = thread::Builder::new().name("team".to_owned()).spawn(move || {
            team.run();
            own.change(|progress| (progress.followed.has_ended, progress.is_wanted) = (true, false));
        });
        let thread = Some(thread.map_err(|error| Error::new(format!("cannot start a thread: {error}")))?);
        drop(follower.wait_while(|progress| progress.is_wanted));
        Ok(Following { follower, stopper, thread })
    }

    pub fn followed(&self) -> Followed {
        lock(&self.follower.progress).followed
    }

    /// Runs rounds until the agent has taken a step or ended, or until a pause.
    pub fn advance(&self) {
        self.follower.change(|progress| {
            (progress.is_wanted, progress.is_paused) = (!progress.followed.has_ended, false)
        });
        self.follower.wait_while(|progress| progress.is_wanted && !progress.is_paused).is_wanted = false;
    }

    /// What ends that wait from another thread.
    pub fn pauser(&self) -> impl Fn() + Send + Sync + use<> {
        let follower = Arc::clone(&self.follower);
        move || follower.change(|progress| progress.is_paused = true)
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        self.stopper.0.stop_after_step();
        self.follower.change(|progress| progress.is_released = true);
        // Its panic has been printed.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
