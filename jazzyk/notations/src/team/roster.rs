//! A team, whichever kind of file described it.

use std::path::PathBuf;
use std::time::Duration;

use jazzyk_syntax::Place;

#[derive(Clone, Debug, Default)]
pub struct Roster {
    /// Keeps its mail apart from other teams' on a broker.
    pub name: String,
    pub is_lockstep: bool,
    /// The virtual seconds that a round takes.
    pub tick: Option<f64>,
    /// Stands for `--steps` where that is not given.
    pub steps: Option<u64>,
    /// The seconds that `steps` stands for, where the file gives those.
    pub duration: Option<f64>,
    /// For each module of that name or type, in any role. One that fits none is an error.
    pub settings: Vec<Setting>,
    pub roles: Vec<Role>,
}

/// Agents that are alike.
#[derive(Clone, Debug)]
pub struct Role {
    /// Spelt as a symbol.
    pub name: String,
    pub place: Place,
    /// With a count they are `name(0)`, `name(1)`, ….
    pub count: Option<usize>,
    /// Several are dealt out among the agents at random, from the run's seed.
    pub programs: Vec<Program>,
    /// What gives a notation's names their meaning.
    pub library: Option<PathBuf>,
    /// For the module of that name, over the team's.
    pub settings: Vec<Setting>,
    /// Macros, by name.
    pub definitions: Vec<(String, String)>,
    pub restart: Restart,
    /// The time between two steps, out of lockstep. Zero is `--rate max`.
    pub period: Option<Duration>,
}

#[derive(Clone, Debug)]
pub struct Program {
    /// As it is to be opened: joined to the folder of the file that names it.
    pub path: PathBuf,
    /// Stands in for the file's content.
    pub text: Option<String>,
    /// Its part of the role's agents, against the other programs' shares.
    pub share: f64,
    pub place: Place,
}

/// A path in the value is relative to the file of its place, where errors in it are shown too.
#[derive(Clone, Debug)]
pub struct Setting {
    pub module: String,
    pub key: String,
    /// As after `--set MODULE.KEY=`.
    pub value: String,
    pub place: Place,
}

/// How often an agent starts afresh after an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restart {
    AtMost(u32),
    Always,
}

impl Roster {
    /// A duration stays as long as it was.
    pub fn set_tick(&mut self, tick: f64) {
        self.tick = Some(tick);
        // A hair less, since 0.07 / 0.01 is a hair more than 7.
        self.steps =
            self.duration.map(|seconds| (seconds / tick - 1e-6).ceil().max(1.0) as u64).or(self.steps);
    }
}

impl Role {
    /// One agent, with no program yet.
    pub fn new(name: impl Into<String>, place: Place) -> Role {
        Role {
            name: name.into(),
            place,
            count: None,
            programs: Vec::new(),
            library: None,
            settings: Vec::new(),
            definitions: Vec::new(),
            restart: Restart::AtMost(0),
            period: None,
        }
    }
}

impl Program {
    pub fn at(path: impl Into<PathBuf>, place: Place) -> Program {
        Program { path: path.into(), text: None, share: 1.0, place }
    }
}
