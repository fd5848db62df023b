//! Mail between processes, through a NATS JetStream work queue. `doc/modules/mail.md` has the promises.
//!
//! One thread has the connection. A letter stays in its sender's ledger until the broker confirms it, and at
//! the broker until its receiver removes it. Each connection starts afresh: it sends the ledger again, and
//! has the broker show all that it still has, of which the ledger knows what has been seen.

mod access;
mod claim;
mod ledger;
mod session;
mod subjects;
mod wire;

use std::fmt::Display;
use std::mem::take;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use async_nats::Subject;
use jazzyk_sdk::{Call, Error, Host, Result, Team, Value};
use tokio::sync::Notify;

pub use self::access::Access;
use self::ledger::Ledger;
use self::subjects::Subjects;
use crate::letter::{Letter, Ticket};
use crate::office::{Office, lock};

/// `send` waits while unconfirmed letters weigh more than this. Each weighs its JSON and its envelope.
const MOST_BACKLOG: usize = 4 << 20;
const ENVELOPE: usize = 256;
const POLL: Duration = Duration::from_millis(20);
const RETRY: Duration = Duration::from_millis(200);
const STACK_FOR_A_LEVEL: usize = 16 << 10;

/// The settings that a team's processes need to meet.
#[derive(Clone, PartialEq)]
pub struct Broker {
    pub access: Access,
    pub guests: Vec<Value>,
    pub patience: Duration,
}

enum Trouble {
    /// A new connection may mend it.
    Passing(Error),
    Lasting(Error),
}

enum Outgoing {
    Letter { subject: Subject, json: String },
    Receipt(Ticket),
}

#[derive(Default)]
struct State {
    queue: Vec<Outgoing>,
    /// The letters that the broker has not confirmed, and their weight.
    backlog: usize,
    weight: usize,
    /// Known once there has been a connection.
    max_payload: Option<usize>,
    is_connected: bool,
    is_closing: bool,
    /// The thread has ended, and whether it may have left removed letters at the broker.
    is_over: bool,
    owes_receipts: bool,
    warnings: Vec<Error>,
    failure: Option<Error>,
}

/// What the agents share with the connection's thread.
pub struct Link {
    access: Access,
    /// "the broker at …"
    name: String,
    subjects: Subjects,
    patience: Duration,
    host: Host,
    state: Mutex<State>,
    /// For the agents: there is room, or the thread has connected or ended.
    changed: Condvar,
    /// For the thread: there is something in the queue, and: give up.
    news: Notify,
    stop: Notify,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Link {
    pub fn new(broker: &Broker, team: &Team<'_>, host: &Host) -> Link {
        Link {
            access: broker.access.clone(),
            name: broker.access.name(),
            subjects: Subjects::new(team),
            patience: broker.patience,
            host: host.clone(),
            state: Mutex::default(),
            changed: Condvar::new(),
            news: Notify::new(),
            stop: Notify::new(),
            thread: Mutex::default(),
        }
    }

    /// Starts the thread, and waits for its first connection.
    pub fn open(self: &Arc<Link>, office: Arc<Office>) -> Result<()> {
        let (link, stack) =
            (Arc::clone(self), self.host.max_nesting().saturating_add(128) * STACK_FOR_A_LEVEL);
        let builder = thread::Builder::new().name("mail".into()).stack_size(stack);
        *lock(&self.thread) = Some(builder.spawn(move || link.serve(&office))?);
        let is_open = self.wait(&self.host, |state| state.max_payload.is_some()).max_payload.is_some();
        if is_open { Ok(()) } else { Err(self.halt().failure.take().unwrap_or_else(Error::interrupted)) }
    }

    pub fn subject(&self, name: &Value) -> Subject {
        self.subjects.of(name).into()
    }

    /// Back-pressure: holds an agent up while the broker is too far behind.
    pub fn wait_for_room(&self, host: &Host) -> Result<()> {
        let state = self.wait(host, |state| state.weight < MOST_BACKLOG);
        if state.weight < MOST_BACKLOG || state.is_over { Ok(()) } else { Err(Error::interrupted()) }
    }

    /// Returns whether the letter is small enough for the broker.
    pub fn send(&self, subject: &Subject, letter: &Letter) -> bool {
        let json = wire::write(letter);
        let mut state = lock(&self.state);
        let fits = state.max_payload.is_none_or(|most| json.len() + subject.len() + ENVELOPE <= most);
        if fits {
            state.backlog += 1;
            state.weight += json.len() + ENVELOPE;
            state.queue.push(Outgoing::Letter { subject: subject.clone(), json });
            self.news.notify_one();
        }
        fits
    }

    /// The broker may delete these letters, once it has all that was sent before.
    pub fn release(&self, tickets: impl IntoIterator<Item = Ticket>) {
        lock(&self.state).queue.extend(tickets.into_iter().map(Outgoing::Receipt));
        self.news.notify_one();
    }

    /// Passes on what the thread has to say.
    pub fn report(&self, call: &mut Call<'_>) -> Result<()> {
        let mut state = lock(&self.state);
        let (warnings, failure) = (take(&mut state.warnings), state.failure.take());
        drop(state);
        warnings.into_iter().for_each(|warning| call.warn(warning));
        failure.map_or(Ok(()), Err)
    }

    /// Waits until the broker has all mail, or has taken none for too long.
    pub fn close(&self, call: &mut Call<'_>) -> Result<()> {
        lock(&self.state).is_closing = true;
        self.news.notify_one();
        let mut progress = (0, Instant::now());
        drop(self.wait(&self.host, |state| {
            if state.backlog != progress.0 {
                progress = (state.backlog, Instant::now());
            }
            progress.1.elapsed() > self.patience
        }));
        let State { backlog, owes_receipts, .. } = *self.halt();
        let (broker, fix) =
            (&self.name, "raise the setting `patience` to wait longer for a broker that is down");
        if owes_receipts {
            call.warn(Error::new(format!(
                "{broker} has not heard of the last removals, so those letters may come again"
            )));
        }
        if backlog > 0 {
            let letters = if backlog == 1 { "1 letter".to_owned() } else { format!("{backlog} letters") };
            let loss = Error::new(format!("{letters} may be lost, with no confirmation from {broker}"));
            if self.host.interrupted() {
                // The host puts an error of its own in the place of an interrupted call's.
                call.warn(loss);
                return Err(Error::interrupted());
            }
            call.error(loss.with_fix(fix));
        }
        self.report(call)
    }

    /// Until the state is as wanted, the thread has ended, or the call is interrupted.
    fn wait(&self, host: &Host, mut is_wanted: impl FnMut(&State) -> bool) -> MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        while !is_wanted(&state) && !state.is_over && !host.interrupted() {
            state = self.changed.wait_timeout(state, POLL).unwrap_or_else(PoisonError::into_inner).0;
        }
        state
    }

