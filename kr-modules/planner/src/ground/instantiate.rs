//! Spells out each instance's conditions and effects as lists of facts.

use foldhash::HashMap;

use super::Grounded;
use super::atoms::Atoms;
use crate::evaluate::cost;
use crate::lists::{Distinct, Lists, no_bits, set};
use crate::meter::Meter;
use crate::model::{Action, Formula};
use crate::task::{Task, literal};
use crate::world::Odometer;
use crate::{Excess, Request};

/// What a fact in a condition or an effect takes, in the task, its pruned copy and the heuristic.
const BYTES_OF_MENTION: usize = 20;
/// Ends an alternative in a disjunction's key.
const END: u32 = u32::MAX;

/// An atom that actions change is the fact of its number, counted from the first such atom.
struct Builder<'a> {
    task: Task,
    atoms: Atoms<'a>,
    /// By the fact that they deny.
    negations: HashMap<u32, u32>,
    /// Numbered as in the task.
    disjunctions: Distinct,
    bindings: Vec<u32>,
    meter: &'a Meter,
}

/// The first `initially_true` atoms hold at the start.
pub async fn instantiate<'a>(
    request: &Request,
    actions: &[Action],
    steps: Lists,
    atoms: Atoms<'a>,
    initially_true: u32,
    meter: &'a Meter,
) -> Result<Grounded, Excess> {
    let task = Task { facts: (atoms.count() - atoms.statics) as usize, ..Task::default() };
    let (negations, disjunctions, bindings) = Default::default();
    let mut builder = Builder { task, atoms, negations, disjunctions, bindings, meter };
    let (mut facts, mut unreachable) = (Vec::new(), Vec::new());
    for (index, goal) in request.goals.iter().enumerate() {
        if !builder.condition(goal, &mut facts)? {
            unreachable.push(index);
        }
        builder.task.goals.push(facts.iter().copied());
        meter.spend(1).await;
    }
    if !unreachable.is_empty() {
        return Ok(Grounded::Unreachable(unreachable));
    }
    let has_costs = request.model.has_costs(request.layer);
    for step in (0..steps.count()).map(|step| &steps[step]) {
        let action = &actions[step[0] as usize];
        let too_large = |excess| if excess == Excess::Memory { Excess::Grounding(step[0]) } else { excess };
        builder.bindings.clear();
        builder.bindings.extend(&step[1..]);
        if builder.condition(&action.precondition, &mut facts).map_err(too_large)? {
            let task = &mut builder.task;
            task.steps.push(step.iter().copied());
            task.preconditions.push(facts.iter().copied());
            task.costs.push(cost(&request.world, action, &step[1..]).filter(|_| has_costs).unwrap_or(1.0));
            builder.effects(action, &mut facts).await.map_err(too_large)?;
        }
        meter.spend(20).await;
    }
    let mut task = builder.task;
    task.initial = no_bits(task.facts);
    (0..initially_true - builder.atoms.statics).for_each(|fact| set(&mut task.initial, fact, true));
    Ok(Grounded::Task(Box::new(task)))
}

impl Builder<'_> {
    /// All that has no condition is one effect, the last.
    async fn effects(&mut self, action: &Action, facts: &mut Vec<u32>) -> Result<(), Excess> {
        let (first, mut certain) = (self.task.changes.count(), Vec::new());
        for effect in &action.effects {
            let mut odometer = Odometer::new(&effect.variables);
            while odometer.turn(&self.atoms.members, &mut self.bindings) {
                if self.condition(&effect.condition, facts)? {
                    let changes = effect.changes.iter().filter_map(|(truth, atom)| {
                        Some(literal(self.atoms.find(atom, &self.bindings)? - self.atoms.statics, *truth))
                    });
                    if facts.is_empty() {
                        certain.extend(changes);
                    } else {
                        self.task.changes.push(changes);
                        self.task.conditions.push(facts.iter().copied());
                        self.meter.reserve(3 * BYTES_OF_MENTION)?;
                    }
                    self.meter.reserve(BYTES_OF_MENTION * effect.changes.len())?;
                }
                self.meter.spend(2).await;
            }
        }
        // Of a fact's two changes, the one to true sorts first and stays.
        certain.sort_unstable_by_key(|change| change ^ 1);
        certain.dedup_by_key(|change| *change / 2);
        self.task.changes.push(certain);
        self.task.conditions.push([]);
        self.task.effects.push(first..self.task.changes.count());
        Ok(())
    }

    /// Puts in `facts` those that must hold. Returns `false` if the condition never can.
    fn condition(&mut self, condition: &Formula, facts: &mut Vec<u32>) -> Result<bool, Excess> {
        facts.clear();
        self.atoms.start_looking();
        let is_possible = self.append(condition, facts)?;
        facts.sort_unstable();
        facts.dedup();
        self.meter.reserve(BYTES_OF_MENTION * facts.len())?;
        Ok(is_possible)
    }

    fn append(&mut self, condition: &Formula, facts: &mut Vec<u32>) -> Result<bool, Excess> {
        self.atoms.look()?;
        match condition {
            Formula::Equal(truth, a, b) => Ok((a.value(&self.bindings) == b.value(&self.bindings)) == *truth),
            Formula::Literal(truth, atom) => {
                let Some(atom) = self.atoms.find(atom, &self.bindings) else { return Ok(!truth) };
                let Some(fact) = atom.checked_sub(self.atoms.statics) else { return Ok(*truth) };
                facts.push(if *truth { fact } else { self.negation(fact) });
                Ok(true)
            }
            _ if condition.is_disjunctive() => self.append_disjunction(condition, facts),
            _ => {
                let mut index = 0;
                while let Some(part) = self.atoms.part(condition, index, &mut self.bindings) {
                    if !self.append(part, facts)? {
                        return Ok(false);
                    }
                    index += 1;
                }
                Ok(true)
            }
        }
    }

    fn append_disjunction(&mut self, condition: &Formula, facts: &mut Vec<u32>) -> Result<bool, Excess> {
        let (mut key, mut alternatives, mut index) = (Vec::new(), 0, 0);
        while let Some(part) = self.atoms.part(condition, index, &mut self.bindings) {
            let start = key.len();
            if !self.append(part, &mut key)? {
                key.truncate(start);
            } else if key.len() == start {
                return Ok(true);
            } else {
                key.push(END);
                alternatives += 1;
            }
            index += 1;
        }
        if alternatives <= 1 {
            key.pop();
            facts.extend(key);
            return Ok(alternatives == 1);
        }
        let (number, is_new) = self.disjunctions.insert(&key);
        if is_new {
            self.meter.reserve(2 * BYTES_OF_MENTION * key.len())?;
            let first = self.task.alternatives.count();
            for alternative in key.split_mut(|&fact| fact == END).take(alternatives) {
                alternative.sort_unstable();
                self.task.alternatives.push(alternative.chunk_by(u32::eq).map(|equal| equal[0]));
            }
            self.task.disjunctions.push((self.task.facts as u32, first..self.task.alternatives.count()));
            self.task.facts += 1;
        }
        facts.push(self.task.disjunctions[number as usize].0);
        Ok(true)
    }

    fn negation(&mut self, denied: u32) -> u32 {
        *self.negations.entry(denied).or_insert_with(|| {
            self.task.negations.push((self.task.facts as u32, denied));
            self.task.facts += 1;
            self.task.facts as u32 - 1
        })
    }
}
