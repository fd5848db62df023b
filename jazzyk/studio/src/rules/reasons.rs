//! Why a line ran in a step, or did not, as a list of the guards to thank or blame.

use std::collections::HashMap;

use jazzyk_engine::{Deed, Finding, Verdict};
use jazzyk_syntax::Span;
use serde_json::{Value, json};

use super::{Rules, assignments};

const LONGEST_TEXT: usize = 200;
const MOST_REASONS: usize = 8;
const MOST_DEEDS: usize = 6;

impl Rules {
    fn cite(&self, span: Span) -> Value {
        let (file, line) = self.spot(self.loaded.place_of(span));
        json!({ "file": *file, "line": line, "text": self.loaded.source.excerpt(span, LONGEST_TEXT) })
    }

    fn clue(&self, span: Span, holds: bool, note: String) -> Value {
        json!({ "cite": self.cite(span), "holds": holds, "note": note })
    }

    /// Deeds with the same fate are told together, and those that ran come first.
    pub fn reasons(&self, deeds: &[Span], verdicts: &[Verdict]) -> Vec<Value> {
        let verdicts: HashMap<_, _> = deeds.iter().zip(verdicts).collect();
        let mut fates: [Vec<(Value, Vec<Value>)>; 2] = Default::default();
        self.loaded.program.each_deed(|deed| {
            let Some(verdict) = verdicts.get(&deed.span) else { return };
            let known = &mut fates[usize::from(!matches!(verdict, Verdict::Ran(_)))];
            if known.len() < MOST_REASONS {
                let fate = self.fate(deed, verdict);
                match known.iter_mut().find(|(other, _)| *other == fate) {
                    Some((_, cites)) => {
                        cites.extend((cites.len() < MOST_DEEDS).then(|| self.cite(deed.span)))
                    }
                    None => known.push((fate, vec![self.cite(deed.span)])),
                }
            }
        });
        let reason = |(mut fate, cites): (Value, Vec<Value>)| {
            fate["deeds"] = cites.into();
            fate
        };
        fates.into_iter().flatten().take(MOST_REASONS).map(reason).collect()
    }

    fn fate(&self, deed: &Deed<'_, '_>, verdict: &Verdict) -> Value {
        let passed = |words: &str| ("passed", format!("Enabled, but {words}"), Vec::new());
        let (kind, summary, clues) = match verdict {
            Verdict::Ran(runs) => {
                let summary = if runs.len() == 1 {
                    "Ran".to_owned()
                } else {
                    format!("Ran {} times; the first", runs.len())
                };
                ("ran", summary, self.guards(deed, runs.first().map_or(&[], Vec::as_slice)))
            }
            Verdict::PassedOver => passed("its choice picked another alternative"),
            Verdict::Outranked => passed("an earlier alternative of `first` was enabled too"),
            Verdict::NotReached => passed("the step ended before it got here"),
            Verdict::OtherAnswer(rule) => {
                let (kind, summary, _) = passed("another answer was picked");
                (kind, summary, vec![self.clue(*rule, true, "had several answers".to_owned())])
            }
            Verdict::Failed(finding) => ("failed", "Did not run".to_owned(), self.culprits(finding)),
            Verdict::Untried(finding) => {
                let summary = "Passed over before its guard was due. As things stood, that fails";
                ("failed", summary.to_owned(), self.culprits(finding))
            }
            Verdict::Unknown => {
                ("passed", "One of its guards cannot be asked in a replay".to_owned(), Vec::new())
            }
        };
        json!({ "kind": kind, "summary": summary, "clues": clues })
    }

    /// The innermost first.
    fn guards(&self, deed: &Deed<'_, '_>, bindings: &[jazzyk_sdk::Value]) -> Vec<Value> {
        let (rules, mut values, mut clues) =
            (deed.conditions().collect::<Vec<_>>(), bindings.iter(), Vec::new());
        for (index, rule) in rules.iter().enumerate() {
            let bound = assignments(rule.variables().into_iter().zip(&mut values));
            let note = match rule.holds {
                _ if self.is_machinery(rule) => continue,
                true if bound.is_empty() => "held".to_owned(),
                true => format!("held, with {bound}"),
                // A long chain of `else when` would bury the guard that held.
                false if rules.len() - index > MOST_DEEDS => continue,
                false => "had no answer, so its `else` ran".to_owned(),
            };
            clues.insert(0, self.clue(rule.span(), rule.holds, note));
        }
        clues
    }

    fn culprits(&self, finding: &Finding) -> Vec<Value> {
        let bound = assignments(finding.bindings.iter().map(|(name, value)| (name.as_str(), value)));
        let with = if bound.is_empty() { bound } else { format!(", with {bound}") };
        if finding.is_in_else {
            return vec![self.clue(finding.rule, true, format!("held{with}, and this is in its `else`"))];
        } else if finding.culprits.is_empty() {
            return vec![self.clue(finding.rule, false, format!("failed{with}"))];
        }
        let blame = |&(query, has_answer): &(Span, bool)| {
            let words = if has_answer { "had an answer, under `not`" } else { "had no answer" };
            self.clue(query, false, format!("{words}{with}"))
        };
        finding.culprits.iter().map(blame).collect()
    }
}
