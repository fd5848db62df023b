//! Why a step did something, or did not.
//!
//! A probe watches the path from the root to one deed. Whenever the step enters a node of that path,
//! the probe asks the guards that are left, as if every pick went its way. Queries change nothing, so
//! neither does a probe.

use jazzyk_sdk::Value;
use jazzyk_syntax::Span;

use super::reach::Goal;
use super::{Modules, Outcome, Step, Stepper};
use crate::Program;
use crate::program::{Arm, Form, Mst, Query};

/// Bindings are those of the deed's conditions, from the outermost, as far as they got.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// With the bindings of each time that it ran.
    Ran(Vec<Vec<Value>>),
    /// Its guards held, but a choice took another alternative.
    PassedOver,
    /// Its guards held, but `first` took an earlier alternative.
    Outranked,
    /// Its guards held for one answer of the rule at this span, but another was picked.
    OtherAnswer(Span),
    /// Its guards held, but the step ended before it got there.
    NotReached,
    Failed(Finding),
    /// A pick went another way before its guards were due. One of them failed in the state as it was, but
    /// updates on the way there might have changed that.
    Untried(Finding),
    /// A guard could not be asked.
    Unknown,
}

/// The first guard that stood in a deed's way.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// From `when` to the end of its query.
    pub rule: Span,
    /// The queries to blame, each with whether it had an answer. There is more than one only for an `or`.
    pub culprits: Vec<(Span, bool)>,
    /// Whether the deed is in the `else` of this rule, which had an answer.
    pub is_in_else: bool,
    pub bindings: Vec<(String, Value)>,
    /// How far down the path, and then how far through the conjunction, it stands.
    progress: (usize, usize),
}

pub(super) struct Probe {
    /// The address of each node, and the part of it that leads on.
    path: Vec<(usize, usize)>,
    /// The variables of the deed's conditions.
    names: Vec<String>,
    runs: Vec<Vec<Value>>,
    /// Why the step left the path, if it gets no further than the last node from which the guards held.
    departure: Verdict,
    /// The state at that node.
    departed_at: u64,
    /// The best that the guards have given, from the deepest node at which they were asked; and that depth.
    guards: Option<(usize, Guards)>,
    /// The state in which they were last asked.
    asked_at: Option<u64>,
}

enum Guards {
    Hold,
    Fail(Finding),
    /// But there are updates between here and that guard.
    FailSoFar(Finding),
    Unknown,
}

impl Guards {
    fn rank(&self) -> (u8, (usize, usize)) {
        match self {
            Guards::Fail(finding) => (0, finding.progress),
            Guards::FailSoFar(finding) => (1, finding.progress),
            Guards::Unknown => (2, (0, 0)),
            Guards::Hold => (3, (0, 0)),
        }
    }

    fn or(self, later: Guards) -> Guards {
        if later.rank() > self.rank() { later } else { self }
    }
}

fn address(mst: &Mst) -> usize {
    std::ptr::from_ref(mst).addr()
}

impl Stepper {
    /// Has the next step explain the deeds at these spans, which must be in the order of the text.
    pub fn probe(&mut self, program: &Program, deeds: &[Span]) {
        self.probes.clear();
        program.each_deed(|deed| {
            if deeds.get(self.probes.len()) == Some(&deed.span) {
                self.probes.push(Probe {
                    path: deed.path.iter().map(|&(node, part)| (address(node), part)).collect(),
                    names: deed.conditions().flat_map(|it| it.variables()).map(str::to_owned).collect(),
                    runs: Vec::new(),
                    departure: Verdict::NotReached,
                    departed_at: 0,
                    guards: None,
                    asked_at: None,
                });
            }
        });
    }

    /// Ends the probes, with a verdict for each deed. `has_failed` is of the step.
    pub fn verdicts(&mut self, has_failed: bool) -> Vec<Verdict> {
        // An error in a guard ends a step before anything is picked.
        let state = self.memory.updates();
        for probe in self.probes.iter_mut().filter(|probe| has_failed && probe.departed_at == state) {
            probe.departure = Verdict::NotReached;
        }
        let verdict = |probe: Probe| match probe.guards {
            _ if !probe.runs.is_empty() => Verdict::Ran(probe.runs),
            Some((_, Guards::Fail(finding))) => Verdict::Failed(finding),
            Some((_, Guards::Unknown)) => Verdict::Unknown,
            Some((_, Guards::FailSoFar(finding))) if probe.departure != Verdict::NotReached => {
                Verdict::Untried(finding)
            }
            Some((_, Guards::Hold | Guards::FailSoFar(_))) | None => probe.departure,
        };
        self.probes.drain(..).map(verdict).collect()
    }
}

