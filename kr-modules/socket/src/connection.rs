//! A body's way to its world: one link, or with `reconnect` one after another.
//!
//! A new link waits in the lobby until it has something for a step, and the agent takes it from there only
//! between steps. So the actions of a step go to the world that the step sensed, or nowhere.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jazzyk_sdk::{Call, Error, Host, Result, Stream};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use crate::address::{Address, FORMS};
use crate::configuration::{Configuration, Options};
use crate::door::{Admitted, Door};
use crate::link::Link;
use crate::listener::Listener;
use crate::record::{Fault, Record};
use crate::transport::{self, Streams, note, stop, within};

/// The pause before a new attempt doubles from the first to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// A link that has lasted this long starts the pauses anew. Any link would, were it not for worlds that
/// crash as soon as they are up.
const STEADY: Duration = Duration::from_secs(5);

pub struct Connection {
    link: Option<Link>,
    /// What the next step learns before any lines.
    news: Option<Record<'static>>,
    has_met: bool,
    /// Actions made since the world went away.
    dropped: u64,
    search: Arc<Search>,
    seeker: Option<JoinHandle<()>>,
    doorkeeper: Option<JoinHandle<()>>,
}

/// What the agent shares with the task that seeks the next link.
struct Search {
    address: Address,
    options: Options,
    host: Host,
    runtime: Handle,
    /// Where the agent listens.
    admitted: Option<tokio::sync::Mutex<Admitted>>,
    lobby: Mutex<Lobby>,
}

#[derive(Default)]
struct Lobby {
    link: Option<Link>,
    /// The actions on initialize, which start each link.
    greeting: Vec<u8>,
    pause: Duration,
    last_setback: String,
}

impl Connection {
    pub fn open(configuration: &Configuration, host: &Host) -> Result<Connection> {
        let mut address = configuration.address.clone().ok_or_else(|| {
            Error::new("the socket has no `address`").with_fix(format!(
                "declare it with (address = \"…\"), or pass --set MODULE.address=…; {FORMS}"
            ))
        })?;
        let (options, runtime) = (configuration.options, transport::runtime()?);
        let (mut admitted, mut doorkeeper) = (None, None);
        if options.listen {
            let binding = within(options.timeout, Listener::bind(address.place.clone()));
            let listener = transport::wait_for(binding, &runtime, host)?
                .map_err(|error| cannot_listen(&address, &error))?;
            address.written.clone_from(&listener.address);
            host.print(
                Stream::Error,
                &format!("jazzyk: waiting for a world to connect to `{}`", address.written),
            );
            let (door, worlds) =
                Door::new(&listener, configuration.origins.clone(), options.max_line, host.clone());
            (admitted, doorkeeper) = (Some(worlds.into()), Some(runtime.spawn(door.keep(listener))));
        }
        let search = Arc::new(Search {
            address,
            options,
            host: host.clone(),
            runtime,
            admitted,
            lobby: Mutex::default(),
        });
        let mut connection = Connection {
            link: None,
            news: None,
            has_met: false,
            dropped: 0,
            search,
            seeker: None,
            doorkeeper,
        };
        let search = connection.search.clone();
        if options.listen || (options.reconnect && !search.address.is_command()) {
            connection.seek();
        } else {
            let streams = transport::wait_for(search.call(), &search.runtime, host)?;
            search.admit(streams.map_err(|error| cannot_call(&search.address, &error))?);
            connection.look_in_lobby();
        }
        Ok(connection)
    }

    /// As the user wrote it, but with the host and port that a listener got.
    pub fn address(&self) -> &str {
        &self.search.address.written
    }

    /// Between steps: whether the next has something new to see.
    pub fn is_ready(&mut self) -> bool {
        self.look_in_lobby();
        self.news.is_some() || self.link.as_ref().is_some_and(|link| link.inbox.is_ready())
    }

    /// The records for one step.
    pub fn take(&mut self) -> String {
        self.look_in_lobby();
        if let Some(fault) = self.link.as_mut().and_then(|link| link.take_loss(&self.search.host)) {
            self.lose(fault);
        }
        let lines = self.link.as_ref().map(|link| link.inbox.take()).unwrap_or_default();
        let Some(news) = self.news.take() else { return lines };
        let mut records = String::new();
        news.write(&mut records);
        records + &lines
    }

    pub fn take_warnings(&self) -> Vec<Fault> {
        let take = |link: &Link| link.inbox.take_warnings();
        self.link
            .as_ref()
            .map(take)
            .or_else(|| self.search.lobby().link.as_ref().map(take))
            .unwrap_or_default()
    }

    /// Sends an action that every link starts with.
    pub fn greet(&mut self, line: &[u8]) {
        let mut lobby = self.search.lobby();
        lobby.greeting.extend_from_slice(line);
        self.link.iter().chain(&lobby.link).for_each(|link| link.outbox.send(line));
    }

    /// Holds back an agent that acts faster than its world reads.
    pub fn wait_for_room(&self) -> Result<()> {
        self.link.as_ref().map_or(Ok(()), |link| link.wait_for_room(&self.search.host))
    }

    pub fn send(&mut self, line: &[u8]) {
        match &self.link {
            Some(link) => link.outbox.send(line),
            None => self.dropped += 1,
        }
    }

    pub fn close(&mut self, call: &mut Call<'_>) -> Result<()> {
        self.stop_seeking();
        if self.dropped > 0 && self.has_met {
            let deed = format!("is still away{}", self.take_dropped());
            call.warn(Fault::new(deed, "").explain(self.address()));
        }
        let link = self.link.take().or_else(|| self.search.lobby().link.take());
        link.map_or(Ok(()), |mut link| link.close(call))
    }

