//! The arguments that must have a value. One that is written out is checked and read once, in `prepare`.

use std::ops::Range;

use jazzyk_sdk::pattern::{Form, Pattern};
use jazzyk_sdk::{Error, Origin, Result, Value};

use crate::attention::{Attention, NEAREST_ONLY};
use crate::senses::{Seen, Senses};
use crate::space::{ANY, NOT_NEGATIVE, Point, Quantity, Space};

pub enum Number {
    Fixed(f64),
    Input(usize, &'static Quantity, Range<usize>),
}

impl Number {
    pub fn new(pattern: &Pattern, quantity: &'static Quantity) -> Result<Number> {
        let refusal = || Error::new(format!("this must be {}", quantity.rule)).at(pattern.range.clone());
        match &pattern.form {
            Form::Input(index) => Ok(Number::Input(*index, quantity, pattern.range.clone())),
            Form::Constant(value) => {
                value.as_number().filter(|&it| quantity.admits(it)).map(Number::Fixed).ok_or_else(refusal)
            }
            _ => Err(refusal()),
        }
    }

    #[inline]
    pub fn get(&self, values: &[&Value]) -> Result<f64> {
        match self {
            Number::Fixed(number) => Ok(*number),
            Number::Input(index, quantity, range) => {
                let value = values[*index];
                value.as_number().filter(|&number| quantity.admits(number)).ok_or_else(|| {
                    Error::new(format!("this must be {}, but it is {}", quantity.rule, value.brief()))
                        .at(range.clone())
                })
            }
        }
    }

    /// The most that it can be.
    pub fn most(&self) -> f64 {
        if let Number::Fixed(number) = self { *number } else { f64::INFINITY }
    }
}

/// A symbol, or a string that spells it.
pub fn word_of(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => Some(text),
        Value::Term(term) if term.arguments.is_empty() => Some(&term.name),
        _ => None,
    }
}

/// A symbol where the word is spelled like one, and else a string.
pub fn value_of(word: &str) -> Value {
    let is_symbol = word.starts_with(|first: char| first.is_ascii_lowercase())
        && word.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    if is_symbol { Value::symbol(word) } else { word.into() }
}

pub enum Kind {
    Fixed(String, Range<usize>),
    Input(usize, Range<usize>),
}

const A_KIND: &str = r#"a kind is a name, such as food or "Ants""#;

impl Kind {
    pub fn new(pattern: &Pattern) -> Result<Kind> {
        let range = pattern.range.clone();
        match &pattern.form {
            Form::Input(index) => Some(Kind::Input(*index, range)),
            Form::Constant(value) => word_of(value).map(|word| Kind::Fixed(word.to_owned(), range)),
            _ => None,
        }
        .ok_or_else(|| Error::new(A_KIND).at(pattern.range.clone()))
    }

    #[inline]
    pub fn get<'a>(&'a self, values: &[&'a Value]) -> Result<&'a str> {
        match self {
            Kind::Fixed(kind, _) => Ok(kind),
            Kind::Input(index, range) => word_of(values[*index]).ok_or_else(|| {
                Error::new(format!("{A_KIND}, but this is {}", values[*index].brief())).at(range.clone())
            }),
        }
    }

    pub fn attend(&self, radius: f64, context: &mut Context<'_>) {
        match self {
            Kind::Fixed(kind, range) => {
                context.attention.watch(kind, radius, Some((context.origin, range.clone())))
            }
            Kind::Input(..) => context.attention.watch_any(radius),
        }
    }
}

/// Where a formula that is being prepared says what it needs sensed.
pub struct Context<'a> {
    pub attention: &'a mut Attention,
    pub origin: Origin,
}

/// What a schema or `close` is about: `food`, `[X, Y]`, `nearest(T)` or `within(T, Range)`.
pub struct Target {
    source: Source,
    ranges: Vec<Number>,
    is_nearest: bool,
}

enum Source {
    Kind(Kind),
    Point(Number, Number),
}

impl Target {
    /// All of the target within `radius` will be asked for, or with `None` only the nearest.
    pub fn new(mut pattern: &Pattern, radius: Option<&Number>, context: &mut Context<'_>) -> Result<Target> {
        let (mut ranges, mut is_nearest) = (Vec::new(), radius.is_none());
        let source = loop {
            match &pattern.form {
                Form::Term(name, parts) if (name.as_str(), parts.len()) == ("nearest", 1) => {
                    (is_nearest, pattern) = (true, &parts[0]);
                }
                Form::Term(name, parts) if (name.as_str(), parts.len()) == ("within", 2) => {
                    ranges.push(Number::new(&parts[1], &NOT_NEGATIVE)?);
                    pattern = &parts[0];
                }
                Form::List(parts) if parts.len() == 2 => {
                    break Source::Point(Number::new(&parts[0], &ANY)?, Number::new(&parts[1], &ANY)?);
                }
                _ => {
                    break Source::Kind(Kind::new(pattern).map_err(|_| {
                        Error::new("a target is a kind, [X, Y], nearest(Target) or within(Target, Range)")
                            .at(pattern.range.clone())
                    })?);
                }
            }
        };
        if let Source::Kind(kind) = &source {
            let most = ranges.iter().chain(radius).map(Number::most).fold(f64::INFINITY, f64::min);
            kind.attend(if is_nearest { NEAREST_ONLY } else { most }, context);
        }
        Ok(Target { source, ranges, is_nearest })
    }

    /// Hands `measure` what there is of it within `radius`, nearest first.
    #[inline]
    pub fn with<T>(&self, radius: f64, scene: &Scene<'_>, measure: impl FnOnce(&[Seen]) -> T) -> Result<T> {
        let Scene { senses, space, values } = scene;
        let radius =
            self.ranges.iter().try_fold(radius, |least, it| it.get(values).map(|it| it.min(least)))?;
        let point;
        let seen = match &self.source {
            Source::Kind(kind) => {
                senses.of_kind(kind.get(values)?, if self.is_nearest { NEAREST_ONLY } else { radius })?
            }
            Source::Point(x, y) => {
                point = [Seen::point(space.offset(senses.at, Point::new(x.get(values)?, y.get(values)?)))];
                &point
            }
        };
        let seen = if self.is_nearest { &seen[..seen.len().min(1)] } else { seen };
        Ok(measure(&seen[..seen.partition_point(|it| it.distance <= radius)]))
    }
}

/// What a call is answered from.
pub struct Scene<'a> {
    pub senses: &'a Senses,
    pub space: &'a Space,
    /// Of the formula's bound variables.
    pub values: &'a [&'a Value],
}
