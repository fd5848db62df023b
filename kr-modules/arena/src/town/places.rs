//! Named places, and the argument that stands for one.

use std::collections::BTreeMap;
use std::ops::Range;

use jazzyk_sdk::pattern::{Form, Pattern};
use jazzyk_sdk::{Error, Random, Result, Value};

use crate::arguments::word_of;
use crate::map::{Map, check_inside};
use crate::space::{ANY, NOT_NEGATIVE, Point, Space, random_direction};
use crate::table::{Table, advice};

/// A disc of the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    pub centre: Point,
    pub radius: f64,
}

/// Each with its name, under that name's [`key`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Places(BTreeMap<String, (String, Area)>);

/// `The Fish stall` and `fish_stall` are one name.
fn key(name: &str) -> String {
    let name = match name.split_once([' ', '_']) {
        Some((first, rest)) if first.eq_ignore_ascii_case("the") => rest,
        _ => name,
    };
    name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Places {
    pub fn read(&mut self, top: &Table<'_>, space: &Space) -> Result<()> {
        for table in top.tables("place", &["name", "at", "radius"])? {
            let lack = |key, example| {
                table
                    .error(key, format!("this place has no `{key}`"))
                    .with_fix(format!("add a line such as {example}"))
            };
            let name = table.text("name")?.ok_or_else(|| lack("name", r#"name = "well""#))?;
            let centre = table.point("at", &ANY)?.ok_or_else(|| lack("at", "at = [3, 4]"))?;
            check_inside(Some(centre), space).map_err(|cause| table.error("at", cause))?;
            let area = Area { centre, radius: table.number("radius", &NOT_NEGATIVE)?.unwrap_or(0.0) };
            if let Some((first, _)) = self.0.insert(key(name), (name.to_owned(), area)) {
                return Err(table.error("name", format!("there is a place `{first}` already")));
            }
        }
        Ok(())
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, Area)> + Clone {
        self.0.values().map(|(name, area)| (name.as_str(), *area))
    }

    pub fn named(&self, name: &str) -> Result<Area> {
        self.0.get(&key(name)).map(|(_, area)| *area).ok_or_else(|| {
            let fix = match self.0.is_empty() {
                true => "run it in a scenario, or with a map that has a [[place]]".to_owned(),
                false => advice(name, self.all().map(|(name, _)| name)),
            };
            Error::new(format!("the arena has no place `{name}`")).with_fix(fix)
        })
    }
}

impl Area {
    /// Whether a body is in it, or touches it.
    pub fn holds(&self, at: Point, radius: f64, space: &Space) -> bool {
        self.centre.distance(at) <= self.radius + radius * 1.1 + space.size.max_element() * 1e-4
    }

    /// A point at which a body fits, so that a crowd spreads over the area. It is not behind a wall.
    pub fn spot(&self, map: &Map, radius: f64, random: &mut Random) -> Point {
        const TRIES: usize = 30;
        let is_centre_free = map.walls.leave_room(self.centre, 0.0);
        let draws = (0..TRIES)
            .map(|_| self.centre + random_direction(random) * self.radius * random.fraction().sqrt());
        let fits = |&spot: &Point| {
            map.walls.leave_room(spot, radius)
                && (!is_centre_free || map.walls.let_pass(self.centre, spot, 0.0))
        };
        draws.map(|spot| map.space.confine(spot, radius)).find(fits).unwrap_or(self.centre)
    }
}

/// A place's name, or `[X, Y]`. One that is written out is checked in `prepare`.
pub enum Where {
    Fixed(Vec<Area>),
    /// It has variables.
    Built(Pattern),
}

fn is_fixed(pattern: &Pattern) -> bool {
    match &pattern.form {
        Form::Constant(_) => true,
        Form::List(parts) => parts.iter().all(is_fixed),
        _ => false,
    }
}

impl Where {
    /// A route is a list of places.
    pub fn new(pattern: &Pattern, is_route: bool, map: &Map) -> Result<Where> {
        match is_fixed(pattern) {
            true => areas(&pattern.build(&[]), is_route, map, &pattern.range).map(Where::Fixed),
            false => Ok(Where::Built(pattern.clone())),
        }
    }

    /// Hands `take` at least one area.
    pub fn with<T>(
        &self,
        is_route: bool,
        map: &Map,
        values: &[&Value],
        take: impl FnOnce(&[Area]) -> T,
    ) -> Result<T> {
        match self {
            Where::Fixed(areas) => Ok(take(areas)),
            Where::Built(pattern) => {
                areas(&pattern.build(values), is_route, map, &pattern.range).map(|it| take(&it))
            }
        }
    }
}

fn areas(value: &Value, is_route: bool, map: &Map, range: &Range<usize>) -> Result<Vec<Area>> {
    match value {
        Value::List(stops) if is_route && !stops.is_empty() => {
            stops.iter().map(|stop| area(stop, map)).collect()
        }
        _ if is_route => {
            Err(Error::new(format!("a route is a list of places, but this is {}", value.brief())))
        }
        _ => area(value, map).map(|area| vec![area]),
    }
    .map_err(|error| error.at(range.clone()))
}

pub fn area(value: &Value, map: &Map) -> Result<Area> {
    if let Some(name) = word_of(value) {
        return map.places.named(name);
    }
    if let Value::List(parts) = value
        && let [x, y] = &parts[..]
        && let Some((x, y)) = x.as_number().zip(y.as_number())
    {
        let centre = Point::new(x, y);
        return check_inside(Some(centre), &map.space)
            .map(|()| Area { centre, radius: 0.0 })
            .map_err(Error::new);
    }
    Err(Error::new(format!("a place is a name or [X, Y], but this is {}", value.brief())))
}