    fn look_in_lobby(&mut self) {
        if self.link.is_some() {
            return;
        }
        let search = self.search.clone();
        let reconnects = search.options.reconnect;
        let Some(mut link) = search.lobby().link.take_if(|link| !reconnects || link.inbox.is_ready()) else {
            return;
        };
        if !reconnects {
            self.link = Some(link);
        } else if let Some(fault) = link.take_loss(&search.host) {
            if search.address.is_command() && !self.has_met {
                // A command that has never worked is more likely mistyped than unlucky.
                self.news = Some(Record::Lost(fault));
            } else {
                let setback = search.set_back(&format!("it {}", fault.deed));
                setback.inspect(|text| search.host.print(Stream::Error, &format!("jazzyk: {text}")));
                drop(link);
                self.seek();
            }
        } else {
            if std::mem::replace(&mut self.has_met, true) {
                let text = format!(
                    "jazzyk: the world at `{}` is back{}",
                    search.address.written,
                    self.take_dropped()
                );
                search.host.print(Stream::Error, &text);
            }
            (self.link, self.news) = (Some(link), Some(Record::Connected));
        }
    }

    fn lose(&mut self, fault: Fault) {
        if !self.search.options.reconnect {
            self.news = Some(Record::Lost(fault));
            return;
        }
        let was_steady = self.link.take().is_some_and(|link| link.age() >= STEADY);
        let mut lobby = self.search.lobby();
        lobby.pause = if was_steady { FIRST_PAUSE } else { longer(lobby.pause) };
        lobby.last_setback.clear();
        drop(lobby);
        self.news = Some(Record::Away(fault));
        self.seek();
    }

    fn take_dropped(&mut self) -> String {
        match std::mem::take(&mut self.dropped) {
            0 => String::new(),
            1 => "; 1 action was dropped".into(),
            count => format!("; {count} actions were dropped"),
        }
    }

    fn seek(&mut self) {
        self.seeker = Some(self.search.runtime.spawn(self.search.clone().seek()));
    }

    /// Once it returns, the address is free for another instance, and no child is being started.
    fn stop_seeking(&mut self) {
        [self.seeker.take(), self.doorkeeper.take()].iter().flatten().for_each(stop);
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.stop_seeking();
    }
}

impl Search {
    fn lobby(&self) -> MutexGuard<'_, Lobby> {
        self.lobby.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn seek(self: Arc<Self>) {
        if let Some(admitted) = &self.admitted {
            return admitted.lock().await.recv().await.map_or((), |streams| self.admit(streams));
        }
        loop {
            let pause = self.lobby().pause;
            tokio::time::sleep(pause).await;
            let setback = match self.call().await {
                Ok(streams) => return self.admit(streams),
                Err(error) => self.set_back(&error.to_string()),
            };
            if let Some(text) = setback {
                note(&self.host, text).await;
            }
        }
    }

    fn call(&self) -> impl Future<Output = io::Result<Streams>> + use<> {
        within(self.options.timeout, transport::open(self.address.place.clone(), self.options.max_line))
    }

    fn admit(&self, streams: Streams) {
        let mut lobby = self.lobby();
        let link = Link::new(streams, &self.address.written, self.options, &self.runtime, &self.host);
        if !lobby.greeting.is_empty() {
            link.outbox.send(&lobby.greeting);
        }
        lobby.link = Some(link);
    }

    /// Lengthens the pause. Gives a note for the user, unless the last attempt failed in the same way.
    fn set_back(&self, cause: &str) -> Option<String> {
        let mut lobby = self.lobby();
        lobby.pause = longer(lobby.pause);
        let is_news = std::mem::replace(&mut lobby.last_setback, cause.into()) != cause;
        is_news.then(|| format!("waiting for the world at `{}`: {cause}", self.address.written))
    }
}

fn longer(pause: Duration) -> Duration {
    (pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE)
}

fn cannot_call(address: &Address, error: &io::Error) -> Error {
    let (verb, fix) = match error.kind() {
        _ if address.is_command() => ("start", ""),
        io::ErrorKind::TimedOut => ("connect to", "check the address, or raise the setting `timeout`"),
        io::ErrorKind::InvalidData => {
            ("connect to", "check the path; a world that speaks plain lines is at HOST:PORT")
        }
        _ => (
            "connect to",
            "check the address; start the world first, or wait for it with the setting `reconnect`",
        ),
    };
    Error::new(format!("cannot {verb} the world at `{}`: {error}", address.written))
        .within(address.origin)
        .with_fix(fix)
}

fn cannot_listen(address: &Address, error: &io::Error) -> Error {
    let fix = match error.kind() {
        io::ErrorKind::AddrInUse => "another program listens there; end it, or take another address",
        io::ErrorKind::AddrNotAvailable => "the host must be this machine; leave it out for loopback",
        _ => "take another address",
    };
    Error::new(format!("cannot listen on `{}`: {error}", address.written))
        .within(address.origin)
        .with_fix(fix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_two_seconds() {
        let pauses = std::iter::successors(Some(Duration::ZERO), |&pause| Some(longer(pause)));
        let pauses: Vec<_> = pauses.take(9).map(|pause| pause.as_millis()).collect();
        assert_eq!(pauses, [0, 50, 100, 200, 400, 800, 1600, 2000, 2000]);
    }
}
