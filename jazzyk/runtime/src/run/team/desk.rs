//! What a team's agents say, on its way to the console and the recording.
//!
//! In lockstep it is held until the round ends, and then let out in the order of the roster. In a recorded run
//! it leaves together with its step's scene, so that a replay prints the same.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use jazzyk_sdk::Stream;
use jazzyk_syntax::{Diagnostic, Place, Source};

use super::follower::Follower;
use crate::Console;
use crate::control::{Control, lock};
use crate::run::unplaced;
use crate::tape::{Act, Entry, TeamRecorder};

/// Agents that run one program tend to make one mistake.
const MOST_REPEATS: usize = 5;

/// The team's one way out.
pub(super) struct Outlet {
    /// The team's.
    pub control: Arc<Control>,
    pub recorder: Mutex<Option<TeamRecorder>>,
    pub follower: Option<Arc<Follower>>,
    pub has_failed: AtomicBool,
    /// How many agents have had each message.
    repeats: Mutex<HashMap<(u32, String), usize>>,
}

enum Said {
    Line(Stream, String),
    Report(Box<Diagnostic>),
    Trace(String),
    Act(Act, Vec<u8>),
}

/// The console of one agent, or with no number, of a commons.
pub(super) struct Desk {
    outlet: Arc<Outlet>,
    number: Option<usize>,
    is_holding: AtomicBool,
    has_held: AtomicBool,
    held: Mutex<Vec<Said>>,
}

/// The text may come from a remote world, so it may not steer the terminal.
fn remark(text: &str) -> String {
    format!("jazzyk: {}", text.replace(char::is_control, " "))
}

impl Outlet {
    pub fn new(
        control: Arc<Control>,
        recorder: Option<TeamRecorder>,
        follower: Option<Arc<Follower>>,
    ) -> Outlet {
        Outlet {
            control,
            recorder: Mutex::new(recorder),
            follower,
            has_failed: false.into(),
            repeats: Mutex::default(),
        }
    }

    /// Whether this has come up too often to be shown.
    pub fn is_repeated(&self, place: u32, message: &str) -> bool {
        let times =
            *lock(&self.repeats).entry((place, message.to_owned())).and_modify(|it| *it += 1).or_insert(1);
        if times == MOST_REPEATS + 1 {
            self.control.relay(
                Stream::Error,
                &remark(&format!("this keeps coming, and is not shown again: {message}")),
            );
        }
        times > MOST_REPEATS
    }

    /// For an error that ends the whole team.
    pub fn fail(&self, error: &Diagnostic) {
        self.has_failed.store(true, Relaxed);
        self.control.console.report(&Source::default(), error);
        self.control.stop_after_step();
    }

    pub fn record(&self, recorder: &mut Option<TeamRecorder>, entry: &Entry<'_>, is_urgent: bool) {
        if let Some(Err(error)) = recorder.as_mut().map(|recorder| recorder.write(entry, is_urgent)) {
            // One error is enough.
            *recorder = None;
            self.fail(&unplaced(&error));
        }
    }

    fn report(&self, source: &Source, diagnostic: &Diagnostic) {
        let start = if let Place::Source(span) = diagnostic.place { span.start } else { 0 };
        if !self.is_repeated(start, &diagnostic.message) {
            self.control.console.report(source, diagnostic);
        }
    }
}

impl Desk {
    pub fn new(outlet: &Arc<Outlet>, number: Option<usize>) -> Arc<Desk> {
        let outlet = Arc::clone(outlet);
        Arc::new(Desk {
            outlet,
            number,
            is_holding: false.into(),
            has_held: false.into(),
            held: Mutex::default(),
        })
    }

    pub fn remark(&self, text: &str) {
        let _ = self.print(Stream::Error, &remark(text));
    }

    fn follower(&self) -> Option<&Follower> {
        self.outlet.follower.as_deref().filter(|follower| Some(follower.number) == self.number)
    }

    pub fn is_taped(&self) -> bool {
        self.follower().is_some() || lock(&self.outlet.recorder).is_some()
    }

    #[inline]
    pub fn hold(&self, is_holding: bool) {
        self.is_holding.store(is_holding, Relaxed);
    }

    #[inline]
    pub fn has_held(&self) -> bool {
        self.has_held.load(Relaxed)
    }

    pub fn note(&self, act: Act, scenes: Vec<u8>) {
        self.keep(Said::Act(act, scenes));
    }

    fn keep(&self, said: Said) {
        let mut held = lock(&self.held);
        held.push(said);
        self.has_held.store(true, Relaxed);
    }

    /// `source` is that of the agent's program.
    pub fn flush(&self, source: &Source) {
        let held = {
            let mut held = lock(&self.held);
            self.has_held.store(false, Relaxed);
            std::mem::take(&mut *held)
        };
        let (mut recorder, mut was_seen) = (lock(&self.outlet.recorder), false);
        for said in held {
            was_seen |= !matches!(said, Said::Act(..));
            match said {
                Said::Line(stream, line) => self.let_out(stream, &line),
                Said::Report(diagnostic) => self.let_report_out(source, &diagnostic),
                Said::Trace(line) => self.let_trace_out(&line),
                Said::Act(act, scenes) => {
                    let number = self.number.expect("only agents act");
                    self.outlet.record(&mut recorder, &Entry::Act { number, act, scenes: &scenes }, was_seen);
                    if let Some(Err(error)) = self.follower().map(|follower| follower.hear(act, &scenes)) {
                        self.outlet.fail(&unplaced(&error));
                    }
                }
            }
        }
    }

    /// A debugger shows what its agent says by replaying it.
    fn is_heard(&self) -> bool {
        self.follower().is_none_or(Follower::has_ended)
    }

    fn let_out(&self, stream: Stream, line: &str) {
        if self.is_heard() {
            self.outlet.control.check_written(self.outlet.control.console.print(stream, line));
        }
    }

    fn let_report_out(&self, source: &Source, diagnostic: &Diagnostic) {
        if self.is_heard() {
            self.outlet.report(source, diagnostic);
        }
    }

    fn let_trace_out(&self, line: &str) {
        self.outlet.control.check_written(self.outlet.control.console.trace(line));
    }
}

/// A failure to write ends the team, not the agent.
impl Console for Desk {
    fn print(&self, stream: Stream, line: &str) -> io::Result<()> {
        if self.is_holding.load(Relaxed) {
            self.keep(Said::Line(stream, line.to_owned()));
        } else if self.number.is_none() {
            // A replay has no commons to say it again.
            let mut recorder = lock(&self.outlet.recorder);
            self.let_out(stream, line);
            self.outlet.record(&mut recorder, &Entry::Line(stream, line), true);
        } else {
            self.let_out(stream, line);
        }
        Ok(())
    }

    fn report(&self, source: &Source, diagnostic: &Diagnostic) {
        if self.is_holding.load(Relaxed) {
            self.keep(Said::Report(Box::new(diagnostic.clone())));
        } else {
            self.let_report_out(source, diagnostic);
        }
    }

    fn trace(&self, line: &str) -> io::Result<()> {
        if self.is_holding.load(Relaxed) {
            self.keep(Said::Trace(line.to_owned()));
        } else {
            self.let_trace_out(line);
        }
        Ok(())
    }
}
