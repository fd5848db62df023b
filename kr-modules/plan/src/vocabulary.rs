//! The domains' names as a program writes them: in terms, and with `_` for `-`.

use jazzyk_planner::model::Model;
use jazzyk_planner::{Names, did_you_mean};
use jazzyk_sdk::{Error, Result, Value};

pub fn spelt(name: &str) -> String {
    name.replace('-', "_")
}

pub fn is_spelt(name: &str, word: &str) -> bool {
    name.len() == word.len()
        && name.bytes().zip(word.bytes()).all(|pair| pair.0 == pair.1 || pair == (b'-', b'_'))
}

fn find<T>(names: &Names<T>, word: &str) -> Option<u32> {
    let slowly = || names.names().position(|name| is_spelt(name, word)).map(|number| number as u32);
    names.find(word).or_else(|| names.find(&word.replace('_', "-"))).or_else(slowly)
}

/// An object of a PDDL file.
pub fn object(name: &str) -> Value {
    let number = name.parse::<i64>().ok().filter(|number| number.to_string() == name);
    number.map_or_else(|| Value::symbol(spelt(name)), Value::Int)
}

/// A term's name and arguments. `what` it should be has an article.
pub fn parts<'a>(value: &'a Value, what: &str) -> Result<(&'a str, &'a [Value])> {
    match value {
        Value::Term(term) => Ok((term.name.as_str(), &term.arguments)),
        other => Err(Error::new(format!("{what} is a term such as at(home), but this is {}", other.brief()))),
    }
}

/// What a fact can be about.
#[derive(Clone, Copy)]
pub enum Subject {
    Predicate(u32),
    /// `file(report)` says that there is such an object.
    Type(u32),
    /// Its last argument is its value.
    Function(u32),
}

impl Subject {
    pub fn named(model: &Model, word: &str, arity: usize) -> Result<Subject> {
        let subjects = [
            find(&model.predicates, word)
                .map(|it| (Subject::Predicate(it), model.predicates[it].parameters.len())),
            Subject::kind(model, word).map(|it| (Subject::Type(it), 1)),
            find(&model.functions, word).map(|it| (Subject::Function(it), model.functions[it].len() + 1)),
        ];
        let mut subjects = subjects.into_iter().flatten();
        match (subjects.clone().find(|(_, wanted)| *wanted == arity), subjects.next()) {
            (Some((subject, _)), _) => Ok(subject),
            (None, Some((_, wanted))) => Err(wrong_arity(word, wanted, arity)),
            (None, None) => {
                let names =
                    model.predicates.names().chain(model.types.names()).chain(model.functions.names());
                Err(unknown(model, "predicate", word, names))
            }
        }
    }

    pub fn kind(model: &Model, word: &str) -> Option<u32> {
        find(&model.types, word)
    }
}

pub fn predicate(model: &Model, word: &str, arity: usize) -> Result<u32> {
    match Subject::named(model, word, arity)? {
        Subject::Predicate(predicate) => Ok(predicate),
        _ => Err(Error::new(format!("`{word}` is no predicate, so no action can bring it about"))),
    }
}

/// An action of the lowest layer.
pub fn action(model: &Model, word: &str, arity: usize) -> Result<u32> {
    let mut layers = model.layers.iter().enumerate();
    match layers.find_map(|(number, layer)| Some((number, layer, find(&layer.actions, word)?))) {
        Some((0, layer, action)) => match layer.actions[action].parameters.len() {
            wanted if wanted == arity => Ok(action),
            wanted => Err(wrong_arity(word, wanted, arity)),
        },
        Some((_, layer, _)) => {
            Err(Error::new(format!("`{word}` is an abstract action, of the layer `{}`", layer.name))
                .with_fix("a program takes the actions of the lowest layer; `step` shows the others"))
        }
        None => {
            Err(unknown(model, "action", word, model.layers.iter().take(1).flat_map(|it| it.actions.names())))
        }
    }
}

pub fn stimulus(model: &Model, word: &str, arity: usize) -> Result<()> {
    let rules = model.layers.iter().flat_map(|layer| &layer.reactions);
    let mut arities = rules.clone().filter(|it| is_spelt(&it.stimulus, word)).map(|it| it.parameters.len());
    match arities.clone().next() {
        Some(_) if arities.any(|wanted| wanted == arity) => Ok(()),
        Some(wanted) => Err(wrong_arity(word, wanted, arity)),
        None => Err(unknown(model, "stimulus", word, rules.map(|rule| rule.stimulus.as_str()))),
    }
}

pub fn wrong_arity(word: &str, wanted: usize, given: usize) -> Error {
    Error::new(format!("`{word}` takes {wanted} argument{}, not {given}", if wanted == 1 { "" } else { "s" }))
}

fn unknown<'a>(model: &Model, kind: &str, word: &str, names: impl Iterator<Item = &'a str>) -> Error {
    let names: Vec<_> = names.map(spelt).collect();
    let fix = match model.layers.is_empty() {
        true => "name a domain: declare module NAME as plan (domain = \"FILE.pddl\")",
        false => "declare it in a domain; a program writes its name in lower case, with `_` for `-`",
    };
    did_you_mean(
        Error::new(format!("there is no {kind} `{word}`")),
        word,
        names.iter().map(String::as_str),
        fix,
    )
}
