//! From one generation to the next.

use jazzyk_notations::biosim::Controller;
use jazzyk_sdk::Random;

use crate::breeding::{crossed, mutated, size};
use crate::drawing::{Vocabulary, below};
use crate::trial::Trials;

/// The best go on unchanged.
const ELITE: usize = 2;
/// A parent is the best of so many, drawn at random.
const TOURNAMENT: usize = 4;

pub struct Population {
    vocabulary: Vocabulary,
    /// The best first, once they have been judged.
    members: Vec<Controller>,
    is_judged: bool,
    random: Random,
}

/// How one generation did.
#[derive(Clone)]
pub struct Standing {
    pub best: Controller,
    pub best_fitness: f64,
    pub median_fitness: f64,
}

impl Population {
    /// `count` is 2 or more. With an ancestor, it is that and its mutants; otherwise all are random.
    pub fn new(vocabulary: Vocabulary, ancestor: Option<Controller>, count: usize, seed: u64) -> Population {
        let mut random = Random::new(seed);
        let ancestor = ancestor.map(|it| Controller { percepts: vocabulary.percepts.clone(), ..it });
        let member = |index| match &ancestor {
            Some(ancestor) if index == 0 => ancestor.clone(),
            Some(ancestor) => mutated(ancestor.clone(), &vocabulary, &mut random),
            None => vocabulary.controller(None, &mut random),
        };
        Population { members: (0..count).map(member).collect(), vocabulary, is_judged: false, random }
    }

    /// Seeds that no trial has had yet.
    pub fn fresh_seeds(&mut self, count: usize) -> Vec<u64> {
        (0..count).map(|_| self.random.bits()).collect()
    }

    /// Breeds the next generation, unless this is the first, and judges it. All its members get the same seeds,
    /// so that luck does not rank them, and each generation gets others, so that none is learnt by heart.
    pub fn advance(
        &mut self,
        trials: &Trials,
        seeds: usize,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Option<Standing> {
        if std::mem::replace(&mut self.is_judged, true) {
            self.breed();
        }
        let seeds = self.fresh_seeds(seeds);
        let scores = trials.judge(&self.members, &seeds, progress)?;
        let mut ranked: Vec<_> = scores.into_iter().zip(self.members.drain(..)).collect();
        // While none scores at all, preferring the small would throw away the parts that a first success needs.
        let worst = ranked.iter().map(|(score, _)| *score).fold(f64::INFINITY, f64::min);
        let burden = |(score, member): &(f64, Controller)| if *score > worst { size(member) } else { 0 };
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(burden(a).cmp(&burden(b))));
        let (best_fitness, median_fitness) = (ranked[0].0, ranked[ranked.len() / 2].0);
        self.members.extend(ranked.into_iter().map(|(_, member)| member));
        Some(Standing { best: self.members[0].clone(), best_fitness, median_fitness })
    }

    fn breed(&mut self) {
        let Population { vocabulary, members, random, .. } = self;
        let parent = |random: &mut Random| {
            &members[(0..TOURNAMENT).map(|_| below(random, members.len())).min().unwrap_or(0)]
        };
        let elite = &members[..ELITE.min(members.len() / 2)];
        let children = (elite.len()..members.len()).map(|_| match below(random, 10) {
            0 => vocabulary.controller(None, random),
            1..=3 => crossed(parent(random), parent(random), vocabulary, random),
            4 | 5 => mutated(crossed(parent(random), parent(random), vocabulary, random), vocabulary, random),
            _ => mutated(parent(random).clone(), vocabulary, random),
        });
        self.members = elite.iter().cloned().chain(children).collect();
    }
}
