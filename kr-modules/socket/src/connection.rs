//! The life of one connection to a world.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use jazzyk_program::child::Child;
use jazzyk_sdk::{Call, Error, Host, Result, Stream};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Signal;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use crate::configuration::{Address, Configuration, FORMS, Place};
use crate::inbox::{Inbox, Status};
use crate::outbox::{self, Failure, Outbox, stopped_reading};
use crate::reader::{self, Lines};
use crate::record::{Fault, Record};
use crate::transport::{self, GLANCE, Input, Output, Peer};

/// How long a socket stays open for a world that has not closed its side. Closing it under a world
/// that still writes resets the connection, which can cost the world the last actions.
const PARTING: Duration = Duration::from_millis(500);
/// How long a child may take to die, once it is expected to.
const DYING: Duration = Duration::from_millis(500);
/// The same, in a call that has been interrupted and must return at once.
const DYING_IN_HASTE: Duration = Duration::from_millis(50);

/// How long a world may take over its first line before the user is told.
const SILENCE: Duration = Duration::from_secs(5);

pub struct Connection {
    pub inbox: Arc<Inbox>,
    pub outbox: Arc<Outbox>,
    address: String,
    timeout: Duration,
    linger: Duration,
    peer: Option<Peer>,
    reader: JoinHandle<()>,
    writer: JoinHandle<()>,
    reminder: JoinHandle<()>,
    /// An error has said so, and one is enough.
    is_lost: bool,
}

impl Connection {
    pub fn open(configuration: &Configuration, host: &Host) -> Result<Connection> {
        let &Configuration { lockstep, max_line, timeout, linger, .. } = configuration;
        let address = configuration.address.as_ref().ok_or_else(|| {
            Error::new("the socket has no `address`").with_fix(format!(
                "declare it with (address = \"…\"), or pass --set MODULE.address=…; {FORMS}"
            ))
        })?;
        let runtime = transport::runtime()?;
        let (input, output, peer) = connect(address, timeout, &runtime, host)?;
        let inbox = Arc::new(Inbox::new(lockstep, max_line, host.clone()));
        let outbox = Arc::new(Outbox::new(output));
        let note = format!(
            "jazzyk: waiting for the first line from `{}`; does the world flush its output?",
            address.written
        );
        Ok(Connection {
            reminder: runtime.spawn(remind(inbox.clone(), host.clone(), note)),
            reader: runtime.spawn(reader::read(
                input,
                inbox.clone(),
                Lines::new(max_line, host.max_nesting()),
            )),
            writer: runtime.spawn(outbox.clone().write(inbox.clone(), timeout)),
            inbox,
            outbox,
            address: address.written.clone(),
            timeout,
            linger,
            peer: Some(peer),
            is_lost: false,
        })
    }

    pub fn explain(&self, fault: &Fault) -> Error {
        fault.explain(&self.address)
    }

    /// The records for one step.
    pub fn take(&mut self, host: &Host) -> String {
        let Some(mut fault) = self.inbox.take_loss() else { return self.inbox.take() };
        self.is_lost = true;
        if let Some(Peer::Child(child)) = &mut self.peer {
            wait_until(DYING, || child.status().is_some() || host.interrupted());
            fault.deed.extend(child.status().map(|status| format!("; it ended with {status}")));
        }
        let mut records = String::new();
        Record::Lost(fault).write(&mut records);
        records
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
            _ if expects_reading => {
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
        let (None, Some(Peer::Tcp(socket))) = (failure, &self.peer) else { return Ok(failure) };
        let is_sent =
            || poll(&mut [PollFd::new(socket, PollFlags::OUT)], Some(&Timespec::default())) != Ok(0);
        wait_until(self.timeout, || is_sent() || host.interrupted());
        match is_sent() {
            true => Ok(None),
            false if host.interrupted() => Err(Error::interrupted()),
            false => Ok(Some(Failure::Stalled)),
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.reader.abort();
        self.writer.abort();
        self.reminder.abort();
    }
}

/// A world whose output sits in a buffer looks like an agent that hangs.
async fn remind(inbox: Arc<Inbox>, host: Host, note: String) {
    tokio::time::sleep(SILENCE).await;
    if !inbox.has_heard() {
        tokio::task::spawn_blocking(move || host.print(Stream::Error, &note));
    }
}

fn connect(
    address: &Address,
    timeout: Duration,
    runtime: &Handle,
    host: &Host,
) -> Result<(Input, Output, Peer)> {
    let (sender, opened) = mpsc::channel();
    let place = address.place.clone();
    let task = runtime.spawn(async move { drop(sender.send(transport::open(place).await)) });
    let (verb, fix) = match address.place {
        Place::Exec { .. } => ("start", ""),
        _ => ("connect to", "start the world first, and check the address"),
    };
    let cannot = |cause: String| {
        Error::new(format!("cannot {verb} the world at `{}`: {cause}", address.written))
            .within(address.origin)
    };
    let began = Instant::now();
    let outcome = loop {
        match opened.recv_timeout(GLANCE) {
            Ok(outcome) => break outcome.map_err(|error| cannot(error.to_string()).with_fix(fix)),
            Err(_) if host.interrupted() => break Err(Error::interrupted()),
            Err(_) if began.elapsed() >= timeout => {
                let error = cannot(format!("no answer in {} s", timeout.as_secs_f64()));
                break Err(error.with_fix("check the address, or raise the setting `timeout`"));
            }
            Err(_) => {}
        }
    };
    task.abort();
    outcome
}

/// Looks often at first, since most waits are short.
fn wait_until(most: Duration, mut is_done: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_done() && began.elapsed() < most {
        std::thread::sleep((began.elapsed() / 4).clamp(Duration::from_micros(100), GLANCE));
    }
}
