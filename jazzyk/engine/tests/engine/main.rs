//! The engine against the paper's calculus and the promises of fairness.

mod calculus;
mod fairness;
mod programs;
mod rig;
mod shortcuts;
mod tools;
mod yields;
