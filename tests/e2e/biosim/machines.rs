//! Triggers and the state machine, and what a controller gets from running on the engine.

use std::fs;

use jazzyk_tests::{Jazzyk, Running, Signal, root};

use super::{colony, one_state, shipped};
use crate::arena::{TRACKS, Track, distance, track, tracks};

/// The states A, B and C, in which the body goes straight on. Each transition has its own trigger.
fn machine(transitions: &[(char, char, &str)]) -> String {
    let (mut triggers, mut table) = (String::new(), String::new());
    for (index, (from, to, trigger)) in transitions.iter().enumerate() {
        triggers += &format!("<trigger name='T{index}' {trigger}/>\n");
        table += &format!("<transition from='{from}' to='{to}' trigger='T{index}'/>\n");
    }
    let states =
        ['C', 'B', 'A'].map(|name| format!("<state name='{name}'><behavior embedded='ON'/></state>"));
    format!(
        "<controller><triggers>\n{triggers}</triggers><behaviors><behavior name='ON' type='forward'/></behaviors>
         <perceptual_schemas><schema name='POST' type='location' locX='0.5301' locY='0.5'/></perceptual_schemas>
         <states>{}</states><configuration><start_state>A</start_state>{table}</configuration></controller>",
        states.concat()
    )
}

fn states(jazzyk: Jazzyk, ticks: usize) -> String {
    tracks(&jazzyk.args(TRACKS).args(&format!("--seed 1 --steps {ticks}")).run())
        .into_iter()
        .map(|it| it.state)
        .collect()
}

const ALWAYS: &str = "type='probability' p1='1'";

#[test]
fn triggers_fire_when_they_should_the_first_true_one_wins_and_a_tick_has_one_transition() {
    let after = |seconds: f64| format!("type='timeout' duration='{seconds}'");
    let post = |kind: &str| format!("type='{kind}' subject='self' object='POST' distance='0.012'");
    for (transitions, expected) in [
        (&[('A', 'B', ALWAYS), ('B', 'C', ALWAYS), ('C', 'A', ALWAYS)][..], "ABCABCABCABC"),
        (&[('A', 'B', "type='probability' p1='0'"), ('A', 'C', ALWAYS), ('A', 'B', ALWAYS)], "ACCCCCCCCCCC"),
        (&[('A', 'B', &after(0.3)), ('B', 'A', &after(0.15))], "AAABBAAABBAA"),
        // A transition to the same state starts its time again.
        (&[('A', 'B', &after(0.3)), ('A', 'A', &after(0.2))], "AAAAAAAAAAAA"),
        (&[('A', 'B', &post("close")), ('B', 'C', &post("far"))], "AAAABBBBBCCC"),
    ] {
        assert_eq!(states(colony(1, machine(transitions)), 12), expected, "{transitions:?}");
    }
    let to_the_edge = colony(1, machine(&[('A', 'B', "type='bumped'")])).args("--set arena.speed=2");
    assert_eq!(states(to_the_edge, 5), "AAABB");
}

#[test]
fn each_probability_trigger_draws_anew_for_each_agent() {
    let third = "type='probability' p1='0.333'";
    let all = states(colony(2000, machine(&[('A', 'B', third), ('A', 'C', third)])), 2);
    for (state, share) in [('B', 0.333), ('C', 0.667 * 0.333), ('A', 0.667 * 0.667)] {
        let found = all[2000..].matches(state).count() as f64 / 2000.0;
        assert!((found - share).abs() < 0.035, "{state}: {found}");
    }
}

