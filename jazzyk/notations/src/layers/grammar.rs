//! Tries every way to read a sentence. A phrase may hold `and`, `or`, `not` or `then`, so no word can be taken
//! for a joint beforehand. Each position is visited once in each state, and the first reading to reach an end wins.

use std::collections::{BTreeMap, HashSet};

use super::blanks::time;
use super::layer::Saying;
use super::phrases::{Finder, Found};
use super::vocabulary::Blank;
use super::words::{Gap, Token, said};

/// The most words and marks in a sentence.
pub(super) const LONGEST: usize = 400;
const DEEPEST: u8 = 20;

const IF: [&str; 8] =
    ["if", "when", "whenever", "while", "as long as", "so long as", "in case", "every time"];
const ONCE: [&str; 3] = ["once", "as soon as", "after"];
const OTHERWISE: [&str; 10] = [
    "otherwise",
    "else",
    "or else",
    "always",
    "by default",
    "default",
    "normally",
    "in all other cases",
    "the rest of the time",
    "finally",
];
const AT_THE_START: [&str; 4] = ["at the start", "at the beginning", "at first", "to begin with"];
const THEN: [&str; 8] = [
    "then",
    "and then",
    "after that",
    "and after that",
    "afterwards",
    "and afterwards",
    "and finally",
    "finally",
];
const TOGETHER: [&str; 5] = ["and", "and also", "and at the same time", "at the same time", "while"];
const SUBJECTS: [&str; 8] = ["i", "i will", "i should", "i must", "first", "just", "please", "always"];
/// After the last of several actions that `and` joins.
pub(super) const ALL_TOGETHER: [&str; 4] = ["at the same time", "in parallel", "simultaneously", "together"];
const REPEAT: [&str; 3] = ["and repeat", "then repeat", "and then repeat"];
pub(super) const NO_OVERRIDE: [&str; 11] = [
    "without overriding",
    "without override",
    "do not override",
    "does not override",
    "this layer does not override",
    "no override",
    "with no override",
    "not overriding",
    "override off",
    "with override off",
    "with the override off",
];

