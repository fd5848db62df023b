//! A running program, and the exchange of lines with it, on the calling thread.

use std::io::{self, PipeReader};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use jazzyk_sdk::{Error, Host, Result, Stream, Value};
use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread, read, write};
use rustix::process::Signal;

use crate::child::Child;
use crate::launch::Launch;
use crate::reply::Reply;
use crate::watcher::Watcher;

/// How often a call that waits looks up, for an interruption or a death that closed no pipe.
const LOOK: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
/// Most replies come sooner than an idle processor wakes, so a call waits this long before it sleeps.
const STAY_AWAKE: Duration = Duration::from_micros(150);
/// For the reply after SIGINT. It is less than the host waits before it abandons a call.
const TIME_TO_GIVE_UP: Duration = Duration::from_millis(150);
/// For a process to end, once it is expected to.
const TIME_TO_END: Duration = Duration::from_secs(2);
const ONE_REPLY: &str =
    "write one JSON object for each call to standard output, and all else to standard error";
const BLOCK: usize = 1 << 16;

/// What all processes of one declaration have in common.
#[derive(Clone)]
pub struct Terms {
    pub module: String,
    pub launch: Launch,
    pub max_line: usize,
    pub takes_interrupts: bool,
}

/// Who waits for a reply.
#[derive(Clone, Copy)]
pub enum Caller<'a> {
    /// A script's prints go to the stream.
    Agent(&'a Host, Stream),
    /// There is no host yet.
    Until(Instant),
}

impl Caller<'_> {
    fn has_given_up(self) -> bool {
        match self {
            Caller::Agent(host, _) => host.interrupted(),
            Caller::Until(deadline) => Instant::now() >= deadline,
        }
    }

    fn max_nesting(self) -> usize {
        if let Caller::Agent(host, _) = self { host.max_nesting() } else { 8 }
    }
}

/// Why a process cannot go on.
enum Fault {
    Interrupted,
    Closed,
    Other(Error),
}

pub struct Process {
    terms: Terms,
    /// `None` after a fault.
    child: Option<Child>,
    requests: OwnedFd,
    replies: OwnedFd,
    /// What has come of the replies, and is not yet a whole line.
    received: Vec<u8>,
    /// A script's own standard output, until it closes.
    prints: Option<PipeReader>,
    printed: Vec<u8>,
    watcher: Option<Watcher>,
}

impl Process {
    pub fn start(terms: &Terms) -> Result<Process> {
        let start = || {
            let mut command = terms.launch.command();
            let (output, its_output) = io::pipe()?;
            ioctl_fionbio(&output, true)?;
            let (requests, replies, prints): (OwnedFd, OwnedFd, _) = if terms.launch.driver.is_some() {
                let (ours, its) = UnixStream::pair()?;
                command.stdin(OwnedFd::from(its));
                (ours.try_clone()?.into(), ours.into(), Some(output))
            } else {
                let (its_input, input) = io::pipe()?;
                command.stdin(its_input);
                (input.into(), output.into(), None)
            };
            ioctl_fionbio(&requests, true)?;
            command.stdout(its_output);
            let (terms, child) = (terms.clone(), Some(Child::start(command)?));
            let (received, printed) = (Vec::new(), Vec::new());
            io::Result::Ok(Process {
                terms,
                child,
                requests,
                replies,
                received,
                prints,
                printed,
                watcher: None,
            })
        };
        start().map_err(|error| terms.launch.failure(&terms.module, &error))
    }

    pub fn is_alive(&self) -> bool {
        self.child.is_some()
    }

    /// Sends a line and waits for the reply. After an error the process is gone.
    pub fn exchange(&mut self, name: &str, request: &[u8], caller: Caller<'_>) -> Result<Reply> {
        if !self.is_alive() {
            let module = &self.terms.module;
            return Err(Error::new(format!("the process of the module `{module}` ended in an earlier call")));
        }
        self.watcher.iter().for_each(Watcher::pause);
        let outcome = match self.terms.launch.driver.take() {
            Some(driver) => self.converse(&[driver.as_bytes(), request].concat(), caller),
            None => self.converse(request, caller),
        };
        let outcome = outcome.map_err(|fault| self.put_down(fault, name, caller));
        self.end_printed_line(caller);
        outcome
    }

