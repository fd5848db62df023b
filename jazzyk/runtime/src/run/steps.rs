//! One step: each module's `cycle`, the program's mst, and each module's `end_step`.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use jazzyk_engine::{Script, Stepper, Stop};
use jazzyk_sdk::host::Event;
use jazzyk_syntax::Diagnostic;

use super::Ending;
use super::calls::{Calls, Fault, Phase, Subject};
use super::trace::Line;
use crate::tape::{Next, Part, Player};

/// It continues with whether the agent may rest.
pub(super) type Progress = Result<ControlFlow<Ending, bool>, Fault>;

/// A step of any run. A replay that has no further step breaks with its ending.
pub(super) fn take_any_step(
    calls: &mut Calls<'_>,
    stepper: &mut Stepper,
    script: Option<&mut Script>,
) -> Progress {
    let shared = calls.shared;
    let mut recorded = None;
    if let Some(player) = calls.player() {
        // A debugger goes back to steps that were sound.
        player.is_stopped = false;
        match calls.read_tape(Player::next)? {
            Some(Next::Step) => {
                recorded = calls
                    .player()
                    .and_then(|player| player.picks())
                    .map(|picks| Script::new(picks.iter().copied()))
            }
            Some(Next::End(ending)) => return Ok(Break(ending)),
            Some(Next::Cut) | None => {
                calls.stop_tape();
                return Ok(Break(Ending::Cut { steps: shared.step.load(Relaxed) }));
            }
        }
    }
    calls.begin_scene();
    let began = calls.kept.taps.as_ref().is_some_and(|taps| taps.profile.is_some()).then(Instant::now);
    let progress = match script.or(recorded.as_mut()) {
        None => take_step(calls, stepper),
        Some(script) => {
            stepper.follow(script);
            let progress = take_step(calls, stepper);
            stepper.stop_following(script);
            calls.recorder().into_iter().for_each(|recorder| recorder.note_picks(script.picks().collect()));
            progress
        }
    };
    if let Some((profile, began)) = calls.kept.taps.as_mut().and_then(|taps| taps.profile.as_mut()).zip(began)
    {
        profile.count_step(began.elapsed());
    }
    let result = match &progress {
        Ok(Continue(_)) => 0,
        Err(Fault) => 1,
        Ok(Break(Ending::Exit(status))) => 3 + u64::from(*status),
        Ok(Break(_)) => 2,
    };
    calls.end_scene(Part::Step, result).and(progress)
}

/// A step of a run that nothing taps, once the time has moved on.
#[inline(always)]
pub(super) fn take_step(calls: &mut Calls<'_>, stepper: &mut Stepper) -> Progress {
    let shared = calls.shared;
    let step = shared.step.load(Relaxed) + 1;
    shared.step.store(step, Relaxed);
    if shared.options.trace.is_some() {
        shared.trace(&Line::Step);
    }
    let survive = |fault| if shared.options.keep_going { Ok(()) } else { Err(fault) };
    calls.kept.is_torn = false;
    let outcome = for_each_module(calls, cycle).map_err(Stop::Module).and_then(|()| {
        stepper.step(calls.program, calls).inspect_err(|_| calls.kept.is_torn |= stepper.has_updated())
    });
    let may_rest = matches!(outcome, Ok(true));
    match outcome.map_err(|stop| status_of(calls, stop)) {
        Ok(_) => {}
        Err(Ok(status)) => {
            calls.kept.is_torn = false;
            return Ok(Break(Ending::Exit(status)));
        }
        Err(Err(fault)) => survive(fault)?,
    }
    calls.kept.is_torn = false;
    for_each_module(calls, end_step).or_else(survive)?;
    Ok(match calls.kept.mailbox.end.take() {
        Some((module, why)) => {
            Break(Ending::Ended { module: calls.program.modules[module].name.clone(), why })
        }
        None => Continue(may_rest),
    })
}

/// That of an `exit`. Any other stop is an error, and has been reported when this returns.
#[cold]
pub(super) fn status_of(calls: &Calls<'_>, stop: Stop<Fault>) -> Result<u8, Fault> {
    match stop {
        Stop::Exit(status) => Ok(status),
        Stop::Module(fault) => Err(fault),
        Stop::TooManyAnswers(span) => {
            let message =
                format!("this query has more than the limit of {} answers", calls.shared.limits.answers);
            let help = "narrow it, or raise the limit with --max-answers N";
            Err(calls.shared.fail(Diagnostic::error(span, message).with_help(help)))
        }
    }
}

/// With `--keep-going` one module's error must not keep another from its input, or from ending its step.
#[inline]
fn for_each_module(
    calls: &mut Calls<'_>,
    call: impl Fn(&mut Calls<'_>, usize) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut outcome = Ok(());
    if !calls.kept.has_cycle {
        return outcome;
    }
    for index in 0..calls.kept.instances.len() {
        if outcome.is_ok() || calls.shared.options.keep_going {
            outcome = call(calls, index).and(outcome);
        }
    }
    outcome
}

fn cycle(calls: &mut Calls<'_>, index: usize) -> Result<(), Fault> {
    if !calls.kept.is_self_contained[index] {
        take_input(calls, index)?;
    }
    match &calls.program.modules[index].on_cycle[..] {
        [] => Ok(()),
        notifications => {
            calls.kept.is_torn = true;
            calls.notify(notifications)
        }
    }
}

fn take_input(calls: &mut Calls<'_>, index: usize) -> Result<(), Fault> {
    calls.kept.mailbox.input.clear();
    if !calls.shared.options.is_offline || calls.player().is_some() {
        calls.make(Subject::Module(index, Phase::Receive), |instance, services| {
            instance.notify(Event::Receive, services)
        })?;
    }
    let input = std::mem::take(&mut calls.kept.mailbox.input);
    let outcome = calls
        .make(Subject::Module(index, Phase::Cycle), |instance, services| instance.cycle(&input, services));
    calls.kept.mailbox.input = input;
    outcome
}

fn end_step(calls: &mut Calls<'_>, index: usize) -> Result<(), Fault> {
    if calls.kept.is_self_contained[index] {
        return Ok(());
    }
    calls.make(Subject::Module(index, Phase::EndStep), |instance, services| {
        instance.notify(Event::EndStep, services)
    })
}
