//! The cells near a solid one, at a cost for each that does not grow with the radius.

use std::collections::BTreeMap;

use crate::geometry::{Point, Rectangle, point};
use crate::map::{Kinds, Map};

/// It is worked out a square tile at a time, and only where a search asks.
pub struct Margin<'a> {
    map: &'a Map,
    solid: &'a Kinds,
    /// How far a disc reaches to each side, by the distance from its middle row.
    half_widths: Vec<i32>,
    tiles: BTreeMap<Point, Vec<bool>>,
}

impl<'a> Margin<'a> {
    pub fn new(map: &'a Map, solid: &'a Kinds, radius: f64) -> Margin<'a> {
        let reach = radius as i32;
        let half_width =
            |y| (1..=reach).filter(|&x| point(x, y).is_within(radius, point(0, 0))).count() as i32;
        Margin { map, solid, half_widths: (0..=reach).map(half_width).collect(), tiles: BTreeMap::new() }
    }

    /// Whether a solid cell's centre is within the radius of this one's.
    pub fn has(&mut self, cell: Point) -> bool {
        let side = (2 * self.half_widths.len() as i32).max(8);
        let least = cell - point(cell.x.rem_euclid(side), cell.y.rem_euclid(side));
        let tile = Rectangle { least, most: least + point(side - 1, side - 1) };
        let is_solid = |cell| self.solid.has(self.map.get(cell));
        self.tiles.entry(least).or_insert_with(|| survey(tile, &self.half_widths, is_solid))[tile.index(cell)]
    }
}

fn survey(tile: Rectangle, half_widths: &[i32], is_solid: impl Fn(Point) -> bool) -> Vec<bool> {
    let reach = half_widths.len() as i32 - 1;
    let (around, width) = (tile.widened(reach, reach), tile.widened(reach, 0).width());
    // The distance to the nearest solid cell of the same column, or more than `reach`.
    let mut gaps: Vec<i32> = around.cells().map(|cell| if is_solid(cell) { 0 } else { reach + 1 }).collect();
    for index in width..gaps.len() {
        gaps[index] = gaps[index].min(gaps[index - width] + 1);
    }
    for index in (width..gaps.len()).rev() {
        gaps[index - width] = gaps[index - width].min(gaps[index] + 1);
    }
    // How much farther along its row some disc reaches, or less than 0 outside them all.
    let mut spare: Vec<i32> = gaps.iter().map(|&gap| *half_widths.get(gap as usize).unwrap_or(&-1)).collect();
    for row in spare.chunks_mut(width) {
        (1..width).for_each(|x| row[x] = row[x].max(row[x - 1] - 1));
        (1..width).rev().for_each(|x| row[x - 1] = row[x - 1].max(row[x] - 1));
    }
    tile.cells().map(|cell| spare[around.index(cell)] >= 0).collect()
}
