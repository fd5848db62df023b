//! Random controllers, and random parts of them.

use std::collections::HashSet;
use std::sync::Arc;

use jazzyk_notations::biosim::{
    Argument, BEHAVIORS, Controller, Experiment, Form, PERCEPTS, Parameter, Part, Sort, State, TRIGGERS,
    Term, Transition,
};
use jazzyk_sdk::Random;
use jazzyk_syntax::Place;

pub const MOST_STATES: usize = 10_000;

/// What controllers can be about.
pub struct Vocabulary {
    pub(crate) percepts: Vec<Arc<Part>>,
    /// The schemas that `take` and `deliver` may name.
    sources: Vec<Arc<Part>>,
    sinks: Vec<Arc<Part>>,
    /// The arena's longer side.
    scale: f64,
}

pub(crate) fn below(random: &mut Random, bound: usize) -> usize {
    random.below(bound as u64) as usize
}

pub(crate) fn one_of<'a, T>(random: &mut Random, items: &'a [T]) -> &'a T {
    &items[below(random, items.len())]
}

/// Three digits, for people to read, and within what any attribute may be.
pub(crate) fn rounded(number: f64) -> f64 {
    format!("{:.2e}", number.abs().clamp(1e-9, 1e9).copysign(number)).parse().unwrap_or(number)
}

/// As likely in each order of magnitude.
pub(crate) fn between(random: &mut Random, least: f64, most: f64) -> f64 {
    rounded(least * libm::pow(most / least, random.fraction()))
}

fn percept(name: &str, form: &str, arguments: [Argument; 2]) -> Arc<Part> {
    let form = PERCEPTS.iter().find(|it| it.name == form).expect("it is a type of perceptual schema");
    Arc::new(Part { name: name.to_uppercase(), form, arguments: arguments.into(), place: Place::Nowhere })
}

fn of_kind(form: &str, kind: &str) -> Arc<Part> {
    percept(kind, form, [Argument::Word(kind.to_owned()), Argument::Absent])
}

/// For an empty arena of side 1.
impl Default for Vocabulary {
    fn default() -> Vocabulary {
        let others = percept("others", "agents", [Argument::Absent, Argument::Absent]);
        let centre = percept("centre", "location", [Argument::Number(0.5), Argument::Number(0.5)]);
        let percepts = vec![others, centre, of_kind("objects", "edge")];
        Vocabulary { percepts, sources: Vec::new(), sinks: Vec::new(), scale: 1.0 }
    }
}

impl Vocabulary {
    /// A schema for each kind of object and agent, beside those that `known` has.
    pub fn of_experiment(experiment: &Experiment, known: &[Arc<Part>]) -> Vocabulary {
        let objects = experiment.objects.iter().map(|species| ("objects", &*species.kind));
        let agents = experiment.agents.iter().map(|species| ("agents", &*species.kind));
        let kinds = objects.chain(agents).chain((!experiment.wraps).then_some(("objects", "edge")));
        let mut seen: HashSet<_> = known.iter().filter_map(|percept| percept.kind()).collect();
        let new = kinds.filter(|(_, kind)| seen.insert(kind)).map(|(form, kind)| of_kind(form, kind));
        let percepts: Vec<_> = known.iter().cloned().chain(new).collect();
        let things = |has_stock: bool| -> Vec<_> {
            let objects = experiment.objects.iter().filter(|species| species.has_stock == has_stock);
            let kinds: HashSet<_> = objects.map(|species| &*species.kind).collect();
            percepts.iter().filter(|it| it.kind().is_some_and(|kind| kinds.contains(kind))).cloned().collect()
        };
        let sources = things(true);
        let sinks = if sources.is_empty() { Vec::new() } else { things(false) };
        Vocabulary { percepts, sources, sinks, scale: experiment.size[0].max(experiment.size[1]) }
    }

    pub fn of_controller(controller: &Controller) -> Vocabulary {
        let percepts = controller.percepts.clone();
        let things: Vec<_> = percepts.iter().filter(|it| it.form.name.contains("object")).cloned().collect();
        Vocabulary { percepts, sources: things.clone(), sinks: things, scale: 1.0 }
    }

