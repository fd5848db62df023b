//! The module's settings, checked.

use std::path::PathBuf;
use std::time::Duration;

use jazzyk_sdk::{Error, Result, Setting, SettingKind, Settings};

use crate::vocabulary::Team;

const USUAL_PORT: u16 = 26000;
const LONGEST_NAME: usize = 60;

pub const SETTINGS: &[Setting] = &[
    Setting::new("address", SettingKind::String, "the server, as HOST:PORT or HOST")
        .with_default("127.0.0.1:26000"),
    Setting::new("name", SettingKind::String, "the player's name").with_default("Jazzbot"),
    Setting::new("team", SettingKind::String, "red, blue, yellow, pink or auto").with_default("auto"),
    Setting::new("data", SettingKind::String, "the game's folder, for its maps")
        .with_default("/usr/share/games/nexuiz"),
    Setting::new("fov", SettingKind::Float, "the width of the eye's view, in degrees").with_default("90"),
    Setting::new(
        "timeout",
        SettingKind::Float,
        "the seconds of silence after which the server counts as gone",
    )
    .with_default("30"),
    Setting::new("reconnect", SettingKind::Bool, "whether to join again when the server has gone")
        .with_default("false"),
];

#[derive(Clone)]
pub struct Configuration {
    /// With its port.
    pub(crate) address: String,
    pub(crate) name: String,
    pub(crate) team: Option<Team>,
    pub(crate) data: PathBuf,
    pub(crate) fov: f32,
    pub(crate) timeout: Duration,
    pub(crate) reconnect: bool,
}

impl Configuration {
    pub(crate) fn new(settings: &Settings<'_>) -> Result<Configuration> {
        let text = |key| settings.get(key).string().unwrap_or_default();
        let number = |key, range: std::ops::RangeInclusive<f64>| {
            settings.get(key).float().filter(|number| range.contains(number))
        };
        let refuse =
            |key, rule: &str| Error::new(format!("`{key}` must be {rule}")).within(settings.get(key).origin);

        let address = with_port(text("address")).ok_or_else(|| {
            refuse("address", "HOST:PORT or HOST").with_fix("write it like \"127.0.0.1:26000\"")
        })?;
        // The name stands in quotes in a command.
        let name = text("name").trim();
        let is_unsafe = |letter: char| letter.is_control() || "\"\\;$".contains(letter);
        if !(1..=LONGEST_NAME).contains(&name.len()) || name.contains(is_unsafe) {
            return Err(refuse(
                "name",
                &format!("one line of 1 to {LONGEST_NAME} bytes, without \" \\ ; or $"),
            ));
        }
        let team = Team::ALL.iter().copied().find(|&team| team != Team::None && team.word() == text("team"));
        if team.is_none() && text("team") != "auto" {
            return Err(refuse("team", "red, blue, yellow, pink or auto"));
        }
        let fov = number("fov", 10.0..=170.0).ok_or_else(|| refuse("fov", "from 10 to 170 degrees"))?;
        let timeout =
            number("timeout", 0.1..=1e6).ok_or_else(|| refuse("timeout", "from 0.1 to 1000000 seconds"))?;
        Ok(Configuration {
            address,
            name: name.into(),
            team,
            data: settings.get("data").directory.join(text("data")),
            fov: fov as f32,
            timeout: Duration::from_secs_f64(timeout),
            reconnect: settings.get("reconnect").is_true(),
        })
    }
}

fn with_port(address: &str) -> Option<String> {
    let (host, port) = match address.rsplit_once(':') {
        Some((host, port)) if !address.ends_with(']') => (host, port.parse().ok().filter(|&port| port != 0)?),
        _ => (address, USUAL_PORT),
    };
    let is_name = |host: &str| host.chars().all(|letter| letter.is_alphanumeric() || "-._".contains(letter));
    let is_ipv6 = host.starts_with('[') && host.ends_with(']');
    (!host.is_empty() && (is_name(host) || is_ipv6)).then(|| format!("{host}:{port}"))
}
