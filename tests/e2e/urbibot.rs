//! Urbibot, its world in Enki, and the `urbi` module against that world.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use jazzyk_tests::{Jazzyk, Running, built, root};
use tempfile::TempDir;

fn file(name: &str) -> PathBuf {
    root().join("agents/urbibot").join(name)
}

/// Runs `play` or `trial` in `folder`, and gives its status and output.
fn command(folder: &TempDir, name: &str, arguments: &str) -> (i32, String) {
    command_with(&built().join("jazzyk"), folder, name, arguments)
}

fn command_with(jazzyk: &Path, folder: &TempDir, name: &str, arguments: &str) -> (i32, String) {
    let mut command = Command::new(file(name));
    command.args(arguments.split_whitespace()).env("JAZZYK", jazzyk).current_dir(folder);
    let output = command.output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

struct World {
    process: Child,
    address: String,
}

impl World {
    fn start(arguments: &str) -> World {
        let mut command = Command::new(file("world"));
        command.arg("--port=0").args(arguments.split_whitespace()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        World { address: line.trim_end().strip_prefix("listening on ").unwrap().to_owned(), process }
    }

    fn joined_by(&self, agent: Jazzyk) -> Jazzyk {
        agent.args(&format!("--set body.address={}", self.address))
    }

    fn urbibot(&self, arguments: &str) -> Running {
        self.joined_by(Jazzyk::default().arg(file("urbibot.jz")).args(arguments)).spawn()
    }

    /// What follows the banner, with no times.
    fn replies_to(&self, code: &str) -> Vec<String> {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all(code.as_bytes()).unwrap();
        stream.shutdown(Shutdown::Write).unwrap();
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        text.lines().skip(2).map(|line| line.split_once(':').unwrap().1.to_owned()).collect()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Reads the agent's journal up to a line with `words`, and gives the cells that it knew then.
fn cells_known_at(agent: &mut Running, words: &str) -> u32 {
    let line = std::iter::repeat_with(|| agent.next_line()).find(|line| line.contains(words)).unwrap();
    line.split(' ').nth(2).unwrap().parse().unwrap()
}

#[test]
fn urbibot_passes_check_without_a_warning() {
    for flags in ["", "-D FLEE=off -D SHOW_MAP=on"] {
        let outcome = Jazzyk::default().arg("check").arg(file("urbibot.jz")).args(flags).run().has_status(0);
        assert!(!outcome.stderr.contains("warning"), "{}", outcome.stderr);
    }
}

#[test]
#[ignore = "needs python3-enki2: make test-all"]
fn urbibot_bumps_every_pole_and_fleeing_halves_its_time_in_sight() {
    let (status, output) = command(&TempDir::new().unwrap(), "trial", "--runs 3");
    assert!(status == 0 && output.ends_with(" 3 of 3\n"), "{output}");
    let ratio = output.lines().find_map(|line| line.split_once("a ratio of ")).unwrap().1;
    assert!(ratio.parse::<f64>().unwrap() <= 0.5, "{output}");
}

#[test]
#[ignore = "needs python3-enki2: make test-all"]
fn the_judge_fails_a_robot_whose_battery_gives_out() {
    let (status, output) = command(&TempDir::new().unwrap(), "trial", "--runs 1 --battery 5");
    assert!(status == 0 && output.ends_with(" 0 of 1\n") && !output.contains("cut short"), "{output}");
}

#[test]
#[ignore = "needs python3-enki2: make test-all"]
fn a_run_that_is_cut_short_fails_its_maze_and_is_shown() {
    let folder = TempDir::new().unwrap();
    let (script, real) = (folder.path().join("jazzyk"), built().join("jazzyk"));
    let text = r#"#!/bin/sh
        case "$*" in
            *"--seed 1 "*FLEE=on) 'REAL' "$@" --steps 10; exit 1;;
            *"--seed 2 "*FLEE=off) 'REAL' "$@" --steps 10; kill -KILL $$;;
            *"--seed 3 "*FLEE=on) exec 'REAL' "$@" --steps 10;;
            *) exec 'REAL' "$@";;
        esac"#;
    std::fs::write(&script, text.replace("REAL", real.to_str().unwrap())).unwrap();
    std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o755)).unwrap();
    // With no poles, nothing else can fail a maze.
    let (status, output) =
        command_with(&script, &folder, "trial", "--runs 4 --rooms 2 --poles 0 --patrols 0");
    assert!(status == 1 && output.ends_with("sums: 3\nevery pole bumped in 1 of 4\n"), "{output}");
    let rows: Vec<_> = output.lines().skip(2).collect();
    for (row, (flee, how)) in rows.iter().zip([("on", "status 1"), ("off", "signal 9"), ("on", "status 0")]) {
        assert!(row.contains(&format!("failed: with fleeing {flee},")) && row.contains(how), "{output}");
    }
    assert_eq!(rows[3][6..], rows[4][6..], "the sums are those of the one whole maze");
}

