//! The settings of one declaration.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jazzyk_sdk::{Error, Origin, Result, Setting, SettingKind, SettingValue, Settings};

use crate::senses::Shapes;

pub const SETTINGS: &[Setting] = &[
    Setting::new("address", SettingKind::String, "HOST:PORT, unix:PATH or exec:COMMAND"),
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

pub(crate) const FORMS: &str = "an address is HOST:PORT, unix:PATH or exec:COMMAND";

pub struct Configuration {
    /// It may be missing from a program that is only checked.
    pub(crate) address: Option<Address>,
    pub(crate) lockstep: bool,
    pub(crate) max_line: usize,
    pub(crate) timeout: Duration,
    pub(crate) linger: Duration,
    pub(crate) shapes: Shapes,
}

pub(crate) struct Address {
    pub written: String,
    pub origin: Origin,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Tcp { host: String, port: u16 },
    Unix(PathBuf),
    Exec { command: String, directory: PathBuf },
}

impl Configuration {
    pub(crate) fn new(settings: &Settings<'_>) -> Result<Configuration> {
        let refuse = |name: &str, rule: &str| {
            Error::new(format!("`{name}` must be {rule}")).within(settings.get(name).origin)
        };
        let seconds =
            |name| settings.get(name).float().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let max_line = settings.get("max_line").int().and_then(|bytes| usize::try_from(bytes).ok());
        Ok(Configuration {
            address: Address::new(settings.get("address"))?,
            lockstep: settings.get("lockstep").is_true(),
            max_line: max_line.filter(|&bytes| bytes > 0).ok_or_else(|| refuse("max_line", "at least 1"))?,
            timeout: seconds("timeout")
                .filter(|time| !time.is_zero())
                .ok_or_else(|| refuse("timeout", "a number of seconds above 0, up to 1e19"))?,
            linger: seconds("linger")
                .ok_or_else(|| refuse("linger", "a number of seconds from 0 to 1e19"))?,
            shapes: Shapes::default(),
        })
    }
}

impl Address {
    fn new(setting: SettingValue<'_>) -> Result<Option<Address>> {
        let Some(written) = setting.string() else { return Ok(None) };
        let place = Place::parse(written, setting.directory).map_err(|cause| {
            Error::new(format!("the address `{written}` {cause}")).within(setting.origin).with_fix(FORMS)
        })?;
        Ok(Some(Address { written: written.into(), origin: setting.origin, place }))
    }
}

impl Place {
    fn parse(text: &str, directory: &Path) -> Result<Place, &'static str> {
        match text.split_once(':') {
            Some(("unix", "")) => Err("has no path"),
            Some(("unix", path)) => Ok(Place::Unix(directory.join(path))),
            Some(("exec", command)) if command.trim().is_empty() => Err("has no command"),
            Some(("exec", command)) => {
                Ok(Place::Exec { command: command.into(), directory: directory.into() })
            }
            Some(("ws" | "wss", rest)) if rest.starts_with("//") => {
                Err("is a WebSocket, which is not supported")
            }
            Some((_, rest)) if rest.starts_with("//") => Err("is a URL, which is not supported"),
            _ => Place::parse_tcp(text),
        }
    }

    fn parse_tcp(text: &str) -> Result<Place, &'static str> {
        let (host, port) = text.rsplit_once(':').ok_or("needs both a host and a port")?;
        let port = port.parse().ok().filter(|&port| port > 0).ok_or("needs a port from 1 to 65535")?;
        let host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
            Some(bracketed) => bracketed,
            None if host.contains(':') => {
                return Err("has several colons; an IPv6 host goes in square brackets");
            }
            None => host,
        };
        if host.is_empty() || host.contains(char::is_whitespace) {
            return Err("needs a host, without spaces");
        }
        Ok(Place::Tcp { host: host.into(), port })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_or_refused_with_a_cause() {
        let parse = |text| Place::parse(text, Path::new("agents"));
        assert_eq!(parse("[::1]:80"), Ok(Place::Tcp { host: "::1".into(), port: 80 }));
        assert_eq!(parse("unix:a:b"), Ok(Place::Unix("agents/a:b".into())));
        assert_eq!(parse("unix:/a"), Ok(Place::Unix("/a".into())));
        for (text, cause) in [
            ("", "both"),
            ("localhost", "both"),
            (":80", "host"),
            ("a:0", "65535"),
            ("a:65536", "65535"),
            ("::1:80", "brackets"),
            ("tcp://a:80", "URL"),
            ("ws://a:80", "WebSocket"),
            ("unix:", "path"),
            ("exec: ", "command"),
        ] {
            assert!(parse(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