/// A sentence as a flat list. [`super::meaning`] gives it its structure.
#[derive(Clone, Debug)]
pub(super) enum Item {
    Once,
    NoOverride,
    /// A condition follows.
    If,
    Unless,
    Until,
    Not,
    Open,
    Close,
    Trigger(Saying),
    /// Between conditions or actions, with its position.
    Joint(Joint, usize),
    /// The trigger after the next joint shares its first words with the one before.
    Tight,
    Action(Saying),
    For(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Joint {
    And,
    Or,
    Then,
    /// It means what the next joint does, as in `a, b or c`.
    Comma,
}

/// Where a condition stands in its sentence.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Clause {
    Leading,
    Until,
    Trailing,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Within {
    clause: Clause,
    depth: u8,
    /// A comma still waits for its `and` or `or`.
    is_in_list: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum State {
    Start,
    Trigger(Within),
    /// With the wording of the trigger just read, and where that was negated.
    AfterTrigger(Within, Option<(usize, Option<usize>)>),
    Action,
    AfterAction {
        may_limit: bool,
    },
    Tail,
    End,
}

pub(super) struct Search<'a> {
    pub finder: Finder<'a>,
    start: usize,
    items: Vec<Item>,
    has_trigger: bool,
    seen: HashSet<(usize, State, bool)>,
    /// By the position after each.
    pub readings: BTreeMap<usize, Vec<Item>>,
    /// The furthest position at which a phrase had to start, and whether a trigger and an action could.
    pub expected: (usize, [bool; 2]),
    /// The furthest position reached.
    pub reached: usize,
    /// The furthest position after a whole trigger, with the brackets open there and whether a list was.
    pub after_trigger: Option<(usize, u8, bool)>,
}

/// Whether a word at `at` can only start a layer.
pub(super) fn opens_layer(words: &[Token], at: usize) -> bool {
    let openers = [&IF[..], &ONCE[..2], &OTHERWISE[..9], &AT_THE_START, &["unless", "meanwhile"]];
    openers.iter().any(|ways| said(words, at, ways).is_some())
}

impl<'a> Search<'a> {
    pub fn from(start: usize, finder: Finder<'a>) -> Search<'a> {
        let (items, seen, readings) = Default::default();
        let expected = (start, [false, true]);
        let mut search = Search {
            finder,
            start,
            items,
            has_trigger: false,
            seen,
            readings,
            expected,
            reached: start,
            after_trigger: None,
        };
        search.go(start, State::Start, []);
        search
    }

    fn go(&mut self, at: usize, state: State, items: impl IntoIterator<Item = Item>) {
        self.reached = self.reached.max(at);
        if at - self.start > LONGEST || !self.seen.insert((at, state, self.has_trigger)) {
            return;
        }
        let before = self.items.len();
        self.items.extend(items);
        match state {
            State::Start => self.start(at),
            State::Trigger(within) => self.trigger(at, within),
            State::AfterTrigger(within, last) => self.after_trigger(at, within, last),
            State::Action => self.action(at),
            State::AfterAction { may_limit } => self.after_action(at, may_limit),
            State::Tail => self.tail(at),
            State::End => self.end(at),
        }
        self.items.truncate(before);
    }

    /// Goes on if one of `ways` stands at `at`.
    fn on(&mut self, at: usize, ways: &[&str], state: State, items: impl IntoIterator<Item = Item>) {
        if let Some(next) = self.said(at, ways) {
            self.go(self.past_comma(next), state, items);
        }
    }

    fn said(&self, at: usize, ways: &[&str]) -> Option<usize> {
        said(self.finder.words, at, ways).filter(|_| !self.is_elsewhere(at))
    }

    /// Whether the token belongs to a later sentence for sure.
    fn is_elsewhere(&self, at: usize) -> bool {
        let word = &self.finder.words[at];
        at > self.start && !self.is_indented(at) && (word.gap == Gap::Paragraph || word.marker.is_some())
    }

    /// Whether it starts a line that hangs under the sentence's first.
    fn is_indented(&self, at: usize) -> bool {
        let (words, first) = (self.finder.words, &self.finder.words[self.start]);
        // Numbers may be set flush right: ` 9.` above `10.`, or the other way round.
        let margin = usize::from(first.marker.is_some() && words[at].marker.is_some());
        words[at].gap == Gap::Line && words[at].indent > first.indent + margin
    }

    fn past_comma(&self, at: usize) -> usize {
        self.said(at, &[",", ";"]).unwrap_or(at)
    }

    fn expect(&mut self, at: usize, is_action: bool) {
        if at > self.expected.0 {
            self.expected = (at, [false; 2]);
        }
        self.expected.1[usize::from(is_action)] |= at == self.expected.0;
    }

    /// Where the sentence has named several things, a pronoun would be a guess.
    fn find_antecedent(&mut self) {
        let phrases = self.finder.vocabulary.phrases();
        let sayings = self.items.iter().filter_map(|item| match item {
            Item::Trigger(saying) | Item::Action(saying) => Some(saying),
            _ => None,
        });
        let filled = sayings.flat_map(|saying| phrases[saying.phrase].blanks.iter().zip(&saying.fillings));
        let mut things = filled.filter(|(blank, _)| **blank == Blank::Thing).map(|(_, thing)| thing);
        self.finder.antecedent = things.next().filter(|first| things.all(|other| other == *first)).cloned();
    }

    fn condition(&mut self, at: usize, clause: Clause, items: &[Item]) {
        let had_trigger = self.has_trigger;
        self.has_trigger |= clause != Clause::Until;
        let within = Within { clause, depth: 0, is_in_list: false };
        self.go(self.past_comma(at), State::Trigger(within), items.iter().cloned());
        self.has_trigger = had_trigger;
    }

    fn opener(&mut self, at: usize, clause: Clause) {
        let openers =
            [(&IF[..], &[Item::If][..]), (&ONCE, &[Item::Once, Item::If]), (&["unless"], &[Item::Unless])];
        for (ways, items) in openers {
            if let Some(next) = self.said(at, ways) {
                self.condition(next, clause, items);
            }
        }
    }

    fn start(&mut self, at: usize) {
        self.opener(at, Clause::Leading);
        self.go(at, State::Action, []);
        self.on(at, &OTHERWISE, State::Start, []);
        self.on(at, &AT_THE_START, State::Action, [Item::Once]);
        self.on(at, &["meanwhile"], State::Start, [Item::NoOverride]);
    }

    fn trigger(&mut self, at: usize, within: Within) {
        if self.is_elsewhere(at) {
            return;
        }
        self.expect(at, false);
        self.find_antecedent();
        for found in self.finder.phrases(at, false) {
            self.take_trigger(found, within, Vec::new());
        }
        let not = ["not", "neither", "it is not true that", "it is not the case that"];
        self.on(at, &not, State::Trigger(within), [Item::Not]);
        self.on(at, &["either", "both", "if", "when"], State::Trigger(within), []);
        if within.depth < DEEPEST && !within.is_in_list {
            self.on(at, &["("], State::Trigger(Within { depth: within.depth + 1, ..within }), [Item::Open]);
        }
    }

    fn take_trigger(&mut self, found: Found, within: Within, mut items: Vec<Item>) {
        items.extend(found.negation.map(|_| Item::Not));
        items.push(Item::Trigger(found.saying));
        self.go(found.end, State::AfterTrigger(within, Some((found.wording, found.negation))), items);
    }

    fn after_trigger(&mut self, at: usize, within: Within, last: Option<(usize, Option<usize>)>) {
        if self.after_trigger.is_none_or(|(known, ..)| known < at) {
            self.after_trigger = Some((at, within.depth, within.is_in_list));
        }
        let next = self.past_comma(at);
        let joints = [
            (&["and", "but", "and also", "while"][..], Joint::And),
            (&["or"], Joint::Or),
            (&["nor"], Joint::And),
        ];
        for (ways, joint) in joints {
            if let Some(after) = self.said(next, ways) {
                let mut items = vec![Item::Joint(joint, next)];
                items.extend((ways == ["nor"]).then_some(Item::Not));
                self.join(after, Within { is_in_list: false, ..within }, last, items);
            }
        }
        if !within.is_in_list {
            if within.depth > 0 {
                if let Some(after) = self.said(at, &[")"]) {
                    self.go(
                        after,
                        State::AfterTrigger(Within { depth: within.depth - 1, ..within }, None),
                        [Item::Close],
                    );
                }
            } else {
                self.leave_condition(at, within.clause);
            }
        }
        if next > at {
            self.join(next, Within { is_in_list: true, ..within }, last, vec![Item::Joint(Joint::Comma, at)]);
        }
    }

    /// Goes on after a joint, with a whole trigger or a shortened one.
    fn join(&mut self, at: usize, within: Within, last: Option<(usize, Option<usize>)>, items: Vec<Item>) {
        self.go(at, State::Trigger(within), items.clone());
        let Some((wording, negation)) = last.filter(|_| !self.is_elsewhere(at)) else { return };
        for shared in (1..self.finder.vocabulary.wordings[wording].parts.len()).rev() {
            self.find_antecedent();
            for mut found in self.finder.shortened(at, wording, shared) {
                let mut items = items.clone();
                if negation.is_some_and(|part| part <= shared) && found.negation.is_none() {
                    match items[..] {
                        // `I do not see a cat or a dog` denies both.
                        [Item::Joint(Joint::Or, at)] | [Item::Joint(_, at), Item::Not] => {
                            (items, found.negation) = (vec![Item::Joint(Joint::And, at)], negation);
                        }
                        [Item::Joint(Joint::Comma, _)] => found.negation = negation,
                        // `I am not hurt and hungry` could mean two things.
                        _ if shared > 1 => continue,
                        _ => {}
                    }
                }
                if shared > 1 {
                    items.insert(0, Item::Tight);
                }
                self.take_trigger(found, within, items);
            }
        }
    }

    fn leave_condition(&mut self, at: usize, clause: Clause) {
        match clause {
            Clause::Until => self.go(at, State::AfterAction { may_limit: false }, []),
            Clause::Trailing => self.go(at, State::Tail, []),
            Clause::Leading => {
                let next = self.past_comma(at);
                self.on(next, &["then"], State::Action, []);
                if next > at || self.finder.words[at].gap == Gap::Line {
                    self.go(next, State::Action, []);
                } else {
                    // With nothing between, a failure here is more likely the trigger's than an action's.
                    let expected = self.expected;
                    self.go(at, State::Action, []);
                    self.expected = if self.expected.0 == at { expected } else { self.expected };
                }
            }
        }
    }

    fn action(&mut self, at: usize) {
        if self.is_elsewhere(at) {
            return;
        }
        self.expect(at, true);
        self.find_antecedent();
        for found in self.finder.phrases(at, true) {
            self.go(found.end, State::AfterAction { may_limit: true }, [Item::Action(found.saying)]);
        }
        // A trigger starts with `I` too, so only a phrase that follows shows that this was an action.
        if let Some(next) = self.said(at, &SUBJECTS).map(|next| self.past_comma(next)) {
            let expected = self.expected;
            self.go(next, State::Action, []);
            self.expected = if self.expected.0 == next { expected } else { self.expected };
        }
    }

    fn after_action(&mut self, at: usize, may_limit: bool) {
        let (words, next) = (self.finder.words, self.past_comma(at));
        if may_limit {
            if let Some((end, seconds)) = self.said(next, &["for"]).and_then(|after| time(words, after)) {
                self.go(end, State::AfterAction { may_limit: false }, [Item::For(seconds)]);
            }
            if let Some(after) = self.said(next, &["until", "till"]) {
                self.condition(after, Clause::Until, &[Item::Until]);
            }
        }
        // `Go home. Then wait.` is one layer.
        let past_stop = self.said(at, &["."]).unwrap_or(next);
        self.on(past_stop, &THEN, State::Action, [Item::Joint(Joint::Then, at)]);
        self.on(past_stop, &TOGETHER[..4], State::Action, [Item::Joint(Joint::And, at)]);
        self.on(next, &TOGETHER[4..], State::Action, [Item::Joint(Joint::And, at)]);
        if (next > at || self.is_indented(at)) && !opens_layer(words, next) {
            self.go(next, State::Action, [Item::Joint(Joint::Comma, at)]);
        }
        if let Some(end) = self.said(next, &ALL_TOGETHER).filter(|_| self.follows_and()) {
            self.go(end, State::AfterAction { may_limit: false }, []);
        }
        // Only a layer with `once` does not repeat anyway.
        if !self.items.iter().any(|item| matches!(item, Item::Once))
            && let Some(end) = self.said(past_stop, &REPEAT)
        {
            self.go(end, State::Tail, []);
        }
        if !self.has_trigger {
            self.opener(next, Clause::Trailing);
        }
        self.go(at, State::Tail, []);
    }

    /// Whether `and` joins the last action to one before it.
    fn follows_and(&self) -> bool {
        let last = self.items.iter().rposition(|item| matches!(item, Item::Action(_))).unwrap_or(0);
        matches!(self.items[..last], [.., Item::Joint(Joint::And, _)])
    }

    fn tail(&mut self, at: usize) {
        let start = self.said(at, &[",", ";", "."]).unwrap_or(at);
        let opened = self.said(start, &["("]);
        let start = opened.unwrap_or(start);
        if let Some(mut end) = self.said(self.said(start, &["but", "and"]).unwrap_or(start), &NO_OVERRIDE) {
            let words = [
                "the", "any", "other", "others", "lower", "layers", "layer", "ones", "those", "below",
                "anything", "it",
            ];
            while self.finder.words[end].is_any(&words) && end - at < 12 && !self.is_elsewhere(end) {
                end += 1;
            }
            if let Some(end) = opened.map_or(Some(end), |_| self.said(end, &[")", ". )"])) {
                self.go(end, State::End, [Item::NoOverride]);
            }
        }
        self.go(at, State::End, []);
    }

    fn end(&mut self, at: usize) {
        let words = self.finder.words;
        let end = self.said(at, &[".", ",", ";"]).unwrap_or(at);
        let is_on_its_own =
            self.is_elsewhere(end) || (words[end].gap == Gap::Line && opens_layer(words, end));
        let may_end = is_on_its_own
            || match &words[end - 1] {
                last if last.is(".") => true,
                last if last.is(";") && opens_layer(words, end) => true,
                last if last.is_any(&[",", ";"]) => said(words, end, &OTHERWISE[..3]).is_some(),
                last if words[end].gap == Gap::Space => last.closes_sentence() && words[end].is_capitalised,
                _ => !self.is_indented(end),
            };
        if may_end {
            self.readings.entry(end).or_insert_with(|| self.items.clone());
        }
    }
}
