//! Runs a plan over relations.

use jazzyk_sdk::Result;
use smallvec::SmallVec;

use super::Row;
use super::plan::{Action, Lookup, Plan, Step};
use crate::arithmetic::Fault;
use crate::evaluate::Bindings;
use crate::relation::Relation;
use crate::symbol::{Set, Symbol};
use crate::term::{Sign, Term};

/// The values of `outputs` in each solution, in term order and each once. `relations` has an entry
/// for each step, which is `None` where there are no atoms to look at.
pub fn join(
    plan: &Plan,
    relations: &[Option<&Relation>],
    outputs: &[usize],
    mut bindings: Bindings<'_>,
) -> Result<Vec<Row>> {
    bindings.variables = vec![None; plan.variables];
    let last_output =
        plan.steps.iter().rposition(|step| step.binds.iter().any(|slot| outputs.contains(slot)));
    let answered_from = last_output.map_or(0, |index| index + 1);
    let mut join =
        Join { steps: &plan.steps, relations, outputs, answered_from, bindings, rows: Set::default() };
    join.solve(0)?;
    let mut rows: Vec<Row> = join.rows.into_iter().collect();
    rows.sort_unstable();
    Ok(rows)
}

struct Join<'a> {
    steps: &'a [Step],
    relations: &'a [Option<&'a Relation>],
    outputs: &'a [usize],
    /// From this step on all outputs are bound, so one solution is enough.
    answered_from: usize,
    bindings: Bindings<'a>,
    rows: Set<Row>,
}

impl Join<'_> {
    /// Whether the steps from `index` on have a solution.
    fn solve(&mut self, index: usize) -> Result<bool> {
        let Some(step) = self.steps.get(index) else { return self.record() };
        match &step.action {
            Action::Lookup(lookup) => self.look_up(index, lookup),
            Action::Compare(left, comparison, right) => match (self.value(left)?, self.value(right)?) {
                (Some(left), Some(right)) => Ok(comparison.holds(left.cmp(&right)) && self.solve(index + 1)?),
                _ => Ok(false),
            },
            Action::Unify(pattern, Term::Interval(interval)) => {
                let ends = (self.value(&interval.operands[0])?, self.value(&interval.operands[1])?);
                let (Some(Symbol::Number(low)), Some(Symbol::Number(high))) = ends else { return Ok(false) };
                if let Ok(Symbol::Number(known)) = self.bindings.value(pattern) {
                    return Ok((low..=high).contains(&known) && self.solve(index + 1)?);
                }
                self.branch(index, low..=high, |bindings, number| {
                    bindings.matches(pattern, &Symbol::Number(number))
                })
            }
            Action::Unify(pattern, term) => {
                let value = self.value(term)?;
                self.branch(index, value, |bindings, value| bindings.matches(pattern, &value))
            }
        }
    }

    fn value(&self, term: &Term) -> Result<Option<Symbol>> {
        Fault::excuse(self.bindings.value(term))
    }

    fn record(&mut self) -> Result<bool> {
        let row: Row =
            self.outputs.iter().filter_map(|&slot| self.bindings.variables[slot].clone()).collect();
        row.iter().try_for_each(|value| self.bindings.limits.admit(value))?;
        self.rows.insert(row);
        self.bindings.limits.count(self.rows.len(), "answers")?;
        Ok(true)
    }

    fn look_up(&mut self, index: usize, lookup: &Lookup) -> Result<bool> {
        let mut key = SmallVec::<[Symbol; 4]>::new();
        for term in &lookup.key.terms {
            // As in clingo, undefined arithmetic fails a literal even under `not`.
            let Some(value) = self.value(term)? else { return Ok(false) };
            key.push(value);
        }
        let patterns = &lookup.atom.arguments;
        let mut found = false;
        match self.relations[index] {
            None => {}
            Some(relation) if lookup.is_ground => {
                found = relation.atoms().contains(&lookup.atom.predicate.atom(key.into_boxed_slice()));
            }
            Some(relation) if self.steps[index].binds.is_empty() => {
                for atom in relation.candidates(&lookup.key, &key) {
                    found = self.bindings.all_match(patterns, atom.arguments())?;
                    if found {
                        break;
                    }
                }
            }
            Some(relation) => {
                let atoms = relation.candidates(&lookup.key, &key);
                return self
                    .branch(index, atoms, |bindings, atom| bindings.all_match(patterns, atom.arguments()));
            }
        }
        self.bindings.limits.go_on()?;
        Ok(found != (lookup.sign == Sign::Not) && self.solve(index + 1)?)
    }

    /// Goes on from each of `items` that matches.
    fn branch<T>(
        &mut self,
        index: usize,
        items: impl IntoIterator<Item = T>,
        matches: impl Fn(&mut Bindings<'_>, T) -> Result<bool>,
    ) -> Result<bool> {
        let mut solved = false;
        for item in items {
            self.bindings.limits.go_on()?;
            solved |= matches(&mut self.bindings, item)? && self.solve(index + 1)?;
            self.steps[index].binds.iter().for_each(|&slot| self.bindings.variables[slot] = None);
            if solved && index >= self.answered_from {
                break;
            }
        }
        Ok(solved)
    }
}
