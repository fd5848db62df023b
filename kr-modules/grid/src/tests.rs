//! Seeded comparisons with plain versions of the map, of lines and of the search.

mod areas;

use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::f64::consts::SQRT_2;

use jazzyk_sdk::Random;

use crate::geometry::{CORNERS, Point, Rectangle, SIDES, line, point};
use crate::map::{KINDS, Kinds, Map, UNKNOWN};
use crate::saved::{inspect, rebase, restore, snapshot};
use crate::search::{BARRED, Clearance, Rules, Target, find};

const LIMIT: u64 = 1 << 20;
const NAMES: [&str; 5] = ["free", "wall", "mud", "pole", "unknown"];

fn somewhere(random: &mut Random, area: Rectangle) -> Point {
    area.cell(random.below(area.area()) as usize)
}

fn square(reach: i32) -> Rectangle {
    Rectangle::of(point(0, 0)).widened(reach, reach)
}

fn scattered(random: &mut Random, area: Rectangle, blots: u64) -> Map {
    let mut map = Map::new(LIMIT);
    map.mark(area, Rectangle::cells, "free", &Kinds::ALL).unwrap();
    for _ in 0..random.below(blots) {
        let corner = somewhere(random, area);
        let blot = Rectangle::between(corner, corner + somewhere(random, square(1))).overlap(area).unwrap();
        let name = ["wall", "wall", "wall", "mud", "pole", "unknown"][random.below(6) as usize];
        map.mark(blot, Rectangle::cells, name, &Kinds::ALL).unwrap();
    }
    map
}

fn rules(map: &Map, factors: &[(&str, u16)]) -> Rules {
    let mut rules = Rules {
        has_diagonals: true,
        factors: [BARRED; KINDS],
        solid: map.kinds(&["wall"]),
        clearances: Vec::new(),
        longest: f64::INFINITY,
    };
    for (kind, factor) in factors.iter().filter_map(|(name, factor)| Some((map.kind(name)?, factor))) {
        rules.factors[usize::from(kind)] = *factor;
    }
    rules
}

/// The manual's rules, read off one by one.
struct Plain<'a> {
    map: &'a Map,
    rules: &'a Rules,
    start: Point,
    target: &'a Target,
}

impl Plain<'_> {
    fn is_target(&self, cell: Point) -> bool {
        let (map, crossable) = (self.map, self.rules.may_cross(self.map.get(cell)));
        match self.target {
            Target::Cell(goal) => cell == *goal && self.may_end_on(cell),
            Target::Kinds(kinds) => kinds.has(map.get(cell)),
            Target::Frontier => {
                crossable && map.get(cell) != UNKNOWN && SIDES.iter().any(|&to| map.get(cell + to) == UNKNOWN)
            }
            Target::Hidden { watcher, range } => {
                crossable
                    && (!cell.is_within(*range, *watcher)
                        || !map.has_sight(cell, *watcher, &self.rules.solid))
            }
        }
    }

    fn may_end_on(&self, cell: Point) -> bool {
        let kind = self.map.get(cell);
        self.rules.may_cross(kind) || !["wall", "unknown"].contains(&self.map.name(kind))
    }

    fn factor(&self, cell: Point, may_be_end: bool) -> Option<u16> {
        let mut factor = self.rules.factors[usize::from(self.map.get(cell))];
        if factor == BARRED && may_be_end && self.is_target(cell) {
            factor = 1;
        }
        for clearance in &self.rules.clearances {
            let near = |other: Point| cell.is_within(clearance.radius, other);
            let at_an_end = near(self.start) || matches!(self.target, Target::Cell(goal) if near(*goal));
            let mut around = square(2).cells().map(|offset| cell + offset);
            if around.any(|other| near(other) && self.rules.solid.has(self.map.get(other)))
                && !(at_an_end && clearance.factor == BARRED)
            {
                factor = factor.max(clearance.factor);
            }
        }
        (factor != BARRED).then_some(factor)
    }

    fn cost(&self, from: Point, to: Point) -> Option<f64> {
        let factor = f64::from(self.factor(to, true)?);
        if SIDES.contains(&(to - from)) {
            return Some(factor);
        }
        let is_clear = from.flanks(to - from).iter().all(|&flank| self.factor(flank, false).is_some());
        (self.rules.has_diagonals && CORNERS.contains(&(to - from)) && is_clear).then_some(factor * SQRT_2)
    }

    fn dijkstra(&self, world: Rectangle) -> Option<f64> {
        if !self.may_end_on(self.start) && !self.is_target(self.start) {
            return None;
        }
        let mut settled = vec![false; world.area() as usize];
        // Floats that are not negative sort as their bits do.
        let mut open = BinaryHeap::from([(!0f64.to_bits(), self.start)]);
        while let Some((bits, cell)) = open.pop() {
            let length = f64::from_bits(!bits);
            if self.is_target(cell) {
                return Some(length);
            }
            if !std::mem::replace(&mut settled[world.index(cell)], true) {
                let around = SIDES.iter().chain(&CORNERS).map(|&direction| cell + direction);
                for next in around.filter(|&next| world.contains(next) && !settled[world.index(next)]) {
                    open.extend(self.cost(cell, next).map(|cost| (!(length + cost).to_bits(), next)));
                }
            }
        }
        None
    }

    /// Returns whether there is a way.
    fn check(&self, world: Rectangle, seed: u64) -> bool {
        let found = find(self.map, self.rules, self.start, self.target, || false).unwrap();
        let best = self.dijkstra(world).filter(|&length| length <= self.rules.longest);
        let context = || format!("seed {seed}: {found:?}, not {best:?}, on\n{}", inspect(self.map));
        assert_eq!(found.is_some(), best.is_some(), "{}", context());
        let (Some(way), Some(best)) = (&found, best) else { return false };
        let walked: Option<f64> = way.cells.windows(2).map(|pair| self.cost(pair[0], pair[1])).sum();
        assert!((way.length - best).abs() < 1e-6 && (walked.unwrap() - best).abs() < 1e-6, "{}", context());
        assert!(
            way.cells[0] == self.start && self.is_target(way.cells[way.cells.len() - 1]),
            "{}",
            context()
        );
        true
    }
}

