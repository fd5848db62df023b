//! What is right in a controller alone, but does nothing in the world of a configuration.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use jazzyk_syntax::Diagnostic;

use super::element::{advice, quoted};
use super::{Argument, Controller, Document, Experiment, Part, read};
use crate::team::Open;

/// Warnings about the controllers of the configuration in this file. Errors are left to those who load them.
pub fn mismatches(path: &Path, open: Open<'_>) -> Vec<Diagnostic> {
    let document = |path: &Path| {
        path.extension().filter(|it| it.eq_ignore_ascii_case("xml"))?;
        read(path, &open(path).ok()?).0
    };
    let Some(Document::Experiment(experiment)) = document(path) else { return Vec::new() };
    let programs = experiment.roster.roles.iter().flat_map(|role| &role.programs);
    let paths: BTreeSet<_> = programs.map(|program| &program.path).collect();
    let mut warnings = Vec::new();
    for path in paths {
        if let Some(Document::Controller(controller)) = document(path) {
            warnings.extend(used_parts(&controller).into_iter().filter_map(|it| mismatch(it, &experiment)));
        }
    }
    warnings
}

/// Each once.
fn used_parts(controller: &Controller) -> Vec<&Part> {
    let terms = controller.states.iter().flat_map(|state| &state.terms).map(|term| &term.behavior);
    let exits = controller.states.iter().flat_map(|state| &state.transitions).map(|exit| &exit.trigger);
    let mut waiting: Vec<_> = terms.chain(exits).rev().collect();
    let (mut seen, mut parts) = (HashSet::new(), Vec::new());
    while let Some(part) = waiting.pop() {
        if seen.insert(std::sync::Arc::as_ptr(part)) {
            parts.push(&**part);
            waiting.extend(part.arguments.iter().filter_map(|argument| match argument {
                Argument::Part(inner) => Some(inner),
                _ => None,
            }));
        }
    }
    parts
}

fn mismatch(part: &Part, experiment: &Experiment) -> Option<Diagnostic> {
    let [width, height] = experiment.size;
    let (message, help) = match (part.form.name, &part.arguments[..]) {
        ("location", &[Argument::Number(x), Argument::Number(y)])
            if !((0.0..=width).contains(&x) && (0.0..=height).contains(&y)) =>
        {
            (
                format!("this location is outside the arena, which is {width} by {height}"),
                r#"move it, or give the size in <config>: <arena width="…" height="…"/>"#.to_owned(),
            )
        }
        ("objects" | "closest_object" | "agents" | "closest_agent", [Argument::Word(kind), _]) => {
            let species = experiment.objects.iter().chain(&experiment.agents);
            let kinds = species.map(|it| it.kind.as_str()).chain(["anyone", "edge"]);
            if kinds.clone().any(|known| known == kind) {
                return None;
            }
            let kinds: BTreeSet<_> = kinds.collect();
            (
                format!("the arena has nothing of the kind {}", quoted(kind)),
                advice(kind, kinds.iter().copied()),
            )
        }
        ("take", [Argument::Part(things)]) => {
            let kind = things.kind()?;
            let mut objects = experiment.objects.iter().filter(|it| it.kind == kind).peekable();
            if objects.peek().is_none() || objects.any(|it| it.has_stock) {
                return None;
            }
            (
                format!("there is nothing to take from {}", quoted(kind)),
                "give that <object> a stock, such as <stock>10</stock>".to_owned(),
            )
        }
        _ => return None,
    };
    Some(Diagnostic::warning(part.place.clone(), message).with_help(help))
}
