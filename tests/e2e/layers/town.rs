//! Layers in the arena, through scenarios.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use jazzyk_sdk::Random;
use jazzyk_tests::{Jazzyk, Outcome, Signal, root};

use super::shipped;

type Point = [f64; 2];

const FIELD: &str = "size = [20, 20]";

fn scenario(map: &str, tables: &str) -> Jazzyk {
    Jazzyk::default()
        .file("map.toml", map)
        .file("it.scenario", format!("version = 1\nmap = \"map.toml\"\n{tables}"))
}

fn place(name: &str, at: Point) -> String {
    format!("[[place]]\nname = \"{name}\"\nat = {at:?}\n")
}

/// Its behaviour is in a file of its name.
fn role(name: &str, start: &str) -> String {
    format!("[[role]]\nname = \"{name}\"\nbehaviour = \"{name}.layers\"\nstart = \"{start}\"\n")
}

fn play(jazzyk: Jazzyk, steps: usize) -> Outcome {
    let outcome =
        jazzyk.args(&format!("it.scenario --seed 1 --steps {steps} --set body.tracks=tracks.csv")).run();
    assert_eq!(outcome.stderr, "");
    outcome.has_status(0)
}

/// Where each agent was at each tick.
fn tracks(outcome: &Outcome) -> BTreeMap<String, Vec<Point>> {
    let mut tracks = BTreeMap::<_, Vec<_>>::new();
    for row in fs::read_to_string(outcome.folder().join("tracks.csv")).unwrap().lines().skip(1) {
        let cells: Vec<_> = row.split(',').collect();
        tracks.entry(cells[1].to_owned()).or_default().push([3, 4].map(|at| cells[at].parse().unwrap()));
    }
    tracks
}

fn distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

fn measure(summary: &str, name: &str) -> f64 {
    summary.lines().find_map(|row| row.strip_prefix(name)?.strip_prefix(',')).unwrap().parse().unwrap()
}

#[test]
fn the_organism_flees_before_it_eats_and_eats_before_it_explores() {
    let (start, food, predator) = ([10.0, 10.0], [12.0, 10.0], [13.0, 10.0]);
    for (sees_food, sees_predator) in [(false, false), (true, false), (false, true), (true, true)] {
        let thing = |kind, at: Point, is_there| {
            format!("[[thing]]\nkind = \"{kind}\"\nat = {at:?}\nstock = 1\ncount = {}\n", u8::from(is_there))
        };
        let things = thing("food", food, sees_food) + &thing("predator", predator, sees_predator);
        let jazzyk = scenario(FIELD, &(things + &place("nest", start) + &role("organism", "nest")));
        let outcome = play(
            jazzyk.file("organism.layers", shipped("organism/organism.layers")).args("--set body.summary=-"),
            27,
        );
        let end = *tracks(&outcome)["organism"].last().unwrap();
        let (meals, travelled) =
            (measure(&outcome.stdout, "organism,taken"), measure(&outcome.stdout, "organism,travelled"));
        match (sees_predator, sees_food) {
            (true, _) => assert!(meals == 0.0 && distance(end, predator) > 9.0, "{end:?}"),
            (_, true) => assert!(meals == 1.0 && distance(end, food) < 1.0, "{meals} {end:?}"),
            _ => assert!(meals == 0.0 && (3.0..4.0).contains(&travelled), "{travelled}"),
        }
    }
}

#[test]
fn an_interrupted_patrol_goes_on_from_where_it_was() {
    let stops =
        [("a", [2.0, 2.0]), ("b", [12.0, 2.0]), ("c", [12.0, 12.0]), ("d", [2.0, 12.0]), ("hut", [5.0, 5.0])];
    let places: String = stops.iter().map(|(name, at)| place(&format!("post {name}"), *at)).collect();
    let visits = |first: &str| {
        let layers = format!("{first}\nOtherwise patrol post b, post c, post d and post a.");
        let jazzyk =
            scenario(FIELD, &(places.clone() + &role("guard", "post a"))).file("guard.layers", layers);
        let track = tracks(&play(jazzyk, 400)).remove("guard").unwrap();
        let near = |at| stops.iter().find(|(_, stop)| distance(at, *stop) < 0.01).map(|(name, _)| *name);
        let mut visits: Vec<_> = track.into_iter().filter_map(near).collect();
        visits.dedup();
        visits[..6].join(" ")
    };
    assert_eq!(visits(""), "a b c d a b");
    // By then it is between b and c.
    assert_eq!(visits("Once 10 seconds have passed, run to post hut."), "a b hut c d a");
}

