//! Strongly connected components by Tarjan's method, with a stack of its own, and which of them are fair.

use crate::graph::{Edge, Graph};

const NONE: u32 = u32::MAX;

pub(super) struct Components {
    /// For each closed state, the number of its component.
    numbers: Vec<u32>,
    are_fair: Vec<bool>,
}

/// A state on the path of the search.
struct Visit {
    state: u32,
    next_edge: u32,
    /// The lowest rank that it is known to reach among the states that have no component yet.
    lowest: u32,
}

impl Components {
    /// Of the `allowed` states that the seeds reach through such states.
    pub fn find(graph: &Graph, seeds: impl Iterator<Item = u32>, is_allowed: impl Fn(u32) -> bool) -> Self {
        let mut found = Components { numbers: vec![NONE; graph.closed_states()], are_fair: Vec::new() };
        // A state's rank is its place in `open`, for as long as it is there.
        let mut ranks = vec![NONE; graph.closed_states()];
        let (mut open, mut path) = (Vec::new(), Vec::<Visit>::new());
        for seed in seeds {
            let mut entering = Some(seed).filter(|&seed| ranks[seed as usize] == NONE);
            loop {
                if let Some(state) = entering.take() {
                    ranks[state as usize] = open.len() as u32;
                    path.push(Visit { state, next_edge: 0, lowest: open.len() as u32 });
                    open.push(state);
                }
                let Some(visit) = path.last_mut() else { break };
                if let Some(&Edge { target, .. }) = graph.edges(visit.state).get(visit.next_edge as usize) {
                    visit.next_edge += 1;
                    if is_allowed(target) && found.numbers[target as usize] == NONE {
                        match ranks[target as usize] {
                            NONE => entering = Some(target),
                            rank => visit.lowest = visit.lowest.min(rank),
                        }
                    }
                    continue;
                }
                let (rank, lowest) = (ranks[visit.state as usize], visit.lowest);
                path.pop();
                if lowest == rank {
                    found.add(graph, &open[rank as usize..]);
                    open.truncate(rank as usize);
                } else if let Some(parent) = path.last_mut() {
                    parent.lowest = parent.lowest.min(lowest);
                }
            }
        }
        found
    }

    fn add(&mut self, graph: &Graph, members: &[u32]) {
        let number = self.are_fair.len() as u32;
        members.iter().for_each(|&state| self.numbers[state as usize] = number);
        self.are_fair.push(self.holds_fair_run(graph, members));
    }

    fn holds_fair_run(&self, graph: &Graph, members: &[u32]) -> bool {
        let first = members[0];
        let inner_edges =
            |state| graph.edges(state).iter().copied().filter(|edge| self.are_together(edge.target, first));
        if inner_edges(first).next().is_none() {
            return graph.edges(first).is_empty();
        }
        // What has been enabled in each state so far, and never taken.
        let mut owed = graph.enabled(first);
        members.iter().any(|&state| {
            let (enabled, taken) = (graph.enabled(state), graph.taken_by_any(inner_edges(state)));
            owed.retain(|it| enabled.binary_search(it).is_ok() && taken.binary_search(it).is_err());
            owed.is_empty()
        })
    }

    pub fn has_fair_one(&self) -> bool {
        self.are_fair.contains(&true)
    }

    /// For a state that has a component.
    pub fn is_fair(&self, state: u32) -> bool {
        self.are_fair[self.numbers[state as usize] as usize]
    }

    /// Whether `state` is in the component of `member`.
    pub fn are_together(&self, state: u32, member: u32) -> bool {
        self.numbers.get(state as usize) == Some(&self.numbers[member as usize])
    }
}
