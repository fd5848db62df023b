//! Lazy best-first search. A state is estimated only when its turn comes, and its successors wait under its
//! estimates. Several queues take turns, so that where one heuristic is blind another leads.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::estimate::Estimator;
use super::exclusions::Exclusions;
use super::landmarks::Landmarks;
use super::novelty::Novelty;
use super::space::Space;
use super::{Plan, Problem};
use crate::Excess;
use crate::lists::{Lists, no_bits};

/// The lead in turns that the queues of preferred operators get whenever an estimate falls to a new low. Leads
/// do not add up, or an easy start would keep the other queues out of the hard part.
const BOOST: i64 = 100;

#[derive(Default)]
struct Queue {
    /// States by key, and the oldest first.
    states: BinaryHeap<Reverse<(u32, u32)>>,
    is_for_preferred: bool,
    turns: i64,
}

/// The successors that have not been tried.
struct Frontier {
    /// By FF, by landmarks and by novelty; then the same for preferred operators alone.
    queues: [Queue; 6],
    /// By state: its operators, the preferred ones first.
    operators: Lists,
    preferred: Vec<u32>,
    tried: Vec<u32>,
}

impl Frontier {
    fn new() -> Frontier {
        let queues = std::array::from_fn(|index| Queue { is_for_preferred: index >= 3, ..Queue::default() });
        Frontier { queues, operators: Lists::default(), preferred: Vec::new(), tried: Vec::new() }
    }

    /// States come in the order of their numbers.
    fn add(&mut self, keys: [usize; 3], operators: &[u32], is_preferred: impl Fn(u32) -> bool) {
        let those = |wanted| {
            operators.iter().copied().filter({
                let is_preferred = &is_preferred;
                move |&operator| is_preferred(operator) == wanted
            })
        };
        let (state, preferred) = (self.operators.push(those(true).chain(those(false))), those(true).count());
        self.preferred.push(preferred as u32);
        self.tried.push(0);
        for (queue, &key) in self.queues.iter_mut().zip(keys.iter().cycle()) {
            if (if queue.is_for_preferred { preferred } else { operators.len() }) > 0 {
                queue.states.push(Reverse((key as u32, state)));
            }
        }
    }

    fn boost(&mut self) {
        let turns = self.queues[0].turns - BOOST;
        self.queues.iter_mut().filter(|queue| queue.is_for_preferred).for_each(|queue| queue.turns = turns);
    }

    /// A state, and an operator to try in it.
    fn take(&mut self) -> Option<(u32, u32)> {
        loop {
            let queue =
                self.queues.iter_mut().filter(|it| !it.states.is_empty()).min_by_key(|it| it.turns)?;
            let &Reverse((_, state)) = queue.states.peek()?;
            let (operators, tried) = (&self.operators[state], &mut self.tried[state as usize]);
            let end =
                if queue.is_for_preferred { self.preferred[state as usize] } else { operators.len() as u32 };
            if *tried < end {
                queue.turns += 1;
                *tried += 1;
                return Some((state, operators[*tried as usize - 1]));
            }
            queue.states.pop();
        }
    }
}

enum End {
    Plan(Plan),
    Exhausted,
    OutOfWork,
}

/// The estimator has just found a relaxed plan for the first state. Most tasks are solved in less time than it
/// takes to find the exclusions, so only a search that has taken that long starts again with them.
pub async fn search(problem: &Problem<'_>, mut estimator: Estimator<'_>) -> Result<Option<Plan>, Excess> {
    let Problem { task, goal, meter, .. } = problem;
    let mut landmarks = Landmarks::find(problem, estimator.needed_facts()).await?;
    let (bytes_before, mut until) = (meter.bytes.get(), meter.work.get() * 4 + Exclusions::work(task));
    loop {
        match attempt(problem, &mut estimator, &mut landmarks, until).await? {
            End::Plan(plan) => return Ok(Some(plan)),
            End::Exhausted => return Ok(None),
            End::OutOfWork => until = u64::MAX,
        }
        meter.bytes.set(bytes_before);
        match Exclusions::find(problem).await {
            Some(exclusions) if exclusions.rule_out(goal) => return Ok(None),
            Some(exclusions) => landmarks.order(&exclusions.goal_orders(problem).await),
            None => {}
        }
    }
}

async fn attempt(
    problem: &Problem<'_>,
    estimator: &mut Estimator<'_>,
    landmarks: &mut Landmarks,
    until: u64,
) -> Result<End, Excess> {
    let Problem { task, moves, meter, .. } = problem;
    let (mut space, mut frontier, mut novelty) = (Space::new(task), Frontier::new(), Novelty::default());
    let (mut passed_by_state, mut passed) = (Lists::default(), no_bits(landmarks.count()));
    let (mut number, mut state, mut operators) = (0, task.initial.clone(), Vec::new());
    let mut lowest = [usize::MAX; 2];
    while !problem.is_goal(&state) {
        if meter.work.get() > until {
            return Ok(End::OutOfWork);
        }
        let mut keys = [0; 3];
        operators.clear();
        if let Some(relaxed_plan) = estimator.relaxed_plan(&state).await {
            let (steps, remaining) = (relaxed_plan.len(), landmarks.remaining(&state, &mut passed));
            keys = [
                steps,
                remaining,
                novelty.of(&state, remaining, meter)? * (landmarks.count() + 1) + remaining,
            ];
            if number > 0 && (steps < lowest[0] || remaining < lowest[1]) {
                frontier.boost();
            }
            lowest = [steps.min(lowest[0]), remaining.min(lowest[1])];
            meter.spend(60 + 2 * landmarks.count() + moves.allowed(task, &state, &mut operators)).await;
        }
        frontier.add(keys, &operators, |operator| estimator.prefers(operator));
        passed_by_state.push(passed.iter().copied());
        meter.reserve(24 + 4 * (operators.len() + passed.len()))?;

        number = loop {
            let Some((before, operator)) = frontier.take() else { return Ok(End::Exhausted) };
            meter.spend(10 + task.apply(operator, space.state(before), &mut state)).await;
            if let (number, true) = space.meet(&state, (before, operator), meter)? {
                passed.copy_from_slice(&passed_by_state[before]);
                break number;
            }
        };
    }
    Ok(End::Plan(space.plan_to(number)))
}
