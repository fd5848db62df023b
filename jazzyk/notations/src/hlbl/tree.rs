//! One HLBL file as it was written.

use jazzyk_syntax::Place;

#[derive(Clone, Debug, Default)]
pub(super) struct Document {
    pub includes: Vec<Name>,
    pub behaviors: Vec<Behavior>,
    pub resolutions: Vec<Resolution>,
}

#[derive(Clone, Debug)]
pub(super) struct Name {
    pub text: String,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub(super) struct Behavior {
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
pub(super) struct Successors {
    pub names: Vec<Name>,
    pub resolution: Option<Name>,
}

#[derive(Clone, Debug)]
pub(super) struct Resolution {
    pub name: Name,
    /// Each `cond` with its `choice`.
    pub cases: Vec<(Condition, Name)>,
}

#[derive(Clone, Debug)]
pub(super) enum Condition {
    Constant(bool),
    Name(Name),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Behavior {
    pub fn named(name: Name) -> Behavior {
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
    /// With the operators that HLBL and C++ share, and each name as `spell` has it.
    pub fn text(&self, spell: fn(&str) -> String) -> String {
        let joined = |parts: &[Condition], separator| {
            parts.iter().map(|part| part.operand(spell)).collect::<Vec<_>>().join(separator)
        };
        match self {
            Condition::Constant(truth) => truth.to_string(),
            Condition::Name(name) => spell(&name.text),
            Condition::Not(inner) => format!("!{}", inner.operand(spell)),
            Condition::All(parts) => joined(parts, " && "),
            Condition::Any(parts) => joined(parts, " || "),
        }
    }

    /// As [`Condition::text`], fit to stand beside any operator.
    pub fn operand(&self, spell: fn(&str) -> String) -> String {
        let text = self.text(spell);
        if matches!(self, Condition::All(_) | Condition::Any(_)) { format!("({text})") } else { text }
    }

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
