//! `traceon`, `traceoff`, `debugmode` and `dumpdef`: what the expander tells about itself.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::builtins::Outcome;
use super::call::Invocation;
use super::table::Meaning;
use super::{Expander, shown};
use crate::text::Text;

#[derive(Default)]
pub(super) struct Tracing {
    names: BTreeSet<Vec<u8>>,
    /// The letters of `debugmode`.
    flags: BTreeSet<u8>,
}

impl Tracing {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }
}

impl Expander<'_> {
    /// The start of the call's line, if it is traced. A built-in may use up its arguments.
    pub(super) fn start_trace(&self, call: &Invocation) -> Option<String> {
        let tracing = &self.tracing;
        if !tracing.has(b't') && !tracing.names.contains(&call.name) {
            return None;
        }
        let mut line = String::from("m4trace:");
        if tracing.has(b'f') {
            let _ = write!(line, "{}:", self.files.get(call.home.file).path.display());
        }
        if tracing.has(b'l') {
            let _ = write!(line, "{}:", self.files.position(&call.home.origin()).line);
        }
        let _ = write!(line, " -{}- ", self.collecting.len() + 1);
        if tracing.has(b'x') {
            let _ = write!(line, "id {}: ", call.id);
        }
        line += &String::from_utf8_lossy(&call.name);
        if tracing.has(b'a') && !call.arguments.is_empty() {
            let arguments = call.arguments.iter().map(|argument| match argument.builtin {
                Some(builtin) => format!("<{}>", builtin.name),
                None => self.for_debugging(&argument.text),
            });
            let _ = write!(line, "({})", arguments.collect::<Vec<_>>().join(", "));
        }
        Some(line)
    }

    pub(super) fn end_trace(&mut self, line: Option<String>, expansion: &Text) {
        let Some(mut line) = line else { return };
        if self.tracing.has(b'e') && !expansion.is_empty() {
            let _ = write!(line, " -> {}", self.for_debugging(expansion));
        }
        self.environment.message(&(line + "\n"));
    }

    fn for_debugging(&self, text: &Text) -> String {
        let quotes = &self.delimiters.quotes;
        let parts = [&quotes.open[..], text.bytes(), &quotes.close[..]];
        let shown = if self.tracing.has(b'q') { &parts[..] } else { &parts[1..2] };
        String::from_utf8_lossy(&shown.concat()).into_owned()
    }

    /// The names that are the call's arguments, or with none, all that are defined.
    fn names_in(&self, call: &Invocation) -> Vec<Vec<u8>> {
        if call.arguments.is_empty() {
            return self.table.sorted_names();
        }
        let mut names: Vec<_> = call.texts().map(|name| name.bytes().to_vec()).collect();
        names.sort_unstable();
        names
    }
}

pub(super) fn traceon(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    let names = m4.names_in(call);
    m4.tracing.names.extend(names);
    Ok(Text::default())
}

pub(super) fn traceoff(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    if call.arguments.is_empty() {
        m4.tracing.names.clear();
    }
    for name in call.texts() {
        m4.tracing.names.remove(name.bytes());
    }
    Ok(Text::default())
}

pub(super) fn debugmode(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    const ALL: &[u8] = b"acefilpqtx";
    let (sign, letters) = match call.bytes(0) {
        [sign @ (b'+' | b'-'), letters @ ..] => (Some(*sign), letters),
        letters => (None, letters),
    };
    if !letters.iter().all(|letter| ALL.contains(letter) || *letter == b'V') {
        m4.warn(&call.site, format!("{} is not made of the flags `acefilpqtxV`", shown(letters)));
        return Ok(Text::default());
    }
    let letters = match letters {
        _ if call.arguments.is_empty() => &[],
        [] => &b"aeq"[..],
        _ if letters.contains(&b'V') => ALL,
        _ => letters,
    };
    match sign {
        Some(b'+') => m4.tracing.flags.extend(letters),
        Some(_) => m4.tracing.flags.retain(|flag| !letters.contains(flag)),
        None => m4.tracing.flags = letters.iter().copied().collect(),
    }
    Ok(Text::default())
}

pub(super) fn dumpdef(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    for name in m4.names_in(call) {
        let definition = match m4.table.get(&name).map(|found| &found.meaning) {
            Some(Meaning::Macro(found)) => m4.for_debugging(&found.body),
            Some(Meaning::Builtin(builtin)) => format!("<{}>", builtin.name),
            None => {
                m4.warn(&call.site, format!("there is no macro {}", shown(&name)));
                continue;
            }
        };
        m4.environment.message(&format!("{}:\t{definition}\n", String::from_utf8_lossy(&name)));
        m4.spend(definition.len())?;
    }
    Ok(Text::default())
}
