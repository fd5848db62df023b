//! `jazzyk generate` and `jazzyk evolve`.

use std::collections::HashSet;
use std::fs;

use jazzyk_tests::{Jazzyk, Outcome, Signal};

use super::{agent, shipped};
use crate::arena::measure;

fn foragers() -> Jazzyk {
    Jazzyk::default().file("config.xml", shipped("foragers/config.xml"))
}

fn evolve(flags: &str, fitness: &str) -> Jazzyk {
    foragers().args("evolve config.xml").args(flags).arg("--fitness").arg(fitness)
}

#[test]
fn generated_controllers_differ_by_seed_and_run_with_no_warning() {
    let mut texts = HashSet::new();
    for seed in 0..24 {
        let flags = format!(
            "generate {} --seed {seed}",
            ["", "config.xml", "Own.xml", "config.xml --states 40"][seed % 4]
        );
        let generate =
            || foragers().file("Own.xml", shipped("foragers/Forager.xml")).args(&flags).run().has_status(0);
        let text = generate().stdout;
        let outcome = foragers().file("Forager.xml", &text).args("config.xml --steps 30").run();
        assert!(
            outcome.status == 0 && (outcome.stderr.is_empty() || outcome.stderr.contains("came to rest")),
            "{outcome:?}"
        );
        assert!(seed % 4 != 3 || text.matches("<state ").count() == 40);
        assert!(seed > 3 || generate().stdout == text);
        texts.insert(text.split_once("-->").unwrap().1.to_owned());
    }
    assert_eq!(texts.len(), 24);
}

/// The mean of a measure, by ordinary runs on seeds that no trial has had, for the best of the first generation
/// and of the last.
fn first_and_last(outcome: Outcome, name: &str, seeds: u32, flags: &str) -> [f64; 2] {
    let outcome = outcome.has_status(0).says(&["generation 1 of", "unseen seeds"]);
    let first = fs::read_to_string(outcome.folder().join("kept/generation-1.xml")).unwrap();
    [&first, &outcome.stdout].map(|controller| {
        let jazzyk = || foragers().file("Forager.xml", controller).arg("config.xml").args(flags);
        let summaries = (0..seeds).map(|seed| jazzyk().args(&format!("--seed {}", 1000 + seed)).run().stdout);
        summaries.map(|summary| measure(&summary, "ants", name)).sum::<f64>() / f64::from(seeds)
    })
}

#[test]
#[ignore = "takes a while: make test-all"]
fn evolved_foragers_beat_the_best_of_their_first_generation_on_unseen_seeds() {
    for seed in 4..=5 {
        let outcome = evolve(&format!("--seed {seed} --generations 20 --keep kept"), "delivered").run();
        let [first, last] = first_and_last(outcome, "delivered", 20, "");
        println!("seed {seed}: from {first} to {last}");
        assert!(last > first + 3.0 && last > 1.5 * first);
    }
}

#[test]
fn breeding_improves_a_given_controller_alike_on_any_number_of_threads() {
    let lazy = shipped("foragers/Forager.xml").replace("embedded=\"TO_", "weight=\"0.2\" embedded=\"TO_");
    let flags = "--from Lazy.xml --seed 1 --generations 4 --population 10 --trials 1 --steps 40 --keep kept";
    let run = |threads| evolve(flags, "travelled").file("Lazy.xml", &lazy).args(threads).run();
    let (one, three) = (run("--threads 1").has_status(0), run("--threads 3"));
    assert_eq!((&one.stdout, &one.stderr), (&three.stdout, &three.stderr));
    let [first, last] = first_and_last(one, "travelled", 3, "--steps 40");
    assert!(last > first, "from {first} to {last}");
}

