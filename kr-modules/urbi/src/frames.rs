//! Cuts the server's bytes into messages, wherever the packets end. Each byte is looked at once.
//!
//! A message is `[TIME:TAG] ` and then a line after `***` or `!!!`, or a value. A value ends at a line end
//! that is outside its strings, or with the last byte of a binary that no list holds.

use crate::Fault;

#[derive(Debug, PartialEq)]
pub struct Message {
    pub tag: String,
    pub content: Content,
}

#[derive(Debug, PartialEq)]
pub enum Content {
    /// As it came, since most that nobody asked for are never read.
    Value(Vec<u8>),
    Note(String),
    Error(String),
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Between,
    Prefix,
    AfterPrefix,
    Line,
    /// A further line of a note or an error, which has no prefix.
    Continuation,
    Value,
    String,
    Escape,
    /// From this index of the text on.
    BinaryHeader(usize),
    /// This many bytes are left.
    Binary(usize),
}

#[derive(Default)]
pub struct Frames {
    limit: usize,
    state: State,
    tag: String,
    text: Vec<u8>,
    depth: usize,
    may_continue: bool,
}

impl Frames {
    pub fn new(limit: usize) -> Frames {
        Frames { limit, ..Frames::default() }
    }

    /// Takes bytes off the front until a message is whole, or none are left.
    pub fn next(&mut self, bytes: &mut &[u8]) -> Result<Option<Message>, Fault> {
        while let Some(&byte) = bytes.first() {
            let is_whole = if let State::Binary(left) = self.state {
                let (data, rest) = bytes.split_at(left.min(bytes.len()));
                self.text.extend_from_slice(data);
                *bytes = rest;
                self.expect_binary(left - data.len())
            } else {
                *bytes = &bytes[1..];
                self.take(byte)?
            };
            if self.text.len() > self.limit {
                return Err(self.too_long());
            }
            if is_whole {
                return Ok(Some(self.finish()));
            }
        }
        Ok(None)
    }

    /// Says whether the message is whole.
    fn take(&mut self, byte: u8) -> Result<bool, Fault> {
        use State::*;
        self.state = match (self.state, byte) {
            (Between, b'\n' | b'\r' | b' ' | 0) | (AfterPrefix, b' ') => return Ok(false),
            (Between, b'[') => Prefix,
            (Between, _) => Continuation,
            (Prefix, b']') => return self.end_prefix().map(|()| false),
            (Continuation, b'\n') if self.may_continue => {
                self.text.clear();
                self.state = Between;
                return Ok(false);
            }
            (Prefix | Continuation, b'\n') => return Err(self.foreign()),
            (AfterPrefix | Line | Value, b'\n') => return Ok(true),
            (AfterPrefix, b'*' | b'!') => Line,
            (AfterPrefix | Value, b'"') | (Escape, _) => String,
            (AfterPrefix | Value, b'[') => {
                self.depth += 1;
                Value
            }
            (Value, b']') => {
                self.depth = self.depth.saturating_sub(1);
                Value
            }
            (Value, b' ') if self.text.ends_with(b"BIN") => BinaryHeader(self.text.len()),
            (AfterPrefix, _) | (String, b'"') => Value,
            (String, b'\\') => Escape,
            (BinaryHeader(start), b'\n') => return self.end_header(start),
            (state, _) => state,
        };
        self.text.push(byte);
        Ok(false)
    }

    fn end_prefix(&mut self) -> Result<(), Fault> {
        let prefix = String::from_utf8_lossy(&self.text[1..]);
        let (time, tag) = prefix.split_once(':').unwrap_or((&prefix, ""));
        if time.parse::<i64>().is_ok() {
            self.tag = tag.to_owned();
            self.text.clear();
            self.state = State::AfterPrefix;
        } else {
            self.text.push(b']');
            self.state = State::Continuation;
        }
        Ok(())
    }

    fn end_header(&mut self, start: usize) -> Result<bool, Fault> {
        let header = String::from_utf8_lossy(&self.text[start..]);
        let size = header.split_whitespace().next().and_then(|size| size.parse::<usize>().ok());
        let size = size.ok_or_else(|| self.foreign())?;
        if size > self.limit.saturating_sub(self.text.len()) {
            return Err(self.too_long());
        }
        self.text.push(b'\n');
        Ok(self.expect_binary(size))
    }

    fn expect_binary(&mut self, left: usize) -> bool {
        self.state = if left > 0 { State::Binary(left) } else { State::Value };
        left == 0 && self.depth == 0
    }

    fn finish(&mut self) -> Message {
        let text = std::mem::take(&mut self.text);
        let line = |rest| String::from_utf8_lossy(rest).trim().to_owned();
        let content = match text.split_at_checked(3) {
            Some((b"***", rest)) => Content::Note(line(rest)),
            Some((b"!!!", rest)) => Content::Error(line(rest)),
            _ => Content::Value(text),
        };
        self.may_continue = !matches!(content, Content::Value(_));
        (self.state, self.depth) = (State::Between, 0);
        Message { tag: std::mem::take(&mut self.tag), content }
    }

    fn too_long(&self) -> Fault {
        let deed = format!("sent a message of more than {} bytes", self.limit);
        Fault::broken(deed, "ask for less, or raise the setting `max_reply`")
    }

    fn foreign(&self) -> Fault {
        let deed = format!("sent `{}`, which is no URBI message", crate::excerpt(&self.text));
        Fault::broken(deed, "see that the address is that of an URBI server")
    }
}
