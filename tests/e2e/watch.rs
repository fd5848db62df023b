//! Swapping the program in mid-run.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use jazzyk_tests::{Jazzyk, Outcome, Running, Signal};

/// It says `word` and a count at each step.
fn counter(word: &str) -> String {
    format!(
        "notify rhai on initialize [{{ let n = 0; print(\"start\") }}]  notify rhai on finalize [{{ print(\"end\") }}]
         update rhai [{{ n += 1 }}], when query rhai [{{ N = n }}] then print io [{{ {word} $N }}]"
    )
}

/// As most editors save.
pub fn save(running: &Running, name: &str, text: &str) {
    fs::write(running.folder().join("draft"), text).unwrap();
    fs::rename(running.folder().join("draft"), running.folder().join(name)).unwrap();
}

fn await_line(running: &mut Running, start: &str) -> String {
    std::iter::repeat_with(|| running.next_line()).take(20_000).find(|line| line.starts_with(start)).unwrap()
}

fn stop(running: Running) -> Outcome {
    running.signal(Signal::INT);
    running.wait().has_status(130)
}

#[test]
fn edits_take_over_between_steps_and_broken_ones_are_only_reported() {
    let mut running = Jazzyk::agent(counter("old")).args("--watch --rate 200").spawn();
    await_line(&mut running, "old");
    let breakages = [
        ("when then".to_owned(), "expected a query"),
        (counter("bad").replace("let n = 0;", "let n = 0; throw \"no start\";"), "no start"),
        (String::new(), "the program is empty"),
    ];
    for (count, (broken, error)) in (1..).zip(&breakages) {
        save(&running, "agent.jz", broken);
        running.await_error(|said| {
            said.contains(error) && said.matches("the old program runs on").count() == count
        });
    }
    fs::remove_file(running.folder().join("agent.jz")).unwrap();
    running.await_error(|said| said.contains("cannot read `agent.jz`"));
    fs::write(running.folder().join("agent.jz"), counter("new")).unwrap();
    await_line(&mut running, "new");

    let printed = stop(running).says(&["the edited program takes over after step"]).stdout;
    let steps = printed.strip_prefix("start\n").unwrap().strip_suffix("end\n").unwrap();
    for (count, line) in (1..).zip(steps.lines()) {
        assert!(line == format!("old {count}") || line == format!("new {count}"), "{line} at step {count}");
    }
}

#[test]
fn a_resting_agent_wakes_for_an_edit_of_its_knowledge_or_macros() {
    let program = "include(`words.m4') declare module b as asp (file = \"rules.lp\")
        when |=b [{ say(X), not said(X) }] then { add b [{ said(X) }], print io [{ WORD $X }] }";
    let jazzyk =
        Jazzyk::agent(program).file("rules.lp", "say(one).").file("words.m4", "define(`WORD', `hello')");
    let mut running = jazzyk.arg("--watch").spawn();
    assert_eq!(running.next_line().trim(), "hello one");
    save(&running, "rules.lp", "say(one). say(two) :- said(one).");
    assert_eq!(running.next_line().trim(), "hello two");
    save(&running, "words.m4", "define(`WORD', `bye')");
    running.await_error(|said| said.matches("takes over").count() == 2);
    save(&running, "rules.lp", "say(one; two; three).");
    assert_eq!(running.next_line().trim(), "bye three");
    stop(running).prints("hello one\nhello two\nbye three\n");
}

#[test]
fn a_connection_and_a_scripts_state_live_through_an_edit() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let program = |action: &str| {
        format!(
            "declare module body as socket (address = \"{}\")  notify python on initialize [{{ n = 0 }}]
             when each sense body [{{ ping }}] then {{
                 update python [{{ n += 1 }}], when query python [{{ N = n }}] then act body [{{ {action}(N) }}]
             }}",
            listener.local_addr().unwrap()
        )
    };
    let mut running = Jazzyk::agent(program("old")).arg("--watch").spawn();
    let (world, _) = listener.accept().unwrap();
    let mut actions = BufReader::new(&world).lines();
    let mut ping = || {
        writeln!(&world, r#"{{"events": [["ping"]]}}"#).unwrap();
        actions.next().unwrap().unwrap().replace(' ', "")
    };
    assert_eq!(ping(), r#"{"act":["old",1]}"#);
    save(&running, "agent.jz", &program("new").replace("n = 0", "n = 50"));
    running.await_error(|said| said.contains("takes over"));
    assert_eq!(ping(), r#"{"act":["new",2]}"#);
    stop(running).says(&["`python` lives on as it is"]);
}

#[test]
fn modules_come_and_go_and_one_that_returns_has_its_state() {
    let mut running = Jazzyk::agent(counter("first")).args("--watch --rate 200").spawn();
    await_line(&mut running, "first");
    save(
        &running,
        "agent.jz",
        "notify asp on initialize [{ p(1). }] when |=asp [{ p(X) }] then print io [{ second $X }]",
    );
    await_line(&mut running, "second 1");
    save(&running, "agent.jz", &counter("third"));
    let third = await_line(&mut running, "third");
    let printed = stop(running).stdout;
    assert_eq!(third.trim(), format!("third {}", printed.matches("first").count() + 1));
    assert_eq!((printed.matches("start").count(), printed.matches("end").count()), (1, 2));
}

#[test]
fn standard_input_cannot_be_watched() {
    Jazzyk::default()
        .args("- --watch")
        .input("skip")
        .run()
        .has_status(2)
        .says(&["needs the program in a file"]);
}
