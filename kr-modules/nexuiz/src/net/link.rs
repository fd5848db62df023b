//! The connection: a task that lives on whatever the agent does, and the agent's handle to it.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use jazzyk_sdk::Host;
use tokio::net::{UdpSocket, lookup_host};
use tokio::runtime::{Builder, Handle};
use tokio::sync::Notify;
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::{sleep, timeout};

use super::controls::Order;
use super::session::{End, Session};
use super::shared::Shared;
use crate::configuration::Configuration;
use crate::fault::Fault;
use crate::map::Map;
use crate::text::plain;

/// Starts a packet that belongs to no connection.
const UNCONNECTED: &[u8] = b"\xff\xff\xff\xff";
const LARGEST_PACKET: usize = 65536;
const KEEP_ALIVE: Duration = Duration::from_millis(100);
const KNOCK_EVERY: Duration = Duration::from_millis(600);
/// A server ignores a machine that asks to connect twice within five seconds, until it has kept quiet
/// for as long.
const ASK_AGAIN_AFTER: Duration = Duration::from_millis(5500);
const RECONNECT_AFTER: Duration = Duration::from_secs(1);
/// How long last words may hold up the end of a run.
const PARTING: Duration = Duration::from_secs(1);

pub struct Link {
    common: Arc<Common>,
    /// Closes when the task has ended.
    ended: mpsc::Receiver<()>,
}

struct Common {
    configuration: Arc<Configuration>,
    shared: Mutex<Shared>,
    host: Host,
    has_orders: Notify,
    is_leaving: AtomicBool,
    leave: Notify,
}

/// Why a stay is over.
enum Loss {
    /// Another try may succeed.
    Server(Fault),
    /// Another try may succeed, but only after a silence.
    Ignored(Fault),
    Final(Fault),
}

impl Link {
    pub fn open(configuration: &Configuration, host: &Host) -> io::Result<Link> {
        let common = Arc::new(Common {
            configuration: Arc::new(configuration.clone()),
            shared: Mutex::default(),
            host: host.clone(),
            has_orders: Notify::new(),
            is_leaving: AtomicBool::new(false),
            leave: Notify::new(),
        });
        let (running, ended) = mpsc::channel();
        let (runtime, ours) = (runtime()?, common.clone());
        runtime.spawn(async move {
            let _running = running;
            // In a task of its own, so that not even a panic leaves the agent waiting.
            let loss = tokio::spawn(ours.clone().run()).await;
            ours.lock().loss =
                loss.unwrap_or_else(|panic| Some(Fault::new(format!("the connection failed: {panic}"), "")));
            ours.host.wake();
        });
        Ok(Link { common, ended })
    }

    pub fn lock(&self) -> MutexGuard<'_, Shared> {
        self.common.lock()
    }

    pub fn send(&self, orders: impl Iterator<Item = Order>) {
        let mut shared = self.lock();
        let before = shared.controls.clone();
        orders.for_each(|order| shared.controls.obey(order));
        let has_changed = shared.controls != before;
        drop(shared);
        // Waking the task is the dearest part of a step, and most steps hold the same keys.
        if has_changed {
            self.common.has_orders.notify_one();
        }
    }
}

/// Frees the player's place on the server.
impl Drop for Link {
    fn drop(&mut self) {
        self.common.is_leaving.store(true, Ordering::Relaxed);
        self.common.leave.notify_one();
        let _ = self.ended.recv_timeout(2 * PARTING);
    }
}

/// One for the library, on a thread of its own.
fn runtime() -> io::Result<Handle> {
    static RUNTIME: Mutex<Option<Handle>> = Mutex::new(None);
    let mut shared = RUNTIME.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(handle) = &*shared {
        return Ok(handle.clone());
    }
    let runtime = Builder::new_current_thread().enable_io().enable_time().build()?;
    let handle = runtime.handle().clone();
    std::thread::Builder::new()
        .name("jazzyk-nexuiz".into())
        .spawn(move || runtime.block_on(std::future::pending::<()>()))?;
    Ok(shared.insert(handle).clone())
}

