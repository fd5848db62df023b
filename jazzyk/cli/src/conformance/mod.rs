//! `jazzyk modules --test`: a conformance kit for a module's author. Each check runs in a process of its
//! own, so that a crash or a hang is only that check's failure.

mod descriptor;
mod inspection;
mod instances;
mod isolation;
mod nonsense;
mod replays;
mod rig;
mod running;
mod samples;
mod snapshots;

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use self::rig::Rig;
use crate::commands::{FAILED, REFUSED, show};
use crate::terminal::complain;

#[derive(Args)]
#[command(next_help_heading = "Conformance kit")]
pub struct Kit {
    /// Check that a module keeps the rules of the interface; LIBRARY may be a built-in type too
    #[arg(long = "test", value_name = "LIBRARY", conflicts_with = "modules")]
    pub library: Option<PathBuf>,
    /// A call to make, such as 'add [{ at(1) }]', in place of the examples in the operators' help
    #[arg(long = "sample", value_name = "CALL", requires = "library")]
    samples: Vec<String>,
    /// Give one of the module's settings
    #[arg(long = "set", value_name = "KEY=VALUE", requires = "library", value_parser = setting)]
    settings: Vec<(String, String)>,
    /// A call that takes longer counts as a hang
    #[arg(long, value_name = "SECONDS", requires = "library", default_value = "10", value_parser = crate::arguments::seconds)]
    max_call_time: Duration,
    /// Makes this process the one that runs the check with this name.
    #[arg(long, hide = true, requires = "library")]
    isolated_check: Option<String>,
}

/// It takes `MODULE.KEY=VALUE` too, as a run does.
fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE, such as file=test.db")?;
    Ok((key.rsplit('.').next().unwrap_or(key).to_owned(), value.to_owned()))
}

/// Why a check did not pass.
enum Stop {
    /// It could not be made.
    Skipped(String),
    Failed {
        cause: String,
        fix: String,
    },
}

/// A pass says what was seen.
type Verdict = Result<String, Stop>;

fn fault<T>(cause: impl Into<String>, fix: &str) -> Result<T, Stop> {
    Err(Stop::Failed { cause: cause.into(), fix: fix.to_owned() })
}

fn skip<T>(why: impl Into<String>) -> Result<T, Stop> {
    Err(Stop::Skipped(why.into()))
}

struct Check {
    name: &'static str,
    run: fn(&Rig) -> Verdict,
    /// Without a sound life cycle it would only repeat that failure.
    needs_instances: bool,
}

const LOADING: Check = Check { name: "loading", run: |_| Ok(String::new()), needs_instances: false };
const LIFE_CYCLE: &str = "life cycle";

const CHECKS: [Check; 11] = [
    Check { name: "descriptor", run: descriptor::check, needs_instances: false },
    Check { name: LIFE_CYCLE, run: instances::life_cycle, needs_instances: false },
    Check { name: "two instances", run: instances::apart, needs_instances: true },
    Check { name: "pure queries", run: instances::pure_queries, needs_instances: true },
    Check { name: "nonsense formulas", run: nonsense::check, needs_instances: false },
    Check { name: "late formulas", run: instances::late_formulas, needs_instances: true },
    Check { name: "snapshot round trip", run: snapshots::round_trip, needs_instances: true },
    Check { name: "damaged snapshots", run: snapshots::damaged, needs_instances: true },
    Check { name: "rebase", run: snapshots::rebase, needs_instances: true },
    Check { name: "inspection", run: inspection::check, needs_instances: true },
    // A body that has no world skips its life cycle, but must start in a replay.
    Check { name: "replay", run: replays::check, needs_instances: false },
];

pub fn test(kit: &Kit, library: &std::path::Path) -> i32 {
    if let Some(name) = &kit.isolated_check {
        let check = CHECKS.iter().find(|check| check.name == name).unwrap_or(&LOADING);
        isolation::serve(|channel| Some((check.run)(&Rig::new(kit, library, channel)?)));
    }
    match isolation::run(LOADING.name, kit.max_call_time) {
        Ok(_) => {}
        Err(Stop::Skipped(complaint)) => {
            eprint!("{complaint}");
            return REFUSED;
        }
        Err(Stop::Failed { cause, fix }) => {
            complain(format!("cannot load `{}`: {cause}", library.display()), Some(fix));
            return REFUSED;
        }
    }
    let (mut failed, mut skipped, mut can_run) = (0, 0, true);
    for check in &CHECKS {
        let verdict = if can_run || !check.needs_instances {
            isolation::run(check.name, kit.max_call_time)
        } else {
            skip("the life cycle has to pass first")
        };
        can_run &= check.name != LIFE_CYCLE || verdict.is_ok();
        let (word, text) = match verdict {
            Ok(seen) => ("ok", seen),
            Err(Stop::Skipped(why)) => {
                skipped += 1;
                ("skipped", why)
            }
            Err(Stop::Failed { cause, fix }) => {
                failed += 1;
                ("FAILED", format!("{cause}; fix: {fix}"))
            }
        };
        if show(&format!("{word:7}  {}: {}\n", check.name, one_line(&text))) != 0 {
            return FAILED;
        }
    }
    let passed = CHECKS.len() - failed - skipped;
    let status = show(&format!("{passed} passed, {failed} failed, {skipped} could not be made\n"));
    if failed > 0 { FAILED } else { status }
}

/// A module's words may not break the report's lines or steer the terminal.
fn one_line(text: &str) -> String {
    text.trim().replace(char::is_control, " ")
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
