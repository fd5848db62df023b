//! The search, against one that tries every set of edges that a run could repeat.

use jazzyk_sdk::Random;

use super::{Lasso, find_lasso};
use crate::graph::{Graph, Move};

const ALTERNATIVES: u32 = 3;

/// Sets of states and of alternatives are bit masks.
#[derive(Debug)]
struct Case {
    states: u32,
    /// The others have been reached but not explored.
    closed: u32,
    /// From, to, and what it takes.
    edges: Vec<(u32, u32, u32)>,
    triggers: u32,
    goals: u32,
}

fn has(set: u32, member: u32) -> bool {
    set >> member & 1 == 1
}

fn random_case(random: &mut Random) -> (Case, Graph) {
    let mut below = |bound: u32| random.below(bound.into()) as u32;
    let (most_states, most_closed) = (1 + below(6), 3 + below(8));
    let mut case = Case { states: 1, closed: 0, edges: Vec::new(), triggers: below(64), goals: 0 };
    case.goals = below(64) & below(64);
    let mut graph = Graph::default();
    graph.add_state(Move::default());
    while case.closed < case.states.min(most_closed) && case.edges.len() < 9 {
        let from = case.closed;
        for way in 0..if below(12) == 0 { 0 } else { 1 + below(3) } {
            let target = below(most_states).min(case.states);
            if target == case.states {
                case.states += 1;
                graph.add_state(Move { from, way });
            }
            let taken = if below(3) == 0 { below(1 << ALTERNATIVES) } else { 1 << below(ALTERNATIVES) };
            let label: Vec<_> = (0..ALTERNATIVES).filter(|&it| has(taken, it)).map(|it| (0, it)).collect();
            graph.add_edge(target, &label);
            case.edges.push((from, target, taken));
        }
        graph.close_state();
        case.closed += 1;
    }
    (case, graph)
}

fn reach(mut states: u32, edges: &[(u32, u32, u32)]) -> u32 {
    for _ in edges {
        states = edges.iter().fold(states, |all, &(from, to, _)| all | u32::from(has(all, from)) << to);
    }
    states
}

impl Case {
    fn edges_from(&self, state: u32) -> impl Iterator<Item = (u32, u32, u32)> {
        self.edges.iter().copied().filter(move |edge| edge.0 == state)
    }

    fn misses(&self, state: u32) -> bool {
        state < self.closed && !has(self.goals, state)
    }

    /// Whether a run that repeats just these edges takes all that is enabled throughout.
    fn is_fair(&self, repeated: &[(u32, u32, u32)]) -> bool {
        let enabled = |state| self.edges_from(state).fold(0, |all, edge| all | edge.2);
        let always_enabled = repeated.iter().fold(u32::MAX, |all, edge| all & enabled(edge.0));
        always_enabled & !repeated.iter().fold(0, |all, edge| all | edge.2) == 0
    }

    fn has_counterexample(&self, heeds_fairness: bool) -> bool {
        let mut edges = self.edges.clone();
        edges.retain(|&(from, to, _)| self.misses(from) && self.misses(to));
        let seeds = (0..self.states).filter(|&it| self.misses(it) && has(self.triggers, it));
        let reached = reach(seeds.map(|state| 1 << state).sum(), &edges);
        edges.retain(|edge| has(reached, edge.0));
        let is_end = |state| has(reached, state) && self.edges_from(state).next().is_none();
        let is_run = |subset: u32| {
            let some: Vec<_> = edges.iter().zip(0..).filter(|it| has(subset, it.1)).map(|it| *it.0).collect();
            let touched = some.iter().fold(0, |all, &(from, to, _)| all | 1 << from | 1 << to);
            (!heeds_fairness || self.is_fair(&some))
                && some.iter().all(|&(_, to, _)| reach(1 << to, &some) == touched)
        };
        (0..self.states).any(is_end) || (1..1 << edges.len()).any(is_run)
    }

    fn check(&self, Lasso { stem, triggered, knot, cycle }: &Lasso) {
        let edge = |step: &Move| self.edges_from(step.from).nth(step.way as usize).unwrap();
        let mut states = vec![0];
        for step in stem.iter().chain(cycle) {
            assert_eq!(Some(&step.from), states.last(), "{self:?}");
            states.push(edge(step).1);
        }
        assert_eq!((states[stem.len()], states[states.len() - 1]), (*knot, *knot), "{self:?}");
        assert!(has(self.triggers, states[*triggered]), "{self:?}");
        assert!(states[*triggered..].iter().all(|&state| self.misses(state)), "{self:?}");
        assert_eq!(cycle.is_empty(), self.edges_from(*knot).next().is_none(), "{self:?}");
        assert!(cycle.is_empty() || self.is_fair(&cycle.iter().map(edge).collect::<Vec<_>>()), "{self:?}");
    }
}

#[test]
fn agrees_with_brute_force_on_random_graphs() {
    let mut random = Random::new(7);
    let (mut refuted, mut only_fair) = (0, 0);
    for _ in 0..30_000 {
        let (case, graph) = random_case(&mut random);
        let lasso = find_lasso(&graph, |state| has(case.triggers, state), |state| has(case.goals, state));
        assert_eq!(lasso.is_some(), case.has_counterexample(true), "{case:?}");
        lasso.iter().for_each(|lasso| case.check(lasso));
        refuted += u32::from(lasso.is_some());
        only_fair += u32::from(lasso.is_none() && case.has_counterexample(false));
    }
    assert!((5_000..25_000).contains(&refuted) && only_fair > 500, "{refuted}, {only_fair}");
}

#[test]
fn a_long_cycle_needs_no_deep_stack() {
    const LENGTH: u32 = 300_000;
    let mut graph = Graph::default();
    for state in 0..LENGTH {
        graph.add_state(Move { from: state.saturating_sub(1), way: 0 });
        graph.add_edge((state + 1) % LENGTH, &[]);
        graph.close_state();
    }
    assert_eq!(find_lasso(&graph, |state| state == 0, |_| false).unwrap().cycle.len(), LENGTH as usize);
}

#[test]
fn a_loop_through_very_many_alternatives_takes_each_once() {
    const WAYS: u32 = 100_000;
    let mut graph = Graph::default();
    for _ in 0..2 {
        graph.add_state(Move { from: 0, way: 1 });
        (0..WAYS).for_each(|way| graph.add_edge(way % 2, &[(0, way)]));
        graph.close_state();
    }
    let cycle = find_lasso(&graph, |state| state == 0, |_| false).unwrap().cycle;
    assert!(cycle.iter().map(|step| step.way).eq((0..WAYS).chain([0])));
}
