//! Lines as WebSocket messages.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use serde_json::value::RawValue;
use tokio::io::AsyncWrite;
use tokio::net::TcpStream;
use tokio::runtime::Handle;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::error::{CapacityError, ProtocolError};
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};

use crate::inbox::{Arrival, Inbox};
use crate::message::excerpt;
use crate::reader::{BYTE_ORDER_MARK, Lines, too_long};
use crate::record::Fault;
use crate::transport::{Input, Output, PARTING, is_writable};

pub type WebSocket = WebSocketStream<TcpStream>;

pub struct Messages {
    stream: SplitStream<WebSocket>,
    socket: OwnedFd,
}

/// A byte-order mark and a line end do not count in `max_line`.
const UNCOUNTED: usize = 5;
/// The library clears this much before each read.
const READ_BUFFER: usize = 16 << 10;
/// The library keeps each answer to a ping until the system takes it. This many are about 1 MiB.
const MOST_UNSENT_PONGS: usize = 8192;

pub fn limits(max_line: usize) -> Option<WebSocketConfig> {
    let most = Some(max_line.saturating_add(UNCOUNTED));
    Some(WebSocketConfig::default().max_message_size(most).max_frame_size(most).read_buffer_size(READ_BUFFER))
}

pub async fn call(stream: TcpStream, url: String, max_line: usize) -> io::Result<WebSocket> {
    match tokio_tungstenite::client_async_with_config(url, stream, limits(max_line)).await {
        Ok((socket, _)) => Ok(socket),
        Err(Error::Io(error)) => Err(error),
        Err(Error::Http(response)) => Err(no_websocket(format!("it answered HTTP {}", response.status()))),
        Err(error) => Err(no_websocket(format!("it does not answer as a WebSocket does ({error})"))),
    }
}

fn no_websocket(cause: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause)
}

pub fn split(socket: WebSocket) -> io::Result<(Input, Output)> {
    let descriptor = socket.get_ref().as_fd().try_clone_to_owned()?;
    let (sink, stream) = socket.split();
    let sender = Sender { sink: Some(sink), runtime: Handle::current(), line: Vec::new(), under_way: 0 };
    Ok((Input::Messages(Messages { stream, socket: descriptor }), Box::new(sender)))
}

/// Returns when the connection has closed. Reading also answers pings, and the world's close.
pub async fn read(Messages { stream: mut messages, socket }: Messages, inbox: &Inbox, mut lines: Lines) {
    let mut unsent_pongs = 0;
    let closed = loop {
        inbox.room().await;
        match messages.next().await {
            Some(Ok(message @ (Message::Text(_) | Message::Binary(_)))) => {
                inbox.put(lines.feed(&as_lines(message.into_data().into())));
            }
            Some(Ok(Message::Close(Some(CloseFrame { code, reason }))))
                if code != CloseCode::Normal || !reason.is_empty() =>
            {
                break format!(
                    "closed the connection ({})",
                    excerpt(format!("code {code} {reason}").as_bytes())
                );
            }
            None
            | Some(
                Ok(Message::Close(_)) | Err(Error::Protocol(ProtocolError::ResetWithoutClosingHandshake)),
            ) => {
                break "closed the connection".into();
            }
            Some(Ok(Message::Ping(_))) => {
                unsent_pongs = if is_writable(&socket) { 0 } else { unsent_pongs + 1 };
                if unsent_pongs > MOST_UNSENT_PONGS {
                    let deed = "sends pings, and does not read the answers";
                    return inbox.put([Arrival::Lost(Fault::new(deed, "make it read, or ping less"))]);
                }
            }
            Some(Ok(_)) => {}
            Some(Err(Error::Io(error))) => break format!("closed the connection ({error})"),
            Some(Err(Error::Capacity(CapacityError::MessageTooLong { max_size, .. }))) => {
                return inbox.put([Arrival::Lost(too_long(max_size - UNCOUNTED))]);
            }
            Some(Err(error)) => {
                return inbox.put([Arrival::Lost(Fault::new(format!("broke the WebSocket ({error})"), ""))]);
            }
        }
        // Other bodies share this thread.
        tokio::task::yield_now().await;
    };
    inbox.put(lines.finish(&closed));
    while messages.next().await.is_some() {}
}

/// A message is one object, however it is laid out, or else several lines.
fn as_lines(mut message: Vec<u8>) -> Vec<u8> {
    let size = message.trim_ascii_end().len();
    message.truncate(size);
    let json = message.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&message);
    if json.contains(&b'\n') && serde_json::from_slice::<&RawValue>(json).is_ok() {
        message.iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b' ');
    }
    message.push(b'\n');
    message
}

/// Sends each line as a text message. A line counts as written once the system has it, so a write that is
/// pending must be repeated with the same bytes.
struct Sender {
    /// Until it is dropped.
    sink: Option<SplitSink<WebSocket, Message>>,
    runtime: Handle,
    line: Vec<u8>,
    under_way: usize,
}

impl AsyncWrite for Sender {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let Sender { sink: Some(sink), line, under_way, .. } = self.get_mut() else {
            return Poll::Ready(Err(io::ErrorKind::NotConnected.into()));
        };
        if *under_way == 0 {
            let Some(end) = bytes.iter().position(|&byte| byte == b'\n') else {
                line.extend_from_slice(bytes);
                return Poll::Ready(Ok(bytes.len()));
            };
            ready!(sink.poll_ready_unpin(context)).map_err(io::Error::other)?;
            line.extend_from_slice(&bytes[..end]);
            let text = String::from_utf8(std::mem::take(line)).map_err(io::Error::other)?;
            sink.start_send_unpin(Message::text(text)).map_err(io::Error::other)?;
            *under_way = end + 1;
        }
        ready!(sink.poll_flush_unpin(context)).map_err(io::Error::other)?;
        Poll::Ready(Ok(std::mem::take(under_way)))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        let Some(mut sink) = self.sink.take() else { return };
        let close = Message::Close(Some(CloseFrame { code: CloseCode::Normal, reason: "".into() }));
        self.runtime.spawn(async move { tokio::time::timeout(PARTING, sink.send(close)).await });
    }
}

pub async fn turn_away(mut socket: WebSocket, reason: &'static str) {
    let close = CloseFrame { code: CloseCode::Again, reason: reason.into() };
    let part = async {
        let _ = socket.close(Some(close)).await;
        while socket.next().await.is_some() {}
    };
    let _ = tokio::time::timeout(PARTING, part).await;
}
