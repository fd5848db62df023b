//! Crossover and mutation. Both keep a controller valid.

use std::sync::Arc;

use jazzyk_notations::biosim::{Argument, Controller, Part, TRIGGERS};
use jazzyk_sdk::Random;

use crate::drawing::{Vocabulary, below, between, mended, one_of, rounded};

/// Breeding grows nothing past these, or useless parts would pile up.
const MOST_STATES: usize = 6;
const MOST_TERMS: usize = 6;
const MOST_TRANSITIONS: usize = 4;

pub fn size(controller: &Controller) -> usize {
    controller.states.iter().map(|state| 1 + state.terms.len() + state.transitions.len()).sum()
}

/// Without the states that cannot be reached, and with a name for each of the rest.
pub fn tidied(mut controller: Controller) -> Controller {
    let is_kept = controller.reachable();
    let renumbered =
        is_kept.iter().scan(0, |next, &it| Some(std::mem::replace(next, *next + usize::from(it))));
    let renumbered: Vec<_> = renumbered.collect();
    let mut kept = is_kept.iter();
    controller.states.retain(|_| kept.next() == Some(&true));
    for (number, state) in controller.states.iter_mut().enumerate() {
        state.name = format!("STATE_{}", number + 1);
        state.transitions.iter_mut().for_each(|transition| transition.to = renumbered[transition.to]);
    }
    controller.start = renumbered[controller.start];
    controller
}

/// The mother, with one of the father's states: in place of one of hers, beside them, or mixed into one.
pub fn crossed(
    mother: &Controller,
    father: &Controller,
    vocabulary: &Vocabulary,
    random: &mut Random,
) -> Controller {
    let (mut child, mut gift) = (mother.clone(), one_of(random, &father.states).clone());
    let (count, host) = (child.states.len(), below(random, child.states.len()));
    gift.transitions.iter_mut().for_each(|transition| transition.to %= count);
    match below(random, 3) {
        0 => child.states[host] = gift,
        1 if count < MOST_STATES => {
            child.states[host].transitions.insert(0, vocabulary.transition(count, random));
            child.states[host]
                .transitions
                .truncate(MOST_TRANSITIONS.max(mother.states[host].transitions.len()));
            child.states.push(gift);
        }
        _ => {
            let terms = &mut child.states[host].terms;
            terms.retain(|_| below(random, 4) > 0);
            let room = MOST_TERMS.saturating_sub(terms.len());
            let first = below(random, gift.terms.len().max(1));
            gift.terms.drain(..first);
            gift.terms.retain(|new| terms.iter().all(|term| term.behavior.name != new.behavior.name));
            terms.extend(gift.terms.into_iter().take(room));
        }
    }
    tidied(child)
}

/// With one change, or with ever less chance more.
pub fn mutated(mut controller: Controller, vocabulary: &Vocabulary, random: &mut Random) -> Controller {
    loop {
        while mutate(&mut controller, vocabulary, random).is_none() {}
        if below(random, 2) == 0 {
            return tidied(controller);
        }
    }
}

fn index_in<T>(items: &[T], random: &mut Random) -> Option<usize> {
    (!items.is_empty()).then(|| below(random, items.len()))
}

/// `None` if the change that was drawn does not apply.
fn mutate(controller: &mut Controller, vocabulary: &Vocabulary, random: &mut Random) -> Option<()> {
    let count = controller.states.len();
    let (from, to) = (below(random, count), below(random, count));
    let state = &mut controller.states[from];
    let (term, exit) = (index_in(&state.terms, random), index_in(&state.transitions, random));
    let has_room_to_leave = state.transitions.len() < MOST_TRANSITIONS;
    match below(random, 14) {
        0 => state.terms[term?].weight = rounded(state.terms[term?].weight * between(random, 0.4, 2.5)),
        1 | 2 => tweak(&mut state.terms[term?].behavior, vocabulary, random)?,
        3..=5 if state.terms.len() < MOST_TERMS => {
            let new = vocabulary.term(random);
            let is_new = state.terms.iter().all(|term| term.behavior.name != new.behavior.name);
            is_new.then(|| state.terms.push(new))?
        }
        6 => state.terms[term?] = vocabulary.term(random),
        7 if state.terms.len() > 1 => drop(state.terms.remove(term?)),
        8 => tweak(&mut state.transitions[exit?].trigger, vocabulary, random)?,
        9 => state.transitions[exit?].trigger = vocabulary.part(TRIGGERS, random),
        10 if has_room_to_leave && to != from => {
            state.transitions.insert(0, vocabulary.transition(to, random))
        }
        11 => drop(state.transitions.remove(exit?)),
        // A copy does no harm at first, and can then go its own way.
        12 | 13 if has_room_to_leave && count < MOST_STATES => {
            let mut new = if below(random, 2) == 0 { state.clone() } else { vocabulary.state(random) };
            new.terms.truncate(MOST_TERMS - 1);
            new.terms.push(vocabulary.term(random));
            let (entry, mut exit) =
                (vocabulary.transition(count, random), vocabulary.transition(from, random));
            exit.trigger = opposite(&entry.trigger).unwrap_or(exit.trigger);
            new.transitions = vec![exit];
            state.transitions.insert(0, entry);
            controller.states.push(new);
        }
        _ => return None,
    }
    Some(())
}

/// A state that one trigger leads to and its opposite leads from lasts while something holds.
fn opposite(trigger: &Part) -> Option<Arc<Part>> {
    let pairs = [["close", "far"], ["carrying", "not_carrying"]];
    let pair = pairs.iter().find(|pair| pair.contains(&trigger.form.name))?;
    let form = TRIGGERS.iter().find(|form| pair.contains(&form.name) && form.name != trigger.form.name)?;
    Some(Arc::new(mended(Part { form, ..trigger.clone() })))
}

/// Scales one of its numbers, or draws another argument again.
fn tweak(part: &mut Arc<Part>, vocabulary: &Vocabulary, random: &mut Random) -> Option<()> {
    let (mut changed, index) = (Part::clone(part), index_in(&part.arguments, random)?);
    changed.arguments[index] = match part.arguments[index] {
        Argument::Number(number) if number > 0.0 => {
            Argument::Number(rounded(number * between(random, 0.4, 2.5)))
        }
        _ => vocabulary.argument(part.form, &part.form.parameters[index], random)?,
    };
    *part = Arc::new(mended(changed));
    Some(())
}
