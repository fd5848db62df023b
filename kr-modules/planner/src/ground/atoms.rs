//! The atoms that may ever be true, by number, and what can be said of a condition from them alone.

use std::collections::BTreeSet;

use crate::evaluate::MOST_LOOKS;
use crate::lists::Distinct;
use crate::meter::Meter;
use crate::model::{Action, Atom, Formula, Variable};
use crate::world::Odometer;
use crate::{Excess, Request, View};

/// The work of finding an atom, or of testing one part of a condition.
pub const LOOK: usize = 8;

pub struct Atoms<'a> {
    /// Each is a predicate, followed by its arguments. The static ones come first.
    pub known: Distinct,
    pub statics: u32,
    /// By predicate: whether some action changes it, and how many atoms it has at the start.
    pub is_fluent: Vec<bool>,
    pub sizes: Vec<usize>,
    /// By type.
    pub members: Vec<Vec<u32>>,
    pub request: &'a Request,
    meter: &'a Meter,
    key: Vec<u32>,
    looks: u64,
}

impl<'a> Atoms<'a> {
    /// Those that hold now, of the predicates that the actions and the goals mention.
    pub async fn initial(
        request: &'a Request,
        actions: Vec<&Action>,
        meter: &'a Meter,
    ) -> Result<Self, Excess> {
        let Request { model, world, .. } = request;
        let mut atoms = Atoms {
            known: Distinct::default(),
            statics: 0,
            is_fluent: vec![false; model.predicates.count()],
            sizes: vec![0; model.predicates.count()],
            members: model.types.iter().map(|(kind, _)| world.members(kind).collect()).collect(),
            request,
            meter,
            key: Vec::new(),
            looks: 0,
        };
        meter.spend(atoms.members.iter().map(Vec::len).sum()).await;
        let mut mentioned: BTreeSet<_> = request.goals.iter().flat_map(Formula::predicates).collect();
        for action in actions {
            mentioned.extend(action.predicates());
            let changes = action.effects.iter().flat_map(|effect| &effect.changes);
            changes.for_each(|(_, atom)| atoms.is_fluent[atom.predicate as usize] = true);
            meter.spend(100).await;
        }
        for is_fluent in [false, true] {
            atoms.statics = atoms.count();
            for &predicate in &mentioned {
                if atoms.is_fluent[predicate as usize] == is_fluent {
                    let before = atoms.count();
                    atoms.load(predicate).await?;
                    atoms.sizes[predicate as usize] = (atoms.count() - before) as usize;
                }
            }
        }
        Ok(atoms)
    }

    async fn load(&mut self, predicate: u32) -> Result<(), Excess> {
        let Request { model, world, .. } = self.request;
        let Some(definition) = &model.predicates[predicate].definition else {
            for arguments in world.facts(predicate, &[]) {
                self.insert(predicate, arguments.iter().copied())?;
                self.meter.spend(LOOK).await;
            }
            return Ok(());
        };
        let kinds = model.predicates[predicate].parameters.iter();
        let variables: Vec<_> = kinds.enumerate().map(|(slot, &kind)| Variable { slot, kind }).collect();
        let (mut odometer, mut arguments) = (Odometer::new(&variables), Vec::new());
        while odometer.turn(&self.members, &mut arguments) {
            let view = View::new(model, world);
            if view.holds(definition, &arguments).map_err(|_| Excess::Quantifiers)? {
                self.insert(predicate, arguments.iter().copied())?;
            }
            self.meter.spend(2 * LOOK * view.looks() as usize).await;
        }
        Ok(())
    }

    pub fn count(&self) -> u32 {
        self.known.lists.count()
    }

    pub fn insert(&mut self, predicate: u32, arguments: impl Iterator<Item = u32>) -> Result<(), Excess> {
        self.spell(predicate, arguments);
        let (_, is_new) = self.known.insert(&self.key);
        // The indexes of the joins, and the search's tables, have entries for it too.
        self.meter.reserve(usize::from(is_new) * (3 * Distinct::OVERHEAD + 4 * self.key.len()))
    }

    #[inline]
    pub fn find(&mut self, atom: &Atom, bindings: &[u32]) -> Option<u32> {
        self.spell(atom.predicate, atom.terms.iter().map(|term| term.value(bindings)));
        self.known.find(&self.key)
    }

    #[inline]
    fn spell(&mut self, predicate: u32, arguments: impl Iterator<Item = u32>) {
        self.meter.work.add(LOOK);
        self.key.clear();
        self.key.push(predicate);
        self.key.extend(arguments);
    }

    /// Starts on a condition. A job cannot pause within one, so its size has a limit.
    pub fn start_looking(&mut self) {
        self.looks = 0;
    }

    #[inline]
    pub fn look(&mut self) -> Result<(), Excess> {
        self.looks += 1;
        self.meter.work.add(2);
        if self.looks > MOST_LOOKS { Err(Excess::Quantifiers) } else { Ok(()) }
    }

    /// Whether the condition holds if every literal that actions change does.
    pub fn may_hold(&mut self, condition: &Formula, bindings: &mut Vec<u32>) -> Result<bool, Excess> {
        self.look()?;
        match condition {
            Formula::Equal(truth, a, b) => Ok((a.value(bindings) == b.value(bindings)) == *truth),
            Formula::Literal(_, atom) if self.is_fluent[atom.predicate as usize] => Ok(true),
            Formula::Literal(truth, atom) => Ok(self.find(atom, bindings).is_some() == *truth),
            _ => {
                let (decisive, mut index) = (condition.is_disjunctive(), 0);
                while let Some(part) = self.part(condition, index, bindings) {
                    if self.may_hold(part, bindings)? == decisive {
                        return Ok(decisive);
                    }
                    index += 1;
                }
                Ok(!decisive)
            }
        }
    }

    /// A part of a junction, or a quantifier's body with its variable bound to the object at `index`.
    #[inline]
    pub fn part<'f>(&self, whole: &'f Formula, index: usize, bindings: &mut Vec<u32>) -> Option<&'f Formula> {
        match whole {
            Formula::All(parts) | Formula::Any(parts) => parts.get(index),
            Formula::Forall(variable, body) | Formula::Exists(variable, body) => {
                variable.bind(bindings, *self.members[variable.kind as usize].get(index)?);
                Some(body)
            }
            Formula::Literal(..) | Formula::Equal(..) => None,
        }
    }
}
