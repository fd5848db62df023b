//! Spends a bounded effort on making a plan shorter and cheaper.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::estimate::Estimator;
use super::space::Space;
use super::{Plan, Problem};
use crate::lists::has_all;

/// Each of the two ways may take this much work, and a quarter of what the job has taken so far.
const ALLOWANCE: u64 = 3_000_000;

pub async fn improve(problem: &Problem<'_>, mut plan: Plan) -> Plan {
    let Problem { task, meter, .. } = problem;
    let allowance = ALLOWANCE + meter.work.get() / 4;
    shorten(problem, &mut plan, meter.work.get() + allowance).await;
    if task.costs.iter().any(|&cost| cost != task.costs[0]) {
        cheapen(problem, &mut plan, meter.work.get() + allowance).await;
    }
    plan
}

/// Drops each step without which, and without the steps that then cannot be taken, the goal is still reached.
async fn shorten(problem: &Problem<'_>, plan: &mut Plan, until: u64) {
    let Problem { task, meter, .. } = problem;
    let (mut before, mut next, mut at) = (task.initial.clone(), Vec::new(), 0);
    while at < plan.len() && meter.work.get() < until {
        let (mut state, mut kept) = (before.clone(), Vec::new());
        for &operator in &plan[at + 1..] {
            if has_all(&state, &task.preconditions[operator]) {
                meter.work.add(task.apply(operator, &state, &mut next));
                std::mem::swap(&mut state, &mut next);
                kept.push(operator);
            }
            meter.spend(2).await;
        }
        if problem.is_goal(&state) {
            plan.splice(at.., kept);
        } else {
            task.apply(plan[at], &before, &mut next);
            std::mem::swap(&mut before, &mut next);
            at += 1;
        }
    }
}

/// Weighted A* that goes on after each better plan. If it runs out of states, the plan is the cheapest of all.
async fn cheapen(problem: &Problem<'_>, plan: &mut Plan, until: u64) {
    const WEIGHT: f64 = 2.0;
    let Problem { task, moves, meter, .. } = problem;
    let cost_of = |operators: &[u32]| operators.iter().fold(0.0, |sum, &it| sum + task.costs[it as usize]);
    let (mut best, mut space) = (cost_of(plan), Space::new(task));
    let average = best / plan.len() as f64;
    let mut estimator =
        Estimator::new(problem, |it| 1 + (8.0 * task.costs[it as usize] / average).min(1e4) as u32);
    // By state: the cost of the best way to it, and the estimate from there.
    let mut costs = vec![(0.0, Some(0.0))];
    // The bits of floats that are not negative sort as the floats do.
    let mut open = BinaryHeap::from([Reverse((0, 0))]);
    let (mut operators, mut successor) = (Vec::new(), Vec::new());
    while let Some(Reverse((_, state))) = open.pop() {
        meter.spend(moves.allowed(task, space.state(state), &mut operators)).await;
        for &operator in &operators {
            let cost = costs[state as usize].0 + task.costs[operator as usize];
            if meter.work.get() >= until {
                return;
            } else if cost >= best {
                continue;
            }
            meter.spend(task.apply(operator, space.state(state), &mut successor)).await;
            let Ok((number, is_new)) = space.meet(&successor, (state, operator), meter) else { return };
            if is_new {
                costs.push((f64::INFINITY, estimator.relaxed_plan(&successor).await.map(cost_of)));
            }
            let (known, Some(estimate)) = &mut costs[number as usize] else { continue };
            if cost < *known {
                (*known, space.origins[number as usize]) = (cost, (state, operator));
                open.push(Reverse(((cost + WEIGHT * *estimate).to_bits(), number)));
                if problem.is_goal(&successor) {
                    *plan = space.plan_to(number);
                    best = cost_of(plan);
                }
            }
        }
    }
}
