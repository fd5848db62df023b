//! The dog, the maze and the space game.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;

use jazzyk_tests::{Jazzyk, Outcome, root};

fn agent(hierarchy: &str, library: &str) -> Jazzyk {
    let agents = root().join("agents");
    Jazzyk::default().arg(agents.join(hierarchy)).arg("--library").arg(agents.join(library))
}

#[test]
fn the_dog_answers_to_each_change_of_pose() {
    // Each of the four poses is followed by each other.
    let poses = "level floor floor left right level left floor right left level right floor floor level";
    let wanted = "level: wags its tail; floor: GAIT; floor: GAIT; left: stops moving; left: left lamp on; \
        right: right lamp on; level: lamps off; level: wags its tail; left: left lamp on; floor: lamps off; \
        floor: GAIT; right: stops moving; right: right lamp on; left: left lamp on; level: lamps off; \
        level: wags its tail; right: right lamp on; floor: lamps off; floor: GAIT; floor: GAIT; \
        level: stops moving; level: wags its tail";
    let mut seen = BTreeSet::new();
    for seed in 1..=4 {
        let dog = agent("aibo/aibo.hlbl", "aibo/dog.jz").arg(format!("-DPOSES={poses}"));
        let said = dog.arg(format!("--seed={seed}")).run().has_status(0).stdout.trim().replace('\n', "; ");
        let names = ["walks", "trots", "runs"];
        let gaits: Vec<_> = said.split([' ', ';']).filter(|word| names.contains(word)).collect();
        assert_eq!(names.iter().fold(said.clone(), |text, gait| text.replace(gait, "GAIT")), wanted);
        assert!(gaits[0] == gaits[1] && gaits[3] == gaits[4], "it changed its gait on the floor: {said}");
        seen.extend(gaits.into_iter().map(str::to_owned));
    }
    assert_eq!(seen.len(), 3);
}

/// Walks each printed route through its printed maze.
fn check_mazes(seeds: Range<usize>) {
    let (mut mazes, mut has_backed_out) = (BTreeSet::new(), false);
    for seed in seeds.clone() {
        let flags = format!("--seed {seed} --steps 1000 -D SIZE={}", 6 + seed % 7);
        let said = agent("maze/maze.hlbl", "maze/maze.jz").args(&flags).run().has_status(0).stdout;
        let (maze, report) = said.split_once("\nat the goal after ").unwrap_or_else(|| panic!("{said}"));
        let route = report.trim().split_once(": ").unwrap().1;
        let (width, squares) = (maze.find('\n').unwrap() as isize + 1, maze.as_bytes());
        let mut here = maze.find('S').unwrap() as isize;
        for way in route.chars() {
            let half_step = [-width, width, -1, 1]["UDLR".find(way).unwrap()];
            assert_eq!(squares[(here + half_step) as usize], b' ', "through a wall, with {flags}:\n{said}");
            here += 2 * half_step;
        }
        assert_eq!(squares[here as usize], b'G', "{flags}:\n{said}");
        has_backed_out |= ["UD", "DU", "LR", "RL"].iter().any(|turn| route.contains(turn));
        mazes.insert(maze.to_owned());
    }
    assert!(has_backed_out && mazes.len() == seeds.len());
}

#[test]
fn the_maze_agent_reaches_its_goal() {
    check_mazes(100..104);
}

#[test]
#[ignore = "takes a while: make test-all"]
fn the_maze_agent_reaches_its_goal_in_100_mazes() {
    check_mazes(0..100);
}

fn game(hierarchy: &str, flags: &str) -> Jazzyk {
    agent(hierarchy, "space/ship.jz").arg(format!("-DGAME={flags}"))
}

fn score(outcome: &Outcome) -> usize {
    let score = outcome.stderr.split_once("score: ").unwrap_or_else(|| panic!("{outcome:?}")).1;
    score.split(' ').next().unwrap().parse().unwrap()
}

/// In lockstep, so that a busy machine changes nothing. The benchmark plays by the clock.
#[test]
fn the_ship_destroys_most_asteroids_and_a_still_one_does_not() {
    let [moving, still] = ["space/space.hlbl", "space/still.hlbl"].map(|hierarchy| {
        let game = game(hierarchy, "--lockstep --asteroids 20").args("--set body.lockstep=true");
        score(&game.run().has_status(0))
    });
    assert!(moving >= 18 && still <= 4, "{moving} and {still} of 20");
}

#[test]
fn the_space_game_does_not_wait_for_the_ship() {
    // The ship's second step is a thousand seconds off.
    let mut running = game("space/space.hlbl", "--speed 100 --asteroids 2").args("--rate 0.001").spawn();
    running.await_error(|said| said.contains("score: "));
    running.kill().says(&["missed the asteroid"]);
}

#[test]
fn both_games_move_by_the_same_file() {
    let shared = root().join("agents/maze/moving.hlbl");
    let maze = agent("maze/maze.hlbl", "maze/maze.jz");
    let space = game("space/space.hlbl", "--lockstep").args("--set body.lockstep=true");
    for game in [maze, space] {
        let trace = game.args("--seed 1 --steps 10 --trace").run().has_status(0).stderr;
        let mut callers = trace
            .lines()
            .filter(|line| line.contains(": do "))
            .filter_map(|line| fs::canonicalize(line.split_once("(from ")?.1.split(':').next()?).ok());
        assert!(callers.any(|path| path == shared.canonicalize().unwrap()), "{trace}");
    }
}
