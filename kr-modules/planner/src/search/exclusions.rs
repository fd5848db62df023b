//! Pairs of facts that never hold together, and what they say about the goal: that it contradicts itself, or
//! that one of its facts is reached in vain while another is still to come.

use super::Problem;
use crate::lists::{Lists, has, has_all, no_bits, ones, set};
use crate::task::{Task, fact_and_truth};

/// Past these the analysis is left out.
const MOST_FACTS: usize = 16_000;
const MOST_PASSES: usize = 200;

/// An operator as generous as it can be: it needs no derived fact, adds all that it may add, and deletes only
/// what it must.
#[derive(Default)]
struct Generous {
    needs: Lists,
    adds: Lists,
    deletes: Lists,
}

pub struct Exclusions {
    operators: Generous,
    /// By fact: those that may hold together with it.
    companions: Vec<Vec<u32>>,
    reached: Vec<u32>,
    is_derived: Vec<bool>,
}

impl Exclusions {
    /// About the work of finding them.
    pub fn work(task: &Task) -> u64 {
        (task.operators().len() * (100 + 10 * task.initial.len())) as u64
    }

    pub async fn find(problem: &Problem<'_>) -> Option<Exclusions> {
        let Problem { task, meter, .. } = problem;
        let bytes = 4 * task.facts * task.initial.len() + 40 * task.operators().len();
        if task.facts > MOST_FACTS || !meter.has_room_for(bytes as u64) {
            return None;
        }
        let mut is_derived = vec![false; task.facts];
        let derived = task.negations.iter().map(|it| it.0).chain(task.disjunctions.iter().map(|it| it.0));
        derived.for_each(|fact| is_derived[fact as usize] = true);
        let mut operators = Generous::default();
        for operator in task.operators() {
            let changes = |wanted: bool| {
                let effects = task.effects[operator as usize].clone();
                let counted = effects.filter(move |&effect| wanted || task.conditions[effect].is_empty());
                let changes = counted.flat_map(|effect| &task.changes[effect]).map(|&it| fact_and_truth(it));
                changes.filter(move |&(_, truth)| truth == wanted).map(|(fact, _)| fact)
            };
            operators
                .needs
                .push(task.preconditions[operator].iter().copied().filter(|&it| !is_derived[it as usize]));
            operators.adds.push(changes(true));
            operators.deletes.push(changes(false));
            meter.spend(20 * task.effects[operator as usize].len()).await;
        }
        let at_first =
            |fact| if has(&task.initial, fact) { task.initial.clone() } else { no_bits(task.facts) };
        let companions = (0..task.facts as u32).map(at_first).collect();
        let mut exclusions = Exclusions { operators, companions, reached: task.initial.clone(), is_derived };
        let mut after = no_bits(task.facts);
        for _ in 0..MOST_PASSES {
            let mut has_grown = false;
            for operator in task.operators() {
                has_grown |= exclusions.after(operator, &mut after) && exclusions.admit(operator, &after);
                let facts =
                    exclusions.operators.needs[operator].len() + exclusions.operators.adds[operator].len();
                meter.spend((1 + facts) * (2 + after.len() / 8)).await;
            }
            if !has_grown {
                return Some(exclusions);
            }
        }
        None
    }

    /// Finds the facts that may hold after the operator, unless it can never be taken.
    fn after(&self, operator: u32, facts: &mut [u32]) -> bool {
        let Generous { needs, adds, deletes } = &self.operators;
        facts.copy_from_slice(&self.reached);
        for &need in &needs[operator] {
            facts
                .iter_mut()
                .zip(&self.companions[need as usize])
                .for_each(|(word, allowed)| *word &= allowed);
        }
        let is_possible = has_all(facts, &needs[operator]);
        deletes[operator].iter().for_each(|&fact| set(facts, fact, false));
        adds[operator].iter().for_each(|&fact| set(facts, fact, true));
        is_possible
    }

    /// Returns whether any pair is new.
    fn admit(&mut self, operator: u32, after: &[u32]) -> bool {
        let mut has_grown = false;
        for &fact in &self.operators.adds[operator] {
            let pairs =
                || after.iter().zip(&self.companions[fact as usize]).map(|(word, known)| word & !known);
            if pairs().fold(0, |any, word| any | word) != 0 {
                has_grown = true;
                set(&mut self.reached, fact, true);
                for other in ones(&Vec::from_iter(pairs())) {
                    set(&mut self.companions[fact as usize], other, true);
                    set(&mut self.companions[other as usize], fact, true);
                }
            }
        }
        has_grown
    }

    /// Whether no state has them all.
    pub fn rule_out(&self, facts: &[u32]) -> bool {
        let plain: Vec<_> = facts.iter().copied().filter(|&fact| !self.is_derived[fact as usize]).collect();
        plain.iter().any(|&fact| !has_all(&self.companions[fact as usize], &plain))
    }

    /// Each pair is two facts of the goal, where the second is false whenever the first has just been added.
    pub async fn goal_orders(&self, problem: &Problem<'_>) -> Vec<(u32, u32)> {
        let Problem { task, goal, meter, .. } = problem;
        let makers = self.operators.adds.inverted(task.facts, meter).await;
        let plain = || goal.iter().copied().filter(|&fact| !self.is_derived[fact as usize]);
        let (mut orders, mut after) = (Vec::new(), no_bits(task.facts));
        for first in plain().filter(|&fact| !makers[fact].is_empty()) {
            let mut spared = no_bits(task.facts);
            for &operator in &makers[first] {
                if self.after(operator, &mut after) {
                    spared.iter_mut().zip(&after).for_each(|(word, more)| *word |= more);
                }
                meter.spend(10 + after.len()).await;
            }
            orders.extend(plain().filter(|&second| !has(&spared, second)).map(|second| (first, second)));
            meter.spend(goal.len()).await;
        }
        orders
    }
}