impl Common {
    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives why the connection is over, unless the agent has ended it.
    async fn run(self: Arc<Self>) -> Option<Fault> {
        let mut has_warned = false;
        loop {
            let joined = tokio::select! {
                joined = self.join() => joined,
                () = self.leave.notified() => return None,
            };
            has_warned &= joined.is_err();
            let loss = match joined {
                Ok(socket) => self.stay(&socket).await.err()?,
                Err(loss) => loss,
            };
            let (cause, fix, pause) = match loss {
                Loss::Server(fault) if self.configuration.reconnect => {
                    (fault.cause, String::new(), RECONNECT_AFTER)
                }
                Loss::Ignored(fault) if self.configuration.reconnect => {
                    (fault.cause, fault.fix, ASK_AGAIN_AFTER)
                }
                Loss::Server(fault) | Loss::Ignored(fault) | Loss::Final(fault) => return Some(fault),
            };
            self.lock().leave_map();
            if !std::mem::replace(&mut has_warned, true) {
                self.lock().warnings.push(Fault { cause: format!("{cause}; trying again"), fix });
            }
            self.host.wake();
            if self.is_leaving.load(Ordering::Relaxed) || timeout(pause, self.leave.notified()).await.is_ok()
            {
                return None;
            }
        }
    }

    fn lost(&self, deed: &str, fix: &str) -> Loss {
        Loss::Server(Fault::new(format!("the server at `{}` {deed}", self.configuration.address), fix))
    }

    async fn join(&self) -> Result<UdpSocket, Loss> {
        let Configuration { address, timeout: limit, .. } = &*self.configuration;
        let mut has_answered = false;
        let why = match timeout(*limit, self.shake_hands(&mut has_answered)).await {
            Ok(Ok(Ok(socket))) => return Ok(socket),
            Ok(Ok(Err(reason))) => {
                let fix =
                    if reason.contains("full") { "wait for a place, or raise its `maxplayers`" } else { "" };
                return Err(self.lost(&format!("refuses the player: {reason}"), fix));
            }
            Err(_) if has_answered => {
                let fix =
                    "for several players from one machine, give it `+net_connectfloodblockingtimeout 0`";
                let cause = format!("the server at `{address}` ignores the request to join");
                return Err(Loss::Ignored(Fault::new(cause, fix)));
            }
            Err(_) => format!("nothing came in {} s", limit.as_secs_f64()),
            Ok(Err(error)) => error.to_string(),
        };
        let cause = format!("no Nexuiz server answers at `{address}`: {why}");
        Err(Loss::Server(Fault::new(cause, "start the server first, and check `address`")))
    }

    /// Gives a socket that the server has accepted, or its reason to refuse.
    async fn shake_hands(&self, has_answered: &mut bool) -> io::Result<Result<UdpSocket, String>> {
        let socket = open_socket(&self.configuration.address).await?;
        let mut packet = vec![0; LARGEST_PACKET];
        loop {
            socket.send(&[UNCONNECTED, b"getchallenge"].concat()).await?;
            let (mut until, mut has_asked) = (Instant::now() + KNOCK_EVERY, false);
            while let Ok(size) = tokio::time::timeout_at(until.into(), socket.recv(&mut packet)).await {
                let reply = packet[..size?].strip_prefix(UNCONNECTED).unwrap_or_default();
                if reply == b"accept" {
                    return Ok(Ok(socket));
                } else if let Some(reason) = reply.strip_prefix(b"reject ") {
                    return Ok(Err(plain(reason)));
                } else if let Some(rest) = reply.strip_prefix(b"challenge ").filter(|_| !has_asked) {
                    let challenge = rest.split(|&byte| byte == 0).next().unwrap_or_default();
                    let request = br"connect\protocol\darkplaces 3\protocols\DP7\challenge\";
                    socket.send(&[UNCONNECTED, request, challenge].concat()).await?;
                    (until, has_asked, *has_answered) = (Instant::now() + ASK_AGAIN_AFTER, true, true);
                }
            }
        }
    }

    /// Plays until the agent leaves.
    async fn stay(&self, socket: &UdpSocket) -> Result<(), Loss> {
        let mut session = Session::new(self.configuration.clone(), Instant::now());
        let outcome = self.play(socket, &mut session).await;
        session.say_goodbye();
        flush(socket, &mut session).await;
        outcome
    }

