//! A planning problem for one layer.

use std::sync::Arc;

use crate::model::{Action, Formula, Model, Term};
use crate::{Change, World};

/// An action of a layer, with an object for each parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub action: u32,
    pub arguments: Vec<u32>,
}

/// What a plan may not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ban {
    Step(Step),
    /// Any step that has this among its effects.
    Change(Change),
}

#[derive(Clone)]
pub struct Request {
    pub model: Arc<Model>,
    pub world: Arc<World>,
    pub layer: usize,
    /// All must hold. They are in the words of the layer.
    pub goals: Vec<Formula>,
    pub bans: Vec<Ban>,
}

impl Request {
    /// The layer's actions, with the bans among their preconditions.
    pub(crate) fn actions(&self) -> Vec<Action> {
        let actions = self.model.layers[self.layer].actions.iter();
        let restricted = actions.map(|(number, action)| {
            let mut conditions = vec![action.precondition.clone()];
            for ban in &self.bans {
                match ban {
                    Ban::Step(step) if step.action == number => {
                        conditions.push(differs((0..).map(Term::Slot), &step.arguments));
                    }
                    Ban::Step(_) => {}
                    Ban::Change(change) => conditions.extend(avoidances(action, change)),
                }
            }
            Action { precondition: Formula::All(conditions), ..action.clone() }
        });
        restricted.collect()
    }
}

fn differs(terms: impl Iterator<Item = Term>, objects: &[u32]) -> Formula {
    Formula::Any(
        terms.zip(objects).map(|(term, &it)| Formula::Equal(false, term, Term::Object(it))).collect(),
    )
}

/// The conditions under which the action does not make the change.
fn avoidances(action: &Action, change: &Change) -> impl Iterator<Item = Formula> {
    action.effects.iter().flat_map(move |effect| {
        let alike =
            effect.changes.iter().filter(|it| (it.0, it.1.predicate) == (change.truth, change.predicate));
        alike.map(|(_, atom)| {
            let other = differs(atom.terms.iter().copied(), &change.arguments);
            let body = Formula::Any(vec![other, effect.condition.clone().negated()]);
            effect.variables.iter().fold(body, |body, &variable| Formula::Forall(variable, Box::new(body)))
        })
    })
}
