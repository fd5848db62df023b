//! An instance from its start to its end, beside another, and under repeated queries.

use std::sync::atomic::Ordering::Relaxed;

use super::isolation::on_another_thread;
use super::rig::Rig;
use super::running::{GIVE_SAMPLES, Running, Script};
use super::samples::operators;
use super::{Stop, Verdict, counted, fault, skip};

pub fn life_cycle(rig: &Rig) -> Verdict {
    // Twice, for a module that can start only once. The first takes no step, as when another module fails.
    Script::new(rig)?.start()?.finish()?;
    let script = Script::new(rig)?;
    let mut refused = script.refused.clone();
    let running = script.start()?;
    running.view()?;
    running.interrupt();
    for update in &script.updates {
        if let Err(cause) = on_another_thread(|| running.apply(update))? {
            refused.push((update.sample, cause));
        }
    }
    let answers = script.queries.iter().zip(running.view()?.answers);
    refused.extend(answers.filter_map(|(query, answers)| Some((query.sample, answers.err()?))));
    running.finish()?;

    let mut seen = format!(
        "from `configure` to `destroy`, with {}",
        counted(rig.samples.len() - refused.len(), "sample")
    );
    for (sample, cause) in &refused {
        if rig.has_given_samples {
            return fault(format!("the sample {sample} failed: {cause}"), "mend the module or the sample");
        }
        seen += &format!("; the example {sample} did not run ({cause})");
    }
    let untried = operators(&rig.module).map(|(operator, _)| &operator.name);
    let untried = untried.filter(|name| !rig.samples.iter().any(|sample| sample.operator == **name));
    let untried: Vec<_> = untried.map(|name| format!("`{name}`")).collect();
    if !untried.is_empty() {
        seen += &format!("; not run, for lack of a sample: {}", untried.join(", "));
    }
    Ok(seen)
}

pub fn apart(rig: &Rig) -> Verdict {
    if rig.module.is_body {
        return skip("the instances of a body may share their world");
    }
    let script = Script::new(rig)?;
    // What an instance shows that is alone and gets no update, at the same steps as the two below.
    let idle = |running: &Running| running.step(|| Ok(())).and_then(|()| running.view());
    let alone = script.start()?;
    let expected = (0..=script.updates.len()).map(|_| idle(&alone)).collect::<Result<Vec<_>, _>>()?;
    alone.finish()?;

    let fix = "keep all state in the instance, and none in statics, the configuration or handles";
    let (busy, other) = (script.start()?, script.start()?);
    let mut has_changed = false;
    for (update, expected) in script.updates.iter().zip(&expected) {
        let _ = busy.apply(update)?;
        has_changed |= busy.view()? != *expected;
        if idle(&other)? != *expected {
            return fault(format!("after {} on one instance, another shows a change", update.sample), fix);
        }
    }
    busy.finish()?;
    if Some(&idle(&other)?) != expected.last() {
        return fault("after one instance has ended, another shows a change", fix);
    }
    other.finish()?;
    if !has_changed {
        return skip(format!("it needs an update whose effect a query or a snapshot shows; {GIVE_SAMPLES}"));
    }
    Ok("updates of one leave the other as it was".to_owned())
}

pub fn pure_queries(rig: &Rig) -> Verdict {
    let script = Script::new(rig)?;
    let running = script.start()?;
    let mut has_answers = ask_repeatedly(rig, &script, &running)?;
    for update in &script.updates {
        let _ = running.apply(update)?;
        has_answers |= ask_repeatedly(rig, &script, &running)?;
    }
    running.finish()?;
    if !has_answers {
        return skip(format!("it needs a query that has an answer; {GIVE_SAMPLES}"));
    }
    Ok(format!(
        "the same answers each time, and no output, in {}",
        counted(script.updates.len() + 1, "state")
    ))
}

/// Whether any query has an answer.
fn ask_repeatedly(rig: &Rig, script: &Script, running: &Running) -> Result<bool, Stop> {
    const CHANGES: &str = "change state only in updates, and give answers in a fixed order";
    // Snapshots are taken between steps, and in a step only a self-contained module has no cause to change.
    let snapshot = || if rig.module.is_self_contained { running.snapshot() } else { Ok(None) };
    let before = snapshot()?;
    let has_answers = running.step(|| {
        let printed = running.world.printed.load(Relaxed);
        let first = running.ask_all()?;
        for (query, all) in script.queries.iter().zip(&first) {
            if let (Ok((_, all)), Ok((_, one))) = (all, running.ask(query, 1)?)
                && !all.starts_with(&one)
            {
                return fault(format!("asked again, {} gives another first answer", query.sample), CHANGES);
            }
        }
        for _ in 0..3 {
            let again = running.ask_all()?;
            if let Some(index) = first.iter().zip(&again).position(|(first, again)| first != again) {
                let sample = script.queries[index].sample;
                return fault(format!("asked again, {sample} gives other answers"), CHANGES);
            }
        }
        if running.world.printed.load(Relaxed) != printed {
            return fault("a query prints", "print in updates; a query may be asked any number of times");
        }
        Ok(first.iter().flatten().any(|(count, _)| *count > 0))
    })?;
    if snapshot()? != before {
        return fault("the snapshot differs after nothing but queries", CHANGES);
    }
    Ok(has_answers)
}

pub fn late_formulas(rig: &Rig) -> Verdict {
    const FIX: &str =
        "let `survey` and `prepare` come between steps, and size nothing by them in `initialize`";
    let early = Script::new(rig)?;
    let running = early.start()?;
    running.step(|| Ok(()))?;
    let expected = early.walk(&running, || Ok(()))?;
    running.finish()?;

    let late;
    let bare = Script::bare(rig)?;
    let mut running = bare.start()?;
    running.step(|| Ok(()))?;
    late = bare.with_samples()?;
    let was_taken = |sample| early.refused.iter().all(|(other, _)| !std::ptr::eq(*other, sample));
    if let Some((sample, cause)) = late.refused.iter().find(|(sample, _)| was_taken(*sample)) {
        return fault(format!("once an instance lives, {sample} is refused: {cause}"), FIX);
    }
    running.script = &late;
    let seen = late.walk(&running, || Ok(()))?;
    running.finish()?;
    // The states of a body depend on its world.
    if !rig.module.is_body
        && seen.iter().zip(&expected).any(|(seen, expected)| seen.answers != expected.answers)
    {
        return fault("formulas that are prepared after `initialize` give other answers", FIX);
    }
    match late.queries.len() + late.updates.len() {
        0 => skip(format!("it needs a formula; {GIVE_SAMPLES}")),
        count => Ok(format!("{} prepared for a living instance", counted(count, "sample"))),
    }
}
