//! What an agent senses in one step: the world writes it as a block of bytes, and the agent reads it.

use std::ops::Range;

use jazzyk_sdk::bytes::{Reader, Writer, damaged};
use jazzyk_sdk::{Error, Result, Value};

use crate::attention::{Attention, Watch};
use crate::index::Found;
use crate::map::{ANYONE, EDGE};
use crate::space::{Point, read_point, write_point};
use crate::town::speech::Feelings;
use crate::world::{Group, World};

const VERSION: u64 = 1;

#[derive(Default)]
pub struct Senses {
    /// Empty before the first step.
    block: Vec<u8>,
    pub ticks: u64,
    pub at: Point,
    pub heading: Point,
    pub has_bumped: bool,
    pub feelings: Feelings,
    carrying: Range<usize>,
    /// As [`Attention::all`].
    all: Option<f64>,
    views: Vec<View>,
    seen: Vec<Seen>,
}

/// What is sensed of one kind.
struct View {
    kind: Range<usize>,
    radius: f64,
    seen: Range<usize>,
}

#[derive(Clone)]
pub struct Seen {
    /// To its centre, or to its rim if it is solid.
    pub distance: f64,
    /// From the agent to its centre.
    pub offset: Point,
    /// Zero for all but agents.
    pub heading: Point,
    name: Range<usize>,
}

impl Seen {
    pub fn point(offset: Point) -> Seen {
        Seen { distance: offset.length(), offset, heading: Point::ZERO, name: 0..0 }
    }
}

/// Writes blocks, and keeps its memory from one to the next.
#[derive(Default)]
pub struct Eye {
    writer: Writer,
    found: Vec<Found>,
}

impl Eye {
    /// Empty for an agent that has no body yet. `missing` hears of each watch for a kind that the world lacks.
    pub fn look(
        &mut self,
        world: &World,
        number: usize,
        attention: &Attention,
        mut missing: impl FnMut(&Watch),
    ) -> &[u8] {
        self.writer.clear();
        let Some(body) = &world.bodies[number] else { return &[] };
        let object = &world.objects[number];
        self.writer.unsigned(VERSION).unsigned(world.ticks);
        write_point(write_point(&mut self.writer, object.at), object.heading).byte(body.has_bumped.into());
        self.writer.text(body.carrying.map_or("", |kind| &world.groups[kind].kind));
        self.writer.float(attention.all.unwrap_or(f64::NAN));
        Feelings::write(world, number, body, attention.listens, &mut self.writer);

        for watch in &attention.watches {
            let radius = attention.all.map_or(watch.radius, |all| all.max(watch.radius));
            self.writer.text(&watch.kind).float(radius);
            match world.group(&watch.kind) {
                Some(group) => self.view(world, number, group, radius, body.build.sight),
                None if watch.kind == EDGE => self.edges(world, object.at, body.build.sight),
                None => {
                    missing(watch);
                    self.writer.count(0);
                }
            }
        }
        if let Some(radius) = attention.all {
            for group in world.groups.iter().filter(|it| it.kind != ANYONE && !attention.names(&it.kind)) {
                self.writer.text(&group.kind).float(radius);
                self.view(world, number, group, radius, body.build.sight);
            }
        }
        self.writer.as_bytes()
    }

    fn view(&mut self, world: &World, number: usize, group: &Group, radius: f64, sight: f64) {
        let (at, index) = (world.objects[number].at, world.index(group));
        let has_walls = !world.walls.all.is_empty();
        let is_hidden = |other: u32| has_walls && world.walls.hide(at, world.objects[other as usize].at);
        let is_seen = |other: u32| other != number as u32 && !is_hidden(other);
        self.found.clear();
        if radius >= 0.0 {
            index.within(at, radius.min(sight), |it| self.found.extend(is_seen(it.1).then_some(it)));
            self.found.sort_unstable_by_key(|found| (found.0.to_bits(), found.1));
        }
        if self.found.is_empty() && radius < sight {
            // With a radius, only the few that are alone in it get here.
            let is_own_kind = std::ptr::eq(group, &world.groups[world.objects[number].kind]);
            let is_asked_by_all = radius < 0.0 && (is_own_kind || group.kind == ANYONE);
            self.found.extend(match is_asked_by_all.then(|| index.neighbour(number as u32)).flatten() {
                Some(found) if found.0 > sight => None,
                Some(found) if is_seen(found.1) => Some(found),
                _ => index.nearest_that(at, sight, is_seen),
            });
        }
        self.writer.count(self.found.len());
        for &(distance, other) in &self.found {
            let other = &world.objects[other as usize];
            write_point(self.writer.float(distance), world.space.offset(at, other.at));
            write_point(&mut self.writer, other.heading).block(&other.saved_name);
        }
    }

