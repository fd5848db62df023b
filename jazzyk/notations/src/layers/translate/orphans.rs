//! Stops the actions of layers that an edit has removed. The new program cannot know them, so the state says
//! what there is to stop: `to_stop` has each running action's macro and blanks, under the action's name.

use super::pen::{Pen, is_symbol};
use super::plan::{Deed, Plan};
use super::{query, update};
use crate::layers::{Filling, Phrase};
use crate::rhai_string;

fn stoppable<'a>(pen: &Pen<'a, '_, '_>) -> Vec<&'a Phrase> {
    let actions = pen.vocabulary.phrases().iter().filter(|phrase| phrase.is_action);
    actions.filter(|phrase| pen.out.has_macro(&format!("{}_STOP", phrase.name))).collect()
}

/// With the number of blanks, which an edit of the library may change.
fn tag(name: &str, blanks: usize) -> String {
    rhai_string(&format!("{name}/{blanks}"))
}

fn value(filling: &Filling) -> String {
    match filling {
        Filling::Name(name) if is_symbol(name) => format!("term(\"{name}\")"),
        Filling::Name(text) | Filling::Text(text) => rhai_string(text),
        Filling::Point(x, y) => format!("[{x}, {y}]"),
        Filling::Route(stops) => format!("[{}]", stops.iter().map(value).collect::<Vec<_>>().join(", ")),
        Filling::Number(number) | Filling::Seconds(number) => number.to_string(),
    }
}

pub(super) fn declare(pen: &mut Pen<'_, '_, '_>, plans: &[Plan<'_>]) {
    if !stoppable(pen).is_empty() {
        let own = plans.iter().flat_map(Plan::deeds).filter(|deed| deed.stop.is_some());
        let own: Vec<_> = own.map(|deed| rhai_string(&deed.name)).collect();
        pen.line(&format!("let to_stop = #{{}}; const own_actions = [{}];", own.join(", ")));
    }
}

pub(super) fn remember(deed: &Deed<'_>) -> String {
    let fillings = &deed.action.saying.fillings;
    let entry: Vec<_> =
        [tag(deed.each_step, fillings.len())].into_iter().chain(fillings.iter().map(value)).collect();
    format!("to_stop[\"{}\"] = [{}]", deed.name, entry.join(", "))
}

pub(super) fn forget(deed: &Deed<'_>) -> String {
    format!("to_stop.remove(\"{}\")", deed.name)
}

pub(super) fn stop(pen: &mut Pen<'_, '_, '_>) {
    let phrases = stoppable(pen);
    if phrases.is_empty() {
        return;
    }
    pen.at(&(0..0)).write("\n").line("// After an edit: the actions of layers that are gone stop.");
    let orphans = query("LayersKey = one_of(to_stop.keys()); !own_actions.contains(LayersKey)");
    pen.line(&format!("when each {orphans} then ")).block(|pen| {
        for (index, phrase) in phrases.iter().enumerate() {
            let mut variables: Vec<_> =
                (1..=phrase.blanks.len()).map(|at| format!("LayersBlank{at}")).collect();
            let blanks =
                variables.iter().zip(1..).map(|(name, at)| format!("{name} = to_stop[LayersKey][{at}]; "));
            let bindings = query(&format!("{}LayersName = term(LayersKey)", blanks.collect::<String>()));
            let is_it = query(&format!("to_stop[LayersKey][0] == {}", tag(&phrase.name, variables.len())));
            variables.push("LayersName".into());
            pen.line(&format!(
                "{}when {is_it} and {bindings} then {{ ",
                if index == 0 { "" } else { "else " }
            ));
            pen.out.action(
                &format!("{}_STOP", phrase.name),
                &variables.iter().map(String::as_str).collect::<Vec<_>>(),
            );
            pen.write(" }");
        }
        pen.write(",").line(&update("to_stop.remove(LayersKey)"));
    });
    pen.write(",");
}
