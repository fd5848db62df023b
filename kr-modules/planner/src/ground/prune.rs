//! Drops the operators and facts that cannot bear on the goal, and the conditions that always hold.

use crate::lists::{Lists, has, no_bits, set};
use crate::meter::Meter;
use crate::task::{Task, fact_and_truth, literal};

/// What a plan may need to bring about.
struct Relevance {
    /// By fact: it is true at the start, and nothing deletes it.
    is_certain: Vec<bool>,
    /// By literal.
    is_wanted: Vec<bool>,
    open: Vec<u32>,
    /// By operator.
    is_useful: Vec<bool>,
}

impl Relevance {
    async fn of(task: &Task, meter: &Meter) -> Relevance {
        let makers = task.changes.inverted(2 * task.facts, meter).await;
        let is_certain = |fact| has(&task.initial, fact) && makers[literal(fact, false)].is_empty();
        let mut relevance = Relevance {
            is_certain: (0..task.facts as u32).map(is_certain).collect(),
            is_wanted: vec![false; 2 * task.facts],
            open: Vec::new(),
            is_useful: vec![false; task.effects.len()],
        };
        let owners: Vec<_> =
            task.operators().flat_map(|it| task.effects[it as usize].clone().map(move |_| it)).collect();
        relevance.want_all(&task.goal(), true);
        while let Some(wanted) = relevance.open.pop() {
            let (fact, truth) = fact_and_truth(wanted);
            if let Ok(at) = task.negations.binary_search_by_key(&fact, |it| it.0) {
                relevance.want(literal(task.negations[at].1, !truth));
            } else if let Ok(at) = task.disjunctions.binary_search_by_key(&fact, |it| it.0) {
                task.disjunctions[at]
                    .1
                    .clone()
                    .for_each(|it| relevance.want_all(&task.alternatives[it], truth));
            }
            for &effect in &makers[wanted] {
                let operator = owners[effect as usize];
                if !std::mem::replace(&mut relevance.is_useful[operator as usize], true) {
                    relevance.want_all(&task.preconditions[operator], true);
                    // An effect may be needed, or may have to be kept from happening.
                    for effect in task.effects[operator as usize].clone() {
                        relevance.want_all(&task.conditions[effect], true);
                        relevance.want_all(&task.conditions[effect], false);
                    }
                }
                meter.spend(8).await;
            }
        }
        relevance
    }

    fn want(&mut self, literal: u32) {
        if !std::mem::replace(&mut self.is_wanted[literal as usize], true) {
            self.open.push(literal);
        }
    }

    fn want_all(&mut self, facts: &[u32], truth: bool) {
        for &fact in facts {
            if !self.is_certain[fact as usize] {
                self.want(literal(fact, truth));
            }
        }
    }
}

pub async fn prune(task: &Task, meter: &Meter) -> Task {
    let Relevance { is_certain, is_wanted, is_useful, .. } = Relevance::of(task, meter).await;
    let mut pruned = Task::default();
    let number = |ways: &[bool]| {
        pruned.facts += usize::from(ways.contains(&true));
        ways.contains(&true).then(|| pruned.facts as u32 - 1)
    };
    let numbers: Vec<_> = is_wanted.chunks(2).map(number).collect();
    let renumbered = |fact: u32| numbers[fact as usize];
    let copy = |facts: &[u32], to: &mut Lists| {
        to.push(
            facts.iter().filter(|&&fact| !is_certain[fact as usize]).filter_map(|&fact| renumbered(fact)),
        );
    };

    (0..task.goals.count()).for_each(|goal| copy(&task.goals[goal], &mut pruned.goals));
    pruned.negations =
        task.negations.iter().filter_map(|it| renumbered(it.0).zip(renumbered(it.1))).collect();
    for (fact, alternatives) in &task.disjunctions {
        if let Some(fact) = renumbered(*fact) {
            let first = pruned.alternatives.count();
            alternatives.clone().for_each(|it| copy(&task.alternatives[it], &mut pruned.alternatives));
            pruned.disjunctions.push((fact, first..pruned.alternatives.count()));
        }
        meter.spend(4 * alternatives.len()).await;
    }
    for operator in task.operators().filter(|&operator| is_useful[operator as usize]) {
        pruned.steps.push(task.steps[operator].iter().copied());
        pruned.costs.push(task.costs[operator as usize]);
        copy(&task.preconditions[operator], &mut pruned.preconditions);
        let first = pruned.changes.count();
        for effect in task.effects[operator as usize].clone() {
            let changes = task.changes[effect].iter().map(|&change| fact_and_truth(change));
            let kept = changes.filter_map(|(fact, truth)| Some(literal(renumbered(fact)?, truth)));
            if kept.clone().next().is_some() {
                pruned.changes.push(kept);
                copy(&task.conditions[effect], &mut pruned.conditions);
            }
            meter.spend(20).await;
        }
        pruned.effects.push(first..pruned.changes.count());
    }
    let mut initial = no_bits(pruned.facts);
    let true_at_first = (0..task.facts as u32).filter(|&fact| has(&task.initial, fact));
    true_at_first.filter_map(renumbered).for_each(|fact| set(&mut initial, fact, true));
    pruned.derive(&mut initial);
    Task { initial, ..pruned }
}
