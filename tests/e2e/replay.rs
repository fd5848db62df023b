//! Recording and replaying.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use jazzyk_tests::{Jazzyk, Outcome, Signal, root};

/// Reads a line, a timer, the time and chance, and makes picks.
pub const RESTLESS: &str = "
notify clock on initialize [{ tick, 0.01 }]
notify rhai on initialize [{ let ticks = 0; }]
notify rhai on finalize [{ print(`ticks: ${ticks}`) }]
when line io [{ L }] then { print io [{ read $L }], next io [{ }] } ;
when due clock [{ tick }] and now clock [{ T }] then {
    update rhai [{ ticks += 1 }], start clock [{ tick, 0.01 }],
    { print io [{ left at $T }] ; when chance clock [{ 0.5 }] then print io [{ right at $T }] },
    when query rhai [{ ticks == 6 }] then exit 4
}";

const COUNTER: &str = "notify rhai on initialize [{ let n = 0; }]
notify rhai on finalize [{ print(`last: ${n}`) }]
{ update rhai [{ n += 1 }] ; update rhai [{ n += 2 }] }, when query rhai [{ N = n }] then print io [{ $N }]";

/// With the program gone, it must print and end as the run did.
#[track_caller]
pub fn replays_alike(run: Outcome) -> Outcome {
    let (stdout, status) = (run.stdout.clone(), run.status);
    let _ = fs::remove_file(run.folder().join("agent.jz"));
    run.then().args("replay run.jzr").run().prints(&stdout).has_status(status)
}

fn recorded(program: &str, flags: &str) -> Outcome {
    Jazzyk::agent(program).args("--record run.jzr").args(flags).run()
}

#[test]
fn the_courier_replays_byte_for_byte() {
    for seed in 0..3 {
        let courier = Jazzyk::default().arg(root().join("agents/courier/courier.jz"));
        let run = courier.args(&format!("--seed {seed} --record run.jzr")).run();
        assert!(run.stdout.lines().count() > 5);
        replays_alike(run);
    }
}

#[test]
fn time_input_and_chance_replay() {
    let run = Jazzyk::agent(RESTLESS).args("--record run.jzr").input("one\ntwo\n").run().has_status(4);
    assert!(run.stdout.contains("read two") && run.stdout.ends_with("ticks: 6\n"), "{run:?}");
    replays_alike(run);
}

#[test]
fn a_socket_agent_replays_with_no_world_and_sends_nothing() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let program = format!(
        "declare module body as socket (address = \"{}\", lockstep = true)
         when sense body [{{ see(X) }}] then {{ print io [{{ saw $X }}], act body [{{ take(X) }}] }}",
        listener.local_addr().unwrap()
    );
    let running = Jazzyk::agent(program).args("--record run.jzr").spawn();
    let (mut world, _) = listener.accept().unwrap();
    let mut said = BufReader::new(world.try_clone().unwrap()).lines();
    for round in 0..20 {
        writeln!(world, r#"{{"percepts": [["see", {round}], ["see", "a"], ["see", [1.5, "B"]]]}}"#).unwrap();
        while !said.next().unwrap().unwrap().contains("done") {}
    }
    writeln!(world, r#"{{"end": "dusk"}}"#).unwrap();
    drop((world, said));
    let run = running.wait().has_status(0);
    assert!(run.stdout.lines().count() >= 20);
    replays_alike(run).says(&["`body` ended the run: dusk"]);
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err(), "the replay connected");
}

#[test]
fn a_world_that_hangs_up_fails_the_replay_alike() {
    let program = r#"declare module body as socket (address = "exec:sh world.sh")
        when sense body [{ see(X) }] then print io [{ saw $X }]"#;
    let world = r#"echo '{"percepts": [["see", 1]]}'; sleep 0.1"#;
    let run = Jazzyk::agent(program).file("world.sh", world).args("--record run.jzr").run().has_status(1);
    let errors = run.stderr.clone();
    assert_eq!(replays_alike(run).stderr, errors);
}

#[test]
fn a_script_that_sees_the_world_is_left_out_and_its_answers_stand_in() {
    let program = "notify python on initialize [{ import os; print('up') }]
        update python [{ n = int.from_bytes(os.urandom(4), 'big'); print(n); open('touched', 'w') }],
        when query python [{ N = n }] then { print io [{ got $N }], update rhai [{ print(rand()) }] }";
    let run = recorded(program, "--steps 5").has_status(0);
    fs::remove_file(run.folder().join("touched")).unwrap();
    assert!(!replays_alike(run).folder().join("touched").exists());
}

#[test]
fn a_recording_holds_every_file_flag_and_command_output_of_its_program() {
    let program = "include(`parts/words.m4')\ndeclare module b as asp (file = \"missing.lp\")
        when |=b [{ p(X) }] then print io [{ $X WORD FLAG m4_esyscmd(echo $$) }]";
    let run = Jazzyk::agent(program)
        .file("parts/words.m4", "define(`WORD', `included')")
        .file("parts/facts.lp", "p(1..9).")
        .args(
            "-D FLAG=defined --set b.file=parts/facts.lp --allow-shell --literal --steps 9 --record run.jzr",
        )
        .run()
        .has_status(0);
    assert!(run.stdout.contains("included defined"), "{run:?}");
    fs::remove_dir_all(run.folder().join("parts")).unwrap();
    replays_alike(run);
}

