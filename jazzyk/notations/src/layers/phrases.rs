//! Finds the library's phrases at one position of a sentence, also where they are negated or cut short.

use std::cmp::Reverse;

use super::blanks::{DETERMINERS, PRONOUNS, fillings};
use super::layer::{Filling, Saying};
use super::vocabulary::{Blank, Part, Vocabulary};
use super::words::{Gap, Token, said};

pub(super) struct Found {
    pub end: usize,
    pub wording: usize,
    pub saying: Saying,
    /// The part of the wording before which the sentence has a `not` or a `no` of its own.
    pub negation: Option<usize>,
}

/// A phrase that was right up to a blank.
#[derive(Clone, Copy)]
pub(super) struct Unfilled {
    pub at: usize,
    pub blank: Blank,
    /// How many of its parts came before.
    pub parts: usize,
}

pub(super) struct Finder<'a> {
    pub words: &'a [Token],
    pub vocabulary: &'a Vocabulary,
    /// The furthest so far.
    pub unfilled: Option<Unfilled>,
    /// What a pronoun stands for.
    pub antecedent: Option<Filling>,
}

/// A match under way.
#[derive(Clone)]
struct Attempt {
    wording: usize,
    start: usize,
    fillings: Vec<Filling>,
    negation: Option<usize>,
}

const NEGATIONS: [&str; 8] = ["not", "no", "never", "no longer", "do not", "does not", "did not", "can not"];
/// Bounds the work on wordings with many blanks side by side.
const MOST_FOUND: usize = 200;

impl<'a> Finder<'a> {
    pub fn new(words: &'a [Token], vocabulary: &'a Vocabulary) -> Finder<'a> {
        Finder { words, vocabulary, unfilled: None, antecedent: None }
    }

    /// The best first: with no negation, then with the most words of its own, then the longest.
    pub fn phrases(&mut self, at: usize, are_actions: bool) -> Vec<Found> {
        let vocabulary = self.vocabulary;
        self.find(at, 0, |wording| {
            vocabulary.phrases()[vocabulary.wordings[wording].phrase].is_action == are_actions
        })
    }

    /// Triggers that leave out the first `shared` words of the one before: `… or a thief`.
    pub fn shortened(&mut self, at: usize, before: usize, shared: usize) -> Vec<Found> {
        let (vocabulary, unfilled) = (self.vocabulary, self.unfilled);
        let start = &vocabulary.wordings[before].parts[..shared];
        if start.iter().any(|part| matches!(part, Part::Blank(_))) {
            return Vec::new();
        }
        // Any mistyped trigger could pass for a name, so a free name must look like one: `a thief`.
        let is_plain_name =
            |found: &Found, words: &[Token]| found.end == at + 2 && words[at].is_any(&["a", "an", "no"]);
        let mut found = self.find(at, shared, |wording| {
            let wording = &vocabulary.wordings[wording];
            let is_trigger = !vocabulary.phrases()[wording.phrase].is_action;
            is_trigger && wording.parts.len() > shared && wording.parts.starts_with(start)
        });
        found.retain(|found| match vocabulary.wordings[found.wording].parts[shared] {
            Part::Word(_) => true,
            Part::Implied => false,
            Part::Blank(blank) => match vocabulary.names_by_key(blank) {
                Some(names) => names.is_some() || is_plain_name(found, self.words),
                None => blank != Blank::Text || !self.words[at].is_wordlike(),
            },
        });
        self.unfilled = unfilled;
        found
    }

    fn find(&mut self, at: usize, part: usize, is_wanted: impl Fn(usize) -> bool) -> Vec<Found> {
        let (wordings, mut found) = (&self.vocabulary.wordings, Vec::new());
        for wording in (0..wordings.len()).filter(|&wording| is_wanted(wording)) {
            let attempt = Attempt { wording, start: at, fillings: Vec::new(), negation: None };
            let mut patience = MOST_FOUND;
            self.go_on(&attempt, part, at, &mut found, &mut patience);
        }
        let own_words = |found: &Found| {
            wordings[found.wording].parts.iter().filter(|it| matches!(it, Part::Word(_))).count()
        };
        found.sort_by_key(|found| (found.negation.is_some(), Reverse(own_words(found)), Reverse(found.end)));
        found
    }

    fn go_on(
        &mut self,
        attempt: &Attempt,
        part: usize,
        at: usize,
        found: &mut Vec<Found>,
        patience: &mut usize,
    ) {
        let (words, wording) = (self.words, &self.vocabulary.wordings[attempt.wording]);
        let Some(wanted) = wording.parts.get(part) else {
            let range = words[attempt.start].range.start..words[at - 1].range.end;
            let saying = Saying { phrase: wording.phrase, fillings: attempt.fillings.clone(), range };
            return found.push(Found {
                end: at,
                wording: attempt.wording,
                saying,
                negation: attempt.negation,
            });
        };
        let is_inside = at > attempt.start;
        if *patience == 0 || (is_inside && words[at].gap == Gap::Paragraph) {
            return;
        }
        match wanted {
            Part::Word(word) => {
                let mut next = at + usize::from(is_inside && words[at].is(","));
                next += usize::from(words[next].is_any(&DETERMINERS[..5]) && !words[next].is(word));
                // `the bell does not ring` is the negation of `the bell rings`.
                let has_lost_its_s = attempt.negation == Some(part)
                    && [word.strip_suffix('s'), word.strip_suffix("es")].contains(&Some(&words[next].text));
                if words[next].is(word) || has_lost_its_s {
                    self.go_on(attempt, part + 1, next + 1, found, patience);
                }
            }
            Part::Implied => {
                if let Some(thing) = self.antecedent.clone() {
                    let mut longer = attempt.clone();
                    longer.fillings.push(thing);
                    self.go_on(&longer, part + 1, at, found, patience);
                }
            }
            Part::Blank(blank) => {
                let mut choices = fillings(words, at, *blank, self.vocabulary);
                if *blank == Blank::Thing && words[at].is_any(&PRONOUNS) {
                    choices.extend(self.antecedent.clone().map(|thing| (at + 1, thing)));
                }
                let is_furthest = self.unfilled.is_none_or(|known| (known.at, known.parts) < (at, part));
                if choices.is_empty() && part > 0 && is_furthest {
                    self.unfilled = Some(Unfilled { at, blank: *blank, parts: part });
                }
                for (end, filling) in choices {
                    *patience = patience.saturating_sub(1);
                    let mut longer = attempt.clone();
                    longer.fillings.push(filling);
                    self.go_on(&longer, part + 1, end, found, patience);
                }
            }
        }
        if attempt.negation.is_none() && !self.vocabulary.phrases()[wording.phrase].is_action {
            // A `not` before the whole phrase is the grammar's business.
            let ways = if part == 0 { &NEGATIONS[1..2] } else { &NEGATIONS[..] };
            if let Some(next) = said(words, at, ways) {
                self.go_on(&Attempt { negation: Some(part), ..attempt.clone() }, part, next, found, patience);
            }
        }
    }
}
