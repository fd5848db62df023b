//! Writes a tree as source, with braces or parentheses around every compound part.

use jazzyk_syntax::ast::{Call, Mst, Query};

pub fn mst(mst: &Mst) -> String {
    let list = |parts: &[Mst], separator| parts.iter().map(self::mst).collect::<Vec<_>>().join(separator);
    match mst {
        Mst::Skip(_) => "skip".into(),
        Mst::Exit { status, .. } => format!("exit {status}"),
        Mst::Update(update) => call(update),
        Mst::Sequence(parts) => format!("{{{}}}", list(parts, ", ")),
        Mst::Choice(parts) => format!("{{{}}}", list(parts, "; ")),
        Mst::First(parts) => format!("first {{{}}}", list(parts, "; ")),
        Mst::When { arms, otherwise } => {
            let arms = arms.iter().map(|arm| {
                let each = if arm.each { "each " } else { "" };
                format!("when {each}{} then {}", query(&arm.query), self::mst(&arm.then))
            });
            let branches: Vec<_> = arms.chain(otherwise.as_deref().map(self::mst)).collect();
            format!("{{{}}}", branches.join(" else "))
        }
    }
}

fn query(query: &Query) -> String {
    let list = |parts: &[Query], separator| parts.iter().map(self::query).collect::<Vec<_>>().join(separator);
    match query {
        Query::Constant(value) => value.to_string(),
        Query::Call(asked) => call(asked),
        Query::Not(inner) => format!("not {}", self::query(inner)),
        Query::And(parts) => format!("({})", list(parts, " and ")),
        Query::Or(parts) => format!("({})", list(parts, " or ")),
    }
}

fn call(call: &Call) -> String {
    let operator = call.operator.as_ref().map_or("|=", |operator| &operator.text);
    let variables = call.variables.as_ref().map_or(String::new(), |names| {
        format!("({}) ", names.iter().map(|name| name.text.as_str()).collect::<Vec<_>>().join(", "))
    });
    format!("{operator} {} {variables}[{{{}}}]", call.module.text, call.formula.text)
}
