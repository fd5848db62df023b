//! A map at one moment, with its doors and lifts where the server has them.

use glam::{EulerRot, Mat3, Vec3};

use super::Map;
use super::hull::{Contact, Sweep, stuff};
use super::tree::precedes;
use crate::vocabulary::Surface;

/// A surface whose normal rises less than this is too steep to stand on.
pub const LEVEL_ENOUGH: f32 = 0.7;

/// Where one of the map's parts is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    pub model: u16,
    pub origin: Vec3,
    /// Pitch, yaw and roll in degrees.
    pub angles: Vec3,
}

#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub map: &'a Map,
    pub placements: &'a [Placement],
}

#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub contact: Contact,
    pub moves: bool,
}

impl Scene<'_> {
    /// How far a ray gets, and what it meets. It passes out of a liquid or a trigger that it starts in.
    pub fn ray(self, from: Vec3, travel: Vec3) -> (f32, Surface) {
        let around = self.touched(&ray(from, Vec3::ZERO), !stuff::BLOCKING);
        let Some(Hit { contact, moves }) = self.first_hit(&ray(from, travel), !around) else {
            return (travel.length(), Surface::Clear);
        };
        let surface = surface_of(contact.stuff).unwrap_or(match contact.normal.z {
            _ if moves => Surface::Mover,
            LEVEL_ENOUGH.. => Surface::Floor,
            _ => Surface::Wall,
        });
        (travel.length() * contact.fraction, surface)
    }

    pub fn is_in_sight(self, eyes: Vec3, point: Vec3) -> bool {
        self.first_hit(&ray(eyes, point - eyes), stuff::SOLID | stuff::LAVA | stuff::SLIME).is_none()
    }

    pub fn liquid_at(self, point: Vec3) -> Option<Surface> {
        surface_of(self.touched(&ray(point, Vec3::ZERO), stuff::LIQUID))
    }

    pub(super) fn touched(self, sweep: &Sweep, stuff: u8) -> u8 {
        self.map.world.touched(sweep, stuff)
    }

    pub(super) fn first_hit(self, sweep: &Sweep, stuff: u8) -> Option<Hit> {
        let mut first =
            self.map.world.first_contact(sweep, stuff).map(|contact| Hit { contact, moves: false });
        for placement in self.placements {
            let Some(part) = self.map.part(placement.model) else { continue };
            // The box turns with a turned part, which is near enough for one so nearly round.
            let turn = placement.rotation();
            let (centre, travel) = (sweep.centre - placement.origin, sweep.travel);
            let inside =
                Sweep { centre: turn.transpose() * centre, travel: turn.transpose() * travel, ..*sweep };
            if let Some(contact) = part.tree.first_contact(&inside, stuff) {
                let contact = Contact { normal: turn * contact.normal, ..contact };
                if first.is_none_or(|first| precedes(&contact, &first.contact)) {
                    first = Some(Hit { contact, moves: part.moves });
                }
            }
        }
        first
    }
}

impl Placement {
    fn rotation(&self) -> Mat3 {
        if self.angles == Vec3::ZERO {
            return Mat3::IDENTITY;
        }
        let [pitch, yaw, roll] = self.angles.to_array().map(f32::to_radians);
        Mat3::from_euler(EulerRot::ZYX, yaw, pitch, roll)
    }
}

fn ray(from: Vec3, travel: Vec3) -> Sweep {
    Sweep { centre: from, half_size: Vec3::ZERO, travel }
}

/// The worst of some stuff that a player can enter.
pub(super) fn surface_of(touched: u8) -> Option<Surface> {
    const WORST_FIRST: [(u8, Surface); 6] = [
        (stuff::LAVA, Surface::Lava),
        (stuff::SLIME, Surface::Slime),
        (stuff::HARM, Surface::Harm),
        (stuff::TELEPORTER, Surface::Teleporter),
        (stuff::PAD, Surface::Pad),
        (stuff::WATER, Surface::Water),
    ];
    WORST_FIRST.iter().find(|(stuff, _)| touched & stuff != 0).map(|&(_, surface)| surface)
}
