//! All that a step can sense, as the game's side hands it to the agent's.

use glam::{IVec3, Vec3};

use crate::angles::Direction;
use crate::map::Placement;
use crate::vocabulary::{ItemType, State, Surface, Team};

/// From a player's position.
pub const TO_EYES: Vec3 = Vec3::new(0.0, 0.0, 35.0);
pub const TO_FEET: Vec3 = Vec3::new(0.0, 0.0, -24.0);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Senses {
    pub lives: u32,
    pub maps: u32,
    /// `None` while a map loads.
    pub frame: Option<Frame>,
    pub view: Direction,
    pub events: Vec<Event>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub map: String,
    pub checksum: u32,
    pub time: f32,
    pub body: Body,
    pub players: Vec<Player>,
    /// What no wall hides, all round, the nearest first.
    pub things: Vec<Thing>,
    pub placements: Vec<Placement>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    pub id: u16,
    pub state: State,
    pub position: Vec3,
    pub velocity: IVec3,
    pub is_on_ground: bool,
    pub liquid: Option<Surface>,
    pub health: i32,
    pub armor: i32,
    pub ammo: i32,
    /// From 1; 0 for none.
    pub weapon: u8,
    /// A bit for each weapon.
    pub weapons: u16,
    pub flag: Option<ItemType>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Player {
    pub id: u16,
    pub name: String,
    pub team: Team,
    pub score: i32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Thing {
    pub id: u16,
    /// `None` for a player.
    pub item: Option<ItemType>,
    pub position: IVec3,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Damage { amount: u16, yaw: u16 },
    Picked { item: ItemType, id: u16 },
    Chat { name: String, text: String },
    Message(String),
    Sound { name: String, distance: u32, yaw: u16 },
}

impl Senses {
    pub fn state(&self) -> State {
        self.frame.as_ref().map_or(State::Loading, |frame| frame.body.state)
    }
}

impl Frame {
    pub fn player(&self, id: u16) -> Option<&Player> {
        self.players.iter().find(|player| player.id == id)
    }
}

impl Thing {
    /// Where to look at it. An item's position is at its foot.
    pub fn middle(&self) -> Vec3 {
        self.position.as_vec3() + Vec3::Z * if self.item.is_some() { 16.0 } else { 10.0 }
    }
}
