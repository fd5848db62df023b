//! Entities meant for the game's client-side script. Each has a layout of its own and no length, so all
//! must be known, though only the scores are kept.

use super::wire::{ANGLE, COORDINATE, Garbled, Parsed, VECTOR, Wire};
use super::world::Slot;

const REMOVED: u16 = 0x8000;
const PLAYER_COLUMNS: usize = 10;
const TEAM_COLUMNS: usize = 2;
const SCORE_COLUMN: usize = 3;

/// What later layouts depend on.
#[derive(Default)]
pub struct Script {
    pub has_teams: bool,
    vote: Vote,
}

/// The vote for the next map.
#[derive(Default)]
struct Vote {
    maps: u8,
    /// A bit for each map that is still in the running.
    running: u16,
    shows_counts: bool,
}

impl Script {
    pub fn read_entities(&mut self, wire: &mut Wire<'_>, slots: &mut [Slot]) -> Parsed {
        loop {
            match wire.short()? {
                0 => return Ok(()),
                id if id & REMOVED != 0 => {}
                _ => self.read_entity(wire, slots)?,
            }
        }
    }

    fn read_entity(&mut self, wire: &mut Wire<'_>, slots: &mut [Slot]) -> Parsed {
        match wire.byte()? {
            2 => wire.skip(8), // a team mate on the radar
            3 => skip_column_titles(wire),
            4 => read_player_scores(wire, slots),
            5 => {
                self.has_teams = true;
                wire.skip(1)?;
                let (changed, wide) = (wire.byte()?.into(), wire.byte()?.into());
                read_columns(wire, TEAM_COLUMNS, changed, wide).map(drop)
            }
            6 => skip_particles(wire),
            7 => wire.skip(2 * VECTOR + 6), // rain or snow
            8 => skip_laser(wire),
            9 => skip_reminder(wire, slots.len()),
            10 => skip_marker(wire),
            11 => flagged(wire, &[(1, VECTOR), (2, VECTOR), (4, 1)]), // a line on the radar
            12 => skip_projectile(wire),
            13 => wire.skip(10),         // gibs
            14 => wire.skip(VECTOR + 7), // a blast
            15 => wire.skip(VECTOR + 6), // a spent case
            16 => skip_constants(wire),
            17 => self.vote.read(wire),
            18 => flagged(wire, &[(2, 1), (8, 2 * ANGLE)]), // whom the player watches
            19 => wire.skip(2),                             // a random seed
            20 => skip_wall(wire),
            22 => {
                // A model as an effect.
                flagged(wire, &[(1, VECTOR), (2, 3 * ANGLE), (4, 3 * ANGLE)])?;
                wire.skip(VECTOR + 11)
            }
            other => Err(Garbled::Unknown("script entity", other.into())),
        }
    }
}

impl Vote {
    fn read(&mut self, wire: &mut Wire<'_>) -> Parsed {
        let flags = wire.byte()?;
        if flags & 1 != 0 {
            wire.skip_strings(1)?;
            self.maps = wire.byte()?;
            wire.skip(1)?;
            self.shows_counts = wire.byte()? != 0;
            wire.skip(COORDINATE)?;
            self.running = wire.short_or_byte(self.maps > 8)?;
            wire.skip_strings(2 * self.running.count_ones() as usize)?;
        }
        if flags & 2 != 0 {
            self.running = wire.short_or_byte(self.maps > 8)?;
        }
        let counts = if self.shows_counts { self.running.count_ones() as usize } else { 0 };
        wire.skip_flagged(flags, &[(4, counts + 1)])
    }
}

/// A byte of flags, and the fields that they announce.
fn flagged(wire: &mut Wire<'_>, fields: &[(u32, usize)]) -> Parsed {
    let flags = wire.byte()?;
    wire.skip_flagged(flags, fields)
}

/// A name, and `size` more bytes unless it is empty.
fn skip_option(wire: &mut Wire<'_>, size: usize) -> Parsed {
    if wire.string()?.is_empty() { Ok(()) } else { wire.skip(size) }
}

fn size_if(flags: u8, flag: u8, size: usize) -> usize {
    if flags & flag != 0 { size } else { 0 }
}

