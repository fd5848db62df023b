//! A ground problem. A state is a set of facts, and every condition is a list of facts that must be in it:
//! negations and disjunctions are facts too, which follow from the others.

use std::ops::Range;

use crate::Step;
use crate::lists::{Lists, has, has_all, set};

#[derive(Default)]
pub struct Task {
    pub facts: usize,
    pub initial: Vec<u32>,
    /// A list for each goal of the request.
    pub goals: Lists,
    /// A fact, and the one that it denies.
    pub negations: Vec<(u32, u32)>,
    /// A fact, and its range in `alternatives`. It rests only on those before it.
    pub disjunctions: Vec<(u32, Range<u32>)>,
    pub alternatives: Lists,

    // By operator:
    /// The action, followed by its arguments.
    pub steps: Lists,
    pub costs: Vec<f64>,
    pub preconditions: Lists,
    pub effects: Vec<Range<u32>>,

    // By effect:
    pub conditions: Lists,
    /// Each is a [`literal`].
    pub changes: Lists,
}

#[inline]
pub fn literal(fact: u32, truth: bool) -> u32 {
    fact * 2 + u32::from(truth)
}

#[inline]
pub fn fact_and_truth(literal: u32) -> (u32, bool) {
    (literal / 2, literal % 2 == 1)
}

impl Task {
    pub fn operators(&self) -> Range<u32> {
        0..self.steps.count()
    }

    pub fn step(&self, operator: u32) -> Step {
        let step = &self.steps[operator];
        Step { action: step[0], arguments: step[1..].to_vec() }
    }

    /// Each fact once.
    pub fn goal(&self) -> Vec<u32> {
        let mut facts: Vec<_> = (0..self.goals.count()).flat_map(|goal| &self.goals[goal]).copied().collect();
        facts.sort_unstable();
        facts.dedup();
        facts
    }

    /// Writes the successor to `after`, and returns the work that this took.
    pub fn apply(&self, operator: u32, before: &[u32], after: &mut Vec<u32>) -> usize {
        after.clear();
        after.extend_from_slice(before);
        let effects = &self.effects[operator as usize];
        for pass in [false, true] {
            for effect in effects.clone().filter(|&effect| has_all(before, &self.conditions[effect])) {
                let changes = self.changes[effect].iter().map(|&change| fact_and_truth(change));
                changes.filter(|&(_, truth)| truth == pass).for_each(|(fact, _)| set(after, fact, pass));
            }
        }
        self.derive(after);
        before.len() + 8 * effects.len() + self.negations.len() + 2 * self.alternatives.count() as usize
    }

    pub fn derive(&self, state: &mut [u32]) {
        for &(fact, denied) in &self.negations {
            set(state, fact, !has(state, denied));
        }
        for (fact, alternatives) in &self.disjunctions {
            let holds =
                alternatives.clone().any(|alternative| has_all(state, &self.alternatives[alternative]));
            set(state, *fact, holds);
        }
    }
}
