//! Walls stop bodies and, unless they are low, sight.

use std::fmt;

use jazzyk_sdk::Result;

use crate::index::{Disc, Index};
use crate::map::check_inside;
use crate::space::{ANY, POSITIVE, Point, Space};
use crate::table::{Table, point_in};

const MOST_SIDES: usize = 10_000;

/// One `[[wall]]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Wall {
    pub corners: Vec<Point>,
    /// Its corners enclose something solid. Otherwise it is a line through them.
    pub is_block: bool,
    pub half_thickness: f64,
    pub is_low: bool,
}

pub struct Walls {
    pub all: Vec<Wall>,
    /// Each with the number of its wall.
    sides: Vec<(Point, Point, usize)>,
    /// Short pieces of the sides, since a disc round a long one would hold most of the map.
    pieces: Index,
    blocks: Index,
}

impl Wall {
    /// Adds the table's walls to `walls`.
    pub fn read_all(top: &Table<'_>, space: &Space, walls: &mut Vec<Wall>) -> Result<()> {
        let mut sides: usize = walls.iter().map(|wall| wall.sides().count()).sum();
        for table in top.tables("wall", &["line", "block", "thickness", "low"])? {
            let wall = Wall::read(&table, space)?;
            sides += wall.sides().count();
            if sides > MOST_SIDES {
                return Err(table.error("wall", format!("a map's walls have at most {MOST_SIDES} sides")));
            }
            walls.push(wall);
        }
        Ok(())
    }

    fn read(table: &Table<'_>, space: &Space) -> Result<Wall> {
        let points = |key| {
            table.get(key, "two or more points, such as [[0, 0], [4, 2]]", |item| {
                let points = item.get_ref().as_array()?.iter().map(|it| point_in(it, &ANY));
                points.collect::<Option<Vec<_>>>().filter(|points| points.len() > 1)
            })
        };
        let (key, corners) = match (points("line")?, points("block")?) {
            (Some(corners), None) => ("line", corners),
            (None, Some(corners)) => match corners[..] {
                [a, b] => ("block", vec![a, Point::new(b.x, a.y), b, Point::new(a.x, b.y)]),
                _ => ("block", corners),
            },
            _ => {
                return Err(table
                    .error("block", "a wall is either a `line` or a `block`")
                    .with_fix("give it one line such as line = [[0, 0], [4, 0]]"));
            }
        };
        if space.wraps {
            return Err(table.error(key, "a map whose edges wrap can have no walls"));
        }
        corners
            .iter()
            .try_for_each(|&it| check_inside(Some(it), space))
            .map_err(|cause| table.error(key, cause))?;
        let (is_block, side) = (key == "block", space.size.max_element());
        let thickness =
            table.number("thickness", &POSITIVE)?.unwrap_or(if is_block { 0.0 } else { side / 200.0 });
        // Rounding could take a body with no radius through a wall with no thickness.
        let half_thickness = (thickness / 2.0).clamp(side * 1e-6, side * 2.0);
        Ok(Wall { corners, is_block, half_thickness, is_low: table.flag("low")?.unwrap_or(false) })
    }

    pub fn sides(&self) -> impl Iterator<Item = (Point, Point)> {
        let next = self.corners[1..].iter().chain(self.corners.first().filter(|_| self.is_block));
        self.corners.iter().copied().zip(next.copied())
    }

    fn encloses(&self, point: Point) -> bool {
        let is_right_of_it = |&(a, b): &(Point, Point)| {
            (a.y > point.y) != (b.y > point.y) && point.x < a.x + (b.x - a.x) * (point.y - a.y) / (b.y - a.y)
        };
        self.sides().filter(is_right_of_it).count() % 2 == 1
    }
}

pub fn nearest_on(a: Point, b: Point, point: Point) -> Point {
    let share = (point - a).dot(b - a) / a.distance_squared(b);
    if share > 0.0 { a.lerp(b, share.min(1.0)) } else { a }
}

