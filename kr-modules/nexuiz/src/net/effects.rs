//! Temporary entities: sparks, beams and the like. None is sensed, but each must be passed.

use super::wire::{COORDINATE, Garbled, Parsed, VECTOR, Wire};

pub fn skip(wire: &mut Wire<'_>) -> Parsed {
    const BEAM: usize = 2 + 2 * VECTOR;
    let size = match wire.byte()? {
        // The engine's: spikes, explosions and flashes at a point.
        0..=4 | 7 | 8 | 10 | 11 | 57..=59 | 70 | 72 | 75 | 78 => VECTOR,
        5 | 6 | 9 | 13 => BEAM,
        12 => VECTOR + 2,
        16 => 2 * VECTOR,
        17 => wire.skip_strings(1).map(|()| BEAM)?,
        50 | 51 => VECTOR + 4,
        52 => 2 * VECTOR + COORDINATE + 2,
        53 => VECTOR + 3,
        54 => 3 * VECTOR + 4 + COORDINATE,
        55 | 56 => 3 * VECTOR + 3,
        73 => VECTOR + 5,
        74 | 77 | 79 => 2 * VECTOR + 1,
        76 => 3 * VECTOR,
        // The game's: a map's picture, a race's times, a spawn, bullet trails, and two beams.
        100 => {
            wire.skip(1)?;
            wire.skip_strings(1)?;
            wire.short()?.into()
        }
        101 => return skip_race_time(wire),
        102 => 0,
        103 => return skip_trails(wire),
        104 | 105 => 2 * VECTOR,
        other => return Err(Garbled::Unknown("effect", other.into())),
    };
    wire.skip(size)
}

fn skip_race_time(wire: &mut Wire<'_>) -> Parsed {
    let before_name = match wire.byte()? {
        0 => 7,
        1 => return Ok(()),
        2 => 4,
        3 | 4 => 5,
        5 => COORDINATE + 4,
        6 | 7 => 2,
        other => return Err(Garbled::Unknown("race message", other.into())),
    };
    wire.skip(before_name)?;
    wire.skip_strings(1)
}

fn skip_trails(wire: &mut Wire<'_>) -> Parsed {
    const LAST: u16 = 0x8000;
    wire.skip(2 + VECTOR)?;
    loop {
        wire.skip(VECTOR + COORDINATE)?;
        if wire.short()? & LAST != 0 {
            return Ok(());
        }
    }
}