#[test]
fn a_walker_speaks_as_it_goes_where_the_override_is_off() {
    let jazzyk = scenario(FIELD, &(place("home", [1.0, 1.0]) + &role("crier", "home")));
    let outcome =
        play(jazzyk.file("crier.layers", "Say \"Hear ye!\", without overriding.\nGo to (15, 1)."), 20);
    assert!(distance(*tracks(&outcome)["crier"].last().unwrap(), [3.8, 1.0]) < 1e-3);
    outcome.prints("0.0 s, crier: Hear ye!\n1.0 s, crier: Hear ye!\n");
}

#[test]
fn the_hurt_run_and_call_and_helpers_hear_them() {
    let places = place("field", [10.0, 10.0]) + &place("nest", [2.0, 2.0]) + &place("den", [14.0, 10.0]);
    let roles = role("lamb", "field") + "sight = 0\n" + &role("predator", "den") + &role("dog", "den");
    let jazzyk = scenario(FIELD, &(places + &roles))
        .file("lamb.layers", "If I see a predator or I am hurt, then run to the nest and call for help")
        .file("predator.layers", "At the start, attack the lamb for 4 seconds.")
        .file("dog.layers", "As soon as I hear a call for help, say \"Woof\", then follow the lamb.");
    let outcome = play(jazzyk, 250);
    let (tracks, said) = (tracks(&outcome), outcome.stdout.lines().take(2).collect::<Vec<_>>());
    assert_eq!(said, ["2.6 s, lamb: Help!", "2.7 s, dog: Woof"]);
    assert!(
        distance(tracks["lamb"][250], [2.0, 2.0]) < 0.01 && distance(tracks["dog"][250], [2.0, 2.0]) < 1.3
    );
}

#[test]
fn a_porter_fetches_hands_over_and_then_stands_guard() {
    let places = place("depot", [2.0, 2.0])
        + &place("shop", [10.0, 2.0])
        + &place("yard", [5.0, 9.0])
        + "radius = 2\n";
    let tables = places + "[[thing]]\nkind = \"crate\"\nat = [2, 6]\nstock = 3\n" + &role("porter", "depot");
    let jazzyk = scenario(FIELD, &(tables + &role("grocer", "shop") + &role("cat", "yard")))
        .file(
            "porter.layers",
            "If I am carrying a crate, give it to the grocer.\nIf I see a crate, fetch it.\nGuard the depot.",
        )
        .file("grocer.layers", "")
        .file("cat.layers", "Wander in the yard.");
    let outcome = jazzyk
        .args("it.scenario --seed 1 --steps 500 --set body.tracks=tracks.csv --set body.summary=-")
        .run();
    let (tracks, summary) = (tracks(&outcome), &outcome.stdout);
    assert_eq!(["porter,taken", "porter,delivered"].map(|name| measure(summary, name)), [3.0, 3.0]);
    assert!(distance(tracks["porter"][500], [2.0, 2.0]) < 0.01);
    assert!(
        tracks["cat"].iter().all(|&at| distance(at, [5.0, 9.0]) < 2.001)
            && measure(summary, "cat,travelled") > 60.0
    );
    outcome.has_status(0).says(&["this file has no layers"]);
}

