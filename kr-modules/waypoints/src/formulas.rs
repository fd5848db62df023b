//! The arguments of each operator, and their values in a call.

use jazzyk_sdk::pattern::{Form, Pattern, Purpose};
use jazzyk_sdk::{Error, Formula, Result, Role, Scope, Value};

use crate::graph::Ending;
use crate::space::{FARTHEST, Place};
use crate::ways::{Goal, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    At,
    Waypoint,
    Linked,
    Sees,
    Unexplored,
    Object,
    Way,
    Next,
    Add,
    Ray,
    Link,
    Block,
    Dismiss,
    Note,
    Forget,
    Clear,
}

/// What an argument must be.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Waypoint,
    Place,
    Ending,
    Target,
    Name,
    /// Matched against answers, and so needs no value.
    Answer,
}

/// The operation, its arguments as the manual names them, their kinds, and how many may not be left out.
fn signature(operator: &str) -> (Operation, &'static str, &'static [Kind], usize) {
    use Kind::*;
    match operator {
        "at" => (Operation::At, "Place, W", &[Place, Answer], 2),
        "waypoint" => (Operation::Waypoint, "W, Centre, Radius", &[Answer; 3], 1),
        "linked" => (Operation::Linked, "A, B, Status", &[Answer; 3], 3),
        "sees" => (Operation::Sees, "W, End, Ending", &[Answer; 3], 3),
        "unexplored" => (Operation::Unexplored, "W, End", &[Answer; 2], 2),
        "object" => (Operation::Object, "Name, Place, W", &[Answer; 3], 1),
        "way" => (Operation::Way, "From, Target, Route, Length", &[Waypoint, Target, Answer, Answer], 2),
        "next" => (Operation::Next, "From, Target, Leg, Aim", &[Waypoint, Target, Answer, Answer], 4),
        "add" => (Operation::Add, "Place", &[Place], 1),
        "ray" => (Operation::Ray, "W, End, Ending", &[Waypoint, Place, Ending], 3),
        "link" => (Operation::Link, "A, B, Via", &[Waypoint, Waypoint, Place], 2),
        "block" => (Operation::Block, "A, B", &[Waypoint, Waypoint], 2),
        "dismiss" => (Operation::Dismiss, "W, End", &[Waypoint, Place], 2),
        "note" => (Operation::Note, "Name, Place", &[Name, Place], 2),
        "forget" => (Operation::Forget, "Name, Place", &[Name, Place], 1),
        _ => (Operation::Clear, "", &[], 0),
    }
}

pub struct Handle {
    pub operation: Operation,
    pub patterns: Vec<Pattern>,
}

/// Whether the pattern, or any part of it, is so.
fn holds(pattern: &Pattern, is_so: fn(&Form) -> bool) -> Option<&Pattern> {
    match &pattern.form {
        Form::Term(_, parts) | Form::List(parts) => parts.iter().find_map(|part| holds(part, is_so)),
        Form::Map(parts) => parts.iter().find_map(|(_, part)| holds(part, is_so)),
        form => is_so(form).then_some(pattern),
    }
}

fn open_part(pattern: &Pattern) -> Option<&Pattern> {
    holds(pattern, |form| matches!(form, Form::Any | Form::Output(_) | Form::Local(_)))
}

impl Handle {
    pub fn prepare(formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Handle> {
        let (operation, names, kinds, least) = signature(formula.operator);
        let purpose = if formula.role == Role::Query { Purpose::Query } else { Purpose::Build };
        let patterns = Pattern::parse_list(formula.text, purpose, scope)?;
        if !(least..=kinds.len()).contains(&patterns.len()) {
            let count = match kinds.len() {
                1 => "1 argument".to_owned(),
                most if most == least => format!("{most} arguments"),
                most => format!("{least} to {most} arguments"),
            };
            return Err(Error::new(format!("`{}` takes {count}, not {}", formula.operator, patterns.len()))
                .with_fix(format!("write [{{ {names} }}]; a place is one argument, such as [3, 4]")));
        }
        let handle = Handle { operation, patterns };
        for (index, (pattern, kind)) in handle.patterns.iter().zip(kinds).enumerate() {
            if *kind == Kind::Answer {
                continue;
            }
            if let Some(open) = open_part(pattern) {
                return Err(Error::new("this has no value, but one is needed here")
                    .at(open.range.clone())
                    .with_fix("write a value, or a bound variable"));
            }
            let sketch = Arguments { handle: &handle, values: &[], waypoints: 0 };
            match kind {
                _ if holds(pattern, |form| matches!(form, Form::Input(_))).is_some() => {
                    check_outline(pattern, *kind)?;
                }
                Kind::Waypoint => drop(sketch.number(index)?),
                Kind::Place => drop(sketch.place(index)?),
                Kind::Ending => drop(sketch.ending(index)?),
                Kind::Target => drop(sketch.target(index)?),
                Kind::Name | Kind::Answer => {}
            }
        }
        Ok(handle)
    }
}

const WAYPOINT: &str = "a waypoint is a whole number from 1";
const PLACE: &str = "a place is a list of two or three numbers, none past 1e15";
const ENDING: &str = "a ray's ending is `open`, `wall` or `passage`";
const TARGET: &str = "a target is a waypoint, a place, object(Name), unexplored, unexplored(Margin), \
    passage(Gap), beyond(Place, Distance) or toward(Target, Place), with no length below 0";

/// Refuses an argument with variables in it that no values can make right.
fn check_outline(pattern: &Pattern, kind: Kind) -> Result<()> {
    let rule = match (kind, &pattern.form) {
        (Kind::Name, _) | (_, Form::Input(_)) => return Ok(()),
        (Kind::Place | Kind::Target, Form::List(parts)) if (2..=3).contains(&parts.len()) => return Ok(()),
        (Kind::Target, Form::Term(name, parts)) => match (name.as_str(), parts.as_slice()) {
            ("object" | "unexplored" | "passage", [_]) | ("beyond", [_, _]) => return Ok(()),
            ("toward", [Pattern { form: Form::Constant(_), .. }, _]) => return Ok(()),
            ("toward", [inner, _]) => return check_outline(inner, kind),
            _ => TARGET,
        },
        (Kind::Target, _) => TARGET,
        (Kind::Place, _) => PLACE,
        (Kind::Ending, _) => ENDING,
        _ => WAYPOINT,
    };
    Err(Error::new(rule).at(pattern.range.clone()))
}

/// A formula with the values of its variables.
pub struct Arguments<'a> {
    pub handle: &'a Handle,
    pub values: &'a [&'a Value],
    /// How many there are.
    pub waypoints: usize,
}

