//! The texts that a module's errors can point into.

use std::sync::Arc;

use jazzyk_sdk::host::{origin, origin_number};
use jazzyk_sdk::{Error, Origin};
use jazzyk_syntax::{Diagnostic, File, Place, Severity, Span};

use crate::Override;

pub(crate) enum Text {
    Formula {
        call: Span,
        formula: Span,
    },
    Setting(Span),
    Override(Override),
    File(Arc<File>),
    /// Part of an earlier version of the program.
    Gone,
}

#[derive(Default)]
pub struct Origins(Vec<Text>);

impl Origins {
    /// For a later version of the program, in which modules that live on still use these numbers.
    pub(crate) fn inherited(&self) -> Origins {
        let inherit = |text: &Text| match text {
            Text::File(file) => Text::File(Arc::clone(file)),
            Text::Override(set) => Text::Override(set.clone()),
            Text::Formula { .. } | Text::Setting(_) | Text::Gone => Text::Gone,
        };
        Origins(self.0.iter().map(inherit).collect())
    }

    pub(crate) fn add(&mut self, text: Text) -> Origin {
        self.0.push(text);
        origin(self.0.len() as u32)
    }

    pub(crate) fn get(&self, origin: Origin) -> Option<&Text> {
        self.0.get((origin_number(origin) as usize).checked_sub(1)?)
    }

    /// Locates what a module said during the call at `call`, whose formula, if any, is at `formula`.
    pub fn locate(&self, severity: Severity, error: &Error, call: Span, formula: Option<Span>) -> Diagnostic {
        let within = |call: Span, formula: Span| match error.range() {
            Some(range) => part(formula, range),
            None => call,
        };
        let mut message = error.cause().to_owned();
        let mut elsewhere = true;
        let place = match self.get(error.origin()) {
            Some(Text::Formula { call: other, formula }) => {
                elsewhere = *other != call;
                within(*other, *formula).into()
            }
            Some(Text::Setting(span)) => (*span).into(),
            Some(Text::Override(set)) => {
                message = set.prefix() + &message;
                set.place.clone()
            }
            Some(Text::File(file)) => Place::File(Arc::clone(file), error.range().unwrap_or(0..0)),
            Some(Text::Gone) => {
                elsewhere = false;
                call.into()
            }
            None => {
                elsewhere = false;
                formula.map_or(call, |formula| within(call, formula)).into()
            }
        };
        let mut diagnostic = Diagnostic::error(place, message);
        diagnostic.severity = severity;
        diagnostic.help = error.fix().map(str::to_owned);
        if elsewhere && formula.is_some() {
            diagnostic.with_note(call, "during this call")
        } else {
            diagnostic
        }
    }
}

/// These bytes of a formula. A module may be wrong about them, so they are kept inside it.
pub(crate) fn part(formula: Span, range: std::ops::Range<usize>) -> Span {
    let offset = |index: usize| formula.start + index.min((formula.end - formula.start) as usize) as u32;
    Span { start: offset(range.start), end: offset(range.end.max(range.start)) }
}
