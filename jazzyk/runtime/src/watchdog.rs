//! Keeps the limit on a module call, and makes Ctrl-C work whatever a module is doing.
//!
//! Work runs on a thread of its own, which only counts its calls: reading the clock at each would
//! double the cost of a step. The calling thread samples that count. A call that stays too long is
//! interrupted, and one that ignores this is abandoned together with its thread.

use std::io;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
use std::sync::mpsc::{TryRecvError, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use jazzyk_sdk::Error;
use jazzyk_syntax::Span;

use crate::Limits;
use crate::control::{Control, lock};

pub(crate) const TICK: Duration = Duration::from_millis(40);
/// A longer gap between two looks means that the process was suspended, which is not the call's fault.
const LONGEST_TICK: Duration = Duration::from_millis(250);
/// After a stop, so that `finalize` usually sees the state of a whole step.
const TIME_TO_END_STEP: Duration = Duration::from_millis(120);
/// For a module's own `finalize` after a stop, before it is told to hurry.
const TIME_TO_FLUSH: Duration = Duration::from_millis(200);
const GRACE_AFTER_STOP: Duration = Duration::from_millis(300);
/// Longer, since freeing what a runaway call built can take a while.
const GRACE_AFTER_LIMIT: Duration = Duration::from_secs(2);

static HAS_ABANDONED: AtomicBool = AtomicBool::new(false);

/// Whether a thread was left behind in a module. If so, the process must end without running static
/// destructors, which that module may still depend on.
pub fn has_abandoned_a_call() -> bool {
    HAS_ABANDONED.load(SeqCst)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interruption {
    TimeLimit,
    Stop,
}

#[derive(Default)]
pub(crate) struct Watch {
    /// Odd during a call.
    beat: AtomicU64,
    span: AtomicU64,
    module: AtomicUsize,
    /// The beat of the call that was last told to give up.
    interrupted: AtomicU64,
    /// The beat of the call that last passed the time limit.
    overdue: AtomicU64,
    /// The number of the one thread that may make calls.
    worker: AtomicU32,
    stop_requested: Mutex<Option<Instant>>,
    /// A stop is past its time: no further call may start.
    halted: AtomicBool,
    hurried: AtomicBool,
    printing: AtomicUsize,
    asleep: AtomicBool,
    dog: Mutex<Option<Thread>>,
    dog_is_parked: AtomicBool,
}

/// The right to call modules under watch.
#[derive(Clone, Copy)]
pub(crate) struct Worker(u32);

pub(crate) enum Lost {
    /// A call would not return.
    Stuck {
        module: usize,
        span: Span,
        why: Interruption,
    },
    NoThread(io::Error),
}

struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

impl Watch {
    pub fn worker(&self) -> Worker {
        Worker(self.worker.load(SeqCst))
    }

    #[inline]
    pub fn enter(&self, module: usize, span: Span) {
        self.module.store(module, Relaxed);
        self.span.store(u64::from(span.start) << 32 | u64::from(span.end), Relaxed);
        self.beat.store(self.beat.load(Relaxed) + 1, Release);
    }

    /// Of the call under way, or else the last.
    pub fn span(&self) -> Span {
        let span = self.span.load(Relaxed);
        Span { start: (span >> 32) as u32, end: span as u32 }
    }

    /// Says why the call was interrupted, if it was. Never returns to a worker that was abandoned.
    #[inline]
    pub fn leave(&self, worker: Worker) -> Option<Interruption> {
        while self.worker.load(Relaxed) != worker.0 {
            thread::park();
        }
        let beat = self.beat.load(Relaxed);
        self.beat.store(beat + 1, Release);
        if self.interrupted.load(Acquire) != beat {
            return None;
        }
        Some(if self.overdue.load(Relaxed) == beat { Interruption::TimeLimit } else { Interruption::Stop })
    }

    #[inline]
    pub fn is_interrupted(&self) -> bool {
        let beat = self.beat.load(Relaxed);
        beat % 2 == 1 && self.interrupted.load(Relaxed) == beat
    }

    #[inline]
    pub fn is_halted(&self) -> bool {
        self.halted.load(Relaxed)
    }

    pub fn request_stop(&self) {
        lock(&self.stop_requested).get_or_insert_with(Instant::now);
        self.rouse_dog();
    }

    pub fn take_stop_request(&self) -> bool {
        lock(&self.stop_requested).take().is_some()
    }

    /// Lets a finalizing call start: only a further stop halts it. If `hurried`, it is soon interrupted,
    /// but not abandoned for ignoring that.
    pub fn allow_finalizing(&self, hurried: bool) {
        let mut requested = lock(&self.stop_requested);
        *requested = None;
        self.halted.store(false, Relaxed);
        self.hurried.store(hurried, Relaxed);
    }

    /// Time spent waiting for a slow reader, such as a pager, is not the module's.
    pub fn printing(&self) -> impl Sized + '_ {
        self.printing.fetch_add(1, Relaxed);
        Finally(|| _ = self.printing.fetch_sub(1, Relaxed))
    }

    /// While the worker sleeps, so does the watchdog.
    pub fn asleep(&self) -> impl Sized + '_ {
        self.asleep.store(true, SeqCst);
        Finally(|| {
            self.asleep.store(false, SeqCst);
            if self.dog_is_parked.load(SeqCst) {
                self.rouse_dog();
            }
        })
    }

    fn rouse_dog(&self) {
        lock(&self.dog).iter().for_each(Thread::unpark);
    }

    fn nap(&self, tick: Duration) {
        self.dog_is_parked.store(true, SeqCst);
        if self.asleep.load(SeqCst) {
            thread::park();
        }
        self.dog_is_parked.store(false, SeqCst);
        thread::park_timeout(tick);
    }

    /// Sets `halted` if it is time, under the lock that `allow_finalizing` takes.
    fn halt_if_due(&self) -> bool {
        let requested = lock(&self.stop_requested);
        let is_due = requested.is_some_and(|at| at.elapsed() >= TIME_TO_END_STEP);
        self.halted.fetch_or(is_due, Relaxed);
        is_due
    }

    fn abandon(&self, beat: u64, why: Interruption) -> Lost {
        self.worker.fetch_add(1, SeqCst);
        HAS_ABANDONED.store(true, SeqCst);
        let (module, span) = (self.module.load(Relaxed), self.span());
        self.beat.store(beat + 1, SeqCst);
        Lost::Stuck { module, span, why }
    }
}

