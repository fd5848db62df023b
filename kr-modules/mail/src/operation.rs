//! Reads formulas.

use std::sync::Arc;

use jazzyk_sdk::pattern::{Form, Pattern, Purpose};
use jazzyk_sdk::{Error, Formula, Result, Scope};

use crate::mailbox::Selector;

pub enum Operation {
    Received(Arc<Selector>),
    Oldest(Arc<Selector>),
    Name(Pattern),
    Send { to: Pattern, message: Pattern },
    Broadcast { to: Option<Pattern>, message: Pattern },
    Remove(Arc<Selector>),
}

impl Operation {
    pub fn parse(formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Operation> {
        let mut pair = |purpose, takes: &str, example: &str| {
            <[_; 2]>::try_from(Pattern::parse_list(formula.text, purpose, scope)?).map_err(|_| {
                Error::new(format!("`{}` takes two terms: {takes} and a message", formula.operator))
                    .with_fix(format!("write them with a comma between: [{{ {example} }}]"))
            })
        };
        let mut selector = |purpose| pair(purpose, "a sender", "_, price(tea, 3)").map(Selector::new);
        Ok(match formula.operator {
            "received" => Operation::Received(selector(Purpose::Query)?),
            "oldest" => Operation::Oldest(selector(Purpose::Query)?),
            "remove" => Operation::Remove(selector(Purpose::Select)?),
            "self" => Operation::Name(Pattern::parse(formula.text, Purpose::Query, scope)?),
            "broadcast" => broadcast(formula.text, scope)?,
            _ => {
                let [to, message] = pair(Purpose::Build, "a receiver", "bob, price(tea, 3)")?;
                Operation::Send { to, message }
            }
        })
    }
}

fn broadcast(text: &str, scope: &mut Scope<'_>) -> Result<Operation> {
    let mut terms = Pattern::parse_list(text, Purpose::Select, scope)?;
    let (Some(message), to, None) = (terms.pop(), terms.pop(), terms.pop()) else {
        return Err(Error::new("`broadcast` takes a message, or a pattern of names and a message")
            .with_fix("write [{ price(tea, 3) }] or [{ buyer(_), price(tea, 3) }]"));
    };
    match gap_in(&message) {
        Some(gap) => {
            Err(Error::new(format!("`{}` has no value, but one is needed here", &text[gap.range.clone()]))
                .at(gap.range.clone())
                .with_fix("write a value, or a bound variable"))
        }
        None => Ok(Operation::Broadcast { to, message }),
    }
}

/// The first part that stands for no one value.
fn gap_in(pattern: &Pattern) -> Option<&Pattern> {
    match &pattern.form {
        Form::Constant(_) | Form::Input(_) => None,
        Form::Any | Form::Output(_) | Form::Local(_) => Some(pattern),
        Form::Term(_, parts) | Form::List(parts) => parts.iter().find_map(gap_in),
        Form::Map(entries) => entries.iter().find_map(|(_, part)| gap_in(part)),
    }
}
