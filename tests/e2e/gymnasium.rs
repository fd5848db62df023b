//! `jazzyk gym` with real Gymnasium environments, and the two agents for it.

use std::path::PathBuf;
use std::process::Command;

use jazzyk_tests::{Jazzyk, Outcome, built, root};

const BODY: &str = "declare module body as socket (lockstep = true)\n";

fn packages() -> PathBuf {
    root().join("target/tools/gymnasium")
}

fn with_gymnasium(jazzyk: Jazzyk) -> Jazzyk {
    jazzyk.env("PYTHONPATH", packages()).file("worlds.py", include_str!("gymnasium/worlds.py"))
}

fn gym(arguments: &str) -> Jazzyk {
    with_gymnasium(Jazzyk::default()).arg("gym").args(arguments)
}

fn agent_in(arguments: &str, program: &str) -> Outcome {
    let address = format!("body.address=exec:'{}' gym {arguments}", built().join("jazzyk").display());
    with_gymnasium(Jazzyk::agent(program)).arg("--set").arg(address).run()
}

fn play(arguments: &str, mst: &str) -> Outcome {
    agent_in(arguments, &format!("{BODY}{mst}"))
}

fn mean_return(outcome: &Outcome) -> f64 {
    let (_, rest) = outcome.stderr.rsplit_once("mean return ").expect(&outcome.stderr);
    rest.split_whitespace().next().unwrap().parse().unwrap()
}

fn png_size(path: PathBuf) -> [u32; 2] {
    let bytes = std::fs::read(path).unwrap();
    assert!(bytes.starts_with(b"\x89PNG") && bytes.len() > 500);
    [16, 20].map(|at| u32::from_be_bytes(bytes[at..at + 4].try_into().unwrap()))
}

fn doorkey_trial(arguments: &[&str]) -> String {
    let mut trial = Command::new(root().join("agents/doorkey/trial.py"));
    trial.args(arguments).env("JAZZYK", built().join("jazzyk")).env("PYTHONPATH", packages());
    let output = trial.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_agents_pass_check() {
    for agent in ["agents/doorkey/doorkey.jz", "agents/cartpole/cartpole.jz"] {
        assert_eq!(Jazzyk::default().arg("check").arg(root().join(agent)).run().has_status(0).stderr, "");
    }
}

#[test]
fn without_gymnasium_it_says_how_to_get_it() {
    let absent = "raise ModuleNotFoundError(name='gymnasium')";
    let jazzyk = Jazzyk::default().file("hidden/gymnasium.py", absent).env("PYTHONPATH", "hidden");
    let outcome = jazzyk.file("random.py", "raise SystemExit(9)").args("gym CartPole-v1").run();
    outcome.has_status(1).prints("").says(&["`gymnasium` is not installed", "pip install gymnasium"]);
    gym("CartPole-v1 --episodes 0").run().has_status(2).says(&["jazzyk gym", "1 or more"]);
}

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn doorkey_is_solved_on_95_of_100_seeds() {
    let output = doorkey_trial(&["--seed", "5000"]);
    let solved = output.lines().last().and_then(|line| line.strip_prefix("solved ")?.strip_suffix(" of 100"));
    assert!(solved.expect(&output).parse::<u32>().unwrap() >= 95, "{output}");
}

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn the_doorkey_trial_draws_a_picture_and_can_fail() {
    let folder = Jazzyk::default();
    let picture = folder.folder().join("a maze.png");
    assert_eq!(doorkey_trial(&["--seed=1", "--picture", picture.to_str().unwrap()]), "solved 1 of 1\n");
    assert_eq!(png_size(picture), [876, 456]);
    let other_task = ["--seed=1", "--runs=1", "--env=MiniGrid-GoToDoor-5x5-v0"];
    assert_eq!(doorkey_trial(&other_task), "not solved: seeds 1\nsolved 0 of 1\n");
}

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn cartpole_has_a_mean_return_of_475() {
    let agent = with_gymnasium(Jazzyk::default()).arg(root().join("agents/cartpole/cartpole.jz"));
    let outcome = agent.run().has_status(0);
    assert!(mean_return(&outcome) >= 475.0, "{}", outcome.stderr);
}

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn the_manuals_example_drives_the_car_up_the_hill() {
    let manual = include_str!("../../doc/gymnasium.md");
    let blocks: Vec<_> =
        manual.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix("text\n")).collect();
    let outcome = with_gymnasium(Jazzyk::agent(blocks[0])).run().has_status(0);
    // A slow start adds a note.
    assert_eq!(outcome.stderr.lines().last(), Some(blocks[1].trim_end()));
}

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn continuous_actions_swing_the_pendulum_up() {
    let swing = "when sense body [{ observation([Cos, Sin, Spin]) }] and query rhai [{
            let wanted = if Cos > 0.85 { -10.0 * Sin - 2.0 * Spin } else { -Spin * (Spin * Spin / 30.0 + Cos - 1.0) * 9.0 };
            Torque = max(-2.0, min(2.0, wanted))
        }] then act body [{ do(Torque) }]";
    let arguments = "Pendulum-v1 --episodes 5 --seed 1";
    let (steered, slack) = (play(arguments, swing), play(arguments, "act body [{ do([0]) }]"));
    assert!(mean_return(&steered) > -400.0 && mean_return(&slack) < -800.0, "{steered:?} {slack:?}");
}

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn episodes_have_their_events_seeds_and_log_and_wait_for_an_action() {
    // Down, down, right, right, down, right; and it idles before each.
    let walk = "notify rhai on initialize [{ let turn = 0; let way = #{ \"0\": 1, \"4\": 1, \"8\": 2, \"9\": 2, \"10\": 1 }; }]
        when sense body [{ started }] and sense body [{ episode(N) }] then print io [{ episode $N }],
        when sense body [{ reward(1) }] and sense body [{ steps(N) }] then print io [{ paid after $N }],
        when sense body [{ ended(How) }] and sense body [{ total_reward(R) }] then print io [{ $How $R }],
        update rhai [{ turn += 1 }],
        when sense body [{ observation(S) }] and query rhai [{ Way = way.get(`${S}`) ?? 2; turn % 2 == 0 }]
        then act body [{ do(Way) }]";
    let outcome = play(
        "FrozenLake-v1 --set is_slippery=False --episodes 2 --seed 7 --log log --picture lake.png",
        walk,
    );
    let episode = |number| format!("episode {number}\npaid after 6\nterminated 1.0\n");
    let outcome = outcome.has_status(0).prints(&(episode(1) + &episode(2)));
    let outcome = outcome.says(&["seeds 7 to 8: 2 terminated, 0 truncated; mean return 1 "]);
    let last = r#"{"version": 1, "episode": 2, "seed": 8, "steps": 6, "total_reward": 1.0, "terminated": true, "truncated": false}"#;
    assert_eq!(std::fs::read_to_string(outcome.folder().join("log")).unwrap().lines().nth(1), Some(last));
    assert_eq!(png_size(outcome.folder().join("lake.png")), [256, 256]);
}

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn a_seed_gives_the_same_episode_wherever_it_comes() {
    let show = "when sense body [{ started }] and sense body [{ observation([Sum, Dealer, Ace]) }]
        then print io [{ $Sum $Dealer $Ace }], act body [{ do(0) }]";
    let hands = |flags| play(&format!("Blackjack-v1 {flags}"), show).has_status(0).stdout;
    let (all, last) = (hands("--seed 0 --episodes 6"), hands("--seed 3 --episodes 3"));
    assert!(all.ends_with(&last) && !all.starts_with(&last), "{all}{last}");
}

