//! Version 1 of the plugin interface is frozen. These tests stay for good.

use std::fs;
use std::process::Command;

use jazzyk_tests::{Jazzyk, root};

const FROZEN: &str = "tests/stored/interface-1";

const AGENT: &str = "declare module t as tally (start = 10, file = \"three.txt\")
when name t [{ A }] and count t [{ C }] and total t [{ T }] and lines t [{ L }] and luck t [{ K }]
    and query rhai [{ K >= 0 && K < 1000 }] then {
    print io [{ $A has $C of $T }],
    add t [{ L }],
    when query rhai [{ C == 16 }] then { say t [{ 7 }], end t [{ 0 }] }
}";

fn with_plugin() -> Jazzyk {
    let jazzyk = Jazzyk::default().file("agent.jz", AGENT).file("three.txt", "a\nb\nc\n");
    let mut cc = Command::new("cc");
    cc.args(["-std=c11", "-shared", "-fPIC", "-o"]).arg(jazzyk.folder().join("libtally.so"));
    assert!(cc.arg(root().join(FROZEN).join("tally.c")).status().unwrap().success());
    jazzyk
}

#[test]
fn a_plugin_built_against_version_1_runs_resumes_and_replays() {
    let first = "node(0) has 10 of 0\nnode(1) has 10 of 0\n";
    let rest = "node(0) has 13 of 6\nnode(1) has 13 of 6\n\
                node(0) has 16 of 12\nmember 0 at 0.04 says 7\nnode(1) has 16 of 12\nmember 1 at 0.04 says 7\n\
                2 members, dismissed 3, total 18\n";
    let (whole, team) = (format!("{first}{rest}"), "team.toml --module tally=libtally.so");
    let files = with_plugin().file("team.toml", "[[agent]]\nname = 'node'\nprogram = 'agent.jz'\ncount = 2");
    let run = files.args(team).args("--record run.jzr").run().prints(&whole).has_status(0);
    let run = run.then().args("replay run.jzr").run().prints(&whole).has_status(0);
    let run = run.then().args("debug run.jzr --agent node(1)").input("step 2\nshow t\n").run();
    assert!(run.stdout.contains("count = 16"), "{run:?}");
    let run = run.then().args(team).args("--steps 1 --checkpoint minds").run();
    let run = run.prints(&format!("{first}2 members, dismissed 0, total 6\n"));
    run.then().args(team).args("--resume minds").run().prints(rest).has_status(0);
}

#[test]
fn that_plugin_passes_the_conformance_kit() {
    let run = with_plugin().args("modules --test libtally.so").run().has_status(0);
    assert!(!run.stdout.contains("FAILED"), "{run:?}");
}

/// A header's declarations, without comments or layout. Those of a struct or an enum end before its closing brace.
fn declarations(header: &str) -> Vec<String> {
    let text = fs::read_to_string(root().join(header)).unwrap();
    let code: String = text.split("/*").map(|part| part.split_once("*/").map_or(part, |it| it.1)).collect();
    let (directives, code): (Vec<_>, Vec<_>) = code.lines().partition(|line| line.starts_with('#'));
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let code = code.join("\n").replace("};\n", "\n}").replace("\n}", "\0");
    let macros =
        directives.into_iter().filter(|line| !line.contains("JZ_VERSION")).map(|line| format!("{line}#"));
    code.split('\0').map(str::to_owned).chain(macros).map(|part| squeezed(&part)).collect()
}

#[test]
fn todays_header_only_adds_to_version_1() {
    let today = declarations("jazzyk/sdk/include/jazzyk.h").concat();
    let frozen = declarations(&format!("{FROZEN}/jazzyk.h"));
    assert!(frozen.len() > 20);
    for declaration in frozen {
        assert!(today.contains(&declaration), "this has changed: {declaration}");
    }
}
