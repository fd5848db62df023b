//! How far each timed action has got. An action that is not done for some steps goes on from there.

use jazzyk_sdk::bytes::{Reader, Writer};
use jazzyk_sdk::{Result, Value};

use crate::space::{Point, read_point, write_point};

#[derive(Default)]
pub struct Task {
    /// The centre of the place that `goal` was chosen in.
    pub place: Option<Point>,
    pub goal: Option<Point>,
    /// The ticks that it has spent, or the stop that a patrol is bound for.
    pub count: u64,
    /// The tick at which the world had last moved the agent for it.
    pub walked: u64,
    pub is_done: bool,
}

/// By name, the one used last at the end.
#[derive(Default)]
pub struct Tasks(Vec<(Value, Task)>);

impl Tasks {
    /// A program may make up names without end, so the one unused for longest is forgotten.
    const MOST: usize = 1000;

    pub fn take_up(&mut self, name: &Value) -> &mut Task {
        let found = self.0.iter().rposition(|(known, _)| known == name).map(|at| self.0.remove(at));
        if self.0.len() >= Tasks::MOST {
            self.0.remove(0);
        }
        self.0.push(found.unwrap_or_else(|| (name.clone(), Task::default())));
        let last = self.0.len() - 1;
        &mut self.0[last].1
    }

    pub fn is_done(&self, name: &Value) -> bool {
        self.0.iter().rev().find(|(known, _)| known == name).is_some_and(|(_, task)| task.is_done)
    }

    pub fn forget(&mut self, name: &Value) {
        self.0.retain(|(known, _)| known != name);
    }

    pub fn save(&self, writer: &mut Writer) {
        writer.count(self.0.len());
        for (name, task) in &self.0 {
            writer.value(name).unsigned(task.count).unsigned(task.walked).byte(task.is_done.into());
            for point in [task.place, task.goal] {
                point.into_iter().fold(writer.byte(point.is_some().into()), write_point);
            }
        }
    }

    pub fn load(reader: &mut Reader<'_>, nesting: usize) -> Result<Tasks> {
        let task = |reader: &mut Reader<'_>| {
            let (name, count, walked) = (reader.value(nesting)?, reader.unsigned()?, reader.unsigned()?);
            let is_done = reader.byte()? != 0;
            let mut point = || (reader.byte()? != 0).then(|| read_point(reader)).transpose();
            Ok((name, Task { place: point()?, goal: point()?, count, walked, is_done }))
        };
        (0..reader.count()?).map(|_| task(reader)).collect::<Result<_>>().map(Tasks)
    }
}
