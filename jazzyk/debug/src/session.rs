//! Carries out commands, and says what came of them.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use jazzyk_engine::Event;
use jazzyk_runtime::{Fault, describe};
use jazzyk_sdk::{Error, Stream, Value};
use jazzyk_syntax::{Diagnostic, Place, Span, closest};

use crate::breakpoints::{Breakpoint, Lookout, Trigger, deed_of, latest_hit, queries_of};
use crate::command::{Command, HELP};
use crate::lines::Line;
use crate::{Timeline, explain};

const MOST_ANSWERS: usize = 1000;
/// Of a step's updates, after a move.
const MOST_DEEDS: usize = 20;

pub struct Session {
    timeline: Timeline,
    breakpoints: Vec<Breakpoint>,
    /// How many have been set.
    count: u64,
    is_paused: Arc<AtomicBool>,
    last_move: Option<Command>,
}

/// Why a command did nothing.
enum Refusal {
    Wrong(Error),
    /// The console has been told.
    Failed,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Refusal {
        Refusal::Wrong(error)
    }
}

impl From<Fault> for Refusal {
    fn from(_: Fault) -> Refusal {
        Refusal::Failed
    }
}

type Outcome<T = ()> = Result<T, Refusal>;

/// What one step did.
#[derive(Default)]
struct Done {
    spans: Vec<Span>,
    /// For the first few: the number of an update, and its bindings.
    details: Vec<Option<(u32, Vec<Value>)>>,
}

impl Done {
    fn hear(&mut self, event: &Event<'_>) {
        let Some(span) = deed_of(event) else { return };
        self.spans.push(span);
        if self.details.len() < MOST_DEEDS {
            self.details.push(match event {
                Event::Updating { call, bindings } => Some((call.number, bindings.to_vec())),
                _ => None,
            });
        }
    }
}

impl Session {
    pub fn new(timeline: Timeline) -> Session {
        let session = Session {
            timeline,
            breakpoints: Vec::new(),
            count: 0,
            is_paused: Arc::default(),
            last_move: None,
        };
        let Timeline { start, .. } = session.timeline;
        session.say(&format!(
            "before step {}, with --seed {}; `help` lists the commands",
            start + 1,
            session.timeline.seed()
        ));
        session
    }

    /// What Ctrl-C should call, from any thread: the move under way ends after its step. It returns `false`
    /// if the last call has not been heeded yet.
    pub fn pauser(&self) -> impl Fn() -> bool + Send + Sync + use<> {
        let (is_paused, pause) = (Arc::clone(&self.is_paused), self.timeline.pauser());
        move || {
            let was_paused = is_paused.swap(true, Relaxed);
            pause();
            !was_paused
        }
    }

    pub fn prompt(&self) -> String {
        format!("({}) ", self.timeline.position)
    }

    /// Returns `false` for `quit`. An empty line repeats the last move.
    pub fn obey(&mut self, line: &str) -> bool {
        let command = match (line.trim(), self.last_move.take()) {
            ("", Some(again)) => Ok(again),
            ("", None) => return true,
            (line, _) => Command::parse(line),
        };
        if command.as_ref().is_ok_and(|command| *command == Command::Quit) {
            return false;
        }
        self.last_move = command.as_ref().ok().filter(|command| command.is_move()).cloned();
        self.is_paused.store(false, Relaxed);
        if let Err(Refusal::Wrong(error)) =
            command.map_err(Refusal::from).and_then(|command| self.carry_out(command))
        {
            let error = Diagnostic {
                help: error.fix().map(str::to_owned),
                ..Diagnostic::error(Place::Nowhere, error.cause())
            };
            self.timeline.console.report(&self.timeline.loaded.source, &error);
        }
        self.timeline.pause_clock();
        self.is_paused.store(false, Relaxed);
        true
    }

    fn say(&self, text: &str) {
        // States come from worlds and files, and may not steer the terminal.
        let text = text.replace(
            |character: char| character.is_control() && !matches!(character, '\n' | '\t'),
            "\u{FFFD}",
        );
        if self.timeline.console.print(Stream::Output, &text).is_err() {
            self.is_paused.store(true, Relaxed);
        }
    }

