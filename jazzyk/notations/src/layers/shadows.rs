//! Finds layers that can never act. Two triggers count as unrelated unless they are the same phrase with the
//! same blanks, so a warning is never wrong.

use std::collections::HashMap;

use super::Problem;
use super::layer::Condition;
use super::sentences::Sentence;
use super::vocabulary::Vocabulary;

/// Triggers looked at for one layer, and for a file. Past either, a layer gets the benefit of the doubt.
const EFFORT: (usize, usize) = (2_000_000, 50_000_000);

/// A condition with its triggers numbered.
enum Formula {
    Trigger(usize),
    Not(Box<Formula>),
    /// With the value that one part gives to the whole: `true` for `or`.
    Joined(bool, Vec<Formula>),
}

pub(super) fn warnings(sentences: &[Sentence], vocabulary: &Vocabulary) -> Vec<Problem> {
    let (mut warnings, mut numbers, mut effort) = (Vec::new(), HashMap::new(), EFFORT.1);
    // The layers so far that override whenever their trigger holds.
    let mut above: Vec<(&Sentence, Formula)> = Vec::new();
    for sentence in sentences {
        warnings.extend(sentence.doubts.iter().cloned());
        let Ok(layer) = &sentence.meaning else { continue };
        let always = Formula::Joined(false, Vec::new());
        let trigger = layer.trigger.as_ref().map_or(always, |it| formula(it, vocabulary, &mut numbers));
        let mut can_act = |above: &[&(&Sentence, Formula)]| {
            let demands: Vec<_> =
                [(&trigger, true)].into_iter().chain(above.iter().map(|it| (&it.1, false))).collect();
            let allowed = effort.min(EFFORT.0);
            let mut solver = Solver { values: vec![None; numbers.len()], effort: allowed };
            let answer = solver.can_meet(&demands);
            effort -= allowed - solver.effort;
            answer
        };
        let mut culprits: Vec<_> = above.iter().collect();
        if !can_act(&culprits) {
            for index in (0..culprits.len()).rev() {
                let spared = culprits.remove(index);
                if can_act(&culprits) {
                    culprits.insert(index, spared);
                }
            }
            warnings.push(warning(sentence, &culprits));
        } else if layer.overrides && !layer.is_once {
            above.push((sentence, trigger));
        }
    }
    warnings
}

fn warning(sentence: &Sentence, culprits: &[&(&Sentence, Formula)]) -> Problem {
    if culprits.is_empty() {
        return Problem::new(
            sentence.range.clone(),
            "this layer can never act: its triggers contradict each other",
        );
    }
    let mut warning =
        Problem::new(sentence.range.clone(), "this layer can never act: a higher one always overrides it")
            .with_help("move it up, or end the higher layer with `without overriding`");
    let note =
        if culprits.len() == 1 { "this layer overrides it" } else { "at times, this layer overrides it" };
    warning.notes =
        culprits.iter().take(5).map(|(culprit, _)| (culprit.range.clone(), note.to_owned())).collect();
    warning
}

fn formula(condition: &Condition, vocabulary: &Vocabulary, numbers: &mut HashMap<String, usize>) -> Formula {
    let mut all = |parts: &[Condition]| parts.iter().map(|part| formula(part, vocabulary, numbers)).collect();
    match condition {
        Condition::All(parts) => Formula::Joined(false, all(parts)),
        Condition::Any(parts) => Formula::Joined(true, all(parts)),
        Condition::Not(inner) => Formula::Not(Box::new(formula(inner, vocabulary, numbers))),
        Condition::Holds(saying) => {
            let next = numbers.len();
            let draw = vocabulary.phrases()[saying.phrase].is_chancy.then_some(next);
            Formula::Trigger(
                *numbers.entry(format!("{:?}", (saying.phrase, &saying.fillings, draw))).or_insert(next),
            )
        }
    }
}

struct Solver {
    values: Vec<Option<bool>>,
    effort: usize,
}

impl Solver {
    /// Whether some values of the triggers give each formula the value that is demanded of it.
    fn can_meet(&mut self, demands: &[(&Formula, bool)]) -> bool {
        // Most layers need no search, which costs a pass over all demands for each guess.
        if demands.iter().all(|&(formula, demanded)| self.force(formula, demanded)) {
            return true;
        }
        self.values.fill(None);
        let mut guesses = Vec::new();
        while self.effort > 0 {
            let (mut open, mut is_broken) = (None, false);
            for &(formula, demanded) in demands {
                match self.value(formula) {
                    Ok(value) => is_broken |= value != demanded,
                    Err(trigger) => open = open.or(Some(trigger)),
                }
            }
            match open {
                _ if is_broken => loop {
                    let Some(&last) = guesses.last() else { return false };
                    let value: &mut Option<bool> = &mut self.values[last];
                    *value = (*value == Some(false)).then_some(true);
                    if value.is_some() {
                        break;
                    }
                    guesses.pop();
                },
                None => break,
                Some(trigger) => {
                    self.values[trigger] = Some(false);
                    guesses.push(trigger);
                }
            }
        }
        true
    }

    /// Tries to give the formula this value by setting triggers that have none yet.
    fn force(&mut self, formula: &Formula, wanted: bool) -> bool {
        if self.effort == 0 {
            return false;
        }
        self.effort -= 1;
        match formula {
            Formula::Trigger(trigger) => *self.values[*trigger].get_or_insert(wanted) == wanted,
            Formula::Not(inner) => self.force(inner, !wanted),
            Formula::Joined(decisive, parts) if *decisive == wanted => {
                parts.iter().any(|part| self.force(part, wanted))
            }
            Formula::Joined(_, parts) => parts.iter().all(|part| self.force(part, wanted)),
        }
    }

    /// The formula's value, or a trigger that it waits for.
    fn value(&mut self, formula: &Formula) -> Result<bool, usize> {
        self.effort = self.effort.saturating_sub(1);
        match formula {
            Formula::Trigger(trigger) => self.values[*trigger].ok_or(*trigger),
            Formula::Not(inner) => self.value(inner).map(|value| !value),
            Formula::Joined(decisive, parts) => {
                let mut whole = Ok(!decisive);
                for part in parts {
                    match self.value(part) {
                        Ok(value) if value == *decisive => return Ok(value),
                        Ok(_) => {}
                        open => whole = whole.and(open),
                    }
                }
                whole
            }
        }
    }
}
