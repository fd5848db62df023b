//! The state as people read it.

use std::sync::atomic::Ordering::Relaxed;

use super::rig::Rig;
use super::running::{Running, Script};
use super::{Stop, Verdict, counted, fault, skip};

const CHANGES: &str = "only read the state in `inspect`, and hand the text to `deliver`";
const STEADY: &str = "sort the lines, and leave out addresses and the time";

pub fn check(rig: &Rig) -> Verdict {
    let script = Script::new(rig)?;
    let inspected = || {
        let (running, mut texts) = (script.start()?, Vec::new());
        let views = script.walk(&running, || inspect_twice(&running).map(|text| texts.push(text)))?;
        running.finish().map(|()| (views, texts))
    };
    let (views, texts) = inspected()?;
    // The states of a body depend on its world. Instances that differ anyway fail another check.
    if !rig.module.is_body {
        let unseen = script.history()?;
        if views != unseen && script.history()? == unseen {
            return fault("an instance that is inspected goes on otherwise than one that is not", CHANGES);
        } else if inspected()?.1 != texts {
            return fault("two instances with the same updates give different texts", STEADY);
        }
    }
    if texts.iter().all(String::is_empty) {
        return skip("`inspect`, which is optional, gave no text");
    }
    Ok(format!("steady text, and no change, in {}", counted(texts.len(), "state")))
}

fn inspect_twice(running: &Running) -> Result<String, Stop> {
    let (before, printed) = (running.snapshot()?, running.world.printed.load(Relaxed));
    let (first, second) = (running.inspect()?, running.inspect()?);
    if running.world.printed.load(Relaxed) != printed {
        return fault("`inspect` prints", CHANGES);
    } else if running.snapshot()? != before {
        return fault("the snapshot differs after `inspect`", CHANGES);
    } else if first != second {
        return fault("asked again, `inspect` gives another text", STEADY);
    }
    String::from_utf8(first).or_else(|error| {
        let place = error.utf8_error().valid_up_to();
        fault(format!("the text of `inspect` is not UTF-8 at byte {place}"), "escape bytes that are not text")
    })
}
