//! What an agent's thread shares with its watchdog, its modules' threads and whoever may stop it.

use std::io;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use jazzyk_sdk::{Random, Stream, Value, host};
use jazzyk_syntax::Span;

use crate::Console;
use crate::watchdog::Watch;

/// No time has these bits: they are a NaN.
const CLOCK_UNREAD: u64 = u64::MAX;

/// What an agent is called upon to do between two steps.
#[derive(Clone, Copy)]
pub(crate) enum Chore {
    Checkpoint = 1,
    Edit = 2,
    /// Return to whoever drives it.
    Pause = 4,
}

pub(crate) struct Control {
    pub console: Arc<dyn Console>,
    pub watch: Watch,
    began: Instant,
    /// What the clock read when it began, as the bits of a float.
    head_start: AtomicU64,
    /// Read when first asked for in a step, since a reading costs as much as the rest of a small step.
    now: AtomicU64,
    /// What `now` starts each step as: unread, or the time that the host has set.
    told: AtomicU64,
    has_told: AtomicBool,
    /// The call that set `has_told`.
    pub time_reader: Mutex<Option<Span>>,
    chores: AtomicU8,
    /// Modules are told that the run is a replay.
    pub is_offline: AtomicBool,
    /// Output is dropped.
    pub is_muted: AtomicBool,
    /// Whether `printed` is kept up.
    pub is_taped: AtomicBool,
    /// A hash of standard output since it was last taken, if there was any.
    printed: Mutex<Option<Random>>,
    woken: AtomicBool,
    stopping: AtomicBool,
    was_stopped: AtomicBool,
    /// A member of a team has no thread to wake. This tells its pool.
    bell: Option<Box<dyn Fn() + Send + Sync>>,
    /// Its name and number in a team.
    pub identity: OnceLock<(Value, usize)>,
    bed: Mutex<()>,
    alarm: Condvar,
    output_error: Mutex<Option<io::Error>>,
}

/// Ends an agent's run from another thread, as Ctrl-C does.
#[derive(Clone)]
pub struct Stopper(pub(crate) Arc<Control>);

impl Stopper {
    /// The step under way gets a moment to end; then the call under way is interrupted.
    pub fn stop(&self) {
        self.0.request_stop();
        self.0.stop_after_step();
    }

    /// Ends a machine's wait, or its next one.
    pub fn pause(&self) {
        self.0.call(Chore::Pause);
    }
}

