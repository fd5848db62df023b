//! Waypoints, their rays and their links, and the objects among them.

use std::collections::BTreeMap;

use jazzyk_sdk::Value;
use jazzyk_sdk::pattern::Key;

use crate::space::{Place, Squares};

/// The settings.
#[derive(Clone, Copy)]
pub struct Shape {
    pub min_radius: f64,
    pub max_radius: f64,
    pub slack: f64,
    pub height_weight: f64,
}

/// What a ray ends at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Open,
    Wall,
    Passage,
}

impl Ending {
    pub const ALL: [Ending; 3] = [Ending::Open, Ending::Wall, Ending::Passage];

    pub fn name(self) -> &'static str {
        ["open", "wall", "passage"][self as usize]
    }
}

pub struct Ray {
    pub end: Place,
    pub ending: Ending,
    pub is_tried: bool,
    /// The waypoint that last covered its end. It is asked first, and changes no answer.
    pub covered_by: std::cell::Cell<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The circles overlap, and nothing else is known.
    Assumed,
    Known,
    Blocked,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["assumed", "known", "blocked"][self as usize]
    }
}

pub struct Link {
    pub to: usize,
    pub status: Status,
    /// Where to head, if not for the other waypoint itself.
    pub via: Option<Place>,
    pub length: f64,
}

pub struct Waypoint {
    pub centre: Place,
    pub radius: f64,
    pub rays: Vec<Ray>,
    /// Those that lead away from it, in order of where to.
    pub links: Vec<Link>,
}

pub struct Object {
    pub name: Value,
    pub places: BTreeMap<Key, Place>,
}

pub struct Graph {
    pub shape: Shape,
    pub waypoints: Vec<Waypoint>,
    pub objects: BTreeMap<Key, Object>,
    centres: Squares,
    /// The ends of the passages that have been tried, and their index.
    taken: (Vec<Place>, Squares),
}

impl Graph {
    pub fn new(shape: Shape) -> Graph {
        let squares = || Squares::new(2.0 * shape.max_radius + shape.slack);
        let (centres, taken) = (squares(), (Vec::new(), squares()));
        Graph { shape, waypoints: Vec::new(), objects: BTreeMap::new(), centres, taken }
    }

    pub fn distance(&self, a: &Place, b: &Place) -> f64 {
        a.distance(b, self.shape.height_weight)
    }

    /// How far the place lies outside a waypoint's circle; negative within it.
    pub fn beyond(&self, index: usize, place: &Place) -> f64 {
        self.distance(&self.waypoints[index].centre, place) - self.waypoints[index].radius
    }

    /// The waypoints whose circles come within `margin` of the place, in no particular order.
    pub fn near(&self, place: &Place, margin: f64) -> impl Iterator<Item = usize> {
        let around = self.centres.around(place, self.shape.max_radius + margin);
        around.filter(move |&index| self.beyond(index, place) <= margin)
    }

    /// Of the waypoints whose circles hold the place, the one whose centre is nearest.
    pub fn at(&self, place: &Place) -> Option<usize> {
        let distance = |index: usize| self.distance(&self.waypoints[index].centre, place);
        self.near(place, 0.0).min_by(|&a, &b| distance(a).total_cmp(&distance(b)).then(a.cmp(&b)))
    }

    /// Does nothing within the least radius of a waypoint.
    pub fn add(&mut self, centre: Place) {
        let is_close =
            |index: usize| self.distance(&self.waypoints[index].centre, &centre) <= self.shape.min_radius;
        if !self.at(&centre).is_some_and(is_close) {
            self.push(centre);
        }
    }

    pub fn push(&mut self, centre: Place) {
        let index = self.waypoints.len();
        self.centres.file(&centre, index);
        let radius = self.shape.min_radius;
        self.waypoints.push(Waypoint { centre, radius, rays: Vec::new(), links: Vec::new() });
        self.assume_links(index, radius);
    }

