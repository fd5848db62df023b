//! Rules out most of a choice's guards without asking them.
//!
//! The conditions that the guards start with are sorted into a tree. Each branch evaluates one *subject*,
//! such as `mode` or `robot.x`, and goes on only to the guards whose test of it may hold. Where a subject
//! has no plain value, its guards may fail, so all of them are kept.

mod build;
mod tree;

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use jazzyk_sdk::Candidates;

use crate::compile::Handle;
use crate::direct::{Arena, Condition, Node, Reader};
use crate::run::Machine;
use build::Bound;
use tree::Tree;

pub struct Sieve {
    /// Among the module's sieves.
    number: usize,
    guards: Vec<Arc<[Condition]>>,
    /// The constant sides of comparisons that are no literals, and so get their values in the run.
    named: Vec<Node>,
    /// Built by the first instance that has all of `named`, for their values there.
    fitted: OnceLock<(Vec<Bound>, Tree)>,
    /// For an instance whose constants differ or are missing. It indexes literals only.
    general: OnceLock<Tree>,
}

/// What an instance knows of one sieve.
#[derive(Clone, Copy, Default)]
pub struct Fit {
    /// `Machine::constants_version` when it was last checked.
    version: u64,
    is_fitted: bool,
}

impl Sieve {
    pub fn new(number: usize, guards: &[&Handle]) -> Option<Sieve> {
        let known = guards.iter().filter(|guard| !guard.conditions.is_empty()).count();
        let named =
            guards.iter().flat_map(|guard| guard.conditions.iter()).filter_map(|condition| match condition {
                Condition::Compare(_, operands) if !is_literal(&operands[1]) => Some(operands[1].clone()),
                _ => None,
            });
        (known > 1 && known * 4 >= guards.len()).then(|| Sieve {
            number,
            guards: guards.iter().map(|guard| guard.conditions.clone()).collect(),
            named: named.collect::<HashSet<_>>().into_iter().collect(),
            fitted: OnceLock::new(),
            general: OnceLock::new(),
        })
    }

    #[inline]
    pub fn sift(&self, machine: &Machine, fits: &mut Vec<Fit>, candidates: &mut Candidates<'_>) {
        let fit = fits.get(self.number).filter(|fit| fit.version == machine.constants_version).copied();
        let fit = fit.unwrap_or_else(|| self.check(machine, fits));
        let tree = match self.fitted.get() {
            Some((_, tree)) if fit.is_fitted => tree,
            _ => self.general.get_or_init(|| {
                Tree::new(&self.guards, |node| bound(machine, node).filter(|_| is_literal(node)))
            }),
        };
        tree.sift(machine, candidates);
    }

    #[cold]
    fn check(&self, machine: &Machine, fits: &mut Vec<Fit>) -> Fit {
        let bounds = self.named.iter().map(|node| bound(machine, node));
        let is_fitted = bounds.collect::<Option<Vec<_>>>().is_some_and(|bounds| {
            let build = || (bounds.clone(), Tree::new(&self.guards, |node| bound(machine, node)));
            self.fitted.get_or_init(build).0 == bounds
        });
        fits.resize(fits.len().max(self.number + 1), Fit::default());
        fits[self.number] = Fit { version: machine.constants_version, is_fitted };
        fits[self.number]
    }
}

fn is_literal(node: &Node) -> bool {
    matches!(node, Node::Int(_) | Node::Constant(_))
}

fn bound(machine: &Machine, node: &Node) -> Option<Bound> {
    Reader::new(machine, &Arena::default()).peek(node, |value| Some(Bound::of(value)))
}