    async fn play(&self, socket: &UdpSocket, session: &mut Session) -> Result<(), Loss> {
        const REJOIN: &str = "to join again by itself, set `reconnect = true`";
        let mut packet = vec![0; LARGEST_PACKET];
        let mut loading: Option<JoinHandle<Result<Map, Fault>>> = None;
        let mut leave_by = None;
        loop {
            tokio::select! {
                biased;
                () = self.leave.notified(), if leave_by.is_none() => leave_by = Some(Instant::now() + PARTING),
                () = self.has_orders.notified() => {}
                map = async { loading.as_mut().expect("it is loading").await }, if loading.is_some() => {
                    loading = None;
                    let map = map.unwrap_or_else(|panic| Err(Fault::new(format!("cannot load the map: {panic}"), "")));
                    session.enter(Arc::new(map.map_err(Loss::Final)?), Instant::now());
                }
                size = socket.recv(&mut packet) => match size {
                    Ok(size) => self.receive(&packet[..size], session).map_err(|end| match end {
                        End::Dropped => self.lost("has dropped the player: it was kicked, or the server has stopped", REJOIN),
                        End::OtherProtocol(number) => Loss::Final(Fault::new(
                            format!("the server at `{}` speaks protocol {number}, not DP7", self.configuration.address),
                            "start it with `-nexuiz`, and leave `sv_protocolname` alone",
                        )),
                    })?,
                    Err(error) if error.kind() == ErrorKind::ConnectionRefused => return Err(self.lost("has gone", REJOIN)),
                    // The network may come back before the timeout.
                    Err(_) => sleep(KEEP_ALIVE).await,
                },
                () = sleep(KEEP_ALIVE) => {}
            }
            if let Some(name) = session.wanted_map.take() {
                let game = self.configuration.data.clone();
                loading = Some(spawn_blocking(move || Map::load(&game, &name)));
            }
            let now = Instant::now();
            if loading.is_none() && now > session.heard_at + self.configuration.timeout {
                let deed = format!("has been silent for {} s", self.configuration.timeout.as_secs_f64());
                return Err(self.lost(&deed, "check that it runs, or raise `timeout`"));
            }
            if leave_by.is_some_and(|time| now > time || !session.has_more_to_say(&self.lock())) {
                return Ok(());
            }
            session.speak(&mut self.lock(), now);
            if flush(socket, session).await == Some(ErrorKind::ConnectionRefused) {
                return Err(self.lost("has gone", REJOIN));
            }
        }
    }

    fn receive(&self, packet: &[u8], session: &mut Session) -> Result<(), End> {
        let now = Instant::now();
        let report = session.receive(packet, now)?;
        let mut shared = self.lock();
        session.publish(report, &mut shared, now);
        let is_news = shared.has_begun && shared.is_fresh || !shared.warnings.is_empty();
        drop(shared);
        if is_news {
            self.host.wake();
        }
        Ok(())
    }
}

async fn open_socket(address: &str) -> io::Result<UdpSocket> {
    // A server always listens on IPv4, and perhaps on IPv6.
    let server = lookup_host(address).await?.min_by_key(SocketAddr::is_ipv6).ok_or(ErrorKind::NotFound)?;
    let local: SocketAddr = match server {
        _ if server.ip().is_loopback() => (server.ip(), 0).into(),
        SocketAddr::V4(_) => (Ipv4Addr::UNSPECIFIED, 0).into(),
        SocketAddr::V6(_) => (Ipv6Addr::UNSPECIFIED, 0).into(),
    };
    let socket = UdpSocket::bind(local).await?;
    socket.connect(server).await?;
    Ok(socket)
}

/// Gives the last failure, if any. A packet that is not sent counts as lost on the way.
async fn flush(socket: &UdpSocket, session: &mut Session) -> Option<ErrorKind> {
    let mut failure = None;
    for packet in std::mem::take(&mut session.channel.outgoing) {
        failure = socket.send(&packet).await.err().map(|error| error.kind()).or(failure);
    }
    failure
}
