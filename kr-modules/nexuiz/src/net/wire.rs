//! The protocol's little-endian values.

use std::fmt;

use glam::Vec3;

use crate::map::is_within_reach;

/// Why the rest of a message cannot be read: nothing in it states its own length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Garbled {
    Cut,
    Unknown(&'static str, u32),
    Impossible(&'static str),
}

impl fmt::Display for Garbled {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Garbled::Cut => write!(out, "it ends too early"),
            Garbled::Unknown(what, number) => write!(out, "it holds the unknown {what} {number}"),
            Garbled::Impossible(what) => write!(out, "it holds an impossible {what}"),
        }
    }
}

pub type Parsed<T = ()> = Result<T, Garbled>;

/// Sizes in bytes, for skipping.
pub const COORDINATE: usize = 4;
pub const VECTOR: usize = 3 * COORDINATE;
pub const ANGLE: usize = 2;

pub struct Wire<'a>(pub &'a [u8]);

impl<'a> Wire<'a> {
    fn take<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(Garbled::Cut)?;
        self.0 = rest;
        Ok(*bytes)
    }

    pub fn skip(&mut self, size: usize) -> Parsed {
        self.0.split_off(..size).map(drop).ok_or(Garbled::Cut)
    }

    /// Skips, for each `(flag, size)` whose flag is among `flags`, that many bytes.
    pub fn skip_flagged(&mut self, flags: impl Into<u32>, fields: &[(u32, usize)]) -> Parsed {
        let flags = flags.into();
        self.skip(fields.iter().filter(|(flag, _)| flags & flag != 0).map(|(_, size)| size).sum())
    }

    pub fn byte(&mut self) -> Parsed<u8> {
        self.take().map(u8::from_le_bytes)
    }

    pub fn short(&mut self) -> Parsed<u16> {
        self.take().map(u16::from_le_bytes)
    }

    pub fn short_or_byte(&mut self, is_short: bool) -> Parsed<u16> {
        if is_short { self.short() } else { self.byte().map(u16::from) }
    }

    pub fn long(&mut self) -> Parsed<u32> {
        self.take().map(u32::from_le_bytes)
    }

    pub fn float(&mut self) -> Parsed<f32> {
        self.take().map(f32::from_le_bytes)
    }

    /// Three numbers, each read by `one`. The game's scripts do send NaN at times, which counts as 0.
    pub fn triple(&mut self, mut one: impl FnMut(&mut Self) -> Parsed<f32>) -> Parsed<Vec3> {
        let vector = Vec3::new(one(self)?, one(self)?, one(self)?);
        Ok(if is_within_reach(vector) { vector } else { Vec3::ZERO })
    }

    pub fn vector(&mut self) -> Parsed<Vec3> {
        self.triple(Self::float)
    }

    /// Degrees, from -180 to 180.
    pub fn angle(&mut self) -> Parsed<f32> {
        Ok(f32::from(self.short()? as i16) * (360.0 / 65536.0))
    }

    pub fn string(&mut self) -> Parsed<&'a [u8]> {
        let length = self.0.iter().position(|&byte| byte == 0).ok_or(Garbled::Cut)?;
        let text = &self.0[..length];
        self.0 = &self.0[length + 1..];
        Ok(text)
    }

    pub fn skip_strings(&mut self, count: usize) -> Parsed {
        (0..count).try_for_each(|_| self.string().map(drop))
    }
}
