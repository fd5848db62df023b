//! Shortest ways through the graph.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use jazzyk_sdk::Value;

use crate::graph::{Ending, Graph, Ray, Status};
use crate::space::Place;

/// In `toward`, what is left to the place is unknown ground, and so counts more than a known way.
const DETOUR: f64 = 2.0;

pub enum Goal {
    Waypoint(usize),
    Place(Place),
    Object(Value),
    /// With a margin, rays that end at a wall count too.
    Unexplored(Option<f64>),
    Passage(f64),
    Beyond(Place, f64),
}

pub struct Target {
    pub goal: Goal,
    pub toward: Option<Place>,
}

pub struct Way<'a> {
    /// From the first waypoint to the last, both included.
    pub route: Vec<usize>,
    pub end: End<'a>,
    pub length: f64,
}

/// Where a way goes from its last waypoint.
#[derive(Clone, Copy)]
pub struct End<'a> {
    pub place: &'a Place,
    /// Set if it follows a ray.
    pub ending: Option<Ending>,
}

/// Dijkstra's search, taken only as far as it is needed.
struct Search<'a> {
    graph: &'a Graph,
    /// For each waypoint, the length of the best way so far and the waypoint before it.
    best: Vec<(f64, usize)>,
    /// Lengths are not negative, and so sort as their bits do.
    waiting: BinaryHeap<Reverse<(u64, usize)>>,
    /// The waypoints whose ways are final, the nearest first.
    settled: Vec<usize>,
}

impl<'a> Search<'a> {
    fn new(graph: &'a Graph, from: usize) -> Search<'a> {
        let mut best = vec![(f64::INFINITY, from); graph.waypoints.len()];
        best[from].0 = 0.0;
        Search { graph, best, waiting: [Reverse((0, from))].into(), settled: Vec::new() }
    }

    fn settle_next(&mut self) -> bool {
        while let Some(Reverse((bits, index))) = self.waiting.pop() {
            let length = f64::from_bits(bits);
            if length > self.best[index].0 {
                continue;
            }
            for link in self.graph.waypoints[index].links.iter().filter(|link| link.status != Status::Blocked)
            {
                if length + link.length < self.best[link.to].0 {
                    self.best[link.to] = (length + link.length, index);
                    self.waiting.push(Reverse(((length + link.length).to_bits(), link.to)));
                }
            }
            self.settled.push(index);
            return true;
        }
        false
    }

    fn nth_nearest(&mut self, rank: usize) -> Option<usize> {
        while self.settled.len() <= rank && self.settle_next() {}
        self.settled.get(rank).copied()
    }

    fn reaches(&mut self, index: usize) -> bool {
        while self.best[index].0.is_infinite() && self.settle_next() {}
        self.best[index].0.is_finite()
    }

    fn route_to(&self, last: usize) -> Vec<usize> {
        let before = |&index: &usize| Some(self.best[index].1).filter(|&before| before != index);
        let mut route: Vec<usize> = std::iter::successors(Some(last), before).collect();
        route.reverse();
        route
    }

    /// Only circles that can be reached make a direction explored: it may be the way to the others.
    fn is_unexplored(&mut self, owner: usize, ray: &Ray, margin: Option<f64>) -> bool {
        let counts = ray.ending == Ending::Open || (ray.ending == Ending::Wall && margin.is_some());
        if ray.is_tried || !counts {
            return false;
        }
        let (graph, reach) = (self.graph, margin.unwrap_or(0.0));
        // An open ray may end on its own circle, if nothing nearer was in range.
        let mut covers = |index| (index != owner || ray.ending == Ending::Wall) && self.reaches(index);
        let last = ray.covered_by.get();
        if graph.beyond(last, &ray.end) <= reach && covers(last) {
            return false;
        }
        graph
            .near(&ray.end, reach)
            .find(|&index| covers(index))
            .map(|index| ray.covered_by.set(index))
            .is_none()
    }
}

/// The rays of a waypoint that are unexplored, as seen from it.
pub fn unexplored(graph: &Graph, index: usize) -> impl Iterator<Item = &Ray> {
    let mut search = Search::new(graph, index);
    graph.waypoints[index].rays.iter().filter(move |ray| search.is_unexplored(index, ray, None))
}

/// Of equal ways, the one whose last waypoint is nearest wins, and then the older waypoint or ray.
pub fn shortest<'a>(graph: &'a Graph, from: usize, target: &'a Target) -> Option<Way<'a>> {
    graph.waypoints.get(from)?;
    let places: Vec<&Place> = match &target.goal {
        Goal::Place(place) => vec![place],
        Goal::Object(name) => graph.places_of(name).collect(),
        _ => Vec::new(),
    };
    let mut held: HashMap<usize, Vec<&Place>> = HashMap::new();
    for place in places {
        if let Some(index) = graph.at(place) {
            held.entry(index).or_default().push(place);
        }
    }
    if held.is_empty() && matches!(target.goal, Goal::Place(_) | Goal::Object(_)) {
        return None;
    }

    let mut search = Search::new(graph, from);
    let (mut least, mut found) = (f64::INFINITY, None);
    for rank in 0.. {
        let Some(index) = search.nth_nearest(rank).filter(|&index| search.best[index].0 < least) else {
            break;
        };
        let (waypoint, so_far) = (&graph.waypoints[index], search.best[index].0);
        let mut consider = |place: &'a Place, ending: Option<Ending>| {
            let length = so_far + waypoint.centre.distance(place, 1.0);
            let cost = length + target.toward.as_ref().map_or(0.0, |aim| DETOUR * graph.distance(place, aim));
            if cost < least {
                (least, found) = (cost, Some((index, End { place, ending }, length)));
            }
        };
        let centre = &waypoint.centre;
        match &target.goal {
            Goal::Waypoint(wanted) if *wanted == index => consider(centre, None),
            Goal::Beyond(place, distance) if graph.distance(centre, place) >= *distance => {
                consider(centre, None)
            }
            Goal::Waypoint(_) | Goal::Beyond(..) => {}
            Goal::Place(_) | Goal::Object(_) => {
                held.get(&index).into_iter().flatten().for_each(|place| consider(place, None));
            }
            Goal::Unexplored(_) if waypoint.rays.is_empty() => consider(centre, None),
            Goal::Unexplored(margin) => {
                let rays = waypoint.rays.iter().filter(|ray| search.is_unexplored(index, ray, *margin));
                rays.for_each(|ray| consider(&ray.end, Some(ray.ending)));
            }
            Goal::Passage(gap) => {
                let passages =
                    waypoint.rays.iter().filter(|ray| ray.ending == Ending::Passage && !ray.is_tried);
                let new = passages.filter(|ray| !graph.has_taken_passage_near(&ray.end, *gap));
                new.for_each(|ray| consider(&ray.end, Some(ray.ending)));
            }
        }
    }
    found.map(|(last, end, length)| Way { route: search.route_to(last), end, length })
}