    fn converse(&mut self, mut unsent: &[u8], caller: Caller<'_>) -> Result<Reply, Fault> {
        // Calls carry no number, so a stray reply would be taken for this call's, and shift all later ones.
        if self.has_unread() {
            self.received.reserve(BLOCK);
            let _ = read(&self.replies, spare_capacity(&mut self.received));
            if self.take_reply(0, caller)?.is_some() {
                return Err(self.misdeed("replied twice to one call", ONE_REPLY));
            }
        }
        let (mut scanned, mut signalled) = (0, None);
        loop {
            if !unsent.is_empty() {
                match write(&self.requests, unsent) {
                    Ok(count) => unsent = &unsent[count..],
                    Err(Errno::AGAIN | Errno::INTR) => {}
                    // What it wrote before it closed may say more.
                    Err(_) => unsent = &[],
                }
            }
            let [has_reply, has_prints] = self.wait(!unsent.is_empty());
            if has_prints {
                self.forward_prints(caller);
            }
            if has_reply {
                self.received.reserve(BLOCK);
                match read(&self.replies, spare_capacity(&mut self.received)) {
                    Ok(1..) | Err(Errno::AGAIN | Errno::INTR) => {}
                    Ok(0) | Err(_) => return Err(Fault::Closed),
                }
                if let Some(reply) = self.take_reply(scanned, caller)? {
                    if !unsent.is_empty() {
                        return Err(self.misdeed("replied before it had read the call", "read a whole line"));
                    }
                    return if signalled.is_some() { Ok(Reply::interrupted()) } else { Ok(reply) };
                }
                scanned = self.received.len();
            } else if self.child.as_mut().is_some_and(|child| child.status().is_some()) && !self.has_unread()
            {
                return Err(Fault::Closed);
            }
            if caller.has_given_up() {
                match signalled {
                    None if self.terms.takes_interrupts && unsent.is_empty() => {
                        self.child.iter().for_each(|child| child.signal(Signal::INT));
                        signalled = Some(Instant::now());
                    }
                    Some(at) if at.elapsed() < TIME_TO_GIVE_UP => {}
                    _ => return Err(Fault::Interrupted),
                }
            }
        }
    }

    fn has_unread(&self) -> bool {
        ioctl_fionread(&self.replies).is_ok_and(|count| count > 0)
    }

    /// Whether there are replies, and prints, to read.
    fn wait(&self, is_sending: bool) -> [bool; 2] {
        let replies = PollFd::new(&self.replies, PollFlags::IN);
        let prints =
            self.prints.as_ref().map_or(replies.clone(), |prints| PollFd::new(prints, PollFlags::IN));
        // Prints come after replies, so that those made before a reply are seen with it.
        let mut ends = [replies, prints, PollFd::new(&self.requests, PollFlags::OUT)];
        let count = if is_sending { 3 } else { 1 + usize::from(self.prints.is_some()) };
        let began = Instant::now();
        while poll(&mut ends[..count], Some(&Timespec::default())) == Ok(0) {
            if began.elapsed() >= STAY_AWAKE {
                let _ = poll(&mut ends[..count], Some(&LOOK));
                break;
            }
            std::thread::yield_now();
        }
        [0, 1].map(|index| !ends[index].revents().is_empty())
    }

    /// Takes the whole lines that have come. The first `scanned` bytes hold no line end.
    fn take_reply(&mut self, scanned: usize, caller: Caller<'_>) -> Result<Option<Reply>, Fault> {
        let last_end = self.received[scanned..].iter().rposition(|&byte| byte == b'\n');
        let whole = last_end.map_or(0, |end| scanned + end + 1);
        let mut found = None;
        for line in self.received[..whole].split_inclusive(|&byte| byte == b'\n') {
            self.check_length(line.len() - 1)?;
            let shown = || Value::from(&*String::from_utf8_lossy(line.trim_ascii_end())).brief();
            let reply = Reply::parse(line, caller.max_nesting())
                .map_err(|why| self.misdeed(&format!("wrote a line that {why}: {}", shown()), ONE_REPLY))?;
            if let (Caller::Agent(host, _), true) = (caller, reply.wakes()) {
                host.wake();
            }
            if !reply.only_wakes() && found.replace(reply).is_some() {
                return Err(self.misdeed(&format!("replied twice to one call: {}", shown()), ONE_REPLY));
            }
        }
        self.received.drain(..whole);
        self.check_length(self.received.len()).map(|()| found)
    }