#[test]
#[ignore = "needs python3-enki2: make test-all"]
fn the_journal_leaves_out_short_waits() {
    let (_, output) = command(&TempDir::new().unwrap(), "play", "--seed 4711 --rooms 4 --lockstep");
    let second = |line: &str| line.split(' ').next().unwrap().parse::<u32>().unwrap();
    let lines: Vec<_> = output.lines().collect();
    let waits: Vec<_> = lines.windows(2).filter(|pair| pair[1].ends_with(": wait")).collect();
    assert!(!waits.is_empty() && waits.iter().all(|pair| second(pair[1]) >= second(pair[0]) + 2), "{output}");
}

#[test]
#[ignore = "needs python3-enki2: make test-all"]
fn a_run_in_a_world_that_does_not_wait_replays_byte_for_byte_without_it() {
    let world = World::start("--speed 10 --rooms 3 --poles 2 --patrols 1");
    let live = world.urbibot("--rate max --steps 200 -D SHOW_MAP=on --record run.jzr").wait().has_status(0);
    assert!(live.stdout.contains(": explore\n") && live.stdout.lines().count() > 100, "{live:?}");
    let address = world.address.clone();
    drop(world);
    let in_its_place = TcpListener::bind(address).unwrap();
    in_its_place.set_nonblocking(true).unwrap();

    let replay = Jazzyk::default().arg("replay").arg(live.folder().join("run.jzr")).run().has_status(0);
    assert_eq!((&replay.stdout, &replay.stderr), (&live.stdout, &live.stderr));
    assert!(in_its_place.accept().is_err(), "the replay called the world");
}

#[test]
#[ignore = "needs python3-enki2: make test-all"]
fn a_run_in_lockstep_repeats_replays_and_leaves_a_picture() {
    let folder = TempDir::new().unwrap();
    let play = |more| command(&folder, "play", &format!("--lockstep --rooms 3 --poles 2 --patrols 1 {more}"));
    let (status, output) = play("--picture maze.png");
    assert!(status == 0 && output.contains("The judge: bumped 2 of 2 poles"), "{output}");
    assert!(std::fs::read(folder.path().join("maze.png")).unwrap().starts_with(b"\x89PNG"));
    assert_eq!(play("--record run.jzr").1, output);

    let journal = output.split_once("The judge").unwrap().0;
    Jazzyk::default().arg("replay").arg(folder.path().join("run.jzr")).run().has_status(0).prints(journal);
}

#[test]
#[ignore = "needs python3-enki2: make test-all"]
fn the_world_waits_for_the_agent_only_in_lockstep() {
    let program = "declare module body as urbi
        when query body [{ time() > 100 }] then { print io [{ time passes }], exit }";
    let run = |world: World, limit| world.joined_by(Jazzyk::agent(program)).args(limit).run().has_status(0);
    run(World::start(""), "").prints("time passes\n");
    run(World::start("--lockstep"), "--steps 20").prints("");
}

