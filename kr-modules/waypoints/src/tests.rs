//! Random graphs, held against plain definitions that use no index and no cache.

use jazzyk_sdk::{Random, Value};

use crate::graph::{Ending, Graph, Shape, Status};
use crate::saved::{inspect, restore, snapshot};
use crate::space::Place;
use crate::ways::{Goal, Target, shortest};

const SHAPE: Shape = Shape { min_radius: 5.0, max_radius: 30.0, slack: 4.0, height_weight: 2.0 };

fn place_near(point: [f64; 3], spread: u64, random: &mut Random) -> Place {
    let mut near =
        |axis: usize, spread| point[axis] as i64 + random.below(2 * spread + 1) as i64 - spread as i64;
    Place::of(&Value::list([near(0, spread), near(1, spread), near(2, spread / 8)].map(Value::Int))).unwrap()
}

fn change(graph: &mut Graph, random: &mut Random) {
    if graph.waypoints.is_empty() || random.below(5) == 0 {
        return graph.add(place_near([0.0; 3], 100, random));
    }
    let [a, b] = [(); 2].map(|()| random.below(graph.waypoints.len() as u64) as usize);
    let place = place_near(graph.waypoints[a].centre.point, 50, random);
    match random.below(12) {
        0 => graph.set_link(a, b, Status::Known, None),
        1 => graph.set_link(a, b, Status::Known, Some(place)),
        2 | 3 => {
            let to = graph.waypoints[a].links.first().map_or(b, |link| link.to);
            graph.set_link(a, to, Status::Blocked, None);
        }
        4 => graph.note(&Value::symbol("key"), place),
        5 => {
            if let Some(end) = graph.waypoints[a].rays.last().map(|ray| ray.end.clone()) {
                assert!(graph.dismiss(a, &end));
            }
        }
        kind => graph.add_ray(a, place, Ending::ALL[kind as usize % 3]),
    }
}

/// By Bellman and Ford.
fn lengths_from_first(graph: &Graph) -> Vec<f64> {
    let mut lengths = vec![f64::INFINITY; graph.waypoints.len()];
    lengths[0] = 0.0;
    for _ in &graph.waypoints {
        for (from, waypoint) in graph.waypoints.iter().enumerate() {
            for link in waypoint.links.iter().filter(|link| link.status != Status::Blocked) {
                lengths[link.to] = lengths[link.to].min(lengths[from] + link.length);
            }
        }
    }
    lengths
}

fn length_to(graph: &Graph, goal: Goal) -> f64 {
    shortest(graph, 0, &Target { goal, toward: None }).map_or(f64::INFINITY, |way| way.length)
}

fn for_random_graphs(check: impl Fn(&Graph)) {
    for seed in 0..30 {
        let (mut graph, mut random) = (Graph::new(SHAPE), Random::new(seed));
        for _ in 0..8 {
            (0..30).for_each(|_| change(&mut graph, &mut random));
            check(&graph);
        }
    }
}

#[test]
fn links_are_assumed_just_where_circles_overlap() {
    for_random_graphs(|graph| {
        for (from, a) in graph.waypoints.iter().enumerate() {
            let nearest = a.rays.iter().map(|ray| a.centre.distance(&ray.end, 0.0)).reduce(f64::min);
            assert_eq!(a.radius, nearest.unwrap_or(0.0).clamp(5.0, 30.0));
            for (to, b) in graph.waypoints.iter().enumerate() {
                let overlaps = from != to && a.centre.distance(&b.centre, 2.0) <= a.radius + b.radius + 4.0;
                match a.links.iter().find(|link| link.to == to) {
                    Some(link) => assert!(overlaps || link.status != Status::Assumed),
                    None => assert!(!overlaps),
                }
            }
        }
    });
}

#[test]
fn ways_to_waypoints_are_the_shortest() {
    for_random_graphs(|graph| {
        for (index, length) in lengths_from_first(graph).into_iter().enumerate() {
            assert_eq!(length_to(graph, Goal::Waypoint(index)), length);
        }
    });
}

#[test]
fn the_nearest_unexplored_direction_is_found() {
    for_random_graphs(|graph| {
        let lengths = lengths_from_first(graph);
        for margin in [None, Some(0.0), Some(12.0), Some(500.0)] {
            let mut least = f64::INFINITY;
            for (owner, waypoint) in graph.waypoints.iter().enumerate() {
                if waypoint.rays.is_empty() {
                    least = least.min(lengths[owner]);
                }
                for ray in waypoint.rays.iter().filter(|ray| !ray.is_tried) {
                    let covers = |other: usize| {
                        lengths[other].is_finite() && graph.beyond(other, &ray.end) <= margin.unwrap_or(0.0)
                    };
                    let is_unexplored = match ray.ending {
                        Ending::Open => !(0..lengths.len()).any(|other| other != owner && covers(other)),
                        Ending::Wall => margin.is_some() && !(0..lengths.len()).any(covers),
                        Ending::Passage => false,
                    };
                    if is_unexplored {
                        least = least.min(lengths[owner] + waypoint.centre.distance(&ray.end, 1.0));
                    }
                }
            }
            assert_eq!(length_to(graph, Goal::Unexplored(margin)), least);
        }
    });
}

#[test]
fn a_snapshot_brings_back_the_same_graph() {
    for_random_graphs(|graph| {
        let bytes = snapshot(graph);
        let again = restore(&bytes, SHAPE, 9).unwrap();
        assert_eq!((inspect(&again), snapshot(&again)), (inspect(graph), bytes));
        assert_eq!(length_to(&again, Goal::Passage(20.0)), length_to(graph, Goal::Passage(20.0)));
    });
}

#[test]
fn damaged_snapshots_never_panic() {
    let (mut graph, mut random) = (Graph::new(SHAPE), Random::new(1));
    (0..60).for_each(|_| change(&mut graph, &mut random));
    let bytes = snapshot(&graph);
    for index in 0..bytes.len() {
        assert!(restore(&bytes[..index], SHAPE, 9).is_err());
        let mut garbled = bytes.clone();
        garbled[index] = random.bits() as u8;
        if let Ok(graph) = restore(&garbled, SHAPE, 9) {
            length_to(&graph, Goal::Unexplored(None));
        }
    }
}
