//! The example agents.

use std::process::Command;

use jazzyk_tests::{Jazzyk, Outcome, built, root};

fn courier(seed: u32) -> Outcome {
    Jazzyk::default().arg(root().join("agents/courier/courier.jz")).args(&format!("--seed {seed}")).run()
}

fn tasks(outcome: &Outcome) -> Vec<&str> {
    outcome.stdout.lines().filter_map(|line| Some(line.split_once(": task ")?.1)).collect()
}

#[test]
fn hello_greets_the_world() {
    Jazzyk::default().arg(root().join("agents/hello/hello.jz")).run().prints("Hello, world!\n").has_status(0);
}

#[test]
fn the_courier_delivers() {
    let delivered =
        (100..105).map(courier).filter(|it| it.stdout.contains(": delivered the parcel\n")).count();
    assert!(delivered >= 4, "only {delivered} of 5");
}

#[test]
#[ignore = "takes a while: make test-all"]
fn the_courier_delivers_in_95_of_100_worlds_and_resumes_what_the_guard_interrupted() {
    let outcomes: Vec<Outcome> = std::thread::scope(|scope| {
        let halves = [0..50, 50..100].map(|seeds| scope.spawn(|| seeds.map(courier).collect::<Vec<_>>()));
        halves.into_iter().flat_map(|half| half.join().unwrap()).collect()
    });
    let has_delivered = |it: &&Outcome| it.status == 0 && it.stdout.contains(": delivered the parcel\n");
    let delivered = outcomes.iter().filter(has_delivered).count();
    assert!(delivered >= 95, "only {delivered} of 100");

    let mut resumed = Vec::new();
    for outcome in &outcomes {
        assert!(outcome.stderr.is_empty() && !outcome.stdout.contains('\x1b'), "{outcome:?}");
        let tasks = tasks(outcome);
        resumed.extend(tasks.windows(3).filter(|it| it[1] == "safety" && it[0] == it[2]).map(|it| it[0]));
    }
    for task in ["search(parcel)", "pick(parcel)", "deliver(parcel)"] {
        assert!(resumed.contains(&task), "{task} was never resumed after a flight");
    }
}

#[test]
fn on_a_terminal_the_courier_draws_its_map_and_goals() {
    let run = r#""$JAZZYK" courier.jz --seed 1 -D FRAME_SECONDS=0"#;
    let mut script = Command::new("script");
    script.args(["--quiet", "--return", "--command", run, "/dev/null"]).stdin(std::process::Stdio::null());
    let output = script
        .env("JAZZYK", built().join("jazzyk"))
        .current_dir(root().join("agents/courier"))
        .output()
        .unwrap();
    let screen = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{screen}");
    for part in ["\x1b[H", "██", "goals  bring(parcel)  find(parcel)  get(parcel)", "delivered the parcel"]
    {
        assert!(screen.contains(part), "no {part:?} on the screen");
    }
}
