//! What a free-running agent senses and sends.

use std::time::{Duration, Instant};

use super::world::{MOST_KIB, World, agent, finalized};

const ECHO: &str = "when each sense w [{ E }] then act w [{ E }]";

/// The output of one step, on a line with these members.
fn printed(program: &str, members: &str) -> String {
    let mut world = World::of(agent(program));
    world.send(&format!(r#"{{{members}, "end": "over"}}"#));
    finalized(world.agent).has_status(0).stdout
}

#[test]
fn json_becomes_values() {
    let percepts = r#""percepts": [["see", "pole", 3], ["stop"], ["a", "Hi there", null, true, -2.5e0, [1, ["b"]], {"k": "v"}],
        ["n", 9223372036854775807, 9223372036854775808], ["stop"], ["game-over", 1]]"#;
    assert_eq!(
        printed("when each sense w [{ P }] then print io [{ $P }]", &percepts.replace('\n', "")),
        "see(pole,3)\nstop\na(\"Hi there\",null,true,-2.5,(1,(b,)),{\"k\":v})\n\
         n(9223372036854775807,9.223372036854776e18)\ngame-over(1)\n"
    );
}

#[test]
fn patterns_match_what_is_the_same_on_the_wire() {
    let program = r#"when sense w [{ see("pole", 3) }] and sense w [{ pos([X, Y]) }] and sense w [{ hold(box(C)) }]
        and sense w [{ me({hp: H}) }] and not sense w [{ pos([Z, Z]) }] then print io [{ $X $Y $C $H }]"#;
    let percepts =
        r#""percepts": [["see","pole",3.0], ["pos",[1,2]], ["hold",["box","red"]], ["me",{"hp":9,"mp":0}]]"#;
    assert_eq!(printed(program, percepts), "1 2 red 9\n");
}

#[test]
fn values_become_json() {
    let program = r#"act w [{ stop }], act w [{ go(left, "a \"b\"\n", 2.0, -1, [null, true], at(1, 2), {k: ()}) }], exit"#;
    let mut world = World::of(agent(program));
    world.send("{}");
    world.expect(&[
        r#"{"act":["stop"]}"#,
        r#"{"act":["go","left","a \"b\"\n",2.0,-1,[null,true],["at",1,2],{"k":[]}]}"#,
        "",
    ]);
    world.hang_up().has_status(0);
}

#[test]
fn an_action_must_be_a_term() {
    let mut world = World::of(agent("when sense w [{ n(X) }] then act w [{ X }]"));
    world.send(r#"{"percepts": [["n", 3]]}"#);
    world.expect(&[""]);
    world.hang_up().has_status(1).says(&["agent.jz:2:39", "an action is a term"]);
    agent("act w [{ [1] }]").run().has_status(2).says(&["agent.jz:2:10", "starts with its name"]);
}

#[test]
fn answers_come_in_order_of_arrival() {
    let line = r#""events": [["p", 3], ["p", 3]], "percepts": [["p", 2], ["p", 1], ["p", 2.0]]"#;
    assert_eq!(printed("when each sense w [{ p(X) }] then print io [{ $X }]", line), "3\n3\n2\n1\n");
}

#[test]
fn each_event_is_there_for_exactly_one_step() {
    let mut world = World::of(agent(ECHO).args("--rate max"));
    for round in 0..100 {
        world.send(&format!("{{\"events\": [[\"e\", {round}]]}}\n{{\"events\": [[\"e\", {round}]]}}"));
        let echo = format!(r#"{{"act":["e",{round}]}}"#);
        world.expect(&[&echo, &echo]);
    }
    world.send(r#"{"end": ""}"#);
    world.expect(&[""]);
    world.hang_up().has_status(0);
}

#[test]
fn a_resting_agent_sees_an_event_vanish() {
    let mut world = World::of(agent("when not sense w [{ noise }] then { act w [{ quiet }], exit }"));
    world.send(r#"{"events": [["noise"]]}"#);
    world.expect(&[r#"{"act":["quiet"]}"#]);
    world.hang_up().has_status(0);
}

#[test]
fn the_first_step_waits_for_the_first_line() {
    let program = "notify w on initialize [{ hello }] notify w on finalize [{ bye }]
        when sense w [{ ready }] then exit 5 else exit 6";
    let mut world = World::of(agent(program));
    world.expect(&[r#"{"act":["hello"]}"#]);
    world.send("\u{feff}\r\n \r");
    std::thread::sleep(Duration::from_millis(100));
    world.send("{\"percepts\": [[\"ready\"]]}\r");
    world.expect(&[r#"{"act":["bye"]}"#, ""]);
    world.hang_up().has_status(5);
}

#[test]
fn an_unknown_key_gets_one_warning() {
    let mut world = World::of(agent(ECHO));
    world.send("{\"percept\": []}\n{\"percept\": []}");
    assert_eq!(world.end().stderr.matches("the key `percept`").count(), 1);
}

#[test]
fn an_agent_does_not_flood_its_world() {
    let mut world = World::of(agent("act w [{ go }]"));
    let began = Instant::now();
    world.send("{}");
    world.expect(&[r#"{"act":["go"]}"#; 21]);
    assert!(began.elapsed() >= Duration::from_millis(350), "21 steps in {:?}", began.elapsed());
    world.end();
}

#[test]
fn the_newest_percepts_win_a_flood() {
    let mut world = World::of(agent("when sense w [{ last }] then exit 4").args("--rate 2"));
    let line = format!("{{\"percepts\": [[\"image\", \"{}\"]]}}\n", "X".repeat(10_000));
    world.flood(line, 10_000).join().unwrap();
    assert!(world.agent.process_status("VmHWM") < MOST_KIB);
    world.send(r#"{"percepts": [["last"]]}"#);
    world.hang_up().has_status(4);
}

#[test]
fn a_flood_of_events_is_held_back_and_none_is_lost() {
    let world = World::of(agent("when each sense w [{ e(_) }] then print io [{ e }]"));
    world.flood(format!("{{\"events\": [[\"e\", \"{}\"]]}}\n", "X".repeat(1000)), 100_000).join().unwrap();
    assert!(world.agent.process_status("VmHWM") < MOST_KIB);
    assert_eq!(world.end().stdout.lines().count(), 100_000);
}

/// Without an index this takes ten thousand million matches.
#[test]
fn a_join_over_many_percepts_finds_each_pair() {
    let edges: Vec<_> = (0..100_000).map(|from| format!(r#"["edge", [{from}.0], {}]"#, from + 1)).collect();
    let program =
        "when each sense w [{ edge([A], B) }] and sense w [{ edge([B], C) }] then print io [{ $C }]";
    let expected: String = (2..=100_000).map(|end| format!("{end}\n")).collect();
    assert!(printed(program, &format!(r#""percepts": [{}]"#, edges.join(","))) == expected);
}

#[test]
fn a_slow_reader_gets_every_action_of_an_agent_that_exits_at_once() {
    let filler = "X".repeat(1000);
    let program = format!(r#"when each sense w [{{ n(N) }}] then act w [{{ n(N, "{filler}") }}], exit"#);
    let mut world = World::of(agent(&program));
    let percepts: Vec<_> = (0..3000).map(|number| format!(r#"["n", {number}]"#)).collect();
    world.send(&format!(r#"{{"percepts": [{}]}}"#, percepts.join(",")));
    world.flood("{\"events\": [[\"unread\"]]}\n".into(), 100_000);
    for number in 0..3000 {
        assert_eq!(world.line(), format!(r#"{{"act":["n",{number},"{filler}"]}}"#));
        if number % 500 == 0 {
            std::thread::sleep(Duration::from_millis(50));
        }
    }
    world.hang_up().has_status(0);
}