#[test]
fn an_edit_in_a_scenario_ends_a_walk_and_can_ask_of_new_things() {
    let tables = place("home", [1.0, 1.0]) + "[[thing]]\nkind = \"bell\"\n" + &role("crier", "home");
    let jazzyk = scenario(FIELD, &tables).file("crier.layers", "Wander and say \"old\".");
    let mut running = jazzyk.args("it.scenario --watch --rate 200 --set body.tracks=tracks.csv").spawn();
    running.next_line();
    super::save(&running, "crier.layers", "If I see a bell, say \"new\".");
    let first = std::iter::repeat_with(|| running.next_line()).find(|line| line.ends_with("new")).unwrap();
    assert!(running.next_line().ends_with("crier: new"));
    running.signal(Signal::INT);
    let track = tracks(&running.wait().has_status(130)).remove("crier").unwrap();
    let tick = (first.split(' ').next().unwrap().parse::<f64>().unwrap() * 10.0).round() as usize;
    assert!(
        track[tick - 1] != track[tick] && track[tick..].iter().all(|at| *at == track[tick]),
        "{tick} {track:?}"
    );
}

#[test]
fn a_wait_at_a_place_counts_from_the_arrival() {
    let tables = place("home", [1.0, 1.0]) + &place("well", [15.0, 1.0]) + &role("maid", "the home");
    let layers = "At the start, wait at the well for 2 seconds, then say \"full\".";
    let said = play(scenario(FIELD, &tables).file("maid.layers", layers), 125).stdout;
    let seconds: f64 = said.split(' ').next().unwrap().parse().unwrap();
    assert!((12.0..12.4).contains(&seconds), "{said}");
}

#[test]
fn a_walker_that_starts_at_a_point_knows_when_it_nears_a_place() {
    let tables = place("well", [15.0, 1.0])
        + "radius = 1\n[[role]]\nname = \"maid\"\nbehaviour = \"maid.layers\"\nstart = [1, 1]\nspeed = 3";
    let layers = "If I am near the well, wait.
Once I am within 7.1 metres of the well and I see nobody, say \"soon\", without overriding.
Go to (19, 1).";
    let outcome = play(scenario(FIELD, &tables).file("maid.layers", layers), 60);
    assert!(distance(*tracks(&outcome)["maid"].last().unwrap(), [11.2, 1.0]) < 1e-3);
    outcome.prints("2.0 s, maid: soon\n");
}

#[test]
fn only_the_thing_that_is_named_is_given_and_an_empty_one_gets_a_warning() {
    let things =
        "[[thing]]\nkind = \"crate\"\nat = [2, 3]\nstock = 1\n[[thing]]\nkind = \"apple\"\nat = [2, 4]\n";
    let tables = place("shop", [2.0, 2.0]) + things + &role("porter", "shop") + &role("grocer", "shop");
    let run = |layers: &str| {
        let jazzyk = scenario(FIELD, &tables).file("porter.layers", layers).file("grocer.layers", "Wait.");
        jazzyk.args("it.scenario --steps 50 --set body.summary=-").run().has_status(0)
    };
    for (thing, delivered) in [("crate", 1.0), ("apple", 0.0)] {
        let outcome = run(&format!("Pick up the nearest crate, then give the {thing} to the grocer."));
        assert_eq!((measure(&outcome.stdout, "porter,delivered"), &*outcome.stderr), (delivered, ""));
    }
    run("Eat the apple.").says(&["no `apple` has anything to take", "porter.layers:1:1", "stock = 1"]);
}

#[test]
fn wanderers_do_not_cling_to_the_edges() {
    let role = "[[role]]\nname = \"sheep\"\ncount = 10\nbehaviour = \"sheep.layers\"\nspeed = 5";
    let spots =
        tracks(&play(scenario(FIELD, role).file("sheep.layers", "Wander."), 400)).into_values().flatten();
    let at_an_edge = spots.filter(|at| at.iter().any(|it| (it - 10.0).abs() > 9.5)).count();
    // That rim is 4% of the ground.
    assert!(at_an_edge < 160, "{at_an_edge} of 4,010");
}