    fn check_length(&self, length: usize) -> Result<(), Fault> {
        let limit = self.terms.max_line;
        if length <= limit {
            return Ok(());
        }
        let deed = format!("wrote a line that is longer than the limit of {limit} bytes");
        Err(self.misdeed(&deed, "if it is not endless, raise the setting `max_line`"))
    }

    fn misdeed(&self, deed: &str, fix: &str) -> Fault {
        Fault::Other(Error::new(format!("the module `{}` {deed}", self.terms.module)).with_fix(fix))
    }

    /// Passes on the whole lines that a script has printed so far.
    fn forward_prints(&mut self, caller: Caller<'_>) {
        let (Some(prints), Caller::Agent(host, stream)) = (&self.prints, caller) else { return };
        let scanned = self.printed.len();
        self.printed.reserve(ioctl_fionread(prints).unwrap_or(0) as usize + 1);
        if let Ok(0) = read(prints, spare_capacity(&mut self.printed)) {
            self.prints = None;
        }
        if let Some(end) = self.printed[scanned..].iter().rposition(|&byte| byte == b'\n') {
            for line in
                self.printed.drain(..=scanned + end).as_slice()[..scanned + end].split(|&byte| byte == b'\n')
            {
                host.print(stream, &String::from_utf8_lossy(line));
            }
        } else if self.printed.len() > self.terms.max_line {
            self.end_printed_line(caller);
        }
    }

    /// The host prints only whole lines, and holding a part back would put it out of order.
    fn end_printed_line(&mut self, caller: Caller<'_>) {
        if let (Caller::Agent(host, stream), false) = (caller, self.printed.is_empty()) {
            host.print(stream, &String::from_utf8_lossy(&std::mem::take(&mut self.printed)));
        }
    }

    fn put_down(&mut self, fault: Fault, call: &str, caller: Caller<'_>) -> Error {
        let error = match fault {
            Fault::Interrupted => Error::interrupted(),
            Fault::Other(error) => error,
            Fault::Closed => {
                let how = match self.await_end(caller) {
                    Some(status) => format!("ended with {status}"),
                    None => "closed its output".to_owned(),
                };
                let module = &self.terms.module;
                Error::new(format!(
                    "the process of the module `{module}` {how} before it replied to `{call}`"
                ))
            }
        };
        (self.watcher, self.child) = (None, None);
        self.forward_prints(caller);
        error
    }

    fn await_end(&mut self, caller: Caller<'_>) -> Option<std::process::ExitStatus> {
        let began = Instant::now();
        loop {
            let status = self.child.as_mut()?.status();
            self.forward_prints(caller);
            if status.is_some() || began.elapsed() >= TIME_TO_END || caller.has_given_up() {
                return status;
            }
            std::thread::sleep(Duration::from_micros(500));
        }
    }

    /// Ends its input, and gives it time to end by itself, so that its files are flushed.
    pub fn see_off(&mut self, caller: Caller<'_>) -> io::Result<()> {
        self.watcher = None;
        // Both stay valid descriptors, but neither holds the process's input open.
        self.requests = std::fs::File::open("/dev/null")?.into();
        self.replies = self.requests.try_clone()?;
        self.await_end(caller);
        self.end_printed_line(caller);
        self.child = None;
        Ok(())
    }

    /// Wakes the agent if the process writes or ends before the next call.
    pub fn watch(&mut self, host: &Host) -> io::Result<()> {
        let watcher = match self.watcher.take() {
            Some(watcher) => watcher,
            None => Watcher::start(self.replies.try_clone()?, host.clone())?,
        };
        self.watcher.insert(watcher).resume();
        Ok(())
    }
}