#[test]
fn a_library_adds_conditions_and_actions() {
    let library = "notify rhai on initialize [{ let load = 0.0; }]
        define(`is_tired', `query rhai [{ load >= 4 }]')
        define(`toil', `update rhai [{ load += $1 }]')";
    let controller = machine(&[('A', 'B', "type='condition' macro='is_tired'")])
        .replace("type='forward'", "type='action' macro='toil'")
        .replace("embedded=", "weight='1.5' embedded=");
    let with = |controller: &str| colony(1, controller).file("work.jz", library);
    assert_eq!(states(with(&controller).args("--library work.jz"), 5), "AAABB");
    let named = with(&controller);
    let config = fs::read_to_string(named.folder().join("config.xml")).unwrap();
    assert_eq!(
        states(named.file("config.xml", config.replace("</name>", "</name><library>work.jz</library>")), 5),
        "AAABB"
    );
    let misspelt = with(&controller.replace("is_tired", "is_tried")).args("--library work.jz").run();
    misspelt.has_status(2).says(&["Ant.xml:2:1", "did you mean `is_tired`?"]);
}

#[test]
fn what_expand_prints_runs_the_same_and_so_does_a_team_file() {
    let expanded = Jazzyk::default().arg("expand").arg(root().join("agents/spiral-ant/SpiralAnt.xml")).run();
    let run = |controller: &str| {
        let config = shipped("spiral-ant/config.xml").replace(">SpiralAnt<", &format!(">{controller}<"));
        let jazzyk = Jazzyk::default().file("config.xml", config).file("ant.jz", &expanded.stdout);
        let jazzyk = jazzyk.file("SpiralAnt.xml", shipped("spiral-ant/SpiralAnt.xml"));
        tracks(&jazzyk.args("config.xml --seed 5 --steps 400").args(TRACKS).run())
    };
    assert!(run("SpiralAnt") == run("ant.jz"));

    let controller = machine(&[('A', 'B', ALWAYS)]);
    let alone = || Jazzyk::default().file("Ant.XML", &controller);
    assert_eq!(states(alone().arg("Ant.XML"), 3), "ABB");
    let roster = "[[agent]]\nname = \"ant\"\nprogram = \"Ant.XML\"\ncount = 2\n";
    assert_eq!(states(alone().file("team.toml", roster).arg("team.toml"), 3), "AABBBB");
}

#[test]
fn the_trace_and_a_replay_point_into_the_xml() {
    let controller = machine(&[('A', 'B', "type='timeout' duration='0.1'")]);
    let live = colony(2, controller).args("--steps 3 --record run.jzr").run().has_status(0);
    let replay = live.then().args("replay run.jzr --agent ants(1) --trace").run().has_status(0);
    let asked = |line: &&str| line.contains("Ant.xml:2") && line.contains("elapsed arena");
    assert_eq!(replay.stderr.lines().filter(asked).count(), 1, "{}", replay.stderr);
}

#[test]
fn watch_swaps_a_controller_in_mid_run_and_the_bodies_go_on_from_where_they_are() {
    let controller = |state: &str, x: u8| {
        let goal = format!("<schema name='GOAL' type='location' locX='{x}' locY='0.5'/>");
        let attraction = "type='linear_attraction' target='GOAL' controlled_zone='0'";
        one_state(&goal, &[(1.0, attraction)]).replace("ONLY", state)
    };
    let flags = "--watch --rate 100 --set arena.tracks=- --set arena.speed=0.00001";
    let mut running = colony(3, controller("EAST", 1)).args(flags).spawn();
    let save = |running: &Running, text: &str| {
        fs::write(running.folder().join("draft"), text).unwrap();
        fs::rename(running.folder().join("draft"), running.folder().join("Ant.xml")).unwrap();
    };
    while !running.next_line().contains("EAST") {}
    save(&running, &controller("WEST", 0).replace("target='GOAL'", "target='GAOL'"));
    running.await_error(|said| said.contains("did you mean `GOAL`?") && said.contains("runs on"));
    save(&running, &controller("WEST", 0));
    running.await_error(|said| said.contains("takes over in 3 of 3"));
    while !running.next_line().contains("WEST") {}
    running.signal(Signal::INT);

    let printed = running.wait().has_status(130).stdout;
    let rows: Vec<Track> = printed.lines().skip(1).map(track).filter(|it| it.agent == "ants(0)").collect();
    for pair in rows.windows(2) {
        let stride = if pair[1].state == "EAST" { 1e-6 } else { -1e-6 };
        assert!(distance(pair[1].at, [pair[0].at[0] + stride, 0.5]) < 1e-12, "{pair:?}");
    }
    assert_eq!(rows.chunk_by(|a, b| a.state == b.state).count(), 3);
}
