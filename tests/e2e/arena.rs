//! The `arena` module from plain Jazzyk. Its schemas are held against their formulas in `biosim::schemas`.

use std::fs;

use jazzyk_tests::{Jazzyk, Outcome};

/// One row of the tracks.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    pub time: f64,
    pub agent: String,
    pub at: [f64; 2],
    pub heading: f64,
    pub state: String,
    pub carrying: String,
}

pub const TRACKS: &str = "--set arena.tracks=- --rate max";

/// Of a run with [`TRACKS`], in which no name needs quotes.
#[track_caller]
pub fn tracks(outcome: &Outcome) -> Vec<Track> {
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    let mut lines = outcome.stdout.lines();
    assert_eq!(lines.next(), Some("time,agent,kind,x,y,heading,state,carrying"));
    lines.map(track).collect()
}

pub fn track(row: &str) -> Track {
    let [time, agent, _, x, y, heading, state, carrying] = row.split(',').collect::<Vec<_>>()[..] else {
        panic!("{row} is no row of the tracks")
    };
    let [time, x, y, heading] = [time, x, y, heading].map(|number| number.parse().unwrap());
    Track { time, agent: agent.into(), at: [x, y], heading, state: state.into(), carrying: carrying.into() }
}

#[track_caller]
pub fn measure(summary: &str, kind: &str, name: &str) -> f64 {
    let value = summary.lines().find_map(|row| row.strip_prefix(&format!("{kind},{name},")));
    value.unwrap_or_else(|| panic!("no {name} of {kind} in {summary}")).parse().unwrap()
}

pub fn distance(a: [f64; 2], b: [f64; 2]) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

fn thing(kind: &str, [x, y]: [f64; 2], more: &str) -> String {
    format!("[[thing]]\nkind = \"{kind}\"\nat = [{x}, {y}]\n{}\n", more.replace("; ", "\n"))
}

fn alone(map: &str, settings: &str, rules: &str) -> Jazzyk {
    let program = format!("declare module arena as arena(map = \"map.toml\", {settings})\n{rules}");
    Jazzyk::agent(program).file("map.toml", map).args("--seed 1 --rate max")
}

fn team(map: &str, count: usize, rules: &str) -> Jazzyk {
    let roster = format!("[[agent]]\nname = \"ant\"\nprogram = \"ant.jz\"\ncount = {count}\n");
    let program = format!("declare module arena as arena(map = \"map.toml\")\n{rules}");
    Jazzyk::default().file("team.toml", roster).file("ant.jz", program).file("map.toml", map).arg("team.toml")
}

#[test]
fn an_agent_sees_the_nearest_first_as_far_as_its_sight_and_over_joined_edges() {
    let things = [
        thing("food", [1.0, 5.0], ""),
        thing("food", [9.0, 1.0], "name = \"crumb\""),
        thing("obstacle", [4.0, 1.0], "radius = 0.5"),
    ];
    let rules = "when each see arena [{ Kind, Name, D }] then print io [{ $Kind $Name $D }]";
    let seen = |edges: &str, sight: f64| {
        let map = format!("size = [10, 10]\nedges = \"{edges}\"\n{}", things.concat());
        alone(&map, &format!("x = 1, y = 1, sight = {sight}"), rules).args("--steps 1").run()
    };
    seen("solid", 20.0).prints("obstacle obstacle(0) 2.5\nfood food(0) 4.0\nfood crumb 8.0\n");
    seen("solid", 3.0).prints("obstacle obstacle(0) 2.5\n");
    seen("wrap", 3.0).prints("food crumb 2.0\nobstacle obstacle(0) 2.5\n");
}

