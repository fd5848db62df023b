//! The search through all states, breadth first, so that counterexamples are short.

use std::collections::BTreeSet;
use std::sync::Arc;

use jazzyk_engine::Script;
use jazzyk_runtime::{Ending, Loaded, Picking, Stepped};
use jazzyk_syntax::{Diagnostic, Place};

use crate::Refusal;
use crate::admission::admit;
use crate::claims::{Claim, with_asides};
use crate::cycles::{self, Lasso, find_lasso};
use crate::findings::{Counterexample, Findings, Stop, Verdict, counted};
use crate::graph::{Graph, Move};
use crate::table::Table;
use crate::walker::{Walker, has_ended};

/// After so many states it first looks for cycles, and ends if any claim is refuted. So a small agent gets a
/// verdict on each claim.
const FIRST_LOOK: usize = 1000;
/// Each look comes after this many times the states of the last, so all together cost little more than one.
const LOOK_GROWTH: usize = 4;
const STEPS_BETWEEN_REPORTS: u64 = 16;

#[derive(Clone, Copy)]
pub struct Bounds {
    /// Below 2³² − 1.
    pub states: usize,
    pub bytes: usize,
    /// Through the step from one state.
    pub ways: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub states: usize,
    /// The states whose steps have all been taken.
    pub explored: usize,
    pub steps: u64,
    pub bytes: usize,
}

/// All that is known of an agent's states.
pub(crate) struct Space {
    pub loaded: Arc<Loaded>,
    pub picking: Picking,
    pub walker: Walker,
    pub keys: Table,
    /// It has edges only if a claim needs them.
    pub graph: Graph,
}

struct Explorer<'a> {
    space: Space,
    claims: &'a [Claim],
    bounds: Bounds,
    report: &'a mut dyn FnMut(Progress),
    has_edges: bool,
    /// For each query of the claims, and each state.
    truths: Vec<Vec<bool>>,
    /// For each query, the first state in which it is false.
    first_false: Vec<Option<u32>>,
    /// For each claim.
    lassos: Vec<Option<Lasso>>,
    failure: Option<(Option<Move>, Vec<Diagnostic>)>,
    first_rest: Option<u32>,
    exits: BTreeSet<u8>,
    explored: usize,
    steps: u64,
    script: Script,
    key: Vec<u8>,
}

/// `loaded` has the [`appendices`](crate::appendices) of the claims. `report` is called very often.
pub fn explore(
    loaded: &Arc<Loaded>,
    claims: &[Claim],
    picking: Picking,
    bounds: Bounds,
    report: &mut dyn FnMut(Progress),
) -> Result<Findings, Refusal> {
    admit(loaded)?;
    let queries = loaded.source.appendices().len();
    let walker = Walker::new(loaded, picking);
    let mut explorer = Explorer {
        space: Space {
            loaded: Arc::clone(loaded),
            picking,
            walker,
            keys: Table::default(),
            graph: Graph::default(),
        },
        claims,
        bounds,
        report,
        has_edges: claims.iter().any(|claim| !matches!(claim, Claim::Always(_))),
        truths: vec![Vec::new(); queries],
        first_false: vec![None; queries],
        lassos: claims.iter().map(|_| None).collect(),
        failure: None,
        first_rest: None,
        exits: BTreeSet::new(),
        explored: 0,
        steps: 0,
        script: Script::default(),
        key: Vec::new(),
    };
    let stop = explorer.search()?;
    explorer.look_for_cycles();
    Ok(explorer.findings(stop))
}

