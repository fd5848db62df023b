//! Forward search through the states of a task.

mod alternating;
mod estimate;
mod exclusions;
mod greedy;
mod improve;
mod landmarks;
mod novelty;
mod relaxation;
mod space;

use self::estimate::Estimator;
use self::relaxation::Relaxation;
use self::space::Moves;
use crate::lists::has_all;
use crate::meter::Meter;
use crate::task::Task;
use crate::{Excess, Outcome, Search};

/// What all searches of one task share.
struct Problem<'a> {
    task: &'a Task,
    goal: Vec<u32>,
    moves: Moves,
    relaxation: Relaxation,
    meter: &'a Meter,
}

impl Problem<'_> {
    fn is_goal(&self, state: &[u32]) -> bool {
        has_all(state, &self.goal)
    }
}

/// The operators in turn.
type Plan = Vec<u32>;

pub async fn search(task: &Task, kind: Search, meter: &Meter) -> Result<Outcome, Excess> {
    let (moves, relaxation) = (Moves::of(task, meter).await, Relaxation::of(task, meter).await?);
    let problem = Problem { task, goal: task.goal(), moves, relaxation, meter };
    let mut estimator = Estimator::new(&problem, |_| 1);
    if estimator.relaxed_plan(&task.initial).await.is_none() {
        let is_out_of_reach = |goal: &u32| task.goals[*goal].iter().any(|&fact| !estimator.has_reached(fact));
        let unreachable = (0..task.goals.count()).filter(is_out_of_reach).map(|goal| goal as usize).collect();
        return Ok(Outcome::NoPlan { unreachable });
    }
    let bytes_before = meter.bytes.get();
    let plan = match kind {
        Search::Greedy => greedy::search(&problem, estimator).await?,
        Search::Alternating => alternating::search(&problem, estimator).await?,
    };
    meter.bytes.set(bytes_before);
    let Some(mut plan) = plan else { return Ok(Outcome::NoPlan { unreachable: Vec::new() }) };
    if kind == Search::Alternating {
        plan = improve::improve(&problem, plan).await;
    }
    Ok(Outcome::Plan(plan.into_iter().map(|operator| task.step(operator)).collect()))
}
