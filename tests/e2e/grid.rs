//! The `grid` module.

use jazzyk_tests::{Jazzyk, Outcome};

/// ```text
/// .@..
/// .@@.
/// ....
/// ```
const YARD: &str = "type octile\nheight 3\nwidth 4\nmap\n.@..\n.@@.\n....\n";

fn run(settings: &str, mst: &str) -> Outcome {
    let program = format!("declare module map as grid (file = \"yard.map\"{settings})\n{mst}, exit");
    Jazzyk::agent(program).file("yard.map", YARD).run()
}

/// Each case is a query and its answers, as the values of A, B, C and D with `;` after each.
#[track_caller]
fn check(settings: &str, updates: &[&str], cases: &[(&str, &str)]) {
    let updates = updates.iter().map(|update| format!("update map [{{ {update} }}]"));
    let queries = cases.iter().map(|(query, _)| {
        let shown: Vec<_> =
            "ABCD".chars().filter(|&name| query.contains(name)).map(|name| format!("${name}")).collect();
        format!(
            "when each query map [{{ {query} }}] then print io [{{ {}; }}], print io [{{ | }}]",
            shown.join(" ")
        )
    });
    let output = run(settings, &updates.chain(queries).collect::<Vec<_>>().join(",\n")).has_status(0).stdout;
    let answers: Vec<_> = output.split_terminator("|\n").map(|answers| answers.replace('\n', "")).collect();
    let found: Vec<_> =
        cases.iter().zip(&answers).map(|((query, _), answers)| (*query, answers.as_str())).collect();
    assert_eq!(found, cases);
}

#[test]
fn shapes_and_sight_far_larger_than_the_map() {
    let everywhere = ["view(0, 0, 500, avoid)"];
    let cases =
        [("cell(-500, 0, A)", "avoid;"), ("cell(0, 500, A)", "avoid;"), ("cell(500, 0, A)", "unknown;")];
    check("", &everywhere, &cases);
    let on_the_map = ["view(0, 0, 500, avoid), over(free)", "line(-9000000, 2, 9000000, 2, mud), over(free)"];
    let cases = [
        ("count(avoid, A)", "3;"),
        ("count(mud, A)", "3;"),
        ("bounds(A, B, C, D)", "0 0 3 2;"),
        ("sight(-9000000, 2, 9000000, 2)", ";"),
        ("sight(-9000000, 1, 9000000, 1)", ""),
    ];
    check("", &on_the_map, &cases);
}

#[test]
fn cells_are_read_listed_and_counted() {
    let cases = [
        ("cell(1, 0, A)", "wall;"),
        ("cell(0.6, -0.4, \"wall\")", ";"),
        ("cell(-5, 9, A)", "unknown;"),
        ("cell(A, B, wall)", "1 0;1 1;2 1;"),
        ("cell(A, A, B)", "0 free;1 wall;2 free;"),
        ("cell(2, A, B)", "0 free;1 wall;2 free;"),
        ("cell(A, _, wall)", "1;2;"),
        ("cell(_, _, A)", "free;wall;pole;"),
        ("cell(_, _, unknown)", ""),
        ("cell(_, _, patrol)", ""),
        ("count([free, pole], A)", "10;"),
        ("count(unknown, A)", "11;"),
        ("bounds(A, B, C, D)", "-2 0 3 3;"),
        ("frontier(A, 1)", "0;3;"),
        ("frontier(A, B), through(pole)", "-2 3;"),
    ];
    check("", &["cell(-2, 3, pole)"], &cases);
    check("", &["all(unknown)"], &[("bounds(A, B, C, D)", ""), ("cell(A, B, C)", "")]);
}

#[test]
fn ways_cut_no_corners_and_are_false_where_there_is_none() {
    let cases = [
        ("distance(0, 0, 2, 0, D)", "8.0;"),
        ("distance(0, 0, 2, 0, 8)", ";"),
        ("distance(0, 0, 0, 0, D)", "0.0;"),
        ("distance(0, 0, 1, 0, D)", ""),
        ("distance(1, 0, 0, 0, D)", ""),
        ("distance(1, 0, 1, 0, D)", ""),
        ("distance(0, 0, -1, 0, D)", ""),
        ("distance(0, 0, 10000000, -10000000, D)", ""),
        ("distance(0, 0, 2, 0, D), within(7.9)", ""),
        ("distance(0, 0, 2, 0, D), within(8)", "8.0;"),
        ("distance(0, 0, 2, 0, D), through(free, unknown)", "4.0;"),
        ("distance(0, 0, 2, 0, D), cost(wall, 5)", "6.0;"),
        ("step(0, 0, 2, 0, A, B)", "0 1;"),
        ("step(0, 0, 0, 0, A, B)", ""),
        ("path(3, 1, 2, 0, A)", "((3,1),(3,0),(2,0));"),
        ("path(3, 1, 2, 0, [_, [A, B], _])", "3 0;"),
        ("nearest(2, 2, wall, A, B, D), through(free)", "2 1 1.0;"),
        ("nearest(0, 0, frontier, A, B, D)", "0 0 0.0;"),
        ("nearest(0, 0, hidden(0, 0, 9), A, B, D)", "1 2 3.0;"),
        ("nearest(0, 0, hidden(0, 0, 1), A, B, D)", "0 2 2.0;"),
        ("nearest(0, 0, pole, A, B, D), through(free, unknown)", ""),
    ];
    check("", &[], &cases);
}