#[test]
fn inside_the_margin_an_obstacle_outweighs_all_else() {
    let rules =
        "steer arena [{ 1, avoid(obstacle, 2, 2) }], when steering arena [{ X, _ }] then print io [{ $X }]";
    let map = format!("size = [10, 10]\n{}", thing("obstacle", [3.0, 1.0], ""));
    alone(&map, "x = 1.5, y = 1", rules).args("--steps 1").run().prints("-1000000.0\n");
    alone(&map, "x = 0.5, y = 1", rules).args("--steps 1").run().prints("0.0\n");
}

#[test]
fn a_body_keeps_to_its_speed_and_its_turn() {
    let settings = "x = 0.5, y = 0.5, heading = 0, speed = 0.2, turn = 3";
    let outcome =
        alone("", settings, "steer arena [{ 7, vector(0, -1) }]").args(TRACKS).args("--steps 8").run();
    let rows = tracks(&outcome);
    assert_eq!(rows.len(), 9);
    for (tick, pair) in (1..).zip(rows.windows(2)) {
        assert!((distance(pair[0].at, pair[1].at) - 0.02).abs() < 1e-12);
        let expected = (-0.3 * f64::from(tick)).max(-std::f64::consts::FRAC_PI_2);
        assert!((pair[1].heading - expected).abs() < 1e-12, "{pair:?}");
    }
}

#[test]
fn no_body_enters_an_obstacle_or_leaves_the_arena_however_fast_it_is() {
    let discs = [([0.3, 0.3], 0.15), ([0.55, 0.4], 0.15), ([0.9, 0.9], 0.2), ([0.2, 0.8], 0.01)];
    let map = discs.map(|(at, radius)| thing("obstacle", at, &format!("radius = {radius}"))).concat();
    let jazzyk = team(&map, 20, "steer arena [{ 1, noise(0.3) }]").args(TRACKS);
    let outcome = jazzyk.args("--seed 1 --steps 100 --set arena.speed=3 --set arena.summary=-").run();
    for row in tracks(&outcome) {
        assert!(row.at.iter().all(|it| (0.007 - 1e-9..=0.993 + 1e-9).contains(it)), "{row:?}");
        assert!(discs.iter().all(|(at, radius)| distance(*at, row.at) > radius + 0.007 - 1e-9), "{row:?}");
    }
    // With the tracks on standard output, the summary keeps out of their way.
    assert!(measure(&outcome.stderr, "ant", "bumps") > 500.0);
}

const FORAGING: &str = "when carrying arena [{ food }]
    then { enter arena [{ bringing }], steer arena [{ 1, linear_attraction(nest, 0, 0) }], deliver arena [{ nest }] }
    else { enter arena [{ fetching }], steer arena [{ 1, linear_attraction(food, 0, 0) }], take arena [{ food }] },
    steer arena [{ 0.5, noise(1) }], steer arena [{ 0.5, separation(ant, 0.03) }]";

fn larder() -> String {
    thing("nest", [0.5, 0.5], "radius = 0.03")
        + &thing("food", [0.6, 0.6], "count = 3; spread = 0.1; stock = 7")
}

#[test]
fn each_item_is_taken_once_however_many_reach_for_it() {
    let outcome = team(&larder(), 12, FORAGING).args("--seed 1 --steps 600 --set arena.summary=-").run();
    let totals = ["agents", "time", "taken", "delivered"].map(|name| measure(&outcome.stdout, "ant", name));
    assert_eq!(totals, [12.0, 60.0, 21.0, 21.0]);
}

#[test]
fn a_seed_gives_the_same_tracks_on_any_number_of_threads() {
    let run =
        |flags| tracks(&team(&larder(), 300, FORAGING).args(TRACKS).args("--steps 10").args(flags).run());
    let first = run("--seed 1 --threads 1");
    assert_eq!(first.len(), 300 * 11);
    assert!(first == run("--seed 1 --threads 4") && first != run("--seed 2 --threads 1"));
}

