//! Reads the server's messages: lasting facts into the world, and the rest as news.

use glam::Vec3;

use super::wire::{ANGLE, Garbled, Parsed, VECTOR, Wire};
use super::world::{Model, Slot, World, without_extension};
use super::{effects, entities};
use crate::angles::Direction;
use crate::text::plain;

pub const PROTOCOL: u32 = 3504;
/// The frags of one who is not in the game.
const WATCHING: i16 = -666;
/// On a late addition to the lists of models and sounds.
const IS_SOUND: u16 = 0x8000;

#[derive(Debug, PartialEq)]
pub enum News {
    Dropped,
    OtherProtocol(u32),
    NewMap(String),
    /// The server awaits our answer to this stage of signing on.
    Stage(u8),
    Tick,
    Frame(u32),
    View(Direction),
    Print(Vec<u8>),
    Damage(u16),
    Sound(Sound),
}

#[derive(Debug, PartialEq)]
pub struct Sound {
    pub number: u16,
    pub source: u16,
    pub origin: Vec3,
    /// How fast it fades with distance. At 0 it is the same everywhere.
    pub attenuation: f32,
}

/// What comes before a flaw still counts.
pub fn read(message: &[u8], world: &mut World, news: &mut Vec<News>) -> Parsed {
    let mut wire = Wire(message);
    world.former_names.clear();
    while !wire.0.is_empty() {
        news.extend(read_one(&mut wire, world)?);
    }
    Ok(())
}

fn read_one(wire: &mut Wire<'_>, world: &mut World) -> Parsed<Option<News>> {
    Ok(Some(match wire.byte()? {
        2 => News::Dropped,
        6 => News::Sound(read_sound(wire)?),
        7 => {
            let time = Some(wire.float()?).filter(|time| (0.0..1e9).contains(time));
            world.time = time.ok_or(Garbled::Impossible("time"))?;
            News::Tick
        }
        8 => News::Print(wire.string()?.into()),
        10 => {
            let angles = wire.triple(Wire::angle)?;
            News::View(Direction::new(angles.y, -angles.x))
        }
        11 => read_new_map(wire, world)?,
        19 => {
            let amount = u16::from(wire.byte()?) + u16::from(wire.byte()?);
            // Where it came from is of no use: most projectiles are gone by now, and have no place.
            wire.skip(VECTOR)?;
            News::Damage(amount)
        }
        25 => News::Stage(wire.byte()?),
        57 => News::Frame(entities::read_frame(wire, &mut world.entities)?),
        other => return read_fact(other, wire, world).map(|()| None),
    }))
}

fn read_fact(kind: u8, wire: &mut Wire<'_>, world: &mut World) -> Parsed {
    match kind {
        3 => drop(world.stats.insert(wire.byte()?, wire.long()? as i32)),
        51 => drop(world.stats.insert(wire.byte()?, wire.byte()?.into())),
        // Later ones lend the player a camera's view.
        5 if world.own_id == 0 => world.own_id = wire.short()?,
        13 => {
            let (slot, name) = (slot(wire, world)?, wire.string()?);
            let former = std::mem::replace(&mut slot.name, (!name.is_empty()).then(|| plain(name)));
            world.former_names.extend(former);
        }
        14 => {
            let slot = slot(wire, world)?;
            slot.is_watching = wire.short()? as i16 == WATCHING;
        }
        15 => read_own_body(wire, world)?,
        17 => {
            let slot = slot(wire, world)?;
            slot.colours = wire.byte()?;
        }
        30 => world.has_ended = true,
        54 => match (wire.short()?, String::from_utf8_lossy(wire.string()?)) {
            (number @ ..IS_SOUND, path) => drop(world.models.insert(number, Model::named(&path))),
            (number, path) => drop(world.sounds.insert(number - IS_SOUND, without_extension(&path).into())),
        },
        58 => world.script.read_entities(wire, &mut world.slots)?,
        other => skip(other, wire)?,
    }
    Ok(())
}

