//! Snapshots, whole and damaged, and carried over an edit.

use std::sync::atomic::Ordering::Relaxed;

use jazzyk_sdk::Random;

use super::rig::Rig;
use super::running::{GIVE_SAMPLES, Script};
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

pub fn round_trip(rig: &Rig) -> Verdict {
    let script = script(rig)?;
    let history = script.history()?;
    // The states of a body depend on its world.
    if !rig.module.is_body && script.history()?.iter().zip(&history).any(|(a, b)| a.snapshot != b.snapshot) {
        let fix = "leave out addresses, padding and the order of hash tables";
        return fault("two instances with the same updates give different snapshots", fix);
    }
    // There and back, since a snapshot must replace a later state too.
    let running = script.start_to_restore()?;
    for (index, view) in history.iter().enumerate().chain(history.iter().enumerate().rev()) {
        let name = snapshot_name(&script, index);
        let fix = "`snapshot` must hold the whole state, and `restore` must replace all of it";
        if let Err(cause) = running.restore(view.snapshot.as_deref().unwrap_or_default(), &name)? {
            return fault(format!("`restore` refuses {name}: {cause}"), fix);
        }
        // Back to its time: each update and each view took a step.
        running.world.steps.store(2 * index as u32, Relaxed);
        let restored = running.view()?;
        if restored.answers != view.answers && !rig.module.is_body {
            return fault(format!("after `restore` of {name}, the queries give other answers"), fix);
        } else if restored.snapshot != view.snapshot {
            return fault(format!("after `restore` of {name}, `snapshot` gives other bytes"), fix);
        }
    }
    running.finish()?;
    if history.iter().all(|view| *view == history[0]) {
        return skip(format!("only a new instance's came back, as no update changes it; {GIVE_SAMPLES}"));
    }
    Ok(format!("{} restored in another instance", counted(history.len(), "state")))
}

pub fn damaged(rig: &Rig) -> Verdict {
    let script = script(rig)?;
    let snapshots = script.history()?.into_iter().filter_map(|view| view.snapshot);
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
    Ok(format!("{refused} refused and {} accepted, without a crash", damaged.len() - refused))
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
