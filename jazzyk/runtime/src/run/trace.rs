//! `--trace`: a line for each query and update, with its place in the source.

use std::fmt::Arguments;

use jazzyk_engine::{Call, Event, Sifter};
use jazzyk_sdk::Value;
use jazzyk_syntax::{Diagnostic, Place, Span};

use super::Shared;

const LONGEST_TEXT: usize = 160;
const MOST_ANSWERS: usize = 100;

impl Shared {
    pub(super) fn trace(&self, line: Arguments<'_>) {
        if self.options.trace {
            let _printing = self.control.watch.printing();
            self.control.check_written(self.control.console.trace(&line.to_string()));
        }
    }

    pub(super) fn trace_start(&self) {
        if self.options.trace {
            self.trace(format_args!("seed {}", self.options.seed));
            self.loaded.remarks.iter().for_each(|remark| self.trace_remark(remark));
            self.trace(format_args!("initialize"));
        }
    }

    pub(super) fn trace_remark(&self, remark: &Diagnostic) {
        let place = match &remark.place {
            Place::Source(span) => format!("{}: ", self.loaded.source.position(*span)),
            Place::File(file, range) => {
                let line = 1 + file.text.bytes().take(range.start).filter(|&byte| byte == b'\n').count();
                format!("{}:{line}: ", file.path.display())
            }
            Place::Nowhere => String::new(),
        };
        self.trace(format_args!("  {place}note: {}", remark.message));
    }

    #[cold]
    pub(super) fn trace_event(&self, event: &Event<'_>) {
        match *event {
            Event::Answered { call, bindings, answers, count, is_cut } => {
                let result = result(call, answers, count, is_cut);
                self.trace_line("ask", call.span, &format!("{} => {result}", given(call, bindings)));
            }
            Event::Updating { call, bindings } => self.trace_line("do", call.span, &given(call, bindings)),
            Event::Skip(span) | Event::Exit(span) => self.trace_line("do", span, ""),
        }
    }

    #[cold]
    pub(super) fn trace_failed_query(&self, call: &Call, bindings: &[Value]) {
        if self.options.trace {
            self.trace_line("ask", call.span, &format!("{} => error", given(call, bindings)));
        }
    }

    #[cold]
    pub(super) fn trace_sifting(&self, sifter: &Sifter, kept: usize) {
        let (place, guards) = (self.loaded.source.position(sifter.span), sifter.guards());
        let module = &self.loaded.program.modules[sifter.module].name;
        self.trace(format_args!("  {place}: sift {guards} guards on {module} => {kept} worth asking"));
    }

    fn trace_line(&self, verb: &str, span: Span, rest: &str) {
        let source = &self.loaded.source;
        let words = source.text()[span.start as usize..span.end as usize].split_whitespace();
        let mut characters = words.flat_map(|word| std::iter::once(' ').chain(word.chars()));
        let mut text: String = characters.by_ref().take(LONGEST_TEXT).collect();
        text.extend(characters.next().map(|_| '…'));
        let call = source.call_site(span).map_or(String::new(), |site| format!(" (from {site})"));
        self.trace(format_args!("  {}{call}: {verb}{text}{rest}", source.position(span)));
    }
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
