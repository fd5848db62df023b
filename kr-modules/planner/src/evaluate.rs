//! Judges conditions and tries out plans on the facts as they are, with no grounding.

use std::cell::Cell;

use foldhash::HashMap;
use jazzyk_sdk::{Error, Result};

use crate::model::{Action, Atom, Cost, Effect, Formula, Model, Predicate, Variable};
use crate::world::Odometer;
use crate::{Step, World};

/// The most that one view looks at. Nothing slices this work, so it must end soon.
pub(crate) const MOST_LOOKS: u64 = 20_000_000;

/// A fact that an action makes true or false.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub truth: bool,
    pub predicate: u32,
    pub arguments: Vec<u32>,
}

/// A world, and the changes that some steps would make to it.
pub struct View<'a> {
    model: &'a Model,
    world: &'a World,
    /// By the predicate, followed by its arguments.
    supposed: HashMap<Vec<u32>, bool>,
    looks: Cell<u64>,
}

impl<'a> View<'a> {
    pub fn new(model: &'a Model, world: &'a World) -> View<'a> {
        View { model, world, supposed: HashMap::default(), looks: Cell::new(0) }
    }

    /// `arguments` fill the first slots.
    pub fn holds(&self, formula: &Formula, arguments: &[u32]) -> Result<bool> {
        self.judge(formula, &mut arguments.to_vec(), true)
    }

    fn look(&self) -> Result<()> {
        self.looks.set(self.looks.get() + 1);
        if self.looks.get() > MOST_LOOKS { Err(too_many_looks()) } else { Ok(()) }
    }

    pub(crate) fn looks(&self) -> u64 {
        self.looks.get()
    }

    /// The arguments of the predicate's true atoms, abstract ones too, that agree with those that are `given`.
    pub fn instances(&self, predicate: u32, given: &[Option<u32>]) -> Result<Vec<Vec<u32>>> {
        let Predicate { parameters, definition, .. } = &self.model.predicates[predicate];
        let Some(definition) = definition else {
            let prefix: Vec<_> = given.iter().map_while(|object| *object).collect();
            let agrees = |fact: &&[u32]| {
                fact.iter().zip(given).all(|(it, given)| given.is_none_or(|given| given == *it))
            };
            return Ok(self.world.facts(predicate, &prefix).filter(agrees).map(<[u32]>::to_vec).collect());
        };
        let choices = parameters.iter().zip(given).map(|(&kind, given)| match *given {
            Some(object) => Vec::from_iter(self.world.is_a(object, kind).then_some(object)),
            None => self.world.members(kind).collect(),
        });
        let choices: Vec<_> = choices.collect();
        let variables: Vec<_> = (0..choices.len()).map(|slot| Variable { slot, kind: slot as u32 }).collect();
        let (mut odometer, mut arguments, mut found) = (Odometer::new(&variables), Vec::new(), Vec::new());
        while odometer.turn(&choices, &mut arguments) {
            if self.holds(definition, &arguments)? {
                found.push(arguments.clone());
            }
        }
        Ok(found)
    }

    /// To a layer's plan an abstract fact is a fact like any other, so a definition sees no supposed change.
    fn judge(&self, formula: &Formula, bindings: &mut Vec<u32>, supposing: bool) -> Result<bool> {
        self.look()?;
        match formula {
            Formula::Equal(truth, a, b) => Ok((a.value(bindings) == b.value(bindings)) == *truth),
            Formula::Literal(truth, atom) => Ok(self.is_true(atom, bindings, supposing)? == *truth),
            Formula::All(parts) | Formula::Any(parts) => {
                let decisive = formula.is_disjunctive();
                for part in parts {
                    if self.judge(part, bindings, supposing)? == decisive {
                        return Ok(decisive);
                    }
                }
                Ok(!decisive)
            }
            Formula::Forall(variable, body) | Formula::Exists(variable, body) => {
                let decisive = formula.is_disjunctive();
                for object in self.world.members(variable.kind) {
                    variable.bind(bindings, object);
                    if self.judge(body, bindings, supposing)? == decisive {
                        return Ok(decisive);
                    }
                }
                Ok(!decisive)
            }
        }
    }

    fn is_true(&self, atom: &Atom, bindings: &[u32], supposing: bool) -> Result<bool> {
        let arguments = atom.terms.iter().map(|term| term.value(bindings));
        let key: Vec<u32> = std::iter::once(atom.predicate).chain(arguments).collect();
        if supposing && let Some(&truth) = self.supposed.get(&key) {
            return Ok(truth);
        }
        let (predicate, arguments) = (&self.model.predicates[atom.predicate], &key[1..]);
        match &predicate.definition {
            Some(definition) => {
                let fits =
                    arguments.iter().zip(&predicate.parameters).all(|(&it, &kind)| self.world.is_a(it, kind));
                Ok(fits && self.judge(definition, &mut arguments.to_vec(), false)?)
            }
            None => Ok(self.world.holds(atom.predicate, arguments)),
        }
    }

    pub fn fits(&self, parameters: &[Variable], arguments: &[u32]) -> bool {
        parameters.len() == arguments.len()
            && parameters.iter().zip(arguments).all(|(parameter, &it)| self.world.is_a(it, parameter.kind))
    }

    pub fn allows(&self, action: &Action, arguments: &[u32]) -> Result<bool> {
        Ok(self.fits(&action.parameters, arguments)
            && cost(self.world, action, arguments).is_some()
            && self.holds(&action.precondition, arguments)?)
    }

    /// The sum of the steps' costs, or their number in a layer with no costs.
    pub fn cost(&self, layer: usize, steps: &[Step]) -> f64 {
        if !self.model.has_costs(layer) {
            return steps.len() as f64;
        }
        let actions = &self.model.layers[layer].actions;
        steps
            .iter()
            .filter_map(|it| cost(self.world, &actions[it.action], &it.arguments))
            .fold(0.0, |a, b| a + b)
    }

    /// What the action would do here, with each fact once.
    pub fn changes(&self, action: &Action, arguments: &[u32]) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        for effect in &action.effects {
            self.collect(effect, &effect.variables, &mut arguments.to_vec(), &mut changes)?;
        }
        changes
            .sort_by(|a, b| (a.predicate, &a.arguments, b.truth).cmp(&(b.predicate, &b.arguments, a.truth)));
        changes.dedup_by(|a, b| a.predicate == b.predicate && a.arguments == b.arguments);
        Ok(changes)
    }

    fn collect(
        &self,
        effect: &Effect,
        unbound: &[Variable],
        bindings: &mut Vec<u32>,
        changes: &mut Vec<Change>,
    ) -> Result<()> {
        if let [variable, rest @ ..] = unbound {
            for object in self.world.members(variable.kind) {
                self.look()?;
                variable.bind(bindings, object);
                self.collect(effect, rest, bindings, changes)?;
            }
        } else if self.judge(&effect.condition, bindings, true)? {
            changes.extend(effect.changes.iter().map(|(truth, atom)| Change {
                truth: *truth,
                predicate: atom.predicate,
                arguments: atom.terms.iter().map(|term| term.value(bindings)).collect(),
            }));
        }
        Ok(())
    }

    /// Whether the steps can be taken in turn, and end where `goal` holds.
    pub fn leads_to(mut self, layer: usize, steps: &[Step], goal: &Formula) -> Result<bool> {
        for step in steps {
            self.looks.set(0);
            let action = &self.model.layers[layer].actions[step.action];
            if !self.allows(action, &step.arguments)? {
                return Ok(false);
            }
            for mut change in self.changes(action, &step.arguments)? {
                change.arguments.insert(0, change.predicate);
                self.supposed.insert(change.arguments, change.truth);
            }
        }
        self.holds(goal, &[])
    }
}

pub(crate) fn too_many_looks() -> Error {
    Error::new(format!("checking one condition takes more than {} million tests", MOST_LOOKS / 1_000_000))
        .with_fix("nest fewer quantifiers, or give their variables narrower types")
}

/// `None` where a function has no value, which rules the action out.
pub(crate) fn cost(world: &World, action: &Action, arguments: &[u32]) -> Option<f64> {
    action.costs.iter().try_fold(0.0, |sum, cost| match cost {
        Cost::Fixed(amount) => Some(sum + amount),
        Cost::Function(function, terms) => {
            let arguments = terms.iter().map(|term| term.value(arguments));
            Some(sum + world.value(&Vec::from_iter(std::iter::once(*function).chain(arguments)))?)
        }
    })
}
