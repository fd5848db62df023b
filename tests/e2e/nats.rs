//! Mail between processes, through a real `nats-server`.

mod access;
mod server;

use std::process::Command;

use jazzyk_tests::{Jazzyk, Running, Signal, root};

use self::server::Server;
use crate::mail::{assert_all_is_delivered, team};

const LOST_TOUCH: &str = "lost touch with the broker";
/// Each line of input sends `n(…)` to the relay for the next `BATCH` numbers; a line `end` ends all.
const SOURCE: &str = r#"
    declare module count as rhai
    notify count on initialize [{ let sent = 0; }]
    when line io [{ L }] then {
        next io [{ }],
        when query count [{ L == "end" }] then { send mail [{ relay, end }], exit } else {
            { when each query count [{ N = one_of(sent..sent + BATCH) }] then send mail [{ relay, n(N) }] },
            update count [{ sent += BATCH }]
        }
    }"#;
const RELAY: &str = r#"
    when oldest mail [{ source, M }] then {
        send mail [{ sink, M }], remove mail [{ source, M }], when query rhai [{ M == "end" }] then exit
    }"#;
const SINK: &str = r#"
    notify io on initialize [{ ready }]
    when oldest mail [{ _, M }] then {
        remove mail [{ _, M }], when query rhai [{ M == "end" }] then exit else print io [{ $M }]
    }"#;
const PIPELINE: &[(&str, &str)] = &[("source", SOURCE), ("relay", RELAY), ("sink", SINK)];

fn on_broker(jazzyk: Jazzyk, url: &str, only: &str) -> Jazzyk {
    let variables = ["USER", "PASSWORD", "TOKEN", "NKEY", "CREDS", "CA", "CERT", "KEY"];
    let jazzyk = variables.iter().fold(jazzyk, |jazzyk, name| jazzyk.env(&format!("NATS_{name}"), ""));
    jazzyk.args(&format!("--broker {url} --only {only}"))
}

fn process(agents: &[(&str, &str)], url: &str, only: &str) -> Jazzyk {
    on_broker(team(agents), url, only)
}

fn source(server: &Server, batch: usize) -> Jazzyk {
    process(PIPELINE, &server.url(), "source").args(&format!("-D BATCH={batch}"))
}

/// Once it has connected.
fn sink(server: &Server) -> Running {
    let mut sink = process(PIPELINE, &server.url(), "sink").spawn();
    assert_eq!(sink.next_line(), "ready");
    sink
}

#[track_caller]
fn assert_next(sink: &mut Running, numbers: std::ops::Range<usize>) {
    for number in numbers {
        assert_eq!(sink.next_line(), format!("n({number})"));
    }
}

#[test]
#[ignore = "needs nats-server: make test-all"]
fn each_of_100_000_letters_comes_once_and_in_order_while_the_broker_is_killed() {
    let mut server = Server::start();
    let mut sink = sink(&server);
    let relay = process(PIPELINE, &server.url(), "relay").spawn();
    let mut source = source(&server, 10_000).args("--max-call-time 90").interactive().spawn();
    let mut seen = 0;
    for kill in 0..5 {
        // One batch is under way when the broker dies, and one is sent while it is down.
        source.type_in("go\n");
        let until = kill * 20_000 + 1 + kill * 997;
        assert_next(&mut sink, seen..until);
        seen = until;
        server.kill();
        source.type_in("go\n");
        sink.await_error(|said| said.contains(LOST_TOUCH));
        server.restart();
    }
    source.type_in("end\n");
    assert_next(&mut sink, seen..100_000);
    assert_eq!(sink.wait().has_status(0).stdout.lines().count(), 100_001);
    for process in [source, relay] {
        process.wait().has_status(0).says(&[LOST_TOUCH]).prints("");
    }
    server.await_letters("team", 0);
}

