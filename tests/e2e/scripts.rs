//! The `python` and `ruby` modules, and values that cross between all modules.

use jazzyk_tests::{Jazzyk, Outcome, check_cases, root};

use crate::programs::module;

#[test]
fn python_cases() {
    check_cases("python", "");
}

#[test]
#[ignore = "needs ruby: make test-all"]
fn ruby_cases() {
    check_cases("ruby", "--module ruby=libjzruby.so");
}

#[test]
#[ignore = "needs ruby: make test-all"]
fn ruby_examples_print_what_the_manual_says() {
    crate::docs::check_examples("jazzyk ruby", 2);
}

#[test]
#[ignore = "needs ruby: make test-all"]
fn the_courier_delivers_with_its_map_in_ruby() {
    let delivers = |seed: &u32| {
        let courier = Jazzyk::default().arg(root().join("agents/courier/courier.jz"));
        let outcome = courier.args(&format!("-D MAP=ruby --seed {seed}")).run();
        assert_eq!(outcome.stderr, "");
        outcome.status == 0 && outcome.stdout.contains(": delivered the parcel\n")
    };
    let delivered = (0..20).filter(delivers).count();
    assert!(delivered >= 19, "only {delivered} of 20");
}

#[test]
fn only_a_program_that_uses_an_interpreter_needs_it() {
    let run = |program: &str| Jazzyk::agent(program).env("PATH", "/nowhere").env("VIRTUAL_ENV", "").run();
    run("update python [{ 1 }]").has_status(2).says(&[
        "cannot start `python3`",
        "agent.jz:1:",
        "`interpreter`",
    ]);
    run("update ruby [{ 1 }]").has_status(2).says(&["cannot start `ruby`", "agent.jz:1:"]);
    let courier = Jazzyk::default().arg(root().join("agents/courier/courier.jz"));
    courier.args("--seed 1").env("PATH", "/nowhere").run().has_status(0);
}

#[test]
fn python_comes_from_the_virtual_environment_or_the_setting() {
    let program = "update python [{ import sys; print(sys.prefix.endswith('own env')) }], exit";
    let folder = tempfile::tempdir().unwrap();
    let environment = folder.path().join("own env");
    let made = std::process::Command::new("python3")
        .args(["-m", "venv", "--without-pip"])
        .arg(&environment)
        .status();
    assert!(made.unwrap().success());
    Jazzyk::agent(program)
        .env("VIRTUAL_ENV", &environment)
        .args("--module python=libjzpython.so")
        .run()
        .prints("True\n");
    let setting = format!("--set=python.interpreter={}/bin/python", environment.display());
    Jazzyk::agent(program).arg(setting).run().prints("True\n");
}

/// `file` imports a neighbour, leaves a mark, and defines `share`, which divides by its argument in line 4.
fn check_file(language: &str, [name, file]: [&str; 2], [helper, text]: [&str; 2], place: &str) {
    let jazzyk = |command: &str| {
        let program =
            format!("declare module s as {language} (file = \"{name}\")\nupdate s [{{ share(0) }}]");
        let jazzyk = Jazzyk::default().file("in/agent.jz", program).file(&format!("in/{name}"), file);
        // Nothing in the current folder may run either.
        let jazzyk = jazzyk.file("json.py", "print('shadow')").file(&format!("in/{helper}"), text);
        jazzyk.arg(command).arg("in/agent.jz").run()
    };
    let checked = jazzyk("check").has_status(0).prints("");
    assert!(checked.stderr.is_empty() && !checked.folder().join("mark").exists());
    let run = jazzyk("run").has_status(1).prints("helped\n").says(&[
        "ZeroDivisionError",
        place,
        "during this call",
    ]);
    assert!(run.folder().join("mark").exists() && !run.stderr.contains("jazzyk"), "{}", run.stderr);
}

#[test]
fn pythons_file_runs_only_in_a_run_and_errors_point_into_it() {
    let file = "import helper\nopen('mark', 'w')\ndef share(n):\n    1 / n\n";
    check_file("python", ["s.py", file], ["helper.py", "print('helped')"], "s.py:4:5");
}

