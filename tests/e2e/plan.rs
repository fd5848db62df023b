//! `jazzyk plan`, the `plan` module and the avatars.

mod command;
mod layers;
mod searches;

use jazzyk_tests::Jazzyk;

const ROOMS: &str = "(define (domain rooms)
  (:types room key)
  (:predicates (at ?r - room) (door ?a ?b - room) (lit ?r - room) (lies ?k - key ?r - room) (has ?k - key))
  (:action go
    :parameters (?a ?b - room)
    :precondition (and (at ?a) (door ?a ?b))
    :effect (and (at ?b) (not (at ?a))))
  (:action pick-up
    :parameters (?k - key ?r - room)
    :precondition (and (at ?r) (lies ?k ?r))
    :effect (and (has ?k) (not (lies ?k ?r)))))
";
const HOUSE: &str = "(define (problem house) (:domain rooms)
  (:objects hall den back-room - room brass - key)
  (:init (at hall) (door hall den) (door den back-room) (lies brass back-room))
  (:goal (has brass)))
";

const SWITCHES: &str = "(define (domain switches) (:predicates (on ?s) (even) (odd))
  (:action flip :parameters (?s)
    :effect (and (when (on ?s) (not (on ?s))) (when (not (on ?s)) (on ?s))
                 (when (even) (and (odd) (not (even)))) (when (odd) (and (even) (not (odd)))))))";

/// All switches on, after a number of flips that is `even` or `odd`. With the wrong one there is no plan, and
/// only a search of all 2^count states shows that.
fn all_on(count: usize, parity: &str) -> String {
    let objects = String::from_iter((0..count).map(|number| format!(" s{number}")));
    format!(
        "(define (problem all-on) (:domain switches) (:objects{objects}) (:init (even))
           (:goal (and ({parity}) (forall (?s) (on ?s)))))"
    )
}

/// An agent whose module `plan` has these files, and any further `settings`, each after a comma.
fn agent(domain: &str, problem: &str, settings: &str, program: &str) -> Jazzyk {
    let declaration =
        format!("declare module plan as plan (domain = \"d.pddl\", problem = \"p.pddl\"{settings})");
    Jazzyk::agent(format!("include(`plan.m4')\n{declaration}\n{program}"))
        .file("d.pddl", domain)
        .file("p.pddl", problem)
}

/// Takes each action with success, and prints how it all ended.
const OBEY: &str = "ATTEMPT(A, print io [{ $A }], true), when event plan [{ ended(goal, How) }] then { print io [{ $How }], exit }";
