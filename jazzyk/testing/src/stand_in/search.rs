//! Finds the answers to a formula of several parts, each of which must match something.

use std::collections::HashSet;

use jazzyk_sdk::{Answers, Error, Result, Value};

/// A value for each of a formula's outputs, and then for each variable that it keeps to itself.
pub type Bindings = Vec<Option<Value>>;

/// One way to match the parts so far.
#[derive(Clone)]
pub struct Way {
    pub bindings: Bindings,
    /// The events that it rests on: equal events are separate answers.
    pub events: Vec<usize>,
    /// The first item that the next part may match.
    next: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Any,
    /// Each part matches a later item than the part before it.
    AsWritten,
}

/// `matches` is given a part, an item's index, and a way to carry on.
pub fn search<P>(
    parts: &[P],
    items: usize,
    slots: usize,
    order: Order,
    matches: impl Fn(&P, usize, &mut Way) -> bool,
) -> Vec<Way> {
    let mut ways = vec![Way { bindings: vec![None; slots], events: Vec::new(), next: 0 }];
    for part in parts {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        // Items come first, so that of equal ways the one that is kept leaves the most to the next part.
        for item in 0..items {
            for way in ways.iter().filter(|way| way.next <= item) {
                let mut way = Way { next: if order == Order::Any { 0 } else { item + 1 }, ..way.clone() };
                if matches(part, item, &mut way) && seen.insert((way.bindings.clone(), way.events.clone())) {
                    found.push(way);
                }
            }
        }
        ways = found;
    }
    ways
}

pub fn give(ways: Vec<Way>, outputs: &[String], answers: &mut Answers<'_>) -> Result<()> {
    let mut given = HashSet::new();
    for Way { bindings, events, .. } in ways {
        let value = |(name, value): (&String, Option<Value>)| {
            value.ok_or_else(|| {
                Error::new(format!("`{name}` needs a value, but the test has assumed `_` for it"))
                    .with_fix("in `assume`, write a value for each variable that the agent's query binds")
            })
        };
        let values = outputs.iter().zip(bindings).map(value).collect::<Result<Vec<_>>>()?;
        if given.insert((values.clone(), events)) && !answers.give(&values) {
            break;
        }
    }
    Ok(())
}
