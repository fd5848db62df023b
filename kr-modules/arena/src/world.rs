//! Where everything is, and how a round changes that.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use jazzyk_sdk::bytes::Writer;
use jazzyk_sdk::{Random, Value};

use crate::arguments::value_of;
use crate::desk::Intent;
use crate::index::{Disc, Index};
use crate::map::{ANYONE, Placement};
use crate::motion;
use crate::settings::{Build, Ground};
use crate::space::{Point, Space, direction, random_direction};
use crate::town::places::Places;
use crate::town::walking::{self, Aids, Walker};
use crate::town::walls::Walls;

pub struct World {
    pub space: Space,
    pub tick: f64,
    pub ticks: u64,
    /// The team's agents by their numbers, and then the things.
    pub objects: Vec<Object>,
    /// By the agents' numbers. `None` for one that has never been here.
    pub bodies: Vec<Option<Body>>,
    /// The first has all the agents.
    pub groups: Vec<Group>,
    by_kind: HashMap<String, usize>,
    solids: Group,
    pub walls: Arc<Walls>,
    pub places: Places,
    pub aids: Aids,
}

pub struct Object {
    pub name: Value,
    /// The name as senses have it.
    pub saved_name: Box<[u8]>,
    /// Its group.
    pub kind: usize,
    pub at: Point,
    /// A unit vector for an agent, and zero for a thing.
    pub heading: Point,
    pub radius: f64,
    pub is_solid: bool,
    pub stock: u64,
    pub is_present: bool,
}

pub struct Body {
    pub build: Build,
    /// The group of the thing that its item came from.
    pub carrying: Option<usize>,
    pub has_bumped: bool,
    pub record: Record,
    pub walker: Walker,
}

/// What an agent has done so far.
#[derive(Clone, Copy, Default)]
pub struct Record {
    pub travelled: f64,
    pub bumps: u64,
    pub taken: u64,
    pub delivered: u64,
}

/// The objects of one kind.
#[derive(Default)]
pub struct Group {
    pub kind: String,
    pub members: Vec<u32>,
    /// The largest radius of a member.
    widest: f64,
    /// Made when it is first needed, and dropped when a member moves or goes.
    index: OnceLock<Index>,
}

/// Rounded to a nanosecond, so that three ticks of 0.1 are 0.3.
pub fn seconds(ticks: u64, tick: f64) -> f64 {
    (ticks as f64 * tick * 1e9).round() / 1e9
}

impl Object {
    pub fn named(name: Value) -> Object {
        let saved_name = Writer::default().value(&name).as_bytes().into();
        let (at, heading) = (Point::ZERO, Point::ZERO);
        Object {
            name,
            saved_name,
            kind: 0,
            at,
            heading,
            radius: 0.0,
            is_solid: false,
            stock: 0,
            is_present: false,
        }
    }
}

impl Group {
    fn enlist(&mut self, number: usize, radius: f64) {
        self.members.push(number as u32);
        self.widest = self.widest.max(radius);
    }
}

impl World {
    pub fn new(ground: &Ground, agents: impl Iterator<Item = Value>, random: &mut Random) -> World {
        let objects: Vec<_> = agents.map(Object::named).collect();
        let mut world = World {
            space: ground.map.space,
            tick: ground.tick,
            ticks: 0,
            bodies: objects.iter().map(|_| None).collect(),
            objects,
            groups: Vec::new(),
            by_kind: HashMap::default(),
            solids: Group::default(),
            walls: Arc::clone(&ground.map.walls),
            places: ground.map.places.clone(),
            aids: Aids::default(),
        };
        world.group_for(ANYONE);
        // Solid things come first, so that the others can keep out of them.
        for is_solid in [true, false] {
            for things in ground.map.things.iter().filter(|things| things.is_solid == is_solid) {
                let kind = world.group_for(&things.kind);
                for serial in 0..things.count {
                    let name = match &things.name {
                        Some(name) if things.count == 1 => value_of(name),
                        Some(name) => Value::term(name.as_str(), [Value::Int(serial as i64)]),
                        None => {
                            Value::term(&*things.kind, [Value::Int(world.groups[kind].members.len() as i64)])
                        }
                    };
                    let at = world.place(things.placement, things.radius, !is_solid, random);
                    let (radius, stock) = (things.radius, things.stock);
                    world.add(Object {
                        kind,
                        at,
                        radius,
                        is_solid,
                        stock,
                        is_present: true,
                        ..Object::named(name)
                    });
                }
            }
        }
        world
    }

    pub fn add(&mut self, thing: Object) {
        let number = self.objects.len();
        self.groups[thing.kind].enlist(number, thing.radius);
        if thing.is_solid {
            self.solids.enlist(number, thing.radius);
        }
        self.objects.push(thing);
        self.note_change(number);
    }

    /// Gives an agent its body, unless it has one from before an error.
    pub fn admit(&mut self, number: usize, build: &Build, random: &mut Random) {
        if self.bodies[number].is_some() {
            return;
        }
        let role = match &self.objects[number].name {
            Value::Term(term) => term.name.to_string(),
            other => other.plain().to_string(),
        };
        let kind = self.group_for(build.kind.as_ref().unwrap_or(&role));
        let at = self.place(build.placement, build.radius, true, random);
        let object = &mut self.objects[number];
        (object.kind, object.at, object.radius, object.is_present) = (kind, at, build.radius, true);
        object.heading = build.heading.map_or_else(|| random_direction(random), direction);
        let (record, walker) = (Record::default(), Walker::default());
        self.bodies[number] =
            Some(Body { build: build.clone(), carrying: None, has_bumped: false, record, walker });
        self.groups[0].enlist(number, build.radius);
        if kind != 0 {
            self.groups[kind].enlist(number, build.radius);
        }
        self.note_change(number);
    }

