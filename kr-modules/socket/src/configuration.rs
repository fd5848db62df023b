//! The settings of one declaration.

use std::time::Duration;

use jazzyk_sdk::{Error, Result, Setting, SettingKind, Settings};

use crate::address::Address;
use crate::origins::Origins;
use crate::senses::Shapes;

pub const SETTINGS: &[Setting] = &[
    Setting::new("address", SettingKind::String, "HOST:PORT, ws://HOST:PORT/PATH, unix:PATH or exec:COMMAND"),
    Setting::new("listen", SettingKind::Bool, "the world connects to the agent; :PORT is on loopback")
        .with_default("false"),
    Setting::new(
        "origins",
        SettingKind::String,
        "the web pages that may connect, such as http://localhost:8000",
    ),
    Setting::new("reconnect", SettingKind::Bool, "the run outlives its world, and senses `connected`")
        .with_default("false"),
    Setting::new("lockstep", SettingKind::Bool, "each step waits for percepts and ends with `done`")
        .with_default("false"),
    Setting::new("max_line", SettingKind::Int, "the most bytes in a line from the world")
        .with_default("16777216"),
    Setting::new(
        "timeout",
        SettingKind::Float,
        "seconds to wait for a connection, or for a world that takes no actions",
    )
    .with_default("10"),
    Setting::new(
        "linger",
        SettingKind::Float,
        "seconds that an exec: world gets to end by itself after the run",
    )
    .with_default("3"),
];

pub struct Configuration {
    /// It may be missing from a program that is only checked.
    pub(crate) address: Option<Address>,
    pub(crate) origins: Origins,
    pub(crate) options: Options,
    pub(crate) shapes: Shapes,
}

#[derive(Clone, Copy)]
pub(crate) struct Options {
    pub listen: bool,
    pub reconnect: bool,
    pub lockstep: bool,
    pub max_line: usize,
    pub timeout: Duration,
    pub linger: Duration,
}

impl Configuration {
    pub(crate) fn new(settings: &Settings<'_>) -> Result<Configuration> {
        let refuse = |name: &str, rule: &str| {
            Error::new(format!("`{name}` must be {rule}")).within(settings.get(name).origin)
        };
        let seconds =
            |name| settings.get(name).float().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let max_line = settings.get("max_line").int().and_then(|bytes| usize::try_from(bytes).ok());
        let options = Options {
            listen: settings.get("listen").is_true(),
            reconnect: settings.get("reconnect").is_true(),
            lockstep: settings.get("lockstep").is_true(),
            max_line: max_line.filter(|&bytes| bytes > 0).ok_or_else(|| refuse("max_line", "at least 1"))?,
            timeout: seconds("timeout")
                .filter(|time| !time.is_zero())
                .ok_or_else(|| refuse("timeout", "a number of seconds above 0, up to 1e19"))?,
            linger: seconds("linger")
                .ok_or_else(|| refuse("linger", "a number of seconds from 0 to 1e19"))?,
        };
        let origins = Origins::parse(settings.get("origins").string().unwrap_or_default()).map_err(|entry| {
            Error::new(format!("`{entry}` is not the origin of one site"))
                .within(settings.get("origins").origin)
                .with_fix("serve the page over HTTP, and write its scheme, host and port: http://localhost:8000")
        })?;
        let address = Address::new(settings.get("address"), options.listen)?;
        Ok(Configuration { address, origins, options, shapes: Shapes::default() })
    }
}