    fn edges(&mut self, world: &World, at: Point, sight: f64) {
        let rest = world.space.size - at;
        let mut edges = [
            (at.x, Point::NEG_X, "west"),
            (rest.x, Point::X, "east"),
            (at.y, Point::NEG_Y, "south"),
            (rest.y, Point::Y, "north"),
        ];
        edges.sort_by(|a, b| a.0.total_cmp(&b.0));
        let count = if world.space.wraps { 0 } else { edges.partition_point(|edge| edge.0 <= sight) };
        self.writer.count(count);
        for (distance, direction, name) in &edges[..count] {
            // An agent that stands on the edge must still sense which way it lies.
            write_point(self.writer.float(*distance), *direction * distance.max(1e-100));
            let name = Writer::default().value(&Value::symbol(*name)).as_bytes().to_vec();
            write_point(&mut self.writer, Point::ZERO).block(&name);
        }
    }
}

impl Senses {
    /// After a failure the senses are of no use.
    pub fn read(&mut self, block: &[u8]) -> Result<()> {
        self.views.clear();
        self.seen.clear();
        self.block.clear();
        self.block.extend_from_slice(block);
        if block.is_empty() {
            *self = Senses::default();
            return Ok(());
        }
        let range = |part: &[u8]| {
            let start = part.as_ptr().addr() - block.as_ptr().addr();
            start..start + part.len()
        };
        let reader = &mut Reader::new(block);
        reader.version(VERSION)?;
        self.carrying = 0..0;
        self.ticks = reader.unsigned()?;
        (self.at, self.heading) = (read_point(reader)?, read_point(reader)?);
        self.has_bumped = reader.byte()? != 0;
        self.carrying = range(reader.block()?);
        self.all = Some(reader.float()?).filter(|radius| !radius.is_nan());
        self.feelings = Feelings::read(reader)?;
        while !reader.is_empty() {
            let (kind, radius, first) = (range(reader.block()?), reader.float()?, self.seen.len());
            for _ in 0..reader.count()? {
                let (distance, offset, heading) = (reader.float()?, read_point(reader)?, read_point(reader)?);
                self.seen.push(Seen { distance, offset, heading, name: range(reader.block()?) });
            }
            self.views.push(View { kind, radius, seen: first..self.seen.len() });
        }
        Ok(())
    }

    pub fn block(&self) -> &[u8] {
        &self.block
    }

    pub fn carrying(&self) -> Option<&str> {
        Some(self.text(&self.carrying)).filter(|kind| !kind.is_empty())
    }

    fn text(&self, range: &Range<usize>) -> &str {
        str::from_utf8(&self.block[range.clone()]).unwrap_or_default()
    }

    pub fn name(&self, seen: &Seen) -> Result<Value> {
        /// Names are as flat as `ant(3)`.
        const NESTING: usize = 8;
        Reader::new(&self.block[seen.name.clone()]).value(NESTING).map_err(|_| damaged())
    }

    /// Nearest first: all of the kind within `radius`, and in any case the nearest in sight. There may be more.
    pub fn of_kind(&self, kind: &str, radius: f64) -> Result<&[Seen]> {
        match self.views.iter().find(|view| self.block[view.kind.clone()] == *kind.as_bytes()) {
            Some(view) if view.radius >= radius => Ok(&self.seen[view.seen.clone()]),
            None if self.block.is_empty() || (kind != ANYONE && kind != EDGE) => {
                self.check_all(radius).map(|()| &[][..])
            }
            _ => Err(unsensed()),
        }
    }

    /// Fails unless every kind was sensed that far.
    pub fn check_all(&self, radius: f64) -> Result<()> {
        if self.block.is_empty() || self.all.is_some_and(|all| all >= radius) {
            Ok(())
        } else {
            Err(unsensed())
        }
    }

    pub fn kinds(&self) -> impl Iterator<Item = (&str, &[Seen])> {
        self.views.iter().map(|view| (self.text(&view.kind), &self.seen[view.seen.clone()]))
    }
}

fn unsensed() -> Error {
    Error::new("the agent did not sense this in that step, since no formula of its program asked for it")
        .with_fix("put the question into the program, and run it again")
}
