//! What the body senses in this step, and the answers to `sense`.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use jazzyk_sdk::bytes::{Reader, Writer, damaged};
use jazzyk_sdk::pattern::{Form, Key, Matcher, Pattern};
use jazzyk_sdk::{Answers, Result, Text, Value};

use crate::wire::{as_sensed, from_string};

const FORMAT: u64 = 1;

/// An index costs several searches to build, so terms get one only when they are many and much asked.
const FEW_TERMS: usize = 16;
const FEW_SEARCHES: usize = 8;
/// More known places than this narrow a search no further in practice.
const MOST_PLACES: usize = 16;

/// The way to a place inside a term.
type Path = Vec<Branch>;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Branch {
    Position(usize),
    Key(Text),
}

/// Where a pattern knows its values. Patterns of one shape share an index.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Shape {
    has_name: bool,
    paths: Vec<Path>,
}

/// Numbers the shapes in a program.
#[derive(Default)]
pub struct Shapes(HashMap<Shape, usize>);

pub struct Question {
    pattern: Pattern,
    shape: Shape,
    shape_number: usize,
    /// The constant or input at each of the shape's paths.
    known: Vec<Pattern>,
}

impl Question {
    pub fn new(mut pattern: Pattern, shapes: &mut Shapes) -> Question {
        let has_name = if let Form::Term(_, parts) = &mut pattern.form {
            parts.iter_mut().for_each(rewrite_as_sensed);
            true
        } else {
            false
        };
        let mut places = Vec::new();
        find_known(&pattern, &mut Vec::new(), &mut places);
        let (paths, known) = places.into_iter().unzip();
        let (shape, next) = (Shape { has_name, paths }, shapes.0.len());
        let shape_number = *shapes.0.entry(shape.clone()).or_insert(next);
        Question { pattern, shape, shape_number, known }
    }

    fn sensed_argument(&self, argument: &Value) -> Value {
        match (&self.pattern.form, argument) {
            (Form::Input(_), Value::Term(whole)) => {
                Value::term(whole.name.clone(), whole.arguments.iter().map(as_sensed))
            }
            _ => as_sensed(argument),
        }
    }
}

/// As [`as_sensed`] does to a value.
fn rewrite_as_sensed(pattern: &mut Pattern) {
    match &mut pattern.form {
        Form::Constant(value) => *value = as_sensed(value),
        Form::Term(name, parts) => {
            parts.iter_mut().for_each(rewrite_as_sensed);
            parts
                .insert(0, Pattern { form: Form::Constant(from_string(name)), range: pattern.range.clone() });
            pattern.form = Form::List(std::mem::take(parts));
        }
        Form::List(parts) => parts.iter_mut().for_each(rewrite_as_sensed),
        Form::Map(parts) => parts.iter_mut().for_each(|(_, part)| rewrite_as_sensed(part)),
        Form::Any | Form::Input(_) | Form::Output(_) | Form::Local(_) => {}
    }
}

fn find_known(pattern: &Pattern, path: &mut Path, places: &mut Vec<(Path, Pattern)>) {
    let branches: Vec<(Branch, &Pattern)> = match &pattern.form {
        Form::Constant(_) | Form::Input(_) if places.len() < MOST_PLACES => {
            return places.push((path.clone(), pattern.clone()));
        }
        Form::Term(_, parts) | Form::List(parts) => (0..).map(Branch::Position).zip(parts).collect(),
        Form::Map(parts) => parts.iter().map(|(key, part)| (Branch::Key(key.clone()), part)).collect(),
        _ => return,
    };
    for (branch, part) in branches {
        path.push(branch);
        find_known(part, path, places);
        path.pop();
    }
}

fn follow<'a>(value: &'a Value, path: &Path) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, branch| match (value, branch) {
        (Value::Term(term), Branch::Position(index)) => term.arguments.get(*index),
        (Value::List(items), Branch::Position(index)) => items.get(*index),
        (Value::Map(map), Branch::Key(key)) => map.get(key),
        _ => None,
    })
}

#[derive(Default)]
struct Terms {
    values: Vec<Value>,
    /// By shape number.
    indexes: HashMap<usize, Index>,
}

#[derive(Default)]
struct Index {
    searches: usize,
    hasher: RandomState,
    /// Positions of terms, by the hash of their name and their values at the shape's places.
    positions: HashMap<u64, Vec<usize>>,
}

impl Terms {
    /// Those that may match, in order, with their positions.
    fn candidates<'a>(
        &'a mut self,
        question: &Question,
        arguments: &[&Value],
    ) -> impl Iterator<Item = (usize, &'a Value)> + use<'a> {
        let mut found = None;
        if self.values.len() > FEW_TERMS {
            let index = self.indexes.entry(question.shape_number).or_default();
            index.searches += 1;
            if index.searches == FEW_SEARCHES {
                index.fill(&question.shape, &self.values);
            }
            found = (index.searches >= FEW_SEARCHES).then(|| index.look_up(question, arguments));
        }
        let all = 0..if found.is_some() { 0 } else { self.values.len() };
        let values = &self.values;
        found.into_iter().flatten().copied().chain(all).map(move |position| (position, &values[position]))
    }
}

