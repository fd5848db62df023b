//! Moves a run: its speed, single steps, breakpoints, and the search for where a line ran.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use jazzyk_syntax::Span;
use serde_json::{Value, json};

use crate::rules::Rules;
use crate::run::{Run, SLICE};
use crate::{Outcome, number_of, text_of};

/// How long live steps keep a request waiting.
const BURST: Duration = Duration::from_millis(10);
/// In steps a second. The past has no pace of its own.
const FASTEST_REPLAY: f64 = 1000.0;
const LOOK_IN_ON_REST_EVERY: Duration = Duration::from_millis(50);
const MOST_STRETCHES: usize = 2000;

#[derive(PartialEq)]
enum Breakpoint {
    Line(String, usize),
    Query(String),
}

/// The steps in which the selected line ran.
pub struct Search {
    deeds: HashSet<Span>,
    /// It has looked at the steps up to this one.
    reached: u64,
    stretches: Vec<[u64; 2]>,
}

pub struct Transport {
    pub is_running: bool,
    /// It stops after one step.
    is_stepping: bool,
    /// In steps a second. `None`: as fast as the agent goes by itself.
    pub speed: Option<f64>,
    due: Instant,
    /// How many steps fit in a burst.
    stride: u64,
    breakpoints: Vec<Breakpoint>,
    /// Those of each line's breakpoint.
    deeds: Vec<HashSet<Span>>,
    /// Whether each query's had an answer before the step.
    held: Option<Vec<bool>>,
    /// The breakpoint that stopped it.
    pub hit: Option<usize>,
    pub search: Option<Search>,
}

impl Search {
    pub fn new(deeds: &[Span]) -> Search {
        Search { deeds: deeds.iter().copied().collect(), reached: 0, stretches: Vec::new() }
    }

    fn is_done(&self, run: &Run) -> bool {
        self.deeds.is_empty() || self.reached >= run.last || self.stretches.len() >= MOST_STRETCHES
    }

    fn go_on(&mut self, run: &mut Run) {
        let began = Instant::now();
        self.reached = self.reached.max(run.first);
        while !self.is_done(run) && began.elapsed() < SLICE {
            self.reached += 1;
            let step = self.reached;
            match (
                run.heard(step).map(|it| it.deeds.iter().any(|deed| self.deeds.contains(deed))),
                self.stretches.last_mut(),
            ) {
                (Ok(true), Some([_, last])) if *last + 1 == step => *last = step,
                (Ok(true), _) => self.stretches.push([step, step]),
                (Ok(false), _) => {}
                (Err(_), _) => self.deeds.clear(),
            }
        }
    }

    pub fn to_json(&self, run: &Run) -> Value {
        json!({ "stretches": self.stretches, "reached": self.reached, "isDone": self.is_done(run) })
    }
}

impl Transport {
    pub fn new() -> Transport {
        let (breakpoints, deeds, held, hit, search) = Default::default();
        let due = Instant::now();
        Transport {
            is_running: false,
            is_stepping: false,
            speed: None,
            due,
            stride: 1,
            breakpoints,
            deeds,
            held,
            hit,
            search,
        }
    }

    pub fn play(&mut self, is_stepping: bool) {
        (self.is_running, self.is_stepping, self.due) = (true, is_stepping, Instant::now());
        (self.held, self.hit, self.stride) = (None, None, 1);
    }

    pub fn pause(&mut self, run: &mut Run) {
        self.is_running = false;
        run.pause_clock();
    }

    /// For a program that has changed.
    pub fn refit(&mut self, rules: &Rules) {
        let deeds = |breakpoint: &Breakpoint| match breakpoint {
            Breakpoint::Line(file, line) => rules.deeds_at(file, *line).into_iter().collect(),
            Breakpoint::Query(_) => HashSet::new(),
        };
        (self.deeds, self.held, self.hit) = (self.breakpoints.iter().map(deeds).collect(), None, None);
    }

    /// `list` stands in for all breakpoints. A new one must make sense.
    pub fn set_breakpoints(&mut self, list: &Value, run: &mut Run, rules: &Rules) -> Outcome {
        let mut breakpoints = Vec::new();
        for given in list.as_array().into_iter().flatten() {
            let breakpoint = match given["query"].as_str() {
                Some(query) => Breakpoint::Query(query.to_owned()),
                None => {
                    Breakpoint::Line(text_of(given, "file")?.to_owned(), number_of(given, "line")? as usize)
                }
            };
            match &breakpoint {
                known if self.breakpoints.contains(known) || given["hasMoved"] == true => {}
                Breakpoint::Query(query) => _ = run.ask(&[query], 1)?,
                Breakpoint::Line(file, line) if rules.deeds_at(file, *line).is_empty() => {
                    return Err(format!("there is no rule or update on line {line}"));
                }
                Breakpoint::Line(..) => {}
            }
            breakpoints.extend(Some(breakpoint).filter(|new| !breakpoints.contains(new)));
        }
        self.breakpoints = breakpoints;
        self.refit(rules);
        Ok(())
    }