#[test]
fn settings_say_how_to_move_and_what_blocks_sight() {
    let open = ["box(0, 0, 3, 2, free)", "cell(1, 1, door)"];
    check(", neighbours = 4", &open, &[("distance(0, 0, 3, 2, D)", "5;"), ("sight(0, 1, 2, 1)", ";")]);
    let cases = [("distance(0, 0, 1, 1, D)", "1.4142135623730951;"), ("sight(0, 1, 2, 1)", "")];
    check(", through = \"free, door\", solid = \"wall,door\"", &open, &cases);
}

#[test]
fn sight_passes_a_corner_but_not_between_two() {
    let cases = [("sight(0, 0, 1, 0)", ";"), ("sight(0, 0, 2, 0)", ""), ("sight(2, 0, 3, 1)", ";")];
    check("", &[], &cases);
    check("", &["cell(3, 0, wall)"], &[("sight(2, 0, 3, 1)", "")]);
}

#[test]
fn clearance_closes_or_prices_a_narrow_gap() {
    let gap = ["box(0, 0, 8, 2, free)", "cells([[4, 0], [4, 2]], wall)"];
    let cases = [
        ("distance(0, 1, 8, 1, D), clearance(0.9)", "8.0;"),
        ("distance(0, 1, 8, 1, D), clearance(1)", ""),
        ("distance(0, 1, 8, 1, D), clearance(1, 10)", "17.0;"),
        ("distance(3, 1, 8, 1, D), clearance(1)", "5.0;"),
    ];
    check("", &gap, &cases);
}

#[test]
fn shapes_mark_their_cells() {
    let marks = |update, cells| check("", &[update], &[("cell(A, B, x)", cells)]);
    marks("line(0, 0, -2, -1, x)", "-2 -1;-1 -1;-1 0;0 0;");
    marks("line(-1, 1, 4, 1, x), over(unknown, wall)", "-1 1;1 1;2 1;4 1;");
    marks("box(9, 9, 8, 9, x)", "8 9;9 9;");
    marks("box(-9999999, -9999999, 9999999, 9999999, x), over(wall)", "1 0;1 1;2 1;");
    marks("disc(0, 0, 1.2, x)", "0 -1;-1 0;0 0;1 0;0 1;");
    marks("view(3, 0, 9, x), over(free)", "2 0;3 0;3 1;3 2;");
    marks("all(x), over(wall, unknown)", "1 0;1 1;2 1;");
    marks("cells([], x)", "");
}

#[test]
fn what_would_eat_the_machine_is_refused_and_changes_nothing() {
    let program = "declare module map as grid
        notify map on initialize [{ cell(0, 0, free) }]
        when query map [{ bounds(0, 0, 0, 0) }] then update map [{ cell(9000000, 9000000, wall) }] else exit 3";
    let outcome = Jazzyk::agent(program).args("--steps 2 --keep-going").run().has_status(1);
    outcome.says(&["agent.jz:3:", "9000001 by 9000001", "max_cells"]);
    let far = "when query map [{ distance(0, 0, 9000000, 9000000, _), through(free, unknown) }] then skip";
    run("", far).has_status(1).says(&["the search would span", "within(D)"]);
    run(", max_cells = 11", "skip").has_status(2).says(&["yard.map:3:1", "4 by 3"]);
    let walled_in = ["box(9, 9, 11, 11, wall)", "cell(10, 10, free)"];
    check("", &walled_in, &[("distance(0, 0, 10, 10, D), through(free, unknown)", "")]);
}

