//! A controller, and how it is read.

use std::collections::HashMap;
use std::sync::Arc;

use jazzyk_syntax::{Diagnostic, Place, closest};

use super::element::{ANY, Element, Field, advice, quoted};
use super::forms::{BEHAVIORS, Form, PERCEPTS, Parameter, Sort, TRIGGERS};

#[derive(Clone)]
pub struct Controller {
    pub percepts: Vec<Arc<Part>>,
    /// At least one.
    pub states: Vec<State>,
    pub start: usize,
}

#[derive(Clone)]
pub struct State {
    pub name: String,
    pub terms: Vec<Term>,
    /// The first whose trigger is true is taken.
    pub transitions: Vec<Transition>,
    pub place: Place,
}

/// One behaviour of a weighted sum.
#[derive(Clone)]
pub struct Term {
    pub weight: f64,
    pub behavior: Arc<Part>,
    pub place: Place,
}

#[derive(Clone)]
pub struct Transition {
    pub trigger: Arc<Part>,
    pub to: usize,
    pub place: Place,
}

/// A perceptual schema, a behaviour or a trigger.
#[derive(Clone)]
pub struct Part {
    pub name: String,
    pub form: &'static Form,
    /// One for each of the form's parameters.
    pub arguments: Vec<Argument>,
    pub place: Place,
}

#[derive(Clone)]
pub enum Argument {
    Absent,
    Number(f64),
    Word(String),
    Part(Arc<Part>),
}

impl Controller {
    /// For each state, whether some transitions lead to it from the start.
    pub fn reachable(&self) -> Vec<bool> {
        let (mut is_reached, mut waiting) = (vec![false; self.states.len()], vec![self.start]);
        while let Some(state) = waiting.pop() {
            if !std::mem::replace(&mut is_reached[state], true) {
                waiting.extend(self.states[state].transitions.iter().map(|transition| transition.to));
            }
        }
        is_reached
    }
}

impl Part {
    /// The kind that a perceptual schema is of. A location has none.
    pub fn kind(&self) -> Option<&str> {
        match self.arguments.first()? {
            Argument::Word(kind) => Some(kind),
            Argument::Absent => Some("anyone"),
            _ => None,
        }
    }
}

/// What one section defines, in its order. `None` stands for a definition that has had its error.
struct Names<T> {
    what: &'static str,
    entries: Vec<(String, Place, Option<T>)>,
    by_name: HashMap<String, usize>,
}

impl<T: Clone> Names<T> {
    fn new(what: &'static str) -> Names<T> {
        Names { what, entries: Vec::new(), by_name: HashMap::new() }
    }

    fn define(&mut self, name: &Field<'_>, value: Option<T>) {
        let first = *self.by_name.entry(name.text.clone()).or_insert(self.entries.len());
        match self.entries.get(first) {
            None => self.entries.push((name.text.clone(), name.place.clone(), value)),
            Some((_, place, _)) => {
                let message = format!("there is a {} {} already", self.what, quoted(&name.text));
                let error = Diagnostic::error(name.place.clone(), message).with_help("rename one of them");
                name.report.add(error.with_note(place.clone(), "the first is here"));
            }
        }
    }

    /// `definition` shows how to add the name, where it is no slip for another.
    fn find(&self, name: &Field<'_>, definition: fn(&str) -> Option<String>) -> Option<T> {
        if let Some(&found) = self.by_name.get(name.word()?) {
            return self.entries[found].2.clone();
        } else if name.report.is_full() {
            return None;
        }
        let names = self.entries.iter().map(|(name, ..)| name.as_str());
        let addition = definition(&name.text);
        let help = match (closest(&name.text, names.clone()), addition) {
            (None, Some(addition)) => addition,
            (Some(_), Some(addition)) => format!("{} If not, {addition}", advice(&name.text, names)),
            (_, None) => advice(&name.text, names),
        };
        let message = format!("there is no {} {}", self.what, quoted(&name.text));
        name.report.add(Diagnostic::error(name.place.clone(), message).with_help(help));
        None
    }
}

