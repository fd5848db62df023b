//! What is worked out for a whole area must agree with asking about each cell.

use std::collections::BTreeSet;

use jazzyk_sdk::Random;

use super::{LIMIT, scattered, somewhere, square};
use crate::geometry::{Point, Rectangle, line, point};
use crate::map::{Kinds, Map};
use crate::margin::Margin;
use crate::saved::inspect;
use crate::view::{Watch, sweep};

/// Single walls make the narrowest gaps.
fn speckled(random: &mut Random) -> (Map, Kinds) {
    let mut map = scattered(random, square(9), 6);
    let walls: Vec<_> = (0..random.below(90)).map(|_| somewhere(random, square(9))).collect();
    map.mark_cells(&walls, "wall", &Kinds::ALL).unwrap();
    let solid = map.kinds(if random.below(5) == 0 { &["wall", "unknown"] } else { &["wall"] });
    (map, solid)
}

fn has_plain_sight(map: &Map, solid: &Kinds, from: Point, to: Point) -> bool {
    let is_solid = |cell| solid.has(map.get(cell));
    let cells: Vec<_> = line(from, to, Rectangle::WORLD).collect();
    cells.windows(2).all(|pair| {
        let step = pair[1] - pair[0];
        (pair[1] == to || !is_solid(pair[1]))
            && !(step.is_diagonal() && pair[0].flanks(step).into_iter().all(is_solid))
    })
}

#[test]
fn a_sweep_a_watch_and_a_single_line_see_the_same_cells() {
    let mut count = 0;
    for seed in 0..600 {
        let random = &mut Random::new(seed);
        let (map, solid) = speckled(random);
        let centre = somewhere(random, square([9, 11, 40][seed as usize % 3]));
        let (area, range) = (square(9 + random.below(4) as i32), random.fraction() * 50.0);
        let mut seen = BTreeSet::new();
        sweep(&map, &solid, centre, area, |cell| _ = seen.insert(cell));
        assert!(seen.iter().all(|&cell| area.contains(cell)));
        let window = Rectangle::between(somewhere(random, area), somewhere(random, area));
        let mut watch = Watch::new(&map, &solid, centre, range, window);
        for cell in area.cells() {
            let expected = has_plain_sight(&map, &solid, centre, cell);
            let context = || format!("seed {seed}: {cell:?} from {centre:?} on\n{}", inspect(&map));
            assert_eq!(map.has_sight(centre, cell, &solid), expected, "{}", context());
            assert_eq!(seen.contains(&cell), expected, "{}", context());
            if window.contains(cell) && cell.is_within(range, centre) {
                assert_eq!(watch.sees(cell), expected, "{}", context());
            }
        }
        count += seen.len();
    }
    assert!((30_000..200_000).contains(&count), "{count} cells were seen");
}

#[test]
fn a_sweep_meets_each_cell_about_once_however_far_off_its_centre_is() {
    for centre in [point(0, 0), point(-9_000_000, 7_000_000)] {
        let (area, mut visits) = (square(200), 0);
        sweep(&Map::new(LIMIT), &Kinds::NONE, centre, area, |_| visits += 1);
        assert!((area.area()..area.area() * 51 / 50).contains(&visits), "{visits}");
    }
}

#[test]
fn a_line_through_an_area_is_that_part_of_the_whole_line() {
    let random = &mut Random::new(1);
    for _ in 0..20_000 {
        let [from, to, a, b] = [(); 4].map(|()| somewhere(random, square(8)));
        let area = Rectangle::between(a, b);
        let whole = line(from, to, Rectangle::WORLD).filter(|&cell| area.contains(cell));
        assert!(line(from, to, area).eq(whole), "{from:?} to {to:?} in {area:?}");
    }
}

#[test]
fn a_margin_has_the_cells_within_its_radius_of_a_solid_one() {
    for seed in 0..60 {
        let random = &mut Random::new(seed);
        let radius = if seed % 2 == 0 { (seed / 2) as f64 } else { random.fraction() * 32.0 };
        let walls: Vec<_> = (0..5).map(|_| somewhere(random, square(40))).collect();
        let mut map = Map::new(LIMIT);
        map.mark_cells(&walls, "wall", &Kinds::ALL).unwrap();
        let solid = map.kinds(&["wall"]);
        let mut margin = Margin::new(&map, &solid, radius);
        for cell in square(75).cells() {
            let expected = walls.iter().any(|wall| wall.is_within(radius, cell));
            assert_eq!(margin.has(cell), expected, "seed {seed}: {cell:?}");
        }
    }
}
