//! Formulas as words with spaces between, held against the shapes that sensors and actions have.

use jazzyk_sdk::pattern::{Form, Pattern, Purpose};
use jazzyk_sdk::{Error, Result, Scope, Value};

use crate::vocabulary::ITEMS;

/// The words that count from the heading, and how far to the left.
const BEARINGS: [(&str, f32); 4] = [("ahead", 0.0), ("left", 90.0), ("back", 180.0), ("right", 270.0)];

/// One way to write a formula.
pub struct Shape<M> {
    pub slots: &'static [Slot],
    pub meaning: M,
}

#[derive(Clone, Copy)]
pub struct Slot {
    name: &'static str,
    kind: Kind,
    role: Role,
}

#[derive(Clone, Copy)]
pub enum Kind {
    /// The slot's own name.
    Keyword,
    OneOf(&'static [&'static str]),
    /// From the one to the other.
    Number(f64, f64),
    Yaw,
    /// Any symbol or string.
    Text,
    /// Of a thing whose kind is the word before. A player's may be any text.
    Name,
    /// Any number of any values.
    Rest,
}

pub const NUMBER: Kind = Kind::Number(f64::MIN, f64::MAX);

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Keyword,
    /// It must have a value.
    Given,
    Reading,
}

pub const fn keyword(name: &'static str) -> Slot {
    Slot { name, kind: Kind::Keyword, role: Role::Keyword }
}

pub const fn given(name: &'static str, kind: Kind) -> Slot {
    Slot { name, kind, role: Role::Given }
}

pub const fn reading(name: &'static str, kind: Kind) -> Slot {
    Slot { name, kind, role: Role::Reading }
}

impl Slot {
    pub fn keyword(&self) -> Option<&'static str> {
        (self.role == Role::Keyword).then_some(self.name)
    }

    pub fn is_given(&self) -> bool {
        self.role == Role::Given
    }

    fn takes(&self, value: &Value) -> bool {
        match self.kind {
            Kind::Keyword => text(value) == Some(self.name),
            Kind::OneOf(words) => text(value).is_some_and(|word| words.contains(&word)),
            Kind::Number(least, most) => {
                value.as_number().is_some_and(|number| (least..=most).contains(&number))
            }
            Kind::Yaw => yaw(value, 0.0).is_some(),
            Kind::Text | Kind::Name => text(value).is_some(),
            Kind::Rest => true,
        }
    }

    /// What it takes, as items of a list.
    fn expectations(&self) -> Vec<String> {
        let name = self.name;
        match self.kind {
            Kind::Keyword => vec![format!("`{name}`")],
            Kind::OneOf(words) => words.iter().map(|word| format!("`{word}`")).collect(),
            Kind::Number(f64::MIN, _) => vec![format!("a number for {name}")],
            Kind::Number(least, most) => vec![format!("a number from {least} to {most} for {name}")],
            Kind::Yaw => ["a number for Yaw".into()]
                .into_iter()
                .chain(BEARINGS.map(|b| format!("`{}`", b.0)))
                .collect(),
            Kind::Text | Kind::Name => vec![format!("a symbol or a string for {name}")],
            Kind::Rest => vec!["something to say".into()],
        }
    }
}

/// A symbol's name or a string. They count alike, since some modules hold only the one or the other.
pub fn text(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => Some(text),
        Value::Term(term) if term.arguments.is_empty() => Some(&term.name),
        _ => None,
    }
}

pub fn yaw(value: &Value, heading: f32) -> Option<f32> {
    match text(value) {
        Some(word) => BEARINGS.iter().find(|(name, _)| *name == word).map(|(_, left)| heading + left),
        None => value.as_number().filter(|number| number.is_finite()).map(|number| (number % 360.0) as f32),
    }
}

/// A formula's words, and the shapes that it may turn out to have.
pub struct Sentence<M: 'static> {
    pub words: Vec<Pattern>,
    shapes: Vec<&'static Shape<M>>,
    /// Whether it may end early.
    is_query: bool,
}

impl<M> Sentence<M> {
    pub fn parse(
        text: &str,
        shapes: &'static [Shape<M>],
        is_query: bool,
        scope: &mut Scope<'_>,
    ) -> Result<Self> {
        let purpose = if is_query { Purpose::Query } else { Purpose::Build };
        let words = Pattern::parse_list(&with_commas(text), purpose, scope).map_err(|error| {
            let is_speech = text.trim_start().starts_with("say ") && error.cause().starts_with("expected");
            if is_speech { error.with_fix("write the text in double quotes: say \"hello!\"") } else { error }
        })?;
        let mut sentence = Sentence { words, shapes: shapes.iter().collect(), is_query };
        let fitting = sentence.fitting(None)?.collect();
        sentence.shapes = fitting;
        Ok(sentence)
    }

