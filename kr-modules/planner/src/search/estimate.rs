//! The FF heuristic: a plan for the relaxation, in which each fact comes by its cheapest rule.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Problem;
use crate::lists::{has, no_bits, ones, set};

const UNREACHED: u32 = u32::MAX;
/// Sums of costs can double with each rule, so they stop here.
const DEAREST: u32 = u32::MAX / 4;
/// The rule of a fact that holds already.
const NO_RULE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Progress {
    missing: u32,
    /// The rule's own, and that of the facts that it has so far.
    cost: u32,
}

pub struct Estimator<'a> {
    problem: &'a Problem<'a>,
    goal: Vec<u32>,
    /// By rule.
    at_first: Vec<Progress>,
    progress: Vec<Progress>,
    /// By fact.
    costs: Vec<u32>,
    rules: Vec<u32>,
    queue: Queue,
    /// The latest relaxed plan: its operators, and the facts that it needs, each as a list and as bits.
    operators: Vec<u32>,
    has_operator: Vec<u32>,
    facts: Vec<u32>,
    has_fact: Vec<u32>,
}

impl<'a> Estimator<'a> {
    pub fn new(problem: &'a Problem<'a>, weight: impl Fn(u32) -> u32) -> Estimator<'a> {
        let Problem { task, relaxation, .. } = problem;
        let progress = |(rule, operator): (u32, &Option<u32>)| Progress {
            missing: relaxation.needs[rule].len() as u32,
            cost: operator.map_or(0, &weight),
        };
        let at_first: Vec<_> = (0..).zip(&relaxation.operators).map(progress).collect();
        let mut goal = no_bits(task.facts);
        problem.goal.iter().for_each(|&fact| set(&mut goal, fact, true));
        Estimator {
            problem,
            goal,
            progress: at_first.clone(),
            at_first,
            costs: vec![UNREACHED; task.facts],
            rules: vec![NO_RULE; task.facts],
            queue: Queue::default(),
            operators: Vec::new(),
            has_operator: no_bits(task.operators().len()),
            facts: Vec::new(),
            has_fact: no_bits(task.facts),
        }
    }

    /// Its operators. `None` proves that the goal is out of reach.
    pub async fn relaxed_plan(&mut self, state: &[u32]) -> Option<&[u32]> {
        let meter = self.problem.meter;
        meter.states.add(1);
        self.start(state);
        meter.spend(20 + (self.progress.len() + self.costs.len()) / 8).await;
        let mut goals_left = self.problem.goal.len();
        while goals_left > 0 {
            meter.spend(self.explore(&mut goals_left)?).await;
        }
        self.extract();
        meter.work.add(6 * self.facts.len());
        Some(&self.operators)
    }

    pub fn has_reached(&self, fact: u32) -> bool {
        self.costs[fact as usize] != UNREACHED
    }

    /// Whether the latest relaxed plan has it.
    pub fn prefers(&self, operator: u32) -> bool {
        has(&self.has_operator, operator)
    }

    /// The goal's facts, and those that the latest relaxed plan needs.
    pub fn needed_facts(&self) -> &[u32] {
        &self.facts
    }

    fn start(&mut self, state: &[u32]) {
        self.progress.copy_from_slice(&self.at_first);
        self.costs.fill(UNREACHED);
        self.queue.clear();
        ones(state).for_each(|fact| self.offer(fact, 0, NO_RULE));
        let relaxation = &self.problem.relaxation;
        for &rule in &relaxation.unconditional {
            relaxation.gives[rule]
                .iter()
                .for_each(|&it| self.offer(it, self.at_first[rule as usize].cost, rule));
        }
    }

    #[inline]
    fn offer(&mut self, fact: u32, cost: u32, rule: u32) {
        if cost < self.costs[fact as usize] {
            (self.costs[fact as usize], self.rules[fact as usize]) = (cost, rule);
            self.queue.push(cost, fact);
        }
    }

    /// Settles facts for a while, the cheapest first, and returns the work. `None` if they run out.
    fn explore(&mut self, goals_left: &mut usize) -> Option<usize> {
        const A_WHILE: usize = 50_000;
        let (relaxation, mut work) = (&self.problem.relaxation, 0);
        while work < A_WHILE {
            let Some((cost, fact)) = self.queue.pop() else {
                self.problem.meter.work.add(work);
                return None;
            };
            if cost > self.costs[fact as usize] {
                continue;
            }
            *goals_left -= usize::from(has(&self.goal, fact));
            if *goals_left == 0 {
                break;
            }
            let users = &relaxation.users[fact];
            work += 4 + users.len();
            for &rule in users {
                let progress = &mut self.progress[rule as usize];
                *progress =
                    Progress { missing: progress.missing - 1, cost: (progress.cost + cost).min(DEAREST) };
                if let Progress { missing: 0, cost } = *progress {
                    relaxation.gives[rule].iter().for_each(|&given| self.offer(given, cost, rule));
                }
            }
        }
        Some(work)
    }

    fn extract(&mut self) {
        self.operators.drain(..).for_each(|operator| set(&mut self.has_operator, operator, false));
        self.facts.clone_from(&self.problem.goal);
        self.has_fact.copy_from_slice(&self.goal);
        let (relaxation, mut next) = (&self.problem.relaxation, 0);
        while let Some(&fact) = self.facts.get(next) {
            next += 1;
            let rule = self.rules[fact as usize];
            if rule == NO_RULE {
                continue;
            }
            if let Some(operator) = relaxation.operators[rule as usize].filter(|&it| !self.prefers(it)) {
                set(&mut self.has_operator, operator, true);
                self.operators.push(operator);
            }
            for &need in &relaxation.needs[rule] {
                if !has(&self.has_fact, need) {
                    set(&mut self.has_fact, need, true);
                    self.facts.push(need);
                }
            }
        }
    }
}

/// Facts by cost, where none is pushed that is cheaper than the last one popped.
#[derive(Default)]
struct Queue {
    /// One for each low cost, which is all that most tasks have.
    buckets: Vec<Vec<u32>>,
    lowest: usize,
    dear: BinaryHeap<Reverse<(u32, u32)>>,
}

impl Queue {
    const MOST_BUCKETS: usize = 512;

    fn clear(&mut self) {
        self.buckets.iter_mut().skip(self.lowest).for_each(Vec::clear);
        self.lowest = 0;
        self.dear.clear();
    }

    #[inline]
    fn push(&mut self, cost: u32, fact: u32) {
        match self.buckets.get_mut(cost as usize) {
            Some(bucket) => bucket.push(fact),
            None => self.push_past_the_buckets(cost, fact),
        }
    }

    #[cold]
    fn push_past_the_buckets(&mut self, cost: u32, fact: u32) {
        if (cost as usize) < Queue::MOST_BUCKETS {
            self.buckets.resize(cost as usize, Vec::new());
            self.buckets.push(vec![fact]);
        } else {
            self.dear.push(Reverse((cost, fact)));
        }
    }

    #[inline]
    fn pop(&mut self) -> Option<(u32, u32)> {
        while let Some(bucket) = self.buckets.get_mut(self.lowest) {
            match bucket.pop() {
                Some(fact) => return Some((self.lowest as u32, fact)),
                None => self.lowest += 1,
            }
        }
        self.dear.pop().map(|Reverse(cheapest)| cheapest)
    }
}
