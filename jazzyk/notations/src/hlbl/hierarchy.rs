//! A hierarchy with its names resolved: what both writers work from.

use std::collections::HashSet;

use super::tree::{Condition, Name};

pub(super) struct Hierarchy<'d> {
    /// The root is the first.
    pub nodes: Vec<Node<'d>>,
}

/// A behaviour, or a library's action that is named in the place of one.
pub(super) struct Node<'d> {
    pub name: &'d Name,
    pub starts_when: Option<&'d Condition>,
    pub ends_when: Option<&'d Condition>,
    pub initialize: Option<&'d Name>,
    pub action: Option<&'d Name>,
    pub finalize: Option<&'d Name>,
    /// A behaviour that serves as the action of one with children.
    pub delegate: Option<Edge<'d>>,
    pub children: Transition<'d>,
    pub following: Transition<'d>,
}

#[derive(Default)]
pub(super) struct Transition<'d> {
    pub method: Method,
    pub edges: Vec<Edge<'d>>,
}

/// Which of the open edges is taken.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Method {
    #[default]
    First,
    Random,
    Alternate,
}

/// It is open where its `cond` and its target's `startswhen` both hold.
#[derive(Clone, Copy)]
pub(super) struct Edge<'d> {
    pub cond: Option<&'d Condition>,
    pub target: usize,
    /// Where the target is named.
    pub mention: &'d Name,
}

impl<'d> Node<'d> {
    pub fn new(name: &'d Name) -> Self {
        Node {
            name,
            starts_when: None,
            ends_when: None,
            initialize: None,
            action: None,
            finalize: None,
            delegate: None,
            children: Transition::default(),
            following: Transition::default(),
        }
    }

    /// The edges that lead one level down.
    pub fn inner(&self) -> impl Iterator<Item = &Edge<'d>> {
        self.delegate.iter().chain(&self.children.edges)
    }
}

impl<'d> Hierarchy<'d> {
    pub fn root(&self) -> Edge<'d> {
        Edge { cond: None, target: 0, mention: self.nodes[0].name }
    }

    /// All that must hold for the edge to be open.
    pub fn guards(&self, edge: &Edge<'d>) -> Vec<&'d Condition> {
        edge.cond.into_iter().chain(self.nodes[edge.target].starts_when).collect()
    }

    /// How many behaviours can be active at once, unless that is more than `most`.
    pub fn height(&self, most: usize) -> Option<usize> {
        let mut waiting = vec![0];
        for height in 1..=most {
            let mut level = HashSet::new();
            while let Some(index) = waiting.pop() {
                if level.insert(index) {
                    waiting.extend(self.nodes[index].following.edges.iter().map(|edge| edge.target));
                }
            }
            let inner = level.into_iter().flat_map(|index| self.nodes[index].inner());
            waiting.extend(inner.map(|edge| edge.target));
            if waiting.is_empty() {
                return Some(height);
            }
        }
        None
    }

    /// The library's conditions, each as often as it is used.
    pub fn conditions(&self) -> impl Iterator<Item = &'d Name> {
        let conditions = self.nodes.iter().flat_map(|node| {
            let conds = node.children.edges.iter().chain(&node.following.edges).map(|edge| edge.cond);
            [node.starts_when, node.ends_when].into_iter().chain(conds).flatten()
        });
        conditions.flat_map(Condition::names)
    }

    pub fn actions(&self) -> impl Iterator<Item = &'d Name> {
        self.nodes.iter().flat_map(|node| [node.initialize, node.action, node.finalize]).flatten()
    }
}