/// A perfect maze of cells two wide, so that each has exactly one way to each other.
fn maze(side: usize, random: &mut Random) -> Vec<[Point; 2]> {
    let mut doors: Vec<_> =
        (0..side * side).flat_map(|cell| [(cell, cell + 1), (cell, cell + side)]).collect();
    doors.retain(|&(cell, next)| next < side * side && (next == cell + side || next % side > 0));
    let (mut rooms, mut walls) = ((0..side * side).collect::<Vec<_>>(), Vec::new());
    while !doors.is_empty() {
        let (cell, next) = doors.swap_remove(random.below(doors.len() as u64) as usize);
        let (kept, merged) = (rooms[cell], rooms[next]);
        if kept == merged {
            let corner = |x: usize, y: usize| [2.0 * x as f64, 2.0 * y as f64];
            walls.push([corner(next % side, next / side), corner(cell % side + 1, cell / side + 1)]);
        }
        rooms.iter_mut().filter(|room| **room == merged).for_each(|room| *room = kept);
    }
    walls
}

fn cross([a, b]: [Point; 2], [c, d]: [Point; 2]) -> bool {
    let side = |p: Point, q: Point, r: Point| (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0]);
    side(a, b, c) * side(a, b, d) < 0.0 && side(c, d, a) * side(c, d, b) <= 0.0
}

#[test]
fn walkers_reach_their_place_through_seeded_mazes_and_cross_no_wall() {
    let mut detours = 0;
    for seed in 0..8 {
        let (walls, goal) = (maze(6, &mut Random::new(seed)), [11.0, 11.0]);
        let map = walls.iter().fold("size = [12, 12]\n".to_owned(), |mut map, wall| {
            writeln!(map, "[[wall]]\nline = {wall:?}\nthickness = 0.1").unwrap();
            map
        });
        let roles = "[[role]]\nname = \"walker\"\ncount = 10\nbehaviour = \"walker.layers\"\nspeed = 3";
        let jazzyk = scenario(&map, &(place("goal", goal) + roles)).file("walker.layers", "Go to the goal.");
        for (name, track) in tracks(&play(jazzyk, 240)) {
            let is_walled = |a: Point, b: Point| walls.iter().any(|wall| cross(*wall, [a, b]));
            assert!(
                track.windows(2).all(|it| !is_walled(it[0], it[1])),
                "seed {seed}: {name} crosses a wall"
            );
            assert!(distance(track[240], goal) < 0.01, "seed {seed}: {name} ends at {:?}", track[240]);
            detours += usize::from(is_walled(track[0], goal));
        }
    }
    assert!(detours > 60, "{detours}");
}

#[test]
fn a_place_that_is_walled_off_gets_a_warning_at_its_sentence() {
    let map = format!("{FIELD}\n[[wall]]\nline = [[5, 0], [5, 20]]");
    let jazzyk = scenario(&map, &(place("home", [1.0, 1.0]) + &role("walker", "home")));
    let outcome = jazzyk.file("walker.layers", "\nGo to (9, 9).").args("it.scenario --steps 100").run();
    outcome.has_status(0).says(&["can get no nearer", "walker.layers:2:1"]);
}

#[test]
fn behaviours_are_dealt_by_their_shares_and_the_seed() {
    let dealt = |seed| {
        let role =
            "[[role]]\nname = \"n\"\ncount = 12\nbehaviour = { \"yes.layers\" = 3, \"no.layers\" = 1 }";
        let jazzyk = scenario(FIELD, role).file("yes.layers", "Say yes.").file("no.layers", "Say no.");
        jazzyk.args(&format!("it.scenario --steps 1 --seed {seed}")).run().has_status(0).stdout
    };
    let hands = [1, 1, 2].map(dealt);
    assert!(
        hands.iter().all(|hand| (hand.matches(": yes").count(), hand.matches(": no").count()) == (9, 3)),
        "{hands:?}"
    );
    assert!(hands[0] == hands[1] && hands[0] != hands[2], "{hands:?}");
}

