//! The rows that each query's formula is matched against.

use std::cmp::Ordering;
use std::collections::HashSet;

use jazzyk_sdk::pattern::{Key, Matcher};
use jazzyk_sdk::{Answers, Result, Value};

use crate::agenda::{Agenda, layer_value};
use crate::formulas::{Handle, Operation};
use crate::frame::Frame;
use crate::knowledge::Knowledge;

pub fn answer(
    agenda: &mut Agenda,
    handle: &Handle,
    arguments: &[&Value],
    answers: &mut Answers<'_>,
) -> Result<()> {
    let mut given = HashSet::new();
    for row in rows(agenda, handle, arguments)? {
        let mut matcher = Matcher::new(arguments);
        if handle.patterns.iter().zip(&row).all(|(pattern, value)| matcher.also_matches(pattern, value)) {
            let answer = matcher.answer();
            // The same thing may happen twice in a step, and their order tells a story.
            let is_new = handle.operation == Operation::Event || given.insert(Key::of(&answer));
            if is_new && (!answers.give(&answer) || answer.is_empty()) {
                break;
            }
        }
    }
    Ok(())
}

type Rows<'a> = Box<dyn Iterator<Item = Vec<Value>> + 'a>;

fn rows<'a>(agenda: &'a mut Agenda, handle: &Handle, arguments: &[&Value]) -> Result<Rows<'a>> {
    fn single<'a>(values: impl IntoIterator<Item = Value, IntoIter: 'a>) -> Rows<'a> {
        Box::new(values.into_iter().map(|value| vec![value]))
    }
    match handle.operation {
        Operation::Next => return Ok(single(agenda.action()?)),
        Operation::Status => return Ok(single([agenda.status()?])),
        _ => {}
    }
    let agenda = &*agenda;
    let knowledge = &agenda.knowledge;
    Ok(match handle.operation {
        Operation::Holds => {
            let facts = knowledge.like(&handle.patterns[0], arguments)?;
            single(facts.into_iter().map(|(subject, objects)| knowledge.fact(subject, &objects)))
        }
        Operation::Wanted => single(agenda.goal.iter().map(|part| knowledge.condition_value(part))),
        Operation::Event => single(agenda.events.iter().cloned()),
        Operation::Step => {
            Box::new(agenda.frames[agenda.first_active()..].iter().flat_map(|it| steps(it, knowledge)))
        }
        Operation::Effort => Box::new(agenda.efforts.iter().enumerate().map(|(layer, totals)| {
            [layer_value(layer)].into_iter().chain(totals.map(|total| Value::Int(total as i64))).collect()
        })),
        update => unreachable!("{update:?} is an update"),
    })
}

/// For each its layer, number, action and state.
pub fn steps(frame: &Frame, knowledge: &Knowledge) -> impl Iterator<Item = Vec<Value>> {
    frame.plan.iter().flatten().enumerate().map(|(index, step)| {
        let state = match index.cmp(&frame.taken) {
            Ordering::Less => "done",
            Ordering::Equal => "current",
            Ordering::Greater => "waiting",
        };
        let action = knowledge.step_value(frame.layer, step);
        vec![layer_value(frame.layer), Value::Int(index as i64 + 1), action, Value::symbol(state)]
    })
}
