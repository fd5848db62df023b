//! The `io` module.

use std::fs::File;
use std::io::Seek;
use std::process::Command;

use jazzyk_tests::{Jazzyk, Signal, built};

const ECHO: &str = "when line io [{ L }] then { print io [{ $L }], next io [{ }] }";

/// Runs `program` on a file as its standard input. Gives its output and how far it read.
fn on_file(program: &str, input: &str) -> (String, u64) {
    let files = Jazzyk::agent(program).file("input", input);
    let mut file = File::open(files.folder().join("input")).unwrap();
    let mut command = Command::new(built().join("jazzyk"));
    let output =
        command.arg(files.folder().join("agent.jz")).stdin(file.try_clone().unwrap()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    (String::from_utf8(output.stdout).unwrap(), file.stream_position().unwrap())
}

#[test]
fn any_line_ends_a_mark_and_an_open_last_line_are_read() {
    Jazzyk::agent(ECHO).input("\u{feff}a\r\nb\rc\n\r\nd").run().has_status(0).prints("a\nb\nc\n\nd\n");
}

#[test]
fn other_encodings_get_one_warning() {
    let outcome =
        Jazzyk::agent(ECHO).input(b"caf\xe9\n\xff\n").run().has_status(0).prints("caf\u{fffd}\n\u{fffd}\n");
    assert_eq!(outcome.stderr.matches("not UTF-8").count(), 1);
}

#[test]
fn a_file_has_a_line_ready_at_every_step() {
    let input = format!("{}\n", "x".repeat(1 << 20)).repeat(2) + &"line\n".repeat(200_000);
    assert!(on_file(&format!("{ECHO} else exit"), &input).0 == input);
}

#[test]
fn input_is_read_only_on_demand_and_not_far_ahead() {
    let input = "line\n".repeat(1 << 20);
    assert_eq!(on_file("print io [{ hi }], exit", &input), ("hi\n".into(), 0));
    let (_, read) = on_file("when line io [{ _ }] then exit", &input);
    assert!(read < 400_000, "read {read} bytes");
}

#[test]
fn a_resting_agent_answers_each_line_as_it_comes() {
    let mut agent = Jazzyk::agent(ECHO).interactive().spawn();
    for number in 0..200 {
        agent.type_in(&format!("{number}\n"));
        assert_eq!(agent.next_line(), number.to_string());
    }
    agent.close_input();
    agent.wait().has_status(0);
}

#[test]
fn an_agent_that_awaits_no_line_ends_with_its_input_open() {
    let program = r#"when line io [{ "go" }] then next io [{ }]"#;
    let mut agent = Jazzyk::agent(program).interactive().spawn();
    agent.type_in("go\nstay\n");
    agent.wait().has_status(0);
}

#[test]
fn ctrl_c_ends_the_wait_for_a_line() {
    let mut agent = Jazzyk::agent(ECHO).interactive().spawn();
    agent.type_in("a\n");
    agent.next_line();
    agent.signal(Signal::INT);
    agent.wait().has_status(130);
}

#[test]
fn a_line_may_have_16_mib_and_no_more() {
    let program = "when line io [{ _ }] then { print io [{ ok }], next io [{ }] }";
    let line = "x".repeat(16 << 20);
    let outcome = Jazzyk::agent(program).input(format!("{line}\r\n{line}x\n")).run();
    outcome.has_status(1).prints("ok\n").says(&["agent.jz:1:", "16777216", "max_line"]);
}
