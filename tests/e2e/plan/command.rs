//! `jazzyk plan`.

use jazzyk_tests::{Jazzyk, Outcome};

use super::{HOUSE, OBEY, ROOMS, SWITCHES, agent, all_on};
use crate::public_sets::data;

const FETCH: &str = "(go hall den)\n(go den back-room)\n(pick-up brass back-room)\n";

fn plan(domain: impl AsRef<[u8]>, problem: impl AsRef<[u8]>, flags: &str) -> Outcome {
    Jazzyk::default()
        .file("d.pddl", domain)
        .file("p.pddl", problem)
        .args("plan d.pddl p.pddl")
        .args(flags)
        .run()
}

#[test]
fn it_prints_the_competitions_format_from_files_as_people_save_them() {
    plan(ROOMS, HOUSE, "").has_status(0).prints(FETCH);
    plan(ROOMS, HOUSE, "--search greedy --statistics").prints(FETCH).says(&["steps: 3, cost: 3"]);
    let wide: Vec<_> =
        "\u{feff}".encode_utf16().chain(HOUSE.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let shouted = format!("\u{feff}; é\r{}", ROOMS.to_uppercase().replace('\n', "\r\n").replace("  ", "\t"));
    plan(shouted, wide, "").has_status(0).prints(FETCH);
    plan(ROOMS, HOUSE.replace("(has brass)", "(at hall)"), "").has_status(0).prints("");
}

#[test]
fn it_reads_the_older_syntax() {
    let domain = include_str!("../../../agents/avatar/situated.pddl");
    let problem = "(define (problem p) (:domain situated)
      (:objects (PL a b))
      (:init (file f) (next-to a) (street a b) (closed b) (located f b))
      (:goal (:and (own f) (:or (next-to a) (next-to b)))))";
    plan(domain, problem, "")
        .prints("(move a b)\n(open-door b)\n(go-inside b)\n(take-file f b)\n(go-outside b)\n");
}

#[test]
fn the_older_syntax_takes_its_types_in_any_form() {
    let bare = "(define (domain m) (:operator go :parameters ((PL ?a) (PL ?b))
      :precondition (:and (at ?a) (PL ?b)) :effect (:and (at ?b) (:not (at ?a)))))";
    let declared = bare.replace("(:operator", "(:predicates (at ?x) (pl ?x)) (:operator");
    let problem = |sections: &str| format!("(define (problem p) {sections})");
    for sections in [
        "(:objects a b) (:init (PL a) (PL b) (at a)) (:goal (at b))",
        "(:objects a b - PL) (:init (at a)) (:goal (at b))",
        "(:objects ((PL a) (PL b))) (:init (at a)) (:goal (at b))",
        ":domain 'm :inits ((PL a) (PL b) (at a)) :goal (at b)",
    ] {
        for domain in [bare, declared.as_str()] {
            plan(domain, problem(sections), "").has_status(0).prints("(go a b)\n");
        }
    }
    let typed = |facts: &str| problem(&format!("(:objects a b - PL) (:init {facts}) (:goal (at b))"));
    plan(bare, typed("(at a) (sunny a)"), "").has_status(0).prints("(go a b)\n");
    plan(bare, typed("(att a)"), "").has_status(2).says(&["did you mean `at`?"]);
    plan(bare, typed("(at c)"), "").has_status(2).says(&["no object `c`"]);
    let untyped = problem("(:objects a b) (:init (at a)) (:goal (at b))");
    plan(bare, &untyped, "").has_status(2).says(&["p.pddl:1:9", "no object has a type", "(pl OBJECT)"]);
    agent(bare, &untyped, "", OBEY).run().prints("impossible\n").says(&["a has no type", "pl(OBJECT)"]);
}

#[test]
fn it_prefers_the_cheaper_plan() {
    let domain = "(define (domain roads) (:predicates (at ?x)) (:functions (toll ?a ?b) (total-cost))
      (:action drive :parameters (?a ?b) :precondition (at ?a)
        :effect (and (at ?b) (not (at ?a)) (increase (total-cost) (toll ?a ?b)))))";
    let problem = "(define (problem p) (:domain roads) (:objects a b c)
      (:init (at a) (= (toll a c) 10) (= (toll a b) 2) (= (toll b c) 2.5))
      (:goal (at c)) (:metric minimize (total-cost)))";
    plan(domain, problem, "--statistics").prints("(drive a b)\n(drive b c)\n").says(&["cost: 4.5"]);
}

#[test]
fn no_plan_and_giving_up_are_different_answers() {
    plan(ROOMS, HOUSE.replace("(has brass)", "(lit den)"), "")
        .has_status(1)
        .prints("")
        .says(&["no plan exists"]);
    plan(SWITCHES, all_on(8, "odd"), "").has_status(1).prints("");
    plan(SWITCHES, all_on(40, "odd"), "--max-time 0.02")
        .has_status(3)
        .prints("")
        .says(&["gave up", "--max-time"]);
    plan(SWITCHES, all_on(40, "odd"), "--max-memory 1")
        .has_status(3)
        .prints("")
        .says(&["1 MiB", "--max-memory"]);
}