#[test]
#[ignore = "needs ruby: make test-all"]
fn rubys_file_runs_only_in_a_run_and_errors_point_into_it() {
    let file = "require 'helper'; require_relative 'helper'\nBEGIN { File.write('mark', '') }\ndef share(n)\n    1 / n\nend";
    check_file("ruby", ["s.rb", file], ["helper.rb", "puts 'helped'"], "s.rb:4:5");
}

/// `draw` binds `X` to a random number.
fn check_chance(language: &str, start: &str, draw: &str) {
    let program = format!(
        "update {language} [{{ {start} }}], when query {language} [{{ {draw} }}] then print io [{{ $X }}], exit"
    );
    let run = |seed| Jazzyk::agent(&program).args(seed).run().has_status(0).stdout;
    let [first, again, other] = ["--seed 1", "--seed 1", "--seed 2"].map(run);
    assert_eq!(first, again);
    assert!(first.lines().count() == 2 && first.lines().zip(other.lines()).all(|(one, other)| one != other));
}

#[test]
fn pythons_chance_follows_the_seed() {
    check_chance("python", "import random; print(random.random())", "X = random.random()");
}

#[test]
#[ignore = "needs ruby: make test-all"]
fn rubys_chance_follows_the_seed() {
    check_chance("ruby", "puts rand", "$X = rand");
}

