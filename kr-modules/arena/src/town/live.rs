//! The world as it is now, for the module interface's `draw`.

use jazzyk_sdk::{Drawing, Form};

use super::drawing::{LOW_WALL, wall_shapes};
use crate::map::{ANYONE, EDGE, Map};
use crate::senses::Senses;
use crate::space::{Point, angle};
use crate::world::World;

const MOST_NAMED_THINGS: usize = 3;

/// Rounds to about a hundred-thousandth of the map, which keeps a crowd's lines short.
fn rounder(size: Point) -> impl Fn(Point) -> [f64; 2] + Copy {
    let scale = 10_f64.powi(5 - size.max_element().log10().ceil() as i32);
    move |point| ((point * scale).round() / scale).to_array()
}

pub fn ground(map: &Map, drawing: &mut Drawing) {
    drawing.add(Form::Bounds, [[0.0, 0.0], map.space.size.to_array()]);
    for (name, area) in map.places.all() {
        drawing.add(Form::Dot, [area.centre.to_array()]).kind("place").name(name).radius(area.radius);
    }
    for wall in &map.walls.all {
        for corners in wall_shapes(wall, map.space.size.max_element() / 1500.0) {
            let mut shape = drawing.add(Form::Area, corners.into_iter().map(rounder(map.space.size)));
            if wall.is_low {
                shape.kind("low wall").colour(LOW_WALL)
            } else {
                shape.kind("wall")
            };
        }
    }
}

/// `own` is the number of the agent that asks.
pub fn contents(world: &World, own: usize, drawing: &mut Drawing) {
    let rounded = rounder(world.space.size);
    for alike in
        world.things().chunk_by(|a, b| (a.kind, a.radius, a.is_solid) == (b.kind, b.radius, b.is_solid))
    {
        let (first, group) = (&alike[0], &world.groups[alike[0].kind]);
        let centres = alike.iter().filter(|thing| thing.is_present).map(|thing| rounded(thing.at));
        if centres.clone().next().is_some() {
            let mut shape = drawing.add(Form::Dot, centres);
            shape.kind(if first.is_solid { "wall" } else { &group.kind }).radius(first.radius);
            if !first.is_solid && group.members.len() <= MOST_NAMED_THINGS {
                shape.name(&group.kind);
            }
        }
    }
    for (number, agent, body) in world.agents().filter(|(_, agent, _)| agent.is_present) {
        let mut shape = drawing.add(Form::Dot, [rounded(agent.at)]);
        shape.kind(&world.groups[agent.kind].kind).name(&agent.name.plain().to_string());
        shape.radius(agent.radius).heading((angle(agent.heading) * 100.0).round() / 100.0);
        if let Some(text) = &body.walker.saying {
            shape.says(text);
        }
        if number == own {
            shape.own();
        }
    }
}

/// A replay has no world, only what the agent sensed of it.
pub fn sensed(senses: &Senses, radius: f64, map: &Map, drawing: &mut Drawing) {
    if senses.block().is_empty() {
        return;
    }
    for (kind, seen) in
        senses.kinds().filter(|(kind, seen)| !seen.is_empty() && ![ANYONE, EDGE].contains(kind))
    {
        let centres = seen.iter().map(|it| map.space.confine(senses.at + it.offset, 0.0).to_array());
        drawing.add(Form::Dot, centres).kind(kind).radius(radius);
    }
    drawing.add(Form::Dot, [senses.at.to_array()]).radius(radius).heading(angle(senses.heading)).own();
}
