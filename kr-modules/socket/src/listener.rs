//! The sockets that an agent listens on.

use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::task::Poll;

use tokio::net::{TcpListener, TcpStream, UnixListener, UnixStream, lookup_host};

use crate::address::{Endpoint, Place};

pub struct Listener {
    /// With the host and port that it got.
    pub address: String,
    /// The path and query of a WebSocket.
    pub resource: Option<String>,
    sockets: Sockets,
}

enum Sockets {
    /// One for each address of the host, since callers differ in which they take `localhost` for.
    Tcp(Vec<TcpListener>),
    Unix {
        socket: UnixListener,
        path: PathBuf,
        inode: u64,
    },
}

pub enum Caller {
    Tcp(TcpStream),
    Unix(UnixStream),
}

impl Listener {
    pub async fn bind(place: Place) -> io::Result<Listener> {
        let (endpoint, resource) = match place {
            Place::Tcp(endpoint) => (endpoint, None),
            Place::WebSocket(endpoint, resource) => (endpoint, Some(resource)),
            Place::Unix(path) => {
                let (socket, address) = (bind_unix(&path).await?, format!("unix:{}", path.display()));
                let sockets = Sockets::Unix { socket, inode: path.metadata()?.ino(), path };
                return Ok(Listener { address, resource: None, sockets });
            }
            Place::Exec { .. } => unreachable!("the settings refuse it"),
        };
        let sockets = bind_tcp(endpoint).await?;
        let first = sockets[0].local_addr()?;
        let address =
            resource.as_ref().map_or(first.to_string(), |resource| format!("ws://{first}{resource}"));
        Ok(Listener { address, resource, sockets: Sockets::Tcp(sockets) })
    }

    pub async fn accept(&self) -> io::Result<Caller> {
        match &self.sockets {
            Sockets::Unix { socket, .. } => Ok(Caller::Unix(socket.accept().await?.0)),
            Sockets::Tcp(sockets) => {
                let accepted = poll_fn(|context| {
                    let mut polls = sockets.iter().map(|socket| socket.poll_accept(context));
                    polls.find(Poll::is_ready).unwrap_or(Poll::Pending)
                });
                Ok(Caller::Tcp(accepted.await?.0))
            }
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Sockets::Unix { path, inode, .. } = &self.sockets
            && path.metadata().is_ok_and(|file| file.ino() == *inode)
        {
            let _ = std::fs::remove_file(path);
        }
    }
}

/// Gives at least one socket.
async fn bind_tcp(Endpoint { host, port }: Endpoint) -> io::Result<Vec<TcpListener>> {
    let mut addresses: Vec<SocketAddr> = match host.as_str() {
        "" | "localhost" => vec![(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()],
        host => lookup_host((host, port)).await?.collect(),
    };
    addresses.sort();
    addresses.dedup();
    let (mut sockets, mut failure) = (Vec::<TcpListener>::new(), ErrorKind::AddrNotAvailable.into());
    for mut address in addresses {
        if let Some(first) = sockets.first() {
            address.set_port(first.local_addr()?.port());
        }
        match TcpListener::bind(address).await {
            Ok(socket) => sockets.push(socket),
            // Some callers would reach the other program.
            Err(error) if error.kind() == ErrorKind::AddrInUse && port != 0 => return Err(error),
            // A machine may lack IPv6.
            Err(error) => failure = error,
        }
    }
    if sockets.is_empty() { Err(failure) } else { Ok(sockets) }
}

/// Takes the place of a socket that a killed agent has left, and of nothing else.
async fn bind_unix(path: &Path) -> io::Result<UnixListener> {
    if let Ok(file) = path.symlink_metadata() {
        if !file.file_type().is_socket() {
            return Err(io::Error::new(ErrorKind::AlreadyExists, "a file that is no socket has that name"));
        }
        if UnixStream::connect(path).await.is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused) {
            std::fs::remove_file(path)?;
        }
    }
    UnixListener::bind(path)
}
