//! Each motor schema against its formula, by where it takes a body.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use jazzyk_tests::Jazzyk;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::{agent, colony, one_state};
use crate::arena::{TRACKS, distance, tracks};

type Vector = [f64; 2];

const ORIGIN: Vector = [0.0; 2];
const MIDDLE: Vector = [5.0; 2];
const STONE: f64 = 0.05;

fn sum(vectors: impl IntoIterator<Item = Vector>) -> Vector {
    vectors.into_iter().fold(ORIGIN, |a, b| [a[0] + b[0], a[1] + b[1]])
}

fn length(vector: Vector) -> f64 {
    distance(vector, ORIGIN)
}

fn resized(vector: Vector, size: f64) -> Vector {
    if vector == ORIGIN { ORIGIN } else { vector.map(|it| it * size / length(vector)) }
}

fn at_most_1(vector: Vector) -> Vector {
    resized(vector, length(vector).min(1.0))
}

fn attraction(to: Vector, controlled: f64, dead: f64) -> Vector {
    resized(to, ((length(to) - dead) / (controlled - dead)).clamp(0.0, 1.0))
}

fn avoidance(stones: &[Vector], sphere: f64, margin: f64) -> Vector {
    let strength = |stone: Vector| match length(stone) - STONE {
        gap if gap <= margin => 1e6,
        gap => ((sphere - gap) / (sphere - margin)).max(0.0),
    };
    let total = sum(stones.iter().map(|&stone| resized(stone, -strength(stone))));
    let largest = stones.iter().map(|&stone| strength(stone)).fold(0.0, f64::max);
    if length(total) > 1.0 { resized(total, largest) } else { total }
}

fn placed(offset: Vector, more: &str) -> String {
    format!("<defined_placement locX='{}' locY='{}' {more}/>", MIDDLE[0] + offset[0], MIDDLE[1] + offset[1])
}

/// One probe for each schema stands in the middle, among stones and mates that lie at random.
#[test]
fn in_random_scenes_each_schema_moves_a_body_as_its_formula_says() {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut between =
        |least: f64, most: f64| least + (most - least) * f64::from(random.next_u32()) / 2_f64.powi(32);
    for scene in 0..20 {
        let mut around = |count: usize| -> Vec<Vector> {
            let polar: Vec<_> = (0..count).map(|_| (between(0.1, 1.0), between(0.0, TAU))).collect();
            polar.iter().map(|(radius, angle)| [radius * angle.cos(), radius * angle.sin()]).collect()
        };
        let (stones, mates, headings, home) = (around(1 + scene % 6), around(8), around(8), around(1)[0]);
        let (outer, inner) = (between(0.4, 1.0), between(0.0, 0.35));
        let near = || mates.iter().zip(&headings).filter(|(mate, _)| length(**mate) <= outer);
        let closest = *mates.iter().min_by(|a, b| length(**a).total_cmp(&length(**b))).unwrap();
        let in_range: Vec<_> = stones.iter().copied().filter(|it| length(*it) - STONE <= 0.5).collect();

        let attract = |target| {
            format!(
                "type='linear_attraction' target='{target}' controlled_zone='{outer}' dead_zone='{inner}'"
            )
        };
        let avoid = |target| format!("type='avoid' target='{target}' p1='{outer}' p2='{inner}'");
        let flock = |rule| format!("type='{rule}' target='MATES' radius='{outer}'");
        let pushes = near().map(|(mate, _)| resized(*mate, (length(*mate) - outer) / outer));
        let schemas = [
            (attract("HOME"), attraction(home, outer, inner)),
            (attract("CLOSEST"), attraction(closest, outer, inner)),
            (avoid("STONES"), avoidance(&stones, outer, inner)),
            (avoid("STONES_IN_RANGE"), avoidance(&in_range, outer, inner)),
            (flock("separation"), at_most_1(sum(pushes))),
            (flock("alignment"), resized(sum(near().map(|(_, heading)| resized(*heading, 1.0))), 1.0)),
            (flock("cohesion"), resized(sum(near().map(|(mate, _)| *mate)), 1.0)),
            ("type='forward'".to_owned(), [0.6, 0.8]),
            ("type='stop'".to_owned(), ORIGIN),
        ];
        // Half weight shows a length above 1. The last probe has a sum, which is not normalised.
        let mut probes: Vec<_> = (0..schemas.len()).map(|index| vec![(0.5, index)]).collect();
        probes.push([0, 4, 5, 6].map(|index| (between(-0.6, 0.6), index)).into());

        let percepts = format!(
            "<schema name='HOME' type='location' locX='{}' locY='{}'/>
             <schema name='STONES' type='objects' kind='obstacle'/>
             <schema name='STONES_IN_RANGE' type='objects' kind='obstacle' range='0.5'/>
             <schema name='MATES' type='agents' kind='mate'/><schema name='CLOSEST' type='closest_agent' kind='mate'/>",
            MIDDLE[0] + home[0],
            MIDDLE[1] + home[1],
        );
        let (mut jazzyk, mut agents) =
            (Jazzyk::default().file("Mate.xml", one_state("", &[])), String::new());
        for (number, terms) in probes.iter().enumerate() {
            let terms: Vec<_> = terms.iter().map(|&(weight, index)| (weight, &*schemas[index].0)).collect();
            jazzyk = jazzyk.file(&format!("P{number}.xml"), one_state(&percepts, &terms));
            agents += &agent("probe", &format!("P{number}"), &placed(ORIGIN, "dirX='3' dirY='4'"));
        }
        for (mate, [x, y]) in mates.iter().zip(&headings) {
            agents += &agent("mate", "Mate", &placed(*mate, &format!("dirX='{x}' dirY='{y}'")));
        }
        let stone = |at: &Vector| {
            format!("<object><type>obstacle</type><radius>{STONE}</radius>{}</object>", placed(*at, ""))
        };
        let objects: String = stones.iter().map(stone).collect();
        let config = format!(
            "<config><arena width='10' height='10'/><objects>{objects}</objects><agents>{agents}</agents></config>"
        );
        let rows = tracks(&jazzyk.file("config.xml", config).args("config.xml --steps 1").args(TRACKS).run());

        for (terms, row) in probes.iter().zip(&rows[probes.len() + mates.len()..]) {
            let steering = sum(terms.iter().map(|&(weight, index)| schemas[index].1.map(|it| it * weight)));
            let expected = sum([MIDDLE, at_most_1(steering).map(|it| it * 0.05 * 0.1)]);
            assert!(
                distance(row.at, expected) < 1e-12,
                "scene {scene}, {terms:?}: {row:?}, not {expected:?}"
            );
        }
        assert_eq!(rows.len(), 2 * (probes.len() + mates.len()));
    }
}