fn skip_column_titles(wire: &mut Wire<'_>) -> Parsed {
    wire.skip(1)?;
    (0..PLAYER_COLUMNS + TEAM_COLUMNS).try_for_each(|_| wire.skip_strings(1).and_then(|()| wire.skip(1)))
}

fn read_player_scores(wire: &mut Wire<'_>, slots: &mut [Slot]) -> Parsed {
    let (id, changed, wide) = (wire.byte()?, wire.short()?, wire.short()?);
    if let Some(score) = read_columns(wire, PLAYER_COLUMNS, changed, wide)?
        && let Some(slot) = slots.get_mut(usize::from(id).wrapping_sub(1))
    {
        slot.score = score;
    }
    Ok(())
}

/// Gives the score, if it has changed.
fn read_columns(wire: &mut Wire<'_>, columns: usize, changed: u16, wide: u16) -> Parsed<Option<i32>> {
    let mut score = None;
    for column in (0..columns).filter(|column| changed >> column & 1 != 0) {
        let value = if wide >> column & 1 != 0 {
            i32::from(wire.short()? as i16) * 256 + i32::from(wire.byte()?)
        } else {
            i32::from(wire.byte()? as i8)
        };
        if column == SCORE_COLUMN {
            score = Some(value);
        }
    }
    Ok(score)
}

fn skip_particles(wire: &mut Wire<'_>) -> Parsed {
    let flags = wire.byte()?;
    wire.skip_flagged(flags, &[(2, COORDINATE), (4, VECTOR)])?;
    if flags & 1 != 0 {
        let bounds = if wire.short()? == 0 { VECTOR } else { 2 * VECTOR };
        wire.skip(2)?;
        wire.skip_flagged(flags, &[(0x80, bounds), (0x20, 4), (0x40, 3)])?;
        skip_option(wire, 2)?;
        skip_option(wire, 4)?;
    }
    Ok(())
}

fn skip_laser(wire: &mut Wire<'_>) -> Parsed {
    let flags = wire.byte()?;
    let looks = 5 + size_if(flags, 0x40, 1) + size_if(flags, 0x20, 2);
    let aim = if flags & 0x80 != 0 { VECTOR } else { 2 * ANGLE };
    wire.skip_flagged(flags, &[(1, VECTOR), (8, looks), (2, aim), (4, 1)])
}

/// The vote that has been called, and who is ready.
fn skip_reminder(wire: &mut Wire<'_>, slots: usize) -> Parsed {
    let flags = wire.byte()?;
    wire.skip_strings(size_if(flags, 0x80, 1))?;
    wire.skip_flagged(flags, &[(1, slots.div_ceil(8))])
}

fn skip_marker(wire: &mut Wire<'_>) -> Parsed {
    let flags = wire.byte()?;
    if flags & 0x80 != 0 && wire.byte()? >= 192 {
        wire.skip(1)?;
    }
    wire.skip_flagged(flags, &[(64, VECTOR), (1, 2)])?;
    wire.skip_strings((flags & (2 | 4 | 8)).count_ones() as usize)?;
    wire.skip_flagged(flags, &[(16, 2 * COORDINATE + 3), (32, 4)])
}

fn skip_projectile(wire: &mut Wire<'_>) -> Parsed {
    let flags = wire.byte()?;
    wire.skip_flagged(flags, &[(1, VECTOR + size_if(flags, 0x80, VECTOR + COORDINATE)), (2, 1)])
}

fn skip_constants(wire: &mut Wire<'_>) -> Parsed {
    wire.skip(25 + VECTOR)?;
    wire.skip_strings(1)?;
    wire.skip(1)
}

fn skip_wall(wire: &mut Wire<'_>) -> Parsed {
    let flags = wire.byte()?;
    let (colours, angles) = (size_if(flags, 0x40, 2), size_if(flags, 0x10, 3 * ANGLE));
    let model = 4 + size_if(flags, 0x20, 2 * VECTOR);
    wire.skip_flagged(flags, &[(1, colours), (2, VECTOR), (4, angles), (8, model)])?;
    if flags & 8 != 0 { skip_option(wire, VECTOR + 5) } else { Ok(()) }
}
