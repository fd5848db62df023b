//! The task with nothing ever made false: rules that give facts once others hold.

use crate::Excess;
use crate::lists::Lists;
use crate::meter::Meter;
use crate::task::{Task, fact_and_truth};

#[derive(Default)]
pub struct Relaxation {
    // By rule:
    pub needs: Lists,
    pub gives: Lists,
    /// `None` for an alternative of a disjunction, which is free.
    pub operators: Vec<Option<u32>>,

    /// By fact: the rules that need it.
    pub users: Lists,
    /// The rules that need nothing.
    pub unconditional: Vec<u32>,
}

impl Relaxation {
    pub async fn of(task: &Task, meter: &Meter) -> Result<Relaxation, Excess> {
        let mut negations = vec![None; task.facts];
        task.negations.iter().for_each(|&(fact, denied)| negations[denied as usize] = Some(fact));
        let (mut relaxation, mut needs, mut gives) = (Relaxation::default(), Vec::new(), Vec::new());
        for operator in task.operators() {
            for (index, effect) in task.effects[operator as usize].clone().enumerate() {
                needs.clear();
                needs.extend(task.preconditions[operator].iter().chain(&task.conditions[effect]));
                needs.sort_unstable();
                needs.dedup();
                let changes = task.changes[effect].iter().map(|&change| fact_and_truth(change));
                gives.clear();
                gives.extend(
                    changes.filter_map(
                        |(fact, truth)| if truth { Some(fact) } else { negations[fact as usize] },
                    ),
                );
                if !gives.is_empty() {
                    relaxation.add(&needs, &gives, Some(operator));
                    // Grounding has counted the precondition once.
                    meter.reserve(8 * needs.len() * index.min(1))?;
                }
                meter.spend(12 + needs.len()).await;
            }
        }
        for (fact, alternatives) in &task.disjunctions {
            alternatives.clone().for_each(|it| relaxation.add(&task.alternatives[it], &[*fact], None));
            meter.spend(8 * alternatives.len()).await;
        }
        relaxation.users = relaxation.needs.inverted(task.facts, meter).await;
        Ok(relaxation)
    }

    fn add(&mut self, needs: &[u32], gives: &[u32], operator: Option<u32>) {
        let rule = self.needs.push(needs.iter().copied());
        self.gives.push(gives.iter().copied());
        self.operators.push(operator);
        if needs.is_empty() {
            self.unconditional.push(rule);
        }
    }
}
