//! Layers as Jazzyk. A step has four parts, so that every trigger is asked before anything stops for it, and
//! everything stops before anything starts: finish, choose, stop, act.
//!
//! A layer is `idle`, `acting`, `overridden` or `spent`, and `dropped` for a moment once its trigger has lapsed.
//! An action is `waiting` for an earlier one, `due`, `running`, `paused` or `done`.

mod orphans;
mod pen;
mod plan;

use std::sync::Arc;

use jazzyk_syntax::{File, Severity, Translator};

use self::pen::Pen;
use self::plan::{Deed, Plan};
use super::{Limit, Sentence, Vocabulary};

pub(super) fn write(
    file: &Arc<File>,
    sentences: &[Sentence],
    vocabulary: &Vocabulary,
    out: &mut Translator<'_, '_>,
) {
    let plans = plan::plans(sentences, vocabulary, out);
    for warning in plans.iter().filter_map(Plan::dead_end) {
        out.report(warning.in_file(file, Severity::Warning));
    }
    let pen = &mut Pen { out, file, vocabulary, depth: 0 };
    let lasting = || plans.iter().filter(|plan| !plan.is_simple());
    declare(pen, &plans);
    orphans::stop(pen);
    if lasting().next().is_some() {
        pen.write("\n").line("// Finish: actions that are done make way for the next.");
        lasting().for_each(|plan| finish(pen, plan));
    }
    pen.write("\n").line("// Choose: the highest overriding layer that wants to act is in charge.");
    choose(pen, &plans);
    if lasting().next().is_some() {
        pen.write("\n")
            .line("// Stop: an overridden layer keeps its place, and one whose trigger has lapsed does not.");
        lasting().for_each(|plan| stop(pen, plan));
    }
    pen.write("\n").line("// Act, the highest layer first.");
    plans.iter().for_each(|plan| act(pen, plan));
    pen.write("\n");
}

fn query(formula: &str) -> String {
    format!("query layers [{{ {formula} }}]")
}

fn update(formula: &str) -> String {
    format!("update layers [{{ {formula} }}]")
}

fn is(name: &str, state: &str) -> String {
    format!("{name} == \"{state}\"")
}

fn becomes(name: &str, state: &str) -> String {
    format!("{name} = \"{state}\"")
}

/// A rule that changes the state only where that is a change, so that the agent can rest.
fn when_then(guard: &str, change: &str) -> String {
    format!("when {} then {}", query(guard), update(change))
}

fn is_under_way(plan: &Plan<'_>) -> String {
    format!("{} || {}", is(&plan.name, "acting"), is(&plan.name, "overridden"))
}

fn all_become(deeds: &[Deed<'_>], state: &str) -> String {
    deeds.iter().map(|deed| becomes(&deed.name, state)).collect::<Vec<_>>().join("; ")
}

/// Makes a stage the current one, in a layer that has several.
fn enter_stage(plan: &Plan<'_>, index: usize) -> Option<String> {
    (plan.stages.len() > 1).then(|| format!("{}_stage = {}", plan.name, index + 1))
}

fn seconds(deed: &Deed<'_>) -> Option<f64> {
    if let Some(Limit::Seconds(seconds)) = deed.action.limit { Some(seconds) } else { None }
}

fn declare(pen: &mut Pen<'_, '_, '_>, plans: &[Plan<'_>]) {
    pen.at(&(0..0)).line("declare module layers as rhai");
    let timed = plans.iter().flat_map(Plan::deeds).find(|deed| seconds(deed).is_some());
    if let Some(timed) = timed.filter(|_| !pen.out.has_macro(pen::OWN_CLOCK)) {
        pen.at(&timed.action.saying.range).line("declare module layers_clock as clock").at(&(0..0));
    }
    let names: Vec<String> = plans.iter().map(|plan| format!("\"{}\"", plan.name)).collect();
    pen.line("notify layers on initialize [{").depth += 1;
    pen.line(&format!("const order = [{}];", names.join(", "))).line("let in_charge = 0;");
    for plan in plans {
        pen.at(&plan.range).line(&format!("let {};", becomes(&plan.name, "idle")));
        pen.write(&enter_stage(plan, 0).map_or(String::new(), |first| format!(" let {first};")));
        for (index, stage) in plan.stages.iter().enumerate().filter(|_| !plan.is_simple()) {
            for deed in stage {
                pen.write(&format!(
                    " let {};",
                    becomes(&deed.name, if index == 0 { "due" } else { "waiting" })
                ));
                // While the action runs, this is when it ends; while it is paused, how long it has left.
                pen.write(
                    &seconds(deed).map_or(String::new(), |_| format!(" let {}_time = 0.0;", deed.name)),
                );
            }
        }
    }
    let names: Vec<&str> = plans.iter().map(|plan| plan.name.as_str()).collect();
    pen.at(&(0..0)).line(&format!("fn states() {{ [{}] }}", names.join(", ")));
    orphans::declare(pen, plans);
    pen.depth -= 1;
    pen.line("}]");
}

