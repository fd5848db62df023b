//! The `waypoints` module: a circle-based waypoint graph, and shortest ways through it.

mod drawing;
mod formulas;
mod graph;
mod saved;
mod space;
#[cfg(test)]
mod tests;
mod ways;

use std::collections::HashSet;
use std::ops::Range;

use jazzyk_sdk::pattern::{Key, Matcher};
use jazzyk_sdk::{
    About, Answers, Call, Drawing, Error, Formula, Module, Operator, Result, Scope, Setting, SettingKind,
    Settings, Value,
};

use crate::formulas::{Arguments, Handle, Operation, index_of, number_of};
use crate::graph::{Graph, Shape, Status};
use crate::space::FARTHEST;

pub struct Waypoints(Graph);

impl Module for Waypoints {
    const ABOUT: About = About::new("waypoints", "a map of linked circles, and shortest ways through it")
        .queries(&[
            Operator::new("at", "[{ [0, 0], W }]: the nearest waypoint whose circle holds the place"),
            Operator::new("waypoint", "[{ W, Centre, Radius }]: the waypoints"),
            Operator::new("linked", "[{ A, B, Status }]: the links, `assumed`, `known` or `blocked`"),
            Operator::new("sees", "[{ W, End, Ending }]: the rays of each waypoint, its walls among them"),
            Operator::new("unexplored", "[{ W, End }]: the open rays that end in no other circle"),
            Operator::new("object", "[{ Name, Place, W }]: the objects, and the waypoints that hold them"),
            Operator::new("way", "[{ 1, object(key), Route, Length }]: the shortest way to a target"),
            Operator::new("next", "[{ 1, unexplored, Leg, Aim }]: the first leg of that way"),
        ])
        .updates(&[
            Operator::new("add", "[{ [0, 0] }]: makes a waypoint, unless there is one at that place"),
            Operator::new(
                "ray",
                "[{ 1, [90, 0], open }]: a reading that ends `open`, at a `wall` or a `passage`",
            ),
            Operator::new("link", "[{ A, B }]: one can go from A to B; a third argument is a place to go by"),
            Operator::new("block", "[{ A, B }]: one cannot go from A to B"),
            Operator::new("dismiss", "[{ 1, [90, 0] }]: the ray with this end needs no more exploring"),
            Operator::new("note", "[{ key, [5, 5] }]: an object is at this place"),
            Operator::new(
                "forget",
                "[{ door }]: removes an object; a second argument names one of its places",
            ),
            Operator::new("clear", "[{ }]: empties the map"),
        ])
        .settings(&[
            Setting::new("min_radius", SettingKind::Float, "the least radius of a circle").with_default("1"),
            Setting::new("max_radius", SettingKind::Float, "the greatest radius").with_default("100"),
            Setting::new("slack", SettingKind::Float, "circles this far apart still count as overlapping")
                .with_default("0"),
            Setting::new(
                "height_weight",
                SettingKind::Float,
                "how many times a unit of height counts in nearness",
            )
            .with_default("1"),
        ])
        .self_contained()
        .with_snapshots();

    type Configuration = Shape;
    type Handle = Handle;

    fn configure(settings: &Settings<'_>, _: &mut Call<'_>) -> Result<Shape> {
        let number = |name: &str, least: f64, rule: &str| {
            let setting = settings.get(name);
            setting.float().filter(|number| (least..=FARTHEST).contains(number)).ok_or_else(|| {
                Error::new(format!("`{name}` must be {rule}, and at most 1e15")).within(setting.origin)
            })
        };
        let min_radius = number("min_radius", f64::MIN_POSITIVE, "above 0")?;
        Ok(Shape {
            min_radius,
            max_radius: number("max_radius", min_radius, &format!("`min_radius` ({min_radius}) or more"))?,
            slack: number("slack", 0.0, "0 or more")?,
            height_weight: number("height_weight", 0.0, "0 or more")?,
        })
    }