#[test]
fn every_kind_of_search_agrees_with_dijkstra() {
    let mut ways = 0;
    for seed in 0..2000 {
        let random = &mut Random::new(seed);
        let map = scattered(random, square(6), 40);
        let mut factors = vec![("free", 1)];
        for name in ["mud", "unknown"] {
            factors.extend([None, Some((name, 1)), Some((name, 3))][random.below(3) as usize]);
        }
        let mut rules = rules(&map, &factors);
        rules.has_diagonals = random.below(4) > 0;
        for factor in [BARRED, 5] {
            let radius = 1.0 + random.fraction() * 1.5;
            rules.clearances.extend((random.below(5) == 0).then_some(Clearance { radius, factor }));
        }
        if random.below(5) == 0 {
            rules.longest = random.below(12) as f64;
        }
        let target = match random.below(6) {
            0 => Target::Kinds(Box::new(map.kinds(&[NAMES[random.below(5) as usize]]))),
            1 => Target::Frontier,
            2 => Target::Hidden { watcher: somewhere(random, square(6)), range: random.fraction() * 9.0 },
            _ => Target::Cell(somewhere(random, square(7))),
        };
        let plain = Plain { map: &map, rules: &rules, start: somewhere(random, square(7)), target: &target };
        ways += u32::from(plain.check(square(18), seed));
    }
    assert!((600..1700).contains(&ways), "{ways} of the searches found a way");
}

#[test]
fn jumps_agree_with_dijkstra_on_crowded_and_on_wide_maps() {
    let mut ways = 0;
    for seed in 0..1100 {
        let random = &mut Random::new(seed);
        let long = [8, 200][seed as usize % 2];
        let (area, blots) =
            if seed < 1000 { (square(9), 70) } else { (square(0).widened(long, 208 - long), 40) };
        let map = scattered(random, area, blots);
        let (start, target) = (somewhere(random, area), Target::Cell(somewhere(random, area)));
        let plain = Plain { map: &map, rules: &rules(&map, &[("free", 1)]), start, target: &target };
        ways += u32::from(plain.check(area, seed));
    }
    assert!(ways > 500, "{ways} of the searches found a way");
}

