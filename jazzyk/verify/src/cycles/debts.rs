//! The alternatives that a loop under construction has had enabled in each state, and has not yet taken.

use foldhash::HashSet;

use crate::graph::{Alternative, Edge, Graph};

/// Debts only shrink, so an edge or a state that settles none never will, and is looked at once.
pub(super) struct Debts<'g> {
    graph: &'g Graph,
    owed: HashSet<Alternative>,
    /// For each closed state, whether it is known to enable all that is owed.
    enables_all: Vec<bool>,
    /// For each closed state, how many of its first edges are known to settle nothing.
    spent: Vec<u32>,
}

impl<'g> Debts<'g> {
    pub fn at(graph: &'g Graph, knot: u32) -> Debts<'g> {
        let (owed, states) = (graph.enabled(knot).into_iter().collect(), graph.closed_states());
        Debts { graph, owed, enables_all: vec![false; states], spent: vec![0; states] }
    }

    pub fn are_settled(&self) -> bool {
        self.owed.is_empty()
    }

    /// The first way from a state that stays inside and settles a debt.
    pub fn settling_way(&mut self, from: u32, is_inside: impl Fn(u32) -> bool) -> Option<u32> {
        loop {
            let way = self.spent[from as usize];
            let edge = *self.graph.edges(from).get(way as usize)?;
            if is_inside(edge.target) && self.is_settled_by(edge) {
                return Some(way);
            }
            self.spent[from as usize] += 1;
        }
    }

    fn is_settled_by(&mut self, edge: Edge) -> bool {
        let enables_all = &mut self.enables_all[edge.target as usize];
        if !*enables_all {
            let enabled = self.graph.enabled(edge.target);
            *enables_all = enabled.iter().filter(|it| self.owed.contains(it)).count() == self.owed.len();
        }
        !*enables_all || self.graph.taken(edge).iter().any(|it| self.owed.contains(it))
    }

    pub fn follow(&mut self, edge: Edge) {
        self.graph.taken(edge).iter().for_each(|it| _ = self.owed.remove(it));
        if !std::mem::replace(&mut self.enables_all[edge.target as usize], true) {
            self.owed =
                self.graph.enabled(edge.target).into_iter().filter(|it| self.owed.contains(it)).collect();
        }
    }
}
