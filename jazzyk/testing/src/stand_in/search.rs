//! Finds the answers to a formula of several parts, each of which must match something.

use std::collections::{HashMap, HashSet};

use jazzyk_sdk::{Answers, Error, Result, Value};

/// A value for each of a formula's outputs, and then for each variable that it keeps to itself.
pub type Bindings = Vec<Option<Value>>;

/// One way to match the parts so far.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Way {
    pub bindings: Bindings,
    /// The events that it rests on: equal events are separate answers.
    pub events: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Any,
    /// Each part matches a later item than the part before it.
    AsWritten,
}

/// Depth first, and only as far as it is asked. `matches` is given a part, an item's index, and a way to
/// carry on.
pub fn search<P>(
    parts: &[P],
    items: usize,
    slots: usize,
    order: Order,
    matches: impl Fn(&P, usize, &mut Way) -> bool,
) -> impl Iterator<Item = Way> {
    let start = Way { bindings: vec![None; slots], events: Vec::new() };
    // For each part, where the items end that leave something for each later part.
    let mut ends = vec![items; parts.len()];
    for (index, part) in parts.iter().enumerate().skip(1).rev() {
        let last = (0..ends[index]).rfind(|&item| matches(part, item, &mut start.clone()));
        ends[index - 1] = last.map_or(0, |last| if order == Order::Any { items } else { last });
    }
    // For each part under way, the way before it and the next item to try.
    let mut path = vec![(start, 0)];
    // For each part, the ways through it, and the earliest item from which each was carried on.
    let mut seen = vec![HashMap::new(); parts.len()];
    std::iter::from_fn(move || {
        loop {
            let depth = path.len().checked_sub(1)?;
            let Some(part) = parts.get(depth) else { return path.pop().map(|(way, _)| way) };
            let (before, item) = (&path[depth].0, path[depth].1);
            if item >= ends[depth] {
                path.pop();
                continue;
            }
            let (mut way, next) = (before.clone(), if order == Order::Any { 0 } else { item + 1 });
            path[depth].1 += 1;
            if matches(part, item, &mut way) && seen[depth].get(&way).is_none_or(|&known| next < known) {
                seen[depth].insert(way.clone(), next);
                path.push((way, next));
            }
        }
    })
}

pub fn give(ways: impl Iterator<Item = Way>, outputs: &[String], answers: &mut Answers<'_>) -> Result<()> {
    let mut given = HashSet::new();
    for Way { bindings, events } in ways {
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

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// The first answer among 1,000 different items, and the matches that were tried for it. A part binds
    /// its slot to the item, and one without a slot matches nothing.
    fn first(parts: &[Option<usize>]) -> (Option<Bindings>, usize) {
        let tries = Cell::new(0);
        let mut ways = search(parts, 1000, 2, Order::AsWritten, |part, item, way| {
            tries.set(tries.get() + 1);
            part.inspect(|&slot| way.bindings[slot] = Some(Value::Int(item as i64))).is_some()
        });
        (ways.next().map(|way| way.bindings), tries.get())
    }

    #[test]
    fn one_answer_or_none_takes_one_pass() {
        assert_eq!(first(&[Some(0), Some(1)]), (Some(vec![Some(Value::Int(0)), Some(Value::Int(1))]), 3));
        assert_eq!(first(&[Some(0), Some(1), None]), (None, 1000));
    }
}