const EVERY_SPACE: &str = r#"{box: [[0.5, -1], [0, 1]], dials: [2, 0.0], either: [1, abc], flags: [true, 0],
    graph: {nodes: [2, 1], edges: [1], edge_links: [[0, 1]]}, pair: [-1, "Hi \"é\n"], queue: [4, 4, 0]}"#;

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn every_standard_space_crosses_both_ways() {
    let echoed = EVERY_SPACE.replace("true", "1");
    let mst = format!(
        "when sense body [{{ observation({echoed}) }}] then print io [{{ same }}]
        else act body [{{ do({EVERY_SPACE}) }}]"
    );
    play("worlds:Echo", &mst).has_status(0).prints("same\n");
}

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn a_wrong_action_is_named_with_the_right_ones() {
    let wraps_round = format!("do({})", EVERY_SPACE.replace("[2, 0.0]", "[258, 0]"));
    for (environment, action, part) in [
        (
            "CartPole-v1",
            "do(0.5)",
            "do(0.5) is no action of CartPole-v1\n  help: write do(A), where A is a whole number from 0 to 1",
        ),
        ("CartPole-v1", "left", "after 0 actions: left is no action"),
        ("Pendulum-v1", "do(2.5)", "a list of 1 number from -2.0 to 2.0"),
        ("MiniGrid-Empty-5x5-v0", "do(jump)", "one of left, right, forward"),
        ("MiniGrid-Dynamic-Obstacles-5x5-v0", "do(pickup)", "one of left, right, forward\n"),
        ("worlds:Echo", &wraps_round, "dials: a list of 2 whole numbers from 0 to 2"),
    ] {
        play(environment, &format!("act body [{{ {action} }}]")).has_status(1).says(&[part]);
    }
    play("Pendulum-v1 --wrap ClipAction --max-steps 3", "act body [{ do(2.5) }]")
        .has_status(0)
        .says(&["1 truncated"]);
}

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn an_agent_that_breaks_the_turns_is_told_so() {
    let hasty = "declare module body as socket act body [{ do(0) }]";
    agent_in("Acrobot-v1", hasty).has_status(1).says(&["two actions in one turn", "lockstep = true"]);
    play("Taxi", "when sense body [{ observation(-1) }] then skip")
        .has_status(1)
        .says(&["did not act for 10000 turns"]);
    play("Acrobot-v1", "exit 4").has_status(4).says(&["the agent left before an episode ended"]);
}

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn with_a_rate_the_world_does_not_wait() {
    let once = "declare module body as socket when sense body [{ started }] then act body [{ do(0) }]";
    agent_in("MountainCar-v0 --rate 500 --max-steps 20", once).has_status(0).says(&["mean return -20 "]);
}

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn a_rude_environment_cannot_corrupt_the_stream() {
    let show =
        "when sense body [{ started }] and sense body [{ observation(O) }] and sense body [{ info(I) }]
        then print io [{ $O $I }],
        when sense body [{ reward(R) }] then print io [{ $R }],
        act body [{ do(0) }]";
    let outcome = play("worlds:Rude-v0 --info --set 'word=two words'", show).has_status(1);
    assert!(outcome.stdout.starts_with("(nan,infinity,minus_infinity,0.5) "), "{}", outcome.stdout);
    assert!(outcome.stdout.contains("two words") && outcome.stdout.ends_with("\nminus_infinity\n"));
    outcome.says(&["noise from Python", "noise from C", "worlds:Rude-v0 failed: the wheels came off"]);
}

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn an_action_with_no_done_gets_a_note() {
    let mut world = gym("CartPole-v1").interactive().spawn();
    world.type_in("{\"act\": [\"do\", 0]}\n");
    world.await_error(|text| text.contains("lockstep = true"));
    world.type_in("{\"done\": true}\n");
    world.close_input();
    let outcome = world.wait().has_status(0);
    assert!(outcome.stdout.contains(r#"["steps",1]"#), "{}", outcome.stdout);
}

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn with_a_rate_the_first_action_may_come_late() {
    let mut world = gym("MountainCar-v0 --rate 1e6 --set max_episode_steps=3").interactive().spawn();
    (0..10_100).for_each(|_| drop(world.next_line()));
    world.type_in("{\"act\": [\"do\", 0]}\n");
    while !world.next_line().contains("1 truncated; mean return -3 ") {}
    world.close_input();
    world.wait().has_status(0);
}

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn values_that_numpy_did_not_make_arrive_as_values() {
    let show = "when sense body [{ observation([X, Y]) }]
        and sense body [{ info({file: File, keys: [1, 2], trail: [3, 4]}) }] then print io [{ $X $Y $File }],
        exit";
    play("worlds:Odd --info", show).has_status(0).prints("1.5 2.5 A?\n");
}

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn a_users_code_can_wrap_and_its_faults_are_located() {
    let stacked = gym("CartPole-v1 --wrap worlds:stacked --describe").run();
    assert!(stacked.has_status(0).stdout.contains("a list of 3 by 4 numbers"));
    gym("worlds:Odd --set size=big").run().has_status(1).says(&["worlds.py\", line", "worlds:Odd failed"]);
}

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn it_listens_on_loopback() {
    let mut server = gym("MountainCarContinuous-v0 --listen 0 --max-steps 10 --episodes 2").spawn();
    let setting = server.next_line().replace("listening on 127.0.0.1", "body.address=127.0.0.1");
    let agent = Jazzyk::agent(format!("{BODY}act body [{{ do([1]) }}]")).arg("--set").arg(setting).run();
    assert_eq!(mean_return(&agent.has_status(0)), -1.0);
    assert_eq!(mean_return(&server.wait().has_status(0)), -1.0);
}

#[test]
#[ignore = "needs Gymnasium: make test-all"]
fn what_cannot_be_served_is_explained() {
    for (arguments, part) in [
        ("Cartpole-v1", "Did you mean: `CartPole`?"),
        ("nowhere:Maze-v0", "`nowhere` is not installed"),
        ("CartPole-v1 --set gravity=3", "unexpected keyword argument 'gravity'"),
        ("CartPole-v1 --wrap Clip", "no wrapper `Clip`"),
        ("CartPole-v1 --wrap ClipAction", "cannot apply ClipAction: ClipAction requires a Box"),
        ("CartPole-v1 --wrap FrameStackObservation", "--wrap MODULE:FUNCTION"),
        ("worlds:Ecco", "`worlds` has no class `Ecco`"),
        ("worlds:Odd --set colour=red", "unexpected keyword argument 'colour'"),
        ("CartPole-v1 --log no/such/file", "cannot write no/such/file"),
        ("worlds:Echo --picture echo.png", "no render mode `rgb_array`"),
    ] {
        let outcome = gym(arguments).run().has_status(1).prints("").says(&[part]);
        assert!(!outcome.stderr.contains("Traceback"), "{}", outcome.stderr);
    }
    let description = gym("Blackjack-v1 --describe").run().has_status(0).stdout;
    assert!(description.contains("O is [a whole number from 0 to 31, a whole number from 0 to 10, "));
}
