//! Listens for a world. A caller counts as one only when it has shown that it is, so that neither a web
//! page nor a check of the port can drive the agent, end its run or keep the real world out.

use std::collections::{HashSet, VecDeque};
use std::io::{self, Cursor};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jazzyk_sdk::Host;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::handshake::server::{ErrorResponse, Request, Response};
use tokio_tungstenite::tungstenite::http::{StatusCode, header};

use crate::listener::{Caller, Listener};
use crate::message::excerpt;
use crate::origins::{Origins, normal_form};
use crate::reader::BYTE_ORDER_MARK;
use crate::transport::{self, Input, Peer, SILENCE, Streams, note};
use crate::websocket;

/// Past this many callers that have not shown what they are, the oldest is dropped.
const MOST_STRANGERS: usize = 64;
const MOST_NOTES: usize = 16;
/// A world that starts again may call before the end of its old connection has been read.
const HANDOVER: Duration = Duration::from_secs(1);
/// After a failure to accept, such as a lack of descriptors.
const RESPITE: Duration = Duration::from_millis(100);
const OCCUPIED: &str = "another world is connected";

pub struct Door {
    address: String,
    /// The path and query that a WebSocket must ask for. `None` where callers speak plain lines.
    resource: Option<String>,
    origins: Origins,
    max_line: usize,
    host: Host,
    seat: Arc<Semaphore>,
    admitted: mpsc::UnboundedSender<Streams>,
    noted: Mutex<HashSet<String>>,
}

/// Only the one that holds the seat is in it.
pub type Admitted = mpsc::UnboundedReceiver<Streams>;

impl Door {
    pub fn new(listener: &Listener, origins: Origins, max_line: usize, host: Host) -> (Door, Admitted) {
        let (admitted, receiver) = mpsc::unbounded_channel();
        let (address, resource) = (listener.address.clone(), listener.resource.clone());
        let (seat, noted) = (Arc::new(Semaphore::new(1)), Mutex::default());
        (Door { address, resource, origins, max_line, host, seat, admitted, noted }, receiver)
    }

    pub async fn keep(self, listener: Listener) {
        let door = Arc::new(self);
        let (mut tasks, mut strangers) = (JoinSet::new(), VecDeque::<AbortHandle>::new());
        loop {
            let Ok(caller) = listener.accept().await else {
                sleep(RESPITE).await;
                continue;
            };
            while tasks.try_join_next().is_some() {}
            strangers.retain(|stranger| !stranger.is_finished());
            if strangers.len() == MOST_STRANGERS {
                strangers.pop_front().inspect(AbortHandle::abort);
            }
            strangers.push_back(tasks.spawn(door.clone().answer(caller)));
            tokio::task::yield_now().await;
        }
    }

    async fn answer(self: Arc<Self>, caller: Caller) -> io::Result<()> {
        let streams = match caller {
            Caller::Tcp(stream) if self.resource.is_some() => self.shake_hands(stream).await?,
            Caller::Tcp(stream) => self.hear_out(transport::over_tcp(stream)?).await?,
            Caller::Unix(stream) => self.hear_out(transport::over_unix(stream)).await?,
        };
        let _ = streams.map(|streams| self.admitted.send(streams));
        Ok(())
    }

    /// A page can post lines of JSON to any port, but it cannot make a request start with `{`.
    async fn hear_out(&self, mut streams: Streams) -> io::Result<Option<Streams>> {
        let Input::Bytes(mut input) = streams.input else { unreachable!("a WebSocket shakes hands") };
        let (mut start, mut chunk) = (Vec::new(), [0; 256]);
        while BYTE_ORDER_MARK.starts_with(&start) {
            let Ok(count) = timeout(SILENCE, input.read(&mut chunk)).await else {
                self.note_once("is silent; a world that connects speaks first, and must flush its output")
                    .await;
                continue;
            };
            match count? {
                0 => return Ok(None),
                count => start.extend_from_slice(&chunk[..count]),
            }
            start = start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&start).trim_ascii_start().to_vec();
        }
        if !start.starts_with(b"{") {
            let line = excerpt(start.split(|&byte| byte == b'\n').next().unwrap_or_default());
            let hint =
                if line.starts_with("GET ") { "; for a WebSocket, start the address with ws://" } else { "" };
            self.refuse(&format!("its first line is not a JSON object: {line}{hint}")).await;
            return Ok(None);
        }
        streams.input = Input::Bytes(Box::new(Cursor::new(start).chain(input)));
        streams.seat = self.take_seat().await;
        Ok(streams.seat.is_some().then_some(streams))
    }

    async fn shake_hands(&self, stream: TcpStream) -> io::Result<Option<Streams>> {
        let (called, descriptor) = (stream.local_addr()?, transport::tune(&stream)?);
        if stream.peek(&mut [0]).await? == 0 {
            return Ok(None);
        }
        let mut objection = None;
        let judge = |request: &Request, response: Response| {
            let Err((status, why)) = self.judge(request, called) else { return Ok(response) };
            objection = Some(why);
            let mut refusal = ErrorResponse::new(None);
            *refusal.status_mut() = status;
            Err(refusal)
        };
        let limits = websocket::limits(self.max_line);
        let socket = match tokio_tungstenite::accept_hdr_async_with_config(stream, judge, limits).await {
            Ok(socket) => socket,
            Err(error) => {
                self.refuse(&objection.unwrap_or_else(|| format!("it is not a WebSocket ({error})"))).await;
                return Ok(None);
            }
        };
        let Some(seat) = self.take_seat().await else {
            websocket::turn_away(socket, OCCUPIED).await;
            return Ok(None);
        };
        let (input, output) = websocket::split(socket)?;
        Ok(Some(Streams { input, output, peer: Peer::WebSocket(descriptor), seat: Some(seat) }))
    }

    fn judge(&self, request: &Request, called: std::net::SocketAddr) -> Result<(), (StatusCode, String)> {
        let mut origins =
            request.headers().get_all(header::ORIGIN).iter().map(|value| excerpt(value.as_bytes()));
        if let Some(origin) = origins.find(|origin| !self.origins.admit(origin, called)) {
            let fix = match normal_form(&origin) {
                Some(_) => "if it is your world, add that to the setting `origins`",
                None => "if it is your world, serve it over HTTP and name it in the setting `origins`",
            };
            return Err((StatusCode::FORBIDDEN, format!("it is a web page from `{origin}`; {fix}")));
        }
        let asked = request.uri().path_and_query().map_or("/", |resource| resource.as_str());
        if self.resource.as_ref().is_some_and(|resource| resource != "/" && resource != asked) {
            return Err((StatusCode::NOT_FOUND, format!("it asked for `{}`", excerpt(asked.as_bytes()))));
        }
        Ok(())
    }

    async fn take_seat(&self) -> Option<OwnedSemaphorePermit> {
        let seat = timeout(HANDOVER, self.seat.clone().acquire_owned()).await.ok().and_then(Result::ok);
        if seat.is_none() {
            self.refuse(OCCUPIED).await;
        }
        seat
    }

    async fn refuse(&self, why: &str) {
        self.note_once(&format!("was turned away: {why}")).await;
    }

    /// Strangers must not fill the log.
    async fn note_once(&self, what: &str) {
        let is_news = {
            let mut noted = self.noted.lock().unwrap_or_else(PoisonError::into_inner);
            noted.len() < MOST_NOTES && noted.insert(what.into())
        };
        if is_news {
            note(&self.host, format!("a caller at `{}` {what}", self.address)).await;
        }
    }
}
