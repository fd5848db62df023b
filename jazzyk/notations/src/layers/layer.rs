//! What a sentence means, and the plain sentence for a meaning.

use std::fmt;
use std::ops::Range;

use super::vocabulary::Vocabulary;

#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// With none, it always wants to act.
    pub trigger: Option<Condition>,
    /// It starts when its trigger becomes true, and sees its actions through once, whatever the trigger does.
    pub is_once: bool,
    /// One after another. The actions of a stage run together.
    pub stages: Vec<Vec<Action>>,
    /// Whether it stops the layers below while it acts.
    pub overrides: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Holds(Saying),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    pub saying: Saying,
    pub limit: Option<Limit>,
}

/// What cuts an action short.
#[derive(Clone, Debug, PartialEq)]
pub enum Limit {
    Seconds(f64),
    Until(Condition),
}

/// A phrase with its blanks filled in. Two are equal wherever they were written.
#[derive(Clone, Debug)]
pub struct Saying {
    /// An index into [`Vocabulary::phrases`].
    pub phrase: usize,
    pub fillings: Vec<Filling>,
    /// Its bytes in the document.
    pub range: Range<usize>,
}

impl PartialEq for Saying {
    fn eq(&self, other: &Saying) -> bool {
        self.phrase == other.phrase && self.fillings == other.fillings
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Filling {
    /// As the library lists it, or else in lower case with `_` between its words.
    Name(String),
    Point(f64, f64),
    Route(Vec<Filling>),
    Number(f64),
    Seconds(f64),
    Text(String),
}

impl fmt::Display for Filling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Filling::Name(name) if super::blanks::needs_quotes(name) => {
                write!(f, "\"{}\"", name.replace('_', " "))
            }
            Filling::Name(name) => f.write_str(&name.replace('_', " ")),
            Filling::Point(x, y) => write!(f, "({x}, {y})"),
            Filling::Route(stops) => f.write_str(&route_in_words(stops.iter().map(Filling::to_string))),
            Filling::Number(number) => write!(f, "{number}"),
            Filling::Seconds(seconds) => {
                write!(f, "{seconds} second{}", if *seconds == 1.0 { "" } else { "s" })
            }
            Filling::Text(text) if text.contains(['"', '“', '”']) => write!(f, "«{text}»"),
            Filling::Text(text) => write!(f, "\"{text}\""),
        }
    }
}

pub(super) fn route_in_words(stops: impl Iterator<Item = String>) -> String {
    match &stops.collect::<Vec<_>>()[..] {
        [before @ .., last] if !before.is_empty() => format!("{} and {last}", before.join(", ")),
        stops => stops.concat(),
    }
}

impl Layer {
    /// In each phrase's first wording.
    pub fn sentence(&self, vocabulary: &Vocabulary) -> String {
        let action = |action: &Action| {
            let words = vocabulary.words_for(&action.saying);
            match &action.limit {
                None => words,
                Some(Limit::Seconds(seconds)) => format!("{words} for {}", Filling::Seconds(*seconds)),
                Some(Limit::Until(condition)) => {
                    format!("{words} until {}", condition.words(vocabulary, true))
                }
            }
        };
        let stage = |stage: &Vec<Action>| stage.iter().map(action).collect::<Vec<_>>().join(" and ");
        let actions = self.stages.iter().map(stage).collect::<Vec<_>>().join(", then ");
        let start = match (&self.trigger, self.is_once) {
            (None, false) => "Always".to_owned(),
            (None, true) => "At the start,".to_owned(),
            (Some(trigger), false) => format!("If {}, then", trigger.words(vocabulary, false)),
            (Some(trigger), true) => format!("Once {},", trigger.words(vocabulary, false)),
        };
        format!("{start} {actions}{}.", if self.overrides { "" } else { ", without overriding" })
    }
}

impl Condition {
    fn words(&self, vocabulary: &Vocabulary, is_inner: bool) -> String {
        let (parts, joint) = match self {
            Condition::Holds(saying) => return vocabulary.words_for(saying),
            Condition::Not(inner) => return format!("not ({})", inner.words(vocabulary, false)),
            Condition::All(parts) => (parts, " and "),
            Condition::Any(parts) => (parts, " or "),
        };
        let words = parts.iter().map(|part| part.words(vocabulary, true)).collect::<Vec<_>>().join(joint);
        if is_inner { format!("({words})") } else { words }
    }

    pub(super) fn negated(self) -> Condition {
        match self {
            Condition::Not(inner) => *inner,
            other => Condition::Not(Box::new(other)),
        }
    }
}
