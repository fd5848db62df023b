//! Walks on seeded maps, against a flood over a fine grid that knows nothing of meshes.

use std::collections::VecDeque;
use std::fmt::Write;

use jazzyk_sdk::{Random, Value};

use super::walls::nearest_on;
use crate::desk::Intent;
use crate::map::{Map, Placement};
use crate::settings::{Build, Ground};
use crate::space::{Point, random_direction};
use crate::world::World;

const WALKERS: usize = 12;
const CELLS: usize = 120;

/// Walls at any angle, or on a coarse grid, where they overlap, touch and lie in line.
fn random_map(random: &mut Random, side: f64) -> Map {
    let grain = [1e6, 8.0][random.below(2) as usize];
    let point = |random: &mut Random, near: Point, reach: f64| {
        let share =
            (near + random_direction(random) * reach * random.fraction()).clamp(Point::ZERO, Point::ONE);
        (share * grain).round() / grain
    };
    let mut text = format!("size = [{side:?}, {side:?}]\n");
    for _ in 0..3 + random.below(16) {
        let (centre, is_block) = (Point::new(random.fraction(), random.fraction()), random.below(3) == 0);
        let corners = (0..2 + random.below(3))
            .map(|_| (point(random, centre, if is_block { 0.2 } else { 0.4 }) * side).to_array());
        writeln!(
            text,
            "[[wall]]\n{} = {:?}",
            if is_block { "block" } else { "line" },
            corners.collect::<Vec<_>>()
        )
        .unwrap();
    }
    writeln!(text, "[[thing]]\nkind = 'obstacle'\ncount = {}\nradius = {:?}", random.below(4), side / 25.0)
        .unwrap();
    Map::parse(&text).unwrap()
}

/// From a point to the nearest thing that is solid, by a look at each.
fn room(world: &World, at: Point) -> f64 {
    let sides =
        world.walls.all.iter().flat_map(|wall| {
            wall.sides().map(|(a, b)| nearest_on(a, b, at).distance(at) - wall.half_thickness)
        });
    let solids = world.things().iter().map(|thing| thing.at.distance(at) - thing.radius);
    sides.chain(solids).fold(at.min(world.space.size - at).min_element(), f64::min)
}

fn centre(cell: usize, side: f64) -> Point {
    (Point::new((cell % CELLS) as f64, (cell / CELLS) as f64) + 0.5) * side / CELLS as f64
}

/// The steps from `start` to each cell, through cells that are `open`.
fn flood(open: &[bool], start: usize) -> Vec<Option<usize>> {
    let (mut steps, mut queue) = (vec![None; open.len()], VecDeque::from([(start, 0)]));
    while let Some((cell, count)) = queue.pop_front() {
        if open[cell] && steps[cell].is_none() {
            steps[cell] = Some(count);
            queue.extend([cell - 1, cell + 1, cell - CELLS, cell + CELLS].map(|next| (next, count + 1)));
        }
    }
    steps
}

