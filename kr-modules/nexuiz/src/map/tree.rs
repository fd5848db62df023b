//! A tree of bounding boxes over hulls. The file's own BSP tree is not used: its leaves hold whole curved
//! patches and no triggers, and a damaged one could lead in circles.

use glam::{Vec3, Vec3A};

use super::hull::{Bounds, Contact, Hull, Sweep};

const HULLS_IN_A_LEAF: usize = 2;

pub struct Tree {
    /// Depth first: a branch is followed by its first child.
    nodes: Vec<Node>,
    hulls: Vec<Hull>,
}

struct Node {
    low: Vec3A,
    high: Vec3A,
    /// All the stuff below it.
    stuff: u8,
    /// The node that follows all those below it.
    next: u32,
    /// Empty in a branch.
    hulls: std::ops::Range<u32>,
}

impl Tree {
    pub fn new(mut hulls: Vec<Hull>) -> Tree {
        let mut nodes = Vec::new();
        if !hulls.is_empty() {
            divide(&mut hulls, 0, &mut nodes);
        }
        Tree { nodes, hulls }
    }

    /// The first hull of this stuff that the sweep runs into.
    pub fn first_contact(&self, sweep: &Sweep, stuff: u8) -> Option<Contact> {
        let mut first: Option<Contact> = None;
        self.visit(sweep, stuff, |hull| {
            if let Some(contact) = hull.contact(sweep)
                && first.is_none_or(|first| precedes(&contact, &first))
            {
                first = Some(contact);
            }
            first.map_or(1.0, |first| first.fraction)
        });
        first
    }

    /// Which of this stuff the box overlaps on its way.
    pub fn touched(&self, sweep: &Sweep, stuff: u8) -> u8 {
        let mut touched = 0;
        self.visit(sweep, stuff, |hull| {
            if hull.touches(sweep) {
                touched |= hull.stuff & stuff;
            }
            1.0
        });
        touched
    }

    /// Shows `look` the hulls near the sweep. It answers with how much of the sweep still matters.
    fn visit(&self, sweep: &Sweep, stuff: u8, mut look: impl FnMut(&Hull) -> f32) {
        let margin = Vec3A::from(sweep.half_size + Vec3::splat(0.25));
        let (front, back) = (Vec3A::from(sweep.centre) + margin, Vec3A::from(sweep.centre) - margin);
        // Finite, so that an axis with no travel gives no NaN.
        let pace = Vec3A::from(sweep.travel).recip().clamp(Vec3A::splat(-1e20), Vec3A::splat(1e20));
        let (mut index, mut limit) = (0, 1.0);
        while let Some(node) = self.nodes.get(index) {
            let (one, other) = ((node.low - front) * pace, (node.high - back) * pace);
            let is_near = one.min(other).max_element().max(0.0) <= one.max(other).min_element().min(limit);
            if node.stuff & stuff == 0 || !is_near {
                index = node.next as usize;
                continue;
            }
            for hull in &self.hulls[node.hulls.start as usize..node.hulls.end as usize] {
                if hull.stuff & stuff != 0 {
                    limit = look(hull);
                }
            }
            index += 1;
        }
    }
}

/// Of two at once, the more level: a box in a corner stands on the floor, not on the slope beside it.
pub fn precedes(one: &Contact, other: &Contact) -> bool {
    (one.fraction, -one.normal.z) < (other.fraction, -other.normal.z)
}

fn divide(hulls: &mut [Hull], first: usize, nodes: &mut Vec<Node>) {
    let bounds = hulls.iter().fold(Bounds::EMPTY, |all, hull| all.with(hull.bounds));
    let stuff = hulls.iter().fold(0, |all, hull| all | hull.stuff);
    let index = nodes.len();
    nodes.push(Node { low: bounds.low.into(), high: bounds.high.into(), stuff, next: 0, hulls: 0..0 });
    if hulls.len() <= HULLS_IN_A_LEAF {
        nodes[index].hulls = first as u32..(first + hulls.len()) as u32;
    } else {
        let centres =
            hulls.iter().fold(Bounds::EMPTY, |all, hull| all.with(Bounds::around(&[hull.bounds.centre()])));
        let (axis, middle) = ((centres.high - centres.low).max_position(), hulls.len() / 2);
        hulls.select_nth_unstable_by(middle, |a, b| {
            a.bounds.centre()[axis].total_cmp(&b.bounds.centre()[axis])
        });
        let (lower, upper) = hulls.split_at_mut(middle);
        divide(lower, first, nodes);
        divide(upper, first + middle, nodes);
    }
    nodes[index].next = nodes.len() as u32;
}