/// A value as a program writes it, as `print` shows it, and the modules that cannot hold it.
type Row = (&'static str, &'static str, &'static str);

const VALUES: &[Row] = &[
    ("true", "true", ""),
    ("false", "false", ""),
    ("0", "0", ""),
    ("-2147483648", "-2147483648", ""),
    ("9223372036854775807", "9223372036854775807", "asp"),
    ("-9223372036854775808", "-9223372036854775808", "asp"),
    ("3.0", "3.0", "asp"),
    ("-0.0", "-0.0", "asp"),
    ("0.1", "0.1", "asp"),
    ("1e300", "1e300", "asp"),
    ("5e-324", "5e-324", "asp"),
    (r#"{"float": "-inf"}"#, "-inf", "asp socket"),
    (r#"{"float": "nan"}"#, "NaN", "asp socket"),
    (r#""""#, r#""""#, ""),
    (r#""\"). é😀\\\n${x} #{x} }]""#, r#""\"). é😀\\\n${x} #{x} }]""#, ""),
    (r#"{"term": "box"}"#, "box", ""),
    (r#"{"term": "-at", "args": [1, {"term": "b"}, "C"]}"#, r#"-at(1,b,"C")"#, ""),
    (r##"{"term": "#sup"}"##, "#sup", ""),
    (r#"{"bytes": "00ff27"}"#, r#"b"\x00\xff\'""#, "asp"),
    ("[]", "()", ""),
    ("[[1], 2]", "((1,),2)", ""),
    (r#"{"map": {}}"#, "{}", "asp"),
    (
        r#"{"map": {"term": 1, "": [2.5], "é \"": {"map": {"map": true}}}}"#,
        r#"{"":(2.5,),"term":1,"é \"":{"map":true}}"#,
        "asp",
    ),
];

/// The wire of `socket` has no bytes, and its terms are lists.
const AS_SENSED: &[(&str, &str)] =
    &[(r#"-at(1,b,"C")"#, r#"("-at",1,b,"C")"#), ("#sup", r##""#sup""##), (r#"b"\x00\xff\'""#, "(0,255,39)")];

/// Runs `trip` with each of `values` in `X`, and prints `Y` in a list, where a string keeps its quotes.
fn round_trip(header: &str, trip: &str, values: &[&str]) -> Outcome {
    let handlers = r#"
kept = []
def update(call): kept[:] = call["inputs"].values(); return {}
def query(call):
    values = kept if "kept" in call["handle"] else json.load(open("values.json", encoding="utf-8"))
    return {"answers": [[value] for value in values]}"#;
    let program = format!(
        "define(`SHOW', `when query rhai [{{ Z = [Y] }}] then print io [{{ $Z }}]')\n{header}\n{trip}"
    );
    let jazzyk = Jazzyk::agent(program).file("m.py", module(handlers)).args("--module m=m.py");
    let echo = r#"echo {}; while read -r act; do printf '%s\n' "$act" | sed 's/^{"act":\(.*\)}$/{"events":[\1]}/'; done"#;
    jazzyk.file("values.json", format!("[{}]", values.join(","))).file("echo.sh", echo).run()
}

fn check_values(name: &str, header: &str, trip: &str) {
    let (refused, held): (Vec<Row>, Vec<Row>) =
        VALUES.iter().copied().partition(|it| it.2.split(' ').any(|it| it == name));
    let shown = |&(_, shown, _): &Row| {
        let sensed = AS_SENSED.iter().find(|it| name == "socket" && it.0 == shown);
        format!("({},)\n", sensed.map_or(shown, |it| it.1))
    };
    let values: Vec<_> = held.iter().map(|it| it.0).collect();
    round_trip(header, trip, &values).has_status(0).prints(&held.iter().map(shown).collect::<String>());
    for (value, shown, _) in refused {
        round_trip(header, trip, &[value]).has_status(1).says(&[shown, "agent.jz:3:", "help:"]);
    }
}

fn each(put: &str, get: &str) -> String {
    format!("when each ask m [{{ X }}] then {{ {put}, when {get} then SHOW }}, exit")
}

#[test]
fn values_round_trip_through_a_program() {
    check_values("program", "", &each("tell m [{ X }]", "ask m [{ kept Y }]"));
}

#[test]
#[ignore = "takes a while: make test-all"]
fn values_round_trip_through_asp() {
    check_values("asp", "", &each("del asp [{ it(_) }], add asp [{ it(X) }]", "|=asp [{ it(Y) }]"));
}

#[test]
fn values_round_trip_through_rhai() {
    check_values("rhai", "", &each("update rhai [{ let it = X }]", "|=rhai [{ Y = it }]"));
}

#[test]
fn values_round_trip_through_clock() {
    check_values(
        "clock",
        "",
        &each("cancel clock [{ _ }], start clock [{ it(X), 0 }]", "due clock [{ it(Y) }]"),
    );
}

#[test]
fn values_round_trip_through_socket() {
    let header = r#"declare module w as socket (address = "exec:sh echo.sh") notify rhai on initialize [{ let sent = 0 }]"#;
    let trip = "when |=rhai [{ sent == 0 }] then { when each ask m [{ X }] then act w [{ it(X) }], \
        act w [{ last }], update rhai [{ sent = 1 }] }, when each sense w [{ it(Y) }] then SHOW, when sense w [{ last }] then exit";
    check_values("socket", header, trip);
}

/// A term's text is made in the script, and must be the host's.
fn check_script_values(language: &str, put: &str, get: &str) {
    let text = "|=rhai [{ Text = term(\"t\", X).to_string() }]";
    check_values(
        language,
        "",
        &each(&format!("update {language} [{{ {put} }}]"), &format!("{text} and |={language} [{{ {get} }}]")),
    );
}

#[test]
fn values_round_trip_through_python() {
    check_script_values("python", "it = X", "Y = it; term('t', it) == Text");
}

#[test]
#[ignore = "needs ruby: make test-all"]
fn values_round_trip_through_ruby() {
    check_script_values("ruby", "kept = $X", "$Y = kept; term('t', kept) == $Text");
}

#[test]
fn python_refuses_what_is_no_value() {
    let misfits = [
        ("2 ** 63", "past 64 bits"),
        ("{1: 2}", "not a string"),
        ("{1}", "`set`"),
        ("'\\ud800'", "surrogate"),
        ("[]; X.append(X); True", "holds itself"),
    ];
    for (value, cause) in misfits {
        Jazzyk::agent(format!("when |=python [{{ X = {value} }}] then exit"))
            .run()
            .has_status(1)
            .says(&["`X`", cause]);
    }
}

#[test]
#[ignore = "needs ruby: make test-all"]
fn ruby_refuses_what_is_no_value() {
    let misfits = [
        ("2 ** 63", "past 64 bits"),
        ("{1 => 2}", "not a string"),
        ("1..2", "`Range`"),
        ("\"\\xff\"", "not valid text"),
        ("[]; $X << $X", "holds itself"),
    ];
    for (value, cause) in misfits {
        Jazzyk::agent(format!("when |=ruby [{{ $X = {value} }}] then exit"))
            .run()
            .has_status(1)
            .says(&["`X`", cause]);
    }
}
