//! Which relations depend on which: strata, recursion, and what only search can settle.
//! A change costs the part of the graph that lies downstream of it, and most cost nothing.

use std::collections::{BTreeMap, BTreeSet};

use crate::relation::RelationId;

#[derive(Clone, Copy, Default)]
pub struct Vertex {
    /// Above that of everything it depends on, its own component aside.
    pub level: u32,
    /// A member of its strongly connected component.
    pub component: RelationId,
    pub is_recursive: bool,
    /// Its component has a cycle through `not` or an aggregate.
    pub is_unstratified: bool,
    /// It is guessed or unstratified, or depends on something that is.
    pub is_open: bool,
    guesses: u32,
    /// During an analysis: its number in the order of visits, from 1, and the least that it reaches.
    visit: u32,
    reach: u32,
}

/// What an analysis has found to be different.
#[derive(Default)]
pub struct Changes {
    pub opened_or_closed: Vec<RelationId>,
    /// The members of each cycle that is new or has grown.
    pub newly_recursive: Vec<RelationId>,
}

#[derive(Default)]
pub struct Graph {
    vertices: Vec<Vertex>,
    /// How often each edge is there, by head, source, and whether it must not lie in a cycle.
    sources: BTreeMap<(RelationId, RelationId, bool), u32>,
    /// The same edges, with source and head the other way round.
    readers: BTreeSet<(RelationId, RelationId, bool)>,
    changed: Vec<RelationId>,
}

impl Graph {
    #[inline]
    pub fn vertex(&self, id: RelationId) -> Vertex {
        self.vertices.get(id as usize).copied().unwrap_or(Vertex { component: id, ..Vertex::default() })
    }

    fn at(&mut self, id: RelationId) -> &mut Vertex {
        while self.vertices.len() <= id as usize {
            self.vertices.push(self.vertex(self.vertices.len() as RelationId));
        }
        &mut self.vertices[id as usize]
    }

    /// Makes a vertex that has no edges as good as new.
    pub fn reset(&mut self, id: RelationId) {
        *self.at(id) = Vertex { component: id, ..Vertex::default() };
    }

    pub fn guess(&mut self, id: RelationId, is_added: bool) {
        let guesses = &mut self.at(id).guesses;
        *guesses = if is_added { *guesses + 1 } else { *guesses - 1 };
        if *guesses == u32::from(is_added) {
            self.changed.push(id);
        }
    }

    pub fn connect(&mut self, source: RelationId, head: RelationId, is_strict: bool) {
        let count = self.sources.entry((head, source, is_strict)).or_default();
        *count += 1;
        if *count == 1 {
            self.readers.insert((source, head, is_strict));
            let (from, to) = (*self.at(source), *self.at(head));
            if from.level >= to.level || from.is_open {
                self.changed.push(head);
            }
        }
    }

    pub fn disconnect(&mut self, source: RelationId, head: RelationId, is_strict: bool) {
        let Some(count) = self.sources.get_mut(&(head, source, is_strict)) else { return };
        *count -= 1;
        if *count == 0 {
            self.sources.remove(&(head, source, is_strict));
            self.readers.remove(&(source, head, is_strict));
            let (from, to) = (self.vertex(source), self.vertex(head));
            if from.component == to.component || from.is_open {
                self.changed.push(head);
            }
        }
    }

    /// Brings the vertices up to date with the edges.
    pub fn analyse(&mut self) -> Changes {
        let mut changes = Changes::default();
        let (members, ends) = self.components_downstream();
        for (index, &end) in ends.iter().enumerate().rev() {
            let start = index.checked_sub(1).map_or(0, |before| ends[before]);
            self.describe(&members[start..end], &mut changes);
        }
        changes
    }

    /// Tarjan's algorithm, with a stack of its own. Gives the members of the components one after
    /// another, readers first, and where each component ends.
    fn components_downstream(&mut self) -> (Vec<RelationId>, Vec<usize>) {
        let (mut members, mut ends, mut unplaced, mut path) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (vertices, mut visits) = (&mut self.vertices, 0);
        for root in std::mem::take(&mut self.changed) {
            let mut entering = (vertices[root as usize].visit == 0).then_some(root);
            loop {
                if let Some(id) = entering.take() {
                    visits += 1;
                    (vertices[id as usize].visit, vertices[id as usize].reach) = (visits, visits);
                    path.push((id, unplaced.len(), self.readers.range((id, 0, false)..(id + 1, 0, false))));
                    unplaced.push(id);
                }
                let Some((id, height, readers)) = path.last_mut() else { break };
                let (id, height) = (*id as usize, *height);
                if let Some(&(_, reader, _)) = readers.next() {
                    match vertices[reader as usize] {
                        Vertex { visit: 0, .. } => entering = Some(reader),
                        Vertex { reach, .. } => vertices[id].reach = vertices[id].reach.min(reach),
                    }
                    continue;
                }
                path.pop();
                if vertices[id].reach == vertices[id].visit {
                    unplaced[height..].iter().for_each(|&member| vertices[member as usize].reach = u32::MAX);
                    members.extend(unplaced.drain(height..));
                    ends.push(members.len());
                } else if let Some(&(parent, ..)) = path.last() {
                    vertices[parent as usize].reach = vertices[parent as usize].reach.min(vertices[id].reach);
                }
            }
        }
        (members, ends)
    }

    /// All that the component depends on has been described.
    fn describe(&mut self, members: &[RelationId], changes: &mut Changes) {
        let before = self.vertex(members[0]);
        let was_one_cycle = members
            .iter()
            .map(|&id| self.vertex(id))
            .all(|old| old.is_recursive && old.component == before.component);
        let mut new = Vertex { component: members[0], ..Vertex::default() };
        for &id in members {
            new.is_open |= self.vertex(id).guesses > 0;
            for (&(_, source, is_strict), _) in self.sources.range((id, 0, false)..(id + 1, 0, false)) {
                let source = self.vertex(source);
                // A source that still bears the mark of its visit is a member.
                if source.visit != 0 {
                    new.is_recursive = true;
                    new.is_unstratified |= is_strict;
                } else {
                    new.level = new.level.max(source.level + 1);
                    new.is_open |= source.is_open;
                }
            }
        }
        new.is_open |= new.is_unstratified;
        if new.is_recursive && !was_one_cycle {
            changes.newly_recursive.extend(members);
        }
        for &id in members {
            let vertex = self.at(id);
            if vertex.is_open != new.is_open {
                changes.opened_or_closed.push(id);
            }
            *vertex = Vertex { guesses: vertex.guesses, ..new };
        }
    }
}