    /// A second reading with the same end replaces the first.
    pub fn add_ray(&mut self, index: usize, end: Place, ending: Ending) {
        let waypoint = &mut self.waypoints[index];
        if let Some(ray) = waypoint.rays.iter_mut().find(|ray| ray.end.point == end.point) {
            if !ray.is_tried {
                ray.ending = ending;
            }
            return;
        }
        let (before, is_first) = (waypoint.radius, waypoint.rays.is_empty());
        let length = waypoint.centre.distance(&end, 0.0).clamp(self.shape.min_radius, self.shape.max_radius);
        waypoint.rays.push(Ray { end, ending, is_tried: false, covered_by: index.into() });
        if is_first || length < before {
            waypoint.radius = length;
            self.assume_links(index, length.max(before));
        }
    }

    /// Gives false if the waypoint has no ray with this end.
    pub fn dismiss(&mut self, index: usize, end: &Place) -> bool {
        let Some(ray) = self.waypoints[index].rays.iter_mut().find(|ray| ray.end.point == end.point) else {
            return false;
        };
        if !std::mem::replace(&mut ray.is_tried, true) && ray.ending == Ending::Passage {
            self.taken.1.file(end, self.taken.0.len());
            self.taken.0.push(end.clone());
        }
        true
    }

    pub fn has_taken_passage_near(&self, place: &Place, gap: f64) -> bool {
        self.taken.1.around(place, gap).any(|index| self.distance(&self.taken.0[index], place) <= gap)
    }

    /// Brings the assumed links up to date, with all that a circle of `radius` could overlap.
    fn assume_links(&mut self, index: usize, radius: f64) {
        let centre = self.waypoints[index].centre.clone();
        // A little wider, so that rounding cannot leave out a link that is there.
        let others: Vec<usize> = self.near(&centre, (radius + self.shape.slack) * 1.001).collect();
        for other in others.into_iter().filter(|&other| other != index) {
            let radii = self.waypoints[index].radius + self.waypoints[other].radius;
            let overlaps = self.distance(&centre, &self.waypoints[other].centre) <= radii + self.shape.slack;
            for (from, to) in [(index, other), (other, index)] {
                let links = &mut self.waypoints[from].links;
                match links.binary_search_by_key(&to, |link| link.to) {
                    Ok(found) if !overlaps && links[found].status == Status::Assumed => {
                        drop(links.remove(found))
                    }
                    Err(_) if overlaps => self.set_link(from, to, Status::Assumed, None),
                    _ => {}
                }
            }
        }
    }

    /// A link from a waypoint to itself is left out.
    pub fn set_link(&mut self, from: usize, to: usize, status: Status, via: Option<Place>) {
        if from == to {
            return;
        }
        let aim = via.as_ref().unwrap_or(&self.waypoints[to].centre);
        let link = Link { to, status, length: self.waypoints[from].centre.distance(aim, 1.0), via };
        let links = &mut self.waypoints[from].links;
        match links.binary_search_by_key(&to, |link| link.to) {
            Ok(found) => links[found] = link,
            Err(gap) => links.insert(gap, link),
        }
    }

    pub fn note(&mut self, name: &Value, place: Place) {
        let new = || Object { name: name.clone(), places: BTreeMap::new() };
        let object = self.objects.entry(Key::of([name])).or_insert_with(new);
        object.places.entry(Key::of([&place.value])).or_insert(place);
    }

    pub fn forget(&mut self, name: &Value, place: Option<&Place>) {
        let key = Key::of([name]);
        let is_left = place.zip(self.objects.get_mut(&key)).is_some_and(|(place, object)| {
            object.places.remove(&Key::of([&place.value]));
            !object.places.is_empty()
        });
        if !is_left {
            self.objects.remove(&key);
        }
    }

    pub fn places_of(&self, name: &Value) -> impl Iterator<Item = &Place> + use<'_> {
        self.objects.get(&Key::of([name])).into_iter().flat_map(|object| object.places.values())
    }
}