    /// Each state can be reached, and where there are several, each can be left.
    pub fn controller(&self, states: Option<usize>, random: &mut Random) -> Controller {
        let count = states.unwrap_or_else(|| 1 + below(random, 4));
        let mut states: Vec<_> = (0..count).map(|_| self.state(random)).collect();
        for to in 1..count {
            let from = below(random, to);
            states[from].transitions.push(self.transition(to, random));
        }
        for (from, state) in states.iter_mut().enumerate().filter(|_| count > 1) {
            if state.transitions.is_empty() || below(random, 3) == 0 {
                state
                    .transitions
                    .push(self.transition((from + 1 + below(random, count - 1)) % count, random));
            }
        }
        crate::breeding::tidied(Controller { percepts: self.percepts.clone(), states, start: 0 })
    }

    /// It has no name and no transitions yet.
    pub(crate) fn state(&self, random: &mut Random) -> State {
        let terms = (0..=below(random, 4)).map(|_| self.term(random)).collect();
        State { name: String::new(), terms, transitions: Vec::new(), place: Place::Nowhere }
    }

    pub(crate) fn term(&self, random: &mut Random) -> Term {
        Term {
            weight: between(random, 0.2, 3.0),
            behavior: self.part(BEHAVIORS, random),
            place: Place::Nowhere,
        }
    }

    pub(crate) fn transition(&self, to: usize, random: &mut Random) -> Transition {
        Transition { trigger: self.part(TRIGGERS, random), to, place: Place::Nowhere }
    }

    /// Of any form that makes sense with these schemas.
    pub(crate) fn part(&self, forms: &'static [Form], random: &mut Random) -> Arc<Part> {
        // To go toward food and to go toward the nest are two behaviours, so such a form is drawn more often.
        let variants = |form: &Form| match form.name {
            "linear_attraction" | "avoid" => self.percepts.len().min(3),
            _ => 1,
        };
        let tickets: Vec<_> = forms.iter().flat_map(|form| vec![form; variants(form)]).collect();
        loop {
            let form = *one_of(random, &tickets);
            if form.name.ends_with("carrying") && self.sources.is_empty() {
                continue;
            }
            let arguments = form.parameters.iter().map(|parameter| self.argument(form, parameter, random));
            if let Some(arguments) = arguments.collect() {
                return Arc::new(mended(Part {
                    name: String::new(),
                    form,
                    arguments,
                    place: Place::Nowhere,
                }));
            }
        }
    }

    /// `None` where no schema would make sense.
    pub(crate) fn argument(
        &self,
        form: &Form,
        parameter: &Parameter,
        random: &mut Random,
    ) -> Option<Argument> {
        let mut number = |least, most| Some(Argument::Number(between(random, least, most)));
        let candidates: Vec<_> = match (parameter.sort, form.name) {
            (Sort::Length | Sort::Radius | Sort::Coordinate, _) => {
                return number(self.scale / 50.0, self.scale / 3.0);
            }
            (Sort::InnerLength, _) => return number(self.scale / 500.0, self.scale / 50.0),
            (Sort::Seconds, _) => return number(0.3, 20.0),
            (Sort::Probability, _) => return number(0.005, 0.5),
            (Sort::Trigger, _) if below(random, 2) == 0 => {
                return Some(Argument::Part(self.part(TRIGGERS, random)));
            }
            (Sort::Trigger | Sort::Subject | Sort::Kind, _) => return Some(Argument::Absent),
            (Sort::Macro, _) => return None,
            (Sort::Things, "take") => self.sources.iter().collect(),
            (Sort::Things, _) => self.sinks.iter().collect(),
            (Sort::Percept, "separation" | "alignment" | "cohesion") => {
                self.percepts.iter().filter(|percept| percept.form.name.contains("agent")).collect()
            }
            (Sort::Percept, _) => self.percepts.iter().collect(),
        };
        (!candidates.is_empty())
            .then(|| Argument::Part(Arc::clone(candidates[below(random, candidates.len())])))
    }
}

/// With its numbers in their ranges, and a name that says what it is.
pub(crate) fn mended(mut part: Part) -> Part {
    let mut outer = f64::INFINITY;
    part.name = part.form.name.to_uppercase();
    for (argument, parameter) in part.arguments.iter_mut().zip(part.form.parameters) {
        match (argument, parameter.sort) {
            (Argument::Number(number), Sort::InnerLength) => *number = number.min(outer),
            (Argument::Number(number), Sort::Probability) => *number = number.min(1.0),
            (Argument::Number(number), _) => outer = *number,
            (Argument::Part(percept), Sort::Percept | Sort::Things) => {
                part.name += &format!("_{}", percept.name)
            }
            _ => {}
        }
    }
    part
}
