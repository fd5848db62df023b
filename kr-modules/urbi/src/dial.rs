//! Makes connections on a thread of its own, since neither a name's look-up nor `connect` can be interrupted.

use std::io;
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use jazzyk_sdk::Host;

use crate::GLANCE;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// A connection that lasts this long starts the pauses anew.
const STEADY: Duration = Duration::from_secs(5);

/// One attempt to connect.
pub struct Attempt(Receiver<io::Result<TcpStream>>);

impl Attempt {
    pub fn start(address: &str, timeout: Duration, host: &Host) -> io::Result<Attempt> {
        let (sender, outcome) = sync_channel(1);
        let (address, host) = (address.to_owned(), host.clone());
        thread::Builder::new().name("urbi-connect".into()).spawn(move || {
            let outcome = connect(&address, timeout);
            let is_news = outcome.is_ok();
            if sender.send(outcome).is_ok() && is_news {
                host.wake();
            }
        })?;
        Ok(Attempt(outcome))
    }

    /// `None` while it is still under way.
    pub fn outcome(&self, patience: Duration) -> Option<io::Result<TcpStream>> {
        match self.0.recv_timeout(patience) {
            Ok(outcome) => Some(outcome),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(Err(io::ErrorKind::Other.into())),
        }
    }

    /// `None` if the call is interrupted.
    pub fn wait(&self, host: &Host) -> Option<io::Result<TcpStream>> {
        std::iter::repeat_with(|| self.outcome(GLANCE)).take_while(|_| !host.interrupted()).flatten().next()
    }
}

fn connect(address: &str, timeout: Duration) -> io::Result<TcpStream> {
    let mut failure = io::Error::other("the name has no address");
    for place in address.to_socket_addrs()? {
        match TcpStream::connect_timeout(&place, timeout) {
            // TCP lets a socket connect to itself, and it would then hold the server's port.
            Ok(stream) if stream.local_addr()? == place => failure = io::ErrorKind::ConnectionRefused.into(),
            Ok(stream) => {
                stream.set_nodelay(true)?;
                stream.set_nonblocking(true)?;
                return Ok(stream);
            }
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

/// Attempts with growing pauses between them.
pub struct Redial {
    attempt: Option<Attempt>,
    pause: Duration,
    due: Instant,
    connected_at: Option<Instant>,
}

impl Redial {
    pub fn new() -> Redial {
        Redial { attempt: None, pause: FIRST_PAUSE, due: Instant::now(), connected_at: None }
    }

    /// After a failed attempt or a lost connection.
    pub fn back_off(&mut self) {
        if self.connected_at.take().is_some_and(|time| time.elapsed() > STEADY) {
            self.pause = FIRST_PAUSE;
        }
        self.due = Instant::now() + self.pause;
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
    }

    /// Moves things on without waiting.
    pub fn poll(&mut self, address: &str, timeout: Duration, host: &Host) -> Option<TcpStream> {
        let outcome = match &self.attempt {
            Some(attempt) => attempt.outcome(Duration::ZERO)?,
            None if Instant::now() < self.due => return None,
            None => match Attempt::start(address, timeout, host) {
                Ok(attempt) => {
                    self.attempt = Some(attempt);
                    return None;
                }
                Err(error) => Err(error),
            },
        };
        self.attempt = None;
        match outcome {
            Ok(_) => self.connected_at = Some(Instant::now()),
            Err(_) => self.back_off(),
        }
        outcome.ok()
    }
}
