//! The operators that a state allows, and the states that a search has met.

use super::Plan;
use crate::Excess;
use crate::lists::{Distinct, Lists, has_all, ones};
use crate::meter::Meter;
use crate::task::Task;

/// Each operator, under the one of its preconditions that the fewest others have. Those with none come last.
pub struct Moves(Lists);

impl Moves {
    pub async fn of(task: &Task, meter: &Meter) -> Moves {
        let users = task.preconditions.inverted(task.facts, meter).await;
        let mut keys = Lists::default();
        for operator in task.operators() {
            let rarest = task.preconditions[operator].iter().min_by_key(|&&fact| users[fact].len());
            keys.push([rarest.map_or(task.facts as u32, |&fact| fact)]);
            meter.spend(4).await;
        }
        Moves(keys.inverted(task.facts + 1, meter).await)
    }

    /// Returns the work that it took.
    pub fn allowed(&self, task: &Task, state: &[u32], operators: &mut Vec<u32>) -> usize {
        let mut work = state.len();
        operators.clear();
        for key in ones(state).chain([task.facts as u32]) {
            operators.extend(self.0[key].iter().filter(|&&it| has_all(state, &task.preconditions[it])));
            work += 1 + 2 * self.0[key].len();
        }
        work
    }
}

/// The first state is number 0.
pub struct Space {
    states: Distinct,
    /// For each state, the one before it and the operator between them.
    pub origins: Vec<(u32, u32)>,
}

impl Space {
    /// What a search keeps for a state, beyond its facts.
    const OVERHEAD: usize = Distinct::OVERHEAD + 40;

    pub fn new(task: &Task) -> Space {
        let mut states = Distinct::default();
        states.insert(&task.initial);
        Space { states, origins: vec![(0, 0)] }
    }

    pub fn state(&self, number: u32) -> &[u32] {
        &self.states.lists[number]
    }

    /// Its number, and whether it is new.
    pub fn meet(&mut self, state: &[u32], origin: (u32, u32), meter: &Meter) -> Result<(u32, bool), Excess> {
        let (number, is_new) = self.states.insert(state);
        meter.work.add(20 + state.len());
        if is_new {
            self.origins.push(origin);
            meter.reserve(Space::OVERHEAD + 4 * state.len())?;
        }
        Ok((number, is_new))
    }

    pub fn plan_to(&self, mut state: u32) -> Plan {
        let mut plan = Vec::new();
        while state != 0 {
            let (before, operator) = self.origins[state as usize];
            plan.push(operator);
            state = before;
        }
        plan.reverse();
        plan
    }
}