fn has_crossed(world: &World, from: Point, to: Point) -> bool {
    let parts =
        |a: Point, b: Point, c: Point, d: Point| (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0;
    world
        .walls
        .all
        .iter()
        .flat_map(|wall| wall.sides())
        .any(|(a, b)| parts(a, b, from, to) && parts(from, to, a, b))
}

/// How many walkers had a way, and how many of those had to go round something.
fn walk_on(seed: u64) -> (usize, usize) {
    let random = &mut Random::new(seed);
    let side = [1.0, 40.0, 5000.0][seed as usize % 3];
    let (radius, cell) = (side * [0.004, 0.01, 0.02][random.below(3) as usize], side / CELLS as f64);
    let ground = Ground { map: random_map(random, side), tick: 1.0 };
    let mut world = World::new(&ground, (0..WALKERS + 2).map(|number| Value::Int(number as i64)), random);
    let is_open = |at: Point| room(&world, at) > radius * 1.1 + cell && world.walls.leave_room(at, 0.0);
    let open: Vec<bool> = (0..CELLS * CELLS).map(|index| is_open(centre(index, side))).collect();
    let cells: Vec<usize> = (0..open.len()).filter(|&index| open[index]).collect();
    let (mut walks, mut detours) = (Vec::new(), 0);
    for number in 0..WALKERS + 2 {
        let [start, end] = [(); 2].map(|()| cells[random.below(cells.len() as u64) as usize]);
        let placement = Placement { centre: Some(centre(start, side)), spread: 0.0 };
        let [turn, sight, hearing] = [f64::INFINITY; 3];
        // The last two steer blindly, so fast that one tick could take them over a wall.
        let speed = if number < WALKERS { radius } else { side / 3.0 };
        let build = Build {
            kind: None,
            radius,
            speed,
            turn,
            sight,
            hearing,
            echoes: false,
            placement,
            heading: None,
        };
        world.admit(number, &build, random);
        let steps = flood(&open, start)[end].filter(|_| number < WALKERS);
        detours +=
            usize::from(steps.is_some() && has_crossed(&world, centre(start, side), centre(end, side)));
        walks.push((
            centre(end, side),
            steps.map(|steps| (steps as f64 * cell / speed).ceil() as usize + 1),
            placement,
        ));
    }
    for tick in 1..=walks.iter().filter_map(|walk| walk.1).max().unwrap_or(0) {
        let mut intents: Vec<Intent> = walks.iter().map(|_| Intent::default()).collect();
        for (number, intent) in intents.iter_mut().enumerate() {
            intent.deeds.walk = (number < WALKERS).then_some((walks[number].0, 1.0));
            intent.steering = random_direction(random);
        }
        let before: Vec<Point> = world.objects.iter().map(|object| object.at).collect();
        world.advance(&intents);
        for (number, &(goal, deadline, _)) in walks.iter().enumerate() {
            let at = world.objects[number].at;
            assert!(room(&world, at) > radius * 0.999, "seed {seed}: {number} is in a wall at {at}");
            assert!(
                number >= WALKERS || !has_crossed(&world, before[number], at),
                "seed {seed}: {number} crossed a wall"
            );
            assert!(world.walls.leave_room(at, 0.0), "seed {seed}: {number} is in a block");
            assert!(
                deadline != Some(tick) || at.distance(goal) < side * 1e-6,
                "seed {seed}: {number} is at {at}, not {goal}"
            );
        }
    }
    (walks.iter().filter(|walk| walk.1.is_some()).count(), detours)
}

/// Set `JAZZYK_CASES` for a longer run.
#[test]
fn walkers_arrive_no_later_than_by_the_grid_and_never_enter_a_wall() {
    let cases = std::env::var("JAZZYK_CASES").map_or(30, |count| count.parse().unwrap());
    let (arrived, detours) = (0..cases).map(walk_on).fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    println!("{arrived} walkers had a way, {detours} of them round a wall");
    assert!(detours as u64 > cases * 2, "{detours} of {arrived}");
}

#[test]
fn a_fast_body_stays_on_its_side_of_a_thin_wall() {
    let map = Map::parse("[[wall]]\nline = [[0.5, 0], [0.4, 0.5], [0.5, 1]]\nthickness = 1e-9").unwrap();
    let (random, [turn, sight, hearing]) = (&mut Random::new(1), [f64::INFINITY; 3]);
    let mut world = World::new(&Ground { map, tick: 1.0 }, [Value::Int(0)].into_iter(), random);
    let placement = Placement { centre: Some(Point::splat(0.1)), spread: 0.0 };
    world.admit(
        0,
        &Build {
            kind: None,
            radius: 0.0,
            speed: 3.0,
            turn,
            sight,
            hearing,
            echoes: false,
            placement,
            heading: None,
        },
        random,
    );
    for _ in 0..20_000 {
        world.advance(&[Intent { steering: random_direction(random), ..Intent::default() }]);
        let at = world.objects[0].at;
        assert!(at.x < 0.4 + (at.y - 0.5).abs() / 5.0, "{at}");
    }
}
