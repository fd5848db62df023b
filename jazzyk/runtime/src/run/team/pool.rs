//! The threads that take a team's turns.
//!
//! Waking a thread costs more than many steps. So an agent that another has woken waits for that one's thread,
//! unless there is more to do than that, or the overseer finds it still waiting.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use jazzyk_notations::team::Restart;

use super::Stage;
use super::board::{Board, Status};
use super::director::Director;
use super::life::{After, Life};
use crate::control::lock;
use crate::run::pace::Nap;
use crate::run::{Ending, Mind, Shared};

/// In seconds. It doubles with each restart, so that an agent that fails at once does not spin.
const FIRST_RESTART_DELAY: f64 = 0.01;
const LONGEST_RESTART_DELAY: f64 = 5.0;

thread_local!(static IS_HAND: Cell<bool> = const { Cell::new(false) });

pub(super) struct Pool {
    state: Mutex<State>,
    pub has_work: Condvar,
    pub has_news: Condvar,
}

pub(super) struct State {
    pub board: Board,
    pub hands: Vec<Hand>,
    /// How many may run at once, beside the slow ones.
    pub threads: usize,
    pub slow: usize,
    pub idle: usize,
    /// Rounds are too short to be worth another thread's waking.
    pub is_thrifty: bool,
    /// Not there while it is at work.
    pub director: Option<Box<Director>>,
    /// The director has something to do, in rounds or a pause once the board is quiet.
    pub is_called: bool,
    pub call_at: Option<Instant>,
    /// When a pause that a slow agent keeps from taking hold is given up.
    pub pause_until: Option<Instant>,
    /// An edit may give the team something to do, so it never rests for good.
    is_patient: bool,
    pub departures: Vec<Departure>,
    /// Members whose desks hold something until the round ends.
    pub talkers: Vec<usize>,
    pub overseer_sleeps: bool,
    pub ending: Option<Ending>,
}

/// One thread.
#[derive(Default)]
pub(super) struct Hand {
    /// Counts its jobs.
    pub job: u64,
    /// Those that were agents' turns.
    pub turns: u64,
    pub calls_for: Caller,
    pub is_directing: bool,
    /// It has been at this job for long, so another may run in its place.
    pub is_slow: bool,
    pub is_abandoned: bool,
}

/// Whose module calls a thread makes.
#[derive(Clone, Default)]
pub(super) enum Caller {
    #[default]
    Nobody,
    Member(usize),
    Commons(Arc<Shared>),
}

/// The end of one life.
pub(super) struct Departure {
    pub number: usize,
    pub ending: Ending,
    pub mind: Option<Box<Mind>>,
    pub has_failed: bool,
    pub is_for_good: bool,
}

impl State {
    #[inline]
    fn wants_director(&self) -> bool {
        let board = &self.board;
        self.director.is_some()
            && if board.is_in_rounds || board.is_closing || board.is_paused {
                self.is_called && board.is_quiet()
            } else {
                self.is_called || board.is_quiet() && self.has_run_out()
            }
    }

    #[inline]
    pub fn has_run_out(&self) -> bool {
        self.board.living == 0 || !self.is_patient && self.board.is_exhausted()
    }

    /// Whether one more thread would find a turn to take.
    #[inline]
    pub fn has_turn(&self) -> bool {
        let board = &self.board;
        !board.queue.is_empty() && !board.is_paused && board.running < self.threads + self.slow
    }

    pub fn has_job(&self) -> bool {
        self.wants_director() || self.has_turn()
    }

    pub fn release(&mut self, hand: usize) {
        let hand = &mut self.hands[hand];
        self.slow -= usize::from(std::mem::take(&mut hand.is_slow));
        (hand.calls_for, hand.is_directing) = (Caller::Nobody, false);
    }

    fn depart(&mut self, stage: &Stage, number: usize, ending: Ending, mind: Option<Box<Mind>>) {
        let (board, role) = (&mut self.board, &stage.cast.roster.roles[stage.cast.members[number].role]);
        let slot = &mut board.slots[number];
        let has_failed = slot.shared.take().is_some_and(|shared| shared.has_failed.load(Relaxed));
        let may_restart = match role.restart {
            Restart::AtMost(times) => slot.restarts < times,
            Restart::Always => true,
        };
        let is_for_good =
            !may_restart || ending != Ending::Failed || board.is_closing || stage.control.is_stopping();
        if is_for_good {
            board.set(number, Status::Ended);
        } else {
            let delay = (FIRST_RESTART_DELAY * f64::from(slot.restarts).exp2()).min(LONGEST_RESTART_DELAY);
            slot.restarts = slot.restarts.saturating_add(1);
            let now = if stage.is_lockstep { board.time } else { stage.control.clock() };
            board.set(number, Status::Parked(Nap { until: Some(now + delay), ..Nap::DEAF }));
        }
        self.departures.push(Departure { number, ending, mind, has_failed, is_for_good });
        self.is_called = true;
    }
}