fn turns(controller: &str, ticks: usize) -> Vec<f64> {
    let flags = format!("--steps {ticks} --set arena.speed=0.0001");
    let rows = tracks(&colony(1, controller).args(TRACKS).args(&flags).run());
    assert!(rows.windows(2).all(|pair| (distance(pair[0].at, pair[1].at) - 1e-5).abs() < 1e-12));
    rows.windows(2).map(|pair| (pair[1].heading - pair[0].heading).rem_euclid(TAU)).collect()
}

fn spiral_angles() -> impl Iterator<Item = f64> + Clone {
    let next = |&(angle, f): &(f64, f64)| Some((f64::max(angle - 1.0 / (20.0 * (f + 0.3)), 0.03), f + 0.3));
    std::iter::successors(Some((FRAC_PI_2, 1.0)), next).map(|(angle, _)| angle)
}

#[test]
fn a_spiral_widens_to_its_floor_and_starts_again_on_its_trigger() {
    let check = |found: &[f64], expected: &mut dyn Iterator<Item = f64>| {
        found.iter().zip(expected).for_each(|(found, expected)| assert!((found - expected).abs() < 1e-9));
    };
    let resetting = |trigger: &str| {
        let triggers = format!("<triggers><trigger name='T' {trigger}/></triggers></controller>");
        one_state("", &[(1.0, "type='spiral' reset-when='T'")]).replace("</controller>", &triggers)
    };
    let long = turns(&one_state("", &[(1.0, "type='spiral'")]), 42_000);
    check(&long, &mut spiral_angles());
    assert!((long[41_999] - 0.03).abs() < 1e-9);
    check(&turns(&resetting("type='timeout' duration='5'"), 170), &mut spiral_angles().take(50).cycle());
    check(&turns(&resetting("type='probability' p1='1'"), 5), &mut std::iter::repeat(FRAC_PI_2));
}

#[test]
fn noise_is_a_uniform_unit_vector_that_lasts_for_its_timeout() {
    let controller = one_state("", &[(1.0, "type='noise' timeout='0.3'")]);
    for (tick, turn) in turns(&controller, 30).into_iter().enumerate() {
        assert_eq!(turn != 0.0, tick % 3 == 0, "at tick {tick}");
    }
    let rows = tracks(&colony(1600, controller).args(TRACKS).args("--steps 1 --seed 1").run());
    let mut sectors = [0.0_f64; 16];
    rows[1600..].iter().for_each(|row| sectors[((row.heading + PI) / TAU * 16.0) as usize] += 1.0);
    // Chi-squared with 15 degrees of freedom passes 38 once in a thousand times.
    assert!(sectors.iter().map(|count| (count - 100.0).powi(2) / 100.0).sum::<f64>() < 38.0, "{sectors:?}");
}
