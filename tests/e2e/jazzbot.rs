//! Jazzbot. In the real game, the server's console is the judge.

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output};

use jazzyk_tests::{Jazzyk, built, root};

fn run(program: &str, arguments: &[&str]) -> Output {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(root()).env("JAZZYK", built().join("jazzyk")).output().unwrap()
}

#[track_caller]
fn succeed(program: &str, arguments: &[&str]) -> String {
    let output = run(program, arguments);
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn script(name: &str) -> String {
    format!("{}/agents/jazzbot/{name}", root().display())
}

fn scene(name: &str) {
    succeed("python3", &["tests/e2e/jazzbot/scenes.py", name]);
}

#[test]
fn the_program_checks_without_a_warning() {
    let outcome = Jazzyk::default().arg("check").arg(script("jazzbot.jz")).run().has_status(0);
    assert_eq!(outcome.stderr, "");
}

#[test]
#[ignore = "needs Nexuiz: make test-all"]
fn it_brings_weapons_home() {
    let report = succeed(&script("trial"), &["--map=basement", "--runs=3", "--jobs=3", "--speed=4"]);
    assert!(report.ends_with("\n3 of 3\n") || report.ends_with("\n2 of 3\n"), "{report}");
}

#[test]
#[ignore = "needs Nexuiz: make test-all"]
fn the_trial_fails_a_bot_that_does_not_come_home() {
    let report =
        succeed(&script("trial"), &["--map=eggandbacon", "--item=nex", "--runs=1", "--minutes=0.05"]);
    assert!(report.ends_with("never taken, FAILED\n0 of 1\n"), "{report}");
}

#[test]
#[ignore = "needs Nexuiz: make test-all"]
fn shot_at_it_flees_and_then_takes_up_the_same_goal() {
    scene("flees");
}

#[test]
#[ignore = "needs Nexuiz: make test-all"]
fn it_greets_a_player_once() {
    scene("greets");
}

#[test]
#[ignore = "needs Nexuiz: make test-all"]
fn it_frees_itself_when_stuck() {
    scene("gets_free");
}

#[test]
#[ignore = "needs Nexuiz: make test-all"]
fn play_tells_how_to_watch_and_saves_a_picture() {
    let folder = Jazzyk::default();
    let picture = folder.folder().join("map.svg");
    let said =
        succeed(&script("play"), &["--minutes=0.2", "--speed=3", "--picture", picture.to_str().unwrap()]);
    assert!(said.contains("nexuiz +connect 127.0.0.1:") && said.contains(" s: task "), "{said}");
    let picture = std::fs::read_to_string(picture).unwrap();
    assert!(picture.matches("fill-opacity").count() >= 3 && picture.contains(">base</text>"), "{picture}");
}

#[test]
#[ignore = "needs Nexuiz: make test-all"]
fn a_wrong_map_or_item_is_refused_with_the_right_ones() {
    for (argument, fix) in
        [("--map=agressor", "aggressor"), ("-DITEM=rocket", "rocketlauncher"), ("--item=flag", "basementctf")]
    {
        let output = run(&script("play"), &[argument, "--minutes=0.1"]);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && errors.contains(fix), "{errors}");
    }
}

#[test]
#[ignore = "needs Nexuiz: make test-all"]
fn a_game_replays_byte_for_byte_once_its_server_is_gone() {
    // `play` keeps part of the output for its picture, so the whole is copied on its way.
    let copier = format!("#!/bin/bash\nexec '{}' \"$@\" > >(tee raw)\n", built().join("jazzyk").display());
    let jazzyk = Jazzyk::default().file("copier", copier);
    let folder = jazzyk.folder().to_owned();
    std::fs::set_permissions(folder.join("copier"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut play = Command::new(script("play"));
    play.args(["--minutes=0.3", "--speed=3", "--bots=1", "--record=run.jzr"]);
    assert!(
        play.current_dir(&folder).env("JAZZYK", folder.join("copier")).output().unwrap().status.success()
    );
    let raw = std::fs::read_to_string(folder.join("raw")).unwrap();
    assert!(raw.contains(" s: task ") && raw.ends_with("map end\n"), "{raw}");
    jazzyk.args("replay run.jzr").run().prints(&raw).has_status(0);
}
