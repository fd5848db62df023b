//! Greedy best-first search as textbooks have it: every successor is estimated, and none is preferred.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::estimate::Estimator;
use super::space::Space;
use super::{Plan, Problem};
use crate::Excess;

pub async fn search(problem: &Problem<'_>, mut estimator: Estimator<'_>) -> Result<Option<Plan>, Excess> {
    let Problem { task, moves, meter, .. } = problem;
    let (mut space, mut open) = (Space::new(task), BinaryHeap::from([Reverse((0, 0))]));
    let (mut operators, mut successor) = (Vec::new(), Vec::new());
    while let Some(Reverse((_, state))) = open.pop() {
        if problem.is_goal(space.state(state)) {
            return Ok(Some(space.plan_to(state)));
        }
        meter.spend(moves.allowed(task, space.state(state), &mut operators)).await;
        for &operator in &operators {
            meter.spend(task.apply(operator, space.state(state), &mut successor)).await;
            if let (number, true) = space.meet(&successor, (state, operator), meter)?
                && let Some(relaxed_plan) = estimator.relaxed_plan(&successor).await
            {
                open.push(Reverse((relaxed_plan.len() as u32, number)));
            }
        }
    }
    Ok(None)
}
