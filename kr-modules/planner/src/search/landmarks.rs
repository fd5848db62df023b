//! Facts that every plan must pass through, and a count of those that a path has yet to reach.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::Problem;
use crate::Excess;
use crate::lists::{Lists, has, no_bits, ones, set};

pub struct Landmarks {
    facts: Vec<u32>,
    /// By landmark: those that must hold just before it first does.
    just_before: Lists,
    /// By landmark: the goals that reaching it undoes.
    undoes: Vec<Vec<u32>>,
    /// Bits by landmark.
    goals: Vec<u32>,
    wanted: Vec<u32>,
    to_come: Vec<u32>,
}

/// For each fact, the candidates that every relaxed way to it passes through.
struct Labels {
    words: usize,
    bits: Vec<u32>,
    is_reached: Vec<bool>,
}

impl Labels {
    /// `index` has each fact's place among the `count` candidates.
    async fn spread(problem: &Problem<'_>, index: &[Option<u32>], count: usize) -> Result<Labels, Excess> {
        let Problem { task, relaxation, meter, .. } = problem;
        let words = count.div_ceil(32);
        meter.reserve(4 * words * task.facts)?;
        let mut labels =
            Labels { words, bits: vec![0; words * task.facts], is_reached: vec![false; task.facts] };
        let mut label = no_bits(count);
        ones(&task.initial).for_each(|fact| _ = labels.narrow(fact, index[fact as usize], &label));
        let mut open = VecDeque::from_iter(0..relaxation.needs.count());
        let mut is_open = vec![true; open.len()];
        while let Some(rule) = open.pop_front() {
            is_open[rule as usize] = false;
            let (needs, gives) = (&relaxation.needs[rule], &relaxation.gives[rule]);
            meter.spend((needs.len() + gives.len()) * (2 + words / 4)).await;
            if !needs.iter().all(|&need| labels.is_reached[need as usize]) {
                continue;
            }
            label.fill(0);
            for &need in needs {
                label.iter_mut().zip(labels.of(need)).for_each(|(word, more)| *word |= more);
            }
            for &fact in gives.iter().filter(|&&fact| labels.narrow(fact, index[fact as usize], &label)) {
                let users = relaxation.users[fact].iter();
                meter.work.add(users.len());
                open.extend(users.filter(|&&user| !std::mem::replace(&mut is_open[user as usize], true)));
            }
        }
        Ok(labels)
    }

    fn of(&self, fact: u32) -> &[u32] {
        &self.bits[fact as usize * self.words..][..self.words]
    }

    /// Takes in one more way to the fact, and returns whether that changed its label.
    fn narrow(&mut self, fact: u32, own: Option<u32>, way: &[u32]) -> bool {
        let label = &mut self.bits[fact as usize * self.words..][..self.words];
        let mut has_changed = !std::mem::replace(&mut self.is_reached[fact as usize], true);
        if has_changed {
            label.copy_from_slice(way);
        } else {
            own.inspect(|&own| set(label, own, false));
            for (word, way) in label.iter_mut().zip(way) {
                has_changed |= *word & !way != 0;
                *word &= way;
            }
        }
        own.inspect(|&own| set(label, own, true));
        has_changed
    }
}

fn places(facts: &[u32], all: usize) -> Vec<Option<u32>> {
    let mut places = vec![None; all];
    (0..).zip(facts).for_each(|(place, &fact)| places[fact as usize] = Some(place));
    places
}

impl Landmarks {
    /// What every relaxed plan needs is among what any one needs: the `candidates`.
    pub async fn find(problem: &Problem<'_>, candidates: &[u32]) -> Result<Landmarks, Excess> {
        let Problem { task, relaxation, goal, meter, .. } = problem;
        let candidate = places(candidates, task.facts);
        let labels = Labels::spread(problem, &candidate, candidates.len()).await?;
        let mut chosen = no_bits(candidates.len());
        for &fact in goal {
            chosen.iter_mut().zip(labels.of(fact)).for_each(|(word, more)| *word |= more);
        }
        let facts: Vec<_> = ones(&chosen).map(|place| candidates[place as usize]).collect();
        let landmark = places(&facts, task.facts);

        let (givers, mut just_before) =
            (relaxation.gives.inverted(task.facts, meter).await, Lists::default());
        for (&fact, place) in facts.iter().zip(ones(&chosen)) {
            let comes_first = |&need: &u32| labels.is_reached[need as usize] && !has(labels.of(need), place);
            let mut firsts =
                givers[fact].iter().map(|&it| &relaxation.needs[it]).filter(|it| it.iter().all(comes_first));
            let mut shared = firsts.next().unwrap_or_default().to_vec();
            firsts.for_each(|needs| shared.retain(|need| needs.binary_search(need).is_ok()));
            just_before.push(shared.into_iter().filter_map(|need| landmark[need as usize]));
            meter.spend(10 * givers[fact].len()).await;
        }
        let mut goals = no_bits(facts.len());
        goal.iter().filter_map(|&fact| landmark[fact as usize]).for_each(|it| set(&mut goals, it, true));
        Ok(Landmarks {
            undoes: vec![Vec::new(); facts.len()],
            facts,
            just_before,
            wanted: goals.clone(),
            goals,
            to_come: Vec::new(),
        })
    }

    /// Each pair is two facts of the goal, where reaching the first undoes the second.
    pub fn order(&mut self, orders: &[(u32, u32)]) {
        let landmarks: HashMap<_, _> = self.facts.iter().zip(0..).collect();
        for (first, second) in orders {
            self.undoes[landmarks[first] as usize].push(landmarks[second]);
        }
    }

    pub fn count(&self) -> usize {
        self.facts.len()
    }

    /// Adds the state's landmarks to those `passed` on the way to it. Counts those that are still to come,
    /// for the first time or again.
    pub fn remaining(&mut self, state: &[u32], passed: &mut [u32]) -> usize {
        self.wanted.copy_from_slice(&self.goals);
        for (landmark, &fact) in (0..).zip(&self.facts) {
            if has(state, fact) {
                set(passed, landmark, true);
            } else if !has(passed, landmark) {
                set(&mut self.wanted, landmark, true);
                self.just_before[landmark].iter().for_each(|&before| set(&mut self.wanted, before, true));
            }
        }
        self.to_come.clear();
        self.to_come.extend(ones(&self.wanted).filter(|&it| !has(state, self.facts[it as usize])));
        // A goal that holds too early is to come again. From here on `wanted` marks those that are counted.
        self.wanted.fill(0);
        let mut next = 0;
        while let Some(&landmark) = self.to_come.get(next) {
            next += 1;
            for &goal in &self.undoes[landmark as usize] {
                if has(state, self.facts[goal as usize]) && !has(&self.wanted, goal) {
                    set(&mut self.wanted, goal, true);
                    self.to_come.push(goal);
                }
            }
        }
        self.to_come.len()
    }
}
