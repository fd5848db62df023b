//! Replays a team: each agent on its own recorded input, one act at a time, in the order in which they were let out.

use std::collections::HashMap;
use std::ops::ControlFlow::Break;
use std::sync::Arc;

use jazzyk_sdk::Stream;

use super::desk::{Desk, Outlet};
use crate::control::Control;
use crate::run::steps::take_any_step;
use crate::run::{Core, Ending, RunOptions, Shared, Tape, Tracing, unplaced};
use crate::tape::{Act, Entry, TeamRecording};
use crate::{Console, Loaded, Stopper};

pub struct TeamReplay {
    recording: TeamRecording,
    /// As in the recording.
    programs: Vec<Arc<Loaded>>,
    trace: Option<Tracing>,
    outlet: Arc<Outlet>,
}

/// One agent's life.
struct Replayed {
    core: Core,
    /// Once a step or its start has ended it.
    ending: Option<Ending>,
}

impl TeamReplay {
    pub fn new(
        recording: TeamRecording,
        programs: Vec<Loaded>,
        trace: Option<Tracing>,
        console: Arc<dyn Console>,
    ) -> TeamReplay {
        let outlet = Arc::new(Outlet::new(Control::new(console), None, None));
        TeamReplay { recording, programs: programs.into_iter().map(Arc::new).collect(), trace, outlet }
    }

    pub fn stopper(&self) -> Stopper {
        Stopper(Arc::clone(&self.outlet.control))
    }

    pub fn run(self) -> Ending {
        let control = Arc::clone(&self.outlet.control);
        let mut lives = HashMap::new();
        let ending = self.play(&mut lives).unwrap_or_else(|error| {
            self.outlet.fail(&unplaced(&error));
            Ending::Failed
        });
        // A replay does no more than its recording shows.
        for mut life in lives.into_values() {
            life.core.calls().stop_tape();
            let _ = life.core.on_own_stack(|core| {
                core.finalize();
                Ok(())
            });
        }
        if control.was_stopped() { Ending::Stopped } else { ending }
    }

    fn play(&self, lives: &mut HashMap<usize, Replayed>) -> jazzyk_sdk::Result<Ending> {
        let (control, mut entries) = (&self.outlet.control, self.recording.entries()?);
        let mut starts = vec![0; self.recording.members.len()];
        while !control.is_stopping() {
            let (number, act, scenes) = match entries.next()? {
                Some(Entry::Act { number, act, scenes }) => (number, act, scenes),
                Some(Entry::Line(stream, line)) => {
                    control.relay(stream, line);
                    continue;
                }
                Some(Entry::Over(ending)) => return Ok(ending),
                None => {
                    control.relay(Stream::Error, "jazzyk: the recording is cut off here");
                    break;
                }
            };
            if act == Act::Start {
                lives.insert(number, self.start(number, starts[number], scenes)?);
                starts[number] += 1;
            }
            let life = lives.get_mut(&number).ok_or_else(|| self.recording.damaged())?;
            if !life.act(act, scenes) {
                return Ok(Ending::Failed);
            }
            if matches!(act, Act::End | Act::Lost) {
                lives.remove(&number);
            }
        }
        Ok(Ending::Done)
    }

    fn start(&self, number: usize, earlier: u32, scenes: &[u8]) -> jazzyk_sdk::Result<Replayed> {
        let program = self.recording.members[number].1.ok_or_else(|| self.recording.damaged())?;
        let (recording, (seat, mind)) =
            (&self.recording.programs[program], self.recording.life(number, earlier));
        let options = RunOptions { seat: Some(seat), trace: self.trace, ..recording.run_options.clone() };
        let shared =
            Shared::new(Arc::clone(&self.programs[program]), options, Desk::new(&self.outlet, Some(number)));
        let mut core = Core::new(&shared, shared.control.watch.worker());
        let tape = Tape::Fed(Arc::clone(recording), scenes.to_vec());
        let started = core
            .keep_watch()
            .and_then(|()| core.on_own_stack(|core| core.start(Some(tape), mind.as_ref(), false, false)));
        Ok(Replayed { core, ending: started.err().map(|_| Ending::Failed) })
    }
}

impl Replayed {
    /// Returns whether it still follows its recording.
    fn act(&mut self, act: Act, scenes: &[u8]) -> bool {
        let Replayed { core, ending } = self;
        if act != Act::Start {
            core.calls().player().into_iter().for_each(|player| player.feed(scenes));
        }
        let _ = core.on_own_stack(|core| {
            match act {
                Act::Start => {}
                Act::Step => {
                    let (mut calls, stepper) = core.split();
                    *ending = match take_any_step(&mut calls, stepper, None) {
                        Ok(Break(ending)) => Some(ending),
                        progress => progress.err().map(|_| Ending::Failed),
                    };
                }
                Act::End => {
                    core.end_tape(&ending.take().unwrap_or(Ending::Done));
                    core.finalize();
                }
                Act::Lost => {
                    let name = core
                        .shared
                        .options
                        .seat
                        .as_ref()
                        .map(|seat| seat.name.to_string())
                        .unwrap_or_default();
                    core.shared
                        .control
                        .relay(Stream::Error, &format!("jazzyk: here {name} was abandoned in a module"));
                }
            }
            Ok(())
        });
        core.calls().player().is_some_and(|player| !player.is_stopped)
    }
}
