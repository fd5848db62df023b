//! A run that one can move about in: its past is a replay, and its present may be live.

use std::path::PathBuf;
use std::sync::Arc;

use jazzyk_engine::{Event, Verdict};
use jazzyk_runtime::{
    Console, Ending, Fault, Following, LoadOptions, Loaded, Machine, Recorder, Recording, Registry,
    RunOptions, Stepped, Tape, load,
};
use jazzyk_sdk::Stream;
use jazzyk_syntax::{Diagnostic, Source, Span};

use crate::viewer::Viewer;

pub(crate) type Listener<'a> = &'a mut dyn FnMut(&Event<'_>);

pub struct Timeline {
    /// With no asides.
    pub(crate) loaded: Arc<Loaded>,
    pub(crate) console: Arc<dyn Console>,
    registry: Registry,
    recording: Arc<Recording>,
    live: Option<Machine>,
    /// The team in which the agent lives, and which writes the recording as far as it is asked to.
    team: Option<Following>,
    /// The live agent's clock, which stands still at the prompt.
    paused_at: Option<f64>,
    /// Made when it is first needed.
    viewer: Option<Viewer>,
    /// The steps before this state.
    pub(crate) position: u64,
    /// Not 0 for a resumed run.
    pub(crate) start: u64,
    /// The last step and how the run ended, once that is known.
    pub(crate) end: Option<(u64, Ending)>,
}

/// Passes on nothing but errors. The rest was said when the program was first loaded.
struct ErrorsOnly(Arc<dyn Console>);

impl Console for ErrorsOnly {
    fn print(&self, _: Stream, _: &str) -> std::io::Result<()> {
        Ok(())
    }

    fn report(&self, source: &Source, diagnostic: &Diagnostic) {
        let is_new = matches!(diagnostic.place, jazzyk_syntax::Place::Source(span) if span.start >= source.program().end);
        if diagnostic.is_error() || is_new {
            self.0.report(source, diagnostic);
        }
    }

    fn trace(&self, _: &str) -> std::io::Result<()> {
        Ok(())
    }
}

impl Timeline {
    pub fn of_recording(
        recording: Recording,
        loaded: Loaded,
        registry: Registry,
        console: Arc<dyn Console>,
    ) -> Result<Timeline, Fault> {
        let mut timeline = Timeline::new(recording, loaded, registry, console);
        let (recording, loaded) = (Arc::clone(&timeline.recording), Arc::clone(&timeline.loaded));
        timeline.viewer = Some(Viewer::new(recording, loaded, &timeline.console, true)?);
        Ok(timeline)
    }

    /// For a recording that `team` is still writing.
    pub fn in_team(mut self, team: Following) -> Timeline {
        self.team = Some(team);
        self
    }

    /// Initializes the modules. `recording` is the recorder's.
    pub fn live(
        (recorder, recording): (Recorder, Recording),
        loaded: Loaded,
        options: RunOptions,
        registry: Registry,
        console: Arc<dyn Console>,
    ) -> Result<Timeline, Fault> {
        let mut timeline = Timeline::new(recording, loaded, registry, console);
        let machine = Machine::new(Arc::clone(&timeline.loaded), options, Arc::clone(&timeline.console));
        let started = timeline
            .live
            .insert(machine)
            .start(Some(Tape::Record(recorder)), timeline.recording.wrapping.resumed.as_ref());
        timeline.pause_clock();
        started.inspect_err(|_| timeline.end = Some((timeline.start, Ending::Failed)))?;
        Ok(timeline)
    }

    fn new(recording: Recording, loaded: Loaded, registry: Registry, console: Arc<dyn Console>) -> Timeline {
        let start = recording.wrapping.resumed.as_ref().map_or(0, |mind| mind.step);
        let (loaded, recording) = (Arc::new(loaded), Arc::new(recording));
        Timeline {
            loaded,
            console,
            registry,
            recording,
            live: None,
            team: None,
            paused_at: None,
            viewer: None,
            position: start,
            start,
            end: None,
        }
    }

    /// What ends a wait for the world or the team.
    pub(crate) fn pauser(&self) -> impl Fn() + Send + Sync + use<> {
        let (stopper, team) =
            (self.live.as_ref().map(Machine::stopper), self.team.as_ref().map(Following::pauser));
        move || {
            stopper.iter().for_each(|stopper| stopper.pause());
            team.iter().for_each(|pause| pause());
        }
    }

    pub(crate) fn seed(&self) -> u64 {
        self.recording.run_options.seed
    }

    pub(crate) fn pause_clock(&mut self) {
        self.paused_at = self.paused_at.or(self.live.as_ref().map(Machine::clock));
    }

    pub(crate) fn is_at_end(&self) -> bool {
        self.end.as_ref().is_some_and(|(last, _)| *last == self.position)
    }

    fn is_live(&self) -> bool {
        self.live.as_ref().is_some_and(|live| live.steps() == self.position)
    }

    /// The furthest step that the run is known to have taken.
    pub(crate) fn furthest(&self) -> u64 {
        let machines = self.live.iter().chain(self.viewer.as_ref().map(|viewer| &viewer.machine));
        let end = self.end.as_ref().map(|(last, _)| *last);
        end.unwrap_or_else(|| machines.map(Machine::steps).fold(self.position, u64::max))
    }

    /// The replay, in the state after `step`.
    pub(crate) fn viewer_at(&mut self, step: u64) -> Result<&mut Viewer, Fault> {
        self.live.iter_mut().try_for_each(Machine::flush)?;
        let viewer = match &mut self.viewer {
            Some(viewer) => viewer,
            none => {
                // Configurations of its own, since the live modules' may be tied to their instances.
                let quiet: Arc<dyn Console> = Arc::new(ErrorsOnly(Arc::clone(&self.console)));
                let loaded =
                    load(&self.loaded.input(), &self.loaded.options, &self.registry, &quiet).ok_or(Fault)?;
                none.insert(Viewer::new(Arc::clone(&self.recording), Arc::new(loaded), &self.console, false)?)
            }
        };
        viewer.seek(step)?;
        Ok(viewer)
    }

    /// A machine in the present state, whose errors are shown, and whose first asides are `queries`.
    pub(crate) fn machine(&mut self, queries: &[&str]) -> Result<&mut Machine, Fault> {
        if !self.is_live() {
            self.viewer_at(self.position)?.show(true);
        }
        let is_live = self.is_live();
        let machine =
            if is_live { self.live.as_mut() } else { self.viewer.as_mut().map(|viewer| &mut viewer.machine) };
        let machine = machine.expect("one of them is there by now");
        let known = machine.loaded().options.appendices.iter().map(|(_, text)| &text[..]);
        if !known.take(queries.len()).eq(queries.iter().map(|query| query.as_bytes())) {
            let appendices = queries.iter().map(|&query| (PathBuf::from("<query>"), query.into())).collect();
            let options = LoadOptions { appendices, ..self.loaded.options.clone() };
            let quiet: Arc<dyn Console> = Arc::new(ErrorsOnly(Arc::clone(&self.console)));
            machine.reload(&options, &self.registry, &quiet)?;
        }
        Ok(machine)
    }

    /// Takes the next step. Returns `false` if there is none, or if it was paused while it waited for its world.
    pub(crate) fn forward(&mut self, is_shown: bool, listener: Listener<'_>) -> Result<bool, Fault> {
        if self.is_at_end() {
            return Ok(false);
        }
        let (before, is_live) = (self.position, self.is_live());
        let (stepped, after) = if let Some(live) = self.live.as_mut().filter(|_| is_live) {
            self.paused_at.take().into_iter().for_each(|seconds| live.set_clock(seconds));
            let stepped = match live.wait() {
                Ok(None) => return Ok(false),
                Ok(Some(false)) => Ok(Stepped::Ended(Ending::Rest { steps: before })),
                Ok(Some(true)) => live.step(None, Some(listener)),
                Err(fault) => Err(fault),
            };
            (stepped, live.steps())
        } else {
            let is_ahead = |team: &&Following| {
                !team.followed().has_ended && self.start + team.followed().steps <= before
            };
            let is_new = self.team.as_ref().filter(is_ahead).map(Following::advance).is_some();
            if self.team.iter().any(|team| is_ahead(&team)) {
                return Ok(false);
            }
            let viewer = self.viewer_at(before)?;
            viewer.show(is_shown || is_new);
            (viewer.step_by(|machine| machine.step(None, Some(listener))), viewer.machine.steps())
        };
        self.position = after;
        match stepped {
            Ok(Stepped::Busy | Stepped::Idle) => {}
            Ok(Stepped::Ended(ending)) => self.end = Some((after, ending)),
            Err(Fault) => self.end = Some((after, Ending::Failed)),
        }
        Ok(after > before)
    }

    /// Takes a past step again, unseen.
    pub(crate) fn review(&mut self, step: u64, listener: Listener<'_>) -> Result<(), Fault> {
        // Its error, if it had one, was shown when it was first taken.
        let _ = self.viewer_at(step - 1)?.machine.step(None, Some(listener));
        Ok(())
    }

    pub(crate) fn probe(&mut self, step: u64, deeds: &[Span]) -> Result<Vec<Verdict>, Fault> {
        Ok(self.viewer_at(step - 1)?.machine.probe(deeds))
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        if let Some(live) = &mut self.live {
            let ending = self.end.take().filter(|(last, _)| *last == live.steps());
            live.finalize(&ending.map_or(Ending::Done, |(_, ending)| ending));
        }
    }
}
