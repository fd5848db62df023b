//! Convex pieces of a map, and what a moving box does to one.

use glam::Vec3;

use super::EXTENT;

/// What a hull is made of, as bits.
pub mod stuff {
    pub const SOLID: u8 = 1;
    /// Stops players, but not their view.
    pub const BARRIER: u8 = 2;
    pub const WATER: u8 = 4;
    pub const SLIME: u8 = 8;
    pub const LAVA: u8 = 16;
    pub const HARM: u8 = 32;
    pub const TELEPORTER: u8 = 64;
    pub const PAD: u8 = 128;

    pub const BLOCKING: u8 = SOLID | BARRIER;
    pub const LIQUID: u8 = WATER | SLIME | LAVA;
}

/// How far short of a surface a sweep stops, as in the game.
const SKIN: f32 = 1.0 / 32.0;

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub low: Vec3,
    pub high: Vec3,
}

impl Bounds {
    pub const EMPTY: Bounds = Bounds { low: Vec3::INFINITY, high: Vec3::NEG_INFINITY };

    pub fn around(points: &[Vec3]) -> Bounds {
        points.iter().fold(Bounds::EMPTY, |all, &point| all.with(Bounds { low: point, high: point }))
    }

    pub fn with(self, other: Bounds) -> Bounds {
        Bounds { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn centre(self) -> Vec3 {
        (self.low + self.high) * 0.5
    }
}

/// The points behind it are inside.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    pub normal: Vec3,
    pub distance: f32,
}

/// A box that moves in a straight line. A ray is one of no size.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    pub centre: Vec3,
    pub half_size: Vec3,
    pub travel: Vec3,
}

#[derive(Clone, Copy, Debug)]
pub struct Contact {
    /// How much of the travel comes before it.
    pub fraction: f32,
    pub normal: Vec3,
    pub stuff: u8,
}

pub struct Hull {
    pub bounds: Bounds,
    pub stuff: u8,
    shape: Shape,
}

enum Shape {
    /// The map's compiler has added the bevels that a box needs.
    Brush(Box<[Plane]>),
    Triangle([Vec3; 3]),
}

impl Hull {
    pub fn brush(planes: Box<[Plane]>, stuff: u8) -> Hull {
        let mut bounds = Bounds { low: Vec3::splat(-EXTENT), high: Vec3::splat(EXTENT) };
        for plane in &planes {
            for (index, axis) in Vec3::AXES.into_iter().enumerate() {
                if plane.normal == axis {
                    bounds.high[index] = bounds.high[index].min(plane.distance);
                } else if plane.normal == -axis {
                    bounds.low[index] = bounds.low[index].max(-plane.distance);
                }
            }
        }
        Hull { bounds, stuff, shape: Shape::Brush(planes) }
    }

    pub fn triangle(corners: [Vec3; 3], stuff: u8) -> Option<Hull> {
        let has_area = (corners[1] - corners[0]).cross(corners[2] - corners[0]).length_squared() > 0.01;
        has_area.then(|| Hull { bounds: Bounds::around(&corners), stuff, shape: Shape::Triangle(corners) })
    }

    /// Where the sweep runs into it. A box that starts inside may move out or along, but not further in:
    /// rounding leaves a player's own box a little inside what it touches.
    pub fn contact(&self, sweep: &Sweep) -> Option<Contact> {
        let passage = self.passage(sweep)?;
        let (fraction, normal) = passage.entry.or_else(|| {
            let normal = passage.nearest_side?.1;
            (normal.dot(sweep.travel) < -SKIN).then_some((0.0, normal))
        })?;
        Some(Contact { fraction, normal, stuff: self.stuff })
    }

    /// Whether the box overlaps it anywhere on the way.
    pub fn touches(&self, sweep: &Sweep) -> bool {
        self.passage(sweep).is_some()
    }

    fn passage(&self, sweep: &Sweep) -> Option<Passage> {
        let mut passage = Passage { from: f32::NEG_INFINITY, to: 1.0, entry: None, nearest_side: None };
        match &self.shape {
            Shape::Brush(planes) => planes.iter().try_for_each(|&plane| passage.clip(plane, sweep))?,
            // A box misses a triangle exactly when one of these thirteen directions separates them.
            &Shape::Triangle([a, b, c]) => {
                let bevels = [b - a, c - b, a - c].map(|edge| Vec3::AXES.map(|axis| edge.cross(axis)));
                let face = [(b - a).cross(c - a)];
                for direction in face.iter().chain(&Vec3::AXES).chain(bevels.as_flattened()) {
                    let Some(normal) = direction.try_normalize() else { continue };
                    let reach = Vec3::new(normal.dot(a), normal.dot(b), normal.dot(c));
                    // Some thickness, so that no ray slips between two triangles.
                    passage.clip(Plane { normal, distance: reach.max_element() + SKIN / 4.0 }, sweep)?;
                    passage
                        .clip(Plane { normal: -normal, distance: SKIN / 4.0 - reach.min_element() }, sweep)?;
                }
            }
        }
        Some(passage)
    }
}

/// The part of a sweep that is behind all the planes so far.
struct Passage {
    from: f32,
    to: f32,
    /// Where to stop, and the surface there. `None` while the sweep starts inside.
    entry: Option<(f32, Vec3)>,
    /// The height of the start over the side that it is least far behind, and that side.
    nearest_side: Option<(f32, Vec3)>,
}

impl Passage {
    /// `None` if nothing is left.
    fn clip(&mut self, plane: Plane, sweep: &Sweep) -> Option<()> {
        let start = plane.normal.dot(sweep.centre) - plane.distance - plane.normal.abs().dot(sweep.half_size);
        let approach = -plane.normal.dot(sweep.travel);
        if start > 0.0 {
            if start >= approach {
                return None;
            }
            if start / approach > self.from {
                self.from = start / approach;
                self.entry = Some((((start - SKIN) / approach).max(0.0), plane.normal));
            }
        } else {
            if start > approach {
                self.to = self.to.min(start / approach);
            }
            if self.nearest_side.is_none_or(|(height, _)| start > height) {
                self.nearest_side = Some((start, plane.normal));
            }
        }
        (self.from <= self.to).then_some(())
    }
}
