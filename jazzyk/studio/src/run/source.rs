//! Where new steps come from: a lone agent, a team or a recording.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jazzyk_debug::Viewer;
use jazzyk_runtime::{Cue, Ending, Fault, Heard, Loaded, Machine, Portrait, Spectacle, Standing, Stepped};

use super::reels::Reels;

/// How long the workshop waits for a round before it attends to the page.
const PATIENCE: Duration = Duration::from_millis(50);

pub enum Source {
    Alone(Box<Alone>),
    Team(Box<Troupe>),
    Recording(Box<Viewer>),
}

pub struct Alone {
    pub machine: Machine,
    pub reels: Reels,
    /// The agent's clock, which stands still in a pause.
    pub paused_at: Option<f64>,
}

pub struct Troupe {
    pub spectacle: Spectacle,
    /// The followed agent.
    pub number: usize,
    /// `None` if it was not alive when it was chosen.
    pub reels: Option<Reels>,
    pub is_alive: bool,
    /// When the rounds under way were given.
    pub began: Option<Instant>,
}

/// What came of a burst.
#[derive(Default)]
pub struct Progress {
    /// The agent's steps so far, if that has changed.
    pub steps: Option<u64>,
    /// The last of them, if it was listened to.
    pub heard: Option<Heard>,
    pub ending: Option<Ending>,
    /// It has nothing to do until it is edited or woken.
    pub is_resting: bool,
    /// The time that it took, if it came to its end.
    pub time: Option<Duration>,
}

fn timed(cue: impl FnOnce() -> Option<Cue>, reels: &mut Reels) {
    let began = Instant::now();
    cue().into_iter().for_each(|cue| reels.begin(cue, began.elapsed()));
}

impl Alone {
    pub fn advance(&mut self, count: u64) -> Progress {
        let Alone { machine, reels, paused_at } = self;
        paused_at.take().into_iter().for_each(|seconds| machine.set_clock(seconds));
        let (began, before, mut heard) = (Instant::now(), machine.steps(), Heard::default());
        let stepped = machine.take_steps(count, &mut heard);
        let (time, steps) = (began.elapsed(), machine.steps());
        let is_due = reels.extend(&machine.take_scenes(), steps, time);
        let is_whole = steps == before + count;
        let mut progress = Progress {
            steps: (steps != before).then_some(steps),
            heard: is_whole.then_some(heard),
            time: is_whole.then_some(time),
            ..Progress::default()
        };
        match stepped {
            Ok(Some(Stepped::Ended(Ending::Rest { .. }))) => progress.is_resting = true,
            Ok(Some(Stepped::Ended(ending))) => progress.ending = Some(ending),
            Err(Fault) => progress.ending = Some(Ending::Failed),
            Ok(_) if is_due => timed(|| machine.cue().ok(), reels),
            Ok(_) => {}
        }
        progress
    }
}

impl Drop for Alone {
    fn drop(&mut self) {
        self.machine.finalize(&Ending::Done);
    }
}

impl Troupe {
    /// Gives it rounds, unless it still has some. A body may hold a round up for ever, so this may return before.
    pub fn advance(&mut self, rounds: u64) -> Progress {
        let Troupe { spectacle, number, reels, .. } = self;
        let began = *self.began.get_or_insert_with(|| {
            spectacle.give_rounds(rounds);
            Instant::now()
        });
        let standing = spectacle.standing(PATIENCE);
        if standing == Standing::InRound {
            return Progress::default();
        }
        let (trail, time) = (spectacle.take_trail(), began.elapsed());
        self.began = None;
        self.is_alive &= !trail.has_ended;
        if let Some(reels) = reels
            && reels.extend(&trail.scenes, trail.steps, time)
            && self.is_alive
        {
            timed(|| spectacle.follow(*number), reels);
        }
        Progress {
            steps: trail.heard.is_some().then_some(trail.steps),
            heard: trail.heard,
            is_resting: standing == Standing::Resting,
            ending: if let Standing::Ended(ending) = standing { Some(ending) } else { None },
            time: Some(time),
        }
    }

    /// The world as another agent draws it, since the followed one is gone.
    pub fn bystander(&self) -> Option<(Arc<Loaded>, Vec<Option<Portrait>>)> {
        let number = self.spectacle.survivor()?;
        Some((self.spectacle.program_of(number), self.spectacle.portraits(number)?))
    }
}

impl Source {
    /// A replay in the state after `step`.
    pub fn machine_at(&mut self, step: u64) -> Result<&mut Machine, Fault> {
        match self {
            Source::Alone(alone) => alone.reels.machine_at(step),
            Source::Team(troupe) => troupe.reels.as_mut().ok_or(Fault)?.machine_at(step),
            Source::Recording(viewer) => viewer.seek(step).map(|()| &mut viewer.machine),
        }
    }

    /// The earliest step that can still be gone back to, where that changes.
    pub fn first(&self) -> Option<u64> {
        match self {
            Source::Alone(alone) => Some(alone.reels.first()),
            Source::Team(troupe) => troupe.reels.as_ref().map(Reels::first),
            Source::Recording(_) => None,
        }
    }

    pub fn is_in_round(&self) -> bool {
        matches!(self, Source::Team(troupe) if troupe.began.is_some())
    }
}
