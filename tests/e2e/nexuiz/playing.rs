//! Senses and actions, in a game of capture the flag on one server.

use super::puppet::Puppet;
use super::server::{Server, eventually};

/// The first to join.
const ME: i64 = 1;
const OTHER: i64 = 2;
/// On the open floor of the map.
const MIDDLE: [f64; 3] = [600.0, 0.0, 100.0];

#[test]
#[ignore = "needs darkplaces-server and nexuiz-data: make test-all"]
fn senses_and_actions_agree_with_the_server() {
    let server = Server::start(
        "+g_ctf 1 +g_dm 0 +slowmo 2 +g_spawnshieldtime 0 +g_balance_health_regenlinear 0 +g_balance_teams 0
        +g_balance_health_rotlinear 0 +g_chat_flood_spl 0 +g_chat_flood_lmax 0 +map eggandbacon",
    );
    let mut me = Puppet::join(&server, "--set body.team=blue");
    knows_its_body(&server, &mut me);
    turns(&server, &mut me);
    moves(&server, &mut me);
    presses_buttons(&server, &mut me);
    sees_and_picks_up_a_weapon(&server, &mut me);
    let mut other = Puppet::join(&server, "--set body.team=red --set body.name=Ada");
    says_nothing_but_chat(&server, &mut me, &mut other);
    sees_and_shoots_a_player(&server, &mut me, &mut other);
    carries_a_flag(&server, &mut me, &mut other);
    other.leave();
    eventually("its place is free", || (!server.rcon("status").contains("Ada")).then_some(()));
    me.leave();
}

fn knows_its_body(server: &Server, me: &mut Puppet) {
    me.wait_at(server.resting_place(ME));
    me.wait_at(server.put(ME, MIDDLE));
    server.set(ME, "health", "37");
    server.set(ME, "armorvalue", "290");
    let shells = format!("body ammo {}", server.number(ME, "ammo_shells"));
    for reading in
        ["body health 37", "body armor 290", "body weapon shotgun", &shells, "ground on", "body id 1"]
    {
        me.wait_for(reading);
    }
    assert_eq!(server.field(ME, "model"), "models/player/marine.zym");
    const BLUE: f64 = 14.0;
    assert_eq!(server.number(ME, "team"), BLUE);
    me.wait_for("map player 1 Jazzbot blue 0");
    me.wait_for("map name eggandbacon");
    let (sensed, after) = (me.wait_for("map time").number(0), server.time());
    assert!(sensed <= after + 0.1, "{sensed} s is ahead of the server's {after} s");
    eventually("its clock goes on", || (me.wait_for("map time").number(0) > after).then_some(()));
    assert!(me.all("liquid").is_empty());
}

fn turns(server: &Server, me: &mut Puppet) {
    let turns = [
        ("turn to 90", 90, 0),
        ("turn right", 0, 0),
        ("turn left", 90, 0),
        ("turn left 45", 135, 0),
        ("turn right 200", 295, 0),
        ("turn up 30", 295, 30),
        ("turn down 50", 295, -20),
        ("turn to back", 115, 0),
        ("turn to -90 12", 270, 12),
        ("turn toward 500 100", 135, 0),
        ("turn toward 700 0 223", 0, 45),
    ];
    for (turn, yaw, pitch) in turns {
        me.act(turn);
        assert_eq!(me.all(&format!("compass {yaw} {pitch}")).len(), 1, "after `{turn}`");
        eventually(&format!("the server has seen `{turn}`"), || {
            let [down, left, _] = server.vector(ME, "v_angle").map(|degrees| degrees.round() as i32);
            ((left.rem_euclid(360), -down) == (yaw, pitch)).then_some(())
        });
    }
}

fn moves(server: &Server, me: &mut Puppet) {
    me.act("turn to 0");
    let moves =
        [("forward", [400, 0]), ("backward", [-400, 0]), ("left 150", [0, 150]), ("right", [0, -400])];
    for (way, velocity) in moves {
        me.act(&format!("move {way}"));
        eventually(&format!("it moves {way}"), || {
            server.set(ME, "origin", "600 0 88.03125");
            let [x, y, _] = server.vector(ME, "velocity").map(|speed| speed.round() as i32);
            ([x, y] == velocity).then_some(())
        });
    }
    me.act("move stop");
    me.wait_at(server.put(ME, MIDDLE));
}

fn presses_buttons(server: &Server, me: &mut Puppet) {
    for (key, field) in
        [("jump", "button2"), ("use", "buttonuse"), ("attack", "button0"), ("attack secondary", "button3")]
    {
        for (how, state) in [("start", 1.0), ("stop", 0.0)] {
            me.act(&format!("{key} {how}"));
            eventually(&format!("the server has seen `{key} {how}`"), || {
                (server.number(ME, field) == state).then_some(())
            });
        }
    }
    // With so little gravity, no one can miss the jump.
    let floor = server.put(ME, MIDDLE)[2];
    server.set(ME, "gravity", "0.01");
    me.act("jump");
    eventually("it is in the air", || (server.vector(ME, "origin")[2] > floor + 30.0).then_some(()));
    me.wait_for("ground off");
    server.set(ME, "gravity", "1");
    server.put(ME, MIDDLE);

    server.pass(2.0);
    server.rcon("g_balance_shotgun_primary_ammo 1");
    server.set(ME, "ammo_shells", "10");
    me.act("attack");
    me.wait_for("body ammo 9");
    server.pass(1.5);
    assert_eq!(server.number(ME, "ammo_shells"), 9.0, "a tap is one shot");
    me.wait_for_event("listen sound weapons/shotgun_fire 0");
}

