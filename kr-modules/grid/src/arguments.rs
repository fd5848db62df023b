//! Reads a form's arguments as coordinates, kinds and lengths.

use jazzyk_sdk::pattern::{Form, Pattern};
use jazzyk_sdk::{Error, Result, Value};

use crate::geometry::{MAX_COORDINATE, Point, point};
use crate::search::Factor;

const MAX_FACTOR: Factor = 1000;

pub enum Sought {
    Kinds(Vec<String>),
    Frontier,
    Hidden { watcher: Point, range: f64 },
}

/// A formula's text, and the values of its bound variables.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    pub text: &'a str,
    pub values: &'a [&'a Value],
}

impl Arguments<'_> {
    pub fn coordinate(&self, pattern: &Pattern) -> Result<i32> {
        self.read(pattern, coordinate, || {
            format!("a coordinate must be a number from -{MAX_COORDINATE} to {MAX_COORDINATE}")
        })
    }

    /// From the first two.
    pub fn point(&self, patterns: &[Pattern]) -> Result<Point> {
        Ok(point(self.coordinate(&patterns[0])?, self.coordinate(&patterns[1])?))
    }

    pub fn cells(&self, pattern: &Pattern) -> Result<Vec<Point>> {
        let cell = |item: &Value| match item {
            Value::List(pair) if pair.len() == 2 => Some(point(coordinate(&pair[0])?, coordinate(&pair[1])?)),
            _ => None,
        };
        let cells = |value: &Value| match value {
            Value::List(items) => items.iter().map(cell).collect(),
            _ => None,
        };
        self.read(pattern, cells, || {
            format!("cells must be a list such as [[0, 0], [1, 2]], of numbers within ±{MAX_COORDINATE}")
        })
    }

    pub fn kind(&self, pattern: &Pattern) -> Result<String> {
        self.read(pattern, kind, || format!("a kind must be {A_NAME}"))
    }

    pub fn kinds(&self, patterns: &[Pattern]) -> Result<Vec<String>> {
        let rule = || format!("kinds must be {A_NAME}, or a list of names");
        let lists: Result<Vec<_>> = patterns.iter().map(|pattern| self.read(pattern, kinds, rule)).collect();
        Ok(lists?.concat())
    }

    pub fn target(&self, pattern: &Pattern) -> Result<Sought> {
        let target = |value: &Value| match value {
            Value::Term(term) if term.name.as_str() == "hidden" => match &*term.arguments {
                [x, y, range] => Some(Sought::Hidden {
                    watcher: point(coordinate(x)?, coordinate(y)?),
                    range: length(range, f64::INFINITY)?,
                }),
                _ => None,
            },
            _ if name(value) == Some("frontier") => Some(Sought::Frontier),
            _ => kinds(value).map(Sought::Kinds),
        };
        self.read(pattern, target, || {
            "a target must be a kind, a list of kinds, `frontier`, or `hidden(X, Y, Range)` with a range of 0 \
             or more"
                .into()
        })
    }

    pub fn factor(&self, pattern: &Pattern) -> Result<Factor> {
        let is_factor = |number: &f64| (1.0..=MAX_FACTOR.into()).contains(number) && number.fract() == 0.0;
        let factor = |value: &Value| value.as_number().filter(is_factor).map(|number| number as Factor);
        self.read(pattern, factor, || format!("a factor must be a whole number from 1 to {MAX_FACTOR}"))
    }

    pub fn length(&self, pattern: &Pattern, most: f64) -> Result<f64> {
        let rule = || match most {
            f64::INFINITY => "this must be a number, 0 or more".into(),
            _ => format!("this radius must be a number from 0 to {most}"),
        };
        self.read(pattern, |value| length(value, most), rule)
    }

    fn read<T>(
        &self,
        pattern: &Pattern,
        convert: impl Fn(&Value) -> Option<T>,
        rule: impl Fn() -> String,
    ) -> Result<T> {
        let value = pattern.build(self.values);
        convert(&value).ok_or_else(|| {
            let subject = match pattern.form {
                Form::Input(_) => format!("`{}`", &self.text[pattern.range.clone()]),
                _ => "it".into(),
            };
            Error::new(format!("{}, but {subject} is {}", rule(), value.brief())).at(pattern.range.clone())
        })
    }
}

pub const A_NAME: &str = "a name such as `wall` (other than `frontier` and `hidden`)";

pub fn is_kind(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || matches!(character, '_' | '\''))
        && !matches!(name, "frontier" | "hidden")
}

fn coordinate(value: &Value) -> Option<i32> {
    let number = value.as_number()?.round();
    (number.abs() <= MAX_COORDINATE.into()).then_some(number as i32)
}

fn length(value: &Value, most: f64) -> Option<f64> {
    value.as_number().filter(|number| (0.0..=most).contains(number))
}

fn name(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => Some(text),
        Value::Term(term) if term.arguments.is_empty() => Some(&term.name),
        _ => None,
    }
}

fn kind(value: &Value) -> Option<String> {
    name(value).filter(|name| is_kind(name)).map(String::from)
}

fn kinds(value: &Value) -> Option<Vec<String>> {
    match value {
        Value::List(items) => items.iter().map(kind).collect(),
        _ => Some(vec![kind(value)?]),
    }
}
