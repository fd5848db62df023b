//! How a body follows its steering, and what stops it.

use std::f64::consts::PI;

use crate::space::{Point, direction};
use crate::world::World;

/// Moves one agent for a tick, and says whether anything changed that can be sensed.
pub fn step(world: &mut World, number: usize, steering: Point) -> bool {
    let (object, Some(body)) = (&world.objects[number], &world.bodies[number]) else { return false };
    let before = (object.at, object.heading, body.has_bumped);
    let (heading, stride) = match steering.try_normalize() {
        Some(wanted) => (
            turned(object.heading, wanted, body.build.turn * world.tick),
            steering.length().min(1.0) * body.build.speed * world.tick,
        ),
        None => (object.heading, 0.0),
    };
    let (at, travelled, has_bumped) = slide(world, object.at, object.radius, heading * stride);
    (world.objects[number].at, world.objects[number].heading) = (at, heading);
    if let Some(body) = &mut world.bodies[number] {
        body.has_bumped = has_bumped;
        body.record.travelled += travelled;
        body.record.bumps += u64::from(has_bumped);
    }
    before != (at, heading, has_bumped)
}

/// From one unit vector toward another, by at most `most` radians.
fn turned(from: Point, to: Point, most: f64) -> Point {
    if most >= PI {
        return to;
    }
    let limit = direction(most.copysign(from.perp_dot(to)));
    if from.dot(to) >= limit.x { to } else { limit.rotate(from).normalize() }
}

/// Moves a disc until it meets something solid, and then along that. Gives where it ends, how far it went,
/// and whether it met anything.
pub fn slide(world: &World, mut at: Point, radius: f64, mut way: Point) -> (Point, f64, bool) {
    const MOST_CONTACTS: usize = 3;
    let (mut travelled, mut has_bumped) = (0.0, false);
    for _ in 0..MOST_CONTACTS {
        if way == Point::ZERO {
            break;
        }
        let contact = first_contact(world, at, radius, way);
        let (share, normal) = contact.unwrap_or((1.0, Point::ZERO));
        at += way * share;
        // A body that starts across an edge must not be thrown back, perhaps into something solid.
        at = world.space.confine(at, 0.0);
        travelled += way.length() * share;
        has_bumped |= contact.is_some();
        way = (way - normal * way.dot(normal)) * (1.0 - share);
    }
    (at, travelled, has_bumped)
}

/// The share of the way that is free, and the unit normal of what ends it.
pub fn first_contact(world: &World, at: Point, radius: f64, way: Point) -> Option<(f64, Point)> {
    let mut first: Option<(f64, Point)> = None;
    let mut meet = |share: f64, normal: Point| {
        // What is left of a way after a slide runs along the surface, give or take rounding.
        let is_inward = way.dot(normal) < -1e-9 * way.length();
        if share < 1.0
            && is_inward
            && first.is_none_or(|it| (share, normal.x, normal.y) < (it.0, it.1.x, it.1.y))
        {
            first = Some((share.max(0.0), normal));
        }
    };
    if !world.space.wraps {
        for (axis, inward) in Point::AXES.into_iter().enumerate().filter(|(axis, _)| way[*axis] != 0.0) {
            let (limit, normal) =
                if way[axis] < 0.0 { (radius, inward) } else { (world.space.size[axis] - radius, -inward) };
            let share = (limit - at[axis]) / way[axis];
            if share < 1.0 {
                meet(share.max(0.0), normal);
            }
        }
    }
    world.solids().within(at, radius + way.length(), |(_, solid)| {
        let solid = &world.objects[solid as usize];
        let (from, apart) = (world.space.offset(solid.at, at), radius + solid.radius);
        if let Some((share, normal)) = contact_with_disc(from, apart, way) {
            meet(share, normal);
        }
    });
    world.walls.contacts(at, radius, way, meet);
    first
}

/// The smaller root of |from + share · way| = apart, and the normal there.
pub fn contact_with_disc(from: Point, apart: f64, way: Point) -> Option<(f64, Point)> {
    let (square, along) = (way.length_squared(), from.dot(way));
    let discriminant = along * along - square * (from.length_squared() - apart * apart);
    (along < 0.0 && discriminant > 0.0).then(|| {
        let share = ((-along - discriminant.sqrt()) / square).max(0.0);
        (share, (from + way * share).normalize_or_zero())
    })
}
