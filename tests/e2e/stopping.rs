//! Signals, the call limit, and rest.

use std::time::{Duration, Instant};

use jazzyk_tests::{Jazzyk, Outcome, Running, Signal};

use crate::plugins::with_probe;

const WITH_FINALIZE: &str =
    "declare module last as rhai\nnotify last on finalize [{ print(\"finalized\") }]\n";
const ENDLESS: [&str; 4] = [
    "update rhai [{ loop { try { loop {} } catch {} } }]",
    "add asp [{ p(0). p(X+1) :- p(X). }], when |=asp [{ p(1) }] then skip",
    // Grounding that derives nothing gives clingo no moment to be interrupted.
    "add asp [{ n(1..2000). q :- n(A), n(B), n(C), n(D), A+B+C+D < 0. }], when |=asp [{ q }] then skip",
    "add plain [{ n(1..3000). q :- n(A), n(B), n(C), A+B+C < 0. }], when |=plain [{ q }] then skip \
     declare module plain as asp (engine = \"clingo\")",
];

fn endless(mst: &str) -> Jazzyk {
    Jazzyk::agent(format!("{WITH_FINALIZE}print io [{{ begun }}], {mst}"))
}

/// The promise is one second. The bound here only tells a prompt end from one by the call limit.
fn interrupted(mut agent: Running, signal: Signal) -> Outcome {
    agent.next_line();
    let sent = Instant::now();
    agent.signal(signal);
    let outcome = agent.wait();
    assert!(sent.elapsed() < Duration::from_secs(15));
    outcome
}

#[test]
fn a_signal_ends_a_sleeping_agent_after_finalize() {
    let program = format!(
        "{WITH_FINALIZE}notify clock on initialize [{{ t, 1e9 }}] notify io on initialize [{{ up }}] when due clock [{{ t }}] then exit"
    );
    for (signal, status) in [(Signal::INT, 130), (Signal::TERM, 143), (Signal::HUP, 129)] {
        interrupted(Jazzyk::agent(&program).spawn(), signal).prints("up\nfinalized\n").has_status(status);
    }
}

#[test]
fn a_signal_lets_a_busy_agent_end_its_step() {
    let program = "notify rhai on initialize [{ let a = 0; let b = 0; print(\"up\") }]
                   notify rhai on finalize [{ print(a == b) }]
                   update rhai [{ a += 1 }], update rhai [{ b += 1 }]";
    interrupted(Jazzyk::agent(program).spawn(), Signal::INT).prints("up\ntrue\n").has_status(130);
}

#[test]
fn a_signal_ends_a_stuck_agent() {
    for mst in ENDLESS {
        interrupted(endless(mst).spawn(), Signal::INT).prints("begun\nfinalized\n").has_status(130);
    }
}

#[test]
fn a_signal_ends_an_endless_finalize() {
    let program = format!("{WITH_FINALIZE}notify rhai on finalize [{{ print(\"begun\"); loop {{}} }}] exit");
    interrupted(Jazzyk::agent(program).spawn(), Signal::INT).prints("begun\nfinalized\n").has_status(130);
}

#[test]
#[ignore = "takes a while: make test-all"]
fn the_call_limit_stops_endless_scripts_and_grounding() {
    for mst in ENDLESS {
        let outcome = endless(mst).args("--max-call-time 0.3").run();
        outcome.says(&["agent.jz:3:", "0.3 s", "--max-call-time"]).prints("begun\nfinalized\n").has_status(1);
    }
}

#[test]
fn a_call_within_the_limit_is_left_alone_however_long_the_run() {
    let jazzyk = Jazzyk::agent("update rhai [{ for i in 0..1000 {} }]")
        .args("--max-call-time 0.5 --rate 20 --steps 15");
    jazzyk.run().has_status(0);
}

#[test]
fn a_module_that_gives_up_when_told_is_finalized() {
    let outcome = with_probe("wait probe [{ }]").args("--max-call-time 0.1").run();
    outcome
        .prints("probe waits\nprobe finalized\nprobe destroyed\n")
        .says(&["--max-call-time"])
        .has_status(1);
}

