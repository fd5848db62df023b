//! The part of a world that its run has changed or drawn at random. The rest comes from the settings.

use jazzyk_sdk::bytes::{Reader, Writer, damaged};
use jazzyk_sdk::{Error, Result};

use crate::space::{read_point, write_point};
use crate::town::walking::Walker;
use crate::world::{Record, World};

pub fn save(world: &World, writer: &mut Writer) {
    writer.unsigned(world.ticks).count(world.bodies.len()).count(world.objects.len());
    for object in &world.objects {
        write_point(write_point(writer, object.at), object.heading);
        writer.unsigned(object.stock).byte(object.is_present.into());
    }
    for body in &world.bodies {
        let Some(body) = body else {
            writer.byte(0);
            continue;
        };
        let Record { travelled, bumps, taken, delivered } = body.record;
        writer
            .byte(1)
            .byte(body.has_bumped.into())
            .text(body.carrying.map_or("", |it| &world.groups[it].kind));
        writer.float(travelled).unsigned(bumps).unsigned(taken).unsigned(delivered);
        body.walker.save(writer);
    }
}

/// Into a new world that has admitted its agents.
pub fn load(world: &mut World, reader: &mut Reader<'_>) -> Result<()> {
    let misfit = || {
        Error::new("the saved arena has other agents or things than this one")
            .with_fix("resume with the map and the team that were saved, or start afresh")
    };
    // Far more than any run reaches, and far from overflowing.
    let tally =
        |reader: &mut Reader<'_>| Some(reader.unsigned()?).filter(|it| *it < 1 << 60).ok_or_else(damaged);
    world.ticks = tally(reader)?;
    if (reader.count()?, reader.count()?) != (world.bodies.len(), world.objects.len()) {
        return Err(misfit());
    }
    for number in 0..world.objects.len() {
        let object = &mut world.objects[number];
        (object.at, object.heading) = (read_point(reader)?, read_point(reader)?);
        if !world.space.holds(object.at) {
            return Err(misfit());
        }
        object.stock = reader.unsigned()?;
        object.is_present &= reader.byte()? != 0;
        world.note_change(number);
    }
    for number in 0..world.bodies.len() {
        if reader.byte()? == 0 {
            continue;
        }
        let has_bumped = reader.byte()? != 0;
        let carrying = Some(reader.text()?).filter(|kind| !kind.is_empty()).map(|kind| world.group_for(kind));
        let (travelled, bumps) = (reader.float()?, tally(reader)?);
        let record = Record { travelled, bumps, taken: tally(reader)?, delivered: tally(reader)? };
        let walker = Walker::load(reader)?;
        if let Some(body) = &mut world.bodies[number] {
            body.walker = walker;
            (body.has_bumped, body.carrying, body.record) = (has_bumped, carrying, record);
        }
    }
    Ok(())
}
