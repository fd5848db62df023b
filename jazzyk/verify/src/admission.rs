//! What can be said against an agent and its claims before it runs.

use jazzyk_engine::{Call, Declared};
use jazzyk_runtime::Loaded;
use jazzyk_syntax::Diagnostic;

use crate::Refusal;
use crate::claims::{Claim, with_asides};

pub(crate) const MODEL_IT: &str = "model it as choices: keep what may happen in an `asp` or `rhai` module, \
                                   and add an alternative for each change";

/// Refuses an agent whose snapshots and picks do not settle what it does next.
pub(crate) fn admit(loaded: &Loaded) -> Result<(), Refusal> {
    let program = &loaded.program;
    let mut first_queries = vec![None; program.modules.len()];
    program.each_query(|call| _ = first_queries[call.module].get_or_insert(call));
    let objections = program.modules.iter().zip(first_queries).filter_map(|(it, query)| objection(it, query));
    let refusal: Refusal = objections.collect();
    if refusal.is_empty() { Ok(()) } else { Err(refusal) }
}

fn objection(module: &Declared, query: Option<&Call>) -> Option<Diagnostic> {
    let (about, name, type_name) = (module.configuration.module(), &module.name, &module.type_name);
    let refuse = |span, why: &str, fix: &str| {
        Some(Diagnostic::error(span, format!("cannot verify this agent: {why}")).with_help(fix))
    };
    if about.is_body {
        refuse(module.span, &format!("`{name}` is a body, and its world cannot be explored"), MODEL_IT)
    } else if !about.has_snapshots {
        let why =
            format!("`{name}` cannot go back to an earlier state, since `{type_name}` has no snapshots");
        refuse(module.span, &why, "keep its state in a module that has, such as `asp` or `rhai`")
    } else if about.is_self_contained {
        None
    } else if !about.can_replay {
        // Its updates may be seen outside, and exploring would make each of them many times.
        let why = format!("`{name}` may act on the outside, since `{type_name}` is not self-contained");
        refuse(module.span, &why, MODEL_IT)
    } else {
        let why = format!("the answers of `{name}` depend on the outside, the time or chance");
        refuse(query?.span, &why, MODEL_IT)
    }
}

/// Warnings about claims that may not mean what they seem to.
pub fn doubts(loaded: &Loaded, claims: &[Claim]) -> Vec<Diagnostic> {
    let program = &loaded.program;
    let mut warnings = Vec::new();
    let is_agents = |module: &Declared| module.span.start < loaded.source.program().end;
    let calls = (0..loaded.source.appendices().len()).flat_map(|aside| program.calls_of(aside));
    for call in calls.filter(|call| call.input_names.is_empty()) {
        let asked = &program.modules[call.module];
        if !is_agents(asked) {
            let message = format!("the agent has no module `{}`, so this asks an empty one", asked.name);
            let meant = program.modules.iter().find(|it| is_agents(it) && it.type_name == asked.type_name);
            let help = meant.map(|module| format!("did you mean `{}`?", module.name));
            warnings.push(Diagnostic { help, ..Diagnostic::warning(call.span, message) });
        }
    }
    for (_, trigger) in with_asides(claims).filter(|(claim, _)| matches!(claim, Claim::LeadsTo(..))) {
        let bound = program.variables_of(trigger);
        for call in program.calls_of(trigger + 1) {
            if let Some(name) = call.output_names.iter().find(|name| bound.contains(&name.as_str())) {
                let message = format!("this `{name}` may have any value, whatever the first query bound");
                let help = "to follow each value, write a claim for each; otherwise rename one of the two";
                warnings.push(Diagnostic::warning(call.span, message).with_help(help));
            }
        }
    }
    warnings
}
