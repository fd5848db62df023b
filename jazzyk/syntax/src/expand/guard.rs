//! Stops an expansion that is too large, too deep, too slow or certain never to end.

use std::rc::Rc;

use super::call::Invocation;
use super::scan::Context;
use super::table::Macro;
use super::{Expander, Stop, shown};
use crate::origin::Origin;

#[derive(Default)]
pub(super) struct Guard {
    /// Tokens and bytes since the clock was read.
    work: usize,
    /// The user's macro that was called last, which is the likely culprit.
    latest: Option<(Rc<Macro>, Origin)>,
    macro_calls: u64,
    changes: u64,
    remembered: Option<(Circumstances, Vec<Vec<u8>>)>,
}

/// With its arguments, all that decides what follows a call.
#[derive(PartialEq)]
struct Circumstances {
    changes: u64,
    input: (u64, usize),
    collecting: Option<u64>,
    context: Context,
}

impl Guard {
    pub fn note_change(&mut self) {
        self.changes += 1;
    }
}

impl Expander<'_> {
    /// Counts work, and reads the clock after enough of it.
    #[inline]
    pub(super) fn spend(&mut self, work: usize) -> Result<(), Stop> {
        const BETWEEN_READINGS: usize = 1 << 13;
        self.guard.work += work;
        if self.guard.work < BETWEEN_READINGS { Ok(()) } else { self.check_time() }
    }

    pub(super) fn check_time(&mut self) -> Result<(), Stop> {
        self.guard.work = 0;
        if self.environment.elapsed() <= self.limits.macro_time {
            return Ok(());
        }
        let site = self.guard.latest.as_ref().map_or_else(|| self.input.origin(), |(_, site)| site.clone());
        let limit = self.limits.time_in_words();
        let message = format!("expanding macros has taken more than {limit}{}", self.culprit());
        let help = "look for a macro that never stops calling itself, or raise the limit with --max-macro-time SECONDS";
        Err(self.stop(&site, message, help))
    }

    fn culprit(&self) -> String {
        let latest = self.guard.latest.as_ref();
        latest.map_or(String::new(), |(found, _)| {
            format!("; the last macro called was {}", shown(found.name.as_bytes()))
        })
    }

    /// How many more bytes of text there may be. Definitions have as much room again.
    pub(super) fn room(&self) -> Option<usize> {
        let limit = self.limits.usable_bytes();
        limit.checked_sub(self.table.bytes())?;
        limit.checked_sub(self.output.bytes() + self.input.waiting() + self.held_bytes)
    }

    pub(super) fn make_room(&mut self, bytes: usize, site: &Origin) -> Result<(), Stop> {
        if self.room().is_some_and(|room| bytes <= room) {
            return Ok(());
        }
        let what = if self.table.bytes() > self.limits.usable_bytes() {
            "the macro definitions are"
        } else {
            "the source after macros is"
        };
        let message = format!("{what} larger than {}{}", self.limits.size_in_words(), self.culprit());
        let help = match self.guard.latest {
            Some(_) => {
                "look for a macro that never stops calling itself, or raise the limit with --max-source MIB"
            }
            None => "raise the limit with --max-source MIB",
        };
        Err(self.stop(site, message, help))
    }

    pub(super) fn check_depth(&mut self, depth: usize, call: &Invocation) -> Result<(), Stop> {
        let limit = self.limits.nesting;
        if depth <= limit {
            return Ok(());
        }
        let name = shown(&call.name);
        let mut message = format!("macro calls are nested more than {limit} deep at this call of {name}");
        if self.guard.latest.as_ref().is_some_and(|(found, _)| found.name.as_bytes() != call.name) {
            message += &self.culprit();
        }
        let help = "look for a macro or a file that never stops calling itself (a macro's name expands in formulas \
                    too), or raise the limit with --max-nesting N";
        Err(self.stop(&call.site, message, help))
    }

    /// A call that recurs with nothing changed will recur for ever. Remembering only the calls whose
    /// number is a power of two finds a cycle of any length.
    pub(super) fn check_progress(&mut self, found: &Rc<Macro>, call: &Invocation) -> Result<(), Stop> {
        let collecting = self.collecting.last();
        let now = Circumstances {
            changes: self.guard.changes,
            input: self.input.mark(),
            collecting: collecting.map(|outer| outer.invocation.id),
            context: collecting.map_or(self.context, |outer| outer.context),
        };
        let words = || std::iter::once(&call.name[..]).chain(call.texts().map(|text| text.bytes()));
        if self.guard.remembered.as_ref().is_some_and(|(then, before)| *then == now && words().eq(before)) {
            let help = format!(
                "give it a case that ends it, or quote its name twice where it is meant as text; it would run \
                 into the limit of {} (--max-macro-time SECONDS) or of {} (--max-source MIB)",
                self.limits.time_in_words(),
                self.limits.size_in_words(),
            );
            return Err(self.stop(
                &call.site,
                format!("the macro {} calls itself without end", shown(&call.name)),
                help,
            ));
        }
        self.guard.macro_calls += 1;
        if self.guard.macro_calls.is_power_of_two() {
            self.guard.remembered = Some((now, words().map(<[u8]>::to_vec).collect()));
        }
        self.guard.latest = Some((Rc::clone(found), call.site.clone()));
        Ok(())
    }
}
