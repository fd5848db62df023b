//! Modules that are programs.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use jazzyk_tests::{Jazzyk, Running, Signal, root};
use rustix::process::{Pid, kill_process_group};

/// A module with the operators `ask` and `tell`. `handlers` defines a function for each call that it minds,
/// and may add to `about`.
pub fn module(handlers: &str) -> String {
    format!(
        r#"import json, os, sys, threading, time
about = {{"version": 1, "queries": ["ask"], "updates": ["tell"]}}
def describe(call): return about
{handlers}
for line in sys.stdin:
    call = json.loads(line)
    print(json.dumps(globals().get(call["call"], lambda call: {{}})(call)), flush=True)
"#
    )
}

fn with_module(handlers: &str, program: &str) -> Jazzyk {
    Jazzyk::agent(program).file("m.py", module(handlers)).args("--module m=m.py")
}

#[test]
fn a_shell_script_is_a_module_as_a_file_and_as_a_command() {
    let script = r#"#!/bin/sh
        while read -r call; do case $call in
            *'"describe"'*) echo '{"version": 1, "queries": ["ask"]}' ;;
            *'"call":"query"'*) echo '{"answers": [{"X": 1}, [{"term": "two"}]]}' ;;
            *) echo '{}' ;;
        esac; done"#;
    for place in ["m=script", "m=exec:sh script"] {
        let program = r#"when each ask m [{ X, not "Y" }] then print io [{ $X }], exit"#;
        let jazzyk = Jazzyk::agent(program).file("script", script).arg("--module").arg(place);
        std::fs::set_permissions(jazzyk.folder().join("script"), PermissionsExt::from_mode(0o755)).unwrap();
        jazzyk.run().has_status(0).prints("1\ntwo\n");
    }
}

#[test]
fn calls_come_in_the_order_of_the_life_cycle_with_their_settings() {
    let handlers = r#"
about.update(wants=["survey", "receive", "end_step"], settings=[{"name": "size", "default": 2}, {"name": "notes", "kind": "file"}])
def configure(call): return {"print": f"{call['settings']['size']} {call['files']['notes']['text']}"}
def survey(call): return {"print": " ".join(it["role"] for it in call["formulas"])}
def receive(call): return {"input": ["news"]}
def cycle(call): return {"print": call["input"], "end": "enough"}
def update(call): return {"print": call["handle"].strip()}
def initialize(call): return {"print": call["call"]}
end_step = finalize = initialize"#;
    let program =
        r#"declare module it as m (notes = "notes.txt") notify it on finalize [{ bye }] tell it [{ hi }]"#;
    let outcome = with_module(handlers, program).file("notes.txt", "text").run().has_status(0);
    outcome
        .prints("2 text\nfinalize update\ninitialize\nnews\nhi\nend_step\nbye\nfinalize\n")
        .says(&["enough"]);
}

#[test]
fn errors_point_into_the_formula() {
    let handlers = r#"
def prepare(call):
    start = call["formula"].encode().find(b"bad")
    return {"error": {"cause": "no good", "fix": "be good", "start": start, "end": start + 3}} if start > 0 else {}"#;
    let outcome = with_module(handlers, "tell m [{ é bad }],\ntell m [{ a Typo }]").run().has_status(2);
    outcome.says(&["no good", "agent.jz:1:13", "be good", "`Typo`", "agent.jz:2:13"]);
}

#[test]
fn chance_follows_the_seed_and_a_volatile_query_is_asked_again() {
    let handlers = r#"
def prepare(call): return {"volatile": True}
def query(call): return {"answers": [[call["chance"]]] * (call["chance"] % 20 == 0)}"#;
    let run = |seed| {
        with_module(handlers, "when ask m [{ X }] then { print io [{ $X }], exit 3 }").args(seed).run()
    };
    let [first, again, other] =
        ["--seed 1", "--seed 1", "--seed 2"].map(|seed| run(seed).has_status(3).stdout);
    assert!(first == again && first != other, "{first} {again} {other}");
}

#[test]
fn a_program_wakes_a_resting_agent() {
    let handlers = r#"
about.update(body=True)
rung = []
def ring(): rung.append(1); os.write(1, b'{"wake": true}\n')
def initialize(call): threading.Timer(0.2, ring).start(); return {}
def query(call): return {"answers": bool(rung)}"#;
    let outcome = with_module(handlers, "when ask m [{ }] then exit 3").args("--trace").run().has_status(3);
    assert!(outcome.stderr.matches("step ").count() <= 3, "it did not rest: {}", outcome.stderr);
}

#[test]
fn a_program_that_dies_while_the_agent_rests_is_an_error() {
    let handlers = "about.update(body=True)\ndef initialize(call): threading.Timer(0.1, os._exit, [4]).start(); return {}";
    with_module(handlers, "when ask m [{ }] then exit").run().has_status(1).says(&["`m`", "exit status: 4"]);
}

#[test]
fn a_stray_reply_between_calls_is_not_taken_for_the_next() {
    let module = "import threading\ndef update(call):\n threading.Timer(0.05, os.write, (1, b'{}\\n')).start()\n return {}";
    with_module(module, "tell m [{ }]")
        .args("--rate 2 --steps 20")
        .run()
        .says(&["`m` replied twice"])
        .has_status(1);
}

