//! Snapshots, whole and damaged, and carried over an edit.

use std::sync::atomic::Ordering::Relaxed;

use jazzyk_sdk::Random;

use super::rig::Rig;
use super::running::{GIVE_SAMPLES, Running, Script, View};
use super::{Stop, Verdict, counted, fault, skip};

fn script<'a>(rig: &'a Rig<'a>) -> Result<Script<'a>, Stop> {
    if rig.module.has_snapshots {
        Script::new(rig)
    } else {
        skip("the module has no snapshots, which are optional")
    }
}

fn snapshot_name(script: &Script, index: usize) -> String {
    match index.checked_sub(1) {
        Some(update) => format!("the snapshot after {}", script.updates[update].sample),
        None => "the snapshot of a new instance".to_owned(),
    }
}

const WHOLE_COMMONS: &str = "`snapshot_commons` must hold all that the instances' snapshots lack, and `restore_commons` must replace it";

fn restore_commons(running: &Running, view: &View, name: &str) -> Result<(), Stop> {
    let Some(commons) = view.commons.as_ref().filter(|_| running.has_commons()) else { return Ok(()) };
    if let Err(cause) = running.restore_commons(commons, name)? {
        fault(format!("`restore_commons` refuses {name}: {cause}"), WHOLE_COMMONS)
    } else if running.snapshot_commons()? != view.commons {
        fault(
            format!("after `restore_commons` of {name}, `snapshot_commons` gives other bytes"),
            WHOLE_COMMONS,
        )
    } else {
        Ok(())
    }
}

pub fn round_trip(rig: &Rig) -> Verdict {
    let script = script(rig)?;
    let history = script.history()?;
    // The states of a body depend on its world.
    let differ = |(a, b): (&View, &View)| a.snapshot != b.snapshot || a.commons != b.commons;
    if !rig.module.is_body && script.history()?.iter().zip(&history).any(differ) {
        let fix = "leave out addresses, padding and the order of hash tables";
        return fault("two instances with the same updates give different snapshots", fix);
    }
    // There and back, since a snapshot must replace a later state too.
    let running = script.start_to_restore()?;
    let there_and_back = history.iter().enumerate().chain(history.iter().enumerate().rev());
    for (index, view) in there_and_back.clone() {
        let name = snapshot_name(&script, index);
        let fix = "`snapshot` must hold the whole state, and `restore` must replace all of it";
        if let Err(cause) = running.restore(view.snapshot.as_deref().unwrap_or_default(), &name)? {
            return fault(format!("`restore` refuses {name}: {cause}"), fix);
        }
        restore_commons(&running, view, &name)?;
        // Back to its time: each update and each view took a step.
        running.world.steps.store(2 * index as u32, Relaxed);
        let restored = running.view()?;
        if restored.answers != view.answers && !rig.module.is_body {
            return fault(format!("after `restore` of {name}, the queries give other answers"), fix);
        } else if restored.snapshot != view.snapshot {
            return fault(format!("after `restore` of {name}, `snapshot` gives other bytes"), fix);
        }
    }
    let lacks_commons = history[0].commons.is_some() && !running.has_commons();
    running.finish()?;
    // A body was restored in a replay. A resumed run restores its commons alone.
    if lacks_commons {
        let live = script.start()?;
        for (index, view) in there_and_back {
            restore_commons(&live, view, &snapshot_name(&script, index))?;
        }
        live.finish()?;
    }
    if history.iter().all(|view| *view == history[0]) {
        return skip(format!("only a new instance's came back, as no update changes it; {GIVE_SAMPLES}"));
    }
    Ok(format!("{} restored in another instance", counted(history.len(), "state")))
}

