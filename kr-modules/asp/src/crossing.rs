//! Jazzyk's values as ASP's ground terms, and back.

use jazzyk_sdk::{Error, Result, Value};

use crate::symbol::{Arguments, Symbol};
use crate::syntax::Mention;

/// The values of a formula's inputs. An error names the variable, the value and the fix.
pub fn to_symbols(values: &[&Value], inputs: &[Mention]) -> Result<Arguments> {
    let convert = |(&value, input): (&&Value, &Mention)| {
        to_symbol(value).map_err(|part| {
            let (kind, fix) = misfit(part);
            let (name, whole) = (&input.name, value.brief());
            let cause = if std::ptr::eq(part, value) {
                format!("`{name}` is {whole}, {kind}, which ASP cannot hold")
            } else {
                format!("`{name}` is {whole}, and {} in it is {kind}, which ASP cannot hold", part.brief())
            };
            Error::new(cause).at(input.range.clone()).with_fix(fix.replace("{}", name))
        })
    };
    values.iter().zip(inputs).map(convert).collect()
}

fn misfit(value: &Value) -> (&'static str, &'static str) {
    match value {
        Value::Int(_) => {
            ("an integer past 32 bits", "scale it into -2147483648..2147483647, or pass it as a string")
        }
        Value::Float(_) => ("a float", "round it to an integer first, as with `int({})` in Rhai"),
        Value::Map(_) => ("a map", "pass its fields one by one, or as a list or a term"),
        Value::Term(_) => ("a term with no name", "give it a name, or make it a list"),
        other => (other.kind(), "turn it into a string or a list of integers first"),
    }
}

/// Fails with the part that ASP cannot hold.
fn to_symbol(value: &Value) -> Result<Symbol, &Value> {
    fn all(values: &[Value]) -> Result<Arguments, &Value> {
        values.iter().map(to_symbol).collect()
    }
    Ok(match value {
        Value::Bool(truth) => Symbol::named(if *truth { "true" } else { "false" }.into()),
        Value::Int(number) => Symbol::Number(i32::try_from(*number).map_err(|_| value)?),
        Value::String(text) => Symbol::String(text.to_string().into()),
        Value::List(items) => Symbol::function("".into(), false, all(items)?),
        Value::Term(term) => match term.name.as_str() {
            "" => return Err(value),
            "#inf" if term.arguments.is_empty() => Symbol::Infimum,
            "#sup" if term.arguments.is_empty() => Symbol::Supremum,
            name => {
                let bare = name.strip_prefix('-');
                Symbol::function(bare.unwrap_or(name).into(), bare.is_some(), all(&term.arguments)?)
            }
        },
        Value::Float(_) | Value::Bytes(_) | Value::Map(_) => return Err(value),
    })
}

pub fn to_value(symbol: &Symbol) -> Value {
    match symbol {
        Symbol::Infimum => Value::symbol("#inf"),
        Symbol::Supremum => Value::symbol("#sup"),
        Symbol::Number(number) => Value::Int((*number).into()),
        Symbol::String(text) => Value::from(text.as_str()),
        Symbol::Function(function) => {
            let arguments = function.arguments.iter().map(to_value);
            match &*function.name {
                name if function.negated => Value::term(format!("-{name}"), arguments),
                "" => Value::list(arguments),
                "true" if arguments.len() == 0 => Value::Bool(true),
                "false" if arguments.len() == 0 => Value::Bool(false),
                name => Value::term(name, arguments),
            }
        }
    }
}
