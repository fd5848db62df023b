//! Holds the planner against an exhaustive search of the facts as they are, on seeded random problems.

use std::collections::BTreeMap;
use std::sync::Arc;

use jazzyk_sdk::Random;

use crate::model::{Atom, Formula, Term};
use crate::{
    Ban, Change, Files, Job, Options, Outcome, Reader, Request, Search, Step, View, World, read_plan,
};

const OBJECTS: [&str; 3] = ["a", "b", "c"];
/// No action changes the last.
const PREDICATES: [(&str, usize); 5] = [("p", 0), ("q", 1), ("r", 1), ("s", 0), ("fixed", 2)];

struct Author(Random);

impl Author {
    fn below(&mut self, end: usize) -> usize {
        self.0.below(end as u64) as usize
    }

    fn term(&mut self, variables: usize) -> String {
        match self.below(4 * variables + 1) {
            0 => OBJECTS[self.below(OBJECTS.len())].to_owned(),
            _ => format!("?v{}", self.below(variables)),
        }
    }

    fn literal(&mut self, variables: usize, predicates: usize) -> String {
        let (name, arity) = PREDICATES[self.below(predicates)];
        let atom = format!(
            "({name}{})",
            String::from_iter((0..arity).map(|_| format!(" {}", self.term(variables))))
        );
        if self.below(3) == 0 { format!("(not {atom})") } else { atom }
    }

    fn variable(&mut self, number: usize) -> String {
        format!("?v{number} - {}", ["object", "small", "(either small large)"][self.below(3)])
    }

    fn condition(&mut self, variables: usize, depth: usize) -> String {
        let mut part = |variables| self.condition(variables, depth - 1);
        if depth == 0 {
            return self.literal(variables, PREDICATES.len());
        }
        let (first, second, inner) = (part(variables), part(variables), part(variables + 1));
        match self.below(10) {
            0 => format!("(or {first} {second})"),
            1 => format!("(imply {first} {second})"),
            2 => format!("(forall ({}) {inner})", self.variable(variables)),
            3 => format!("(exists ({}) {inner})", self.variable(variables)),
            4 => format!("(not (= {} {}))", self.term(variables), self.term(variables)),
            5 | 6 => format!("(and {first} {second})"),
            _ => first,
        }
    }

    fn effect(&mut self, variables: usize) -> String {
        match self.below(6) {
            0 => format!("(when {} {})", self.condition(variables, 1), self.effect(variables)),
            1 if variables < 3 => {
                format!("(forall ({}) {})", self.variable(variables), self.effect(variables + 1))
            }
            _ => self.literal(variables, PREDICATES.len() - 1),
        }
    }

    fn texts(&mut self) -> Files {
        let actions = String::from_iter((0..8).map(|number| {
            let count = self.below(3);
            let parameters = Vec::from_iter((0..count).map(|it| self.variable(it))).join(" ");
            let effects = Vec::from_iter((0..=self.below(3)).map(|_| self.effect(count))).join(" ");
            let (precondition, cost) = (self.condition(count, 2), self.below(4));
            format!(
                "(:action act{number} :parameters ({parameters}) :precondition {precondition}
                   :effect (and {effects} (increase (total-cost) {cost})))"
            )
        }));
        let drawn = Vec::from_iter((0..8).map(|_| self.literal(0, PREDICATES.len())));
        // A problem may not deny what it states.
        let is_sound = |fact: &&String| !drawn.iter().any(|other| **fact == format!("(not {other})"));
        let facts = Vec::from_iter(drawn.iter().filter(is_sound).map(String::as_str)).join(" ");
        let goals = [self.condition(0, 1), self.literal(0, 4), self.literal(0, 4)].join(" ");
        Files {
            domain: format!(
                "(define (domain d) (:types small large) (:constants a b - small c - large)
                   (:predicates (p) (q ?x) (r ?x) (s) (fixed ?x ?y)) {actions})"
            ),
            problem: format!("(define (problem p) (:domain d) (:init {facts}) (:goal (and {goals})))"),
        }
    }
}

fn request(files: &Files) -> Request {
    let mut reader = Reader::default();
    reader.domains(&files.domain).unwrap();
    reader.problem(&files.problem).unwrap();
    let (model, world, goal) = reader.finish();
    let goals = goal.unwrap().conjuncts().into_iter().cloned().collect();
    Request { model: Arc::new(model), world: Arc::new(world), layer: 0, goals, bans: Vec::new() }
}

fn solve(request: &Request, search: Search, slice: u64) -> Outcome {
    let mut job = Job::new(request.clone(), Options { search, mebibytes: 100 });
    (1..).find_map(|slices| job.advance_to(slices * slice)).unwrap()
}

