//! The settings of one declaration.

use std::time::Duration;

use jazzyk_sdk::{Error, Origin, Result, Setting, SettingKind, Settings};

pub const SETTINGS: &[Setting] = &[
    Setting::new("address", SettingKind::String, "the server's HOST:PORT; URBI's usual port is 54000"),
    Setting::new("reconnect", SettingKind::Bool, "goes on while the server is away, and connects again")
        .with_default("false"),
    Setting::new("timeout", SettingKind::Float, "seconds to wait for a connection or an answer")
        .with_default("10"),
    Setting::new("max_reply", SettingKind::Int, "the most bytes in one message from the server")
        .with_default("16777216"),
];

#[derive(Clone)]
pub struct Configuration {
    /// It may be missing from a program that is only checked.
    pub(crate) address: Option<String>,
    pub(crate) address_origin: Origin,
    pub(crate) reconnect: bool,
    pub(crate) timeout: Duration,
    pub(crate) max_reply: usize,
}

impl Configuration {
    pub(crate) fn new(settings: &Settings<'_>) -> Result<Configuration> {
        let refuse = |name: &str, rule: &str| {
            Error::new(format!("`{name}` must be {rule}")).within(settings.get(name).origin)
        };
        let address = settings.get("address");
        if let Some(written) = address.string() {
            check_address(written).map_err(|cause| {
                Error::new(format!("the address `{written}` {cause}"))
                    .within(address.origin)
                    .with_fix("an address is HOST:PORT, such as localhost:54000")
            })?;
        }
        let timeout = settings.get("timeout").float().and_then(|it| Duration::try_from_secs_f64(it).ok());
        let max_reply = settings.get("max_reply").int().and_then(|bytes| usize::try_from(bytes).ok());
        Ok(Configuration {
            address: address.string().map(str::to_owned),
            address_origin: address.origin,
            reconnect: settings.get("reconnect").is_true(),
            timeout: timeout
                .filter(|time| !time.is_zero() && time.as_secs_f64() <= 1e9)
                .ok_or_else(|| refuse("timeout", "a number of seconds above 0, up to 1e9"))?,
            max_reply: max_reply
                .filter(|&bytes| bytes > 0)
                .ok_or_else(|| refuse("max_reply", "at least 1"))?,
        })
    }
}

fn check_address(text: &str) -> Result<(), &'static str> {
    if text.contains("://") {
        return Err("is a URL");
    }
    let (host, port) = text.rsplit_once(':').ok_or("needs both a host and a port")?;
    if !port.parse::<u16>().is_ok_and(|port| port > 0) {
        Err("needs a port from 1 to 65535")
    } else if host.is_empty() || host.contains(char::is_whitespace) {
        Err("needs a host, without spaces")
    } else if host.contains(':') && !(host.starts_with('[') && host.ends_with(']')) {
        Err("has several colons; an IPv6 host goes in square brackets")
    } else {
        Ok(())
    }
}