impl Explorer<'_> {
    fn search(&mut self) -> Result<Stop, Refusal> {
        if let Err(errors) = self.space.walker.start()? {
            self.failure = Some((None, errors));
            return Ok(Stop::Refuted);
        }
        self.arrive(Move::default())?;
        let mut next_look = FIRST_LOOK;
        while self.explored < self.space.keys.len() {
            let is_time_to_look = self.explored == next_look;
            if is_time_to_look {
                self.look_for_cycles();
                next_look = next_look.saturating_mul(LOOK_GROWTH);
            }
            let refuted = self.refuted_claims();
            if refuted > 0 && (refuted == self.claims.len() || self.explored >= FIRST_LOOK) {
                return Ok(Stop::Refuted);
            }
            if let Some(stop) = self.take_each_way(self.explored as u32)? {
                return Ok(stop);
            }
            if self.has_edges {
                self.space.graph.close_state();
            }
            self.explored += 1;
        }
        Ok(Stop::Complete)
    }

    fn take_each_way(&mut self, from: u32) -> Result<Option<Stop>, Refusal> {
        if has_ended(self.space.keys.get(from)) {
            return Ok(None);
        }
        for way in 0..self.bounds.ways {
            if self.steps.is_multiple_of(STEPS_BETWEEN_REPORTS) {
                let progress = self.progress();
                (self.report)(progress);
                if progress.bytes > self.bounds.bytes {
                    return Ok(Some(Stop::MemoryLimit));
                }
            }
            self.steps += 1;
            self.space.walker.go_to(self.space.keys.get(from))?;
            match self.space.walker.step(&mut self.script)? {
                Err(errors) => {
                    self.failure = Some((Some(Move { from, way }), errors));
                    return Ok(Some(Stop::Refuted));
                }
                // The engine has found that no other way does anything either.
                Ok(Stepped::Idle) if way == 0 => {
                    self.first_rest.get_or_insert(from);
                    self.script = Script::default();
                    return Ok(None);
                }
                Ok(Stepped::Ended(Ending::Exit(status))) => _ = self.exits.insert(status),
                Ok(Stepped::Ended(_)) => _ = self.exits.insert(0),
                Ok(Stepped::Busy | Stepped::Idle) => {}
            }
            let Some(target) = self.arrive(Move { from, way })? else { return Ok(Some(Stop::StateLimit)) };
            if self.has_edges {
                self.space.graph.add_edge(target, self.script.taken());
            }
            if !self.script.advance() {
                return Ok(None);
            }
        }
        Ok(Some(Stop::WayLimit))
    }

    /// The number of the state that the walker is in. `None` if it is one too many.
    fn arrive(&mut self, arrival: Move) -> Result<Option<u32>, Refusal> {
        let Space { walker, keys, graph, .. } = &mut self.space;
        walker.write_key(&mut self.key)?;
        let known = keys.find(&self.key);
        if known.is_some() || keys.len() >= self.bounds.states {
            return Ok(known);
        }
        let state = keys.add(&self.key);
        graph.add_state(arrival);
        for (aside, truths) in self.truths.iter_mut().enumerate() {
            let is_true = walker.is_true(aside)?.map_err(|errors| {
                let steps = counted(graph.path_to(state).len(), "step");
                let note =
                    format!("a claim must have a value in each state, and this one is reached in {steps}");
                errors.into_iter().map(|error| error.with_note(Place::Nowhere, &note)).collect::<Refusal>()
            })?;
            truths.push(is_true);
            if !is_true {
                self.first_false[aside].get_or_insert(state);
            }
        }
        Ok(Some(state))
    }

    fn progress(&self) -> Progress {
        let Space { walker, keys, graph, .. } = &self.space;
        let a_state = self.truths.len() + if self.has_edges { cycles::BYTES_A_STATE } else { 0 };
        let bytes = walker.size() + keys.size() + graph.size() + a_state * keys.len();
        Progress { states: keys.len(), explored: self.explored, steps: self.steps, bytes }
    }

    fn look_for_cycles(&mut self) {
        let is_true = |aside: usize, state: u32| self.truths[aside][state as usize];
        for ((claim, first), lasso) in with_asides(self.claims).zip(&mut self.lassos) {
            let graph = &self.space.graph;
            *lasso = lasso.take().or_else(|| match claim {
                Claim::Always(_) => None,
                Claim::Eventually(_) => find_lasso(graph, |state| state == 0, |state| is_true(first, state)),
                Claim::LeadsTo(..) => {
                    find_lasso(graph, |state| is_true(first, state), |state| is_true(first + 1, state))
                }
            });
        }
    }

    fn refuted_claims(&self) -> usize {
        let is_refuted = |((claim, first), lasso): &((&Claim, usize), &Option<Lasso>)| match claim {
            Claim::Always(_) => self.first_false[*first].is_some(),
            _ => lasso.is_some(),
        };
        with_asides(self.claims).zip(&self.lassos).filter(is_refuted).count()
    }

    fn findings(self, stop: Stop) -> Findings {
        let progress = self.progress();
        let (mut verdicts, mut counterexample) = (Vec::new(), None);
        for ((claim, first), lasso) in with_asides(self.claims).zip(self.lassos) {
            let refutation = match claim {
                Claim::Always(_) => self.first_false[first].map(Counterexample::State),
                _ => lasso.map(Counterexample::Lasso),
            };
            let verdict = match claim {
                _ if refutation.is_some() => Verdict::Refuted,
                _ if stop != Stop::Complete => Verdict::Undecided,
                Claim::LeadsTo(..) if !self.truths[first].contains(&true) => Verdict::HoldsVacuously,
                _ => Verdict::Holds,
            };
            verdicts.push((claim.clone(), verdict));
            counterexample = counterexample.or(refutation.map(|it| (Some(claim.clone()), it)));
        }
        let (failed, errors) = self.failure.unzip();
        Findings {
            stop,
            progress,
            verdicts,
            messages: [self.space.walker.take_warnings(), errors.unwrap_or_default()].concat(),
            has_failed: failed.is_some(),
            steps_to_rest: self.first_rest.map(|state| self.space.graph.path_to(state).len()),
            exits: self.exits,
            counterexample: counterexample.or(failed.map(|step| (None, Counterexample::Failure(step)))),
            space: self.space,
        }
    }
}