/// Every world that can be reached, with the least cost of reaching it.
fn reachable(request: &Request) -> Vec<(World, f64)> {
    let model = &request.model;
    let steps = model.layers[0].actions.iter().flat_map(|(action, it)| {
        let digits = 0..it.parameters.len() as u32;
        (0..3_u32.pow(digits.end)).map(move |number| Step {
            action,
            arguments: digits.clone().map(|at| number / 3_u32.pow(at) % 3).collect(),
        })
    });
    let steps: Vec<_> = steps.filter(|step| !request.bans.contains(&Ban::Step(step.clone()))).collect();
    let (mut found, mut open) =
        (BTreeMap::new(), std::collections::VecDeque::from([((*request.world).clone(), 0.0)]));
    while let Some((world, cost)) = open.pop_front() {
        let facts =
            model.predicates.iter().map(|(it, _)| Vec::from_iter(world.facts(it, &[]).map(<[u32]>::to_vec)));
        let key = Vec::from_iter(facts);
        if found.get(&key).is_some_and(|(_, known)| *known <= cost) {
            continue;
        }
        let view = View::new(model, &world);
        for step in &steps {
            let (action, mut next) = (&model.layers[0].actions[step.action], world.clone());
            if view.allows(action, &step.arguments).unwrap() {
                for Change { truth, predicate, arguments } in view.changes(action, &step.arguments).unwrap() {
                    next.set(predicate, &arguments, truth);
                }
                open.push_back((next, cost + view.cost(0, std::slice::from_ref(step))));
            }
        }
        found.insert(key, (world, cost));
    }
    found.into_values().collect()
}

/// A literal for each atom that actions can change.
fn description(world: &World) -> Vec<Formula> {
    let atoms = (0..4).flat_map(|predicate| match PREDICATES[predicate as usize].1 {
        0 => vec![(predicate, Vec::new())],
        _ => (0..3).map(|object| (predicate, vec![object])).collect(),
    });
    let literal = |(predicate, objects): (u32, Vec<u32>)| {
        let terms = objects.iter().copied().map(Term::Object).collect();
        Formula::Literal(world.holds(predicate, &objects), Atom { predicate, terms })
    };
    atoms.map(literal).collect()
}

#[test]
fn a_plan_is_found_just_where_one_exists_and_in_a_small_task_it_is_the_cheapest() {
    let cases = std::env::var("JAZZYK_CASES").map_or(80, |cases| cases.parse().unwrap());
    let (mut long_plans, mut proofs) = (0, 0);
    for seed in 0..cases {
        let files = Author(Random::new(seed)).texts();
        let (mut request, case) =
            (request(&files), format!("seed {seed}\n{}\n{}", files.domain, files.problem));
        // Random goals are mostly near or impossible, so most cases aim at the dearest world there is.
        if seed % 3 > 0 {
            let (world, _) = reachable(&request).into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
            request.goals = description(&world);
        }
        if seed % 2 == 1
            && let Outcome::Plan(steps) = solve(&request, Search::Greedy, u64::MAX)
        {
            request.bans.extend(steps.last().cloned().map(Ban::Step));
        }
        let (model, goal, worlds) =
            (&request.model, Formula::All(request.goals.clone()), reachable(&request));
        let cheapest = |goal: &Formula| {
            let fitting =
                worlds.iter().filter(|(world, _)| View::new(model, world).holds(goal, &[]).unwrap());
            fitting.map(|(_, cost)| *cost).min_by(f64::total_cmp)
        };
        for search in [Search::Greedy, Search::Alternating] {
            let (outcome, view) = (solve(&request, search, u64::MAX), View::new(model, &request.world));
            assert_eq!(outcome, solve(&request, search, 7), "{case}");
            match outcome {
                Outcome::Plan(steps) => {
                    long_plans += usize::from(steps.len() > 1);
                    let is_cheapest = cheapest(&goal) == Some(view.cost(0, &steps));
                    assert!(is_cheapest || search == Search::Greedy, "{case}");
                    assert!(
                        !steps.iter().any(|step| request.bans.contains(&Ban::Step(step.clone()))),
                        "{case}"
                    );
                    assert!(view.leads_to(0, &steps, &goal).unwrap(), "{case}");
                }
                Outcome::NoPlan { unreachable } => {
                    proofs += 1;
                    assert_eq!(cheapest(&goal), None, "{case}");
                    assert!(unreachable.iter().all(|&it| cheapest(&request.goals[it]).is_none()), "{case}");
                }
                Outcome::GaveUp(excess) => panic!("{excess:?}: {case}"),
            }
        }

        // What an outside planner is given is the same problem.
        let written = self::request(&Files::of(&request).unwrap());
        let Outcome::Plan(steps) = solve(&written, Search::Greedy, u64::MAX) else {
            assert_eq!(cheapest(&goal), None, "{case}");
            continue;
        };
        let lines = steps.iter().map(|step| {
            let arguments = step.arguments.iter().map(|&it| format!(" {}", written.world.objects().name(it)));
            format!(
                "({}{})\n",
                written.model.layers[0].actions.name(step.action),
                String::from_iter(arguments)
            )
        });
        read_plan(&String::from_iter(lines), &request).expect(&case);
    }
    assert!(long_plans > 40 && proofs > 40, "{long_plans} plans of several steps, {proofs} proofs");
}
