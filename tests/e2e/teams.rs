//! Teams in one process.

mod files;
mod lockstep;
mod running;
mod tools;

use std::fs;

use jazzyk_tests::{Jazzyk, root};

/// `jazzyk team.toml`
fn team(file: &str) -> Jazzyk {
    Jazzyk::default().file("team.toml", file).arg("team.toml")
}

/// A team of `count` agents named `node`, which all run `program`.
fn nodes(count: usize, program: &str) -> Jazzyk {
    team(&format!("[[agent]]\nname = 'node'\nprogram = 'node.jz'\ncount = {count}")).file("node.jz", program)
}

/// An agent of each name, with its program.
fn cast(agents: &[(&str, &str)]) -> Jazzyk {
    let entries =
        agents.iter().map(|(name, _)| format!("[[agent]]\nname = '{name}'\nprogram = '{name}.jz'\n"));
    let team = team(&entries.collect::<String>());
    agents.iter().fold(team, |team, (name, program)| team.file(&format!("{name}.jz"), program))
}

/// A team in which each step depends on all that any agent did before.
fn crowd(is_lockstep: bool) -> Jazzyk {
    let stored = |name: &str| fs::read_to_string(root().join("tests/stored").join(name)).unwrap();
    let file = stored("crowd.toml").replace("lockstep = true", &format!("lockstep = {is_lockstep}"));
    team(&file).file("gossip.jz", stored("gossip.jz"))
}

fn sorted(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}
