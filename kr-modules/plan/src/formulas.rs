//! Reads formulas, and checks all that is written out in them against the domains.

use std::borrow::Cow;

use jazzyk_planner::did_you_mean;
use jazzyk_sdk::pattern::{Form, Pattern, Purpose};
use jazzyk_sdk::{Error, Formula, Result, Scope, Value};

use crate::agenda::{EVENTS, STATUSES};
use crate::knowledge::{Knowledge, check_is_plain};
use crate::vocabulary::{self, Subject, parts, wrong_arity};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Holds,
    Next,
    Status,
    Wanted,
    Step,
    Event,
    Effort,
    Add,
    Del,
    Goal,
    Want,
    Drop,
    Done,
    Failed,
    Stimulus,
}

pub struct Handle {
    pub operation: Operation,
    pub patterns: Vec<Pattern>,
}

impl Handle {
    /// `start` is what an instance knows at first.
    pub fn prepare(start: &Knowledge, formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Handle> {
        // The arguments' names, for an operator that does not take any number.
        let (operation, purpose, names) = match formula.operator {
            "holds" => (Operation::Holds, Purpose::Query, Some("Fact")),
            "next" => (Operation::Next, Purpose::Query, Some("Action")),
            "status" => (Operation::Status, Purpose::Query, Some("Status")),
            "wanted" => (Operation::Wanted, Purpose::Query, Some("Condition")),
            "step" => (Operation::Step, Purpose::Query, Some("Layer, N, Action, State")),
            "event" => (Operation::Event, Purpose::Query, Some("Event")),
            "effort" => (Operation::Effort, Purpose::Query, Some("Layer, Searches, Actions, States")),
            "add" => (Operation::Add, Purpose::Build, None),
            "del" => (Operation::Del, Purpose::Select, None),
            "goal" => (Operation::Goal, Purpose::Build, None),
            "want" => (Operation::Want, Purpose::Build, None),
            "drop" => (Operation::Drop, Purpose::Select, None),
            "done" => (Operation::Done, Purpose::Build, Some("Action")),
            "failed" => (Operation::Failed, Purpose::Build, Some("Action")),
            _ => (Operation::Stimulus, Purpose::Build, None),
        };
        if formula.text.trim_start().starts_with('(') {
            let fix =
                "write at(robot, hall) for (at robot hall); PDDL goes in the files `domain` and `problem`";
            return Err(Error::new("a formula of this module is made of terms").with_fix(fix));
        }
        let patterns = Pattern::parse_list(formula.text, purpose, scope)?;
        if let Some(names) = names.filter(|names| names.split(',').count() != patterns.len()) {
            let error = wrong_arity(formula.operator, names.split(',').count(), patterns.len());
            return Err(error.with_fix(format!("write [{{ {names} }}]")));
        }
        patterns.iter().try_for_each(|pattern| check(start, operation, pattern))?;
        Ok(Handle { operation, patterns })
    }
}

fn check(start: &Knowledge, operation: Operation, pattern: &Pattern) -> Result<()> {
    let located = |error: Error| error.at(pattern.range.clone());
    let (name, inner) = match &pattern.form {
        _ if matches!(operation, Operation::Step | Operation::Effort) => return Ok(()),
        Form::Term(name, inner) => (name.as_str(), &inner[..]),
        Form::Constant(value) => (parts(value, "each part of this formula").map_err(located)?.0, &[][..]),
        Form::List(_) | Form::Map(_) => {
            return Err(located(Error::new("a term is needed here, such as at(home)")));
        }
        _ => return Ok(()),
    };
    let (model, arity) = (&*start.model, inner.len());
    let of_predicate = |predicate| model.predicates[predicate].parameters.clone();
    let is_goal =
        matches!(operation, Operation::Goal | Operation::Want | Operation::Wanted | Operation::Drop);
    let kinds = match (operation, name) {
        (_, "not") if is_goal && arity != 1 => Err(wrong_arity(name, 1, arity)),
        (_, "and" | "or" | "not") if is_goal => {
            return inner.iter().try_for_each(|it| check(start, operation, it));
        }
        (Operation::Wanted | Operation::Drop, "forall" | "exists") => return Ok(()),
        _ if is_goal => vocabulary::predicate(model, name, arity).map(of_predicate),
        (Operation::Status, _) => check_word("status", name, arity, STATUSES),
        (Operation::Event, _) => check_word("event", name, arity, EVENTS),
        (Operation::Stimulus, _) => vocabulary::stimulus(model, name, arity).map(|()| Vec::new()),
        (Operation::Next | Operation::Done | Operation::Failed, _) => vocabulary::action(model, name, arity)
            .map(|action| model.layers[0].actions[action].parameters.iter().map(|it| it.kind).collect()),
        _ => Subject::named(model, name, arity).and_then(|subject| {
            if operation != Operation::Holds {
                check_is_plain(model, subject)?;
            }
            Ok(match subject {
                Subject::Predicate(predicate) => of_predicate(predicate),
                Subject::Type(_) => Vec::new(),
                Subject::Function(function) => model.functions[function].clone(),
            })
        }),
    };
    for (argument, kind) in inner.iter().zip(kinds.map_err(located)?) {
        if let Form::Constant(object) = &argument.form {
            start.check_type(object, kind).map_err(|error| error.at(argument.range.clone()))?;
        }
    }
    Ok(())
}

fn check_word(kind: &str, word: &str, arity: usize, known: &[(&str, usize)]) -> Result<Vec<u32>> {
    match known.iter().find(|(name, _)| *name == word) {
        Some(&(_, wanted)) if wanted == arity => Ok(Vec::new()),
        Some(&(_, wanted)) => Err(wrong_arity(word, wanted, arity)),
        None => {
            let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
            let (error, fix) = (Error::new(format!("there is no {kind} `{word}`")), names.join("`, `"));
            Err(did_you_mean(error, word, names, &format!("there are `{fix}`")))
        }
    }
}

/// A term's name, and those of its arguments that have a value.
pub type Outline<'a> = (&'a str, Vec<Option<Cow<'a, Value>>>);

/// `None` for a pattern that is open as a whole.
pub fn outline<'a>(pattern: &'a Pattern, arguments: &[&'a Value], what: &str) -> Result<Option<Outline<'a>>> {
    let value = match &pattern.form {
        Form::Term(name, inner) => {
            let given = inner.iter().map(|part| is_closed(part).then(|| part.build(arguments)));
            return Ok(Some((name.as_str(), given.collect())));
        }
        Form::Constant(value) => value,
        Form::Input(index) => arguments[*index],
        _ => return Ok(None),
    };
    let (name, values) = parts(value, what)?;
    Ok(Some((name, values.iter().map(|value| Some(Cow::Borrowed(value))).collect())))
}

fn is_closed(pattern: &Pattern) -> bool {
    match &pattern.form {
        Form::Constant(_) | Form::Input(_) => true,
        Form::Term(_, parts) | Form::List(parts) => parts.iter().all(is_closed),
        Form::Any | Form::Output(_) | Form::Local(_) | Form::Map(_) => false,
    }
}
