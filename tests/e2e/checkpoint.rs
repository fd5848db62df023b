//! Checkpoints and resumed runs.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::time::Duration;

use jazzyk_tests::{Jazzyk, Outcome, Signal, root};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::replay::replays_alike;

/// A closed run whose every step depends on all before it, through four modules, picks and chance.
fn wanderer() -> Jazzyk {
    Jazzyk::agent(fs::read(root().join("tests/stored/wanderer.jz")).unwrap())
}

const COUNTER: &str = "notify rhai on initialize [{ let n = 0; print(\"hello\") }]
update rhai [{ n += 1; print(n) }]";

#[test]
fn a_run_in_parts_prints_what_an_unbroken_one_does() {
    for picking in ["", "--literal"] {
        let flags = format!("-D EVERY=1 --seed 5 {picking}");
        let whole = wanderer().args(&flags).args("--steps 300").run().has_status(0).stdout;
        let mut part = wanderer().args(&flags).args("--steps 1 --checkpoint mind").run();
        let mut printed = part.stdout.clone();
        for last in [2, 61, 62, 177, 300] {
            part = part
                .then()
                .args(&format!("agent.jz -D EVERY=1 --resume mind --checkpoint mind --steps {last}"))
                .run();
            printed += &part.stdout;
        }
        let steps =
            |text: &str| text.lines().filter(|line| line.starts_with("step")).collect::<Vec<_>>().join("\n");
        assert_eq!(steps(&printed), steps(&whole));
        assert_eq!(printed.lines().last(), whole.lines().last());
    }
}

fn survives_kills(kills: u32) {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let flags = "agent.jz --seed 9 --resume mind --checkpoint mind --checkpoint-every 0.001";
    let mut outcome = wanderer().args("--seed 9 --steps 0 --checkpoint mind").run().has_status(0);
    for _ in 0..kills {
        let mut running = outcome.then().args(flags).args("-D EVERY=50").spawn();
        // Some kills come during the start, and the rest among steps and writes.
        if random.next_u32() > u32::MAX / 4 {
            running.next_line();
        }
        std::thread::sleep(Duration::from_micros(u64::from(random.next_u32() % 15_000)));
        outcome = running.kill();
        assert_eq!(outcome.stderr, "");
    }
    assert!(fs::read_dir(outcome.folder()).unwrap().count() <= 3, "drafts pile up");
    let look = outcome.then().args("agent.jz -D EVERY=50 --resume mind --steps 0").run().has_status(0);
    let reached: u64 = look.stderr.split(['p', ',']).find_map(|word| word.trim().parse().ok()).unwrap();
    assert!(reached > u64::from(kills), "the kills left no time for work");
    let last = format!("-D EVERY=50 --steps {}", reached + 100);
    let resumed = look.then().args(flags).args(&last).run().has_status(0);
    let unbroken = wanderer().args("--seed 9").args(&last).run().has_status(0);
    assert!(resumed.stdout.lines().count() >= 3 && unbroken.stdout.ends_with(&resumed.stdout), "{resumed:?}");
}

#[test]
fn after_20_kills_a_resumed_run_ends_as_an_unbroken_one() {
    survives_kills(20);
}

#[test]
#[ignore = "takes a while: make test-all"]
fn after_200_kills_a_resumed_run_ends_as_an_unbroken_one() {
    survives_kills(200);
}

#[test]
fn the_courier_goes_on_where_it_was() {
    let courier = root().join("agents/courier/courier.jz");
    let whole = Jazzyk::default().arg(&courier).args("--seed 3").run().has_status(0).stdout;
    let first = Jazzyk::default().arg(&courier).args("--seed 3 --steps 25 --checkpoint mind").run();
    let rest = whole.strip_prefix(&first.stdout).unwrap().to_owned();
    first.then().arg(&courier).args("--resume mind").run().prints(&rest).has_status(0);
}

#[test]
fn a_signal_saves_the_last_whole_step_and_the_start_is_not_printed_again() {
    let mut running =
        Jazzyk::agent(COUNTER).args("--rate 200 --checkpoint mind --checkpoint-every 999").spawn();
    (0..3).for_each(|_| _ = running.next_line());
    running.signal(Signal::TERM);
    let first = running.wait().has_status(143);
    let next = first.stdout.lines().count();
    first.then().args(&format!("agent.jz --resume mind --steps {next}")).run().prints(&format!("{next}\n"));
}

#[test]
fn half_a_step_is_never_saved() {
    let program = "notify rhai on initialize [{ let a = 0; let b = 0; }]
        update rhai [{ a += 1 }], update rhai [{ if a == LAST { throw 0 } b += 1; print(a - b) }]";
    let failed =
        Jazzyk::agent(program).args("-D LAST=2 --checkpoint mind --checkpoint-every 999").run().has_status(1);
    failed.then().args("agent.jz -D LAST=9 --resume mind --steps 3").run().prints("0\n0\n0\n");
}