fn skip(kind: u8, wire: &mut Wire<'_>) -> Parsed {
    const PLACE: usize = VECTOR + 3 * ANGLE;
    let (size, strings) = match kind {
        1 | 27 | 28 | 33 => (0, 0),
        4 => (4, 0),
        5 | 16 | 32 => (2, 0),
        // Commands for our console, which we never run, and text for the screen.
        9 | 26 | 31 | 34 | 36 | 37 => (0, 1),
        12 => (1, 1),
        24 => (1, 0),
        // Scenery.
        20 => (PLACE + 4, 0),
        22 | 56 => (PLACE + 6, 0),
        55 => (PLACE + 8, 0),
        29 => (VECTOR + 3, 0),
        59 => (VECTOR + 4, 0),
        // Particles and sprites.
        18 => (VECTOR + 5, 0),
        23 => return effects::skip(wire),
        52 => (VECTOR + 4, 0),
        53 => (VECTOR + 6, 0),
        60 | 61 => (2 * VECTOR + 4, 0),
        62 => (VECTOR + 2, 0),
        other => return Err(Garbled::Unknown("message type", other.into())),
    };
    wire.skip(size)?;
    wire.skip_strings(strings)
}

fn slot<'a>(wire: &mut Wire<'_>, world: &'a mut World) -> Parsed<&'a mut Slot> {
    world.slots.get_mut(usize::from(wire.byte()?)).ok_or(Garbled::Impossible("player"))
}

fn read_new_map(wire: &mut Wire<'_>, world: &mut World) -> Parsed<News> {
    let protocol = wire.long()?;
    if protocol != PROTOCOL {
        wire.0 = &[];
        return Ok(News::OtherProtocol(protocol));
    }
    let slots = vec![Slot::default(); wire.byte()?.into()];
    wire.skip(1)?;
    wire.skip_strings(1)?;
    let (models, sounds) = (read_list(wire)?, read_list(wire)?);
    let name = models.first().and_then(|path| path.strip_prefix("maps/")?.strip_suffix(".bsp"));
    let name = name.filter(|name| !name.contains(char::is_control)).ok_or(Garbled::Impossible("map name"))?;
    *world = World {
        models: (1..=u16::MAX).zip(models.iter().map(|path| Model::named(path))).collect(),
        sounds: (1..=u16::MAX).zip(sounds.iter().map(|path| without_extension(path).into())).collect(),
        slots,
        ..World::default()
    };
    Ok(News::NewMap(name.into()))
}

fn read_list(wire: &mut Wire<'_>) -> Parsed<Vec<String>> {
    let mut paths = Vec::new();
    while let path @ [_, ..] = wire.string()? {
        paths.push(String::from_utf8_lossy(path).into());
    }
    Ok(paths)
}

fn read_sound(wire: &mut Wire<'_>) -> Parsed<Sound> {
    let flags = wire.byte()?;
    wire.skip_flagged(flags, &[(1, 1)])?;
    let attenuation = if flags & 2 != 0 { f32::from(wire.byte()?) / 64.0 } else { 1.0 };
    wire.skip_flagged(flags, &[(32, 2)])?;
    // The channel has three bits of the source's number, or a byte of its own.
    let source = wire.short()? >> if flags & 8 != 0 { 0 } else { 3 };
    wire.skip_flagged(flags, &[(8, 1)])?;
    Ok(Sound { source, number: wire.short_or_byte(flags & 16 != 0)?, origin: wire.vector()?, attenuation })
}

fn read_own_body(wire: &mut Wire<'_>, world: &mut World) -> Parsed {
    let mut fields = u32::from(wire.short()?);
    for shift in [16, 24] {
        if fields >> (shift - 1) & 1 != 0 {
            fields |= u32::from(wire.byte()?) << shift;
        }
    }
    // The height and pitch of the view; then for each axis its two kinds of recoil, and the velocity.
    wire.skip_flagged(fields, &[(1, 1), (2, 1)])?;
    let mut axis = 0;
    world.velocity = wire.triple(|wire| {
        let fields = fields >> axis;
        axis += 1;
        wire.skip_flagged(fields, &[(1 << 2, ANGLE), (1 << 16, 4)])?;
        if fields & 1 << 5 != 0 { wire.float() } else { Ok(0.0) }
    })?;
    world.is_on_ground = fields & 1 << 10 != 0;
    // The items, and the zoom.
    wire.skip_flagged(fields, &[(1 << 9, 4), (1 << 19, 2)])
}
