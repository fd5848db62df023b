//! The world as a list of simple shapes, in its own units, from the back to the front.

use jazzyk_sdk::bytes::{Reader, Writer};

use crate::space::{Point, read_point, write_point};
use crate::town::drawing;
use crate::world::World;

/// Red, green, blue and opacity.
pub type Colour = [u8; 4];

pub enum Shape {
    Disc {
        centre: Point,
        radius: f64,
        colour: Colour,
    },
    Polygon {
        corners: Vec<Point>,
        colour: Colour,
    },
    /// As thin as it can be drawn.
    Line {
        points: Vec<Point>,
        colour: Colour,
    },
    Label {
        at: Point,
        text: String,
    },
}

const SOLID: Colour = [90, 90, 96, 255];
/// Okabe and Ito's colours, which the colour-blind can tell apart.
const PALETTE: [[u8; 3]; 7] =
    [[0, 114, 178], [213, 94, 0], [0, 158, 115], [204, 121, 167], [230, 159, 0], [86, 180, 233], [0, 0, 0]];

pub fn colour_of(kind: usize, opacity: u8) -> Colour {
    let [red, green, blue] = PALETTE[kind.saturating_sub(1) % PALETTE.len()];
    [red, green, blue, opacity]
}

pub fn of(world: &World, trails: &Trails) -> Vec<Shape> {
    const MOST_LABELS: usize = 3;
    // Nothing is drawn too small to be seen.
    let least = world.space.size.max_element() / 250.0;
    let (mut shapes, mut labels) = (drawing::ground(world, least), drawing::labels(world, least));
    for thing in world.things().iter().filter(|thing| thing.is_present) {
        let colour = if thing.is_solid { SOLID } else { colour_of(thing.kind, 150) };
        shapes.push(Shape::Disc { centre: thing.at, radius: thing.radius.max(least), colour });
        let group = &world.groups[thing.kind];
        if !thing.is_solid && group.members.len() <= MOST_LABELS {
            labels.push(Shape::Label { at: thing.at, text: group.kind.clone() });
        }
    }
    for (number, points) in &trails.points {
        let object = &world.objects[*number];
        let points: Vec<_> = points.iter().copied().chain([object.at]).collect();
        let is_unbroken = |a: &Point, b: &Point| world.space.offset(*a, *b) == *b - *a;
        let colour = colour_of(object.kind, if trails.points.len() > 8 { 70 } else { 200 });
        shapes.extend(points.chunk_by(is_unbroken).map(|part| Shape::Line { points: part.to_vec(), colour }));
    }
    for (_, agent, body) in world.agents() {
        let ahead = agent.heading * agent.radius.max(least * 1.5);
        let corners =
            [Point::new(1.3, 0.0), Point::new(-0.9, 0.7), Point::new(-0.5, 0.0), Point::new(-0.9, -0.7)];
        let corners = corners.map(|corner| agent.at + corner.rotate(ahead)).to_vec();
        shapes.push(Shape::Polygon { corners, colour: colour_of(agent.kind, 255) });
        if let Some(kind) = body.carrying {
            shapes.push(Shape::Disc {
                centre: agent.at + ahead,
                radius: least,
                colour: colour_of(kind, 255),
            });
        }
    }
    shapes.extend(labels);
    shapes
}

/// Where some of the agents have been. In a long run they keep ever fewer of the ticks.
#[derive(Default)]
pub struct Trails {
    /// Every 2ⁿth tick is kept.
    halvings: u8,
    points: Vec<(usize, Vec<Point>)>,
}

impl Trails {
    const MOST_AGENTS: usize = 60;
    const MOST_POINTS: usize = 120_000;

    pub fn extend(&mut self, world: &World) {
        if self.points.is_empty() {
            let apart = world.agents().count().div_ceil(Trails::MOST_AGENTS).max(1);
            self.points = world.agents().step_by(apart).map(|(number, ..)| (number, Vec::new())).collect();
        }
        if world.ticks.trailing_zeros() < self.halvings.into() {
            return;
        }
        self.points.iter_mut().for_each(|(number, points)| points.push(world.objects[*number].at));
        if self.points.first().is_some_and(|(_, it)| it.len() * self.points.len() > Trails::MOST_POINTS) {
            self.halvings = self.halvings.saturating_add(1);
            self.points.iter_mut().for_each(|(_, it)| *it = it.iter().copied().step_by(2).collect());
        }
    }

    pub fn save(&self, writer: &mut Writer) {
        writer.byte(self.halvings).count(self.points.len());
        for (number, points) in &self.points {
            points
                .iter()
                .fold(writer.unsigned(*number as u64).count(points.len()), |it, &at| write_point(it, at));
        }
    }

    pub fn load(reader: &mut Reader<'_>) -> Option<Trails> {
        let mut trails = Trails { halvings: reader.byte().ok()?, points: Vec::new() };
        for _ in 0..reader.count().ok()? {
            let number = reader.unsigned().ok()? as usize;
            let points = (0..reader.count().ok()?).map(|_| read_point(reader).ok());
            trails.points.push((number, points.collect::<Option<_>>()?));
        }
        Some(trails)
    }

    pub fn fit(&self, world: &World) -> bool {
        self.points.iter().all(|(number, _)| *number < world.bodies.len())
    }
}
