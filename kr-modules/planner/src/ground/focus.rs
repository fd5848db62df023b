//! Reasons back from the goal, before any grounding, to the actions and arguments that can serve it.

use std::collections::BTreeSet;

use crate::Request;
use crate::meter::Meter;
use crate::model::{Action, Atom, Formula, Term};

/// The objects that matter at one place. `None` is all.
pub type Objects = Option<BTreeSet<u32>>;
/// For each parameter of an action or a predicate. `None` if it does not matter at all.
pub type Focus = Option<Vec<Objects>>;

/// For each predicate, the atoms that may have to become false, and true.
struct Wanted(Vec<[Focus; 2]>);

pub async fn focus(request: &Request, actions: &[Action], meter: &Meter) -> Vec<Focus> {
    let mut wanted = Wanted(vec![[None, None]; request.model.predicates.count()]);
    request.goals.iter().for_each(|goal| wanted.add(goal, &[], false));
    let (mut focus, mut has_grown) = (vec![None; actions.len()], true);
    while std::mem::take(&mut has_grown) {
        for (action, focus) in actions.iter().zip(&mut focus) {
            let (mut is_wider, mut work) = (false, 1);
            for (truth, atom) in action.effects.iter().flat_map(|effect| &effect.changes) {
                work += 2;
                if let Some(arguments) = wanted.arguments_for(*truth, atom, action.parameters.len()) {
                    work += 20 + 10 * arguments.iter().flatten().map(BTreeSet::len).sum::<usize>();
                    is_wider |= widen(focus, arguments);
                }
            }
            if let Some(arguments) = focus.as_ref().filter(|_| is_wider) {
                has_grown = true;
                wanted.add(&action.precondition, arguments, false);
                // An effect may be needed, or may have to be kept from happening.
                action.effects.iter().for_each(|effect| wanted.add(&effect.condition, arguments, true));
            }
            meter.spend(work).await;
        }
    }
    focus
}

impl Wanted {
    fn add(&mut self, condition: &Formula, arguments: &[Objects], either_way: bool) {
        condition.walk(&mut |part| {
            let Formula::Literal(truth, atom) = part else { return };
            let places = atom.terms.iter().map(|term| match *term {
                Term::Object(object) => Some(BTreeSet::from([object])),
                Term::Slot(slot) => arguments.get(slot).cloned().flatten(),
            });
            for way in [false, true].into_iter().filter(|way| either_way || way == truth) {
                widen(&mut self.0[atom.predicate as usize][usize::from(way)], places.clone().collect());
            }
        });
    }

    /// The arguments with which an action's change is one that is wanted.
    fn arguments_for(&self, truth: bool, atom: &Atom, parameters: usize) -> Focus {
        let places = self.0[atom.predicate as usize][usize::from(truth)].as_ref()?;
        let mut arguments = vec![None; parameters];
        for (term, objects) in atom.terms.iter().zip(places) {
            match (*term, objects) {
                (Term::Object(object), Some(objects)) if !objects.contains(&object) => return None,
                (Term::Slot(slot), Some(_)) if slot < parameters => arguments[slot].clone_from(objects),
                _ => {}
            }
        }
        Some(arguments)
    }
}

/// Returns whether it has grown.
fn widen(focus: &mut Focus, more: Vec<Objects>) -> bool {
    let Some(places) = focus else {
        *focus = Some(more);
        return true;
    };
    let mut has_grown = false;
    for (place, more) in places.iter_mut().zip(more) {
        match (place.as_mut(), more) {
            (None, _) => {}
            (Some(objects), Some(more)) => more.into_iter().for_each(|it| has_grown |= objects.insert(it)),
            (Some(_), None) => (*place, has_grown) = (None, true),
        }
    }
    has_grown
}