fn sees_and_picks_up_a_weapon(server: &Server, me: &mut Puppet) {
    let place = server.put(ME, [1376.0, -540.0, 100.0]);
    me.wait_at(place);
    me.act("turn to 90");
    let seen = me.wait_for("eye weapon crylink");
    let (id, [x, y, z]) = (seen.number(0) as i64, seen.vector(4));
    assert_eq!(server.field(id, "classname"), "weapon_crylink");
    assert_eq!(server.vector(id, "origin").map(f64::round), [x, y, z]);
    assert!(
        (seen.number(1) - (y - place[1]).hypot(z - place[2])).abs() < 1.0 && seen.number(2) == 90.0,
        "{seen:?}"
    );
    let this = format!("eye weapon crylink {id}");
    for (yaw, is_seen) in [(130, true), (140, false), (270, false), (50, true), (40, false)] {
        me.act(&format!("turn to {yaw}"));
        assert_eq!(me.all(&this).len(), usize::from(is_seen), "looking to {yaw}");
    }

    server.set(id, "respawntime", "9999");
    me.act("turn to 90");
    server.put(ME, [x, y, z + 30.0]);
    me.wait_for_event(&format!("body picked weapon crylink {id}"));
    me.wait_for("body has crylink");
    me.wait_at(server.put(ME, place));
    assert!(me.all(&this).is_empty(), "it sees what has been taken");
    for (name, number) in [("laser", 1.0), ("crylink", 6.0), ("shotgun", 2.0)] {
        me.act(&format!("use weapon {name}"));
        me.wait_for(&format!("body weapon {name}"));
        assert_eq!(server.number(ME, "weapon"), number);
    }
}

fn says_nothing_but_chat(server: &Server, me: &mut Puppet, other: &mut Puppet) {
    let long = format!("{}; kill", "é% ".repeat(5000));
    let texts = [
        ("a; name Pwned; kill", None),
        ("b\"; name Pwned; \"", None),
        ("c\nname Pwned\r\nkill", Some("c name Pwned kill".into())),
        ("d\0\u{4}name Pwned\0\u{2}", Some("d name Pwned".into())),
        ("$rcon_password ${rcon_password} $*", None),
        ("// e // f \"//g", None),
        ("%h %l 100% \\n \\\" ^1 ^^ ^", None),
        ("%%%%%%%%%% %h ends in \\", None),
        ("\"", None),
        (&long, Some("é% ".repeat(67))),
    ];
    for (text, shown) in texts {
        let shown = shown.unwrap_or_else(|| text.into());
        me.say(text);
        // The server wraps a long line.
        let squeezed = |text: &str| text.replace(' ', "");
        assert_eq!(squeezed(&other.wait_for_event("listen chat Jazzbot").0.concat()), squeezed(&shown));
        other.events.clear();
        if shown.is_ascii() {
            eventually(&format!("the log has {shown:?}"), || {
                server.log().contains(&format!("Jazzbot: {shown}\n")).then_some(())
            });
        }
    }
    assert_eq!((server.field(ME, "netname").as_str(), server.number(ME, "health")), ("Jazzbot", 37.0));
    assert!(!me.events.iter().any(|event| event.starts_with("listen chat")), "it hears itself");
}

fn sees_and_shoots_a_player(server: &Server, me: &mut Puppet, other: &mut Puppet) {
    // With these the server sends all players, wherever they are.
    server.rcon("sv_cullentities_trace 0");
    server.rcon("sv_cullentities_pvs 0");
    me.wait_at(server.put(ME, MIDDLE));
    let [x, y, z] = server.put(OTHER, [600.0, 200.0, 100.0]);
    me.act(&format!("turn toward {x} {y} {z}"));
    me.wait_for("eye player Ada 2 200 90");

    // It is in the same direction, but behind the map's outer wall.
    const FLYING_THROUGH_WALLS: &str = "8";
    const WALKING: &str = "3";
    server.set(OTHER, "movetype", FLYING_THROUGH_WALLS);
    server.put(OTHER, [x, 2000.0, z]);
    eventually("it is hidden", || me.all("eye player").is_empty().then_some(()));
    server.put(OTHER, [x, y, z]);
    server.set(OTHER, "movetype", WALKING);
    me.wait_for("eye player Ada");

    let health = server.number(OTHER, "health");
    me.act("attack");
    let damage = other.wait_for_event("body damage");
    let lost = health - server.number(OTHER, "health");
    assert!(lost > 0.0 && (damage.number(0) - lost).abs() <= 1.0, "{damage:?} for {lost}");
    assert!((damage.number(1) - 270.0).abs() <= 5.0, "{damage:?}");
    let sound = other.wait_for_event("listen sound weapons/shotgun_fire");
    assert!((sound.number(0) - 200.0).abs() <= 30.0 && (sound.number(1) - 270.0).abs() <= 5.0, "{sound:?}");
}

fn carries_a_flag(server: &Server, me: &mut Puppet, other: &mut Puppet) {
    assert!(me.all("body carrying").is_empty());
    server.put(ME, [1768.0, 712.0, 480.0]);
    let flag = me.wait_for_event("body picked flag red").number(0);
    assert_eq!(server.number(ME, "flagcarried"), flag);
    me.wait_for("body carrying flag red");

    let place = server.put(ME, MIDDLE).map(f64::round);
    server.put(OTHER, [600.0, 200.0, 100.0]);
    other.act("turn to 270");
    eventually("the other sees the flag on its carrier", || {
        (other.wait_for("eye flag red").vector(4) == place).then_some(())
    });

    server.put(ME, [-1768.0, -712.0, 480.0]);
    eventually("it has captured the flag", || me.all("body carrying").is_empty().then_some(()));
    eventually("it has scored", || (me.wait_for("map player 1 Jazzbot blue").number(0) > 0.0).then_some(()));
    assert_eq!(server.number(ME, "flagcarried"), 0.0);
}
