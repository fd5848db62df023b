//! Queries, answered from the senses, and updates, left on the desk.

use jazzyk_sdk::pattern::{Form, Matcher, Pattern};
use jazzyk_sdk::{Answers, Call, Result, Value};

use crate::arguments::{Kind, Scene, value_of};
use crate::attention::NEAREST_ONLY;
use crate::desk::have_lasted;
use crate::formulas::Operation;
use crate::map::{ANYONE, EDGE};
use crate::space::angle;
use crate::{Arena, locked};

/// Answers if the row's first values match the patterns.
pub fn offer(patterns: &[Pattern], row: &[Value], values: &[&Value], answers: &mut Answers<'_>) {
    let mut matcher = Matcher::new(values);
    if patterns.iter().zip(row).all(|(pattern, value)| matcher.also_matches(pattern, value)) {
        matcher.give(answers);
    }
}

impl Arena {
    fn scene<'a>(&'a self, values: &'a [&'a Value]) -> Scene<'a> {
        Scene { senses: &self.senses, space: &self.declaration.ground.map.space, values }
    }

    pub(crate) fn answer(
        &self,
        operation: &Operation,
        values: &[&Value],
        answers: &mut Answers<'_>,
    ) -> Result<()> {
        let (senses, tick) = (&self.senses, self.declaration.ground.tick);
        let mut tell = |patterns, row: &[Value]| offer(patterns, row, values, answers);
        match operation {
            Operation::See { kind, is_nearest, patterns } => {
                return self.see(kind.as_ref(), *is_nearest, patterns, values, answers);
            }
            Operation::Close(target, distance) => {
                if target.with(distance.get(values)?, &self.scene(values), |seen| !seen.is_empty())? {
                    tell(&[], &[]);
                }
            }
            Operation::At(patterns) => {
                tell(patterns, &[senses.at.x, senses.at.y, angle(senses.heading)].map(Value::Float));
            }
            Operation::Bumped if senses.has_bumped => tell(&[], &[]),
            Operation::Bumped => {}
            Operation::Carrying(patterns) => {
                if let Some(kind) = senses.carrying() {
                    tell(patterns, &[as_written(kind, patterns.first(), values)]);
                }
            }
            Operation::Steering(patterns) => {
                tell(patterns, &locked(&self.desk).intent.steering.to_array().map(Value::Float));
            }
            Operation::State(patterns) => {
                if let Some(state) = &locked(&self.desk).memory.state {
                    tell(patterns, std::slice::from_ref(state));
                }
            }
            Operation::Elapsed(seconds, name) => {
                let name = name.as_ref().map(|name| name.build(values));
                let age = locked(&self.desk).memory.age(name.as_deref(), senses.ticks);
                if have_lasted(age, tick, seconds.get(values)?) {
                    tell(&[], &[]);
                }
            }
            Operation::Time(patterns) => tell(patterns, &[crate::world::seconds(senses.ticks, tick).into()]),
            Operation::Town(operation) => return operation.answer(self, values, answers),
            _ => unreachable!("this is an update"),
        }
        Ok(())
    }

    fn see(
        &self,
        kind: Option<&Kind>,
        is_nearest: bool,
        patterns: &[Pattern],
        values: &[&Value],
        answers: &mut Answers<'_>,
    ) -> Result<()> {
        let senses = &self.senses;
        let (radius, most) = if is_nearest { (NEAREST_ONLY, 1) } else { (f64::INFINITY, usize::MAX) };
        let kinds: Vec<_> = match kind {
            Some(kind) => vec![(kind.get(values)?, senses.of_kind(kind.get(values)?, radius)?)],
            None => {
                senses.check_all(radius)?;
                senses.kinds().filter(|(kind, _)| ![ANYONE, EDGE].contains(kind)).collect()
            }
        };
        let each =
            kinds.iter().flat_map(|(kind, seen)| seen.iter().take(most).map(move |seen| (*kind, seen)));
        let mut found: Vec<_> = each.collect();
        found.sort_by(|a, b| a.1.distance.total_cmp(&b.1.distance).then(a.0.cmp(b.0)));

        let space = self.declaration.ground.map.space;
        let mut given = std::collections::HashSet::new();
        for (kind, seen) in found {
            let at = space.confine(senses.at + seen.offset, 0.0);
            let kind = as_written(kind, patterns.first(), values);
            let row = [kind, senses.name(seen)?, seen.distance.into(), at.x.into(), at.y.into()];
            let mut matcher = Matcher::new(values);
            if patterns.iter().zip(&row).all(|(pattern, value)| matcher.also_matches(pattern, value)) {
                let answer = matcher.answer();
                if !given.contains(&answer) && (!answers.give(&answer) || answer.is_empty()) {
                    break;
                }
                given.insert(answer);
            }
        }
        Ok(())
    }

    pub(crate) fn act(&self, operation: &Operation, values: &[&Value], call: &mut Call<'_>) -> Result<()> {
        let (desk, now) = (&mut *locked(&self.desk), self.senses.ticks);
        desk.intent.has_acted = true;
        match operation {
            Operation::Enter(state) => {
                (desk.memory.state, desk.memory.entered) = (Some(state.build(values).into_owned()), now);
            }
            Operation::Steer(weight, schema) => {
                let tick = self.declaration.ground.tick;
                let vector = schema.vector(&self.scene(values), &mut desk.memory, tick, call)?;
                desk.intent.steering += vector * weight.get(values)?;
            }
            Operation::Restart(name) => {
                let name = name.build(values);
                desk.memory.tasks.forget(&name);
                let course = desk.memory.course(&name, now);
                (course.started, course.used) = (now, None);
            }
            Operation::Take(kind) => desk.intent.take.push(kind.get(values)?.to_owned()),
            Operation::Deliver(kind) => desk.intent.deliver.push(kind.get(values)?.to_owned()),
            Operation::Town(operation) => operation.act(self, desk, values, call)?,
            _ => unreachable!("this is a query"),
        }
        Ok(())
    }
}

/// The kind as a string where the formula has one in its place, since `"food"` stands for `food`.
fn as_written(kind: &str, pattern: Option<&Pattern>, values: &[&Value]) -> Value {
    let written = match pattern.map(|pattern| &pattern.form) {
        Some(Form::Constant(value)) => Some(value),
        Some(Form::Input(index)) => Some(values[*index]),
        _ => None,
    };
    if let Some(Value::String(_)) = written { kind.into() } else { value_of(kind) }
}