#[test]
#[ignore = "needs nats-server: make test-all"]
fn mail_waits_for_a_process_that_is_down_even_over_the_brokers_restart() {
    let mut server = Server::start();
    source(&server, 3).input("go\nend\n").run().has_status(0);
    server.restart();
    process(PIPELINE, &server.url(), "relay").run().has_status(0);
    sink(&server).wait().has_status(0).prints("ready\nn(0)\nn(1)\nn(2)\n");
    server.await_letters("team", 0);
}

#[test]
#[ignore = "needs nats-server: make test-all"]
fn what_a_receiver_has_not_removed_comes_again_however_it_ends() {
    const AGENTS: &[(&str, &str)] = &[
        ("ann", "send mail [{ bob, keep(1) }], send mail [{ bob, keep(2) }], send mail [{ bob, job }], exit"),
        (
            "bob",
            "when received mail [{ _, job }] then {
                remove mail [{ _, job }], when each received mail [{ _, M }] then print io [{ $M }]
            }",
        ),
    ];
    let server = Server::start();
    for (round, signal) in [Signal::KILL, Signal::TERM, Signal::KILL].into_iter().enumerate() {
        process(AGENTS, &server.url(), "ann").run().has_status(0);
        let mut bob = process(AGENTS, &server.url(), "bob").spawn();
        for _ in 0..=round {
            assert_eq!([bob.next_line(), bob.next_line()], ["keep(1)", "keep(2)"]);
        }
        let outcome = if signal == Signal::KILL {
            server.await_letters("team", 2 * round as u64 + 2);
            bob.kill()
        } else {
            bob.signal(signal);
            bob.wait()
        };
        assert_eq!(outcome.stdout.lines().count(), 2 * round + 2, "{outcome:?}");
    }
}

#[test]
#[ignore = "needs nats-server: make test-all"]
fn a_relay_that_is_killed_may_repeat_letters_but_loses_none() {
    const COUNT: usize = 8000;
    let server = Server::start();
    let _source = source(&server, COUNT).input("go\n").spawn();
    let (mut sink, mut next) = (sink(&server), 0);
    for goal in [1, COUNT / 2, COUNT] {
        let relay = process(PIPELINE, &server.url(), "relay").spawn();
        while next < goal {
            let number: usize = sink.next_line().trim_matches(['n', '(', ')']).parse().unwrap();
            assert!(number <= next, "{next} is missing");
            next = next.max(number + 1);
        }
        relay.kill();
    }
}

#[test]
#[ignore = "needs nats-server: make test-all"]
fn letters_that_a_dead_broker_never_got_are_counted() {
    for (limit, named) in
        [("--set mail.patience=0.2", "`patience`"), ("--max-call-time 5", "--max-call-time")]
    {
        let mut server = Server::start();
        let mut source = source(&server, 2).args(limit).interactive().spawn();
        source.type_in("go\n");
        server.await_letters("team", 2);
        server.kill();
        source.type_in("go\nend\n");
        source.wait().has_status(1).says(&["letters may be lost", &server.url(), named]);
    }
}

#[test]
#[ignore = "needs nats-server: make test-all"]
fn a_team_may_have_any_name() {
    let server = Server::start();
    let named = |only| {
        let jazzyk = process(PIPELINE, &server.url(), only).args("-D BATCH=1");
        let file = std::fs::read_to_string(jazzyk.folder().join("team.toml")).unwrap();
        jazzyk.file("team.toml", format!("name = \"é 1%.*>/~\"\n{file}"))
    };
    named("source,relay").input("go\nend\n").run().has_status(0);
    server.await_letters("~C3~A9~201~25~2E~2A~3E~2F~7E", 2);
    named("sink").run().has_status(0).prints("ready\nn(0)\n");
}

#[test]
#[ignore = "needs nats-server: make test-all"]
fn an_agent_runs_in_one_process_only() {
    let server = Server::start();
    let _first = sink(&server);
    let second = process(PIPELINE, &server.url(), "relay,sink").run();
    second.has_status(1).says(&["another process already runs `sink`", "--only"]);
}

