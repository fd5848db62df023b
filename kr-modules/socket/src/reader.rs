//! The task that turns the world's bytes into arrivals.

use std::sync::Arc;

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::inbox::{Arrival, Inbox};
use crate::message::{self, excerpt};
use crate::record::Fault;
use crate::transport::Input;
use crate::websocket;

const CHUNK: usize = 64 << 10;
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const SAY_END: &str =
    r#"a world that means to stop sends {"end": "why"} first; to outlive one that crashes, set `reconnect`"#;

/// Returns when the world has closed its side.
pub async fn read(input: Input, inbox: Arc<Inbox>, lines: Lines) {
    match input {
        Input::Bytes(bytes) => read_bytes(bytes, &inbox, lines).await,
        Input::Messages(messages) => websocket::read(messages, &inbox, lines).await,
    }
}

async fn read_bytes(mut input: impl AsyncRead + Unpin, inbox: &Inbox, mut lines: Lines) {
    let mut chunk = vec![0; CHUNK];
    loop {
        inbox.room().await;
        match input.read(&mut chunk).await {
            Ok(0) => return inbox.put(lines.finish("closed the connection")),
            Ok(count) => inbox.put(lines.feed(&chunk[..count])),
            Err(error) => return inbox.put(lines.finish(&format!("closed the connection ({error})"))),
        }
        // Other bodies share this thread.
        tokio::task::yield_now().await;
    }
}

pub fn too_long(max_line: usize) -> Fault {
    let deed = format!("sent a line that is too long, more than {max_line} bytes");
    Fault::new(deed, "raise the setting `max_line`, or end each line with \\n")
}

pub struct Lines {
    max_line: usize,
    max_nesting: usize,
    partial: Vec<u8>,
    /// In the rest of a line that was too long.
    skipping: bool,
}

impl Lines {
    pub fn new(max_line: usize, max_nesting: usize) -> Lines {
        Lines { max_line, max_nesting, partial: Vec::new(), skipping: false }
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Arrival> {
        let mut arrivals = Vec::new();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let ends = piece.ends_with(b"\n");
            if self.skipping {
                self.skipping = !ends;
                continue;
            }
            self.partial.extend_from_slice(piece);
            // A read may stop inside the mark, which does not count.
            if self.line().len() > self.max_line && !BYTE_ORDER_MARK.starts_with(&self.partial) {
                arrivals.push(self.bad_line(too_long(self.max_line)));
                self.skipping = !ends;
            } else if ends {
                arrivals.extend(self.parse());
            } else {
                continue;
            }
            self.partial.clear();
        }
        arrivals
    }

    pub fn finish(&self, closed: &str) -> Vec<Arrival> {
        let lost = |deed| Arrival::Lost(Fault::new(deed, SAY_END));
        match self.parse() {
            Some(Arrival::BadLine { fault, .. })
                if self.line().starts_with(b"{") && fault.deed.contains("not JSON") =>
            {
                vec![lost(format!(
                    "{closed} in the middle of a line, which is not JSON: {}",
                    excerpt(self.line())
                ))]
            }
            last => last.into_iter().chain([lost(format!("{closed} with no `end`"))]).collect(),
        }
    }

    fn line(&self) -> &[u8] {
        let line = self.partial.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.partial);
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        line.strip_suffix(b"\r").unwrap_or(line)
    }

    fn parse(&self) -> Option<Arrival> {
        let is_blank = self.line().trim_ascii().is_empty();
        (!is_blank).then(|| {
            message::parse(self.line(), self.max_nesting)
                .map_or_else(|fault| self.bad_line(fault), Arrival::Line)
        })
    }

    fn bad_line(&self, fault: Fault) -> Arrival {
        const KEY: &[u8] = b"percepts";
        Arrival::BadLine { fault, had_percepts: self.line().windows(KEY.len()).any(|window| window == KEY) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_do_not_depend_on_where_reads_fall() {
        let input = "\u{feff}{  }\r\n\n \r\n{   }\n{}\nnot json at all\n{}".as_bytes();
        for size in 1..=input.len() {
            let mut lines = Lines::new(4, 9);
            let mut arrivals: Vec<_> = input.chunks(size).flat_map(|chunk| lines.feed(chunk)).collect();
            arrivals.extend(lines.finish("closed"));
            let kinds = arrivals.iter().map(|arrival| match arrival {
                Arrival::Line(_) => "line",
                Arrival::BadLine { fault, .. } if fault.deed.contains("too long") => "long",
                Arrival::BadLine { .. } => "bad",
                Arrival::Lost(_) => "lost",
            });
            assert_eq!(
                kinds.collect::<Vec<_>>(),
                ["line", "long", "line", "long", "line", "lost"],
                "in reads of {size}"
            );
        }
    }
}