impl Pool {
    pub fn new(are_here: impl Iterator<Item = bool>, threads: usize, is_patient: bool) -> Arc<Pool> {
        let state = State {
            board: Board::new(are_here),
            hands: Vec::new(),
            threads,
            slow: 0,
            idle: 0,
            is_thrifty: false,
            director: None,
            is_called: true,
            call_at: None,
            pause_until: None,
            is_patient,
            departures: Vec::new(),
            talkers: Vec::new(),
            overseer_sleeps: false,
            ending: None,
        };
        Arc::new(Pool { state: Mutex::new(state), has_work: Condvar::new(), has_news: Condvar::new() })
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// What wakes a member.
    pub fn waker(pool: &Arc<Pool>, number: usize) -> impl Fn() + Send + Sync + use<> {
        let pool = Arc::clone(pool);
        move || {
            let mut state = pool.lock();
            state.board.wake(number);
            state.is_called |= state.board.is_in_rounds;
            if state.idle > 0 && (state.board.queue.len() > 1 || !IS_HAND.get()) && state.has_job() {
                pool.has_work.notify_one();
            }
        }
    }

    /// What calls the director.
    pub fn summoner(pool: &Arc<Pool>) -> impl Fn() + Send + Sync + use<> {
        let pool = Arc::clone(pool);
        move || {
            let mut state = pool.lock();
            state.is_called = true;
            if state.idle > 0 && state.wants_director() {
                pool.has_work.notify_one();
            }
            pool.rouse_overseer(&mut state);
        }
    }

    #[inline]
    fn rouse_overseer(&self, state: &mut State) {
        if std::mem::take(&mut state.overseer_sleeps) {
            self.has_news.notify_one();
        }
    }
}

/// A thread's whole life.
pub(super) fn work(stage: &Arc<Stage>, hand: usize) {
    IS_HAND.set(true);
    let pool = &*stage.pool;
    let mut state = pool.lock();
    while state.ending.is_none() && !state.hands[hand].is_abandoned {
        if !state.has_job() {
            state.idle += 1;
            state = pool.has_work.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.idle -= 1;
            continue;
        }
        pool.rouse_overseer(&mut state);
        state.hands[hand].job += 1;
        state =
            if state.wants_director() { direct(stage, state, hand) } else { take_turn(stage, state, hand) };
    }
}

fn direct<'a>(stage: &'a Arc<Stage>, mut state: MutexGuard<'a, State>, hand: usize) -> MutexGuard<'a, State> {
    let mut director = state.director.take().expect("it was wanted");
    (state.is_called, state.hands[hand].is_directing) = (false, true);
    drop(state);
    let ending = director.attend(stage, hand);
    // Its commons are freed before the run counts as over.
    let director = ending.is_none().then_some(director);
    let mut state = stage.pool.lock();
    if !state.hands[hand].is_abandoned {
        state.release(hand);
        (state.director, state.ending) = (director, ending);
    }
    if state.ending.is_some() {
        stage.pool.has_work.notify_all();
        stage.pool.has_news.notify_one();
    }
    state
}

#[inline]
fn take_turn<'a>(
    stage: &'a Arc<Stage>,
    mut state: MutexGuard<'a, State>,
    hand: usize,
) -> MutexGuard<'a, State> {
    let pool = &*stage.pool;
    let number = state.board.take_due(hand).expect("there was a turn");
    state.board.set(number, Status::Running);
    state.hands[hand].calls_for = Caller::Member(number);
    state.hands[hand].turns += 1;
    if state.idle > 0 && !state.is_thrifty && state.has_turn() {
        pool.has_work.notify_one();
    }
    let (is_closing, time) = (state.board.is_closing, stage.is_lockstep.then_some(state.board.time));
    let slot = &mut state.board.slots[number];
    let (mut life, restarts) = (slot.life.take(), slot.restarts);
    let remains = if life.is_none() { slot.shared.clone() } else { None };
    drop(state);

    let after = match (&mut life, remains) {
        (Some(life), _) if is_closing => life.end(stage, Ending::Done, false),
        (Some(life), _) => life.take_turn(stage, time),
        (None, Some(remains)) => Life::salvage(&remains),
        (None, None) => {
            let life = life.insert(Life::new(stage, number, restarts));
            pool.lock().board.slots[number].shared = Some(Arc::clone(&life.core.shared));
            life.start(stage, time)
        }
    };
    let life = life.filter(|_| !matches!(after, After::Ended(..)));
    let desk = &stage.desks[number];
    if desk.has_held() && !stage.is_lockstep {
        desk.flush(&stage.program_of(number).source);
    }

    let mut state = pool.lock();
    if state.hands[hand].is_abandoned {
        return state;
    }
    state.release(hand);
    if desk.has_held() {
        state.talkers.push(number);
    }
    // A wake that comes later takes this lock, and finds it parked.
    let is_woken = life.as_ref().is_some_and(|life| life.core.shared.control.is_woken());
    state.board.slots[number].life = life;
    match after {
        After::Ready => state.board.make_due(number),
        After::Nap(nap) if nap.heeds_wakes && is_woken => state.board.make_due(number),
        After::Nap(nap) => state.board.set(number, Status::Parked(nap)),
        After::Held if is_woken => state.board.enqueue(number),
        After::Held => state.board.set(number, Status::Held),
        After::Spent => state.board.set(number, Status::Spent),
        After::Ended(ending, mind) => state.depart(stage, number, ending, mind),
    }
    state
}
