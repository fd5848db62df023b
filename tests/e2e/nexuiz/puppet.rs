//! An agent that does what a test tells it, and tells what it senses.

use jazzyk_tests::{Jazzyk, Outcome, Running};
use serde_json::{Value, json};

use super::server::{Server, eventually};

const EVENTS: [&str; 5] =
    ["body damage A B", "body picked A B C", "listen chat A B", "listen message A", "listen sound A B C"];

const READINGS: [&str; 19] = [
    "gps A B C",
    "compass A B",
    "ground A",
    "liquid A",
    "body state A",
    "body life A",
    "body id A",
    "body health A",
    "body armor A",
    "body weapon A",
    "body ammo A",
    "body has A",
    "body team A",
    "body carrying A B",
    "map name A",
    "map number A",
    "map time A",
    "map player A B C D",
    "eye A B C D E F G H I",
];

pub struct Puppet {
    agent: Running,
    /// All so far, each as its formula with the values filled in.
    pub events: Vec<String>,
}

/// Prints each answer as the formula with its values.
fn report(mark: &str, formula: &str) -> String {
    let shown = formula.split(' ').map(|word| if word.len() == 1 { format!("${word}") } else { word.into() });
    format!(
        "when each sense body [{{ {formula} }}] then print io [{{ {mark} {} }}],\n",
        shown.collect::<Vec<_>>().join(" ")
    )
}

/// Each line of its input is `{"task": …, "words": […]}`.
fn program() -> String {
    let order = |task: &str, count: usize, variables: &str, deed: &str| {
        let bindings: String =
            variables.chars().enumerate().map(|(i, name)| format!("{name} = words[{i}]; ")).collect();
        format!(
            "when query orders [{{ task == \"{task}\" && words.len() == {count} }}]
            and query orders [{{ {bindings} true }}] then {{ {deed} }},\n"
        )
    };
    let acts = ["P", "P Q", "P Q R", "P Q R S", "P Q R S T"].map(|words| {
        order("act", words.len().div_ceil(2), &words.replace(' ', ""), &format!("act body [{{ {words} }}]"))
    });
    format!(
        "declare module body as nexuiz
        declare module orders as rhai
        notify orders on initialize [{{ let task = \"\"; let words = []; }}]
        {}
        when line io [{{ Line }}] then {{
            update orders [{{ let order = parse_json(Line); task = order.task; words = order.words; }}],
            {}{}{}{}
            when query orders [{{ task == \"exit\" }}] then exit,
            print io [{{ done }}], next io [{{ }}]
        }}",
        EVENTS.map(|formula| report("event", formula)).concat(),
        acts.concat(),
        order("look", 0, "", &READINGS.map(|formula| report("reading", formula)).concat()),
        order("walk", 2, "PQ", &report("reading", "sonar walk P Q A B C")),
        order("ray", 3, "PQR", &report("reading", "sonar ray P Q R A B")),
    )
}

/// The words of a reading, after those that were asked for.
#[derive(Debug)]
pub struct Reading(pub Vec<String>);

impl Reading {
    #[track_caller]
    pub fn number(&self, index: usize) -> f64 {
        self.0[index].parse().unwrap()
    }

    pub fn vector(&self, first: usize) -> [f64; 3] {
        [0, 1, 2].map(|index| self.number(first + index))
    }
}

impl Puppet {
    /// `settings` are flags for `jazzyk`.
    pub fn start(server: &Server, settings: &str) -> Puppet {
        let jazzyk =
            Jazzyk::agent(program()).args(&format!("--set body.address={} {settings}", server.address()));
        Puppet { agent: jazzyk.interactive().spawn(), events: Vec::new() }
    }

    /// As [`Puppet::start`], and waits until it has spawned.
    pub fn join(server: &Server, settings: &str) -> Puppet {
        let mut puppet = Puppet::start(server, settings);
        puppet.wait_for("body state alive");
        puppet
    }

    #[track_caller]
    fn tell(&mut self, task: &str, words: Value) -> Vec<String> {
        self.agent.type_in(&format!("{}\n", json!({"task": task, "words": words})));
        let mut readings = Vec::new();
        loop {
            match self.agent.next_line().split_once(' ') {
                Some(("event", event)) => self.events.push(event.into()),
                Some((_, reading)) => readings.push(reading.into()),
                None => return readings,
            }
        }
    }

    /// The words go as strings and numbers, through variables.
    #[track_caller]
    pub fn act(&mut self, formula: &str) {
        let words =
            formula.split(' ').map(|word| word.parse::<f64>().map_or(json!(word), |number| json!(number)));
        self.tell("act", words.collect());
    }

    pub fn say(&mut self, text: &str) {
        self.tell("act", json!(["say", text]));
    }

    /// The readings of one step that start with these words.
    #[track_caller]
    pub fn all(&mut self, start: &str) -> Vec<Reading> {
        let lines = self.tell("look", json!([]));
        lines.iter().filter_map(|line| rest(line, start)).collect()
    }

    #[track_caller]
    pub fn wait_for(&mut self, start: &str) -> Reading {
        eventually(&format!("it senses `{start}`"), || self.all(start).into_iter().next())
    }

    #[track_caller]
    pub fn wait_for_event(&mut self, start: &str) -> Reading {
        eventually(&format!("the event `{start}` comes"), || {
            self.tell("nothing", json!([]));
            self.events.iter().find_map(|event| rest(event, start))
        })
    }

    /// Waits until `gps` agrees with a place.
    #[track_caller]
    pub fn wait_at(&mut self, place: [f64; 3]) {
        let is_there = |gps: [f64; 3]| (0..3).all(|axis| (gps[axis] - place[axis]).abs() <= 0.51);
        eventually(&format!("gps says {place:?}"), || is_there(self.wait_for("gps").vector(0)).then_some(()));
    }

    /// Distance, what, rise.
    pub fn walk(&mut self, yaw: f64, reach: f64) -> Reading {
        Reading(self.tell("walk", json!([yaw, reach]))[0].split(' ').skip(4).map(String::from).collect())
    }

    /// Distance, what.
    pub fn ray(&mut self, yaw: f64, pitch: f64, height: f64) -> Reading {
        Reading(
            self.tell("ray", json!([yaw, pitch, height]))[0].split(' ').skip(5).map(String::from).collect(),
        )
    }

    /// Waits for a run that ends by itself.
    pub fn outcome(self) -> Outcome {
        self.agent.wait()
    }

    pub fn exit(mut self) -> Outcome {
        self.agent.type_in("{\"task\": \"exit\", \"words\": []}\n");
        self.agent.wait().has_status(0)
    }

    /// Exits, and has had nothing to warn of: above all no message that it could not read.
    #[track_caller]
    pub fn leave(self) {
        assert_eq!(self.exit().stderr, "");
    }
}

fn rest(line: &str, start: &str) -> Option<Reading> {
    let rest = line.strip_prefix(start).filter(|rest| rest.is_empty() || rest.starts_with(' '))?;
    Some(Reading(rest.split_whitespace().map(String::from).collect()))
}
