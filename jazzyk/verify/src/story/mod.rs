//! A counterexample, run from the start on fresh modules: to confirm it, to tell it and to record it.

mod telling;

use std::path::Path;
use std::sync::Arc;

use jazzyk_engine::{Event, Script};
use jazzyk_runtime::{Ending, Fault, Machine, Recorder, Stepped, Tape, Wrapping, describe};
use jazzyk_sdk::Error;
use jazzyk_syntax::{Diagnostic, Place};

use crate::Refusal;
use crate::explore::Space;
use crate::findings::{Counterexample, Findings};
use crate::graph::Move;
use crate::hush::Hush;
use crate::walker::{has_ended, quiet_machine, run_options};
use telling::Telling;

pub struct Story {
    pub text: String,
    /// Why there is no recording.
    pub unrecorded: Option<Error>,
}

/// The run that a counterexample stands for.
struct Plan {
    moves: Vec<Move>,
    /// Where it ends. `None`: in an error.
    last: Option<u32>,
    /// It takes a further step, which finds nothing to do.
    rests: bool,
}

impl Plan {
    fn new(counterexample: &Counterexample, space: &Space) -> Plan {
        match counterexample {
            Counterexample::State(state) => {
                Plan { moves: space.graph.path_to(*state), last: Some(*state), rests: false }
            }
            Counterexample::Lasso(lasso) => Plan {
                moves: [&lasso.stem[..], &lasso.cycle].concat(),
                last: Some(lasso.knot),
                rests: lasso.cycle.is_empty() && !has_ended(space.keys.get(lasso.knot)),
            },
            Counterexample::Failure(step) => {
                let moves = step.map(|step| [space.graph.path_to(step.from), vec![step]].concat());
                Plan { moves: moves.unwrap_or_default(), last: None, rests: false }
            }
        }
    }

    /// The state after so many steps.
    fn state(&self, steps: usize) -> Option<u32> {
        self.moves.get(steps).map(|step| step.from).or(self.last)
    }
}

impl Findings {
    /// The counterexample, if there is one. It is recorded at `path`.
    pub fn into_story(self, path: &Path, wrapping: Wrapping) -> Result<Option<Story>, Refusal> {
        let Findings { counterexample: Some((claim, counterexample)), mut space, .. } = self else {
            return Ok(None);
        };
        let plan = Plan::new(&counterexample, &space);
        let picks: Vec<_> =
            plan.moves.iter().map(|&step| picks_of(step, &mut space)).collect::<Result<_, _>>()?;
        space.walker.finalize();

        let mut telling = Telling::new(claim.as_ref(), &counterexample, &plan, &space);
        Rerun::new(&plan, &space).run(&picks, None, Some(&mut telling))?;
        // By a run of its own, so that a full disk does not cost the text too.
        let wrapping = Wrapping { note: telling.note(), ..wrapping };
        let recorded = Recorder::create(path, &space.loaded, &run_options(space.picking), &wrapping)
            .and_then(|recorder| {
                let first =
                    |errors: Refusal| errors.into_iter().take(1).map(|it| it.message).collect::<String>();
                Rerun::new(&plan, &space)
                    .run(&picks, Some(recorder), None)
                    .map_err(|it| Error::new(first(it)))
            });
        Ok(Some(Story { text: telling.finish(), unrecorded: recorded.err() }))
    }
}

/// The picks of a way are not kept, but found again.
fn picks_of(step: Move, Space { walker, keys, .. }: &mut Space) -> Result<Box<[u32]>, Refusal> {
    let mut script = Script::default();
    for _ in 0..step.way {
        walker.go_to(keys.get(step.from))?;
        walker.step(&mut script)??;
        script.advance();
    }
    // Past its end a script takes each first option, as the search did.
    Ok(script.picks().collect())
}

struct Rerun<'a> {
    machine: Machine,
    hush: Arc<Hush>,
    plan: &'a Plan,
    space: &'a Space,
}

