//! Replays and snapshots of a real game.

use jazzyk_tests::{Jazzyk, built};

use super::server::{GAME, Server};

const WANDERER: &str = r#"declare module body as nexuiz(data = "game")
    when each sense body [{ listen message Text }] then print io [{ $Text }],
    when each sense body [{ eye Kind Name _ Distance }] then print io [{ $Kind $Name $Distance }],
    when sense body [{ gps X Y Z }] and sense body [{ sonar walk ahead 300 Distance What }] then {
        print io [{ $X $Y $Z $Distance $What }],
        when sense body [{ sonar walk ahead 80 _ clear }] then act body [{ move forward }]
        else act body [{ turn left 50 }]
    }"#;

#[test]
#[ignore = "needs darkplaces-server and nexuiz-data: make test-all"]
fn a_replay_needs_the_same_map_and_no_server() {
    let server = Server::start("+slowmo 4 +map downer");
    let agent = Jazzyk::agent(WANDERER);
    let (game, recording) = (agent.folder().join("game"), agent.folder().join("run"));
    std::os::unix::fs::symlink(GAME, &game).unwrap();
    let settings = format!("--steps 100 --set body.address={} --record", server.address());
    let live = agent.args(&settings).arg(&recording).run().has_status(0);
    assert!(
        live.stdout.contains("Jazzbot is playing now") && live.stdout.lines().count() > 100,
        "{}",
        live.stdout
    );

    let kit = Jazzyk::default().args("modules --test").arg(built().join("libjznexuiz.so"));
    let kit = kit.arg("--sample").arg("act [{ turn left 30 }]");
    kit.args(&format!("--set address={}", server.address())).run().has_status(0);
    drop(server);

    let replay = || Jazzyk::default().current_dir(live.folder()).arg("replay").arg(&recording).run();
    replay().has_status(0).prints(&live.stdout);

    // The smallest map there can be: a header, and a world with nothing in it.
    let mut empty = [*b"IBSP", 46u32.to_le_bytes()].concat();
    empty.resize(144 + 40, 0);
    (empty[8 + 7 * 8], empty[12 + 7 * 8]) = (144, 40);
    std::fs::remove_file(&game).unwrap();
    std::fs::create_dir_all(game.join("maps")).unwrap();
    std::fs::write(game.join("maps/downer.bsp"), empty).unwrap();
    replay().has_status(1).says(&["the map `downer` is not the one that was recorded"]);
}
