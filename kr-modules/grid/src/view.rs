//! What one cell has in sight, found for a whole area at once by casting shadows.

use crate::geometry::{CORNERS, Point, Rectangle, point};
use crate::map::{Kinds, Map, UNKNOWN};

#[derive(Clone, Copy)]
struct Slope {
    rise: i64,
    run: i64,
}

impl Slope {
    fn is_below(self, other: Slope) -> bool {
        self.rise * other.run < other.rise * self.run
    }
}

/// Calls `see`, once or more, with each cell of `area` for which [`Map::has_sight`] holds. No known solid
/// cell outside `area` may hide one inside it.
pub fn sweep(map: &Map, solid: &Kinds, centre: Point, area: Rectangle, mut see: impl FnMut(Point)) {
    if area.contains(centre) {
        see(centre);
    }
    let swept = if solid.has(UNKNOWN) { area.union(Rectangle::of(centre)) } else { area };
    for sign in CORNERS {
        let mirror = |cell: Point| point(cell.x * sign.x, cell.y * sign.y);
        for is_steep in [false, true] {
            let turn = |cell: Point| if is_steep { point(cell.y, cell.x) } else { cell };
            let [a, b] = [swept.least, swept.most].map(|corner| turn(mirror(corner - centre)));
            let on_map = |x: i64, y: i64| centre + mirror(turn(point(x as i32, y as i32)));
            let is_solid = |x, y| solid.has(map.get(on_map(x, y)));
            sweep_octant(Rectangle::between(a, b), is_solid, |x, y| {
                if area.contains(on_map(x, y)) {
                    see(on_map(x, y));
                }
            });
        }
    }
}

/// Looks from 0, 0 at the cells with 0 ≤ y ≤ x, a column at a time.
fn sweep_octant(area: Rectangle, is_solid: impl Fn(i64, i64) -> bool, mut see: impl FnMut(i64, i64)) {
    // The ranges of slopes that nothing has blocked yet, ends included.
    let mut beams = vec![(Slope { rise: 0, run: 1 }, Slope { rise: 1, run: 1 })];
    let mut next = Vec::new();
    for x in i64::from(area.least.x.max(1))..=area.most.x.into() {
        'beams: for (mut low, high) in beams.drain(..) {
            // The rows that the beam meets in this column, if only at a corner.
            let first = (low.rise * (2 * x - 1) + low.run - 1) / (2 * low.run);
            let last = (high.rise * (2 * x + 1) + high.run) / (2 * high.run);
            if first > area.most.y.into() {
                break;
            }
            for y in first.max(area.least.y.into())..=last.min(x).min(area.most.y.into()) {
                let middle = Slope { rise: y, run: x };
                if !middle.is_below(low) && !high.is_below(middle) {
                    see(x, y);
                }
                let start = Slope { rise: 2 * y - 1, run: 2 * x + 1 };
                if !is_solid(x, y) || !start.is_below(high) {
                    continue;
                }
                if !start.is_below(low) {
                    next.push((low, start));
                }
                low = Slope { rise: 2 * y + 1, run: 2 * x - 1 };
                // Sight passes a corner, unless a second solid cell touches it.
                if high.is_below(low) || (!low.is_below(high) && is_solid(x - 1, y + 1)) {
                    continue 'beams;
                }
            }
            next.push((low, high));
        }
        if next.is_empty() {
            break;
        }
        std::mem::swap(&mut beams, &mut next);
    }
}

/// Says what a watcher sees. It follows single lines until they have cost as much as a sweep would, so that
/// a few cells cost a few lines, and all of them two sweeps.
pub struct Watch<'a> {
    map: &'a Map,
    solid: &'a Kinds,
    watcher: Point,
    area: Rectangle,
    spent: u64,
    /// For each cell of `area`, once it is swept.
    seen: Vec<bool>,
}

impl<'a> Watch<'a> {
    /// It may be asked about the cells of `window` within `range`.
    pub fn new(map: &'a Map, solid: &'a Kinds, watcher: Point, range: f64, window: Rectangle) -> Watch<'a> {
        let area = map.bounds().map_or(window, |bounds| bounds.union(window));
        let area = area.overlap(Rectangle::round_disc(watcher, range)).unwrap_or(window);
        Watch { map, solid, watcher, area, spent: 0, seen: Vec::new() }
    }

    pub fn sees(&mut self, cell: Point) -> bool {
        let area = self.area;
        if self.spent < area.area() {
            let crossed = Rectangle::between(self.watcher, cell).overlap(area);
            self.spent += crossed.map_or(0, |crossed| crossed.width() + crossed.height()) as u64;
            return self.map.has_sight(self.watcher, cell, self.solid);
        }
        if self.seen.is_empty() {
            self.seen = vec![false; area.area() as usize];
            sweep(self.map, self.solid, self.watcher, area, |cell| self.seen[area.index(cell)] = true);
        }
        self.seen[area.index(cell)]
    }
}
