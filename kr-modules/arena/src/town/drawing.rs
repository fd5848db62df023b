//! Places, walls and speech in a picture.

use std::collections::BTreeSet;

use super::mesh::outline;
use super::walls::Wall;
use crate::shapes::Shape;
use crate::space::Point;
use crate::world::World;

pub const LOW_WALL: [u8; 3] = [205, 185, 155];

/// Polygons that cover the wall. A line is no thinner than twice `least`.
pub fn wall_shapes(wall: &Wall, least: f64) -> impl Iterator<Item = Vec<Point>> {
    let sides = wall.sides().filter(move |_| !wall.is_block || wall.half_thickness > least);
    let sides = sides.map(move |(a, b)| outline(a, b, wall.half_thickness.max(least), 8));
    wall.is_block.then(|| wall.corners.clone()).into_iter().chain(sides)
}

/// What lies under things and agents. `least` is the smallest radius that can be seen.
pub fn ground(world: &World, least: f64) -> Vec<Shape> {
    let disc = |(_, area): (_, super::places::Area)| Shape::Disc {
        centre: area.centre,
        radius: area.radius.max(least),
        colour: [240, 228, 66, 70],
    };
    let mut shapes: Vec<Shape> = world.places.all().map(disc).collect();
    for wall in &world.walls.all {
        let [red, green, blue] = if wall.is_low { LOW_WALL } else { [90, 90, 96] };
        let polygon = |corners| Shape::Polygon { corners, colour: [red, green, blue, 255] };
        shapes.extend(wall_shapes(wall, least / 6.0).map(polygon));
    }
    shapes
}

/// The places' names, and each text that is being said, once.
pub fn labels(world: &World, least: f64) -> Vec<Shape> {
    let label = |at: Point, text: String| {
        let margin =
            Point::new(least * text.chars().count() as f64 * 1.1, least * 3.0).min(world.space.size / 2.0);
        Shape::Label { at: at.clamp(margin, world.space.size - margin), text }
    };
    let mut labels: Vec<Shape> =
        world.places.all().map(|(name, area)| label(area.centre, name.replace('_', " "))).collect();
    let mut said = BTreeSet::new();
    for (_, agent, body) in world.agents() {
        if let Some(text) = body.walker.saying.as_ref().filter(|text| said.insert(*text)) {
            labels.push(label(agent.at + Point::Y * (agent.radius + least * 3.0), format!("“{text}”")));
        }
    }
    labels
}
