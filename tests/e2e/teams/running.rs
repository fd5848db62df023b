//! The pool, the end of a run, and errors.

use jazzyk_tests::{Jazzyk, Signal};

use super::{cast, nodes, sorted, team};

const FAILS: &str = "print io [{ trying }], update rhai [{ throw \"broken\" }]";
const SAYS_GOODBYE: &str = "notify rhai on finalize [{ print(\"goodbye\") }]";

#[test]
fn the_run_ends_only_once_no_mail_or_timer_can_wake_anyone() {
    let waker = "notify clock on initialize [{ late, 0.05 }]
        when due clock [{ late }] then { cancel clock [{ late }], send mail [{ sleeper, up }] }";
    let sleeper =
        "when received mail [{ From, up }] then { remove mail [{ From, up }], print io [{ woken }] }";
    for threads in [1, 4] {
        let run = cast(&[("sleeper", sleeper), ("waker", waker)]).args(&format!("--threads {threads}")).run();
        run.prints("woken\n").has_status(0).says(&["came to rest"]);
    }
}

#[test]
fn no_wake_is_lost_among_many_threads() {
    let program = "notify rhai on initialize [{ let started = false; }]
        when self mail [{ node(I) }] and query rhai [{ Next = (I * 7 + 1) % 40 }] then {
            when query rhai [{ !started }] then { update rhai [{ started = true }], send mail [{ node(Next), 100 }] } ;
            when oldest mail [{ From, N }] then {
                remove mail [{ From, N }],
                when query rhai [{ Less = N - 1; N > 0 }] then send mail [{ node(Next), Less }] else print io [{ done }]
            }
        }";
    for threads in [1, 2, 8] {
        nodes(40, program)
            .args(&format!("--threads {threads}"))
            .run()
            .prints(&"done\n".repeat(40))
            .has_status(0);
    }
}

#[test]
fn lines_come_out_whole() {
    let line = "long ".repeat(2000) + "end";
    let run = nodes(8, &format!("print io [{{ {line} }}]")).args("--steps 20 --threads 4").run();
    assert!(run.has_status(0).stdout == format!("{line}\n").repeat(160));
}

#[test]
fn a_stuck_or_busy_agent_holds_up_no_other_even_on_one_thread() {
    let quick =
        "notify clock on initialize [{ t, 0.05 }] when due clock [{ t }] then { print io [{ quick }], exit }";
    let agents = [("stuck", "update rhai [{ loop {} }]"), ("busy", "update rhai [{ 1 }]"), ("quick", quick)];
    let mut running = cast(&agents).args("--threads 1 --max-call-time 600").spawn();
    assert_eq!(running.next_line(), "quick");
    running.signal(Signal::INT);
    running.wait().has_status(130);
}

#[test]
fn a_team_at_rest_is_never_scheduled() {
    let program = "notify clock on initialize [{ far, 600 }] when due clock [{ far }] then exit
        notify io on initialize [{ up }]";
    let mut running = nodes(50, program).spawn();
    (0..50).for_each(|_| _ = running.next_line());
    let switches = || {
        let threads = std::fs::read_dir(format!("/proc/{}/task", running.id())).unwrap();
        threads
            .map(|it| std::fs::read_to_string(it.unwrap().path().join("schedstat")).unwrap())
            .collect::<String>()
    };
    let is_still = |_| {
        let before = switches();
        std::thread::sleep(std::time::Duration::from_millis(200));
        before == switches()
    };
    assert!((0..25).any(is_still));
    running.kill();
}

#[test]
fn an_error_names_its_agent_and_stops_it_alone() {
    let other =
        "notify clock on initialize [{ t, 0.05 }] when due clock [{ t }] then { print io [{ fine }], exit }";
    let run = cast(&[("frail", &format!("{SAYS_GOODBYE} {FAILS}")), ("other", other)]).run().has_status(1);
    assert_eq!(sorted(&run.stdout), ["fine", "goodbye", "trying"]);
    run.says(&["frail.jz:1:", "broken", "in the agent frail", "1 of 2 agents had an error: frail"]);
}

#[test]
fn an_agent_is_restarted_as_often_as_the_file_says() {
    let run = team("[[agent]]\nname = 'frail'\nprogram = 'a.jz'\nrestart = 2").file("a.jz", FAILS).run();
    let run = run.prints("trying\ntrying\ntrying\n").has_status(1);
    assert_eq!(run.stderr.matches("frail starts again").count(), 2);
}

#[test]
fn one_mistake_of_a_thousand_agents_is_shown_a_few_times() {
    let run = nodes(1000, "update rhai [{ throw \"broken\" }]").run().has_status(1);
    assert!(run.stderr.lines().count() < 100, "{}", run.stderr);
    run.says(&["1000 of 1000 agents had an error", "and 980 more"]);
}

#[test]
fn exit_ends_one_agent_and_the_first_status_is_the_teams() {
    let run = cast(&[("a", "exit"), ("b", "exit 4"), ("c", "print io [{ c }], exit 5")]).run();
    run.prints("c\n").has_status(4).says(&["b exited with status 4"]);
}

#[test]
fn a_call_that_ignores_the_limit_costs_its_agent_alone() {
    let stuck = format!("declare module p as probe (label = \"p\") {SAYS_GOODBYE} hang p [{{ }}]");
    let team = cast(&[("stuck", &stuck), ("other", "print io [{ fine }], exit")]);
    let library = team.build_library("probe", &[]);
    let run = team
        .args("--threads 1 --max-call-time 0.1")
        .arg(format!("--module=probe={}", library.display()))
        .run();
    assert_eq!(sorted(&run.stdout), ["fine", "goodbye", "p hangs"]);
    run.has_status(1).says(&["1 of 2 agents had an error: stuck"]);
}

#[test]
fn a_signal_has_all_finalized() {
    let program = format!("{SAYS_GOODBYE} notify io on initialize [{{ up }}] update rhai [{{ 1 }}]");
    for flags in ["", "--lockstep"] {
        let mut running = nodes(3, &program).args(flags).spawn();
        (0..3).for_each(|_| _ = running.next_line());
        running.signal(Signal::TERM);
        assert_eq!(running.wait().has_status(143).stdout.matches("goodbye").count(), 3);
    }
}

#[test]
fn only_one_agent_may_read_the_input() {
    let echo = "when line io [{ L }] then { print io [{ got $L }], next io [{ }] }";
    let run =
        cast(&[("reader", echo), ("other", "print io [{ hi }], exit")]).input("one\n").run().has_status(0);
    assert_eq!(sorted(&run.stdout), ["got one", "hi"]);
    nodes(2, echo).input("one\n").run().has_status(1).says(&["standard input"]);
}

#[test]
fn a_lone_agent_is_a_team_of_one() {
    Jazzyk::agent("when self mail [{ Me }] then print io [{ $Me }], exit").run().prints("agent\n");
}
