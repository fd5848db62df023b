//! Takes from the world what a player could know of it.

use glam::Vec3;

use super::entities::Entity;
use super::world::{Model, Slot, World, stat};
use crate::map::{Map, Placement, Scene};
use crate::senses::{Body, Frame, Player, TO_EYES, TO_FEET, Thing};
use crate::vocabulary::{ItemType, State, Team, WEAPONS};

/// The game marks these states by a player's health.
const HEALTH_WHILE_WATCHING: i32 = -666;
const HEALTH_AFTER_THE_END: i32 = -2342;
/// A player's model as it falls, and as it lies.
const POSES_OF_THE_DEAD: [u16; 4] = [0, 1, 17, 18];

pub fn frame(world: &World, map: &Map) -> Frame {
    let placements: Vec<_> =
        world.entities.values().filter_map(|entity| placement(entity, world, map)).collect();
    let scene = Scene { map, placements: &placements };
    let body = body(world, scene);
    let eyes = body.position + TO_EYES;
    let mut things: Vec<_> =
        world.entities.iter().filter_map(|(&id, entity)| thing(id, entity, world)).collect();
    things.retain(|thing| {
        scene.is_in_sight(eyes, thing.middle())
            || thing.item.is_none() && scene.is_in_sight(eyes, thing.position.as_vec3() + TO_EYES)
    });
    things.sort_by_key(|thing| thing.position.as_vec3().distance(body.position).to_bits());
    let players = (1..).zip(&world.slots).filter_map(|(id, slot)| {
        Some(Player { id, name: slot.name.clone()?, team: team(slot, world), score: slot.score })
    });
    let (players, time) = (players.collect(), world.time);
    Frame { map: map.name.clone(), checksum: map.checksum, time, body, players, things, placements }
}

fn body(world: &World, scene: Scene<'_>) -> Body {
    let state = match world.stat(stat::HEALTH) {
        _ if world.has_ended => State::Finished,
        HEALTH_AFTER_THE_END => State::Finished,
        HEALTH_WHILE_WATCHING => State::Watching,
        1.. => State::Alive,
        _ => State::Dead,
    };
    Body {
        id: world.own_id,
        state,
        position: world.position(),
        velocity: world.velocity.round().as_ivec3(),
        is_on_ground: world.is_on_ground,
        liquid: scene.liquid_at(world.position() + TO_FEET + Vec3::Z),
        health: if state == State::Alive { world.stat(stat::HEALTH) } else { 0 },
        armor: world.stat(stat::ARMOR),
        ammo: ammo(world),
        weapon: world
            .stat(stat::WEAPON)
            .try_into()
            .ok()
            .filter(|&n| usize::from(n) <= WEAPONS.len())
            .unwrap_or(0),
        weapons: world.stat(stat::WEAPONS) as u16,
        flag: carried_flag(world).map(|(_, flag)| flag),
    }
}

fn ammo(world: &World) -> i32 {
    let weapon = usize::try_from(world.stat(stat::WEAPON)).ok().and_then(|n| WEAPONS.get(n.checked_sub(1)?));
    match weapon.copied().unwrap_or_default() {
        "shotgun" => world.stat(stat::SHELLS),
        "uzi" | "campingrifle" => world.stat(stat::BULLETS),
        "grenadelauncher" | "hagar" | "rocketlauncher" | "fireball" => world.stat(stat::ROCKETS),
        "electro" | "crylink" | "nex" | "minstanex" | "hook" | "hlac" => world.stat(stat::CELLS),
        _ => 0,
    }
}

pub fn carried_flag(world: &World) -> Option<(u16, ItemType)> {
    let carried =
        world.entities.iter().filter(|(_, entity)| entity.carrier != 0 && entity.carrier == world.own_id);
    carried
        .filter_map(|(&id, entity)| Some((id, world.item_type(entity)?)))
        .find(|(_, it)| it.item().kind == "flag")
}

fn team(slot: &Slot, world: &World) -> Team {
    match slot.colours & 15 {
        _ if slot.is_watching || !world.script.has_teams => Team::None,
        4 => Team::Red,
        13 => Team::Blue,
        12 => Team::Yellow,
        9 => Team::Pink,
        _ => Team::None,
    }
}

fn placement(entity: &Entity, world: &World, map: &Map) -> Option<Placement> {
    let &Model::Part(model) = world.models.get(&entity.model)? else { return None };
    map.has_part(model).then_some(Placement { model, origin: entity.origin, angles: entity.angles })
}

fn thing(id: u16, entity: &Entity, world: &World) -> Option<Thing> {
    if !entity.is_plain_to_see() || id == world.own_id || entity.carrier == world.own_id {
        return None;
    }
    let item = match world.slot_of(id) {
        Some(slot) if slot.is_watching || POSES_OF_THE_DEAD.contains(&entity.pose) => return None,
        Some(_) => None,
        None => Some(world.item_type(entity)?),
    };
    let holder = if entity.carrier == 0 { entity } else { world.entities.get(&entity.carrier)? };
    Some(Thing { id, item, position: holder.origin.round().as_ivec3() })
}