#[test]
fn a_resumed_run_leaves_the_files_of_an_unbroken_one() {
    let outputs = "--set arena.tracks=t.csv --set arena.summary=s.csv --set arena.picture=p.svg";
    let start = || team(&larder(), 5, FORAGING).args("--seed 1").args(outputs);
    let whole = start().args("--steps 200").run().has_status(0);
    let half = start().args("--steps 93 --checkpoint mind").run().has_status(0);
    let resumed = half.then().args("team.toml --resume mind --steps 200").args(outputs).run().has_status(0);
    for name in ["t.csv", "s.csv", "p.svg"] {
        let [one, other] = [&whole, &resumed].map(|it| fs::read_to_string(it.folder().join(name)).unwrap());
        assert!(one == other, "{name} differs");
    }
}

#[test]
fn a_replay_needs_no_world() {
    let rules = format!("{FORAGING}, when nearest arena [{{ ant, Who, D }}] then print io [{{ $Who $D }}]");
    let live = team(&larder(), 4, &rules).args("--seed 1 --steps 50 --record run.jzr").run().has_status(0);
    let printed = live.stdout.clone();
    assert_eq!(printed.lines().count(), 200);
    fs::remove_file(live.folder().join("map.toml")).unwrap();
    live.then().args("replay run.jzr").run().has_status(0).prints(&printed);
}

#[test]
fn pictures_show_things_trails_and_agents_and_names_stay_text() {
    let map = format!("size = [2, 1]\n{}", thing("<b>&", [0.5, 0.25], "radius = 0.1"));
    let rules = r#"enter arena [{ "=1+1, \"x\"" }], steer arena [{ 1, forward }]"#;
    let run = |picture: &str| {
        let outputs = format!("--steps 2 --set arena.tracks=- --set arena.picture={picture}");
        let outcome = alone(&map, "x = 1, y = 0.5, heading = 0, speed = 1", rules).args(&outputs).run();
        assert!(outcome.stdout.ends_with(",\"'=1+1, \"\"x\"\"\",\n"), "{}", outcome.stdout);
        fs::read(outcome.folder().join(picture)).unwrap()
    };
    let svg = String::from_utf8(run("p.svg")).unwrap();
    let trail = r#"<polyline points="500.0,250.0 550.0,250.0 600.0,250.0"#;
    for part in [r#"<circle cx="250.0" cy="375.0" r="50.0""#, trail, "<polygon", ">&lt;b&gt;&amp;</text>"] {
        assert!(svg.contains(part), "no {part} in {svg}");
    }
    let png = run("p.png");
    assert_eq!(
        (&png[1..4], &png[16..24]),
        (&b"PNG"[..], &[1000_u32, 500].map(u32::to_be_bytes).concat()[..])
    );
}

#[test]
fn mistakes_are_located() {
    let rule = "steer arena [{ 1, forward }]";
    for (map, settings, rules, said) in [
        ("sise = [1, 1]", "x = 0, y = 0", rule, ["map.toml:1:1", "did you mean `size`?"]),
        (&thing("a", [2.0, 0.0], ""), "x = 0, y = 0", rule, ["map.toml:3:6", "outside the arena"]),
        ("", "speed = -1", rule, ["agent.jz:1:", "`speed` must be a number from 0"]),
        ("", "picture = \"p.gif\"", rule, ["agent.jz:1:", "`.png` or `.svg`"]),
        ("", "tick = 1", "steer arena [{ 1, spirale }]", ["agent.jz:2:19", "did you mean `spiral`?"]),
        ("", "tick = 1", "steer arena [{ 1, avoid(edge, 1, 2) }]", ["agent.jz:2:34", "inner zone"]),
    ] {
        alone(map, settings, rules).run().has_status(2).says(&said);
    }
    let misspelt =
        alone(&larder(), "tick = 1", "steer arena [{ 1, cohesion(fod, 1) }]").args("--steps 3").run();
    assert_eq!(
        misspelt.says(&["agent.jz:2:28", "did you mean `food`?"]).stderr.matches("warning").count(),
        1
    );
}
