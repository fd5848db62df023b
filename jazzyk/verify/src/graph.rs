//! States and the steps between them. States are numbered breadth first, from 0.

use foldhash::HashMap;

/// A choice by its number, and one of its alternatives.
pub(crate) type Alternative = (u32, u32);

/// One of the ways through the step from a state, counted in the order in which a script finds them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Move {
    pub from: u32,
    pub way: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub target: u32,
    label: u32,
}

#[derive(Default)]
pub(crate) struct Graph {
    /// How each state was first reached. That of the first means nothing.
    arrivals: Vec<Move>,
    /// Where the edges of each closed state end.
    ends: Vec<usize>,
    edges: Vec<Edge>,
    /// The alternatives that steps take.
    labels: Vec<Box<[Alternative]>>,
    label_numbers: HashMap<Box<[Alternative]>, u32>,
    label_bytes: usize,
}

impl Graph {
    pub fn add_state(&mut self, arrival: Move) {
        self.arrivals.push(arrival);
    }

    /// The next way from the first state that is not closed.
    pub fn add_edge(&mut self, target: u32, taken: &[Alternative]) {
        let label = self.label_numbers.get(taken).copied().unwrap_or_else(|| {
            let label = self.labels.len() as u32;
            self.labels.push(taken.into());
            self.label_numbers.insert(taken.into(), label);
            self.label_bytes += 2 * size_of_val(taken) + 96;
            label
        });
        self.edges.push(Edge { target, label });
    }

    /// That state has all its edges. If it has none, it repeats for ever.
    pub fn close_state(&mut self) {
        self.ends.push(self.edges.len());
    }

    pub fn closed_states(&self) -> usize {
        self.ends.len()
    }

    /// Of a closed state, one for each way.
    pub fn edges(&self, state: u32) -> &[Edge] {
        let start = state.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.edges[start..self.ends[state as usize]]
    }

    pub fn edge(&self, step: Move) -> Edge {
        self.edges(step.from)[step.way as usize]
    }

    pub fn taken(&self, edge: Edge) -> &[Alternative] {
        &self.labels[edge.label as usize]
    }

    /// What any of these edges takes, sorted.
    pub fn taken_by_any(&self, edges: impl IntoIterator<Item = Edge>) -> Vec<Alternative> {
        let mut taken: Vec<_> = edges.into_iter().flat_map(|edge| self.taken(edge)).copied().collect();
        taken.sort_unstable();
        taken.dedup();
        taken
    }

    /// Sorted.
    pub fn enabled(&self, state: u32) -> Vec<Alternative> {
        self.taken_by_any(self.edges(state).iter().copied())
    }

    /// A shortest one, from the first state.
    pub fn path_to(&self, mut state: u32) -> Vec<Move> {
        let mut path = Vec::new();
        while state != 0 {
            let arrival = self.arrivals[state as usize];
            path.push(arrival);
            state = arrival.from;
        }
        path.reverse();
        path
    }

    /// The length of the shortest path to each state. It never falls from one state to the next.
    pub fn depths(&self) -> Vec<u32> {
        let mut depths = vec![0; self.arrivals.len()];
        for state in 1..depths.len() {
            depths[state] = depths[self.arrivals[state].from as usize] + 1;
        }
        depths
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        size_of_val(&self.arrivals[..])
            + size_of_val(&self.ends[..])
            + size_of_val(&self.edges[..])
            + self.label_bytes
    }
}