impl<M: Modules> Step<'_, M> {
    /// The step is entering `mst`.
    #[cold]
    pub(super) fn probe(&mut self, mst: &Mst) {
        let mut probes = std::mem::take(&mut self.state.probes);
        let (state, bound) = (self.state.memory.updates(), self.state.bindings.len());
        for probe in &mut probes {
            let Some(depth) = probe.path.iter().position(|&(node, _)| node == address(mst)) else { continue };
            if depth + 1 == probe.path.len() {
                probe.runs.push(self.state.bindings.clone());
                continue;
            }
            let guards = self.guards(probe, mst, depth).unwrap_or(Guards::Unknown);
            self.state.bindings.truncate(bound);
            if matches!(guards, Guards::Hold | Guards::FailSoFar(_)) {
                (probe.departure, probe.departed_at) = (departure(mst, probe.path[depth].1), state);
            }
            // In the same state, what was found higher up covers this.
            let was_open = matches!(probe.guards, Some((_, Guards::FailSoFar(_))));
            if probe.asked_at.replace(state) != Some(state) || was_open {
                probe.guards = Some(match probe.guards.take() {
                    Some((deepest, earlier)) if deepest >= depth => (deepest, earlier.or(guards)),
                    _ => (depth, guards),
                });
            } else if let Some((deepest, _)) = &mut probe.guards {
                // So that the next turn of a `when each` adds to this finding, and does not replace it.
                *deepest = depth.max(*deepest);
            }
        }
        self.state.probes = probes;
    }

    /// Asks the guards from `mst` down to the deed.
    fn guards(&mut self, probe: &Probe, mst: &Mst, depth: usize) -> Outcome<Guards, M> {
        let part = probe.path[depth].1;
        let Some(next) = mst.part(part) else { return Ok(Guards::Hold) };
        if let Mst::Sequence(parts) = mst {
            let guards = self.guards(probe, next, depth + 1)?;
            let Guards::Fail(finding) = guards else { return Ok(guards) };
            for earlier in &parts[..part] {
                if self.reaches(earlier, Goal::Acts)? {
                    return Ok(Guards::FailSoFar(finding));
                }
            }
            return Ok(Guards::Fail(finding));
        }
        let Mst::When { arms, .. } = mst else { return self.guards(probe, next, depth + 1) };
        for (index, arm) in arms.iter().enumerate().take(part) {
            if let Some(answer) = self.some_answers(&arm.query, 1, arm.span)?.pop() {
                let mut finding = self.finding(probe, arm, (depth, index));
                finding.is_in_else = true;
                finding.bind(&arm.query, answer);
                return Ok(Guards::Fail(finding));
            }
        }
        let Some(arm) = arms.get(part) else { return self.guards(probe, next, depth + 1) };
        let mut best: Option<Guards> = None;
        for answer in self.some_answers(&arm.query, usize::MAX, arm.span)? {
            match self.with_bound(&answer, |step| step.guards(probe, next, depth + 1))? {
                Guards::Hold => return Ok(Guards::Hold),
                found => best = best.into_iter().chain([found]).reduce(Guards::or),
            }
        }
        if let Some(best) = best {
            return Ok(best);
        }
        let mut finding = self.finding(probe, arm, (depth, part));
        self.blame(&arm.query, false, &mut finding)?;
        Ok(Guards::Fail(finding))
    }

    fn finding(&self, probe: &Probe, arm: &Arm, progress: (usize, usize)) -> Finding {
        let bindings = probe.names.iter().cloned().zip(self.state.bindings.iter().cloned()).collect();
        Finding { rule: arm.span, culprits: Vec::new(), is_in_else: false, bindings, progress }
    }

    /// Names the calls that make `query` have an answer, or have none, as `holds` says that it does.
    fn blame(&mut self, query: &Query, holds: bool, finding: &mut Finding) -> Outcome<(), M> {
        let rule = finding.rule;
        match &query.form {
            Form::Constant(_) => {}
            Form::Call(call) => {
                finding.culprits.push((call.span, holds));
                if let Some(answer) = self.some_answers(query, 1, rule)?.pop() {
                    finding.bind(query, answer);
                }
            }
            Form::Not(inner) => self.blame(inner, !holds, finding)?,
            Form::Or(sides) => {
                for side in sides {
                    if self.some_answers(&side.query, 1, rule)?.is_empty() != holds {
                        self.blame(&side.query, holds, finding)?;
                    }
                }
            }
            Form::And(parts) => {
                // The longest start of it that has an answer, and that answer.
                let (mut count, mut answer) = (0, Vec::new());
                while count < parts.len()
                    && let Some(longer) = self.first_of_all(&parts[..=count], rule)?
                {
                    (count, answer) = (count + 1, longer);
                }
                let names = parts[..count].iter().flat_map(Query::variables).map(str::to_owned);
                finding.bindings.extend(names.zip(answer.iter().cloned()));
                finding.progress.1 += count;
                match parts.get(count) {
                    Some(failed) => self.with_bound(&answer, |step| step.blame(failed, false, finding))?,
                    None => finding.culprits.extend(positive_calls(parts)),
                }
            }
        }
        Ok(())
    }
}

impl Finding {
    fn bind(&mut self, query: &Query, answer: Vec<Value>) {
        self.bindings.extend(query.variables().into_iter().map(str::to_owned).zip(answer));
    }
}

fn positive_calls(parts: &[Query]) -> impl Iterator<Item = (Span, bool)> {
    parts
        .iter()
        .filter_map(|part| if let Form::Call(call) = &part.form { Some((call.span, true)) } else { None })
}

/// Why a step that entered `mst` did not enter this part of it, though the guards there held.
fn departure(mst: &Mst, part: usize) -> Verdict {
    match mst {
        Mst::Choice { .. } => Verdict::PassedOver,
        Mst::First { .. } => Verdict::Outranked,
        Mst::When { arms, .. } if arms.get(part).is_some_and(|arm| !arm.each) => {
            Verdict::OtherAnswer(arms[part].span)
        }
        _ => Verdict::NotReached,
    }
}
