//! The rectangle that all happens in, and numbers that make sense there.

use glam::DVec2;
use jazzyk_sdk::bytes::{Reader, Writer, damaged};
use jazzyk_sdk::{Random, Result};

pub type Point = DVec2;

/// No length, time or weight is larger, so that no sum of squares overflows.
pub const LARGEST: f64 = 1e9;

/// From the origin to `size`, with y upward.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Space {
    pub size: Point,
    /// Whether opposite edges are joined.
    pub wraps: bool,
}

impl Space {
    /// The shortest way from one point to another.
    #[inline]
    pub fn offset(&self, from: Point, to: Point) -> Point {
        let offset = to - from;
        if self.wraps { offset - (offset / self.size).round() * self.size } else { offset }
    }

    pub fn holds(&self, point: Point) -> bool {
        point.cmpge(Point::ZERO).all() && point.cmple(self.size).all()
    }

    /// Brings a disc that has left the space back into it.
    pub fn confine(&self, centre: Point, radius: f64) -> Point {
        if self.wraps {
            return centre.rem_euclid(self.size);
        }
        let margin = Point::splat(radius).min(self.size / 2.0);
        centre.clamp(margin, self.size - margin)
    }
}

/// The numbers that make sense in one place.
pub struct Quantity {
    least: f64,
    pub rule: &'static str,
}

pub const ANY: Quantity = Quantity { least: -LARGEST, rule: "a number from -1e9 to 1e9" };
pub const NOT_NEGATIVE: Quantity = Quantity { least: 0.0, rule: "a number from 0 to 1e9" };
pub const POSITIVE: Quantity = Quantity { least: 1e-9, rule: "a number from 1e-9 to 1e9" };

impl Quantity {
    #[inline]
    pub fn admits(&self, number: f64) -> bool {
        (self.least..=LARGEST).contains(&number)
    }
}

// The system's sine differs in its last bit between machines, and a seeded run must not.
pub fn direction(angle: f64) -> Point {
    let (sine, cosine) = libm::sincos(angle);
    Point::new(cosine, sine)
}

pub fn angle(direction: Point) -> f64 {
    libm::atan2(direction.y, direction.x)
}

pub fn random_direction(random: &mut Random) -> Point {
    direction(random.fraction() * std::f64::consts::TAU)
}

#[inline]
pub fn write_point(writer: &mut Writer, point: Point) -> &mut Writer {
    writer.float(point.x).float(point.y)
}

#[inline]
pub fn read_point(reader: &mut Reader<'_>) -> Result<Point> {
    Some(Point::new(reader.float()?, reader.float()?)).filter(|point| point.is_finite()).ok_or_else(damaged)
}
