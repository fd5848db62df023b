//! A controller as XML.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt::{self, Write};
use std::sync::Arc;

use super::UniqueNames;
use super::controller::{Argument, Controller, Part};
use super::forms::Sort;

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '&' | '<' | '>' | '"' | '\t' | '\n' | '\r' => _ = write!(escaped, "&#{};", character as u32),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// The parts of one section, each once, under names that differ.
#[derive(Default)]
struct Section<'a> {
    parts: Vec<&'a Part>,
    names: HashMap<*const Part, String>,
}

impl<'a> Section<'a> {
    fn of(parts: impl Iterator<Item = &'a Arc<Part>>) -> Section<'a> {
        let (mut section, mut names) = (Section::default(), UniqueNames::default());
        for part in parts {
            if let Entry::Vacant(entry) = section.names.entry(Arc::as_ptr(part)) {
                entry.insert(escaped(&names.give(&part.name)));
                section.parts.push(part);
            }
        }
        section
    }

    fn name(&self, part: &Part) -> &str {
        &self.names[&std::ptr::from_ref(part)]
    }

    /// The parts that these name in parameters of such sorts.
    fn references(&self, sorts: &'static [Sort]) -> impl Iterator<Item = &'a Arc<Part>> {
        let pairs = self.parts.iter().flat_map(|part| part.form.parameters.iter().zip(&part.arguments));
        pairs.filter_map(|(parameter, argument)| match argument {
            Argument::Part(part) if sorts.contains(&parameter.sort) => Some(part),
            _ => None,
        })
    }
}

/// States must have different names. Behaviours and triggers that no state uses are left out.
impl fmt::Display for Controller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const PERCEPTS: &[Sort] = &[Sort::Percept, Sort::Things];
        let states = &self.states;
        let behaviors = Section::of(states.iter().flat_map(|it| &it.terms).map(|term| &term.behavior));
        let exits = states.iter().flat_map(|it| &it.transitions).map(|transition| &transition.trigger);
        let triggers = Section::of(exits.chain(behaviors.references(&[Sort::Trigger])));
        let used = behaviors.references(PERCEPTS).chain(triggers.references(PERCEPTS));
        let percepts = Section::of(self.percepts.iter().chain(used));

        let section = |f: &mut fmt::Formatter<'_>, outer: &str, tag: &str, section: &Section<'_>| {
            writeln!(f, "  <{outer}>")?;
            for part in &section.parts {
                write!(f, r#"    <{tag} name="{}" type="{}""#, section.name(part), part.form.name)?;
                for (parameter, argument) in part.form.parameters.iter().zip(&part.arguments) {
                    let value = match (argument, parameter.sort) {
                        (_, Sort::Subject) => "self".to_owned(),
                        (Argument::Absent, _) => continue,
                        (Argument::Number(number), _) => format!("{number:?}"),
                        (Argument::Word(word), _) => escaped(word),
                        (Argument::Part(trigger), Sort::Trigger) => triggers.name(trigger).to_owned(),
                        (Argument::Part(percept), _) => percepts.name(percept).to_owned(),
                    };
                    write!(f, r#" {}="{value}""#, parameter.name)?;
                }
                writeln!(f, "/>")?;
            }
            writeln!(f, "  </{outer}>")
        };
        writeln!(f, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<controller version=\"1\">")?;
        section(f, "perceptual_schemas", "schema", &percepts)?;
        section(f, "behaviors", "behavior", &behaviors)?;
        writeln!(f, "  <states>")?;
        for state in states {
            writeln!(
                f,
                "    <state name=\"{}\">\n      <coordinator type=\"weighted_sum\"/>",
                escaped(&state.name)
            )?;
            for term in &state.terms {
                let name = behaviors.name(&term.behavior);
                writeln!(f, r#"      <behavior weight="{:?}" embedded="{name}"/>"#, term.weight)?;
            }
            writeln!(f, "    </state>")?;
        }
        writeln!(f, "  </states>")?;
        section(f, "triggers", "trigger", &triggers)?;
        writeln!(
            f,
            "  <configuration>\n    <start_state>{}</start_state>",
            escaped(&states[self.start].name)
        )?;
        for (state, transition) in
            states.iter().flat_map(|it| it.transitions.iter().map(move |exit| (it, exit)))
        {
            let (from, to) = (escaped(&state.name), escaped(&states[transition.to].name));
            let trigger = triggers.name(&transition.trigger);
            writeln!(f, r#"    <transition from="{from}" to="{to}" trigger="{trigger}"/>"#)?;
        }
        writeln!(f, "  </configuration>\n</controller>")
    }
}
