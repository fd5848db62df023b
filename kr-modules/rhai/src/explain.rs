//! Rhai's errors in this project's words.

use jazzyk_sdk::Error;
use rhai::{EvalAltResult as Failure, LexError, ParseErrorType, Position};

/// An error that a script may catch. Rhai has no place for a fix, so it is the text's second line.
pub fn complaint(cause: impl AsRef<str>, fix: impl AsRef<str>) -> Box<Failure> {
    Failure::ErrorArithmetic(format!("{}\n{}", cause.as_ref(), fix.as_ref()), Position::NONE).into()
}

/// "did you mean …", if one of `candidates` is close to `name`.
pub fn suggest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    const LONGEST: usize = 64;
    let (most, lower) = (name.len().div_ceil(4), name.to_lowercase());
    let near = candidates.into_iter().filter(|other| *other != name && other.len() <= LONGEST);
    let near = near.filter(|other| other.len().abs_diff(name.len()) <= most);
    let scored = near.map(|other| (strsim::osa_distance(&lower, &other.to_lowercase()), other));
    let (_, best) = scored.filter(|&(distance, _)| distance <= most && distance < name.len()).min()?;
    Some(format!("did you mean `{best}`?"))
}

pub fn syntax(error: &ParseErrorType, max_depth: usize) -> Error {
    match error {
        ParseErrorType::ExprTooDeep => {
            Error::new(format!("the script nests deeper than the limit of {max_depth} levels"))
                .with_fix("break it into statements, or raise the module's setting `max_depth`")
        }
        ParseErrorType::AssignmentToConstant(name) if !name.is_empty() => constant(name),
        ParseErrorType::AssignmentToConstant(_) | ParseErrorType::AssignmentToInvalidLHS(_) => {
            Error::new("only a variable, a field or an item can be assigned to")
                .with_fix("to compare, write `==`")
        }
        ParseErrorType::Reserved(word) if word.starts_with(char::is_alphabetic) => {
            Error::new(format!("`{word}` is a reserved word in Rhai")).with_fix("choose another name")
        }
        ParseErrorType::BadInput(LexError::Runtime(text)) => Error::new(sentence(text)),
        other => Error::new(sentence(&other.to_string()).replace('\'', "`").replace("```", "`'`")),
    }
}

pub fn constant(name: &str) -> Error {
    Error::new(format!("`{name}` is a constant, and cannot be changed"))
        .with_fix(format!("declare it with `let {name}`, or change a copy"))
}

pub fn bound(name: &str) -> Error {
    Error::new(format!("`{name}` is already bound, and cannot be assigned to or changed"))
        .with_fix(format!("compare with `{name} == …`, or change a copy: `let copy = {name};`"))
}

pub fn impure(name: &str) -> Error {
    Error::new(format!("a query cannot change the state, and this would change `{name}`"))
        .with_fix(format!("do it in an `update`, or change a copy: `let copy = {name};`"))
}

/// The innermost cause of a failure, and its site.
pub fn failure(mut failure: Failure, defined: &[&str]) -> (Error, Position) {
    let mut site = failure.take_position();
    while let Failure::ErrorInFunctionCall(_, _, inner, _) = failure {
        failure = *inner;
        site = failure.take_position().or_else(site);
    }
    let error = match failure {
        Failure::ErrorRuntime(value, _) if value.is_unit() => Error::new("the script threw an error"),
        Failure::ErrorRuntime(value, _) => {
            let value =
                crate::values::out_of_script(&value, usize::MAX).unwrap_or_else(|_| value.to_string().into());
            let text =
                if let jazzyk_sdk::Value::String(text) = &value { text.to_string() } else { value.brief() };
            Error::new(format!("the script threw: {text}"))
        }
        Failure::ErrorArithmetic(text, _) => match text.split_once('\n') {
            Some((cause, "")) => Error::new(cause),
            Some((cause, fix)) => Error::new(cause).with_fix(fix),
            None => Error::new(sentence(&text)),
        },
        Failure::ErrorFunctionNotFound(signature, _) => no_function(&signature, defined),
        Failure::ErrorMismatchDataType(wanted, found, _) if wanted == "bool" => {
            Error::new(format!("a condition must be `true` or `false`, not {}", kind(&found)))
                .with_fix("compare it with something, as in `n != 0`")
        }
        Failure::ErrorMismatchDataType(wanted, found, _)
        | Failure::ErrorMismatchOutputType(wanted, found, _) => {
            Error::new(format!("this needs {}, not {}", kind(&wanted), kind(&found)))
        }
        Failure::ErrorUnboundThis(_) => {
            Error::new("`this` has no value here").with_fix("call the function as a method: `value.name()`")
        }
        Failure::ErrorFor(_) => Error::new("`for` cannot go through this value")
            .with_fix("give it an array, a range or a string; for a map, `keys()` or `values()`"),
        other => Error::new(sentence(&other.to_string())),
    };
    (error, site)
}

fn no_function(signature: &str, defined: &[&str]) -> Error {
    // Rhai's `sort` gives its complaints in place of a signature.
    if signature.ends_with("cannot be sorted") {
        return Error::new("only numbers, strings, characters or booleans, all of one kind, have an order")
            .with_fix("give a comparison, as in `sort(|a, b| a.to_string() <= b.to_string())`");
    }
    let (name, types) = signature.split_once(" (").unwrap_or((signature, ")"));
    let types = types.strip_suffix(')').unwrap_or(types);
    let kinds: Vec<_> = types.split(", ").filter(|name| !name.is_empty()).map(kind).collect();
    let given = if kinds.is_empty() { "no arguments".to_owned() } else { kinds.join(" and ") };
    let is_native =
        !name.starts_with(|c: char| c.is_alphabetic() || c == '_') || crate::library::is_native(name);
    if crate::compile::is_closure(name) {
        return Error::new("this closure takes another number of arguments");
    }
    if !is_native && !defined.contains(&name) {
        let error = Error::new(format!("there is no function `{name}` at this point of the run"));
        let fix = suggest(name, crate::library::natives().chain(defined.iter().copied()));
        return error.with_fix(fix.unwrap_or_else(|| "define it with `fn`, in `initialize`".to_owned()));
    }
    let error = Error::new(format!("`{name}` does not take {given}"));
    if !is_native {
        error.with_fix("count the arguments; in `x.f(y)`, `x` is `this` and only `y` is an argument")
    } else if kinds.iter().any(|kind| kind == "a term") {
        error.with_fix("a term has `.name`, `.args` and `.to_string()`")
    } else {
        error
    }
}

/// A type's name as Rhai gives it, in plain words.
pub fn kind(name: &str) -> String {
    let plain = match name {
        "i64" => "an integer",
        "f64" => "a float",
        "bool" => "a boolean",
        "char" => "a character",
        "()" => "`()`",
        "array" => "an array",
        "Fn" => "a function pointer",
        "range=" => "a range",
        _ if name == "string" || name.contains("String") => "a string",
        _ if name.contains("Range") => "a range",
        _ if name.ends_with("::Term") => "a term",
        _ => return format!("a {name}"),
    };
    plain.to_owned()
}

/// Rhai's message without its capital and its position.
pub fn sentence(message: &str) -> String {
    let line = message.lines().next().unwrap_or_default();
    let line = line.rsplit_once(" (line ").map_or(line, |(text, _)| text);
    let mut characters = line.chars();
    characters.next().into_iter().flat_map(char::to_lowercase).chain(characters).collect()
}
