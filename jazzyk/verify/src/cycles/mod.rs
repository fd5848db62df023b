//! Finds a fair run that keeps clear of a goal for ever.
//!
//! Such a run ends up within one strongly connected component of the states that miss the goal. Under weak
//! fairness a run is only the fairer for visiting more, so a component holds a fair run exactly if the run
//! through all its edges is one.

mod components;
mod debts;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use foldhash::HashMap;

use crate::graph::{Edge, Graph, Move};
use components::Components;
use debts::Debts;

/// The most that a search needs for each state.
pub(crate) const BYTES_A_STATE: usize = 40;

pub(crate) struct Lasso {
    pub stem: Vec<Move>,
    /// After how many steps of the stem the trigger is true.
    pub triggered: usize,
    /// Where the stem ends, and the cycle begins and ends.
    pub knot: u32,
    /// Empty where the knot repeats for ever.
    pub cycle: Vec<Move>,
}

/// A fair run that passes a trigger, and meets no goal there or later. It keeps to closed states, so it is a
/// true run however little has been explored. No such run reaches its cycle's component sooner.
pub(crate) fn find_lasso(
    graph: &Graph,
    is_trigger: impl Fn(u32) -> bool,
    is_goal: impl Fn(u32) -> bool,
) -> Option<Lasso> {
    let misses = |state: u32| (state as usize) < graph.closed_states() && !is_goal(state);
    let seeds = || (0..graph.closed_states() as u32).filter(|&state| misses(state) && is_trigger(state));
    let components = Components::find(graph, seeds(), misses);
    if !components.has_fair_one() {
        return None;
    }
    let (seed, onward, knot) = approach(graph, seeds(), misses, |state| components.is_fair(state));
    let mut stem = graph.path_to(seed);
    let triggered = stem.len();
    stem.extend(onward);
    let cycle = fair_cycle(graph, knot, |state| components.are_together(state, knot));
    Some(Lasso { stem, triggered, knot, cycle })
}

/// The seed from which a `wanted` state is reached soonest, counting from the first state; the path from the
/// one to the other; and that state. There must be one.
fn approach(
    graph: &Graph,
    seeds: impl Iterator<Item = u32>,
    is_allowed: impl Fn(u32) -> bool,
    is_wanted: impl Fn(u32) -> bool,
) -> (u32, Vec<Move>, u32) {
    #[derive(Clone, Copy, PartialEq)]
    enum Reached {
        Not,
        AsSeed,
        By(Move),
    }
    let (depths, mut seeds) = (graph.depths(), seeds.peekable());
    let mut reached = vec![Reached::Not; graph.closed_states()];
    let (mut level, mut depth) = (Vec::new(), 0);
    let found = loop {
        while let Some(seed) = seeds.next_if(|&seed| depths[seed as usize] == depth) {
            if reached[seed as usize] == Reached::Not {
                reached[seed as usize] = Reached::AsSeed;
                level.push(seed);
            }
        }
        if let Some(&found) = level.iter().find(|&&state| is_wanted(state)) {
            break found;
        }
        for from in std::mem::take(&mut level) {
            for (&Edge { target, .. }, way) in graph.edges(from).iter().zip(0..) {
                if is_allowed(target) && reached[target as usize] == Reached::Not {
                    reached[target as usize] = Reached::By(Move { from, way });
                    level.push(target);
                }
            }
        }
        depth += 1;
    };
    let (mut path, mut state) = (Vec::new(), found);
    while let Reached::By(step) = reached[state as usize] {
        path.push(step);
        state = step.from;
    }
    path.reverse();
    (state, path, found)
}

/// Goes to the nearest step that settles a debt, until none is left, and then back to the knot.
fn fair_cycle(graph: &Graph, knot: u32, is_inside: impl Fn(u32) -> bool) -> Vec<Move> {
    let (mut cycle, mut here) = (Vec::new(), knot);
    if graph.edges(knot).is_empty() {
        return cycle;
    }
    let mut debts = Debts::at(graph, knot);
    while !debts.are_settled() {
        for step in nearest(graph, here, &is_inside, |from| debts.settling_way(from, &is_inside)) {
            debts.follow(graph.edge(step));
            here = graph.edge(step).target;
            cycle.push(step);
        }
    }
    if here != knot || cycle.is_empty() {
        let way_back =
            |from| graph.edges(from).iter().position(|edge| edge.target == knot).map(|way| way as u32);
        cycle.extend(nearest(graph, here, &is_inside, way_back));
    }
    cycle
}

/// A shortest path within a component that ends with a wanted way. There must be one.
fn nearest(
    graph: &Graph,
    start: u32,
    is_inside: impl Fn(u32) -> bool,
    mut wanted_way: impl FnMut(u32) -> Option<u32>,
) -> Vec<Move> {
    let mut arrivals: HashMap<u32, Option<Move>> = HashMap::from_iter([(start, None)]);
    let mut queue = VecDeque::from([start]);
    loop {
        let from = queue.pop_front().expect("a fair component has a way to settle each debt");
        if let Some(way) = wanted_way(from) {
            let last = Some(Move { from, way });
            let mut path: Vec<_> = std::iter::successors(last, |step| arrivals[&step.from]).collect();
            path.reverse();
            return path;
        }
        for (&edge, way) in graph.edges(from).iter().zip(0..).filter(|(edge, _)| is_inside(edge.target)) {
            if let Entry::Vacant(arrival) = arrivals.entry(edge.target) {
                arrival.insert(Some(Move { from, way }));
                queue.push_back(edge.target);
            }
        }
    }
}
