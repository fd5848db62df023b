//! The world's side of walking: it finds each walker's route, and moves it along. Every move goes through
//! [`slide`], so no body passes a wall even where a route is wrong.

use std::collections::BTreeMap;

use jazzyk_sdk::Result;
use jazzyk_sdk::bytes::{Reader, Writer};

use super::mesh::Mesh;
use super::speech::Voices;
use crate::desk::{Intent, have_lasted};
use crate::motion::{first_contact, slide};
use crate::space::{Point, read_point, write_point};
use crate::world::World;

const SECONDS_HURT: f64 = 5.0;

/// The part of an [`Intent`] that timed actions write.
#[derive(Default)]
pub struct Deeds {
    /// The goal, and the speed as a multiple of the body's.
    pub walk: Option<(Point, f64)>,
    pub say: Option<String>,
    /// The kind to hurt.
    pub strike: Option<String>,
    /// The kind to eat an item of.
    pub bite: Option<String>,
    pub drops_item: bool,
}

/// The part of a body that timed actions change.
#[derive(Default)]
pub struct Walker {
    /// What is left of the way, the next corner last. The first is the goal.
    route: Vec<Point>,
    /// In the last tick it walked, and could get no nearer to its goal.
    pub is_blocked: bool,
    /// The ticks since it was last struck, while that hurts.
    pub hurt: Option<u64>,
    pub saying: Option<String>,
}

/// What the world works out for walkers, and need not save.
#[derive(Default)]
pub struct Aids {
    /// By the bits of a body's radius.
    meshes: BTreeMap<u64, Mesh>,
    pub voices: Voices,
}

impl Walker {
    pub fn save(&self, writer: &mut Writer) {
        self.route.iter().fold(writer.count(self.route.len()), |writer, &corner| write_point(writer, corner));
        writer.byte(self.is_blocked.into()).unsigned(self.hurt.map_or(0, |ticks| ticks + 1));
        writer.text(self.saying.as_deref().unwrap_or_default());
    }

    pub fn load(reader: &mut Reader<'_>) -> Result<Walker> {
        let route = (0..reader.count()?).map(|_| read_point(reader)).collect::<Result<_>>()?;
        let (is_blocked, hurt) = (reader.byte()? != 0, reader.unsigned()?.checked_sub(1));
        let saying = Some(reader.text()?).filter(|text| !text.is_empty()).map(str::to_owned);
        Ok(Walker { route, is_blocked, hurt, saying })
    }
}

/// Carries out all deeds but walking, and says whether that changed anything.
pub fn perform(world: &mut World, intents: &[Intent]) -> bool {
    let mut has_changed = false;
    for (body, intent) in world.bodies.iter_mut().zip(intents) {
        let (Some(body), deeds) = (body, &intent.deeds) else { continue };
        let walker = &mut body.walker;
        has_changed |= walker.hurt.is_some() || walker.saying != deeds.say;
        walker.hurt =
            walker.hurt.map(|ticks| ticks + 1).filter(|&ticks| !have_lasted(ticks, world.tick, SECONDS_HURT));
        walker.saying.clone_from(&deeds.say);
        has_changed |= deeds.drops_item && body.carrying.take().is_some();
        if deeds.walk.is_none() {
            walker.route.clear();
            has_changed |= std::mem::take(&mut walker.is_blocked);
        }
    }
    for (number, intent) in intents.iter().enumerate() {
        let victim = intent.deeds.strike.as_ref().and_then(|kind| world.touched(number, kind, |_| true));
        if let Some(Some(body)) = victim.and_then(|victim| world.bodies.get_mut(victim)) {
            (body.walker.hurt, has_changed) = (Some(0), true);
        }
        let meal = intent.deeds.bite.as_ref().and_then(|kind| world.touched(number, kind, |it| it.stock > 0));
        if let (Some(meal), Some(body)) = (meal, &mut world.bodies[number]) {
            (body.record.taken, has_changed) = (body.record.taken + 1, true);
            world.objects[meal].stock -= 1;
            if world.objects[meal].stock == 0 {
                world.remove(meal);
            }
        }
    }
    world.aids.voices = Voices::default();
    has_changed
}

/// Moves one agent toward its goal for a tick, and says whether anything changed that can be sensed.
pub fn step(world: &mut World, number: usize, (goal, pace): (Point, f64)) -> bool {
    let (object, Some(body)) = (&world.objects[number], &mut world.bodies[number]) else { return false };
    let (start, radius, stride) = (object.at, object.radius, body.build.speed * pace * world.tick);
    let mut route = std::mem::take(&mut body.walker.route);
    if route.first() != Some(&goal) {
        route = plan(world, start, goal, radius);
    }
    let (mut at, mut heading, mut left, mut has_bumped) =
        (start, world.objects[number].heading, stride, false);
    while let Some(&corner) = route.last().filter(|_| left > 0.0 && !has_bumped) {
        let whole = world.space.offset(at, corner);
        let (end, travelled, has_met) = slide(world, at, radius, whole.clamp_length_max(left));
        // The mesh rounds its points, so a tiny leg points anywhere.
        heading = whole.try_normalize().filter(|_| travelled > stride / 10.0).unwrap_or(heading);
        (at, has_bumped) = (end, has_met);
        if has_met || whole.length() > left {
            left = if has_met { left - travelled } else { 0.0 };
        } else {
            left -= whole.length();
            route.pop();
        }
    }
    let is_blocked = has_bumped && stride - left < stride / 20.0;
    if has_bumped && route.len() > 1 {
        route.clear();
    }
    (world.objects[number].at, world.objects[number].heading) = (at, heading);
    let Some(body) = &mut world.bodies[number] else { return false };
    let has_changed = (start, body.has_bumped, body.walker.is_blocked) != (at, has_bumped, is_blocked);
    (body.has_bumped, body.walker.is_blocked, body.walker.route) = (has_bumped, is_blocked, route);
    body.record.travelled += stride - left;
    body.record.bumps += u64::from(has_bumped);
    has_changed
}

/// The last leg leaves the mesh if it must, so that a walker touches a solid goal.
fn plan(world: &mut World, from: Point, goal: Point, radius: f64) -> Vec<Point> {
    let mut route = vec![goal];
    if first_contact(world, from, radius, world.space.offset(from, goal)).is_some() {
        let mesh = world.aids.meshes.remove(&radius.to_bits()).unwrap_or_else(|| Mesh::new(world, radius));
        route.extend(mesh.route(from, goal).into_iter().flatten().rev());
        world.aids.meshes.insert(radius.to_bits(), mesh);
    }
    route
}
