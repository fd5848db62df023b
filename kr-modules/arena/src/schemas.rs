//! Motor schemas: each turns what the agent senses into a vector.

use std::f64::consts::{FRAC_PI_2, TAU};

use jazzyk_sdk::pattern::{Form, Pattern};
use jazzyk_sdk::{Call, Error, Random, Result, Value};

use crate::arguments::{Context, Number, Scene, Target, word_of};
use crate::desk::{Course, Memory, have_lasted};
use crate::senses::Seen;
use crate::space::{ANY, NOT_NEGATIVE, POSITIVE, Point, direction};
use crate::table::advice;

/// The push of an obstacle inside the safety margin.
const VERY_LARGE: f64 = 1e6;

pub enum Schema {
    Stop,
    Forward,
    Vector(Number, Number),
    Attraction { target: Target, controlled: Number, dead: Number },
    Avoid { target: Target, sphere: Number, margin: Number },
    Noise { timeout: Number, name: Pattern },
    Spiral { name: Pattern },
    Flock { rule: fn(&[Seen], f64) -> Point, target: Target, radius: Number },
}

const FORMS: [&str; 10] = [
    "linear_attraction(Target, ControlledZone, DeadZone)",
    "avoid(Target, Sphere, Margin)",
    "noise(Timeout, Name)",
    "spiral(Name)",
    "separation(Target, Radius)",
    "alignment(Target, Radius)",
    "cohesion(Target, Radius)",
    "vector(X, Y)",
    "forward",
    "stop",
];

impl Schema {
    pub fn new(pattern: &Pattern, context: &mut Context<'_>) -> Result<Schema> {
        let (word, parts) = match &pattern.form {
            Form::Term(word, parts) => (word.as_str(), &parts[..]),
            Form::Constant(value) => (word_of(value).unwrap_or_default(), &[][..]),
            _ => ("", &[][..]),
        };
        let length = |part: &Pattern| Number::new(part, &NOT_NEGATIVE);
        let zones = |outer, inner: &Pattern| match (length(outer)?, length(inner)?) {
            (Number::Fixed(outer), Number::Fixed(inner_size)) if inner_size > outer => {
                Err(Error::new(format!("the inner zone is larger than the outer, which is {outer}"))
                    .at(inner.range.clone()))
            }
            zones => Ok(zones),
        };
        let name = |given: &[Pattern]| {
            given
                .first()
                .cloned()
                .unwrap_or(Pattern { form: Form::Constant(Value::symbol(word)), range: 0..0 })
        };
        Ok(match (word, parts) {
            ("stop", []) => Schema::Stop,
            ("forward", []) => Schema::Forward,
            ("vector", [x, y]) => Schema::Vector(Number::new(x, &ANY)?, Number::new(y, &ANY)?),
            ("linear_attraction", [target, outer, inner]) => {
                let (controlled, dead) = zones(outer, inner)?;
                Schema::Attraction { target: Target::new(target, None, context)?, controlled, dead }
            }
            ("avoid", [target, outer, inner]) => {
                let (sphere, margin) = zones(outer, inner)?;
                Schema::Avoid { target: Target::new(target, Some(&sphere), context)?, sphere, margin }
            }
            ("noise", [timeout, rest @ ..]) if rest.len() < 2 => {
                Schema::Noise { timeout: length(timeout)?, name: name(rest) }
            }
            ("spiral", [] | [_]) => Schema::Spiral { name: name(parts) },
            ("separation" | "alignment" | "cohesion", [target, radius]) => {
                let rule = match word {
                    "separation" => separation,
                    "alignment" => alignment,
                    _ => cohesion,
                };
                let radius = Number::new(radius, &POSITIVE)?;
                Schema::Flock { rule, target: Target::new(target, Some(&radius), context)?, radius }
            }
            _ => return Err(misspelt(word).at(pattern.range.clone())),
        })
    }

