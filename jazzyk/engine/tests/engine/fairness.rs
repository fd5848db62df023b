//! The two promises of weak fairness, and uniform picks.

use std::collections::BTreeMap;

use jazzyk_engine::Picking;

use crate::rig::{Deed, Rig};

const BOTH: [Picking; 2] = [Picking::Enabled, Picking::Literal];

fn choice(count: i64) -> String {
    (0..count).map(|number| format!("say m [{{ {number} }}]")).collect::<Vec<_>>().join(" ; ")
}

/// The most visits that it took for `number` to come, counting from the start too.
fn longest_wait(visits: &[Vec<i64>], number: i64) -> usize {
    visits.split(|said| said.contains(&number)).map(|without| without.len() + 1).max().unwrap()
}

#[track_caller]
fn assert_uniform(steps: &[Vec<i64>], outcomes: usize) {
    let mut counts = BTreeMap::new();
    steps.iter().for_each(|said| *counts.entry(said).or_insert(0.0) += 1.0);
    assert_eq!(counts.len(), outcomes, "{counts:?}");
    let expected = steps.len() as f64 / outcomes as f64;
    assert!(
        counts.values().all(|count: &f64| (count - expected).abs() < 5.0 * expected.sqrt()),
        "{counts:?}"
    );
}

#[test]
fn an_alternative_that_is_always_enabled_is_taken_within_8n_visits() {
    // So long a run would pass 8n many times over if the picks were merely random.
    for (count, picking) in [2, 3, 7, 50].into_iter().flat_map(|count| BOTH.map(|picking| (count, picking))) {
        let steps = Rig::new(&choice(count)).sayings(picking, 1, 200_000);
        for number in 0..count {
            assert!(longest_wait(&steps, number) <= 8 * count as usize, "{number} of {count}, {picking:?}");
        }
    }
}

#[test]
fn the_bound_holds_beside_alternatives_that_come_and_go() {
    let rig = Rig::new(
        "{ flip m [{ 0 }] ; flip m [{ 1 }] },
         { say m [{ 7 }] ; when has m [{ 0 }] then say m [{ 8 }] ; when has m [{ X }] then say m [{ X }] }",
    );
    for picking in BOTH {
        assert!(longest_wait(&rig.sayings(picking, 2, 300_000), 7) <= 24);
    }
}

#[test]
fn visits_are_counted_for_each_choice_apart() {
    let steps =
        Rig::new(&format!("{{ {} }} ; say m [{{ 9 }}]", choice(3))).sayings(Picking::Enabled, 3, 300_000);
    let inner_visits: Vec<_> = steps.iter().filter(|said| **said != [9]).cloned().collect();
    assert!(longest_wait(&steps, 9) <= 16);
    assert!((0..3).all(|number| longest_wait(&inner_visits, number) <= 24));
}

#[test]
fn every_combination_of_picks_is_as_likely() {
    let rig = Rig::new(&format!("{{ {0} }}, {{ {0} }}, {{ {1} }}", choice(2), choice(3)));
    for picking in BOTH {
        assert_uniform(&rig.sayings(picking, 4, 60_000), 12);
    }
}

#[test]
fn an_alternative_that_is_seldom_enabled_is_not_favoured_whatever_its_rhythm() {
    let rig = Rig::on::<false>(
        "notify m on finalize [{ 0 }] when has m [{ 0 }] then say m [{ 1 }] ; say m [{ 2 }]",
    );
    for period in 2..=64 {
        let (mut stepper, mut mind) = rig.start(Picking::Enabled, period);
        let mut wins = 0;
        for _ in 0..400 {
            (1..period).for_each(|_| drop(mind.step(&mut stepper)));
            mind.flip_from_outside();
            wins += usize::from(mind.step(&mut stepper).0 == [Deed::Say(1)]);
            mind.flip_from_outside();
        }
        assert!((150..=260).contains(&wins), "{wins} of 400 when enabled at one visit in {period}");
    }
}

#[test]
fn every_answer_is_as_likely() {
    let full = "notify m on initialize [{ 0 }] notify m on initialize [{ 1 }] notify m on initialize [{ 2 }]";
    let rig = Rig::new(&format!(
        "{full} when has m [{{ X }}] and has m [{{ Y }}] then {{ say m [{{ X }}], say m [{{ Y }}] }}"
    ));
    for picking in BOTH {
        assert_uniform(&rig.sayings(picking, 5, 45_000), 9);
    }
}

#[test]
fn disabled_neighbours_favour_no_alternative() {
    let never = "when false then skip ; ".repeat(5);
    assert_uniform(&Rig::new(&format!("{never}{}", choice(3))).sayings(Picking::Enabled, 6, 30_000), 3);
}

#[test]
fn a_seed_fixes_the_run_and_another_seed_gives_another() {
    let rig = Rig::new(&choice(5));
    let run = |seed| rig.sayings(Picking::Enabled, seed, 50);
    assert_eq!(run(7), run(7));
    assert_ne!(run(7), run(8));
}
