//! Lines on their way to the world.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use jazzyk_sdk::{Error, Host, Result};
use tokio::io::AsyncWrite;
use tokio::sync::Notify;

use crate::inbox::{Arrival, Inbox};
use crate::record::Fault;
use crate::transport::{GLANCE, Output};

/// Past this many waiting bytes `act` waits too.
pub const BACKLOG: usize = 1 << 20;

/// Why lines are dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The world has closed its side. Whether it sent `end` first, only the reader can tell.
    Closed,
    Stalled,
}

pub struct Outbox {
    state: Mutex<State>,
    queued: Notify,
    progress: Condvar,
}

struct State {
    output: Option<Output>,
    queue: VecDeque<u8>,
    failure: Option<Failure>,
}

impl Outbox {
    pub fn new(output: Output) -> Outbox {
        let state = State { output: Some(output), queue: VecDeque::new(), failure: None };
        Outbox { state: Mutex::new(state), queued: Notify::new(), progress: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Never waits.
    pub fn send(&self, line: &[u8]) {
        let mut state = self.state();
        if state.failure.is_some() {
            return;
        }
        let was_idle = state.queue.is_empty();
        state.queue.extend(line);
        if was_idle {
            // The task waits on the output only while there is a queue, so this takes no waker from it.
            let _ = state.write_some(&mut Context::from_waker(Waker::noop()));
            if !state.queue.is_empty() || state.failure.is_some() {
                self.queued.notify_one();
            }
        }
    }

    /// Waits until at most `bytes` are queued. A failure empties the queue.
    pub fn drain_to(&self, bytes: usize, host: &Host) -> Result<Option<Failure>> {
        let mut state = self.state();
        while state.queue.len() > bytes {
            if host.interrupted() {
                return Err(Error::interrupted());
            }
            state = self.progress.wait_timeout(state, GLANCE).unwrap_or_else(PoisonError::into_inner).0;
        }
        Ok(state.failure)
    }

    /// The world reads the end of its input.
    pub fn close(&self) {
        let mut state = self.state();
        state.output = None;
        state.fail(Failure::Closed);
    }

    /// The task that writes what `send` could not, and tells `inbox` of a world that takes nothing.
    pub async fn write(self: Arc<Self>, inbox: Arc<Inbox>, timeout: Duration) {
        let failure = loop {
            let (is_idle, failure) = {
                let state = self.state();
                (state.queue.is_empty(), state.failure)
            };
            match failure {
                Some(failure) => break failure,
                None if is_idle => self.queued.notified().await,
                None => {
                    let written = poll_fn(|context| self.state().write_some(context));
                    if tokio::time::timeout(timeout, written).await.is_err() {
                        self.state().fail(Failure::Stalled);
                    }
                    self.progress.notify_one();
                }
            }
        };
        if failure == Failure::Closed {
            // Time for the reader to find an `end`, or the close itself.
            tokio::time::sleep(timeout).await;
        }
        inbox.put([Arrival::Lost(stopped_reading(timeout))]);
    }
}

pub fn stopped_reading(timeout: Duration) -> Fault {
    let deed = format!("has stopped reading: it took no actions for {} s", timeout.as_secs_f64());
    Fault::new(deed, "make it read the agent's lines, or raise the setting `timeout`")
}

impl State {
    fn write_some(&mut self, context: &mut Context<'_>) -> Poll<()> {
        if let Some(output) = &mut self.output {
            match ready!(Pin::new(output).poll_write(context, self.queue.as_slices().0)) {
                Ok(count) => drop(self.queue.drain(..count)),
                Err(_) => self.fail(Failure::Closed),
            }
        }
        Poll::Ready(())
    }

    fn fail(&mut self, failure: Failure) {
        self.failure = Some(failure);
        self.queue = VecDeque::new();
    }
}
