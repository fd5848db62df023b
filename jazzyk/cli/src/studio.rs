//! `jazzyk studio`

use std::path::PathBuf;

use clap::Args;
use jazzyk_runtime::{LoadOptions, Override};

use crate::arguments::{Libraries, Reading, setting};
use crate::commands::{FAILED, show};
use crate::registry::{registry_for_replay, registry_within};
use crate::terminal::{Shown, remark};
use crate::{new, signals};

const SCENARIOS: [&str; 2] = ["organism", "market"];

#[derive(Args)]
pub struct Studio {
    /// An agent, a team, a recording, or a folder to choose from
    #[arg(default_value = ".")]
    file: PathBuf,
    /// Listen on this port of 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Seed the picks and chance, to repeat a run [default: a fresh seed for each start]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Give a module's setting, over what the program says
    #[arg(long = "set", value_name = "MODULE.KEY=VALUE", value_parser = setting)]
    overrides: Vec<Override>,
    #[command(flatten)]
    libraries: Libraries,
    #[command(flatten)]
    reading: Reading,
}

pub fn serve(arguments: Studio) -> Option<i32> {
    let Studio { file, port, seed, overrides, libraries, reading } = arguments;
    let load = LoadOptions { overrides, ..reading.options() };
    let patience = load.limits.call_time;
    let options = jazzyk_studio::Options {
        path: file,
        port: port.unwrap_or(0),
        seed,
        load,
        registry: registry_within(&libraries, patience)?,
        registries: Box::new(move |recorded| registry_for_replay(recorded, &libraries, patience)),
        examples: SCENARIOS.map(|name| (name.to_owned(), new::example_files(name))).into(),
    };
    let studio = jazzyk_studio::Studio::open(options).shown()?;
    signals::direct_to(studio.stopper());
    show(&format!("{}\n", studio.url()));
    remark("open that address in a browser; Ctrl-C ends the studio");
    Some(studio.serve().shown().map_or(FAILED, |()| signals::status().unwrap_or(0)))
}