#[test]
fn every_descendant_loads_whatever_the_kinds_are_called() {
    let config = shipped("foragers/config.xml")
        .replace("food", "f\"o&amp;o&lt;d }]")
        .replace(">Ants<", ">=Red, Ants<");
    let flags = "--seed 1 --generations 30 --population 10 --trials 1 --steps 3";
    evolve(flags, "travelled").file("config.xml", config).run().has_status(0);
}

const BRIEF: &str = "--seed 1 --generations 1 --population 2 --trials 1 --steps 1";

#[test]
fn a_formula_means_what_it_does_in_mathematics() {
    let wasps = agent("Big Wasps", "wasp.jz", "<count>2</count>") + "</agents>";
    let config = shipped("foragers/config.xml").replace("</agents>", &wasps);
    let with_wasps = |formula| {
        evolve(BRIEF, formula).file("config.xml", &config).file("wasp.jz", "steer arena [{ 1, stop }]")
    };
    for (formula, value) in [
        ("1/2 * agents^2 + 1", "13.500"),
        ("-Agents^2 - 2^-1 - 1e-1", "-25.600"),
        ("2^3**2 / 4 / 2 - (3 - 1 - 1)", "63.000"),
        ("agents - big_wasps.agents", "3.000"),
        ("min(agents, 2) + max(sqrt(4), abs(-3)) * ln(exp(2)) + (agents >= 5) + (agents < 5)", "9.000"),
        ("agents / delivered", "-inf"),
        ("max(1, delivered / delivered)", "-inf"),
        ("(1 < agents < 3) + 2 * (9 > agents >= 2 + 3) + 4 * (6 < agents < 9)", "2.000"),
        ("(agents == 5) + 2 * (agents != 5) + min(9, 8, 4) + max(1, 2, 3)", "8.000"),
        ("polarization - polarisation + ants.traveled - travelled", "0.000"),
    ] {
        with_wasps(formula).args("--kind ANTS").run().has_status(0).says(&[&format!("best {value},")]);
    }
    with_wasps("agents").run().has_status(2).says(&["--kind and one of `ants`, `big wasps`"]);
}

#[test]
fn a_wrong_formula_or_call_is_explained() {
    for (formula, said) in [
        ("2 * delivred", ["--fitness:1:5", "did you mean `delivered`?"]),
        ("joy", ["--fitness:1:1", "the measures are agents, bumps"]),
        ("(taken + ", ["--fitness:1:10", "expected a number or a measure"]),
        ("0,5 * taken", ["--fitness:1:2", "expected an operator"]),
        ("min(taken)", ["--fitness:1:1", "min(x, y, …)"]),
        (&"(".repeat(10_000), ["--fitness:1:", "nests at most"]),
    ] {
        evolve(BRIEF, formula).run().has_status(2).says(&said).prints("");
    }
    let endless = shipped("foragers/config.xml").replace("duration=\"60\"", "");
    evolve("", "taken").file("config.xml", endless).run().has_status(2).says(&["never ends", "--steps"]);
}

#[test]
fn an_interrupted_evolution_gives_its_best_so_far() {
    let mut running = evolve("--generations 1000000 --population 4 --steps 5", "travelled").spawn();
    running.await_error(|said| said.contains("generation 2 of"));
    running.signal(Signal::INT);
    let best = running.wait().has_status(130).stdout;
    foragers().file("Forager.xml", best).args("check config.xml").run().has_status(0);
}

#[test]
fn a_formula_that_is_never_a_number_is_pointed_out() {
    evolve(BRIEF, "1 / delivered").run().has_status(0).says(&["divide by 0"]);
}

#[test]
fn trials_take_a_library_and_settings() {
    let own = super::one_state("", &[(1.0, "type='action' macro='dash'")]);
    let jazzyk = evolve(BRIEF, "time").args("--from Own.xml --library moves.jz --set arena.tick=3");
    let jazzyk =
        jazzyk.file("Own.xml", own).file("moves.jz", "define(`dash', `steer arena [{ $1, forward }]')");
    jazzyk.run().has_status(0).says(&["best 3.000,"]);
}
