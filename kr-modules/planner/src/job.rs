//! One request on its way from grounding to a plan.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use crate::ground::{Grounded, ground};
use crate::meter::Meter;
use crate::search::search;
use crate::{Effort, Excess, Request, Step};

/// Lists are indexed with 32 bits.
pub const MOST_MEBIBYTES: u64 = 16_384;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Search {
    /// Lazy best-first search that alternates between FF, landmarks and novelty, with preferred operators.
    #[default]
    Alternating,
    /// The textbook's greedy best-first search on FF alone.
    Greedy,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub search: Search,
    pub mebibytes: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Plan(Vec<Step>),
    /// It is proved that there is none. `unreachable` has the indexes of goals that are known to be out of
    /// reach even alone.
    NoPlan {
        unreachable: Vec<usize>,
    },
    GaveUp(Excess),
}

pub struct Job {
    meter: Arc<Meter>,
    rest: Pin<Box<dyn Future<Output = Outcome> + Send>>,
}

impl Job {
    /// It does no work yet.
    pub fn new(request: Request, options: Options) -> Job {
        let most_bytes = options.mebibytes.min(MOST_MEBIBYTES) << 20;
        let meter = Arc::new(Meter { most_bytes, ..Meter::default() });
        let own = Arc::clone(&meter);
        let rest = async move { solve(&request, options.search, &own).await.unwrap_or_else(Outcome::GaveUp) };
        Job { meter, rest: Box::pin(rest) }
    }

    /// Goes on until its work since the start reaches `work`. It must not be called after an outcome.
    pub fn advance_to(&mut self, work: u64) -> Option<Outcome> {
        self.meter.allowed.set(work);
        match self.rest.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(outcome) => Some(outcome),
            Poll::Pending => None,
        }
    }

    pub fn effort(&self) -> Effort {
        let Meter { work, operators, states, .. } = &*self.meter;
        Effort { work: work.get(), operators: operators.get(), states: states.get() }
    }
}

async fn solve(request: &Request, kind: Search, meter: &Meter) -> Result<Outcome, Excess> {
    match ground(request, meter).await? {
        Grounded::Task(task) => search(&task, kind, meter).await,
        Grounded::Unreachable(unreachable) => Ok(Outcome::NoPlan { unreachable }),
    }
}
