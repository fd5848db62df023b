//! The types of perceptual schemas, behaviours and triggers, with their attributes.

use super::element::{ANY, NOT_NEGATIVE, POSITIVE, PROBABILITY, Quantity};

pub struct Form {
    /// As after `type=`.
    pub name: &'static str,
    pub parameters: &'static [Parameter],
}

pub struct Parameter {
    pub name: &'static str,
    pub sort: Sort,
    pub is_required: bool,
    pub default: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Coordinate,
    Length,
    /// A length above 0.
    Radius,
    /// A length that is no more than the parameter before it.
    InnerLength,
    Seconds,
    Probability,
    /// The `<type>` of objects or agents.
    Kind,
    Percept,
    /// A perceptual schema that has a kind.
    Things,
    Trigger,
    /// The word `self`.
    Subject,
    /// The name of one of the library's.
    Macro,
}

impl Sort {
    pub(super) fn quantity(self) -> Option<&'static Quantity> {
        match self {
            Sort::Coordinate => Some(&ANY),
            Sort::Length | Sort::InnerLength | Sort::Seconds => Some(&NOT_NEGATIVE),
            Sort::Radius => Some(&POSITIVE),
            Sort::Probability => Some(&PROBABILITY),
            Sort::Kind | Sort::Percept | Sort::Things | Sort::Trigger | Sort::Subject | Sort::Macro => None,
        }
    }
}

const fn required(name: &'static str, sort: Sort) -> Parameter {
    Parameter { name, sort, is_required: true, default: None }
}

const fn optional(name: &'static str, sort: Sort, default: Option<f64>) -> Parameter {
    Parameter { name, sort, is_required: false, default }
}

const fn form(name: &'static str, parameters: &'static [Parameter]) -> Form {
    Form { name, parameters }
}

const RANGE: Parameter = optional("range", Sort::Length, None);
const OBJECTS: &[Parameter] = &[required("kind", Sort::Kind), RANGE];
const AGENTS: &[Parameter] = &[optional("kind", Sort::Kind, None), RANGE];

pub const PERCEPTS: &[Form] = &[
    form("location", &[required("locX", Sort::Coordinate), required("locY", Sort::Coordinate)]),
    form("objects", OBJECTS),
    form("closest_object", OBJECTS),
    form("agents", AGENTS),
    form("closest_agent", AGENTS),
];

const TARGET: Parameter = required("target", Sort::Percept);
const FLOCKING: &[Parameter] = &[TARGET, required("radius", Sort::Radius)];
const FROM_LIBRARY: &[Parameter] = &[required("macro", Sort::Macro)];
const HANDLING: &[Parameter] = &[required("target", Sort::Things)];

pub const BEHAVIORS: &[Form] = &[
    form(
        "linear_attraction",
        &[
            TARGET,
            optional("controlled_zone", Sort::Length, Some(1.0)),
            optional("dead_zone", Sort::InnerLength, Some(0.0)),
        ],
    ),
    form("avoid", &[TARGET, required("p1", Sort::Length), required("p2", Sort::InnerLength)]),
    form("noise", &[required("timeout", Sort::Seconds)]),
    form("spiral", &[optional("reset-when", Sort::Trigger, None)]),
    form("stop", &[]),
    form("forward", &[]),
    form("separation", FLOCKING),
    form("alignment", FLOCKING),
    form("cohesion", FLOCKING),
    form("take", HANDLING),
    form("deliver", HANDLING),
    form("action", FROM_LIBRARY),
];

const NEARNESS: &[Parameter] = &[
    optional("subject", Sort::Subject, None),
    required("object", Sort::Percept),
    required("distance", Sort::Length),
];

pub const TRIGGERS: &[Form] = &[
    form("close", NEARNESS),
    form("far", NEARNESS),
    form("probability", &[required("p1", Sort::Probability)]),
    form("timeout", &[required("duration", Sort::Seconds)]),
    form("carrying", &[]),
    form("not_carrying", &[]),
    form("bumped", &[]),
    form("condition", FROM_LIBRARY),
];
