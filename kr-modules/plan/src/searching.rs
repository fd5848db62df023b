//! A search that goes on across steps, here or in an outside planner.

use jazzyk_planner::{Effort, Job, Options, Outcome, Request, Step};
use jazzyk_sdk::{Call, Error, Result};

use crate::configuration::Configuration;
use crate::frame::Ending;
use crate::outside::{Planner, Running};

/// The work between two looks for an interruption.
const STRETCH: u64 = 1_000_000;

pub enum Verdict {
    Plan(Vec<Step>),
    /// With the indexes of the goals that are known to be out of reach even alone.
    NoPlan(Vec<usize>),
    GaveUp(Ending),
}

/// The public fields are its whole state: a job that is made anew catches up, and goes the same way.
pub struct Search {
    pub request: Request,
    pub started: f64,
    /// The work that the steps so far have allowed it.
    pub granted: u64,
    job: Option<Job>,
    outside: Option<Running>,
}

impl Search {
    pub fn new(request: Request, started: f64, granted: u64) -> Search {
        Search { request, started, granted, job: None, outside: None }
    }

    pub fn effort(&self) -> Effort {
        self.job.as_ref().map(Job::effort).unwrap_or_default()
    }

    pub fn is_outside(&self) -> bool {
        self.outside.is_some()
    }

    pub fn stop(&mut self) {
        self.outside = None;
    }

    /// Starts the outside planner, or delivers its report once it has ended.
    pub fn listen(&mut self, planner: &Planner, call: &mut Call<'_>) -> Result<()> {
        match &mut self.outside {
            Some(running) => running.report().into_iter().for_each(|report| call.deliver(&report)),
            None => self.outside = Some(planner.start(&self.request)?),
        }
        Ok(())
    }

    /// Takes its work from the `budget`, and all of it unless it ends.
    pub fn go_on(
        &mut self,
        configuration: &Configuration,
        budget: &mut u64,
        report: &[u8],
        call: &mut Call<'_>,
    ) -> Result<Option<Verdict>> {
        let offered = std::mem::take(budget);
        let verdict = match &configuration.planner {
            Some(planner) if !report.is_empty() => {
                *budget = offered;
                // Should the report be an error, the run may keep going.
                self.stop();
                Some(planner.verdict(report, &self.request, call)?)
            }
            Some(_) => None,
            None => {
                self.granted = self.granted.saturating_add(offered);
                let verdict = self.work(configuration, call)?;
                *budget = self.granted.saturating_sub(self.effort().work).min(offered);
                verdict
            }
        };
        let is_late = call.host().now() - self.started > configuration.max_time;
        Ok(verdict.or(is_late.then_some(Verdict::GaveUp(Ending::OutOfTime))))
    }

    fn work(&mut self, configuration: &Configuration, call: &mut Call<'_>) -> Result<Option<Verdict>> {
        let options = Options { search: Default::default(), mebibytes: configuration.max_memory };
        let job = self.job.get_or_insert_with(|| Job::new(self.request.clone(), options));
        while job.effort().work < self.granted {
            if call.host().interrupted() {
                return Err(Error::interrupted());
            }
            return Ok(Some(match job.advance_to(self.granted.min(job.effort().work + STRETCH)) {
                None => continue,
                Some(Outcome::Plan(steps)) => Verdict::Plan(steps),
                Some(Outcome::NoPlan { unreachable }) => Verdict::NoPlan(unreachable),
                Some(Outcome::GaveUp(excess)) => {
                    let Request { model, layer, .. } = &self.request;
                    let why =
                        excess.explain(&model.layers[*layer], options.mebibytes, "the setting `max_memory`");
                    call.warn(if why.range().is_some() {
                        why.within(configuration.origins[*layer])
                    } else {
                        why
                    });
                    Verdict::GaveUp(Ending::OutOfMemory)
                }
            }));
        }
        Ok(None)
    }
}
