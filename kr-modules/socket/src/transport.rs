//! Opens the two byte streams to a world.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use jazzyk_program::child::{Child, shell};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::unix::pipe;
use tokio::net::{TcpStream, UnixStream};
use tokio::runtime::{Builder, Handle};

use crate::configuration::Place;

/// How often a blocked call looks whether it has been interrupted.
pub const GLANCE: Duration = Duration::from_millis(10);

pub type Input = Box<dyn AsyncRead + Send + Unpin>;
/// Dropping it closes this direction alone.
pub type Output = Box<dyn AsyncWrite + Send + Unpin>;

pub enum Peer {
    /// The socket, which polls as writable once the kernel has sent all that it was given.
    Tcp(OwnedFd),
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

pub async fn open(place: Place) -> io::Result<(Input, Output, Peer)> {
    Ok(match place {
        Place::Tcp { host, port } => {
            let stream = TcpStream::connect((host, port)).await?;
            stream.set_nodelay(true)?;
            // Otherwise megabytes of actions would wait in the kernel, and hide that the world has
            // stopped. A kernel without the option only finds that out later.
            #[cfg(target_os = "linux")]
            let _ = socket2::SockRef::from(&stream).set_tcp_notsent_lowat(1);
            let peer = Peer::Tcp(stream.as_fd().try_clone_to_owned()?);
            let (input, output) = stream.into_split();
            (Box::new(input), Box::new(output), peer)
        }
        Place::Unix(path) => {
            let (input, output) = UnixStream::connect(path).await?.into_split();
            (Box::new(input), Box::new(output), Peer::Unix)
        }
        Place::Exec { command, directory } => {
            let ((its_input, output), (input, its_output)) = (io::pipe()?, io::pipe()?);
            let input = pipe::Receiver::from_owned_fd(input.into())?;
            let output = pipe::Sender::from_owned_fd(output.into())?;
            let mut world = shell(&command);
            world.stdin(its_input).stdout(its_output).current_dir(Path::new(".").join(directory));
            let child = Child::start(world)?;
            (Box::new(input), Box::new(output), Peer::Child(child))
        }
    })
}
