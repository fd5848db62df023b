//! The example colonies and the school.

use std::collections::HashSet;
use std::ops::Range;

use jazzyk_tests::{Jazzyk, root};

use super::shipped;
use crate::arena::{TRACKS, distance, measure, tracks};

fn example(name: &str, seed: u32) -> Jazzyk {
    Jazzyk::default().arg(root().join("agents").join(name).join("config.xml")).args(&format!("--seed {seed}"))
}

/// At the start and every five seconds, from the tracks.
fn polarisations(controller: &str, seed: u32) -> Vec<f64> {
    let jazzyk =
        Jazzyk::default().file("config.xml", shipped("school/config.xml")).file("Fish.xml", controller);
    let outcome =
        jazzyk.args(&format!("config.xml --seed {seed} --set arena.tracks_every=50")).args(TRACKS).run();
    let rows = tracks(&outcome);
    let moments = rows.chunk_by(|a, b| a.time == b.time).map(|fish| {
        let total = |part: fn(f64) -> f64| fish.iter().map(|it| part(it.heading)).sum::<f64>();
        total(f64::cos).hypot(total(f64::sin)) / fish.len() as f64
    });
    let moments: Vec<_> = moments.collect();
    assert!((measure(&outcome.stderr, "fish", "polarisation") - moments[moments.len() - 1]).abs() < 1e-9);
    moments
}

fn check_schools(seeds: Range<u32>) {
    let aligning = shipped("school/Fish.xml");
    let careless: Vec<_> = aligning.lines().filter(|line| !line.contains("\"ALIGN\"")).collect();
    for seed in seeds {
        let (with, without) = (polarisations(&aligning, seed), polarisations(&careless.join("\n"), seed));
        assert!(with[0] < 0.3 && with[with.len() - 1] > 0.8, "seed {seed}: {with:?}");
        assert!(without.iter().all(|it| *it < 0.5), "seed {seed}: {without:?}");
    }
}

#[test]
fn the_school_polarises_but_not_without_alignment() {
    check_schools(0..1);
}

#[test]
#[ignore = "takes a while: make test-all"]
fn the_school_polarises_on_other_seeds_too() {
    check_schools(100..110);
}

#[test]
fn the_ants_reach_all_three_homes_and_spiral_when_they_meet() {
    let outcome = example("spiral-ant", 1).args(TRACKS).run();
    assert!(!outcome.stderr.contains("warning"), "{}", outcome.stderr);
    let rows = tracks(&outcome);
    let homes = [("GOING_WEST", [0.15, 0.2]), ("GOING_EAST", [0.85, 0.2]), ("GOING_NORTH", [0.5, 0.85])];
    let mut seen = HashSet::new();
    let ticks: Vec<_> = rows.chunks(4).collect();
    for (before, after) in ticks.iter().zip(&ticks[1..]) {
        for (ant, next) in before.iter().zip(*after) {
            let Some((name, home)) = homes.iter().find(|(name, _)| *name == ant.state) else { continue };
            let has_met =
                before.iter().any(|other| other.agent != ant.agent && distance(other.at, ant.at) <= 0.02);
            let (state, event) = match (distance(ant.at, *home) <= 0.01, has_met) {
                (true, _) => ("DECIDING", *name),
                (_, true) => ("SPIRALLING", "met"),
                _ => (*name, "walked"),
            };
            assert_eq!(next.state, state, "{ant:?}");
            seen.insert(event);
        }
    }
    assert_eq!(seen.len(), 5, "{seen:?}");
}

#[test]
fn the_foragers_bring_food_home() {
    let summary = example("foragers", 1).run().has_status(0).stdout;
    assert!(measure(&summary, "ants", "delivered") >= 30.0, "{summary}");
}
