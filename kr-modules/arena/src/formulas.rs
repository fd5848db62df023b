//! The operators, and what their formulas are prepared to.

use jazzyk_sdk::pattern::{Form, Pattern, Purpose};
use jazzyk_sdk::{Error, Formula, Operator, Result, Role, Scope};

use crate::arguments::{Context, Kind, Number, Target};
use crate::attention::{Attention, NEAREST_ONLY};
use crate::schemas::Schema;
use crate::space::{ANY, NOT_NEGATIVE};

pub const QUERIES: &[Operator] = &[
    Operator::new("see", "[{ Kind, Name, Distance, X, Y }]: all that is in sight, the nearest first"),
    Operator::new("nearest", "[{ Kind, Name, Distance, X, Y }]: the nearest in sight of each kind"),
    Operator::new("close", "[{ anyone, 0.1 }]: the target is no farther than this"),
    Operator::new("at", "[{ X, Y, Heading }]: where the agent is"),
    Operator::new("bumped", "[{ }]: its last move met something solid"),
    Operator::new("carrying", "[{ Kind }]: it has an item"),
    Operator::new("steering", "[{ X, Y }]: the sum of this step's `steer`s so far"),
    Operator::new("state", "[{ State }]: the state that it has entered last"),
    Operator::new("elapsed", "[{ 5 }]: it has been in its state this many seconds; or since a `restart`"),
    Operator::new("time", "[{ Seconds }]: the world's time"),
    Operator::new("done", "[{ wait(2) }]: the action of this name has ended"),
    Operator::new("inside", "[{ Place }]: the agent is in this place"),
    Operator::new("hear", "[{ Text, Speaker, Distance }]: what others are saying, the nearest first"),
    Operator::new("blocked", "[{ }]: it walked, and could get no nearer to its goal"),
    Operator::new("hurt", "[{ }]: it has been attacked in the last 5 seconds"),
];

pub const UPDATES: &[Operator] = &[
    Operator::new("enter", "[{ searching }]: sets the agent's state, which its tracks show"),
    Operator::new("steer", "[{ 1.5, noise(2) }]: adds a motor schema, by a weight, to this step's move"),
    Operator::new(
        "restart",
        "[{ spiral }]: starts the stopwatch, `spiral`, `noise` or action of this name again",
    ),
    Operator::new("take", "[{ food }]: takes an item from a thing that the agent touches"),
    Operator::new("deliver", "[{ nest }]: hands its item to a thing that it touches"),
    Operator::new("perform", "[{ wait(2) }]: goes on with an action that takes time, such as go_to(well)"),
];

pub enum Operation {
    /// With no kind, the first pattern matches it.
    See {
        kind: Option<Kind>,
        is_nearest: bool,
        patterns: Vec<Pattern>,
    },
    Close(Target, Number),
    At(Vec<Pattern>),
    Bumped,
    Carrying(Vec<Pattern>),
    Steering(Vec<Pattern>),
    State(Vec<Pattern>),
    Elapsed(Number, Option<Pattern>),
    Time(Vec<Pattern>),
    Enter(Pattern),
    Steer(Number, Schema),
    Restart(Pattern),
    Take(Kind),
    Deliver(Kind),
    Town(crate::town::calls::Operation),
}

/// The arguments as the manual names them, and how many may not be left out.
fn signature(operator: &str) -> (&'static [&'static str], usize) {
    match operator {
        "see" | "nearest" => (&["Kind", "Name", "Distance", "X", "Y"], 1),
        "close" => (&["Target", "Distance"], 2),
        "at" => (&["X", "Y", "Heading"], 2),
        "bumped" => (&[], 0),
        "carrying" => (&["Kind"], 0),
        "steering" => (&["X", "Y"], 2),
        "state" | "enter" => (&["State"], 1),
        "elapsed" => (&["Seconds", "Name"], 1),
        "time" => (&["Seconds"], 1),
        "steer" => (&["Weight", "Schema"], 2),
        "restart" => (&["Name"], 1),
        _ => (&["Kind"], 1),
    }
}

impl Operation {
    pub fn prepare(
        formula: &Formula<'_>,
        scope: &mut Scope<'_>,
        attention: &mut Attention,
    ) -> Result<Operation> {
        let operator = formula.operator;
        let is_matched = formula.role == Role::Query && !matches!(operator, "close" | "elapsed");
        let purpose = if is_matched { Purpose::Query } else { Purpose::Build };
        let mut patterns = Pattern::parse_list(formula.text, purpose, scope)?;
        let (names, least) = signature(operator);
        if !(least..=names.len()).contains(&patterns.len()) {
            let few = if patterns.len() < least { "few" } else { "many" };
            return Err(Error::new(format!("these are too {few} arguments for `{operator}`"))
                .with_fix(format!("write [{{ {} }}]", names.join(", "))));
        }
        if matches!(operator, "time" | "elapsed") {
            scope.mark_volatile();
        }
        let context = &mut Context { attention, origin: formula.origin };
        Ok(match operator {
            "see" | "nearest" => {
                let is_nearest = operator == "nearest";
                let radius = if is_nearest { NEAREST_ONLY } else { f64::INFINITY };
                let is_open = matches!(patterns[0].form, Form::Any | Form::Output(_) | Form::Local(_));
                let kind = if is_open { None } else { Some(Kind::new(&patterns[0])?) };
                match &kind {
                    Some(kind) => kind.attend(radius, context),
                    None => context.attention.watch_all(radius),
                }
                Operation::See { kind, is_nearest, patterns }
            }
            "close" => Operation::Close(
                Target::new(&patterns[0], None, context)?,
                Number::new(&patterns[1], &NOT_NEGATIVE)?,
            ),
            "at" => Operation::At(patterns),
            "bumped" => Operation::Bumped,
            "carrying" => Operation::Carrying(patterns),
            "steering" => Operation::Steering(patterns),
            "state" => Operation::State(patterns),
            "elapsed" => {
                Operation::Elapsed(Number::new(&patterns[0], &NOT_NEGATIVE)?, patterns.get(1).cloned())
            }
            "time" => Operation::Time(patterns),
            "enter" => Operation::Enter(patterns.remove(0)),
            "steer" => {
                Operation::Steer(Number::new(&patterns[0], &ANY)?, Schema::new(&patterns[1], context)?)
            }
            "restart" => Operation::Restart(patterns.remove(0)),
            "take" => Operation::Take(Kind::new(&patterns[0])?),
            "deliver" => Operation::Deliver(Kind::new(&patterns[0])?),
            _ => unreachable!("the module has no operator `{operator}`"),
        })
    }
}
