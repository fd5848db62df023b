//! The `urbi` module, against a scripted server. `urbibot.rs` has it against Enki.

mod server;

use std::net::TcpListener;

use jazzyk_tests::{Jazzyk, Signal, built};
use server::{Server, agent};

#[test]
fn a_query_binds_numbers_strings_lists_and_images_in_one_round_trip() {
    let mut server = Server::of(agent(
        "when query b [{ P = gps.val; I = camera.val; /* Why; */ N = robot.Name; touch.val }]
         then { print io [{ $P $N $I }], exit }",
    ));
    server.answer(
        "jzq0: gps.val; jzq1: camera.val; jzq2: robot.Name; jzq3: touch.val;",
        b"[00000002:jzq0] [1.500000,-2]\n[00000002:other] 5\n[00000002:jzq1] BIN 3 rgb 1 1\n\n\"\xff\
          [00000002:jzq2] \"e-\\\"puck\\\"\"\r\n[00000002:jzq3] 1.000000\n",
    );
    let image = r#"{"data":b"\n\"\xff","header":("rgb",1,1)}"#;
    let outcome = server.outcome().prints(&format!("(1.5,-2) e-\"puck\" {image}\n")).has_status(0);
    assert_eq!(outcome.stderr, "");
}

#[test]
fn a_test_that_fails_stops_its_query() {
    for reply in ["[2:jzq0] 0.000000\n", "[2:jzq0] false\n", ""] {
        let mut server = Server::of(agent(
            "when query b [{ D = d.val; D > 3; E = e.val }] then exit 3 else update b [{ no() }], exit",
        ));
        server.answer("jzq0: d.val;", "[2:jzq0] -2.500000\n");
        server.answer("jzq0: (-2.5) > 3;", reply);
        server.answer("jzu0: { no() };", "");
        server.outcome().has_status(0);
    }
}

#[test]
fn values_are_sent_as_literals() {
    let mut server = Server::of(agent(
        r#"when query rhai [={ S = "\"}; reboot; # $$ é\n\\"; N = -3; L = [1e21, 1e-7, true, term("at", 1)] }=]
           then update b [{ say(S, "S\\"); x.S = 1-N; wait(5ms); y = L, }], exit"#,
    ));
    server.answer(
        r#"jzu0: { say("\x22}; reboot; # $$ é\x0a\x5c", "S\x5c"); x.S = 1-(-3); wait(5ms); y = [1000000000000000000000,0.0000001,true,"at(1)"] },"#,
        "",
    );
    server.outcome().has_status(0);
}

#[test]
fn a_value_that_urbi_cannot_hold_is_an_error_at_its_variable() {
    for (value, what) in [("#{a: 1}", "a map"), ("[1 << 60]", "past 2^53"), ("blob(1)", "bytes")] {
        let program = format!("when query rhai [{{ V = {value} }}] then\nupdate b [{{ x = V }}]");
        Server::of(agent(&program)).outcome().has_status(1).says(&["agent.jz:3:17", "`V` is", what]);
    }
}

#[test]
fn an_expression_is_read_once_a_step() {
    let program = "when query b [{ X = t.val }] and query b [{ Y  =  t.val }] then print io [{ $X $Y }]";
    let mut server = Server::of(agent(program).args("--steps 2"));
    server.answer("jzq0: t.val;", "[2:jzq0] 1\n");
    server.answer("jzq0: t.val;", "[3:jzq0] 2\n");
    server.outcome().prints("1 1\n2 2\n").has_status(0);
}

#[test]
fn updates_do_not_wait_and_their_errors_are_placed_later() {
    // A parse error has a tag of its own, and a background command fails after its receipt.
    for (tag, confirmed, line) in [("jzu1", 1, 3), ("error", 1, 3), ("jzu0", 2, 2)] {
        let mut server =
            Server::of(agent("update b [{ one(), }],\nupdate b [{ two() }],\nupdate b [{ three() }], exit"));
        (0..3).for_each(|_| drop(server.hear()));
        server.say(format!("[2:jzdone] {confirmed}\n[2:{tag}] !!! 1.4: no good\n"));
        server.confirm();
        let address = server.address.clone();
        server.outcome().has_status(1).says(&[&format!("agent.jz:{line}:"), "says: 1.4: no good", &address]);
    }
}