/// Stops a running action. It is then in `state`.
fn cease(pen: &mut Pen<'_, '_, '_>, deed: &Deed<'_>, state: &str) {
    pen.block(|pen| {
        if let Some(stop) = &deed.stop {
            pen.line("").action(stop, &deed.action.saying, &deed.name).write(",");
            pen.line(&update(&orphans::forget(deed))).write(",");
        }
        if seconds(deed).is_some() && state == "paused" {
            pen.line("when ")
                .now()
                .write(&format!(" then {},", update(&format!("{}_time -= LayersNow", deed.name))));
        }
        pen.line(&update(&becomes(&deed.name, state)));
    });
    pen.write(",");
}

/// Writes what `inside` does for each stage, so that a step runs it for the current one alone.
fn by_stage(pen: &mut Pen<'_, '_, '_>, plan: &Plan<'_>, inside: impl Fn(&mut Pen<'_, '_, '_>, usize)) {
    pen.write(&format!("when {} then ", query(&is(&plan.name, "acting")))).block(|pen| {
        if plan.stages.len() == 1 {
            return inside(pen, 0);
        }
        for (index, stage) in plan.stages.iter().enumerate() {
            let is_current = query(&format!("{}_stage == {}", plan.name, index + 1));
            let opener = if index == 0 { "" } else { "else " };
            pen.at(&stage[0].action.saying.range).line(&format!("{opener}when {is_current} then "));
            pen.block(|pen| inside(pen, index));
        }
    });
    pen.at(&plan.range).write(",");
}

fn finish(pen: &mut Pen<'_, '_, '_>, plan: &Plan<'_>) {
    if plan.stages[0].iter().all(Deed::is_endless) {
        return;
    }
    by_stage(pen.at(&plan.range).line(""), plan, |pen, index| {
        let stage = &plan.stages[index];
        for deed in stage.iter().filter(|deed| !deed.is_instant() && !deed.is_endless()) {
            let saying = &deed.action.saying;
            pen.at(&saying.range).line(&format!("when {} and (", query(&is(&deed.name, "running"))));
            if let Some(done) = &deed.done {
                pen.write("not not ").query(done, saying, Some(&deed.name));
                pen.write(if deed.action.limit.is_some() { " or " } else { "" });
            }
            match &deed.action.limit {
                Some(Limit::Until(condition)) => _ = pen.condition(condition),
                Some(Limit::Seconds(_)) => {
                    // Ticks of 0.1 s add up to a hair less than they should.
                    let is_up = query(&format!("LayersNow > {}_time - 0.000001", deed.name));
                    pen.write("not not (").now().write(&format!(" and {is_up})"));
                }
                None => {}
            }
            cease(pen.at(&saying.range).write(") then "), deed, "done");
        }
        let all_done = stage.iter().map(|deed| is(&deed.name, "done")).collect::<Vec<_>>().join(" && ");
        let next = (index + 1) % plan.stages.len();
        let mut changes = vec![all_become(&plan.stages[next], "due")];
        changes.extend(enter_stage(plan, next));
        changes.extend((next != index).then(|| all_become(stage, "waiting")));
        changes.extend((next == 0 && plan.layer.is_once).then(|| becomes(&plan.name, "spent")));
        pen.at(&plan.range).line(&when_then(&all_done, &changes.join("; "))).write(",");
    });
}

/// Whether the layer would act if nothing overrode it.
fn wish(pen: &mut Pen<'_, '_, '_>, plan: &Plan<'_>) {
    match (&plan.layer.trigger, plan.layer.is_once) {
        (None, false) => pen.write("true"),
        (None, true) => pen.write(&query(&format!("{} != \"spent\"", plan.name))),
        (Some(trigger), false) => pen.condition(trigger),
        (Some(trigger), true) => {
            let (is_under_way, is_idle) = (query(&is_under_way(plan)), query(&is(&plan.name, "idle")));
            pen.write(&format!("{is_under_way} or {is_idle} and ")).condition(trigger)
        }
    };
    pen.at(&plan.range).write(" then ");
}

fn choose(pen: &mut Pen<'_, '_, '_>, plans: &[Plan<'_>]) {
    for plan in plans.iter().filter(|plan| plan.layer.is_once) {
        if let Some(trigger) = &plan.layer.trigger {
            pen.at(&plan.range)
                .line(&format!("when {} and not ", query(&is(&plan.name, "spent"))))
                .condition(trigger);
            pen.at(&plan.range).write(&format!(" then {},", update(&becomes(&plan.name, "idle"))));
        }
    }
    let take_charge =
        |number: usize| when_then(&format!("in_charge != {number}"), &format!("in_charge = {number}"));
    let mut opener = "";
    for plan in plans.iter().filter(|plan| plan.layer.overrides) {
        wish(pen.at(&plan.range).line(&format!("{opener}when ")), plan);
        pen.block(|pen| _ = pen.line(&take_charge(plan.number)));
        opener = "else ";
    }
    pen.at(&(0..0)).line(&format!("{opener}{},", take_charge(0)));
    for plan in plans {
        let Plan { name, number, .. } = plan;
        pen.at(&plan.range).line("");
        if *number > 1 {
            pen.write(&format!("when {} then ", query(&format!("in_charge > 0 && in_charge < {number}"))));
            pen.block(|pen| _ = pen.line(&when_then(&is(name, "acting"), &becomes(name, "overridden"))))
                .write(" else ");
        }
        match plan.layer.overrides {
            true => _ = pen.write(&format!("when {} then ", query(&format!("in_charge == {number}")))),
            false => wish(pen.write("when "), plan),
        }
        pen.block(|pen| _ = pen.line(&when_then(&format!("{name} != \"acting\""), &becomes(name, "acting"))));
        let lapse = becomes(name, if plan.is_simple() { "idle" } else { "dropped" });
        pen.write(&format!(" else {},", when_then(&is_under_way(plan), &lapse)));
    }
}