    fn carry_out(&mut self, command: Command) -> Outcome {
        let (position, loaded) = (self.timeline.position, Arc::clone(&self.timeline.loaded));
        match command {
            Command::Step(count) => self.advance(position.saturating_add(count), true)?,
            Command::Continue => self.advance(u64::MAX, true)?,
            Command::Back(count) => self.jump(position.saturating_sub(count))?,
            Command::Goto(step) if step <= self.timeline.furthest() => self.jump(step)?,
            Command::Goto(step) => {
                self.timeline.position = self.timeline.furthest();
                self.advance(step, false)?;
            }
            Command::Reverse => self.reverse()?,
            Command::BreakAt(line) => {
                let deeds = line.deeds(&loaded)?.into_iter().collect();
                self.add_breakpoint(line.name(&loaded)?, Trigger::Deeds(deeds));
            }
            Command::BreakOn(query) => {
                self.answers(&query, 1)?;
                self.add_breakpoint(query, Trigger::Query);
            }
            Command::Breakpoints if self.breakpoints.is_empty() => self.say("there are no breakpoints"),
            Command::Breakpoints => self.breakpoints.iter().for_each(|breakpoint| self.tell_of(breakpoint)),
            Command::Delete(Some(number)) if self.breakpoints.iter().all(|it| it.number != number) => {
                return Err(Error::new(format!("there is no breakpoint {number}")).into());
            }
            Command::Delete(number) => {
                self.breakpoints.retain(|it| number.is_some_and(|number| it.number != number))
            }
            Command::Ask(query) => self.ask(&query)?,
            Command::Show(module) => self.show(module.as_deref())?,
            Command::Why(line) => self.why(line.as_ref())?,
            Command::WhyNot(line) => {
                let (deeds, step) = (line.deeds(&loaded)?, self.last_step()?);
                let verdicts = self.timeline.probe(step, &deeds)?;
                self.say(&format!(
                    "in step {step}:\n{}",
                    explain::why_not(&loaded, &deeds, &verdicts).join("\n")
                ));
            }
            Command::Trace => {
                let mut lines = vec![format!("step {}", self.last_step()?)];
                self.timeline.review(position, &mut |event| match event {
                    Event::Answered { call, .. } if loaded.is_bookkeeping(call.span, call.module) => {}
                    _ => lines.push(describe(event, &loaded.source)),
                })?;
                self.say(&lines.join("\n"));
            }
            Command::List(line) => {
                let done = self.done_in(position)?.spans;
                let place = done.first().map(|&span| loaded.place_of(span));
                let first =
                    Line { file: place.map(|it| it.path.into()), number: place.map_or(1, |it| it.line) };
                self.say(&line.unwrap_or(first).listing(&loaded, &done)?);
            }
            Command::Help => self.say(HELP),
            Command::Quit => {}
        }
        Ok(())
    }

    fn last_step(&self) -> Outcome<u64> {
        if self.timeline.position == self.timeline.start {
            return Err(Error::new("that is about the step just taken, and there is none yet")
                .with_fix("`step` takes one")
                .into());
        }
        Ok(self.timeline.position)
    }

    fn done_in(&mut self, step: u64) -> Outcome<Done> {
        let mut done = Done::default();
        if step > self.timeline.start {
            self.timeline.review(step, &mut |event| done.hear(event))?;
        }
        Ok(done)
    }

    /// Goes forward to step `last`. A move that `is_watchful` shows the agent's output, and heeds breakpoints.
    fn advance(&mut self, last: u64, is_watchful: bool) -> Outcome {
        let breakpoints = if is_watchful { &self.breakpoints[..] } else { &[] };
        let (mut lookout, mut latest, mut hit) = (Lookout::new(breakpoints, &mut self.timeline)?, None, None);
        while self.timeline.position < last
            && hit.is_none()
            && !self.is_paused.load(Relaxed)
            && !self.timeline.is_at_end()
        {
            let mut done = Done::default();
            if self.timeline.forward(is_watchful, &mut |event| done.hear(event))? {
                hit = lookout.hit(&mut self.timeline, &done.spans)?;
                latest = Some(done);
            }
        }
        hit.iter().for_each(|breakpoint| self.tell_of(breakpoint));
        self.tell_where(latest.as_ref());
        Ok(())
    }

    /// To a step that the run is known to have taken.
    fn jump(&mut self, step: u64) -> Outcome {
        let step = step.max(self.timeline.start);
        let done = self.done_in(step)?;
        self.timeline.position = step;
        self.tell_where(Some(&done));
        Ok(())
    }

    fn reverse(&mut self) -> Outcome {
        let here = self.timeline.position;
        let last = if self.breakpoints.is_empty() { 0 } else { here.saturating_sub(1) };
        let found = latest_hit(&self.breakpoints, &mut self.timeline, last, &self.is_paused);
        self.timeline.position = here;
        let found = found?.inspect(|(_, breakpoint)| self.tell_of(breakpoint)).map(|(step, _)| step);
        self.jump(found.unwrap_or(if self.is_paused.load(Relaxed) { here } else { 0 }))
    }

