//! A counterexample in words.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::Plan;
use crate::Claim;
use crate::cycles::Lasso;
use crate::explore::Space;
use crate::findings::{Counterexample, counted, grouped};

/// Of a long run, so many steps are told on each side of its start, its trigger, its knot and its end.
const STEPS_NEAR_A_MARK: usize = 10;
const MOST_STEPS_TOLD_WHOLE: usize = 60;
const MOST_LINES: usize = 20;
const LONGEST_LINE: usize = 240;

pub(super) struct Telling<'a> {
    claim: Option<&'a Claim>,
    lasso: Option<&'a Lasso>,
    plan: &'a Plan,
    space: &'a Space,
    text: String,
    last_told: usize,
}

fn after(steps: usize) -> String {
    if steps == 0 { "at the start".to_owned() } else { format!("after step {steps}") }
}

/// The lines that are gone, then the new ones. A variable that has a new value is not gone.
fn changes(before: &str, after: &str) -> Vec<String> {
    fn name(line: &str) -> &str {
        line.split_once(" = ").filter(|(name, _)| !name.contains(' ')).map_or(line, |(name, _)| name)
    }
    let (old, names): (HashSet<_>, HashSet<_>) =
        (before.lines().collect(), after.lines().map(name).collect());
    let gone = before.lines().filter(|line| !names.contains(name(line))).map(|line| format!("- {line}"));
    gone.chain(after.lines().filter(|line| !old.contains(line)).map(|line| format!("+ {line}"))).collect()
}

impl<'a> Telling<'a> {
    pub fn new(
        claim: Option<&'a Claim>,
        found: &'a Counterexample,
        plan: &'a Plan,
        space: &'a Space,
    ) -> Self {
        let lasso = if let Counterexample::Lasso(lasso) = found { Some(lasso) } else { None };
        let mut telling = Telling { claim, lasso, plan, space, text: String::new(), last_told: 0 };
        telling.text = telling.note() + "\n";
        telling
    }

    /// What the run shows.
    pub fn note(&self) -> String {
        let steps = self.plan.moves.len();
        let Some(claim) = self.claim else {
            let when =
                if steps == 0 { "before its first step".to_owned() } else { format!("at step {steps}") };
            return format!("counterexample: the run fails {when}");
        };
        let Some(lasso) = self.lasso else {
            return format!("counterexample to: {claim}\nthe query is false {}", after(steps));
        };
        let miss = match claim {
            Claim::LeadsTo(..) => {
                format!(
                    "the first query is true {}, and the second never from there on",
                    after(lasso.triggered)
                )
            }
            _ => "the query is never true".to_owned(),
        };
        let end = match lasso.cycle.len() {
            0 if self.plan.rests => format!("the agent is at rest {}", after(steps)),
            0 => format!("the run ends with step {steps}"),
            1 => format!("step {steps} repeats for ever"),
            _ => format!("steps {} to {steps} repeat for ever", lasso.stem.len() + 1),
        };
        format!("counterexample to: {claim}\n{miss}: {end}")
    }

    pub fn tells(&self, step: usize) -> bool {
        let (triggered, knot) = self.lasso.map_or((0, 0), |lasso| (lasso.triggered, lasso.stem.len()));
        let steps = self.plan.moves.len();
        let is_near = |mark: usize| step <= mark + STEPS_NEAR_A_MARK && mark < step + STEPS_NEAR_A_MARK;
        steps <= MOST_STEPS_TOLD_WHOLE || [0, triggered, knot, steps].into_iter().any(is_near)
    }

    /// `before` and `after` hold each module's state.
    pub fn add_step(&mut self, step: usize, deeds: &[String], before: &[String], after: &[String]) {
        let untold = step - std::mem::replace(&mut self.last_told, step) - 1;
        if untold > 0 {
            self.add_line(&format!("… {} …", counted(untold, "step")));
        }
        if self.lasso.is_some_and(|lasso| lasso.stem.len() + 1 == step) {
            self.add_line("loop:");
        }
        self.add_line(&format!("step {step}{}", if deeds.is_empty() { " does nothing" } else { "" }));
        self.add_lines("", deeds);
        for ((module, before), after) in self.space.loaded.program.modules.iter().zip(before).zip(after) {
            self.add_lines(&format!("      {} ", module.name), &changes(before, after));
        }
    }

    pub fn add_end(&mut self, states: &[String]) {
        let looping = self.lasso.filter(|lasso| !lasso.cycle.is_empty());
        if let Some(lasso) = looping {
            self.add_line(&format!("back to step {}", lasso.stem.len() + 1));
            let passed_over = self.passed_over(lasso);
            if !passed_over.is_empty() {
                self.add_line("enabled in only some states of the loop, so fairness does not force them:");
                self.add_lines("  ", &passed_over);
            }
        }
        if states.iter().any(|state| !state.is_empty()) {
            self.add_line(if looping.is_some() {
                "the state where the loop begins:"
            } else {
                "the last state:"
            });
        }
        for (module, state) in self.space.loaded.program.modules.iter().zip(states) {
            self.add_lines(&format!("  {}: ", module.name), &state.lines().collect::<Vec<_>>());
        }
    }

    /// The alternatives that the loop could take but never does, each by its first deed.
    fn passed_over(&self, lasso: &Lasso) -> Vec<String> {
        let Space { graph, loaded, .. } = self.space;
        let taken = graph.taken_by_any(lasso.cycle.iter().map(|&step| graph.edge(step)));
        let enabled = lasso.cycle.iter().flat_map(|step| graph.enabled(step.from));
        let mut deeds: BTreeMap<_, _> =
            enabled.filter(|it| taken.binary_search(it).is_err()).map(|it| (it, None)).collect();
        loaded.program.each_deed(|deed| {
            let outermost = deed.alternatives().find(|it| deeds.contains_key(it));
            if let Some(first) = outermost.and_then(|it| deeds.get_mut(&it)) {
                first.get_or_insert(deed.span);
            }
        });
        let source = &loaded.source;
        let line = |span| {
            let call = source.call_site(span).map_or(String::new(), |site| format!(" (from {site})"));
            format!("{}{call}: {}", source.position(span), source.excerpt(span, LONGEST_LINE))
        };
        deeds.into_values().flatten().map(line).collect()
    }

    fn add_lines(&mut self, prefix: &str, lines: &[impl AsRef<str>]) {
        lines.iter().take(MOST_LINES).for_each(|line| self.add_line(&format!("{prefix}{}", line.as_ref())));
        if lines.len() > MOST_LINES {
            self.add_line(&format!("{prefix:2}… and {} more", grouped(lines.len() - MOST_LINES)));
        }
    }

    /// An agent's values may not steer the terminal.
    fn add_line(&mut self, line: &str) {
        let mut characters = line.chars().map(|it| if it.is_control() { ' ' } else { it });
        self.text.extend(characters.by_ref().take(LONGEST_LINE));
        self.text.extend(characters.next().map(|_| '…'));
        self.text.push('\n');
    }

    pub fn finish(self) -> String {
        self.text
    }
}
