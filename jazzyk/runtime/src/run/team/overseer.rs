//! The thread that keeps a team's time: it rings alarms, adds threads in place of slow ones, and is the watchdog.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use jazzyk_syntax::{Diagnostic, Place};

use super::Stage;
use super::director::Director;
use super::pool::{Caller, Hand, State, work};
use crate::run::{Ending, Shared};
use crate::tape::Act;
use crate::watchdog::{Interruption, Sighting};

/// The longest that a turn lasts, if its steps are short.
const TICK: Duration = Duration::from_millis(2);
const SLOW: Duration = Duration::from_millis(10);
const MOST_SPARE_THREADS: usize = 256;
/// After a stop, so that a checkpoint is usually of a whole round.
const TIME_TO_END_ROUND: Duration = Duration::from_millis(200);
/// Past any real wait, and short of what overflows a clock.
const LONGEST_NAP: Duration = Duration::from_secs(3600);

/// What it knows of one thread.
struct Watched {
    thread: JoinHandle<()>,
    job: u64,
    since: Instant,
    caller: Option<(Arc<Shared>, Sighting)>,
}

struct Overseer<'a> {
    stage: &'a Arc<Stage>,
    hands: Vec<Watched>,
    halt_at: Option<Instant>,
}

pub(super) fn oversee(stage: &Arc<Stage>) -> Ending {
    let (mut overseer, pool) = (Overseer { stage, hands: Vec::new(), halt_at: None }, &*stage.pool);
    let mut state = pool.lock();
    while state.ending.is_none() {
        let now = Instant::now();
        overseer.keep_time(&mut state, now);
        overseer.note_callers(&mut state, now);
        overseer.find_hands(&mut state);
        // An interrupt may wake an agent, which takes the lock.
        drop(state);
        let stuck = overseer.look();
        state = pool.lock();
        if let Some((hand, why)) = stuck {
            state = overseer.abandon(state, hand, why);
        } else if state.ending.is_none() {
            let nap = overseer.nap(&mut state);
            state = pool.has_news.wait_timeout(state, nap).unwrap_or_else(PoisonError::into_inner).0;
            state.overseer_sleeps = false;
        }
    }
    let ending = state.ending.clone().expect("the loop has ended");
    let are_abandoned: Vec<_> = state.hands.iter().map(|hand| hand.is_abandoned).collect();
    drop(state);
    for (watched, _) in
        overseer.hands.into_iter().zip(are_abandoned).filter(|(_, is_abandoned)| !is_abandoned)
    {
        watched.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    }
    ending
}

impl<'a> Overseer<'a> {
    fn keep_time(&mut self, state: &mut State, now: Instant) {
        let stage = self.stage;
        stage.ticks.fetch_add(1, Relaxed);
        if !stage.is_lockstep && !state.board.is_closing {
            state.board.ring_alarms(stage.control.clock());
        }
        state.is_called |= state.call_at.take_if(|at| *at <= now).is_some();
        if stage.control.is_stopping() && !state.board.is_closing {
            let grace = if stage.is_lockstep { TIME_TO_END_ROUND } else { Duration::ZERO };
            if *self.halt_at.get_or_insert(now + grace) <= now {
                (state.board.is_paused, state.is_called, state.pause_until) = (true, true, None);
            }
        } else if state.board.running > 0 && state.pause_until.take_if(|until| *until <= now).is_some() {
            state.board.is_paused = false;
        }
    }

    fn note_callers(&mut self, state: &mut State, now: Instant) {
        for (hand, watched) in
            state.hands.iter_mut().zip(&mut self.hands).filter(|(hand, _)| !hand.is_abandoned)
        {
            if watched.thread.is_finished() {
                // Only a panic ends it before the run.
                std::process::abort();
            }
            if hand.job != watched.job {
                (watched.job, watched.since) = (hand.job, now);
            }
            let caller = match &hand.calls_for {
                Caller::Nobody => None,
                Caller::Member(number) => state.board.slots[*number].shared.as_ref(),
                Caller::Commons(shared) => Some(shared),
            };
            if caller.map(Arc::as_ptr) != watched.caller.as_ref().map(|(shared, _)| Arc::as_ptr(shared)) {
                watched.caller = caller.map(|shared| (Arc::clone(shared), Sighting::new()));
            }
            let is_in_turn = matches!(hand.calls_for, Caller::Member(_)) && !hand.is_directing;
            let may_be_replaced = !self.stage.is_lockstep && state.slow < MOST_SPARE_THREADS;
            if is_in_turn && may_be_replaced && !hand.is_slow && now - watched.since >= SLOW {
                hand.is_slow = true;
                state.slow += 1;
            }
        }
    }

