//! Entity frames: what has changed in the things around the player.

use std::collections::BTreeMap;

use glam::Vec3;

use super::wire::{Garbled, Parsed, Wire};

/// On an entity's number. With no number, it ends the frame.
const REMOVED: u16 = 0x8000;

const NEW: u32 = 1;
const ORIGIN: u32 = 1 << 1;
const ANGLES: u32 = 1 << 2;
const MODEL: u32 = 1 << 3;
const POSE: u32 = 1 << 4;
const SKIN: u32 = 1 << 5;
const EFFECTS: u32 = 1 << 6;
const FLAGS: u32 = 1 << 8;
const ALPHA: u32 = 1 << 9;
const SCALE: u32 = 1 << 10;
const WIDE_ORIGIN: u32 = 1 << 11;
const WIDE_ANGLES: u32 = 1 << 12;
const WIDE_MODEL: u32 = 1 << 13;
const COLOUR_MAP: u32 = 1 << 14;
const CARRIER: u32 = 1 << 16;
const LIGHT: u32 = 1 << 17;
const GLOW: u32 = 1 << 18;
const WIDE_EFFECTS: u32 = 1 << 19;
const WIDEST_EFFECTS: u32 = 1 << 20;
const WIDE_POSE: u32 = 1 << 21;
const TINT: u32 = 1 << 22;
const GLOW_TINT: u32 = 1 << 24;
const ANIMATION: u32 = 1 << 25;
const TRAIL: u32 = 1 << 26;

const NOT_DRAWN: u32 = 16;

#[derive(Clone, Copy, Debug, Default)]
pub struct Entity {
    /// From its carrier's, if it has one.
    pub origin: Vec3,
    pub angles: Vec3,
    pub model: u16,
    pub pose: u16,
    pub skin: u8,
    pub carrier: u16,
    effects: u32,
    transparency: u8,
}

impl Entity {
    /// An item that has been taken stays as a faint ghost.
    pub fn is_plain_to_see(&self) -> bool {
        self.model != 0 && self.effects & NOT_DRAWN == 0 && self.transparency < 128
    }

    fn update(&mut self, wire: &mut Wire<'_>) -> Parsed {
        let mut fields = 0;
        for shift in [0, 8, 16, 24] {
            let byte = wire.byte()?;
            fields |= u32::from(byte) << shift;
            if byte < 0x80 {
                break;
            }
        }
        let has = |field| fields & field != 0;
        if has(NEW) {
            *self = Entity::default();
        }
        wire.skip_flagged(fields, &[(FLAGS, 1)])?;
        if has(ORIGIN) {
            let eighths = |wire: &mut Wire<'_>| Ok(f32::from(wire.short()? as i16) / 8.0);
            self.origin = if has(WIDE_ORIGIN) { wire.vector()? } else { wire.triple(eighths)? };
        }
        if has(ANGLES) {
            let coarse = |wire: &mut Wire<'_>| Ok(f32::from(wire.byte()?) * (360.0 / 256.0));
            self.angles = if has(WIDE_ANGLES) { wire.triple(Wire::angle)? } else { wire.triple(coarse)? };
        }
        if has(MODEL) {
            self.model = wire.short_or_byte(has(WIDE_MODEL))?;
        }
        if has(POSE) {
            self.pose = wire.short_or_byte(has(WIDE_POSE))?;
        }
        if has(SKIN) {
            self.skin = wire.byte()?;
        }
        if has(EFFECTS) {
            self.effects = if has(WIDEST_EFFECTS) {
                wire.long()?
            } else {
                wire.short_or_byte(has(WIDE_EFFECTS))?.into()
            };
        }
        if has(ALPHA) {
            self.transparency = !wire.byte()?;
        }
        wire.skip_flagged(fields, &[(SCALE, 1), (COLOUR_MAP, 1)])?;
        if has(CARRIER) {
            self.carrier = wire.short()?;
        }
        wire.skip_flagged(fields, &[(CARRIER, 1), (LIGHT, 10), (GLOW, 2), (TINT, 3), (GLOW_TINT, 3)])?;
        if has(ANIMATION) {
            skip_animation(wire)?;
        }
        wire.skip_flagged(fields, &[(TRAIL, 2)])
    }
}

fn skip_animation(wire: &mut Wire<'_>) -> Parsed {
    match wire.byte()? {
        0 => wire.skip(4),
        blends @ 1..=3 => wire.skip(5 * usize::from(blends + 1)),
        4 => {
            wire.skip(2)?;
            let bones = wire.byte()?;
            wire.skip(14 * usize::from(bones))
        }
        other => Err(Garbled::Unknown("animation", other.into())),
    }
}

/// Gives the frame's number.
pub fn read_frame(wire: &mut Wire<'_>, entities: &mut BTreeMap<u16, Entity>) -> Parsed<u32> {
    let frame = wire.long()?;
    wire.skip(4)?;
    loop {
        match wire.short()? {
            REMOVED => return Ok(frame),
            id if id & REMOVED != 0 => drop(entities.remove(&(id & !REMOVED))),
            id => entities.entry(id).or_default().update(wire)?,
        }
    }
}
