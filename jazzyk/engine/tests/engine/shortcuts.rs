//! Sifting guards and remembering answers save queries, and change nothing else.

use jazzyk_engine::Picking;

use crate::programs::Generator;
use crate::rig::{Deed, Rig};

/// The steps of a run, and how many queries they took.
fn run<const CLEVER: bool>(text: &str, picking: Picking, seed: u64) -> (Vec<(Vec<Deed>, bool)>, usize) {
    let rig = Rig::on::<CLEVER>(text);
    let (mut stepper, mut mind) = rig.start(picking, seed);
    ((0..200).map(|_| mind.step(&mut stepper)).collect(), mind.queries)
}

#[test]
fn a_seed_gives_the_same_run_with_and_without_shortcuts() {
    let (mut plain_queries, mut clever_queries) = (0, 0);
    for seed in 0..1000 {
        let rules = Generator::new(seed).rule_set();
        let text =
            format!("{{ flip m [{{ 0 }}] ; flip m [{{ 1 }}] ; flip m [{{ 2 }}] ; skip }}, {{ {rules} }}");
        for (text, picking) in
            [(&text, Picking::Enabled), (&text, Picking::Literal), (&rules, Picking::Enabled)]
        {
            let (plain, clever) = (run::<false>(text, picking, seed), run::<true>(text, picking, seed));
            assert_eq!(plain.0, clever.0, "{picking:?}, seed {seed}:\n{text}");
            plain_queries += plain.1;
            clever_queries += clever.1;
        }
    }
    assert!(clever_queries < plain_queries);
}

#[test]
fn what_cannot_have_changed_is_asked_once() {
    let text = "notify m on initialize [{ 1 }] when has m [{ 0 }] then exit ; when has m [{ 1 }] then skip";
    assert_eq!(run::<true>(text, Picking::Enabled, 0).1, 2);
}

#[test]
fn guards_that_a_sieve_rules_out_are_not_asked() {
    let rules = "when has m [{ 0 }] then exit ; ".repeat(100);
    let text = format!("notify m on initialize [{{ 1 }}] {rules} when has m [{{ 1 }}] then say m [{{ 1 }}]");
    assert_eq!(run::<true>(&text, Picking::Enabled, 0).1, 200);
}