#[test]
#[ignore = "needs nats-server: make test-all"]
fn values_cross_whole_and_mail_comes_back_from_afar() {
    const VALUE: &str = r#"v((1,2.5,"é\n\"",true),-f(x),9223372036854775807)"#;
    let ann = format!(
        r#"notify mail on initialize [{{ bob, {VALUE} }}]
        when oldest mail [{{ bob, M }}] and query rhai [{{ Big = "x"; Big.pad(5000, "x"); true }}] then {{
            remove mail [{{ bob, M }}], print io [{{ $M }}], send mail [{{ bob, Big }}], send mail [{{ deaf, hello }}]
        }} ;
        when oldest mail [{{ postmaster, undelivered(To, _, Why) }}] then {{
            remove mail [{{ postmaster, _ }}], print io [{{ $To $Why }}], when query rhai [{{ To == "deaf" }}] then exit
        }}"#
    );
    let bob = "when oldest mail [{ F, M }] then { remove mail [{ F, M }], send mail [{ F, M }] }";
    let agents = [("ann", &*ann), ("bob", bob), ("deaf", "exit")];
    let server = Server::with("jetstream { store_dir: store }\nmax_payload: 4096");
    let _others = process(&agents, &server.url(), "bob,deaf").spawn();
    let outcome = process(&agents, &server.url(), "ann").args("--record run.jzr").run().has_status(0);
    let expected = format!("{VALUE}\nbob too_large\ndeaf no_mailbox\n");
    drop(server);
    outcome.prints(&expected).then().args("replay run.jzr").run().has_status(0).prints(&expected);
}

#[test]
#[ignore = "needs nats-server: make test-all"]
fn what_is_no_letter_gets_a_warning_and_stops_nothing() {
    let server = Server::start();
    let sink = sink(&server);
    for payload in [
        "hello",
        r#"{"version": 2}"#,
        r#"{"version": 1, "from": "x", "message": {"map": {"a": [1]}}, "more": 0}"#,
        r#"{"version": 1, "from": "x", "message": {"term": "end"}}"#,
    ] {
        assert!(server.request("jazzyk.team.sink", payload)["seq"].is_u64());
    }
    sink.wait()
        .has_status(0)
        .says(&["\"hello\" to `sink` is dropped", "not JSON"])
        .prints("ready\n{\"a\":(1,)}\n");
    server.await_letters("team", 1);
}

#[test]
#[ignore = "needs nats-server and nats-py: make test-all"]
fn the_manuals_python_program_joins() {
    let server = Server::start();
    let jazzyk = crate::docs::team_of("doc/modules/mail.md").args("--set mail.guests=customer");
    let seller = on_broker(jazzyk, &server.url(), "seller").spawn();
    server.await_letters("market", 0);
    let mut python = Command::new("python3");
    python.arg("customer.py").arg(server.url()).env("PYTHONPATH", root().join("target/tools/nats"));
    let output = python.current_dir(seller.folder()).output().unwrap();
    let answer = "{'term': 'price', 'args': [{'term': 'tea', 'args': []}, 3]}\n";
    assert_eq!(String::from_utf8_lossy(&output.stdout), answer, "{output:?}");
    server.await_letters("market", 0);
}

#[test]
#[ignore = "needs nats-server: make test-all"]
fn the_couriers_work_in_three_processes() {
    let server = Server::start();
    let start = |only| {
        let jazzyk = Jazzyk::default().arg(root().join("agents/couriers/team.toml"));
        on_broker(jazzyk, &server.url(), only).args("-D SECONDS_A_BLOCK=0.001").spawn()
    };
    let processes = ["dispatcher", "courier(0),courier(2)", "courier(1),courier(3)"].map(start);
    assert_all_is_delivered(&processes.map(|process| process.wait().has_status(0).stdout).concat());
}