#[test]
#[ignore = "needs python3-enki2: make test-all"]
fn the_world_speaks_the_urbi_that_its_page_lists() {
    let replies = World::start("--lockstep").replies_to(
        r#"1 + 2 * -3; a: [size(range.val), "x;" + "\x41", !(1 < 2) || 7 % 4 == 3]; // a comment; really
        n = 2 | n += abs(-1) & if (n > 5) echo "big" else { b: n; echo "small" };
        { wait(1s); late: time() }, wheelL.speed = 99; wait(100ms); [time(), wheelL.speed]; wait(1s);
        c: gps.val = 1; d: nothing[0]; e: 1 / 0; 1 +; every(1s) ping; [4][0];"#,
    );
    let expected = [
        "notag] -5.000000",
        r#"a] [13.000000,"x;A",1.000000]"#,
        "b] 3.000000",
        "notag] *** small",
        "notag] [100.000000,12.800000]",
        "late] 1000.000000",
        "c] !!! gps.val is read-only",
        "d] !!! Unknown identifier: nothing",
        "e] !!! float division by zero",
        "error] !!! syntax error",
        "error] !!! this server does not speak URBI's every",
        "notag] 4.000000",
    ];
    assert_eq!(replies.len(), expected.len(), "{replies:#?}");
    for (reply, start) in replies.iter().zip(expected) {
        assert!(reply.starts_with(start), "{reply} is not {start}");
    }
}

#[test]
#[ignore = "needs python3-enki2: make test-all"]
fn text_comes_back_from_the_world_as_it_went_and_a_mistake_is_placed() {
    let program = r#"declare module body as urbi
        when query rhai [={ S = "\"}; wheelL.speed = 9; # é\n\\" }=] then {
            update body [{ kept = [S, -1.5] }],
            when query body [{ K = kept; I = camera.val; wheelL.speed == 0 }]
                and query rhai [{ K == [S, -1.5] && I.header == ["rgb", 60, 1] && I.data.len() == 180 }]
            then print io [{ whole }]
        },
        update body [{ wheel.speed = 1 }], exit"#;
    let world = World::start("");
    let outcome = world.joined_by(Jazzyk::agent(program)).run().prints("whole\n").has_status(1);
    outcome.says(&["agent.jz:8:", "Unknown identifier: wheel.speed"]);
}

#[test]
#[ignore = "needs python3-enki2: make test-all"]
fn a_killed_world_is_an_error_that_names_its_address() {
    let world = World::start("");
    let (mut agent, address) = (world.urbibot(""), world.address.clone());
    cells_known_at(&mut agent, "explore");
    drop(world);
    agent.wait().has_status(1).says(&[&format!("`{address}` closed the connection"), "reconnect = true"]);
}

#[test]
#[ignore = "needs python3-enki2: make test-all"]
fn with_reconnect_urbibot_outlives_its_world_and_keeps_its_map() {
    let shape = "--lockstep --rooms 3 --poles 3 --patrols 0";
    let world = World::start(shape);
    let mut agent = world.urbibot("--set body.reconnect=true --rate 100");
    let at_first = cells_known_at(&mut agent, "explore");
    let port = world.address.rsplit_once(':').unwrap().1.to_owned();
    cells_known_at(&mut agent, "bump");
    cells_known_at(&mut agent, "explore");
    drop(world);
    let when_lost = cells_known_at(&mut agent, "the body is away");
    assert!(when_lost > 2 * at_first, "it had learnt too little to tell: {at_first}, then {when_lost}");

    let _again = World::start(&format!("{shape} --port={port}"));
    assert!(cells_known_at(&mut agent, "cells known") >= when_lost);
    cells_known_at(&mut agent, "nothing is left to explore");
    agent.wait().has_status(0).says(&["trying again", "connected to"]);
}
