//! Sonar against where the server lets a player walk.

use super::puppet::Puppet;
use super::server::{Server, eventually};

const ME: i64 = 1;

/// The spawn points of the present map, as the server has them.
fn spawn_points(server: &Server) -> Vec<[f64; 3]> {
    let is_spawn = |&entity: &i64| server.field(entity, "classname") == "info_player_deathmatch";
    let count = server.rcon("prvm_edictcount server");
    let count =
        count.split(|letter: char| !letter.is_ascii_digit()).find_map(|word| word.parse().ok()).unwrap();
    (1..count).filter(is_spawn).map(|entity| server.vector(entity, "origin")).collect()
}

/// Walks at a wall until the server stops it. A wall at a slant turns it aside, which gives `None`.
fn walk_until_stopped(server: &Server, me: &mut Puppet, from: [f64; 3], yaw: f64) -> Option<[f64; 2]> {
    let (sin, cos) = yaw.to_radians().sin_cos();
    let progress = |[x, y, z]: [f64; 3]| {
        let (x, y) = (x - from[0], y - from[1]);
        ((y * cos - x * sin).abs() < 4.0).then_some([x * cos + y * sin, z - from[2]])
    };
    me.act(&format!("turn to {yaw}"));
    me.act("move forward");
    eventually("it sets off", || (server.vector(ME, "origin") != from).then_some(()));
    let mut last = [0.0; 2];
    let end = eventually("it stops", || {
        server.pass(0.2);
        let Some(now) = progress(server.vector(ME, "origin")) else { return Some(None) };
        ((std::mem::replace(&mut last, now)[0] - now[0]).abs() < 0.1).then_some(Some(now))
    });
    me.act("move stop");
    eventually("the key is up", || (server.vector(ME, "movement") == [0.0; 3]).then_some(()));
    end
}

/// From each spawn point in four directions. Gives the rise of each walk that ended at a wall.
fn walk_to_walls(server: &Server, me: &mut Puppet) -> Vec<f64> {
    let mut rises = Vec::new();
    for spawn in spawn_points(server) {
        for yaw in [0.0, 90.0, 180.0, 270.0] {
            let from = server.put(ME, spawn);
            me.wait_at(from);
            let sonar = me.walk(yaw, 1000.0);
            if sonar.0[1] != "wall" || sonar.number(0) < 10.0 {
                continue;
            }
            let Some([distance, rise]) = walk_until_stopped(server, me, from, yaw) else { continue };
            let error = (distance - sonar.number(0)).abs().max((rise - sonar.number(2)).abs());
            assert!(error <= 2.0, "from {from:?} to {yaw}: walked {distance} and rose {rise}, but {sonar:?}");
            rises.push(rise);
        }
    }
    rises
}

#[test]
#[ignore = "needs darkplaces-server and nexuiz-data: make test-all"]
fn sonar_agrees_with_where_walking_stops() {
    let server = Server::start("+slowmo 4 +map downer");
    let mut me = Puppet::join(&server, "");
    let mut rises = walk_to_walls(&server, &mut me);
    server.rcon("changelevel aggressor");
    me.wait_for("map name aggressor");
    me.wait_for("body state alive");
    rises.extend(walk_to_walls(&server, &mut me));
    println!("{} walks agree", rises.len());
    assert!(rises.len() >= 15 && rises.iter().any(|rise| rise.abs() > 30.0), "too few walks: {rises:?}");
    me.leave();
}

#[test]
#[ignore = "needs darkplaces-server and nexuiz-data: make test-all"]
fn sonar_warns_of_lava_that_burns() {
    let server = Server::start("+slowmo 4 +g_spawnshieldtime 0 +map stormkeep2");
    let mut me = Puppet::join(&server, "");
    let ways = spawn_points(&server)
        .into_iter()
        .flat_map(|spawn| (0..12).map(move |turn| (spawn, f64::from(turn * 30))));
    let mut place = None;
    let (_, yaw) = { ways }
        .find(|&(spawn, yaw)| {
            if place.replace(spawn) != Some(spawn) {
                me.wait_at(server.put(ME, spawn));
            }
            me.walk(yaw, 600.0).0[1] == "lava"
        })
        .expect("no way leads to lava");
    assert_eq!(me.ray(0.0, -90.0, 36.0).0, ["36", "floor"]);

    server.set(ME, "health", "100000");
    me.act(&format!("turn to {yaw}"));
    me.act("move forward 100");
    const LAVA: f64 = -5.0;
    eventually("it is in lava", || (server.number(ME, "watertype") == LAVA).then_some(()));
    me.act("move stop");
    me.wait_for("liquid lava");
    me.wait_for_event("body damage");
    me.leave();
}