/// No state behind these locks can be left half changed by a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Control {
    pub fn new(console: Arc<dyn Console>) -> Arc<Control> {
        Control::with(console, None)
    }

    pub fn in_team(console: Arc<dyn Console>, bell: impl Fn() + Send + Sync + 'static) -> Arc<Control> {
        Control::with(console, Some(Box::new(bell)))
    }

    fn with(console: Arc<dyn Console>, bell: Option<Box<dyn Fn() + Send + Sync>>) -> Arc<Control> {
        Arc::new(Control {
            console,
            bell,
            identity: OnceLock::new(),
            watch: Watch::default(),
            began: Instant::now(),
            now: AtomicU64::new(CLOCK_UNREAD),
            told: AtomicU64::new(CLOCK_UNREAD),
            head_start: AtomicU64::new(0),
            has_told: AtomicBool::new(false),
            time_reader: Mutex::new(None),
            chores: AtomicU8::new(0),
            is_offline: AtomicBool::new(false),
            is_muted: AtomicBool::new(false),
            is_taped: AtomicBool::new(false),
            printed: Mutex::new(None),
            woken: AtomicBool::new(false),
            stopping: AtomicBool::new(false),
            was_stopped: AtomicBool::new(false),
            bed: Mutex::new(()),
            alarm: Condvar::new(),
            output_error: Mutex::new(None),
        })
    }

    /// From now on the time is what the host says, not what the clock does.
    pub fn set_time(&self, seconds: f64) {
        self.told.store(seconds.to_bits(), Relaxed);
    }

    /// The clock runs on from this time.
    pub fn set_clock(&self, seconds: f64) {
        self.head_start.store((seconds - self.began.elapsed().as_secs_f64()).to_bits(), Relaxed);
    }

    /// The time that a step would have if it began now.
    pub fn clock(&self) -> f64 {
        match self.told.load(Relaxed) {
            CLOCK_UNREAD => {
                self.began.elapsed().as_secs_f64() + f64::from_bits(self.head_start.load(Relaxed))
            }
            told => f64::from_bits(told),
        }
    }

    /// The time, if a module has asked for it since this was last called.
    pub fn take_time_told(&self) -> Option<f64> {
        let has_told = self.has_told.load(Relaxed) && self.has_told.swap(false, Relaxed);
        Some(self.now.load(Relaxed)).filter(|&now| has_told && now != CLOCK_UNREAD).map(f64::from_bits)
    }

    pub fn call(&self, chore: Chore) {
        self.chores.fetch_or(chore as u8, SeqCst);
        self.ring();
    }

    #[inline]
    pub fn is_called(&self) -> bool {
        self.chores.load(Relaxed) != 0
    }

    /// Whether it was called for.
    pub fn take(&self, chore: Chore) -> bool {
        self.chores.fetch_and(!(chore as u8), SeqCst) & chore as u8 != 0
    }

    pub fn take_printed(&self) -> Option<u64> {
        lock(&self.printed).take().map(|mut hash| hash.bits())
    }

    /// Prints what need not come out the same in a replay.
    pub fn relay(&self, stream: Stream, line: &str) {
        if !self.is_muted.load(Relaxed) {
            let _printing = self.watch.printing();
            self.check_written(self.console.print(stream, line));
        }
    }

    /// Lets the time move on, and forgets the wakes so far: what they announced is about to be read.
    #[inline]
    pub fn look_afresh(&self) {
        self.now.store(self.told.load(Relaxed), Relaxed);
        self.take_wake();
    }

    #[inline]
    pub fn take_wake(&self) -> bool {
        self.woken.load(Relaxed) && self.woken.swap(false, SeqCst)
    }

    /// The calls that follow are at this time.
    pub fn set_now(&self, seconds: f64) {
        self.now.store(seconds.to_bits(), Relaxed);
    }

    pub fn is_woken(&self) -> bool {
        self.woken.load(Acquire)
    }

    #[inline]
    pub fn is_stopping(&self) -> bool {
        self.stopping.load(Relaxed)
    }

    pub fn was_stopped(&self) -> bool {
        self.was_stopped.load(SeqCst)
    }

    /// The call under way is soon interrupted.
    pub fn request_stop(&self) {
        self.was_stopped.store(true, SeqCst);
        self.watch.request_stop();
    }

    /// If its team was stopped, the calls that follow are part of ending well: only a further stop halts them.
    pub fn go_on_after(&self, team: &Control) {
        if team.was_stopped() {
            self.was_stopped.store(true, SeqCst);
            self.watch.allow_finalizing(false);
        }
    }

    pub fn stop_after_step(&self) {
        self.stopping.store(true, Release);
        self.ring();
    }

    fn ring(&self) {
        if let Some(bell) = &self.bell {
            return bell();
        }
        drop(lock(&self.bed));
        self.alarm.notify_all();
    }

    /// `None` for a time too far off to name.
    pub fn instant(&self, seconds: f64) -> Option<Instant> {
        let seconds = seconds - f64::from_bits(self.head_start.load(Relaxed));
        self.began.checked_add(Duration::try_from_secs_f64(seconds.max(0.0)).ok()?)
    }

    /// Sleeps until the deadline, a stop or a chore, or, if `heed_wakes`, a wake.
    pub fn sleep(&self, deadline: Option<Instant>, heed_wakes: bool) {
        let _asleep = self.watch.asleep();
        let mut bed = lock(&self.bed);
        while !(self.is_stopping() || self.is_called() || heed_wakes && self.is_woken()) {
            bed = match deadline.map(|deadline| deadline.checked_duration_since(Instant::now())) {
                None => self.alarm.wait(bed).unwrap_or_else(PoisonError::into_inner),
                Some(None) => return,
                Some(Some(left)) => {
                    self.alarm.wait_timeout(bed, left).unwrap_or_else(PoisonError::into_inner).0
                }
            };
        }
    }

    /// A run whose output cannot be written ends.
    pub fn check_written(&self, outcome: io::Result<()>) {
        if let Err(error) = outcome {
            lock(&self.output_error).get_or_insert(error);
            self.stop_after_step();
        }
    }

    pub fn take_output_error(&self) -> Option<io::Error> {
        lock(&self.output_error).take()
    }
}

impl host::Agent for Control {
    fn print(&self, stream: Stream, line: &str) {
        if stream == Stream::Output && self.is_taped.load(Relaxed) {
            lock(&self.printed).get_or_insert(Random::new(0)).absorb_value(&line.into());
        }
        self.relay(stream, line);
    }

    fn wake(&self) {
        if !self.woken.swap(true, SeqCst) {
            self.ring();
        }
    }

    fn now(&self) -> f64 {
        if !self.has_told.load(Relaxed) {
            *lock(&self.time_reader) = Some(self.watch.span());
            self.has_told.store(true, Relaxed);
        }
        let mut bits = self.now.load(Relaxed);
        if bits == CLOCK_UNREAD {
            let read = self.clock().to_bits();
            bits = self.now.compare_exchange(CLOCK_UNREAD, read, Relaxed, Relaxed).err().unwrap_or(read);
        }
        f64::from_bits(bits)
    }

    fn interrupted(&self) -> bool {
        self.watch.is_interrupted()
    }

    fn is_replaying(&self) -> bool {
        self.is_offline.load(Relaxed)
    }

    fn identity(&self) -> (Value, usize) {
        self.identity.get().cloned().unwrap_or_else(|| (Value::symbol(host::LONE_NAME), 0))
    }
}
