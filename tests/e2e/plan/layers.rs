//! Facts, goals, failures and stimuli, on one layer and on several.

use jazzyk_tests::{Jazzyk, Outcome, root};

use super::{HOUSE, OBEY, ROOMS, agent};

const FETCH: &str = "go(hall,den)\ngo(den,back_room)\npick_up(brass,back_room)\nachieved\n";
const ERRANDS: &str = "(define (domain errands)
  (:abstract (found ?k - key) (has ?k))
  (:action fetch :parameters (?k - key) :effect (found ?k))
  (:stimulus bell :parameters (?r - room) :response (goal (at ?r)))
  (:stimulus recall :parameters (?r - room) :response (instead (at ?r)))
  (:stimulus stop :response abort))";
const TELL: &str = "when each event plan [{ E }] then print io [{ $E }]";

fn avatar(flags: &str) -> Outcome {
    Jazzyk::default().arg(root().join("agents/avatar/avatar.jz")).args(flags).run()
}

/// What an agent on two layers does, where `news` runs once, after the first action.
fn interrupted(news: &str) -> String {
    let program = format!(
        "notify plan on initialize [{{ door(back_room, den), door(den, hall) }}]
         when each event plan [{{ E }}] and not query rhai [{{ E.name.ends_with(\"planned\") }}] then print io [{{ $E }}],
         ATTEMPT(A, print io [{{ $A }}], true),
         when holds plan [{{ at(den) }}] and not holds plan [{{ lit(den) }}] then {{ add plan [{{ lit(den) }}], {news} }}"
    );
    let problem = HOUSE.replace("(has brass)", "(found brass)");
    agent(&format!("{ROOMS}{ERRANDS}"), &problem, "", &program).run().has_status(0).stdout.replace('\n', " ")
}

#[test]
fn an_agent_follows_its_plan_from_the_library_too() {
    agent(ROOMS, HOUSE, "", OBEY).run().has_status(0).prints(FETCH);
    let kit = Jazzyk::default().args("modules --test plan").run().has_status(0);
    assert!(kit.stdout.contains("10 passed, 0 failed"), "{}", kit.stdout);
    let samples = [
        "goal [{ at(den) }]",
        "failed [{ go(hall, den) }]",
        "add [{ lit(den) }]",
        "done [{ go(hall, den) }]",
    ];
    let samples = samples.into_iter().chain([
        "next [{ A }]",
        "holds [{ F }]",
        "step [{ L, N, A, S }]",
        "event [{ E }]",
    ]);
    let kit = Jazzyk::default().file("d.pddl", ROOMS).file("p.pddl", HOUSE);
    let kit =
        kit.args("modules --test libjzplan.so --set domain=d.pddl --set problem=p.pddl --set slice=300");
    let kit = samples.fold(kit, |kit, sample| kit.arg("--sample").arg(sample)).run().has_status(0);
    assert!(kit.stdout.contains("10 passed, 0 failed"), "{}", kit.stdout);
}

#[test]
fn a_stimulus_sets_a_detour_or_a_new_goal_or_aborts() {
    assert_eq!(
        interrupted("stimulus plan [{ bell(hall), bell(hall) }]"),
        "go(hall,den) handled(2,bell(hall)) handled(2,bell(hall)) go(den,hall) ended(detour,achieved) \
         go(hall,den) go(den,back_room) pick_up(brass,back_room) ended(goal,achieved) "
    );
    assert_eq!(
        interrupted("stimulus plan [{ recall(hall) }]"),
        "go(hall,den) handled(2,recall(hall)) go(den,hall) ended(goal,achieved) "
    );
    assert_eq!(interrupted("stimulus plan [{ stop }]"), "go(hall,den) handled(2,stop) ended(goal,aborted) ");
    assert!(
        interrupted("stimulus plan [{ bell(brass) }]").contains(" ignored(bell(brass)) go(den,back_room) ")
    );
}

#[test]
fn objects_and_facts_learnt_in_the_run_count() {
    assert_eq!(
        interrupted(
            "del plan [{ door(den, _) }], add plan [{ door(den, cell(1, \"A\")), door(cell(1, \"A\"), back_room) }]"
        ),
        "go(hall,den) go(den,cell(1,\"A\")) go(cell(1,\"A\"),back_room) pick_up(brass,back_room) ended(goal,achieved) "
    );
    assert_eq!(interrupted("add plan [{ has(brass) }]"), "go(hall,den) ended(goal,achieved) ");
    assert_eq!(
        interrupted("del plan [{ room(back_room) }]"),
        "go(hall,den) passed_up(1) ended(goal,impossible) "
    );
}

#[test]
fn an_action_that_keeps_failing_is_avoided() {
    let program = "ATTEMPT(A, print io [{ $A }], query rhai [{ A != \"go(hall,den)\" }]),
        when event plan [{ ended(goal, How) }] then print io [{ $How }]";
    agent(ROOMS, HOUSE, "", program).run().prints("go(hall,den)\ngo(hall,den)\ngo(hall,den)\nimpossible\n");
    let roundabout = HOUSE
        .replace("hall den back", "hall den yard back")
        .replace("(at hall)", "(at hall) (door hall yard) (door yard den)");
    let way =
        "go(hall,den)\ngo(hall,yard)\ngo(yard,den)\ngo(den,back_room)\npick_up(brass,back_room)\nachieved\n";
    agent(ROOMS, &roundabout, ", retries = 0", program).run().prints(way);
    agent(ROOMS, HOUSE, ", retries = 9, max_replans = 1", program)
        .run()
        .prints("go(hall,den)\ngo(hall,den)\ngave_up(replans)\n");
}

#[test]
fn an_effect_that_is_out_of_reach_is_not_tried_by_other_ways() {
    let journeys = "(define (domain journeys) (:abstract (in ?r - room) (at ?r))
      (:action travel :parameters (?a ?b - room) :precondition (in ?a) :effect (and (in ?b) (not (in ?a)))))";
    let problem = HOUSE.replace("hall den back", "attic hall den back").replace("(has brass)", "(in attic)");
    let program = format!("{TELL}, ATTEMPT(A, print io [{{ $A }}], true)");
    let story = "planned(2)\npassed_up(1)\nended(goal,impossible)\n";
    agent(&format!("{ROOMS}{journeys}"), &problem, "", &program).run().has_status(0).prints(story);
}

#[test]
fn formulas_are_checked_against_the_domains() {
    let domains = format!("{ROOMS}{ERRANDS}");
    for (call, place, message) in [
        ("add plan [{ dor(hall, den) }]", ":3:13", "did you mean `door`?"),
        ("add plan [{ at(hall, den) }]", ":3:13", "`at` takes 1 argument, not 2"),
        ("add plan [{ at(brass) }]", ":3:16", "brass has the type `key`, but `room` is needed"),
        ("add plan [{ found(brass) }]", ":3:13", "`found` is abstract"),
        ("add plan [{ (at hall) }]", ":3:", "write at(robot, hall)"),
        ("goal plan [{ or(at(den), hass(brass)) }]", ":3:26", "did you mean `has`?"),
        ("done plan [{ fetch(brass) }]", ":3:14", "`fetch` is an abstract action"),
        ("stimulus plan [{ bel(den) }]", ":3:18", "did you mean `bell`?"),
        ("when status plan [{ acheived }] then exit", ":3:21", "did you mean `achieved`?"),
        ("when step plan [{ A }] then exit", ":3:", "Layer, N, Action, State"),
    ] {
        agent(&domains, HOUSE, "", call).run().has_status(2).says(&[&format!("agent.jz{place}"), message]);
    }
    let unfounded = domains.replace(":effect (found ?k)", ":effect (fond ?k)");
    agent(&unfounded, HOUSE, "", "exit").run().has_status(2).says(&["d.pddl:14:50", "did you mean `found`?"]);
    agent(ROOMS, HOUSE, ", slice = 0", "exit").run().has_status(2).says(&["`slice` must be from 1"]);
    let late = "when query rhai [{ K = term(\"brass\") }] then add plan [{ at(K) }]";
    agent(ROOMS, HOUSE, "", late).run().has_status(1).says(&["agent.jz:3:58", "has the type `key`"]);
}

#[test]
fn the_avatars_pass_their_tests() {
    let outcome = Jazzyk::default().arg("test").arg(root().join("agents/avatar")).run().has_status(0);
    assert!(outcome.stdout.contains("7 passed"), "{}", outcome.stdout);
    let locked = avatar("-D LOCKED").has_status(1);
    assert!(
        locked.stdout.contains("person: passed_up(2)\nperson: ended(goal,impossible)\n"),
        "{}",
        locked.stdout
    );
    assert_eq!(locked.stderr, "");
}

#[test]
#[ignore = "takes a while: make test-all"]
fn in_a_town_of_200_buildings_layers_need_less_search_before_the_first_action() {
    let states = |flags: &str| {
        let flags = format!("-D BUILDINGS=200 -D FILES=10 -D CALM {flags}");
        avatar(&flags).has_status(0);
        let output = avatar(&format!("{flags} -D ONE_ACTION")).stdout;
        let lines = output.lines().filter_map(|line| line.strip_suffix(" states")?.rsplit(' ').next());
        lines.map(|states| states.parse::<u64>().unwrap()).sum::<u64>()
    };
    let (layered, flat) = (states(""), states("-D FLAT"));
    assert!(0 < layered && 2 * layered < flat, "{layered} states in layers, {flat} flat");
}