/// The call that the watchdog has seen at every look for `age`.
pub(crate) struct Sighting {
    beat: u64,
    age: Duration,
    last_look: Instant,
    deadline: Option<(Instant, Interruption)>,
}

impl Sighting {
    pub fn new() -> Sighting {
        Sighting { beat: 0, age: Duration::ZERO, last_look: Instant::now(), deadline: None }
    }

    /// Interrupts the call under way if it is time. Says why, once the call has ignored that for too long.
    pub fn look(&mut self, watch: &Watch, limits: &Limits, nudge: impl Fn(usize)) -> Option<Interruption> {
        let (now, beat, is_halted) = (Instant::now(), watch.beat.load(Acquire), watch.halt_if_due());
        if beat != self.beat {
            *self = Sighting { beat, age: Duration::ZERO, last_look: now, deadline: None };
        } else if watch.printing.load(Relaxed) == 0 {
            self.age += (now - self.last_look).min(LONGEST_TICK);
        }
        self.last_look = now;
        if beat % 2 == 1 {
            if self.age >= limits.call_time && self.deadline.is_none() {
                watch.overdue.store(beat, Relaxed);
                self.deadline = Some((now + GRACE_AFTER_LIMIT, Interruption::TimeLimit));
            }
            if is_halted && self.deadline.is_none_or(|(at, _)| at > now + GRACE_AFTER_STOP) {
                self.deadline = Some((now + GRACE_AFTER_STOP, Interruption::Stop));
            }
            if self.deadline.is_some() || watch.hurried.load(Relaxed) && self.age >= TIME_TO_FLUSH {
                watch.interrupted.store(beat, Release);
                nudge(watch.module.load(Relaxed));
            }
        }
        self.deadline.filter(|(at, _)| now >= *at).map(|(_, why)| why)
    }

    /// Gives up on that call's thread, unless the call has just returned.
    pub fn abandon(&self, watch: &Watch, why: Interruption) -> Option<Lost> {
        (watch.beat.load(SeqCst) == self.beat).then(|| watch.abandon(self.beat, why))
    }
}

/// Does `work` on a thread with a stack that fits the limits. `nudge` interrupts the module with an index.
pub(crate) fn supervise<T: Send + 'static>(
    control: &Arc<Control>,
    limits: &Limits,
    nudge: impl Fn(usize),
    work: impl FnOnce(Worker) -> T + Send + 'static,
) -> Result<T, Lost> {
    let watch = &control.watch;
    let (dog, worker) = (thread::current(), watch.worker());
    *lock(&watch.dog) = Some(dog.clone());
    let (sender, receiver) = sync_channel(1);
    let thread =
        thread::Builder::new().name("agent".to_owned()).stack_size(limits.stack_bytes()).spawn(move || {
            let _rouse = Finally(|| dog.unpark());
            let _ = sender.send(work(worker));
        });
    let thread = thread.map_err(Lost::NoThread)?;

    let mut seen = Sighting::new();
    loop {
        match receiver.try_recv() {
            Ok(result) => return Ok(result),
            Err(TryRecvError::Disconnected) => {
                std::panic::resume_unwind(thread.join().expect_err("it sent nothing"))
            }
            Err(TryRecvError::Empty) => {}
        }
        if let Some(lost) = seen.look(watch, limits, &nudge).and_then(|why| seen.abandon(watch, why)) {
            return Err(lost);
        }
        watch.nap(TICK);
    }
}

pub(crate) fn time_limit_error(limits: &Limits) -> Error {
    let seconds = limits.call_time.as_secs_f64();
    Error::new(format!("this call took longer than the limit of {seconds} s for one module call"))
        .with_fix("if it is not endless, raise the limit with --max-call-time SECONDS")
}
