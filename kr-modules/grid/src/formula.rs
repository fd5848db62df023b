//! The forms that a formula may take, and what `jazzyk check` says about the others.

use jazzyk_sdk::pattern::{Form, Pattern, Purpose};
use jazzyk_sdk::{Error, Formula, Result, Role, Scope, Value};

use crate::arguments::Arguments;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Cell,
    Frontier,
    Count,
    Bounds,
    Sight,
    Distance,
    Step,
    Path,
    Nearest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Cell,
    Cells,
    Line,
    Box,
    Disc,
    View,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Through,
    Cost,
    Clearance,
    Within,
    Over,
}

pub const MAX_CLEARANCE: f64 = 32.0;
pub const MAX_VIEW: f64 = 500.0;

#[derive(Clone, Copy)]
enum Parameter {
    Coordinate,
    Kind,
    Kinds,
    Cells,
    Target,
    Factor,
    Length(f64),
    /// The rest are results, which need no value.
    SomeCoordinate,
    SomeKind,
    SomeNumber,
    SomeList,
}

struct Signature<T: 'static> {
    meaning: T,
    usage: &'static str,
    parameters: &'static [Parameter],
    options: &'static [Signature<Choice>],
}

const fn signature<T>(
    meaning: T,
    usage: &'static str,
    parameters: &'static [Parameter],
    options: &'static [Signature<Choice>],
) -> Signature<T> {
    Signature { meaning, usage, parameters, options }
}

use Parameter::{
    Cells, Coordinate as At, Factor, Kind, Kinds, Length, SomeCoordinate as SomeAt, SomeKind, SomeList,
    SomeNumber, Target,
};

const ANY_LENGTH: Parameter = Length(f64::INFINITY);
const THROUGH: Signature<Choice> = signature(Choice::Through, "through(Kinds, …)", &[Kinds], &[]);
const OVER: &[Signature<Choice>] = &[signature(Choice::Over, "over(Kinds, …)", &[Kinds], &[])];
const OF_WAYS: &[Signature<Choice>] = &[
    THROUGH,
    signature(Choice::Cost, "cost(Kinds, Factor)", &[Kinds, Factor], &[]),
    signature(Choice::Clearance, "clearance(R)", &[Length(MAX_CLEARANCE)], &[]),
    signature(Choice::Clearance, "clearance(R, Factor)", &[Length(MAX_CLEARANCE), Factor], &[]),
    signature(Choice::Within, "within(D)", &[ANY_LENGTH], &[]),
];

const QUESTIONS: &[Signature<Question>] = &[
    signature(Question::Cell, "cell(X, Y, Kind)", &[SomeAt, SomeAt, SomeKind], &[]),
    signature(Question::Frontier, "frontier(X, Y)", &[SomeAt, SomeAt], &[THROUGH]),
    signature(Question::Count, "count(Kinds, N)", &[Kinds, SomeNumber], &[]),
    signature(Question::Bounds, "bounds(X0, Y0, X1, Y1)", &[SomeAt; 4], &[]),
    signature(Question::Sight, "sight(X0, Y0, X1, Y1)", &[At; 4], &[]),
    signature(Question::Distance, "distance(X0, Y0, X1, Y1, D)", &[At, At, At, At, SomeNumber], OF_WAYS),
    signature(Question::Step, "step(X0, Y0, X1, Y1, X, Y)", &[At, At, At, At, SomeAt, SomeAt], OF_WAYS),
    signature(Question::Path, "path(X0, Y0, X1, Y1, Cells)", &[At, At, At, At, SomeList], OF_WAYS),
    signature(
        Question::Nearest,
        "nearest(X0, Y0, Target, X, Y, D)",
        &[At, At, Target, SomeAt, SomeAt, SomeNumber],
        OF_WAYS,
    ),
];

const SHAPES: &[Signature<Shape>] = &[
    signature(Shape::Cell, "cell(X, Y, Kind)", &[At, At, Kind], OVER),
    signature(Shape::Cells, "cells(Cells, Kind)", &[Cells, Kind], OVER),
    signature(Shape::Line, "line(X0, Y0, X1, Y1, Kind)", &[At, At, At, At, Kind], OVER),
    signature(Shape::Box, "box(X0, Y0, X1, Y1, Kind)", &[At, At, At, At, Kind], OVER),
    signature(Shape::Disc, "disc(X, Y, R, Kind)", &[At, At, ANY_LENGTH, Kind], OVER),
    signature(Shape::View, "view(X, Y, R, Kind)", &[At, At, Length(MAX_VIEW), Kind], OVER),
    signature(Shape::All, "all(Kind)", &[Kind], OVER),
];

impl<T> Signature<T> {
    fn name(&self) -> &'static str {
        self.usage.split('(').next().unwrap_or_default()
    }

    fn takes(&self, count: usize) -> bool {
        count == self.parameters.len() || (count > self.parameters.len() && self.usage.contains('…'))
    }
}

/// A form or an option, with its arguments.
pub struct Part<T> {
    pub meaning: T,
    pub patterns: Vec<Pattern>,
}

pub struct Request<T> {
    pub text: String,
    pub form: Part<T>,
    pub options: Vec<Part<Choice>>,
}

pub enum Prepared {
    Query(Request<Question>),
    Update(Request<Shape>),
}

