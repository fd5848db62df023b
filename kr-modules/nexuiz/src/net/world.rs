//! What the server has told us of the present map. It is more than a player could know.

use std::collections::BTreeMap;

use glam::Vec3;

use super::entities::Entity;
use super::script::Script;
use crate::vocabulary::ItemType;

#[derive(Default)]
pub struct World {
    pub models: BTreeMap<u16, Model>,
    /// Their files, without the extension.
    pub sounds: BTreeMap<u16, String>,
    /// The players are entities 1 and up, one for each slot.
    pub slots: Vec<Slot>,
    /// Those that the last message took from their slots. It may hold their last words too.
    pub former_names: Vec<String>,
    pub own_id: u16,
    pub time: f32,
    pub stats: BTreeMap<u8, i32>,
    pub entities: BTreeMap<u16, Entity>,
    pub velocity: Vec3,
    pub is_on_ground: bool,
    pub has_ended: bool,
    pub script: Script,
}

#[derive(Clone, Default)]
pub struct Slot {
    /// `None` while it is free.
    pub name: Option<String>,
    pub colours: u8,
    pub is_watching: bool,
    pub score: i32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Model {
    Item(ItemType),
    /// Red or blue, by the entity's skin.
    Flag,
    /// A part of the map, by its number there.
    Part(u16),
    Other,
}

impl Model {
    pub fn named(path: &str) -> Model {
        let file = path.rsplit('/').next().unwrap_or(path);
        match (path.strip_prefix('*'), without_extension(file)) {
            (Some(number), _) => number.parse().map_or(Model::Other, Model::Part),
            (None, "flags") => Model::Flag,
            (None, name) => ItemType::with_model(name).map_or(Model::Other, Model::Item),
        }
    }
}

pub fn without_extension(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(stem, _)| stem)
}

/// The numbers of the values on a player's screen.
pub mod stat {
    pub const HEALTH: u8 = 0;
    pub const ARMOR: u8 = 4;
    pub const SHELLS: u8 = 6;
    pub const BULLETS: u8 = 7;
    pub const ROCKETS: u8 = 8;
    pub const CELLS: u8 = 9;
    pub const WEAPON: u8 = 10;
    pub const WEAPONS: u8 = 35;
}

impl World {
    pub fn stat(&self, number: u8) -> i32 {
        self.stats.get(&number).copied().unwrap_or(0)
    }

    pub fn position(&self) -> Vec3 {
        self.entities.get(&self.own_id).map_or(Vec3::ZERO, |own| own.origin)
    }

    pub fn slot_of(&self, id: u16) -> Option<&Slot> {
        self.slots.get(usize::from(id).checked_sub(1)?)
    }

    pub fn item_type(&self, entity: &Entity) -> Option<ItemType> {
        match self.models.get(&entity.model)? {
            Model::Item(item) => Some(*item),
            Model::Flag => ItemType::with_model(if entity.skin == 0 { "flag_red" } else { "flag_blue" }),
            Model::Part(_) | Model::Other => None,
        }
    }
}
