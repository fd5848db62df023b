//! A module that takes part in replays.

use super::rig::Rig;
use super::running::Script;
use super::{Stop, Verdict, counted, fault, skip};

pub fn check(rig: &Rig) -> Verdict {
    if rig.module.is_self_contained {
        return skip("the module is self-contained, so it replays as it is");
    } else if !rig.module.can_replay {
        return skip("the module does not say that it replays, so its recorded answers stand in for it");
    }
    let script = Script::new(rig)?;
    let record = || {
        let live = script.start()?;
        let (views, inputs) = (script.walk(&live, || Ok(()))?, live.take_inputs());
        live.finish().map(|()| (views, inputs))
    };
    let (recorded, inputs) = match record() {
        Err(Stop::Skipped(why)) => {
            let replay = script.start_replay([].into())?;
            replay.snapshot()?;
            replay.inspect()?;
            return replay.finish().map(|()| format!("it starts and ends; no step was recorded, as {why}"));
        }
        recording => recording?,
    };
    let steps = inputs.len();
    let replay = script.start_replay(inputs)?;
    let replayed = script.walk(&replay, || Ok(()))?;
    replay.finish()?;

    let fix = "take input only in `receive` and apply it only in `cycle`; take time and chance from the host";
    for (then, again) in recorded.iter().zip(&replayed) {
        if let Some(index) = then.answers.iter().zip(&again.answers).position(|(then, again)| then != again) {
            return fault(format!("in a replay, {} gives other answers", script.queries[index].sample), fix);
        } else if then.snapshot != again.snapshot {
            return fault("in a replay, `snapshot` gives other bytes", fix);
        }
    }
    Ok(format!("{} repeated from the recorded input alone", counted(steps, "step")))
}