pub fn prepare(formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Prepared> {
    Ok(if formula.role == Role::Query {
        let terms = Pattern::parse_list(formula.text, Purpose::Query, scope)?;
        Prepared::Query(request(formula.text, &terms, QUESTIONS, "query")?)
    } else {
        let terms = Pattern::parse_list(formula.text, Purpose::Build, scope)?;
        Prepared::Update(request(formula.text, &terms, SHAPES, "update")?)
    })
}

fn request<T: Copy>(
    text: &str,
    terms: &[Pattern],
    signatures: &'static [Signature<T>],
    role: &str,
) -> Result<Request<T>> {
    let Some((first, rest)) = terms.split_first() else {
        return Err(Error::new("the formula is empty").with_fix(listing(signatures)));
    };
    let (form, signature) = part(text, first, signatures, &format!("{role} of a grid"))?;
    let mut options: Vec<Part<Choice>> = Vec::new();
    for term in rest {
        let (option, its) =
            part(text, term, signature.options, &format!("option of `{}`", signature.name()))?;
        let may_repeat = matches!(option.meaning, Choice::Cost | Choice::Clearance);
        if !may_repeat && options.iter().any(|earlier| earlier.meaning == option.meaning) {
            return Err(Error::new(format!("`{}` is given twice", its.name()))
                .at(term.range.clone())
                .with_fix(format!("write one `{}`", its.usage)));
        }
        options.push(option);
    }
    Ok(Request { text: text.into(), form, options })
}

fn part<T: Copy>(
    text: &str,
    term: &Pattern,
    signatures: &'static [Signature<T>],
    what: &str,
) -> Result<(Part<T>, &'static Signature<T>)> {
    let (name, patterns) = match &term.form {
        Form::Term(name, patterns) => (name.as_str(), patterns.as_slice()),
        Form::Constant(Value::Term(symbol)) => (symbol.name.as_str(), [].as_slice()),
        _ => {
            return Err(Error::new(format!("this is no {what}"))
                .at(term.range.clone())
                .with_fix(listing(signatures)));
        }
    };
    let named = || signatures.iter().filter(|signature| signature.name() == name);
    let Some(signature) = named().find(|signature| signature.takes(patterns.len())) else {
        let usages: Vec<_> = named().map(|signature| format!("`{}`", signature.usage)).collect();
        let error = if usages.is_empty() {
            let is_close = |signature: &&Signature<T>| {
                name.len() < 20 && strsim::damerau_levenshtein(signature.name(), name) <= 1 + name.len() / 6
            };
            let close =
                signatures.iter().find(is_close).map(|close| format!("did you mean `{}`?", close.usage));
            Error::new(format!("`{name}` is no {what}"))
                .with_fix(close.unwrap_or_else(|| listing(signatures)))
        } else {
            let plural = if patterns.len() == 1 { "" } else { "s" };
            Error::new(format!("`{name}` does not take {} argument{plural}", patterns.len()))
                .with_fix(format!("write {}", usages.join(" or ")))
        };
        return Err(error.at(term.range.clone()));
    };
    for (pattern, parameter) in patterns.iter().zip(signature.parameters.iter().cycle()) {
        check(text, pattern, *parameter, signature.usage)?;
    }
    Ok((Part { meaning: signature.meaning, patterns: patterns.to_vec() }, signature))
}

fn listing<T>(signatures: &[Signature<T>]) -> String {
    let usages: Vec<_> = signatures.iter().map(|signature| format!("`{}`", signature.usage)).collect();
    match usages.as_slice() {
        [] => "it takes no options; give each form a call of its own".into(),
        [usage] => format!("the only one is {usage}"),
        _ => format!("write one of {}", usages.join(", ")),
    }
}

/// Judges now what is written out. The values of variables are judged in the run.
fn check(text: &str, pattern: &Pattern, parameter: Parameter, usage: &str) -> Result<()> {
    if let Some(open) = first_open(pattern) {
        let is_whole = std::ptr::eq(open, pattern);
        return match parameter {
            SomeAt | SomeKind | SomeNumber if is_whole => Ok(()),
            SomeList => Ok(()),
            SomeAt | SomeKind | SomeNumber => Err(Error::new("the result cannot match this")
                .at(pattern.range.clone())
                .with_fix("write a variable, `_` or a value")),
            _ => Err(Error::new(format!(
                "`{}` has no value, but `{usage}` needs one here",
                &text[open.range.clone()]
            ))
            .at(open.range.clone())
            .with_fix("write a value, or bind the variable in an earlier query")),
        };
    }
    if first(pattern, &|form| matches!(form, Form::Input(_))).is_some() {
        return Ok(());
    }
    let written = Arguments { text, values: &[] };
    match parameter {
        At | SomeAt => written.coordinate(pattern).map(drop),
        Kind | SomeKind => written.kind(pattern).map(drop),
        Kinds => written.kinds(std::slice::from_ref(pattern)).map(drop),
        Cells | SomeList => written.cells(pattern).map(drop),
        Target => written.target(pattern).map(drop),
        Factor => written.factor(pattern).map(drop),
        Length(most) => written.length(pattern, most).map(drop),
        SomeNumber => written.length(pattern, f64::INFINITY).map(drop),
    }
}

pub fn first_open(pattern: &Pattern) -> Option<&Pattern> {
    first(pattern, &|form| matches!(form, Form::Any | Form::Output(_) | Form::Local(_)))
}

fn first<'a>(pattern: &'a Pattern, is_wanted: &impl Fn(&Form) -> bool) -> Option<&'a Pattern> {
    match &pattern.form {
        Form::Term(_, parts) | Form::List(parts) => parts.iter().find_map(|part| first(part, is_wanted)),
        Form::Map(parts) => parts.iter().find_map(|(_, part)| first(part, is_wanted)),
        form => is_wanted(form).then_some(pattern),
    }
}