    fn tell_where(&self, done: Option<&Done>) {
        let Timeline { position, start, loaded, end, .. } = &self.timeline;
        if position == start {
            self.say(&format!("before step {}", start + 1));
        } else if let Some(Done { spans, details }) = done {
            self.say(&format!("step {position}{}", if spans.is_empty() { " did nothing" } else { "" }));
            let calls = loaded.program.calls();
            for (&span, detail) in spans.iter().zip(details) {
                let event = match detail {
                    Some((number, bindings)) => Event::Updating { call: calls[*number as usize], bindings },
                    None => Event::Skip(span),
                };
                self.say(&describe(&event, &loaded.source));
            }
            if spans.len() > details.len() {
                self.say(&format!("  and {} more, which `trace` shows", spans.len() - details.len()));
            }
        }
        end.iter().filter(|(last, _)| last == position).for_each(|(_, ending)| self.say(&ending.to_string()));
    }

    fn add_breakpoint(&mut self, text: String, trigger: Trigger) {
        self.count += 1;
        let breakpoint = Breakpoint { number: self.count, text, trigger };
        self.tell_of(&breakpoint);
        self.breakpoints.push(breakpoint);
    }

    fn tell_of(&self, Breakpoint { number, text, .. }: &Breakpoint) {
        self.say(&format!("breakpoint {number}: {text}"));
    }

    /// Each as its bindings.
    fn answers(&mut self, query: &str, wanted: usize) -> Outcome<Vec<String>> {
        let mut queries = queries_of(&self.breakpoints);
        let aside = queries.len();
        queries.push(query);
        let machine = self.timeline.machine(&queries)?;
        let answers = machine.answers(aside, wanted)?;
        let names = machine.loaded().program.variables_of(aside);
        Ok(answers.iter().map(|values| explain::assignments(names.iter().copied().zip(values))).collect())
    }

    fn ask(&mut self, query: &str) -> Outcome {
        let mut answers = self.answers(query, MOST_ANSWERS + 1)?;
        if let Some(extra) = answers.get_mut(MOST_ANSWERS) {
            *extra = "and more".to_owned();
        }
        self.say(&match answers.first() {
            None => "no".to_owned(),
            Some(first) if first.is_empty() => "yes".to_owned(),
            Some(_) => answers.join("\n"),
        });
        Ok(())
    }

    fn show(&mut self, wanted: Option<&str>) -> Outcome {
        let loaded = Arc::clone(&self.timeline.loaded);
        let names = || loaded.program.modules.iter().map(|module| module.name.as_str());
        if let Some(wanted) = wanted.filter(|wanted| !names().any(|name| name == *wanted)) {
            let all = || format!("the modules are {}", names().collect::<Vec<_>>().join(", "));
            let fix = closest(wanted, names()).map_or_else(all, |meant| format!("did you mean `{meant}`?"));
            return Err(Error::new(format!("there is no module `{wanted}`")).with_fix(fix).into());
        }
        for (index, module) in loaded.program.modules.iter().enumerate() {
            if wanted.is_some_and(|wanted| wanted != module.name) {
                continue;
            }
            let machine = self.timeline.machine(&[])?;
            let state = match machine.has_instance(index) {
                true => machine.inspect(index)?,
                false => "(a replay leaves it out, and has only its answers)".to_owned(),
            };
            let state = if state.is_empty() { "(nothing to show)" } else { &state };
            let lines: String = state.lines().map(|line| format!("\n  {line}")).collect();
            self.say(&format!("{} as {}:{lines}", module.name, module.type_name));
        }
        Ok(())
    }

    fn why(&mut self, line: Option<&Line>) -> Outcome {
        let (loaded, here) = (Arc::clone(&self.timeline.loaded), self.last_step()?);
        let (mut step, mut wanted) = (here, None);
        if let Some(line) = line {
            let (text, deeds) = (line.name(&loaded)?, line.deeds(&loaded)?);
            let breakpoint =
                [Breakpoint { number: 0, text, trigger: Trigger::Deeds(deeds.iter().copied().collect()) }];
            let found = latest_hit(&breakpoint, &mut self.timeline, here, &self.is_paused);
            self.timeline.position = here;
            let Some((latest, _)) = found? else {
                self.say(&match self.is_paused.load(Relaxed) {
                    true => "the search was given up".to_owned(),
                    false => format!("{} has not run yet; `why not` says what stops it", breakpoint[0].text),
                });
                return Ok(());
            };
            (step, wanted) = (latest, Some(deeds));
        }
        let order = self.done_in(step)?.spans;
        let deeds = wanted.unwrap_or_else(|| {
            let done: std::collections::HashSet<_> = order.iter().collect();
            let mut deeds = Vec::new();
            loaded.program.each_deed(|deed| deeds.extend(done.contains(&deed.span).then_some(deed.span)));
            deeds
        });
        let reasons = explain::why(&loaded, &deeds, &self.timeline.probe(step, &deeds)?, &order);
        self.say(&match reasons.is_empty() {
            true => format!("step {step} did nothing; `why not LINE` says what stopped a rule"),
            false => format!("in step {step}:\n{}", reasons.join("\n")),
        });
        Ok(())
    }
}