impl Index {
    fn fill(&mut self, shape: &Shape, values: &[Value]) {
        for (position, value) in values.iter().enumerate() {
            let parts: Option<Vec<&Value>> = shape.paths.iter().map(|path| follow(value, path)).collect();
            if let (Value::Term(term), Some(parts)) = (value, parts) {
                let hash = self.hasher.hash_one((shape.has_name.then_some(&term.name), Key::of(parts)));
                self.positions.entry(hash).or_default().push(position);
            }
        }
    }

    fn look_up(&self, question: &Question, arguments: &[&Value]) -> &[usize] {
        let name = if let Form::Term(name, _) = &question.pattern.form { Some(name) } else { None };
        let parts: Vec<_> = question.known.iter().map(|known| known.build(arguments)).collect();
        let hash = self.hasher.hash_one((name, Key::of(parts.iter().map(|part| &**part))));
        self.positions.get(&hash).map_or(&[], Vec::as_slice)
    }
}

#[derive(Default)]
pub struct Senses {
    percepts: Terms,
    events: Terms,
    /// How many of the events arrived before the percepts.
    early_events: usize,
}

impl Senses {
    pub fn replace_percepts(&mut self, values: Vec<Value>) {
        self.percepts = Terms { values, ..Terms::default() };
        self.early_events = self.events.values.len();
    }

    /// Only between [`Senses::forget_events`] and the next question.
    pub fn add_events(&mut self, values: Vec<Value>) {
        self.events.values.extend(values);
    }

    pub fn forget_events(&mut self) {
        self.events = Terms::default();
        self.early_events = 0;
    }

    pub fn has_events(&self) -> bool {
        !self.events.values.is_empty()
    }

    /// The events that came before the percepts, the percepts, and the other events.
    fn in_order(&self) -> [&[Value]; 3] {
        let early = if self.percepts.values.is_empty() { 0 } else { self.early_events };
        let (before, after) = self.events.values.split_at(early);
        [before, &self.percepts.values, after]
    }

    pub fn save(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        self.in_order().into_iter().fold(writer.unsigned(FORMAT), Writer::values);
        writer.finish()
    }

    pub fn load(bytes: &[u8], nesting: usize) -> Result<Senses> {
        let (mut reader, mut senses) = (Reader::new(bytes), Senses::default());
        reader.version(FORMAT)?;
        senses.add_events(reader.values(nesting)?);
        senses.replace_percepts(reader.values(nesting)?);
        senses.add_events(reader.values(nesting)?);
        reader.finish()?;
        let has_only_terms =
            senses.in_order().into_iter().flatten().all(|value| matches!(value, Value::Term(_)));
        if has_only_terms { Ok(senses) } else { Err(damaged()) }
    }

    pub fn describe(&self) -> String {
        let kinds = ["event", "percept", "event"].into_iter().zip(self.in_order());
        kinds.flat_map(|(kind, terms)| terms.iter().map(move |term| format!("{kind} {term}\n"))).collect()
    }

    /// Percepts are a state, so they give each answer once. Each event gives its own.
    pub fn answer(&mut self, question: &Question, arguments: &[&Value], answers: &mut Answers<'_>) {
        let sensed: Vec<Value> =
            arguments.iter().map(|argument| question.sensed_argument(argument)).collect();
        let arguments: Vec<&Value> = sensed.iter().collect();
        let mut matcher = Matcher::new(&arguments);
        let mut events = self.events.candidates(question, &arguments).peekable();
        while let Some((_, event)) = events.next_if(|&(position, _)| position < self.early_events) {
            if matcher.matches(&question.pattern, event) && !matcher.give(answers) {
                return;
            }
        }
        for (_, percept) in self.percepts.candidates(question, &arguments) {
            if matcher.matches(&question.pattern, percept)
                && let Some(answer) = matcher.new_answer()
            {
                if !answers.give(&answer) {
                    return;
                }
                if answer.is_empty() {
                    break;
                }
            }
        }
        for (_, event) in events {
            if matcher.matches(&question.pattern, event) && !matcher.give(answers) {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_is_fixed_and_damage_is_refused() {
        let saved = b"\x01\x01\x06\x01a\0\x01\x06\x01p\x01\x02\x06\x01\x06\x01b\0";
        let senses = Senses::load(saved, 9).unwrap();
        assert_eq!(senses.describe(), "event a\npercept p(3)\nevent b\n");
        assert_eq!(senses.save(), saved);
        assert!((0..saved.len()).all(|size| Senses::load(&saved[..size], 9).is_err()));
        assert!(Senses::load(b"\x01\0\x01\x01\0", 9).is_err());
    }
}