impl<'a> Rerun<'a> {
    fn new(plan: &'a Plan, space: &'a Space) -> Rerun<'a> {
        let (machine, hush) = quiet_machine(&space.loaded, space.picking);
        Rerun { machine, hush, plan, space }
    }

    fn run(
        mut self,
        picks: &[Box<[u32]>],
        recorder: Option<Recorder>,
        telling: Option<&mut Telling<'_>>,
    ) -> Result<(), Refusal> {
        let ending = self.take_steps(picks, recorder, telling).and_then(|ending| {
            self.hush.take_errors();
            self.machine.flush().map(|()| ending).map_err(|Fault| self.hush.take_errors())
        });
        self.machine.finalize(ending.as_ref().unwrap_or(&Ending::Failed));
        ending.map(drop)
    }

    fn take_steps(
        &mut self,
        picks: &[Box<[u32]>],
        recorder: Option<Recorder>,
        mut telling: Option<&mut Telling<'_>>,
    ) -> Result<Ending, Refusal> {
        let mut outcome = self.machine.start(recorder.map(Tape::Record), None).map(|()| Stepped::Busy);
        self.confirm(0, &outcome)?;
        for (picks, step) in picks.iter().zip(1..) {
            let telling = telling.as_deref_mut().filter(|telling| telling.tells(step));
            let (before, mut deeds) = (telling.is_some().then(|| self.inspect()), Vec::new());
            let mut note_deed = |event: &Event<'_>| {
                if before.is_some() && !matches!(event, Event::Answered { .. }) {
                    deeds.push(describe(event, &self.space.loaded.source));
                }
            };
            outcome = self.machine.step(Some(&mut Script::new(picks.iter().copied())), Some(&mut note_deed));
            self.confirm(step, &outcome)?;
            if let Some((telling, before)) = telling.zip(before) {
                telling.add_step(step, &deeds, &before, &self.inspect());
            }
        }
        if let Some(telling) = telling.filter(|_| outcome.is_ok() || !picks.is_empty()) {
            telling.add_end(&self.inspect());
        }
        if self.plan.rests {
            let idle = self.machine.step(Some(&mut Script::default()), None);
            self.confirm(self.plan.moves.len() + 1, &idle)?;
        }
        Ok(match outcome {
            Err(Fault) => Ending::Failed,
            Ok(Stepped::Ended(ending)) => ending,
            Ok(_) if self.plan.rests => Ending::Rest { steps: self.machine.steps() },
            Ok(_) => Ending::Done,
        })
    }

    /// A module that keeps more than its snapshot shows would make the search worthless.
    fn confirm(&mut self, steps: usize, outcome: &Result<Stepped, Fault>) -> Result<(), Refusal> {
        let unfaithful = |place: Place, who: &str| {
            let cause = format!("cannot verify this agent: {who} came out otherwise when a run was repeated");
            let fix = "each module's snapshot must hold its whole state; `jazzyk modules --test` tries that";
            Err(vec![Diagnostic::error(place, cause).with_help(fix)])
        };
        let state = match (self.plan.state(steps), outcome) {
            (None, Err(Fault)) => return Ok(()),
            (None, Ok(_)) => return unfaithful(Place::Nowhere, "a step that had failed"),
            (Some(_), Err(Fault)) => return Err(self.hush.take_errors()),
            (Some(state), Ok(_)) => state,
        };
        let Space { walker, keys, loaded, .. } = self.space;
        for (index, expected) in walker.snapshots(keys.get(state)).enumerate() {
            if self.machine.snapshot(index).map_err(|Fault| self.hush.take_errors())? != expected {
                let module = &loaded.program.modules[index];
                return unfaithful(module.span.into(), &format!("`{}`", module.name));
            }
        }
        Ok(())
    }

    /// Each module's state, or nothing where it cannot be shown.
    fn inspect(&mut self) -> Vec<String> {
        let modules = 0..self.space.loaded.program.modules.len();
        modules.map(|module| self.machine.inspect(module).unwrap_or_default()).collect()
    }
}