/// A guess, from the name, at the perceptual schema that is missing.
fn missing_percept(name: &str) -> Option<String> {
    let lower = name.to_lowercase();
    let rest = match ["closest", "nearest"].iter().any(|word| lower.contains(word)) {
        true => r#"type="closest_agent""#.to_owned(),
        false if lower.contains("home") => r#"type="location" locX="0.5" locY="0.5""#.to_owned(),
        false => format!(r#"type="objects" kind="{lower}""#),
    };
    (name.len() < 80)
        .then(|| format!(r#"add <schema name="{name}" {rest}/> to the section <perceptual_schemas>"#))
}

struct Parts {
    percepts: Names<Arc<Part>>,
    triggers: Names<Arc<Part>>,
}

impl Parts {
    fn section(
        &self,
        root: &Element<'_>,
        tags: [&'static str; 2],
        what: &'static str,
        forms: &'static [Form],
    ) -> Names<Arc<Part>> {
        let mut names = Names::new(what);
        for element in
            root.child(tags[0]).iter().flat_map(|section| section.allow(&[], &tags[1..]).all(tags[1]))
        {
            let name = element.required("name", "MY_NAME").filter(|name| name.word().is_some());
            let part = self.part(&element, name.as_ref().map_or("", |name| &name.text), what, forms);
            if let Some(name) = &name {
                names.define(name, part.map(Arc::new));
            }
        }
        names
    }

    fn part(&self, element: &Element<'_>, name: &str, what: &str, forms: &'static [Form]) -> Option<Part> {
        let written = element.required("type", forms[0].name)?;
        let form = &forms[written.choice(&format!("type of {what}"), forms.iter().map(|form| form.name))?];
        let attributes = form.parameters.iter().map(|parameter| parameter.name).chain(["name", "type"]);
        element.allow(&attributes.collect::<Vec<_>>(), &[]);
        // All are read, for their errors.
        let arguments: Vec<_> = form.parameters.iter().map(|it| self.argument(element, it)).collect();
        let arguments: Vec<_> = arguments.into_iter().collect::<Option<_>>()?;
        for (pair, parameters) in arguments.windows(2).zip(form.parameters.windows(2)) {
            if let ([Argument::Number(outer), Argument::Number(inner)], Sort::InnerLength) =
                (pair, parameters[1].sort)
                && inner > outer
            {
                let rule = format!("no more than `{}`, which is {outer}", parameters[0].name);
                return element.attribute(parameters[1].name)?.refuse(&rule);
            }
        }
        Some(Part { name: name.to_owned(), form, arguments, place: element.place() })
    }

    fn argument(&self, element: &Element<'_>, parameter: &Parameter) -> Option<Argument> {
        let example = if parameter.sort.quantity().is_some() { "0.5" } else { "NAME" };
        let field = match element.attribute(parameter.name) {
            None if parameter.is_required => element.required(parameter.name, example)?,
            None => return Some(parameter.default.map_or(Argument::Absent, Argument::Number)),
            Some(field) => field,
        };
        if let Some(quantity) = parameter.sort.quantity() {
            return field.number(quantity).map(Argument::Number);
        }
        match parameter.sort {
            Sort::Kind => Some(Argument::Word(field.word()?.to_lowercase())),
            Sort::Macro => Some(Argument::Word(field.word()?.to_owned())),
            Sort::Trigger => self.triggers.find(&field, |_| None).map(Argument::Part),
            Sort::Subject => field.choice("subject", ["self"].into_iter()).map(|_| Argument::Absent),
            sort => match self.percepts.find(&field, missing_percept)? {
                percept if sort == Sort::Things && percept.kind().is_none() => {
                    field.refuse("a schema of objects, not a location")
                }
                percept => Some(Argument::Part(percept)),
            },
        }
    }
}

const SECTIONS: [&str; 5] = ["perceptual_schemas", "behaviors", "states", "triggers", "configuration"];

/// `None` after an error.
pub(super) fn read(root: &Element<'_>) -> Option<Controller> {
    if SECTIONS.iter().any(|section| root.is(section)) {
        let message = format!("`<{}>` is one section of a controller", root.name());
        root.error(message, "put <controller> before the first section, and </controller> after the last");
        return None;
    }
    root.allow(&["name", "version"], &SECTIONS);
    let mut parts = Parts { percepts: Names::new(""), triggers: Names::new("") };
    parts.percepts = parts.section(root, ["perceptual_schemas", "schema"], "perceptual schema", PERCEPTS);
    parts.triggers = parts.section(root, ["triggers", "trigger"], "trigger", TRIGGERS);
    let behaviors = parts.section(root, ["behaviors", "behavior"], "behavior", BEHAVIORS);

    let (mut states, mut names) = (Vec::new(), Names::new("state"));
    let section = root.child("states");
    let elements: Vec<_> = section.iter().flat_map(|it| it.allow(&[], &["state"]).all("state")).collect();
    if elements.is_empty() {
        let help =
            r#"add <states><state name="ONLY"><behavior weight="1" embedded="NAME"/></state></states>"#;
        section.unwrap_or(*root).error("a controller needs at least one state".to_owned(), help);
        return None;
    }
    for element in elements {
        let terms = terms(&element, &behaviors);
        let Some(name) = element.required("name", "MY_STATE").filter(|it| it.word().is_some()) else {
            continue;
        };
        names.define(&name, Some(states.len()));
        states.push(State { name: name.text, terms, transitions: Vec::new(), place: element.place() });
    }

    let mut start = Some(0);
    if let Some(table) = root.child("configuration") {
        table.allow(&[], &["start_state", "transition"]);
        start = table.text_of("start_state").map_or(start, |name| names.find(&name, |_| None));
        for element in table.all("transition") {
            element.allow(&["from", "to", "trigger"], &[]);
            let state = |key| names.find(&element.required(key, "STATE")?, |_| None);
            let trigger =
                element.required("trigger", "NAME").and_then(|it| parts.triggers.find(&it, |_| None));
            if let (Some(from), Some(to), Some(trigger)) = (state("from"), state("to"), trigger) {
                states[from].transitions.push(Transition { trigger, to, place: element.place() });
            }
        }
    }
    if root.report.has_errors() {
        return None;
    }
    let percepts = parts.percepts.entries.into_iter().filter_map(|(.., percept)| percept).collect();
    let controller = Controller { percepts, states, start: start? };
    for (state, _) in
        controller.states.iter().zip(controller.reachable()).filter(|(_, is_reached)| !is_reached)
    {
        let message = format!("no transitions lead from the start to {}", quoted(&state.name));
        root.report.add(Diagnostic::warning(state.place.clone(), message));
    }
    Some(controller)
}

fn terms(state: &Element<'_>, behaviors: &Names<Arc<Part>>) -> Vec<Term> {
    state.allow(&["name"], &["coordinator", "behavior"]);
    let coordinator = state.child("coordinator");
    if let Some(kind) = coordinator.and_then(|it| it.allow(&["type"], &["behavior"]).attribute("type")) {
        kind.choice("type of coordinator", ["weighted_sum"].into_iter());
    }
    let term = |element: Element<'_>| {
        element.allow(&["weight", "embedded"], &[]);
        let weight = element.attribute("weight").map_or(Some(1.0), |weight| weight.number(&ANY));
        let behavior = behaviors.find(&element.required("embedded", "NAME")?, |_| None);
        Some(Term { weight: weight?, behavior: behavior?, place: element.place() })
    };
    // The indentation of published controllers suggests that the coordinator holds them, so it may.
    coordinator.iter().chain([state]).flat_map(|parent| parent.all("behavior")).filter_map(term).collect()
}