#[test]
fn updates_do_not_pile_up_for_a_server_that_runs_none() {
    let server = Server::of(agent("update b [{ x }], print io [{ }]").args("--rate max --set b.timeout=0.2"));
    let outcome = server.outcome().has_status(1).says(&["has not answered"]);
    assert_eq!(outcome.stdout.lines().count(), 10_000);
}

#[test]
fn with_reconnect_the_agent_may_start_before_its_server() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let program = "when query b [{ connected }] then exit else print io [{ alone }]";
    let mut agent = agent(program).args(&format!("--set b.address={address} --set b.reconnect=true")).spawn();
    assert_eq!(agent.next_line(), "alone");
    let _server = TcpListener::bind(&address).unwrap();
    agent.wait().has_status(0).says(&["cannot be reached", "trying again"]);
}

#[test]
fn a_resting_agent_hears_of_an_error() {
    let mut server = Server::of(agent("notify b on initialize [{ oops }]\nwhen false then exit"));
    server.answer("jzu0: { oops };", "[2:jzu0] *** about to fail\n[2:jzu0] !!! Unknown identifier: oops\n");
    server.outcome().has_status(1).says(&["agent.jz:2:", "about to fail\n", "Unknown identifier: oops"]);
}

#[test]
fn all_that_the_server_says_in_one_step_is_shown() {
    let mut server = Server::of(agent("update b [{ talk() }], when query b [{ x }] then exit"));
    server.hear();
    let lines = |form: &str| (0..150).map(|n| form.replace('#', &n.to_string())).collect::<String>();
    let forms = ["jzu0] *** a#", "own] *** b#", "jzq0] *** c#", "jzu0] !!! d#", "jzu0] !!! Warning e#"];
    forms.iter().for_each(|form| server.say(lines(&format!("[2:{form}.\n"))));
    server.answer("jzq0: x;", "[2:jzq0] 1\n");
    let outcome = server.outcome().has_status(1);
    assert!(outcome.stderr.starts_with(&["a#.\n", "b#.\n", "c#.\n"].map(lines).concat()), "{outcome:?}");
    for line in ["says: d#.\n", "says: Warning e#.\n"].map(lines).concat().lines() {
        assert!(outcome.stderr.contains(line), "{line} is missing: {outcome:?}");
    }
}

#[test]
fn what_a_step_cannot_hold_is_counted_and_an_error_in_it_fails_the_run() {
    let mut server = Server::of(agent("when query b [{ x }] then exit"));
    let warning = format!("[2:own] !!! Warning {}\n", "w".repeat(6 << 20));
    let flood = warning.repeat(3) + &warning.replace("Warning", "Error");
    server.answer("jzq0: x;", flood + "[2:jzq0] 1\n");
    server.outcome().has_status(1).says(&["lines left out: 2, errors among them: 1"]);
}

#[test]
fn a_bad_answer_is_an_error_at_its_expression() {
    for (reply, cause) in [
        (
            "[2:jzq1] !!! Unknown identifier: b.c\n[2:jzq1] !!! EXPR evaluation failed\n",
            "b.c; EXPR evaluation",
        ),
        ("[2:error] !!! syntax error\n", "says: syntax error"),
        ("[2:jzq1] [1,,\n", "which is no URBI value"),
        ("", "gave no value"),
    ] {
        let mut server = Server::of(agent("when query b [{ X = a; Y = b.c }] then exit"));
        server.answer("jzq0: a; jzq1: b.c;", format!("[2:jzq0] 1\n{reply}"));
        server.outcome().has_status(1).says(&["agent.jz:2:28", cause]);
    }
}

#[test]
fn a_reply_past_the_limit_is_refused_before_it_comes_even_with_reconnect() {
    let mut server = Server::of(agent("when query b [{ I = cam }] then exit").args("--set b.reconnect=true"));
    server.hear();
    server.say("[2:jzq0] BIN 16777217 jpeg\n");
    server.outcome().has_status(1).says(&["more than 16777216 bytes", "`max_reply`"]);
}