fn gap_between((a, b): (Point, Point), (c, d): (Point, Point)) -> f64 {
    let parts =
        |a: Point, b: Point, c: Point, d: Point| (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0;
    if parts(a, b, c, d) && parts(c, d, a, b) {
        return 0.0;
    }
    let gaps = [(a, b, c), (a, b, d), (c, d, a), (c, d, b)]
        .map(|(a, b, it)| nearest_on(a, b, it).distance_squared(it));
    gaps.into_iter().fold(f64::INFINITY, f64::min).sqrt()
}

impl Walls {
    pub fn new(all: Vec<Wall>, space: Space) -> Walls {
        let (mut sides, mut pieces, mut blocks) = (Vec::new(), Vec::new(), Vec::new());
        for (number, wall) in all.iter().enumerate() {
            for (a, b) in wall.sides() {
                let count = (a.distance(b) * 16.0 / space.size.max_element()).ceil().max(1.0);
                let radius = a.distance(b) / count / 2.0 + wall.half_thickness;
                let centres = (0..count as usize).map(|piece| a.lerp(b, (piece as f64 + 0.5) / count));
                pieces.extend(centres.map(|centre| Disc { centre, radius, number: sides.len() as u32 }));
                sides.push((a, b, number));
            }
            if wall.is_block {
                let centre = wall.corners.iter().sum::<Point>() / wall.corners.len() as f64;
                let radius = wall.corners.iter().map(|it| it.distance(centre)).fold(0.0, f64::max);
                blocks.push(Disc { centre, radius, number: number as u32 });
            }
        }
        Walls { all, sides, pieces: Index::new(space, pieces), blocks: Index::new(space, blocks) }
    }

    /// Whether a disc at `point` overlaps no wall.
    pub fn leave_room(&self, point: Point, radius: f64) -> bool {
        let mut is_inside = false;
        self.blocks.within(point, 0.0, |(_, wall)| is_inside |= self.all[wall as usize].encloses(point));
        !is_inside && self.let_pass(point, point, radius)
    }

    /// Whether a disc can go straight from one point to the other.
    pub fn let_pass(&self, from: Point, to: Point, radius: f64) -> bool {
        !self.stand_between(from, to, radius, true)
    }

    pub fn hide(&self, from: Point, to: Point) -> bool {
        self.stand_between(from, to, 0.0, false)
    }

    fn stand_between(&self, from: Point, to: Point, radius: f64, low_ones_count: bool) -> bool {
        let (least, most, mut is_met) = (from.min(to), from.max(to), false);
        self.pieces.within(from.midpoint(to), from.distance(to) / 2.0 + radius, |(_, side)| {
            let (a, b, wall) = self.sides[side as usize];
            let (wall, apart) = (&self.all[wall], radius + self.all[wall].half_thickness);
            let is_near = (a.min(b) - most).max(least - a.max(b)).max_element() < apart;
            is_met = is_met
                || (is_near && (low_ones_count || !wall.is_low) && gap_between((from, to), (a, b)) < apart);
        });
        is_met
    }

    /// Tells `meet` at what share of its way a disc would touch each side, and the normal there.
    pub fn contacts(&self, at: Point, radius: f64, way: Point, mut meet: impl FnMut(f64, Point)) {
        self.pieces.within(at, radius + way.length(), |(_, side)| {
            let (a, b, wall) = self.sides[side as usize];
            let apart = radius + self.all[wall].half_thickness;
            if let Some(along) = (b - a).try_normalize() {
                let normal = along.perp() * along.perp().dot(at - a).signum();
                let share = ((normal.dot(at - a) - apart) / -normal.dot(way)).max(0.0);
                if normal.dot(way) < 0.0 && (0.0..=a.distance(b)).contains(&along.dot(at + way * share - a)) {
                    meet(share, normal);
                }
            }
            for end in [a, b] {
                if let Some((share, normal)) = crate::motion::contact_with_disc(at - end, apart, way) {
                    meet(share, normal);
                }
            }
        });
    }
}

impl PartialEq for Walls {
    fn eq(&self, other: &Walls) -> bool {
        self.all == other.all
    }
}

impl fmt::Debug for Walls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.all.fmt(f)
    }
}