pub fn damaged(rig: &Rig) -> Verdict {
    let script = script(rig)?;
    let history = script.history()?;
    let snapshots = history.iter().filter_map(|view| view.snapshot.clone());
    let whole = snapshots.max_by_key(Vec::len).unwrap_or_default();
    let running = script.start_to_restore()?;
    let (damaged, mut refused) = (damages(&whole), 0);
    for (name, bytes) in &damaged {
        if let Err(cause) = running.restore(&whole, "a whole snapshot")? {
            return fault(
                format!("`restore` refuses a whole snapshot: {cause}"),
                "it must take what `snapshot` gave",
            );
        }
        let before = running.snapshot()?;
        if running.restore(bytes, name)?.is_ok() {
            running.inspect()?;
            running.view()?;
        } else if running.snapshot()? == before {
            refused += 1;
        } else {
            let fix = "read all of it into a new state, and only then replace the old";
            return fault(format!("`restore` refuses {name}, but changes the state"), fix);
        }
    }
    running.finish()?;
    let commons = history.iter().filter_map(|view| view.commons.as_ref()).max_by_key(|bytes| bytes.len());
    let of_commons = commons.map_or_else(Vec::new, |whole| damages(whole));
    // A run ends where its commons refuses a snapshot, so each try has a new one.
    for (name, bytes) in &of_commons {
        let running = script.start()?;
        match running.restore_commons(bytes, name)? {
            Ok(()) => _ = running.view()?,
            Err(_) => refused += 1,
        }
        running.finish()?;
    }
    let accepted = damaged.len() + of_commons.len() - refused;
    Ok(format!("{refused} refused and {accepted} accepted, without a crash"))
}

pub fn rebase(rig: &Rig) -> Verdict {
    if !rig.module.can_rebase {
        return skip("the module has no `rebase`, which is optional");
    } else if rig.module.is_body {
        return skip("the state of a body comes from its world, not from before an edit");
    }
    const FIX: &str = "make just the changes that led from `start` to `now`, and leave the rest as it is";
    let script = script(rig)?;
    let history = script.history()?;
    let bytes = |index: usize| history[index].snapshot.as_deref().unwrap_or_default();
    // From a state to itself, the agent has changed nothing, so the new program's own state stays.
    let unchanged = (0..history.len()).map(|index| (index, index, 0));
    for (start, now, expected) in unchanged.chain((1..history.len()).map(|index| (0, index, index))) {
        let target = if start == now { "itself".to_owned() } else { snapshot_name(&script, now) };
        let name = format!("from {} to {target}", snapshot_name(&script, start));
        let running = script.start()?;
        if let Err(cause) = running.rebase(bytes(start), bytes(now), &name)? {
            return fault(format!("`rebase` {name} is refused: {cause}"), FIX);
        }
        // A commons lives on through an edit.
        restore_commons(&running, &history[expected], &snapshot_name(&script, expected))?;
        running.world.steps.store(2 * expected as u32, Relaxed);
        if running.view()? != history[expected] {
            let effect = if start == now { "changes a new instance" } else { "does not give that state" };
            return fault(format!("`rebase` {name} {effect}"), FIX);
        }
        running.finish()?;
    }
    // A checkpoint holds both snapshots. Each try needs a new instance, so it takes only some of the damages.
    let whole = (0..history.len()).map(bytes).max_by_key(|bytes| bytes.len()).unwrap_or_default();
    for (index, (name, damaged)) in damages(whole).iter().step_by(5).enumerate() {
        let running = script.start()?;
        let _ = match index % 2 {
            0 => running.rebase(bytes(0), damaged, &format!("to {name}"))?,
            _ => running.rebase(damaged, whole, &format!("from {name}"))?,
        };
        running.finish()?;
    }
    if history.iter().all(|view| *view == history[0]) {
        return skip(format!("it needs an update that changes the state; {GIVE_SAMPLES}"));
    }
    Ok(format!("{} carried over to a new instance", counted(history.len(), "state")))
}

/// Each with its name.
fn damages(whole: &[u8]) -> Vec<(String, Vec<u8>)> {
    /// Lengths and counts tend to come first.
    const HEAD: usize = 32;
    let mut random = Random::new(1);
    let mut places: Vec<_> = (0..HEAD).map(|_| random.below(whole.len() as u64) as usize).collect();
    places.extend((0..HEAD).chain(whole.len().checked_sub(1)));
    places.retain(|&place| place < whole.len());
    places.sort_unstable();
    places.dedup();

    let mut damaged = vec![("a snapshot with a byte too many".to_owned(), [whole, &[1]].concat())];
    for place in places {
        damaged.push((format!("a snapshot cut to {}", counted(place, "byte")), whole[..place].to_vec()));
        for mask in [0x01, 0xff] {
            let mut bytes = whole.to_vec();
            bytes[place] ^= mask;
            damaged.push((format!("a snapshot with byte {place} changed"), bytes));
        }
    }
    for size in [0, 1, 8, 100, 100_000] {
        let bytes = counted(size, "byte");
        damaged.push((format!("{bytes} of 0xff"), vec![0xff; size]));
        damaged.push((format!("{bytes} of noise"), (0..size).map(|_| random.bits() as u8).collect()));
    }
    damaged
}
