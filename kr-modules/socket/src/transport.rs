//! Opens the two streams to a world, on the thread that serves them.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use jazzyk_program::child::{Child, shell};
use jazzyk_sdk::{Error, Host, Result, Stream};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::unix::pipe;
use tokio::net::{TcpStream, UnixStream};
use tokio::runtime::{Builder, Handle};
use tokio::sync::OwnedSemaphorePermit;
use tokio::task::JoinHandle;

use crate::address::{Endpoint, Place};
use crate::websocket::{self, Messages};

/// How often a blocked call looks whether it has been interrupted.
pub const GLANCE: Duration = Duration::from_millis(10);
/// How long a socket stays open for a world that has not closed its side. Closing it under a world
/// that still writes resets the connection, which can cost the world the last actions.
pub const PARTING: Duration = Duration::from_millis(500);
/// How long a world may take over its first line before the user is told.
pub const SILENCE: Duration = Duration::from_secs(5);
/// A machine that loses power closes nothing. The system finds that out by probing a quiet connection.
const KEEPALIVE: TcpKeepalive = TcpKeepalive::new()
    .with_time(Duration::from_secs(10))
    .with_interval(Duration::from_secs(2))
    .with_retries(10);

pub struct Streams {
    pub input: Input,
    pub output: Output,
    pub peer: Peer,
    /// Keeps other callers out while the input is read.
    pub seat: Option<OwnedSemaphorePermit>,
}

pub enum Input {
    Bytes(Box<dyn AsyncRead + Send + Unpin>),
    Messages(Messages),
}

/// Dropping it closes this direction alone.
pub type Output = Box<dyn AsyncWrite + Send + Unpin>;

pub enum Peer {
    /// The socket, which polls as writable once the kernel has sent all that it was given.
    Tcp(OwnedFd),
    WebSocket(OwnedFd),
    Unix,
    Child(Child),
}

/// One thread for all the bodies of this library, started by the first.
pub fn runtime() -> io::Result<Handle> {
    static RUNTIME: Mutex<Option<Handle>> = Mutex::new(None);
    let mut shared = RUNTIME.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(handle) = &*shared {
        return Ok(handle.clone());
    }
    let runtime = Builder::new_current_thread().enable_io().enable_time().build()?;
    let handle = runtime.handle().clone();
    std::thread::Builder::new()
        .name("jazzyk-socket".into())
        .spawn(move || runtime.block_on(std::future::pending::<()>()))?;
    Ok(shared.insert(handle).clone())
}

pub async fn open(place: Place, max_line: usize) -> io::Result<Streams> {
    Ok(match place {
        Place::Tcp(endpoint) => over_tcp(connect(&endpoint).await?)?,
        Place::WebSocket(endpoint, resource) => {
            let stream = connect(&endpoint).await?;
            let peer = Peer::WebSocket(tune(&stream)?);
            let url = format!("ws://{}{resource}", endpoint.authority());
            let (input, output) = websocket::split(websocket::call(stream, url, max_line).await?)?;
            Streams { input, output, peer, seat: None }
        }
        Place::Unix(path) => over_unix(UnixStream::connect(path).await?),
        Place::Exec { command, directory } => {
            let ((its_input, output), (input, its_output)) = (io::pipe()?, io::pipe()?);
            let input = pipe::Receiver::from_owned_fd(input.into())?;
            let output = pipe::Sender::from_owned_fd(output.into())?;
            let mut world = shell(&command);
            world.stdin(its_input).stdout(its_output).current_dir(Path::new(".").join(directory));
            streams((input, output), Peer::Child(Child::start(world)?))
        }
    })
}

async fn connect(endpoint: &Endpoint) -> io::Result<TcpStream> {
    let stream = TcpStream::connect((endpoint.host.as_str(), endpoint.port)).await?;
    // Where nothing listens, the system may give a caller the very port that it calls.
    if stream.local_addr()? == stream.peer_addr()? {
        SockRef::from(&stream).set_linger(Some(Duration::ZERO))?;
        return Err(rustix::io::Errno::CONNREFUSED.into());
    }
    Ok(stream)
}

/// Gives a second descriptor of the socket.
pub fn tune(stream: &TcpStream) -> io::Result<OwnedFd> {
    stream.set_nodelay(true)?;
    let _ = SockRef::from(stream).set_tcp_keepalive(&KEEPALIVE);
    // Otherwise megabytes of actions would wait in the kernel, and hide that the world has
    // stopped. A kernel without the option only finds that out later.
    #[cfg(target_os = "linux")]
    let _ = SockRef::from(stream).set_tcp_notsent_lowat(1);
    stream.as_fd().try_clone_to_owned()
}

/// For a socket from [`tune`]: whether the system has sent all that it was given.
pub fn is_writable(socket: &OwnedFd) -> bool {
    poll(&mut [PollFd::new(socket, PollFlags::OUT)], Some(&Timespec::default())) != Ok(0)
}

pub fn over_tcp(stream: TcpStream) -> io::Result<Streams> {
    let peer = Peer::Tcp(tune(&stream)?);
    Ok(streams(stream.into_split(), peer))
}

pub fn over_unix(stream: UnixStream) -> Streams {
    streams(stream.into_split(), Peer::Unix)
}

fn streams(
    (input, output): (impl AsyncRead + Send + Unpin + 'static, impl AsyncWrite + Send + Unpin + 'static),
    peer: Peer,
) -> Streams {
    Streams { input: Input::Bytes(Box::new(input)), output: Box::new(output), peer, seat: None }
}

pub async fn within<T>(most: Duration, work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    tokio::time::timeout(most, work).await.unwrap_or_else(|_| {
        Err(io::Error::new(io::ErrorKind::TimedOut, format!("no answer in {} s", most.as_secs_f64())))
    })
}

/// From a task. A full standard error must not hold up the thread.
pub async fn note(host: &Host, text: String) {
    let host = host.clone();
    let _ = tokio::task::spawn_blocking(move || host.print(Stream::Error, &format!("jazzyk: {text}"))).await;
}

/// From the agent's thread. Fails if the call is interrupted.
pub fn wait_for<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
    runtime: &Handle,
    host: &Host,
) -> Result<T> {
    let (sender, outcome) = mpsc::channel();
    let task = runtime.spawn(async move { drop(sender.send(work.await)) });
    while !host.interrupted() {
        match outcome.recv_timeout(GLANCE) {
            Ok(outcome) => return Ok(outcome),
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                return Err(Error::new("the socket's task has failed"));
            }
            Err(mpsc::RecvTimeoutError::Timeout) => {}
        }
    }
    task.abort();
    Err(Error::interrupted())
}

/// From the agent's thread. Waits until the task has let go of what it holds.
pub fn stop(task: &JoinHandle<()>) {
    task.abort();
    wait_until(PARTING, || task.is_finished());
}

/// Looks often at first, since most waits are short.
pub fn wait_until(most: Duration, mut is_done: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_done() && began.elapsed() < most {
        std::thread::sleep((began.elapsed() / 4).clamp(Duration::from_micros(100), GLANCE));
    }
}
