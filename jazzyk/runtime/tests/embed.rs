//! Agents inside another program.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jazzyk_runtime::embed::{Loader, Program, Step};

const NOW: Duration = Duration::ZERO;

fn loader() -> Loader {
    Loader::new().module::<jazzyk_rhai::Rhai>().module::<jazzyk_io::Io>().module::<jazzyk_clock::Clock>()
}

/// The program, and a way to take what its agents have printed.
fn load(loader: Loader, text: &str) -> (Program, impl Fn() -> String) {
    let printed = Arc::new(Mutex::new(String::new()));
    let sink = Arc::clone(&printed);
    let loader = loader.on_print(move |_, line| *sink.lock().unwrap() += &format!("{line}\n"));
    (loader.load_text("a.jz", text).unwrap(), move || std::mem::take(&mut *printed.lock().unwrap()))
}

#[test]
fn agents_of_one_program_have_their_own_state_and_move_between_threads() {
    let (program, printed) =
        load(loader(), "notify rhai on initialize [{ let n = 0; }] update rhai [{ n += 1; print(n) }]");
    let (mut a, mut b) = (program.start(0).unwrap(), program.start(0).unwrap());
    assert_eq!(a.step(NOW), Ok(Step::Busy));
    std::thread::spawn(move || a.step(NOW)).join().unwrap().unwrap();
    b.step(NOW).unwrap();
    assert_eq!(printed(), "1\n2\n1\n");
}

#[test]
fn modules_are_finalized_once_however_the_agent_ends() {
    let (program, printed) =
        load(loader().define("STATUS", "3"), "notify io on finalize [{ bye }] exit STATUS");
    drop(program.start(0).unwrap());
    assert_eq!(printed(), "bye\n");
    program.start(0).unwrap().finish().unwrap();
    assert_eq!(printed(), "bye\n");

    let mut agent = program.start(0).unwrap();
    assert_eq!([agent.step(NOW), agent.step(NOW)], [Ok(Step::Ended(3)), Ok(Step::Ended(3))]);
    assert_eq!(printed(), "bye\n");
    drop(agent);
    assert_eq!(printed(), "");
}

#[test]
fn the_time_is_the_hosts() {
    let (program, printed) = load(loader(), "when now clock [{ T }] then print io [{ $T }]");
    let mut agent = program.start(0).unwrap();
    agent.step(Duration::from_millis(1500)).unwrap();
    agent.step(Duration::from_secs(86_400)).unwrap();
    assert_eq!(printed(), "1.5\n86400.0\n");
}

#[test]
fn a_seed_repeats_a_run() {
    let (program, printed) = load(loader(), "print io [{ a }] ; print io [{ b }]");
    let run = |seed| {
        let mut agent = program.start(seed).unwrap();
        (0..40).for_each(|_| _ = agent.step(NOW).unwrap());
        printed()
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn errors_come_back_located() {
    let fault = |loader: Loader, text| {
        loader.load_text("a.jz", text).and_then(|it| it.start(0)).err().unwrap().to_string()
    };
    assert!(fault(loader(), "\nprint io [{ $X }]").contains("a.jz:2:13"));
    assert!(fault(loader(), "add asp [{ p }]").contains("no module `asp`"));
    assert!(fault(loader(), "notify rhai on initialize [{ throw \"boom\" }]").contains("boom"));
    assert!(fault(loader().library("x", "libnone.so"), "skip").contains("libnone.so"));
    assert!(fault(loader().set("io", "max_line", "many"), "print io [{ }]").contains("max_line"));
    assert!(loader().load_file("none.jz").err().unwrap().to_string().contains("cannot read `none.jz`"));
}

#[test]
fn an_error_ends_only_its_step_even_an_endless_call_on_a_small_stack() {
    let text = "notify rhai on initialize [{ let n = 0; fn down(n) { down(n + 1) + 1 } }]
                update rhai [{ n += 1; if n == 1 { loop {} } else if n == 2 { down(0) } }], exit";
    let (program, _) = load(loader().max_call_time(Duration::from_millis(500)), text);
    let small = std::thread::Builder::new().stack_size(128 << 10);
    let steps = small.spawn(move || {
        let mut agent = program.start(0).unwrap();
        [(); 3].map(|()| agent.step(NOW).map_err(|error| error.to_string()))
    });
    let [endless, recursive, fine] = steps.unwrap().join().unwrap();
    assert!(endless.unwrap_err().contains("limit of 0.5 s"));
    assert!(recursive.unwrap_err().contains("max_calls"));
    assert_eq!(fine, Ok(Step::Ended(0)));
}

#[test]
fn the_trace_goes_to_the_printer() {
    let (program, printed) = load(loader().trace(), "skip");
    assert_eq!(program.start(5).unwrap().step(NOW), Ok(Step::Idle));
    assert_eq!(printed(), "seed 5\ninitialize\nstep 1\n  a.jz:1:1: do skip\nfinalize\n");
}
