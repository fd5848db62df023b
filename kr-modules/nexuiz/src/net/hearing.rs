//! Sounds, and what a player makes of them: who shoots, and what it has picked up.

use std::collections::BTreeMap;

use glam::Vec3;

use super::messages::Sound;
use super::perception::carried_flag;
use super::world::World;
use crate::angles::Direction;
use crate::senses::Event;
use crate::vocabulary::ItemType;

/// How far a sound of attenuation 1 carries.
const EARSHOT: f32 = 1200.0;
/// How far a player can be from an item, one frame after touching it.
const PICKING_REACH: f32 = 256.0;
/// How many seconds a shot can take to arrive.
const FLIGHT_TIME: f32 = 1.5;

#[derive(Default)]
pub struct Hearing {
    /// When and where each other player was last heard to fire.
    shots: BTreeMap<u16, (f32, Vec3)>,
    /// Those of the last frame.
    items: Vec<Lying>,
    flag: Option<(u16, ItemType)>,
}

#[derive(Clone, Copy)]
struct Lying {
    id: u16,
    item: ItemType,
    origin: Vec3,
    is_there: bool,
}

impl Hearing {
    pub fn hear(&mut self, sound: &Sound, world: &World) -> Option<Event> {
        // One that is the same everywhere must not give its place away.
        let has_place = sound.attenuation > 0.0 && sound.source != world.own_id;
        let offset = if has_place { sound.origin - world.position() } else { Vec3::ZERO };
        let name = world.sounds.get(&sound.number)?;
        if name == "misc/null" || offset.length() * sound.attenuation >= EARSHOT {
            return None;
        }
        if has_place && world.slot_of(sound.source).is_some() && name.contains("fire") {
            self.shots.insert(sound.source, (world.time, sound.origin));
        }
        let (distance, yaw) = (offset.length().round() as u32, Direction::of(offset).whole_yaw());
        Some(Event::Sound { name: name.clone(), distance, yaw })
    }

    /// Towards the nearest shot that may just have arrived.
    pub fn likely_attacker(&self, world: &World) -> Option<Direction> {
        let recent = self.shots.values().filter(|(time, _)| world.time - time <= FLIGHT_TIME);
        let offsets = recent.map(|(_, place)| place - world.position());
        offsets.min_by_key(|offset| offset.length().to_bits()).map(Direction::of)
    }

    /// Called for each frame, with its sounds. The game tells of a pick-up only by a sound from the player.
    pub fn notice_pickings(&mut self, sounds: &[Sound], world: &World, events: &mut Vec<Event>) {
        if std::mem::replace(&mut self.flag, carried_flag(world)).is_none() {
            events.extend(self.flag.map(|(id, item)| Event::Picked { item, id }));
        }
        let lying = world.entities.iter().filter_map(|(&id, entity)| {
            Some(Lying {
                id,
                item: world.item_type(entity)?,
                origin: entity.origin,
                is_there: entity.is_plain_to_see(),
            })
        });
        let before = std::mem::replace(&mut self.items, lying.collect());
        let is_among = |items: &[Lying], id| items.iter().any(|lying| lying.id == id && lying.is_there);
        let distance = |lying: &Lying| lying.origin.distance(world.position());
        let mut picked = Vec::new();
        for sound in sounds.iter().filter(|sound| sound.source == world.own_id) {
            let Some(name) = world.sounds.get(&sound.number) else { continue };
            let likely = before.iter().chain(&self.items).filter(|lying| {
                lying.item.item().sound == name
                    && distance(lying) < PICKING_REACH
                    && !picked.contains(&lying.id)
            });
            // Best is one that has just gone. But weapons may stay, and an item may go the moment it is back.
            let has_just_gone = |id| is_among(&before, id) && !is_among(&self.items, id);
            if let Some(lying) =
                likely.min_by_key(|lying| (!has_just_gone(lying.id), distance(lying).to_bits()))
            {
                picked.push(lying.id);
                events.push(Event::Picked { item: lying.item, id: lying.id });
            }
        }
    }
}