    /// Sees that no job waits for want of a thread.
    fn find_hands(&mut self, state: &mut State) {
        let stage = self.stage;
        let mut alive = state.hands.iter().filter(|hand| !hand.is_abandoned).count();
        let most = state.threads + state.slow;
        let wanted = if self.hands.is_empty() { most.min(state.board.living).max(1) } else { alive + 1 };
        if state.idle > 0 && state.has_job() {
            stage.pool.has_work.notify_one();
            return;
        }
        while alive < wanted.min(most) && state.has_job() {
            let stack = stage.cast.loaded().map(|loaded| loaded.options.limits.stack_bytes()).max();
            let builder =
                thread::Builder::new().name("agents".to_owned()).stack_size(stack.unwrap_or(1 << 20));
            let (own, hand) = (Arc::clone(stage), self.hands.len());
            match builder.spawn(move || work(&own, hand)) {
                Ok(thread) => {
                    self.hands.push(Watched { thread, job: 0, since: Instant::now(), caller: None })
                }
                // The others will get to it.
                Err(_) if alive > 0 => return,
                Err(error) => {
                    let error = Diagnostic::error(Place::Nowhere, format!("cannot start a thread: {error}"));
                    stage.control.console.report(&Default::default(), &error);
                    (state.ending, state.director) = (Some(Ending::Failed), None);
                    return;
                }
            }
            state.hands.push(Hand::default());
            alive += 1;
        }
    }

    /// A thread whose call ignores its interruption.
    fn look(&mut self) -> Option<(usize, Interruption)> {
        let team = &self.stage.control;
        let is_signalled = team.watch.take_stop_request();
        self.hands.iter_mut().enumerate().find_map(|(hand, watched)| {
            let (shared, seen) = watched.caller.as_mut()?;
            if is_signalled || team.was_stopped() && !shared.control.was_stopped() {
                shared.control.request_stop();
            }
            seen.look(&shared.control.watch, &shared.limits, |module| shared.nudge(module))
                .map(|why| (hand, why))
        })
    }

    fn abandon(
        &mut self,
        mut state: MutexGuard<'a, State>,
        hand: usize,
        why: Interruption,
    ) -> MutexGuard<'a, State> {
        let (stage, watched) = (self.stage, &mut self.hands[hand]);
        let (shared, seen) = watched.caller.take().expect("it was seen");
        let Some(lost) = seen.abandon(&shared.control.watch, why) else { return state };
        let Hand { calls_for, is_directing, .. } = &state.hands[hand];
        let (caller, is_directing) = (calls_for.clone(), *is_directing);
        state.hands[hand].is_abandoned = true;
        drop(state);

        shared.lose(lost);
        if let Caller::Member(number) = caller
            && stage.desks[number].is_taped()
        {
            stage.desks[number].note(Act::Lost, Vec::new());
        }
        if is_directing {
            stage.outlet.has_failed.store(true, Relaxed);
            stage.control.stop_after_step();
        }
        let mut state = stage.pool.lock();
        state.release(hand);
        match caller {
            Caller::Member(number) if !is_directing => state.board.enqueue(number),
            _ => (state.director, state.is_called) = (Some(Director::successor(stage)), true),
        }
        state
    }

    fn nap(&self, state: &mut State) -> Duration {
        let (stage, now) = (self.stage, Instant::now());
        let is_busy = state.board.running > 0 || state.director.is_none() || state.has_job();
        let is_halting = stage.control.is_stopping();
        state.overseer_sleeps = !is_busy && !is_halting;
        let alarm =
            state.board.next_alarm().filter(|_| !stage.is_lockstep).and_then(|it| stage.control.instant(it));
        let longest = if state.overseer_sleeps { LONGEST_NAP } else { TICK };
        alarm
            .into_iter()
            .chain(state.call_at)
            .map(|at| at.saturating_duration_since(now))
            .fold(longest, Duration::min)
    }
}
