//! Sorts guards into a tree.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use foldhash::HashMap;

use super::tree::{Branch, ByInteger, Group, Interval, Tree};
use crate::direct::{Comparison, Condition, Node, Val};

/// The constant side of a comparison.
#[derive(Clone, PartialEq)]
pub enum Bound {
    Bool(bool),
    Int(i64),
    Float(f64),
    /// Of a string or a term.
    Text(Box<str>),
    Other,
}

impl Bound {
    pub fn of(value: Val<'_>) -> Bound {
        match value {
            Val::Bool(truth) => Bound::Bool(truth),
            Val::Int(number) => Bound::Int(number),
            Val::Float(number) if number.is_finite() => Bound::Float(number),
            _ => value.with_text(|text| Some(Bound::Text(text.into()))).unwrap_or(Bound::Other),
        }
    }
}

/// What a guard needs of a subject. Only `Truth` can fail on a subject that has a plain value.
#[derive(PartialEq, PartialOrd)]
enum Test {
    Any,
    Int(i64),
    Text(Box<str>),
    Truth(bool),
    Between(Span),
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Span {
    low: f64,
    high: f64,
    integers: (i64, i64),
}

impl Test {
    fn new(comparison: Comparison, bound: Bound) -> Option<Test> {
        Some(match (comparison, bound) {
            (Comparison::Equal, Bound::Bool(truth)) => Test::Truth(truth),
            (Comparison::Equal, Bound::Int(number)) => Test::Int(number),
            (Comparison::Equal, Bound::Text(text)) => Test::Text(text),
            (_, Bound::Other) => return None,
            (Comparison::Unequal, _) => Test::Any,
            (_, Bound::Int(number)) => Test::Between(Span::new(comparison, number as f64, Some(number))),
            (_, Bound::Float(number)) => Test::Between(Span::new(comparison, number, None)),
            _ => return None,
        })
    }
}

impl Span {
    /// Wide enough for the epsilon with which Rhai compares floats.
    fn new(comparison: Comparison, bound: f64, integer: Option<i64>) -> Span {
        let slack = 4.0 * f64::EPSILON * bound.abs().max(1.0);
        let mut span = Span { low: f64::NEG_INFINITY, high: f64::INFINITY, integers: (i64::MIN, i64::MAX) };
        let strictness = i64::from(matches!(comparison, Comparison::Less | Comparison::Greater));
        if !matches!(comparison, Comparison::Less | Comparison::AtMost) {
            span.low = bound - slack;
            span.integers.0 = integer.map_or(i64::MIN, |bound| bound.saturating_add(strictness));
        }
        if !matches!(comparison, Comparison::Greater | Comparison::AtLeast) {
            span.high = bound + slack;
            span.integers.1 = integer.map_or(i64::MAX, |bound| bound.saturating_sub(strictness));
        }
        span
    }

    fn narrow(&mut self, other: Span) {
        (self.low, self.high) = (self.low.max(other.low), self.high.min(other.high));
        self.integers = (self.integers.0.max(other.integers.0), self.integers.1.min(other.integers.1));
    }
}

struct Guard {
    index: u32,
    /// Those that the tree has not made yet, each with its subject.
    tests: VecDeque<(usize, Test)>,
}

impl Guard {
    /// Two ranges of one subject in a row become one.
    fn push(&mut self, subject: usize, test: Test) {
        match (self.tests.back_mut(), test) {
            (Some((last, Test::Between(span))), Test::Between(other)) if *last == subject => {
                span.narrow(other)
            }
            (_, test) => self.tests.push_back((subject, test)),
        }
    }

