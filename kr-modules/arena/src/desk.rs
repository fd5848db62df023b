//! What an agent writes and the world reads: its intent for this round, and its memory.

use jazzyk_sdk::bytes::{Reader, Writer, damaged};
use jazzyk_sdk::{Result, Value};

use crate::space::Point;
use crate::town::tasks::Tasks;
use crate::town::walking::Deeds;

#[derive(Default)]
pub struct Desk {
    pub intent: Intent,
    pub memory: Memory,
}

/// It lasts for one round.
#[derive(Default)]
pub struct Intent {
    /// An agent that has acted takes its next step without being woken.
    pub has_acted: bool,
    /// The weighted sum of the motor schemas.
    pub steering: Point,
    /// The kinds to take an item from. The first that the agent touches gives it.
    pub take: Vec<String>,
    /// The kinds to hand the item to.
    pub deliver: Vec<String>,
    pub deeds: Deeds,
}

/// A resumed run does not restore a body's instance, so the commons saves this too.
#[derive(Default)]
pub struct Memory {
    /// The tick of the agent's first step.
    pub born: Option<u64>,
    pub state: Option<Value>,
    /// The tick at which it entered the state.
    pub entered: u64,
    courses: Vec<Course>,
    pub tasks: Tasks,
}

/// A stopwatch, and where the `noise` or `spiral` of its name has got to.
pub struct Course {
    name: Value,
    pub started: u64,
    /// The tick of its last use since then.
    pub used: Option<u64>,
    pub angle: f64,
    pub factor: f64,
}

impl Memory {
    pub fn course(&mut self, name: &Value, now: u64) -> &mut Course {
        let found = self.courses.iter().position(|course| course.name == *name).unwrap_or_else(|| {
            self.courses.push(Course {
                name: name.clone(),
                started: now,
                used: None,
                angle: 0.0,
                factor: 0.0,
            });
            self.courses.len() - 1
        });
        &mut self.courses[found]
    }

    /// The ticks since the named course started, or with no name since the state was entered.
    pub fn age(&self, name: Option<&Value>, now: u64) -> u64 {
        let since = match name {
            Some(name) => self.courses.iter().find(|it| it.name == *name).map_or(0, |it| it.started),
            None => self.entered,
        };
        now.saturating_sub(since.max(self.born.unwrap_or(now)))
    }

    pub fn save(&self, writer: &mut Writer) {
        let tick = |tick: Option<u64>| tick.map_or(0, |tick| tick.saturating_add(1));
        writer.unsigned(tick(self.born)).values(self.state.as_slice()).unsigned(self.entered);
        writer.count(self.courses.len());
        for course in &self.courses {
            writer.value(&course.name).unsigned(course.started).unsigned(tick(course.used));
            writer.float(course.angle).float(course.factor);
        }
        self.tasks.save(writer);
    }

    pub fn load(reader: &mut Reader<'_>, nesting: usize) -> Result<Memory> {
        let (born, state) = (reader.unsigned()?.checked_sub(1), reader.values(nesting)?.pop());
        let mut memory = Memory { born, state, entered: reader.unsigned()?, ..Memory::default() };
        for _ in 0..reader.count()? {
            let (name, started) = (reader.value(nesting)?, reader.unsigned()?);
            let (used, angle, factor) = (reader.unsigned()?.checked_sub(1), reader.float()?, reader.float()?);
            if !(angle + factor).is_finite() {
                return Err(damaged());
            }
            memory.courses.push(Course { name, started, used, angle, factor });
        }
        memory.tasks = Tasks::load(reader, nesting)?;
        Ok(memory)
    }
}

/// Whether so many ticks make the seconds. Three ticks of 0.1 make 0.3, however floats round.
pub fn have_lasted(ticks: u64, tick: f64, seconds: f64) -> bool {
    (ticks as f64 + 1e-6) * tick >= seconds
}