    pub fn vector(
        &self,
        scene: &Scene<'_>,
        memory: &mut Memory,
        tick: f64,
        call: &mut Call<'_>,
    ) -> Result<Point> {
        let (values, now) = (scene.values, scene.senses.ticks);
        match self {
            Schema::Stop => Ok(Point::ZERO),
            Schema::Forward => Ok(scene.senses.heading),
            Schema::Vector(x, y) => Ok(Point::new(x.get(values)?, y.get(values)?)),
            Schema::Attraction { target, controlled, dead } => {
                let (controlled, dead) = (controlled.get(values)?, dead.get(values)?);
                target.with(f64::INFINITY, scene, |seen| attraction(seen, controlled, dead))
            }
            Schema::Avoid { target, sphere, margin } => {
                let (sphere, margin) = (sphere.get(values)?, margin.get(values)?);
                target.with(sphere, scene, |seen| avoidance(seen, sphere, margin))
            }
            Schema::Noise { timeout, name } => {
                let (timeout, course) = (timeout.get(values)?, memory.course(&name.build(values), now));
                let is_stale =
                    |used| used != now && have_lasted(now.saturating_sub(course.started), tick, timeout);
                if course.used.is_none_or(is_stale) {
                    (course.started, course.angle) = (now, Random::new(call.chance()).fraction() * TAU);
                }
                course.used = Some(now);
                Ok(direction(course.angle))
            }
            Schema::Spiral { name } => {
                let angle = spiral(memory.course(&name.build(values), now), now);
                Ok(direction(angle).rotate(scene.senses.heading))
            }
            Schema::Flock { rule, target, radius } => {
                let radius = radius.get(values)?;
                target.with(radius, scene, |seen| rule(seen, radius))
            }
        }
    }
}

fn misspelt(word: &str) -> Error {
    let name = |form: &'static str| form.split('(').next().unwrap_or(form);
    match FORMS.into_iter().find(|form| name(form) == word) {
        Some(form) => Error::new(format!("`{word}` takes other arguments")).with_fix(format!("write {form}")),
        None => Error::new("this is no motor schema").with_fix(advice(word, FORMS.into_iter().map(name))),
    }
}

fn attraction(seen: &[Seen], controlled: f64, dead: f64) -> Point {
    let Some(target) = seen.first() else { return Point::ZERO };
    let strength = match target.distance {
        distance if distance <= dead => 0.0,
        distance if distance >= controlled => 1.0,
        distance => (distance - dead) / (controlled - dead),
    };
    target.offset.normalize_or_zero() * strength
}

fn avoidance(seen: &[Seen], sphere: f64, margin: f64) -> Point {
    let (mut sum, mut largest) = (Point::ZERO, 0.0_f64);
    for obstacle in seen.iter().filter(|obstacle| obstacle.distance < sphere) {
        let is_safe = obstacle.distance > margin;
        let strength = if is_safe { (sphere - obstacle.distance) / (sphere - margin) } else { VERY_LARGE };
        sum -= obstacle.offset.normalize_or_zero() * strength;
        largest = largest.max(strength);
    }
    if sum.length() > 1.0 { sum.normalize() * largest } else { sum }
}

/// The angle to the heading. It narrows once a tick, however often it is used in that tick.
fn spiral(course: &mut Course, now: u64) -> f64 {
    match course.used.replace(now) {
        None => (course.angle, course.factor) = (FRAC_PI_2, 1.0),
        Some(used) if used == now => {}
        Some(_) => {
            course.factor += 0.3;
            course.angle = (course.angle - 1.0 / (20.0 * course.factor)).max(0.03);
        }
    }
    course.angle
}

fn separation(seen: &[Seen], radius: f64) -> Point {
    let pushes = seen.iter().map(|it| it.offset.normalize_or_zero() * (it.distance - radius) / radius);
    pushes.sum::<Point>().clamp_length_max(1.0)
}

fn alignment(seen: &[Seen], _: f64) -> Point {
    seen.iter().map(|it| it.heading).sum::<Point>().normalize_or_zero()
}

fn cohesion(seen: &[Seen], _: f64) -> Point {
    seen.iter().map(|it| it.offset).sum::<Point>().normalize_or_zero()
}