#[test]
fn a_blocked_query_yields_to_a_signal_and_to_the_timeout() {
    let program = "notify io on finalize [{ bye }] when query b [{ x }] then exit";
    let mut server = Server::of(agent(program).args("--set b.timeout=600"));
    server.hear();
    server.agent.signal(Signal::INT);
    let outcome = server.outcome().has_status(130).prints("bye\n");
    assert!(!outcome.stderr.contains("abandon"), "{outcome:?}");

    let server = Server::of(agent(program).args("--set b.timeout=0.2"));
    server.outcome().has_status(1).says(&["has not answered for 0.2 s", "`timeout`"]);
}

#[test]
fn the_late_answer_to_an_interrupted_query_is_not_taken_for_the_next() {
    let program = "when query b [{ X = x }] then { print io [{ $X }], exit }";
    let mut server = Server::of(agent(program).args("--keep-going --max-call-time 0.5"));
    server.hear();
    server.answer("jzq0: x;", "[2:jzq0] !!! stale\n[2:jzdone] 1\n[3:jzq0] \"fresh\"\n");
    server.outcome().prints("fresh\n").says(&["says: stale"]);
}

#[test]
fn a_lost_or_absent_server_is_an_error_that_names_the_address() {
    let mut server = Server::of(agent("when query b [{ x }] then exit").arg("--keep-going"));
    server.hear();
    server.hang_up();
    let address = server.address.clone();
    server.outcome().has_status(1).says(&[&address, "closed the connection", "reconnect = true"]);

    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let outcome = agent("exit").args(&format!("--set b.address={address}")).run();
    outcome.has_status(1).says(&[&address, "cannot be reached"]);
}

#[test]
fn while_the_server_is_away_queries_are_false_and_updates_are_dropped() {
    let program = "notify b on initialize [{ set_up() }]
        declare module m as rhai
        notify m on initialize [{ let seen = []; let was_away = false; }]
        when not query b [{ connected }] then {
            update b [{ dropped() }],
            when not query b [{ 1 }] then update m [{ was_away = true }]
        } else when query b [{ X = x }] then update m [{ seen.push(X) }],
        when query m [{ seen.len() == 2; }] then { update m [{ print(`${seen} ${was_away}`) }], exit }";
    let mut server = Server::of(agent(program).args("--set b.reconnect=true"));
    server.answer("jzu0: { set_up() };", "");
    server.answer("jzq0: x;", "[2:jzq0] 1\n");
    server.hear();
    server.say("[3:jzq0] \"cut sho");
    server.hang_up();
    server.accept_again();
    server.answer("jzu0: { set_up() };", "");
    server.answer("jzq0: x;", "[2:jzq0] 2\n");
    server.outcome().prints("[1, 2] true\n").has_status(0).says(&["trying again", "connected to"]);
}

#[test]
fn check_finds_what_would_confuse_the_server() {
    for (call, place, cause) in [
        ("update b [{ f(1 }]", 14, "never closed"),
        ("update b [{ f(1] }]", 16, "matches no open bracket"),
        ("update b [{ say(\"a) }]", 17, "string is never closed"),
        ("update b [{ a /* b }]", 15, "comment is never closed"),
        ("update b [{ a = BIN 4 }]", 17, "binary data"),
        ("update b [{ a = Speed }]", 17, "URBI's own"),
        ("update b [{ A = 1 }]", 13, "cannot assign"),
        ("when query b [{ a.val = 1 }] then exit", 23, "must not change"),
        ("when query b [{ X = 1; X = 2 }] then exit", 24, "bound already"),
        ("when query b [{ X > 1 }] then exit", 17, "`X`"),
        ("when query b [{ !connected }] then exit", 18, "by itself"),
    ] {
        let outcome = Jazzyk::subcommand("check", format!("declare module b as urbi\n{call}")).run();
        outcome.has_status(2).says(&[&format!("agent.jz:2:{place}"), cause]);
    }
    let own_names = "declare module b as urbi update b () [{ A = Global.x + B }]";
    Jazzyk::subcommand("check", own_names).run().has_status(0);
    agent("exit").args("--set b.address=robot").run().has_status(2).says(&["both a host and a port"]);
}

#[test]
fn it_passes_the_conformance_kit() {
    let address = server::counting();
    let kit = Jazzyk::default().args("modules --test").arg(built().join("libjzurbi.so"));
    let outcome = kit.args(&format!("--set address={address}")).run();
    assert!(outcome.status == 0 && outcome.stdout.contains("pure queries"), "{outcome:?}");
}