    fn prepare(_: &mut Shape, formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Handle> {
        Handle::prepare(formula, scope)
    }

    fn initialize(shape: &Shape, _: &mut Call<'_>) -> Result<Waypoints> {
        Ok(Waypoints(Graph::new(*shape)))
    }

    fn query(&mut self, handle: &Handle, values: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        let arguments = Arguments { handle, values, waypoints: self.0.waypoints.len() };
        let mut given = HashSet::new();
        let (skipped, rows) = self.rows(&arguments)?;
        for row in rows {
            if answers.host().interrupted() {
                return Err(Error::interrupted());
            }
            let mut matcher = Matcher::new(values);
            let mut pairs = handle.patterns[skipped..].iter().zip(&row);
            if pairs.all(|(pattern, value)| matcher.also_matches(pattern, value)) {
                let answer = matcher.answer();
                if given.insert(Key::of(&answer)) && (!answers.give(&answer) || answer.is_empty()) {
                    break;
                }
            }
        }
        Ok(())
    }

    fn update(&mut self, handle: &Handle, values: &[&Value], _: &mut Call<'_>) -> Result<()> {
        let graph = &mut self.0;
        let arguments = Arguments { handle, values, waypoints: graph.waypoints.len() };
        let optional_place = |index| arguments.has(index).then(|| arguments.place(index)).transpose();
        match handle.operation {
            Operation::Add => graph.add(arguments.place(0)?),
            Operation::Ray => {
                graph.add_ray(arguments.waypoint(0)?, arguments.place(1)?, arguments.ending(2)?)
            }
            Operation::Link => {
                graph.set_link(
                    arguments.waypoint(0)?,
                    arguments.waypoint(1)?,
                    Status::Known,
                    optional_place(2)?,
                );
            }
            Operation::Block => {
                graph.set_link(arguments.waypoint(0)?, arguments.waypoint(1)?, Status::Blocked, None)
            }
            Operation::Dismiss => {
                let (index, end) = (arguments.waypoint(0)?, arguments.place(1)?);
                if !graph.dismiss(index, &end) {
                    let cause = format!("waypoint {} has no ray that ends at {}", index + 1, end.value);
                    return Err(arguments
                        .error(1, cause)
                        .with_fix("give an end as `next` or `sees` tells it"));
                }
            }
            Operation::Note => graph.note(&arguments.value(0), arguments.place(1)?),
            Operation::Forget => graph.forget(&arguments.value(0), optional_place(1)?.as_ref()),
            Operation::Clear => *graph = Graph::new(graph.shape),
            query => unreachable!("{query:?} is a query"),
        }
        Ok(())
    }

    fn snapshot(&mut self, _: &mut Call<'_>) -> Result<Vec<u8>> {
        Ok(saved::snapshot(&self.0))
    }

    fn restore(&mut self, snapshot: &[u8], call: &mut Call<'_>) -> Result<()> {
        self.0 = saved::restore(snapshot, self.0.shape, call.host().max_nesting())?;
        Ok(())
    }

    fn inspect(&mut self, _: &mut Call<'_>) -> Result<String> {
        Ok(saved::inspect(&self.0))
    }

    fn draw(&mut self, shapes: &mut Drawing, _: &mut Call<'_>) -> Result<()> {
        drawing::draw(&self.0, shapes);
        Ok(())
    }
}

type Rows<'a> = Box<dyn Iterator<Item = Vec<Value>> + 'a>;

impl Waypoints {
    /// How many arguments of a query are its question, and the rows of values that the others must match.
    fn rows<'a>(&'a self, arguments: &'a Arguments<'a>) -> Result<(usize, Rows<'a>)> {
        let graph = &self.0;
        let each = || self.candidates(arguments).map(|index| (index, &graph.waypoints[index]));
        Ok(match arguments.handle.operation {
            Operation::At => {
                (1, Box::new(graph.at(&arguments.place(0)?).map(|it| vec![number_of(it)]).into_iter()))
            }
            Operation::Waypoint => (
                0,
                Box::new(
                    each()
                        .map(|(index, it)| vec![number_of(index), it.centre.value.clone(), it.radius.into()]),
                ),
            ),
            Operation::Linked => {
                let links = each().flat_map(|(index, it)| it.links.iter().map(move |link| (index, link)));
                (
                    0,
                    Box::new(links.map(|(from, it)| {
                        vec![number_of(from), number_of(it.to), Value::symbol(it.status.name())]
                    })),
                )
            }
            Operation::Sees => {
                let rays = each().flat_map(|(index, it)| it.rays.iter().map(move |ray| (index, ray)));
                (
                    0,
                    Box::new(rays.map(|(from, it)| {
                        vec![number_of(from), it.end.value.clone(), Value::symbol(it.ending.name())]
                    })),
                )
            }
            Operation::Unexplored => {
                let rays =
                    each().flat_map(|(index, _)| ways::unexplored(graph, index).map(move |ray| (index, ray)));
                (0, Box::new(rays.map(|(from, ray)| vec![number_of(from), ray.end.value.clone()])))
            }
            Operation::Object => (0, self.objects(arguments)),
            Operation::Way | Operation::Next => (2, Box::new(self.way(arguments)?.into_iter())),
            update => unreachable!("{update:?} is an update"),
        })
    }

    /// The waypoints that the first argument can match.
    fn candidates(&self, arguments: &Arguments<'_>) -> Range<usize> {
        let count = self.0.waypoints.len();
        match arguments.given(0) {
            None => 0..count,
            Some(value) => {
                index_of(&value).filter(|&index| index < count).map_or(0..0, |index| index..index + 1)
            }
        }
    }

    fn objects<'a>(&'a self, arguments: &'a Arguments<'a>) -> Rows<'a> {
        let graph = &self.0;
        let objects = match arguments.given(0).map(|name| Key::of([&*name])) {
            Some(key) => graph.objects.range(&key..=&key),
            None => graph.objects.range::<Key, _>(..),
        };
        let places =
            objects.flat_map(|(_, object)| object.places.values().map(|place| (&object.name, place)));
        Box::new(places.filter_map(|(name, place)| {
            let mut row = vec![name.clone(), place.value.clone()];
            if arguments.has(2) {
                row.push(number_of(graph.at(place)?));
            }
            Some(row)
        }))
    }

    fn way(&self, arguments: &Arguments<'_>) -> Result<Option<Vec<Value>>> {
        let (from, target) = (arguments.number(0)?, arguments.target(1)?);
        let Some(way) = ways::shortest(&self.0, from, &target) else { return Ok(None) };
        if arguments.handle.operation == Operation::Way {
            return Ok(Some(vec![Value::list(way.route.into_iter().map(number_of)), way.length.into()]));
        }
        let link =
            way.route.get(1).and_then(|&to| self.0.waypoints[from].links.iter().find(|link| link.to == to));
        let (leg, aim) = match (link, way.end.ending) {
            (Some(link), _) => match &link.via {
                Some(via) => (Value::term("via", [number_of(link.to)]), via),
                None => (Value::term("link", [number_of(link.to)]), &self.0.waypoints[link.to].centre),
            },
            (None, Some(ending)) => (Value::term("ray", [Value::symbol(ending.name())]), way.end.place),
            (None, None) => (Value::symbol("arrived"), way.end.place),
        };
        Ok(Some(vec![leg, aim.value.clone()]))
    }
}
