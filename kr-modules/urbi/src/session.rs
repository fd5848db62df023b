//! One connection: what has been sent, and which command each message from the server belongs to.
//!
//! URBI answers a command that has no value with silence, and tags a parse error `error`. So each
//! command is followed by a numbered receipt, and an error belongs to the oldest command that lacks its own.

use std::collections::{HashMap, VecDeque};
use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use jazzyk_sdk::{Host, Origin, Stream, Value};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::frames::{Content, Frames, Message};
use crate::remarks::{Level, Remarks};
use crate::{EXCERPT, Fault, GLANCE, reply};

const RECEIPT: &str = "jzdone";
/// Followed by the expression's index in its batch.
const QUERY: &str = "jzq";
/// Followed by the formula's number, which also places an error that comes long after the receipt.
const UPDATE: &str = "jzu";
const BANNER: [&str; 2] = ["start", "ident"];

/// Past either, an update waits for the server.
const MOST_UNSENT: usize = 1 << 20;
const MOST_UNCONFIRMED: usize = 10_000;
/// A server that floods us cannot keep a step from starting.
const MOST_READS: usize = 64;

pub enum Answer {
    Silence,
    Value(Vec<u8>),
    Error(String),
}

pub enum Stop {
    Interrupted,
    Lost(Fault),
}

enum Sent {
    Update(Origin),
    Query,
}

pub struct Session {
    stream: TcpStream,
    host: Host,
    timeout: Duration,
    frames: Frames,
    packet: Box<[u8]>,
    unsent: VecDeque<u8>,
    unconfirmed: VecDeque<Sent>,
    /// The number of the last receipt.
    confirmed: u64,
    updates: Vec<Origin>,
    numbers: HashMap<Origin, usize>,
    /// To the newest query. An interrupted one may still be answered before it.
    answers: Vec<Answer>,
    newest_query: u64,
    pub remarks: Remarks,
    pub has_spoken: bool,
}

impl Session {
    pub fn new(stream: TcpStream, timeout: Duration, max_reply: usize, host: Host) -> Session {
        Session {
            stream,
            host,
            timeout,
            frames: Frames::new(max_reply),
            packet: vec![0; 1 << 14].into(),
            unsent: VecDeque::new(),
            unconfirmed: VecDeque::new(),
            confirmed: 0,
            updates: Vec::new(),
            numbers: HashMap::new(),
            answers: Vec::new(),
            newest_query: 0,
            remarks: Remarks::default(),
            has_spoken: false,
        }
    }

    pub fn is_settled(&self) -> bool {
        self.unconfirmed.is_empty()
    }

    /// Waits only where the server is far behind.
    pub fn tell(&mut self, code: &str, is_background: bool, origin: Origin) -> Result<(), Stop> {
        self.wait(|it| it.unsent.len() < MOST_UNSENT && it.unconfirmed.len() < MOST_UNCONFIRMED)?;
        let number = *self.numbers.entry(origin).or_insert_with(|| {
            self.updates.push(origin);
            self.updates.len() - 1
        });
        let _ =
            write!(self.unsent, "{UPDATE}{number}: {{ {code} }}{} ", if is_background { ',' } else { ';' });
        self.send(Sent::Update(origin));
        self.flush().map_err(Stop::Lost)
    }

    /// One round trip, with an answer for each expression.
    pub fn ask(&mut self, expressions: &[&str]) -> Result<Vec<Answer>, Stop> {
        for (index, expression) in expressions.iter().enumerate() {
            let _ = write!(self.unsent, "{QUERY}{index}: {expression}; ");
        }
        self.newest_query = self.send(Sent::Query);
        self.answers = expressions.iter().map(|_| Answer::Silence).collect();
        self.settle()?;
        Ok(std::mem::take(&mut self.answers))
    }

    /// Waits until the server has run all that was sent.
    pub fn settle(&mut self) -> Result<(), Stop> {
        self.wait(Session::is_settled)
    }

    /// Sends and reads what it can without waiting.
    pub fn exchange(&mut self) -> Result<(), Fault> {
        self.flush()?;
        self.catch_up()
    }

    /// Reads what has arrived.
    pub fn catch_up(&mut self) -> Result<(), Fault> {
        for _ in 0..MOST_READS {
            if !self.read()? {
                break;
            }
        }
        Ok(())
    }

    /// Gives the receipt's number.
    fn send(&mut self, sent: Sent) -> u64 {
        self.unconfirmed.push_back(sent);
        let number = self.confirmed + self.unconfirmed.len() as u64;
        let _ = writeln!(self.unsent, "{RECEIPT}: {number};");
        number
    }

