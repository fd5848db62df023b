//! Verdicts in words.

use std::collections::HashMap;
use std::fmt::Write;

use jazzyk_engine::{Condition, Deed, Finding, Verdict};
use jazzyk_runtime::Loaded;
use jazzyk_sdk::Value;
use jazzyk_syntax::Span;

const LONGEST_TEXT: usize = 160;
/// Of one update's runs in a step, and of different reasons for a line.
const MOST: usize = 10;

/// Its place, with each macro call in the user's own files that led there, and its text.
fn placed(loaded: &Loaded, span: Span) -> String {
    let places = loaded.source.positions(span);
    let own = loaded.place_of(span);
    let mut callers = places.iter().skip_while(|place| **place != own).skip(1).peekable();
    let from = match callers.peek() {
        Some(_) => {
            format!(" (from {})", callers.take(3).map(ToString::to_string).collect::<Vec<_>>().join(", "))
        }
        None => String::new(),
    };
    format!("{own}{from}: {}", loaded.source.excerpt(span, LONGEST_TEXT))
}

pub fn assignments<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a Value)>) -> String {
    pairs
        .into_iter()
        .map(|(name, value)| format!("{name} = {}", value.brief()))
        .collect::<Vec<_>>()
        .join(", ")
}

fn with(assignments: &str) -> String {
    if assignments.is_empty() { String::new() } else { format!(", with {assignments}") }
}

/// The guards and bindings behind each of `deeds` that ran, in the `order` in which they first did.
pub fn why(loaded: &Loaded, deeds: &[Span], verdicts: &[Verdict], order: &[Span]) -> Vec<String> {
    let verdicts: HashMap<_, _> = deeds.iter().zip(verdicts).collect();
    let mut reasons = HashMap::new();
    loaded.program.each_deed(|deed| {
        if let Some(Verdict::Ran(runs)) = verdicts.get(&deed.span) {
            let mut each: Vec<_> =
                runs.iter().take(MOST).map(|bindings| guards(loaded, deed, bindings)).collect();
            each.extend((runs.len() > MOST).then(|| format!("\n  {} more times", runs.len() - MOST)));
            reasons.insert(deed.span, each.join("\n  and again:"));
        }
    });
    let told: Vec<_> = order.iter().filter_map(|&span| Some((span, reasons.remove(&span)?))).collect();
    // Updates in a row that share their guards are told together.
    let tell = |group: &[(Span, String)]| {
        group.iter().map(|(span, _)| placed(loaded, *span)).collect::<Vec<_>>().join("\n") + &group[0].1
    };
    told.chunk_by(|one, next| one.1 == next.1).map(tell).collect()
}

/// Each on lines of its own, after a line end.
fn guards(loaded: &Loaded, deed: &Deed<'_, '_>, bindings: &[Value]) -> String {
    let (mut text, mut values) = (String::new(), bindings.iter());
    let rules: Vec<_> = deed.conditions().collect();
    let is_bookkeeping = |rule: &Condition<'_>| {
        let calls = rule.calls();
        !calls.is_empty() && calls.iter().all(|call| loaded.is_bookkeeping(call.span, call.module))
    };
    let last_bookkeeping = rules.iter().rposition(|rule| rule.holds && is_bookkeeping(rule));
    for (index, rule) in rules.iter().enumerate() {
        let bound = assignments(rule.variables().into_iter().zip(&mut values));
        // A long chain of `else when` would bury the guard that held, and so would a notation's bookkeeping.
        let is_buried = is_bookkeeping(rule) && last_bookkeeping != Some(index);
        if !is_buried && (rule.holds || rules.len() - index <= MOST) {
            let result =
                if rule.holds { format!("held{}", with(&bound)) } else { "had no answer".to_owned() };
            let _ = write!(text, "\n  {}\n    {result}", placed(loaded, rule.span()));
        }
    }
    if rules.is_empty() {
        text += "\n  under no guard";
    }
    text
}

/// What became of each of `deeds`. Those with the same fate are told once.
pub fn why_not(loaded: &Loaded, deeds: &[Span], verdicts: &[Verdict]) -> Vec<String> {
    let mut fates: Vec<(String, Span, usize)> = Vec::new();
    for (&deed, verdict) in deeds.iter().zip(verdicts) {
        let fate = fate(loaded, verdict);
        match fates.iter_mut().take(MOST + 1).find(|(other, ..)| *other == fate) {
            Some((.., more)) => *more += 1,
            None => fates.push((fate, deed, 0)),
        }
    }
    let tell = |(fate, deed, more): &(String, Span, usize)| match more {
        0 => format!("{}\n  {fate}", placed(loaded, *deed)),
        _ => format!("{}, and {more} more\n  {fate}", placed(loaded, *deed)),
    };
    let left_out = (fates.len() > MOST).then(|| "and more: name a line further in".to_owned());
    fates.iter().take(MOST).map(tell).chain(left_out).collect()
}

fn fate(loaded: &Loaded, verdict: &Verdict) -> String {
    match verdict {
        Verdict::Ran(_) => "did run".to_owned(),
        Verdict::PassedOver => {
            "was enabled, and passed over: its choice picked another alternative".to_owned()
        }
        Verdict::Outranked => {
            "was enabled, and passed over: an earlier alternative of `first` was enabled too".to_owned()
        }
        Verdict::OtherAnswer(rule) => {
            format!(
                "was enabled, and passed over: another answer was picked for\n  {}",
                placed(loaded, *rule)
            )
        }
        Verdict::NotReached => "was enabled, but the step ended before it got there".to_owned(),
        Verdict::Unknown => {
            "has a guard that cannot be asked here: it fails, or its module is left out of replays".to_owned()
        }
        Verdict::Failed(finding) => failure(loaded, finding),
        Verdict::Untried(finding) => format!(
            "was passed over: a pick went another way before its guard was due\n  Without the updates ahead of it, it {}",
            failure(loaded, finding).replacen("was stopped", "is stopped", 1)
        ),
    }
}

fn failure(loaded: &Loaded, finding: &Finding) -> String {
    let bound = with(&assignments(finding.bindings.iter().map(|(name, value)| (name.as_str(), value))));
    if finding.is_in_else {
        return format!("is in the `else` of a guard that held{bound}:\n  {}", placed(loaded, finding.rule));
    }
    let mut text = format!("was stopped by a guard that failed{bound}:\n  {}", placed(loaded, finding.rule));
    for &(query, has_answer) in &finding.culprits {
        let result = if has_answer { "has an answer, under `not`" } else { "has no answer" };
        let _ = write!(text, "\n    {} {result}", loaded.source.excerpt(query, LONGEST_TEXT));
    }
    text
}
