//! Listens to a process between calls, so that it can wake the agent. It never reads: the next call does.

use std::io::{self, PipeWriter};
use std::os::fd::OwnedFd;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use jazzyk_sdk::Host;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Paused,
    Listening,
    Ended,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Watcher {
    shared: Arc<Shared>,
    /// Closing the pipe gets the thread out of `poll`.
    thread: Option<(PipeWriter, JoinHandle<()>)>,
}

impl Watcher {
    pub fn start(replies: OwnedFd, host: Host) -> io::Result<Watcher> {
        let (ended, end) = io::pipe()?;
        let shared = Arc::<Shared>::default();
        let ours = Arc::clone(&shared);
        let thread = thread::Builder::new().name("watcher".to_owned()).spawn(move || {
            let next_state =
                || ours.changed.wait_while(ours.lock(), |state| *state == State::Paused).map(|it| *it);
            while next_state().is_ok_and(|state| state == State::Listening) {
                let mut ends = [PollFd::new(&replies, PollFlags::IN), PollFd::new(&ended, PollFlags::IN)];
                let _ = poll(&mut ends, None);
                // That may have been a reply. No call starts while we hold the lock, so look again.
                let mut state = ours.lock();
                if *state == State::Listening && poll(&mut ends[..1], Some(&Timespec::default())) == Ok(1) {
                    *state = State::Paused;
                    host.wake();
                }
            }
        })?;
        Ok(Watcher { shared, thread: Some((end, thread)) })
    }

    pub fn pause(&self) {
        *self.shared.lock() = State::Paused;
    }

    pub fn resume(&self) {
        self.tell(State::Listening);
    }

    fn tell(&self, state: State) {
        *self.shared.lock() = state;
        self.shared.changed.notify_one();
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.tell(State::Ended);
        if let Some((end, thread)) = self.thread.take() {
            drop(end);
            let _ = thread.join();
        }
    }
}
