//! The past of a live run: short tapes in memory, each of which starts with the agent's whole mind. So any step
//! is reached by replaying a moment's worth, and the oldest can be dropped.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use jazzyk_runtime::{Console, Cue, Ending, Fault, LoadOptions, Loaded, Machine, Registry, Stepped, load};

/// About the longest that going back takes.
const SPACING: Duration = Duration::from_millis(100);
const FEWEST_STEPS: u64 = 32;
/// Cues cost no more than one part in this many of the run's time.
const THRIFT: u32 = 50;
const MOST_BYTES: usize = 256 << 20;

struct Reel {
    cue: Cue,
    scenes: Vec<u8>,
}

struct Projector {
    machine: Machine,
    /// The first step of the reel that it is on, and how many of its bytes it has had.
    wound: Option<(u64, usize)>,
}

pub struct Reels {
    reels: VecDeque<Reel>,
    bytes: usize,
    since_cue: Duration,
    spacing: Duration,
    loaded: Arc<Loaded>,
    registry: Registry,
    console: Arc<dyn Console>,
    /// Made when it is first needed.
    projector: Option<Projector>,
}

impl Reels {
    pub fn new(cue: Cue, loaded: Arc<Loaded>, registry: Registry, console: Arc<dyn Console>) -> Reels {
        let (reels, since_cue) = (VecDeque::new(), Duration::ZERO);
        let mut reels = Reels {
            reels,
            bytes: 0,
            since_cue,
            spacing: SPACING,
            loaded,
            registry,
            console,
            projector: None,
        };
        reels.begin(cue, Duration::ZERO);
        reels
    }

    pub fn first(&self) -> u64 {
        self.reels[0].cue.mind.step
    }

    /// Takes the scenes of steps that took `time` and led to `step`. Returns whether a new reel is due.
    pub fn extend(&mut self, scenes: &[u8], step: u64, time: Duration) -> bool {
        let reel = self.reels.back_mut().expect("there is always one");
        reel.scenes.extend_from_slice(scenes);
        self.bytes += scenes.len();
        self.since_cue += time;
        let is_long = self.since_cue >= self.spacing && step >= reel.cue.mind.step + FEWEST_STEPS;
        is_long && reel.cue.is_whole || reel.scenes.len() > MOST_BYTES / 2
    }

    /// It took `cost` to make the cue.
    pub fn begin(&mut self, cue: Cue, cost: Duration) {
        self.reels.back_mut().into_iter().for_each(|reel| reel.scenes.shrink_to_fit());
        self.bytes += cue.mind.size();
        (self.since_cue, self.spacing) = (Duration::ZERO, SPACING.max(cost * THRIFT));
        self.reels.push_back(Reel { cue, scenes: Vec::new() });
        while self.bytes > MOST_BYTES && self.reels.len() > 1 {
            self.bytes -= self.reels.pop_front().map_or(0, |reel| reel.cue.mind.size() + reel.scenes.len());
        }
    }

    /// A replay in the state after `step`, ready to take the next.
    pub fn machine_at(&mut self, step: u64) -> Result<&mut Machine, Fault> {
        let index =
            self.reels.partition_point(|reel| reel.cue.mind.step <= step).checked_sub(1).ok_or(Fault)?;
        let Reel { cue, scenes } = &self.reels[index];
        let is_on_the_way = |it: &Projector| {
            it.wound.is_some_and(|(first, _)| first == cue.mind.step) && it.machine.steps() <= step
        };
        let must_wind = !self.projector.as_ref().is_some_and(is_on_the_way);
        // A module with no snapshots can only be started anew.
        if must_wind && !cue.is_whole {
            self.projector = None;
        }
        let Projector { machine, wound } = match &mut self.projector {
            Some(projector) => projector,
            none => {
                // Configurations of its own, since the live modules' may be tied to their instances.
                let options = LoadOptions { appendices: Vec::new(), ..self.loaded.options.clone() };
                let loaded =
                    load(&self.loaded.input(), &options, &self.registry, &self.console).ok_or(Fault)?;
                let machine = Machine::for_cues(Arc::new(loaded), cue, Arc::clone(&self.console))?;
                none.insert(Projector { machine, wound: None })
            }
        };
        let fed = match wound.take() {
            Some((_, fed)) if !must_wind => fed,
            _ => machine.wind(cue).map(|()| 0)?,
        };
        machine.feed(&scenes[fed..]);
        while machine.steps() < step {
            let stepped = machine.step(None, None);
            if machine.steps() < step && !matches!(stepped, Ok(Stepped::Busy | Stepped::Idle)) {
                return Err(Fault);
            }
        }
        *wound = Some((cue.mind.step, scenes.len()));
        Ok(machine)
    }
}

impl Drop for Projector {
    fn drop(&mut self) {
        self.machine.finalize(&Ending::Done);
    }
}
