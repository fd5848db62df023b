//! The connection through deaths and maps, and the ways in which it ends.

use std::net::UdpSocket;

use jazzyk_tests::{Jazzyk, Signal};

use super::puppet::Puppet;
use super::server::{Server, eventually, free_port};

const IDLER: &str = "declare module body as nexuiz when sense body [{ gps 1 2 3 }] then skip";

#[test]
fn no_server_is_an_error() {
    let address = format!("127.0.0.1:{}", free_port());
    let run = Jazzyk::agent(IDLER).args(&format!("--keep-going --set body.address={address}")).run();
    run.has_status(1).says(&[&format!("no Nexuiz server answers at `{address}`"), "start the server first"]);
}

#[test]
fn a_port_that_keeps_quiet_is_an_error() {
    let quiet = UdpSocket::bind("127.0.0.1:0").unwrap();
    let settings = format!("--set body.timeout=0.1 --set body.address={}", quiet.local_addr().unwrap());
    Jazzyk::agent(IDLER)
        .args(&settings)
        .run()
        .has_status(1)
        .says(&["no Nexuiz server", "nothing came in 0.1 s"]);
}

#[test]
fn ctrl_c_ends_the_wait_for_a_server() {
    let quiet = UdpSocket::bind("127.0.0.1:0").unwrap();
    let settings = format!("--set body.reconnect=true --set body.address={}", quiet.local_addr().unwrap());
    let agent = Jazzyk::agent(IDLER).args(&settings).spawn();
    quiet.recv(&mut [0; 64]).unwrap();
    agent.signal(Signal::INT);
    agent.wait().has_status(130);
}

#[test]
#[ignore = "needs darkplaces-server and nexuiz-data: make test-all"]
fn it_lives_through_death_and_a_vote_for_the_next_map() {
    let server = Server::start(
        "+slowmo 4 +g_maplist_votable_timeout 8 +g_maplist_votable_keeptwotime 4 +g_maplist_votable_nodetail 0
        +g_spawnshieldtime 0 +skill 8 +sv_eventlog 1 +map eggandbacon",
    );
    server.rcon("g_maplist \"aggressor downer ruiner\"");
    let mut me = Puppet::join(&server, "");
    me.act("move forward 1");
    eventually("the key is down", || (server.vector(1, "movement") == [1.0, 0.0, 0.0]).then_some(()));
    server.rcon("bot_number 4");
    eventually("the bots have joined", || (me.all("map player").len() == 5).then_some(()));

    server.set(1, "health", "1");
    me.wait_for_event("body damage");
    eventually("it has spawned again", || (me.wait_for("body life").number(0) > 1.0).then_some(()));
    assert_eq!(server.vector(1, "movement"), [0.0; 3], "death releases the keys");

    server.rcon("endmatch");
    me.wait_for("body state finished");
    me.wait_for("map number 2");
    assert!(server.log().contains(":vote:finished"), "there was no vote:\n{}", server.log());
    let map = me.wait_for("map name").0.remove(0);
    assert!(map != "eggandbacon" && server.rcon("status").contains(&map), "it is on {map}");

    server.rcon("bot_number 0");
    eventually("the bots have left", || (me.all("map player").len() == 1).then_some(()));
    me.wait_for("body state alive");
    me.wait_at(server.resting_place(1));
    me.leave();
}

#[test]
#[ignore = "needs darkplaces-server and nexuiz-data: make test-all"]
fn each_loss_is_explained_and_reconnect_mends_it() {
    let server = Server::start("+maxplayers 2 +map eggandbacon");
    let address = server.address();
    let has_players = |count: usize| {
        let line = format!("players:  {count} active");
        eventually(&line, || server.rcon("status").contains(&line).then_some(()));
    };

    let run = Puppet::start(&server, "--set body.data=nowhere").outcome();
    run.has_status(1).says(&["the map file `maps/eggandbacon.bsp` is neither in", "nowhere", "set `data`"]);
    has_players(0);

    let first = Puppet::join(&server, "");
    let mut second = Puppet::join(&server, "--set body.reconnect=true");
    let run = Puppet::start(&server, "").outcome();
    run.has_status(1).says(&[&format!("the server at `{address}` refuses the player: Server is full.")]);

    server.rcon("kick # 1");
    first.outcome().has_status(1).says(&["has dropped the player: it was kicked", "reconnect = true"]);

    server.rcon("kick # 2");
    second.wait_for("body life 2");
    has_players(1);
    second.exit().says(&["warning", "has dropped the player", "trying again"]);

    let last = Puppet::join(&server, "");
    drop(server);
    last.outcome().has_status(1).says(&[&format!("the server at `{address}` has gone")]);
}

#[test]
#[ignore = "needs darkplaces-server and nexuiz-data: make test-all"]
fn reconnect_keeps_quiet_until_the_server_admits_another_player() {
    let server = Server::start("+net_connectfloodblockingtimeout 5 +map eggandbacon");
    let first = Puppet::join(&server, "");
    let second = Puppet::start(&server, "--set body.reconnect=true --set body.timeout=2");
    eventually("both are in", || server.rcon("status").contains("players:  2 active").then_some(()));
    second.exit();
    first.leave();
}

#[test]
#[ignore = "needs darkplaces-server and nexuiz-data: make test-all"]
fn the_connection_lives_while_the_agent_thinks() {
    let server = Server::start("+net_messagetimeout 3 +net_connecttimeout 3 +map eggandbacon");
    let program = "declare module body as nexuiz
        notify body on finalize [{ say \"last words\" }]
        when sense body [{ map time Now }] then print io [{ $Now }]";
    let settings = format!("--rate 0.2 --steps 2 --set body.address={}", server.address());
    let run = Jazzyk::agent(program).args(&settings).run().has_status(0);
    let times: Vec<f64> = run.stdout.lines().map(|line| line.parse().unwrap()).collect();
    assert!(times[1] > times[0] && !server.log().contains("timed out"), "{times:?}\n{}", server.log());
    eventually("the last words are in the log", || {
        server.log().contains("Jazzbot: last words").then_some(())
    });
}
