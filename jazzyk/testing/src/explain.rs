//! What happened in place of what a test expected.

use std::sync::Arc;

use jazzyk_engine::{Call, Event};
use jazzyk_runtime::{Loaded, describe};
use jazzyk_sdk::Stream;
use jazzyk_syntax::suite::Claim;
use jazzyk_syntax::{Diagnostic, Place};

use crate::journal::{Deed, Entry};
use crate::lock;
use crate::trial::{Miss, Trial};

const MOST_LINES: usize = 10;
const LONGEST_LINE: usize = 200;

impl Trial<'_> {
    pub fn miss(&mut self, message: String, claim: Option<Claim>) -> Miss {
        let loaded = Arc::clone(self.machine.loaded());
        let mut notes = Vec::new();
        if let Some(Claim::Query(query)) = claim {
            notes.extend(self.answers(&loaded, query));
            notes.extend(self.states(&loaded, query));
        }
        notes.extend(self.deeds());
        notes.extend(self.unanswered_queries(&loaded));
        notes.push(self.situation());
        let notes = notes.into_iter().map(|note| (Place::Nowhere, note)).collect();
        Miss::Expectation(Diagnostic { notes, ..Diagnostic::error(self.span, message) })
    }

    /// Asks the query again, to see what each of its calls says.
    fn answers(&mut self, loaded: &Loaded, query: usize) -> Option<String> {
        let mut lines = Vec::new();
        let mut listener = |event: &Event<'_>| lines.push(asked(event, loaded));
        self.machine.answers_overheard(query, 1, Some(&mut listener)).ok()?;
        list("the query asked", lines)
    }

    /// Of each module that the query asks: the lines of its state that share a name with the formulas.
    fn states(&mut self, loaded: &Loaded, query: usize) -> Vec<String> {
        let calls = loaded.program.calls_of(query);
        let mut notes = Vec::new();
        for (index, module) in loaded.program.modules.iter().enumerate() {
            let formula =
                |call: &&Call| &loaded.source.text()[call.formula.start as usize..call.formula.end as usize];
            let wanted: Vec<_> =
                calls.iter().filter(|call| call.module == index).map(formula).flat_map(names).collect();
            if wanted.is_empty() {
                continue;
            }
            let state = self.machine.inspect(index).unwrap_or_default();
            let is_related = |line: &&str| names(line).any(|name| wanted.contains(&name));
            let lines: Vec<_> = state.lines().filter(is_related).map(str::to_owned).collect();
            notes.extend(list(&format!("with these names, `{}` holds", module.name), lines));
        }
        notes
    }

    fn deeds(&self) -> Option<String> {
        let line = |Entry { step, deed }: &Entry| {
            let what = match deed {
                Deed::Line(Stream::Output, line) => format!("print [{{ {line} }}]"),
                Deed::Line(Stream::Error, line) => format!("log [{{ {line} }}]"),
                Deed::Action { action, arguments, is_first, .. } => {
                    is_first.then(|| action.describe(arguments))?
                }
            };
            Some(format!("step {step}: {what}"))
        };
        let journal = lock(self.journal);
        let mut lines: Vec<_> = journal.all().iter().rev().filter_map(line).take(MOST_LINES + 1).collect();
        if let Some(extra) = lines.get_mut(MOST_LINES) {
            *extra = "…".to_owned();
        }
        lines.reverse();
        (!lines.is_empty()).then(|| indented("the agent did", &lines))
    }

    fn unanswered_queries(&self, loaded: &Loaded) -> Option<String> {
        let (calls, mut lines) = (loaded.program.calls(), Vec::new());
        for (number, bindings) in &self.unanswered {
            let call = calls[*number as usize];
            let line =
                asked(&Event::Answered { call, bindings, answers: &[], count: 0, is_cut: false }, loaded);
            if lines.len() <= MOST_LINES && !lines.contains(&line) {
                lines.push(line);
            }
        }
        list("in the last step, nothing that was assumed answered", lines)
    }

    fn situation(&self) -> String {
        let (step, seconds) = (self.machine.steps(), self.seconds());
        match &self.ending {
            Some(ending) => format!("at step {step}, {ending}"),
            None if step == 0 => "the agent has taken no step; `step` makes it take one".to_owned(),
            None if self.is_at_rest => {
                format!("the agent is at step {step} ({seconds} s), with nothing to do")
            }
            None => format!("the agent is at step {step} ({seconds} s), and running"),
        }
    }
}

/// The event's line of the trace, without its place.
fn asked(event: &Event<'_>, loaded: &Loaded) -> String {
    let line = describe(event, &loaded.source);
    let line = line.split_once(": ask ").map_or(&*line, |(_, rest)| rest);
    line.trim_end_matches("; no more needed").to_owned()
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|character: char| !character.is_alphanumeric() && character != '_');
    words.filter(|word| word.starts_with(char::is_lowercase) && *word != "not")
}

fn list(title: &str, mut lines: Vec<String>) -> Option<String> {
    if lines.len() > MOST_LINES {
        lines.splice(MOST_LINES.., ["…".to_owned()]);
    }
    (!lines.is_empty()).then(|| indented(title, &lines))
}

/// A long line loses its middle, since an answer stands at its end.
fn indented(title: &str, lines: &[String]) -> String {
    let shortened = |line: &String| {
        let characters: Vec<_> = line.chars().collect();
        if characters.len() <= LONGEST_LINE {
            return format!("\n  {line}");
        }
        let (start, end) =
            (&characters[..LONGEST_LINE / 2], &characters[characters.len() - LONGEST_LINE / 2..]);
        format!("\n  {} … {}", String::from_iter(start), String::from_iter(end))
    };
    format!("{title}:{}", String::from_iter(lines.iter().map(shortened)))
}