#[test]
fn timers_and_the_time_count_on() {
    let program = "notify clock on initialize [{ nap, 0.3 }]
        when due clock [{ nap }] and now clock [{ T }] then {
            cancel clock [{ nap }], start clock [{ tea, 0.1 }], update rhai [{ print(T >= 0.3) }], exit
        } ;
        when due clock [{ tea }] and now clock [{ T }] then { update rhai [{ print(`tea ${T >= 0.4}`) }], exit }";
    let first = Jazzyk::agent(program).args("--checkpoint mind").run().prints("true\n");
    first.then().args("agent.jz --resume mind").run().prints("tea true\n");
}

#[test]
fn a_resting_agent_is_saved_too() {
    let program = "when line io [{ L }] then { add asp [{ heard(L) }], next io [{ }], print io [{ noted }] }";
    let mut running =
        Jazzyk::agent(program).args("--checkpoint mind --checkpoint-every 0.01").interactive().spawn();
    running.type_in("sesame\n");
    running.next_line();
    while !fs::read(running.folder().join("mind")).unwrap().windows(6).any(|part| part == b"sesame") {
        std::thread::sleep(Duration::from_millis(5));
    }
    let asker =
        running.kill().then().file("ask.jz", "when |=asp [{ heard(L) }] then { print io [{ $L }], exit }");
    asker.args("ask.jz --resume mind").run().prints("sesame\n");
}

#[test]
fn an_agent_that_was_saved_at_rest_looks_at_its_new_input() {
    let program = "when line io [{ L }] then { print io [{ got $L }], next io [{ }] }";
    let flags = "--resume mind --checkpoint mind";
    let first = Jazzyk::agent(program).file("mind", "").args(flags).input("a\n").run().prints("got a\n");
    first.then().arg("agent.jz").args(flags).input("b\n").run().prints("got b\n");
}

#[test]
fn a_timer_that_an_edit_adds_starts() {
    let first =
        Jazzyk::agent("when due clock [{ t }] then exit 7").args("--checkpoint mind").run().has_status(0);
    let edited = first
        .then()
        .file("agent.jz", "notify clock on initialize [{ t, 0.01 }] when due clock [{ t }] then exit 7");
    edited.args("agent.jz --resume mind").run().has_status(7);
}

#[test]
fn a_forgotten_resume_or_a_misplaced_trace_loses_nothing() {
    let first = Jazzyk::agent(COUNTER).args("--steps 5 --checkpoint mind --record run.jzr").run();
    let second =
        first.then().args("agent.jz --steps 1 --checkpoint mind").run().says(&["kept as `mind.old`"]);
    let second = second.then().args("agent.jz --steps 1 --trace=mind.old").run().has_status(2);
    let second = second.then().args("replay run.jzr --trace=agent.jz").run().has_status(2);
    second.then().args("agent.jz --steps 6 --resume mind.old").run().prints("6\n");
}

#[test]
fn a_body_connects_again_and_what_the_agent_learnt_outlasts_its_world() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let program = format!(
        "declare module body as socket (address = \"{}\", lockstep = true)
         when sense body [{{ see(X) }}] then add asp [{{ seen(X) }}],
         when each |=asp [{{ seen(X) }}] then print io [{{ $X }}]",
        listener.local_addr().unwrap()
    );
    let meet = |jazzyk: Jazzyk, thing: &str| {
        let running = jazzyk.args("--resume mind --checkpoint mind").spawn();
        let (mut world, _) = listener.accept().unwrap();
        writeln!(world, r#"{{"percepts": [["see", "{thing}"]]}}"#).unwrap();
        BufReader::new(world).lines().next().unwrap().unwrap();
        running.wait().has_status(1)
    };
    let first = meet(Jazzyk::agent(program), "owl").prints("owl\n").says(&["starts afresh"]);
    meet(first.then().arg("agent.jz"), "yak").prints("owl\nyak\n");
}

#[test]
fn an_edited_program_takes_over_what_was_learnt() {
    let program = |rule: &str, step: u32| {
        format!(
            "notify asp on initialize [{{ {rule} }}]  notify rhai on initialize [{{ const STEP = {step}; let n = 0; }}]
             update rhai [{{ n += STEP }}], when query rhai [{{ N = n }}] then add asp [{{ n(N) }}],
             when each |=asp [{{ shown(X) }}] then print io [{{ $X }}]"
        )
    };
    let first = Jazzyk::agent(program("shown(old(N)) :- n(N).", 1)).args("--steps 1 --checkpoint mind").run();
    let edited = first.prints("old(1)\n").then().file("agent.jz", program("shown(new(N)) :- n(N).", 10));
    edited.args("agent.jz --resume mind --steps 2").run().prints("new(1)\nnew(11)\n");
}