    /// The shapes that fit; an error if none does. Without `arguments`, a bound variable fits anywhere.
    pub fn fitting(&self, arguments: Option<&[&Value]>) -> Result<impl Iterator<Item = &'static Shape<M>>> {
        let fits = move |shape: &&Shape<M>| self.misfit(shape, arguments).is_none();
        let mut shapes = self.shapes.iter().copied().filter(fits).peekable();
        if shapes.peek().is_some() { Ok(shapes) } else { Err(self.explain(arguments)) }
    }

    /// The value of a word that has one.
    pub fn value<'a>(&'a self, index: usize, arguments: &[&'a Value]) -> Option<&'a Value> {
        match &self.words.get(index)?.form {
            Form::Constant(value) => Some(value),
            Form::Input(input) => arguments.get(*input).copied(),
            _ => None,
        }
    }

    /// What a name may be, where the formula spells out a kind of item before it.
    fn item_names(&self, slot: &Slot, index: usize) -> Option<impl Iterator<Item = &'static str>> {
        let Kind::Name = slot.kind else { return None };
        let kind = self.value(index - 1, &[]).and_then(text).filter(|&kind| kind != "player")?;
        Some(ITEMS.iter().filter(move |item| item.kind == kind).map(|item| item.name))
    }

    /// The first place at which the words leave the shape.
    fn misfit(&self, shape: &Shape<M>, arguments: Option<&[&Value]>) -> Option<usize> {
        for (index, word) in self.words.iter().enumerate() {
            let Some(slot) = shape.slots.get(index) else { return Some(index) };
            let fits = match (&word.form, arguments) {
                _ if matches!(slot.kind, Kind::Rest) => return None,
                (Form::Constant(value), _) => match self.item_names(slot, index) {
                    Some(mut names) => names.any(|name| text(value) == Some(name)),
                    None => slot.takes(value),
                },
                // A reading that no sensor gives makes a query false, not wrong.
                (Form::Input(input), Some(arguments)) => {
                    slot.role == Role::Reading || slot.takes(arguments[*input])
                }
                (Form::Input(_), None) => true,
                (Form::Any | Form::Output(_) | Form::Local(_), _) => !slot.is_given(),
                (Form::Term(..) | Form::List(_) | Form::Map(_), _) => false,
            };
            if !fits {
                return Some(index);
            }
        }
        let left_out = &shape.slots[self.words.len()..];
        let may_end = self.is_query && !self.words.is_empty() && !left_out.iter().any(Slot::is_given);
        (!left_out.is_empty() && !may_end).then_some(self.words.len())
    }

    /// Speaks of the shapes that fit furthest.
    #[cold]
    fn explain(&self, arguments: Option<&[&Value]>) -> Error {
        let index = self.shapes.iter().filter_map(|shape| self.misfit(shape, arguments)).max().unwrap_or(0);
        let nearest: Vec<_> =
            self.shapes.iter().filter(|shape| self.misfit(shape, arguments) == Some(index)).collect();
        let mut expected: Vec<String> = Vec::new();
        let expectations = |slot: &Slot| match self.item_names(slot, index) {
            Some(names) => names.map(|name| format!("`{name}`")).collect(),
            None => slot.expectations(),
        };
        for item in nearest.iter().filter_map(|shape| shape.slots.get(index)).flat_map(expectations) {
            if !expected.contains(&item) {
                expected.push(item);
            }
        }
        let value = self.value(index, arguments.unwrap_or_default());
        let (found, range) = match (self.words.get(index), value) {
            (Some(word), Some(value)) => (format!("found {}", value.brief()), word.range.clone()),
            (Some(word), None) => match word.form {
                Form::Term(..) | Form::List(_) | Form::Map(_) => {
                    ("found a compound term".into(), word.range.clone())
                }
                _ if expected.is_empty() => ("found another word".into(), word.range.clone()),
                _ => ("this has no value".into(), word.range.clone()),
            },
            (None, _) => {
                ("the formula ends".into(), self.words.last().map_or(0..0, |last| last.range.clone()))
            }
        };
        let likely = value.and_then(text).and_then(|word| {
            let distance = |item: &&String| strsim::osa_distance(item.trim_matches('`'), word);
            expected.iter().min_by_key(distance).filter(|item| distance(item) <= word.len().div_ceil(4))
        });
        let usage =
            |shape: &&&Shape<M>| shape.slots.iter().map(|slot| slot.name).collect::<Vec<_>>().join(" ");
        let fix = match likely {
            Some(word) => format!("did you mean {word}?"),
            None if index == 0 => {
                "write words with spaces between, as in `gps X Y Z` or `turn left 30`".into()
            }
            None if nearest.len() > 3 => String::new(),
            None => format!("write `{}`", nearest.iter().map(usage).collect::<Vec<_>>().join("` or `")),
        };
        let expected = match expected.split_last() {
            None => "the end of the formula".into(),
            Some((only, [])) => only.clone(),
            Some((last, others)) => format!("{} or {last}", others.join(", ")),
        };
        Error::new(format!("expected {expected}, but {found}")).at(range).with_fix(fix)
    }
}

/// Puts a comma in place of the first space between two words, so that they read as a list of terms and
/// keep their places for errors.
fn with_commas(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    let (mut depth, mut is_quoted, mut is_escaped) = (0, false, false);
    let (mut gap, mut follows_word) = (None, false);
    for (index, byte) in text.bytes().enumerate() {
        if is_quoted {
            (is_quoted, is_escaped) = (is_escaped || byte != b'"', !is_escaped && byte == b'\\');
        } else if byte.is_ascii_whitespace() {
            gap = gap.or((follows_word && depth == 0).then_some(index));
        } else {
            if let Some(gap) = gap.take().filter(|_| byte != b',') {
                bytes[gap] = b',';
            }
            depth += i64::from(b"([{".contains(&byte)) - i64::from(b")]}".contains(&byte));
            (is_quoted, follows_word) = (byte == b'"', byte != b',');
        }
    }
    String::from_utf8(bytes).expect("only ASCII has changed")
}