impl Arguments<'_> {
    pub fn has(&self, index: usize) -> bool {
        index < self.handle.patterns.len()
    }

    pub fn value(&self, index: usize) -> std::borrow::Cow<'_, Value> {
        self.handle.patterns[index].build(self.values)
    }

    /// The value of an argument that is matched against answers, if it has one.
    pub fn given(&self, index: usize) -> Option<std::borrow::Cow<'_, Value>> {
        open_part(&self.handle.patterns[index]).is_none().then(|| self.value(index))
    }

    pub fn error(&self, index: usize, cause: String) -> Error {
        Error::new(cause).at(self.handle.patterns[index].range.clone())
    }

    fn read<T>(&self, index: usize, rule: &str, read: impl FnOnce(&Value) -> Option<T>) -> Result<T> {
        let value = self.value(index);
        read(&value).ok_or_else(|| self.error(index, format!("{rule}, but this is {}", value.brief())))
    }

    /// One that may not exist.
    pub fn number(&self, index: usize) -> Result<usize> {
        self.read(index, WAYPOINT, index_of)
    }

    pub fn waypoint(&self, index: usize) -> Result<usize> {
        let waypoint = self.number(index)?;
        if waypoint < self.waypoints {
            return Ok(waypoint);
        }
        let cause = format!("there is no waypoint {}: the graph has {}", waypoint + 1, self.waypoints);
        Err(self.error(index, cause).with_fix("`add` makes a waypoint, and `at` tells its number"))
    }

    pub fn place(&self, index: usize) -> Result<Place> {
        self.read(index, PLACE, Place::of)
    }

    pub fn ending(&self, index: usize) -> Result<Ending> {
        self.read(index, ENDING, |value| {
            Ending::ALL.into_iter().find(|it| *value == Value::symbol(it.name()))
        })
    }

    pub fn target(&self, index: usize) -> Result<Target> {
        self.read(index, TARGET, |value| match value {
            Value::Term(term) if term.name.as_str() == "toward" && term.arguments.len() == 2 => {
                Some(Target {
                    goal: goal_of(&term.arguments[0])?,
                    toward: Some(Place::of(&term.arguments[1])?),
                })
            }
            _ => Some(Target { goal: goal_of(value)?, toward: None }),
        })
    }
}

/// Waypoints are numbered from 1, and kept from 0.
pub fn index_of(value: &Value) -> Option<usize> {
    value
        .as_number()
        .filter(|number| *number >= 1.0 && number.fract() == 0.0)
        .map(|number| number as usize - 1)
}

pub fn number_of(index: usize) -> Value {
    Value::Int(index as i64 + 1)
}

fn goal_of(value: &Value) -> Option<Goal> {
    let length = |value: &Value| value.as_number().filter(|length| (0.0..=FARTHEST).contains(length));
    let Value::Term(term) = value else {
        return index_of(value).map(Goal::Waypoint).or_else(|| Place::of(value).map(Goal::Place));
    };
    Some(match (term.name.as_str(), &*term.arguments) {
        ("object", [name]) => Goal::Object(name.clone()),
        ("unexplored", []) => Goal::Unexplored(None),
        ("unexplored", [margin]) => Goal::Unexplored(Some(length(margin)?)),
        ("passage", [gap]) => Goal::Passage(length(gap)?),
        ("beyond", [place, distance]) => Goal::Beyond(Place::of(place)?, length(distance)?),
        _ => return None,
    })
}
