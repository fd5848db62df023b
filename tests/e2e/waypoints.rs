//! The `waypoints` module. Its searches are held against plain definitions in its own crate.

use jazzyk_tests::{Jazzyk, Outcome};

/// A square of four waypoints whose neighbours overlap, and then `rules`, once.
fn on_a_square(rules: &str) -> Outcome {
    let square = "declare module m as waypoints (min_radius = 6)
        add m [{ [0, 0] }], add m [{ [10, 0] }], add m [{ [10, 10] }], add m [{ [0, 10] }],";
    Jazzyk::agent(format!("{square}\n{rules}, exit")).run()
}

fn way(from: u32, target: &str) -> String {
    format!(
        "when way m [{{ {from}, {target}, R, L }}] then print io [{{ $R $L }}] else print io [{{ none }}]"
    )
}

fn next(from: u32, target: &str) -> String {
    format!(
        "when next m [{{ {from}, {target}, L, A }}] then print io [{{ $L $A }}] else print io [{{ none }}]"
    )
}

#[test]
fn a_blocked_link_is_gone_round_in_that_direction_only() {
    let rules =
        [&way(1, "2"), "block m [{ 1, 2 }]", &way(1, "2"), &way(2, "1"), "block m [{ 3, 2 }]", &way(1, "2")];
    on_a_square(&rules.join(",\n")).prints("(1,2) 10.0\n(1,4,3,2) 30.0\n(2,1) 10.0\nnone\n");
}

#[test]
fn a_teleporter_is_a_short_link_one_way() {
    let rules =
        ["add m [{ [900, 0] }], link m [{ 2, 5, [13, 4] }]", &way(1, "5"), &next(2, "5"), &way(5, "1")];
    on_a_square(&rules.join(",\n")).prints("(1,2,5) 15.0\nvia(5) (13,4)\nnone\n");
}

#[test]
fn the_nearest_object_of_a_name_is_found_until_it_is_forgotten() {
    let key = next(1, "object(key)");
    let rules = [
        "note m [{ key, [10, 12] }], note m [{ key, [1, 1] }], note m [{ key, [70, 70] }]",
        "when each object m [{ key, P, W }] then print io [{ $P in $W }]",
        &key,
        "forget m [{ key, [1.0, 1.0] }]",
        &key,
        "forget m [{ key }]",
        &key,
    ];
    on_a_square(&rules.join(",\n")).prints("(1,1) in 1\n(10,12) in 3\narrived (1,1)\nlink(2) (10,0)\nnone\n");
}

#[test]
fn passages_near_one_that_was_tried_wait_and_toward_changes_the_choice() {
    let rules = [
        "ray m [{ 1, [-6, 0], passage }], ray m [{ 1, [-6, -3], passage }], ray m [{ 1, [0, -9], passage }]",
        &next(1, "passage(0)"),
        &next(1, "toward(passage(0), [0, -50])"),
        "dismiss m [{ 1, [-6, 0] }]",
        &next(1, "passage(5)"),
        &next(1, "passage(1)"),
        &way(1, "beyond([0, 0], 12)"),
    ];
    on_a_square(&rules.join(",\n")).prints(
        "ray(passage) (-6,0)\nray(passage) (0,-9)\nray(passage) (0,-9)\nray(passage) (-6,-3)\n(1,2,3) 20.0\n",
    );
}

#[test]
fn weighted_height_keeps_floors_apart() {
    let program = "declare module m as waypoints (min_radius = 6)
        add m [{ [0, 0, 0] }], add m [{ [0, 0, 8] }], add m [{ [0, 1, 8] }],
        when each linked m [{ A, B, assumed }] then print io [{ $A $B }], exit";
    Jazzyk::agent(program).run().prints("1 2\n2 1\n");
    Jazzyk::agent(program).args("--set m.height_weight=2").run().prints("").has_status(0);
}

#[test]
fn check_finds_wrong_formulas() {
    for (rule, message) in [
        ("add m [{ 3, 4 }]", "`add` takes 1 argument, not 2"),
        ("add m [{ [3, north] }]", "a place is a list of two or three numbers"),
        ("ray m [{ 1, [3, 4], door }]", "`open`, `wall` or `passage`, but this is door"),
        ("link m [{ 0, 1 }]", "a waypoint is a whole number from 1"),
        ("when way m [{ From, 2 }] then skip", "this has no value"),
        ("when way m [{ 1, unexplored(-1) }] then skip", "no length below 0"),
        ("when at m [{ [0, 0], W }] and way m [{ 1, thing(W) }] then skip", "object(Name)"),
    ] {
        let program = format!("declare module m as waypoints\n{rule}");
        Jazzyk::subcommand("check", program).run().has_status(2).says(&["agent.jz:2:", message]);
    }
    let radii = "declare module m as waypoints (min_radius = 200)";
    Jazzyk::subcommand("check", radii)
        .run()
        .has_status(2)
        .says(&["`max_radius` must be `min_radius` (200) or more"]);
}

#[test]
fn what_is_not_on_the_map_cannot_be_changed_and_has_no_way() {
    on_a_square("link m [{ 1, 5 }]").has_status(1).says(&["there is no waypoint 5: the graph has 4"]);
    on_a_square("dismiss m [{ 1, [2, 2] }]")
        .has_status(1)
        .says(&["waypoint 1 has no ray that ends at (2,2)"]);
    on_a_square(&format!("clear m [{{ }}], {}", way(1, "1"))).prints("none\n");
}

/// Were an update to look at every waypoint, this would take minutes.
#[test]
fn a_large_map_is_built_and_crossed() {
    let program = "declare module m as waypoints (min_radius = 6, max_radius = 6)
        when each query rhai [{ X = one_of(0..250) * 10; Y = one_of(0..200) * 10 }] then add m [{ [X, Y] }],
        when way m [{ 1, [2490, 1990], _, Length }] then print io [{ $Length }], exit";
    Jazzyk::agent(program).run().prints("4480.0\n");
}
