//! One HLBL file as it was written.

use jazzyk_syntax::Place;

#[derive(Clone, Debug, Default)]
pub struct Document {
    pub includes: Vec<Name>,
    pub behaviors: Vec<Behavior>,
    pub resolutions: Vec<Resolution>,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub struct Behavior {
    pub name: Name,
    pub starts_when: Option<Condition>,
    pub ends_when: Option<Condition>,
    pub initialize: Option<Name>,
    pub action: Option<Name>,
    pub finalize: Option<Name>,
    pub children: Successors,
    pub following: Successors,
}

/// A behaviour's children, or those that may follow it.
#[derive(Clone, Debug, Default)]
pub struct Successors {
    pub names: Vec<Name>,
    pub resolution: Option<Name>,
}

#[derive(Clone, Debug)]
pub struct Resolution {
    pub name: Name,
    /// Each `cond` with its `choice`.
    pub cases: Vec<(Condition, Name)>,
}

#[derive(Clone, Debug)]
pub enum Condition {
    Constant(bool),
    Name(Name),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Behavior {
    pub(super) fn named(name: Name) -> Behavior {
        Behavior {
            name,
            starts_when: None,
            ends_when: None,
            initialize: None,
            action: None,
            finalize: None,
            children: Successors::default(),
            following: Successors::default(),
        }
    }
}

impl Condition {
    /// From left to right.
    pub fn names(&self) -> Vec<&Name> {
        let (mut names, mut waiting) = (Vec::new(), vec![self]);
        while let Some(condition) = waiting.pop() {
            match condition {
                Condition::Constant(_) => {}
                Condition::Name(name) => names.push(name),
                Condition::Not(inner) => waiting.push(inner),
                Condition::All(parts) | Condition::Any(parts) => waiting.extend(parts.iter().rev()),
            }
        }
        names
    }
}