#[test]
fn the_state_of_a_module_that_is_away_is_kept() {
    let first = Jazzyk::agent(COUNTER).args("--steps 2 --checkpoint mind").run();
    let other = first
        .then()
        .file("other.jz", "print io [{ other }]")
        .args("other.jz --resume mind --checkpoint mind --steps 3");
    let other = other.run().prints("other\n").says(&["a state for `rhai`", "it is kept"]);
    other.then().args("agent.jz --resume mind --steps 4").run().prints("3\n");
}

#[test]
fn a_module_that_cannot_save_is_named_before_the_run() {
    let program = "declare module notes as python\nlog io [{ first step }], update notes [{ n = 1 }], exit";
    let run = Jazzyk::agent(program).args("--checkpoint mind").run().has_status(0).says(&["agent.jz:1:16"]);
    assert!(
        run.stderr.find("`notes` cannot save its state").unwrap() < run.stderr.find("first step").unwrap()
    );
}

fn refuses(outcome: Outcome, bytes: &[u8], cause: &str) -> Outcome {
    ["--resume bad", "--checkpoint bad", "--resume bad --checkpoint bad"].iter().fold(
        outcome,
        |outcome, flags| {
            let outcome = outcome.then().file("bad", bytes).args("agent.jz --steps 9").args(flags).run();
            assert_eq!(fs::read(outcome.folder().join("bad")).unwrap(), bytes);
            outcome.has_status(2).prints("").says(&["`bad`", cause])
        },
    )
}

#[test]
fn a_damaged_newer_or_foreign_file_is_refused_and_left_alone() {
    let mut outcome = Jazzyk::agent(COUNTER).args("--steps 2 --checkpoint mind").run();
    let whole = fs::read(outcome.folder().join("mind")).unwrap();
    for at in (12..whole.len()).step_by(19) {
        let mut flipped = whole.clone();
        flipped[at] ^= 1 << (at % 8);
        outcome = refuses(refuses(outcome, &flipped, "damaged"), &whole[..at], "cut short");
    }
    outcome = refuses(outcome, &[&whole[..8], &[2, 0, 0, 0], &whole[12..]].concat(), "of format 2");
    outcome = refuses(outcome, b"my thesis", "is not a Jazzyk checkpoint");
    outcome = outcome
        .then()
        .args("agent.jz --resume mind --seed 1234567890123")
        .run()
        .has_status(2)
        .says(&["leave out --seed"]);
    outcome = outcome.then().args("agent.jz --resume nowhere").run().has_status(2).says(&["No such file"]);
    outcome = outcome
        .then()
        .args("agent.jz --checkpoint /dev/null")
        .run()
        .has_status(2)
        .says(&["not a plain file"]);
    outcome
        .then()
        .args("agent.jz --checkpoint no/mind")
        .run()
        .has_status(1)
        .says(&["cannot write the checkpoint `no/mind`"]);
}

#[test]
fn a_full_disk_is_an_error_and_the_old_checkpoint_stays() {
    let mut running =
        Jazzyk::agent(COUNTER).args("--rate 500 --checkpoint mind --checkpoint-every 0.01").spawn();
    (0..3).for_each(|_| _ = running.next_line());
    running.limit_files_to(20);
    let run = running.wait().has_status(1).says(&["cannot write the checkpoint `mind`"]);
    assert_eq!(fs::read_dir(run.folder()).unwrap().count(), 2, "a draft is left");
    let resumed = run.then().args("agent.jz --resume mind --steps 5000").run().has_status(0);
    assert!(resumed.stdout.ends_with("\n5000\n"));
}

#[test]
fn a_resumed_run_can_be_recorded() {
    let first = wanderer().args("-D EVERY=1 --steps 40 --checkpoint mind").run();
    let second = first
        .then()
        .args("agent.jz -D EVERY=1 --resume mind --steps 80 --record run.jzr")
        .run()
        .has_status(0);
    fs::remove_file(second.folder().join("mind")).unwrap();
    replays_alike(second);
}

#[test]
fn the_checkpoint_of_format_1_resumes_for_good() {
    let kept = root().join("tests/stored/format-1");
    let resumed = wanderer().args("--steps 2000 --resume").arg(kept.join("mind.jzc")).run();
    resumed.prints(&fs::read_to_string(kept.join("mind.out")).unwrap()).has_status(0);
}