fn stop(pen: &mut Pen<'_, '_, '_>, plan: &Plan<'_>) {
    let has_lost = format!("{} || {}", is(&plan.name, "overridden"), is(&plan.name, "dropped"));
    pen.at(&plan.range).line(&format!("when {} then ", query(&has_lost))).block(|pen| {
        for deed in plan.deeds().filter(|deed| !deed.is_instant()) {
            pen.at(&deed.action.saying.range)
                .line(&format!("when {} then ", query(&is(&deed.name, "running"))));
            cease(pen, deed, "paused");
        }
        let mut changes = vec![becomes(&plan.name, "idle"), all_become(&plan.stages[0], "due")];
        changes.extend(enter_stage(plan, 0));
        changes.extend(plan.stages[1..].iter().map(|stage| all_become(stage, "waiting")));
        pen.at(&plan.range).line(&when_then(&is(&plan.name, "dropped"), &changes.join("; ")));
    });
    pen.write(",");
}

fn act(pen: &mut Pen<'_, '_, '_>, plan: &Plan<'_>) {
    let sentence = pen.file.text[plan.range.clone()].split_whitespace().collect::<Vec<_>>().join(" ");
    pen.at(&plan.range).line("").out.comment(&format!("{}. {sentence}", plan.number));
    by_stage(pen, plan, |pen, index| {
        for deed in &plan.stages[index] {
            let (name, saying) = (deed.name.as_str(), &deed.action.saying);
            let in_state = |state| format!("when {} then ", query(&is(name, state)));
            pen.at(&saying.range).line("");
            if plan.is_simple() {
                pen.action(deed.each_step, saying, name);
            } else if deed.is_instant() {
                pen.write(&in_state("due")).block(|pen| {
                    pen.line("")
                        .action(deed.each_step, saying, name)
                        .write(",")
                        .line(&update(&becomes(name, "done")));
                });
            } else {
                let left = seconds(deed).map(|seconds| format!("{seconds:?}"));
                set_going(pen.write(&in_state("due")), deed, deed.start.as_ref(), left);
                let left = seconds(deed).map(|_| format!("{name}_time"));
                let resume = deed.resume.as_ref().or(deed.start.as_ref());
                set_going(pen.write(" else ").write(&in_state("paused")), deed, resume, left);
                pen.write(",").line(&in_state("running")).action(deed.each_step, saying, name);
            }
            pen.write(",");
        }
    });
}

fn set_going(pen: &mut Pen<'_, '_, '_>, deed: &Deed<'_>, hook: Option<&String>, time_left: Option<String>) {
    pen.block(|pen| {
        if let Some(hook) = hook {
            pen.line("").action(hook, &deed.action.saying, &deed.name).write(",");
        }
        if let Some(left) = time_left {
            pen.line("when ")
                .now()
                .write(&format!(" then {},", update(&format!("{}_time = LayersNow + {left}", deed.name))));
        }
        if deed.stop.is_some() {
            pen.line(&update(&orphans::remember(deed))).write(",");
        }
        pen.line(&update(&becomes(&deed.name, "running")));
    });
}