#[test]
fn wrong_formulas_and_settings_fail_check() {
    let query = |formula, parts: &[&str]| {
        run("", &format!("when query map [{{ {formula} }}] then skip")).has_status(2).says(parts);
    };
    query("distanse(0, 0, 1, 1, D)", &["agent.jz:2:19", "did you mean `distance(X0, Y0, X1, Y1, D)`"]);
    query("distance(0, 0, 1, 1)", &["does not take 4 arguments"]);
    query("distance(0, 0, X, 1, D)", &["agent.jz:2:34", "`X` has no value"]);
    query("sight(0, 0, 1, 1), clearance(2)", &["takes no options"]);
    query("path(0, 0, 1, 1, P), clearance(33)", &["from 0 to 32"]);
    query("path(0, 0, 1, 1, P), within(3), within(4)", &["given twice"]);
    query("nearest(0, 0, hidden(1, 1), X, Y, D)", &["`hidden(X, Y, Range)`"]);
    query("cell(1e99, 0, K)", &["a coordinate must be"]);
    run("", "update map [{ cell(0, 0, door(red)) }]").has_status(2).says(&["a kind must be a name"]);
    run(", neighbours = 6", "skip").has_status(2).says(&["agent.jz:1:", "4 or 8"]);
    run(", through = \"Free\"", "skip").has_status(2).says(&["agent.jz:1:", "`Free`"]);
    let kind_as_x = "when query map [{ cell(0, 0, K) }] then update map [{ cell(K, 0, wall) }]";
    run("", kind_as_x).has_status(1).says(&["agent.jz:2:60", "`K` is free"]);
}

#[test]
fn a_map_file_is_read_as_people_save_it_and_its_faults_are_located() {
    let load = |map: String| {
        let program = "declare module map as grid (file = \"a.map\")
            when query map [{ distance(0, 0, 2, 0, D) }] then print io [{ $D }], exit";
        Jazzyk::agent(program).file("a.map", map).run()
    };
    load(format!("\u{feff}{}", YARD.replace('\n', " \r\n").trim_end())).has_status(0).prints("8.0\n");
    load(YARD.replace("height 3\nwidth 4", "Width\t4\n\nheight 3").replace(".@@.", "GTWS")).prints("8.0\n");
    for (from, to, parts) in [
        (".@@.", ".@é.", ["a.map:6:3", "'é' is no cell"]),
        (".@@.", ".@@", ["a.map:6:4", "this row has 3"]),
        ("height 3", "height 4", ["a.map:7:5", "ends after 3"]),
        ("height 3", "height 2", ["a.map:7:1", "one more row"]),
        ("width 4", "width -4", ["a.map:3:1", "whole number"]),
        ("width 4\n", "", ["a.map:3:1", "lacks `width`"]),
        ("type octile", "version 1", ["a.map:1:1", "scenarios"]),
        (YARD, "", ["a.map:1:1", "ends before"]),
    ] {
        load(YARD.replace(from, to)).has_status(2).says(&parts);
    }
}

#[test]
fn it_passes_the_conformance_kit() {
    let outcome = Jazzyk::default().args("modules --test grid").run().has_status(0);
    assert!(outcome.stdout.contains("10 passed, 0 failed"), "{}", outcome.stdout);
}

#[test]
#[ignore = "needs the Moving AI benchmarks in JAZZYK_DATA: make test-all"]
fn every_benchmark_scenario_gets_its_optimal_length() {
    let program = r#"declare module map as grid
        when line io [{ Line }] then {
            when query rhai [{ let at = Line.split("\t");
                    X0 = parse_int(at[4]); Y0 = parse_int(at[5]); X1 = parse_int(at[6]); Y1 = parse_int(at[7]) }]
                and query map [{ distance(X0, Y0, X1, Y1, D) }]
            then print io [{ $D }] else print io [{ NaN }],
            next io [{ }]
        }"#;
    let folder = crate::public_sets::data("grids");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut checked = 0;
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "scen")) {
        let text = std::fs::read_to_string(&path).unwrap();
        let scenarios: Vec<_> = text.lines().skip(1).filter(|line| !line.is_empty()).collect();
        let setting = format!("map.file={}", path.with_extension("").display());
        let outcome = Jazzyk::agent(program).arg("--set").arg(setting).input(scenarios.join("\n")).run();
        let lengths = outcome.has_status(0).stdout;
        assert_eq!(lengths.lines().count(), scenarios.len());
        for (scenario, length) in scenarios.iter().zip(lengths.lines()) {
            let (optimal, length): (f64, f64) =
                (scenario.rsplit('\t').next().unwrap().parse().unwrap(), length.parse().unwrap());
            // The files round to six digits.
            assert!((length - optimal).abs() <= optimal * 5.1e-6, "{scenario}: {length}");
        }
        checked += scenarios.len();
    }
    assert!(checked > 0, "no scenarios in {}", folder.display());
    println!("{checked} scenarios have their optimal length");
}