#[test]
fn a_goal_that_contradicts_itself_needs_no_search_of_all_states() {
    let domain = SWITCHES.replace("(even) (odd))\n", "(even) (odd) (at ?s))\n").replace(
        "(:action flip",
        "(:action walk :parameters (?a ?b) :precondition (at ?a) :effect (and (at ?b) (not (at ?a)))) (:action flip",
    );
    let problem =
        all_on(40, "even").replace("(:init", "(:init (at s0)").replace("(and", "(and (at s1) (at s2)");
    plan(domain, problem, "--max-memory 20").has_status(1);
}

#[test]
fn a_grounding_that_cannot_fit_is_refused_before_it_is_made() {
    let objects = String::from_iter((0..200).map(|number| format!(" o{number}")));
    let facts = String::from_iter((0..200).map(|number| format!(" (thing o{number})")));
    let problem =
        format!("(define (problem p) (:domain huge) (:objects{objects}) (:init{facts}) (:goal (done)))");
    for precondition in ["()", "(and (thing ?a) (thing ?b) (thing ?c) (thing ?d) (thing ?e) (not (= ?a ?e)))"]
    {
        let domain = format!(
            "(define (domain huge) (:predicates (thing ?x) (done))
(:action choose :parameters (?a ?b ?c ?d ?e) :precondition {precondition} :effect (done)))"
        );
        let refusal = ["d.pddl:2:10", "instances of `choose`", "2048 MiB", "ground actions: 0,"];
        plan(domain, &problem, "--statistics").has_status(3).says(&refusal);
    }
}

#[test]
fn a_slip_gets_a_located_error() {
    let in_the_domain = [
        ("(at ?a) (door", "(at ?a (door", "d.pddl:6:24", "`(at` is not closed"),
        ("(door ?a ?b))\n", "(door ?a ?b)))\n", "d.pddl:6:45", "a `)` too many"),
        ("(?a ?b - room)", "(?a ?b - rooom)", "d.pddl:5:26", "did you mean `room`?"),
        ("(at ?r) (lies ?k ?r)", "(at ?k) (lies ?k ?r)", "d.pddl:10:28", "`?k` has the type `key`"),
        ("(and (at ?b)", "(and (at ?b ?a)", "d.pddl:7:18", "takes 1 argument, not 2"),
        ("(and (has ?k)", "(and (hass ?k)", "d.pddl:11:19", "did you mean `has`?"),
        ("(and (at ?b)", "(and (at ?c)", "d.pddl:7:22", "no variable `?c`"),
    ];
    for (right, wrong, place, message) in in_the_domain {
        plan(ROOMS.replace(right, wrong), HOUSE, "").has_status(2).prints("").says(&[place, message]);
    }
    let in_the_problem = [
        ("(at hall)", "(at halls)", "p.pddl:3:14", "did you mean `hall`?"),
        ("(has brass)", "(has den)", "p.pddl:4:15", "`den` has the type `room`"),
        ("(at hall)", "(room halls)", "p.pddl:3:16", "did you mean `hall`?"),
        ("(at hall)", "(key hall)", "p.pddl:3:15", "`hall` has the type `room`, not `key`"),
        ("(at hall)", "(not (at hall)) (at hall)", "p.pddl:3:10", "given as true too"),
        (" - room", " – room", "p.pddl:2:32", "write a plain `-`"),
        ("(:domain rooms)", "(:domain roads)", "p.pddl:1:34", "the domain `roads`"),
    ];
    for (right, wrong, place, message) in in_the_problem {
        plan(ROOMS, HOUSE.replace(right, wrong), "").has_status(2).says(&[place, message]);
    }
    plan(HOUSE, ROOMS, "").has_status(2).says(&["the domain comes first"]);
    Jazzyk::default().args("plan d.pddl p.pddl").run().has_status(2).says(&["cannot read `d.pddl`"]);
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    for (right, wrong, name) in [
        ("(:types", "(:requirements :durative-actions) (:types", "`:durative-actions`"),
        ("(:action go", "(:durative-action go", "`:durative-action`"),
        ("(:action go", "(:derived (lit ?r) (at ?r)) (:action go", "`:derived`"),
        ("(at ?a) (door", "(> (fuel) 1) (door", "`>`"),
        ("(and (at ?b)", "(and (decrease (fuel) 1)", "`decrease`"),
    ] {
        plan(ROOMS.replace(right, wrong), HOUSE, "").has_status(2).says(&["d.pddl:", name, "not supported"]);
    }
}

#[test]
#[ignore = "needs the public test sets: make test-all"]
fn the_competitions_problems_are_solved() {
    let mut solved = 0;
    for folder in data("pddl").read_dir().unwrap().map(|it| it.unwrap().path()).filter(|it| it.is_dir()) {
        let problems = folder.read_dir().unwrap().map(|it| it.unwrap().path());
        for problem in problems.filter(|it| !it.ends_with("domain.pddl")) {
            let outcome = Jazzyk::default().arg("plan").arg(folder.join("domain.pddl")).arg(&problem).run();
            assert!(
                outcome.status == 0 && outcome.stdout.starts_with('('),
                "{}: {outcome:?}",
                problem.display()
            );
            solved += 1;
        }
    }
    assert!(solved >= 80, "only {solved} problems were found");
}
