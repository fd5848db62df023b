//! Finds the discs near a point. It is a tree of boxes, not a grid, because animals crowd together, and a
//! crowd in one cell of a grid costs the square of its size.

use std::sync::OnceLock;

use crate::space::{Point, Space};

const LEAF: usize = 8;

#[derive(Clone, Copy)]
pub struct Disc {
    pub centre: Point,
    pub radius: f64,
    pub number: u32,
}

#[derive(Clone, Copy, Default)]
struct Bounds {
    least: Point,
    most: Point,
}

/// Node 1 has all the discs, and nodes `2n` and `2n + 1` have the two halves of node `n`.
pub struct Index {
    space: Space,
    discs: Vec<Disc>,
    nodes: Vec<Bounds>,
    /// The least number, and from that on each disc's nearest other.
    neighbours: OnceLock<(u32, Vec<Option<Found>>)>,
}

/// A disc's distance from the point, which is 0 inside it, and its number.
pub type Found = (f64, u32);

impl Index {
    pub fn new(space: Space, mut discs: Vec<Disc>) -> Index {
        let mut nodes = vec![Bounds::default(); 2 * discs.len().div_ceil(LEAF).next_power_of_two()];
        divide(&mut nodes, 1, &mut discs);
        Index { space, discs, nodes, neighbours: OnceLock::new() }
    }

    /// The nearest other to a disc's centre. `None` if it is alone, or none of these. All are found at the first
    /// call, in the tree's order: a search between two agents' steps would find the tree gone from the cache.
    pub fn neighbour(&self, number: u32) -> Option<Found> {
        let (least, neighbours) = self.neighbours.get_or_init(|| {
            let numbers = || self.discs.iter().map(|disc| disc.number);
            let least = numbers().min().unwrap_or(0);
            let mut neighbours = vec![None; numbers().max().map_or(0, |most| (most - least) as usize + 1)];
            for disc in &self.discs {
                let nearest = self.nearest(disc.centre, f64::INFINITY, disc.number);
                neighbours[(disc.number - least) as usize] = nearest;
            }
            (least, neighbours)
        });
        *neighbours.get(number.checked_sub(*least)? as usize)?
    }

    /// The nearest within `reach`, but for the one numbered `except`.
    pub fn nearest(&self, point: Point, reach: f64, except: u32) -> Option<Found> {
        self.nearest_that(point, reach, |number| number != except)
    }

    pub fn nearest_that(&self, point: Point, reach: f64, is_fit: impl Fn(u32) -> bool) -> Option<Found> {
        let mut best = None;
        self.search(1, &self.discs, point, &mut reach.next_up(), &mut |found, bound| {
            if found.0 <= reach && best.is_none_or(|best| found < best) && is_fit(found.1) {
                (best, *bound) = (Some(found), found.0);
            }
        });
        best
    }

    /// All within `reach`, in no particular order.
    pub fn within(&self, point: Point, reach: f64, mut visit: impl FnMut(Found)) {
        // A box's distance and a disc's are rounded apart.
        let mut bound = reach + 1e-9 * self.space.size.max_element();
        self.search(1, &self.discs, point, &mut bound, &mut |found, _| {
            if found.0 <= reach {
                visit(found);
            }
        });
    }

    /// Visits at least the discs in boxes that are nearer than `bound`, which a visit may lower.
    fn search(
        &self,
        node: usize,
        discs: &[Disc],
        point: Point,
        bound: &mut f64,
        visit: &mut impl FnMut(Found, &mut f64),
    ) {
        if discs.len() <= LEAF {
            for disc in discs {
                let distance = self.space.offset(point, disc.centre).length() - disc.radius;
                visit((distance.max(0.0), disc.number), bound);
            }
            return;
        }
        let (low, high) = discs.split_at(discs.len() / 2);
        let mut halves = [(2 * node, low), (2 * node + 1, high)].map(|it| (self.gap(it.0, point), it));
        if halves[1].0 < halves[0].0 {
            halves.swap(0, 1);
        }
        for (gap, (child, discs)) in halves {
            if gap < *bound {
                self.search(child, discs, point, bound, visit);
            }
        }
    }

    #[inline]
    fn gap(&self, node: usize, point: Point) -> f64 {
        let Bounds { least, most } = self.nodes[node];
        let gap = |point: Point| (least - point).max(point - most).max(Point::ZERO);
        if self.space.wraps {
            gap(point).min(gap(point - self.space.size)).min(gap(point + self.space.size)).length()
        } else {
            gap(point).length()
        }
    }
}

fn divide(nodes: &mut [Bounds], node: usize, discs: &mut [Disc]) {
    let nothing = Bounds { least: Point::INFINITY, most: Point::NEG_INFINITY };
    let bounds = discs.iter().fold(nothing, |bounds, disc| Bounds {
        least: bounds.least.min(disc.centre - disc.radius),
        most: bounds.most.max(disc.centre + disc.radius),
    });
    nodes[node] = bounds;
    if discs.len() > LEAF {
        let (extent, middle) = (bounds.most - bounds.least, discs.len() / 2);
        // Coordinates are not negative, so their bits have their order. The number settles ties, so that
        // the halves do not depend on how the library selects.
        if extent.x >= extent.y {
            discs.select_nth_unstable_by_key(middle, |disc| (disc.centre.x.to_bits() as i64, disc.number));
        } else {
            discs.select_nth_unstable_by_key(middle, |disc| (disc.centre.y.to_bits() as i64, disc.number));
        }
        let (low, high) = discs.split_at_mut(middle);
        divide(nodes, 2 * node, low);
        divide(nodes, 2 * node + 1, high);
    }
}

#[cfg(test)]
mod tests {
    use jazzyk_sdk::Random;

    use super::*;

    #[test]
    fn it_finds_what_a_look_at_every_disc_finds() {
        let mut random = Random::new(1);
        for case in 0..300 {
            let space = Space { size: Point::new(3.0, 2.0), wraps: case % 2 == 0 };
            // Coarse points make ties and crowds.
            let grain = [1e9, 4.0, 1.0][case % 3];
            let point = |random: &mut Random| {
                (Point::new(random.fraction(), random.fraction()) * space.size * grain).floor() / grain
            };
            let largest = if case % 5 == 0 { 0.3 } else { 0.0 };
            let discs: Vec<_> = (0..case as u32)
                .map(|number| Disc {
                    centre: point(&mut random),
                    radius: random.fraction() * largest,
                    number,
                })
                .collect();
            let index = Index::new(space, discs.clone());
            for disc in discs.iter().step_by(7) {
                assert_eq!(
                    index.neighbour(disc.number),
                    index.nearest(disc.centre, f64::INFINITY, disc.number)
                );
            }
            assert_eq!(index.neighbour(case as u32), None);
            for reach in [0.0, 0.25, 1.0, f64::INFINITY] {
                let from = point(&mut random);
                let distance =
                    |disc: &Disc| (space.offset(from, disc.centre).length() - disc.radius).max(0.0);
                let all = discs.iter().map(|disc| (distance(disc), disc.number));
                let expected: Vec<_> = all.filter(|found| found.0 <= reach).collect();
                let mut found = Vec::new();
                index.within(from, reach, |it| found.push(it));
                found.sort_by_key(|it| it.1);
                assert_eq!(found, expected);
                let least = expected.iter().filter(|it| it.1 != 3).map(|it| it.0).min_by(f64::total_cmp);
                assert_eq!(index.nearest(from, reach, 3).map(|it| it.0), least, "case {case}");
            }
        }
    }
}
