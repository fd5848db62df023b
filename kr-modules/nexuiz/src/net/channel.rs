//! Reliable and unreliable messages over datagrams. A reliable one is sent in pieces, each of which waits
//! for its acknowledgement.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub const DATA: u16 = 1;
pub const ACKNOWLEDGEMENT: u16 = 2;
pub const LAST_PIECE: u16 = 8;
pub const UNRELIABLE: u16 = 16;

const HEADER: usize = 8;
/// Twice what the server can hold.
const LONGEST_MESSAGE: usize = 128 << 10;
const RESEND_AFTER: Duration = Duration::from_millis(300);

#[derive(Default)]
pub struct Channel {
    /// Packets for the socket.
    pub outgoing: Vec<Vec<u8>>,
    /// Reliable messages, each short enough for one piece. The first is under way since `sent_at`.
    queue: VecDeque<Vec<u8>>,
    sent_at: Option<Instant>,
    reliable_sent: u32,
    unreliable_sent: u32,
    reliable_expected: u32,
    unreliable_expected: u32,
    pieces: Vec<u8>,
}

impl Channel {
    /// The message that this packet completes, if any.
    pub fn receive(&mut self, packet: &[u8]) -> Option<Vec<u8>> {
        let (&[a, b, c, d, sequence @ ..], payload) = packet.split_first_chunk::<HEADER>()?;
        let (flags, sequence) = (u16::from_be_bytes([a, b]), u32::from_be_bytes(sequence));
        if usize::from(u16::from_be_bytes([c, d])) != packet.len() {
            return None;
        }
        match flags {
            UNRELIABLE if sequence >= self.unreliable_expected => {
                self.unreliable_expected = sequence.wrapping_add(1);
                return Some(payload.into());
            }
            ACKNOWLEDGEMENT if sequence == self.reliable_sent && self.sent_at.take().is_some() => {
                self.reliable_sent = sequence.wrapping_add(1);
                self.queue.pop_front();
            }
            _ if flags & !LAST_PIECE == DATA => {
                self.outgoing.push(packet_of(ACKNOWLEDGEMENT, sequence, &[]));
                if sequence == self.reliable_expected && self.pieces.len() < LONGEST_MESSAGE {
                    self.reliable_expected = sequence.wrapping_add(1);
                    self.pieces.extend(payload);
                    return (flags & LAST_PIECE != 0).then(|| std::mem::take(&mut self.pieces));
                }
            }
            _ => {}
        }
        None
    }

    pub fn send_unreliably(&mut self, message: &[u8]) {
        self.outgoing.push(packet_of(UNRELIABLE, self.unreliable_sent, message));
        self.unreliable_sent = self.unreliable_sent.wrapping_add(1);
    }

    pub fn send_reliably(&mut self, message: Vec<u8>) {
        self.queue.push_back(message);
    }

    pub fn is_idle(&self) -> bool {
        self.queue.is_empty()
    }

    /// Sends the reliable message whose turn it is, or sends it again.
    pub fn keep_up(&mut self, now: Instant) {
        if let Some(message) = self.queue.front()
            && self.sent_at.is_none_or(|then| now >= then + RESEND_AFTER)
        {
            self.outgoing.push(packet_of(DATA | LAST_PIECE, self.reliable_sent, message));
            self.sent_at = Some(now);
        }
    }
}

pub fn packet_of(flags: u16, sequence: u32, payload: &[u8]) -> Vec<u8> {
    let length = (HEADER + payload.len()) as u16;
    [&flags.to_be_bytes()[..], &length.to_be_bytes(), &sequence.to_be_bytes(), payload].concat()
}