    fn halt(&self) -> MutexGuard<'_, State> {
        self.stop.notify_one();
        let _ = lock(&self.thread).take().map(JoinHandle::join);
        lock(&self.state)
    }
}

/// The thread's side.
impl Link {
    fn serve(&self, office: &Office) {
        let mut ledger = Ledger::new(self.subjects.filters.len());
        let work = std::panic::AssertUnwindSafe(|| self.keep_connected(office, &mut ledger));
        let outcome = std::panic::catch_unwind(work);
        let failure =
            outcome.unwrap_or_else(|_| Err(Error::new("the connection's thread has panicked"))).err();
        self.collect(&mut ledger);
        let mut state = lock(&self.state);
        state.owes_receipts = ledger.owes_receipts || ledger.unsettled.len() > state.backlog;
        (state.is_over, state.failure) = (true, failure);
        if state.failure.is_some() && state.max_payload.is_some() {
            self.host.wake();
        }
        self.changed.notify_all();
    }

    fn keep_connected(&self, office: &Office, ledger: &mut Ledger) -> Result<()> {
        let mut pause = Duration::ZERO;
        loop {
            // A runtime for each connection, so that none of the client's tasks outlives it.
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let session = async {
                tokio::time::sleep(pause).await;
                if self.collect(ledger) && ledger.unsettled.is_empty() && !ledger.owes_receipts {
                    return Ok(());
                }
                session::run(office, self, ledger).await
            };
            let outcome = runtime.block_on(async {
                tokio::select! { outcome = session => outcome, () = self.stop.notified() => Ok(()) }
            });
            runtime.shutdown_background();
            let mut state = lock(&self.state);
            match outcome {
                Ok(()) => return Ok(()),
                Err(Trouble::Passing(error)) if state.max_payload.is_some() => {
                    if take(&mut state.is_connected) {
                        state
                            .warnings
                            .push(error.with_fix("mail waits, and goes on when the broker is back"));
                        self.host.wake();
                    }
                }
                Err(Trouble::Passing(error) | Trouble::Lasting(error)) => return Err(error),
            }
            pause = RETRY;
        }
    }

    /// Moves the queue to the ledger, and returns whether that was the last.
    fn collect(&self, ledger: &mut Ledger) -> bool {
        let mut state = lock(&self.state);
        let (queue, is_closing) = (take(&mut state.queue), state.is_closing);
        drop(state);
        queue.into_iter().for_each(|outgoing| ledger.enter(outgoing));
        is_closing
    }

    fn connected(&self, max_payload: usize) {
        let mut state = lock(&self.state);
        (state.max_payload, state.is_connected) = (Some(max_payload), true);
        self.changed.notify_all();
    }

    fn stored(&self, json: &str) {
        let mut state = lock(&self.state);
        let before = state.weight;
        state.backlog -= 1;
        state.weight -= json.len() + ENVELOPE;
        // Waking senders only now lets them work in batches.
        if before >= MOST_BACKLOG / 2 && state.weight < MOST_BACKLOG / 2 {
            self.changed.notify_all();
        }
    }

    fn lost(&self, why: impl Display) -> Trouble {
        Trouble::Passing(Error::new(format!("lost touch with {}: {why}", self.name)))
    }
}
