//! The calls with which the checks make and observe state.

use std::fmt;

use jazzyk_sdk::Role;
use jazzyk_sdk::host::{ModuleType, OperatorInfo};

use crate::snippet;

#[derive(Clone)]
pub struct Sample {
    pub operator: String,
    pub role: Role,
    pub listed: Option<Vec<String>>,
    pub text: String,
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{} [{{{}}}]`", self.operator, self.text)
    }
}

pub fn operators(module: &ModuleType) -> impl Iterator<Item = (&OperatorInfo, Role)> {
    let queries = module.queries.iter().map(|operator| (operator, Role::Query));
    queries.chain(module.updates.iter().map(|operator| (operator, Role::Update)))
}

/// Those given, or else the examples in the operators' help. An error is a cause and a fix.
pub fn collect(module: &ModuleType, given: &[String]) -> Result<Vec<Sample>, (String, String)> {
    if given.is_empty() {
        // A body acts on the world, so only its user may choose its updates.
        let harmless = operators(module).filter(|(_, role)| *role == Role::Query || !module.is_body);
        return Ok(harmless.filter_map(|(operator, role)| example(operator, role)).collect());
    }
    let samples = given.iter().map(|call| {
        let (name, rest) = call.split_at(call.find(['(', '[']).unwrap_or(0));
        let malformed = || {
            let fix = "write an operator and a formula, such as --sample 'add [{ at(1) }]'";
            (format!("`{call}` is no sample"), fix.to_owned())
        };
        let sample = read(name.trim(), Role::Query, rest).ok_or_else(malformed)?;
        let (_, role) = operators(module).find(|(it, _)| it.name == sample.operator).ok_or_else(|| {
            let names: Vec<_> = operators(module).map(|(it, _)| format!("`{}`", it.name)).collect();
            (
                format!("the module has no operator `{}`", sample.operator),
                format!("it has {}", names.join(", ")),
            )
        })?;
        Ok(Sample { role, ..sample })
    });
    samples.collect()
}

/// The first formula in the help, with the list of variables that the help may start with.
fn example(operator: &OperatorInfo, role: Role) -> Option<Sample> {
    let help = &operator.help;
    let open = help.find("[{")?;
    let mut ends = help[open..].match_indices("}]").map(|(at, closer)| open + at + closer.len());
    ends.find_map(|end| [0, open].into_iter().find_map(|start| read(&operator.name, role, &help[start..end])))
}

/// `written` is what follows the module's name in a call.
fn read(operator: &str, role: Role, written: &str) -> Option<Sample> {
    let call = snippet::call(&format!("operator m {written}"))?;
    let listed = call.variables.map(|names| names.into_iter().map(|name| name.text).collect());
    Some(Sample { operator: operator.to_owned(), role, listed, text: call.formula.text })
}
