//! The order of things in a run.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jazzyk_engine::{Stepper, Stop};
use jazzyk_sdk::host::{Event, link};
use jazzyk_syntax::Diagnostic;

use super::calls::{Calls, Fault, Subject};
use super::pace::{Pace, Waited};
use super::{Ending, Running};
use crate::control::lock;

pub(super) fn live(calls: &mut Calls<'_>) -> Ending {
    let ending = initialize(calls).and_then(|()| take_steps(calls)).unwrap_or(Ending::Failed);
    finalize(calls);
    ending
}

pub(super) fn initialize(calls: &mut Calls<'_>) -> Result<(), Fault> {
    let shared = calls.shared;
    shared.trace_start();
    let host = link(Arc::clone(&shared.control), shared.loaded.limits.syntax.nesting, shared.options.trace);
    for (index, module) in calls.program.modules.iter().enumerate() {
        shared.control.look_afresh();
        let instance = calls
            .make(Subject::Module(index), |_, services| module.configuration.initialize(&host, services));
        let instance = Arc::new(instance?);
        lock(&shared.running).push(Some(Running { instance: Arc::clone(&instance), is_ready: false }));
        calls.notify(&instance, &module.on_initialize)?;
        lock(&shared.running)[index] = Some(Running { instance: Arc::clone(&instance), is_ready: true });
        calls.kept.instances.push(instance);
    }
    Ok(())
}

fn take_steps(calls: &mut Calls<'_>) -> Result<Ending, Fault> {
    let shared = calls.shared;
    let (mut stepper, mut pace) = (shared.stepper(), Pace::new(calls.program, shared.options.rate));
    let mut may_rest = false;
    for taken in 0..shared.options.steps.unwrap_or(u64::MAX) {
        if pace.wait(calls, may_rest)? == Waited::ForEver {
            return Ok(Ending::Rest { steps: taken });
        }
        if shared.control.is_stopping() {
            break;
        }
        shared.control.look_afresh();
        match take_step(calls, &mut stepper)? {
            Break(ending) => return Ok(ending),
            Continue(is_idle) => may_rest = is_idle,
        }
    }
    Ok(Ending::Done)
}

/// Continues with whether the agent may rest.
#[inline(always)]
pub(super) fn take_step(
    calls: &mut Calls<'_>,
    stepper: &mut Stepper,
) -> Result<ControlFlow<Ending, bool>, Fault> {
    let shared = calls.shared;
    let step = shared.step.load(Relaxed) + 1;
    shared.step.store(step, Relaxed);
    if shared.options.trace {
        shared.trace(format_args!("step {step}"));
    }
    let survive = |fault| if shared.options.keep_going { Ok(()) } else { Err(fault) };
    let outcome =
        for_each_module(calls, cycle).map_err(Stop::Module).and_then(|()| stepper.step(calls.program, calls));
    let may_rest = matches!(outcome, Ok(true));
    match outcome {
        Ok(_) => {}
        Err(Stop::Exit(status)) => return Ok(Break(Ending::Exit(status))),
        Err(Stop::Module(fault)) => survive(fault)?,
        Err(Stop::TooManyAnswers(span)) => {
            let message =
                format!("this query has more than the limit of {} answers", shared.loaded.limits.answers);
            shared.fail(
                Diagnostic::error(span, message)
                    .with_help("narrow it, or raise the limit with --max-answers N"),
            );
            survive(Fault)?;
        }
    }
    for_each_module(calls, end_step).or_else(survive)?;
    Ok(match calls.kept.mailbox.end.take() {
        Some((module, why)) => {
            Break(Ending::Ended { module: calls.program.modules[module].name.clone(), why })
        }
        None => Continue(may_rest),
    })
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
        notifications => calls.notify(&Arc::clone(&calls.kept.instances[index]), notifications),
    }
}

fn take_input(calls: &mut Calls<'_>, index: usize) -> Result<(), Fault> {
    let subject = Subject::Module(index);
    calls.kept.mailbox.input.clear();
    calls.make(subject, |instances, services| instances[index].notify(Event::Receive, services))?;
    let input = std::mem::take(&mut calls.kept.mailbox.input);
    let outcome = calls.make(subject, |instances, services| instances[index].cycle(&input, services));
    calls.kept.mailbox.input = input;
    outcome
}

fn end_step(calls: &mut Calls<'_>, index: usize) -> Result<(), Fault> {
    if calls.kept.is_self_contained[index] {
        return Ok(());
    }
    calls
        .make(Subject::Module(index), |instances, services| instances[index].notify(Event::EndStep, services))
}

/// An error here has been reported, and must not keep the other modules from their turn.
pub(super) fn finalize(calls: &mut Calls<'_>) {
    let shared = calls.shared;
    let (control, watch) = (&shared.control, &shared.control.watch);
    shared.trace(format_args!("finalize"));
    let count = lock(&shared.running).len();
    for index in (0..count).rev() {
        let Some(Running { instance, is_ready }) = lock(&shared.running)[index].clone() else { continue };
        control.look_afresh();
        for notification in calls.program.modules[index].on_finalize.chunks(1).filter(|_| is_ready) {
            watch.allow_finalizing(false);
            let _ = calls.notify(&instance, notification);
        }
        watch.allow_finalizing(control.was_stopped());
        let _ = calls.make(Subject::Module(index), |_, services| instance.notify(Event::Finalize, services));
        lock(&shared.running)[index] = None;
        watch.allow_finalizing(false);
        let _ = calls.make(Subject::Module(index), |_, _| {
            instance.destroy();
            Ok(())
        });
    }
}
