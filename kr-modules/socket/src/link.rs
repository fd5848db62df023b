//! The life of one connection to a world.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jazzyk_program::child::Child;
use jazzyk_sdk::{Call, Error, Host, Result};
use rustix::process::Signal;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use crate::configuration::Options;
use crate::inbox::{Inbox, Status};
use crate::outbox::{self, Failure, Outbox, stopped_reading};
use crate::reader::{self, Lines};
use crate::record::Fault;
use crate::transport::{PARTING, Peer, SILENCE, Streams, is_writable, note, wait_until};

/// How long a child may take to die, once it is expected to.
const DYING: Duration = Duration::from_millis(500);
/// The same, in a call that has been interrupted and must return at once.
const DYING_IN_HASTE: Duration = Duration::from_millis(50);

pub struct Link {
    pub inbox: Arc<Inbox>,
    pub outbox: Arc<Outbox>,
    address: String,
    timeout: Duration,
    linger: Duration,
    opened: Instant,
    peer: Option<Peer>,
    reader: JoinHandle<()>,
    writer: JoinHandle<()>,
    reminder: JoinHandle<()>,
    /// An error has said so, and one is enough.
    is_lost: bool,
}

impl Link {
    pub fn new(streams: Streams, address: &str, options: Options, runtime: &Handle, host: &Host) -> Link {
        let Options { lockstep, max_line, timeout, linger, .. } = options;
        let Streams { input, output, peer, seat } = streams;
        let inbox = Arc::new(Inbox::new(lockstep, max_line, host.clone()));
        let outbox = Arc::new(Outbox::new(output));
        let reading = reader::read(input, inbox.clone(), Lines::new(max_line, host.max_nesting()));
        let reminder = format!(
            "waiting for the first line from `{address}`; is it slow to start, or does it not flush?"
        );
        Link {
            reminder: runtime.spawn(remind(inbox.clone(), host.clone(), reminder)),
            reader: runtime.spawn(async move {
                reading.await;
                drop(seat);
            }),
            writer: runtime.spawn(outbox.clone().write(inbox.clone(), timeout)),
            inbox,
            outbox,
            address: address.into(),
            timeout,
            linger,
            opened: Instant::now(),
            peer: Some(peer),
            is_lost: false,
        }
    }

    pub fn age(&self) -> Duration {
        self.opened.elapsed()
    }

    fn explain(&self, fault: &Fault) -> Error {
        fault.explain(&self.address)
    }

    /// Why it is lost, once the steps have seen all that came before.
    pub fn take_loss(&mut self, host: &Host) -> Option<Fault> {
        let mut fault = self.inbox.take_loss()?;
        self.is_lost = true;
        if let Some(Peer::Child(child)) = &mut self.peer {
            wait_until(DYING, || child.status().is_some() || host.interrupted());
            fault.deed.extend(child.status().map(|status| format!("; it ended with {status}")));
        }
        Some(fault)
    }

    /// Holds back an agent that acts faster than its world reads. If the world has stopped, a later step's
    /// input says so, as a replay must see it too.
    pub fn wait_for_room(&self, host: &Host) -> Result<()> {
        self.outbox.drain_to(outbox::BACKLOG, host).map(drop)
    }

    /// Sends what is left, and parts from the world.
    pub fn close(&mut self, call: &mut Call<'_>) -> Result<()> {
        // A world that is blocked in writing may not read.
        self.inbox.stop_listening();
        let flushed = if self.is_lost { Ok(None) } else { self.flush(call.host()) };
        let expects_reading = self.expects_reading();
        self.outbox.close();
        match self.peer.take() {
            Some(Peer::Child(child)) => self.see_off(child, call),
            // A WebSocket's close has to be sent, after `end` too.
            peer if expects_reading || matches!(peer, Some(Peer::WebSocket(_))) => {
                wait_until(PARTING, || self.reader.is_finished() || call.host().interrupted());
            }
            _ => {}
        }
        match flushed {
            Ok(Some(Failure::Stalled)) if expects_reading => {
                return Err(self.explain(&stopped_reading(self.timeout)));
            }
            Ok(Some(Failure::Closed)) | Err(_) if expects_reading && self.inbox.status() != Status::Ended => {
                call.warn(self.explain(&Fault::new("did not get the last actions", "")));
            }
            _ => {}
        }
        Ok(())
    }

    fn see_off(&self, mut child: Child, call: &mut Call<'_>) {
        let host = call.host();
        wait_until(self.linger, || child.status().is_some() || host.interrupted());
        if child.status().is_some() {
            return;
        }
        child.signal(Signal::TERM);
        // The shell dies at once. Its command has gone when their output closes.
        let mut has_gone = || child.status().is_some() && self.reader.is_finished();
        wait_until(DYING_IN_HASTE, &mut has_gone);
        wait_until(DYING, || has_gone() || host.interrupted());
        if !self.is_lost && !host.interrupted() {
            let deed = format!("was stopped, {} s after its input closed", self.linger.as_secs_f64());
            let fix = "make it end when its input does, or raise the setting `linger`";
            call.warn(self.explain(&Fault::new(deed, fix)));
        }
    }

    /// A world that has sent `end` need not read on.
    fn expects_reading(&self) -> bool {
        !self.is_lost && self.inbox.status() != Status::Ended
    }

    fn flush(&self, host: &Host) -> Result<Option<Failure>> {
        let failure = self.outbox.drain_to(0, host)?;
        let (None, Some(Peer::Tcp(socket) | Peer::WebSocket(socket))) = (failure, &self.peer) else {
            return Ok(failure);
        };
        wait_until(self.timeout, || is_writable(socket) || host.interrupted());
        match is_writable(socket) {
            true => Ok(None),
            false if host.interrupted() => Err(Error::interrupted()),
            false => Ok(Some(Failure::Stalled)),
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.reader.abort();
        self.writer.abort();
        self.reminder.abort();
    }
}

/// A world whose output sits in a buffer looks like an agent that hangs.
async fn remind(inbox: Arc<Inbox>, host: Host, text: String) {
    tokio::time::sleep(SILENCE).await;
    if !inbox.has_heard() {
        note(&host, text).await;
    }
}