    /// The time limit starts anew with each receipt.
    fn wait(&mut self, is_done: impl Fn(&Session) -> bool) -> Result<(), Stop> {
        let mut since = Instant::now();
        while !is_done(self) {
            if self.host.interrupted() {
                return Err(Stop::Interrupted);
            }
            // Taken before the last look, so that a pause of our own is not held against the server.
            let (is_late, confirmed) = (since.elapsed() > self.timeout, self.confirmed);
            self.flush().map_err(Stop::Lost)?;
            let writable = if self.unsent.is_empty() { PollFlags::empty() } else { PollFlags::OUT };
            let glance = Timespec::try_from(GLANCE).ok();
            // A signal only ends the glance early.
            let _ = poll(&mut [PollFd::new(&self.stream, PollFlags::IN | writable)], glance.as_ref());
            self.read().map_err(Stop::Lost)?;
            if self.confirmed > confirmed {
                since = Instant::now();
            } else if is_late {
                return Err(Stop::Lost(Fault::away(
                    format!("has not answered for {} s", self.timeout.as_secs_f64()),
                    "end a long command with `,` so that it runs in the background, or raise the setting `timeout`",
                )));
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Fault> {
        while !self.unsent.is_empty() {
            match self.stream.write(self.unsent.as_slices().0) {
                Ok(count) => drop(self.unsent.drain(..count)),
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => break,
                Err(error) => {
                    // Its last words may say why.
                    let _ = self.catch_up();
                    return Err(Fault::gone(Some(error)));
                }
            }
        }
        Ok(())
    }

    /// Says whether more may be waiting.
    fn read(&mut self) -> Result<bool, Fault> {
        let count = match self.stream.read(&mut self.packet) {
            Ok(0) => return Err(Fault::gone(None)),
            Ok(count) => count,
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => 0,
            Err(error) => return Err(Fault::gone(Some(error))),
        };
        let mut taken = 0;
        loop {
            let mut rest = &self.packet[taken..count];
            let Some(message) = self.frames.next(&mut rest)? else { return Ok(count == self.packet.len()) };
            taken = count - rest.len();
            self.has_spoken = true;
            self.file(message);
        }
    }

    fn file(&mut self, Message { tag, content }: Message) {
        let index_after = |prefix| tag.strip_prefix(prefix).and_then(|index| index.parse::<usize>().ok());
        let is_ours = self.newest_query == self.confirmed + 1;
        let slot = index_after(QUERY).filter(|&index| is_ours && index < self.answers.len());
        let origin = index_after(UPDATE).and_then(|number| self.updates.get(number).copied());
        match (content, slot) {
            (Content::Value(number), _) if tag == RECEIPT => self.confirm(&number),
            (Content::Value(text), Some(slot)) => self.answer(slot, Answer::Value(text)),
            (Content::Value(_), None) => {}
            (Content::Note(text), _) if BANNER.contains(&&*tag) => {
                self.remarks.add(None, Level::Banner, text)
            }
            // At once, so that there can be any number of them.
            (Content::Note(text), _) => self.host.print(Stream::Error, &text),
            (Content::Error(text), Some(slot)) => self.answer(slot, Answer::Error(text)),
            // Its query was interrupted, and has failed for that.
            (Content::Error(text), None) if index_after(QUERY).is_some() => {
                self.remarks.add(None, Level::Warning, text)
            }
            (Content::Error(text), None) => match (origin, self.unconfirmed.front()) {
                (Some(origin), _) | (None, Some(&Sent::Update(origin))) => {
                    self.remarks.add(Some(origin), Level::Error, text)
                }
                (None, Some(Sent::Query)) if tag == "error" => {
                    match self.answers.iter().position(|answer| matches!(answer, Answer::Silence)) {
                        Some(slot) if is_ours => self.answer(slot, Answer::Error(text)),
                        _ => self.remarks.add(None, Level::Warning, text),
                    }
                }
                (None, _) => self.remarks.add(None, Level::Error, text),
            },
        }
    }

    /// Several errors are joined, as far as a message shows them.
    fn answer(&mut self, slot: usize, answer: Answer) {
        match (&mut self.answers[slot], answer) {
            (Answer::Error(text), Answer::Error(more)) if text.len() <= EXCERPT => {
                *text += &format!("; {more}")
            }
            (Answer::Error(_), _) => {}
            (slot, answer) => *slot = answer,
        }
    }

    fn confirm(&mut self, number: &[u8]) {
        let number = reply::read(number, 0).ok().as_ref().and_then(Value::as_number).unwrap_or(0.0) as u64;
        while self.confirmed < number && self.unconfirmed.pop_front().is_some() {
            self.confirmed += 1;
        }
    }
}
