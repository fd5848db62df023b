//! What makes steps quick, seen from outside and without a clock.

use jazzyk_tests::{Jazzyk, root};

use crate::plugins::with_probe;

#[test]
fn a_step_on_scalars_allocates_nothing() {
    let program = "declare module m as rhai
        notify m on initialize [{ let s = 0; let n = 0; let x = 0.5; }]
        first { when query m [{ n < 0 }] then exit 1 ; skip },
        { when query m [{ s == 0 }] then update m [{ s = 1 }] ;
          when query m [{ s == 1 }] and not query m [{ x < 0.0 }] then update m [{ s = 2; x += 1.5 }] ;
          when query m [{ s == 2 }] and query m [{ K = n % 7 }] then update m [{ s = 3; n += K + 1 }] ;
          when query m [{ s == 3 }] and (query m [{ K = 1 }] or query m [{ K = 2 }]) then update m [{ s = 0; n += K }] ;
          when query m [{ n > 5 }] or false then update m [{ n -= 1 }] }";
    let allocations = |steps: u32| {
        let jazzyk = Jazzyk::agent(program).args(&format!("--seed 1 --steps {steps}"));
        let counter = jazzyk.build_library("count_allocations", &[]);
        jazzyk.env("LD_PRELOAD", counter).run().has_status(0).stderr.parse::<i64>().unwrap()
    };
    let (few, many) = (allocations(1000), allocations(101_000));
    // Threads that start and end race for a handful.
    assert!(few > 100 && (many - few).abs() < 20, "{few} allocations, then {many}");
}

#[test]
fn a_plugin_in_c_can_sift() {
    let rules = (0..4).map(|rule| format!("when count probe [{{ }}] then print io [{{ {rule} }}]"));
    let outcome = with_probe(&rules.collect::<Vec<_>>().join(" ; ")).args("--steps 5 --trace").run();
    outcome
        .prints("1\n2\n3\n0\n1\nprobe finalized\nprobe destroyed\n")
        .says(&["agent.jz:1:6: sift 4 guards on probe => 1 worth asking"]);
}

#[test]
fn a_notification_on_cycle_is_seen_by_a_guard_that_was_false() {
    let program = "notify rhai on initialize [{ let n = 0; }] notify rhai on cycle [{ n += 1 }]
                   when query rhai [{ n == 3 }] then exit 7";
    Jazzyk::agent(program).args("--steps 5").run().has_status(7);
}

#[test]
fn the_couriers_run_is_the_same_with_the_fast_paths_off() {
    let plain = "--set beliefs.engine=clingo --set goals.engine=clingo \
                 --set body.engine=rhai --set map.engine=rhai --set screen.engine=rhai";
    for seed in 0..3 {
        let courier =
            || Jazzyk::default().arg(root().join("agents/courier/courier.jz")).arg(format!("--seed={seed}"));
        courier().args(plain).run().prints(&courier().run().has_status(0).stdout);
    }
}