    /// A range may hold for many guards at once, so it waits for an equality that tells more of them
    /// apart. Its subject is still evaluated in its turn, which is all that could fail.
    fn postpone_ranges(&mut self, uses: &[usize]) {
        for position in 0..self.tests.len() {
            let (subject, Test::Between(span)) = self.tests[position] else { continue };
            let is_better = |(other, test): &(usize, Test)| {
                matches!(test, Test::Int(_) | Test::Text(_)) && uses[*other] * 2 >= uses[subject]
            };
            if self.tests.range(position..).any(is_better) {
                self.tests[position].1 = Test::Any;
                self.tests.push_back((subject, Test::Between(span)));
            }
        }
    }
}

impl Tree {
    /// `bound` gives the value of a comparison's constant side, where the tree may rely on it.
    pub fn new(guards: &[Arc<[Condition]>], bound: impl Fn(&Node) -> Option<Bound>) -> Tree {
        let (mut numbers, mut subjects, mut uses) = (HashMap::default(), Vec::new(), Vec::new());
        let mut analyse = |(index, conditions): (u32, &Arc<[Condition]>)| {
            let mut guard = Guard { index, tests: VecDeque::new() };
            for condition in conditions.iter() {
                let (subject, test) = match condition {
                    Condition::Evaluates(node) => (node.clone(), Test::Any),
                    Condition::Is(node, truth) => (node.clone(), Test::Truth(*truth)),
                    Condition::Compare(comparison, operands) => {
                        match bound(&operands[1]).and_then(|bound| Test::new(*comparison, bound)) {
                            Some(test) => (operands[0].clone(), test),
                            None => (Node::Compare(*comparison, operands.clone()), Test::Truth(true)),
                        }
                    }
                };
                let number = *numbers.entry(subject).or_insert_with_key(|subject: &Node| {
                    subjects.push(subject.clone());
                    uses.push(0);
                    subjects.len() - 1
                });
                uses[number] += 1;
                guard.push(number, test);
            }
            guard
        };
        let mut guards: Vec<_> = (0..).zip(guards).map(&mut analyse).collect();
        guards.iter_mut().for_each(|guard| guard.postpone_ranges(&uses));
        let mut order = Vec::with_capacity(guards.len());
        Tree { root: group(guards, &mut order), subjects, order }
    }
}

fn group(guards: Vec<Guard>, order: &mut Vec<u32>) -> Group {
    let (start, is_alone) = (order.len() as u32, guards.len() == 1);
    let mut by_subject: BTreeMap<usize, Vec<(Test, Guard)>> = BTreeMap::new();
    for mut guard in guards {
        match guard.tests.pop_front() {
            // A guard that is the only one left is likely to hold, and then testing it is wasted.
            Some((subject, test)) if !is_alone => by_subject.entry(subject).or_default().push((test, guard)),
            _ => order.push(guard.index),
        }
    }
    let done = start..order.len() as u32;
    Group {
        done,
        branches: by_subject.into_iter().map(|(subject, tests)| branch(subject, tests, order)).collect(),
    }
}

fn branch(subject: usize, mut tests: Vec<(Test, Guard)>, order: &mut Vec<u32>) -> Branch {
    tests.sort_by(|a, b| a.0.partial_cmp(&b.0).expect("no bound is NaN"));
    let (first, mut branch, mut intervals) =
        (order.len() as u32, Branch { subject, ..Branch::default() }, Vec::new());
    branch.has_only_integers = tests.iter().all(|(test, _)| matches!(test, Test::Int(_)));
    let (mut tests, mut integers) = (tests.into_iter().peekable(), Vec::new());
    while let Some((test, guard)) = tests.next() {
        let alike = std::iter::from_fn(|| tests.next_if(|next| next.0 == test).map(|next| next.1));
        let start = order.len() as u32;
        let group = group(std::iter::once(guard).chain(alike).collect(), order);
        match test {
            Test::Any => branch.any = Some(group),
            Test::Int(number) => integers.push((number, group)),
            Test::Text(text) => _ = branch.texts.insert(text, group),
            Test::Truth(truth) => {
                let (groups, all) = &mut branch.truths;
                *all = if groups[0].is_some() { all.start } else { start }..order.len() as u32;
                groups[usize::from(truth)] = Some(group);
            }
            Test::Between(Span { low, high, integers }) => {
                intervals.push(Interval { low, high, reach: high, integers, group });
            }
        }
    }
    find_reach(&mut intervals);
    Branch {
        all: first..order.len() as u32,
        integers: ByInteger::new(integers),
        intervals: intervals.into(),
        ..branch
    }
}

fn find_reach(intervals: &mut [Interval]) -> f64 {
    let (before, [middle, after @ ..]) = intervals.split_at_mut(intervals.len() / 2) else {
        return f64::NEG_INFINITY;
    };
    middle.reach = middle.high.max(find_reach(before)).max(find_reach(after));
    middle.reach
}
