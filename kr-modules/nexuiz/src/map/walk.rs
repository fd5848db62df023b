//! Sonar that follows the floor: a player's box, moved in strides.

use glam::Vec3;

use super::hull::{Sweep, stuff};
use super::scene::{Hit, LEVEL_ENOUGH, Scene, surface_of};
use crate::vocabulary::Surface;

const HALF_SIZE: Vec3 = Vec3::new(16.0, 16.0, 34.5);
/// From a player's position to the middle of its box.
const TO_CENTRE: Vec3 = Vec3::new(0.0, 0.0, 10.5);
const STEP_UP: f32 = 34.0;
const STEP_DOWN: f32 = 64.0;
/// How high a run carries a player up a slope that is too steep to stand on.
const SCRAMBLE: f32 = 18.0;
const DEEPEST_FALL: f32 = 4096.0;
/// Half the box's width, so that no hole that it fits well is passed over.
const STRIDE: f32 = 16.0;
const HAZARDS: u8 = stuff::LAVA | stuff::SLIME | stuff::HARM | stuff::TELEPORTER | stuff::PAD;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Walk {
    pub distance: f32,
    pub end: Surface,
    pub rise: f32,
}

#[derive(Clone, Copy)]
struct Walker<'a> {
    scene: Scene<'a>,
    /// Those that it does not start in: it must be able to find its way out of lava.
    hazards: u8,
    centre: Vec3,
    is_firm: bool,
    /// The height of `centre` where it last stood firmly.
    firm_height: f32,
}

impl Scene<'_> {
    /// `direction` is level and of length 1.
    pub fn walk(self, position: Vec3, direction: Vec3, reach: f32) -> Walk {
        let mut walker = Walker::standing(self, position + TO_CENTRE);
        let mut walk = Walk { distance: 0.0, end: Surface::Clear, rise: 0.0 };
        let (mut covered, mut stride, mut trouble_ends) = (0.0, STRIDE, 0.0);
        while covered < reach {
            let length = stride.min(reach - covered);
            match walker.advanced(direction * length) {
                Ok(next) if next.is_firm || !walker.is_firm || stride <= 1.0 => {
                    (walker, covered) = (next, covered + length);
                    if covered > trouble_ends {
                        stride = STRIDE;
                    }
                    if walker.is_firm || covered >= reach {
                        (walk.distance, walk.rise) = (covered, walker.centre.z - TO_CENTRE.z - position.z);
                    }
                }
                Err(end) if stride <= 1.0 => return Walk { end, ..walk },
                // Shorter strides find the very place where the firm floor ends.
                _ => (stride, trouble_ends) = (stride / 2.0, covered + length),
            }
        }
        walk
    }
}

impl<'a> Walker<'a> {
    fn standing(scene: Scene<'a>, centre: Vec3) -> Walker<'a> {
        let hazards = HAZARDS & !scene.touched(&sweep(centre, Vec3::ZERO), HAZARDS);
        let mut walker = Walker { scene, hazards, centre, is_firm: true, firm_height: 0.0 };
        if let (floor, Some(_)) = walker.slide(centre, Vec3::NEG_Z * DEEPEST_FALL) {
            walker.centre = floor;
        }
        walker.firm_height = walker.centre.z;
        walker
    }

    /// Where one stride leads, or what prevents it.
    fn advanced(&self, travel: Vec3) -> Result<Walker<'a>, Surface> {
        let (mut ahead, obstacle) = self.slide(self.centre, travel);
        if obstacle.is_some() {
            let (raised, _) = self.slide(self.centre, Vec3::Z * (self.firm_height + STEP_UP - self.centre.z));
            ahead = match self.slide(raised, travel) {
                (ahead, None) => ahead,
                (_, Some(hit)) => return Err(if hit.moves { Surface::Mover } else { Surface::Wall }),
            };
        }
        let (landing, floor) = self.slide(ahead, Vec3::Z * (self.firm_height - STEP_DOWN - ahead.z).min(0.0));
        let Some(floor) = floor else { return Err(self.fall(ahead)) };
        if let Some(hazard) = self.hazard(landing, landing.with_z(self.centre.z.max(landing.z))) {
            return Err(hazard);
        }
        let is_firm = floor.contact.normal.z >= LEVEL_ENOUGH;
        if !is_firm && landing.z > self.firm_height + SCRAMBLE {
            return Err(Surface::Wall);
        }
        let firm_height = if is_firm { landing.z } else { self.firm_height };
        Ok(Walker { centre: landing, is_firm, firm_height, ..*self })
    }

    /// What comes of falling from here. The box is put clear of the edge where it can be, as a player's
    /// speed would put it, so that a ledge or a slanted side does not hide what is at the bottom.
    fn fall(&self, from: Vec3) -> Surface {
        let outward = (from - self.centre).with_z(0.0).normalize_or_zero() * 2.0 * STRIDE;
        let outcome = |from| match self.slide(from, Vec3::NEG_Z * DEEPEST_FALL) {
            (bottom, Some(_)) => self.hazard(from, bottom),
            (bottom, None) => self.hazard(from, bottom).or(Some(Surface::Harm)),
        };
        outcome(from).or_else(|| outcome(self.slide(from, outward).0)).unwrap_or(Surface::Drop)
    }

    fn hazard(&self, from: Vec3, to: Vec3) -> Option<Surface> {
        surface_of(self.scene.touched(&sweep(from, to - from), self.hazards))
    }

    fn slide(&self, from: Vec3, travel: Vec3) -> (Vec3, Option<Hit>) {
        let hit = self.scene.first_hit(&sweep(from, travel), stuff::BLOCKING);
        (from + travel * hit.map_or(1.0, |hit| hit.contact.fraction), hit)
    }
}

fn sweep(centre: Vec3, travel: Vec3) -> Sweep {
    Sweep { centre, half_size: HALF_SIZE, travel }
}