#[test]
fn mistakes_in_a_scenario_are_shown_where_they_are() {
    let good = place("well", [1.0, 1.0]) + &role("guard", "well");
    let map = format!("{FIELD}\n{}", place("Town Hall", [5.0, 5.0]));
    let check = |tables: &str, layers: &str| {
        scenario(&map, tables).file("guard.layers", layers).args("check it.scenario").run()
    };
    check(&good, "Patrol the well and the town hall.").has_status(0);
    check(&good, "Guard the wel.").has_status(2).says(&["guard.layers:1:7", "did you mean `well`?"]);
    check(&good, "Follow the gaurd.").has_status(2).says(&["guard.layers:1:8", "did you mean `guard`?"]);
    check(&good, "Guard (30, 1).").has_status(2).says(&["guard.layers:1:1"]);
    for (from, to, parts) in [
        ("start = \"well\"", "start = \"wel\"", ["it.scenario:9:9", "did you mean `well`?"]),
        ("start", "strat", ["it.scenario:9:1", "did you mean `start`?"]),
        ("start = \"well\"", "speed = -1", ["it.scenario:9:9", "`speed` must be"]),
        ("name = \"well\"", "nmae = \"well\"", ["it.scenario:4:1", "did you mean `name`?"]),
        ("[1.0, 1.0]", "[100, 1]", ["it.scenario:5:6", "outside"]),
        ("guard.layers", "none.layers", ["it.scenario:8:13", "cannot read `none.layers`"]),
        ("\"guard.layers\"", "{ guard.layers = 1 }", ["it.scenario:8:", "in quotes"]),
    ] {
        check(&good.replace(from, to), "Guard the well.").has_status(2).says(&parts);
    }
    let lone = |text: String| {
        Jazzyk::default().file("it.scenario", text).args("check it.scenario").run().has_status(2)
    };
    lone(format!("version = 2\n{good}")).says(&["of format 2"]);
    lone(format!("map = \"gone.toml\"\n{good}")).says(&["it.scenario:1:7", "gone.toml"]);
}

fn market() -> Jazzyk {
    Jazzyk::default().arg(root().join("agents/market/market.scenario"))
}

#[test]
fn in_the_market_shoppers_buy_the_thief_steals_and_the_guard_gives_chase() {
    let outcome =
        market().args("--seed 1 --set body.summary=- --set body.picture=market.svg").run().has_status(0);
    assert_eq!(outcome.stderr, "");
    let (said, picture) = (&outcome.stdout, fs::read_to_string(outcome.folder().join("market.svg")).unwrap());
    assert!(said.contains("guard: Stop, thief!") && said.contains("): Help!"), "{said}");
    assert!(measure(said, "shopper,taken") >= 90.0 && measure(said, "thief,taken") >= 1.0, "{said}");
    assert!(picture.contains(">fish stall<"));
}

#[test]
fn the_shipped_organism_eats() {
    let jazzyk = Jazzyk::default().arg(root().join("agents/organism/organism.scenario"));
    let outcome = jazzyk.args("--seed 1 --set body.summary=-").run().has_status(0);
    assert!(measure(&outcome.stdout, "organism,taken") >= 5.0 && outcome.stderr.is_empty(), "{outcome:?}");
}

#[test]
fn a_market_runs_the_same_on_any_threads_after_a_checkpoint_and_in_a_replay() {
    let read = |outcome: &Outcome| fs::read_to_string(outcome.folder().join("tracks.csv")).unwrap();
    let tracked = "--set body.tracks=tracks.csv --set body.tracks_every=50";
    let whole =
        market().args(tracked).args("--seed 3 --steps 300 --threads 1 --record run.jzr").run().has_status(0);
    let half =
        market().args(tracked).args("--seed 3 --steps 170 --threads 2 --checkpoint mind").run().has_status(0);
    let rest = half.then().arg(root().join("agents/market/market.scenario")).args(tracked);
    assert_eq!(read(&rest.args("--resume mind --steps 300").run().has_status(0)), read(&whole));
    let said = whole.stdout.clone();
    assert!(!said.is_empty());
    whole.then().args("replay run.jzr").run().has_status(0).prints(&said);
}
