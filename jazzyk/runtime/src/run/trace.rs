//! `--trace`: a line for each query and update, with its place in the source.

use std::sync::atomic::Ordering::Relaxed;

use jazzyk_engine::{Call, Event, Sifter};
use jazzyk_sdk::Value;
use jazzyk_syntax::{Diagnostic, Place, Source, Span};

use super::{Shared, Tracing, trace_json};
use crate::Loaded;

const LONGEST_TEXT: usize = 159;
const MOST_ANSWERS: usize = 100;

pub(super) enum Line<'a> {
    Seed,
    Initialize,
    Step,
    Rest,
    Finalize,
    Event(&'a Event<'a>),
    FailedQuery(&'a Call, &'a [Value]),
    /// With the number of guards kept.
    Sifted(&'a Sifter, usize),
    Remark(&'a Diagnostic),
    Error(&'a Diagnostic),
}

impl Shared {
    #[cold]
    pub(super) fn trace(&self, line: &Line<'_>) {
        let Some(format) = self.options.trace else { return };
        let (loaded, step) = (self.loaded(), self.step.load(Relaxed));
        let agent = self.options.seat.as_ref().map(|seat| &seat.name);
        let text = match (format, line) {
            (Tracing::JsonLines, _) => trace_json::line(line, &loaded, self.options.seed, step, agent),
            (Tracing::Text, _) if is_left_out(line, &loaded) => return,
            (Tracing::Text, _) => {
                let text = text(line, &loaded, self.options.seed, step);
                agent.map(|name| format!("{name}: {text}")).unwrap_or(text)
            }
        };
        let _printing = self.control.watch.printing();
        self.control.check_written(self.control.console.trace(&text));
    }
}

/// An error has its own message, and a notation's questions to itself would bury the user's.
fn is_left_out(line: &Line<'_>, loaded: &Loaded) -> bool {
    match *line {
        Line::Error(_) => true,
        Line::Event(Event::Answered { call, .. }) => loaded.is_bookkeeping(call.span, call.module),
        Line::Sifted(sifter, _) => loaded.is_bookkeeping(sifter.span, sifter.module),
        Line::Remark(Diagnostic { place: Place::Source(span), .. }) => loaded.is_translation(*span),
        _ => false,
    }
}

fn text(line: &Line<'_>, loaded: &Loaded, seed: u64, step: u64) -> String {
    let source = &loaded.source;
    match *line {
        Line::Seed => format!("seed {seed}"),
        Line::Initialize => "initialize".to_owned(),
        Line::Step => format!("step {step}"),
        Line::Rest => "rest".to_owned(),
        Line::Finalize => "finalize".to_owned(),
        Line::Event(event) => describe(event, source),
        Line::FailedQuery(call, bindings) => {
            placed(source, "ask", call.span, &format!("{} => error", given(call, bindings)))
        }
        Line::Sifted(sifter, kept) => {
            let (place, guards) = (source.position(sifter.span), sifter.guards());
            let module = &loaded.program.modules[sifter.module].name;
            format!("  {place}: sift {guards} guards on {module} => {kept} worth asking")
        }
        Line::Remark(remark) | Line::Error(remark) => {
            let place = match &remark.place {
                Place::Source(span) => format!("{}: ", source.position(*span)),
                Place::File(file, range) => {
                    format!("{}:{}: ", file.path.display(), line_at(&file.text, range.start))
                }
                Place::Nowhere => String::new(),
            };
            format!("  {place}note: {}", remark.message)
        }
    }
}

pub(super) fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// The event's line of the trace.
pub fn describe(event: &Event<'_>, source: &Source) -> String {
    match *event {
        Event::Answered { call, bindings, answers, count, is_cut } => {
            let result = result(call, answers, count, is_cut);
            placed(source, "ask", call.span, &format!("{} => {result}", given(call, bindings)))
        }
        Event::Updating { call, bindings } => placed(source, "do", call.span, &given(call, bindings)),
        Event::Skip(span) | Event::Exit(span) => placed(source, "do", span, ""),
    }
}

fn placed(source: &Source, verb: &str, span: Span, rest: &str) -> String {
    let call = source.call_site(span).map_or(String::new(), |site| format!(" (from {site})"));
    format!("  {}{call}: {verb} {}{rest}", source.position(span), source.excerpt(span, LONGEST_TEXT))
}

fn assignments<'a>(names: &[String], values: impl IntoIterator<Item = &'a Value>) -> String {
    let pairs = names.iter().zip(values).map(|(name, value)| format!("{name} = {}", value.brief()));
    pairs.collect::<Vec<_>>().join(", ")
}

fn given(call: &Call, bindings: &[Value]) -> String {
    if call.input_names.is_empty() {
        return String::new();
    }
    format!(" with {}", assignments(&call.input_names, call.arguments(bindings)))
}

fn result(call: &Call, answers: &[Value], count: usize, is_cut: bool) -> String {
    match (count, call.output_names.len()) {
        (0, _) => "no".to_owned(),
        (1, 0) => "yes".to_owned(),
        (_, 0) => format!("yes, {count} times"),
        (_, width) => {
            let rows = answers.chunks(width).take(MOST_ANSWERS);
            let mut rows: Vec<_> = rows.map(|row| assignments(&call.output_names, row)).collect();
            if count > MOST_ANSWERS {
                rows.push(format!("and {} more", count - MOST_ANSWERS));
            } else if is_cut {
                rows.push("no more needed".to_owned());
            }
            rows.join("; ")
        }
    }
}