    pub fn breakpoints(&self) -> Vec<Value> {
        let shown = |breakpoint: &Breakpoint| match breakpoint {
            Breakpoint::Line(file, line) => json!({ "file": file, "line": line }),
            Breakpoint::Query(query) => json!({ "query": query }),
        };
        self.breakpoints.iter().map(shown).collect()
    }

    /// For each breakpoint, whether it is a query with an answer. One that cannot be asked has none.
    fn truths(&self, run: &mut Run) -> Vec<bool> {
        let queries = self
            .breakpoints
            .iter()
            .map(|it| if let Breakpoint::Query(query) = it { Some(query.as_str()) } else { None });
        let asked: Vec<_> = queries.clone().flatten().collect();
        let answers = if asked.is_empty() { Vec::new() } else { run.ask(&asked, 1).unwrap_or_default() };
        let mut answers = answers.into_iter();
        queries
            .map(|query| query.and_then(|_| answers.next()).is_some_and(|(_, rows)| !rows.is_empty()))
            .collect()
    }

    fn judge_step(&mut self, run: &mut Run) {
        let (done, holds) = (run.heard(run.position).unwrap_or_default().deeds, self.truths(run));
        let held = self.held.replace(holds.clone()).unwrap_or_default();
        self.hit = (0..self.deeds.len()).find(|&index| {
            holds[index] && held.get(index) == Some(&false)
                || done.iter().any(|deed| self.deeds[index].contains(deed))
        });
    }

    fn is_scanning(run: &Run) -> bool {
        run.is_recording() && run.ending.is_none()
    }

    /// `None` where there is nothing to do.
    pub fn time_to_work(&self, run: &Run) -> Option<Duration> {
        let is_searching =
            !self.is_running && self.search.as_ref().is_some_and(|search| !search.is_done(run));
        match is_searching || Transport::is_scanning(run) || run.is_in_round() {
            true => Some(Duration::ZERO),
            false => self.is_running.then(|| self.due.saturating_duration_since(Instant::now())),
        }
    }

    /// Does a moment's work. Returns whether anything has changed.
    pub fn work(&mut self, run: &mut Run) -> bool {
        if self.is_running && self.due <= Instant::now() || run.is_in_round() {
            self.take_steps(run)
        } else if Transport::is_scanning(run) {
            run.advance(1).steps.is_some()
        } else {
            self.search.iter_mut().filter(|_| !self.is_running).for_each(|search| search.go_on(run));
            true
        }
    }

    fn take_steps(&mut self, run: &mut Run) -> bool {
        let (before, was_resting) = (run.position, run.is_resting);
        let is_past = (run.position < run.last || run.is_recording()) && !run.is_in_round();
        let speed = if is_past { self.speed.or(Some(FASTEST_REPLAY)) } else { self.speed };
        let owed =
            speed.map_or(u64::MAX, |speed| 1 + (self.due.elapsed().as_secs_f64().min(0.1) * speed) as u64);
        let is_careful = self.is_stepping || !self.breakpoints.is_empty();
        let count = if is_careful {
            1
        } else if is_past {
            owed
        } else {
            owed.min(self.stride)
        };
        if is_careful && self.held.is_none() && !run.is_in_round() {
            self.held = Some(self.truths(run));
        }
        if run.ending.is_none() && (!is_past || run.position == run.last) {
            let progress = run.advance(count);
            let is_cut_short = progress.time.is_none() && progress.steps.is_none() && run.ending.is_none();
            if is_cut_short && !progress.is_resting {
                return false;
            }
            let fit =
                progress.time.map_or(1.0, |time| count as f64 * BURST.as_secs_f64() / time.as_secs_f64());
            self.stride = (fit as u64).clamp(1, self.stride * 4);
        }
        if is_past {
            run.position = run.last.min(run.position + count);
        }
        if is_careful && run.position != before {
            self.judge_step(run);
        }
        let now = Instant::now();
        self.due = match speed {
            _ if run.is_resting && !is_past => now + LOOK_IN_ON_REST_EVERY,
            // It does not hurry to make up for lost time.
            Some(speed) => (self.due + Duration::from_secs_f64(count as f64 / speed)).max(now - BURST * 10),
            None => now,
        };
        if self.is_stepping || self.hit.is_some() || run.ending.is_some() && run.position == run.last {
            self.pause(run);
        }
        !(was_resting && run.is_resting && run.position == before && self.is_running)
    }
}