    pub fn remove(&mut self, number: usize) {
        self.objects[number].is_present = false;
        self.note_change(number);
    }

    /// Drops the indexes that have the object.
    pub fn note_change(&mut self, number: usize) {
        let object = &self.objects[number];
        self.groups[object.kind].index.take();
        if number < self.bodies.len() {
            self.groups[0].index.take();
        } else if object.is_solid {
            self.solids.index.take();
        }
    }

    pub fn group_for(&mut self, kind: &str) -> usize {
        *self.by_kind.entry(kind.to_owned()).or_insert_with(|| {
            self.groups.push(Group { kind: kind.to_owned(), ..Group::default() });
            self.groups.len() - 1
        })
    }

    pub fn group(&self, kind: &str) -> Option<&Group> {
        self.by_kind.get(kind).map(|&group| &self.groups[group])
    }

    /// Of the members that are present. Only solid ones have a radius in it.
    pub fn index<'a>(&'a self, group: &'a Group) -> &'a Index {
        group.index.get_or_init(|| {
            let members = group.members.iter().map(|&number| (number, &self.objects[number as usize]));
            let discs = members.filter(|(_, object)| object.is_present).map(|(number, object)| Disc {
                centre: object.at,
                radius: if object.is_solid { object.radius } else { 0.0 },
                number,
            });
            Index::new(self.space, discs.collect())
        })
    }

    pub fn solids(&self) -> &Index {
        self.index(&self.solids)
    }

    /// A point for a disc: if it `needs_room`, outside all that is solid, as far as a few tries find one.
    pub fn place(&self, placement: Placement, radius: f64, needs_room: bool, random: &mut Random) -> Point {
        const TRIES: usize = 100;
        let mut draw = || match placement.centre {
            Some(centre) => centre + random_direction(random) * placement.spread * random.fraction().sqrt(),
            None => Point::new(random.fraction(), random.fraction()) * self.space.size,
        };
        let fits = |point: Point| {
            (self.space.wraps || self.space.confine(point, radius) == point)
                && !(needs_room && self.solids().nearest(point, radius, u32::MAX).is_some())
                && (!needs_room || self.walls.leave_room(point, radius))
        };
        match placement.centre {
            Some(centre) if placement.spread == 0.0 => centre,
            _ => {
                let found = (0..TRIES).map(|_| draw()).find(|&point| fits(point));
                self.space.confine(found.unwrap_or_else(draw), radius)
            }
        }
    }

    /// Carries out one intent for each agent, and says whether that changed anything.
    pub fn advance(&mut self, intents: &[Intent]) -> bool {
        self.ticks += 1;
        // Items change hands where the agents were when they decided.
        let mut has_changed = self.exchange(intents) | walking::perform(self, intents);
        for (number, intent) in intents.iter().enumerate() {
            let step = |world| match intent.deeds.walk {
                Some(walk) => walking::step(world, number, walk),
                None => motion::step(world, number, intent.steering),
            };
            if self.objects[number].is_present && step(self) {
                self.note_change(number);
                has_changed = true;
            }
        }
        has_changed
    }

    fn exchange(&mut self, intents: &[Intent]) -> bool {
        let (mut has_changed, mut emptied) = (false, Vec::new());
        for (number, intent) in intents.iter().enumerate() {
            let Some(is_laden) = self.bodies[number].as_ref().map(|body| body.carrying.is_some()) else {
                continue;
            };
            let kinds = if is_laden { &intent.deliver } else { &intent.take };
            let is_fit = |thing: &Object| is_laden || thing.stock > 0;
            let Some(found) = kinds.iter().find_map(|kind| self.touched(number, kind, is_fit)) else {
                continue;
            };
            let (thing, Some(body)) = (&mut self.objects[found], &mut self.bodies[number]) else { continue };
            if is_laden {
                (body.carrying, body.record.delivered) = (None, body.record.delivered + 1);
            } else {
                (body.carrying, body.record.taken) = (Some(thing.kind), body.record.taken + 1);
                thing.stock -= 1;
                emptied.extend((thing.stock == 0).then_some(found));
            }
            has_changed = true;
        }
        emptied.into_iter().for_each(|thing| self.remove(thing));
        has_changed
    }

    /// The nearest fit object of the kind that overlaps an agent's body.
    pub fn touched(&self, number: usize, kind: &str, is_fit: impl Fn(&Object) -> bool) -> Option<usize> {
        let (agent, group) = (&self.objects[number], self.group(kind)?);
        // A body that has run into something solid stops at its rim, give or take rounding.
        let reach = agent.radius + 1e-9 * self.space.size.max_element();
        let mut best = None;
        self.index(group).within(agent.at, reach + group.widest, |found| {
            let other = &self.objects[found.1 as usize];
            let touches = found.0 <= reach + if other.is_solid { 0.0 } else { other.radius };
            if touches && found.1 != number as u32 && is_fit(other) && best.is_none_or(|best| found < best) {
                best = Some(found);
            }
        });
        best.map(|found| found.1 as usize)
    }

    /// Each agent that has been here, with its number.
    pub fn agents(&self) -> impl Iterator<Item = (usize, &Object, &Body)> + Clone {
        let bodies = self.bodies.iter().zip(&self.objects).enumerate();
        bodies.filter_map(|(number, (body, object))| Some((number, object, body.as_ref()?)))
    }

    pub fn things(&self) -> &[Object] {
        &self.objects[self.bodies.len()..]
    }
}