#[test]
fn a_line_has_the_cells_whose_inside_it_meets() {
    for to in square(9).cells() {
        let (from, area) = (point(0, 0), Rectangle::between(point(0, 0), to));
        let meets =
            |cell: &Point| 2 * (cell.x * to.y - cell.y * to.x).abs() < (to.x.abs() + to.y.abs()).max(1);
        let mut expected: Vec<_> = area.cells().filter(meets).collect();
        expected.sort_by_key(|cell| cell.x.abs() + cell.y.abs());
        assert_eq!(line(from, to, area).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn sight_is_the_same_both_ways() {
    let random = &mut Random::new(1);
    let map = scattered(random, square(8), 60);
    let solid = map.kinds(&["wall"]);
    let mut seen = 0;
    for _ in 0..3000 {
        let (a, b) = (somewhere(random, square(8)), somewhere(random, square(8)));
        assert_eq!(map.has_sight(a, b, &solid), map.has_sight(b, a, &solid));
        seen += u32::from(map.has_sight(a, b, &solid));
    }
    assert!((100..2900).contains(&seen));
}

fn known_cells(map: &Map) -> BTreeMap<Point, &str> {
    let cells = map.bounds().into_iter().flat_map(Rectangle::cells);
    cells.filter(|&cell| map.get(cell) != UNKNOWN).map(|cell| (cell, map.name(map.get(cell)))).collect()
}

#[test]
fn a_map_that_grows_and_shrinks_agrees_with_a_table_and_with_its_snapshot() {
    for seed in 0..100 {
        let random = &mut Random::new(seed);
        let (mut map, mut table) = (Map::new(LIMIT), BTreeMap::new());
        for _ in 0..25 {
            let area = Rectangle::between(somewhere(random, square(7)), somewhere(random, square(7)));
            let name = NAMES[random.below(8).min(4) as usize];
            let over: Vec<_> = NAMES.into_iter().filter(|_| random.below(4) > 0).collect();
            map.mark(area, Rectangle::cells, name, &map.kinds(&over)).unwrap();
            for cell in area.cells() {
                if over.contains(table.get(&cell).unwrap_or(&"unknown")) {
                    table.insert(cell, name);
                }
            }
            table.retain(|_, name| *name != "unknown");
            assert_eq!(known_cells(&map), table, "seed {seed}");
            assert_eq!(map.bounds(), Rectangle::round(&table.keys().copied().collect::<Vec<_>>()));
        }
        let (mut direct, mut counts) = (Map::new(LIMIT), HashMap::new());
        for (cell, name) in &table {
            direct.mark_cells(&[*cell], name, &Kinds::ALL).unwrap();
            *counts.entry(*name).or_insert(0) += 1;
        }
        assert_eq!(counts, map.present().into_iter().map(|kind| (map.name(kind), map.count(kind))).collect());
        assert_eq!(snapshot(&direct), snapshot(&map));
        assert_eq!(known_cells(&restore(&snapshot(&map), LIMIT).unwrap()), table);
    }
}

fn map_of(cells: &[(i32, i32, &str)]) -> Map {
    let mut map = Map::new(LIMIT);
    cells.iter().for_each(|&(x, y, name)| map.mark_cells(&[point(x, y)], name, &Kinds::ALL).unwrap());
    map
}

#[test]
fn the_snapshot_format_is_fixed_and_damage_is_refused_or_harmless() {
    let bytes = snapshot(&map_of(&[(-1, 2, "b"), (1, 2, "a")]));
    assert_eq!(bytes, [1, 2, 1, b'a', 1, b'b', 1, 4, 2, 4, 2, 1, 0, 1, 1, 1]);
    for at in 0..bytes.len() {
        assert!(restore(&bytes[..at], LIMIT).is_err());
        for byte in 0..=255 {
            let mut damaged = bytes.clone();
            damaged[at] = byte;
            if let Ok(map) = restore(&damaged, LIMIT) {
                assert_eq!(inspect(&restore(&snapshot(&map), LIMIT).unwrap()), inspect(&map));
            }
        }
    }
    assert!(restore(&bytes, 2).is_err());
}

#[test]
fn a_rebase_keeps_the_edit_and_what_the_agent_changed() {
    let start = map_of(&[(0, 0, "free"), (1, 0, "free"), (2, 0, "free")]);
    let now = map_of(&[(0, 0, "free"), (1, 0, "pole"), (-1, 0, "wall")]);
    let edited = map_of(&[(0, 0, "mud"), (1, 0, "mud"), (2, 0, "mud"), (3, 0, "mud")]);
    let expected = map_of(&[(-1, 0, "wall"), (0, 0, "mud"), (1, 0, "pole"), (3, 0, "mud")]);
    assert_eq!(known_cells(&rebase(&edited, &start, &now).unwrap()), known_cells(&expected));
}

#[test]
fn a_drawing_gives_each_kind_its_own_sign() {
    let map = map_of(&[(-1, 0, "wall"), (0, 0, "pole"), (1, 0, "patrol"), (0, 1, "free")]);
    let key = ". free: 1\np patrol: 1\nP pole: 1\n# wall: 1\n? unknown: 2\n";
    assert_eq!(inspect(&map), format!("x from -1 to 1, y from 0 (top) to 1\n{key}#Pp\n?.?\n"));
}

#[test]
fn a_kind_with_no_cells_left_makes_room_for_another() {
    let mut map = Map::new(LIMIT);
    let mut mark = |x: i32, name: &str| map.mark_cells(&[point(x, 0)], name, &Kinds::ALL);
    (0..255).for_each(|x| mark(x, &format!("k{x}")).unwrap());
    assert!(mark(255, "more").is_err());
    mark(7, "k8").unwrap();
    mark(255, "more").unwrap();
    assert_eq!(inspect(&restore(&snapshot(&map), LIMIT).unwrap()), inspect(&map));
    assert_eq!((map.name(map.get(point(255, 0))), map.kind("k7")), ("more", None));
}