#[test]
#[ignore = "takes a while: make test-all"]
fn a_misdeed_is_a_located_error_and_the_other_modules_are_finalized() {
    let misdeeds = [
        ("os._exit(7)", "`m` ended with exit status: 7 before it replied to `update`"),
        ("os.kill(os.getpid(), 9)", "`m` ended with signal: 9"),
        ("os.system('sleep 600 &'); os._exit(3)", "`m` ended with exit status: 3"),
        ("print('hello')", "`m` wrote a line that is not JSON: \"hello\""),
        ("return []", "`m` wrote a line that is not a JSON object"),
        ("print('[' * 100000)", "`m` wrote a line that nests more than 1000 levels"),
        ("return {'x': 2 ** 64}", "`m` wrote a line that holds an integer past 64 bits"),
        ("os.write(1, b'{}\\n{}\\n')", "`m` replied twice"),
        ("while True: os.write(1, b' ' * 65536)", "longer than the limit of 16777216 bytes"),
    ];
    for (deed, cause) in misdeeds {
        let jazzyk = with_module(
            &format!("def update(call):\n {deed}"),
            "notify io on finalize [{ bye }]\ntell m [{ }]",
        );
        jazzyk.run().has_status(1).prints("bye\n").says(&[cause, "agent.jz:2:1"]);
    }
}

#[test]
fn a_wrong_answer_names_its_variable() {
    for (answer, cause) in
        [("{}", "an answer without `X`"), ("[None]", "null for `X`"), ("[{'a': 1}]", r#"{"map""#)]
    {
        let handlers = format!("def query(call): return {{'answers': [{answer}]}}");
        with_module(&handlers, "when ask m [{ X }] then exit").run().has_status(1).says(&["`m`", cause]);
    }
}

#[test]
fn a_wrong_descriptor_is_refused() {
    let faults = [
        ("about = {}", "no version"),
        ("about['version'] = 2", "newer than this jazzyk's version 1"),
        ("about['wants'] = ['cake']", "\"cake\" as one of its `wants`"),
        ("about['settings'] = [{'name': 'n', 'kind': 'int', 'default': 'x'}]", "the default of `n`"),
        ("sys.exit(5)", "exit status: 5 before it replied to `describe`"),
    ];
    for (handlers, cause) in faults {
        with_module(handlers, "exit").run().has_status(2).says(&["`m`", cause]);
    }
}

#[test]
fn an_unused_program_is_only_described() {
    let outcome = with_module("open('starts', 'a').write('x')", "exit").run().has_status(0);
    assert_eq!(std::fs::read_to_string(outcome.folder().join("starts")).unwrap(), "x");
}

/// An agent whose module is stuck in a call, and the numbers of that process and of a child of it.
fn stuck(flags: &str) -> (Running, Vec<String>) {
    let handlers = r#"
import signal, subprocess
def initialize(call):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    return {"print": f"{os.getpid()} {subprocess.Popen(['sleep', '600']).pid}"}
def update(call): time.sleep(600)"#;
    let mut agent =
        with_module(handlers, "notify io on finalize [{ bye }]\ntell m [{ }]").args(flags).spawn();
    let processes = agent.next_line().split(' ').map(str::to_owned).collect();
    (agent, processes)
}

fn await_deaths(processes: &[String]) {
    let is_alive =
        |pid| std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|it| !it.contains(") Z"));
    for _ in 0..3000 {
        if !processes.iter().any(is_alive) {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("one of {processes:?} was left behind");
}

#[test]
fn a_hang_ends_at_the_call_limit_and_leaves_no_process() {
    let (agent, processes) = stuck("--max-call-time 2");
    let outcome = agent.wait().has_status(1).says(&["longer than the limit", "agent.jz:2:1"]);
    assert!(outcome.stdout.ends_with("bye\n"));
    await_deaths(&processes);
}

#[test]
fn ctrl_c_ends_a_hang_and_leaves_no_process() {
    let (agent, processes) = stuck("");
    agent.signal(Signal::INT);
    assert!(agent.wait().has_status(130).stdout.ends_with("bye\n"));
    await_deaths(&processes);
}

#[test]
fn no_process_outlives_an_agent_that_is_killed() {
    let (agent, processes) = stuck("");
    agent.signal(Signal::KILL);
    await_deaths(&processes);
}

#[test]
fn the_terminals_ctrl_c_leaves_a_program_its_finalize() {
    let handlers =
        "about.update(body=True)\ndef finalize(call): return {'print': call['call']}\ninitialize = finalize";
    let mut agent = with_module(handlers, "when ask m [{ }] then exit").spawn();
    agent.next_line();
    kill_process_group(Pid::from_raw(agent.id() as i32).unwrap(), Signal::INT).unwrap();
    agent.wait().has_status(130).prints("initialize\nfinalize\n");
}

#[test]
#[ignore = "takes a while: make test-all"]
fn the_template_keeps_its_instances_apart_and_its_snapshots_whole() {
    let template = root().join("jazzyk/cli/templates/python/__NAME__.py");
    let outcome = Jazzyk::default().args("modules --test").arg(template).run().has_status(0);
    assert!(outcome.stdout.ends_with("9 passed, 0 failed, 2 could not be made\n"), "{}", outcome.stdout);
}