#[test]
fn errors_replay_with_and_without_keep_going() {
    let program = "notify rhai on initialize [{ let n = 0; }]
        update rhai [{ n += 1; print(n); if n % 3 == 0 { throw \"third\" } }]";
    for flags in ["--steps 7", "--steps 7 --keep-going"] {
        let run = recorded(program, flags).has_status(1);
        let errors = run.stderr.clone();
        assert_eq!(replays_alike(run).stderr, errors);
    }
}

#[test]
fn a_call_that_ran_out_of_time_does_so_again_at_once() {
    let run =
        recorded("print io [{ before }], update rhai [{ loop {} }]", "--max-call-time 0.1").has_status(1);
    replays_alike(run).says(&["longer than the limit", "at step 1"]);
}

#[test]
fn a_replay_names_the_first_step_at_which_an_edited_program_diverges() {
    let run = recorded(COUNTER, "--seed 1 --steps 30").has_status(0);
    let step = 1 + run.stdout.lines().position(|line| line.parse::<u32>().unwrap() > 10).unwrap();
    let before: String = run.stdout.split_inclusive('\n').take(step - 1).collect();
    let edited = COUNTER.replace("[{ N = n }]", "[{ N = n; n <= 10 }]");
    let same = run
        .then()
        .file("edited.jz", format!("// moved\n{COUNTER}"))
        .args("replay run.jzr --program edited.jz");
    let replay =
        same.run().has_status(0).then().file("edited.jz", edited).args("replay run.jzr --program edited.jz");
    replay
        .run()
        .has_status(1)
        .prints(&before)
        .says(&[&format!("diverges from the recording at step {step}:")]);
}

#[test]
fn a_recording_that_a_kill_cut_off_replays_up_to_the_cut() {
    let mut running = Jazzyk::agent(COUNTER).args("--rate 1000 --record run.jzr").spawn();
    (0..20).for_each(|_| _ = running.next_line());
    let run = running.kill();
    let printed = run.stdout.clone();
    let replay = run.then().args("replay run.jzr").run().has_status(0).says(&["cut off after step"]);
    assert!(printed.starts_with(&replay.stdout), "{replay:?}");
    assert!(replay.stdout.lines().count() + 1 >= printed.lines().count());
}

#[test]
fn a_run_that_was_stopped_replays_with_its_finalize() {
    let mut running = Jazzyk::agent(COUNTER).args("--rate 1000 --record run.jzr").spawn();
    running.next_line();
    running.signal(Signal::INT);
    let run = running.wait().has_status(130);
    let printed = run.stdout.clone();
    assert!(printed.contains("last: "));
    run.then().args("replay run.jzr").run().prints(&printed).has_status(0).says(&["stopped by a signal"]);
}

#[test]
fn a_cut_or_a_flipped_bit_anywhere_gives_a_true_start_and_says_so() {
    let mut outcome = recorded(COUNTER, "--seed 2 --steps 12");
    let (whole, printed) = (fs::read(outcome.folder().join("run.jzr")).unwrap(), outcome.stdout.clone());
    for at in (0..whole.len()).step_by(17) {
        let mut flipped = whole.clone();
        flipped[at] ^= 1 << (at % 8);
        for (bytes, is_cut) in [(&whole[..at], true), (&flipped[..], false)] {
            outcome = outcome.then().file("bad.jzr", bytes).args("replay bad.jzr").run();
            assert!(printed.starts_with(&outcome.stdout), "at {at}: {outcome:?}");
            let has_all = outcome.stdout == printed;
            assert!(outcome.stderr.contains("recording") || is_cut && has_all, "at {at}: {outcome:?}");
            assert!(is_cut || outcome.status != 0, "at {at}: {outcome:?}");
        }
    }
}

#[test]
fn only_a_recording_is_replayed_or_written_over() {
    let run = Jazzyk::agent(COUNTER).args("--record agent.jz").run();
    let run = run.has_status(2).says(&["`agent.jz` is not a Jazzyk recording, so it is not written over"]);
    assert_eq!(fs::read_to_string(run.folder().join("agent.jz")).unwrap(), COUNTER);
    let run = run.then().args("replay agent.jz").run().has_status(2).says(&["is not a Jazzyk recording"]);
    let run = run.then().file("new.jzr", b"JZRECORD\x02\0\0\0").args("replay new.jzr").run();
    let run = run.has_status(2).says(&["of format 2", "newer jazzyk"]);
    let run = run.then().args("new.jzr").run().has_status(2).says(&["is a recording, not a program"]);
    let run = run.then().args("agent.jz --record /dev/full").run();
    run.has_status(2).prints("").says(&["cannot write the recording `/dev/full`: No space left on device"]);
}

#[test]
fn a_disk_that_fills_ends_the_run_and_what_was_written_replays() {
    let mut running = Jazzyk::agent(COUNTER).args("--rate 1000 --record run.jzr").spawn();
    running.next_line();
    running.limit_files_to(4000);
    let run = running.wait().has_status(1).says(&["cannot write the recording `run.jzr`"]);
    assert_eq!(run.stderr.matches("error").count(), 1);
    let printed = run.stdout.clone();
    let replay = run.then().args("replay run.jzr").run().has_status(0);
    assert!(!replay.stdout.is_empty() && printed.starts_with(&replay.stdout));
}

#[test]
fn a_replay_finds_the_libraries_of_its_run() {
    let jazzyk = Jazzyk::agent("update mine [{ print(rand()) }]");
    replays_alike(jazzyk.args("--module mine=libjzrhai.so --steps 3 --record run.jzr").run().has_status(0));
}

#[test]
fn the_recording_of_format_1_replays_for_good() {
    let kept = root().join("tests/stored/format-1");
    let replay = Jazzyk::default().arg("replay").arg(kept.join("run.jzr")).run();
    replay.prints(&fs::read_to_string(kept.join("run.out")).unwrap()).has_status(0);
}