#[test]
fn a_module_that_will_not_give_up_is_abandoned_and_the_others_are_finalized() {
    let program = "declare module a as probe (label = \"a\") declare module b as probe (label = \"b\")
                   declare module c as probe (label = \"c\") hang b [{ }]";
    let output = "b hangs\nc finalized\nc destroyed\na finalized\na destroyed\n";
    let by_limit = with_probe(program).args("--max-call-time 0.1").run();
    by_limit.prints(output).says(&["agent.jz:2:", "--max-call-time", "abandoned"]).has_status(1);
    interrupted(with_probe(program).spawn(), Signal::INT).prints(output).says(&["abandoned"]).has_status(130);
}

#[test]
fn the_call_limit_holds_in_the_check_too() {
    let outcome = with_probe("show probe [{ Hang }]").args("--max-call-time 0.1").run();
    outcome.says(&["agent.jz:1:1", "--max-call-time"]).has_status(2);
}

#[test]
fn with_keep_going_an_interrupted_call_ends_only_its_step() {
    let jazzyk = Jazzyk::agent("print io [{ step }], update rhai [{ loop {} }], print io [{ never }]");
    jazzyk.args("--max-call-time 0.1 --keep-going --steps 2").run().prints("step\nstep\n").has_status(1);
}

#[test]
fn a_resting_agent_is_never_scheduled() {
    let program = "notify io on initialize [{ up }] when line io [{ L }] then { print io [{ $L }], exit }";
    let mut agent = Jazzyk::agent(program).interactive().spawn();
    agent.next_line();
    let switches = || -> u64 {
        let threads = std::fs::read_dir(format!("/proc/{}/task", agent.id())).unwrap();
        let statuses: Vec<_> =
            threads.map(|it| std::fs::read_to_string(it.unwrap().path().join("status")).unwrap()).collect();
        let counts =
            statuses.iter().flat_map(|status| status.lines()).filter(|line| line.contains("ctxt_switches"));
        counts.map(|line| line.split_whitespace().last().unwrap().parse::<u64>().unwrap()).sum()
    };
    let is_still = || {
        let before = switches();
        std::thread::sleep(Duration::from_millis(500));
        switches() == before
    };
    assert!((0..20).any(|_| is_still()), "it keeps waking");
    agent.type_in("awake\n");
    agent.wait().prints("up\nawake\n").has_status(0);
}

#[test]
fn a_signal_ends_an_agent_whose_output_nobody_reads() {
    let finalize = "notify io on finalize [{ bye }] notify rhai on finalize [{ print(1) }]";
    for (mst, flags) in [("print io [{ x }]", ""), ("log io [{ x }]", ""), ("update rhai [{ 1 }]", "--trace")]
    {
        // The reader takes one line, and then holds the pipe open until the agent has gone.
        let script = format!(
            r#"mkfifo pipe; echo '{finalize} {mst}' | "$0" - {flags} > pipe 2>&1 &
            exec 3< pipe; read line <&3; sleep 0.5; kill -TERM $!; wait $!"#
        );
        let folder = tempfile::tempdir().unwrap();
        let mut shell = std::process::Command::new("timeout");
        shell.args(["-s", "KILL", "30", "sh", "-c", &script]).arg(jazzyk_tests::built().join("jazzyk"));
        assert_eq!(shell.current_dir(&folder).status().unwrap().code(), Some(143), "{mst}");
    }
}

#[test]
#[ignore = "takes a while: make test-all"]
fn time_spent_suspended_does_not_count_against_a_call() {
    let mut agent = with_probe("wait probe [{ }]").args("--max-call-time 1.5").spawn();
    agent.next_line();
    std::thread::sleep(Duration::from_millis(100));
    agent.signal(Signal::STOP);
    std::thread::sleep(Duration::from_secs(2));
    agent.signal(Signal::CONT);
    std::thread::sleep(Duration::from_millis(100));
    agent.signal(Signal::INT);
    assert_eq!(agent.wait().has_status(130).stderr, "");
}

#[test]
fn a_rate_holds_steps_apart() {
    let began = Instant::now();
    Jazzyk::agent("print io [{ . }]").args("--rate 20 --steps 5").run().prints(&".\n".repeat(5));
    assert!(began.elapsed() >= Duration::from_millis(200));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly_and_a_full_disk_loudly() {
    let in_shell = |rest: &str| {
        let script = format!("(echo 'print io [{{ y }}]' | \"$0\" -; echo status $? >&2) {rest}");
        let output = std::process::Command::new("sh")
            .args(["-c", &script])
            .arg(jazzyk_tests::built().join("jazzyk"))
            .output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };
    assert_eq!(in_shell("| head -n 1"), "status 0\n");
    let full = in_shell("> /dev/full");
    assert!(full.contains("cannot write the output") && full.ends_with("status 1\n"), "{full}");
}
