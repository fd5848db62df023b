//! Where a move stops: after a step that runs a line, or that makes a query true.

use std::collections::HashSet;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use jazzyk_engine::Event;
use jazzyk_runtime::Fault;
use jazzyk_syntax::Span;

use crate::Timeline;

pub enum Trigger {
    Deeds(HashSet<Span>),
    Query,
}

pub struct Breakpoint {
    pub number: u64,
    /// The line's name, or the query.
    pub text: String,
    pub trigger: Trigger,
}

/// Judges the steps of one move.
pub struct Lookout<'b> {
    breakpoints: &'b [Breakpoint],
    queries: Vec<&'b str>,
    /// Whether each query had an answer before the step.
    held: Vec<bool>,
}

/// The span of an update, an `exit` or a `skip`.
pub fn deed_of(event: &Event<'_>) -> Option<Span> {
    match event {
        Event::Updating { call, .. } => Some(call.span),
        Event::Skip(span) | Event::Exit(span) => Some(*span),
        Event::Answered { .. } => None,
    }
}

pub fn queries_of(breakpoints: &[Breakpoint]) -> Vec<&str> {
    breakpoints.iter().filter(|it| matches!(it.trigger, Trigger::Query)).map(|it| it.text.as_str()).collect()
}

impl<'b> Lookout<'b> {
    /// For steps from the present state on.
    pub fn new(breakpoints: &'b [Breakpoint], timeline: &mut Timeline) -> Result<Lookout<'b>, Fault> {
        let mut lookout = Lookout { breakpoints, queries: queries_of(breakpoints), held: Vec::new() };
        lookout.held = lookout.ask(timeline)?;
        Ok(lookout)
    }

    fn ask(&self, timeline: &mut Timeline) -> Result<Vec<bool>, Fault> {
        let holds = |aside| {
            let machine = timeline.machine(&self.queries)?;
            // Of a module that a replay leaves out, the past knows nothing. So it cannot turn true there.
            let calls = machine.loaded().program.calls_of(aside);
            let is_unknown = calls.iter().any(|call| !machine.has_instance(call.module));
            Ok(is_unknown || !machine.answers(aside, 1)?.is_empty())
        };
        (0..self.queries.len()).map(holds).collect()
    }

    /// The first breakpoint that the step just taken hits, having done `deeds`.
    pub fn hit(&mut self, timeline: &mut Timeline, deeds: &[Span]) -> Result<Option<&'b Breakpoint>, Fault> {
        let holds = self.ask(timeline)?;
        let held = std::mem::replace(&mut self.held, holds);
        let mut has_turned = held.iter().zip(&self.held).map(|(before, now)| *now && !before);
        Ok(self.breakpoints.iter().find(|breakpoint| match &breakpoint.trigger {
            Trigger::Deeds(wanted) => deeds.iter().any(|deed| wanted.contains(deed)),
            Trigger::Query => has_turned.next() == Some(true),
        }))
    }
}

/// The latest step up to `last` that hits a breakpoint. The timeline is left somewhere before `last`.
pub fn latest_hit<'b>(
    breakpoints: &'b [Breakpoint],
    timeline: &mut Timeline,
    mut last: u64,
    is_paused: &AtomicBool,
) -> Result<Option<(u64, &'b Breakpoint)>, Fault> {
    // One stretch between keyframes at a time, so that a near hit is found without a look at the whole past.
    while last > timeline.start && !is_paused.load(Relaxed) {
        let first = timeline.viewer_at(last - 1)?.landmark(last - 1).unwrap_or(timeline.start);
        timeline.position = first;
        let (mut lookout, mut found, mut deeds) = (Lookout::new(breakpoints, timeline)?, None, Vec::new());
        while timeline.position < last
            && timeline.forward(false, &mut |event| deeds.extend(deed_of(event)))?
        {
            found = lookout.hit(timeline, &deeds)?.map(|hit| (timeline.position, hit)).or(found);
            deeds.clear();
        }
        if found.is_some() {
            return Ok(found);
        }
        last = first;
    }
    Ok(None)
}
