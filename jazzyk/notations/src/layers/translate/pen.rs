//! Writes indented Jazzyk, and calls the library's macros with a phrase's blanks.

use std::ops::Range;
use std::sync::Arc;

use jazzyk_syntax::{File, Place, Translator};

use crate::layers::{Condition, Filling, Saying, Vocabulary};
use crate::rhai_string;

/// The library's macro for a world that keeps its own time.
pub(super) const OWN_CLOCK: &str = "SECONDS_NOW";

pub(super) struct Pen<'a, 'm, 'e> {
    pub out: &'a mut Translator<'m, 'e>,
    pub file: &'a Arc<File>,
    pub vocabulary: &'a Vocabulary,
    pub depth: usize,
}

impl Pen<'_, '_, '_> {
    pub fn at(&mut self, range: &Range<usize>) -> &mut Self {
        self.out.at(&Place::File(Arc::clone(self.file), range.clone()));
        self
    }

    pub fn write(&mut self, text: &str) -> &mut Self {
        self.out.write(text);
        self
    }

    /// Starts a line.
    pub fn line(&mut self, text: &str) -> &mut Self {
        self.write(&format!("\n{}{text}", "    ".repeat(self.depth)))
    }

    /// `{`, the lines that `inside` writes, and `}`.
    pub fn block(&mut self, inside: impl FnOnce(&mut Self)) -> &mut Self {
        self.write("{").depth += 1;
        inside(self);
        self.depth -= 1;
        self.line("}")
    }

    /// An atom that binds `LayersNow`.
    pub fn now(&mut self) -> &mut Self {
        if !self.out.has_macro(OWN_CLOCK) {
            return self.write("now layers_clock [{ LayersNow }]");
        }
        self.out.condition(OWN_CLOCK, &["LayersNow"]);
        self
    }

    /// A condition as one atom. What its macros bind stays with each, and it has one answer at most.
    pub fn condition(&mut self, condition: &Condition) -> &mut Self {
        let (parts, joint) = match condition {
            Condition::Holds(saying) => return self.write("not not ").trigger(saying),
            Condition::Not(inner) => match &**inner {
                Condition::Holds(saying) => return self.write("not ").trigger(saying),
                inner => return self.write("not ").condition(inner),
            },
            Condition::All(parts) => (parts, " and "),
            Condition::Any(parts) => (parts, " or "),
        };
        for (index, part) in parts.iter().enumerate() {
            self.write(if index == 0 { "(" } else { joint }).condition(part);
        }
        self.write(")")
    }

    fn trigger(&mut self, saying: &Saying) -> &mut Self {
        self.query(&self.vocabulary.phrases()[saying.phrase].name, saying, None)
    }

    pub fn query(&mut self, name: &str, saying: &Saying, key: Option<&str>) -> &mut Self {
        self.call(saying, key, ["(", " and ", ")"], |out, arguments| _ = out.condition(name, arguments))
    }

    pub fn action(&mut self, name: &str, saying: &Saying, key: &str) -> &mut Self {
        self.call(saying, Some(key), ["{ when ", " then ", " }"], |out, arguments| {
            _ = out.action(name, arguments)
        })
    }

    /// A text could break any formula that it were pasted into, so it comes in a variable. `around` goes before the
    /// query that binds those, between that and the macro, and after both.
    fn call(
        &mut self,
        saying: &Saying,
        key: Option<&str>,
        around: [&str; 3],
        call: impl FnOnce(&mut Translator<'_, '_>, &[&str]),
    ) -> &mut Self {
        let mut bindings = Vec::new();
        let arguments: Vec<String> =
            saying.fillings.iter().map(|filling| term(filling, &mut bindings)).collect();
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).chain(key).collect();
        self.at(&saying.range);
        if !bindings.is_empty() {
            self.write(&format!("{}query layers [{{ {} }}]{}", around[0], bindings.join("; "), around[1]));
        }
        call(self.out, &arguments);
        self.write(if bindings.is_empty() { "" } else { around[2] })
    }
}

fn term(filling: &Filling, bindings: &mut Vec<String>) -> String {
    match filling {
        Filling::Name(name) if is_symbol(name) => name.clone(),
        Filling::Name(name) if name.chars().all(|c| c.is_alphanumeric() || "_ -".contains(c)) => {
            format!("\"{name}\"")
        }
        Filling::Point(x, y) => format!("[{x}, {y}]"),
        Filling::Route(stops) => {
            format!("[{}]", stops.iter().map(|stop| term(stop, bindings)).collect::<Vec<_>>().join(", "))
        }
        Filling::Number(number) | Filling::Seconds(number) => number.to_string(),
        Filling::Text(text) | Filling::Name(text) => {
            let variable = format!("QuotedText{}", bindings.len() + 1);
            bindings.push(format!("{variable} = {}", rhai_string(text)));
            variable
        }
    }
}

pub(super) fn is_symbol(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && name.starts_with(|first: char| first.is_ascii_lowercase())
        && !["true", "false", "not"].contains(&name)
}
